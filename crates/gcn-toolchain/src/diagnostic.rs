//! Errors and warnings as data.

use gcn_diagnostic::{Diagnostic, Location, Note, Severity, TextEdit};
use serde_json::json;
use std::fmt;

/// Why nothing was made. It displays as the command-line tools would print it.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, assemble};
/// let error = assemble("s_nop 0\n  s_endpmg", &AssembleOptions::for_target("gfx900")).unwrap_err();
/// let location = error.diagnostics[0].location.as_ref().unwrap();
/// assert_eq!((location.line, location.column), (2, 3));
/// assert!(error.to_string().starts_with("<source>:2:3: error: "));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// At least one error, and any warnings, in the order in which they were found.
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn new<M: fmt::Display>(messages: impl IntoIterator<Item = M>) -> Error {
        Error { diagnostics: messages.into_iter().map(|message| Diagnostic::error(message.to_string())).collect() }
    }

    pub(crate) fn one(message: impl fmt::Display) -> Error {
        Error::new([message])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Error {}

/// One line of `gcn-as --diagnostics-format=json`, without its end. `docs/gcn-as.md` describes each field.
pub fn diagnostic_as_json(diagnostic: &Diagnostic) -> String {
    let place = |at: &Location| json!({"file": at.file, "line": at.line, "column": at.column, "end_column": at.column as usize + at.span.len()});
    let note = |note: &Note| json!({"message": note.message, "location": place(&note.location)});
    let edit = |it: &TextEdit| json!({"file": it.file, "line": it.line, "column": it.columns.start, "end_column": it.columns.end, "text": it.text});
    let whole = json!({
        "severity": if diagnostic.severity == Severity::Error { "error" } else { "warning" },
        "message": diagnostic.message,
        "rule": diagnostic.rule,
        "location": diagnostic.location.as_ref().map(place),
        "notes": diagnostic.notes.iter().map(note).collect::<Vec<_>>(),
        "hint": diagnostic.hint,
        "repeats": diagnostic.repeats,
        "edits": diagnostic.edits.iter().map(edit).collect::<Vec<_>>(),
    });
    whole.to_string()
}
