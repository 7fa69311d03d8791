//! Finds the forms of a mnemonic, and takes the first that fits the line.

use crate::cursor::Cursor;
use crate::matcher::{MOST_WORDS, Matcher};
use crate::operation::Operation;
use crate::problem::{Mismatch, Parse, Reason};
use crate::schema::{Kind, Shape, Suffix, Traits};
use crate::table::{Form, Mnemonic, Name};
use crate::{Decoder, Dialect, Encoded, Encoder, Expressions, Problem, Processor, describe, printer, rules};

/// A mnemonic as the text has it.
#[derive(Clone, Copy)]
pub struct Spelled {
    pub mnemonic: Mnemonic,
    pub suffix: Suffix,
}

impl Spelled {
    #[inline]
    pub fn find(word: &[u8]) -> Option<Spelled> {
        Spelled::find_exactly(word).or_else(|| Spelled::find_exactly(&word.to_ascii_lowercase()))
    }

    #[inline(always)]
    fn take(cursor: &mut Cursor) -> Option<Spelled> {
        let word = cursor.up_to_blank();
        let Some(spelled) = Spelled::find_exactly(word) else { return Spelled::find(cursor.take_word()) };
        cursor.advance(word.len());
        Some(spelled)
    }

    #[inline(always)]
    fn find_exactly(word: &[u8]) -> Option<Spelled> {
        let (name, suffix) = split_suffix(word);
        Some(Spelled { mnemonic: Mnemonic::find(name)?, suffix })
    }

    #[inline]
    pub fn forms(self, processor: Processor) -> impl Iterator<Item = Form> + Clone {
        self.mnemonic.forms(processor).filter(move |form| match (self.suffix, form.shape().suffix) {
            (Suffix::None, _) | (Suffix::E32, Suffix::None | Suffix::E96) => true,
            (Suffix::E32, Suffix::E64) => form.shape().is(Traits::TAKES_E32),
            (written, own) => written == own,
        })
    }
}

/// Whether some processor has an instruction that may be written so.
pub fn is_mnemonic(word: &[u8]) -> bool {
    Spelled::find(word).is_some()
}

#[inline]
pub fn split_suffix(word: &[u8]) -> (&[u8], Suffix) {
    match word {
        [name @ .., b'_', b'e', b'3', b'2'] => (name, Suffix::E32),
        [name @ .., b'_', b'e', b'6', b'4'] => (name, Suffix::E64),
        [name @ .., b'_', b'e', b'6', b'4', b'_', b'd', b'p', b'p'] => (name, Suffix::E64Dpp),
        [name @ .., b'_', b'e', b'9', b'6'] => (name, Suffix::E96),
        [name @ .., b'_', b'd', b'p', b'p'] => (name, Suffix::Dpp),
        [name @ .., b'_', b's', b'd', b'w', b'a'] => (name, Suffix::Sdwa),
        _ => (word, Suffix::None),
    }
}

/// The mismatch of the form that came closest.
#[derive(Default)]
pub struct Closest {
    pub mismatch: Option<Mismatch>,
    rank: (usize, u32),
}

impl Closest {
    fn offer(&mut self, mismatch: Mismatch, reached: usize, shape: &Shape) {
        // At one place, a stated cause says more than a list of what would fit, and a long list more than a short.
        let rank = match mismatch.reason {
            Reason::Surplus => (mismatch.span.start, 0),
            Reason::Expected(_) if shape.is(Traits::SPELLING) => (mismatch.span.start, 0),
            Reason::Expected(slot) => match slot.kind {
                Kind::Register(register) => (mismatch.span.start, 1 + register.class.0.count_ones()),
                _ => (mismatch.span.start, 1),
            },
            _ => (reached, u32::MAX),
        };
        if self.mismatch.is_none() || rank > self.rank {
            *self = Closest { mismatch: Some(mismatch), rank };
        }
    }
}

impl Encoder {
    /// `line` is one instruction from its mnemonic on, with no label, comment or line end.
    pub fn encode(&self, line: &[u8], expressions: &mut dyn Expressions) -> Result<Encoded, Problem> {
        let mut closest = Closest::default();
        let encoded = self.search(line, expressions, &mut closest);
        encoded.ok_or_else(|| describe::failure(self.target, line, closest.mismatch, expressions))
    }

    /// As [`Encoder::encode`], without the cost of explaining a failure.
    pub fn try_encode(&self, line: &[u8], expressions: &mut dyn Expressions) -> Option<Encoded> {
        self.search(line, expressions, &mut Closest::default())
    }

    #[inline]
    fn search(&self, line: &[u8], expressions: &mut dyn Expressions, closest: &mut Closest) -> Option<Encoded> {
        match self.target.dialect {
            Dialect::Llvm3_8 | Dialect::Undecided => self.with_old_reading(line, expressions, closest),
            _ => self.first_fit(line, expressions, |_| true, closest),
        }
    }

