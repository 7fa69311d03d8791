//! Finds the paths of a function. A subroutine is followed anew for each call, so that it returns only to that call.
//! Where that would make the paths too long, each subroutine is followed once, and its calls share it.

use super::convention::RETURN_ADDRESS;
use super::holders::{Certainty, pair_of};
use super::{ALLOWANCE, Body, GROWTH, Loss, Reader};
use crate::control::graph::{BlockId, EdgeKind, Exit};
use crate::control::paths::{Ending, Linkage, NodeId, Paths, SubroutineId};
use crate::instruction::kinds::Kinds;
use crate::instruction::places::Places;
use crate::program::{Address, Role};
use foldhash::HashMap;
use gcn_isa::{Flow, Name, OperandValue};

/// How deeply copies nest.
const DEEPEST: usize = 16;

/// Firmware that preloads arguments starts a kernel this many bytes in.
pub const PRELOAD_PROLOGUE: i64 = 256;

/// How calls of subroutines are followed. Each way is tried if the one before is too costly.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Calls {
    Copied,
    Shared,
    /// Very many subroutines run into the same code.
    NotFollowed,
}

struct TooCostly;

/// A call that has not returned.
#[derive(Clone, Copy)]
struct Frame {
    call: usize,
    /// The first of the SGPRs with the return address.
    link: Option<u16>,
    outer: Context,
    depth: usize,
}

/// Whose code a node is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Context {
    Function,
    /// A position in [`Explorer::frames`].
    Copy(usize),
    Shared(SubroutineId),
}

struct Shared {
    /// The first of the SGPRs with the return address.
    link: Option<u16>,
    returns: bool,
    /// The calls that go on once it is known to return.
    waiting: Vec<(NodeId, Context)>,
}

struct Explorer<'e, 'p> {
    body: &'e mut Body<'p>,
    reader: &'e mut Reader<'p>,
    paths: Paths,
    calls: Calls,
    frames: Vec<Frame>,
    is_too_deep: bool,
    /// By subroutine.
    shared: Vec<Shared>,
    /// By first step and link.
    subroutines: HashMap<(usize, Option<u16>), SubroutineId>,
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
    for calls in [Calls::Copied, Calls::Shared, Calls::NotFollowed] {
        if let Ok(paths) = Explorer::new(body, reader, calls).find_paths() {
            body.follows_convention =
                paths.nodes.iter().any(|it| matches!(it.ending, Ending::Return | Ending::TailCall));
            body.set_paths(paths);
            return;
        }
    }
}

impl<'e, 'p> Explorer<'e, 'p> {
    fn new(body: &'e mut Body<'p>, reader: &'e mut Reader<'p>, calls: Calls) -> Explorer<'e, 'p> {
        body.losses.clear();
        body.callees.clear();
        body.calls.clear();
        body.has_unknown_callee = false;
        Explorer {
            body,
            reader,
            paths: Paths::default(),
            calls,
            frames: Vec::new(),
            is_too_deep: false,
            shared: Vec::new(),
            subroutines: HashMap::default(),
            known: HashMap::default(),
            due: Vec::new(),
            is_covered: Vec::new(),
            size: 0,
            edges: Vec::new(),
            departures: Vec::new(),
        }
    }

    fn find_paths(mut self) -> Result<Paths, TooCostly> {
        let function = self.body.function;
        let preloads = function.kernel.is_some_and(|it| it.launch.has_preload_prologue());
        let second_entry = if preloads { self.body.step_at(function.start().plus(PRELOAD_PROLOGUE)) } else { None };
        for start in [0].into_iter().chain(second_entry) {
            let root = self.explore(start)?;
            self.paths.entries.push(root);
        }
        self.body.reached = self.covered();

        let own_steps = &self.body.parts[&function.range.start].0;
        let blocks = (0..=self.body.graph.block_of(own_steps.end - 1).0).map(BlockId);
        if !self.departures.is_empty() && function.role == Role::Function && blocks.clone().any(|it| self.is_hidden(it))
        {
            for node in std::mem::take(&mut self.departures) {
                let ending = self.lose(self.paths.node(node).steps.end - 1, Loss::Jump);
                self.paths.connect(node, ending, &[]);
            }
        }
        // A function that has copied its return address may return through the copy.
        let reads_return_address = |step: crate::Step| step.reads(Places::new(RETURN_ADDRESS, 2));
        if self.reader.assumes_worst
            && function.role == Role::Function
            && !self.departures.is_empty()
            && self.body.steps(self.body.parts[&function.range.start].0.clone()).any(reads_return_address)
        {
            for node in std::mem::take(&mut self.departures) {
                self.paths.connect(node, Ending::Return, &[]);
            }
        }
        // Without a way in that is not known, such blocks may be data.
        if function.role == Role::Fragment || !self.body.losses.is_empty() {
            for block in blocks {
                if self.is_hidden(block) {
                    let root = self.explore(self.body.graph.blocks[block.index()].instructions.start)?;
                    self.paths.hidden.push(root);
                }
            }
        }
        self.body.covered = self.covered();
        Ok(self.paths.finish())
    }

