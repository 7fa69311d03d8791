//! Registers that are used while a memory operation may still hold them.

mod conditions;
mod queues;
mod state;

pub(crate) use queues::Queues;

use crate::body::{Body, Step};
use crate::counters::{Counter, Waits};
use crate::dataflow::{self, Analysis};
use crate::finding::insert;
use crate::kinds::Kinds;
use crate::places::Use;
use crate::{BlockId, EdgeKind, Finding, Policy, RuleName};
use conditions::Conditions;
use gcn_isa::{Generation, Name, Processor};
use queues::Queue;
use state::{Pending, State};
use std::collections::BTreeMap;

const MISSING_WAIT: RuleName = RuleName("missing-wait");
const FLAT_WAIT: RuleName = RuleName("flat-wait");
const SOURCE_WAIT: RuleName = RuleName("source-wait");
const XNACK_WAIT: RuleName = RuleName("xnack-wait");
const CALL_WAIT: RuleName = RuleName("call-wait");
pub(crate) const NAMES: [RuleName; 5] = [MISSING_WAIT, FLAT_WAIT, SOURCE_WAIT, XNACK_WAIT, CALL_WAIT];

/// Why an instruction needs a wait.
#[derive(Clone, Copy)]
struct Conflict {
    rule: RuleName,
    pending: Pending,
    /// The operand that is in the way, cut down to what is held. A return has none.
    operand: Option<Use>,
}

struct WaitCheck<'b> {
    body: &'b Body<'b>,
    policy: &'b Policy,
    processor: Processor,
    conditions: Conditions,
    /// The instructions that leave a function under the calling convention, in order.
    returns: Vec<usize>,
    found: BTreeMap<usize, (Conflict, Waits)>,
}

pub(crate) fn check(body: &Body, policy: &Policy) -> Vec<Finding> {
    let processor = body.processor();
    let returning = body.reached().iter().filter(|&&block| body.follows_convention && body.returns(block));
    let mut returns: Vec<_> = returning.map(|block| body.graph.blocks[block.index()].instructions.end - 1).collect();
    returns.sort_unstable();
    let mut at_entry = State::default();
    Queue::inherited(processor)
        .filter(|_| body.follows_convention)
        .for_each(|queue| at_entry.push(None, queue, queue.inherited_places().footprint()));
    let conditions = Conditions::find(body);
    let mut check = WaitCheck { body, policy, processor, conditions, returns, found: BTreeMap::new() };
    dataflow::run(body, &mut check, at_entry);
    check.found.iter().map(|(&index, found)| check.describe(index, found)).collect()
}

impl Analysis for WaitCheck<'_> {
    type State = State;

    #[inline]
    fn advance(&mut self, state: &mut State, step: Step) {
        let mut queues = step.form.queues;
        if step.is(Kinds::DS) && step.is_set(Name::Gds) {
            queues = Queues::for_gds();
        }
        if !state.pending.is_empty() {
            if *step.waits != Waits::NONE {
                self.wait(&mut state.pending, step.waits);
            }
            if queues.has(Queue::VectorTranslation) && step.is(Kinds::RETURNING) {
                self.await_translation(&mut state.pending, step, queues);
            }
            if step.is(Kinds::TRANSFER) || state.pending.iter().any(|it| it.footprint & step.touched != 0) {
                self.inspect(&mut state.pending, step, queues);
            }
        }
        if let stale @ 1.. = self.conditions.spoiled_by(step) {
            let all = state.pending.iter_mut().map(|it| &mut it.outcomes).chain(&mut state.outcomes);
            all.for_each(|outcomes| *outcomes = outcomes.without(stale));
        }
        if !queues.is_empty() {
            self.issue(state, step, queues);
        }
    }

    fn merge(known: &mut State, arriving: &State) -> bool {
        known.merge(arriving)
    }

    fn narrow(&self, state: &State, block: BlockId, edge: EdgeKind) -> Option<State> {
        self.conditions.along(block, edge).map(|shown| state.given(shown))
    }
}

