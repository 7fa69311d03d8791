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
