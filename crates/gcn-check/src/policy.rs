//! The names of the rules, and what the user wants done about each.

use crate::{declarations, hazards, waits};
use std::fmt;
use std::str::FromStr;

/// The stable name of a kind of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleName(pub(crate) &'static str);

impl RuleName {
    /// Stands for every rule.
    const ALL: RuleName = RuleName("all");

    pub fn as_str(self) -> &'static str {
        self.0
    }

    /// In alphabetical order.
    pub fn list() -> Vec<RuleName> {
        let mut names: Vec<_> = waits::NAMES.into_iter().chain(hazards::names()).chain(declarations::NAMES).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub fn covers(self, rule: RuleName) -> bool {
        self == rule || self == RuleName::ALL
    }
}

impl fmt::Display for RuleName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl FromStr for RuleName {
    type Err = String;

    fn from_str(text: &str) -> Result<RuleName, String> {
        let names = RuleName::list();
        names.iter().copied().chain([RuleName::ALL]).find(|name| name.0 == text).ok_or_else(|| {
            let close = gcn_isa::closest(text, names.iter().map(|name| name.0));
            let hint = close.map(|close| format!("; did you mean `{close}`?"));
            format!("no check is called `{text}`{}", hint.unwrap_or_default())
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Allowed,
    Warning,
    Error,
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub allowed: Vec<RuleName>,
    pub denied: Vec<RuleName>,
}

impl Policy {
    /// A rule's own name counts before `all`, and then denying before allowing.
    pub fn level(&self, rule: RuleName) -> Level {
        let stated = |name: RuleName| match (self.denied.contains(&name), self.allowed.contains(&name)) {
            (true, _) => Some(Level::Error),
            (_, true) => Some(Level::Allowed),
            _ => None,
        };
        stated(rule).or_else(|| stated(RuleName::ALL)).unwrap_or(Level::Warning)
    }

    pub(crate) fn allows(&self, rule: RuleName) -> bool {
        self.level(rule) == Level::Allowed
    }
}
