//! Floats of 16 bits or fewer. Nothing here branches on a value, so a loop over lanes becomes vector instructions.

use super::real::Real;
use gcn_isa::{DataType, Feature, Processor};

/// What a format keeps for values that are not finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    None,
    /// The highest exponent is for infinity and NaN.
    Ieee,
    /// The highest magnitude is NaN.
    HighestIsNan,
    /// What would be -0 is NaN.
    NegativeZeroIsNan,
}

/// No code has this value.
const ABSENT: u32 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SmallFloat {
    magnitude_bits: u32,
    mantissa_bits: u32,
    bias: u32,
    /// These are codes, or parts of them.
    sign: u32,
    largest: u32,
    infinity: u32,
    nan: u32,
}

impl SmallFloat {
    pub const F16: SmallFloat = SmallFloat::new(5, 10, 15, Specials::Ieee);
    pub const BF16: SmallFloat = SmallFloat::new(8, 7, 127, Specials::Ieee);
    pub const FP8: SmallFloat = SmallFloat::new(4, 3, 7, Specials::HighestIsNan);
    pub const BF8: SmallFloat = SmallFloat::new(5, 2, 15, Specials::Ieee);
    pub const FP8_FNUZ: SmallFloat = SmallFloat::new(4, 3, 8, Specials::NegativeZeroIsNan);
    pub const BF8_FNUZ: SmallFloat = SmallFloat::new(5, 2, 16, Specials::NegativeZeroIsNan);
    pub const FP6: SmallFloat = SmallFloat::new(2, 3, 1, Specials::None);
    pub const BF6: SmallFloat = SmallFloat::new(3, 2, 3, Specials::None);
    pub const FP4: SmallFloat = SmallFloat::new(2, 1, 1, Specials::None);
    /// The formats of scales that have a mantissa. They have no sign.
    pub const E5M3: SmallFloat = SmallFloat { sign: 0, ..SmallFloat::new(5, 3, 15, Specials::HighestIsNan) };
    pub const E4M3: SmallFloat = SmallFloat { sign: 0, ..SmallFloat::FP8 };

    const fn new(exponent_bits: u32, mantissa_bits: u32, bias: u32, specials: Specials) -> SmallFloat {
        let magnitude_bits = exponent_bits + mantissa_bits;
        let sign = 1 << magnitude_bits;
        let highest = sign - 1;
        let top_exponent = sign - (1 << mantissa_bits);
        let (largest, infinity, nan) = match specials {
            Specials::None => (highest, ABSENT, ABSENT),
            Specials::Ieee => (top_exponent - 1, top_exponent, top_exponent | 1 << (mantissa_bits - 1)),
            Specials::HighestIsNan => (highest - 1, ABSENT, highest),
            Specials::NegativeZeroIsNan => (highest, ABSENT, sign),
        };
        SmallFloat { magnitude_bits, mantissa_bits, bias, sign, largest, infinity, nan }
    }

