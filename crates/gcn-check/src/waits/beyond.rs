//! What other waves can do to LDS between one barrier and the next.

use super::lockstep::waves_keep_step;
use crate::setting::addresses::LdsUse;
use crate::setting::buffers::BufferId;
use crate::setting::context::Context;
use foldhash::{HashMap, HashSet};
use gcn_flow::{Kinds, NodeId, Places, Step};
use gcn_isa::{Atomic, BarrierStep, Family, Name};

/// How many steps all walks and comparisons together may take, for each step of the function. Then barriers wait for all.
const WORK_PER_STEP: usize = 1024;

/// An access after a barrier.
#[derive(Clone, Copy)]
pub(super) struct Later {
    pub index: usize,
    pub kind: LdsUse,
    /// How far the buffer in question has turned since the barrier.
    pub turns: u8,
}

/// Where a walk from a barrier's signal has come to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Progress {
    /// The wave has waited for the others. Between the halves of a split barrier it has not.
    is_past: bool,
    turns: u8,
}

pub(super) struct Beyond<'c> {
    context: &'c Context<'c>,
    /// By barrier, the nodes that have it. Empty unless the waves keep step.
    nodes: HashMap<usize, Vec<NodeId>>,
    found: HashMap<(usize, Option<BufferId>), Option<Vec<Later>>>,
    budget: usize,
}

/// A whole barrier, or the first half of a split one.
pub(super) fn signals_others(step: Step) -> bool {
    matches!(step.family(), Family::Barrier(BarrierStep::Whole | BarrierStep::Signal))
}

/// A whole barrier, or the second half of a split one.
pub(super) fn awaits_others(step: Step) -> bool {
    matches!(step.family(), Family::Barrier(BarrierStep::Whole | BarrierStep::Wait))
}

/// Whether a step may reach LDS at a place that its operands do not show.
pub(super) fn is_opaque(step: Step) -> bool {
    if step.is(Kinds::DS) {
        return match step.family() {
            Family::WaveSync | Family::RayStack => true,
            Family::Atomic(Atomic::Append | Atomic::Consume | Atomic::Arrive) => true,
            _ => step.is_set(Name::Gds),
        };
    }
    step.is(Kinds::FLAT | Kinds::LDS_DIRECT | Kinds::INTERPOLATION) || step.reads(Places::LDS_DIRECT)
}

impl<'c> Beyond<'c> {
    pub fn new(context: &'c Context<'c>) -> Beyond<'c> {
        let body = context.body;
        let mut nodes = HashMap::<_, Vec<_>>::default();
        if waves_keep_step(context) {
            for id in body.paths.ids() {
                for step in body.steps(body.paths.node(id).steps.clone()).filter(|it| it.is(Kinds::BARRIER)) {
                    nodes.entry(step.index).or_default().push(id);
                }
            }
        }
        Beyond { context, nodes, found: HashMap::default(), budget: WORK_PER_STEP * body.len() }
    }

    /// The accesses that a barrier lets other waves make before the next one stops them, with the turns of `ring`.
    /// `None` if they are not all known.
    pub fn accesses(&mut self, barrier: usize, ring: Option<BufferId>) -> Option<&[Later]> {
        if !self.found.contains_key(&(barrier, ring)) {
            let accesses = self.walk(barrier, ring);
            self.found.insert((barrier, ring), accesses);
        }
        let accesses = self.found[&(barrier, ring)].as_deref()?;
        self.budget = self.budget.checked_sub(accesses.len())?;
        Some(accesses)
    }

    fn walk(&mut self, barrier: usize, ring: Option<BufferId>) -> Option<Vec<Later>> {
        let Context { body, buffers, .. } = self.context;
        let start = Progress { is_past: false, turns: 0 };
        let mut due: Vec<_> = self.nodes.get(&barrier)?.iter().map(|&node| (node, barrier, start)).collect();
        let mut seen = HashSet::default();
        let mut accesses = Vec::new();
        'ways: while let Some((node, first, mut progress)) = due.pop() {
            for step in body.steps(first..body.paths.node(node).steps.end) {
                self.budget = self.budget.checked_sub(1)?;
                if awaits_others(step) {
                    if progress.is_past {
                        continue 'ways;
                    }
                    progress.is_past = true;
                } else if is_opaque(step) {
                    return None;
                } else if progress.is_past
                    && let Some(kind) = LdsUse::of(step)
                {
                    accesses.push(Later { index: step.index, kind, turns: progress.turns });
                }
                if let Some(ring) = ring {
                    progress.turns = buffers.turned(ring, progress.turns, step.index);
                }
            }
            for &(next, _) in body.paths.successors(node) {
                if seen.insert((next, progress)) {
                    due.push((next, body.paths.node(next).steps.start, progress));
                }
            }
        }
        Some(accesses)
    }
}
