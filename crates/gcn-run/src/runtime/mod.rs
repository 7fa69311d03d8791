//! What ROCm's loader and HIP do around the hardware: loading, checking a launch, arguments and host calls.

mod arguments;
mod geometry;
mod hostcall;
mod image;
mod kernel;
mod launch;
mod packet;
mod printf;

pub use arguments::{Arguments, NumberType, Parameter, ParameterKind, Pointer, RawBuffer, Signature, Value};
pub use geometry::Request;
pub use image::Variable;
pub use launch::{Ended, Launch, Module, Session};
pub use printf::{Printed, Stream};

use crate::machine::fault::Rule;
use gcn_diagnostic::Diagnostic;

/// Why code is not loaded, or a kernel is not launched.
pub type Refusal = Box<Diagnostic>;

fn refusal(message: impl Into<String>) -> Refusal {
    Box::new(Diagnostic::error(message))
}

fn refusal_with_hint(message: impl Into<String>, hint: impl Into<String>) -> Refusal {
    Box::new(Diagnostic::error(message).with_hint(hint.into()))
}

/// For what a GPU would run.
fn unsupported(message: impl Into<String>) -> Refusal {
    Box::new(Diagnostic::error(message).under(Rule::Unsupported.name()))
}
