//! Finds the paths of a function. A subroutine is followed anew for each call, so that it returns only to that call.

use super::{ALLOWANCE, Body, GROWTH, Loss, Reader};
use crate::control::graph::{BlockId, EdgeKind, Exit};
use crate::control::paths::{Ending, NodeId, Paths};
use crate::instruction::kinds::Kinds;
use crate::program::{Address, Launch, Role};
use foldhash::HashMap;
use gcn_isa::{Flow, Name, OperandValue};

/// Where the calling convention keeps the return address.
const RETURN_ADDRESS: u16 = 30;

const DEEPEST: usize = 16;

/// Firmware that preloads arguments starts a kernel this many bytes in.
const PRELOAD_PROLOGUE: i64 = 256;

/// A call that has not returned.
#[derive(Clone, Copy)]
struct Frame {
    call: usize,
    /// The first of the SGPRs with the return address.
    link: Option<u16>,
    outer: Context,
    depth: usize,
}

/// A position in [`Explorer::frames`]; `None` outside any subroutine.
type Context = Option<usize>;

struct Explorer<'e, 'p> {
    body: &'e mut Body<'p>,
    reader: &'e mut Reader<'p>,
    paths: Paths,
    frames: Vec<Frame>,
    known: HashMap<(Context, usize), NodeId>,
    due: Vec<(NodeId, Context, BlockId)>,
    /// By block.
    is_covered: Vec<bool>,
    /// The steps in all nodes.
    size: usize,
    edges: Vec<(NodeId, EdgeKind)>,
    /// Jumps through registers that lead out of a function, unless it has code that nothing else reaches.
    departures: Vec<NodeId>,
}

pub(super) fn run<'p>(body: &mut Body<'p>, reader: &mut Reader<'p>) {
    if body.is_empty() {
        return;
    }
    let (function, own_blocks) = (body.function, body.graph.blocks.len() as u32);
    let preloads =
        function.kernel.is_some_and(|it| matches!(&it.launch, Launch::Descriptor(it) if it.has_preload_prologue()));
    let second_entry = body.step_at(function.start().plus(PRELOAD_PROLOGUE)).filter(|_| preloads);
    let mut explorer = Explorer {
        body,
        reader,
        paths: Paths::default(),
        frames: Vec::new(),
        known: HashMap::default(),
        due: Vec::new(),
        is_covered: Vec::new(),
        size: 0,
        edges: Vec::new(),
        departures: Vec::new(),
    };
    explorer.paths.entries = [0].into_iter().chain(second_entry).map(|start| explorer.explore(start)).collect();
    explorer.body.reached = explorer.covered();

    let is_hidden = |explorer: &Explorer, block: BlockId| {
        let instructions = explorer.body.graph.instructions_of(block);
        !explorer.is_covered[block.index()]
            && instructions.iter().all(|placed| placed.instruction.is_some())
            && explorer.body.steps_of(block).any(|step| !step.is(Kinds::NOP) && step.instruction.flow() != Flow::End)
    };
    let blocks = (0..own_blocks).map(BlockId);
    if !explorer.departures.is_empty()
        && function.role == Role::Function
        && blocks.clone().any(|it| is_hidden(&explorer, it))
    {
        for node in std::mem::take(&mut explorer.departures) {
            let ending = explorer.lose(explorer.paths.node(node).steps.end - 1, Loss::Jump);
            explorer.paths.connect(node, ending, &[]);
        }
    }
    // Without a way in that is not known, such blocks may be data.
    if function.role == Role::Fragment || !explorer.body.losses.is_empty() {
        for block in blocks {
            if is_hidden(&explorer, block) {
                let root = explorer.explore(explorer.body.graph.blocks[block.index()].instructions.start);
                explorer.paths.hidden.push(root);
            }
        }
    }
    explorer.body.covered = explorer.covered();
    let paths = explorer.paths.finish();
    body.follows_convention = paths.nodes.iter().any(|node| matches!(node.ending, Ending::Return | Ending::TailCall));
    body.paths = paths;
}

impl Explorer<'_, '_> {
    fn covered(&self) -> Vec<BlockId> {
        (0..).map(BlockId).zip(&self.is_covered).filter_map(|(block, &is)| is.then_some(block)).collect()
    }

    fn explore(&mut self, start: usize) -> NodeId {
        let root = self.node(None, start, self.body.graph.block_of(start));
        while let Some((node, context, block)) = self.due.pop() {
            self.edges.clear();
            let ending = self.leave(node, context, block);
            self.paths.connect(node, ending, &self.edges);
        }
        root
    }

