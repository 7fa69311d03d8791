//! Errors and warnings as data.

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

/// One error or warning. Its wording may change between releases.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the work.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where, if it is in source text.
    pub location: Option<Location>,
    /// Related places, such as the macro calls and includes that led there, innermost first.
    pub notes: Vec<Note>,
    /// How to mend it.
    pub hint: Option<String>,
}

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// Nothing is made.
    Error,
    /// The output is made, but may not be what was meant.
    Warning,
}

/// A place that helps to explain a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// What the place has to do with it.
    pub message: String,
    /// The place.
    pub location: Location,
}

/// A place in source text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The name of the source or of an included file.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, in bytes.
    pub column: u32,
    /// The line, with macro arguments in place. A very long one is cut down.
    pub text: String,
    /// The bytes of `text` that are meant.
    pub span: std::ops::Range<usize>,
}

impl Error {
    pub(crate) fn new<M: fmt::Display>(messages: impl IntoIterator<Item = M>) -> Error {
        Error { diagnostics: Diagnostic::all(Severity::Error, messages) }
    }

    pub(crate) fn one(message: impl fmt::Display) -> Error {
        Error::new([message])
    }
}

impl Diagnostic {
    pub(crate) fn all<M: fmt::Display>(severity: Severity, messages: impl IntoIterator<Item = M>) -> Vec<Diagnostic> {
        let unplaced = |message| Diagnostic { severity, message, location: None, notes: Vec::new(), hint: None };
        messages.into_iter().map(|message| unplaced(message.to_string())).collect()
    }

    pub(crate) fn from_assembler(found: gcn_asm::Diagnostic) -> Diagnostic {
        let locate = |gcn_asm::Location { file, line, column, text, span }| Location { file, line, column, text, span };
        let note = |gcn_asm::Note { message, location }| Note { message, location: locate(location) };
        Diagnostic {
            severity: if found.severity == gcn_asm::Severity::Error { Severity::Error } else { Severity::Warning },
            message: found.message,
            location: found.location.map(locate),
            notes: found.notes.into_iter().map(note).collect(),
            hint: found.hint,
        }
    }
}

/// The text that `gcn-as` prints, without colour.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Diagnostic { severity, message, location, notes, hint } = self.clone();
        if location.is_none() {
            let word = if severity == Severity::Error { "error" } else { "warning" };
            return write!(f, "{word}: {message}{}", hint.map(|hint| format!("\n  hint: {hint}")).unwrap_or_default());
        }
        let locate = |Location { file, line, column, text, span }| gcn_asm::Location { file, line, column, text, span };
        let note = |Note { message, location }| gcn_asm::Note { message, location: locate(location) };
        let severity = if severity == Severity::Error { gcn_asm::Severity::Error } else { gcn_asm::Severity::Warning };
        let (location, notes) = (location.map(locate), notes.into_iter().map(note).collect());
        f.write_str(gcn_asm::Diagnostic { severity, message, location, notes, hint }.render("", false).trim_end())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Error {}
