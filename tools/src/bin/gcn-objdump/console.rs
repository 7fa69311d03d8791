//! Standard error: messages, and a line of progress on a terminal.

use gcn_inspect::Event;
use gcn_tools::{Severity, report};
use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

/// Work that ends sooner than this shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

pub struct Console {
    /// When progress is next worth showing; `None` where it would be in the way.
    due: Option<Instant>,
    shows_progress: bool,
    pub has_errors: bool,
    pub has_findings: bool,
}

impl Console {
    /// Progress stays off a terminal that the output goes to.
    pub fn new(output_is_terminal: bool) -> Console {
        let due = (stderr().is_terminal() && !output_is_terminal).then(|| Instant::now() + PATIENCE);
        Console { due, shows_progress: false, has_errors: false, has_findings: false }
    }

    pub fn handle(&mut self, file: &str, event: Event) {
        match event {
            Event::Warning { object, message } => self.say(Severity::Warning, &format!("{object}: {message}")),
            Event::Error { object, message } => self.say(Severity::Error, &format!("{object}: {message}")),
            Event::Findings => self.has_findings = true,
            Event::Progress(share) if self.due.is_some_and(|due| Instant::now() >= due) => {
                self.draw(&format!("{file}: {:.0}%", share * 100.0));
                self.due = Some(Instant::now() + REFRESH);
            }
            Event::Progress(_) => {}
        }
    }

    pub fn say(&mut self, severity: Severity, message: &str) {
        self.draw("");
        self.has_errors |= severity == Severity::Error;
        report("gcn-objdump", severity, message);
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
