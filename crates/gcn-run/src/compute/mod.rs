//! What operations compute from numbers.

pub mod atomic;
pub mod buffer_format;
pub mod mode;
