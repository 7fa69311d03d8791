//! What `f32` and `f64` have in common, so that an operation is written once for both.

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float as SoftFloat, FloatConvert, Round};

pub trait Real: num_traits::Float {
    const BITS: u32;
    /// Without the leading one.
    const MANTISSA_BITS: u32;
    const BIAS: i32;
    /// The same format in software, which has every rounding mode.
    type Soft: SoftFloat + FloatConvert<Quad>;

    fn bits(self) -> u64;

    fn with_bits(bits: u64) -> Self;

    fn round_even(self) -> Self;

    fn soft_from(value: Quad, round: Round) -> Self::Soft;

    /// 2 to a power that a normal number can have.
    #[inline(always)]
    fn power_of_two(exponent: i32) -> Self {
        Self::with_bits(((exponent + Self::BIAS) as u64) << Self::MANTISSA_BITS)
    }

    /// With its bias.
    #[inline(always)]
    fn exponent_field(self) -> i32 {
        (self.abs().bits() >> Self::MANTISSA_BITS) as i32
    }

    #[inline(always)]
    fn quieted(self) -> Self {
        Self::with_bits(self.bits() | 1 << (Self::MANTISSA_BITS - 1))
    }

    #[inline(always)]
    fn is_signalling(self) -> bool {
        self.is_nan() & (self.quieted().bits() != self.bits())
    }

    /// A denormal becomes a zero of its sign.
    #[inline(always)]
    fn flushed(self) -> Self {
        if self.abs() < Self::min_positive_value() { Self::zero().copysign(self) } else { self }
    }

    /// What an invalid operation gives.
    #[inline(always)]
    fn invalid() -> Self {
        Self::neg_infinity().quieted()
    }

    /// Carries an integer or a truth through a float's bits.
    #[inline(always)]
    fn with_word(word: u32) -> Self {
        Self::with_bits(word.into())
    }
}

macro_rules! real {
    ($float:ident, $bits:ident, $soft:ident) => {
        impl Real for $float {
            const BITS: u32 = $bits::BITS;
            const MANTISSA_BITS: u32 = $float::MANTISSA_DIGITS - 1;
            const BIAS: i32 = $float::MAX_EXP - 1;
            type Soft = $soft;

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn with_bits(bits: u64) -> $float {
                $float::from_bits(bits as $bits)
            }

            #[inline(always)]
            fn round_even(self) -> $float {
                self.round_ties_even()
            }

            fn soft_from(value: Quad, round: Round) -> $soft {
                value.convert_r(round, &mut false).value
            }
        }
    };
}

real!(f32, u32, Single);
real!(f64, u64, Double);