    fn is_hidden(&self, block: BlockId) -> bool {
        !self.is_covered[block.index()]
            && self.body.graph.instructions_of(block).iter().all(|placed| placed.instruction.is_some())
            && self.body.steps_of(block).any(|step| !step.is(Kinds::NOP) && step.instruction.flow() != Flow::End)
    }

    fn is_too_long(&self) -> bool {
        self.size > GROWTH * self.body.len() + ALLOWANCE
    }

    fn covered(&self) -> Vec<BlockId> {
        (0..).map(BlockId).zip(&self.is_covered).filter_map(|(block, &is)| is.then_some(block)).collect()
    }

    fn explore(&mut self, start: usize) -> Result<NodeId, TooCostly> {
        let root = self.node(Context::Function, start, self.body.graph.block_of(start));
        while let Some((node, context, block)) = self.due.pop() {
            self.edges.clear();
            let ending = self.leave(node, context, block);
            self.paths.connect(node, ending, &self.edges);
            if self.calls != Calls::NotFollowed && (self.is_too_deep || self.is_too_long()) {
                return Err(TooCostly);
            }
        }
        Ok(root)
    }

    fn node(&mut self, context: Context, start: usize, block: BlockId) -> NodeId {
        *self.known.entry((context, start)).or_insert_with(|| {
            let end = self.body.graph.blocks[block.index()].instructions.end;
            let mut steps = if self.body.has(Kinds::TRANSFER) { start..end } else { 0..0 };
            let end =
                steps.find(|&index| self.body.kinds(index).contains(Kinds::TRANSFER)).map_or(end, |last| last + 1);
            let subroutine = if let Context::Shared(id) = context { Some(id) } else { None };
            let node = self.paths.add(start..end, subroutine);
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

    /// `None` if the function ends there.
    fn step_after(&self, index: usize) -> Option<usize> {
        let next = self.body.graph.instructions.get(index + 1)?;
        (next.offset == self.body.placed(index).end()).then_some(index + 1)
    }

    fn go_past(&mut self, context: Context, index: usize, kind: EdgeKind) {
        if let Some(next) = self.step_after(index) {
            self.go(context, next, kind);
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
            return self.call(node, last, context);
        }
        // The graph has an edge for a long branch, but another path may bring the registers another address.
        if flow == Flow::IndirectJump && self.body.step(last).and_then(pair_of).is_some() {
            return self.jump(node, last, context, block);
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
        if body.step(index).and_then(pair_of).is_some() {
            return self.held(index, Certainty::Sure).to_vec();
        }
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
            (None, _) => Vec::new(),
        }
    }

    /// The addresses in the registers that a step goes through, if it is so certain that they hold nothing else.
    fn held(&self, index: usize, certainty: Certainty) -> &[Address] {
        match self.body.targets.get(&index) {
            Some(targets) if targets.certainty >= certainty => &targets.addresses,
            _ => &[],
        }
    }

    /// The code that some path brings to the registers that a step goes through.
    fn possible(&self, index: usize) -> Vec<Address> {
        let addresses = self.held(index, Certainty::Partial).iter().copied();
        addresses.filter(|&target| self.reader.function_at(target).is_some()).collect()
    }

    /// Which function runs under the calling convention decides no path, so it is enough to assume it.
    fn assumed_callees(&self, index: usize) -> Vec<Address> {
        self.held(index, Certainty::Assumed).to_vec()
    }

    /// The step at `target`, for which another function may have to be taken in.
    fn reach(&mut self, target: Address) -> Result<usize, Loss> {
        if self.is_too_long() {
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

    fn note_callees(&mut self, step: usize, targets: Vec<Address>) {
        self.body.has_unknown_callee |= targets.is_empty();
        self.body.callees.extend(&targets);
        self.body.calls.insert(step, targets);
    }

    fn call(&mut self, node: NodeId, call: usize, context: Context) -> Ending {
        let link = self.body.step(call).and_then(|step| step.operand(Name::Sdst)).map(|pair| pair.start);
        let targets = self.targets(call, self.body.graph.block_of(call));
        // Of a label that is no function's, the convention promises nothing.
        let may_be_label = self.possible(call).iter().any(|&target| !self.starts_function(target));
        let is_conventional =
            |&target: &Address| self.starts_function(target) && self.reader.follows_convention(target);
        if link == Some(RETURN_ADDRESS) && !may_be_label && targets.iter().all(is_conventional) {
            self.note_callees(call, if targets.is_empty() { self.assumed_callees(call) } else { targets });
            self.go_past(context, call, EdgeKind::FallThrough);
            return Ending::Call;
        }
        let starts = match targets.iter().map(|&target| self.reach(target)).collect::<Result<Vec<_>, _>>() {
            Ok(starts) if starts.is_empty() => Err(Loss::Call),
            Ok(_) if self.calls == Calls::NotFollowed => Err(Loss::Limit),
            Err(Loss::Jump) => Err(Loss::Call),
            other => other,
        };
        match starts {
            Ok(starts) if self.calls == Calls::Shared => {
                self.paths.link(node, Linkage::Call { resume: None });
                for start in starts {
                    self.call_shared(node, context, start, link);
                }
                Ending::Plain
            }
            Ok(starts) => {
                let depth = self.frame(context).map_or(0, |outer| outer.depth + 1);
                self.is_too_deep |= depth == DEEPEST;
                self.frames.push(Frame { call, link, outer: context, depth });
                for start in starts {
                    self.go(Context::Copy(self.frames.len() - 1), start, EdgeKind::Taken);
                }
                Ending::Plain
            }
            Err(loss) => {
                self.note_callees(call, targets);
                self.go_past(context, call, EdgeKind::FallThrough);
                self.lose(call, loss)
            }
        }
    }

    fn frame(&self, context: Context) -> Option<Frame> {
        if let Context::Copy(position) = context { Some(self.frames[position]) } else { None }
    }

    fn call_shared(&mut self, call: NodeId, context: Context, start: usize, link: Option<u16>) {
        let callee = *self.subroutines.entry((start, link)).or_insert_with(|| {
            self.shared.push(Shared { link, returns: false, waiting: Vec::new() });
            self.paths.add_subroutine()
        });
        self.go(Context::Shared(callee), start, EdgeKind::Taken);
        if self.shared[callee.index()].returns {
            self.resume(call, context);
        } else {
            self.shared[callee.index()].waiting.push((call, context));
        }
    }

    /// Lets a call of a shared subroutine go on.
    fn resume(&mut self, call: NodeId, context: Context) {
        if let Some(next) = self.step_after(self.paths.node(call).steps.end - 1) {
            let resume = self.node(context, next, self.body.graph.block_of(next));
            self.paths.link(call, Linkage::Call { resume: Some(resume) });
        }
    }

    /// Leads `node` back to what called the subroutine of `context`.
    fn go_back(&mut self, node: NodeId, context: Context, kind: EdgeKind) {
        match context {
            Context::Function => {}
            Context::Copy(position) => self.go_past(self.frames[position].outer, self.frames[position].call, kind),
            Context::Shared(own) => {
                self.paths.link(node, Linkage::Return);
                self.shared[own.index()].returns = true;
                for (call, outer) in std::mem::take(&mut self.shared[own.index()].waiting) {
                    self.resume(call, outer);
                }
            }
        }
    }

    /// The subroutine whose return address is in `pair`: that of `context`, or one that a copy was called from.
    fn linked_by(&self, pair: Option<u16>, mut context: Context) -> Option<Context> {
        if let Context::Shared(own) = context {
            return (self.shared[own.index()].link == pair).then_some(context);
        }
        while let Some(frame) = self.frame(context) {
            if frame.link == pair {
                return Some(context);
            }
            context = frame.outer;
        }
        None
    }

    fn jump(&mut self, node: NodeId, jump: usize, context: Context, block: BlockId) -> Ending {
        let pair = self.body.step(jump).and_then(|step| step.operand(Name::Src0)).map(|pair| pair.start);
        let (targets, role) = (self.targets(jump, block), self.body.function.role);
        let is_own = context == Context::Function && role == Role::Function;
        if targets.is_empty() {
            // It is no plain return, and need not leave the function, if some path brings it a computed address.
            let possible = self.possible(jump);
            if possible.iter().any(|&target| !is_own || !self.starts_function(target)) {
                self.go_back(node, context, EdgeKind::FallThrough);
                return self.lose(jump, Loss::Jump);
            }
            if !possible.is_empty() && pair != Some(RETURN_ADDRESS) {
                self.note_callees(jump, self.assumed_callees(jump));
                return Ending::TailCall;
            }
            if let Some(returning) = self.linked_by(pair, context) {
                self.go_back(node, returning, EdgeKind::Taken);
                return Ending::Plain;
            }
            // It may be a return through a copy of the address.
            self.go_back(node, context, EdgeKind::FallThrough);
            return match role {
                _ if is_own && pair == Some(RETURN_ADDRESS) => Ending::Return,
                // To a symbol that the object lacks, or to one in a table.
                _ if is_own && self.follows_reference(jump, block) => {
                    self.note_callees(jump, targets);
                    Ending::TailCall
                }
                Role::Function | Role::Fragment if context == Context::Function => {
                    self.departures.push(node);
                    Ending::Plain
                }
                _ => self.lose(jump, Loss::Jump),
            };
        }
        if is_own && targets.iter().all(|&target| self.starts_function(target)) {
            self.note_callees(jump, targets);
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
