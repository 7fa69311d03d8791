//! Why options are refused.

use std::fmt;

/// Why an option cannot have its value, or options cannot go together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionError(String);

impl OptionError {
    /// With this text.
    pub fn new(reason: impl fmt::Display) -> OptionError {
        OptionError(reason.to_string())
    }

    /// For a word that is not among the choices.
    #[doc(hidden)]
    pub fn none_of(word: &str, choices: &[&str]) -> OptionError {
        OptionError(format!("`{word}` is none of {}", choices.join(", ")))
    }
}

impl fmt::Display for OptionError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for OptionError {}
