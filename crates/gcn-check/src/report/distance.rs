//! How many instructions lie between a finding and its cause, on the shortest path.

use super::finding::Finding;
use crate::rules::name::RuleName;
use foldhash::HashSet;
use gcn_diagnostic::Distance;
use gcn_flow::{Body, NodeId, Paths};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// The longest distance that is told exactly.
const FARTHEST: usize = 1000;

/// How many edges a search may follow for each of its sites and starts. This keeps the time linear where paths fan
/// out; code that branches at every other instruction still gets to [`FARTHEST`].
const EDGES_PER_FINDING: usize = 4 * FARTHEST;

/// The rules whose site speaks of the instructions right after it, among which is the cause.
const LOOK_AHEAD: [RuleName; 2] = [RuleName::CLAUSE_CONTENTS, RuleName::DELAY_TARGET];

/// What one cause has to do with.
#[derive(Default)]
struct Cause {
    /// The nodes that hold it.
    nodes: Vec<NodeId>,
    /// By the step of their site, the positions of its findings.
    findings: BTreeMap<usize, Vec<usize>>,
}

/// Gives its distance to each finding whose cause is an instruction of `body`.
pub(crate) fn measure(body: &Body, findings: &mut [Finding]) {
    let mut causes = BTreeMap::<usize, Cause>::new();
    for (position, finding) in findings.iter_mut().enumerate() {
        let (Some(site), Some((cause, _))) = (&finding.site, &finding.cause) else { continue };
        let (Some(site), Some(cause)) = (body.step_at(site.address), body.step_at(cause.address)) else { continue };
        if LOOK_AHEAD.contains(&finding.rule) {
            finding.distance = Some(Distance::ahead(cause.abs_diff(site) as u32));
        } else {
            causes.entry(cause).or_default().findings.entry(site).or_default().push(position);
        }
    }
    if causes.is_empty() {
        return;
    }
    for id in body.paths.ids() {
        for (_, cause) in causes.range_mut(body.paths.node(id).steps.clone()) {
            cause.nodes.push(id);
        }
    }
    let positions = positions(body);
    for (step, cause) in causes {
        search(&body.paths, &positions, step, cause, findings);
    }
}

/// How many instructions come before each step, and before the end. `s_nop N` stands for N+1, so that a shorter one
/// brings a cause closer.
fn positions(body: &Body) -> Vec<usize> {
    let mut positions = vec![0];
    for index in 0..body.len() {
        positions.push(positions[index] + body.step(index).map_or(1, |step| usize::from(step.wait_states).max(1)));
    }
    positions
}

/// Where a search can get to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stop {
    /// The site at this step.
    Site(usize),
    /// The first instruction of a node.
    Start(NodeId),
    /// The instruction after the cause, in a node that holds that.
    AfterCause(NodeId),
}

/// Dijkstra's search from the cause at `step`, for all of its findings. One that no path leads to gets no distance.
fn search(paths: &Paths, positions: &[usize], step: usize, cause: Cause, findings: &mut [Finding]) {
    let mut open = cause.findings;
    let mut budget = EDGES_PER_FINDING * (open.len() + cause.nodes.len());
    let mut queue: BinaryHeap<_> = cause.nodes.iter().map(|&id| Reverse((1, Stop::AfterCause(id)))).collect();
    let mut entered = HashSet::default();
    let mut settle = |settled: Vec<usize>, distance: Distance| {
        for position in settled {
            findings[position].distance = Some(distance);
        }
    };
    let bound = loop {
        let Some(Reverse((distance, stop))) = queue.pop() else { return };
        if distance > FARTHEST {
            break FARTHEST + 1;
        }
        let (id, first) = match stop {
            Stop::Site(site) => {
                settle(open.remove(&site).unwrap_or_default(), Distance::exactly(distance as u32));
                if open.is_empty() {
                    return;
                }
                continue;
            }
            Stop::Start(id) if !entered.insert(id) => continue,
            Stop::Start(id) => (id, paths.node(id).steps.start),
            Stop::AfterCause(id) => (id, step + 1),
        };
        let successors = paths.successors(id);
        if successors.len() > budget {
            break distance;
        }
        budget -= successors.len();
        let end = paths.node(id).steps.end;
        for (&site, _) in open.range(first..end) {
            queue.push(Reverse((distance + positions[site] - positions[first], Stop::Site(site))));
        }
        for &(next, _) in successors {
            queue.push(Reverse((distance + positions[end] - positions[first], Stop::Start(next))));
        }
    };
    for unreached in open.into_values() {
        settle(unreached, Distance::at_least(bound as u32));
    }
}
