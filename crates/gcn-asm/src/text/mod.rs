//! The words, numbers and strings of one line.

mod cursor;
mod number;
mod registers;
pub(crate) mod scan;

pub(crate) use cursor::{Cursor, Name, closing_quote, escaped, is_space, quoted_name, show};
pub(crate) use number::{check_fit, float, integer, leb128, push_decimal};
pub(crate) use registers::{File, Registers};
