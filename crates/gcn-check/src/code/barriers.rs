//! Waits for a split barrier that nothing has signalled.

use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::rules::policy::Class;
use crate::setting::context::Context;
use crate::setting::tables::Notes;
use gcn_flow::{Analysis, Body, Ending, Kinds, NodeId, Step, solve};
use gcn_isa::{BarrierStep, Family, Generation, OperandValue};
use std::collections::BTreeMap;

const BARRIER_SIGNAL: RuleName = RuleName("barrier-signal");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Barrier {
    /// Each wave signals it.
    Workgroup,
    /// One wave of each workgroup signals it.
    Cluster,
    /// Any waves may signal it, for others to wait.
    Named,
}

impl Barrier {
    /// `None` for those of the trap handler, and for the one that is no barrier.
    fn of(step: Step) -> Option<Barrier> {
        let OperandValue::Immediate(number) = step.instruction.operands().next()?.value else {
            return Some(Barrier::Named);
        };
        match number as i16 {
            -1 => Some(Barrier::Workgroup),
            -3 => Some(Barrier::Cluster),
            1.. => Some(Barrier::Named),
            _ => None,
        }
    }
}

fn is_wait(step: Step) -> bool {
    step.family() == Family::Barrier(BarrierStep::Wait)
}

/// Of one barrier. Each says that some path is so.
#[derive(Clone, Copy, PartialEq, Eq)]
struct State {
    /// A signal has come since the last wait.
    is_signalled: bool,
    is_unsignalled: bool,
    /// The wave has not come to any half of the barrier yet.
    is_untouched: bool,
    /// The first half that it came to was a signal, and no wait has followed.
    has_first_signal: bool,
}

impl State {
    const START: State =
        State { is_signalled: false, is_unsignalled: true, is_untouched: true, has_first_signal: false };
    const UNKNOWN: State =
        State { is_signalled: true, is_unsignalled: false, is_untouched: false, has_first_signal: true };
}

struct Signals<'b> {
    body: &'b Body<'b>,
    barrier: Barrier,
    /// Each wait with the state that it comes to.
    waits: Notes<(usize, State)>,
}

impl Analysis for Signals<'_> {
    type State = State;

    fn pass(&mut self, id: NodeId, state: &mut State) {
        let node = self.body.paths.node(id);
        self.waits.start_pass(id);
        for index in node.steps.clone().filter(|&index| self.body.kinds(index).contains(Kinds::BARRIER)) {
            let Some(step) = self.body.step(index) else { continue };
            if Barrier::of(step) != Some(self.barrier) {
                continue;
            }
            if is_wait(step) {
                self.waits.push((index, *state));
                *state = State { is_untouched: false, ..State::START };
            } else {
                *state = State { has_first_signal: state.has_first_signal || state.is_untouched, ..State::UNKNOWN };
            }
        }
        if node.ending != Ending::Plain {
            *state = State::UNKNOWN;
        }
    }

    fn merge(&self, known: &mut State, arriving: &State) -> bool {
        let before = *known;
        known.is_signalled |= arriving.is_signalled;
        known.is_unsignalled |= arriving.is_unsignalled;
        known.is_untouched |= arriving.is_untouched;
        known.has_first_signal |= arriving.has_first_signal;
        *known != before
    }
}

pub(crate) fn check(context: &Context) -> Vec<Finding> {
    let body = context.body;
    let is_split = body.processor().generation() >= Generation::Gfx12;
    if !is_split || !body.has(Kinds::BARRIER) || !body.knows_all_ways_in() || !context.may_want(BARRIER_SIGNAL) {
        return Vec::new();
    }
    let halves: Vec<_> = body.covered_steps().filter(|step| step.is(Kinds::BARRIER)).collect();
    let mut findings = Vec::new();
    for barrier in [Barrier::Workgroup, Barrier::Cluster, Barrier::Named] {
        let own: Vec<_> = halves.iter().copied().filter(|&step| Barrier::of(step) == Some(barrier)).collect();
        // A workgroup of one wave takes its barriers for no-ops.
        let is_ignored = barrier != Barrier::Cluster && context.is_one_wave();
        if own.is_empty() || is_ignored {
            continue;
        }
        let lone_waits =
            if barrier == Barrier::Named { never_signalled(context, &own) } else { unsignalled(context, barrier) };
        for (index, class) in lone_waits {
            let message = match class {
                Class::Usual => "this waits for a barrier that has not been signalled, so the wave never goes on",
                _ => "on some path this waits for a barrier that the wave has not signalled",
            };
            let advice = match barrier {
                Barrier::Workgroup => "put `s_barrier_signal -1` before it",
                Barrier::Cluster => "let one wave of each workgroup run `s_barrier_signal -3` before it",
                Barrier::Named => "signal the barrier with `s_barrier_signal`",
            };
            findings.push(context.finding(BARRIER_SIGNAL, index, message).of_class(class).advising(advice));
        }
    }
    findings
}

/// The waits among `halves`, if the kernel has no signal for them anywhere.
fn never_signalled(context: &Context, halves: &[Step]) -> BTreeMap<usize, Class> {
    let is_all_known = context.kernel.is_some() && context.body.paths.nodes.iter().all(|it| it.ending == Ending::Plain);
    if !is_all_known || !halves.iter().all(|&step| is_wait(step)) {
        return BTreeMap::new();
    }
    halves.iter().map(|step| (step.index, Class::Usual)).collect()
}

fn unsignalled(context: &Context, barrier: Barrier) -> BTreeMap<usize, Class> {
    let paths = &context.body.paths;
    let start = if context.kernel.is_some() { State::START } else { State::UNKNOWN };
    let mut signals = Signals { body: context.body, barrier, waits: Notes::new(paths) };
    solve(paths, &mut signals, paths.entries.iter().map(|&root| (root, start)));
    // A step can be in several nodes.
    let mut waits = BTreeMap::new();
    for (index, state) in std::mem::replace(&mut signals.waits, Notes::new(paths)).finish() {
        signals.merge(waits.entry(index).or_insert(state), &state);
    }
    // Before a later wait, this one may have taken the first signal.
    let mut steps = paths.nodes.iter().flat_map(|node| context.body.steps(node.steps.clone()));
    let first_wait = steps.find(|&step| step.is(Kinds::BARRIER) && is_wait(step)).map(|step| step.index);
    let mut lone = BTreeMap::new();
    for (index, state) in waits {
        let hangs_at_first = state.is_untouched && !state.has_first_signal && barrier == Barrier::Workgroup;
        let is_first_to_hang = hangs_at_first && first_wait == Some(index);
        if !state.is_signalled || is_first_to_hang {
            lone.insert(index, Class::Usual);
        } else if state.is_unsignalled && barrier == Barrier::Workgroup {
            lone.insert(index, Class::Strict);
        }
    }
    lone
}
