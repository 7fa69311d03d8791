//! Why a file could not be read or written.

use std::fmt;

/// The message leaves out the file's name, which the caller knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    #[cold]
    pub(crate) fn new(message: impl Into<String>) -> Error {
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

/// `size` bytes at `offset`, or an error that says that `what` is not there.
pub(crate) fn slice(bytes: &[u8], offset: u64, size: u64, what: impl fmt::Display) -> Result<&[u8], Error> {
    let range = || Some(usize::try_from(offset).ok()?..usize::try_from(offset.checked_add(size)?).ok()?);
    range().and_then(|range| bytes.get(range)).ok_or_else(|| {
        Error::new(format!("{what} ({size} bytes at offset {offset}) is cut short: the data ends at {}", bytes.len()))
    })
}

/// The little-endian number of `width` bytes at `offset`.
pub(crate) fn number(bytes: &[u8], offset: u64, width: u64, what: &str) -> Result<u64, Error> {
    slice(bytes, offset, width, what).map(crate::little_endian)
}
