//! One function and the subroutines that it calls, as steps and paths.

mod banks;
mod conditions;
mod convention;
mod effects;
mod explore;
mod follow;
mod holders;
mod references;
mod refine;
mod skips;

pub use conditions::{Conditions, Outcomes};
pub use effects::Effects;
pub use explore::PRELOAD_PROLOGUE;
pub use references::Reference;
pub use skips::VSKIP_BIT;

use crate::control::graph::{BlockId, Graph};
use crate::control::paths::{Linkage, NodeId, Paths, SubroutineId};
use crate::instruction::kinds::Kinds;
use crate::instruction::places::Places;
use crate::instruction::step::{Forms, Step, Steps};
use crate::instruction::stream::Placed;
use crate::program::{Address, Function, Program};
use gcn_isa::{Decoder, Feature, Processor};
use holders::Targets;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

/// How many times as long as its code the paths of a function may be, and so for all that an object's functions take in.
const GROWTH: usize = 16;

/// What any function may grow by, in instructions.
const ALLOWANCE: usize = 4096;

/// Why the analysis cannot tell what an instruction does or where it leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    Undecodable,
    /// Of code that is not known, and not under the calling convention.
    Call,
    Jump,
    /// Too many functions, subroutines or jumps run into the same code.
    Limit,
    /// Paths with different VGPR banks meet before it.
    Banks,
    /// M0 is added to the number of a register.
    Index,
}

/// Makes the bodies of one program's functions.
pub struct Reader<'p> {
    program: &'p Program<'p>,
    functions: &'p [Function<'p>],
    forms: Forms,
    budget: usize,
    /// The bytes that they have asked for, granted or not.
    asked: usize,
    /// Of [`convention::is_followed_by`], by the function's start.
    conventions: foldhash::HashMap<Address, bool>,
    /// An operand whose register is not known stands for all that it could be.
    pub assumes_worst: bool,
}

impl<'p> Reader<'p> {
    /// `functions` are those of [`Program::functions`].
    pub fn new(program: &'p Program<'p>, functions: &'p [Function<'p>]) -> Reader<'p> {
        let budget = GROWTH * functions.iter().map(|function| function.range.len()).sum::<usize>() + (ALLOWANCE << 8);
        Reader {
            program,
            functions,
            forms: Forms::default(),
            budget,
            asked: 0,
            conventions: Default::default(),
            assumes_worst: false,
        }
    }

    /// The bytes of other functions that bodies may still take in.
    pub fn allowance(&self) -> usize {
        self.budget
    }

    pub fn asked(&self) -> usize {
        self.asked
    }

    fn function_at(&self, address: Address) -> Option<&'p Function<'p>> {
        let before = &self.functions[..self.functions.partition_point(|function| function.start() <= address)];
        before.last().filter(|function| function.contains(address))
    }

    fn follows_convention(&mut self, start: Address) -> bool {
        let Some(function) = self.function_at(start) else { return false };
        *self.conventions.entry(start).or_insert_with(|| convention::is_followed_by(function))
    }

    /// Without the work of ruling out paths, which counting registers does not need.
    pub fn rough_body(&mut self, function: &'p Function<'p>) -> Body<'p> {
        let mut body = Body {
            function,
            graph: Graph::default(),
            paths: Paths::default(),
            reached: Vec::new(),
            covered: Vec::new(),
            follows_convention: false,
            losses: Vec::new(),
            references: Vec::new(),
            callees: Vec::new(),
            has_unknown_callee: false,
            conditions: Conditions::default(),
            steps: Steps::new(function.target.processor()),
            arrivals: OnceCell::new(),
            effects: OnceCell::new(),
            skips: OnceCell::new(),
            parts: BTreeMap::new(),
            targets: BTreeMap::new(),
            calls: BTreeMap::new(),
        };
        body.take_in(function, self);
        follow::run(&mut body, self);
        if body.processor().has(Feature::VgprBanks) {
            banks::apply(&mut body, self.assumes_worst);
        }
        body.note_losses(self.assumes_worst);
        // Banks and indices have changed what the operands stand for.
        body.effects.take();
        body
    }

    pub fn body(&mut self, function: &'p Function<'p>) -> Body<'p> {
        let mut body = self.rough_body(function);
        if body.knows_all_ways_in() && body.steps.kinds.contains(Kinds::BRANCH) {
            body.conditions = Conditions::find(&body);
            if let Some(paths) = refine::run(&body) {
                body.set_paths(paths);
            }
        }
        body
    }
}

