//! What the bits of an operand mean, and its text in both directions.
//!
//! `operation`, `register`, `source` and `constant` interpret bits. `matcher` and `printer` hold the state of reading
//! and of writing one line, and `kinds` uses them for each kind of operand.

pub mod constant;
pub mod kinds;
pub mod matcher;
pub mod modifier;
pub mod operation;
pub mod printer;
pub mod register;
mod rounding;
pub mod source;
