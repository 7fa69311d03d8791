//! Rules out the paths that cannot be taken. Where a constant or an earlier comparison decides a later branch, the
//! nodes on the way there are split by what is known.

use super::conditions::{Outcomes, Set};
use super::{ALLOWANCE, Body};
use crate::control::graph::EdgeKind;
use crate::control::paths::{Ending, Linkage, NodeId, Paths, SubroutineId};
use crate::control::solver::{Analysis, Direction, solve};
use crate::instruction::evaluation::{Knowledge, Results};
use crate::instruction::kinds::Kinds;
use crate::instruction::places::{Places, Use};
use crate::instruction::step::Step;
use crate::instruction::value::Value;
use foldhash::HashMap;
use gcn_isa::{Condition, Family};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// How many ways one node is split. After that it gets one that knows only what they all do, and one that knows
/// nothing.
const MOST_VARIANTS: usize = 4;

/// How many times as long the paths may become.
const GROWTH: usize = 3;

const MOST_CONSTANTS: usize = 16;

/// What a later branch may depend on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Wanted {
    scalars: u128,
    scc: bool,
    comparisons: Set,
}

impl Wanted {
    fn has(&self, place: u16) -> bool {
        if place == Places::SCC.start { self.scc } else { self.scalars.checked_shr(place.into()).unwrap_or(0) & 1 != 0 }
    }

    fn meets(&self, it: &Use) -> bool {
        self.scalars & it.places.scalar_bits() != 0 || self.scc && it.places == Places::SCC
    }

    fn set(&mut self, it: &Use, is_wanted: bool) {
        let bits = if Places::EXEC.overlaps(it.places) { 0 } else { it.places.scalar_bits() };
        self.scalars = if is_wanted { self.scalars | bits } else { self.scalars & !bits };
        self.scc = if it.places == Places::SCC { is_wanted } else { self.scc };
    }
}

/// A loop's counter is left alone, or the loop would be unrolled.
fn is_evaluated(step: Step, in_loop: bool) -> bool {
    let counts = || step.uses.first().is_some_and(|result| result.writes && step.reads(result.places));
    step.is(Kinds::SALU) && step.has_semantics && !(in_loop && counts())
}

fn loses_all(body: &Body, index: usize) -> bool {
    body.kinds(index).is_empty() || body.kinds(index).contains(Kinds::INDEXED | Kinds::SALU)
}

/// Keeps what is wanted at the start of each node.
struct Relevance<'b>(&'b Body<'b>, Vec<Wanted>);

