//! Errors and warnings about an instruction's text.

use crate::schema::Slot;
use crate::table::SymbolSet;
use std::ops::Range;

/// An error or a warning about a part of an instruction's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem(Box<ProblemDetails>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProblemDetails {
    /// Byte offsets in the text of the instruction.
    pub span: Range<usize>,
    pub message: String,
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Problem {
        Problem(Box::new(ProblemDetails { span, message: message.into(), hint: None }))
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Problem {
        self.0.hint = Some(hint.into());
        self
    }

    pub fn into_details(self) -> ProblemDetails {
        *self.0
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
