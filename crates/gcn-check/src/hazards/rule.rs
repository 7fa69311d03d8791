//! The parts that a row of the hazard table is made of.

use super::elapsed::Elapsed;
use super::history::Earlier;
use super::matrix::ByProducer;
use crate::repair::padding::Filler;
use crate::rules::name::RuleName;
use gcn_flow::{Body, Kinds, Places, Step, Use};
use gcn_isa::{Counter, Name, Op, Target};

/// The targets that a rule holds on.
pub(super) type On = fn(Target) -> bool;

/// A set of instructions, and the operands of theirs that matter.
#[derive(Clone, Copy)]
pub(super) struct Side {
    /// Any of these.
    kinds: Kinds,
    except: Kinds,
    has_op: fn(Op) -> bool,
    pub touch: Option<Touch>,
    test: Option<fn(Step) -> bool>,
}

#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub reads: bool,
    pub writes: bool,
    places: Places,
    /// Any operand, if empty.
    operands: &'static [Name],
    only_explicit: bool,
}

impl Touch {
    pub fn is_scalar_write(&self) -> bool {
        !self.reads && Places::SCALAR.contains(self.places)
    }

    #[inline]
    fn matches(&self, it: &Use) -> bool {
        if !it.places.overlaps(self.places) {
            return false;
        }
        let is_read = self.reads && it.reads;
        let is_written = self.writes && it.writes;
        let is_left_out = self.only_explicit && it.implicit;
        if is_left_out || !(is_read || is_written) {
            return false;
        }
        self.operands.is_empty() || self.operands.contains(&it.operand)
    }
}

impl Side {
    pub const fn of(kinds: Kinds) -> Side {
        Side { kinds, except: Kinds::empty(), has_op: |_| true, touch: None, test: None }
    }

    pub const fn or(self, other: Side) -> Side {
        Side { kinds: self.kinds.union(other.kinds), ..self }
    }

    pub const fn but(self, other: Side) -> Side {
        Side { except: self.except.union(other.kinds), ..self }
    }

    /// Only these operations. It is asked once for each form, unlike [`Side::when`].
    pub const fn only(self, has_op: fn(Op) -> bool) -> Side {
        Side { has_op, ..self }
    }

    pub const fn when(self, test: fn(Step) -> bool) -> Side {
        Side { test: Some(test), ..self }
    }

    pub const fn reads(self, places: Places) -> Side {
        self.touches(true, false, places)
    }

    pub const fn writes(self, places: Places) -> Side {
        self.touches(false, true, places)
    }

    pub const fn uses(self, places: Places) -> Side {
        self.touches(true, true, places)
    }

    const fn touches(self, reads: bool, writes: bool, places: Places) -> Side {
        Side { touch: Some(Touch { reads, writes, places, operands: &[], only_explicit: false }), ..self }
    }

    /// Only through these operands.
    pub const fn through(self, operands: &'static [Name]) -> Side {
        Side { touch: Some(Touch { operands, ..self.touch.expect("an access comes first") }), ..self }
    }

    /// Only through operands that the text shows.
    pub const fn explicitly(self) -> Side {
        Side { touch: Some(Touch { only_explicit: true, ..self.touch.expect("an access comes first") }), ..self }
    }

    /// Whether instructions of this form can belong to the set. The rest is up to [`Side::admits`].
    pub fn admits_form(&self, step: Step) -> bool {
        step.is(self.kinds) && !step.is(self.except) && (self.has_op)(step.op())
    }

    #[inline]
    pub fn admits(&self, step: Step) -> bool {
        (self.touch.is_none() || self.operands(step).next().is_some()) && self.passes(step)
    }

    #[inline]
    pub fn passes(&self, step: Step) -> bool {
        self.test.is_none_or(|test| test(step))
    }

    #[inline]
    pub fn operands<'s>(&'s self, step: Step<'s>) -> impl Iterator<Item = &'s Use> + Clone {
        step.uses.iter().filter(|it| self.touch.as_ref().is_some_and(|touch| touch.matches(it)))
    }
}

