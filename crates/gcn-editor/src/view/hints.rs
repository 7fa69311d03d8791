//! What is shown at the ends of lines: inserted waits, and the figures of kernels.

use super::View;
use super::code::{figures, inserted_text, remarks};
use super::lines::Lines;
use crate::text::Span;
use gcn_asm::{Inserted, Value};
use gcn_isa::Op;
use std::collections::BTreeMap;

/// How many different insertions one hint names.
const MOST_NAMED: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    pub offset: usize,
    pub label: String,
    pub tooltip: String,
}

/// How a line and an insertion stand to each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    Follows,
    IsReplaced,
    /// It is a call, a repeat or an include.
    Holds,
}

impl View<'_> {
    pub fn hints(&self, within: Span) -> Vec<Hint> {
        let Some(lines) = self.sound() else { return Vec::new() };
        let shown = self.text().line_of(within.start)..=self.text().line_of(within.end);
        let all = kernels(&lines).into_iter().chain(insertions(&lines)).filter(|(line, ..)| shown.contains(line));
        let mut hints: Vec<_> =
            all.map(|(line, label, tooltip)| Hint { offset: self.end_of_code(line), label, tooltip }).collect();
        hints.sort_by_key(|hint| hint.offset);
        hints
    }

    /// In front of any comment.
    fn end_of_code(&self, line: usize) -> usize {
        let syntax = self.syntax();
        let line = self.text().line(line);
        let label = || Some(syntax.mention(syntax.mentions_in(line.clone()).last()?).extent.end + 1);
        syntax.statement_on(&line).map(|it| it.span.end).or_else(label).unwrap_or(line.end).min(line.end)
    }
}

fn kernels(lines: &Lines) -> Vec<(usize, String, String)> {
    let survey = lines.survey();
    let kernels = lines.analysis.kernels();
    let by_name: foldhash::HashMap<_, _> = kernels.iter().map(|it| (&it.name, it)).collect();
    let labels = survey.bindings.iter().filter(|it| matches!(it.value, Value::Address { .. }));
    let hint = |label: &gcn_asm::Binding| {
        let kernel = by_name.get(&label.name)?;
        let site = label.site?;
        let (step, line) = survey.trail(site).filter_map(|it| Some((it, lines.line_of(it)?))).last()?;
        let name = if step == site { String::new() } else { format!("{}: ", label.name) };
        Some((
            line,
            name + &figures(kernel),
            "The kernel's resources. Its occupancy is the waves that fit on a SIMD.".into(),
        ))
    };
    labels.filter_map(hint).collect()
}

fn insertions(lines: &Lines) -> Vec<(usize, String, String)> {
    let mut by_line = BTreeMap::<_, Vec<&Inserted>>::new();
    for inserted in &lines.survey().insertions {
        let own = if inserted.replaces { Relation::IsReplaced } else { Relation::Follows };
        let outermost = lines.survey().trail(inserted.site).skip(1).filter_map(|it| lines.line_of(it)).last();
        let places =
            [lines.line_of(inserted.site).map(|line| (line, own)), outermost.map(|line| (line, Relation::Holds))];
        for place in places.into_iter().flatten() {
            by_line.entry(place).or_default().push(inserted);
        }
    }
    let hint = |((line, relation), all): ((usize, Relation), Vec<&Inserted>)| {
        let mut seen = foldhash::HashSet::default();
        let mut texts = all.iter().map(|it| label(it)).filter(|it| seen.insert(it.clone()));
        let named = texts.by_ref().take(MOST_NAMED).collect::<Vec<_>>().join(", ");
        let more = if texts.next().is_some() { ", ..." } else { "" };
        let (word, tooltip) = match relation {
            Relation::Follows => ("after", "The assembler inserts this in front of the instruction."),
            Relation::IsReplaced => ("becomes", "The assembler changes the instruction to this."),
            Relation::Holds => ("with", "The assembler inserts this in the code that the line expands to."),
        };
        let mut tooltip = vec![tooltip.to_owned()];
        tooltip.extend(remarks(lines, &all));
        (line, format!("{word} {named}{more}"), tooltip.join("\n"))
    };
    by_line.into_iter().map(hint).collect()
}

fn label(inserted: &Inserted) -> String {
    let purpose = if inserted.instruction.op() == Op::SBranch { " (for a long branch)" } else { "" };
    inserted_text(inserted) + purpose
}
