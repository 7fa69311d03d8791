//! Every ordered pair of members, with no register in common and with each way to have one.

use super::llvm::MachineProgram;
use super::members::{File, Member};
use crate::support::Random;

/// The two meet below this register of each file, and have the rest to themselves.
fn first_private(file: File) -> u32 {
    if file == File::Scalar { 20 } else { 36 }
}

/// LLVM takes far longer for a function than for a block.
const PAIRS_IN_A_PROGRAM: usize = 40;

/// The first register of each slot of the two, such that no two overlap.
fn apart(pair: [&Member; 2]) -> [Vec<u32>; 2] {
    let mut free = [File::Scalar, File::Vector, File::Accumulator].map(first_private);
    pair.map(|member| {
        let mut firsts = Vec::new();
        for (position, slot) in member.slots.iter().enumerate() {
            let first = free[slot.file as usize] + member.bank(position);
            free[slot.file as usize] = (first + slot.count).next_multiple_of(4);
            firsts.push(first);
        }
        firsts
    })
}

/// Where two slots can start so that they overlap: at one register, and with one of them further on.
fn overlaps(pair: [&Member; 2], positions: [usize; 2]) -> Vec<[u32; 2]> {
    let slots = [0, 1].map(|side| pair[side].slots[positions[side]]);
    let can_start_at = |side: usize, first: u32| {
        let alignment = slots[side].count.next_power_of_two().min(if slots[side].file == File::Scalar { 4 } else { 2 });
        first.is_multiple_of(alignment) && (!pair[side].keeps_banks || first % 4 == pair[side].bank(positions[side]))
    };
    let mut found: Vec<_> =
        (0..4).map(|first| [first; 2]).filter(|it| can_start_at(0, it[0]) && can_start_at(1, it[1])).take(1).collect();
    let wide = usize::from(slots[1].count > slots[0].count);
    let further = (1..slots[wide].count.min(4)).rev().find(|&first| can_start_at(1 - wide, first));
    if let Some(first) = further.filter(|_| can_start_at(wide, 0)) {
        found.push(if wide == 0 { [0, first] } else { [first, 0] });
    }
    found
}

/// The first registers of the two, for each way in which they can meet.
fn arrangements(pair: [&Member; 2]) -> Vec<[Vec<u32>; 2]> {
    let apart = apart(pair);
    let mut all = vec![apart.clone()];
    for (earlier, earlier_slot) in pair[0].slots.iter().enumerate() {
        for (later, later_slot) in pair[1].slots.iter().enumerate() {
            if earlier_slot.file != later_slot.file {
                continue;
            }
            for starts in overlaps(pair, [earlier, later]) {
                let mut firsts = apart.clone();
                [firsts[0][earlier], firsts[1][later]] = starts;
                all.push(firsts);
            }
        }
    }
    all
}

/// This share of the pairs. Each is on a path of its own from the entry to an end.
pub fn programs(members: &[Member], share: f64, random: &mut Random) -> Vec<MachineProgram> {
    let mut pairs = Vec::new();
    for first in members {
        for second in members {
            for firsts in arrangements([first, second]) {
                if (random.below(1_000_000) as f64) < share * 1e6 {
                    pairs.push([first.text(&firsts[0]), second.text(&firsts[1])]);
                }
            }
        }
    }
    let program = |pairs: &[[String; 2]]| {
        let mut lines = Vec::new();
        for (number, pair) in pairs.iter().enumerate() {
            let (own, next) = (2 * number + 1, 2 * number + 2);
            if number > 0 {
                lines.push(format!("bb.{}:", own - 1));
            }
            if number + 1 < pairs.len() {
                lines.extend([format!("S_CBRANCH_SCC1 %bb.{next}, implicit undef $scc"), format!("bb.{own}:")]);
            }
            lines.extend(pair.iter().cloned());
            lines.push("S_ENDPGM 0".to_owned());
        }
        lines
    };
    // One scalar store makes LLVM write the cache back at every end of its function.
    let stores = |line: &String| line.contains("(invariant store") || line.contains("(invariant load store");
    let (storing, others): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|pair| pair.iter().any(stores));
    storing.chunks(PAIRS_IN_A_PROGRAM).chain(others.chunks(PAIRS_IN_A_PROGRAM)).map(program).collect()
}
