//! Internal to `gcn-toolchain`. What the integer instructions compute, written once for every domain of values.
//!
//! A client gives a [`Word`], which is what it knows of 32 bits, and a [`Wave`], which holds its registers. Then
//! [`evaluate`] gives an instruction's results in that domain. With `u32` for the word, those are the numbers themselves.
//!
//! It covers the scalar and vector operations whose results are integers of 32 or 64 bits. Each module uses only those
//! before it: `domain`, `integer`, `single`, `double`, `inputs`, `bits`, `arithmetic`, `operations`.

mod arithmetic;
mod bits;
mod domain;
mod double;
mod inputs;
mod integer;
mod operations;
mod single;

pub use domain::{LaneQuery, Operator, Outcome, Transform, Wave, Word, Words};
pub use operations::{evaluate, evaluate_on_prepared, has_semantics};
