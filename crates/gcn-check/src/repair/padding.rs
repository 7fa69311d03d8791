//! What has to go in front of an instruction.

use gcn_flow::longest_nop;
use gcn_isa::{Processor, Target, TargetId, Waits};

/// Code that changes no result, but ends a hazard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filler {
    /// Of a kernel for gfx1250.
    Prologue,
    /// An older one, which is slower and needs no register.
    PrologueWithoutAddress,
    RaisePriority,
    RewriteVcc,
    Salu,
    /// Unlike `v_nop`, it reaches the VALU.
    Valu,
    /// Where a wait does not count as an instruction between.
    Nop,
    DrainAlu,
    Idle,
    /// Of the scalar cache.
    WriteBack,
    /// Lets the waves that have yet to export go first.
    YieldAfterExport,
}

const FILLERS: [(Filler, &[&str]); 11] = [
    (Filler::Prologue, &["s_mov_b64 s[64:65], 0", "v_nop", "global_prefetch_b8 v0, s[64:65] scope:SCOPE_SE"]),
    (Filler::PrologueWithoutAddress, &["global_wb", "v_nop"]),
    (Filler::RaisePriority, &["s_setprio 2"]),
    (Filler::RewriteVcc, &["s_mov_b64 vcc, vcc"]),
    (Filler::Salu, &["s_mov_b32 null, 0"]),
    (Filler::Valu, &["v_cmp_eq_u32_e64 null, 0, 0"]),
    (Filler::Nop, &["s_nop 0"]),
    (Filler::DrainAlu, &["s_wait_alu 0"]),
    (Filler::Idle, &["s_wait_idle"]),
    (Filler::WriteBack, &["s_dcache_wb"]),
    (Filler::YieldAfterExport, &["s_setprio 0", "s_waitcnt_expcnt null, 0", "s_nop 0", "s_nop 0", "s_setprio 2"]),
];

/// The part of a padding that an instruction belongs to.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Waits,
    Filler(Filler),
    Valus,
    WaitStates,
}

/// Its parts come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Padding {
    pub waits: Waits,
    /// One bit for each [`Filler`].
    fillers: u16,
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

    /// Whether one of its instructions can start a hazard of its own.
    pub fn can_start_hazard(&self) -> bool {
        use Filler::*;
        [Prologue, PrologueWithoutAddress, RewriteVcc, WriteBack].into_iter().any(|filler| self.has(filler))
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
        let mut lines = Vec::new();
        self.for_each_line(processor, |_, line| lines.push(line));
        lines
    }

    /// Visits its instructions in order, each with its part.
    pub fn for_each_line(&self, processor: Processor, mut visit: impl FnMut(Part, String)) {
        if self.waits != Waits::NONE {
            match self.waits.instructions(Target::new(TargetId::new(processor))) {
                Ok(waits) => waits.iter().for_each(|wait| visit(Part::Waits, wait.to_string())),
                Err(error) => visit(Part::Waits, error.to_string()),
            }
        }
        for &(filler, text) in FILLERS.iter().filter(|(filler, _)| self.has(*filler)) {
            for &line in text {
                visit(Part::Filler(filler), line.to_owned());
            }
        }
        for _ in 0..self.valus {
            visit(Part::Valus, "v_nop".to_owned());
        }
        let (longest, all) = (longest_nop(processor), self.wait_states);
        for done in (0..all).step_by(longest.into()) {
            visit(Part::WaitStates, format!("s_nop {}", longest.min(all - done) - 1));
        }
    }
}
