//! The branches that split a wave's lanes by themselves: GCN's stack of forks, and GFX10's loop over two halves.

use super::graph::{Pair, Value, ZERO, pair};
use super::precision::choose;
use super::results::{Computed, write_result, write_scalars};
use super::site::Site;
use crate::machine::wave::{EXEC, MODE};
use gcn_isa::{Name, Op};
use gcn_semantics::{Transform, Word};

/// The top three bits of MODE count the forks that are open. Each keeps a mask and an address in four SGPRs, from `s0` on.
const DEPTH: u32 = 29;

/// Gives the address to go on at.
pub fn translate<'g>(site: &Site<'g>, mode: u32) -> Pair<'g> {
    let next = site.operands.address.wrapping_add(site.operands.instruction.size() as u64);
    let label = pair(next.wrapping_add_signed(4 * i64::from(site.modifier(Name::Simm16) as i16)));
    let next = pair(next);
    let operand = |name| [site.words(name)[0], site.words(name)[1]];
    let [low, high] = site.mask(EXEC);
    let saved = site.word(Name::Sdst);
    match site.op {
        Op::SCbranchGFork => fork(site, mode, operand(Name::Src0), operand(Name::Src1), next),
        Op::SCbranchIFork => fork(site, mode, operand(Name::Sdst), label, next),
        Op::SCbranchJoin => join(site, mode, next),
        // The low half goes first, while the high half's mask is kept in the operand.
        Op::SSubvectorLoopBegin => {
            write_result(site, Computed::word(low.select(high, high.select(ZERO, saved))));
            site.graph.write_scalar(EXEC + 1, low.select(ZERO, high));
            choose(low | high, next, label)
        }
        _ => {
            let starts_high_half = high.select(ZERO, saved);
            write_result(site, Computed::word(starts_high_half.select(low, saved)));
            write_scalars(site, EXEC, &[high.select(saved, saved.select(ZERO, low)), high.select(high, saved)]);
            choose(starts_high_half, label, next)
        }
    }
}

/// If lanes go both ways, the fewer go first.
fn fork<'g>(site: &Site<'g>, mode: u32, condition: Pair<'g>, target: Pair<'g>, next: Pair<'g>) -> Pair<'g> {
    let exec = site.mask(EXEC);
    let taken = [0, 1].map(|word| exec[word] & condition[word]);
    let others = [0, 1].map(|word| exec[word] & !condition[word]);
    let count = |mask: Pair<'g>| mask[0].transform(Transform::CountOnes) + mask[1].transform(Transform::CountOnes);
    let splits = count(taken).select(count(others), ZERO);
    let goes_on = splits.select(count(others).is_below(count(taken)), count(others));
    let waiting = [choose(goes_on, taken, others), choose(goes_on, target, next)];
    let first = 4 * (mode >> DEPTH) as usize;
    for (index, word) in (first..).zip(waiting.concat()) {
        site.graph.write_scalar(index, splits.select(word, site.graph.scalar(index)));
    }
    write_scalars(site, EXEC, &choose(goes_on, others, taken));
    site.graph.write_scalar(MODE, splits.select(mode.wrapping_add(1 << DEPTH).into(), mode.into()));
    choose(goes_on, next, target)
}

/// Its operand is the depth from before the fork.
fn join<'g>(site: &Site<'g>, mode: u32, next: Pair<'g>) -> Pair<'g> {
    let is_done = site.word(Name::Src0).equals(mode >> DEPTH);
    let popped = mode.wrapping_sub(1 << DEPTH);
    let kept: [Value; 4] = std::array::from_fn(|word| site.graph.scalar(4 * (popped >> DEPTH) as usize + word));
    write_scalars(site, EXEC, &choose(is_done, site.mask(EXEC), [kept[0], kept[1]]));
    site.graph.write_scalar(MODE, is_done.select(mode.into(), popped.into()));
    choose(is_done, next, [kept[2], kept[3]])
}
