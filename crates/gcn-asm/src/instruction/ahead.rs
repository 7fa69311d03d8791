//! Encoding the plain instructions of a large source on other threads, ahead of the reader.
//!
//! Helpers cut the file into chunks and find the runs of lines whose text alone decides their bytes, and the branches
//! that lack only a label. The reader takes
//! a run only if it stands at the run's first byte with the same encoder, and never waits for one. What a line means
//! does not depend on the bytes before it, so the object is the same whichever runs are ready.

use super::recent::Recent;
use crate::input::{Line, next_line};
use crate::place::Span;
use crate::problem::Problem;
use crate::text::Cursor;
use crate::text::scan::word_end;
use gcn_isa::{Encoder, ExprId, Expressions, Extent, Fixup, FixupKind, Number, RegisterUse};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

/// An offset in a chunk fits in 16 bits.
const CHUNK_SIZE: usize = 32 << 10;

/// A shorter source is over before a thread has paid for its start.
const LEAST_CHUNKS: usize = 8;

/// The size from which a source gets helpers.
pub(crate) const LARGE_SOURCE: usize = (LEAD + LEAST_CHUNKS) * CHUNK_SIZE;

/// How many chunks ahead of the reader a helper starts, so that it is done when the reader comes.
const LEAD: usize = 2;

/// Directives and labels stay with the reader, which therefore cannot keep more helpers busy.
const MOST_HELPERS: usize = 3;

/// After so many chunks in a row with hardly a plain instruction, a helper leaves its processor to other work.
const PATIENCE: usize = 16;

/// Lines that are blank, comments or plain instructions. Or one branch to a name.
#[derive(Clone)]
pub(super) struct EncodedRun {
    pub text: Range<u32>,
    /// Of the chunk's code.
    code: Range<u32>,
    pub registers: RegisterUse,
    /// Where that name is in its line.
    pub label: Option<Range<u16>>,
}

#[derive(Clone, Default)]
struct Chunk {
    runs: Vec<EncodedRun>,
    code: Vec<u8>,
}

/// What the reader and its helpers share.
struct Work<'a> {
    text: &'a [u8],
    encoder: Encoder,
    /// The reader takes each away when it gets there, so that its memory can serve for a later one.
    chunks: Vec<Mutex<Option<Chunk>>>,
    /// The first chunk that a helper may take.
    next: AtomicUsize,
}

/// The reader's place among the runs.
pub(crate) struct Ahead<'w> {
    work: &'w Work<'w>,
    index: usize,
    /// `None` if it was not ready.
    chunk: Option<Chunk>,
    passed_runs: usize,
}

/// Takes a name that ends the line for a label, and notes whether the line needs more of the reader's symbols.
#[derive(Default)]
struct OnlyLabel {
    questions: usize,
}

