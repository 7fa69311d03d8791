//! Instructions that follow each other too closely. `table` has the rules, and this file applies them.

mod elapsed;
mod entry;
mod fillers;
mod history;
mod matrix;
mod model;
mod rule;
mod selection;
mod slack;
mod subroutines;
mod table;
mod terms;

pub(crate) use entry::prologue_length;
pub use entry::{body_start, entry_prologue};
pub(crate) use selection::Rules;
pub(crate) use slack::least_wait_states;

use crate::repair::padding::{Filler, Padding};
use crate::repair::reasons::{Need, Subject};
use crate::report::finding::{Finding, plural};
use crate::rules::name::RuleName;
use crate::rules::policy::Class;
use crate::setting::context::Context;
use crate::setting::tables::Notes;
use elapsed::Elapsed;
use gcn_flow::{Analysis, Body, Ending, NodeId, Role, Step, SubroutineId, solve};
use gcn_isa::{Counter, Generation, Processor, Target, Waits};
use model::{Breach, Model, Open, State};
use rule::Gap;
use selection::{RuleSet, select};
use subroutines::Subroutines;

/// Whether the table has been compared with LLVM's code generator for this processor.
pub(crate) fn are_known(processor: Processor) -> bool {
    processor.generation() <= Generation::Gfx12_5
}

/// Whether a run of memory instructions may be replayed after a page fault.
pub(crate) fn replays_runs(target: Target) -> bool {
    terms::XNACK(target)
}

/// A rule that step `site` breaks. The padding goes in front of step `at`.
#[derive(Clone, Copy)]
struct Found {
    site: usize,
    at: usize,
    breach: Breach,
}

struct HazardCheck<'c> {
    context: &'c Context<'c>,
    model: Model<'c>,
    subroutines: Subroutines<'c>,
    /// The waits that will be inserted, by step.
    waits: &'c [(usize, Waits)],
    found: Notes<Found>,
    paddings: Notes<(usize, Padding)>,
    /// Empty unless the context explains.
    needs: Notes<Need>,
    breaches: Vec<Breach>,
    /// The rules that outlast a call, such as those on the results of matrix instructions.
    long: RuleSet,
}

fn model<'m>(body: &'m Body<'m>, rules: &'m Rules, assumes_worst: bool) -> Model<'m> {
    let consumed = body.steps(0..body.len()).fold(0, |set, step| set | rules.parts(step).consumes);
    let elsewhere = match assumes_worst {
        true if !body.losses.is_empty() => select(&rules.list, |_| true),
        true if body.has(gcn_flow::Kinds::TRANSFER) => long_rules(rules),
        _ => 0,
    };
    Model { body, rules, relevant: consumed | elsewhere, assumes_worst }
}

fn long_rules(rules: &Rules) -> RuleSet {
    let outlasts_call = |gap| {
        matches!(gap, Gap::Passes(_) | Gap::Shadow(..) | Gap::Insert(Filler::WriteBack) | Gap::Wait(Counter::Tensor, _))
    };
    select(&rules.list, |rule| outlasts_call(rule.gap))
}

fn seeds(model: &Model) -> Vec<(NodeId, State)> {
    let paths = &model.body.paths;
    let at_entry = if model.body.follows_convention { model.across_call() } else { State::default() };
    let entries = paths.entries.iter().map(|&root| (root, at_entry.clone()));
    entries.chain(paths.hidden.iter().map(|&root| (root, State::default()))).collect()
}

fn run<'c>(context: &'c Context<'c>, rules: &'c Rules, waits: &'c [(usize, Waits)]) -> HazardCheck<'c> {
    let paths = &context.body.paths;
    let model = model(context.body, rules, context.is_inserting());
    let (found, paddings, seeds) = (Notes::new(paths), Notes::new(paths), seeds(&model));
    let subroutines = Subroutines::new(&model, &|_| false);
    let mut check = HazardCheck {
        context,
        model,
        subroutines,
        waits,
        found,
        paddings,
        needs: Notes::new(paths),
        breaches: Vec::new(),
        long: long_rules(rules),
    };
    if check.model.relevant != 0 {
        solve(paths, &mut check, seeds);
    }
    check
}

