//! Diagnostics at their places in the text that the author sees.

use super::fragment::FragmentNeeds;
use super::{Analysis, RootKind};
use crate::files::{Document, Files, Place};
use crate::syntax::is_word_byte;
use crate::text::Span;
use foldhash::{HashMap, HashSet};
use gcn_toolchain::{Diagnostic, Location, NoteKind, Severity, TextEdit};
use std::sync::Arc;

/// Of one source. An editor is slow with more, and they come as these are mended.
const MAX_PROBLEMS: usize = 1000;

/// A diagnostic as an editor shows it at one place. One in a macro is shown at two.
#[derive(Clone, Debug)]
pub struct PlacedDiagnostic {
    pub place: Place,
    pub severity: Severity,
    /// With any advice on a second line.
    pub message: String,
    pub rule: Option<String>,
    pub related: Vec<(Place, String)>,
    /// What it was made from. There is none for a problem that sums up others.
    pub(crate) diagnostic: Option<Arc<Diagnostic>>,
}

pub(super) fn place(
    analysis: &Analysis,
    root_kind: RootKind,
    mut diagnostics: Vec<Diagnostic>,
    files: &dyn Files,
) -> Vec<PlacedDiagnostic> {
    diagnostics.sort_by_key(|it| it.severity != Severity::Error);
    if diagnostics.len() > MAX_PROBLEMS {
        let left_out = diagnostics.drain(MAX_PROBLEMS..).len();
        diagnostics.push(Diagnostic::warning(format!("{left_out} more warnings are not shown")));
    }
    let mut problems: Vec<_> = diagnostics.into_iter().flat_map(|it| with_call(analysis, it)).collect();
    let is_in_root = |it: &&PlacedDiagnostic| it.place.document.path == analysis.root.path;
    let shown = problems.iter().filter(is_in_root).filter_map(|it| it.diagnostic.as_ref().map(Arc::as_ptr)).collect();
    if root_kind == RootKind::Fragment {
        let needs = FragmentNeeds::of(analysis);
        problems
            .retain(|it| !it.diagnostic.as_ref().is_some_and(|diagnostic| needs.may_explain(&it.place, diagnostic)));
    }
    problems.extend(at_includes(analysis, &problems, &shown, files));
    problems
}

/// The problem, and its like at the macro call that began it: that is where a wrong argument is mended.
fn with_call(analysis: &Analysis, diagnostic: Diagnostic) -> impl Iterator<Item = PlacedDiagnostic> + use<> {
    let own = diagnostic.location.as_ref().and_then(|it| analysis.locate(it));
    // A line marker may name a file that is not at hand, but a fix knows the real line.
    let own = own.or_else(|| analysis.locate_edit(diagnostic.edits.first()?));
    let elsewhere = match &diagnostic.location {
        Some(location) if own.is_none() => format!("{location}: "),
        _ => String::new(),
    };
    let times = if diagnostic.repeats == 0 { String::new() } else { format!(" ({} times)", diagnostic.repeats + 1) };
    let hint = diagnostic.hint.as_ref().map(|hint| format!("\n{hint}"));
    let message = format!("{elsewhere}{}{times}{}", diagnostic.message, hint.unwrap_or_default());
    let notes = diagnostic.notes.iter().filter_map(|it| Some((analysis.locate(&it.location)?, it.message.clone())));
    let related: Vec<_> = notes.collect();

    // The calls of its own line come first, and end with one that is in no macro.
    let is_in_body = |place: &Place| place.document.syntax(analysis.is_preprocessed()).is_in_body(place.span.start);
    let calls = diagnostic
        .notes
        .iter()
        .filter(|it| it.kind == NoteKind::MacroCall)
        .filter_map(|it| analysis.locate(&it.location));
    let calls: Vec<_> = calls.collect();
    let outermost = calls.iter().find(|call| !is_in_body(call)).or(calls.last());
    let call = if own.as_ref().is_some_and(is_in_body) { outermost.cloned() } else { None };

    let problem = PlacedDiagnostic {
        place: own.unwrap_or_else(|| Place::new(&analysis.root, analysis.root.text.line(0))),
        severity: diagnostic.severity,
        message,
        rule: diagnostic.rule.clone(),
        related,
        diagnostic: Some(Arc::new(diagnostic)),
    };
    let at_call = call.map(|place| {
        let others =
            problem.related.iter().filter(|it| it.0.span != place.span || it.0.document.path != place.document.path);
        let related =
            [(problem.place.clone(), "it is here in the macro".to_owned())].into_iter().chain(others.cloned());
        PlacedDiagnostic {
            related: related.collect(),
            place,
            message: format!("in this call: {}", problem.message),
            ..problem.clone()
        }
    });
    [problem].into_iter().chain(at_call)
}

