//! How much each stretch of code can grow without harm, for insertions that can as well be left out.

use super::branches::{Detours, REACH};
use super::distances::Distances;
use crate::formula::{Stage, Term};
use crate::program::Program;
use crate::sections::{GapKind, Sections};
use gcn_flow::Address;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// The places in `code` may grow by so many bytes in all.
struct Limit {
    code: Range<Address>,
    bytes: u64,
}

pub(crate) struct Room {
    /// Those that start beyond the last insertion, with the nearest last.
    ahead: Vec<Limit>,
    /// The others, each as the most that `taken` may be, and the address up to which that holds.
    entered: BinaryHeap<Reverse<(u64, Address)>>,
    taken: u64,
}

impl Room {
    pub fn find(program: &mut Program, distances: &Distances, detours: &Detours) -> Room {
        let alignments = Alignments::of(&program.sections);
        let mut limits = Vec::new();
        for span in distances.spans(&program.sections) {
            limits.push(Limit { code: alignments.all_that_sizes(span), bytes: 0 });
        }
        for end in computed_gaps(program) {
            limits.push(Limit { code: Address { offset: 0, ..end }..end, bytes: 0 });
        }
        for (from, to) in detours.hops(program) {
            let to = Address { offset: to.max(0) as u64, ..from };
            let spare = (REACH as u64).saturating_sub(from.offset.abs_diff(to.offset) + 8);
            // The other half is for the alignments that grow with it.
            limits.push(Limit { code: from.min(to)..from.max(to), bytes: spare / 2 });
        }
        limits.sort_by_key(|limit| Reverse(limit.code.start));
        Room { ahead: limits, entered: BinaryHeap::new(), taken: 0 }
    }

    /// Says whether so many bytes fit at an address, and counts them if they do. Addresses must come in order.
    pub fn take(&mut self, at: Address, bytes: u64) -> bool {
        while let Some(limit) = self.ahead.pop_if(|limit| limit.code.start <= at) {
            self.entered.push(Reverse((self.taken + limit.bytes, limit.code.end)));
        }
        while let Some(&Reverse((most, end))) = self.entered.peek() {
            if end <= at {
                self.entered.pop();
            } else if self.taken + bytes > most {
                return false;
            } else {
                break;
            }
        }
        self.taken += bytes;
        true
    }
}

/// The end of each `.org`, and of each count that labels measure. Code in front of one may have to fit.
fn computed_gaps(program: &mut Program) -> Vec<Address> {
    let mut ends = Vec::new();
    for section in program.sections.ids() {
        for index in 0..program.sections[section].gaps.len() {
            let gap = &program.sections[section].gaps[index];
            let end = Address { section, offset: program.sections.offset(gap.point) + gap.size };
            let is_computed = match gap.kind {
                GapKind::Org(_) => true,
                // At this stage no difference of labels is a number.
                GapKind::Fill { count, .. } => {
                    program.evaluate(count, Stage::Operand).and_then(Term::to_constant).is_err()
                }
                _ => false,
            };
            if is_computed {
                ends.push(end);
            }
        }
    }
    program.forget_results();
    ends
}

/// The places where code is aligned, in order.
pub(super) struct Alignments {
    all: Vec<Address>,
    /// Those with the largest boundary of their section. What comes before one changes no padding after it.
    widest: Vec<Address>,
}

impl Alignments {
    pub fn of(sections: &Sections) -> Alignments {
        let mut alignments = Alignments { all: Vec::new(), widest: Vec::new() };
        for section in sections.ids() {
            for gap in &sections[section].gaps {
                let at = Address { section, offset: sections.offset(gap.point) };
                match gap.kind {
                    GapKind::Align(it) if it.boundary >= sections[section].alignment && it.most >= it.boundary - 1 => {
                        alignments.widest.push(at);
                        alignments.all.push(at);
                    }
                    GapKind::Align(_) | GapKind::PreferredAlign { .. } => alignments.all.push(at),
                    _ => {}
                }
            }
        }
        alignments.all.sort_unstable();
        alignments.widest.sort_unstable();
        alignments
    }

    /// The code that decides the length of `span`. With an alignment in it, that starts earlier.
    pub fn all_that_sizes(&self, span: Range<Address>) -> Range<Address> {
        let next = self.all.get(self.all.partition_point(|&at| at <= span.start));
        if next.is_none_or(|&at| at >= span.end) {
            return span;
        }
        let section_start = Address { offset: 0, ..span.start };
        let earlier = &self.widest[..self.widest.partition_point(|&at| at <= span.start)];
        earlier.last().map_or(section_start, |&at| at.max(section_start))..span.end
    }
}
