//! The control-flow graph of one function.

use super::pc_relative::{PcUse, pc_use};
use crate::instruction::stream::{Placed, decode_range};
use gcn_isa::{Decoder, Flow, Unit};
use std::ops::Range;

/// A position in [`Graph::blocks`]. Blocks are numbered in the order of their addresses, and 0 is the entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

impl BlockId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    Taken,
    FallThrough,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: BlockId,
    pub kind: EdgeKind,
}

/// How a block can leave the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The wave ends.
    End,
    /// A jump to an address in registers, such as a return.
    Indirect,
    /// A branch to this offset, at which none of the function's instructions starts.
    Outside(i64),
    /// Execution passes the function's last instruction.
    RunsOff,
}

/// Instructions that run from the first to the last. A call does not end a block.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// Positions in [`Graph::instructions`]; never empty.
    pub instructions: Range<usize>,
    pub successors: Vec<Edge>,
    pub exits: Vec<Exit>,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub instructions: Vec<Placed>,
    pub blocks: Vec<Block>,
}

impl Graph {
    /// The graph of the function in `range` of `code`, in linear time. Long branches count as ordinary ones.
    pub fn build(decoder: Decoder, code: &[u8], range: Range<usize>) -> Graph {
        Graph::build_unlinked(decoder, code, range, |_| false)
    }

    /// As [`Graph::build`]. A jump whose distance is in bytes that await a relocation leads nowhere.
    pub(crate) fn build_unlinked(
        decoder: Decoder,
        code: &[u8],
        range: Range<usize>,
        is_patched: impl Fn(Range<usize>) -> bool,
    ) -> Graph {
        let mut instructions = Vec::with_capacity(range.len() / 4);
        instructions.extend(decode_range(decoder, code, range.clone()));
        let positions = Positions::new(&instructions, range.clone());
        let targets = jump_targets(decoder, &code[..range.end], &instructions, is_patched);

        let mut starts_block = vec![false; instructions.len() + 1];
        for (index, (placed, target)) in instructions.iter().zip(&targets).enumerate() {
            starts_block[index + 1] |= target.is_some() || !placed.falls_through();
            if let Some(reached) = target.or(placed.branch_target()).and_then(|target| positions.find(target)) {
                starts_block[reached] = true;
            }
        }
        let mut blocks: Vec<Block> = Vec::new();
        let mut block_of = Vec::with_capacity(instructions.len());
        for (index, &starts) in starts_block[..instructions.len()].iter().enumerate() {
            match blocks.last_mut() {
                Some(block) if !starts => block.instructions.end += 1,
                _ => blocks.push(Block { instructions: index..index + 1, ..Block::default() }),
            }
            block_of.push(BlockId(blocks.len() as u32 - 1));
        }

        let mut graph = Graph { instructions, blocks };
        for from in (0..graph.blocks.len() as u32).map(BlockId) {
            let last = graph.blocks[from.index()].instructions.end - 1;
            let placed = graph.instructions[last];
            match (targets[last], placed.flow()) {
                (Some(target), _) => {
                    let reached = positions.find(target).map(|index| block_of[index]);
                    graph.connect(from, EdgeKind::Taken, reached.ok_or(Exit::Outside(target)));
                }
                (None, Flow::IndirectJump) => graph.blocks[from.index()].exits.push(Exit::Indirect),
                (None, Flow::End) => graph.blocks[from.index()].exits.push(Exit::End),
                (None, _) => {}
            }
            if placed.falls_through() {
                graph.connect(from, EdgeKind::FallThrough, block_of.get(last + 1).copied().ok_or(Exit::RunsOff));
            }
        }
        graph
    }

    fn connect(&mut self, from: BlockId, kind: EdgeKind, destination: Result<BlockId, Exit>) {
        match destination {
            Ok(to) => self.blocks[from.index()].successors.push(Edge { to, kind }),
            Err(exit) => self.blocks[from.index()].exits.push(exit),
        }
    }

