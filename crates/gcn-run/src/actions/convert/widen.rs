//! From floats of 8 bits or fewer. The signs of a source are ignored.

use super::elements::{Frame, element, first_source_bit};
use super::formats::{Wide, narrow_format};
use super::scale::Scale;
use crate::actions::{Action, Memories};
use crate::compute::format::{narrow_bf16, narrow_f16};
use crate::compute::mode::Rounding;
use crate::compute::small_float::{NAN, SmallFloat};
use crate::machine::fault::Fallible;
use crate::machine::operands::Operands;
use crate::machine::wave::{LANES, Row, Wave};
use gcn_isa::{Flags, Name};

pub struct Widen {
    frame: Frame,
    from: SmallFloat,
    to: Wide,
    count: usize,
    first_bit: usize,
    scale: Scale,
    saturates: bool,
}

impl Widen {
    pub fn new(operands: &Operands) -> Fallible<Widen> {
        let op = operands.instruction.op();
        let from = narrow_format(operands, op.source_type())?;
        let to = Wide::of(op.result_type())?;
        let count = if op.has(Flags::PACKED) { operands.rows(Name::Vdst)?.count * 32 / to.bits() } else { 1 };
        Ok(Widen {
            frame: Frame::new(operands, Some(count * to.bits()))?,
            from,
            to,
            count,
            first_bit: first_source_bit(operands, count * from.bits()),
            scale: Scale::new(operands, from)?,
            saturates: operands.mode.saturates(),
        })
    }
}

/// This is exact unless it overflows.
#[inline(always)]
fn scaled(value: f32, scale: f32) -> f32 {
    let product = value * scale;
    if product.is_nan() { f32::from_bits(NAN).copysign(value) } else { product }
}

/// The same on the way to 16 bits, where an overflow may yet become the largest number.
#[inline(always)]
fn scaled_finite(value: f32, scale: f32) -> f32 {
    let product = scaled(value, scale);
    if value.is_finite() & product.is_infinite() { f32::MAX.copysign(value) } else { product }
}

/// The loop has no choice to make, so that it becomes vector instructions.
#[inline(always)]
fn convert(row: &mut Row, from: SmallFloat, scales: &[f32; LANES], result: impl Fn(f32, f32) -> u32) {
    for (word, &scale) in row.iter_mut().zip(scales) {
        *word = result(from.widen(*word), scale);
    }
}

impl Action for Widen {
    fn run(&self, wave: &mut Wave, _: &mut Memories) -> Fallible {
        widen(self, wave);
        Ok(())
    }
}

vectorised! {
    fn widen(widen: &Widen, wave: &mut Wave) {
        let written = widen.frame.start(wave);
        let scales = widen.scale.read(wave);
        let &Widen { from, to, saturates, .. } = widen;
        let bits = from.bits();
        for index in 0..widen.count {
            let mut row = element(wave, widen.frame.first, widen.first_bit + index * bits, bits);
            match to {
                Wide::F32 => convert(&mut row, from, &scales, |value, scale| scaled(value, scale).to_bits()),
                Wide::F16 => convert(&mut row, from, &scales, |value, scale| {
                    narrow_f16(scaled_finite(value, scale), Rounding::NearestEven, saturates)
                }),
                Wide::Bf16 => convert(&mut row, from, &scales, |value, scale| {
                    narrow_bf16(scaled_finite(value, scale), Rounding::NearestEven, saturates)
                }),
            }
            widen.frame.put(wave, index, to.bits(), &row);
        }
        widen.frame.finish(wave, written);
    }
}
