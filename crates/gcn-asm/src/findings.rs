//! The checker's findings as diagnostics at source lines.

use crate::{Diagnostic, Location, Note, Severity, SourceMap};
use foldhash::HashSet;
use gcn_check::{Finding, Level, Policy, RuleName, Site};

/// What a comment says, in front of the names and a closing bracket, to allow findings on its line.
const ALLOW: &str = "gcn-check: allow(";

impl SourceMap<'_> {
    /// Leaves out what a comment allows, and what only repeats a mistake in another expansion of the same lines.
    pub fn diagnose(&self, findings: Vec<Finding>, policy: &Policy) -> Vec<Diagnostic> {
        let mut seen = HashSet::default();
        let mut diagnostics = Vec::new();
        for Finding { rule, message, fix, site, cause, function, .. } in findings {
            let (location, mut notes) = site.as_ref().map(|site| self.locate(site)).unwrap_or_default();
            let lines = location.iter().chain(notes.iter().map(|note| &note.location));
            let names: Vec<_> = lines.flat_map(|line| allowed_names(&line.text)).map(str::parse::<RuleName>).collect();
            if names.iter().flatten().any(|name| name.covers(rule)) {
                continue;
            }
            let mut hint = fix;
            if let Some(Err(problem)) = names.iter().find(|name| name.is_err()) {
                hint = format!("{hint}; as for the comment, {problem}");
            }
            let (earlier, trail) = cause.as_ref().map(|(site, _)| self.locate(site)).unwrap_or_default();
            let line = |location: &Option<Location>| location.as_ref().map(|it| (it.file.clone(), it.line));
            if location.is_some() && !seen.insert((rule, line(&location), line(&earlier), hint.clone())) {
                continue;
            }
            if let (Some(location), Some((_, part))) = (earlier, cause) {
                let own_trail: Vec<_> = trail.into_iter().filter(|note| !notes.contains(note)).collect();
                notes.push(Note::new(part, location));
                notes.extend(own_trail);
            }
            // An instruction that was written as data has no line.
            let place = site.filter(|_| location.is_none()).map(|Site { address, instruction }| {
                let function = function.map(|name| format!(" in `{name}`")).unwrap_or_default();
                format!("`{}` at {:#x}{function}: ", instruction.unwrap_or_default(), address.offset)
            });
            let severity = if policy.level(rule) == Level::Error { Severity::Error } else { Severity::Warning };
            let message = format!("{}{message} [{rule}]", place.unwrap_or_default());
            diagnostics.push(Diagnostic::new(severity, message).at(location).with_notes(notes).with_hint(hint));
        }
        diagnostics
    }

    fn locate(&self, Site { address, .. }: &Site) -> (Option<Location>, Vec<Note>) {
        (self.location(address.section, address.offset), self.trail(address.section, address.offset))
    }
}

fn allowed_names(line: &str) -> impl Iterator<Item = &str> {
    let lists = line.split(ALLOW).skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    lists.flat_map(|list| list.split(',')).map(str::trim)
}
