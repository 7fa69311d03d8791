//! The programs that people use our tools from: compilers, AMD's code object manager and build systems.

#[path = "../support/mod.rs"]
pub mod support;

mod builds;
mod compilers;
mod guides;
