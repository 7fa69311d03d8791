//! Whether the waves of a workgroup always meet at the same barrier instruction.
//!
//! Hardware counts arrivals, wherever they are. Waves that a branch has parted can thus meet at two instructions, and
//! then what follows one of them says nothing of what the other waves do.

use crate::setting::context::Context;
use crate::setting::variance::parted_nodes;
use gcn_flow::{Body, Ending, Kinds, NodeId, Step};
use gcn_isa::{BarrierStep, Family, OperandValue};
use std::collections::BTreeSet;

/// False also where that cannot be told.
pub(super) fn waves_keep_step(context: &Context) -> bool {
    let body = context.body;
    let Some(kernel) = context.kernel else { return false };
    if !is_all_known(body) {
        return false;
    }
    let leads_to_barrier = nodes_that_lead_to_barriers(body);
    parted_nodes(body, kernel, |fork| until_rejoined(context, fork, &leads_to_barrier)).is_some()
}

/// Whether all code that a wave can run is in the body, and all its barriers are those of the workgroup.
fn is_all_known(body: &Body) -> bool {
    let paths = &body.paths;
    let ends_wave = |id| body.last_step(id).is_some_and(|step| step.family() == Family::End);
    let is_dead_end = |id| paths.successors(id).is_empty() && !ends_wave(id);
    let is_followed = |id| paths.node(id).ending == Ending::Plain && !is_dead_end(id);
    let is_of_workgroup = |barrier: Step| match barrier.instruction.operands().next().map(|it| it.value) {
        Some(OperandValue::Immediate(number)) => number as i16 == -1,
        _ => barrier.family() == Family::Barrier(BarrierStep::Whole),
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
