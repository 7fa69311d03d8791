//! Text to bytes. `search` tries the forms of a mnemonic, `form` reads the line against one, and `rules` checks it.
//! `build` does the same for an `Op` and its operands, with no text.

pub mod build;
pub mod describe;
mod form;
pub mod hints;
pub mod mnemonic;
mod portable;
pub mod rules;
mod search;
mod slip;

use crate::operands::matcher::{Fixup, Matcher, RegisterUse};
use crate::suggest::Hints;
use crate::table::Form;
use crate::table::schema::Traits;
use crate::target::{Dialect, Target};
use crate::text::expression::Expressions;
use crate::text::problem::{Fault, Problem};
use search::{Closest, first_fit};

#[derive(Clone, Debug)]
pub struct Encoded {
    bytes: [u8; 28],
    size: u8,
    pub fixup: Option<Fixup>,
    pub registers: RegisterUse,
    pub warning: Option<Problem>,
    /// See [`Encoder::finding_slips`].
    pub slip: Option<Problem>,
}

impl Encoded {
    #[inline(always)]
    fn new(matcher: &mut Matcher, slip: Option<Problem>) -> Encoded {
        let operation = &matcher.operation;
        Encoded {
            bytes: form::bytes(operation, matcher.stray_bits),
            size: operation.size() as u8,
            fixup: matcher.fixup.take(),
            registers: matcher.registers,
            warning: matcher.problem.take(),
            slip,
        }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.size)]
    }
}

/// Turns the text of instructions into bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoder {
    target: Target,
    finds_slips: bool,
}

impl Encoder {
    pub fn new(target: Target) -> Encoder {
        Encoder { target, finds_slips: false }
    }

    /// Makes it point out an integer where a float is likely meant, and the reverse.
    pub fn finding_slips(self, finds_slips: bool) -> Encoder {
        Encoder { finds_slips, ..self }
    }

    /// `line` is one instruction from its mnemonic on, with no label, comment or line end.
    pub fn encode(&self, line: &[u8], expressions: &mut dyn Expressions) -> Result<Encoded, Problem> {
        self.encode_with(line, expressions, Hints::Searched)
    }

    #[inline]
    pub fn encode_with(
        &self,
        line: &[u8],
        expressions: &mut dyn Expressions,
        hints: Hints,
    ) -> Result<Encoded, Problem> {
        let mut closest = Closest::default();
        let encoded = self.search(line, expressions, &mut closest);
        encoded.ok_or_else(|| describe::failure(self.target, line, closest.mismatch, expressions, hints))
    }

    /// As [`Encoder::encode`], without the cost of explaining a failure.
    pub fn try_encode(&self, line: &[u8], expressions: &mut dyn Expressions) -> Option<Encoded> {
        self.search(line, expressions, &mut Closest::default())
    }

    /// As [`Encoder::encode`], but a line with a [`Fault`] gets LLVM's bytes.
    pub fn encode_anyway(&self, line: &[u8], expressions: &mut dyn Expressions) -> Result<Encoded, Problem> {
        self.try_encode_anyway(line, expressions).map_or_else(|| self.encode(line, expressions), Ok)
    }

    /// As [`Encoder::encode_anyway`], without the cost of explaining a failure.
    pub fn try_encode_anyway(&self, line: &[u8], expressions: &mut dyn Expressions) -> Option<Encoded> {
        self.search(line, expressions, &mut Closest::letting_faults_pass())
    }

    #[inline(always)]
    fn finish(&self, matcher: &mut Matcher, form: Form) -> Encoded {
        let slip = if self.finds_slips { slip::find(matcher, form) } else { None };
        Encoded::new(matcher, slip)
    }

    #[inline(always)]
    fn search(&self, line: &[u8], expressions: &mut dyn Expressions, closest: &mut Closest) -> Option<Encoded> {
        match self.target.dialect {
            Dialect::Llvm3_8 | Dialect::Undecided => self.with_old_reading(line, expressions, closest),
            _ => self.current_reading(line, expressions, closest),
        }
    }

    fn current_reading(
        &self,
        line: &[u8],
        expressions: &mut dyn Expressions,
        closest: &mut Closest,
    ) -> Option<Encoded> {
        first_fit(self.target, line, expressions, |_| true, closest, |matcher, form| self.finish(matcher, form))
    }

    fn with_old_reading(
        &self,
        line: &[u8],
        expressions: &mut dyn Expressions,
        closest: &mut Closest,
    ) -> Option<Encoded> {
        let is_old = |form: Form| form.shape().is(Traits::LLVM38);
        let old =
            first_fit(self.target, line, expressions, is_old, closest, |matcher, form| self.finish(matcher, form));
        if old.is_some() && self.target.dialect == Dialect::Llvm3_8 {
            return old;
        }
        let current = self.current_reading(line, expressions, closest)?;
        if old.is_some_and(|old| old.bytes() != current.bytes()) {
            closest.judge(&mut Some(ambiguous_store(line)))?;
        }
        Some(current)
    }
}

#[cold]
fn ambiguous_store(line: &[u8]) -> Problem {
    Problem::new(
        0..line.len(),
        "this store reads both ways: LLVM 3.8 had the data first, and later releases the address",
    )
    .with_hint("pass `--syntax=llvm-3.8` if the data is first, or `--syntax=llvm-22` if the address is")
    .with_fault(Fault::AmbiguousStore)
}
