//! Follows lane masks through the scalar registers, to where code takes one to be of the other wave size.

use crate::setting::tables::Notes;
use gcn_flow::{Analysis, Body, Ending, Kinds, NodeId, Places, Step, Use, solve};
use gcn_isa::{Family, Name, OperandValue, WaveSize};

pub(super) const EXEC_LOW: Places = Places::new(Places::EXEC.start, 1);
pub(super) const EXEC_HIGH: Places = Places::new(Places::EXEC.start + 1, 1);

/// A bit for each scalar register, which is set if that holds on every path.
#[derive(Clone, Copy, PartialEq, Eq)]
struct State {
    /// It has the first 32 lanes of a mask.
    low: u128,
    /// It has the other 32.
    high: u128,
    /// It is a low half that was worked out by itself.
    lone: u128,
    unwritten: u128,
}

impl State {
    fn with_unwritten(unwritten: u128) -> State {
        State { low: EXEC_LOW.scalar_bits(), high: EXEC_HIGH.scalar_bits(), lone: 0, unwritten }
    }
}

fn has(set: u128, place: u16) -> bool {
    place < Places::SCALAR.end && set >> place & 1 != 0
}

fn is_logic(step: Step) -> bool {
    combines_with_exec(step) || matches!(step.family(), Family::Logic(_) | Family::Not)
}

fn combines_with_exec(step: Step) -> bool {
    matches!(step.family(), Family::SaveExec(_) | Family::WriteExec(_))
}

fn is_move(step: Step) -> bool {
    step.family() == Family::Move
}

/// Whether it counts, finds or compares the bits of its source.
fn inspects_bits(step: Step) -> bool {
    use Family::*;
    matches!(step.family(), CountZeros | CountOnes | FirstZero | FirstOne | LeadingZeros | LeadingSigns | Compare(_))
}

struct Masks<'b> {
    body: &'b Body<'b>,
    wave_size: WaveSize,
    /// Somewhere the code writes the high half of EXEC by itself.
    has_exec_halves: bool,
    culprits: Notes<usize>,
}

impl Masks<'_> {
    /// In a wave of 32, whether a step takes a mask for a pair of registers.
    fn is_too_wide(&self, state: &State, step: Step) -> bool {
        if !step.is(Kinds::SALU) {
            return false;
        }
        let is_pair = |it: &&Use| !it.implicit && it.places.count() == 2;
        let is_half_empty = |it: &Use| has(state.low, it.places.start) && has(state.unwritten, it.places.start + 1);
        if step.uses.iter().filter(is_pair).any(|it| it.reads && is_half_empty(it)) {
            return is_logic(step) || inspects_bits(step);
        }
        // A 64-bit move does no harm.
        step.writes(Places::EXEC) && step.operand(Name::Sdst).is_some_and(|it| it.count() == 2) && !is_move(step)
    }

    /// In a wave of 64, whether a step masks lanes by what has been worked out for only the first 32.
    fn is_too_narrow(&self, state: &State, step: Step) -> bool {
        let sets_exec = step.is(Kinds::SALU) && step.writes(Places::EXEC);
        if sets_exec && step.operand(Name::Sdst).is_some_and(|it| it.count() == 1) {
            let is_from_masks = combines_with_exec(step) || self.takes_masks(state, step, 1);
            return is_from_masks && !self.has_exec_halves;
        }
        let is_mask = |it: &&Use| {
            let is_implied_vcc = it.implicit && Places::VCC.overlaps(it.places);
            let chooses_lanes = sets_exec || it.operand == Name::Carry || is_implied_vcc;
            it.reads && it.places.count() == 2 && chooses_lanes
        };
        step.uses.iter().filter(is_mask).any(|it| {
            let (low, high) = (it.places.start, it.places.start + 1);
            let is_half_written = has(state.unwritten, high) && !has(state.unwritten, low);
            let has_stale_half = has(state.lone, low) && has(state.high, high);
            is_half_written || has_stale_half
        })
    }

    /// Whether it makes its result of nothing but masks, of so many registers each.
    fn takes_masks(&self, state: &State, step: Step, words: u16) -> bool {
        let is_mask = |it: &Use| {
            let start = it.places.start;
            it.places.count() == words && has(state.low, start) && (words == 1 || has(state.high, start + 1))
        };
        let mut sources = step.uses.iter().filter(|it| it.reads && !it.implicit).peekable();
        if sources.peek().is_none() || !sources.all(is_mask) {
            return false;
        }
        let picks_lanes = |value| matches!(value, OperandValue::Literal(_) | OperandValue::Immediate(..=-2 | 0..));
        (is_logic(step) || is_move(step)) && !step.instruction.operands().any(|it| picks_lanes(it.value))
    }

    /// Whether its scalar result, of so many registers, is a mask.
    fn makes_mask(&self, state: &State, step: Step, words: u16) -> bool {
        if step.is(Kinds::VALU) {
            let is_carry = step.operand(Name::Vdst).is_some();
            return is_carry || matches!(step.family(), Family::Compare(_) | Family::Classify);
        }
        if step.writes(Places::EXEC) {
            return true;
        }
        step.is(Kinds::SALU) && self.takes_masks(state, step, words)
    }

    fn advance(&self, state: &mut State, step: Step) {
        let before = *state;
        let kept = !step.scalars_written() | Places::EXEC.scalar_bits();
        state.low &= kept;
        state.high &= kept;
        state.lone &= kept;
        state.unwritten &= kept;
        for result in step.uses.iter().filter(|it| it.writes && Places::SGPR_OR_VCC.contains(it.places)) {
            let words = result.places.count();
            if !self.makes_mask(&before, step, words) {
                continue;
            }
            let low = 1 << result.places.start;
            state.low |= low;
            if words == 2 {
                state.high |= low << 1;
            } else {
                state.lone |= low;
            }
        }
    }
}

impl Analysis for Masks<'_> {
    type State = State;

    fn pass(&mut self, id: NodeId, state: &mut State) {
        let node = self.body.paths.node(id);
        self.culprits.start_pass(id);
        for index in node.steps.clone() {
            let Some(step) = self.body.step(index).filter(|step| !step.is(Kinds::INDEXED)) else {
                *state = State::with_unwritten(0);
                continue;
            };
            let is_wrong = match self.wave_size {
                WaveSize::Wave32 => self.is_too_wide(state, step),
                WaveSize::Wave64 => self.is_too_narrow(state, step),
            };
            if is_wrong {
                self.culprits.push(index);
            }
            if step.writes_scalar {
                self.advance(state, step);
            }
        }
        if node.ending != Ending::Plain {
            *state = State::with_unwritten(0);
        }
    }

    fn merge(&self, known: &mut State, arriving: &State) -> bool {
        let before = *known;
        known.low &= arriving.low;
        known.high &= arriving.high;
        known.lone &= arriving.lone;
        known.unwritten &= arriving.unwritten;
        *known != before
    }
}

/// The steps that take a mask to be of the other size. `unwritten` has a bit for each scalar register that has no value
/// at the entry.
pub(super) fn misused(body: &Body, wave_size: WaveSize, unwritten: u128, has_exec_halves: bool) -> Vec<usize> {
    let paths = &body.paths;
    let start = State::with_unwritten(if body.knows_all_ways_in() { unwritten } else { 0 });
    let mut masks = Masks { body, wave_size, has_exec_halves, culprits: Notes::new(paths) };
    solve(paths, &mut masks, paths.entries.iter().map(|&root| (root, start)));
    masks.culprits.finish()
}