    pub fn of(ty: DataType, processor: Processor) -> Option<SmallFloat> {
        let is_fnuz = processor.has(Feature::FnuzFloats);
        Some(match ty {
            DataType::F16 => SmallFloat::F16,
            DataType::Bf16 => SmallFloat::BF16,
            DataType::Fp8 if is_fnuz => SmallFloat::FP8_FNUZ,
            DataType::Bf8 if is_fnuz => SmallFloat::BF8_FNUZ,
            DataType::Fp8 => SmallFloat::FP8,
            DataType::Bf8 => SmallFloat::BF8,
            DataType::Fp6 => SmallFloat::FP6,
            DataType::Bf6 => SmallFloat::BF6,
            DataType::Fp4 => SmallFloat::FP4,
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn bits(self) -> usize {
        self.magnitude_bits as usize + usize::from(self.sign != 0)
    }

    #[inline(always)]
    pub fn least_normal(self) -> f32 {
        f32::from_bits((128 - self.bias) << 23)
    }

    /// The value of the code in the lowest bits.
    #[inline(always)]
    pub fn widen(self, word: u32) -> f32 {
        let magnitude = word & ((1 << self.magnitude_bits) - 1);
        let sign = word & self.sign;
        let normal = (magnitude << (23 - self.mantissa_bits)) + ((127 - self.bias) << 23);
        // Read as normal, a denormal is half its value above half the least normal number.
        let denormal = f32::from_bits(normal + (1 << 23)) - self.least_normal();
        let mut bits = if magnitude >> self.mantissa_bits == 0 { denormal.to_bits() } else { normal };
        if (magnitude > self.largest) | (magnitude | sign == self.nan) {
            bits = if magnitude == self.infinity { f32::INFINITY.to_bits() } else { NAN };
        }
        f32::from_bits(bits | sign << (31 - self.magnitude_bits))
    }
}

/// The NaN that matrix instructions and these conversions give, whatever the host's arithmetic would.
pub const NAN: u32 = 0x7fc0_0000;

#[inline(always)]
pub fn canonical(value: f32) -> u32 {
    if value.is_nan() { NAN } else { value.to_bits() }
}

/// A scale that is only an exponent, from the lowest byte.
#[inline(always)]
pub fn e8m0(word: u32) -> f32 {
    f32::from_bits(match word & 0xff {
        0 => 1 << 22,
        0xff => NAN,
        exponent => exponent << 23,
    })
}

/// What becomes of values that are too large for a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    /// Infinity, or failing that NaN, or failing that the largest number.
    Escapes,
    /// The largest number, even for an infinity.
    Saturates,
    /// The largest number, while an infinity escapes.
    SaturatesIfFinite,
    /// The largest number, and NaN for an infinity.
    SaturatesOrNan,
}

#[derive(Clone, Copy, Debug)]
pub struct Narrowing {
    format: SmallFloat,
    /// The codes for a finite value that is too large, for an infinity, and for a NaN.
    overflow: u32,
    infinity: u32,
    nan: u32,
}

impl Narrowing {
    pub fn new(format: SmallFloat, overflow: Overflow) -> Narrowing {
        let nan = if format.nan == ABSENT { format.largest } else { format.nan };
        let escape = if format.infinity == ABSENT { nan } else { format.infinity };
        let (overflow, infinity) = match overflow {
            Overflow::Escapes => (escape, escape),
            Overflow::Saturates => (format.largest, format.largest),
            Overflow::SaturatesIfFinite => (format.largest, escape),
            Overflow::SaturatesOrNan => (format.largest, nan),
        };
        Narrowing { format, overflow, infinity, nan }
    }

    #[inline(always)]
    pub fn bits(self) -> usize {
        self.format.bits()
    }

    /// Rounds to the nearest, and a tie to the even.
    #[inline(always)]
    pub fn nearest(self, value: f64) -> u32 {
        self.round(value, |steps| steps)
    }

    /// Adds `random` as a fraction of the last place, and cuts the rest off.
    #[inline(always)]
    pub fn stochastic(self, value: f64, random: u32) -> u32 {
        // Only as many of its high bits count as an `f32` has below that place.
        let kept = 23 - self.format.mantissa_bits;
        let fraction = f64::from((random >> (32 - kept)) as i32) * f64::power_of_two(-(kept as i32));
        self.round(value, |steps| (steps + fraction).floor())
    }

    /// `adjust` gets the magnitude in units of its last place, before that is rounded to the nearest.
    #[inline(always)]
    fn round(self, value: f64, adjust: impl Fn(f64) -> f64) -> u32 {
        let format = self.format;
        let high_word = (value.to_bits() >> 32) as u32;
        let least_exponent = 1 - format.bias as i32;
        let exponent = ((high_word >> 20 & 0x7ff) as i32 - 1023).max(least_exponent).min(256);
        let steps = adjust(value.abs() * f64::power_of_two(format.mantissa_bits as i32 - exponent));
        // Beside 2^52, a number keeps no fraction, and stands in the low bits.
        let rounded = (steps + f64::power_of_two(52)).to_bits() as u32 & 0xffff;
        let mut code = (((exponent - least_exponent) as u32) << format.mantissa_bits) + rounded;
        if code > format.largest {
            code = self.overflow;
        }
        if !value.is_finite() {
            code = if value.is_nan() { self.nan } else { self.infinity };
        }
        let is_negative = (high_word >> 31 != 0) & (code | format.sign != format.nan);
        if is_negative { code | format.sign } else { code }
    }
}

/// The step of the generator that stochastic conversions share with `v_prng_b32`.
#[inline(always)]
pub fn next_random(state: u32) -> u32 {
    (state << 1) ^ ((state >> 31) * 197)
}
