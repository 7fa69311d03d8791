//! Follows every path through a function until nothing new turns up.

use crate::body::{Body, Step};
use crate::kinds::Kinds;
use crate::{BlockId, EdgeKind};
use gcn_isa::Flow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) trait Analysis {
    /// What may hold on some path. The default says that nothing is known, and so raises no alarm.
    type State: Clone + Default;

    /// Called again for a step whenever more can reach it.
    fn advance(&mut self, state: &mut Self::State, step: Step);

    /// Adds to `known` what `arriving` has, and says whether that changed it. This can happen only a bounded number
    /// of times, which keeps the time linear.
    fn merge(known: &mut Self::State, arriving: &Self::State) -> bool;

    /// What is left of `state` along one edge out of `block`, if the edge tells anything.
    fn narrow(&self, _state: &Self::State, _block: BlockId, _edge: EdgeKind) -> Option<Self::State> {
        None
    }

    /// The state in which a called function leaves the wave.
    fn after_call(&self) -> Self::State {
        Self::State::default()
    }
}

struct Worklist<A: Analysis> {
    at_start: Vec<A::State>,
    /// Each block's position in the order, if it is checked at all.
    ranks: Vec<Option<u32>>,
    is_due: Vec<bool>,
    /// The ranks to visit again, by the round in which to do so.
    again: BinaryHeap<Reverse<(u32, u32)>>,
}

impl<A: Analysis> Worklist<A> {
    fn reach(&mut self, block: BlockId, state: &A::State, (round, from): (u32, u32)) {
        if let Some(rank) = self.ranks[block.index()]
            && A::merge(&mut self.at_start[block.index()], state)
            && !std::mem::replace(&mut self.is_due[block.index()], true)
        {
            self.again.push(Reverse((round + u32::from(rank <= from), rank)));
        }
    }
}

pub(crate) fn run<A: Analysis>(body: &Body, analysis: &mut A, at_entry: A::State) {
    let blocks = &body.graph.blocks;
    let mut work = Worklist::<A> {
        at_start: vec![A::State::default(); blocks.len()],
        ranks: vec![None; blocks.len()],
        is_due: vec![true; blocks.len()],
        again: BinaryHeap::new(),
    };
    (0..).zip(&body.order).for_each(|(rank, block)| work.ranks[block.index()] = Some(rank));
    if let Some(first) = work.at_start.first_mut() {
        A::merge(first, &at_entry);
    }

    let mut first_round = (0..body.order.len() as u32).map(|rank| (0, rank));
    let mut state = A::State::default();
    while let Some(turn) = first_round.next().or_else(|| work.again.pop().map(|turn| turn.0)) {
        let block = body.order[turn.1 as usize].index();
        work.is_due[block] = false;
        state.clone_from(&work.at_start[block]);
        for index in blocks[block].instructions.clone() {
            let Some(step) = body.step(index) else {
                state = A::State::default();
                continue;
            };
            analysis.advance(&mut state, step);
            if step.is(Kinds::TRANSFER) && step.instruction.flow() != Flow::IndirectJump {
                let target = body.direct_target(&body.graph.instructions[index]);
                if let Some(callee) = target.and_then(|target| body.graph.block_at(target)) {
                    work.reach(callee, &state, turn);
                }
                state = analysis.after_call();
            }
        }
        for edge in &blocks[block].successors {
            let narrowed = analysis.narrow(&state, body.order[turn.1 as usize], edge.kind);
            work.reach(edge.to, narrowed.as_ref().unwrap_or(&state), turn);
        }
    }
}
