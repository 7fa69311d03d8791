//! What has to go in front of an instruction.

use gcn_flow::{Places, longest_nop};
use gcn_isa::Argument::{Integer, Null};
use gcn_isa::{Argument, Instruction, Name, Op, Target, Unbuildable, Waits};

/// What [`Filler::Prologue`] overwrites. The hardware gives no kernel a value there.
pub(crate) const PROLOGUE_ADDRESS: Places = Places::new(64, 2);

/// `scope:SCOPE_SE`
const SHADER_ENGINE: u64 = 1;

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

impl Filler {
    const ALL: [Filler; 11] = {
        use Filler::*;
        [
            Prologue,
            PrologueWithoutAddress,
            RaisePriority,
            RewriteVcc,
            Salu,
            Valu,
            Nop,
            DrainAlu,
            Idle,
            WriteBack,
            YieldAfterExport,
        ]
    };

    pub fn instructions(self, target: Target) -> Result<Vec<Instruction>, Unbuildable> {
        let build = |op, operands: &[Argument]| Instruction::build(target, op, operands);
        let set_priority = |priority| build(Op::SSetprio, &[Integer(priority)]);
        let nop = || build(Op::SNop, &[Integer(0)]);
        let vcc = Argument::scalars(Places::VCC.start, 2);
        Ok(match self {
            Filler::Prologue => {
                let address = Argument::scalars(PROLOGUE_ADDRESS.start, 2);
                let operands = [Argument::vgprs(0, 1), address];
                let prefetch =
                    Instruction::build_with(target, Op::GlobalPrefetchB8, &operands, &[(Name::Scope, SHADER_ENGINE)]);
                vec![build(Op::SMovB64, &[address, Integer(0)])?, build(Op::VNop, &[])?, prefetch?]
            }
            Filler::PrologueWithoutAddress => vec![build(Op::GlobalWb, &[])?, build(Op::VNop, &[])?],
            Filler::RaisePriority => vec![set_priority(2)?],
            Filler::RewriteVcc => vec![build(Op::SMovB64, &[vcc, vcc])?],
            Filler::Salu => vec![build(Op::SMovB32, &[Null, Integer(0)])?],
            Filler::Valu => vec![build(Op::VCmpEqU32, &[Null, Integer(0), Integer(0)])?],
            Filler::Nop => vec![nop()?],
            Filler::DrainAlu => vec![build(Op::SWaitcntDepctr, &[Integer(0)])?],
            Filler::Idle => vec![build(Op::SWaitIdle, &[])?],
            Filler::WriteBack => vec![build(Op::SDcacheWb, &[])?],
            Filler::YieldAfterExport => {
                let wait = build(Op::SWaitcntExpcnt, &[Null, Integer(0)])?;
                vec![set_priority(0)?, wait, nop()?, nop()?, set_priority(2)?]
            }
        })
    }
}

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
        let valus = self.valus.saturating_add(other.valus);
        let wait_states = self.wait_states.saturating_add(other.wait_states);
        Padding { valus, wait_states, ..self.or(other) }
    }

    /// Lets the other instructions count towards the wait states. Waits do not, as they may merge with others.
    pub fn shortened(self) -> Padding {
        Padding { wait_states: self.wait_states.saturating_sub(self.valus + self.fillers.count_ones() as u8), ..self }
    }

    pub fn instructions(&self, target: Target) -> Result<Vec<Instruction>, Unbuildable> {
        Ok(self.parts(target)?.into_iter().map(|(_, instruction)| instruction).collect())
    }

    /// Its instructions in order, each with its part.
    pub fn parts(&self, target: Target) -> Result<Vec<(Part, Instruction)>, Unbuildable> {
        let mut parts = Vec::new();
        if self.waits != Waits::NONE {
            parts.extend(self.waits.instructions(target)?.into_iter().map(|wait| (Part::Waits, wait)));
        }
        for filler in Filler::ALL {
            if self.has(filler) {
                parts.extend(filler.instructions(target)?.into_iter().map(|it| (Part::Filler(filler), it)));
            }
        }
        for _ in 0..self.valus {
            parts.push((Part::Valus, Instruction::build(target, Op::VNop, &[])?));
        }
        let longest = longest_nop(target.processor());
        for done in (0..self.wait_states).step_by(longest.into()) {
            let length = longest.min(self.wait_states - done);
            parts.push((Part::WaitStates, Instruction::build(target, Op::SNop, &[Integer(i64::from(length) - 1)])?));
        }
        Ok(parts)
    }
}
