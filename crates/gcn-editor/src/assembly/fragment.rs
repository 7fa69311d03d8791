//! A file that is meant to be included, and is assembled alone.

use super::Analysis;
use crate::syntax::{NameKind, Role};
use foldhash::HashSet;

/// Keeps only the problems that no includer could mend.
pub(super) fn drop_doubtful(analysis: &mut Analysis) {
    let (is_preprocessed, mut problems) = (analysis.is_preprocessed(), std::mem::take(&mut analysis.problems));
    let mentions = || analysis.documents().flat_map(|it| &it.syntax(is_preprocessed).mentions);
    // Names of a block outside any are for the includer's block.
    let is_stray = |kind: NameKind, region: Option<_>| kind.is_of_block() && region.is_none();
    if mentions().any(|it| matches!(it.role, Role::Defines(kind) if is_stray(kind, it.region))) {
        return;
    }
    let defined: HashSet<_> = mentions().filter(|it| matches!(it.role, Role::Defines(_))).map(|it| &*it.name).collect();
    let is_own = |name: &str| {
        defined.contains(name)
            || gcn_isa::is_mnemonic(name.as_bytes())
            || gcn_asm::vocabulary::directives().any(|it| it.eq_ignore_ascii_case(name))
    };
    let foreign: HashSet<_> = mentions()
        .filter(|it| !matches!(it.role, Role::Key | Role::RegisterFile) && !is_own(&it.name))
        .map(|it| &*it.name)
        .collect();
    problems.retain(|problem| {
        let (document, start) = (&problem.place.document, problem.place.span.start);
        let syntax = document.syntax(is_preprocessed);
        let on_line = syntax.mentions_in(document.text.line_around(start)).map(|id| &*syntax.mention(id).name);
        let quoted = problem.message.lines().take(1).flat_map(|line| line.split('`').skip(1).step_by(2));
        !on_line.chain(quoted).any(|name| foreign.contains(name))
    });
    analysis.problems = problems;
}
