//! What has to go in front of an instruction.

use gcn_flow::{Waits, longest_nop};
use gcn_isa::Processor;

/// An instruction that changes nothing, but ends a hazard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filler {
    RewriteVcc,
    Salu,
    /// Unlike `v_nop`, it reaches the VALU.
    Valu,
    DrainAlu,
}

const FILLERS: [(Filler, &str); 4] = [
    (Filler::RewriteVcc, "s_mov_b64 vcc, vcc"),
    (Filler::Salu, "s_mov_b32 null, 0"),
    (Filler::Valu, "v_cmp_eq_u32_e64 null, 0, 0"),
    (Filler::DrainAlu, "s_wait_alu 0"),
];

/// Its parts come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Padding {
    pub waits: Waits,
    /// One bit for each [`Filler`].
    fillers: u8,
    pub valus: u8,
    pub wait_states: u8,
    /// A direct LDS load must leave no more VALU instructions outstanding than this. That is an operand of its own.
    pub own_wait: Option<u8>,
}

impl Padding {
    pub const NONE: Padding = Padding { waits: Waits::NONE, fillers: 0, valus: 0, wait_states: 0, own_wait: None };

    pub fn of_waits(waits: Waits) -> Padding {
        Padding { waits, ..Padding::NONE }
    }

    pub fn of_wait_states(wait_states: u8) -> Padding {
        Padding { wait_states, ..Padding::NONE }
    }

    pub fn with(self, filler: Filler) -> Padding {
        Padding { fillers: self.fillers | 1 << filler as u8, ..self }
    }

    pub fn has(&self, filler: Filler) -> bool {
        self.fillers >> filler as u8 & 1 != 0
    }

    /// The least that does the work of either.
    pub fn or(self, other: Padding) -> Padding {
        Padding {
            waits: self.waits.and(other.waits),
            fillers: self.fillers | other.fillers,
            valus: self.valus.max(other.valus),
            wait_states: self.wait_states.max(other.wait_states),
            own_wait: self.own_wait.into_iter().chain(other.own_wait).min(),
        }
    }

    /// What does the work of both, one after the other.
    pub fn then(self, other: Padding) -> Padding {
        let (valus, wait_states) =
            (self.valus.saturating_add(other.valus), self.wait_states.saturating_add(other.wait_states));
        Padding { valus, wait_states, ..self.or(other) }
    }

    /// Lets the other instructions count towards the wait states. Waits do not, as they may merge with others.
    pub fn shortened(self) -> Padding {
        Padding { wait_states: self.wait_states.saturating_sub(self.valus + self.fillers.count_ones() as u8), ..self }
    }

    pub fn instructions(&self, processor: Processor) -> Vec<String> {
        let mut lines = if self.waits == Waits::NONE { Vec::new() } else { self.waits.instructions(processor) };
        lines.extend(FILLERS.iter().filter(|(filler, _)| self.has(*filler)).map(|&(_, text)| text.to_owned()));
        lines.extend((0..self.valus).map(|_| "v_nop".to_owned()));
        let (longest, all) = (longest_nop(processor), self.wait_states);
        lines.extend((0..all).step_by(longest.into()).map(|done| format!("s_nop {}", longest.min(all - done) - 1)));
        lines
    }
}
