//! From an instruction in the object back to its line.

use crate::input::{Input, Place};
use crate::sections::{Point, Sections};
use crate::{Location, Note};
use gcn_isa::Target;
use gcn_object::SectionId;

pub(crate) struct Record {
    pub point: Point,
    pub place: Place,
}

/// Where the instructions and launch records of an object were written.
pub struct SourceMap<'m> {
    /// As it stands at the end of the source.
    pub target: Target,
    input: &'m Input<'m>,
    /// In order of section and offset.
    instructions: Vec<((SectionId, u64), Place)>,
}

impl<'m> SourceMap<'m> {
    pub(crate) fn new(input: &'m Input<'m>, records: &[Record], sections: &Sections, target: Target) -> SourceMap<'m> {
        let locate = |record: &Record| ((record.point.section, sections.offset(record.point)), record.place);
        let mut instructions: Vec<_> = records.iter().map(locate).collect();
        instructions.sort_by_key(|&(address, _)| address);
        SourceMap { target, input, instructions }
    }

    fn place(&self, section: SectionId, offset: u64) -> Option<Place> {
        let index = self.instructions.binary_search_by_key(&(section, offset), |&(address, _)| address).ok()?;
        Some(self.instructions[index].1)
    }

    /// The line of the instruction that starts at `offset`, with its comment. `None` for data and padding.
    pub fn location(&self, section: SectionId, offset: u64) -> Option<Location> {
        Some(self.place(section, offset)?.location(&self.input.files))
    }

    /// The macro calls, repeats and includes that led to that instruction, innermost first.
    pub fn trail(&self, section: SectionId, offset: u64) -> Vec<Note> {
        self.place(section, offset).map_or_else(Vec::new, |place| self.input.trails.notes(place, &self.input.files))
    }
}
