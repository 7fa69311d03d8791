//! What the user wants done about each rule.

use super::name::RuleName;

/// The group that a finding is in. One rule can have findings in several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Usual,
    /// Working kernels do the same, or the checker cannot decide.
    Strict,
    Performance,
}

impl Class {
    pub(crate) fn strict_if(is_strict: bool) -> Class {
        if is_strict { Class::Strict } else { Class::Usual }
    }

    pub fn group(self) -> RuleName {
        match self {
            Class::Usual => RuleName::ALL,
            Class::Strict => RuleName::STRICT,
            Class::Performance => RuleName::PERFORMANCE,
        }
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
    /// A rule's own name counts before a group's, and then the severest level. Only the usual findings start out as
    /// warnings, and `all` stands only for them.
    pub(crate) fn level_in(&self, rule: RuleName, class: Class) -> Level {
        let lists = [(&self.denied, Level::Error), (&self.warned, Level::Warning), (&self.allowed, Level::Allowed)];
        let stated = |name| lists.iter().find(|(names, _)| names.contains(&name)).map(|&(_, level)| level);
        let unstated = if class == Class::Usual { Level::Warning } else { Level::Allowed };
        stated(rule).or_else(|| stated(class.group())).unwrap_or(unstated)
    }

    /// For a finding of [`Class::Usual`].
    pub fn level(&self, rule: RuleName) -> Level {
        self.level_in(rule, Class::Usual)
    }

    /// Whether the user allowed it, by name or by `all`.
    pub fn allows(&self, rule: RuleName) -> bool {
        self.level(rule) == Level::Allowed
    }

    pub(crate) fn wants(&self, rule: RuleName, class: Class) -> bool {
        self.level_in(rule, class) != Level::Allowed
    }
}

impl RuleName {
    /// In a comment that allows findings, where `all` means all.
    pub fn covers(self, rule: RuleName) -> bool {
        self == rule || self == RuleName::ALL
    }
}
