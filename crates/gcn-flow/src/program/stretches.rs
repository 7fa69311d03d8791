//! A set of addresses that is made of ranges.

use super::Address;
use std::ops::Range;

/// In order, and apart from each other.
pub struct Stretches(Vec<Range<Address>>);

impl Stretches {
    pub fn new(mut ranges: Vec<Range<Address>>) -> Stretches {
        ranges.sort_unstable_by_key(|range| range.start);
        let mut merged: Vec<Range<Address>> = Vec::new();
        for range in ranges {
            match merged.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => merged.push(range),
            }
        }
        Stretches(merged)
    }

    pub fn contains(&self, at: Address) -> bool {
        let started = &self.0[..self.0.partition_point(|range| range.start <= at)];
        started.last().is_some_and(|range| at < range.end)
    }
}