    fn with_old_reading(
        &self,
        line: &[u8],
        expressions: &mut dyn Expressions,
        closest: &mut Closest,
    ) -> Option<Encoded> {
        let old = self.first_fit(line, expressions, |form| form.shape().is(Traits::LLVM38), closest);
        if old.is_some() && self.target.dialect == Dialect::Llvm3_8 {
            return old;
        }
        let mut current = self.first_fit(line, expressions, |_| true, closest)?;
        if old.is_some_and(|old| old.bytes() != current.bytes()) {
            let problem =
                Problem::new(0..line.len(), "this is read as address, then data; LLVM 3.8 had the data first");
            current.warning =
                Some(problem.with_hint("pass `--syntax=llvm-3.8` if the source was written for LLVM 3.8"));
        }
        Some(current)
    }

    #[inline]
    pub(crate) fn first_fit(
        &self,
        line: &[u8],
        expressions: &mut dyn Expressions,
        wanted: impl Fn(Form) -> bool,
        closest: &mut Closest,
    ) -> Option<Encoded> {
        let mut cursor = Cursor::new(line);
        let spelled = Spelled::take(&mut cursor)?;
        let is_llvm24 = self.target.dialect == Dialect::Llvm24;
        let skipped = Traits::SECOND | if is_llvm24 { Traits::DROPPED } else { Traits::LLVM24 };
        for form in spelled.forms(self.target.processor()) {
            if form.shape().is(skipped) || !wanted(form) {
                continue;
            }
            let mut matcher = Matcher::new(cursor, expressions, self, form);
            match read_whole(&mut matcher) {
                Ok(()) if is_llvm24 && form.shape().is(Traits::NAMED_HALF) && wants_longer(&matcher, spelled) => {}
                Ok(()) => return Some(finish(matcher)),
                Err(mismatch) if !form.shape().is(Traits::LLVM38) => {
                    closest.offer(mismatch, matcher.cursor.at, form.shape())
                }
                Err(_) => {}
            }
        }
        None
    }
}

#[cold]
fn wants_longer(matcher: &Matcher, spelled: Spelled) -> bool {
    let operation = &matcher.operation;
    operation.target.real_true16
        && spelled.suffix == Suffix::None
        && matches!(operation.shape.suffix, Suffix::E32 | Suffix::Dpp)
        && operation.register(Name::Src0).is_some_and(|source| source.half.is_some())
        && !matcher.cursor.line[matcher.span_of(1)].contains(&b'.')
}

#[inline]
fn read_whole(matcher: &mut Matcher) -> Parse<()> {
    matcher.read()?;
    if matcher.operation.shape.is(Traits::PARTNER) {
        read_second_half(matcher)?;
    }
    if !matcher.cursor.is_done() {
        return Err(Mismatch { span: matcher.cursor.operand(), reason: Reason::Surplus });
    }
    match matcher.stray_bits {
        Some(stray) if !are_stray(&matcher.operation, stray) => {
            let problem = Problem::new(matcher.cursor.since(0), "these `stray_bits` would change the instruction");
            Err(problem.with_hint("they belong to the line as it was listed; remove them if you have edited it").into())
        }
        _ => Ok(()),
    }
}

/// Whether a listing would give just these bits as stray, so that the rest of the text stays true.
#[cold]
fn are_stray(operation: &Operation, stray: [u32; MOST_WORDS]) -> bool {
    let decoded = Decoder::new(operation.target).decode(&bytes(operation, Some(stray))[..operation.size()]);
    decoded.is_ok_and(|decoded| printer::print(&decoded, &mut Vec::new(), None) == stray)
}

fn read_second_half(matcher: &mut Matcher) -> Parse<()> {
    if !matcher.cursor.rest().starts_with(b"::") {
        return Err(Mismatch::new(matcher.cursor.token(), "expected `::` and the second half of the dual instruction"));
    }
    matcher.cursor.advance(2);
    let (first, span) = (matcher.operation.shape, matcher.cursor.token());
    let mut forms = Spelled::find(matcher.cursor.take_word())
        .into_iter()
        .flat_map(|spelled| spelled.forms(matcher.operation.processor()));
    let Some(form) = forms.find(|form| form.shape().is(Traits::SECOND) && form.shape().words == first.words) else {
        matcher.cursor.at = span.start;
        return Err(Mismatch::new(span, "this cannot be the second half of this dual instruction"));
    };
    matcher.start_second(form);
    matcher.read()?;
    rules::dual_registers(matcher, first)
}

#[inline]
fn bytes(operation: &Operation, stray_bits: Option<[u32; MOST_WORDS]>) -> [u8; 28] {
    let mut bytes = [0; 28];
    bytes[..16].copy_from_slice(&operation.bits.to_le_bytes());
    bytes[usize::from(operation.shape.words.min(4)) * 4..][..operation.trailer.len()]
        .copy_from_slice(&operation.trailer);
    if let Some(stray) = stray_bits {
        let stray: [[u8; 4]; MOST_WORDS] = stray.map(u32::to_le_bytes);
        bytes.iter_mut().zip(stray.as_flattened()).for_each(|(byte, stray)| *byte ^= stray);
    }
    bytes
}

#[inline]
fn finish(matcher: Matcher) -> Encoded {
    let operation = &matcher.operation;
    Encoded {
        bytes: bytes(operation, matcher.stray_bits),
        size: operation.size() as u8,
        fixup: matcher.fixup,
        registers: matcher.registers,
        warning: matcher.warning,
    }
}
