//! The final bytes of each section, and the relocations that go with them.

use crate::point::EntryId;
use gcn_object::{RelocationKind, SectionId};

#[derive(Default)]
pub(crate) struct Image {
    pub contents: Vec<Vec<u8>>,
    pub relocations: Vec<Relocation>,
}

impl Image {
    pub fn write(&mut self, section: SectionId, offset: u64, bytes: &[u8]) {
        self.contents[section.index()][offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// What a relocation is against.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Referent {
    Nothing,
    Symbol(EntryId),
    Section(SectionId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Relocation {
    pub section: SectionId,
    pub offset: u64,
    pub kind: RelocationKind,
    pub referent: Referent,
    pub addend: i64,
}
