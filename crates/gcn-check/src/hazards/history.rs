//! The hazards that take three instructions: what must have happened before the producer.

use gcn_flow::{Body, Kinds, Places, Step, Use};
use gcn_isa::{Counter, Name, Op};
use std::ops::BitOr;

/// The rules of one target can use only one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Earlier {
    /// The last vector memory access was of this kind, one of the constants below.
    Access(History),
    /// A VALU instruction has read the register's present value as a lane mask.
    MaskRead,
    /// A VALU instruction has at some time read the register or the other of its pair.
    PairRead,
}

/// One bit for each scalar register, or for each kind of access.
pub(super) type History = u128;

pub(super) const LDS_ACCESS: History = 1;
pub(super) const VMEM_ACCESS: History = 2;
/// The same for an access that [`stands_alone`].
pub(super) const LONE_LDS_ACCESS: History = 4;
pub(super) const LONE_VMEM_ACCESS: History = 8;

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
            Earlier::Access(_) if step.is(Kinds::DS | Kinds::VMEM) => kinds_of_access(body, step),
            Earlier::Access(_) if step.waits.get(Counter::Store) == 0 => 0,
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
            Earlier::Access(kind) => kind,
            Earlier::MaskRead | Earlier::PairRead => places.scalar_bits(),
        };
        history & wanted != 0
    }
}

fn kinds_of_access(body: &Body, step: Step) -> History {
    match (step.is(Kinds::DS), stands_alone(body, step)) {
        (true, true) => LDS_ACCESS | LONE_LDS_ACCESS,
        (false, true) => VMEM_ACCESS | LONE_VMEM_ACCESS,
        (true, false) => LDS_ACCESS,
        // LLVM 22 counts a load to LDS as the one, and LLVM 24 as the other.
        (false, false) if step.is_set(Name::Lds) => LDS_ACCESS | VMEM_ACCESS,
        (false, false) => VMEM_ACCESS,
    }
}

/// Whether no access of its kind is next to it, waits aside. LLVM 22 guards neither the runs that it forms, nor flat
/// instructions, nor loads to LDS.
pub(super) fn stands_alone(body: &Body, step: Step) -> bool {
    const WINDOW: usize = 8;
    let kinds = if step.is(Kinds::DS) { Kinds::DS } else { Kinds::VMEM };
    let is_neighbour = |it: &Step| !it.is(Kinds::CONTROL) || it.is(Kinds::BRANCH);
    let before = (0..step.index).rev().take(WINDOW).map_while(|index| body.step(index)).find(is_neighbour);
    let after = (step.index + 1..body.len()).take(WINDOW).map_while(|index| body.step(index)).find(is_neighbour);
    !step.is_set(Name::Lds) && !step.is(Kinds::FLAT) && ![before, after].into_iter().flatten().any(|it| it.is(kinds))
}

/// Enough `ds_nop` in a row make the hardware forget which SGPRs the VALU has read.
fn ends_run_of_ds_nops(body: &Body, last: Step) -> bool {
    let needed = body.function.target.wave_size.lanes() as usize / 8;
    let run = (0..=last.index).rev().map_while(|index| body.step(index));
    run.take(needed).take_while(|step| step.op() == Op::DsNop).count() == needed
}
