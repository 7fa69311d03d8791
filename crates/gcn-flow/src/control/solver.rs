//! Follows every path through a function until nothing new turns up.

use super::graph::EdgeKind;
use super::paths::{NodeId, Paths};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

pub trait Analysis {
    type State: Clone;
    const DIRECTION: Direction = Direction::Forward;

    /// Takes the state through a node. It is called again whenever more can reach the node, so the last call counts.
    fn pass(&mut self, node: NodeId, state: &mut Self::State);

    /// Adds to `known` what `arriving` has, and says whether that changed it. This can happen only a bounded number
    /// of times, which keeps the time linear.
    fn merge(&self, known: &mut Self::State, arriving: &Self::State) -> bool;

    /// What is left of `state` along one edge out of `node`, in either direction, if the edge tells anything.
    fn narrow(&self, _state: &Self::State, _node: NodeId, _edge: EdgeKind) -> Option<Self::State> {
        None
    }
}

/// The state in which each node is entered: at its end, if the analysis goes backward.
pub fn solve<A: Analysis>(
    paths: &Paths,
    analysis: &mut A,
    seeds: impl IntoIterator<Item = (NodeId, A::State)>,
) -> Vec<Option<A::State>> {
    let count = paths.nodes.len() as u32;
    let is_forward = A::DIRECTION == Direction::Forward;
    let rank = |position: u32| if is_forward { position } else { count - 1 - position };
    let mut reversed = Vec::new();
    if !is_forward {
        let edges = |from| paths.successors(from).iter().map(move |&(to, edge)| (to, from, edge));
        reversed.extend(paths.ids().flat_map(edges));
        reversed.sort_unstable_by_key(|&(to, from, _)| (to, from));
    }
    let mut states: Vec<Option<A::State>> = vec![None; paths.nodes.len()];
    let enter = |analysis: &A, known: &mut Option<A::State>, arriving: &A::State| match known {
        Some(known) => analysis.merge(known, arriving),
        None => known.replace(arriving.clone()).is_none(),
    };
    seeds.into_iter().for_each(|(node, state)| _ = enter(analysis, &mut states[node.index()], &state));

    let mut is_due = vec![true; paths.nodes.len()];
    // The ranks to visit again, by the round in which to do so.
    let mut again = BinaryHeap::<Reverse<(u32, u32)>>::new();
    let mut first_round = (0..count).map(|rank| (0, rank));
    let mut state = None;
    while let Some((round, turn)) = first_round.next().or_else(|| again.pop().map(|turn| turn.0)) {
        let node = NodeId(rank(turn));
        is_due[node.index()] = false;
        state.clone_from(&states[node.index()]);
        let Some(state) = &mut state else { continue };
        analysis.pass(node, state);
        let mut reach = |next: NodeId, state: &A::State| {
            if enter(analysis, &mut states[next.index()], state) && !std::mem::replace(&mut is_due[next.index()], true)
            {
                again.push(Reverse((round + u32::from(rank(next.0) <= turn), rank(next.0))));
            }
        };
        if is_forward {
            for &(next, edge) in paths.successors(node) {
                reach(next, analysis.narrow(state, node, edge).as_ref().unwrap_or(state));
            }
        } else {
            let edges = &reversed[reversed.partition_point(|&(to, ..)| to < node)..];
            for &(_, from, edge) in edges.iter().take_while(|&&(to, ..)| to == node) {
                reach(from, analysis.narrow(state, from, edge).as_ref().unwrap_or(state));
            }
        }
    }
    states
}
