//! What operations compute from numbers.

pub mod atomic;
pub mod buffer_format;
mod division;
pub mod dpp;
mod exact;
pub mod float;
pub mod format;
pub mod mode;
pub mod primitive;
mod real;
mod transcendental;