pub(crate) fn check(context: &Context, rules: &Rules) -> Vec<Finding> {
    let mut found = run(context, rules, &[]).found.finish();
    let key = |it: &Found| (it.site, it.breach.producer.map_or(RuleName::UNCHECKED, |_| it.breach.rule.name));
    let length = |it: &Found| std::cmp::Reverse((it.breach.padding.wait_states, it.breach.padding.valus));
    found.sort_by_key(|it| (key(it), length(it)));
    let describe = |same: &[Found]| {
        let padding = same.iter().fold(Padding::NONE, |all, it| all.or(it.breach.padding));
        // Only right in front of the instruction does it mend what starts inside a run.
        let at = same.iter().map(|it| it.at).max().unwrap_or(same[0].at);
        describe(context, Found { at, breach: Breach { padding, ..same[0].breach }, ..same[0] })
    };
    found.chunk_by(|a, b| key(a) == key(b)).map(describe).chain(entry::check(context)).collect()
}

/// What each step needs in front of it, in order, with `waits` included. What it is for is added to `needs`.
pub(crate) fn needed(
    context: &Context,
    rules: &Rules,
    waits: &[(usize, Waits)],
    needs: &mut Vec<Need>,
) -> Vec<(usize, Padding)> {
    let check = run(context, rules, waits);
    needs.extend(check.needs.finish());
    let mut paddings = check.paddings.finish();
    paddings.extend(waits.iter().map(|&(at, waits)| (at, Padding::of_waits(waits))));
    if let Some(need) = entry::needed(context) {
        paddings.push((need.at, need.padding));
        needs.push(need);
    }
    paddings.sort_by_key(|&(at, _)| at);
    let merge = |same: &[(usize, Padding)]| (same[0].0, same.iter().fold(Padding::NONE, |all, it| all.or(it.1)));
    paddings.chunk_by(|a, b| a.0 == b.0).map(merge).collect()
}

impl Analysis for HazardCheck<'_> {
    type State = State;

    fn pass(&mut self, id: NodeId, state: &mut State) {
        let (body, node) = (self.context.body, self.context.body.paths.node(id));
        self.found.start_pass(id);
        self.paddings.start_pass(id);
        self.needs.start_pass(id);
        let mut waits = &self.waits[self.waits.partition_point(|&(at, _)| at < node.steps.start)..];
        for index in node.steps.clone() {
            if let [(at, wait), rest @ ..] = waits
                && *at == index
            {
                self.model.pad(state, Padding::of_waits(*wait), true);
                waits = rest;
            }
            let (step, ending) =
                (body.step(index), if index + 1 == node.steps.end { node.ending } else { Ending::Plain });
            let is_lost = step.is_none() || ending == Ending::Lost;
            let assumes_worst =
                is_lost && self.context.is_inserting() && self.context.wants(RuleName::UNCHECKED, Class::Usual, index);
            if !state.open.is_empty() {
                let foreign = match ending {
                    _ if assumes_worst => RuleSet::MAX,
                    Ending::Call | Ending::Return | Ending::TailCall if self.context.is_inserting() => self.long,
                    _ => 0,
                };
                self.consume(state, index, step, foreign);
            }
            match step {
                Some(step) => {
                    if !state.open.is_empty() {
                        self.model.pass(&mut state.open, step);
                    }
                    self.model.produce(state, step);
                }
                None => self.model.elapse(&mut state.open, Elapsed { wait_states: 1, ..Elapsed::default() }, 0),
            }
            if assumes_worst {
                *state = State { open: vec![Open::unknown(self.model.relevant)], history: !0 };
            }
        }
        let is_compiled = body.follows_convention || body.function.role == Role::Kernel || self.context.is_inserting();
        match node.ending {
            Ending::Call if is_compiled => *state = self.model.across_call(),
            Ending::Call | Ending::Lost if !self.context.is_inserting() => *state = State::default(),
            _ => {}
        }
    }

    fn merge(&self, known: &mut State, arriving: &State) -> bool {
        known.merge(arriving)
    }

    fn enter(&self, state: &mut State) {
        subroutines::enter(state);
    }

    fn resume(&self, callee: SubroutineId, outside: &State, inside: &State) -> State {
        self.subroutines.resume(callee, outside, inside)
    }
}

