//! What was inserted, as the edits of the source's text that do the same. They hold only all together.

use crate::edit::{Change, Distances, Leeway, Literal, Sums, raised};
use crate::input::Input;
use crate::program::Program;
use gcn_diagnostic::{Diagnostic, TextEdit};
use std::collections::BTreeMap;

pub(super) struct Described {
    pub diagnostic: Diagnostic,
    pub change: Option<Change>,
}

/// Adds the addends that must follow. An edit whose addends cannot be written is left to the author.
pub(super) fn with_addends(
    described: Vec<Described>,
    sums: &Sums,
    distances: &Distances,
    program: &Program,
    input: &Input,
) -> Vec<Diagnostic> {
    let sections = &program.sections;
    let leeway = Leeway::of(distances, program);
    let mut diagnostics = Vec::new();
    let mut raises = BTreeMap::<usize, i64>::new();
    for Described { mut diagnostic, change } in described {
        if let (Some(change), Some(edit)) = (change, diagnostic.edits.first()) {
            let disturbed = sums.disturbed_by(&change);
            // What is inserted has been measured in the object. But there, nothing is deleted.
            if change.growth < 0 && !leeway.allows(&change, sections) {
                diagnostic.edits.clear();
                diagnostic.message += ", but the code counts on a distance that this would change";
            } else if disturbed
                .iter()
                .all(|&(position, _)| allows(&sums.literals[position], &change, edit, program, input))
            {
                for (position, raise) in disturbed {
                    *raises.entry(position).or_default() += raise;
                }
            } else {
                diagnostic.edits.clear();
                diagnostic.message += ", and the addends of the sum that it lies in must follow";
            }
        }
        diagnostics.push(diagnostic);
    }
    for (position, raise) in raises {
        let literal = &sums.literals[position];
        if literal.can_follow && raise != 0 {
            diagnostics.extend(raising(literal, raise, input));
        }
    }
    diagnostics
}

/// Whether a literal stays right after an edit, by itself or by an edit of its own in the same file.
fn allows(literal: &Literal, change: &Change, edit: &TextEdit, program: &Program, input: &Input) -> bool {
    let is_verified = change.growth > 0;
    if !literal.can_follow {
        return is_verified;
    }
    // A number that was measured by labels would shrink by itself.
    let may_be_measured = !is_verified && !program.sections.pins().is_empty();
    !may_be_measured && raising(literal, 0, input).is_some_and(|it| it.edits[0].file == edit.file)
}

/// `None` unless the operand stands in the source as it was read, and is read once.
fn raising(literal: &Literal, raise: i64, input: &Input) -> Option<Diagnostic> {
    let place = literal.place;
    if place.trail.is_some() || input.is_preprocessed(place.position) {
        return None;
    }
    let (start, end) = place.span?;
    let line = input.files().whole_line(place.position);
    let span = start as usize..end as usize;
    let text = String::from_utf8(raised(line.get(span.clone())?, raise)).ok()?;
    let edit = input.files().edit(place.position, span, text.clone())?;
    let mut diagnostic = Diagnostic::warning(format!("this must become `{text}`")).at(input.location(place));
    diagnostic.edits.push(edit);
    Some(diagnostic)
}
