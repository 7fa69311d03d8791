//! The steps that float operations are made of, for one lane.

use super::mode::Rounding;
use super::real::Real;
use super::{division, exact, transcendental};

/// What a minimum or a maximum does with a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NanRule {
    /// It gives the other source.
    Ignore,
    /// The same, but a signalling NaN is the result.
    IgnoreQuiet,
    Propagate,
}

/// Unless one says otherwise, it rounds to the nearest, and keeps denormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOperator {
    Add,
    Subtract,
    Multiply,
    Fma,
    /// The same four, in a rounding mode. The first three are made from this.
    RoundedFma(Rounding),
    /// The second source is an integer.
    Scale(Rounding),
    Min(NanRule),
    Max(NanRule),
    Ceil,
    Floor,
    Truncate,
    RoundEven,
    Mantissa,
    /// It gives an integer.
    Exponent,
    Root,
    Reciprocal,
    Sin,
    Cos,
    Tanh,
    DivideScale,
    /// It gives 1 or 0.
    NeedsRescaling,
    /// It is slow and seldom needed, so the engine gives it only the lanes of VCC.
    RescaledFma(Rounding),
    DivideFixup,
    Flush,
    /// To the range from 0 to 1.
    Clamp {
        keeps_nan: bool,
    },
    // The rest give 1 or 0.
    Equal,
    Less,
    AtMost,
    Apart,
    Unordered,
}

impl FloatOperator {
    #[inline(always)]
    pub fn apply<T: Real>(self, a: T, b: T, c: T) -> T {
        let truth = |holds: bool| T::with_word(holds.into());
        match self {
            FloatOperator::Add => a + b,
            FloatOperator::Subtract => a - b,
            FloatOperator::Multiply => a * b,
            FloatOperator::Fma => a.mul_add(b, c),
            FloatOperator::Min(rule) => choose(a, b, precedes(a, b), rule),
            FloatOperator::Max(rule) => choose(a, b, precedes(b, a), rule),
            FloatOperator::Ceil => a.ceil(),
            FloatOperator::Floor => a.floor(),
            FloatOperator::Truncate => a.trunc(),
            FloatOperator::RoundEven => a.round_even(),
            FloatOperator::Root => a.sqrt(),
            FloatOperator::Reciprocal => a.recip(),
            FloatOperator::Mantissa => split(a).0,
            FloatOperator::Exponent => T::with_word(split(a).1 as u32),
            FloatOperator::DivideScale => division::scale(a, b, c),
            FloatOperator::NeedsRescaling => truth(division::needs_rescaling(b, c)),
            FloatOperator::DivideFixup => division::fix_up(a, b, c),
            FloatOperator::Flush => a.flushed(),
            FloatOperator::Clamp { keeps_nan: true } if a.is_nan() => a.quieted(),
            FloatOperator::Clamp { .. } if a > T::one() => T::one(),
            FloatOperator::Clamp { .. } if a > T::zero() => a,
            FloatOperator::Clamp { .. } => T::zero(),
            FloatOperator::Equal => truth(a == b),
            FloatOperator::Less => truth(a < b),
            FloatOperator::AtMost => truth(a <= b),
            FloatOperator::Apart => truth((a < b) | (b < a)),
            FloatOperator::Unordered => truth(a.is_nan() | b.is_nan()),
            _ => self.apply_slowly(a, b, c),
        }
    }

    /// For those that have no vector form on the host.
    #[inline(never)]
    fn apply_slowly<T: Real>(self, a: T, b: T, c: T) -> T {
        let in_f64 = |function: fn(f64) -> f64| a.to_f64().map(function).and_then(T::from).unwrap_or(T::invalid());
        match self {
            FloatOperator::RoundedFma(rounding) => exact::scaled_fma(a, b, c, 0, rounding),
            FloatOperator::Scale(rounding) => scale(a, b.bits() as i32, rounding),
            FloatOperator::Sin => in_f64(transcendental::sin),
            FloatOperator::Cos => in_f64(transcendental::cos),
            FloatOperator::Tanh => in_f64(f64::tanh),
            FloatOperator::RescaledFma(rounding) => division::rescaled_fma(a, b, c, rounding),
            _ => self.apply(a, b, c),
        }
    }
}

/// Whether `a` is less, where -0 is less than 0.
#[inline(always)]
fn precedes<T: Real>(a: T, b: T) -> bool {
    (a < b) | ((a == b) & a.is_sign_negative())
}

#[inline(always)]
fn choose<T: Real>(a: T, b: T, takes_first: bool, rule: NanRule) -> T {
    let signals = rule != NanRule::Ignore;
    if signals & a.is_signalling() {
        a.quieted()
    } else if signals & b.is_signalling() {
        b.quieted()
    } else if a.is_nan() & (b.is_nan() | (rule == NanRule::Propagate)) {
        a.quieted()
    } else if takes_first | (b.is_nan() & (rule != NanRule::Propagate)) {
        a
    } else {
        b
    }
}

fn scale<T: Real>(value: T, exponent: i32, rounding: Rounding) -> T {
    if rounding == Rounding::NearestEven && exponent.unsigned_abs() < T::BIAS as u32 {
        return value * T::power_of_two(exponent);
    }
    exact::scaled_fma(value, T::one(), T::zero().copysign(value), exponent, rounding)
}

/// As C's `frexp`.
#[inline(always)]
fn split<T: Real>(value: T) -> (T, i32) {
    if !value.is_finite() || value.is_zero() {
        return (if value.is_nan() { value.quieted() } else { value }, 0);
    }
    let lift = if value.exponent_field() != 0 { 0 } else { 64 };
    let normal = value * T::power_of_two(lift);
    let mantissa = normal.bits() & ((1 << T::MANTISSA_BITS) - 1);
    let half = T::with_bits(T::power_of_two(-1).bits() | mantissa);
    (half.copysign(value), normal.exponent_field() - T::BIAS + 1 - lift)
}
