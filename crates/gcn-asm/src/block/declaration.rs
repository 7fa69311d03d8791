//! What the directives that declare a name have in common.

use crate::journal::Given;
use crate::place::Place;
use crate::problem::Result;
use crate::reader::Reader;
use crate::text::{Cursor, Name};

pub(super) fn list_name(reader: &mut Reader, name: &str, place: Place, value: impl std::fmt::Display) {
    if reader.input.journal.is_kept() {
        reader.input.journal.add(name.as_bytes(), place, Given::Operand(value.to_string()));
    }
    if reader.listing.is_some() {
        reader.list_statement(format!("; {name} = {value}").as_bytes());
    }
}

pub(super) fn word<'l>(line: &mut Cursor<'l>) -> Result<Name<'l>> {
    if line.peek() == Some(b'"') { Err(line.expected("a name without quotes")) } else { line.name("a name") }
}

pub(super) fn is_operand(word: &[u8]) -> bool {
    gcn_isa::starts_with_register(word) || matches!(word, b"off" | b".")
}

/// A name that no operand has as its own.
pub(super) fn new_name<'l>(line: &mut Cursor<'l>) -> Result<Name<'l>> {
    let name = word(line)?;
    if is_operand(name.text) {
        return Err(name.problem(format!("`{name}` is an operand already, so it cannot be a name")));
    }
    Ok(name)
}
