//! The macro calls, repeats and includes that led to a place.

use super::files::Files;
use crate::place::{Place, Position, StepId};
use crate::text::show;
use gcn_diagnostic::{Note, NoteKind};

/// Why a frame of input was entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cause<'a> {
    Include,
    Macro(&'a [u8]),
    Repeat,
}

struct Step<'a> {
    cause: Cause<'a>,
    position: Position,
    outer: Option<StepId>,
}

/// The calls and includes that some [`Place`] refers to. The others leave no record.
#[derive(Default)]
pub(crate) struct Trails<'a>(Vec<Step<'a>>);

/// How many steps are shown at each end of a long trail.
const SHOWN_STEPS: usize = 5;

impl<'a> Trails<'a> {
    pub(super) fn add(&mut self, cause: Cause<'a>, position: Position, outer: Option<StepId>) -> StepId {
        self.0.push(Step { cause, position, outer });
        StepId(self.0.len() as u32 - 1)
    }

    pub fn all(&self) -> impl Iterator<Item = (Position, Option<StepId>)> {
        self.0.iter().map(|step| (step.position, step.outer))
    }

    /// Innermost first.
    pub fn steps(&self, place: Place) -> impl Iterator<Item = (Cause<'a>, Position)> {
        let step = |id: Option<StepId>| id.map(|id| &self.0[id.0 as usize]);
        std::iter::successors(step(place.trail), move |inner| step(inner.outer)).map(|step| (step.cause, step.position))
    }

    pub fn notes(&self, place: Place, files: &Files) -> Vec<Note> {
        let mut steps: Vec<_> = self.steps(place).collect();
        steps.dedup();
        let hidden = SHOWN_STEPS..steps.len().saturating_sub(SHOWN_STEPS);
        let shown = steps.iter().enumerate().filter(|(index, _)| !hidden.contains(index));
        let note = |(index, &(cause, position))| {
            let (kind, mut message) = match cause {
                Cause::Include => (NoteKind::Include, "in the file included here".to_owned()),
                Cause::Macro(name) => (NoteKind::MacroCall, format!("in this call of `{}`", show(name))),
                Cause::Repeat => (NoteKind::Repeat, "in this repeat".to_owned()),
            };
            if index == hidden.end && !hidden.is_empty() {
                message += &format!(", through {} more steps", hidden.len());
            }
            Note::new(message, files.location(position, None)).of_kind(kind)
        };
        shown.map(note).collect()
    }
}
