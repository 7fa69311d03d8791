//! How hazards start, pass and are run into.

use super::elapsed::Elapsed;
use super::history::{Earlier, History};
use super::matrix::shadow;
use super::rule::{Encounter, Gap, Rule, Side};
use super::selection::{RuleSet, Rules};
use super::terms::own_wait;
use crate::repair::padding::Padding;
use gcn_flow::{Body, Footprint, Kinds, Places, Step, Use, ones};
use gcn_isa::{Counter, Generation, Waits};

/// How many producers are followed at once. Only very many paths together can have more.
const MOST_OPEN: usize = 128;

/// A producer whose hazards are not over.
#[derive(Clone, Copy)]
pub(super) struct Open {
    pub rules: RuleSet,
    /// `None` for code that is not known, and for the steps that there was no room for.
    pub step: Option<u32>,
    /// It was open at a call of the shared subroutine that is running.
    pub is_inherited: bool,
    /// Of the operands that those rules are about.
    footprint: Footprint,
    pub elapsed: Elapsed,
}

impl Open {
    pub fn unknown(rules: RuleSet) -> Open {
        Open { rules, step: None, is_inherited: false, footprint: Footprint::MAX, elapsed: Elapsed::default() }
    }

    fn widen(&mut self, other: &Open) {
        self.rules |= other.rules;
        self.footprint |= other.footprint;
        self.elapsed = self.elapsed.least(other.elapsed);
    }

    fn is_same(&self, other: &Open) -> bool {
        self.step == other.step && self.is_inherited == other.is_inherited
    }

    fn covers(&self, other: &Open) -> bool {
        let has_all = other.rules & !self.rules == 0 && other.footprint & !self.footprint == 0;
        self.is_same(other) && has_all && self.elapsed.is_within(other.elapsed)
    }
}

#[derive(Default)]
pub(super) struct State {
    pub open: Vec<Open>,
    pub history: History,
}

impl Clone for State {
    fn clone(&self) -> State {
        State { open: self.open.clone(), history: self.history }
    }

    fn clone_from(&mut self, source: &State) {
        self.open.clone_from(&source.open);
        self.history = source.history;
    }
}

impl State {
    pub fn merge(&mut self, arriving: &State) -> bool {
        let mut changed = arriving.history & !self.history != 0;
        self.history |= arriving.history;
        for open in &arriving.open {
            if self.open.iter().any(|it| it.covers(open)) {
                continue;
            }
            self.open.retain(|it| !open.covers(it));
            let is_crowded = self.open.len() >= MOST_OPEN / 2;
            if let Some(known) = self.open.iter_mut().find(|it| is_crowded && it.is_same(open)) {
                known.widen(open);
                changed = true;
            } else if self.open.len() < MOST_OPEN {
                self.open.push(*open);
                changed = true;
            } else {
                changed |= self.blur(*open);
            }
        }
        changed
    }

    /// Keeps only the rules and the distance of a producer. Says whether that is news.
    fn blur(&mut self, old: Open) -> bool {
        let old = Open { step: None, ..old };
        match self.open.iter_mut().find(|it| it.is_same(&old)) {
            Some(known) if known.covers(&old) => return false,
            Some(known) => known.widen(&old),
            None => self.open.push(old),
        }
        true
    }
}

/// A rule that is broken.
#[derive(Clone, Copy)]
pub(super) struct Breach {
    pub rule: &'static Rule,
    pub producer: Option<usize>,
    pub places: Option<Places>,
    pub is_read: bool,
    /// What would mend it.
    pub padding: Padding,
}

pub(super) struct Model<'m> {
    pub body: &'m Body<'m>,
    pub rules: &'m Rules,
    /// The rules that can have a consumer here.
    pub relevant: RuleSet,
    /// Unless this is set, a matrix instruction in between counts for the passes that it has to wait, and the halves of
    /// a register count separately.
    pub assumes_worst: bool,
}

