//! A problem's remedy, as edits of the text that the author wrote.

use crate::input::{Files, Input, Statement};
use crate::place::{Place, Position, Span};
use crate::problem::{InputSite, Remedy};
use gcn_diagnostic::{Suggestion, TextEdit};
use gcn_isa::Respelling;

/// For a problem at `place`. There are none if it is not clear where the edits go.
pub(crate) fn of(remedy: &Remedy, input: &Input, place: Place) -> Vec<Suggestion> {
    match remedy {
        Remedy::Respell(Respelling { written, choices }) => {
            let Some((position, span)) = find_written(input, place, written.as_bytes()) else { return Vec::new() };
            let suggest = |choice: &String| {
                let edit = input.files().edit(position, span.clone(), choice.clone())?;
                Some(Suggestion::new(format!("Change to `{choice}`"), vec![edit]))
            };
            choices.iter().filter_map(suggest).collect()
        }
        Remedy::DeclareInput(name, site) => {
            let edits = declare_input(input.files(), name, *site);
            Vec::from_iter(edits.map(|edits| Suggestion::new(format!("Add `.input {name}`"), edits)))
        }
    }
}

/// Where the author wrote a word that was read at `place`. It may have come there as the argument of a macro.
fn find_written(input: &Input, place: Place, word: &[u8]) -> Option<(Position, Span)> {
    let occurrences = |position| Statement::at(input.files(), position).occurrences(word);
    if let Some((start, end)) = place.span {
        let is_blamed = |span: &Span| start as usize <= span.start && span.end <= end as usize;
        if let Some(span) = occurrences(place.position).into_iter().find(is_blamed) {
            return Some((place.position, span));
        }
    }
    let mut found = Vec::new();
    for position in [place.position].into_iter().chain(input.callers(place)) {
        found.extend(occurrences(position).into_iter().map(|span| (position, span)));
    }
    // A macro that calls itself has the same line many times.
    found.dedup();
    if found.len() == 1 { found.pop() } else { None }
}

fn declare_input(files: &Files, name: &str, site: InputSite) -> Option<Vec<TextEdit>> {
    match site {
        InputSite::InList(position) => Statement::at(files, position).append(&format!(", {name}")),
        InputSite::BelowHeader(position) => {
            Statement::after(files, position)?.insert_before_labels(&[format!(".input {name}")])
        }
    }
}
