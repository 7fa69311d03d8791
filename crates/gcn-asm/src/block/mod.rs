//! Kernel blocks: `.gcn_kernel` to `.end_gcn_kernel`, in which the assembler keeps the books.
//!
//! A block comes down to plain source. Names are replaced in the text of each statement before it is read, and what
//! surrounds the code is made as statements too, so that a listing has it all.

mod allocation;
mod arguments;
mod declaration;
mod entry;
mod functions;
mod header;
mod ids;
mod inputs;
mod marks;
mod names;
mod open;
mod preload;
mod registers;
mod replace;
mod scratch;
mod unknown_words;

pub(crate) use arguments::types;
pub(crate) use header::{Header, Waits, keys};
pub(crate) use inputs::{input_places, inputs_on, places_inputs};
pub(crate) use marks::Marks;
pub(crate) use open::Closed;
pub(crate) use scratch::{
    FLAT_SCRATCH_REGISTERS, STACK_POINTER, WAVE_OFFSET_FIELD, set_stack_pointer, set_up as set_up_scratch,
};

use crate::kernels::Launch;
use crate::place::Place;
use crate::point::Point;
use crate::problem::Result;
use crate::program::Program;
use crate::reader::Reader;
use crate::text::{Cursor, Registers};
use allocation::Allocation;
use arguments::KernelArguments;
use entry::EntryStage;
use functions::Subroutines;
use gcn_isa::{Feature, Generation};
use gcn_object::SectionId;
use names::Names;
use unknown_words::UnknownWords;

/// The block that is being read.
pub(crate) struct Block {
    pub header: Header,
    start: Point,
    /// Where the author's code starts, behind that of the entry.
    pub body_start: Point,
    /// The latest instruction, unless a label has followed it.
    pub last_instruction: Option<Point>,
    /// The labels in front of the first instruction, which must not lead back to the entry's code.
    pub waiting_labels: Vec<(Vec<u8>, Place)>,
    stage: EntryStage,
    has_scratch: bool,
    shares_workitem_ids: bool,
    /// Where the entry puts the workgroup's y and z, on a processor with clusters.
    packed_workgroup_ids: Option<Registers>,
    launch: Launch,
    names: Names,
    unknown_words: UnknownWords,
    allocation: Allocation,
    functions: Subroutines,
    arguments: KernelArguments,
    lds_bytes: u64,
}

#[derive(Default)]
pub(crate) struct Blocks {
    pub open: Option<Box<Block>>,
    /// In the order of the source.
    pub closed: Vec<Closed>,
    /// Whether any call of a macro has marked an argument.
    pub has_marks: bool,
}

impl Blocks {
    /// `.gcn_kernel NAME, KEY=VALUE...`
    pub fn read_header(&self, program: &mut Program, reader: &mut Reader, line: &mut Cursor) -> Result<Header> {
        match &self.open {
            Some(open) => Err(open.unclosed().at(line.whole())),
            None => Header::read(program, &mut reader.input, line),
        }
    }

    /// Takes the marks of the line that is read next.
    pub fn set_marks(&mut self, marks: Marks) {
        if let Some(block) = &mut self.open {
            block.names.marks = marks;
        }
    }

    /// The statements that end each section with blocks in it. The processor fetches code ahead of the wave, and must
    /// not run into memory that is not mapped.
    pub fn padding(&self, program: &Program) -> Vec<(SectionId, String)> {
        let (boundary, words, word) = match program.target.processor() {
            Some(processor) if processor.generation() >= Generation::Gfx11 => (7, 96, "0xbf9f0000"),
            Some(processor) if processor.generation() == Generation::Gfx10 => (6, 48, "0xbf9f0000"),
            Some(processor) if processor.has(Feature::DeepPrefetch) => (6, 256, "0xbf800000"),
            _ => return Vec::new(),
        };
        let mut sections: Vec<_> = self.closed.iter().map(|block| block.code.start.section).collect();
        sections.sort_unstable();
        sections.dedup();
        sections.into_iter().map(|id| (id, format!(".p2alignl {boundary}, {word}\n.fill {words}, 4, {word}"))).collect()
    }

    /// Sorts the blocks for [`Blocks::at`].
    pub fn close(&mut self) {
        self.closed.sort_by_key(|block| block.code.start);
    }

    /// The block that the source's byte at `point` is in.
    pub fn at(&self, point: Point) -> Option<&Closed> {
        let before = &self.closed[..self.closed.partition_point(|block| block.code.start <= point)];
        before.last().filter(|block| block.code.contains(&point))
    }
}
