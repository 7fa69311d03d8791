//! Text to bytes. `search` tries the forms of a mnemonic, `form` reads the line against one, and `rules` checks it.

pub mod describe;
mod form;
pub mod hints;
pub mod mnemonic;
pub mod rules;
mod search;
mod slip;

use crate::operands::matcher::{Fixup, Matcher, RegisterUse};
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
}

impl Encoded {
    #[inline]
    fn new(matcher: Matcher, _: Form) -> Encoded {
        let operation = &matcher.operation;
        Encoded {
            bytes: form::bytes(operation, matcher.stray_bits),
            size: operation.size() as u8,
            fixup: matcher.fixup,
            registers: matcher.registers,
            warning: matcher.problem,
        }
    }

    #[inline]
    fn take_fault(&mut self) -> Option<Problem> {
        self.warning.take_if(|problem| problem.fault().is_some())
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
}

impl Encoder {
    pub fn new(target: Target) -> Encoder {
        Encoder { target }
    }

    /// `line` is one instruction from its mnemonic on, with no label, comment or line end.
    pub fn encode(&self, line: &[u8], expressions: &mut dyn Expressions) -> Result<Encoded, Problem> {
        let mut closest = Closest::default();
        match self.search(line, expressions, &mut closest) {
            Some(mut encoded) => encoded.take_fault().map_or(Ok(encoded), Err),
            None => Err(describe::failure(self.target, line, closest.mismatch, expressions)),
        }
    }

    /// As [`Encoder::encode`], without the cost of explaining a failure.
    pub fn try_encode(&self, line: &[u8], expressions: &mut dyn Expressions) -> Option<Encoded> {
        let mut encoded = self.search(line, expressions, &mut Closest::default())?;
        encoded.take_fault().is_none().then_some(encoded)
    }

    /// As [`Encoder::encode`], but a line with a [`Fault`] gets LLVM's bytes.
    pub fn encode_anyway(&self, line: &[u8], expressions: &mut dyn Expressions) -> Result<Encoded, Problem> {
        self.try_encode_anyway(line, expressions).map_or_else(|| self.encode(line, expressions), Ok)
    }

    /// As [`Encoder::encode_anyway`], without the cost of explaining a failure.
    pub fn try_encode_anyway(&self, line: &[u8], expressions: &mut dyn Expressions) -> Option<Encoded> {
        let mut encoded = self.search(line, expressions, &mut Closest::default())?;
        encoded.take_fault();
        Some(encoded)
    }

    /// A warning if the line has an integer where a float is likely meant, or the reverse.
    pub fn slip(&self, line: &[u8], expressions: &mut dyn Expressions) -> Option<Problem> {
        slip::find(self.target, line, expressions)
    }

    #[inline(never)]
    fn search(&self, line: &[u8], expressions: &mut dyn Expressions, closest: &mut Closest) -> Option<Encoded> {
        let has_old_reading = matches!(self.target.dialect, Dialect::Llvm3_8 | Dialect::Undecided);
        let old = if has_old_reading { self.old_reading(line, expressions) } else { None };
        match old {
            Some(old) if self.target.dialect == Dialect::Llvm3_8 => Some(old),
            _ => {
                let mut current = first_fit(self.target, line, expressions, |_| true, closest, Encoded::new)?;
                if old.is_some_and(|old| old.bytes() != current.bytes()) {
                    current.warning = Some(ambiguous_store(line));
                }
                Some(current)
            }
        }
    }

    #[cold]
    fn old_reading(&self, line: &[u8], expressions: &mut dyn Expressions) -> Option<Encoded> {
        let is_old = |form: Form| form.shape().is(Traits::LLVM38);
        first_fit(self.target, line, expressions, is_old, &mut Closest::default(), Encoded::new)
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
