//! Instructions that need a kind of operation to be over, whatever registers it holds.

use super::names::{LDS_RACE, MISSING_WAIT, XNACK_WAIT};
use super::queues::Queue;
use super::state::Pending;
use crate::rules::name::RuleName;
use crate::setting::errata::WAVE_SYNC_NAMES;
use gcn_flow::{Body, Kinds, Step, fits};
use gcn_isa::{Feature, Generation, Name, Processor};

pub(super) struct Drain {
    pub rule: RuleName,
    applies: fn(Step, Processor) -> bool,
    /// Of an operation's queue, and its instruction if that is known.
    needs: fn(Queue, Option<Step>) -> bool,
    /// It is inserted, and never reported.
    pub is_precaution: bool,
    pub problem: &'static str,
}

impl Drain {
    pub fn covers(&self, operation: &Pending, body: &Body) -> bool {
        (self.needs)(operation.queue, operation.issuer.step().and_then(|index| body.step(index)))
    }
}

/// Such as `buffer_inv`.
pub(super) fn is_cache_control(step: Step) -> bool {
    step.is(Kinds::BUFFER) && !step.is(Kinds::ADDRESSED)
}

fn is_atomic(step: Step) -> bool {
    step.is(Kinds::VMEM) && step.mnemonic().contains("_atomic")
}

fn is_translation(queue: Queue) -> bool {
    matches!(queue, Queue::VectorTranslation | Queue::ScalarTranslation)
}

fn is_load(queue: Queue, _: Option<Step>) -> bool {
    matches!(queue, Queue::Load | Queue::FlatAsLoad)
}

fn ends_geometry_shader(step: Step, processor: Processor) -> bool {
    const GS_DONE: u64 = 3;
    let message = step.field(Name::Simm16).filter(|_| step.mnemonic().starts_with("s_sendmsg"));
    processor.generation() < Generation::Gfx11 && message.is_some_and(|message| message & 15 == GS_DONE)
}

static DRAINS: [Drain; 6] = [
    Drain {
        rule: MISSING_WAIT,
        applies: |step, _| WAVE_SYNC_NAMES.iter().any(|it| fits(step.mnemonic(), it)),
        needs: |queue, _| queue == Queue::Gds,
        is_precaution: false,
        problem: "waves may not sync through GDS while another operation on it is in flight",
    },
    Drain {
        rule: XNACK_WAIT,
        applies: |step, _| is_atomic(step),
        // A run of atomics is replayed from the one that faults.
        needs: |queue, issuer| is_translation(queue) && !issuer.is_some_and(is_atomic),
        is_precaution: false,
        problem: "this atomic would run twice if an earlier access were replayed after a page fault",
    },
    Drain {
        rule: XNACK_WAIT,
        applies: |step, _| step.is(Kinds::SMEM) && step.mnemonic().contains("prefetch"),
        needs: |queue, _| is_translation(queue),
        is_precaution: true,
        problem: "a scalar prefetch may not start while an address is being translated",
    },
    Drain {
        rule: LDS_RACE,
        applies: |step, processor| step.is(Kinds::BARRIER) && !processor.has(Feature::BarrierBackOff),
        needs: |_, _| true,
        is_precaution: true,
        problem: "this processor cannot take a fault of an access while the wave is at a barrier",
    },
    Drain {
        rule: MISSING_WAIT,
        applies: |step, _| ["buffer_wbinvl1", "buffer_gl"].iter().any(|start| step.mnemonic().starts_with(start)),
        needs: is_load,
        is_precaution: true,
        problem: "a load that is in flight may fill the cache again after this invalidates it",
    },
    Drain {
        rule: MISSING_WAIT,
        applies: ends_geometry_shader,
        needs: is_load,
        is_precaution: true,
        problem: "the next stage may start before an access of this one is over",
    },
];

#[inline]
pub(super) fn drain_before(step: Step, processor: Processor) -> Option<&'static Drain> {
    let is_translated = step.is(Kinds::VMEM | Kinds::SMEM) && processor.generation() == Generation::Gfx12_5;
    let is_for_gds = step.is(Kinds::DS) && step.is_set(Name::Gds);
    if !(step.is(Kinds::CONTROL) || is_for_gds || is_cache_control(step) || is_translated) {
        return None;
    }
    DRAINS.iter().find(|drain| (drain.applies)(step, processor))
}

/// Whether the hardware finishes translating every address before it runs this.
pub(super) fn awaits_translations(step: Step) -> bool {
    const STARTS: [&str; 6] = ["s_setreg", "s_getreg", "s_sendmsg", "s_barrier_signal", "s_barrier_wait", "s_trap"];
    step.is(Kinds::BRANCH | Kinds::TRANSFER)
        || step.is(Kinds::SALU | Kinds::CONTROL) && STARTS.iter().any(|start| step.mnemonic().starts_with(start))
}
