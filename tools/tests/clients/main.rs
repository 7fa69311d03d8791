//! The programs that people use our tools from: compilers, AMD's code object manager, build systems, Python and C.

#[path = "../support/mod.rs"]
pub mod support;

mod builds;
mod c;
mod compilers;
mod guides;
mod python;
