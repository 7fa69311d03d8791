//! How much of an `s_nop`, or of a wait that nothing needs as one, the hazards need.
//!
//! Each is judged with the earlier ones cut down and the later ones as they are, so all the answers hold together.

use super::model::{Model, Open, State};
use super::rule::Gap;
use super::selection::{Rules, select};
use super::subroutines::{self, Subroutines};
use gcn_flow::{Analysis, Body, Ending, NodeId, Step, SubroutineId, solve};
use std::collections::BTreeMap;

/// How many steps after a candidate are looked at, on all paths together.
const SIGHT: usize = 256;

struct Slack<'s> {
    model: Model<'s>,
    subroutines: Subroutines<'s>,
    is_candidate: &'s dyn Fn(Step) -> bool,
    least: BTreeMap<usize, Option<u8>>,
}

/// For each candidate that is reached, the wait states that it must give. `None` if it must stay as it is.
pub(crate) fn least_wait_states(
    body: &Body,
    rules: &Rules,
    is_candidate: &dyn Fn(Step) -> bool,
) -> BTreeMap<usize, Option<u8>> {
    let model = super::model(body, rules, true);
    let seeds = super::seeds(&model);
    let subroutines = Subroutines::new(&model, is_candidate);
    let mut slack = Slack { model, subroutines, is_candidate, least: BTreeMap::new() };
    solve(&body.paths, &mut slack, seeds);
    slack.least
}

impl Slack<'_> {
    fn least(&self, open: &[Open], node: NodeId, candidate: Step) -> Option<u8> {
        let (model, body) = (&self.model, self.model.body);
        let counted = select(&model.rules.list, |rule| matches!(rule.gap, Gap::WaitStates(_) | Gap::Passes(_)));
        let (cleared, mut open) = (model.cleared_by(open, candidate), open.to_vec());
        model.elapse(&mut open, Default::default(), !(counted | cleared));
        let (mut due, mut breaches, mut sight) = (vec![(node, candidate.index + 1, open)], Vec::new(), SIGHT);
        while let Some((node, start, mut open)) = due.pop() {
            for index in start..body.paths.node(node).steps.end {
                if open.is_empty() {
                    break;
                }
                let step = body.step(index).filter(|step| !step.skips_a_register())?;
                sight = sight.checked_sub(1)?;
                model.breaches(&open, step, &mut breaches);
                model.pass(&mut open, step);
            }
            if !open.is_empty() {
                sight = sight.checked_sub(1).filter(|_| body.paths.node(node).ending == Ending::Plain)?;
                let next = body.paths.successors(node).iter();
                if next.len() > SIGHT {
                    return None;
                }
                due.extend(next.map(|&(next, _)| (next, body.paths.node(next).steps.start, open.clone())));
            }
        }
        let needed = |breach: &super::model::Breach| Some(breach.padding.wait_states).filter(|&it| it > 0);
        breaches.iter().try_fold(0, |most, breach| Some(needed(breach)?.max(most)))
    }
}

impl Analysis for Slack<'_> {
    type State = State;

    fn pass(&mut self, id: NodeId, state: &mut State) {
        let (body, node) = (self.model.body, self.model.body.paths.node(id));
        for mut step in body.steps(node.steps.clone()) {
            if (self.is_candidate)(step) {
                let here = self.least(&state.open, id, step);
                let least = self.least.entry(step.index).or_insert(here);
                *least = least.zip(here).map(|(known, here)| known.max(here));
                step.wait_states = here.map_or(step.wait_states, |it| it.min(step.wait_states));
            }
            if step.wait_states > 0 {
                self.model.pass(&mut state.open, step);
                self.model.produce(state, step);
            }
        }
        if node.ending != Ending::Plain {
            *state = self.model.across_call();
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
