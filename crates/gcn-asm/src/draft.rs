//! What the phases after reading work on: a part that edits still change, and a part that is settled.

use crate::anchors::Anchors;
use crate::block::{Blocks, Closed};
use crate::kernels::{Kernels, Launch, Launches};
use crate::place::Place;
use crate::point::Point;
use crate::program::Program;
use crate::recovered::{Provenance, Recovery};
use gcn_check::CodeOrigin;
use gcn_flow::Address;
use gcn_hsa::LaunchRecord;
use gcn_object::Object;

/// The code and data, and what the runtime is told of them.
pub(crate) struct Draft<'a> {
    pub program: Program<'a>,
    pub kernels: Kernels,
}

/// What is known of how the source was written. No phase changes it.
pub(crate) struct SourceFacts {
    pub blocks: Blocks,
    pub recovery: Recovery,
    pub anchors: Anchors,
    /// Whether every instruction has an anchor.
    pub has_all_lines: bool,
}

/// A draft as an object.
pub(crate) struct Built<'a> {
    pub object: Object<'a>,
    /// For each launch, unless that has an error.
    pub records: Vec<Option<LaunchRecord>>,
}

impl Draft<'_> {
    /// Takes an object that was built of it for analysis.
    pub fn analysed<'a>(&self, object: Object<'a>) -> gcn_flow::Program<'a> {
        gcn_flow::Program::new(object, self.program.target.for_instructions(), false)
    }
}

impl SourceFacts {
    pub fn is_edited(&self) -> bool {
        self.recovery.provenance == Provenance::Edited
    }

    pub fn origin(&self, is_in_block: bool) -> CodeOrigin {
        match self.recovery.provenance {
            Provenance::Unsealed | Provenance::Unedited => CodeOrigin::Original,
            Provenance::Edited => CodeOrigin::Edited,
            Provenance::Written if is_in_block => CodeOrigin::KernelBlock,
            Provenance::Written => CodeOrigin::Written,
        }
    }

    pub fn map<'m, 'a>(&'m self, draft: &'m Draft<'a>) -> SourceMap<'m, 'a> {
        SourceMap {
            program: &draft.program,
            launches: &draft.kernels.launches,
            anchors: &self.anchors,
            blocks: &self.blocks,
        }
    }
}

/// From an address, as the draft is laid out now, to the line, the block and the launch that are there.
#[derive(Clone, Copy)]
pub(crate) struct SourceMap<'m, 'a> {
    pub program: &'m Program<'a>,
    pub launches: &'m Launches,
    pub anchors: &'m Anchors,
    pub blocks: &'m Blocks,
}

impl<'m> SourceMap<'m, '_> {
    /// The line of the instruction or launch record at an address. For data, that of the instruction before it.
    pub fn place(self, at: Address) -> Option<Place> {
        self.exact_place(at).or_else(|| Some(self.anchors.near(&self.program.sections, at)?.place))
    }

    /// `None` for data.
    pub fn exact_place(self, at: Address) -> Option<Place> {
        match self.anchors.at(&self.program.sections, at) {
            Some(anchor) => Some(anchor.record.place),
            None => Some(self.launch_at(at)?.opening),
        }
    }

    /// Whether an instruction is there that is not written as data.
    pub fn has_instruction_at(self, at: Address) -> bool {
        self.anchors.at(&self.program.sections, at).is_some()
    }

    pub fn launch_at(self, at: Address) -> Option<&'m Launch> {
        self.launches.at(&self.program.sections, at)
    }

    pub fn launch_index_at(self, at: Address) -> Option<usize> {
        self.launches.index_at(&self.program.sections, at)
    }

    pub fn block_at(self, at: Address) -> Option<&'m Closed> {
        Some(&self.blocks.closed[self.block_index_at(at)?])
    }

    pub fn block_index_at(self, at: Address) -> Option<usize> {
        let closed = &self.blocks.closed;
        let address = |point: Point| Address { section: point.section, offset: self.program.sections.offset(point) };
        let last = closed.partition_point(|block| address(block.code.start) <= at).checked_sub(1);
        last.filter(|&index| at < address(closed[index].code.end))
    }
}
