//! Internal to `gcn-toolchain`. AMD GPU ELF objects.
//!
//! [`Object`] is the one model: [`Object::parse`] borrows it from a file and [`Object::write`] makes a file of it.

pub mod bounds;
pub mod compression;
mod error;
pub mod hash_table;
mod header;
mod model;
mod note;
mod read;
mod relocation;
mod section;
mod triple;
mod write;

pub use compression::DEFAULT_UNPACK_LIMIT;
pub use error::Error;
pub use gcn_symbols::{Binding, Definition, Scope, SectionId, Symbol, SymbolId, SymbolKind, Visibility, demangle};
pub use header::{CodeObjectVersion, FileKind, Header, OsAbi};
pub use model::{Group, Object, Segment, SegmentFlags, SegmentKind, legacy_target};
pub use note::{Note, notes};
pub use read::{MACHINE_AMDGPU, sections_of_any_elf};
pub use relocation::{Relocation, RelocationFormat, RelocationKind};
pub use section::{Contents, Section, SectionFlags, SectionKind};
pub use triple::{Architecture, Triple};
pub use write::{encode_relocation, encode_symbol};

/// The number in up to eight bytes.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
