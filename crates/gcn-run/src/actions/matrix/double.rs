//! Products of `f64`: chains of fused multiply-adds, whatever MODE says.

use super::factor::{strip_of, strip_of_mut};
use super::layout::{Layout, Side, Slot, Tile};
use super::modifiers::Negation;
use crate::actions::{Action, Memories};
use crate::compute::matrix::{Pairing, ROWS, STRIP, Strip, Terms};
use crate::machine::fault::Fallible;
use crate::machine::operands::{Operands, Place, Rows};
use crate::machine::wave::{TEMPORARY_ROWS, Wave};
use gcn_isa::Name;

/// Every such instruction has this K, and one group of lines.
const DEPTH: usize = 4;
const NAN: u64 = 0x7ff8 << 48;

pub struct DoubleProduct {
    factors: [(Place, Vec<Slot>); 2],
    addend: Place,
    result: Rows,
    negation: Negation,
    tiles: Vec<Tile>,
    pairing: Pairing<'static>,
}

impl DoubleProduct {
    pub fn new(operands: &Operands, layout: &Layout) -> Fallible<DoubleProduct> {
        Ok(DoubleProduct {
            factors: [
                (operands.place(Name::Src0)?, layout.factor(Side::A, 64)),
                (operands.place(Name::Src1)?, layout.factor(Side::B, 64)),
            ],
            addend: operands.place(Name::Src2)?,
            result: operands.rows(Name::Vdst)?,
            negation: Negation::of(operands),
            tiles: layout.tiles(),
            pairing: if layout.has_small_blocks() { Pairing::SmallBlocks } else { Pairing::Dense },
        })
    }
}

impl Action for DoubleProduct {
    fn run(&self, wave: &mut Wave, _: &mut Memories) -> Fallible {
        multiply(self, wave);
        Ok(())
    }
}

vectorised! {
    fn multiply(product: &DoubleProduct, wave: &mut Wave) {
        let mut factors = [[[0.0; STRIP]; DEPTH]; 2];
        for (side, (place, slots)) in product.factors.iter().enumerate() {
            let sign = u32::from(product.negation.factors[side][0]) << 31;
            for (strip, &slot) in factors[side].iter_mut().zip(slots) {
                *strip = read(wave, *place, slot, |high| high ^ sign);
            }
        }
        // The result may overlap the addend, so it is gathered in the wave's temporary rows.
        let gathered = Rows { first: TEMPORARY_ROWS.start, count: product.result.count };
        for tile in &product.tiles {
            let mut addends = [[0.0; STRIP]; ROWS];
            for (strip, slot) in addends.iter_mut().zip(tile.sums) {
                *strip = read(wave, product.addend, slot, |high| product.negation.addend(high));
            }
            let terms = Terms { a: &factors[0], b: &factors[1], rows: tile.rows, pairing: product.pairing };
            for (sums, slot) in terms.add_to(addends).iter().zip(tile.sums) {
                for half in 0..2 {
                    let row = &mut wave.rows[gathered.first + 2 * slot.item + half];
                    let words = strip_of_mut(row, slot.strip);
                    for (word, sum) in words.iter_mut().zip(sums) {
                        *word = (if sum.is_nan() { NAN } else { sum.to_bits() } >> (32 * half)) as u32;
                    }
                }
            }
        }
        wave.rows.copy_within(gathered.range(), product.result.first);
    }
}

#[inline(always)]
fn read(wave: &Wave, place: Place, slot: Slot, change_high: impl Fn(u32) -> u32) -> Strip<f64> {
    let half = |half| match place {
        Place::Rows(rows) => *strip_of(&wave.rows[rows.first + 2 * slot.item + half], slot.strip),
        uniform => [uniform.uniform(wave, half); STRIP],
    };
    let [low, high] = [half(0), half(1)];
    std::array::from_fn(|lane| f64::from_bits(u64::from(change_high(high[lane])) << 32 | u64::from(low[lane])))
}
