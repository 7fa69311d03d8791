//! The registers that a shared subroutine may use. All others are after a call what they were before it.

use super::Body;
use crate::control::paths::{Ending, NodeId};
use crate::instruction::kinds::Kinds;
use crate::instruction::places::PlaceSet;

/// Of a subroutine and all that it calls.
#[derive(Clone, Copy)]
pub struct Effects {
    pub reads: PlaceSet,
    pub writes: PlaceSet,
}

impl Effects {
    const NONE: Effects = Effects { reads: PlaceSet::EMPTY, writes: PlaceSet::EMPTY };
    const ANY: Effects = Effects { reads: PlaceSet::FULL, writes: PlaceSet::FULL };

    /// By shared subroutine.
    pub(super) fn find(body: &Body) -> Vec<Effects> {
        body.paths.gather(Effects::NONE, |node| Effects::of_node(body, node), Effects::unite)
    }

    fn of_node(body: &Body, id: NodeId) -> Effects {
        let node = body.paths.node(id);
        if node.ending != Ending::Plain {
            return Effects::ANY;
        }
        let mut effects = Effects::NONE;
        for index in node.steps.clone() {
            let Some(step) = body.step(index) else { return Effects::ANY };
            if step.is(Kinds::INDEXED) {
                return Effects::ANY;
            }
            for it in step.uses {
                if it.reads {
                    effects.reads.set(it.places, true);
                }
                if it.writes {
                    effects.writes.set(it.places, true);
                }
            }
        }
        effects
    }

    fn unite(&mut self, other: &Effects) -> bool {
        self.reads.unite(&other.reads) | self.writes.unite(&other.writes)
    }
}
