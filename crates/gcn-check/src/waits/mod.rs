//! Registers that are used while a memory operation may still hold them.

mod queues;

pub(crate) use queues::Queues;

use crate::body::{Body, Step};
use crate::counters::Waits;
use crate::dataflow::{self, Analysis};
use crate::finding::insert;
use crate::kinds::Kinds;
use crate::places::{Places, Use};
use crate::{Finding, Policy, RuleName};
use gcn_isa::{Generation, Name, Processor};
use queues::Queue;
use std::collections::BTreeMap;

const MISSING_WAIT: RuleName = RuleName("missing-wait");
const FLAT_WAIT: RuleName = RuleName("flat-wait");
const SOURCE_WAIT: RuleName = RuleName("source-wait");
const CALL_WAIT: RuleName = RuleName("call-wait");
pub(crate) const NAMES: [RuleName; 4] = [MISSING_WAIT, FLAT_WAIT, SOURCE_WAIT, CALL_WAIT];

/// How many operations are followed at once. Counters hold 63, so only many paths together can have more.
const MOST_PENDING: usize = 256;

/// An operation that may be in flight.
#[derive(Clone, Copy, Debug)]
struct Pending {
    /// `None` for one of the caller's.
    step: Option<u32>,
    queue: Queue,
    /// The fewest operations that have joined its queue since, on any path.
    later: u8,
    /// Covers all that it holds.
    span: Places,
}

impl Pending {
    fn key(&self) -> (Option<u32>, Queue) {
        (self.step, self.queue)
    }
}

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
    /// The instructions that leave a function under the calling convention, in order.
    returns: Vec<usize>,
    found: BTreeMap<usize, (Conflict, Waits)>,
}

pub(crate) fn check(body: &Body, policy: &Policy) -> Vec<Finding> {
    let processor = body.processor();
    let returning = body.reached().iter().filter(|&&block| body.follows_convention && body.returns(block));
    let mut returns: Vec<_> = returning.map(|block| body.graph.blocks[block.index()].instructions.end - 1).collect();
    returns.sort_unstable();
    let inherited = Queue::inherited(processor).filter(|_| body.follows_convention);
    let at_entry = inherited.map(|(queue, span)| Pending { step: None, queue, later: 0, span }).collect();
    let mut check = WaitCheck { body, policy, processor, returns, found: BTreeMap::new() };
    dataflow::run(body, &mut check, at_entry);
    check.found.iter().map(|(&index, found)| check.describe(index, found)).collect()
}

impl Analysis for WaitCheck<'_> {
    type State = Vec<Pending>;

    #[inline]
    fn advance(&mut self, state: &mut Vec<Pending>, step: Step) {
        let mut queues = step.form.queues;
        if step.is(Kinds::DS) && step.is_set(Name::Gds) {
            queues = Queues::for_gds();
        }
        if !state.is_empty() {
            if *step.waits != Waits::NONE {
                self.wait(state, step.waits);
            }
            self.inspect(state, step, queues);
        }
        if !queues.is_empty() {
            self.issue(state, step, queues);
        }
    }

    fn merge(known: &mut Vec<Pending>, arriving: &Vec<Pending>) -> bool {
        let mut changed = false;
        for pending in arriving {
            match known.binary_search_by_key(&pending.key(), Pending::key) {
                Ok(position) if known[position].later > pending.later => known[position].later = pending.later,
                Err(position) if known.len() < MOST_PENDING => known.insert(position, *pending),
                _ => continue,
            }
            changed = true;
        }
        changed
    }
}

impl WaitCheck<'_> {
    fn wait(&self, state: &mut Vec<Pending>, waits: &Waits) {
        let is_covered = |it: &Pending, waits: &Waits| waits.get(it.queue.counter(self.processor)) <= it.later;
        // An operation that is done has no more use for its sources, nor have those ahead of it in their queue.
        let mut implied = *waits;
        for sources in state.iter().filter(|it| it.queue.holds_sources() && it.step.is_some()) {
            if state.iter().any(|it| it.step == sources.step && !it.queue.holds_sources() && is_covered(it, waits)) {
                implied.require(sources.queue.counter(self.processor), sources.later);
            }
        }
        state.retain(|it| !is_covered(it, if it.queue.holds_sources() { &implied } else { waits }));
    }

    fn issue(&self, state: &mut Vec<Pending>, step: Step, queues: Queues) {
        let index = Some(step.index as u32);
        // The hardware finishes one kind of translation before it starts the other.
        let finished = match (queues.has(Queue::VectorTranslation), queues.has(Queue::ScalarTranslation)) {
            (true, _) => Some(Queue::ScalarTranslation),
            (_, true) => Some(Queue::VectorTranslation),
            _ => None,
        };
        state.retain_mut(|it| {
            it.later += u8::from(queues.has(it.queue) && it.queue.is_ordered());
            it.step != index
                && Some(it.queue) != finished
                && it.later < it.queue.counter(self.processor).capacity(self.processor)
        });
        // An operation without a result matters only to a return, or as proof that its sources are free.
        let matters =
            step.is(Kinds::ADDRESSED) && (self.body.follows_convention || queues.iter().any(Queue::holds_sources));
        for queue in queues.iter() {
            let span = step.uses.iter().filter(|it| queue.holds(it)).map(|it| it.places).reduce(Places::hull);
            if span.is_some() || matters {
                if state.len() >= MOST_PENDING {
                    state.remove(0);
                }
                state.push(Pending { step: index, queue, later: 0, span: span.unwrap_or_default() });
            }
        }
    }

    /// Notes the wait that `step` lacks, and goes on as if it were there, so that one mistake is one finding.
    #[inline]
    fn inspect(&mut self, state: &mut Vec<Pending>, step: Step, queues: Queues) {
        let returns = step.is(Kinds::TRANSFER) && self.returns.binary_search(&step.index).is_ok();
        let (mut needed, mut worst) = (Waits::NONE, None::<Conflict>);
        for pending in state.iter() {
            if !returns && !step.uses.iter().any(|it| it.places.overlaps(pending.span)) {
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
            let inherited = state.iter().filter(|it| it.step.is_none());
            inherited.for_each(|it| needed.require(it.queue.counter(self.processor), it.later));
        }
        self.found.insert(step.index, (worst, needed));
        self.wait(state, &needed);
    }

    fn conflict(&self, pending: &Pending, step: Step, queues: Queues) -> Option<Conflict> {
        let queue = pending.queue;
        let earlier = pending.step.and_then(|index| self.body.step(index as usize));
        let is_in_the_way = |it: &&Use| match queue {
            Queue::VectorTranslation => it.writes && !queues.has(queue),
            _ if queue.holds_sources() => it.writes,
            _ => it.reads || !earlier.is_some_and(|earlier| self.lands_after(earlier, step, queue, queues)),
        };
        let operand = step.uses.iter().filter(is_in_the_way).find_map(|it| {
            let held = match earlier {
                Some(earlier) => earlier.uses.iter().find(|held| queue.holds(held) && held.meets(it))?.places,
                None => Some(pending.span).filter(|span| span.overlaps(it.places))?,
            };
            Some(Use { places: it.places.shared(held), ..*it })
        })?;
        let rule = match earlier {
            None => CALL_WAIT,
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
