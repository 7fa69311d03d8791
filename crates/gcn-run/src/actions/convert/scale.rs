//! The power of two by which a conversion scales each lane's elements.

use super::elements::source_names;
use crate::compute::small_float::{SmallFloat, e8m0};
use crate::machine::fault::{Fallible, Fault};
use crate::machine::operands::{Operands, Place};
use crate::machine::wave::{LANES, Wave};
use gcn_isa::{Flags, Name};

pub enum Scale {
    One,
    /// The exponent of the lane's own `f32`.
    Exponent(Place),
    /// Lanes that are 16 apart read one word, in the 16 lanes from `first_lane` on. Each of the two takes its own byte.
    Shared {
        place: Place,
        first_lane: usize,
        bytes: [u64; 2],
    },
}

impl Scale {
    pub fn new(operands: &Operands, format: SmallFloat) -> Fallible<Scale> {
        if !operands.instruction.op().has(Flags::SCALED) {
            return Ok(Scale::One);
        }
        let place = operands.place(*source_names(operands).last().ok_or_else(Fault::no_semantics)?)?;
        let Some(select) = operands.instruction.field(Name::ScaleSel) else { return Ok(Scale::Exponent(place)) };
        let [low, middle, high, highest] = [0, 1, 2, 3].map(|bit| select >> bit & 1);
        // The bytes follow from how many elements share a scale, and so from whether the two lanes have one block.
        let (strip, bytes) = match (format.bits(), high, highest) {
            (8, _, 0) => (low, [2 * middle + high; 2]),
            (8, 0, _) => (middle, [2 * middle, 2 * middle + 1]),
            (8, ..) => return Err(Fault::unsupported("has a `scale_sel` that is reserved")),
            (_, 0, _) => (low, [2 * middle, 2 * middle + 1]),
            _ => (low, [middle, middle + 2]),
        };
        Ok(Scale::Shared { place, first_lane: 16 * strip as usize, bytes })
    }

    #[inline(always)]
    pub fn read(&self, wave: &Wave) -> [f32; LANES] {
        let mut scales = [1.0; LANES];
        match *self {
            Scale::One => {}
            Scale::Exponent(place) => {
                for (scale, word) in scales.iter_mut().zip(place.row(wave, 0).iter()) {
                    *scale = e8m0(word >> 23);
                }
            }
            Scale::Shared { place, first_lane, bytes } => {
                let row = place.row(wave, 0);
                for (scales, byte) in scales.chunks_exact_mut(16).zip(bytes) {
                    for (scale, word) in scales.iter_mut().zip(&row[first_lane..]) {
                        *scale = e8m0(word >> (8 * byte));
                    }
                }
            }
        }
        scales
    }
}
