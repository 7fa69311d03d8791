//! The distances that numbers in the code depend on. The assembler refuses an edit that changes one.

use super::computed::Computed;
use crate::code_object::{CodeObject, padding};
use gcn_flow::{Address, Piece, decode_range};
use gcn_isa::Flow;
use gcn_object::SymbolKind;
use std::collections::BTreeSet;
use std::ops::Range;

/// The ranges that cannot change, apart from each other and in order.
pub(super) fn frozen_ranges(owner: &CodeObject, computed: &Computed) -> Vec<Range<Address>> {
    let functions = owner.labels().iter().filter(|it| owner.symbol(it).kind == SymbolKind::FUNCTION).map(|it| it.place);
    let starts: BTreeSet<_> = functions.chain(owner.kernels.iter().filter_map(|kernel| kernel.entry)).collect();
    let function = |place: Address| {
        let (first, last) = (Address { offset: 0, ..place }, Address { offset: u64::MAX, ..place });
        let next = starts.range(place..=last).find(|&&start| start > place);
        *starts.range(first..=place).next_back().unwrap_or(&first)..*next.unwrap_or(&last)
    };
    let after = computed.frozen_after.iter().map(|&place| place..function(place).end);
    let mut ranges: Vec<_> = computed.frozen_around.iter().map(|&place| function(place)).chain(after).collect();
    ranges.sort_by_key(|range| (range.end, range.start));
    ranges.dedup_by_key(|range| range.end);
    ranges
}

/// Pairs of places that hold frozen code in place: its start, each branch and what follows it, and its end.
pub(super) fn frozen(owner: &CodeObject, computed: &Computed, pieces: &[&Piece]) -> Vec<[Address; 2]> {
    let mut pins = Vec::new();
    for range in frozen_ranges(owner, computed) {
        let mut stops = vec![range.start];
        let first = pieces.partition_point(|piece| Address::new(piece.section, piece.range.end) <= range.start);
        let mut last = None;
        for piece in pieces[first..].iter().take_while(|piece| piece.start() < range.end) {
            let Some(decoder) = piece.decoder() else {
                stops.push(piece.start());
                continue;
            };
            let code = owner.object.section(piece.section).bytes();
            let mut follows_branch = true;
            for placed in decode_range(decoder, code, piece.range.clone()) {
                let place = Address::new(piece.section, placed.offset);
                let is_branch = placed.flow() != Flow::Next;
                if padding(&code[placed.offset..]).is_none() {
                    let reads_pc = computed.followed.contains(&place);
                    if follows_branch || is_branch || reads_pc {
                        stops.push(place);
                    }
                    follows_branch = is_branch;
                    last = Some(place);
                }
            }
        }
        stops.extend(last);
        stops.retain(|stop| range.contains(stop));
        stops.sort_unstable();
        stops.dedup();
        pins.extend(stops.array_windows().copied());
    }
    pins
}
