//! A rule in the few words that a list of rules has room for.

use crate::rules::catalogue::explain;
use crate::rules::name::RuleName;

pub struct Description {
    /// What is found.
    pub finding: String,
    /// Why that is wrong.
    pub reason: String,
    /// All that `--explain` says.
    pub explanation: String,
}

pub fn describe(rule: RuleName) -> Description {
    let explanation = explain(rule);
    let field = |key: &str| explanation.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
    let finding = match (field("First:"), field("Then:"), field("Needs:")) {
        (Some(first), Some(then), Some(needs)) => format!("First: {first}. Then: {then}. Needs: {needs}."),
        _ => field("Finding:").unwrap_or(rule.as_str()).to_owned(),
    };
    let reason = field("Reason:").unwrap_or(&finding).to_owned();
    Description { finding, reason, explanation }
}
