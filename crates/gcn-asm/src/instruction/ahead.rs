//! Encoding the plain instructions of a large source on other threads, ahead of the reader.
//!
//! Helpers cut the file into chunks and find the runs of lines whose text alone decides their bytes. The reader takes
//! a run only if it stands at the run's first byte with the same encoder, and never waits for one. What a line means
//! does not depend on the bytes before it, so the object is the same whichever runs are ready.

use super::recent::Recent;
use crate::input::{Line, next_line};
use crate::problem::Problem;
use crate::text::Cursor;
use gcn_isa::{Encoded, Encoder, Expressions, Extent, Number, RegisterUse};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const CHUNK_SIZE: usize = 32 << 10;

/// A shorter source is over before a thread has paid for its start.
const LEAST_CHUNKS: usize = 8;

/// How many chunks ahead of the reader a helper starts, so that it is done when the reader comes.
const LEAD: usize = 2;

/// Directives and labels stay with the reader, which therefore cannot keep more helpers busy.
const MOST_HELPERS: usize = 3;

/// After so many chunks in a row with hardly a plain instruction, a helper leaves its processor to other work.
const PATIENCE: usize = 16;

/// Lines that are blank, comments or plain instructions.
pub(super) struct Run {
    pub text: Range<u32>,
    /// Of the chunk's code.
    code: Range<u32>,
    pub registers: RegisterUse,
}

#[derive(Default)]
struct Chunk {
    runs: Vec<Run>,
    code: Vec<u8>,
}

/// What the reader and its helpers share.
struct Work<'a> {
    text: &'a [u8],
    encoder: Encoder,
    chunks: Vec<OnceLock<Chunk>>,
    /// The first chunk that a helper may take.
    next: AtomicUsize,
}

/// The reader's place among the runs.
pub(crate) struct Ahead<'w> {
    work: &'w Work<'w>,
    chunk: usize,
    passed_runs: usize,
}

/// Notes that a line needs the reader's symbols.
struct NoSymbols {
    is_used: bool,
}

impl Expressions for NoSymbols {
    fn evaluate(&mut self, _: &[u8], _: usize, _: Extent) -> Result<(Number, usize), gcn_isa::Problem> {
        self.is_used = true;
        Err(Problem::already_reported().into())
    }
}

impl Work<'_> {
    fn help(&self) {
        let (mut recent, mut in_vain) = (Recent::default(), 0);
        while in_vain < PATIENCE {
            let index = self.next.fetch_add(1, Relaxed);
            let Some(slot) = self.chunks.get(index) else { return };
            let chunk = slot.get_or_init(|| self.encode_chunk(index, &mut recent));
            in_vain = if chunk.code.len() < CHUNK_SIZE / 128 { in_vain + 1 } else { 0 };
        }
    }

    /// The lines that cross a chunk's ends are left to the reader.
    fn encode_chunk(&self, index: usize, recent: &mut Recent) -> Chunk {
        let window = self.text.chunks(CHUNK_SIZE).nth(index).unwrap_or_default();
        let after = |newline: Option<usize>| index * CHUNK_SIZE + newline.map_or(0, |at| at + 1);
        let (mut at, text) =
            (after(memchr::memchr(b'\n', window)), &self.text[..after(memchr::memrchr(b'\n', window))]);
        let (mut chunk, mut scratch) = (Chunk::default(), Vec::new());
        while at < text.len() {
            let (start, code_start) = (at as u32, chunk.code.len() as u32);
            let Line::Plain(line) = next_line(text, &mut at, &mut scratch) else { continue };
            let Some(registers) = self.encode_line(Cursor::new(&text[line]).rest(), recent, &mut chunk.code) else {
                continue;
            };
            let (end, code_end) = (at as u32, chunk.code.len() as u32);
            match chunk.runs.last_mut() {
                Some(run) if run.text.end == start => {
                    (run.text.end, run.code.end) = (end, code_end);
                    run.registers.add(registers);
                }
                _ => chunk.runs.push(Run { text: start..end, code: code_start..code_end, registers }),
            }
        }
        chunk
    }

    #[inline]
    fn encode_line(&self, line: &[u8], recent: &mut Recent, code: &mut Vec<u8>) -> Option<RegisterUse> {
        let slot = match line {
            [] => return Some(RegisterUse::default()),
            [b'.', ..] | [.., b':'] => return None,
            _ => match recent.find(line) {
                Ok(known) => {
                    code.extend_from_slice(known.bytes());
                    return Some(known.registers);
                }
                Err(slot) => slot,
            },
        };
        let mut symbols = NoSymbols { is_used: false };
        let encoded = self.encoder.try_encode(line, &mut symbols);
        let (Some(encoded @ Encoded { warning: None, .. }), false) = (&encoded, symbols.is_used) else { return None };
        recent.insert(slot, line, encoded.bytes(), encoded.registers);
        code.extend_from_slice(encoded.bytes());
        Some(encoded.registers)
    }
}

impl<'w> Ahead<'w> {
    pub(super) fn encoder(&self) -> Encoder {
        self.work.encoder
    }

    /// The run that starts at `offset`, and its code. The offsets of later calls must not be lower.
    #[inline]
    pub(super) fn run_at(&mut self, offset: usize) -> Option<(&'w Run, &'w [u8])> {
        if self.chunk != offset / CHUNK_SIZE {
            (self.chunk, self.passed_runs) = (offset / CHUNK_SIZE, 0);
            self.work.next.fetch_max(self.chunk + LEAD, Relaxed);
        }
        let chunk = self.work.chunks.get(self.chunk)?.get()?;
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
    threads: Option<NonZeroUsize>,
    read: impl FnOnce(Option<&mut Ahead>),
) {
    let (first, count) = (offset / CHUNK_SIZE + LEAD, text.len().div_ceil(CHUNK_SIZE));
    let Some(encoder) = encoder.filter(|_| count >= first + LEAST_CHUNKS) else { return read(None) };
    let threads = threads.or_else(|| std::thread::available_parallelism().ok());
    let helpers = threads.map_or(0, |threads| threads.get() - 1).min(MOST_HELPERS);
    if helpers == 0 {
        return read(None);
    }
    let work = Work { text, encoder, chunks: (0..count).map(|_| OnceLock::new()).collect(), next: first.into() };
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            // If the system refuses a thread, the reader does its share.
            drop(std::thread::Builder::new().spawn_scoped(scope, || work.help()));
        }
        read(Some(&mut Ahead { work: &work, chunk: 0, passed_runs: 0 }));
        work.next.store(count, Relaxed);
    });
}
