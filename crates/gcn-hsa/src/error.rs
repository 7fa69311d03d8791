//! Why a field was refused.

use std::fmt;

/// The caller knows the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), hint: None }
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Error {
        Error { hint: Some(hint.into()), ..self }
    }

    /// Adds "did you mean" if one of `known` is near `word`.
    pub(crate) fn suggesting<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
        match gcn_isa::closest(word, known) {
            Some(close) => self.with_hint(format!("did you mean `{close}`?")),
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