/// What must come between the two instructions.
#[derive(Clone, Copy)]
pub(super) enum Gap {
    WaitStates(u8),
    /// Wait states that depend on how long the first instruction, a matrix one, runs.
    Passes(ByProducer),
    /// VALU instructions, for which `v_nop` will do.
    Valus(u8),
    /// So many more of them than the first instruction, a WMMA, runs beside. The second number is the most in all.
    Shadow(u8, u8),
    // The rest need one of the instructions that clear the rule, and name the usual choice.
    /// A wait until this counter is no higher than this.
    Wait(Counter, u8),
    Insert(Filler),
    /// Any instruction of another kind.
    Break,
    /// A direct LDS load has an operand for how many VALU instructions may be outstanding.
    OwnWait,
}

/// Two instructions that fit the sides of a rule.
pub(super) struct Encounter<'b> {
    pub body: &'b Body<'b>,
    pub first: Step<'b>,
    pub second: Step<'b>,
    pub elapsed: Elapsed,
    /// The operand of each through which they meet, if the rule is about registers.
    pub operands: Option<(&'b Use, &'b Use)>,
    /// What cannot be told is taken to hold.
    pub assumes_worst: bool,
}

/// When a breach is reported. Insertion keeps every rule.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Usual,
    Strict,
    /// Strict, unless the code is sure to be replayed after a page fault.
    ForReplay,
    /// Never.
    Precaution,
}

pub(super) struct Rule {
    pub name: RuleName,
    pub on: On,
    pub producer: Side,
    pub consumer: Side,
    pub gap: Gap,
    /// The sides must have a register in common.
    pub is_linked: bool,
    /// Reaching any one of these counts ends the hazard.
    pub lasts: Elapsed,
    pub cleared_by: &'static [Side],
    /// The SALU waits for a result of the VALU by itself.
    pub ends_when_salu_reads: bool,
    pub after: Option<Earlier>,
    pub standing: Standing,
    pub only_if: Option<fn(&Encounter) -> bool>,
}

pub(super) const fn rule(name: &'static str, on: On, producer: Side, consumer: Side, gap: Gap) -> Rule {
    let lasts = match gap {
        Gap::WaitStates(wait_states) => Elapsed { wait_states, ..Elapsed::NEVER },
        Gap::Passes(gaps) => Elapsed { wait_states: gaps.longest(), ..Elapsed::NEVER },
        Gap::Valus(valus) | Gap::Shadow(_, valus) => Elapsed::of_valus(valus),
        _ => Elapsed::NEVER,
    };
    let (name, is_linked) = (RuleName(name), producer.touch.is_some() && consumer.touch.is_some());
    Rule {
        name,
        on,
        producer,
        consumer,
        gap,
        is_linked,
        lasts,
        cleared_by: &[],
        ends_when_salu_reads: false,
        after: None,
        standing: Standing::Usual,
        only_if: None,
    }
}

impl Rule {
    /// The sides need no register in common.
    pub const fn unlinked(self) -> Rule {
        Rule { is_linked: false, ..self }
    }

    /// For what compilers obey, where no manual asks for it and no failure is on record.
    pub const fn strict(self) -> Rule {
        Rule { standing: Standing::Strict, ..self }
    }

    pub const fn for_replay(self) -> Rule {
        Rule { standing: Standing::ForReplay, ..self }
    }

    /// For what only one source asks for, mostly LLVM. It is inserted, but reporting it would bury the rest.
    pub const fn precaution(self) -> Rule {
        Rule { standing: Standing::Precaution, ..self }
    }

    pub const fn cleared_by(self, cleared_by: &'static [Side]) -> Rule {
        Rule { cleared_by, ..self }
    }

    pub const fn ends_when_salu_reads(self) -> Rule {
        Rule { ends_when_salu_reads: true, ..self }
    }

    pub const fn ends_after(self, lasts: Elapsed) -> Rule {
        Rule { lasts, ..self }
    }

    /// Only if something happened before the producer.
    pub const fn after(self, earlier: Earlier) -> Rule {
        Rule { after: Some(earlier), ..self }
    }

    pub const fn only_if(self, test: fn(&Encounter) -> bool) -> Rule {
        Rule { only_if: Some(test), ..self }
    }
}
