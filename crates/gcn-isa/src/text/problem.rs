//! Errors and warnings about an instruction's text.

use crate::suggest::Hint;
use crate::table::SymbolSet;
use crate::table::schema::Slot;
use crate::target::Processor;
use std::ops::Range;

/// An error or a warning about a part of an instruction's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem(Box<ProblemDetails>);

/// Why a line that has an encoding is refused all the same: the hardware would not do what it says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The operand would get another value than the constant has.
    ConstantValue,
    /// The result is written before the sources that it overlaps are read.
    OverlappingResult,
    /// LLVM 3.8 and later releases take the operands of this store in opposite orders.
    AmbiguousStore,
}

impl Fault {
    pub const ALL: [Fault; 3] = [Fault::ConstantValue, Fault::OverlappingResult, Fault::AmbiguousStore];

    /// The name of the rule that a user can lift.
    pub const fn name(self) -> &'static str {
        match self {
            Fault::ConstantValue => "constant-value",
            Fault::OverlappingResult => "overlapping-result",
            Fault::AmbiguousStore => "ambiguous-store",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProblemDetails {
    /// Byte offsets in the text of the instruction.
    pub span: Range<usize>,
    pub message: String,
    pub hint: Option<Hint>,
    fault: Option<Fault>,
}

impl Problem {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Problem {
        Problem(Box::new(ProblemDetails { span, message: message.into(), hint: None, fault: None }))
    }

    pub fn with_hint(mut self, hint: impl Into<Hint>) -> Problem {
        self.0.hint = Some(hint.into());
        self
    }

    /// Without a new hint, it keeps the one that it has.
    pub fn with_optional_hint(self, hint: Option<Hint>) -> Problem {
        match hint {
            Some(hint) => self.with_hint(hint),
            None => self,
        }
    }

    pub fn into_details(self) -> ProblemDetails {
        *self.0
    }

    /// If there is one, `Encoder::encode_anyway` takes the line.
    pub fn fault(&self) -> Option<Fault> {
        self.0.fault
    }

    pub(crate) fn with_fault(mut self, fault: Fault) -> Problem {
        self.0.fault = Some(fault);
        self
    }

    pub(crate) fn dropped(span: Range<usize>, name: &[u8], processor: Processor) -> Problem {
        Problem::new(span, format!("LLVM 24 no longer has `{}` on {processor}", name.escape_ascii()))
            .with_hint("`--syntax=llvm-22` takes it")
    }
}

/// Why one form does not fit the text. Most are never shown, because a later form fits, so they hold no strings.
pub(crate) struct Mismatch {
    pub span: Range<usize>,
    pub reason: Reason,
}

pub(crate) enum Reason {
    Expected(&'static Slot),
    /// The text goes on with something that is no modifier of the form.
    Surplus,
    /// A name that the set lacks on this processor.
    UnknownSymbol(SymbolSet),
    Text(&'static str),
    Problem(Problem),
}

pub(crate) type Parse<T> = Result<T, Mismatch>;

impl Mismatch {
    #[cold]
    pub fn new(span: Range<usize>, text: &'static str) -> Mismatch {
        Mismatch { span, reason: Reason::Text(text) }
    }

    #[cold]
    pub fn formatted(span: Range<usize>, message: String) -> Mismatch {
        Problem::new(span, message).into()
    }
}

impl From<Problem> for Mismatch {
    fn from(problem: Problem) -> Mismatch {
        Mismatch { span: problem.0.span.clone(), reason: Reason::Problem(problem) }
    }
}
