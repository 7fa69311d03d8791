//! What is wrong with a statement, on its way to becoming a diagnostic.

use crate::place::{Place, Span};
use gcn_check::RuleName;

/// After so many diagnostics, the others do without the hints that take a search.
pub(crate) const MOST_SEARCHED: usize = 1000;

/// A statement's outcome. The span of a problem is in the statement's text.
pub(crate) type Result<T = ()> = std::result::Result<T, Problem>;

/// The message for a source that neither names its processor nor is given one.
pub const NO_TARGET: &str = "no target processor is known";

#[derive(Clone, Debug)]
pub(crate) struct Problem(Box<Details>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    pub span: Span,
    /// Empty if the problem only follows from an earlier one.
    pub message: String,
    pub hint: Option<String>,
    /// The source cannot be understood after it.
    pub is_fatal: bool,
    /// It is the source's own verdict on a macro's caller, so each caller is a mistake.
    pub is_per_caller: bool,
    /// Another place that is involved, and its part in the matter.
    pub related: Option<(Place, &'static str)>,
    /// The name by which it can be allowed.
    pub rule: Option<RuleName>,
}

impl Problem {
    #[cold]
    pub fn new(span: Span, message: impl Into<String>) -> Problem {
        Problem(Box::new(Details { span, message: message.into(), ..Details::default() }))
    }

    /// For one that is reported at a [`Place`], which has a span of its own.
    pub fn whole(message: impl Into<String>) -> Problem {
        Problem::new(0..0, message)
    }

    /// Fails a statement without a word, because it only follows from an earlier error.
    pub fn already_reported() -> Problem {
        Problem::whole("")
    }

    pub fn no_target(span: Span) -> Problem {
        Problem::new(span, NO_TARGET).with_hint(
            "give one with `--mcpu=gfx90a`, or start the source with `.amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"`",
        )
    }

    pub fn from_hsa(error: gcn_hsa::Error, span: Span) -> Problem {
        error.hint.into_iter().fold(Problem::new(span, error.message), Problem::with_hint)
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Problem {
        self.0.hint = Some(hint.into());
        self
    }

    /// Makes it the last one.
    pub fn fatal(mut self) -> Problem {
        self.0.is_fatal = true;
        self
    }

    pub fn per_caller(mut self) -> Problem {
        self.0.is_per_caller = true;
        self
    }

    pub fn with_note(mut self, place: Option<Place>, part: &'static str) -> Problem {
        self.0.related = place.map(|place| (place, part));
        self
    }

    /// Shows an earlier definition too.
    pub fn with_earlier(self, place: Option<Place>) -> Problem {
        self.with_note(place, "first defined here")
    }

    pub fn under(mut self, rule: RuleName) -> Problem {
        self.0.rule = Some(rule);
        self
    }

    pub fn at(mut self, span: Span) -> Problem {
        self.0.span = span;
        self
    }

    pub fn details(&self) -> &Details {
        &self.0
    }

    pub fn into_details(self) -> Details {
        *self.0
    }
}

impl From<gcn_isa::Problem> for Problem {
    fn from(problem: gcn_isa::Problem) -> Problem {
        let details = problem.into_details();
        details.hint.into_iter().fold(Problem::new(details.span, details.message), Problem::with_hint)
    }
}

impl From<Problem> for gcn_isa::Problem {
    fn from(problem: Problem) -> gcn_isa::Problem {
        let Details { span, message, hint, .. } = problem.into_details();
        hint.into_iter().fold(gcn_isa::Problem::new(span, message), gcn_isa::Problem::with_hint)
    }
}
