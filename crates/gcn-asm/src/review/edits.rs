//! The checker's edits of an object, as edits of the source.

use super::Review;
use crate::assembler::Reading;
use crate::input::{Cause, Statement};
use crate::place::Place;
use gcn_check::{Edit, Finding};
use gcn_diagnostic::{Diagnostic, TextEdit};
use gcn_flow::Address;

/// Which lines an edit may change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Those that are read once.
    Plain,
    /// Those of macros and repeats too, and so all their expansions.
    Bodies,
}

/// `None` if it is out of reach.
fn statement<'r>(reading: &'r Reading, place: Place, reach: Reach) -> Option<Statement<'r>> {
    let input = &reading.reader.input;
    if reach == Reach::Plain && input.causes(place).any(|cause| cause != Cause::Include) {
        return None;
    }
    Some(Statement::at(input.files(), place.position))
}

impl Review<'_> {
    /// Leaves only the edits that move nothing which must stay.
    pub(super) fn withhold_edits(&self, reading: &mut Reading, findings: &mut [Finding], code: &gcn_flow::Program) {
        let Reading { program, kernels, recovery, .. } = reading;
        crate::edit::withhold_edits(findings, program, &kernels.launches, recovery, self.anchors, code);
    }

    /// `near` are the addresses of the finding, among which is that of any launch record that it is about.
    pub(super) fn text_edit(
        &self,
        reading: &Reading,
        edit: &Edit,
        mut near: impl Iterator<Item = Address>,
        reach: Reach,
    ) -> Option<Vec<TextEdit>> {
        let sections = &reading.program.sections;
        match edit {
            Edit::Insert { before, instructions } => {
                let record = self.anchors.opening_at(sections, *before)?.record;
                let statement = statement(reading, record.place, reach)?;
                if reading.program.labelled_reads.contains(&record.point) {
                    statement.insert_before_labels(instructions)
                } else {
                    statement.insert(instructions)
                }
            }
            Edit::Replace { at, instructions } => {
                let anchor = self.anchors.at(sections, *at).filter(|anchor| anchor.inserted.is_none())?;
                let named: Vec<_> =
                    instructions.iter().map(|text| self.with_names(reading, text, [Some(*at), None])).collect();
                statement(reading, anchor.record.place, reach)?.replace(&named)
            }
            Edit::SetField { field, value, .. } => {
                let launch = near.find_map(|at| reading.kernels.launches.at(sections, at))?;
                let line = [format!("{field}{} {value}", if launch.has_descriptor_fields() { "" } else { " =" })];
                match launch.stated_at(field) {
                    Some(place) => statement(reading, place, Reach::Plain)?.replace(&line),
                    None => statement(reading, launch.first_stated()?, Reach::Plain)?.insert(&line),
                }
            }
            _ => None,
        }
    }

    /// What an insertion does, at its line.
    pub fn describe(&self, reading: &Reading, edit: &Edit) -> Option<Diagnostic> {
        let (at, message) = match edit {
            Edit::Insert { before, instructions } => {
                (before, format!("`{}` is needed in front of this", instructions.join("` and `")))
            }
            Edit::Replace { at, instructions } if instructions.is_empty() => (at, "this must go".to_owned()),
            Edit::Replace { at, instructions } => (at, format!("this must become `{}`", instructions.join("` and `"))),
            _ => return None,
        };
        let (input, place) = (&reading.reader.input, self.place(reading, *at)?);
        let mut diagnostic = Diagnostic::warning(message).at(input.location(place)).with_notes(input.trail(place));
        diagnostic.edits = self.text_edit(reading, edit, std::iter::empty(), Reach::Plain).unwrap_or_default();
        Some(diagnostic)
    }
}
