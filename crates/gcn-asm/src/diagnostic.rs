//! Errors and warnings as data, and as text.

use std::fmt::{self, Write};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// `None` for what concerns the whole assembly.
    pub location: Option<Location>,
    /// Related places: the macro calls and includes that led here, innermost first.
    pub notes: Vec<Note>,
    pub hint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub message: String,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, in bytes.
    pub column: u32,
    /// The line, with macro arguments in place where they are known. A very long line is cut down.
    pub text: String,
    /// The bytes of `text` that are meant.
    pub span: Range<usize>,
}

/// How much of a line is kept on each side of the span, and of the span itself.
const CONTEXT: usize = 160;

impl Location {
    pub(crate) fn new(file: &str, line: u32, text: &[u8], span: Range<usize>) -> Location {
        let start = span.start.min(text.len());
        let end = span.end.clamp(start, text.len()).min(start + CONTEXT);
        let [before, inside, after] =
            [start.saturating_sub(CONTEXT)..start, start..end, end..text.len().min(end + CONTEXT)]
                .map(|part| String::from_utf8_lossy(&text[part]));
        let span = before.len()..before.len() + inside.len();
        let text = [before, inside, after].concat();
        Location { file: file.to_owned(), line, column: start as u32 + 1, text, span }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", printable(&self.file), self.line, self.column)
    }
}

/// Keeps a source's control characters away from the terminal.
fn printable(text: &str) -> String {
    text.replace('\t', "    ").replace(char::is_control, "\u{fffd}")
}

impl Diagnostic {
    /// The text for a terminal or a log. `origin` stands in front of a diagnostic that has no location.
    pub fn render(&self, origin: &str, colour: bool) -> String {
        let paint = |code: &str, text: &str| if colour { format!("\x1b[{code}m{text}\x1b[0m") } else { text.into() };
        let (word, code) = match self.severity {
            Severity::Error => ("error:", "1;31"),
            Severity::Warning => ("warning:", "1;33"),
        };
        let mut out = String::new();
        let mut entry = |location: Option<&Location>, word: &str, code: &str, message: &str| {
            let place = location.map_or_else(|| printable(origin), Location::to_string);
            let _ = writeln!(out, "{place}: {} {}", paint(code, word), paint("1", &printable(message)));
            if let Some(Location { line, text, span, .. }) = location {
                let width = |part: Range<usize>| text.get(part).map_or(0, |part| printable(part).chars().count());
                let carets = paint(code, &"^".repeat(width(span.clone()).max(1)));
                let _ = writeln!(out, "{line:>6} | {}", printable(text).trim_end());
                let _ = writeln!(out, "{:>6} | {}{carets}", "", " ".repeat(width(0..span.start)));
            }
        };
        entry(self.location.as_ref(), word, code, &self.message);
        for note in &self.notes {
            entry(Some(&note.location), "note:", "1;36", &note.message);
        }
        if let Some(hint) = &self.hint {
            let _ = writeln!(out, "{:>6} = {} {}", "", paint("1;32", "hint:"), printable(hint));
        }
        out
    }
}
