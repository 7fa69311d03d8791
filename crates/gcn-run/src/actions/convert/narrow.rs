//! To floats of 8 bits or fewer, and stochastically to those of 16. MODE's rounding plays no part.

use super::elements::{Frame, element, first_source_bit, source_names};
use super::formats::{Wide, narrow_format};
use super::scale::Scale;
use crate::actions::{Action, Memories};
use crate::compute::small_float::{Narrowing, Overflow, SmallFloat, next_random};
use crate::machine::fault::{Fallible, Fault};
use crate::machine::operands::{Operands, Place};
use crate::machine::wave::{LANES, Row, Wave};
use gcn_isa::{DataType, Flags, Generation, Name, Signs};

/// Where the elements get their random bits from.
#[derive(Clone, Copy)]
enum Randomness {
    None,
    /// Each has a word, and the generator then takes a step.
    Words(Place),
    /// Two share a word.
    Halves(Place),
}

pub struct Narrow {
    frame: Frame,
    /// The elements come from these in turn.
    sources: Vec<(Place, Signs)>,
    from: Wide,
    to: Narrowing,
    count: usize,
    first_bit: usize,
    scale: Scale,
    randomness: Randomness,
    flushes_sources: bool,
}

impl Narrow {
    pub fn new(operands: &Operands) -> Fallible<Narrow> {
        let op = operands.instruction.op();
        let from = Wide::of(op.source_type())?;
        let to = narrow_format(operands, op.result_type())?;
        let names = source_names(operands);
        // The random bits follow the data, and the scale comes last.
        let others = usize::from(op.has(Flags::STOCHASTIC)) + usize::from(op.has(Flags::SCALED));
        let (data, others) = names.split_at(names.len().saturating_sub(others));
        let words = match operands.place(Name::Src0)? {
            Place::Rows(rows) => rows.count,
            _ => 1,
        };
        let count = if op.has(Flags::PACKED) { data.len() * words * 32 / from.bits() } else { 1 };
        let frame = Frame::new(operands, Some(count * to.bits()))?;
        let mut sources = Vec::new();
        for &name in data {
            let signs = operands.instruction.operand(name).ok_or_else(Fault::no_semantics)?.signs;
            sources.push((if name == Name::Src0 { frame.first } else { operands.place(name)? }, signs));
        }
        let randomness = match others.first() {
            Some(&name) if op.has(Flags::STOCHASTIC) && count > 1 && operands.generation() > Generation::Gfx12 => {
                Randomness::Halves(operands.place(name)?)
            }
            Some(&name) if op.has(Flags::STOCHASTIC) => Randomness::Words(operands.place(name)?),
            _ => Randomness::None,
        };
        Ok(Narrow {
            frame,
            sources,
            from,
            to: Narrowing::new(to, overflow(operands, to)),
            count,
            first_bit: first_source_bit(operands, count * from.bits()),
            scale: Scale::new(operands, to)?,
            randomness,
            flushes_sources: from == Wide::F32 && !operands.mode.keeps_denormal_sources(DataType::F32),
        })
    }

    /// As `f64`, which no scale can take out of range.
    #[inline(always)]
    fn values(&self, wave: &Wave, index: usize, scales: &[f32; LANES]) -> [f64; LANES] {
        let (place, signs) = self.sources[index % self.sources.len()];
        let bits = self.from.bits();
        let row = element(wave, place, self.first_bit + index / self.sources.len() * bits, bits);
        let mut values = [0.0; LANES];
        for lane in 0..LANES {
            let mut value = self.from.value(row[lane]);
            if self.flushes_sources & value.is_subnormal() {
                value = 0f32.copysign(value);
            }
            let sign = value.to_bits() & !(u32::from(signs.abs) << 31) ^ u32::from(signs.neg) << 31;
            let scaled = f64::from(value) / f64::from(scales[lane]);
            values[lane] = f64::from_bits(scaled.abs().to_bits() | u64::from(sign >> 31) << 63);
        }
        values
    }
}

fn overflow(operands: &Operands, to: SmallFloat) -> Overflow {
    if !operands.mode.saturates() {
        return Overflow::Escapes;
    }
    if to.bits() == 16 {
        return Overflow::SaturatesIfFinite;
    }
    if operands.generation() > Generation::Gfx12 && operands.instruction.op().has(Flags::SCALED) {
        return Overflow::SaturatesOrNan;
    }
    Overflow::Saturates
}

impl Action for Narrow {
    fn run(&self, wave: &mut Wave, _: &mut Memories) -> Fallible {
        narrow(self, wave);
        Ok(())
    }
}

vectorised! {
    fn narrow(narrow: &Narrow, wave: &mut Wave) {
        let written = narrow.frame.start(wave);
        let scales = narrow.scale.read(wave);
        let mut random = match narrow.randomness {
            Randomness::None => Row::ZERO,
            Randomness::Words(place) | Randomness::Halves(place) => place.row(wave, 0),
        };
        for index in 0..narrow.count {
            let values = narrow.values(wave, index, &scales);
            let mut codes = Row::ZERO;
            for lane in 0..LANES {
                codes[lane] = match narrow.randomness {
                    Randomness::None => narrow.to.nearest(values[lane]),
                    Randomness::Words(_) => narrow.to.stochastic(values[lane], random[lane]),
                    Randomness::Halves(_) => narrow.to.stochastic(values[lane], random[lane] >> (index % 2 * 16) << 16),
                };
            }
            if matches!((narrow.randomness, index % 2), (Randomness::Words(_), _) | (Randomness::Halves(_), 1)) {
                for word in random.iter_mut() {
                    *word = next_random(*word);
                }
            }
            narrow.frame.put(wave, index, narrow.to.bits(), &codes);
        }
        narrow.frame.finish(wave, written);
    }
}
