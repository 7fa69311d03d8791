//! The metadata notes, which tell the runtime about kernels and their arguments.
//!
//! Source is read into a tree of untyped text, which a schema then checks and turns into a [`Value`].

mod legacy;
mod msgpack;
mod pal;
mod reader;
mod scalar;
mod schema;
mod value;
mod writer;

pub use legacy::{assemble_legacy, parse_legacy};
pub use msgpack::decode;
pub use pal::PalMetadata;
pub use value::Value;
pub use writer::to_yaml;

use crate::{Error, Note, NoteKind};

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

/// The note for the text between `.amdgpu_metadata` and `.end_amdgpu_metadata`.
pub fn assemble(yaml: &[u8]) -> Result<Note, Vec<MetadataError>> {
    note(&reader::read(yaml).map_err(|error| vec![error])?)
}

/// As [`assemble`], but `True`, `yes`, `off` and the like are booleans under any key, as they were up to LLVM 19.
pub fn assemble_with_all_booleans(yaml: &[u8]) -> Result<Note, Vec<MetadataError>> {
    let mut root = reader::read(yaml).map_err(|error| vec![error])?;
    root.tag_booleans();
    note(&root)
}

fn note(root: &reader::Node) -> Result<Note, Vec<MetadataError>> {
    Ok(Note { kind: NoteKind::Metadata, contents: msgpack::encode(&schema::verify(root)?) })
}
