//! A kernel's arguments: what it takes, what the caller gives, and the block of bytes that comes of the two.

mod content;
mod given;
mod layout;
mod number;
mod raw;
mod signature;

pub use given::{Arguments, Pointer, Value};
pub use number::NumberType;
pub use raw::RawBuffer;
pub use signature::{Hidden, Parameter, ParameterKind, Signature};
