//! Instructions that follow each other too closely. `table` has the rules, and this file applies them.

mod history;
mod matrix;
mod rule;
mod table;
mod terms;

use crate::bits::ones;
use crate::body::{Body, Step, longest_nop};
use crate::dataflow::{self, Analysis};
use crate::finding::{insert, plural};
use crate::kinds::Kinds;
use crate::places::{Footprint, Places, Use};
use crate::{Finding, Level, Policy, RuleName};
use gcn_isa::{Generation, Instruction, Target};
use history::{Earlier, History};
use rule::{Elapsed, Encounter, Gap, Rule, Side};
use std::collections::BTreeMap;
use table::RULES;

/// How many producers are followed at once. Only very many paths together can have more.
const MOST_OPEN: usize = 128;

/// A hazard that lasts longer than this many wait states gives way to a later one on the same registers.
const BRIEF: u8 = 5;

pub(crate) fn names() -> impl Iterator<Item = RuleName> {
    RULES.iter().map(|rule| rule.name)
}

pub(crate) fn is_strict(name: RuleName) -> bool {
    RULES.iter().any(|rule| rule.is_strict && rule.name == name)
}

/// One bit for each rule of a target.
type RuleSet = u64;

/// The rules in which instructions of one form can play each part.
#[derive(Clone, Copy, Default)]
pub(crate) struct Parts {
    produces: RuleSet,
    consumes: RuleSet,
    clears: RuleSet,
}

/// The rules that hold on one target.
pub(crate) struct Rules {
    list: Vec<&'static Rule>,
    unlinked: RuleSet,
    lasting: RuleSet,
    after_scalar_write: RuleSet,
    /// The rules that still apply after so many wait states, VALU instructions and transcendental ones.
    alive: [[RuleSet; Elapsed::MOST as usize + 1]; 3],
    earlier: Option<Earlier>,
}

impl Rules {
    pub fn new(target: Target, policy: &Policy) -> Rules {
        let list: Vec<_> = RULES
            .iter()
            .filter(|rule| (rule.on)(target) && policy.level_as(rule.name, rule.is_strict) != Level::Allowed)
            .collect();
        let alive = |limit: fn(Elapsed) -> u8| {
            std::array::from_fn(|count| select(&list, |rule| count < usize::from(limit(rule.lasts))))
        };
        Rules {
            unlinked: select(&list, |rule| !rule.is_linked),
            lasting: select(&list, |rule| rule.lasts.wait_states > BRIEF),
            after_scalar_write: select(&list, |rule| rule.producer.touch.is_some_and(|it| it.is_scalar_write())),
            alive: [alive(|it| it.wait_states), alive(|it| it.valus), alive(|it| it.transcendentals)],
            earlier: list.iter().find_map(|rule| rule.after),
            list,
        }
    }

    pub fn parts(&self, instruction: &Instruction, kinds: Kinds) -> Parts {
        let admits = |side: &Side| side.admits_form(instruction, kinds);
        Parts {
            produces: select(&self.list, |rule| admits(&rule.producer)),
            consumes: select(&self.list, |rule| admits(&rule.consumer)),
            clears: select(&self.list, |rule| rule.cleared_by.iter().any(admits)),
        }
    }

    #[inline]
    fn alive_after(&self, elapsed: Elapsed) -> RuleSet {
        let [wait_states, valus, transcendentals] = &self.alive;
        wait_states[usize::from(elapsed.wait_states)]
            & valus[usize::from(elapsed.valus)]
            & transcendentals[usize::from(elapsed.transcendentals)]
    }
}

fn select(rules: &[&Rule], test: impl Fn(&Rule) -> bool) -> RuleSet {
    rules.iter().enumerate().fold(0, |set, (position, rule)| set | RuleSet::from(test(rule)) << position)
}

/// A producer whose hazards are not over.
#[derive(Clone, Copy)]
struct Open {
    rules: RuleSet,
    step: u32,
    /// Of the operands that those rules are about.
    footprint: Footprint,
    elapsed: Elapsed,
}

#[derive(Clone, Default)]
struct State {
    open: Vec<Open>,
    history: History,
}

/// A rule that is broken.
#[derive(Clone, Copy)]
struct Breach {
    rule: &'static Rule,
    producer: usize,
    places: Option<Places>,
    /// In the unit of the rule's gap.
    missing: u8,
    is_read: bool,
}

struct HazardCheck<'b> {
    body: &'b Body<'b>,
    rules: &'b Rules,
    /// The rules for which the function has a consumer.
    relevant: RuleSet,
    found: BTreeMap<(usize, RuleName), Breach>,
}