    /// Adds the graph of another function. No edge joins the two.
    pub(crate) fn append(&mut self, mut other: Graph) {
        if self.blocks.is_empty() {
            return *self = other;
        }
        let (instructions, blocks) = (self.instructions.len(), self.blocks.len() as u32);
        for block in &mut other.blocks {
            block.instructions = block.instructions.start + instructions..block.instructions.end + instructions;
            block.successors.iter_mut().for_each(|edge| edge.to.0 += blocks);
        }
        self.instructions.extend(other.instructions);
        self.blocks.extend(other.blocks);
    }

    /// The block of the instruction with this position.
    pub fn block_of(&self, index: usize) -> BlockId {
        BlockId(self.blocks.partition_point(|block| block.instructions.end <= index) as u32)
    }

    pub fn instructions_of(&self, block: BlockId) -> &[Placed] {
        &self.instructions[self.blocks[block.index()].instructions.clone()]
    }

    /// The blocks that the entry reaches, by branches or by calls within the function, each before its successors
    /// unless a loop prevents that. A forward dataflow settles soonest in this order.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let mut seen = vec![false; self.blocks.len()];
        let mut order = Vec::new();
        let mut roots: Vec<_> = self.blocks.first().map(|_| BlockId(0)).into_iter().collect();
        while let Some(root) = roots.pop() {
            let first = order.len();
            let mut path = Vec::new();
            if !std::mem::replace(&mut seen[root.index()], true) {
                path.push((root, self.blocks[root.index()].successors.iter()));
            }
            while let Some((block, edges)) = path.last_mut() {
                match edges.find(|edge| !std::mem::replace(&mut seen[edge.to.index()], true)) {
                    Some(edge) => path.push((edge.to, self.blocks[edge.to.index()].successors.iter())),
                    None => {
                        roots.extend(self.callees(*block));
                        order.push(*block);
                        path.pop();
                    }
                }
            }
            order[first..].reverse();
        }
        order
    }

    /// The blocks that `block` calls with `s_call_b64`, as hand-written kernels do with their subroutines.
    pub fn callees(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        let calls = self.instructions_of(block).iter().filter(|placed| matches!(placed.flow(), Flow::Call(_)));
        calls.filter_map(|call| self.block_at(call.branch_target()?))
    }

    fn block_at(&self, offset: i64) -> Option<BlockId> {
        let start = |block: &Block| self.instructions[block.instructions.start].offset as i64;
        self.blocks.binary_search_by_key(&offset, start).ok().map(|index| BlockId(index as u32))
    }
}

/// For each instruction, the offset that it may jump to.
fn jump_targets(
    decoder: Decoder,
    code: &[u8],
    instructions: &[Placed],
    is_patched: impl Fn(Range<usize>) -> bool,
) -> Vec<Option<i64>> {
    let is_known =
        |placed: &Placed| !matches!(placed.flow(), Flow::Call(_)) && !is_patched(placed.offset..placed.end());
    let mut targets: Vec<_> = instructions.iter().map(|it| it.branch_target().filter(|_| is_known(it))).collect();
    if !instructions.iter().any(|placed| placed.flow() == Flow::IndirectJump) {
        return targets;
    }
    for (index, placed) in instructions.iter().enumerate() {
        if placed.instruction.as_ref().is_some_and(|it| it.unit() == Unit::Salu)
            && let Some(PcUse::Address(address)) = pc_use(decoder, code, placed)
            && let Some(jump) = address.jump_in(&instructions[index..])
            && !address.carriers.iter().any(|carrier| is_patched(carrier.offset..carrier.offset + 8))
        {
            targets[index + jump] = Some(address.target);
        }
    }
    targets
}

/// From an offset to the position of the instruction that starts there.
struct Positions {
    start: usize,
    by_word: Vec<Option<u32>>,
}

impl Positions {
    fn new(instructions: &[Placed], range: Range<usize>) -> Positions {
        let mut by_word = vec![None; range.len().div_ceil(4)];
        for (index, placed) in (0..).zip(instructions) {
            by_word[(placed.offset - range.start) / 4] = Some(index);
        }
        Positions { start: range.start, by_word }
    }

    fn find(&self, offset: i64) -> Option<usize> {
        let relative = usize::try_from(offset).ok()?.checked_sub(self.start).filter(|it| it.is_multiple_of(4))?;
        self.by_word.get(relative / 4).copied()?.map(|index| index as usize)
    }
}
