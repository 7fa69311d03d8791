//! Why a file could not be read or written.

use std::fmt;

/// The message leaves out the file's name, which the caller knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    #[cold]
    pub fn new(message: impl Into<String>) -> Error {
        Error(message.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<goblin::error::Error> for Error {
    fn from(error: goblin::error::Error) -> Error {
        Error(format!("damaged file: {error}"))
    }
}
