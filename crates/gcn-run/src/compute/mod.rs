//! What operations compute from numbers.

pub mod mode;
