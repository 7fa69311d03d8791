//! Products whose sums have 32 bits.

use super::accumulator::Accumulator;
use super::factor::{Factor, strip_of, strip_of_mut};
use super::indexes::Indexes;
use super::layout::{Layout, Side, Tile};
use super::modifiers::{Flushing, saturates};
use super::scales::Scales;
use crate::actions::{Action, Memories};
use crate::compute::matrix::{Pairing, ROWS, STRIP, Strip, Terms};
use crate::compute::small_float::canonical;
use crate::machine::fault::Fallible;
use crate::machine::operands::Operands;
use crate::machine::wave::{Row, Wave};
use gcn_isa::{DataType, Flags};
use std::cell::RefCell;

/// How the products join the addend.
enum Summation {
    /// One after the other, as the hardware does it for `f32`.
    Chain,
    /// As one sum. The hardware too rounds the addend once for many products.
    Float,
    /// As one sum, which stays below 2^24 and so is exact as an `f32`.
    Integer,
    /// As a sum for each block, times the scales of A and B.
    Scaled([Scales; 2]),
}

pub struct Product {
    factors: [Factor; 2],
    depths: [usize; 2],
    indexes: Option<Indexes>,
    has_small_blocks: bool,
    accumulator: Accumulator,
    summation: Summation,
    saturates: bool,
    tiles: Vec<Tile>,
}

/// Room for two groups of the longest K, for A and for B.
#[repr(align(64))]
struct Unpacked {
    factors: [[Strip<f32>; 256]; 2],
    scales: [[Strip<f32>; 16]; 2],
    indexes: [Strip<u8>; 64],
}

thread_local! {
    // Clearing so much on the stack would take longer than most products.
    static UNPACKED: RefCell<Box<Unpacked>> =
        RefCell::new(Box::new(Unpacked { factors: [[[0.0; _]; _]; _], scales: [[[0.0; _]; _]; _], indexes: [[0; _]; _] }));
}

impl Product {
    pub fn new(operands: &Operands, layout: &Layout) -> Fallible<Product> {
        let op = operands.instruction.op();
        let flushes = Flushing::of(operands).factors;
        let a = Factor::new(operands, layout, Side::A, flushes)?;
        let b = Factor::new(operands, layout, Side::B, flushes)?;
        let summation = match op.source_type() {
            _ if op.has(Flags::SCALED) => {
                Summation::Scaled([Scales::new(operands, layout, Side::A)?, Scales::new(operands, layout, Side::B)?])
            }
            Some(DataType::F32) => Summation::Chain,
            Some(ty) if ty.is_float() => Summation::Float,
            _ => Summation::Integer,
        };
        Ok(Product {
            indexes: if layout.is_sparse { Some(Indexes::new(operands, layout, a.bits())?) } else { None },
            factors: [a, b],
            depths: [layout.depth(Side::A), layout.depth(Side::B)],
            has_small_blocks: layout.has_small_blocks(),
            accumulator: Accumulator::new(operands, layout)?,
            summation,
            saturates: saturates(operands),
            tiles: layout.tiles(),
        })
    }

    fn is_plain(&self) -> bool {
        self.indexes.is_none() && !self.has_small_blocks && !self.saturates
    }

    #[inline(always)]
    fn terms<'a>(&self, unpacked: &'a Unpacked, tile: &Tile) -> Terms<'a, f32> {
        let [a_depth, b_depth] = self.depths;
        let pairing = match self.indexes {
            Some(_) => Pairing::Sparse(&unpacked.indexes[tile.a_group * a_depth..]),
            None if self.has_small_blocks => Pairing::SmallBlocks,
            None => Pairing::Dense,
        };
        let a = &unpacked.factors[0][tile.a_group * a_depth..][..a_depth];
        let b = &unpacked.factors[1][tile.b_group * b_depth..][..b_depth];
        Terms { a, b, rows: tile.rows, pairing }
    }

    #[inline(always)]
    fn store_floats(&self, rows: &mut [Row], tile: &Tile, terms: &Terms<f32>, sums: &[Strip<f32>; ROWS]) {
        for (index, slot) in tile.sums.into_iter().enumerate() {
            let words = strip_of_mut(&mut rows[slot.item], slot.strip);
            let mut new = [0; STRIP];
            let mut is_infinite = false;
            for (word, sum) in new.iter_mut().zip(&sums[index]) {
                *word = canonical(*sum);
                is_infinite |= sum.is_infinite();
            }
            if self.saturates && is_infinite {
                new = saturate(new, words, *terms, index);
            }
            *words = new;
        }
    }
}

impl Action for Product {
    fn run(&self, wave: &mut Wave, _: &mut Memories) -> Fallible {
        UNPACKED.with_borrow_mut(|unpacked| {
            unpack(self, wave, unpacked);
            let rows = &mut wave.rows[self.accumulator.sums.range()];
            match &self.summation {
                Summation::Chain => add_chains(self, unpacked, rows),
                Summation::Float if self.is_plain() => add_plain_floats(self, unpacked, rows),
                Summation::Float => add_floats(self, unpacked, rows),
                Summation::Integer => add_integers(self, unpacked, rows),
                Summation::Scaled([scales, _]) => add_scaled(self, unpacked, rows, scales.blocks),
            }
        });
        finish(&self.accumulator, wave);
        Ok(())
    }
}

