//! What the checker reports.

use crate::{Address, RuleName};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: RuleName,
    pub message: String,
    /// What to change, such as "insert `s_waitcnt vmcnt(1)`".
    pub fix: String,
    /// The kernel or function that it is in.
    pub function: Option<String>,
    /// The instruction that goes wrong, or the launch record. `None` if only the metadata is concerned.
    pub site: Option<Site>,
    /// The other place that is involved, and its part in the matter.
    pub cause: Option<(Site, &'static str)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub address: Address,
    /// The text of the instruction there, if it is one.
    pub instruction: Option<String>,
}

impl Finding {
    pub(crate) fn new(rule: RuleName, site: Site, message: String, fix: String) -> Finding {
        Finding { rule, message, fix, function: None, site: Some(site), cause: None }
    }

    pub(crate) fn because(self, site: Site, part: &'static str) -> Finding {
        Finding { cause: Some((site, part)), ..self }
    }
}

/// "1 wait state", "2 wait states".
pub(crate) fn plural(count: impl Into<u64>, thing: &str) -> String {
    let count = count.into();
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// "insert `a` and `b`".
pub(crate) fn insert(instructions: &[String]) -> String {
    format!("insert `{}`", instructions.join("` and `"))
}
