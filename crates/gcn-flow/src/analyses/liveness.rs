//! The registers whose values may still be read.

use crate::body::Body;
use crate::control::paths::{Ending, NodeId};
use crate::control::solver::{Analysis, Direction, solve};
use crate::instruction::kinds::Kinds;
use crate::instruction::places::PlaceSet;

/// A write to a whole VGPR ends the life of its old value, even though EXEC may keep some lanes of it. Where the
/// analysis loses track, and at calls and returns, every register is live.
pub struct Liveness<'b> {
    body: &'b Body<'b>,
    /// By node.
    at_end: Vec<Option<PlaceSet>>,
}

struct Backward<'b>(&'b Body<'b>);

impl Backward<'_> {
    /// Calls `visit` with each step, from the last, and what is live before it.
    fn walk(&self, node: NodeId, live: &mut PlaceSet, mut visit: impl FnMut(usize, &PlaceSet)) {
        let node = self.0.paths.node(node);
        for index in node.steps.clone().rev() {
            let leaves = index + 1 == node.steps.end && node.ending != Ending::Plain;
            match self.0.step(index).filter(|step| !leaves && !step.is(Kinds::INDEXED)) {
                Some(step) => {
                    // DPP leaves the lanes alone that it has no source for.
                    let replaced = step.uses.iter().filter(|it| it.replaces());
                    replaced.filter(|_| !step.is(Kinds::DPP)).for_each(|it| live.set(it.places, false));
                    step.uses.iter().filter(|it| it.reads).for_each(|it| live.set(it.places, true));
                }
                None => *live = PlaceSet::FULL,
            }
            visit(index, live);
        }
    }
}

impl Analysis for Backward<'_> {
    type State = PlaceSet;
    const DIRECTION: Direction = Direction::Backward;

    fn pass(&mut self, node: NodeId, live: &mut PlaceSet) {
        self.walk(node, live, |_, _| {});
    }

    fn merge(&self, known: &mut PlaceSet, arriving: &PlaceSet) -> bool {
        known.unite(arriving)
    }
}

impl<'b> Liveness<'b> {
    pub fn of(body: &'b Body<'b>) -> Liveness<'b> {
        let seeds = body.paths.ids().map(|node| (node, PlaceSet::EMPTY));
        Liveness { body, at_end: solve(&body.paths, &mut Backward(body), seeds) }
    }

    /// Calls `visit` with each step of a node, from the last, and what is live before it.
    pub fn visit(&self, node: NodeId, visit: impl FnMut(usize, &PlaceSet)) {
        Backward(self.body).walk(node, &mut self.at_end[node.index()].unwrap_or(PlaceSet::EMPTY), visit);
    }

    pub fn at_start(&self, node: NodeId) -> PlaceSet {
        let mut first = PlaceSet::EMPTY;
        self.visit(node, |_, live| first = *live);
        first
    }
}
