//! The few steps that every instruction of the scalar and vector ALUs is made of, for one lane.

use super::float::FloatOperator;
use super::mode::Rounding;
use super::real::Real;
use super::{exact, format, transcendental};
use gcn_isa::DataType;
use gcn_semantics::{Operator, Transform, Word};

/// From three words to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Narrow {
    Copy,
    /// The second unless the first is 0.
    Select,
    Integer(Operator),
    Transform(Transform),
    PermuteBytes,
    Float(FloatOperator),
    /// With denormal sources and results flushed to zero.
    Flushed(FloatOperator),
    Exp,
    Log,
    ReciprocalRoot,
    /// By a power of two, to the nearest.
    Scale,
    FmaToOdd,
    /// It keeps a signalling NaN.
    WidenF16,
    ToF16 {
        rounding: Rounding,
        saturates: bool,
    },
    ToBf16 {
        saturates: bool,
    },
    /// The conversions to integers go toward zero, and saturate.
    ToI32,
    ToU32,
    FromI32,
    FromU32,
}

/// From three pairs of words to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wide {
    Float(FloatOperator),
    FromF32,
    ToF32(Rounding),
    ToI32,
    ToU32,
    FromI32,
    FromU32,
    SegmentOfTwoOverPi,
    /// `a * b + c`, within the range of this integer type. `a` and `c` are unsigned only for `U64`, and `b` never.
    SaturatedMultiplyAdd(DataType),
}

impl Narrow {
    #[inline(always)]
    pub fn apply(self, a: u32, b: u32, c: u32) -> u32 {
        let x = f32::from_bits(a);
        let y = f32::from_bits(b);
        let z = f32::from_bits(c);
        match self {
            Narrow::Copy => a,
            Narrow::Select => a.select(b, c),
            Narrow::Integer(operator) => a.apply(operator, b),
            Narrow::Transform(transform) => a.transform(transform),
            Narrow::PermuteBytes => {
                let byte = |shift: u32| pick_byte(a, b, c >> shift & 0xff) << shift;
                byte(0) | byte(8) | byte(16) | byte(24)
            }
            Narrow::Float(operator) => operator.apply(x, y, z).to_bits(),
            Narrow::Flushed(operator) => operator.apply(x.flushed(), y.flushed(), z.flushed()).flushed().to_bits(),
            Narrow::Exp => transcendental::exp2(x).to_bits(),
            Narrow::Log => transcendental::log2(x).to_bits(),
            Narrow::ReciprocalRoot => (f64::from(x).sqrt().recip() as f32).to_bits(),
            Narrow::Scale => ((f64::from(x) * f64::power_of_two((b as i32).clamp(-400, 400))) as f32).to_bits(),
            Narrow::FmaToOdd => exact::fma_to_odd(x, y, z).to_bits(),
            Narrow::WidenF16 => format::widen_f16(a).to_bits(),
            Narrow::ToF16 { rounding, saturates } => format::narrow_f16(x, rounding, saturates),
            Narrow::ToBf16 { saturates } => format::narrow_bf16(x, Rounding::NearestEven, saturates),
            Narrow::ToI32 => x as i32 as u32,
            Narrow::ToU32 => x as u32,
            Narrow::FromI32 => (a as i32 as f32).to_bits(),
            Narrow::FromU32 => (a as f32).to_bits(),
        }
    }
}

impl Wide {
    #[inline(always)]
    pub fn apply(self, a: u64, b: u64, c: u64) -> u64 {
        let x = f64::from_bits(a);
        match self {
            Wide::Float(operator) => operator.apply(x, f64::from_bits(b), f64::from_bits(c)).to_bits(),
            Wide::FromF32 => f64::from(f32::from_bits(a as u32)).to_bits(),
            Wide::ToF32(Rounding::NearestEven) => (x as f32).bits(),
            Wide::ToF32(rounding) => exact::f64_to_f32(x, rounding).bits(),
            Wide::ToI32 => (x as i32 as u32).into(),
            Wide::ToU32 => (x as u32).into(),
            Wide::FromI32 => f64::from(a as i32).to_bits(),
            Wide::FromU32 => f64::from(a as u32).to_bits(),
            Wide::SegmentOfTwoOverPi => transcendental::segment_of_two_over_pi(x, b as u32).to_bits(),
            Wide::SaturatedMultiplyAdd(ty) => saturated_multiply_add(ty, a, b as i64, c),
        }
    }
}

/// Selectors 0 to 7 give a byte of the pair, 8 to 11 the sign of one of its halves, 12 zeros, and the rest ones.
#[inline(always)]
fn pick_byte(high: u32, low: u32, selector: u32) -> u32 {
    let is_sign = selector >= 8;
    let position = if is_sign { (selector & 3) * 2 + 1 } else { selector };
    let word = if position >= 4 { high } else { low };
    let byte = word.wrapping_shr(position << 3) & 0xff;
    match selector {
        ..8 => byte,
        8..12 => (byte >> 7) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}

fn saturated_multiply_add(ty: DataType, a: u64, b: i64, c: u64) -> u64 {
    let extend = |bits: u64| if ty == DataType::U64 { i128::from(bits) } else { i128::from(bits as i64) };
    let count = 1i128 << ty.bits();
    let least = if ty.is_signed_integer() { -count / 2 } else { 0 };
    (extend(a) * i128::from(b)).saturating_add(extend(c)).clamp(least, least + count - 1) as u64
}
