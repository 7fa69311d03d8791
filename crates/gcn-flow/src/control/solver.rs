//! Follows every path through a function until nothing new turns up.

use super::graph::EdgeKind;
use super::paths::{Linkage, NodeId, Paths, SubroutineId};
use foldhash::HashMap;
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

    /// Prepares the state that one call hands to a shared subroutine, where it is merged with those of the others.
    fn enter(&self, _state: &mut Self::State) {}

    /// The state beyond one call of a shared subroutine. `outside` is the state that came to this call, and `inside`
    /// is what the subroutine made of the states of all its calls. That alone is right, but has too much.
    fn resume(&self, _callee: SubroutineId, _outside: &Self::State, inside: &Self::State) -> Self::State {
        inside.clone()
    }
}

/// The state in which each node is entered: at its end, if the analysis goes backward.
pub fn solve<A: Analysis>(
    paths: &Paths,
    analysis: &mut A,
    seeds: impl IntoIterator<Item = (NodeId, A::State)>,
) -> Vec<Option<A::State>> {
    let mut solver = Solver::new(paths, analysis);
    solver.run(seeds);
    solver.states
}

/// The state in which each shared subroutine returns, if it does, when it starts with `start`. The analysis goes
/// forward, and its [`Analysis::enter`] gives `start` too.
pub fn summarise<A: Analysis>(paths: &Paths, analysis: &mut A, start: &A::State) -> Vec<Option<A::State>> {
    if paths.subroutines.is_empty() {
        return Vec::new();
    }
    let mut solver = Solver::new(paths, analysis);
    solver.run(paths.subroutines.iter().map(|it| (it.entry, start.clone())));
    solver.inside
}

struct Solver<'s, A: Analysis> {
    paths: &'s Paths,
    analysis: &'s mut A,
    /// By node.
    states: Vec<Option<A::State>>,
    /// By call of a shared subroutine: the state that comes to it.
    outside: HashMap<NodeId, A::State>,
    /// By shared subroutine: the state that comes out of it.
    inside: Vec<Option<A::State>>,
    /// By shared subroutine, going backward: the state that all its returns get.
    at_returns: Vec<Option<A::State>>,
    /// Going backward: the end, the start and the kind of each local edge, in order.
    reversed: Vec<(NodeId, NodeId, EdgeKind)>,
    /// By node.
    is_due: Vec<bool>,
    /// The ranks to visit again, by the round in which to do so.
    again: BinaryHeap<Reverse<(u32, u32)>>,
    /// The round and the rank of the visit that is under way.
    now: (u32, u32),
}

/// Says whether that changed `known`.
fn add<A: Analysis>(analysis: &A, known: &mut Option<A::State>, arriving: &A::State) -> bool {
    match known {
        Some(known) => analysis.merge(known, arriving),
        None => known.replace(arriving.clone()).is_none(),
    }
}

