//! What operations compute from numbers.

pub mod atomic;
pub mod buffer_format;
mod division;
pub mod dpp;
mod exact;
pub mod float;
pub mod format;
pub mod matrix;
pub mod mode;
pub mod primitive;
pub mod real;
pub mod small_float;
mod transcendental;
