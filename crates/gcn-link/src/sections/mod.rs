//! The sections of the output, before they have addresses.

pub mod frames;
pub mod gather;
pub mod pool;

/// The sections that the linker makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    BuildId,
    Symbols,
    GnuHash,
    Hash,
    Dynamic,
    Names,
    Relocations,
    Got,
    /// Fills the last page of what becomes read-only after relocation.
    RelroPadding,
}

impl Table {
    /// The table that its `sh_link` names.
    pub fn link(self) -> Option<Table> {
        match self {
            Table::Symbols | Table::Dynamic => Some(Table::Names),
            Table::GnuHash | Table::Hash | Table::Relocations => Some(Table::Symbols),
            _ => None,
        }
    }
}

/// How much of the file may be zeros that no input holds.
pub const MAX_PADDING: u64 = 256 << 20;

pub fn too_much_padding(section: &gcn_object::Section) -> String {
    let name = section.display_name();
    let limit = MAX_PADDING >> 20;
    format!("section `{name}` needs more than {limit} MiB of padding; check alignments and sizes")
}