impl<'s, A: Analysis> Solver<'s, A> {
    fn new(paths: &'s Paths, analysis: &'s mut A) -> Solver<'s, A> {
        let mut reversed = Vec::new();
        if A::DIRECTION == Direction::Backward {
            for from in paths.ids() {
                reversed.extend(paths.local_successors(from).map(|(to, edge)| (to, from, edge)));
            }
            reversed.sort_unstable_by_key(|&(to, from, _)| (to, from));
        }
        Solver {
            paths,
            analysis,
            states: vec![None; paths.nodes.len()],
            outside: HashMap::default(),
            inside: vec![None; paths.subroutines.len()],
            at_returns: vec![None; paths.subroutines.len()],
            reversed,
            is_due: vec![true; paths.nodes.len()],
            again: BinaryHeap::new(),
            now: (0, 0),
        }
    }

    /// From the number of a node to its turn in a round, and back.
    fn rank(&self, position: u32) -> u32 {
        match A::DIRECTION {
            Direction::Forward => position,
            Direction::Backward => self.paths.nodes.len() as u32 - 1 - position,
        }
    }

    fn run(&mut self, seeds: impl IntoIterator<Item = (NodeId, A::State)>) {
        for (node, state) in seeds {
            self.reach(node, &state);
        }
        let mut first_round = (0..self.paths.nodes.len() as u32).map(|rank| (0, rank));
        let mut state = None;
        while let Some(now) = first_round.next().or_else(|| self.again.pop().map(|turn| turn.0)) {
            self.now = now;
            let node = NodeId(self.rank(now.1));
            self.is_due[node.index()] = false;
            state.clone_from(&self.states[node.index()]);
            let Some(state) = &mut state else { continue };
            self.analysis.pass(node, state);
            match A::DIRECTION {
                Direction::Forward => self.go_forward(node, state),
                Direction::Backward => self.go_backward(node, state),
            }
        }
    }

    fn reach(&mut self, node: NodeId, state: &A::State) {
        let is_news = add(self.analysis, &mut self.states[node.index()], state);
        if is_news && !std::mem::replace(&mut self.is_due[node.index()], true) {
            let (round, turn) = self.now;
            let rank = self.rank(node.0);
            self.again.push(Reverse((round + u32::from(rank <= turn), rank)));
        }
    }

    fn go_forward(&mut self, id: NodeId, state: &A::State) {
        let node = self.paths.node(id);
        match (node.linkage, node.subroutine) {
            (Linkage::Call { .. }, _) => self.call(id, state),
            (Linkage::Return, Some(own)) => self.leave(own, state),
            _ => {
                for &(next, edge) in self.paths.successors(id) {
                    let narrowed = self.analysis.narrow(state, id, edge);
                    self.reach(next, narrowed.as_ref().unwrap_or(state));
                }
            }
        }
    }

    fn go_backward(&mut self, id: NodeId, state: &A::State) {
        let mut position = self.reversed.partition_point(|&(to, ..)| to < id);
        while let Some(&(to, from, edge)) = self.reversed.get(position)
            && to == id
        {
            if self.paths.node(from).linkage == Linkage::None {
                let narrowed = self.analysis.narrow(state, from, edge);
                self.reach(from, narrowed.as_ref().unwrap_or(state));
            } else {
                self.call(from, state);
            }
            position += 1;
        }
        if let Some(own) = self.paths.node(id).subroutine
            && self.paths.subroutine(own).entry == id
        {
            self.leave(own, state);
        }
    }

    /// Hands the state that comes to a call to its shared subroutines.
    fn call(&mut self, call: NodeId, state: &A::State) {
        let paths = self.paths;
        self.outside.insert(call, state.clone());
        let mut entering = state.clone();
        self.analysis.enter(&mut entering);
        for callee in paths.callees(call) {
            let subroutine = paths.subroutine(callee);
            if A::DIRECTION == Direction::Forward {
                self.reach(subroutine.entry, &entering);
            } else if add(self.analysis, &mut self.at_returns[callee.index()], &entering) {
                for &node in &subroutine.returns {
                    self.reach(node, &entering);
                }
            }
            self.resume(call, callee);
        }
    }

    /// Hands the state that comes out of a shared subroutine to its calls.
    fn leave(&mut self, callee: SubroutineId, state: &A::State) {
        if add(self.analysis, &mut self.inside[callee.index()], state) {
            for &call in &self.paths.subroutine(callee).calls {
                self.resume(call, callee);
            }
        }
    }

    fn resume(&mut self, call: NodeId, callee: SubroutineId) {
        let Some(inside) = &self.inside[callee.index()] else { return };
        let Linkage::Call { resume } = self.paths.node(call).linkage else { return };
        let next = if A::DIRECTION == Direction::Forward { resume } else { Some(call) };
        let Some(next) = next else { return };
        let state = match self.outside.get(&call) {
            Some(outside) => self.analysis.resume(callee, outside, inside),
            // Going backward, nothing comes to a call that never returns.
            None if resume.is_none() => inside.clone(),
            None => return,
        };
        self.reach(next, &state);
    }
}
