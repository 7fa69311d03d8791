//! The names of the rules, and what the user wants done about each.

use crate::{declarations, hazards, waits};
use std::fmt;
use std::str::FromStr;

/// The stable name of a kind of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleName(pub(crate) &'static str);

impl RuleName {
    const ALL: RuleName = RuleName("all");
    /// The rules that compilers follow and hand-written kernels do without.
    const STRICT: RuleName = RuleName("strict");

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
        self == rule || self == RuleName::ALL || self == RuleName::STRICT && hazards::is_strict(rule)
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
        names.iter().copied().chain([RuleName::ALL, RuleName::STRICT]).find(|name| name.0 == text).ok_or_else(|| {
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
    pub warned: Vec<RuleName>,
    pub denied: Vec<RuleName>,
}

impl Policy {
    /// A rule's own name counts before a group's, and then the severest level. Strict rules start out allowed, and
    /// `all` leaves them so.
    pub fn level(&self, rule: RuleName) -> Level {
        self.level_as(rule, hazards::is_strict(rule))
    }

    pub(crate) fn level_as(&self, rule: RuleName, is_strict: bool) -> Level {
        let lists = [(&self.denied, Level::Error), (&self.warned, Level::Warning), (&self.allowed, Level::Allowed)];
        let stated = |name| lists.iter().find(|(names, _)| names.contains(&name)).map(|&(_, level)| level);
        stated(rule).unwrap_or_else(|| match is_strict {
            true => stated(RuleName::STRICT).unwrap_or(Level::Allowed),
            false => stated(RuleName::ALL).unwrap_or(Level::Warning),
        })
    }

    pub(crate) fn allows(&self, rule: RuleName) -> bool {
        self.level(rule) == Level::Allowed
    }
}