    fn node(&mut self, context: Context, start: usize, block: BlockId) -> NodeId {
        *self.known.entry((context, start)).or_insert_with(|| {
            let end = self.body.graph.blocks[block.index()].instructions.end;
            let mut steps = if self.body.has(Kinds::TRANSFER) { start..end } else { 0..0 };
            let end =
                steps.find(|&index| self.body.kinds(index).contains(Kinds::TRANSFER)).map_or(end, |last| last + 1);
            let node = self.paths.add(start..end);
            self.size += end - start;
            self.is_covered.resize(self.body.graph.blocks.len(), false);
            self.is_covered[block.index()] = true;
            self.due.push((node, context, block));
            node
        })
    }

    fn go(&mut self, context: Context, start: usize, kind: EdgeKind) {
        let node = self.node(context, start, self.body.graph.block_of(start));
        self.edges.push((node, kind));
    }

    /// Goes to the step after `index`, unless the function ends there.
    fn go_past(&mut self, context: Context, index: usize, kind: EdgeKind) {
        let next = self.body.graph.instructions.get(index + 1);
        if next.is_some_and(|next| next.offset == self.body.placed(index).end()) {
            self.go(context, index + 1, kind);
        }
    }

    fn lose(&mut self, index: usize, loss: Loss) -> Ending {
        self.body.losses.push((index, loss));
        Ending::Lost
    }

    /// Adds the node's edges to `edges`.
    fn leave(&mut self, node: NodeId, context: Context, block: BlockId) -> Ending {
        let last = self.paths.node(node).steps.end - 1;
        let flow = self.body.placed(last).flow();
        if matches!(flow, Flow::Call(_) | Flow::IndirectCall) {
            return self.call(last, context);
        }
        let mut is_taken = false;
        for position in 0..self.body.graph.blocks[block.index()].successors.len() {
            let edge = self.body.graph.blocks[block.index()].successors[position];
            let to = self.node(context, self.body.graph.blocks[edge.to.index()].instructions.start, edge.to);
            self.edges.push((to, edge.kind));
            is_taken |= edge.kind == EdgeKind::Taken;
        }
        match flow {
            Flow::Next | Flow::End => Ending::Plain,
            _ if is_taken => Ending::Plain,
            Flow::IndirectJump => self.jump(node, last, context, block),
            _ => match self.targets(last, block).first().map(|&target| self.reach(target)) {
                Some(Ok(start)) => {
                    self.go(context, start, EdgeKind::Taken);
                    Ending::Plain
                }
                // Where there is no instruction, the fault is in the branch.
                Some(Err(Loss::Jump)) => Ending::Plain,
                None if self.body.owner(last).patch_in(self.bytes(last)).is_none() => Ending::Plain,
                Some(Err(loss)) => self.lose(last, loss),
                None => self.lose(last, Loss::Jump),
            },
        }
    }

    fn bytes(&self, index: usize) -> std::ops::Range<usize> {
        self.body.placed(index).offset..self.body.placed(index).end()
    }

    /// Empty if they are not known.
    fn targets(&self, index: usize, block: BlockId) -> Vec<Address> {
        let (body, function) = (&*self.body, self.body.owner(index));
        let reach = |offset| Vec::from_iter(self.reader.program.reach(function.section, offset));
        let exits =
            body.graph.blocks[block.index()].exits.iter().filter(|_| body.placed(index).flow() == Flow::IndirectJump);
        let long = exits.filter_map(|exit| if let Exit::Outside(offset) = exit { Some(*offset) } else { None }).next();
        let near = body.step(index).filter(|step| step.is(Kinds::READS_PC)).and_then(|step| {
            match step.instruction.operands().next()?.value {
                OperandValue::Immediate(distance) => (body.placed(index).end() as i64).checked_add(distance),
                _ => None,
            }
        });
        match (body.placed(index).branch_target().or(long).or(near), function.patch_in(self.bytes(index))) {
            (Some(_), Some(patch)) => Vec::from_iter(patch.target),
            (Some(offset), None) => reach(offset),
            (None, _) => body.held.get(&index).cloned().unwrap_or_default(),
        }
    }

