//! The three helpers of a division by Newton's method. With them, the compilers' sequence rounds correctly.
//!
//! The manuals' own formulas do not: they scale the wrong way for a tiny quotient of a huge denominator, and give one
//! factor for both directions afterwards. So these follow from what the sequence needs.

use super::exact::scaled_fma;
use super::mode::Rounding;
use super::real::Real;

/// The powers of two that keep the steps of a division clear of overflow and of denormals.
struct Scaling {
    numerator: i32,
    denominator: i32,
}

#[inline(always)]
fn shift<T: Real>() -> i32 {
    if T::BITS == 32 { 64 } else { 128 }
}

#[inline(always)]
fn scaling<T: Real>(denominator: T, numerator: T) -> Scaling {
    let shift = shift::<T>();
    let (is_huge, is_tiny) = if T::BITS == 32 { (96, 23) } else { (768, 53) };
    let has_denormal_reciprocal = denominator.abs() > T::min_positive_value().recip();
    let difference = numerator.exponent_field() - denominator.exponent_field();
    // The exponents alone miss it for a denormal numerator.
    let has_denormal_quotient =
        (difference <= 1 - T::BIAS) | ((numerator / denominator).abs() < T::min_positive_value());
    let (numerator, denominator) = if difference >= is_huge {
        (0, shift)
    } else if denominator.exponent_field() == 0 {
        (shift, shift)
    } else if has_denormal_reciprocal {
        (if has_denormal_quotient { 0 } else { -shift }, -shift)
    } else if has_denormal_quotient {
        (shift, 0)
    } else if numerator.exponent_field() <= is_tiny {
        (shift, shift)
    } else {
        (0, 0)
    };
    Scaling { numerator, denominator }
}

/// `value` is one of the other two.
#[inline(always)]
pub fn scale<T: Real>(value: T, denominator: T, numerator: T) -> T {
    let scaling = scaling(denominator, numerator);
    let exponent = if value == denominator {
        scaling.denominator
    } else if value == numerator || scaling.numerator == scaling.denominator {
        scaling.numerator
    } else {
        0
    };
    let scaled = value * T::power_of_two(exponent);
    if numerator.is_zero() | denominator.is_zero() { T::invalid() } else { scaled }
}

/// Whether [`scale`] changes the quotient, which it does with a NaN too.
#[inline(always)]
pub fn needs_rescaling<T: Real>(denominator: T, numerator: T) -> bool {
    let scaling = scaling(denominator, numerator);
    numerator.is_zero() | denominator.is_zero() | (scaling.numerator != scaling.denominator)
}

/// The last step, for a quotient that was changed. Its size shows in which direction.
pub fn rescaled_fma<T: Real>(a: T, b: T, quotient: T, rounding: Rounding) -> T {
    let exponent = if quotient.exponent_field() > T::BIAS { shift::<T>() } else { -shift::<T>() };
    scaled_fma(a, b, quotient, exponent, rounding)
}

/// Gives the quotient its sign, and replaces it where the steps could not find it.
#[inline(always)]
pub fn fix_up<T: Real>(quotient: T, denominator: T, numerator: T) -> T {
    let sign = T::with_bits(numerator.bits() ^ denominator.bits());
    let underflow = -(T::BIAS + T::MANTISSA_BITS as i32);
    let is_zero = denominator.is_infinite() | numerator.is_zero();
    let is_infinite = denominator.is_zero() | numerator.is_infinite();
    if numerator.is_nan() {
        numerator.quieted()
    } else if denominator.is_nan() {
        denominator.quieted()
    } else if is_zero & is_infinite {
        T::invalid()
    } else if is_infinite {
        T::infinity().copysign(sign)
    } else if is_zero | (numerator.exponent_field() - denominator.exponent_field() < underflow) {
        T::zero().copysign(sign)
    } else if quotient.is_nan() {
        T::infinity().copysign(sign)
    } else {
        quotient.copysign(sign)
    }
}
