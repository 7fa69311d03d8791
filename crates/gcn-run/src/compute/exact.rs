//! Results that the host cannot round as they need: in the directed modes, or only after they are scaled.

use super::mode::Rounding;
use super::real::Real;
use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, FloatConvert, Round, Status};

/// `(a * b + c) * 2^exponent`, rounded once.
pub fn scaled_fma<T: Real>(a: T, b: T, c: T, exponent: i32, rounding: Rounding) -> T {
    if !(a.is_finite() && b.is_finite() && c.is_finite()) {
        return a.mul_add(b, c);
    }
    let sum = if rounding == Rounding::NearestEven {
        // A sum that is cut short and made odd rounds to fewer bits as the exact one would.
        let cut = quad(a).mul_add_r(quad(b), quad(c), Round::TowardZero);
        Quad::from_bits(cut.value.to_bits() | u128::from(cut.status.contains(Status::INEXACT)))
    } else {
        quad(a).mul_add_r(quad(b), quad(c), round(rounding)).value
    };
    narrow(sum.scalbn(exponent.clamp(-4096, 4096)), rounding)
}

pub fn f64_to_f32(value: f64, rounding: Rounding) -> f32 {
    if value.is_finite() { narrow(quad(value), rounding) } else { value as f32 }
}

/// `a * b + c`, cut short and made odd if it is not exact. To round that to a 16-bit float is to round only once.
#[inline(always)]
pub fn fma_to_odd(a: f32, b: f32, c: f32) -> f32 {
    let product = f64::from(a) * f64::from(b);
    let addend = f64::from(c);
    let sum = product + addend;
    // Knuth's two-sum gives what the addition has lost.
    let part = sum - product;
    let lost = (product - (sum - part)) + (addend - part);
    let near = sum as f32;
    let error = (sum - f64::from(near)) + lost;
    let overshoots = (error < 0.0) != near.is_sign_negative();
    let odd = f32::from_bits(near.to_bits().wrapping_sub(overshoots.into()) | 1);
    if error.abs() > 0.0 { odd } else { near }
}

fn quad<T: Real>(value: T) -> Quad {
    T::Soft::from_bits(value.bits().into()).convert(&mut false).value
}

fn narrow<T: Real>(value: Quad, rounding: Rounding) -> T {
    T::with_bits(T::soft_from(value, round(rounding)).to_bits() as u64)
}

fn round(rounding: Rounding) -> Round {
    match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
        Rounding::TowardZero => Round::TowardZero,
    }
}
