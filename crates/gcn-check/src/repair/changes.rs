//! Turns padding into edits, with those that keep `s_clause` and `s_delay_alu` right around it.

use super::delays::{Delay, LONGEST_SKIP, Referent, SIGHT};
use super::padding::Padding;
use super::runs::{Runs, block_around, clause_members, clause_of};
use crate::report::finding::Edit;
use gcn_flow::{Body, Kinds, Step};
use std::collections::BTreeMap;

/// What happens at one step.
#[derive(Default)]
struct Change {
    before: Vec<String>,
    instead: Option<Vec<String>>,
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

impl<'c> Changes<'c> {
    pub fn replacing(body: &'c Body<'c>, index: usize, instructions: impl IntoIterator<Item = String>) -> Changes<'c> {
        let mut changes = Changes { body, by_step: BTreeMap::new() };
        changes.replace(index, instructions);
        changes.keep_delays();
        changes
    }

    /// `paddings` are in order, with one for each step.
    pub fn padding(body: &'c Body<'c>, runs: &Runs, paddings: &[(usize, Padding)]) -> Changes<'c> {
        let mut changes = Changes { body, by_step: BTreeMap::new() };
        let mut broken = Vec::new();
        for &(index, padding) in paddings {
            if let Some((count, text)) =
                padding.own_wait.zip(body.placed(index).text().filter(|_| padding.own_wait.is_some()))
            {
                let lower = |word: &str| match word.split_once("vdst:") {
                    Some((name, _)) => format!("{name}vdst:{count}"),
                    None => word.to_owned(),
                };
                changes.replace(index, [text.split(' ').map(lower).collect::<Vec<_>>().join(" ")]);
            }
            let lines = padding.instructions(body.processor());
            if lines.is_empty() {
                continue;
            }
            broken.extend(runs.clause_over(index));
            changes.by_step.entry(step_to_pad(body, runs, index)).or_default().before.extend(lines);
        }
        broken.dedup();
        broken.into_iter().filter_map(|index| body.step(index)).for_each(|clause| changes.split(clause));
        changes.keep_delays();
        changes
    }

    fn replace(&mut self, index: usize, instructions: impl IntoIterator<Item = String>) {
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
            self.by_step.entry(start).or_default().before.extend(clause_of(end - start, clause).filter(|_| can_lead));
        }
    }

    /// The instructions that come in after step `first` and up to step `last`.
    fn inserted(&self, first: usize, last: usize) -> impl Iterator<Item = &String> {
        self.by_step.range(first + 1..last.max(first) + 1).flat_map(|(_, change)| &change.before)
    }

    /// A delay that pointed at its producer goes on doing so.
    fn keep_delays(&mut self) {
        let body = self.body;
        let (mut delays, mut next) = (Vec::new(), 0);
        for (&index, change) in self.by_step.iter().filter(|_| body.has(Kinds::DELAY)) {
            let reach = if change.before.iter().any(|line| line.starts_with("v_")) { SIGHT } else { 0 };
            let nearby = index.saturating_sub(2 * LONGEST_SKIP).max(next)..index + reach;
            next = next.max(nearby.end);
            delays.extend(nearby.filter(|&it| body.kinds(it).contains(Kinds::DELAY)).filter_map(|it| body.step(it)));
        }
        for step in delays {
            let old = Delay::of(step, body);
            let mut new = old;
            let [first, second] = old.dependencies;
            let deleted =
                self.by_step.range(first.consumer..second.consumer).filter(|(_, it)| it.instead == Some(Vec::new()));
            let skip =
                (old.skip + self.inserted(first.consumer, second.consumer).count()).saturating_sub(deleted.count());
            if skip != old.skip && second.code != 0 && second.referent(body) != Referent::Unrelated {
                new.skip = skip;
            }
            let is_valu = |line: &&String| line.starts_with("v_");
            for dependency in &mut new.dependencies {
                if self.inserted(dependency.consumer.saturating_sub(SIGHT), dependency.consumer).any(|it| is_valu(&it))
                    && let Referent::Producer(producer) = dependency.referent(body)
                {
                    *dependency =
                        dependency.further(self.inserted(producer, dependency.consumer).filter(is_valu).count());
                }
            }
            if new != old && self.by_step.get(&step.index).is_none_or(|change| change.instead.is_none()) {
                self.replace(step.index, new.instruction());
            }
        }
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
