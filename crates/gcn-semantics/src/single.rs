//! A word with Rust's operators.

use crate::domain::{Operator, Transform, Word, Words};
use crate::integer::{Integer, Sign, Single};
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident,)*) => {$(
        impl<W: Word> $name for Single<W> {
            type Output = Single<W>;

            #[inline]
            fn $method(self, other: Single<W>) -> Single<W> {
                self.apply(Operator::$operator, other)
            }
        }
    )*};
}

operators! {
    Add add Add,
    Sub sub Subtract,
    Mul mul Multiply,
    BitAnd bitand And,
    BitOr bitor Or,
    BitXor bitxor Xor,
    Shl shl ShiftLeft,
    Shr shr ShiftRight,
}

impl<W: Word> Not for Single<W> {
    type Output = Single<W>;

    fn not(self) -> Single<W> {
        self.transform(Transform::Not)
    }
}

impl<W: Word> Single<W> {
    #[inline]
    pub fn apply(self, operator: Operator, other: Single<W>) -> Single<W> {
        Single(self.0.apply(operator, other.0))
    }

    fn transform(self, transform: Transform) -> Single<W> {
        Single(self.0.transform(transform))
    }

    /// Its low `bits`, as a number of 32.
    pub fn extend(self, bits: u16, sign: Sign) -> Single<W> {
        match sign {
            _ if bits >= 32 => self,
            Sign::Unsigned => self & Single::constant((1 << bits) - 1),
            Sign::Signed => self.transform(Transform::SignExtend(bits as u8)),
        }
    }

    pub fn multiply_high(self, other: Single<W>, sign: Sign) -> Single<W> {
        match sign {
            Sign::Unsigned => self.apply(Operator::MultiplyHigh, other),
            Sign::Signed => self.apply(Operator::MultiplyHighSigned, other),
        }
    }

    pub fn carry(self, other: Single<W>) -> Single<W> {
        self.apply(Operator::Carry, other)
    }

    pub fn borrow(self, other: Single<W>) -> Single<W> {
        self.is_less(other, Sign::Unsigned)
    }
}

impl<W: Word> Integer<W> for Single<W> {
    const BITS: u32 = 32;

    fn from_words(word: impl Fn(u8) -> W) -> Self {
        Single(word(0))
    }

    fn words(self) -> Words<W> {
        Words { low: self.0, high: None }
    }

    fn and_not(self, other: Self) -> Self {
        self.apply(Operator::AndNot, other)
    }

    fn shift_right_signed(self, count: Single<W>) -> Self {
        self.apply(Operator::ShiftRightSigned, count)
    }

    fn choose(condition: Single<W>, if_set: Self, if_zero: Self) -> Self {
        Single(condition.0.select(if_set.0, if_zero.0))
    }

    fn equals(self, other: Self) -> Single<W> {
        self.apply(Operator::Equal, other)
    }

    fn is_less(self, other: Self, sign: Sign) -> Single<W> {
        match sign {
            Sign::Unsigned => self.apply(Operator::Less, other),
            Sign::Signed => self.apply(Operator::LessSigned, other),
        }
    }

    fn reverse_bits(self) -> Self {
        self.transform(Transform::ReverseBits)
    }

    fn count_ones(self) -> Single<W> {
        self.transform(Transform::CountOnes)
    }

    fn leading_zeros(self) -> Single<W> {
        self.transform(Transform::LeadingZeros)
    }

    fn trailing_zeros(self) -> Single<W> {
        self.transform(Transform::TrailingZeros)
    }
}