impl WaitCheck<'_> {
    fn wait(&self, state: &mut Vec<Pending>, waits: &Waits) {
        state.retain(|it| waits.get(it.queue.counter(self.processor)) > it.later);
        // An operation that is done has no more use for its sources, nor have those ahead of it in their queue.
        for queue in [Queue::GdsSources, Queue::StoreData, Queue::VectorTranslation, Queue::ScalarTranslation] {
            let is_done =
                |sources: &&Pending| !state.iter().any(|it| it.step == sources.step && !it.queue.holds_sources());
            let done = state.iter().filter(|it| it.queue == queue).filter(is_done).map(|it| it.later).min();
            // Loads and stores finish apart, so that proves no translation while a store is in flight.
            let is_proof = || queue != Queue::VectorTranslation || state.iter().all(|it| it.queue != Queue::Store);
            if let Some(later) = done.filter(|_| is_proof()) {
                state.retain(|it| it.queue != queue || it.later < later);
            }
        }
    }

    /// Addresses are translated in order, so a load that overwrites the source of an earlier access waits by itself.
    fn await_translation(&self, state: &mut Vec<Pending>, load: Step, queues: Queues) {
        let is_overwritten =
            |it: &&Pending| it.queue == Queue::VectorTranslation && self.conflict(it, load, queues).is_some();
        if let Some(later) = state.iter().filter(is_overwritten).map(|it| it.later).min() {
            state.retain(|it| it.queue != Queue::VectorTranslation || it.later < later);
        }
    }

    fn issue(&self, state: &mut State, step: Step, queues: Queues) {
        let index = Some(step.index as u32);
        // The hardware finishes one kind of translation before it starts the other.
        let finished = match (queues.has(Queue::VectorTranslation), queues.has(Queue::ScalarTranslation)) {
            (true, _) => Some(Queue::ScalarTranslation),
            (_, true) => Some(Queue::VectorTranslation),
            _ => None,
        };
        // An operation without a result matters only to a return, or as proof that its sources are free.
        let holds_sources = queues.iter().any(Queue::holds_sources);
        let matters = step.is(Kinds::ADDRESSED) && (self.body.follows_convention || holds_sources);
        state.pending.retain_mut(|it| {
            it.later += u8::from(queues.has(it.queue) && it.queue.is_ordered());
            // Of the operations that hold no register, a return needs to know only the last.
            let is_replaced =
                it.step == index || matters && !holds_sources && it.footprint == 0 && queues.has(it.queue);
            !is_replaced
                && Some(it.queue) != finished
                && it.later < it.queue.counter(self.processor).capacity(self.processor)
        });
        for queue in queues.iter() {
            let held = step.uses.iter().filter(|it| queue.holds(it)).fold(0, |all, it| all | it.places.footprint());
            if held != 0 || matters {
                state.push(index, queue, held);
            }
        }
    }

    /// Notes the wait that `step` lacks, and goes on as if it were there, so that one mistake is one finding.
    fn inspect(&mut self, state: &mut Vec<Pending>, step: Step, queues: Queues) {
        let returns = step.is(Kinds::TRANSFER) && self.returns.binary_search(&step.index).is_ok();
        let (mut needed, mut worst) = (Waits::NONE, None::<Conflict>);
        for pending in state.iter() {
            if !returns && step.touched & pending.footprint == 0 {
                continue;
            }
            let conflict = self.conflict(pending, step, queues).or_else(|| returns.then(|| at_return(pending))?);
            let Some(conflict) = conflict.filter(|conflict| !self.policy.allows(conflict.rule)) else { continue };
            needed.require(pending.queue.counter(self.processor), pending.later);
            let rank = |it: &Conflict| (NAMES.iter().position(|&name| name == it.rule), it.pending.later);
            worst = worst.into_iter().chain([conflict]).min_by_key(rank);
        }
        let Some(worst) = worst else { return };
        if worst.pending.step.is_none() {
            let inherited = state.iter().filter(|it| it.step.is_none() && it.queue != Queue::Store);
            inherited.for_each(|it| needed.require(it.queue.counter(self.processor), it.later));
        }
        self.found.insert(step.index, (worst, needed));
        self.wait(state, &needed);
    }

    fn conflict(&self, pending: &Pending, step: Step, queues: Queues) -> Option<Conflict> {
        let queue = pending.queue;
        let earlier = pending.step.and_then(|index| self.body.step(index as usize));
        let is_in_the_way = |it: &&Use| match queue {
            _ if queue.holds_sources() => it.writes,
            _ => it.reads || !earlier.is_some_and(|earlier| self.lands_after(earlier, step, queue, queues)),
        };
        let operand = step.uses.iter().filter(is_in_the_way).find_map(|it| {
            let held = match earlier {
                Some(earlier) => earlier.uses.iter().find(|held| queue.holds(held) && held.meets(it))?.places,
                None => Some(queue.inherited_places()).filter(|held| held.overlaps(it.places))?,
            };
            Some(Use { places: it.places.shared(held), ..*it })
        })?;
        let rule = match earlier {
            None => CALL_WAIT,
            Some(_) if queue.counter(self.processor) == Counter::Translation => XNACK_WAIT,
            Some(_) if queue.holds_sources() => SOURCE_WAIT,
            Some(earlier) if earlier.is(Kinds::FLAT) && queue != Queue::Load => FLAT_WAIT,
            Some(_) => MISSING_WAIT,
        };
        Some(Conflict { rule, pending: *pending, operand: Some(operand) })
    }

    /// Whether the result of `later` is sure to be written after that of `earlier`, so that it may replace it.
    fn lands_after(&self, earlier: Step, later: Step, queue: Queue, queues: Queues) -> bool {
        let path = |step: Step| (step.instruction.is_sampled(), step.instruction.mnemonic().starts_with("image_bvh"));
        let generation = self.processor.generation();
        let may_overtake = generation >= Generation::Gfx9 && later.is(Kinds::FLAT);
        !may_overtake
            && match queue {
                Queue::Load | Queue::Sample | Queue::Bvh if generation >= Generation::Gfx12 => false,
                Queue::Load if generation >= Generation::Gfx10 => queues.has(queue) && path(earlier) == path(later),
                Queue::FlatAsLoad => queues.has(Queue::Load),
                _ => queues.has(queue) && queue.is_ordered(),
            }
    }

    fn describe(&self, index: usize, (conflict, needed): &(Conflict, Waits)) -> Finding {
        let Conflict { rule, pending, operand } = *conflict;
        let holder = match rule {
            CALL_WAIT => "an operation of the caller may still hold it",
            SOURCE_WAIT => "an earlier instruction may still have to read it",
            XNACK_WAIT => "an earlier instruction may have to read it again after a page fault",
            FLAT_WAIT => "a flat load to it may be in flight, should its address be in LDS",
            _ => "a load to it may be in flight",
        };
        let message = match operand {
            Some(Use { places, reads, .. }) => {
                let verb = if reads && !pending.queue.holds_sources() { "read" } else { "overwritten" };
                format!("`{}` is {verb} while {holder}", places.text(self.processor))
            }
            None => "the function returns while an operation may be in flight, which its caller does not expect".into(),
        };
        let finding = Finding::new(rule, self.body.site(index), message, insert(&needed.instructions(self.processor)));
        match pending.step {
            Some(earlier) => finding.because(self.body.site(earlier as usize), "issued here"),
            None => finding,
        }
    }
}

/// A function leaves only stores in flight, and only where they have a counter of their own.
fn at_return(pending: &Pending) -> Option<Conflict> {
    let may_stay = matches!(pending.queue, Queue::Store | Queue::VectorTranslation | Queue::ScalarTranslation);
    (!may_stay).then_some(Conflict { rule: CALL_WAIT, pending: *pending, operand: None })
}
