//! The 16-bit floats. They are computed as `f32`, which holds each exactly, and rounded once at the end.

use super::mode::Rounding;

const F32_INFINITY: u32 = 0x7f80_0000;
const F16_INFINITY: u32 = 0x7c00;
const BF16_INFINITY: u32 = 0x7f80;
/// The difference of the two biases, in the place of an `f32`'s exponent.
const REBIAS: u32 = (127 - 15) << 23;
const SMALLEST_NORMAL_F16: u32 = REBIAS + (1 << 23);

/// From the low 16 bits. A signalling NaN stays one.
#[inline(always)]
pub fn widen_f16(bits: u32) -> f32 {
    let sign = (bits & 0x8000) << 16;
    let magnitude = bits & 0x7fff;
    let wide = if magnitude >= F16_INFINITY {
        magnitude << 13 | F32_INFINITY
    } else if magnitude >= 0x400 {
        (magnitude << 13) + REBIAS
    } else {
        (magnitude as i32 as f32 * (1.0 / (1 << 24) as f32)).to_bits()
    };
    f32::from_bits(sign | wide)
}

/// From the low 16 bits.
#[inline(always)]
pub fn widen_bf16(bits: u32) -> f32 {
    f32::from_bits(bits << 16)
}

/// With `saturates`, a finite number that overflows becomes the largest one.
#[inline(always)]
pub fn narrow_f16(value: f32, rounding: Rounding, saturates: bool) -> u32 {
    let magnitude = value.to_bits() & 0x7fff_ffff;
    let exponent = magnitude >> 23;
    let (bits, dropped) = if magnitude >= SMALLEST_NORMAL_F16 {
        (magnitude.wrapping_sub(REBIAS), 13)
    } else {
        let leading_one = u32::from(exponent != 0) << 23;
        (magnitude & 0x7f_ffff | leading_one, 126u32.wrapping_sub(exponent).min(25))
    };
    let rounded = round_off(bits, dropped, rounding, value.is_sign_negative());
    finish(value, rounded, F16_INFINITY, magnitude >> 13 & 0x3ff | 0x200, rounding, saturates)
}

#[inline(always)]
pub fn narrow_bf16(value: f32, rounding: Rounding, saturates: bool) -> u32 {
    let magnitude = value.to_bits() & 0x7fff_ffff;
    let rounded = round_off(magnitude, 16, rounding, value.is_sign_negative());
    finish(value, rounded, BF16_INFINITY, magnitude >> 16 & 0x7f | 0x40, rounding, saturates)
}

/// A magnitude without its `dropped` lowest bits.
#[inline(always)]
fn round_off(bits: u32, dropped: u32, rounding: Rounding, is_negative: bool) -> u32 {
    let below = 1u32.wrapping_shl(dropped).wrapping_sub(1);
    let nudge = match rounding {
        Rounding::NearestEven => (below >> 1).wrapping_add(bits.wrapping_shr(dropped) & 1),
        _ if rounding.goes_outward(is_negative) => below,
        _ => 0,
    };
    bits.wrapping_add(nudge).wrapping_shr(dropped)
}

/// Deals with the sign, an overflow, and the values that are not finite.
#[inline(always)]
fn finish(value: f32, rounded: u32, infinity: u32, payload: u32, rounding: Rounding, saturates: bool) -> u32 {
    let magnitude = value.to_bits() & 0x7fff_ffff;
    let may_overflow = !saturates && rounding.goes_outward(value.is_sign_negative());
    let bits = if magnitude > F32_INFINITY {
        infinity | payload
    } else if magnitude == F32_INFINITY {
        infinity
    } else {
        rounded.min(infinity - u32::from(!may_overflow))
    };
    value.to_bits() >> 16 & 0x8000 | bits
}