pub struct Body<'p> {
    pub function: &'p Function<'p>,
    /// The function's own instructions and blocks, and then those of others that it runs into.
    pub graph: Graph,
    pub paths: Paths,
    /// The blocks that an entry leads to, whatever the values.
    pub reached: Vec<BlockId>,
    /// Those, and the ones that are hidden.
    pub covered: Vec<BlockId>,
    /// It returns, or calls another function in its stead, as compiled functions do.
    pub follows_convention: bool,
    /// By step.
    pub losses: Vec<(usize, Loss)>,
    /// By step.
    pub references: Vec<Reference>,
    /// What it calls under the calling convention.
    pub callees: Vec<Address>,
    /// It also calls something else in that way.
    pub has_unknown_callee: bool,
    pub conditions: Conditions,
    steps: Steps,
    /// For each edge, the step that it leads to and where it comes from, in order.
    arrivals: OnceCell<Vec<(usize, Arrival)>>,
    /// By shared subroutine.
    effects: OnceCell<Vec<Effects>>,
    /// See [`skips::find`].
    skips: OnceCell<Vec<bool>>,
    /// The steps of each function, by its first offset.
    parts: BTreeMap<usize, (Range<usize>, &'p Function<'p>)>,
    /// For a call or a jump through registers, the addresses that they can hold.
    targets: BTreeMap<usize, Targets>,
    /// [`Body::callees`] by step.
    calls: BTreeMap<usize, Vec<Address>>,
}

/// Where an edge comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Arrival {
    Step(usize),
    /// Any return of this shared subroutine.
    Return(SubroutineId),
}

impl<'p> Body<'p> {
    fn set_paths(&mut self, paths: Paths) {
        self.paths = paths;
        self.arrivals.take();
        self.effects.take();
        self.skips.take();
    }

    fn take_in(&mut self, function: &'p Function<'p>, reader: &mut Reader<'p>) {
        let is_patched = |bytes| function.patch_in(bytes).is_some();
        let decoder = Decoder::new(function.target);
        let graph = Graph::build_unlinked(decoder, function.code, function.range.clone(), is_patched);
        self.steps.extend(graph.instructions.iter().map(|placed| placed.instruction.as_ref()), &mut reader.forms);
        let steps = self.len()..self.len() + graph.instructions.len();
        self.graph.append(graph);
        self.parts.insert(function.range.start, (steps.clone(), function));
        if self.steps.kinds.contains(Kinds::READS_PC) {
            references::find(self, steps.clone(), function, reader.program);
            self.targets.extend(holders::nearby_targets(self, steps.start));
        }
    }

    fn note_losses(&mut self, assumes_worst: bool) {
        for index in self.covered.iter().flat_map(|block| self.graph.blocks[block.index()].instructions.clone()) {
            let kinds = self.steps.kinds_of(index);
            if kinds.is_empty() {
                self.losses.push((index, Loss::Undecodable));
            } else if kinds.contains(Kinds::INDEXED) {
                self.losses.push((index, Loss::Index));
                if assumes_worst {
                    let file = if kinds.contains(Kinds::SALU) { Places::SGPR } else { Places::VGPR };
                    self.steps.widen(index, file, |named| named.start);
                }
            }
        }
        self.losses.sort_unstable();
        self.losses.dedup();
    }

    pub fn processor(&self) -> Processor {
        self.function.target.processor()
    }

    /// How many steps it has.
    pub fn len(&self) -> usize {
        self.graph.instructions.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether any step is of one of these kinds.
    pub fn has(&self, kinds: Kinds) -> bool {
        self.steps.kinds.intersects(kinds)
    }

    /// Empty for bytes that are no instruction, and past the end.
    #[inline]
    pub fn kinds(&self, index: usize) -> Kinds {
        if index < self.len() { self.steps.kinds_of(index) } else { Kinds::empty() }
    }

    /// `None` for bytes that are no instruction, and past the end.
    #[inline]
    pub fn step(&self, index: usize) -> Option<Step<'_>> {
        Some(self.steps.get(index, self.graph.instructions.get(index)?.instruction.as_ref()?))
    }