    /// The step at `target`, for which another function may have to be taken in.
    fn reach(&mut self, target: Address) -> Result<usize, Loss> {
        if self.size > GROWTH * self.body.len() + ALLOWANCE {
            return Err(Loss::Limit);
        }
        let function = self.reader.function_at(target).ok_or(Loss::Jump)?;
        if function.section != self.body.function.section {
            return Err(Loss::Call);
        }
        if !self.body.parts.contains_key(&function.range.start) {
            self.reader.asked += function.range.len();
            self.reader.budget = self.reader.budget.checked_sub(function.range.len()).ok_or(Loss::Limit)?;
            self.body.take_in(function, self.reader);
        }
        self.body.step_at(target).ok_or(Loss::Jump)
    }

    fn starts_function(&self, target: Address) -> bool {
        self.reader.function_at(target).is_some_and(|it| it.role == Role::Function && it.start() == target)
    }

    /// Whether its block reads the program counter before this step.
    fn follows_reference(&self, index: usize, block: BlockId) -> bool {
        let start = self.body.graph.blocks[block.index()].instructions.start;
        let earlier = &self.body.references[..self.body.references.partition_point(|it| it.steps.start < index)];
        let leads_away = |target| !self.body.function.contains(target) || target == self.body.function.start();
        earlier
            .last()
            .is_some_and(|reference| reference.steps.start >= start && reference.target.is_none_or(leads_away))
    }

    fn note_callees(&mut self, targets: Vec<Address>) {
        self.body.has_unknown_callee |= targets.is_empty();
        self.body.callees.extend(targets);
    }

    fn call(&mut self, call: usize, context: Context) -> Ending {
        let link = self.body.step(call).and_then(|step| step.operand(Name::Sdst)).map(|pair| pair.start);
        let targets = self.targets(call, self.body.graph.block_of(call));
        if link == Some(RETURN_ADDRESS) && targets.iter().all(|&target| self.starts_function(target)) {
            self.note_callees(targets);
            self.go_past(context, call, EdgeKind::FallThrough);
            return Ending::Call;
        }
        let depth = context.map_or(0, |frame| self.frames[frame].depth + 1);
        let starts = match targets.iter().map(|&target| self.reach(target)).collect::<Result<Vec<_>, _>>() {
            _ if depth == DEEPEST => Err(Loss::Limit),
            Ok(starts) if starts.is_empty() => Err(Loss::Call),
            Err(Loss::Jump) => Err(Loss::Call),
            other => other,
        };
        match starts {
            Ok(starts) => {
                self.frames.push(Frame { call, link, outer: context, depth });
                starts.into_iter().for_each(|start| self.go(Some(self.frames.len() - 1), start, EdgeKind::Taken));
                Ending::Plain
            }
            Err(loss) => {
                self.note_callees(targets);
                self.go_past(context, call, EdgeKind::FallThrough);
                self.lose(call, loss)
            }
        }
    }

    fn jump(&mut self, node: NodeId, jump: usize, context: Context, block: BlockId) -> Ending {
        let pair = self.body.step(jump).and_then(|step| step.operand(Name::Src0)).map(|pair| pair.start);
        let (targets, role) = (self.targets(jump, block), self.body.function.role);
        let frame = |context: Context| Some(self.frames[context?]);
        let mut frames = std::iter::successors(frame(context), |inner| frame(inner.outer));
        let is_own = context.is_none() && role == Role::Function;
        if targets.is_empty() {
            if let Some(Frame { call, outer, .. }) = frames.find(|frame| frame.link == pair) {
                self.go_past(outer, call, EdgeKind::Taken);
                return Ending::Plain;
            }
            // It may be a return through a copy of the address.
            if let Some(Frame { call, outer, .. }) = frame(context) {
                self.go_past(outer, call, EdgeKind::FallThrough);
            }
            return match role {
                _ if is_own && pair == Some(RETURN_ADDRESS) => Ending::Return,
                // To a symbol that the object lacks, or to one in a table.
                _ if is_own && self.follows_reference(jump, block) => {
                    self.note_callees(targets);
                    Ending::TailCall
                }
                Role::Function | Role::Fragment if context.is_none() => {
                    self.departures.push(node);
                    Ending::Plain
                }
                _ => self.lose(jump, Loss::Jump),
            };
        }
        if is_own && targets.iter().all(|&target| self.starts_function(target)) {
            self.note_callees(targets);
            return Ending::TailCall;
        }
        let mut ending = Ending::Plain;
        for target in targets {
            match self.reach(target) {
                Ok(start) => self.go(context, start, EdgeKind::Taken),
                Err(_) => ending = self.lose(jump, Loss::Jump),
            }
        }
        ending
    }
}
