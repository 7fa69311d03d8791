//! Distances between instructions.

use gcn_flow::{Kinds, Step};

/// What lies between two instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Elapsed {
    pub wait_states: u8,
    pub valus: u8,
    pub transcendentals: u8,
    pub matrices: u8,
}

impl Elapsed {
    /// No rule counts further than this.
    pub const MOST: u8 = 31;
    pub const NEVER: Elapsed =
        Elapsed { wait_states: u8::MAX, valus: u8::MAX, transcendentals: u8::MAX, matrices: u8::MAX };

    pub const fn of_valus(valus: u8) -> Elapsed {
        Elapsed { valus, ..Elapsed::NEVER }
    }

    #[inline]
    pub fn plus(self, more: Elapsed) -> Elapsed {
        let add = |a: u8, b: u8| a.saturating_add(b).min(Elapsed::MOST);
        Elapsed {
            wait_states: add(self.wait_states, more.wait_states),
            valus: add(self.valus, more.valus),
            transcendentals: add(self.transcendentals, more.transcendentals),
            matrices: add(self.matrices, more.matrices),
        }
    }

    /// How many VALU instructions are sure to finish after `producer`. Transcendental ones finish out of turn.
    pub fn valus_behind(self, producer: Step) -> u8 {
        if self.transcendentals == 0 && !producer.is(Kinds::TRANSCENDENTAL) { self.valus } else { 0 }
    }

    pub fn least(self, other: Elapsed) -> Elapsed {
        Elapsed {
            wait_states: self.wait_states.min(other.wait_states),
            valus: self.valus.min(other.valus),
            transcendentals: self.transcendentals.min(other.transcendentals),
            matrices: self.matrices.min(other.matrices),
        }
    }

    pub fn most(self, other: Elapsed) -> Elapsed {
        Elapsed {
            wait_states: self.wait_states.max(other.wait_states),
            valus: self.valus.max(other.valus),
            transcendentals: self.transcendentals.max(other.transcendentals),
            matrices: self.matrices.max(other.matrices),
        }
    }

    pub fn is_within(self, other: Elapsed) -> bool {
        self.wait_states <= other.wait_states
            && self.valus <= other.valus
            && self.transcendentals <= other.transcendentals
            && self.matrices <= other.matrices
    }
}
