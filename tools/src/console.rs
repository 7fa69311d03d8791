//! Standard error: messages, and a line of progress on a terminal.

use crate::report_diagnostic;
use gcn_toolchain::Diagnostic;
use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

/// Work that ends sooner than this shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

pub struct Console {
    tool: &'static str,
    /// When progress is next worth showing; `None` where it would be in the way.
    due: Option<Instant>,
    shows_progress: bool,
}

impl Console {
    /// Progress stays off a terminal that the output goes to.
    pub fn new(tool: &'static str, output_is_terminal: bool) -> Console {
        let due = (stderr().is_terminal() && !output_is_terminal).then(|| Instant::now() + PATIENCE);
        Console { tool, due, shows_progress: false }
    }

    /// Shows a line of progress, if one is due.
    pub fn show(&mut self, progress: impl Display) {
        if self.due.is_some_and(|due| Instant::now() >= due) {
            self.draw(&progress.to_string());
            self.due = Some(Instant::now() + REFRESH);
        }
    }

    pub fn say(&mut self, diagnostic: &Diagnostic) {
        self.clear();
        report_diagnostic(self.tool, diagnostic);
    }

    pub fn say_line(&mut self, line: &str) {
        self.clear();
        // If standard error is gone there is nobody left to tell.
        let _ = writeln!(stderr(), "{line}");
    }

    pub fn clear(&mut self) {
        self.draw("");
    }

    /// Replaces the line of progress. Empty text removes it.
    fn draw(&mut self, text: &str) {
        if std::mem::replace(&mut self.shows_progress, !text.is_empty()) || self.shows_progress {
            // Progress that cannot be shown is no reason to stop.
            let _ = write!(stderr(), "\r\x1b[K{text}");
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.clear();
    }
}
