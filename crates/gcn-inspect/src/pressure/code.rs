//! The instructions, blocks and loops of a body that can run, with what is live in each.

use super::names::{Names, named};
use super::registers::{PerFile, Registers};
use super::result::{Block, Instruction, Loop, Lost, Reason};
use crate::code_object::labels::BranchLabels;
use crate::code_object::resources::InstructionMix;
use crate::code_object::variables::Variables;
use crate::code_object::{CodeObject, banks};
use crate::text::shown;
use crate::views::listing::text_of;
use gcn_flow::{BlockId, Body, EdgeKind, Ending, Liveness, Loops, Loss, Places, Use};
use gcn_isa::Feature;

/// The VGPRs that an operand can name by itself.
const BANK_SIZE: u16 = 256;

pub(super) struct Code<'c> {
    pub owner: &'c CodeObject<'c>,
    pub body: &'c Body<'c>,
    pub labels: &'c BranchLabels,
    pub variables: &'c Variables,
    pub demangle: bool,
}

impl Code<'_> {
    pub fn describe(&self, liveness: &Liveness) -> (Vec<Instruction>, Vec<Block>, Vec<Loop>) {
        let graph = &self.body.graph;
        let covered = &self.body.covered;
        let position = |id: BlockId| covered.binary_search(&id).ok();
        let nest = Loops::of(graph, covered.iter().copied());
        let mut loops = Vec::<Loop>::new();
        for it in &nest.loops {
            let place = self.body.address(graph.blocks[it.header.index()].instructions.start);
            loops.push(Loop {
                address: self.owner.address_of(place),
                label: self.label(place),
                parent: it.parent,
                depth: it.parent.map_or(1, |parent| loops[parent].depth + 1),
                peak: PerFile::default(),
                instruction_mix: InstructionMix::default(),
                header: position(it.header).unwrap_or_default(),
            });
        }

        let mut instructions = Vec::new();
        let mut blocks = Vec::new();
        for &id in covered {
            let block = &graph.blocks[id.index()];
            let in_loop = nest.innermost[id.index()];
            let start = instructions.len();
            for index in block.instructions.clone() {
                let instruction = self.instruction(index, in_loop, liveness);
                if let Some(it) = in_loop.map(|it| &mut loops[it]) {
                    it.instruction_mix.count(self.body.placed(index));
                    it.peak = higher(it.peak, instruction.counts);
                }
                instructions.push(instruction);
            }
            let edge = |kind| block.successors.iter().find(|edge| edge.kind == kind).and_then(|edge| position(edge.to));
            blocks.push(Block {
                instructions: start..instructions.len(),
                taken: edge(EdgeKind::Taken),
                fall_through: edge(EdgeKind::FallThrough),
                calls: graph.callees(id).filter_map(position).collect(),
            });
        }
        for inner in (0..loops.len()).rev() {
            let (before, rest) = loops.split_at_mut(inner);
            if let Some(outer) = rest[0].parent.map(|parent| &mut before[parent]) {
                outer.instruction_mix.add(&rest[0].instruction_mix);
                outer.peak = higher(outer.peak, rest[0].peak);
            }
        }
        (instructions, blocks, loops)
    }

    fn label(&self, place: gcn_flow::Address) -> Option<String> {
        let own = self.owner.untyped_label_at(place).or_else(|| self.owner.labels_at(place).last());
        let own = own.map(|label| shown(&self.owner.symbol(label).name, self.demangle).into_owned());
        match place == self.body.function.start() {
            // The function's name is its heading already.
            true => self.labels.at_instruction(place.offset).and(own.or_else(|| self.labels.at(place.offset))),
            false => own.or_else(|| self.labels.at_instruction(place.offset)),
        }
    }

    fn instruction(&self, index: usize, in_loop: Option<usize>, liveness: &Liveness) -> Instruction {
        let place = self.body.address(index);
        let live = liveness.before(index).map(Registers::of);
        let sgprs = Places::new(0, self.body.processor().sgpr_count() as u16);
        let accessed = |is_wanted: fn(&&Use) -> bool| {
            let uses = self.body.step(index).map_or(&[][..], |step| step.uses).iter().filter(is_wanted);
            Registers(
                uses.map(|it| it.places).filter(|&it| sgprs.contains(it) || Places::VECTOR.contains(it)).collect(),
            )
        };
        let mut names = None;
        if !self.variables.is_empty() {
            let name_all = |registers: &Registers| named(registers, self.variables, place, self.body.processor());
            let operands = name_all(&accessed(|_| true).distinct());
            names = Some(Names { live: live.as_ref().map(name_all).unwrap_or_default(), operands });
        }
        Instruction {
            address: self.owner.address_of(place),
            label: self.label(place),
            text: self.text(index),
            in_loop,
            counts: live.as_ref().map(Registers::counts).unwrap_or_default(),
            live,
            names,
            place,
            reads: accessed(|it| it.reads),
            writes: accessed(|it| it.writes),
        }
    }

    fn text(&self, index: usize) -> String {
        let placed = self.body.placed(index);
        let function = self.body.function;
        let Some(step) = self.body.step(index) else { return text_of(placed, function.code) };
        let mut text = Vec::with_capacity(48);
        match self.labels.operand(self.owner, function.section, placed, self.demangle) {
            Some(name) => step.instruction.print_symbolic(&mut text, name.as_bytes()),
            None => step.instruction.print(&mut text),
        }
        if self.body.processor().has(Feature::VgprBanks) {
            let bank_of = |name| {
                let operand = step.uses.iter().find(|it| it.operand == name && Places::VGPR.overlaps(it.places));
                operand.map_or(0, |it| (it.places.start - Places::VGPR.start) / BANK_SIZE * BANK_SIZE)
            };
            banks::annotate(step.instruction, bank_of, &mut text, 0);
        }
        String::from_utf8_lossy(text.trim_ascii_end()).into_owned()
    }

    pub fn losses(&self) -> Vec<Lost> {
        let reason = |loss| match loss {
            Loss::Undecodable => Reason::Undecodable,
            Loss::Call => Reason::Call,
            Loss::Jump => Reason::Jump,
            Loss::Limit => Reason::Limit,
            Loss::Banks => Reason::Banks,
            Loss::Index => Reason::Index,
        };
        let calls = self.body.paths.nodes.iter().filter(|node| matches!(node.ending, Ending::Call | Ending::TailCall));
        let mut all: Vec<_> = self.body.losses.iter().map(|&(index, loss)| (index, reason(loss))).collect();
        if self.body.has_unknown_callee {
            all.extend(calls.map(|it| (it.steps.end - 1, Reason::UnknownCallee)));
        }
        all.sort_unstable();
        all.dedup();
        let lost = |(index, reason)| Lost { address: self.owner.address_of(self.body.address(index)), reason };
        all.into_iter().map(lost).collect()
    }
}

fn higher(a: PerFile<u32>, b: PerFile<u32>) -> PerFile<u32> {
    a.zip(b).map(|(a, b)| a.max(b))
}
