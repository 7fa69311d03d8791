//! Whether the waves of a workgroup always meet at the same barrier instruction.
//!
//! Hardware counts arrivals, wherever they are. Waves that a branch has parted can thus meet at two instructions, and
//! then what follows one of them says nothing of what the other waves do.

use crate::setting::context::Context;
use crate::setting::declared::Declared;
use gcn_flow::{Analysis, Body, Ending, Kinds, NodeId, PlaceSet, Places, Step, solve};
use gcn_hsa::InputKind;
use gcn_isa::{Generation, OperandValue};
use std::collections::BTreeSet;

/// Each round finds the branches that depend on those of the round before.
const MOST_ROUNDS: usize = 8;

/// How many nodes a round may visit between branches and their ends, for each node of the function.
const VISITS_PER_NODE: usize = 64;

/// TTMP7 and TTMP9, which have the workgroup's IDs from GFX12 on.
const WORKGROUP_IDS: [Places; 2] = [Places::new(115, 1), Places::new(117, 1)];

/// False also where that cannot be told.
pub(super) fn waves_keep_step(context: &Context) -> bool {
    let body = context.body;
    let Some(kernel) = context.kernel else { return false };
    if !is_all_known(body) {
        return false;
    }
    let leads_to_barrier = nodes_that_lead_to_barriers(body);
    let nodes = body.paths.nodes.len();
    let mut variance = Variance { body, is_parted: vec![false; nodes], forks: BTreeSet::new() };
    let at_entry = varying_at_entry(kernel, body);
    for _ in 0..MOST_ROUNDS {
        let known_forks = variance.forks.len();
        solve(&body.paths, &mut variance, body.paths.entries.iter().map(|&entry| (entry, at_entry)));
        if variance.forks.len() == known_forks {
            return true;
        }
        let mut visits = 0;
        for &fork in &variance.forks {
            let Some(parted) = until_rejoined(context, fork, &leads_to_barrier) else { return false };
            visits += parted.len();
            if visits > VISITS_PER_NODE * nodes {
                return false;
            }
            for node in parted {
                variance.is_parted[node.index()] = true;
            }
        }
    }
    false
}

/// Whether all code that a wave can run is in the body, and all its barriers are those of the workgroup.
fn is_all_known(body: &Body) -> bool {
    let paths = &body.paths;
    let ends_wave = |id| body.last_step(id).is_some_and(|step| step.mnemonic().starts_with("s_endpgm"));
    let is_followed =
        |id| paths.node(id).ending == Ending::Plain && (!paths.successors(id).is_empty() || ends_wave(id));
    let is_of_workgroup = |barrier: Step| match barrier.instruction.operands().next().map(|it| it.value) {
        Some(OperandValue::Immediate(number)) => number as i16 == -1,
        _ => barrier.mnemonic() == "s_barrier",
    };
    body.knows_all_ways_in()
        && body.losses.is_empty()
        && paths.hidden.is_empty()
        && paths.ids().all(is_followed)
        && body.covered_steps().filter(|step| step.is(Kinds::BARRIER)).all(is_of_workgroup)
}

fn has_barrier(body: &Body, node: NodeId) -> bool {
    body.paths.node(node).steps.clone().any(|index| body.kinds(index).contains(Kinds::BARRIER))
}

/// By node.
fn nodes_that_lead_to_barriers(body: &Body) -> Vec<bool> {
    let paths = &body.paths;
    let mut predecessors = vec![Vec::new(); paths.nodes.len()];
    for from in paths.ids() {
        for (to, _) in paths.successors(from) {
            predecessors[to.index()].push(from);
        }
    }
    let mut leads = vec![false; paths.nodes.len()];
    let mut due: Vec<_> = paths.ids().filter(|&node| has_barrier(body, node)).collect();
    while let Some(node) = due.pop() {
        leads[node.index()] = true;
        due.append(&mut predecessors[node.index()]);
    }
    leads
}

/// The nodes that only some waves run after `fork`. `None` if one has a barrier or rotates a buffer. Waves that come to
/// no further barrier do not count.
fn until_rejoined(context: &Context, fork: NodeId, leads_to_barrier: &[bool]) -> Option<BTreeSet<NodeId>> {
    let paths = &context.body.paths;
    let ways = |node| paths.successors(node).iter().map(|&(to, _)| to).filter(|to| leads_to_barrier[to.index()]);
    let mut parted = BTreeSet::new();
    let mut fronts: BTreeSet<_> = ways(fork).collect();
    while fronts.len() > 1 {
        let node = fronts.pop_first()?;
        let rotates = context.buffers.rotations.range(paths.node(node).steps.clone()).next().is_some();
        if rotates || has_barrier(context.body, node) {
            return None;
        }
        parted.insert(node);
        fronts.extend(ways(node).filter(|to| !parted.contains(to)));
    }
    Some(parted)
}

fn varying_at_entry(kernel: &Declared, body: &Body) -> PlaceSet {
    let mut varying = PlaceSet::FULL;
    varying.set(Places::SGPR, false);
    for kind in [InputKind::WorkgroupInfo, InputKind::WavefrontOffset] {
        if let Some(sgpr) = kernel.inputs.sgpr(kind) {
            varying.set(Places::new(sgpr, 1), true);
        }
    }
    for places in WORKGROUP_IDS {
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
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| step.mnemonic().starts_with(prefix));
    let asks_hardware = starts_with(&["s_getreg", "s_get_", "s_sendmsg", "s_barrier", "s_alloc"]);
    step.is(Kinds::SALU) && !asks_hardware || starts_with(&["s_load_", "s_buffer_load_"])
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
            if is_choice && (has_varying_source || step.uses.iter().all(|it| !it.reads)) {
                self.forks.insert(id);
            }
            let varies = has_varying_source || self.is_parted[id.index()] || !is_pure(step);
            for result in step.uses.iter().filter(|it| it.writes) {
                if varies || result.replaces() && !Places::HARDWARE.overlaps(result.places) {
                    varying.set(result.places, varies);
                }
            }
        }
    }

    fn merge(&self, known: &mut PlaceSet, arriving: &PlaceSet) -> bool {
        known.unite(arriving)
    }
}