impl HazardCheck<'_> {
    /// Notes the rules that a step breaks, and goes on as if it had been mended, so that one mistake is one finding.
    /// The `foreign` rules must be over before code that is out of sight.
    #[inline]
    fn consume(&mut self, state: &mut State, index: usize, step: Option<Step>, foreign: RuleSet) {
        if let Some(step) = step {
            self.model.breaches(&state.open, step, &mut self.breaches);
        }
        if foreign != 0 {
            self.model.all_breaches(&state.open, foreign, &mut self.breaches);
        }
        let members = step.map_or(0..0, |step| self.context.runs.led_by(step));
        if self.breaches.is_empty() && members.is_empty() {
            return;
        }
        let mut padding = self.mend(index, index, &mut [state]);
        // What a later part of a run needs of earlier producers, it gets in front of the run.
        let mut ahead = State { open: if members.is_empty() { Vec::new() } else { state.open.clone() }, history: 0 };
        for (before, member) in self.context.body.steps(index..members.end).zip(self.context.body.steps(members)) {
            self.model.pass(&mut ahead.open, before);
            self.model.breaches(&ahead.open, member, &mut self.breaches);
            self.breaches.retain(|breach| breach.padding.own_wait.is_none());
            padding = padding.then(self.mend(member.index, index, &mut [state, &mut ahead]));
        }
        if padding != Padding::NONE && self.context.is_inserting() {
            self.paddings.push((index, padding));
        }
    }

    /// Takes the breaches of step `site`, and returns the padding for them.
    fn mend(&mut self, site: usize, at: usize, states: &mut [&mut State]) -> Padding {
        let (context, mut padding) = (self.context, Padding::NONE);
        let has_known = self.breaches.iter().any(|breach| breach.producer.is_some());
        for breach in self.breaches.drain(..) {
            if !context.is_inserting() && (breach.producer.is_some() || !has_known) {
                self.found.push(Found { site, at, breach });
            }
            if !context.is_inserting() || context.wants(breach.rule.name, Class::Usual, site) {
                padding = padding.or(breach.padding);
                if context.explains {
                    self.needs.push(need(context.body, at, breach));
                }
            }
        }
        let padding = padding.shortened();
        if padding != Padding::NONE {
            states.iter_mut().for_each(|state| self.model.pad(state, padding, false));
        }
        padding
    }
}

fn need(body: &Body, at: usize, breach: Breach) -> Need {
    let subject = match breach.producer {
        // It is for all the stores so far, and not only for the ones that are still followed.
        _ if breach.padding.has(Filler::WriteBack) => Subject::Words("what stores have left in the scalar cache"),
        Some(index) => Subject::Step(index),
        None => Subject::unknown(body),
    };
    Need { at, padding: breach.padding, subject, rule: Some(breach.rule.name) }
}

fn describe(context: &Context, Found { site, at, breach }: Found) -> Finding {
    let (body, Breach { rule, producer, places, is_read, padding }) = (context.body, breach);
    let class = rule.class(context.replays);
    let Some(producer) = producer else {
        let message = "too many hazards may be open here to tell whether this needs padding";
        return context.padded(context.finding(RuleName::UNCHECKED, site, message).of_class(class), site, at, padding);
    };
    let [first, second] = [producer, site].map(|index| body.step(index).map_or("", |it| it.mnemonic()));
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
    let (before, after) = match rule.gap {
        Gap::WaitStates(_) | Gap::Passes(_) => {
            (format!("needs {}: ", plural(padding.wait_states, "more wait state")), "")
        }
        Gap::Valus(_) | Gap::Shadow(..) => (format!("needs {}: ", plural(padding.valus, "more VALU instruction")), ""),
        Gap::Break => (String::new(), " to end the run of memory instructions, or build for `xnack-`"),
        _ => (String::new(), ""),
    };
    let finding = context.finding(rule.name, site, message).of_class(class).advising(&before);
    context.padded(finding, site, at, padding).advising(after).because(context.site(producer), "the hazard starts here")
}
