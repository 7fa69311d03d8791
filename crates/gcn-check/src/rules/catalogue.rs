//! Reads `rules.txt`, from which come the list of names, `--explain` and the manual's tables.

use super::name::RuleName;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::str::FromStr;
use std::sync::LazyLock;

/// The text of `rules.txt`. The tests run its examples.
pub const CATALOGUE: &str = include_str!("../../rules.txt");

/// Where `gcn-as` refuses a source for a rule's findings, with no option given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorScope {
    /// Such code cannot work.
    AnySource,
    /// The same for what the assembler sees itself. What takes the checker is less sure.
    AnySourceIfPlain,
    BlocksAndEdits,
    /// The finding shows no fault, and to allow it in a block would take inserted waits away.
    EditsOnly,
}

const ERROR_SCOPES: [(&str, ErrorScope); 3] = [
    ("in any source", ErrorScope::AnySource),
    ("in any source, if it shows without `--check`", ErrorScope::AnySourceIfPlain),
    ("only in edited recovered source", ErrorScope::EditsOnly),
];

#[derive(Clone, Copy)]
struct Entry {
    name: RuleName,
    /// The first that the example is for.
    target: &'static str,
    lines: &'static str,
}

impl Entry {
    fn field(self, key: &str) -> Option<&'static str> {
        self.lines.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
    }

    fn error_scope(self) -> ErrorScope {
        let Some(words) = self.field("Error") else { return ErrorScope::BlocksAndEdits };
        let known = ERROR_SCOPES.iter().find(|(text, _)| *text == words);
        known.expect("each `Error:` of rules.txt has one of the known texts").1
    }

    /// Its lines in the faulty version of the example, or in the sound one.
    fn example(self, is_faulty: bool) -> String {
        let line = |line: &str| match line.split_at_checked(2)? {
            ("  " | "! ", code) => Some(format!("    {code}\n")),
            ("- ", code) => is_faulty.then(|| format!("    {code}\n")),
            ("+ ", code) => (!is_faulty).then(|| format!("    {code}\n")),
            ("~ ", padding) => padding.split_once(' ').filter(|_| !is_faulty).and_then(|(count, filler)| {
                let count: usize = count.parse().ok()?;
                Some(if filler == "s_nop 0" {
                    format!("    s_nop {}\n", count - 1)
                } else {
                    format!("    {filler}\n").repeat(count)
                })
            }),
            _ => None,
        };
        self.lines.lines().filter_map(line).collect()
    }
}

/// Each with its title.
fn sections() -> impl Iterator<Item = (&'static str, impl Iterator<Item = Entry> + Clone)> {
    CATALOGUE.split("\n## ").skip(1).filter_map(|section| {
        let entries = section.split("\n== ").skip(1).filter_map(|entry| {
            let (heading, lines) = entry.split_once('\n')?;
            let mut words = heading.split(' ');
            Some(Entry { name: RuleName(words.next()?), target: words.next()?, lines })
        });
        Some((section.lines().next()?, entries))
    })
}

fn entries() -> impl Iterator<Item = Entry> {
    sections().flat_map(|(_, entries)| entries)
}

impl RuleName {
    /// Without the groups.
    pub fn list() -> Vec<RuleName> {
        entries().map(|entry| entry.name).collect()
    }

    pub(crate) fn error_scope(self) -> ErrorScope {
        static SCOPES: LazyLock<BTreeMap<RuleName, ErrorScope>> =
            LazyLock::new(|| entries().map(|entry| (entry.name, entry.error_scope())).collect());
        SCOPES.get(&self).copied().unwrap_or(ErrorScope::BlocksAndEdits)
    }
}

impl FromStr for RuleName {
    type Err = String;

    fn from_str(text: &str) -> Result<RuleName, String> {
        static NAMES: LazyLock<Vec<RuleName>> =
            LazyLock::new(|| [RuleName::list(), vec![RuleName::ALL, RuleName::STRICT, RuleName::PERFORMANCE]].concat());
        NAMES.iter().copied().find(|name| name.0 == text).ok_or_else(|| {
            let close = gcn_isa::closest(text, NAMES.iter().map(|name| name.0));
            let hint = close.map(|close| format!("; did you mean `{close}`?"));
            format!("no check is called `{text}`{}", hint.unwrap_or_default())
        })
    }
}

/// What `--explain` says of a rule, or of the rules in a group.
pub fn explain(name: RuleName) -> String {
    let Some(entry) = entries().find(|entry| entry.name == name) else {
        let is_member = |entry: &Entry| match name {
            RuleName::STRICT => entry.field("Strict").is_some(),
            RuleName::PERFORMANCE => entry.field("Group") == Some(name.0),
            _ => entry.field("Group").is_none() && entry.field("Strict").is_none_or(|when| !when.starts_with("always")),
        };
        let members: String = entries().filter(is_member).map(|entry| format!("    {}\n", entry.name)).collect();
        return format!("`{name}` stands for findings of these rules:\n{members}");
    };
    let mut text = format!("{name}\n\n");
    for key in ["Finding", "First", "Then", "Needs", "On", "Strict", "Error", "Group", "Reason", "Source"] {
        if let Some(value) = entry.field(key) {
            let _ = writeln!(text, "{:<9}{value}", format!("{key}:"));
        }
    }
    let processor = entry.target.replace("/64", " with 64-lane waves");
    text + &format!("\nBad, on {processor}:\n{}\nGood:\n{}", entry.example(true), entry.example(false))
}

/// The tables of the manual, each under its title.
pub fn reference() -> Vec<(&'static str, String)> {
    let table = |entries: Vec<Entry>| {
        let keys = ["Finding", "First", "Then", "Needs", "On", "Strict", "Error"].into_iter();
        let keys: Vec<_> = keys.filter(|key| entries.iter().any(|entry| entry.field(key).is_some())).collect();
        let mut text = format!("| Name | {} |\n|---|{}\n", keys.join(" | "), "---|".repeat(keys.len()));
        for entry in entries {
            let cells: Vec<_> = keys.iter().map(|key| entry.field(key).unwrap_or_default()).collect();
            let _ = writeln!(text, "| `{}` | {} |", entry.name, cells.join(" | "));
        }
        text
    };
    sections().map(|(title, entries)| (title, table(entries.collect()))).collect()
}
