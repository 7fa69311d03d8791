//! 64 bits as two words, as registers hold them, so that a domain needs no wider type.

use crate::domain::{Word, Words};
use crate::integer::{Integer, Sign, Single};
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

#[derive(Clone, Copy)]
pub struct Double<W> {
    pub low: Single<W>,
    pub high: Single<W>,
}

macro_rules! word_by_word {
    ($($name:ident $method:ident,)*) => {$(
        impl<W: Word> $name for Double<W> {
            type Output = Double<W>;

            fn $method(self, other: Double<W>) -> Double<W> {
                Double { low: self.low.$method(other.low), high: self.high.$method(other.high) }
            }
        }
    )*};
}

word_by_word! {
    BitAnd bitand,
    BitOr bitor,
    BitXor bitxor,
}

impl<W: Word> Not for Double<W> {
    type Output = Double<W>;

    fn not(self) -> Double<W> {
        Double { low: !self.low, high: !self.high }
    }
}

impl<W: Word> Add for Double<W> {
    type Output = Double<W>;

    fn add(self, other: Double<W>) -> Double<W> {
        Double { low: self.low + other.low, high: self.high + other.high + self.low.carry(other.low) }
    }
}

impl<W: Word> Sub for Double<W> {
    type Output = Double<W>;

    fn sub(self, other: Double<W>) -> Double<W> {
        Double { low: self.low - other.low, high: self.high - other.high - self.low.borrow(other.low) }
    }
}

impl<W: Word> Mul for Double<W> {
    type Output = Double<W>;

    fn mul(self, other: Double<W>) -> Double<W> {
        let Double { low, high } = Double::product(self.low, other.low, Sign::Unsigned);
        Double { low, high: high + self.low * other.high + self.high * other.low }
    }
}

impl<W: Word> Shl<Single<W>> for Double<W> {
    type Output = Double<W>;

    fn shl(self, count: Single<W>) -> Double<W> {
        // In two steps, since a count of 0 needs a shift by 32.
        let crossing = self.low >> Single::constant(1) >> !count;
        let near = Double { low: self.low << count, high: self.high << count | crossing };
        let far = Double { low: Single::constant(0), high: near.low };
        Double::choose(count & Single::constant(32), far, near)
    }
}

impl<W: Word> Shr<Single<W>> for Double<W> {
    type Output = Double<W>;

    fn shr(self, count: Single<W>) -> Double<W> {
        self.shift_down(count, self.high >> count, Single::constant(0))
    }
}

impl<W: Word> Double<W> {
    pub fn product(a: Single<W>, b: Single<W>, sign: Sign) -> Double<W> {
        Double { low: a * b, high: a.multiply_high(b, sign) }
    }

    /// `high` is the high word after a shift of its own, and `fill` is what comes in above it.
    fn shift_down(self, count: Single<W>, high: Single<W>, fill: Single<W>) -> Double<W> {
        let crossing = self.high << Single::constant(1) << !count;
        let near = Double { low: self.low >> count | crossing, high };
        let far = Double { low: high, high: fill };
        Double::choose(count & Single::constant(32), far, near)
    }
}

impl<W: Word> Integer<W> for Double<W> {
    const BITS: u32 = 64;

    fn from_words(word: impl Fn(u8) -> W) -> Self {
        Double { low: Single(word(0)), high: Single(word(1)) }
    }

    fn words(self) -> Words<W> {
        Words { low: self.low.0, high: Some(self.high.0) }
    }

    fn and_not(self, other: Self) -> Self {
        Double { low: self.low.and_not(other.low), high: self.high.and_not(other.high) }
    }

    fn shift_right_signed(self, count: Single<W>) -> Self {
        let sign = self.high.shift_right_signed(Single::constant(31));
        self.shift_down(count, self.high.shift_right_signed(count), sign)
    }

    fn choose(condition: Single<W>, if_set: Self, if_zero: Self) -> Self {
        Double {
            low: Single::choose(condition, if_set.low, if_zero.low),
            high: Single::choose(condition, if_set.high, if_zero.high),
        }
    }

    fn equals(self, other: Self) -> Single<W> {
        self.low.equals(other.low) & self.high.equals(other.high)
    }

    fn is_less(self, other: Self, sign: Sign) -> Single<W> {
        let by_low = self.low.is_less(other.low, Sign::Unsigned);
        Single::choose(self.high.equals(other.high), by_low, self.high.is_less(other.high, sign))
    }

    fn reverse_bits(self) -> Self {
        Double { low: self.high.reverse_bits(), high: self.low.reverse_bits() }
    }

    fn count_ones(self) -> Single<W> {
        self.low.count_ones() + self.high.count_ones()
    }

    fn leading_zeros(self) -> Single<W> {
        Single::choose(self.high, self.high.leading_zeros(), self.low.leading_zeros() + Single::constant(32))
    }

    fn trailing_zeros(self) -> Single<W> {
        Single::choose(self.low, self.low.trailing_zeros(), self.high.trailing_zeros() + Single::constant(32))
    }
}
