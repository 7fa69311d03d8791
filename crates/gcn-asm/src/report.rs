//! Turning problems into diagnostics, one for each mistake.

use crate::input::Input;
use crate::options::Options;
use crate::place::{Place, Position};
use crate::problem::{Details, MOST_SEARCHED};
use foldhash::HashSet;
use gcn_diagnostic::{Diagnostic, Limits, Location, Note, Severity};
use gcn_isa::Hints;

/// What makes two problems the same mistake, met again in another expansion.
#[derive(PartialEq, Eq, Hash)]
struct Mistake {
    positions: Vec<Position>,
    culprit: String,
    message: String,
}

pub(crate) struct Reports {
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    /// Nothing more is read or reported.
    is_stopped: bool,
    seen: HashSet<Mistake>,
    error_limit: usize,
    /// What becomes of a warning.
    warnings: Option<Severity>,
}

impl Reports {
    pub fn new(options: &Options) -> Reports {
        let severity = if options.fatal_warnings { Severity::Error } else { Severity::Warning };
        Reports {
            diagnostics: Vec::new(),
            errors: 0,
            is_stopped: false,
            seen: HashSet::default(),
            error_limit: options.error_limit.unwrap_or(Limits::ERRORS),
            warnings: (!options.no_warnings).then_some(severity),
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors != 0
    }

    #[inline]
    pub fn hints(&self) -> Hints {
        if self.diagnostics.len() < MOST_SEARCHED { Hints::Searched } else { Hints::AtHand }
    }

    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }

    pub fn record(&mut self, input: &Input, severity: Severity, site: Option<(Place, Location)>, details: Details) {
        let Details { message, hint, is_fatal, is_per_caller, related, rule, .. } = details;
        let mut notes = Vec::from_iter(related.map(|(place, part)| Note::new(part, input.location(place))));
        let mut is_new = !message.is_empty();
        if let Some((place, location)) = &site {
            let positions = input.callers(*place).filter(|_| is_per_caller).chain([place.position]).collect();
            let culprit = location.text[location.span.clone()].to_owned();
            is_new = is_new && self.seen.insert(Mistake { positions, culprit, message: message.clone() });
            notes.extend(is_new.then(|| input.trail(*place)).into_iter().flatten());
        }
        if is_new {
            let diagnostic =
                Diagnostic::new(severity, message).at(site.map(|site| site.1)).with_notes(notes).with_hint(hint);
            self.add(rule.into_iter().fold(diagnostic, |diagnostic, rule| diagnostic.under(rule.as_str())));
        }
        self.is_stopped |= is_fatal;
    }

    pub fn add(&mut self, mut diagnostic: Diagnostic) {
        let severity = if diagnostic.severity == Severity::Error { Some(Severity::Error) } else { self.warnings };
        let Some(severity) = severity.filter(|_| !self.is_stopped) else { return };
        diagnostic.severity = severity;
        if severity == Severity::Error {
            if self.error_limit != 0 && self.errors == self.error_limit {
                let hint = "`--error-limit=0` shows them all".to_owned();
                diagnostic = Diagnostic::error(format!("stopped after {} errors", self.errors)).with_hint(hint);
                self.is_stopped = true;
            }
            self.errors += 1;
        }
        self.diagnostics.push(diagnostic);
    }
}
