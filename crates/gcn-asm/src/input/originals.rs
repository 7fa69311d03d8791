//! Edits of the C preprocessor's output, as edits of the files that it read.

use super::files::Files;
use super::lines::next_line;
use super::statement::Statement;
use crate::options::Source;
use crate::place::Position;
use bumpalo::Bump;
use foldhash::HashMap;
use gcn_diagnostic::{Diagnostic, TextEdit};

/// A file's name and a line's number, as line markers have them.
type MarkedLine = (String, u32);

/// Where each line that has code starts. `None` where several go by one name.
type LineStarts = HashMap<MarkedLine, Option<Position>>;

/// Adds the lines of a file, and gives the name of each by its real number.
fn read<'a>(source: &Source<'a>, files: &mut Files<'a>, arena: &'a Bump, lines: &mut LineStarts) -> Vec<MarkedLine> {
    let mut all = Vec::new();
    let Ok(file) = files.add(source.name.to_owned(), source.text, arena) else { return all };
    let text = files.text(file);
    let mut at = 0;
    while at < text.len() {
        let position = Position { file, offset: at as u32 };
        next_line(text, &mut at, &mut Vec::new());
        let whole = &text[position.offset as usize..at.min(text.len())];
        let statement = Statement::at(files, position);
        let is_directive = statement.labels == 0 && statement.code().starts_with(b"#");
        let has_code = !is_directive && !statement.code().is_empty();
        let (name, first) = files.line(position);
        for index in 0..whole.split_inclusive(|&byte| byte == b'\n').count() {
            let name = (name.to_owned(), first.saturating_add(index as u32));
            if has_code {
                lines.entry(name.clone()).and_modify(|known| *known = None).or_insert(Some(position));
            }
            all.push(name);
        }
        if is_directive {
            files.read_directive(position, whole.trim_ascii_end());
        }
    }
    all
}

fn mnemonic<'s>(statement: &'s Statement) -> Option<&'s [u8]> {
    statement.code().split(u8::is_ascii_whitespace).next()
}

/// Moves each diagnostic's edits from `output` into the `originals`, or takes them away if one has no certain place.
pub fn place_in_originals<'d>(
    diagnostics: impl Iterator<Item = &'d mut Diagnostic>,
    output: &Source,
    originals: &[Source],
) {
    let edited: Vec<_> = diagnostics.filter(|it| !it.edits.is_empty() || !it.suggestions.is_empty()).collect();
    if edited.is_empty() {
        return;
    }
    let arena = Bump::new();
    let mut files = Files::default();
    let mut generated = LineStarts::default();
    let output_lines = read(output, &mut files, &arena, &mut generated);
    let mut written = LineStarts::default();
    for original in originals {
        read(original, &mut files, &arena, &mut written);
    }
    let place_all = |edits: &[TextEdit], place: Placement| {
        let mut placed = Vec::new();
        for edit in edits {
            // What `.include` reads is not preprocessed.
            if edit.file != output.name {
                placed.push(edit.clone());
                continue;
            }
            let name = output_lines.get(edit.line as usize - 1)?;
            let seen = Statement::at(&files, (*generated.get(name)?)?);
            let statement = Statement::at(&files, (*written.get(name)?)?);
            placed.extend(place(edit, &seen, &statement)?);
        }
        Some(placed)
    };
    for diagnostic in edited {
        diagnostic.edits = place_all(&diagnostic.edits, place_statements).unwrap_or_default();
        for suggestion in &mut diagnostic.suggestions {
            suggestion.edits = place_all(&suggestion.edits, place_suggested).unwrap_or_default();
        }
        diagnostic.suggestions.retain(|suggestion| !suggestion.edits.is_empty());
    }
}

/// Moves an edit from a statement as the assembler has seen it to the same as it is written.
type Placement = fn(&TextEdit, &Statement, &Statement) -> Option<Vec<TextEdit>>;

/// For an edit that inserts or replaces whole statements.
fn place_statements(edit: &TextEdit, seen: &Statement, statement: &Statement) -> Option<Vec<TextEdit>> {
    // A macro of the preprocessor may stand for a label, or for more than is to be replaced.
    if statement.labels != seen.labels {
        return None;
    }
    let lines: Vec<_> = edit.text.lines().map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect();
    let is_at_edit = |it: &TextEdit| (it.line, &it.columns) == (edit.line, &edit.columns);
    if seen.labels > 0 && seen.insert_before_labels(&lines)?.iter().any(is_at_edit) {
        statement.insert_before_labels(&lines)
    } else if edit.columns.is_empty() {
        statement.insert(&lines)
    } else if is_written_out(statement, seen) {
        statement.replace(&lines)
    } else {
        None
    }
}

/// A suggestion changes a word, inserts whole statements, or adds to the end of one.
fn place_suggested(edit: &TextEdit, seen: &Statement, statement: &Statement) -> Option<Vec<TextEdit>> {
    if !edit.columns.is_empty() {
        statement.respell_like(seen, edit)
    } else if edit.text.contains('\n') {
        place_statements(edit, seen, statement)
    } else if is_written_out(statement, seen) {
        statement.append(&edit.text)
    } else {
        None
    }
}

/// Whether a statement is no call of the preprocessor's macro, and does not go on in the next line.
fn is_written_out(statement: &Statement, seen: &Statement) -> bool {
    mnemonic(statement) == mnemonic(seen) && !statement.code().ends_with(b"\\")
}