    pub fn steps(&self, indices: Range<usize>) -> impl DoubleEndedIterator<Item = Step<'_>> + Clone {
        indices.filter_map(|index| self.step(index))
    }

    pub fn steps_of(&self, block: BlockId) -> impl DoubleEndedIterator<Item = Step<'_>> + Clone {
        self.steps(self.graph.blocks[block.index()].instructions.clone())
    }

    /// Each step that may run, once.
    pub fn covered_steps(&self) -> impl Iterator<Item = Step<'_>> {
        self.covered.iter().flat_map(|&block| self.steps_of(block))
    }

    /// Whether VSKIP may skip a step, which then neither writes nor raises a counter.
    #[inline]
    pub fn may_skip(&self, index: usize) -> bool {
        self.skips().get(index).is_some_and(|&may| may)
    }

    pub fn may_skip_any(&self) -> bool {
        !self.skips().is_empty()
    }

    #[inline]
    fn skips(&self) -> &[bool] {
        self.skips.get_or_init(|| skips::find(self))
    }

    pub fn last_step(&self, node: NodeId) -> Option<Step<'_>> {
        self.step(self.paths.node(node).steps.end - 1)
    }

    pub fn effects(&self, callee: SubroutineId) -> &Effects {
        &self.effects.get_or_init(|| Effects::find(self))[callee.index()]
    }

    fn find_arrivals(&self) -> Vec<(usize, Arrival)> {
        let paths = &self.paths;
        let mut arrivals = Vec::new();
        for from in paths.ids() {
            let node = paths.node(from);
            if node.linkage != Linkage::Return {
                let last = Arrival::Step(node.steps.end - 1);
                arrivals.extend(paths.successors(from).iter().map(|&(to, _)| (paths.node(to).steps.start, last)));
            }
            if let Linkage::Call { resume: Some(_) } = node.linkage {
                arrivals.extend(paths.callees(from).map(|callee| (node.steps.end, Arrival::Return(callee))));
            }
        }
        arrivals.sort_unstable();
        arrivals.dedup();
        arrivals
    }

    /// The steps that can run right before one.
    pub fn before(&self, index: usize) -> impl Iterator<Item = usize> {
        let arrivals = self.arrivals.get_or_init(|| self.find_arrivals());
        let edges =
            arrivals[arrivals.partition_point(|&(to, _)| to < index)..].iter().take_while(move |&&(to, _)| to == index);
        let sources = edges.flat_map(|&(_, arrival)| {
            let (step, returns) = match arrival {
                Arrival::Step(step) => (Some(step), &[][..]),
                Arrival::Return(callee) => (None, &self.paths.subroutine(callee).returns[..]),
            };
            returns.iter().map(|&node| self.paths.node(node).steps.end - 1).chain(step)
        });
        let above = index.checked_sub(1).filter(|&it| {
            self.graph.block_of(it) == self.graph.block_of(index) && !self.kinds(it).contains(Kinds::TRANSFER)
        });
        sources.chain(above)
    }

    pub fn placed(&self, index: usize) -> &Placed {
        &self.graph.instructions[index]
    }

    pub fn address(&self, index: usize) -> Address {
        self.function.address(self.placed(index).offset)
    }

    /// The function that a step is written in.
    pub fn owner(&self, index: usize) -> &'p Function<'p> {
        self.parts.range(..=self.placed(index).offset).next_back().map_or(self.function, |(_, part)| part.1)
    }

    /// The step that starts at `address`.
    pub fn step_at(&self, address: Address) -> Option<usize> {
        let offset = usize::try_from(address.offset).ok().filter(|_| address.section == self.function.section)?;
        let (_, (steps, _)) = self.parts.range(..=offset).next_back()?;
        let found = self.graph.instructions[steps.clone()].binary_search_by_key(&offset, |placed| placed.offset);
        Some(steps.start + found.ok()?)
    }

    /// The function's own instructions, which are its first steps.
    pub fn own_steps(&self) -> &[Placed] {
        &self.graph.instructions[self.parts[&self.function.range.start].0.clone()]
    }

    /// What a call that the paths do not follow leads to. Empty if that is not known.
    pub fn callees_at(&self, step: usize) -> &[Address] {
        self.calls.get(&step).map_or(&[], Vec::as_slice)
    }

    pub fn first_unknown_call(&self) -> Option<usize> {
        self.calls.iter().find(|(_, targets)| targets.is_empty()).map(|(&step, _)| step)
    }

    /// Whether the code that it runs itself touches only the registers that it names.
    pub fn names_all_registers(&self) -> bool {
        self.losses.is_empty() && !self.has_unknown_callee
    }

    /// The nodes that code which is not known may enter, so that nothing is known at their start.
    pub(crate) fn other_ways_in(&self) -> Vec<NodeId> {
        if self.knows_all_ways_in() { self.paths.hidden.clone() } else { self.paths.ids().skip(1).collect() }
    }

    /// No jump can land at a place that the paths do not show.
    pub fn knows_all_ways_in(&self) -> bool {
        !self.losses.iter().any(|&(_, loss)| matches!(loss, Loss::Jump | Loss::Limit))
    }
}
