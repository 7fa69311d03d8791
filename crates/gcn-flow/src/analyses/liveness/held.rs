//! The forward half of liveness: which registers can have a value at all.

use super::Setting;
use super::halves::{self, Halves};
use super::masks::Relations;
use crate::control::paths::{Ending, NodeId, SubroutineId};
use crate::control::solver::Analysis;
use crate::instruction::places::PlaceSet;

#[derive(Clone)]
pub(super) struct Held {
    /// Written on some path, or given at the start.
    pub values: Halves,
    /// Written on some path, and not read since.
    pub unread: PlaceSet,
    pub masks: Relations,
}

pub(super) struct Forward<'s>(pub &'s Setting<'s>);

impl Forward<'_> {
    pub fn advance(&self, index: usize, held: &mut Held) {
        let Some(step) = self.0.body.step(index) else {
            held.values.unite(&Halves::whole(self.0.named));
            return;
        };
        step.uses.iter().filter(|it| it.reads).for_each(|it| held.unread.set(it.places, false));
        for it in step.uses {
            if let Some(portion) = halves::written(step, it) {
                held.values.set(self.0.reach(step, it), portion, true);
                held.unread.set(it.places, true);
            }
        }
        if step.writes_scalar {
            held.masks.advance(step);
        }
    }
}

impl Analysis for Forward<'_> {
    type State = Held;

    fn pass(&mut self, node: NodeId, held: &mut Held) {
        let node = self.0.body.paths.node(node);
        node.steps.clone().for_each(|index| self.advance(index, held));
        match node.ending {
            Ending::Call => {
                held.values.unite(&Halves::whole(self.0.callees.writes));
                held.unread = PlaceSet::EMPTY;
            }
            Ending::Lost => _ = held.values.unite(&Halves::whole(self.0.named)),
            _ => {}
        }
    }

    fn merge(&self, known: &mut Held, arriving: &Held) -> bool {
        known.values.unite(&arriving.values) | known.unread.unite(&arriving.unread) | known.masks.keep(arriving.masks)
    }

    fn resume(&self, callee: SubroutineId, outside: &Held, inside: &Held) -> Held {
        let writes = self.0.body.effects(callee).writes;
        let mut values = inside.values.common(&Halves::whole(writes));
        values.unite(&outside.values);
        let unread = inside.unread & (outside.unread | writes);
        Held { values, unread, masks: outside.masks.across(&writes, inside.masks) }
    }
}
