//! The hazards that take three instructions: what must have happened before the producer.

use gcn_flow::{Body, Counter, Kinds, Places, Step, Use};
use gcn_isa::Name;
use std::ops::BitOr;

/// The rules of one target can use only one kind, but for the two kinds of access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Earlier {
    /// The last vector memory access was to LDS.
    LdsAccess,
    /// It was a buffer, image, global or scratch access.
    VmemAccess,
    /// A VALU instruction has read the register's present value as a lane mask.
    MaskRead,
    /// A VALU instruction has at some time read the register or the other of its pair.
    PairRead,
}

/// One bit for each scalar register, or for each kind of access.
pub(super) type History = u128;

const LDS: History = 1;
const VMEM: History = 2;

impl Earlier {
    /// What a function must assume of its caller and of the functions that it calls.
    pub fn unknown(self) -> History {
        if self == Earlier::PairRead { History::MAX } else { 0 }
    }

    /// Whether the producer's own reads count.
    pub fn includes_producer(self) -> bool {
        self == Earlier::PairRead
    }

    #[inline]
    pub fn advance(self, history: History, step: Step, body: &Body) -> History {
        let read = || step.uses.iter().filter(|it| it.reads && Places::SGPR_OR_VCC.overlaps(it.places));
        match self {
            Earlier::LdsAccess | Earlier::VmemAccess if step.is(Kinds::DS | (Kinds::VMEM - Kinds::FLAT)) => {
                let kind = if step.is(Kinds::DS) { LDS } else { VMEM };
                if stands_alone(body, step) { kind } else { 0 }
            }
            Earlier::LdsAccess | Earlier::VmemAccess if step.waits.get(Counter::Store) == 0 => 0,
            Earlier::MaskRead => {
                let bits = |it: &Use| it.places.scalar_bits();
                let masks = read().filter(|it| step.is(Kinds::VALU) && (it.implicit || it.operand == Name::Carry));
                masks.map(bits).fold(history & !step.scalars_written(), BitOr::bitor)
            }
            Earlier::PairRead if step.is(Kinds::VALU) => read().fold(history, |bits, it| {
                bits | Places { start: it.places.start & !1, end: it.places.end.next_multiple_of(2) }.scalar_bits()
            }),
            Earlier::PairRead if step.is(Kinds::DS) && ends_run_of_ds_nops(body, step) => 0,
            _ => history,
        }
    }

    /// Whether it holds for a producer that writes `places`.
    #[inline]
    pub fn holds(self, history: History, places: Places) -> bool {
        let wanted = match self {
            Earlier::LdsAccess => LDS,
            Earlier::VmemAccess => VMEM,
            Earlier::MaskRead | Earlier::PairRead => places.scalar_bits(),
        };
        history & wanted != 0
    }
}

/// Whether no access of its kind is next to it, waits aside. Compilers guard neither the runs that they form nor
/// loads to LDS.
pub(super) fn stands_alone(body: &Body, step: Step) -> bool {
    const WINDOW: usize = 8;
    let kinds = if step.is(Kinds::DS) { Kinds::DS } else { Kinds::VMEM };
    let is_neighbour = |it: &Step| !it.is(Kinds::CONTROL) || it.is(Kinds::BRANCH);
    let before = (0..step.index).rev().take(WINDOW).map_while(|index| body.step(index)).find(is_neighbour);
    let after = (step.index + 1..body.len()).take(WINDOW).map_while(|index| body.step(index)).find(is_neighbour);
    !step.is_set(Name::Lds) && ![before, after].into_iter().flatten().any(|it| it.is(kinds))
}

/// Enough `ds_nop` in a row make the hardware forget which SGPRs the VALU has read.
fn ends_run_of_ds_nops(body: &Body, last: Step) -> bool {
    let needed = body.function.target.wave_size.lanes() as usize / 8;
    let run = (0..=last.index).rev().map_while(|index| body.step(index));
    run.take(needed).take_while(|step| step.instruction.mnemonic() == "ds_nop").count() == needed
}
