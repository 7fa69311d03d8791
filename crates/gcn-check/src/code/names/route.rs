//! The way by which a value gets from its write to a read.

use super::accesses::{Action, Register};
use crate::report::finding::Site;
use crate::setting::context::Context;
use gcn_flow::{EdgeKind, NodeId, Paths};
use gcn_isa::Flow;
use std::collections::VecDeque;
use std::ops::Range;

/// How many turns of a long route are shown.
const MOST_SHOWN: usize = 6;

/// How a search came to a node.
#[derive(Clone, Copy)]
struct Arrival {
    from: NodeId,
    edge: EdgeKind,
    /// `from` has the write.
    is_first: bool,
}

/// The jumps, calls and returns on a short way from step `write` to step `read` that does not overwrite the register.
pub(super) fn between(context: &Context, register: &Register, write: usize, read: usize) -> Vec<(Site, &'static str)> {
    let body = context.body;
    let mut route = Vec::new();
    for (arrival, to) in search(&body.paths, register, write, read).into_iter().rev() {
        if arrival.edge != EdgeKind::Taken {
            continue;
        }
        let jump = body.paths.node(arrival.from).steps.end - 1;
        let before_landing = body.paths.node(to).steps.start.checked_sub(1);
        let is_call = |step: usize| matches!(body.placed(step).flow(), Flow::Call(_) | Flow::IndirectCall);
        route.push(match before_landing {
            Some(call) if is_call(call) && body.placed(jump).flow() == Flow::IndirectJump => {
                (context.site(call), "then this call returns")
            }
            _ if is_call(jump) => (context.site(jump), "then this call is made"),
            _ => (context.site(jump), "then this branch is taken"),
        });
    }
    route.truncate(MOST_SHOWN);
    route
}

/// The edges of the way, the last one first.
fn search(paths: &Paths, register: &Register, write: usize, read: usize) -> Vec<(Arrival, NodeId)> {
    let is_kept = |steps: Range<usize>| {
        !register.within(steps).iter().any(|it| matches!(it.action, Action::Write | Action::CalleeWrite))
    };
    let mut due = VecDeque::new();
    for id in paths.ids() {
        let steps = &paths.node(id).steps;
        if steps.contains(&write) && steps.contains(&read) && write < read {
            return Vec::new();
        } else if steps.contains(&write) {
            due.push_back((id, true));
        }
    }

    let mut arrivals: Vec<Option<Arrival>> = vec![None; paths.nodes.len()];
    while let Some((from, is_first)) = due.pop_front() {
        for &(to, edge) in paths.successors(from) {
            if arrivals[to.index()].is_some() {
                continue;
            }
            arrivals[to.index()] = Some(Arrival { from, edge, is_first });
            let steps = paths.node(to).steps.clone();
            if steps.contains(&read) && is_kept(steps.start..read) {
                return way_back(&arrivals, to);
            } else if is_kept(steps) {
                due.push_back((to, false));
            }
        }
    }
    Vec::new()
}

fn way_back(arrivals: &[Option<Arrival>], mut node: NodeId) -> Vec<(Arrival, NodeId)> {
    let mut way = Vec::new();
    while let Some(arrival) = arrivals[node.index()] {
        way.push((arrival, node));
        if arrival.is_first {
            break;
        }
        node = arrival.from;
    }
    way
}
