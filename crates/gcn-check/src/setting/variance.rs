//! The branches that may send the waves of a workgroup different ways, and the code that only some of them then run.

use super::declared::Declared;
use gcn_flow::{Analysis, Body, Kinds, NodeId, Paths, PlaceSet, Places, Step, solve};
use gcn_hsa::InputKind;
use gcn_isa::{Family, Flags, Generation};
use std::collections::BTreeSet;

/// Each round finds the branches that depend on those of the round before.
const MOST_ROUNDS: usize = 8;

/// How many nodes a round may visit between branches and their ends, for each node of the function.
const VISITS_PER_NODE: usize = 64;

/// By node, whether only some waves may run it. `parted_by` gives those for one fork. `None` if that does, or at a limit.
pub(crate) fn parted_nodes(
    body: &Body,
    kernel: &Declared,
    parted_by: impl Fn(NodeId) -> Option<BTreeSet<NodeId>>,
) -> Option<Vec<bool>> {
    let nodes = body.paths.nodes.len();
    let mut variance = Variance { body, is_parted: vec![false; nodes], forks: BTreeSet::new() };
    let at_entry = varying_at_entry(kernel, body);
    for _ in 0..MOST_ROUNDS {
        let known_forks = variance.forks.len();
        solve(&body.paths, &mut variance, body.paths.entries.iter().map(|&entry| (entry, at_entry)));
        if variance.forks.len() == known_forks {
            return Some(variance.is_parted);
        }
        let mut visits = 0;
        for &fork in &variance.forks {
            let parted = parted_by(fork)?;
            visits += parted.len();
            if visits > VISITS_PER_NODE * nodes {
                return None;
            }
            for node in parted {
                variance.is_parted[node.index()] = true;
            }
        }
    }
    None
}

/// By step, whether one wave of a workgroup may run it and another not. `None` where that cannot be told.
pub(crate) fn steps_of_some_waves(body: &Body, kernel: &Declared) -> Option<Vec<bool>> {
    if !body.knows_all_ways_in() {
        return None;
    }
    let is_parted = parted_nodes(body, kernel, |fork| Some(until_all_meet(&body.paths, fork)))?;
    let mut steps = vec![false; body.len()];
    for (node, _) in body.paths.nodes.iter().zip(is_parted).filter(|it| it.1) {
        steps[node.steps.clone()].fill(true);
    }
    Some(steps)
}

/// The nodes between `fork` and the one that all its ways come to. After a way that ends, they never do.
fn until_all_meet(paths: &Paths, fork: NodeId) -> BTreeSet<NodeId> {
    let ways = |node| paths.successors(node).iter().map(|&(to, _)| to);
    let mut parted = BTreeSet::new();
    let mut fronts: BTreeSet<_> = ways(fork).collect();
    let mut has_ended = false;
    while (fronts.len() > 1 || has_ended)
        && let Some(node) = fronts.pop_first()
    {
        parted.insert(node);
        has_ended |= paths.successors(node).is_empty();
        fronts.extend(ways(node).filter(|to| !parted.contains(to)));
    }
    parted
}

fn varying_at_entry(kernel: &Declared, body: &Body) -> PlaceSet {
    let mut varying = PlaceSet::FULL;
    varying.set(Places::SGPR, false);
    for kind in [InputKind::WorkgroupInfo, InputKind::WavefrontOffset] {
        if let Some(sgpr) = kernel.inputs.sgpr(kind) {
            varying.set(Places::new(sgpr, 1), true);
        }
    }
    for places in [Places::WORKGROUP_ID_X, Places::WORKGROUP_ID_YZ] {
        varying.set(places, body.processor().generation() < Generation::Gfx12);
    }
    let lanes = body.function.target.wave_size.lanes();
    let has_whole_waves = kernel.workgroup_size().is_some_and(|size| size % lanes == 0);
    varying.set(Places::EXEC, !has_whole_waves);
    varying
}

/// Follows the registers that may differ from wave to wave.
struct Variance<'b> {
    body: &'b Body<'b>,
    /// By node: only some waves may run it.
    is_parted: Vec<bool>,
    /// The nodes that waves may leave by different edges.
    forks: BTreeSet<NodeId>,
}

fn reads_varying(step: Step, varying: &PlaceSet) -> bool {
    step.uses.iter().filter(|it| it.reads).any(|it| {
        let places = match it.places {
            Places::VCCZ => Places::VCC,
            Places::EXECZ => Places::EXEC,
            places => places,
        };
        places.iter().any(|place| varying.has(place))
    })
}

/// Whether waves that give it the same operands get the same results.
fn is_pure(step: Step) -> bool {
    match step.family() {
        Family::GetRegister | Family::Clock | Family::Message | Family::Barrier(_) | Family::Allocate => false,
        Family::Load => step.is(Kinds::SMEM) && !step.op().has(Flags::SCRATCH),
        _ => step.is(Kinds::SALU),
    }
}

impl Analysis for Variance<'_> {
    type State = PlaceSet;

    fn pass(&mut self, id: NodeId, varying: &mut PlaceSet) {
        let paths = &self.body.paths;
        let steps = paths.node(id).steps.clone();
        for step in self.body.steps(steps.clone()) {
            let has_varying_source = reads_varying(step, varying);
            let is_choice = step.index + 1 == steps.end && paths.successors(id).len() > 1;
            // A branch that reads no register asks the debugger.
            let may_differ = has_varying_source || step.uses.iter().all(|it| !it.reads);
            if is_choice && may_differ {
                self.forks.insert(id);
            }
            let varies = has_varying_source || self.is_parted[id.index()] || !is_pure(step);
            for result in step.uses.iter().filter(|it| it.writes) {
                let is_all_new = result.replaces() && !Places::HARDWARE.overlaps(result.places);
                if varies || is_all_new {
                    varying.set(result.places, varies);
                }
            }
        }
    }

    fn merge(&self, known: &mut PlaceSet, arriving: &PlaceSet) -> bool {
        known.unite(arriving)
    }
}