impl Analysis for Relevance<'_> {
    type State = Wanted;
    const DIRECTION: Direction = Direction::Backward;

    fn pass(&mut self, id: NodeId, wanted: &mut Wanted) {
        let (body, node) = (self.0, self.0.paths.node(id));
        if node.ending != Ending::Plain {
            *wanted = Wanted::default();
        }
        if let Some(branch) = body.last_step(id).filter(|last| last.is(Kinds::BRANCH)) {
            branch.uses.iter().for_each(|it| wanted.set(it, true));
            wanted.comparisons |= body.conditions.along(branch.index, EdgeKind::Taken).map_or(0, Outcomes::comparisons);
        }
        for step in body.steps(node.steps.clone()).rev() {
            if *wanted == Wanted::default() {
                break;
            }
            if step.writes_scalar || step.is(Kinds::SALU | Kinds::CONTROL) {
                let gives = step.uses.iter().any(|it| it.writes && wanted.meets(it));
                step.uses.iter().filter(|it| it.writes).for_each(|it| wanted.set(it, false));
                if gives && is_evaluated(step, node.in_loop) {
                    step.uses.iter().filter(|it| it.reads).for_each(|it| wanted.set(it, true));
                }
                wanted.comparisons &= !body.conditions.spoiled_by(step);
            }
        }
        self.1[id.index()] = *wanted;
    }

    fn merge(&self, known: &mut Wanted, arriving: &Wanted) -> bool {
        let before = *known;
        known.scalars |= arriving.scalars;
        known.scc |= arriving.scc;
        known.comparisons |= arriving.comparisons;
        *known != before
    }

    /// A shared subroutine is split only for its own branches.
    fn enter(&self, wanted: &mut Wanted) {
        *wanted = Wanted::default();
    }

    fn resume(&self, _: SubroutineId, outside: &Wanted, inside: &Wanted) -> Wanted {
        let mut both = *outside;
        self.merge(&mut both, inside);
        both
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
struct Facts {
    /// By place, at the start of a node.
    constants: Vec<(u16, u32)>,
    outcomes: Outcomes,
}

impl Facts {
    fn get(&self, place: u16) -> Option<u32> {
        self.constants.iter().find(|it| it.0 == place).map(|it| it.1)
    }

    fn advance(&mut self, step: Step, in_loop: bool, useful: &Wanted, body: &Body) {
        let mut results = Results::NONE;
        let gives = || step.uses.iter().any(|it| it.writes && useful.meets(it));
        let is_informed =
            |it: &Use| !it.reads || self.get(it.places.start).is_some() || Places::EXEC.overlaps(it.places);
        if is_evaluated(step, in_loop) && gives() && step.uses.iter().all(is_informed) {
            results = step.evaluate(self);
        }
        self.constants.retain(|&(place, _)| !step.writes(Places::new(place, 1)));
        for (place, value) in results.iter().filter(|&(place, _)| useful.has(place)) {
            self.constants.extend(value.as_constant().map(|constant| (place, constant)));
        }
        self.constants.drain(..self.constants.len().saturating_sub(MOST_CONSTANTS));
        self.outcomes = self.outcomes.without(body.conditions.spoiled_by(step));
    }

    fn is_taken(&self, branch: Step) -> Option<bool> {
        let any_bit = || branch.uses.first()?.places.iter().try_fold(false, |any, it| Some(any | (self.get(it)? != 0)));
        match branch.family() {
            Family::Branch(Condition::SccSet | Condition::VccNonzero) => any_bit(),
            Family::Branch(Condition::SccClear | Condition::VccZero) => any_bit().map(|any| !any),
            _ => None,
        }
    }

    /// The part that a later branch may depend on.
    fn only(&self, wanted: &Wanted) -> Facts {
        let mut constants: Vec<_> = self.constants.iter().copied().filter(|&(place, _)| wanted.has(place)).collect();
        constants.sort_unstable();
        Facts { constants, outcomes: self.outcomes.without(!wanted.comparisons) }
    }

    fn keep(&mut self, other: &Facts) {
        self.constants.retain(|constant| other.constants.contains(constant));
        self.outcomes = self.outcomes.common(other.outcomes);
    }
}

impl Knowledge for Facts {
    type Word = Value;
    const UNKNOWN: Value = Value::UNKNOWN;

    fn get(&self, place: u16) -> Value {
        self.get(place).map_or(Value::UNKNOWN, Value::constant)
    }
}

/// An old node, and the new shared subroutine that its variants are a part of.
type Original = (NodeId, Option<SubroutineId>);

struct Splitter<'b> {
    body: &'b Body<'b>,
    wanted: Vec<Wanted>,
    paths: Paths,
    variants: HashMap<Original, Vec<(Facts, NodeId)>>,
    /// For each of the old shared subroutines, the entries of the new ones, with what is known there.
    entries: Vec<Vec<(Facts, NodeId)>>,
    /// With which of its variants.
    due: BinaryHeap<Reverse<(Original, usize)>>,
    /// The steps that new variants may still take.
    budget: usize,
}

impl Splitter<'_> {
    fn variant(&mut self, old: NodeId, within: Option<SubroutineId>, facts: &Facts) -> NodeId {
        let variants = self.variants.entry((old, within)).or_default();
        let steps = self.body.paths.node(old).steps.clone();
        let mut facts = facts.only(&self.wanted[old.index()]);
        if variants.iter().all(|(known, _)| *known != facts) && variants.len() >= MOST_VARIANTS {
            variants.iter().for_each(|(known, _)| facts.keep(known));
        }
        if variants.iter().all(|(known, _)| *known != facts) && !variants.is_empty() {
            match self.budget.checked_sub(steps.len()) {
                Some(rest) if variants.len() <= MOST_VARIANTS => self.budget = rest,
                _ => facts = Facts::default(),
            }
        }
        variants.iter().find(|(known, _)| *known == facts).map(|&(_, node)| node).unwrap_or_else(|| {
            let node = self.paths.add(steps, within);
            self.due.push(Reverse(((old, within), variants.len())));
            variants.push((facts, node));
            node
        })
    }

    /// The entry of a shared subroutine, for the calls at which the same is known.
    fn entry(&mut self, callee: SubroutineId, facts: &Facts) -> NodeId {
        let old = self.body.paths.subroutine(callee).entry;
        let entries = &self.entries[callee.index()];
        let mut facts = facts.only(&self.wanted[old.index()]);
        if entries.len() >= MOST_VARIANTS && entries.iter().all(|(known, _)| *known != facts) {
            facts = Facts::default();
        }
        if let Some(&(_, entry)) = entries.iter().find(|(known, _)| *known == facts) {
            return entry;
        }
        let subroutine = self.paths.add_subroutine();
        let entry = self.variant(old, Some(subroutine), &facts);
        self.entries[callee.index()].push((facts, entry));
        entry
    }

    /// Connects `new`, a variant of `call` at whose end `facts` hold.
    fn call(&mut self, call: NodeId, resume: Option<NodeId>, new: NodeId, facts: &Facts) {
        let body = self.body;
        let mut edges = Vec::new();
        let mut kept = facts.clone();
        for callee in body.paths.callees(call) {
            edges.push((self.entry(callee, facts), EdgeKind::Taken));
            let effects = body.effects(callee);
            kept.constants.retain(|&(place, _)| !effects.writes.has(place));
            kept.outcomes = kept.outcomes.without(body.conditions.spoiled_by_call(effects));
        }
        let within = self.paths.node(new).subroutine;
        let resume = resume.map(|resume| self.variant(resume, within, &kept));
        self.paths.connect(new, Ending::Plain, &edges);
        self.paths.link(new, Linkage::Call { resume });
    }
}

