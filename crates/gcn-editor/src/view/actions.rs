//! The changes that mend problems.

use super::View;
use crate::assembly::{Analysis, Problem, find_word};
use crate::files::Place;
use crate::syntax::{Part, RegionKind, is_word_byte};
use crate::text::Span;
use gcn_toolchain::{Diagnostic, TextEdit};
use std::sync::Arc;

/// What a comment says, in front of the names and a closing bracket, to allow findings on its line.
pub(super) const ALLOW: &str = "gcn-check: allow(";

#[derive(Clone, Debug)]
pub struct Action {
    pub title: String,
    pub kind: ActionKind,
    /// Those that it mends.
    pub problems: Vec<Problem>,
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
        let is_mended_here = |problem: &Problem| {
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

    fn remedies(&self, analysis: &Analysis, problem: &Problem) -> Vec<Action> {
        let Some(diagnostic) = &problem.diagnostic else { return Vec::new() };
        let action = |kind, (title, edits)| Action { title, kind, problems: vec![problem.clone()], edits };
        let proposed = proposed(analysis, diagnostic).map(|edits| (title(analysis, &edits), edits));
        let mut fixes =
            proposed.into_iter().chain(self.respellings(problem, diagnostic)).chain(self.input(problem, diagnostic));
        let first = fixes.next().map(|fix| action(ActionKind::Fix, fix));
        let others = fixes.chain(self.allowance(problem)).map(|fix| action(ActionKind::Alternative, fix));
        first.into_iter().chain(others).collect()
    }

    /// The words that a diagnostic offers in the place of the one that it quotes.
    fn respellings(&self, problem: &Problem, diagnostic: &Diagnostic) -> Vec<(String, Edits)> {
        const LEADS: [&str; 5] =
            ["did you mean `", "did you mean the macro `", "spells it `", "if you mean that, write `", "\nwrite `"];
        let (bytes, span) = (self.text().bytes(), problem.place.span.clone());
        let advice = format!("{}\n{}", diagnostic.message, diagnostic.hint.as_deref().unwrap_or_default());
        let Some((_, offers)) = LEADS.iter().find_map(|lead| advice.split_once(lead)) else { return Vec::new() };
        let mut quoted = diagnostic.message.split('`').skip(1).step_by(2).take(1);
        let named = quoted.find_map(|word| find_word(bytes, span.clone(), word.as_bytes()));
        let is_one_word = !span.is_empty() && bytes[span.clone()].iter().copied().all(is_word_byte);
        let is_exact = diagnostic
            .location
            .as_ref()
            .is_some_and(|it| it.text.get(it.span.clone()) == Some(&self.text().show(span.clone())));
        let Some(wrong) = named.or((is_one_word && is_exact).then_some(span)) else { return Vec::new() };
        let words =
            offers.split("or `").filter_map(|offer| Some(offer.split_once('`')?.0)).filter(|it| !it.contains("..."));
        words
            .map(|word| {
                (format!("Change to `{word}`"), vec![(Place::new(&self.document, wrong.clone()), word.to_owned())])
            })
            .collect()
    }

    /// Declares an input that a kernel block uses.
    fn input(&self, problem: &Problem, diagnostic: &Diagnostic) -> Option<(String, Edits)> {
        let line = diagnostic
            .hint
            .as_ref()?
            .strip_prefix("add `")?
            .strip_suffix('`')
            .filter(|it| it.starts_with(".input "))?;
        let (text, syntax) = (self.text(), self.syntax());
        let kernel = syntax.regions_at(problem.place.span.start).find(|it| it.kind == RegionKind::Kernel)?;
        let mut inside =
            syntax.statements.iter().filter(|it| (kernel.opening.span.end..kernel.span.end).contains(&it.span.start));
        let (at, new) = match inside.clone().rfind(|it| text.show(it.head.clone()) == ".input" && it.span != it.head) {
            Some(known) => (known.span.end, line.replace(".input", ",")),
            None => {
                let margin = text.margin(inside.next()?.span.start);
                (text.line_around(kernel.opening.span.end).end, format!("{}{margin}{line}", text.line_end()))
            }
        };
        Some((format!("Add `{line}`"), vec![(Place::new(&self.document, at..at), new)]))
    }

    fn allowance(&self, problem: &Problem) -> Option<(String, Edits)> {
        let (rule, line) = (problem.rule.as_ref()?, self.text().line_around(problem.place.span.start));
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

/// The checker's own edits. `None` if it has none, or one cannot be placed.
fn proposed(analysis: &Analysis, diagnostic: &Diagnostic) -> Option<Edits> {
    let edits: Option<Edits> = diagnostic.edits.iter().map(|edit| placed(analysis, edit)).collect();
    edits.filter(|edits| !edits.is_empty())
}

/// A line that would be left empty goes altogether.
fn placed(analysis: &Analysis, edit: &TextEdit) -> Option<(Place, String)> {
    let document = analysis.named(&edit.file)?;
    let (text, line) = (&document.text, document.text.line((edit.line as usize).checked_sub(1)?));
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
fn fix_all(analysis: &Analysis, problems: &[&Problem]) -> Option<Action> {
    let (mut mended, mut all) = (Vec::new(), Edits::new());
    let (mut seen, mut changed) = (foldhash::HashSet::default(), foldhash::HashSet::default());
    for (&problem, diagnostic) in problems.iter().filter_map(|it| Some((it, it.diagnostic.as_ref()?))) {
        let Some(edits) = proposed(analysis, diagnostic).filter(|_| seen.insert(Arc::as_ptr(diagnostic))) else {
            continue;
        };
        let line = |place: &Place| (Arc::as_ptr(&place.document), place.document.text.line_of(place.span.start));
        if edits.iter().all(|(place, _)| !changed.contains(&line(place))) {
            changed.extend(edits.iter().map(|(place, _)| line(place)));
            all.extend(edits);
            mended.push(problem.clone());
        }
    }
    let title = "Apply all the checker's fixes in this file".to_owned();
    (!mended.is_empty()).then_some(Action { title, kind: ActionKind::FixAll, problems: mended, edits: all })
}
