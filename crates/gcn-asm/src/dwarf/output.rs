//! Where gimli writes.

use crate::point::Point;
use crate::sections::Sections;
use gcn_object::SectionId;
use gimli::LittleEndian;
use gimli::write::{self, Address, AttributeValue, EndianVec, RelocateWriter};

/// One section's bytes. In its addresses, gimli's "symbol" is the index of a section of ours.
#[derive(Clone)]
pub(super) struct Output {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<write::Relocation>,
}

impl Output {
    pub fn new() -> Output {
        Output { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Output {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

/// A string of DWARF ends at its first 0.
pub(super) fn text(text: &[u8]) -> AttributeValue {
    AttributeValue::String(text.iter().copied().filter(|&byte| byte != 0).collect())
}

pub(super) fn address(section: SectionId, offset: u64) -> Address {
    Address::Symbol { symbol: section.index(), addend: offset as i64 }
}

pub(super) fn address_of(sections: &Sections, point: Point) -> Address {
    address(point.section, sections.offset(point))
}
