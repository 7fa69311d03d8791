//! What numbers of 32 and of 64 bits have in common, so that an operation is written once for both.

use crate::domain::{Word, Words};
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Unsigned,
    Signed,
}

/// 32 bits. It is also the type of a count, and of a truth: 1 or 0.
#[derive(Clone, Copy)]
pub struct Single<W>(pub W);

/// Arithmetic wraps, `>>` brings in zeros, and a shift takes its count modulo the width.
pub trait Integer<W: Word>:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Shl<Single<W>, Output = Self>
    + Shr<Single<W>, Output = Self>
{
    const BITS: u32;

    /// `word` gives each word by its index.
    fn from_words(word: impl Fn(u8) -> W) -> Self;

    fn words(self) -> Words<W>;

    fn and_not(self, other: Self) -> Self;

    fn shift_right_signed(self, count: Single<W>) -> Self;

    /// The first unless `condition` is 0.
    fn choose(condition: Single<W>, if_set: Self, if_zero: Self) -> Self;

    fn equals(self, other: Self) -> Single<W>;

    fn is_less(self, other: Self, sign: Sign) -> Single<W>;

    fn reverse_bits(self) -> Self;

    fn count_ones(self) -> Single<W>;

    fn leading_zeros(self) -> Single<W>;

    fn trailing_zeros(self) -> Single<W>;

    fn constant(value: i64) -> Self {
        Self::from_words(|index| W::constant((value >> (32 * index)) as u32))
    }

    fn shift_right(self, count: Single<W>, sign: Sign) -> Self {
        match sign {
            Sign::Unsigned => self >> count,
            Sign::Signed => self.shift_right_signed(count),
        }
    }

    fn is_zero(self) -> Single<W> {
        self.equals(Self::constant(0))
    }

    fn min(self, other: Self, sign: Sign) -> Self {
        Self::choose(self.is_less(other, sign), self, other)
    }

    fn max(self, other: Self, sign: Sign) -> Self {
        Self::choose(self.is_less(other, sign), other, self)
    }
}
