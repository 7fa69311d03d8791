//! What the assembler made of a name where it is used.

use super::View;
use super::lines::Lines;
use super::names::{Names, Spot};
use crate::files::Document;
use crate::syntax::{Include, NameKind, Role};
use gcn_asm::{Binding, Site, Value};
use std::sync::Arc;

impl<'v> View<'v> {
    /// The bindings that a mention in this file may stand for, in the order of the source. A line of a macro has many.
    pub(super) fn bindings(&self, spot: Spot) -> Vec<&'v Binding> {
        let all = [self.latest(), self.sound()].into_iter().flatten();
        all.map(|lines| self.bindings_in(&lines, spot)).find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn bindings_in(&self, lines: &Lines<'v>, spot: Spot) -> Vec<&'v Binding> {
        let names = self.names();
        let mention = names.mention(spot);
        let definitions = names.resolve(spot);
        let kind = definitions.first().and_then(|&it| names.kind(it));
        let is_its_sort = |it: &&Binding| match (&it.value, kind) {
            (_, Some(NameKind::Parameter | NameKind::Define)) => false,
            (Value::Macro(_), _) => mention.role == Role::Head || kind == Some(NameKind::Macro),
            (Value::Operand(_), Some(kind)) => kind.is_of_block(),
            (_, Some(kind)) => !kind.is_of_block() && kind != NameKind::Macro,
            (_, None) => mention.role == Role::Operand,
        };
        let mut found: Vec<_> =
            lines.survey().bindings.iter().filter(|it| *it.name == *mention.name).filter(is_its_sort).collect();
        let line = self.text().line_of(mention.span.start);
        let settled = if matches!(mention.role, Role::Defines(_)) { Some(spot.id) } else { mention.local };
        if let Some(id) = settled {
            let line = self.text().line_of(self.syntax().mention(id).span.start);
            found.retain(|it| it.site.is_some_and(|site| lines.line_of(site) == Some(line)));
        } else if !self.syntax().is_in_body(mention.span.start) {
            return Vec::from_iter(self.in_effect(lines, &found, line));
        }
        found
    }

    /// The last that was read before a line, or else the first, as the assembler takes it.
    fn in_effect(&self, lines: &Lines, found: &[&'v Binding], line: usize) -> Option<&'v Binding> {
        let analysis = lines.analysis;
        let survey = lines.survey();
        let includer = |(included, _): &(&Arc<Document>, usize)| {
            analysis.documents().take_while(|it| it.path != included.path).find_map(|document| {
                let leads_there = |it: &&Include| {
                    self.command.find(it, document, self.files).is_some_and(|it| it.path == included.path)
                };
                let include = document.syntax(self.is_preprocessed).includes.iter().find(leads_there)?;
                Some((document, document.text.line_of(include.span.start)))
            })
        };
        let last_before = |(document, limit): (&Arc<Document>, usize)| {
            // A line of a macro is read when its call is.
            let is_before = |site: Site| {
                let line = (site.line as usize).saturating_sub(1);
                line < limit
                    && analysis.named(&survey.files[site.file as usize]).is_some_and(|it| it.path == document.path)
                    && !document.syntax(self.is_preprocessed).is_in_body(document.text.line(line).end)
            };
            found.iter().rfind(|it| it.site.is_some_and(|site| survey.trail(site).any(is_before)))
        };
        let own = analysis.document(&self.document.path).map(|it| (it, lines.shift.reversed().nearest(line)));
        if found.len() <= 1 {
            return found.first().copied();
        }
        let mut outward = std::iter::successors(own, includer);
        outward.find_map(last_before).or(found.first()).copied()
    }

    /// Those of `definitions` that the assembler has carried out to give `bindings`.
    pub(super) fn definitions_of(&self, bindings: &[&Binding], definitions: &[Spot]) -> Vec<Spot> {
        let Some(analysis) = self.unit.map(|unit| &unit.latest) else { return Vec::new() };
        let is_latest = |it: &&&Binding| analysis.survey.bindings.as_ptr_range().contains(&std::ptr::from_ref(**it));
        let sites = bindings.iter().filter(is_latest).filter_map(|it| it.site);
        let file = |site: Site| analysis.named(&analysis.survey.files[site.file as usize]).map(Arc::as_ptr);
        let lines: foldhash::HashSet<_> = sites.filter_map(|site| Some((file(site)?, site.line as usize))).collect();
        let line_of = |names: &Names, spot: Spot| {
            let document = &names.documents[spot.file];
            (Arc::as_ptr(document), document.text.line_of(names.mention(spot).span.start) + 1)
        };
        definitions.iter().copied().filter(|&it| lines.contains(&line_of(self.names(), it))).collect()
    }
}
