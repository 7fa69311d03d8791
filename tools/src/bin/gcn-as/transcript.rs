//! What a job has for the terminal. It is printed afterwards, so that parallel jobs appear in order.

use crate::jobs::STANDARD_STREAM;
use gcn_toolchain::{Diagnostic, Error, Output, Sarif, Severity};
use gcn_tools::assembler::{Cli, Format};
use gcn_tools::{Failure, write_output};
use std::io::Write;
use std::path::Path;

pub struct Transcript<'c> {
    cli: &'c Cli,
    pub stdout: Vec<u8>,
    stderr: Vec<u8>,
    /// For a SARIF log: each origin with its diagnostics.
    logged: Vec<(String, Vec<Diagnostic>)>,
    /// Whether an error other than a finding has come up, so that some code may not have been checked.
    pub has_faults: bool,
}

impl<'c> Transcript<'c> {
    pub fn new(cli: &'c Cli) -> Transcript<'c> {
        Transcript { cli, stdout: Vec::new(), stderr: Vec::new(), logged: Vec::new(), has_faults: false }
    }

    /// `origin` stands for the place of a diagnostic that has none.
    pub fn report(&mut self, origin: &str, diagnostics: &[Diagnostic]) {
        self.has_faults |= diagnostics.iter().any(|it| it.severity == Severity::Error && it.baseline.is_none());
        let colour = !diagnostics.is_empty() && self.cli.wants_colour();
        let text: String = match self.cli.diagnostics_format {
            Format::Text => diagnostics.iter().map(|it| it.render(origin, colour)).collect(),
            Format::Json => diagnostics.iter().map(|it| gcn_toolchain::diagnostic_as_json(it) + "\n").collect(),
            Format::Sarif => return self.logged.push((origin.to_owned(), diagnostics.to_vec())),
        };
        self.stderr.extend_from_slice(text.as_bytes());
    }

    /// What the source has printed, where standard output is taken.
    pub fn print_aside(&mut self, printed: &[u8]) {
        // A log has standard error to itself.
        if self.cli.diagnostics_format != Format::Sarif {
            self.stderr.extend_from_slice(printed);
        }
    }

    /// The known findings of a source, which only a SARIF log shows.
    pub fn report_known(&mut self, origin: &str, diagnostics: &[Diagnostic]) {
        if self.cli.diagnostics_format == Format::Sarif {
            self.report(origin, diagnostics);
        }
    }

    /// A line for people.
    pub fn say(&mut self, line: impl std::fmt::Display) {
        if self.cli.diagnostics_format == Format::Text {
            self.stderr.extend(format!("{line}\n").bytes());
        }
    }

    pub fn summarize(&mut self, diagnostics: &[Diagnostic]) {
        if let Some(summary) = gcn_toolchain::summarize(diagnostics) {
            self.say(summary.trim_end());
        }
    }

    pub fn trace<'p>(&mut self, read: impl Iterator<Item = &'p Path>, written: &Path) {
        if self.cli.verbose {
            read.for_each(|path| self.say(format_args!("read {}", path.display())));
            self.say(format_args!("writing {}", written.display()));
        }
    }

    pub fn refuse(&mut self, origin: &str, error: &Error) -> Failure {
        self.report(origin, &error.diagnostics);
        Failure::Reported
    }

    /// Reports what a function of the library has said, and gives what it has made.
    pub fn take(&mut self, origin: &str, outcome: Result<Output, Error>) -> Result<Vec<u8>, Failure> {
        let output = outcome.map_err(|error| self.refuse(origin, &error))?;
        self.report(origin, &output.warnings);
        Ok(output.bytes)
    }

    /// With a `log`, the diagnostics go there.
    pub fn print(mut self, outcome: Result<(), Failure>, mut log: Option<&mut Sarif>) -> Result<(), Failure> {
        if let Some(log) = &mut log {
            for (origin, diagnostics) in &self.logged {
                log.add_diagnostics(origin, diagnostics);
            }
        }
        // If standard error is gone there is nobody left to tell.
        let flush = |stderr: &mut Vec<u8>| _ = std::io::stderr().write_all(&std::mem::take(stderr));
        flush(&mut self.stderr);
        let printed = (!self.stdout.is_empty()).then(|| write_output(STANDARD_STREAM.as_ref(), &self.stdout));
        match outcome.and(printed.unwrap_or(Ok(()))) {
            Ok(()) | Err(Failure::ClosedPipe) => Ok(()),
            Err(failure) => {
                match (failure.message().map(Diagnostic::error), log) {
                    (Some(error), Some(log)) => log.add_notification(&error),
                    (error, _) => self.report("gcn-as", error.as_slice()),
                }
                flush(&mut self.stderr);
                Err(Failure::Reported)
            }
        }
    }
}
