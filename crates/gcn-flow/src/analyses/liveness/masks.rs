//! How lanes move between EXEC and the scalar registers that keep masks.

use crate::instruction::kinds::Kinds;
use crate::instruction::operation::Operation;
use crate::instruction::places::{PlaceSet, Places};
use crate::instruction::step::Step;
use crate::instruction::value::Operator;
use gcn_isa::{Name, OperandValue};

/// A set of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mask {
    /// By its first scalar register.
    In(u16),
    Nobody,
    Everybody,
    Unknown,
}

impl Mask {
    pub const EXEC: Mask = Mask::In(Places::EXEC.start);
}

/// Where the lanes of a new mask come from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// All of both.
    Union(Mask, Mask),
    /// Some of either.
    Mixture(Mask, Mask),
    /// Those that are in both.
    Intersection(Mask, Mask),
}

impl Source {
    pub const UNKNOWN: Source = Source::Union(Mask::Unknown, Mask::Unknown);

    fn copy(mask: Mask) -> Source {
        Source::Union(mask, mask)
    }

    fn part(mask: Mask) -> Source {
        Source::Mixture(mask, mask)
    }
}

fn operand(step: Step, name: Name) -> Mask {
    match step.operand(name) {
        Some(places) if Places::SCALAR.contains(places) => Mask::In(places.start),
        Some(_) => Mask::Unknown,
        None => {
            let mut sources = step.instruction.operands().skip(1).map(|it| it.value);
            match sources.nth(usize::from(name == Name::Src1)) {
                Some(OperandValue::Immediate(0)) => Mask::Nobody,
                Some(OperandValue::Immediate(-1) | OperandValue::Literal(0xffff_ffff | u64::MAX)) => Mask::Everybody,
                _ => Mask::Unknown,
            }
        }
    }
}

/// What a step writes to the scalar registers that start at `first`.
pub(super) fn source(step: Step, first: u16) -> Source {
    let name = step.mnemonic();
    if step.is(Kinds::VALU) {
        // A comparison or a carry has only lanes that run.
        return if step.operation == Operation::Broadcast { Source::UNKNOWN } else { Source::part(Mask::EXEC) };
    }
    let [a, b] = [Name::Src0, Name::Src1].map(|name| move || operand(step, name));
    match step.operation {
        Operation::Move => Source::copy(a()),
        Operation::Binary(Operator::Or) => Source::Union(a(), b()),
        Operation::Binary(Operator::Xor) | Operation::Select => Source::Mixture(a(), b()),
        Operation::Binary(Operator::And) => Source::Intersection(a(), b()),
        Operation::Binary(Operator::AndNot) => Source::part(a()),
        Operation::SaveExec if first != Places::EXEC.start => Source::copy(Mask::EXEC),
        Operation::SaveExec => match name.split_once("_saveexec").unwrap_or_default().0 {
            "s_or" => Source::Union(a(), Mask::EXEC),
            "s_xor" => Source::Mixture(a(), Mask::EXEC),
            "s_and" | "s_andn1" | "s_and_not0" => Source::part(Mask::EXEC),
            "s_andn2" | "s_and_not1" => Source::part(a()),
            _ => Source::UNKNOWN,
        },
        _ => Source::UNKNOWN,
    }
}

/// What holds of the masks on every path to a point. Each has a bit for each scalar register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Relations {
    /// All its lanes run.
    running: u128,
    /// It has every lane that the function started with.
    whole: u128,
}

const EXEC_BIT: u128 = 1 << Places::EXEC.start;

impl Relations {
    pub const AT_ENTRY: Relations = Relations { running: EXEC_BIT, whole: EXEC_BIT };

    fn is_whole(self, mask: Mask) -> bool {
        mask == Mask::Everybody || matches!(mask, Mask::In(first) if self.whole >> first & 1 != 0)
    }

    /// Whether all of its lanes run.
    pub fn runs(self, mask: Mask) -> bool {
        mask == Mask::Nobody
            || self.is_whole(Mask::EXEC)
            || matches!(mask, Mask::In(first) if self.running >> first & 1 != 0)
    }

    /// Whether all lanes of a new mask run before it is written.
    pub fn covers(self, source: Source) -> bool {
        match source {
            Source::Union(a, b) | Source::Mixture(a, b) => self.runs(a) && self.runs(b),
            Source::Intersection(a, b) => self.runs(a) || self.runs(b),
        }
    }

    pub fn advance(&mut self, step: Step) {
        let (before, written) = (*self, step.scalars_written());
        self.running &= !written;
        self.whole &= !written;
        let results = || step.uses.iter().filter(|it| it.writes && Places::SCALAR.contains(it.places));
        for first in results().map(|it| it.places.start) {
            let source = source(step, first);
            let is_whole = matches!(source, Source::Union(a, b) if before.is_whole(a) || before.is_whole(b));
            self.whole |= u128::from(is_whole) << first;
            self.running |= u128::from(before.covers(source)) << first;
        }
        if step.writes(Places::EXEC) {
            let bit = |mask| if let Mask::In(first) = mask { 1 << first & !written } else { 0 };
            self.running = match source(step, Places::EXEC.start) {
                Source::Union(a, b) if a == Mask::EXEC || b == Mask::EXEC => self.running | bit(a) | bit(b),
                Source::Union(a, b) => bit(a) | bit(b),
                _ => 0,
            };
            // In a wave of 64, one word of EXEC can change by itself.
            if written & EXEC_BIT == 0 && !self.is_whole(Mask::In(Places::EXEC.start + 1)) {
                self.whole &= !EXEC_BIT;
            }
            self.running |= EXEC_BIT;
        }
    }

    /// What still holds after code that may write these places, with what is known to hold there: `after`.
    pub fn across(self, writes: &PlaceSet, after: Relations) -> Relations {
        let written = writes.runs(Places::SCALAR).fold(0, |bits, run| bits | run.scalar_bits());
        let keeps_lanes = written & Places::EXEC.scalar_bits() == 0;
        let running = if keeps_lanes { self.running & !written } else { 0 };
        Relations { running: running | after.running, whole: self.whole & !written | after.whole }
    }

    /// Keeps what also holds in `other`, and says whether that changed it.
    pub fn keep(&mut self, other: Relations) -> bool {
        let both = Relations { running: self.running & other.running, whole: self.whole & other.whole };
        std::mem::replace(self, both) != both
    }
}
