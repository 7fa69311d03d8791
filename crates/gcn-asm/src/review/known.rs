//! `gcn-check: known(RULE CAUSE DISTANCE)`: a finding that the original of recovered source had.
//!
//! Unlike `allow`, it excuses only that finding, and only while its cause is no closer. Users keep recovered source, so
//! a change to the digest makes the findings of their originals new.

use crate::recovered::digest;
use gcn_check::{Finding, RuleName};
use gcn_diagnostic::Identity;
use std::fmt;

pub(crate) const KNOWN: &str = "gcn-check: known(";

#[derive(Clone, Copy)]
pub(crate) struct Known {
    pub rule: RuleName,
    /// Of the instructions that are involved.
    cause: u32,
    distance: Option<u32>,
}

impl Known {
    /// `None` for a finding about a declaration, whose instruction is only one example of many.
    pub fn of(finding: &Finding) -> Option<Known> {
        let Identity { group, instruction, cause, subject, .. } = &finding.identity;
        let parts = [Some(group), Some(instruction.as_ref()?), cause.as_ref(), subject.as_ref()];
        let text = parts.map(|part| part.map_or("", String::as_str)).join("|");
        let distance = finding.distance.map(|it| it.instructions);
        Some(Known { rule: finding.rule, cause: (digest(text.as_bytes()) >> 32) as u32, distance })
    }

    pub fn parse(text: &str) -> Option<Known> {
        let mut words = text.split_whitespace();
        let rule = words.next()?.parse().ok()?;
        let cause = u32::from_str_radix(words.next()?, 16).ok()?;
        Some(Known { rule, cause, distance: words.next().map(str::parse).transpose().ok()? })
    }

    fn has_cause_of(&self, other: &Known) -> bool {
        self.rule == other.rule && self.cause == other.cause
    }

    pub fn excuses(&self, found: &Known) -> bool {
        self.has_cause_of(found) && self.distance <= found.distance
    }

    /// Why those of its line do not excuse it, if any has its rule.
    pub fn beside(&self, originals: &[Known]) -> Option<String> {
        if let Some(distance) = originals.iter().find(|it| it.has_cause_of(self)).and_then(|it| it.distance) {
            return Some(format!("the original has this too, but {distance} instructions from its cause"));
        }
        originals
            .iter()
            .any(|it| it.rule == self.rule)
            .then(|| "the original's finding here has another cause".to_owned())
    }
}

impl fmt::Display for Known {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {:08x}", self.rule, self.cause)?;
        self.distance.map_or(Ok(()), |distance| write!(f, " {distance}"))
    }
}
