//! What an instruction needs and replaces of its vector registers, to 16 bits.

use crate::instruction::kinds::Kinds;
use crate::instruction::places::{PlaceSet, Places, Use};
use crate::instruction::step::Step;
use gcn_isa::{Family, Flags, Name, Portion};

/// A set of the halves of registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Halves {
    low: PlaceSet,
    high: PlaceSet,
}

impl Halves {
    pub const EMPTY: Halves = Halves::whole(PlaceSet::EMPTY);

    pub const fn whole(registers: PlaceSet) -> Halves {
        Halves { low: registers, high: registers }
    }

    pub fn set(&mut self, places: Places, portion: Portion, is_in: bool) {
        if portion != Portion::HighHalf {
            self.low.set(places, is_in);
        }
        if portion != Portion::LowHalf {
            self.high.set(places, is_in);
        }
    }

    /// Says whether that changed it.
    pub fn unite(&mut self, other: &Halves) -> bool {
        self.low.unite(&other.low) | self.high.unite(&other.high)
    }

    pub fn common(&self, other: &Halves) -> Halves {
        Halves { low: self.low & other.low, high: self.high & other.high }
    }

    /// The registers of which a half is in both.
    pub fn shared_registers(&self, other: &Halves) -> PlaceSet {
        (self.low & other.low) | (self.high & other.high)
    }
}

/// `dst_sel` and `dst_unused` of SDWA.
const WORD_0: u64 = 4;
const WORD_1: u64 = 5;
const DWORD: u64 = 6;
const UNUSED_PRESERVE: u64 = 2;

/// The bit of `op_sel` that sends a 16-bit result to the high half.
const HIGH_RESULT: u64 = 1 << 3;

/// The part of an operand whose value matters, if any does.
pub(super) fn needed(step: Step, it: &Use) -> Option<Portion> {
    // Such a destination counts as read only because the rest of it is kept.
    let only_merges = || step.op().has(Flags::MIXED) || step.family() == Family::WriteLane;
    if !it.reads || (it.writes && only_merges()) {
        return None;
    }
    Some(it.portion)
}

/// The part of an operand that may get a new value.
pub(super) fn written(step: Step, it: &Use) -> Option<Portion> {
    let selects = it.portion == Portion::Whole && it.operand == Name::Vdst && step.is(Kinds::SELECTING);
    it.writes.then(|| match step.field(Name::DstSel).filter(|_| selects) {
        Some(WORD_0) if preserves(step) => Portion::LowHalf,
        Some(WORD_1) if preserves(step) => Portion::HighHalf,
        None if selects && !it.reads && step.field(Name::OpSel).unwrap_or(0) & HIGH_RESULT != 0 => Portion::HighHalf,
        _ => it.portion,
    })
}

/// The part of an operand of which nothing is left in the lanes that run.
pub(super) fn replaced(step: Step, it: &Use) -> Option<Portion> {
    let portion = written(step, it)?;
    let is_byte = step.is(Kinds::SELECTING) && preserves(step) && step.field(Name::DstSel).unwrap_or(DWORD) < WORD_0;
    let may_fail = step.is(Kinds::VMEM) && (step.is_set(Name::Tfe) || step.is_set(Name::Lwe));
    let keeps_some = is_byte || may_fail || step.is(Kinds::DPP) && skips_lanes(step);
    (!keeps_some && step.family() != Family::WriteLane).then_some(portion)
}

fn preserves(step: Step) -> bool {
    step.field(Name::DstUnused) == Some(UNUSED_PRESERVE)
}

/// DPP leaves alone the lanes that its masks turn off and, without `bound_ctrl`, those that a shift has no source for.
fn skips_lanes(step: Step) -> bool {
    let is_masked = [Name::RowMask, Name::BankMask].iter().any(|&name| step.field(name).is_some_and(|it| it != 0xf));
    let shifts = matches!(step.field(Name::DppCtrl), Some(0x101..=0x11f | 0x130 | 0x138 | 0x142 | 0x143));
    is_masked || shifts && !step.is_set(Name::BoundCtrl)
}
