//! Turning problems into diagnostics, one for each mistake.

use crate::assembler::Assembler;
use crate::cursor::{Cursor, Span};
use crate::directives::whole;
use crate::input::{Origin, Place, Position};
use crate::{Diagnostic, Limits, Location, Note, Severity};
use foldhash::HashSet;
use gcn_isa::{Problem, ProblemDetails};

/// What a problem in an expansion takes of the expansion limit, since finding hints is slow.
const PROBLEM_COST: u64 = 16 << 10;

/// What makes two problems the same mistake, met again in another expansion.
#[derive(PartialEq, Eq, Hash)]
struct Mistake {
    positions: Vec<Position>,
    culprit: String,
    message: String,
}

#[derive(Default)]
pub(crate) struct Reports {
    pub diagnostics: Vec<Diagnostic>,
    pub errors: usize,
    /// Nothing more is read or reported.
    pub stopped: bool,
    /// The problem on its way is one after which the source cannot be understood.
    fatal: bool,
    /// The problem on its way is the source's own verdict on a macro's caller, so each caller is a mistake.
    per_caller: bool,
    /// Another place that the problem on its way involves.
    related: Option<Note>,
    seen: HashSet<Mistake>,
}

/// Fails a statement without a word, because it only follows from an earlier error.
pub(crate) fn already_reported() -> Problem {
    Problem::new(0..0, "")
}

pub(crate) fn no_target(span: Span) -> Problem {
    Problem::new(span, "no target processor is known").with_hint(
        "give one with `--mcpu=gfx90a`, or start the source with `.amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"`",
    )
}

pub(crate) fn from_hsa(error: gcn_hsa::Error, span: Span) -> Problem {
    error.hint.into_iter().fold(Problem::new(span, error.message), Problem::with_hint)
}

impl Assembler<'_> {
    pub fn stop(&mut self) {
        self.input.stop();
        self.reports.stopped = true;
    }

    /// Makes `problem` the last one.
    pub fn fatal(&mut self, problem: Problem) -> Problem {
        self.reports.fatal = true;
        problem
    }

    pub fn per_caller(&mut self, problem: Problem) -> Problem {
        self.reports.per_caller = true;
        problem
    }

    /// Makes `problem` show an earlier definition too.
    pub fn with_earlier(&mut self, problem: Problem, earlier: Option<Place>) -> Problem {
        let note = |place: Place| Note::new("first defined here", place.location(&self.input.files));
        self.reports.related = earlier.map(note);
        problem
    }

    /// The problem with a block that began at `origin` and has met the end of its file or macro.
    pub fn unclosed(&mut self, origin: Origin, opening: &Cursor, closer: &str) -> Problem {
        if self.input.interruption.is_some() || self.reports.stopped {
            return already_reported();
        }
        self.input.origin = origin;
        self.fatal(Problem::new(whole(opening), format!("this block has no `{closer}`")))
    }

    /// Reports an error in `text`, the current line.
    #[cold]
    pub fn report(&mut self, problem: Problem, text: &[u8]) {
        self.report_in_line(Severity::Error, problem, text);
    }

    #[cold]
    pub fn warn(&mut self, problem: Problem, text: &[u8]) {
        self.report_in_line(Severity::Warning, problem, text);
    }

    fn report_in_line(&mut self, severity: Severity, problem: Problem, text: &[u8]) {
        let mut details = problem.into_details();
        if self.input.is_expanding() {
            self.input.spend(PROBLEM_COST);
        }
        if severity == Severity::Error && self.input.has_bare_names() {
            let advice = "`.altmacro` replaced parameter names that have no backslash; `--syntax=llvm-16` leaves them";
            details.hint = Some(advice.to_owned());
        }
        let place = self.input.place(details.span.clone());
        let location = if self.input.origin.verbatim {
            place.location(&self.input.files)
        } else {
            let (file, line) = self.input.files.line(place.position);
            Location::new(file, line, text, details.span.clone())
        };
        self.record(severity, Some((place, location)), details);
    }

    /// Reports an error at an earlier place. The problem's own span does not count.
    #[cold]
    pub fn report_at(&mut self, place: Place, problem: Problem) {
        if !self.reports.stopped {
            self.record(Severity::Error, Some((place, place.location(&self.input.files))), problem.into_details());
        }
    }

    pub fn report_unplaced(&mut self, problem: Problem) {
        self.record(Severity::Error, None, problem.into_details());
    }

    fn record(&mut self, severity: Severity, site: Option<(Place, Location)>, details: ProblemDetails) {
        let ProblemDetails { message, hint, .. } = details;
        let per_caller = std::mem::take(&mut self.reports.per_caller);
        let mut notes = Vec::from_iter(self.reports.related.take());
        let mut is_new = !message.is_empty();
        if let Some((place, location)) = &site {
            let callers = self.input.trails.steps(*place).map(|(_, position)| position).filter(|_| per_caller);
            let positions = callers.chain([place.position]).collect();
            let culprit = location.text[location.span.clone()].to_owned();
            is_new = is_new && self.reports.seen.insert(Mistake { positions, culprit, message: message.clone() });
            notes.extend(is_new.then(|| self.input.trails.notes(*place, &self.input.files)).into_iter().flatten());
        }
        if is_new {
            self.add_diagnostic(
                Diagnostic::new(severity, message).at(site.map(|site| site.1)).with_notes(notes).with_hint(hint),
            );
        }
        if self.reports.fatal {
            self.stop();
        }
    }

    pub fn add_diagnostic(&mut self, mut diagnostic: Diagnostic) {
        if self.reports.stopped || diagnostic.severity == Severity::Warning && self.options.no_warnings {
            return;
        }
        if self.options.fatal_warnings {
            diagnostic.severity = Severity::Error;
        }
        if diagnostic.severity == Severity::Error {
            let limit = self.options.error_limit.unwrap_or(Limits::ERRORS);
            if limit != 0 && self.reports.errors == limit {
                let hint = Some("`--error-limit=0` shows them all".to_owned());
                let message = format!("stopped after {limit} errors");
                diagnostic = Diagnostic::error(message).with_hint(hint);
                self.stop();
            }
            self.reports.errors += 1;
        }
        self.reports.diagnostics.push(diagnostic);
    }
}