impl Model<'_> {
    /// What a function must assume of its caller and of the functions that it calls.
    pub fn across_call(&self) -> State {
        State { open: Vec::new(), history: self.rules.earlier.map_or(0, Earlier::unknown) }
    }

    /// Adds to `found` the rules that `step` breaks.
    #[inline]
    pub fn breaches(&self, open: &[Open], step: Step, found: &mut Vec<Breach>) {
        let consumes = self.rules.parts(step).consumes;
        for it in open {
            let candidates = if step.touched & it.footprint == 0 { self.rules.unlinked } else { RuleSet::MAX };
            for position in ones(it.rules & consumes & candidates) {
                found.extend(self.breach(self.rules.list[position], it, step));
            }
        }
    }

    /// The same for a step that could be any, and so breaks all of `rules` that are open.
    pub fn all_breaches(&self, open: &[Open], rules: RuleSet, found: &mut Vec<Breach>) {
        for it in open {
            for rule in ones(it.rules & rules).map(|position| self.rules.list[position]) {
                let padding = self.padding(rule, it, false);
                let producer = it.step.map(|index| index as usize);
                found.extend(padding.map(|padding| Breach { rule, producer, places: None, is_read: false, padding }));
            }
        }
    }

    fn breach(&self, rule: &'static Rule, open: &Open, second: Step) -> Option<Breach> {
        let (body, elapsed) = (self.body, open.elapsed);
        let Some(first) = open.step.and_then(|index| body.step(index as usize)) else {
            let is_consumer =
                rule.consumer.admits(second) && !(matches!(rule.gap, Gap::OwnWait) && own_wait(second) == 0);
            let padding = self.padding(rule, open, true).filter(|_| is_consumer)?;
            return Some(Breach { rule, producer: None, places: None, is_read: false, padding });
        };
        let encounter =
            |operands| Encounter { body, first, second, elapsed, operands, assumes_worst: self.assumes_worst };
        let holds = |operands| rule.only_if.is_none_or(|test| test(&encounter(operands)));
        // Before GFX11, an operation on one half of a register passes the other half through.
        let has_halves = body.processor().generation() >= Generation::Gfx11 && !self.assumes_worst;
        let meet = move |a: &Use, b: &Use| if has_halves { a.meets(b) } else { a.places.overlaps(b.places) };
        let operands = if rule.is_linked {
            let mut pairs = rule.consumer.operands(second).flat_map(|later| {
                let meeting = rule.producer.operands(first).filter(|earlier| meet(earlier, later));
                meeting.map(move |earlier| (earlier, later))
            });
            Some(pairs.find(|&pair| rule.consumer.passes(second) && holds(Some(pair)))?)
        } else {
            (rule.consumer.admits(second) && holds(None)).then_some(None)?
        };
        let places = operands.map(|(earlier, later)| earlier.places.shared(later.places));
        let is_read = operands.is_some_and(|(_, later)| later.reads && rule.consumer.touch.is_some_and(|it| it.reads));
        Some(Breach { rule, producer: Some(first.index), places, is_read, padding: self.padding(rule, open, true)? })
    }

    /// What is missing for a consumer, if anything.
    fn padding(&self, rule: &Rule, open: &Open, is_consumer_known: bool) -> Option<Padding> {
        let (first, mut padding) = (open.step.and_then(|index| self.body.step(index as usize)), Padding::NONE);
        let elapsed = Elapsed { matrices: if self.assumes_worst { 0 } else { open.elapsed.matrices }, ..open.elapsed };
        match rule.gap {
            Gap::Passes(gaps) if let Some(first) = first => padding.wait_states = gaps.missing(first, elapsed),
            Gap::WaitStates(_) | Gap::Passes(_) => {
                padding.wait_states = rule.lasts.wait_states.saturating_sub(elapsed.wait_states)
            }
            Gap::Shadow(more, _) if let Some(first) = first => {
                padding.valus = (shadow(first, self.body.processor()) + more).saturating_sub(elapsed.valus);
            }
            Gap::Valus(needed) | Gap::Shadow(_, needed) => padding.valus = needed.saturating_sub(elapsed.valus),
            Gap::Wait(counter, count) => padding.waits.require(counter, count),
            Gap::Insert(filler) => padding = padding.with(filler),
            Gap::Break => padding.wait_states = 1,
            Gap::OwnWait if is_consumer_known => {
                padding.own_wait = Some(first.map_or(0, |first| elapsed.valus_behind(first)))
            }
            Gap::OwnWait => padding.waits.require(Counter::VaVdst, 0),
        }
        (padding != Padding::NONE).then_some(padding)
    }

    /// The open rules that `step` ends.
    #[inline]
    pub fn cleared_by(&self, open: &[Open], step: Step) -> RuleSet {
        let candidates @ 1.. = self.rules.parts(step).clears else { return 0 };
        let clears = |side: &Side| side.admits(step) && side.admits_form(step);
        let candidates = ones(open.iter().fold(0, |set, it| set | it.rules) & candidates);
        candidates.filter(|&it| self.rules.list[it].cleared_by.iter().any(clears)).fold(0, |set, it| set | 1 << it)
    }

    /// Lets `step` come between the open producers and what follows.
    #[inline]
    pub fn pass(&self, open: &mut Vec<Open>, step: Step) {
        let more = Elapsed {
            wait_states: step.wait_states,
            valus: step.is(Kinds::VALU).into(),
            transcendentals: step.is(Kinds::TRANSCENDENTAL).into(),
            matrices: step.is(Kinds::MATRIX).into(),
        };
        let cleared = self.cleared_by(open, step) | self.ended_by_reading(open, step);
        self.elapse(open, more, cleared);
    }

    #[inline]
    fn ended_by_reading(&self, open: &[Open], step: Step) -> RuleSet {
        let rules = self.rules.ended_by_salu;
        if rules == 0 || !step.is(Kinds::SALU) {
            return 0;
        }
        let is_read = |producer: Step| {
            producer.uses.iter().any(|it| it.writes && Places::SGPR.overlaps(it.places) && step.reads(it.places))
        };
        let mut producers =
            open.iter().filter(|it| it.rules & rules != 0).filter_map(|it| self.body.step(it.step? as usize));
        if producers.any(is_read) { rules } else { 0 }
    }

    #[inline]
    pub fn elapse(&self, open: &mut Vec<Open>, more: Elapsed, cleared: RuleSet) {
        open.retain_mut(|it| {
            it.elapsed = it.elapsed.plus(more);
            it.rules &= !cleared & self.rules.alive_after(it.elapsed);
            it.rules != 0
        });
    }

    /// Goes on as if `padding` were here. Its waits count as wait states only if they are sure to be apart.
    pub fn pad(&self, state: &mut State, padding: Padding, are_waits_apart: bool) {
        if state.open.is_empty() && state.history == 0 {
            return;
        }
        self.rules.fillers.for_each(padding, |mut filler| {
            filler.wait_states *=
                u8::from(are_waits_apart || *filler.waits == Waits::NONE || padding.waits == Waits::NONE);
            self.pass(&mut state.open, filler);
            state.history = self.rules.earlier.map_or(0, |earlier| earlier.advance(state.history, filler, self.body));
        });
    }

    /// Starts the hazards of which `step` is the producer.
    #[inline]
    pub fn produce(&self, state: &mut State, step: Step) {
        let mut history = state.history;
        if let Some(earlier) = self.rules.earlier {
            state.history = earlier.advance(state.history, step, self.body);
            if earlier.includes_producer() {
                history = state.history;
            }
        }
        let impossible = if step.writes_scalar { 0 } else { self.rules.after_scalar_write };
        let (mut rules, mut footprint) = (0, 0);
        for position in ones(self.rules.parts(step).produces & self.relevant & !impossible) {
            let Rule { producer, after, .. } = self.rules.list[position];
            let is_primed = |places| after.is_none_or(|earlier| earlier.holds(history, places));
            let own = producer
                .operands(step)
                .map(|it| it.places)
                .filter(|&it| is_primed(it))
                .fold(0, |all, it| all | it.footprint());
            let opens = match producer.touch {
                Some(_) => own != 0,
                None => is_primed(Places::default()),
            };
            if opens && producer.passes(step) {
                rules |= 1 << position;
                footprint |= own;
            }
        }
        if rules == 0 {
            return;
        }
        let new = Open { step: Some(step.index as u32), footprint, ..Open::unknown(rules) };
        if rules & self.rules.lasting != 0 {
            // After the call that brought an inherited one, this step may turn out to be no producer.
            for old in state.open.iter_mut().filter(|it| !it.is_inherited) {
                old.rules &= !self.superseded(old, &new, step);
            }
        }
        if state.open.len() >= MOST_OPEN
            && let Some(oldest) = state.open.iter().position(|it| it.step.is_some())
        {
            let oldest = state.open.remove(oldest);
            state.blur(oldest);
        }
        state.open.push(new);
    }

    /// The rules of `old` for which `new` is a producer with all the same registers.
    #[inline]
    fn superseded(&self, old: &Open, new: &Open, step: Step) -> RuleSet {
        let common = old.rules & new.rules & self.rules.lasting;
        let mut superseded = common & self.rules.unlinked;
        if common != superseded
            && old.footprint & new.footprint != 0
            && !step.uses.iter().any(|it| it.is_widened)
            && let Some(earlier) = old.step.and_then(|index| self.body.step(index as usize))
        {
            for position in ones(common & !superseded) {
                let producer = &self.rules.list[position].producer;
                let is_covered = |places| producer.operands(step).any(|it| it.places.contains(places));
                superseded |= RuleSet::from(producer.operands(earlier).all(|it| is_covered(it.places))) << position;
            }
        }
        superseded
    }
}
