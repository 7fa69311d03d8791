//! Reading bytes whose offsets and sizes come from a file.

use crate::Error;
use std::fmt;

/// `size` bytes at `offset`, or an error that says that `what` is not there.
pub fn slice(bytes: &[u8], offset: u64, size: u64, what: impl fmt::Display) -> Result<&[u8], Error> {
    let range = || Some(usize::try_from(offset).ok()?..usize::try_from(offset.checked_add(size)?).ok()?);
    range().and_then(|range| bytes.get(range)).ok_or_else(|| {
        Error::new(format!("{what} ({size} bytes at offset {offset}) is cut short: the data ends at {}", bytes.len()))
    })
}

/// The little-endian number of `width` bytes at `offset`.
pub fn number(bytes: &[u8], offset: u64, width: u64, what: &str) -> Result<u64, Error> {
    slice(bytes, offset, width, what).map(crate::little_endian)
}

/// The NUL-terminated text at `offset`.
pub fn string(table: &[u8], offset: usize) -> Option<&[u8]> {
    let rest = table.get(offset..)?;
    Some(&rest[..memchr::memchr(0, rest).unwrap_or(rest.len())])
}