pub(crate) fn check(body: &Body) -> Vec<Finding> {
    let steps = (0..body.graph.instructions.len()).filter_map(|index| body.step(index));
    let relevant = steps.fold(0, |set, step| set | step.form.parts.consumes);
    let mut check = HazardCheck { body, rules: &body.forms.rules, relevant, found: BTreeMap::new() };
    let at_entry = if body.follows_convention { check.after_call() } else { State::default() };
    dataflow::run(body, &mut check, at_entry);
    check.found.iter().map(|(&(index, _), breach)| describe(body, index, breach)).collect()
}

impl Analysis for HazardCheck<'_> {
    type State = State;

    #[inline]
    fn advance(&mut self, state: &mut State, step: Step) {
        if !state.open.is_empty() {
            self.consume(&mut state.open, step);
            self.pass(&mut state.open, step);
        }
        let mut history = state.history;
        if let Some(earlier) = self.rules.earlier {
            state.history = earlier.advance(state.history, step, self.body);
            if earlier.includes_producer() {
                history = state.history;
            }
        }
        let impossible = if step.writes_scalar { 0 } else { self.rules.after_scalar_write };
        if let candidates @ 1.. = step.form.parts.produces & self.relevant & !impossible {
            self.produce(&mut state.open, step, candidates, history);
        }
    }

    fn merge(known: &mut State, arriving: &State) -> bool {
        let mut changed = arriving.history & !known.history != 0;
        known.history |= arriving.history;
        let covers = |a: &Open, b: &Open| a.step == b.step && b.rules & !a.rules == 0 && a.elapsed.is_within(b.elapsed);
        for open in &arriving.open {
            if known.open.len() < MOST_OPEN && !known.open.iter().any(|it| covers(it, open)) {
                known.open.retain(|it| !covers(open, it));
                known.open.push(*open);
                changed = true;
            }
        }
        changed
    }

    fn after_call(&self) -> State {
        let is_compiled = self.body.follows_convention || self.body.function.role == crate::Role::Kernel;
        State { open: Vec::new(), history: self.rules.earlier.filter(|_| is_compiled).map_or(0, Earlier::unknown) }
    }
}

