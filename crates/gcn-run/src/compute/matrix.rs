//! The sums of a matrix product, for four rows and sixteen columns at a time.
//!
//! Each sum takes its terms in the order of K, with one rounding for each, so that every host gives the same bits.

use num_traits::Float;
use std::ops::Range;

/// How many lanes a strip has.
pub const STRIP: usize = 16;

/// How many rows are summed together.
pub const ROWS: usize = 4;

/// Sixteen rows of A or columns of B at one K, or sixteen columns of one row of the result.
pub type Strip<T> = [T; STRIP];

/// Which elements of A and B meet.
#[derive(Clone, Copy)]
pub enum Pairing<'a> {
    Dense,
    /// A strip holds four products of 4 by 4, side by side.
    SmallBlocks,
    /// A has two elements for each four of B, and these say which of the four each one meets.
    Sparse(&'a [Strip<u8>]),
}

/// The factors of some rows and columns. Both are indexed by K.
#[derive(Clone, Copy)]
pub struct Terms<'a, T> {
    pub a: &'a [Strip<T>],
    pub b: &'a [Strip<T>],
    /// Where the rows are in a strip of A.
    pub rows: [usize; ROWS],
    pub pairing: Pairing<'a>,
}

impl<T: Float> Terms<'_, T> {
    #[inline(always)]
    fn row(&self, index: usize) -> usize {
        self.rows[index] % STRIP
    }

    /// A part of a dense product.
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        Terms { a: &self.a[range.clone()], b: &self.b[range], ..self }
    }

    #[inline(always)]
    pub fn add_to(&self, mut sums: [Strip<T>; ROWS]) -> [Strip<T>; ROWS] {
        match self.pairing {
            Pairing::Dense => {
                for (a, b) in self.a.iter().zip(self.b) {
                    for (index, sum) in sums.iter_mut().enumerate() {
                        add_multiple(sum, a[self.row(index)], b);
                    }
                }
            }
            Pairing::SmallBlocks => {
                for (a, b) in self.a.iter().zip(self.b) {
                    for (index, sum) in sums.iter_mut().enumerate() {
                        for lane in 0..STRIP {
                            sum[lane] = a[lane & !3 | index].mul_add(b[lane], sum[lane]);
                        }
                    }
                }
            }
            Pairing::Sparse(choices) => {
                for (k, (a, choice)) in self.a.iter().zip(choices).enumerate() {
                    let four = &self.b[k / 2 * 4..][..4];
                    for (index, sum) in sums.iter_mut().enumerate() {
                        let row = self.row(index);
                        add_multiple(sum, a[row], &four[usize::from(choice[row]) % 4]);
                    }
                }
            }
        }
        sums
    }
}

#[inline(always)]
fn add_multiple<T: Float>(sum: &mut Strip<T>, factor: T, strip: &Strip<T>) {
    for lane in 0..STRIP {
        sum[lane] = factor.mul_add(strip[lane], sum[lane]);
    }
}

impl Terms<'_, f32> {
    /// The sums of the products alone.
    #[inline(always)]
    pub fn dots(&self) -> [Strip<f32>; ROWS] {
        self.add_to([[-0.0; STRIP]; ROWS])
    }

    /// Whether one sum has an infinite factor, so that its own infinity is no overflow.
    #[cold]
    pub fn has_infinity(&self, index: usize, lane: usize) -> bool {
        self.a.iter().enumerate().any(|(k, a)| {
            let (row, b) = match self.pairing {
                Pairing::Dense => (self.row(index), k),
                Pairing::SmallBlocks => (lane & !3 | index, k),
                Pairing::Sparse(choices) => (self.row(index), k / 2 * 4 + usize::from(choices[k][self.row(index)])),
            };
            a[row].is_infinite() || self.b[b][lane].is_infinite()
        })
    }
}
