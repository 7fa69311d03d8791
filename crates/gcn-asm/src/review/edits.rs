//! The checker's edits of an object, as edits of the source.

use super::Review;
use crate::assembler::Reading;
use crate::input::Cause;
use crate::place::Place;
use crate::text::Cursor;
use gcn_check::Edit;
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

/// Puts `lines` in front of the statement at `place`, or in its stead. `None` if that is out of reach.
fn text_edit(reading: &Reading, place: Place, lines: &[String], replaces: bool, reach: Reach) -> Option<TextEdit> {
    let input = &reading.reader.input;
    if reach == Reach::Plain && input.causes(place).any(|cause| cause != Cause::Include) {
        return None;
    }
    let location = input.location(Place::from(place.position));
    let whole = input.files().line_text(place.position);
    // Labels stay in front, so that a branch to one runs what is inserted.
    let mut line = Cursor { text: whole, at: location.column as usize - 1 };
    let mut ahead = line.clone();
    while (!ahead.word().text.is_empty() || ahead.quoted().is_ok()) && ahead.eat(b':') {
        line.at = ahead.start();
    }
    let (start, end) = (line.at, location.column as usize - 1 + input.files().statement_length(place.position));
    let margin: String = whole.get(..start)?.iter().map(|&byte| if byte == b'\t' { '\t' } else { ' ' }).collect();
    let separator = format!("{}\n{margin}", if whole.ends_with(b"\r") { "\r" } else { "" });
    let text = lines.join(&separator) + if replaces { "" } else { &separator };
    let span = start..if replaces { end } else { start };
    Some(TextEdit::new(location.file, location.line, whole, span, text))
}

impl Review<'_> {
    /// `near` are the addresses of the finding, among which is that of any launch record that it is about.
    pub(super) fn text_edit(
        &self,
        reading: &Reading,
        edit: &Edit,
        mut near: impl Iterator<Item = Address>,
        reach: Reach,
    ) -> Option<TextEdit> {
        let sections = &reading.program.sections;
        match edit {
            Edit::Insert { before, instructions } => {
                text_edit(reading, self.anchors.opening_at(sections, *before)?.record.place, instructions, false, reach)
            }
            Edit::Replace { at, instructions } => {
                let anchor = self.anchors.at(sections, *at).filter(|anchor| anchor.inserted.is_none())?;
                let named: Vec<_> =
                    instructions.iter().map(|text| self.with_names(reading, text, [Some(*at), None])).collect();
                text_edit(reading, anchor.record.place, &named, true, reach)
            }
            Edit::SetField { field, value, .. } => {
                let launch = near.find_map(|at| reading.kernels.launches.at(sections, at))?;
                let line = [format!("{field}{} {value}", if launch.has_descriptor_fields() { "" } else { " =" })];
                match launch.stated_at(field) {
                    Some(place) => text_edit(reading, place, &line, true, Reach::Plain),
                    None => text_edit(reading, launch.first_stated()?, &line, false, Reach::Plain),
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
        diagnostic.edits.extend(self.text_edit(reading, edit, std::iter::empty(), Reach::Plain));
        Some(diagnostic)
    }
}
