//! Brings C to the rows where the sums grow, with a word for each, and takes D from there.

use super::layout::{Layout, Style};
use super::modifiers::{Flushing, Negation};
use crate::compute::format::{narrow_bf16, narrow_f16, widen_bf16, widen_f16};
use crate::compute::mode::Rounding;
use crate::compute::real::Real;
use crate::machine::fault::Fallible;
use crate::machine::operands::{Operands, Place, Rows};
use crate::machine::wave::{LANES, Row, TEMPORARY_ROWS, Wave};
use gcn_isa::{DataType, Name, OperandType};

/// How elements of 16 bits lie in the registers.
#[derive(Clone, Copy)]
struct Halves {
    is_bf16: bool,
    /// On GFX11, each has a register, and this is its shift there. Elsewhere two share one.
    lone_shift: Option<usize>,
}

impl Halves {
    #[inline(always)]
    fn widen(self, word: u32) -> u32 {
        if self.is_bf16 { widen_bf16(word) } else { widen_f16(word) }.to_bits()
    }

    #[inline(always)]
    fn narrow(self, word: u32, saturates: bool) -> u32 {
        match self.is_bf16 {
            true => narrow_bf16(f32::from_bits(word), Rounding::NearestEven, saturates),
            false => narrow_f16(f32::from_bits(word), Rounding::NearestEven, saturates),
        }
    }

    /// An item's word and shift.
    #[inline(always)]
    fn place(self, item: usize) -> (usize, usize) {
        match self.lone_shift {
            Some(shift) => (item, shift),
            None => (item / 2, item % 2 * 16),
        }
    }
}

pub struct Accumulator {
    /// The result's own rows, if its elements have 32 bits.
    pub sums: Rows,
    addend: Place,
    addend_halves: Option<Halves>,
    result: Rows,
    result_halves: Option<Halves>,
    saturates: bool,
    negation: Negation,
    flushing: Flushing,
}

impl Accumulator {
    pub fn new(operands: &Operands, layout: &Layout) -> Fallible<Accumulator> {
        let instruction = operands.instruction;
        let result = operands.rows(Name::Vdst)?;
        let count = layout.sums_per_lane();
        let shift = if operands.modifier(Name::OpSel) & 4 != 0 { 16 } else { 0 };
        let lone_shift = if layout.style == Style::Gfx11 { Some(shift) } else { None };
        let halves = match instruction.op().result_type() {
            Some(ty @ (DataType::F16 | DataType::Bf16)) => Some(Halves { is_bf16: ty == DataType::Bf16, lone_shift }),
            _ => None,
        };
        // Some instructions that are named for `bf16` have an addend of `f32`, or both that and such a result.
        let addend_name = if layout.is_sparse { Name::Vdst } else { Name::Src2 };
        let has_whole_addend = instruction.operand(addend_name).is_some_and(|addend| addend.ty == OperandType::F32);
        let has_whole_result = layout.style != Style::Gfx11 && result.count == count;
        let result_halves = if has_whole_result { None } else { halves };
        Ok(Accumulator {
            sums: if result_halves.is_some() { Rows { first: TEMPORARY_ROWS.start, count } } else { result },
            addend: operands.place(addend_name)?,
            addend_halves: if has_whole_addend { None } else { halves },
            result,
            result_halves,
            saturates: operands.mode.saturates(),
            negation: Negation::of(operands),
            flushing: Flushing::of(operands),
        })
    }

    #[inline(always)]
    pub fn start(&self, wave: &mut Wave) {
        match (self.addend, self.addend_halves) {
            (Place::Rows(rows), None) if rows == self.sums => {}
            (Place::Rows(rows), None) => wave.rows.copy_within(rows.range(), self.sums.first),
            (Place::Rows(rows), Some(halves)) => {
                for item in 0..self.sums.count {
                    let (word, shift) = halves.place(item);
                    let packed = wave.rows[rows.first + word];
                    let sums = &mut wave.rows[self.sums.first + item];
                    for lane in 0..LANES {
                        sums[lane] = halves.widen(packed[lane] >> shift);
                    }
                }
            }
            (uniform, halves) => {
                let word = uniform.uniform(wave, 0);
                let value = halves.map_or(word, |halves| halves.widen(word));
                wave.rows[self.sums.range()].fill(Row([value; LANES]));
            }
        }
        if self.negation.negates_addend || self.negation.clears_addend_sign {
            self.change(wave, |word| self.negation.addend(word));
        }
        if self.flushing.addend {
            self.change(wave, flush);
        }
    }

    #[inline(always)]
    pub fn finish(&self, wave: &mut Wave) {
        if self.flushing.result {
            self.change(wave, flush);
        }
        let Some(halves) = self.result_halves else { return };
        for item in 0..self.sums.count {
            let (word, shift) = halves.place(item);
            let sums = wave.rows[self.sums.first + item];
            let packed = &mut wave.rows[self.result.first + word];
            for lane in 0..LANES {
                let half = halves.narrow(sums[lane], self.saturates);
                packed[lane] = packed[lane] & !(0xffff << shift) | half << shift;
            }
        }
    }

    #[inline(always)]
    fn change(&self, wave: &mut Wave, change: impl Fn(u32) -> u32) {
        for row in &mut wave.rows[self.sums.range()] {
            for word in row.iter_mut() {
                *word = change(*word);
            }
        }
    }
}

#[inline(always)]
fn flush(word: u32) -> u32 {
    f32::from_bits(word).flushed().to_bits()
}
