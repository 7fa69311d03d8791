//! The changes that mend problems.

use super::View;
use crate::assembly::{Analysis, PlacedDiagnostic};
use crate::files::Place;
use crate::syntax::Part;
use crate::text::Span;
use gcn_asm::ALLOW;
use gcn_toolchain::TextEdit;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Action {
    pub title: String,
    pub kind: ActionKind,
    /// Those that it mends.
    pub problems: Vec<PlacedDiagnostic>,
    /// They do not overlap. Those at one offset are in the order of the new text.
    pub edits: Vec<(Place, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionKind {
    /// The one that the assembler proposes.
    Fix,
    Alternative,
    /// All the checker's fixes in the file.
    FixAll,
}

type Edits = Vec<(Place, String)>;

impl View<'_> {
    /// For the problems on the lines of a span, and then for the whole file.
    pub fn actions(&self, within: Span) -> Vec<Action> {
        let Some(analysis) = self.unit.map(|unit| &*unit.latest) else { return Vec::new() };
        let lines = self.text().line_around(within.start).start..=self.text().line_around(within.end).end;
        let own: Vec<_> =
            analysis.problems.iter().filter(|it| Arc::ptr_eq(&it.place.document, &self.document)).collect();
        let is_near = |place: &Place| {
            Arc::ptr_eq(&place.document, &self.document)
                && place.span.start <= *lines.end()
                && *lines.start() <= place.span.end
        };
        // Line markers and the preprocessor can put a problem on another line than its fix.
        let is_mended_here = |problem: &PlacedDiagnostic| {
            let edit = problem.diagnostic.as_ref().and_then(|it| placed(analysis, it.edits.first()?));
            edit.is_some_and(|(place, _)| is_near(&Place { span: place.span.start..place.span.start, ..place }))
        };
        let near = own.iter().filter(|it| is_near(&it.place) || is_mended_here(it));
        let mut actions: Vec<_> = near.flat_map(|problem| self.remedies(analysis, problem)).collect();
        actions.extend(fix_all(analysis, &own));
        // An edit is worked out on the text that was assembled.
        let is_current =
            |place: &Place| self.files.read(&place.document.path).is_ok_and(|it| Arc::ptr_eq(&it, &place.document));
        actions.retain(|action| action.edits.iter().all(|(place, _)| is_current(place)));
        actions.sort_by_key(|action| action.kind as u8);
        actions
    }

    fn remedies(&self, analysis: &Analysis, problem: &PlacedDiagnostic) -> Vec<Action> {
        let Some(diagnostic) = &problem.diagnostic else { return Vec::new() };
        let action = |kind, (title, edits)| Action { title, kind, problems: vec![problem.clone()], edits };
        let certain = all_placed(analysis, &diagnostic.edits).map(|edits| (title(analysis, &edits), edits));
        let suggested =
            diagnostic.suggestions.iter().filter_map(|it| Some((it.title.clone(), all_placed(analysis, &it.edits)?)));
        let mut fixes = certain.into_iter().chain(suggested);
        let first = fixes.next().map(|fix| action(ActionKind::Fix, fix));
        let others = fixes.chain(self.allowance(problem)).map(|fix| action(ActionKind::Alternative, fix));
        first.into_iter().chain(others).collect()
    }

    fn allowance(&self, problem: &PlacedDiagnostic) -> Option<(String, Edits)> {
        let rule = problem.rule.as_ref()?;
        let line = self.text().line_around(problem.place.span.start);
        problem.diagnostic.as_ref()?.location.as_ref()?;
        let last = self.syntax().lexeme_at(line.end).filter(|it| it.part == Part::Comment);
        let is_in_comment =
            last.is_some_and(|it| !self.text().bytes()[it.span.clone()].ends_with(b"*/") || it.span.end > line.end);
        let start = if is_in_comment {
            ""
        } else if self.is_preprocessed {
            " //"
        } else {
            " ;"
        };
        let edit = (Place::new(&self.document, line.end..line.end), format!("{start} {ALLOW}{rule})"));
        Some((format!("Allow `{rule}` on this line"), vec![edit]))
    }
}

/// `None` if there are no edits, or one cannot be placed.
fn all_placed(analysis: &Analysis, edits: &[TextEdit]) -> Option<Edits> {
    if edits.is_empty() {
        return None;
    }
    edits.iter().map(|edit| placed(analysis, edit)).collect()
}

/// A line that would be left empty goes altogether.
fn placed(analysis: &Analysis, edit: &TextEdit) -> Option<(Place, String)> {
    let document = analysis.named(&edit.file)?;
    let text = &document.text;
    let line = text.line((edit.line as usize).checked_sub(1)?);
    let mut span = line.start + edit.columns.start as usize - 1..line.start + edit.columns.end as usize - 1;
    if span.end > line.end {
        return None;
    }
    let new = edit.text.replace("\r\n", "\n").replace('\n', text.line_end());
    if new.is_empty() && text.bytes()[line.clone()].trim_ascii().len() == span.len() {
        span = line.start..text.line(edit.line as usize).start;
    }
    Some((Place::new(document, span), new))
}

fn title(analysis: &Analysis, edits: &Edits) -> String {
    let quoted =
        |text: &str| text.lines().map(str::trim).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("` and `");
    let (place, text) = edits.iter().find(|(place, _)| place.span.is_empty()).unwrap_or(&edits[0]);
    let change = match (place.span.is_empty(), text.is_empty()) {
        (true, _) => format!("Insert `{}`", quoted(text)),
        (false, true) => format!("Remove `{}`", quoted(&place.document.text.show(place.span.clone()))),
        (false, false) => format!("Change to `{}`", quoted(text)),
    };
    let is_in_body = place.document.syntax(analysis.is_preprocessed()).is_in_body(place.span.start);
    format!("{change}{}", if is_in_body { " for every expansion" } else { "" })
}

/// The checker goes on from each finding as if it were mended, so their edits hold together. Of two that change one
/// line, the later is left for another round.
fn fix_all(analysis: &Analysis, problems: &[&PlacedDiagnostic]) -> Option<Action> {
    let mut mended = Vec::new();
    let mut all = Edits::new();
    let mut seen = foldhash::HashSet::default();
    let mut changed = foldhash::HashSet::default();
    for (&problem, diagnostic) in problems.iter().filter_map(|it| Some((it, it.diagnostic.as_ref()?))) {
        let Some(edits) = all_placed(analysis, &diagnostic.edits) else { continue };
        if !seen.insert(Arc::as_ptr(diagnostic)) {
            continue;
        }
        let line = |place: &Place| (Arc::as_ptr(&place.document), place.document.text.line_of(place.span.start));
        if edits.iter().all(|(place, _)| !changed.contains(&line(place))) {
            changed.extend(edits.iter().map(|(place, _)| line(place)));
            all.extend(edits);
            mended.push(problem.clone());
        }
    }
    if mended.is_empty() {
        return None;
    }
    let title = "Apply all the checker's fixes in this file".to_owned();
    Some(Action { title, kind: ActionKind::FixAll, problems: mended, edits: all })
}
