//! Puts an operation's results in its destinations, with SDWA, `op_sel`, DPP and EXEC applied.

use super::graph::{Operation, Slot, Value, ZERO};
use super::site::{Located, Site};
use super::sources::{FIRST_HALF, WHOLE, takes_high_half};
use crate::machine::operands::Place;
use crate::machine::wave::{EXEC, SCC};
use gcn_isa::{Flags, Generation, Name, Portion, Unit};
use gcn_semantics::Word;

/// What an operation gives for its destination.
pub enum Computed<'g> {
    /// It gives only a flag.
    Nothing,
    /// In the low half of the word. What is above it means nothing.
    Half(Value<'g>),
    /// From the lowest.
    Words(Vec<Value<'g>>),
}

impl<'g> Computed<'g> {
    /// A number of so many bits, from the first of `words`.
    pub fn of(bits: u16, words: [Value<'g>; 2]) -> Computed<'g> {
        match bits {
            ..=16 => Computed::Half(words[0]),
            64 => Computed::Words(words.to_vec()),
            _ => Computed::word(words[0]),
        }
    }

    pub fn word(word: Value<'g>) -> Computed<'g> {
        Computed::Words(vec![word])
    }

    /// Two numbers side by side.
    pub fn packed(low: Computed<'g>, high: Computed<'g>) -> Computed<'g> {
        match (low, high) {
            (Computed::Half(low), Computed::Half(high)) => Computed::word(low & 0xffff | high << 16),
            (low, high) => Computed::Words([low.into_words(), high.into_words()].concat()),
        }
    }

    fn into_words(self) -> Vec<Value<'g>> {
        match self {
            Computed::Nothing => Vec::new(),
            Computed::Half(half) => vec![half & 0xffff],
            Computed::Words(words) => words,
        }
    }
}

pub fn write_result<'g>(site: &Site<'g>, computed: Computed<'g>) {
    if let Some(destination) = site.find(Name::Vdst).or_else(|| site.find(Name::Sdst)) {
        write_to(site, destination, computed);
    }
}

pub fn write_to<'g>(site: &Site<'g>, destination: &Located<'g>, computed: Computed<'g>) {
    let old = destination.words[0];
    let words = match computed {
        Computed::Nothing => return,
        _ if site.operands.instruction.field(Name::DstSel).is_some() => {
            vec![sdwa_result(site, old, computed.into_words()[0])]
        }
        Computed::Half(half) if is_high_half(site, destination) => vec![old & 0xffff | half << 16],
        Computed::Half(half) if keeps_high_half(site, destination) => vec![old & 0xffff_0000 | half & 0xffff],
        _ => computed.into_words(),
    };
    // The high word goes first: it is the one that may need the old low word.
    for (index, &word) in words.iter().enumerate().rev() {
        match destination.place {
            Place::Rows(rows) if index < rows.count => {
                let kept = site.lane_move.map_or(word, |lanes| lanes.writes.select(word, destination.words[index]));
                site.graph.write(Slot::Row((rows.first + index) as u16), kept, true);
            }
            Place::Scalars(first) if first + index < 128 => site.graph.write_scalar(first + index, word),
            _ => {}
        }
    }
}

fn is_high_half(site: &Site, destination: &Located) -> bool {
    if site.op.has(Flags::MIXED) {
        return destination.operand.portion == Portion::HighHalf;
    }
    matches!(destination.place, Place::Rows(_)) && takes_high_half(site, &destination.operand)
}

/// GFX8 clears it. GFX9 does too, but for the instructions that came with `op_sel`.
fn keeps_high_half(site: &Site, destination: &Located) -> bool {
    let has_op_sel = site.operands.instruction.field(Name::OpSel).is_some();
    matches!(destination.place, Place::Rows(_)) && (has_op_sel || site.operands.generation() >= Generation::Gfx10)
}

fn sdwa_result<'g>(site: &Site<'g>, old: Value<'g>, new: Value<'g>) -> Value<'g> {
    const EXTEND: u32 = 1;
    const PRESERVE: u32 = 2;
    let (shift, bits) = match site.modifier(Name::DstSel) {
        byte @ ..FIRST_HALF => (8 * byte, 8),
        half @ ..WHOLE => (16 * (half - FIRST_HALF), 16),
        _ => return new,
    };
    let unused = site.modifier(Name::DstUnused);
    let placed = new.extend(bits, unused == EXTEND) << shift;
    if unused == PRESERVE { old & !(((1 << bits) - 1) << shift) | placed } else { placed }
}

/// SCC, or each lane's bit of a mask. A lane that does not run gives 0.
pub fn write_flag<'g>(site: &Site<'g>, flag: Value<'g>) {
    if site.operands.instruction.unit() == Unit::Salu {
        return site.graph.write_scalar(SCC, flag);
    }
    let flag = site.lane_move.map_or(flag, |lanes| lanes.writes.select(flag, ZERO));
    let mask = site.graph.node(Operation::Collect, &[flag]);
    let mask = &mask[..site.operands.lanes() / 32];
    if let Some(&Located { place: Place::Scalars(first), .. }) = site.find(Name::Sdst) {
        write_scalars(site, first, mask);
    }
    if site.op.has(Flags::TO_EXEC) {
        write_scalars(site, EXEC, mask);
    }
}

pub fn write_scalars<'g>(site: &Site<'g>, first: usize, words: &[Value<'g>]) {
    for (index, &word) in words.iter().enumerate() {
        site.graph.write_scalar(first + index, word);
    }
}
