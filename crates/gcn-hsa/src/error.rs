//! Why a field was refused.

use gcn_isa::{Hint, Processor};
use std::fmt;

/// The caller knows the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub hint: Option<Box<Hint>>,
}

/// Something that a kernel asks for and its processor does not have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excess {
    /// The directive or key that asks.
    pub field: &'static str,
    pub error: Error,
}

impl Error {
    /// The error, if `asked` is more than `most`.
    pub(crate) fn excess(asked: u64, most: u32, unit: &str, processor: Processor) -> Option<Error> {
        let message = || format!("the kernel asks for {asked} {unit}, but {processor} has at most {most}");
        (asked > most.into()).then(|| Error::new(message()))
    }

    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), hint: None }
    }

    pub(crate) fn with_hint(self, hint: impl Into<Hint>) -> Error {
        Error { hint: Some(Box::new(hint.into())), ..self }
    }

    /// Adds "did you mean" if one of `known` is near `word`.
    pub(crate) fn suggesting<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
        match Hint::closest(word, known) {
            Some(hint) => self.with_hint(hint),
            None => self,
        }
    }

    pub(crate) fn out_of_range(name: &str, value: i64, min: i64, max: u64) -> Error {
        Error::new(format!("`{name}` is {value}, but must be from {min} to {max}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
