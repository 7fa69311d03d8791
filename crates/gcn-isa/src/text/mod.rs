//! The text of an instruction: its tokens, its expressions and what is wrong with it.

pub mod cursor;
pub mod expression;
pub mod float;
pub mod problem;
