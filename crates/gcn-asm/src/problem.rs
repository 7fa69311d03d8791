//! What is wrong with a statement, on its way to becoming a diagnostic.

use crate::place::{Place, Position, Span};
use gcn_check::RuleName;
use gcn_diagnostic::DiagnosticKind;
use gcn_isa::{Hint, Respelling};

/// After so many diagnostics, the others do without the hints that take a search.
pub(crate) const MOST_SEARCHED: usize = 1000;

/// A statement's outcome. The span of a problem is in the statement's text.
pub(crate) type Result<T = ()> = std::result::Result<T, Problem>;

#[derive(Clone, Debug)]
pub(crate) struct Problem(Box<Details>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    pub span: Span,
    /// Empty if the problem only follows from an earlier one.
    pub message: String,
    pub kind: Option<DiagnosticKind>,
    pub hint: Option<String>,
    /// The same for a program.
    pub remedy: Option<Remedy>,
    /// The source cannot be understood after it.
    pub is_fatal: bool,
    /// It is the source's own verdict on a macro's caller, so each caller is a mistake.
    pub is_per_caller: bool,
    /// Another place that is involved, and its part in the matter.
    pub related: Option<(Place, &'static str)>,
    /// The name by which it can be allowed.
    pub rule: Option<RuleName>,
}

/// A change that may mend a problem. It becomes edits once the problem has its place.
#[derive(Clone, Debug)]
pub(crate) enum Remedy {
    Respell(Respelling),
    DeclareInput(String, InputSite),
}

/// Where a kernel block has room for one more input.
#[derive(Clone, Copy, Debug)]
pub(crate) enum InputSite {
    /// On a line of its own, behind the block's first.
    BelowHeader(Position),
    /// At the end of this `.input`.
    InList(Position),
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
        Problem::new(span, "no target processor is known").of_kind(DiagnosticKind::NoTarget).with_hint(
            "give one with `--mcpu=gfx90a`, or start the source with `.amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"`",
        )
    }

    pub fn from_hsa(error: gcn_hsa::Error, span: Span) -> Problem {
        Problem::new(span, error.message).with_optional_hint(error.hint.map(|hint| *hint))
    }

    pub fn of_kind(mut self, kind: DiagnosticKind) -> Problem {
        self.0.kind = Some(kind);
        self
    }

    /// It takes the place of an earlier hint, and of that one's remedy.
    pub fn with_hint(mut self, hint: impl Into<Hint>) -> Problem {
        let Hint { text, respelling } = hint.into();
        self.0.hint = Some(text);
        self.with_remedy(respelling.map(Remedy::Respell))
    }

    /// Without a new hint, it keeps the one that it has.
    pub fn with_optional_hint(self, hint: Option<Hint>) -> Problem {
        match hint {
            Some(hint) => self.with_hint(hint),
            None => self,
        }
    }

    pub fn with_remedy(mut self, remedy: Option<Remedy>) -> Problem {
        self.0.remedy = remedy;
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

impl From<gcn_isa::Unbuildable> for Problem {
    fn from(error: gcn_isa::Unbuildable) -> Problem {
        Problem::whole(error.to_string())
    }
}

impl From<gcn_isa::Problem> for Problem {
    fn from(problem: gcn_isa::Problem) -> Problem {
        let details = problem.into_details();
        Problem::new(details.span, details.message).with_optional_hint(details.hint)
    }
}

impl From<Problem> for gcn_isa::Problem {
    fn from(problem: Problem) -> gcn_isa::Problem {
        let Details { span, message, hint, remedy, .. } = problem.into_details();
        let respelling = match remedy {
            Some(Remedy::Respell(respelling)) => Some(respelling),
            Some(Remedy::DeclareInput(..)) | None => None,
        };
        gcn_isa::Problem::new(span, message).with_optional_hint(hint.map(|text| Hint { text, respelling }))
    }
}
