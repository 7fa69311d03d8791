//! The functions that the hardware only approximates. Here they are computed in `f64`, so an `f32` is nearly always the nearest.

use super::real::Real;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, TAU};

/// The 1,201 bits of 2/π that the hardware has.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
];

/// The host's own function has no vector form, and attention kernels spend their time here.
#[inline(always)]
pub fn exp2(power: f32) -> f32 {
    /// Adding this leaves a small number's nearest integer in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    const TAYLOR: [f64; 11] = {
        let mut terms = [1.0; 11];
        let mut order = 1;
        while order < terms.len() {
            terms[order] = terms[order - 1] * LN_2 / order as f64;
            order += 1;
        }
        terms
    };
    let limited = f64::from(power.clamp(-200.0, 200.0));
    let shifted = limited + ROUNDER;
    let fraction = limited - (shifted - ROUNDER);
    let mut sum = 0.0;
    for term in TAYLOR.into_iter().rev() {
        sum = sum * fraction + term;
    }
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    if power.is_nan() { power.quieted() } else { (sum * scale) as f32 }
}

#[inline(always)]
pub fn log2(value: f32) -> f32 {
    // With a mantissa between the roots of 1/2 and of 2, the series of atanh needs few terms.
    let bits = f64::from(value).to_bits();
    let exponent = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64 >> 52;
    let mantissa = f64::from_bits(bits.wrapping_sub((exponent << 52) as u64));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let mut sum = 0.0;
    for power in [15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        sum = sum * (ratio * ratio) + 2.0 / LN_2 / power;
    }
    if value == 0.0 {
        f32::NEG_INFINITY
    } else if value < 0.0 {
        f32::invalid()
    } else if value.is_nan() {
        value.quieted()
    } else if value == f32::INFINITY {
        value
    } else {
        (f64::from(exponent as i32) + ratio * sum) as f32
    }
}

/// The angle is in whole turns.
pub fn sin(turns: f64) -> f64 {
    if turns == 0.0 {
        return turns;
    }
    let part = turns - turns.round_ties_even();
    let folded = if part.abs() > 0.25 { 0.5f64.copysign(part) - part } else { part };
    (folded * TAU).sin()
}

pub fn cos(turns: f64) -> f64 {
    sin(0.25 - (turns - turns.round_ties_even()).abs())
}

/// 53 bits of 2/π, in their place. The first segment starts at the bits that still matter for reducing `angle`.
pub fn segment_of_two_over_pi(angle: f64, segment: u32) -> f64 {
    let exponent = angle.exponent_field();
    let skipped = (segment as i32 & 31) * 53 + (exponent - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let window = word(skipped / 64) << 64 | word(skipped / 64 + 1);
    let bits = (window << (skipped % 64) >> (128 - 53)) as f64;
    // For the largest angles, the segments would be denormals.
    let lift = if exponent >= 1968 { 128 } else { 0 };
    super::exact::scaled_fma(bits, 1.0, 0.0, lift - 53 - skipped, super::mode::Rounding::TowardZero)
}
