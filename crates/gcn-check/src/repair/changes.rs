//! Turns padding into edits, with those that keep `s_clause` and `s_delay_alu` right around it.

use super::delays::{Delay, LONGEST_SKIP, Referent, SIGHT};
use super::padding::Padding;
use super::runs::{Runs, block_around, clause_members, clause_of};
use crate::report::finding::Edit;
use gcn_flow::{Body, Kinds, Step};
use gcn_isa::{Instruction, Name, Unbuildable, Unit};
use std::collections::BTreeMap;

/// What happens at one step.
#[derive(Default)]
struct Change {
    before: Vec<Instruction>,
    instead: Option<Vec<Instruction>>,
}

pub(crate) struct Changes<'c> {
    body: &'c Body<'c>,
    by_step: BTreeMap<usize, Change>,
}

/// The step that the padding for step `index` goes in front of. A delay is for the instruction right after it.
pub(super) fn step_to_pad(body: &Body, runs: &Runs, index: usize) -> usize {
    let follows_delay =
        index > 0 && body.kinds(index - 1).contains(Kinds::DELAY) && block_around(body, index).start < index;
    index - usize::from(follows_delay && runs.clause_over(index).is_none())
}

/// A direct LDS load, with another limit on the VALU instructions that are outstanding.
fn with_own_wait(load: Step, count: u8) -> Result<Instruction, Unbuildable> {
    let changed =
        [Name::WaitVdst, Name::WaitVaVdst].into_iter().find_map(|name| load.instruction.with_field(name, count.into()));
    changed.ok_or(Unbuildable { op: load.op(), processor: load.instruction.target().processor() })
}

fn is_valu(instruction: &Instruction) -> bool {
    instruction.unit() == Unit::Valu
}

impl<'c> Changes<'c> {
    pub fn replacing(
        body: &'c Body<'c>,
        index: usize,
        instructions: impl IntoIterator<Item = Instruction>,
    ) -> Changes<'c> {
        let mut changes = Changes { body, by_step: BTreeMap::new() };
        changes.replace(index, instructions);
        changes.keep_delays();
        changes
    }

    /// `paddings` are in order, with one for each step.
    pub fn padding(body: &'c Body<'c>, runs: &Runs, paddings: &[(usize, Padding)]) -> Result<Changes<'c>, Unbuildable> {
        let mut changes = Changes { body, by_step: BTreeMap::new() };
        let mut broken = Vec::new();
        for &(index, padding) in paddings {
            if let Some(count) = padding.own_wait
                && let Some(load) = body.step(index)
            {
                changes.replace(index, [with_own_wait(load, count)?]);
            }
            let instructions = padding.instructions(body.function.target)?;
            if instructions.is_empty() {
                continue;
            }
            broken.extend(runs.clause_over(index));
            changes.by_step.entry(step_to_pad(body, runs, index)).or_default().before.extend(instructions);
        }
        broken.dedup();
        for clause in broken.into_iter().filter_map(|index| body.step(index)) {
            changes.split(clause);
        }
        changes.keep_delays();
        Ok(changes)
    }

    fn replace(&mut self, index: usize, instructions: impl IntoIterator<Item = Instruction>) {
        self.by_step.entry(index).or_default().instead = Some(instructions.into_iter().collect());
    }

    /// Makes a clause of each part that the insertions leave.
    fn split(&mut self, clause: Step) {
        let members = clause_members(clause);
        let cuts = self.by_step.range(members.clone()).filter(|(_, it)| !it.before.is_empty()).map(|(&index, _)| index);
        let bounds: Vec<_> = cuts.chain([members.end]).collect();
        self.replace(clause.index, clause_of(bounds[0] - members.start, clause));
        for &[start, end] in bounds.array_windows() {
            let can_lead = !self.body.kinds(start).intersects(Kinds::CONTROL | Kinds::SALU);
            if can_lead {
                self.by_step.entry(start).or_default().before.extend(clause_of(end - start, clause));
            }
        }
    }

    /// The instructions that come in after step `first` and up to step `last`.
    fn inserted(&self, first: usize, last: usize) -> impl Iterator<Item = &Instruction> {
        self.by_step.range(first + 1..last.max(first) + 1).flat_map(|(_, change)| &change.before)
    }

    /// A delay that pointed at its producer goes on doing so.
    fn keep_delays(&mut self) {
        if !self.body.has(Kinds::DELAY) {
            return;
        }
        for step in self.delays_nearby() {
            let old = Delay::of(step, self.body);
            let new = self.adjusted(old);
            let is_replaced = self.by_step.get(&step.index).is_some_and(|change| change.instead.is_some());
            if new != old && !is_replaced {
                self.replace(step.index, new.instruction(self.body.function.target));
            }
        }
    }

    /// Those that may count across a change.
    fn delays_nearby(&self) -> Vec<Step<'c>> {
        let body = self.body;
        let mut delays = Vec::new();
        let mut next = 0;
        for (&index, change) in &self.by_step {
            let reach = if change.before.iter().any(is_valu) { SIGHT } else { 0 };
            let nearby = index.saturating_sub(2 * LONGEST_SKIP).max(next)..index + reach;
            next = next.max(nearby.end);
            delays.extend(nearby.filter(|&it| body.kinds(it).contains(Kinds::DELAY)).filter_map(|it| body.step(it)));
        }
        delays
    }

    /// With the same producers and consumers after the changes.
    fn adjusted(&self, old: Delay) -> Delay {
        let mut new = old;
        let [first, second] = old.dependencies;
        let between = self.by_step.range(first.consumer..second.consumer);
        let deleted = between.filter(|(_, change)| change.instead.as_ref().is_some_and(Vec::is_empty)).count();
        let skip = (old.skip + self.inserted(first.consumer, second.consumer).count()).saturating_sub(deleted);
        if skip != old.skip && second.code != 0 && second.referent(self.body) != Referent::Unrelated {
            new.skip = skip;
        }
        for dependency in &mut new.dependencies {
            let consumer = dependency.consumer;
            let valus_since = |step| self.inserted(step, consumer).filter(|it| is_valu(it)).count();
            if valus_since(consumer.saturating_sub(SIGHT)) > 0
                && let Referent::Producer(producer) = dependency.referent(self.body)
            {
                *dependency = dependency.further(valus_since(producer));
            }
        }
        new
    }

    /// In the order of their steps, each with its step.
    pub fn into_edits(self) -> impl Iterator<Item = (usize, Edit)> + use<'c> {
        self.by_step.into_iter().flat_map(move |(index, Change { before, instead })| {
            let at = self.body.address(index);
            let insertion = (!before.is_empty()).then_some(Edit::Insert { before: at, instructions: before });
            let edits = insertion.into_iter().chain(instead.map(|instructions| Edit::Replace { at, instructions }));
            edits.map(move |edit| (index, edit))
        })
    }
}
