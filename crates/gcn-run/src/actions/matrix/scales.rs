//! The scales of A or B: a byte for each line and each block of 16 or 32 along K.

use super::factor::strip_of;
use super::layout::{Layout, Side, Slot, Style};
use crate::compute::matrix::{STRIP, Strip};
use crate::compute::small_float::{SmallFloat, e8m0};
use crate::machine::fault::{Fallible, Fault};
use crate::machine::operands::{Operands, Place};
use crate::machine::wave::Wave;
use gcn_isa::{Name, OperandType};

pub struct Scales {
    place: Place,
    /// `None` for a bare exponent.
    format: Option<SmallFloat>,
    /// For each group, in the order of the blocks. An item is a byte.
    slots: Vec<Slot>,
    /// How many blocks a line has.
    pub blocks: usize,
}

/// The bare exponent that stands for 1.
const ONE: u64 = 127;

impl Scales {
    pub fn new(operands: &Operands, layout: &Layout, side: Side) -> Fallible<Scales> {
        let name = [Name::Scale0, Name::Scale1][side as usize];
        let is_wide = operands.instruction.operand(name).is_some_and(|scale| scale.ty == OperandType::B64);
        let blocks = layout.depth(side) / if is_wide { 16 } else { 32 };
        let mut format = match operands.modifier([Name::MatrixAScaleFmt, Name::MatrixBScaleFmt][side as usize]) {
            0 => None,
            1 => Some(SmallFloat::E5M3),
            2 => Some(SmallFloat::E4M3),
            _ => return Err(Fault::unsupported("names a format of scales that does not exist")),
        };
        let place = match operands.place(name)? {
            // MFMA takes a constant for a float, and uses its exponent.
            Place::Constant(bits) if layout.style == Style::Mfma => Place::Constant(bits >> 23),
            Place::Constant(0) => {
                format = None;
                Place::Constant(ONE)
            }
            place => place,
        };
        Ok(Scales { place, format, slots: slots(operands, layout, side, blocks), blocks })
    }

    #[inline(always)]
    pub fn read(&self, wave: &Wave, out: &mut [Strip<f32>]) {
        for (slot, out) in self.slots.iter().zip(out) {
            let (words, shift) = match self.place {
                Place::Rows(rows) => (*strip_of(&wave.rows[rows.first + slot.item / 4], slot.strip), slot.item % 4 * 8),
                uniform => ([uniform.uniform(wave, 0); STRIP], 0),
            };
            for lane in 0..STRIP {
                let byte = words[lane] >> shift;
                out[lane] = match self.format {
                    Some(format) => format.widen(byte),
                    None => e8m0(byte),
                };
            }
        }
    }
}

fn slots(operands: &Operands, layout: &Layout, side: Side, blocks: usize) -> Vec<Slot> {
    let bit = |name| (operands.modifier(name) >> side as u32 & 1) as usize;
    let groups = layout.groups(side);
    let chosen_strip = operands.modifier([Name::MatrixAScale, Name::MatrixBScale][side as usize]) as usize;
    let mut slots = Vec::new();
    for group in 0..groups {
        for block in 0..blocks {
            slots.push(match layout.style {
                // MFMA has the blocks in the lanes, and a choice of bytes. WMMA has it the other way round.
                Style::Mfma => Slot { item: bit(Name::OpSel) | bit(Name::OpSelHi) << 1, strip: block * groups + group },
                _ => Slot { item: block, strip: if groups == 1 { chosen_strip } else { group } },
            });
        }
    }
    slots
}
