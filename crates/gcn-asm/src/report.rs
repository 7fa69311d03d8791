//! Turning problems into diagnostics, one for each mistake.

use crate::input::Input;
use crate::options::Options;
use crate::place::{Place, Position};
use crate::problem::{Details, MOST_SEARCHED};
use crate::suggestions;
use foldhash::HashSet;
use gcn_diagnostic::{Diagnostic, Location, Note, Severity};
use gcn_isa::Hints;
use gcn_options::Limits;

/// What makes two problems the same mistake, met again in another expansion.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Mistake {
    positions: Vec<Position>,
    culprit: String,
    message: String,
}

impl Mistake {
    pub fn new(input: &Input, place: Place, location: &Location, details: &Details) -> Mistake {
        let mut positions = vec![place.position];
        if details.is_per_caller {
            positions.extend(input.callers(place));
        }
        Mistake {
            positions,
            culprit: location.text[location.span.clone()].to_owned(),
            message: details.message.clone(),
        }
    }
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
            warnings: if options.no_warnings { None } else { Some(severity) },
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
        let is_fatal = details.is_fatal;
        let is_new = match &site {
            _ if details.message.is_empty() => false,
            Some((place, location)) => self.seen.insert(Mistake::new(input, *place, location, &details)),
            None => true,
        };
        if is_new {
            self.add(diagnostic(input, severity, site, details));
        }
        self.is_stopped |= is_fatal;
    }

    pub fn add(&mut self, mut diagnostic: Diagnostic) {
        if self.is_stopped {
            return;
        }
        if diagnostic.severity == Severity::Warning {
            let Some(severity) = self.warnings else { return };
            diagnostic.severity = severity;
        }
        if diagnostic.severity == Severity::Error {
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

/// The one way from a problem to a diagnostic.
pub(crate) fn diagnostic(
    input: &Input,
    severity: Severity,
    site: Option<(Place, Location)>,
    details: Details,
) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(severity, details.message).with_hint(details.hint);
    diagnostic.kind = details.kind;
    diagnostic.rule = details.rule.map(|rule| rule.to_string());
    if let Some((place, part)) = details.related {
        diagnostic.notes.push(Note::new(part, input.location(place)));
    }
    if let Some((place, location)) = site {
        diagnostic.location = Some(location);
        diagnostic.notes.extend(input.trail(place));
        if let Some(remedy) = &details.remedy {
            diagnostic.suggestions = suggestions::of(remedy, input, place);
        }
    }
    diagnostic
}