impl Expressions for OnlyLabel {
    fn evaluate(&mut self, line: &[u8], start: usize, _: Extent) -> Result<(Number, usize), gcn_isa::Problem> {
        self.questions += 1;
        match line[start..] {
            [] | [b'.'] | [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {}
            _ if word_end(line, start) == line.len() => return Ok((Number::Deferred(ExprId(0)), line.len())),
            _ => {}
        }
        Err(Problem::already_reported().into())
    }
}

impl Work<'_> {
    fn slot(&self, index: usize) -> Option<MutexGuard<'_, Option<Chunk>>> {
        self.chunks.get(index)?.lock().ok()
    }

    fn help(&self) {
        let mut recent = Recent::default();
        let mut chunk = Chunk::default();
        let mut in_vain = 0;
        while in_vain < PATIENCE {
            let index = self.next.fetch_add(1, Relaxed);
            if index >= self.chunks.len() {
                return;
            }
            self.encode_chunk(index, &mut recent, &mut chunk);
            in_vain = if chunk.code.len() < CHUNK_SIZE / 128 { in_vain + 1 } else { 0 };
            // A copy has no room to spare.
            let copy = chunk.clone();
            if let Some(mut slot) = self.slot(index) {
                *slot = Some(copy);
            }
        }
    }

    /// The lines that cross a chunk's ends are left to the reader.
    fn encode_chunk(&self, index: usize, recent: &mut Recent, chunk: &mut Chunk) {
        let window = self.text.chunks(CHUNK_SIZE).nth(index).unwrap_or_default();
        let after = |newline: Option<usize>| index * CHUNK_SIZE + newline.map_or(0, |at| at + 1);
        let mut at = after(memchr::memchr(b'\n', window));
        let text = &self.text[..after(memchr::memrchr(b'\n', window))];
        let mut scratch = Vec::new();
        chunk.runs.clear();
        chunk.code.clear();
        while at < text.len() {
            let start = at as u32;
            let code_start = chunk.code.len() as u32;
            let Line::Plain(line) = next_line(text, &mut at, &mut scratch) else { continue };
            let mut statement = Cursor::new(&text[line]);
            let indent = statement.start();
            let Some((registers, label)) = self.encode_line(&statement.text[indent..], recent, &mut chunk.code) else {
                continue;
            };
            let end = at as u32;
            let code_end = chunk.code.len() as u32;
            match chunk.runs.last_mut() {
                Some(run) if run.text.end == start && run.label.is_none() && label.is_none() => {
                    (run.text.end, run.code.end) = (end, code_end);
                    run.registers.add(registers);
                }
                _ => {
                    let label = label.map(|name| (indent + name.start) as u16..(indent + name.end) as u16);
                    chunk.runs.push(EncodedRun { text: start..end, code: code_start..code_end, registers, label });
                }
            }
        }
    }

    #[inline]
    fn encode_line(&self, line: &[u8], recent: &mut Recent, code: &mut Vec<u8>) -> Option<(RegisterUse, Option<Span>)> {
        let slot = match line {
            [] => return Some(Default::default()),
            [b'.', ..] | [.., b':'] => return None,
            _ => match recent.find(line) {
                Ok(known) => {
                    code.extend_from_slice(known.bytes());
                    return Some((known.registers, None));
                }
                Err(slot) => slot,
            },
        };
        let mut symbols = OnlyLabel::default();
        let encoded =
            self.encoder.try_encode(line, &mut symbols).filter(|it| it.warning.is_none() && it.slip.is_none())?;
        match (symbols.questions, &encoded.fixup) {
            (0, _) => recent.insert(slot, line, encoded.bytes(), encoded.registers),
            (1, Some(Fixup { kind: FixupKind::Branch, offset: 0, .. })) => {}
            _ => return None,
        }
        code.extend_from_slice(encoded.bytes());
        Some((encoded.registers, encoded.fixup.map(|fixup| fixup.span)))
    }
}

impl Ahead<'_> {
    pub(super) fn encoder(&self) -> Encoder {
        self.work.encoder
    }

    /// The run that starts at `offset`, and its code. The offsets of later calls must not be lower.
    #[inline]
    pub(super) fn run_at(&mut self, offset: usize) -> Option<(&EncodedRun, &[u8])> {
        if self.index != offset / CHUNK_SIZE {
            (self.index, self.passed_runs) = (offset / CHUNK_SIZE, 0);
            self.chunk = self.work.slot(self.index).and_then(|mut slot| slot.take());
            self.work.next.fetch_max(self.index + LEAD, Relaxed);
        }
        let chunk = self.chunk.as_ref()?;
        while (chunk.runs.get(self.passed_runs)?.text.start as usize) < offset {
            self.passed_runs += 1;
        }
        let run = chunk.runs.get(self.passed_runs).filter(|run| run.text.start as usize == offset)?;
        Some((run, &chunk.code[run.code.start as usize..run.code.end as usize]))
    }
}

/// Calls `read` with helpers at work on `text` from `offset` on, if they have an encoder and can be of use.
pub(crate) fn with_helpers(
    (text, offset): (&[u8], usize),
    encoder: Option<Encoder>,
    threads: NonZeroUsize,
    read: impl FnOnce(Option<&mut Ahead>),
) {
    let first = offset / CHUNK_SIZE + LEAD;
    let count = text.len().div_ceil(CHUNK_SIZE);
    let Some(encoder) = encoder else { return read(None) };
    if count < first + LEAST_CHUNKS {
        return read(None);
    }
    let helpers = (gcn_threads::threads_for(text.len(), threads).get() - 1).min(MOST_HELPERS);
    if helpers == 0 {
        return read(None);
    }
    let work = Work { text, encoder, chunks: (0..count).map(|_| Mutex::default()).collect(), next: first.into() };
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            // If the system refuses a thread, the reader does its share.
            drop(std::thread::Builder::new().spawn_scoped(scope, || work.help()));
        }
        read(Some(&mut Ahead { work: &work, index: 0, chunk: None, passed_runs: 0 }));
        work.next.store(count, Relaxed);
    });
}
