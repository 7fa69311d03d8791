//! Internal to `gcn-toolchain`. What every stage says about bad input, and where it stops a runaway one.

#![warn(missing_docs)]

mod diagnostic;
mod limits;

pub use diagnostic::{Diagnostic, Location, Note, ObjectPlace, Severity, TextEdit};
pub use limits::Limits;