/// An error in a file that is not open would go unseen, so the line that includes it has one too. `shown` are those
/// that have a place in the root.
fn at_includes(
    analysis: &Analysis,
    problems: &[PlacedDiagnostic],
    shown: &HashSet<*const Diagnostic>,
    files: &dyn Files,
) -> Vec<PlacedDiagnostic> {
    let root = &analysis.root;
    let is_preprocessed = analysis.is_preprocessed();
    let is_hidden = |it: &&PlacedDiagnostic| it.diagnostic.as_ref().is_some_and(|it| !shown.contains(&Arc::as_ptr(it)));
    let mut by_file = HashMap::<_, Vec<_>>::default();
    for problem in problems.iter().filter(|it| it.severity == Severity::Error).filter(is_hidden) {
        by_file.entry(&problem.place.document.path).or_default().push(problem);
    }
    if by_file.is_empty() {
        return Vec::new();
    }
    let at_include = |include: &crate::syntax::Include| {
        let reached =
            analysis.command.with_includes(analysis.command.find(include, root, files), is_preprocessed, files);
        let inside: Vec<_> = reached.iter().filter_map(|it| by_file.remove(&it.path)).flatten().collect();
        Some(PlacedDiagnostic {
            place: Place::new(root, include.span.clone()),
            severity: Severity::Error,
            message: format!("in the included file: {}", inside.first()?.message),
            rule: None,
            related: inside.iter().map(|it| (it.place.clone(), it.message.clone())).collect(),
            diagnostic: None,
        })
    };
    root.syntax(is_preprocessed).includes.iter().filter_map(at_include).collect()
}

impl Analysis {
    /// A location has the line as the assembler read it, which macros and the preprocessor may have changed.
    pub(crate) fn locate(&self, location: &Location) -> Option<Place> {
        let document = self.named(&location.file)?;
        let text = &document.text;
        let culprit = location.text.get(location.span.clone())?.as_bytes();
        let line = text.line((location.line as usize).saturating_sub(1));
        let start = line.end.min(line.start + location.column as usize - 1);
        let span = if text.bytes()[start..line.end].starts_with(culprit) {
            start..start + culprit.len()
        } else {
            let statement = self.statement(document, line);
            find_word(text.bytes(), statement.clone(), culprit).unwrap_or(statement)
        };
        Some(Place::new(document, span))
    }

    fn locate_edit(&self, edit: &TextEdit) -> Option<Place> {
        let document = self.named(&edit.file)?;
        Some(Place::new(document, self.statement(document, document.text.line(edit.line as usize - 1))))
    }

    /// The statement on a line, or else all of it.
    pub(crate) fn statement(&self, document: &Document, line: Span) -> Span {
        document.syntax(self.is_preprocessed()).statement_on(&line).map_or(line, |it| it.span.clone())
    }
}

/// The first place in `within` where `word` stands by itself.
pub(crate) fn find_word(text: &[u8], within: Span, word: &[u8]) -> Option<Span> {
    let is_joined = |at: Option<usize>| at.and_then(|at| text.get(at)).is_some_and(|&byte| is_word_byte(byte));
    let starts = memchr::memmem::find_iter(&text[within.clone()], word).map(|at| within.start + at);
    starts.map(|at| at..at + word.len()).find(|it| !is_joined(it.start.checked_sub(1)) && !is_joined(Some(it.end)))
}