vectorised! {
    fn unpack(product: &Product, wave: &mut Wave, unpacked: &mut Unpacked) {
        for (factor, out) in product.factors.iter().zip(&mut unpacked.factors) {
            factor.read(wave, out);
        }
        if let Some(indexes) = &product.indexes {
            indexes.read(wave, &mut unpacked.indexes);
        }
        if let Summation::Scaled(scales) = &product.summation {
            for (scales, out) in scales.iter().zip(&mut unpacked.scales) {
                scales.read(wave, out);
            }
        }
        // This comes last, since the result may overlap the others.
        product.accumulator.start(wave);
    }
}

vectorised! {
    fn finish(accumulator: &Accumulator, wave: &mut Wave) {
        accumulator.finish(wave);
    }
}

vectorised! {
    fn add_chains(product: &Product, unpacked: &Unpacked, rows: &mut [Row]) {
        for tile in &product.tiles {
            let terms = product.terms(unpacked, tile);
            let sums = terms.add_to(load_floats(rows, tile));
            product.store_floats(rows, tile, &terms, &sums);
        }
    }
}

vectorised! {
    fn add_floats(product: &Product, unpacked: &Unpacked, rows: &mut [Row]) {
        for tile in &product.tiles {
            let terms = product.terms(unpacked, tile);
            let dots = terms.dots();
            let mut sums = load_floats(rows, tile);
            for index in 0..ROWS {
                for lane in 0..STRIP {
                    sums[index][lane] += dots[index][lane];
                }
            }
            product.store_floats(rows, tile, &terms, &sums);
        }
    }
}

vectorised! {
    /// The same for the commonest products, with no choice left to make in the loop.
    fn add_plain_floats(product: &Product, unpacked: &Unpacked, rows: &mut [Row]) {
        let depth = product.depths[0];
        for tile in &product.tiles {
            let a = &unpacked.factors[0][tile.a_group * depth..][..depth];
            let b = &unpacked.factors[1][tile.b_group * depth..][..depth];
            let dots = Terms { a, b, rows: tile.rows, pairing: Pairing::Dense }.dots();
            for (dots, slot) in dots.iter().zip(&tile.sums) {
                for (word, dot) in strip_of_mut(&mut rows[slot.item], slot.strip).iter_mut().zip(dots) {
                    *word = canonical(f32::from_bits(*word) + dot);
                }
            }
        }
    }
}

vectorised! {
    fn add_integers(product: &Product, unpacked: &Unpacked, rows: &mut [Row]) {
        for tile in &product.tiles {
            for (dots, slot) in product.terms(unpacked, tile).dots().iter().zip(tile.sums) {
                let words = strip_of_mut(&mut rows[slot.item], slot.strip);
                for (word, &dot) in words.iter_mut().zip(dots) {
                    let addend = *word as i32;
                    let dot = whole(dot);
                    *word = if product.saturates { addend.saturating_add(dot) } else { addend.wrapping_add(dot) } as u32;
                }
            }
        }
    }
}

vectorised! {
    fn add_scaled(product: &Product, unpacked: &Unpacked, rows: &mut [Row], blocks: usize) {
        let size = product.depths[0] / blocks;
        for tile in &product.tiles {
            let terms = Terms { pairing: Pairing::Dense, ..product.terms(unpacked, tile) };
            // Two scales together can be beyond the range of `f32`.
            let mut totals = [[-0.0; STRIP]; ROWS];
            for block in 0..blocks {
                let dots = terms.part(block * size..(block + 1) * size).dots();
                let a_scales = &unpacked.scales[0][tile.a_group * blocks + block];
                let b_scales = &unpacked.scales[1][tile.b_group * blocks + block];
                for index in 0..ROWS {
                    let a_scale = f64::from(a_scales[tile.rows[index] % STRIP]);
                    for lane in 0..STRIP {
                        totals[index][lane] += f64::from(dots[index][lane]) * (a_scale * f64::from(b_scales[lane]));
                    }
                }
            }
            let mut sums = load_floats(rows, tile);
            for index in 0..ROWS {
                for lane in 0..STRIP {
                    sums[index][lane] = (totals[index][lane] + f64::from(sums[index][lane])) as f32;
                }
            }
            product.store_floats(rows, tile, &terms, &sums);
        }
    }
}

#[inline(always)]
fn load_floats(rows: &[Row], tile: &Tile) -> [Strip<f32>; ROWS] {
    let mut floats = [[0.0; STRIP]; ROWS];
    for (floats, slot) in floats.iter_mut().zip(tile.sums) {
        for (float, &word) in floats.iter_mut().zip(strip_of(&rows[slot.item], slot.strip)) {
            *float = f32::from_bits(word);
        }
    }
    floats
}

/// The integer that a float is. A cast would check its range, a lane at a time.
#[inline(always)]
fn whole(value: f32) -> i32 {
    (f64::from(value) + (3u64 << 51) as f64).to_bits() as i32
}

/// Turns the infinities that came from finite numbers into the largest ones.
#[cold]
fn saturate(mut sums: Strip<u32>, addends: &Strip<u32>, terms: Terms<f32>, index: usize) -> Strip<u32> {
    for (lane, word) in sums.iter_mut().enumerate() {
        let sum = f32::from_bits(*word);
        if sum.is_infinite() && f32::from_bits(addends[lane]).is_finite() && !terms.has_infinity(index, lane) {
            *word = f32::MAX.copysign(sum).to_bits();
        }
    }
    sums
}
