//! The other instructions that go with small floats: their dot products, random bits, and tables of 16 elements.

use super::elements::Frame;
use super::formats::narrow_format;
use crate::actions::{Action, Memories};
use crate::compute::small_float::{SmallFloat, canonical, next_random};
use crate::machine::fault::Fallible;
use crate::machine::operands::{Operands, Place};
use crate::machine::wave::{LANES, Row, Wave, lanes_of};
use gcn_isa::Name;

/// `v_dot4_f32_fp8_fp8` and its kin.
pub struct Dot {
    frame: Frame,
    formats: [SmallFloat; 2],
    second: Place,
    addend: Place,
    /// For the addend's sign.
    cleared: u32,
    flipped: u32,
}

impl Dot {
    pub fn new(operands: &Operands) -> Fallible<Dot> {
        let facts = operands.instruction.op().facts();
        Ok(Dot {
            frame: Frame::new(operands, None)?,
            formats: [narrow_format(operands, facts.source)?, narrow_format(operands, facts.second_source)?],
            second: operands.place(Name::Src1)?,
            addend: operands.place(Name::Src2)?,
            cleared: (operands.modifier(Name::NegHi) as u32) << 31,
            flipped: (operands.modifier(Name::NegLo) as u32) << 31,
        })
    }
}

impl Action for Dot {
    fn run(&self, wave: &mut Wave, _: &mut Memories) -> Fallible {
        dot(self, wave);
        Ok(())
    }
}

vectorised! {
    fn dot(dot: &Dot, wave: &mut Wave) {
        let written = dot.frame.start(wave);
        let factors = [dot.frame.first.row(wave, 0), dot.second.row(wave, 0)];
        let mut sums = dot.addend.row(wave, 0);
        for lane in 0..LANES {
            let mut sum = f32::from_bits(sums[lane] & !dot.cleared ^ dot.flipped);
            for shift in [0, 8, 16, 24] {
                sum += dot.formats[0].widen(factors[0][lane] >> shift) * dot.formats[1].widen(factors[1][lane] >> shift);
            }
            sums[lane] = canonical(sum);
        }
        dot.frame.put(wave, 0, 32, &sums);
        dot.frame.finish(wave, written);
    }
}

/// `v_prng_b32`
pub struct Random(Frame);

impl Random {
    pub fn new(operands: &Operands) -> Fallible<Random> {
        Ok(Random(Frame::new(operands, None)?))
    }
}

impl Action for Random {
    fn run(&self, wave: &mut Wave, _: &mut Memories) -> Fallible {
        let written = self.0.start(wave);
        let next = Row(self.0.first.row(wave, 0).map(next_random));
        self.0.put(wave, 0, 32, &next);
        self.0.finish(wave, written);
        Ok(())
    }
}

/// `v_perm_pk16_*`: each of 16 indexes picks one of 16 elements.
pub struct LookUp {
    frame: Frame,
    bits: usize,
    /// The words of the table, from the lowest.
    table: Vec<(Place, usize)>,
    indexes: Place,
}

impl LookUp {
    pub fn new(operands: &Operands) -> Fallible<LookUp> {
        let frame = Frame::new(operands, None)?;
        let words = operands.rows(Name::Vdst)?.count;
        let low = operands.place(Name::Src1)?;
        let low_words = (0..words.div_ceil(2)).map(|word| (low, word));
        let table = low_words.chain((0..words / 2).map(|word| (frame.first, word))).collect();
        Ok(LookUp { frame, bits: 2 * words, table, indexes: operands.place(Name::Src2)? })
    }
}

impl Action for LookUp {
    fn run(&self, wave: &mut Wave, _: &mut Memories) -> Fallible {
        let written = self.frame.start(wave);
        let mut tables = [0u128; LANES];
        for (at, &(place, word)) in self.table.iter().enumerate() {
            for (table, &word) in tables.iter_mut().zip(place.row(wave, word).iter()) {
                *table |= u128::from(word) << (32 * at);
            }
        }
        for index in 0..16 {
            let indexes = self.indexes.row(wave, index / 8);
            let mut elements = Row::ZERO;
            for lane in lanes_of(written) {
                let chosen = (indexes[lane] >> (index % 8 * 4) & 15) as usize;
                elements[lane] = (tables[lane] >> (chosen * self.bits)) as u32 & ((1 << self.bits) - 1);
            }
            self.frame.put(wave, index, self.bits, &elements);
        }
        self.frame.finish(wave, written);
        Ok(())
    }
}
