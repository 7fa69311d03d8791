//! Standard error: messages, and a line of progress on a terminal.

use gcn_toolchain::Diagnostic;
use gcn_tools::report_diagnostic;
use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

/// Work that ends sooner than this shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

pub struct Console {
    /// When progress is next worth showing; `None` where it would be in the way.
    due: Option<Instant>,
    shows_progress: bool,
}

impl Console {
    /// Progress stays off a terminal that the output goes to.
    pub fn new(output_is_terminal: bool) -> Console {
        let due = (stderr().is_terminal() && !output_is_terminal).then(|| Instant::now() + PATIENCE);
        Console { due, shows_progress: false }
    }

    pub fn progress(&mut self, file: &str, share: f64) {
        if self.due.is_some_and(|due| Instant::now() >= due) {
            self.draw(&format!("{file}: {:.0}%", share * 100.0));
            self.due = Some(Instant::now() + REFRESH);
        }
    }

    pub fn say(&mut self, diagnostic: &Diagnostic) {
        self.draw("");
        report_diagnostic("gcn-objdump", diagnostic);
    }

    pub fn say_line(&mut self, line: &str) {
        self.draw("");
        // If standard error is gone there is nobody left to tell.
        let _ = writeln!(stderr(), "{line}");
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
        self.draw("");
    }
}