/// `None` if no path can be ruled out.
pub(super) fn run(body: &Body) -> Option<Paths> {
    let old = &body.paths;
    let mut relevance = Relevance(body, vec![Wanted::default(); old.nodes.len()]);
    let at_ends = solve(old, &mut relevance, old.ids().map(|id| (id, Wanted::default())));
    let budget = (GROWTH - 1) * old.nodes.iter().map(|node| node.steps.len()).sum::<usize>() + ALLOWANCE;
    let mut splitter = Splitter {
        body,
        wanted: relevance.1,
        paths: Paths::default(),
        variants: HashMap::with_capacity_and_hasher(old.nodes.len(), Default::default()),
        entries: vec![Vec::new(); old.subroutines.len()],
        due: BinaryHeap::new(),
        budget,
    };
    splitter.paths.entries = old.entries.iter().map(|&root| splitter.variant(root, None, &Facts::default())).collect();
    splitter.paths.hidden = old.hidden.iter().map(|&root| splitter.variant(root, None, &Facts::default())).collect();

    let everything = Wanted { scalars: Places::SGPR_OR_VCC.scalar_bits(), scc: true, comparisons: 0 };
    let (mut has_ruled_out, mut edges) = (false, Vec::new());
    while let Some(Reverse(((id, within), position))) = splitter.due.pop() {
        let (node, (mut facts, new)) = (old.node(id), splitter.variants[&(id, within)][position].clone());
        let branch = body.last_step(id).filter(|last| last.is(Kinds::BRANCH) && !last.uses.is_empty());
        let is_idle = at_ends[id.index()] == Some(Wanted::default()) && branch.is_none_or(|it| it.reads(Places::EXEC));
        for index in node.steps.clone().filter(|_| !is_idle) {
            if loses_all(body, index) {
                facts = Facts::default();
            } else if (body.kinds(index).contains(Kinds::SALU) || facts != Facts::default())
                && let Some(step) = body.step(index).filter(|step| step.writes_scalar || !step.is(Kinds::VALU))
            {
                facts.advance(step, node.in_loop, &everything, body);
            }
        }
        if is_idle || node.ending != Ending::Plain {
            facts = Facts::default();
        }
        if let Linkage::Call { resume } = node.linkage {
            splitter.call(id, resume, new, &facts);
            continue;
        }
        let (is_taken, before) = (branch.and_then(|branch| facts.is_taken(branch)), facts.outcomes);
        edges.clear();
        for (next, kind) in old.local_successors(id) {
            let shown = branch.and_then(|branch| body.conditions.along(branch.index, kind)).unwrap_or_default();
            match before.and(shown).filter(|_| is_taken.is_none_or(|is_taken| is_taken == (kind == EdgeKind::Taken))) {
                Some(outcomes) => {
                    facts.outcomes = outcomes;
                    edges.push((splitter.variant(next, within, &facts), kind));
                }
                None => has_ruled_out = true,
            }
        }
        splitter.paths.connect(new, node.ending, &edges);
        splitter.paths.link(new, node.linkage);
    }
    has_ruled_out.then(|| splitter.paths.finish())
}
