//! The operations that may be in flight at one point of a function.

use super::conditions::Outcomes;
use super::queues::Queue;
use crate::places::Footprint;

/// How many operations are followed at once. Counters hold 63, so only many paths together can have more.
const MOST_PENDING: usize = 256;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pending {
    /// `None` for an operation of the caller.
    pub step: Option<u32>,
    pub queue: Queue,
    /// The fewest operations that have joined its queue since.
    pub later: u8,
    /// Of all that it holds.
    pub footprint: Footprint,
    /// What is known on the paths that this stands for.
    pub outcomes: Outcomes,
}

impl Pending {
    #[inline]
    fn key(&self) -> u64 {
        self.step.map_or(0, |step| u64::from(step) + 1) << 8 | self.queue as u64
    }

    /// Of two entries for one operation: whether this one raises every alarm that the other does.
    fn covers(&self, other: &Pending) -> bool {
        self.later <= other.later && self.outcomes.common(other.outcomes) == self.outcomes
    }

    fn widened(self, other: Pending) -> Pending {
        Pending { later: self.later.min(other.later), outcomes: self.outcomes.common(other.outcomes), ..self }
    }
}

#[derive(Debug, Default)]
pub(super) struct State {
    /// At the start of a block, in order of step and queue.
    pub pending: Vec<Pending>,
    /// `None` until a path gets here.
    pub outcomes: Option<Outcomes>,
}

impl Clone for State {
    fn clone(&self) -> State {
        State { pending: self.pending.clone(), outcomes: self.outcomes }
    }

    fn clone_from(&mut self, source: &State) {
        self.pending.clone_from(&source.pending);
        self.outcomes = source.outcomes;
    }
}

impl State {
    pub fn push(&mut self, step: Option<u32>, queue: Queue, footprint: Footprint) {
        if self.pending.len() >= MOST_PENDING {
            self.pending.remove(0);
        }
        self.pending.push(Pending { step, queue, later: 0, footprint, outcomes: self.outcomes.unwrap_or_default() });
    }

    /// The part of it that agrees with what a branch has shown.
    pub fn given(&self, shown: Outcomes) -> State {
        let agreeing = self.pending.iter().filter_map(|it| Some(Pending { outcomes: it.outcomes.and(shown)?, ..*it }));
        State { pending: agreeing.collect(), outcomes: self.outcomes.unwrap_or_default().and(shown).or(Some(shown)) }
    }

    pub fn merge(&mut self, arriving: &State) -> bool {
        let theirs = arriving.outcomes.unwrap_or_default();
        let outcomes = self.outcomes.map_or(theirs, |ours| ours.common(theirs));
        let changed = self.outcomes.replace(outcomes).unwrap_or_default() != outcomes;
        if self.pending.is_empty() && arriving.pending.is_sorted_by_key(Pending::key) {
            self.pending.extend(&arriving.pending);
            return changed || !self.pending.is_empty();
        }
        arriving.pending.iter().fold(changed, |changed, &pending| self.add(pending) | changed)
    }

    /// An operation gets at most two entries: one for the paths on which it is youngest, and one for the rest.
    fn add(&mut self, new: Pending) -> bool {
        let start = self.pending.partition_point(|it| it.key() < new.key());
        let count = self.pending[start..].iter().take_while(|it| it.key() == new.key()).count();
        let known = &self.pending[start..start + count];
        if known.iter().any(|it| it.covers(&new)) || count == 0 && self.pending.len() >= MOST_PENDING {
            return false;
        }
        if count == 0 {
            self.pending.insert(start, new);
            return true;
        }
        let all = known.iter().copied().chain([new]);
        let fewest = all.clone().map(|it| it.later).min();
        let youngest = all.clone().filter(|it| Some(it.later) == fewest).reduce(Pending::widened);
        let rest = all.filter(|it| youngest.is_some_and(|youngest| !youngest.covers(it))).reduce(Pending::widened);
        self.pending.splice(start..start + count, youngest.into_iter().chain(rest));
        true
    }
}