impl HazardCheck<'_> {
    /// Notes the rules that `step` breaks, and goes on as if it had been mended, so that one mistake is one finding.
    #[inline]
    fn consume(&mut self, open: &mut [Open], step: Step) {
        let (mut padding, mut remedied) = (Elapsed::default(), 0);
        for it in open.iter() {
            let mut candidates = it.rules & step.form.parts.consumes;
            if step.touched & it.footprint == 0 {
                candidates &= self.rules.unlinked;
            }
            for position in ones(candidates) {
                let Some(breach) = self.breach(self.rules.list[position], it, step) else { continue };
                match breach.rule.gap {
                    Gap::WaitStates(_) | Gap::Passes(_) => {
                        padding.wait_states = padding.wait_states.max(breach.missing)
                    }
                    Gap::Valus(_) => padding.valus = padding.valus.max(breach.missing),
                    Gap::Remedy(_) => remedied |= select(&self.rules.list, |rule| rule.name == breach.rule.name),
                }
                let worst = self.found.entry((step.index, breach.rule.name)).or_insert(breach);
                *worst = if breach.missing > worst.missing { breach } else { *worst };
            }
        }
        if padding != Elapsed::default() || remedied != 0 {
            open.iter_mut().for_each(|it| (it.elapsed, it.rules) = (it.elapsed.plus(padding), it.rules & !remedied));
        }
    }

    fn breach(&self, rule: &'static Rule, open: &Open, second: Step) -> Option<Breach> {
        let (body, elapsed) = (self.body, open.elapsed);
        let first = body.step(open.step as usize)?;
        let holds =
            |operands| rule.only_if.is_none_or(|test| test(&Encounter { body, first, second, elapsed, operands }));
        // Before GFX11, an operation on one half of a register passes the other half through.
        let has_halves = body.processor().generation() >= Generation::Gfx11;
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
        let missing = match rule.gap {
            Gap::WaitStates(needed) => needed.saturating_sub(elapsed.wait_states),
            Gap::Passes(gaps) => gaps.missing(first, elapsed, body.processor()),
            Gap::Valus(needed) => needed.saturating_sub(elapsed.valus),
            Gap::Remedy(_) => 1,
        };
        let places = operands.map(|(earlier, later)| earlier.places.shared(later.places));
        let is_read = operands.is_some_and(|(_, later)| later.reads && rule.consumer.touch.is_some_and(|it| it.reads));
        (missing > 0).then_some(Breach { rule, producer: first.index, places, missing, is_read })
    }

    /// Lets `step` come between the open producers and what follows.
    #[inline]
    fn pass(&self, open: &mut Vec<Open>, step: Step) {
        let mut cleared = 0;
        if step.form.parts.clears != 0 {
            let clears = |side: &Side| side.admits(step) && side.admits_form(step.instruction, step.form.kinds);
            let candidates = open.iter().fold(0, |set, it| set | it.rules) & step.form.parts.clears;
            for position in ones(candidates).filter(|&position| self.rules.list[position].cleared_by.iter().any(clears))
            {
                cleared |= 1 << position;
            }
        }
        let more = Elapsed {
            wait_states: step.wait_states,
            valus: step.is(Kinds::VALU).into(),
            transcendentals: step.is(Kinds::TRANSCENDENTAL).into(),
            matrices: step.is(Kinds::MATRIX).into(),
        };
        open.retain_mut(|it| {
            it.elapsed = it.elapsed.plus(more);
            it.rules &= !cleared & self.rules.alive_after(it.elapsed);
            it.rules != 0
        });
    }

    #[inline]
    fn produce(&self, open: &mut Vec<Open>, step: Step, candidates: RuleSet, history: History) {
        let (mut rules, mut footprint) = (0, 0);
        for position in ones(candidates) {
            let Rule { producer, after, .. } = self.rules.list[position];
            let is_primed = |places| after.is_none_or(|earlier| earlier.holds(history, places));
            let own = producer
                .operands(step)
                .map(|it| it.places)
                .filter(|&it| is_primed(it))
                .fold(0, |all, it| all | it.footprint());
            if (own != 0 || producer.touch.is_none() && is_primed(Places::default())) && producer.passes(step) {
                rules |= 1 << position;
                footprint |= own;
            }
        }
        if rules == 0 {
            return;
        }
        let new = Open { rules, step: step.index as u32, footprint, elapsed: Elapsed::default() };
        if rules & self.rules.lasting != 0 {
            open.iter_mut().for_each(|old| old.rules &= !self.superseded(old, &new, step));
        }
        if open.len() >= MOST_OPEN {
            open.remove(0);
        }
        open.push(new);
    }

    /// The rules of `old` for which `new` is a producer with all the same registers.
    #[inline]
    fn superseded(&self, old: &Open, new: &Open, step: Step) -> RuleSet {
        let common = old.rules & new.rules & self.rules.lasting;
        let mut superseded = common & self.rules.unlinked;
        if common != superseded
            && old.footprint & new.footprint != 0
            && let Some(earlier) = self.body.step(old.step as usize)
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

fn describe(body: &Body, index: usize, breach: &Breach) -> Finding {
    let Breach { rule, producer, places, missing, is_read } = *breach;
    let [first, second] = [producer, index].map(|index| body.step(index).map_or("", |it| it.instruction.mnemonic()));
    let is_written = rule.producer.touch.is_some_and(|touch| touch.writes && !touch.reads);
    let message = match places {
        Some(places) => {
            let places = places.text(body.processor());
            let (later, earlier) =
                (if is_read { "reads" } else { "writes" }, if is_written { "writes" } else { "uses" });
            format!("`{second}` {later} `{places}` too soon after `{first}` {earlier} it")
        }
        None => format!("`{second}` comes too soon after `{first}`"),
    };
    let fix = match rule.gap {
        Gap::WaitStates(_) | Gap::Passes(_) => {
            let longest = longest_nop(body.processor());
            let nops =
                (0..missing).step_by(longest.into()).map(|done| format!("s_nop {}", longest.min(missing - done) - 1));
            format!("needs {}: {}", plural(missing, "more wait state"), insert(&nops.collect::<Vec<_>>()))
        }
        Gap::Valus(_) => format!("needs {}: insert `v_nop` for each", plural(missing, "more VALU instruction")),
        Gap::Remedy(remedy) => remedy.to_owned(),
    };
    Finding::new(rule.name, body.site(index), message, fix).because(body.site(producer), "the hazard starts here")
}

#[cfg(test)]
mod tests {
    use super::*;
    use gcn_isa::{Processor, TargetId, WaveSize};

    #[test]
    fn each_target_fits_the_limits_of_the_analysis() {
        for processor in Processor::all() {
            for wave_size in [WaveSize::Wave32, WaveSize::Wave64] {
                let target = Target { wave_size, ..Target::new(TargetId::new(processor)) };
                let rules: Vec<_> = RULES.iter().filter(|rule| (rule.on)(target)).collect();
                assert!(rules.len() <= RuleSet::BITS as usize, "{processor} has {} rules", rules.len());
                let histories = rules.iter().filter_map(|rule| rule.after).filter(|&it| it != Earlier::VmemAccess);
                assert!(histories.collect::<Vec<_>>().array_windows().all(|[a, b]| a == b), "{processor}");
            }
        }
    }
}
