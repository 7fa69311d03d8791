//! The line that ends a report.

use super::finding::plural;
use crate::rules::name::RuleName;
use std::collections::BTreeMap;

/// Such as "3 findings: 2 missing-wait, 1 trans-use". It takes the rule of each finding.
pub fn summary(rules: impl IntoIterator<Item = RuleName>) -> String {
    let mut counts = BTreeMap::<_, u64>::new();
    rules.into_iter().for_each(|rule| *counts.entry(rule).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let parts: Vec<_> = counts.iter().map(|(rule, count)| format!("{count} {rule}")).collect();
    match counts.iter().map(|(_, count)| count).sum::<u64>() {
        0 => "no findings".to_owned(),
        total => format!("{}: {}", plural(total, "finding"), parts.join(", ")),
    }
}
