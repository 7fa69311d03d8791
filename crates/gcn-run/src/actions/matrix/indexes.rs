//! The indexes of a sparse A: two bits for each element, which give its place among four.

use super::factor::strip_of;
use super::layout::{Layout, Slot, Style};
use crate::compute::matrix::{STRIP, Strip};
use crate::machine::fault::{Fallible, Fault};
use crate::machine::operands::{Operands, Rows};
use crate::machine::wave::Wave;
use gcn_isa::Name;

pub struct Indexes {
    rows: Rows,
    slots: Vec<Slot>,
    /// A register may have room for several sets. This is the first item of the chosen one.
    first: usize,
}

impl Indexes {
    /// `bits` is the size of A's elements.
    pub fn new(operands: &Operands, layout: &Layout, bits: usize) -> Fallible<Indexes> {
        let rows = operands.rows(Name::Src2)?;
        let slots = layout.indexes(bits);
        let items = slots.iter().map(|slot| slot.item + 1).max().unwrap_or(1);
        let sets = 16 * rows.count / items;
        let set = match layout.style {
            Style::Mfma if operands.modifier(Name::Cbsz) & 3 != 0 => 0,
            Style::Mfma => operands.modifier(Name::Abid) as usize % sets,
            _ => operands.modifier(Name::IndexKey) as usize,
        };
        if set >= sets {
            return Err(Fault::unsupported("has an `index_key` beyond its indexes, so its result is undefined"));
        }
        Ok(Indexes { rows, slots, first: set * items })
    }

    #[inline(always)]
    pub fn read(&self, wave: &Wave, out: &mut [Strip<u8>]) {
        for (slot, out) in self.slots.iter().zip(out) {
            let item = self.first + slot.item;
            let words = strip_of(&wave.rows[self.rows.first + item / 16], slot.strip);
            for lane in 0..STRIP {
                out[lane] = (words[lane] >> (item % 16 * 2) & 3) as u8;
            }
        }
    }
}
