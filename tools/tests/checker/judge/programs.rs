//! Seeded programs with branches and loops, for the rules that take more than two instructions.

use super::llvm::MachineProgram;
use super::members::{File, Member};
use crate::support::Random;

const MOST_BLOCKS: usize = 6;
const LONGEST_BLOCK: usize = 10;

/// A program draws on few members, so that the three or four of one rule come together.
const MEMBERS_IN_A_PROGRAM: usize = 14;

/// The member in the first few registers, so that it meets its neighbours. Its own slots stay apart.
fn instruction(member: &Member, random: &mut Random) -> String {
    let mut taken: Vec<(File, u32, u32)> = Vec::new();
    for (position, slot) in member.slots.iter().enumerate() {
        let is_free = |first: u32| {
            taken.iter().all(|&(file, start, end)| file != slot.file || first + slot.count <= start || end <= first)
        };
        let bank = if slot.count == 1 && !member.keeps_banks { random.below(2) as u32 } else { member.bank(position) };
        let mut first = 4 * random.below(3) as u32 + bank;
        while !is_free(first) {
            first += 4;
        }
        taken.push((slot.file, first, first + slot.count));
    }
    member.text(&Vec::from_iter(taken.iter().map(|&(_, first, _)| first)))
}

fn program(members: &[Member], random: &mut Random) -> MachineProgram {
    // Short programs make failures that are easy to read.
    let blocks = 1 + random.below(MOST_BLOCKS);
    let longest = 2 + random.below(LONGEST_BLOCK - 1);
    let chosen: Vec<_> =
        (0..3 + random.below(MEMBERS_IN_A_PROGRAM - 2)).map(|_| &members[random.below(members.len())]).collect();
    let mut lines = Vec::new();
    for block in 1..=blocks {
        lines.push(format!("bb.{block}:"));
        for _ in 0..=random.below(longest) {
            lines.push(instruction(chosen[random.below(chosen.len())], random));
        }
        let to = 1 + random.below(blocks);
        if block < blocks && to != block + 1 && random.below(4) != 0 {
            // The checker can tell nothing of a carry, so it rules out no path.
            lines.push("$sgpr80 = S_ADD_U32 $sgpr80, $sgpr81, implicit-def $scc".to_owned());
            lines.push(format!("S_CBRANCH_SCC1 %bb.{to}, implicit $scc"));
        }
    }
    lines.push("S_ENDPGM 0".to_owned());
    lines
}

pub fn seeded(members: &[Member], count: usize, random: &mut Random) -> Vec<MachineProgram> {
    (0..count).map(|_| program(members, random)).collect()
}
