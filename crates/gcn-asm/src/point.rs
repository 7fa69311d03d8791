//! The anchors by which the parts of a program refer to each other. No layout or edit changes them.

use gcn_object::SectionId;

/// A position in a section, which the layout turns into an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Point {
    pub section: SectionId,
    /// How many gaps come before it.
    pub gaps: u32,
    /// How many bytes come before it, without those of gaps and insertions.
    pub bytes: u64,
}

impl Point {
    pub fn start(section: SectionId) -> Point {
        Point { section, gaps: 0, bytes: 0 }
    }

    pub fn plus(self, bytes: u64) -> Point {
        Point { bytes: self.bytes + bytes, ..self }
    }
}

/// A symbol, as it was between two assignments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EntryId(pub u32);

impl EntryId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
