//! The source's own messages.

use crate::problem::{Problem, Result};
use crate::text::Cursor;

pub(crate) fn print(printed: &mut Vec<u8>, line: &mut Cursor) -> Result {
    printed.extend(line.quoted()?.text);
    printed.push(b'\n');
    Ok(())
}

/// What `.warning` or `.error` says.
pub(crate) fn message(line: &mut Cursor, fallback: &str) -> Result<Problem> {
    let text = if line.at_end() { b"" } else { line.quoted()?.text };
    let message = if text.is_empty() { fallback.into() } else { String::from_utf8_lossy(text) };
    Ok(Problem::new(line.whole(), message).per_caller())
}
