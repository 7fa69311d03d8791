//! What a job has for the terminal. It is printed afterwards, so that parallel jobs appear in order.

use crate::jobs::STANDARD_STREAM;
use gcn_toolchain::{Diagnostic, Error, Output};
use gcn_tools::assembler::{Cli, Format};
use gcn_tools::{Failure, write_output};
use std::io::Write;
use std::path::Path;

pub struct Transcript<'c> {
    cli: &'c Cli,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl<'c> Transcript<'c> {
    pub fn new(cli: &'c Cli) -> Transcript<'c> {
        Transcript { cli, stdout: Vec::new(), stderr: Vec::new() }
    }

    /// `origin` stands for the place of a diagnostic that has none.
    pub fn report(&mut self, origin: &str, diagnostics: &[Diagnostic]) {
        let colour = !diagnostics.is_empty() && self.cli.wants_colour();
        let render = |diagnostic: &Diagnostic| match self.cli.diagnostics_format {
            Format::Text => diagnostic.render(origin, colour),
            Format::Json => gcn_toolchain::diagnostic_as_json(diagnostic) + "\n",
        };
        diagnostics.iter().for_each(|diagnostic| self.stderr.extend_from_slice(render(diagnostic).as_bytes()));
    }

    /// A line for people.
    pub fn say(&mut self, line: impl std::fmt::Display) {
        if self.cli.diagnostics_format == Format::Text {
            self.stderr.extend(format!("{line}\n").bytes());
        }
    }

    pub fn summarize(&mut self, diagnostics: &[Diagnostic]) {
        if let Some(summary) = gcn_toolchain::summarize(diagnostics).filter(|_| self.cli.check) {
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

    pub fn print(mut self, outcome: Result<(), Failure>) -> Result<(), Failure> {
        // If standard error is gone there is nobody left to tell.
        let flush = |stderr: &mut Vec<u8>| _ = std::io::stderr().write_all(&std::mem::take(stderr));
        flush(&mut self.stderr);
        let printed = (!self.stdout.is_empty()).then(|| write_output(STANDARD_STREAM.as_ref(), &self.stdout));
        match outcome.and(printed.unwrap_or(Ok(()))) {
            Ok(()) | Err(Failure::ClosedPipe) => Ok(()),
            Err(failure) => {
                self.report("gcn-as", failure.message().map(Diagnostic::error).as_slice());
                flush(&mut self.stderr);
                Err(Failure::Reported)
            }
        }
    }
}
