//! The operations that one wait is for.

use super::model::Model;
use super::state::{Issuer, Pending, State};
use super::subroutines::{self, Subroutines};
use crate::setting::tables::ByForm;
use gcn_flow::{Address, Analysis, Ending, NodeId, Program, Reader, Step, SubroutineId, solve};
use gcn_isa::Waits;
use std::collections::BTreeSet;

/// The operations on a wait's counters that may be in flight when it is reached. `None` stands for those of a caller,
/// or of code that is not known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Awaited {
    /// Those that are done after it.
    pub done: BTreeSet<Option<Address>>,
    /// Those that, on some path, may not be.
    pub left: BTreeSet<Option<Address>>,
}

/// `None` if no wait is at `at`, or no path reaches it.
pub fn awaited(program: &Program, at: Address) -> Option<Awaited> {
    let (functions, forms) = (program.functions(), ByForm::default());
    let function = functions.iter().find(|function| function.contains(at))?;
    let body = Reader::new(program, &functions).body(function);
    let wait = body.step(body.step_at(at)?).filter(|step| *step.waits != Waits::NONE)?.index;
    let model = Model { follows_lds: false, ..Model::new(&body, &forms) };
    let entries = body.paths.entries.iter().map(|&root| (root, model.at_entry()));
    let seeds: Vec<_> = entries.chain(body.paths.hidden.iter().map(|&root| (root, State::new(&body.paths)))).collect();
    let mut watch = Watch { subroutines: Subroutines::new(&model), model, wait, found: None };
    solve(&body.paths, &mut watch, seeds);
    watch.found
}

struct Watch<'w> {
    model: Model<'w>,
    subroutines: Subroutines<'w>,
    wait: usize,
    found: Option<Awaited>,
}

impl Watch<'_> {
    fn wait(&mut self, state: &mut State, step: Step) {
        let model = &self.model;
        let on_its_counters = |state: &State| -> BTreeSet<_> {
            let is_counted = |it: &&Pending| step.waits.iter().any(|wait| wait.0 == it.queue.counter(model.processor));
            state.pending.iter().filter(is_counted).map(|it| Some(model.body.address(it.issuer.step()?))).collect()
        };
        let before = (step.index == self.wait).then(|| on_its_counters(state));
        model.wait(&mut state.pending, step.waits);
        if let Some(before) = before {
            let found = self.found.get_or_insert_default();
            found.left.extend(on_its_counters(state));
            found.done.extend(before);
            found.done.retain(|it| !found.left.contains(it));
        }
    }
}

impl Analysis for Watch<'_> {
    type State = State;

    fn pass(&mut self, id: NodeId, state: &mut State) {
        let (body, node) = (self.model.body, self.model.body.paths.node(id));
        for step in body.steps(node.steps.clone()) {
            let queues = self.model.traffic(step, state.is_expert).queues;
            if *step.waits != Waits::NONE {
                self.wait(state, step);
            }
            self.model.note_effects(state, step);
            // The checker keeps only the last of the operations that hold no register. Here each counts.
            let issuer = Issuer::Step(step.index as u32);
            if !queues.is_empty() {
                state.pending.retain_mut(|it| it.issuer != issuer && self.model.age(it, queues));
                queues.iter().for_each(|queue| state.push(Pending::new(issuer, queue, std::iter::empty())));
            }
        }
        if node.ending == Ending::Call {
            state.pending.clear();
        }
        state.sort();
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
