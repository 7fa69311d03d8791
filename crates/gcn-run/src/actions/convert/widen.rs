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
use crate::machine::wave::{LANES, Wave};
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

    #[inline(always)]
    fn convert(&self, word: u32, scale: f32) -> u32 {
        let value = self.from.widen(word);
        // This is exact unless it overflows.
        let product = value * scale;
        let scaled = if product.is_nan() { f32::from_bits(NAN).copysign(value) } else { product };
        let bounded = if value.is_finite() & scaled.is_infinite() { f32::MAX.copysign(value) } else { scaled };
        match self.to {
            Wide::F32 => scaled.to_bits(),
            Wide::F16 => narrow_f16(bounded, Rounding::NearestEven, self.saturates),
            Wide::Bf16 => narrow_bf16(bounded, Rounding::NearestEven, self.saturates),
        }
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
        let bits = widen.from.bits();
        for index in 0..widen.count {
            let mut row = element(wave, widen.frame.first, widen.first_bit + index * bits, bits);
            for lane in 0..LANES {
                row[lane] = widen.convert(row[lane], scales[lane]);
            }
            widen.frame.put(wave, index, widen.to.bits(), &row);
        }
        widen.frame.finish(wave, written);
    }
}
