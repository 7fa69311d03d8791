//! The checker's edits of an object, as edits of the source.

use super::names::with_names;
use crate::draft::SourceMap;
use crate::input::{Cause, Input, Statement};
use crate::place::Place;
use gcn_check::{Edit, quoted};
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
fn statement<'r>(input: &'r Input, place: Place, reach: Reach) -> Option<Statement<'r>> {
    if reach == Reach::Plain && input.causes(place).any(|cause| cause != Cause::Include) {
        return None;
    }
    Some(Statement::at(input.files(), place.position))
}

/// There are none unless all can be written. `near` are the addresses of the finding, among which is that of any launch
/// record that it is about.
pub(super) fn text_edits(
    map: SourceMap,
    input: &Input,
    edits: &[Edit],
    near: &[Address],
    reach: Reach,
) -> Vec<TextEdit> {
    let each = edits.iter().map(|edit| text_edit(map, input, edit, near, reach));
    each.collect::<Option<Vec<_>>>().unwrap_or_default().concat()
}

fn text_edit(map: SourceMap, input: &Input, edit: &Edit, near: &[Address], reach: Reach) -> Option<Vec<TextEdit>> {
    let sections = &map.program.sections;
    match edit {
        Edit::Insert { before, instructions } => {
            let record = map.anchors.opening_at(sections, *before)?.record;
            let statement = statement(input, record.place, reach)?;
            let lines: Vec<_> = instructions.iter().map(ToString::to_string).collect();
            if map.program.labelled_reads.contains(&record.point) {
                statement.insert_before_labels(&lines)
            } else {
                statement.insert(&lines)
            }
        }
        Edit::Replace { at, instructions } => {
            let anchor = map.anchors.at(sections, *at).filter(|anchor| anchor.inserted.is_none())?;
            let named: Vec<_> = instructions.iter().map(|it| with_names(map, &it.to_string(), &[*at])).collect();
            statement(input, anchor.record.place, reach)?.replace(&named)
        }
        Edit::SetField { field, value, .. } => {
            let launch = near.iter().find_map(|&at| map.launch_at(at))?;
            let line = [format!("{field}{} {value}", if launch.has_descriptor_fields() { "" } else { " =" })];
            match launch.stated_at(field) {
                Some(place) => statement(input, place, Reach::Plain)?.replace(&line),
                None => statement(input, launch.first_stated()?, Reach::Plain)?.insert(&line),
            }
        }
        _ => None,
    }
}

/// What an insertion does, at its line.
pub(crate) fn describe_edit(map: SourceMap, input: &Input, edit: &Edit) -> Option<Diagnostic> {
    let (at, message) = match edit {
        Edit::Insert { before, instructions } => {
            (before, format!("{} is needed in front of this", quoted(instructions, " and ")))
        }
        Edit::Replace { at, instructions } if instructions.is_empty() => (at, "this must go".to_owned()),
        Edit::Replace { at, instructions } => (at, format!("this must become {}", quoted(instructions, " and "))),
        _ => return None,
    };
    let place = map.place(*at)?;
    let mut diagnostic = Diagnostic::warning(message).at(input.location(place)).with_notes(input.trail(place));
    diagnostic.edits = text_edit(map, input, edit, &[], Reach::Plain).unwrap_or_default();
    Some(diagnostic)
}
