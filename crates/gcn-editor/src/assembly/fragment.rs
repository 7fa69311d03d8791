//! A file that is meant to be included, and is assembled alone.

use super::Analysis;
use crate::files::Place;
use crate::syntax::{NameKind, Role, is_word_byte};
use foldhash::HashSet;
use gcn_toolchain::{Diagnostic, DiagnosticKind};

/// What a fragment leaves to the source that includes it.
pub(super) struct FragmentNeeds<'a> {
    is_preprocessed: bool,
    /// It declares names of a kernel block outside any, so it is meant for the includer's.
    needs_block: bool,
    /// The names that it uses and does not define.
    names: HashSet<&'a str>,
}

impl<'a> FragmentNeeds<'a> {
    pub fn of(analysis: &'a Analysis) -> FragmentNeeds<'a> {
        let is_preprocessed = analysis.is_preprocessed();
        let mentions = || analysis.documents().flat_map(|it| &it.syntax(is_preprocessed).mentions);
        let is_stray = |kind: NameKind, region: Option<_>| kind.is_of_block() && region.is_none();
        let needs_block = mentions().any(|it| matches!(it.role, Role::Defines(kind) if is_stray(kind, it.region)));
        let defined: HashSet<_> =
            mentions().filter(|it| matches!(it.role, Role::Defines(_))).map(|it| &*it.name).collect();
        let is_own = |name: &str| {
            defined.contains(name)
                || gcn_isa::is_mnemonic(name.as_bytes())
                || gcn_asm::vocabulary::directives().any(|it| it.eq_ignore_ascii_case(name))
        };
        let names = mentions()
            .filter(|it| !matches!(it.role, Role::Key | Role::RegisterFile) && !is_own(&it.name))
            .map(|it| &*it.name)
            .collect();
        FragmentNeeds { is_preprocessed, needs_block, names }
    }

    /// Whether an includer could mend a diagnostic that is shown at `place`.
    pub fn may_explain(&self, place: &Place, diagnostic: &Diagnostic) -> bool {
        self.needs_block || self.is_named_on_line(place) || self.is_blamed(diagnostic)
    }

    fn is_named_on_line(&self, place: &Place) -> bool {
        let syntax = place.document.syntax(self.is_preprocessed);
        let mut on_line = syntax.mentions_in(place.document.text.line_around(place.span.start));
        on_line.any(|id| self.names.contains(&*syntax.mention(id).name))
    }

    /// A name can reach a line through another symbol, or as the argument of a macro.
    fn is_blamed(&self, diagnostic: &Diagnostic) -> bool {
        if let Some(DiagnosticKind::UndefinedSymbol(name)) = &diagnostic.kind {
            return self.names.contains(name.as_str());
        }
        let culprit = diagnostic.location.as_ref().and_then(|at| at.text.get(at.span.clone())).unwrap_or_default();
        culprit.split(|it| !u8::try_from(it).is_ok_and(is_word_byte)).any(|word| self.names.contains(word))
    }
}
