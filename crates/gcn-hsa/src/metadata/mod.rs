//! The metadata notes, which tell the runtime about kernels and their arguments.
//!
//! Source is read into a tree of untyped text, which a schema then checks and turns into a [`Value`]. [`Metadata`]
//! gives that tree its meaning.

mod document;
mod legacy;
mod msgpack;
mod node;
mod pal;
mod reader;
mod scalar;
mod schema;
mod source;
mod value;
mod writer;

pub use document::{Argument, Figure, Format, Kernel, KernelKind, Metadata};
pub use legacy::parse_legacy;
pub use msgpack::decode;
pub use pal::PalMetadata;
pub use source::{Flaw, Reading, read};
pub use value::Value;
pub use writer::to_yaml;

use crate::Error;

/// How deep maps and lists may nest. Real metadata is 5 deep.
pub const MAX_DEPTH: usize = 64;

/// An error, at a byte offset in the YAML text or the MessagePack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetadataError {
    pub offset: usize,
    pub error: Error,
}

impl MetadataError {
    fn new(offset: usize, message: impl Into<String>) -> MetadataError {
        MetadataError { offset, error: Error::new(message) }
    }

    fn too_deep(offset: usize) -> MetadataError {
        MetadataError::new(offset, format!("metadata nests more than {MAX_DEPTH} deep"))
    }
}
