//! The types that a number or an array's elements can have.

use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};
use std::fmt;

/// The type of a number, or of the elements of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants are named for their types")]
#[non_exhaustive]
pub enum NumberType {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

/// Each with its size, and its names: first ours, then those of C, OpenCL and HIP.
const TYPES: [(NumberType, usize, &[&str]); 12] = [
    (NumberType::I8, 1, &["i8", "char", "signed char", "int8_t"]),
    (NumberType::I16, 2, &["i16", "short", "int16_t"]),
    (NumberType::I32, 4, &["i32", "int", "int32_t"]),
    (NumberType::I64, 8, &["i64", "long", "long long", "int64_t", "ptrdiff_t", "intptr_t"]),
    (NumberType::U8, 1, &["u8", "uchar", "unsigned char", "bool", "uint8_t"]),
    (NumberType::U16, 2, &["u16", "ushort", "unsigned short", "uint16_t"]),
    (NumberType::U32, 4, &["u32", "uint", "unsigned int", "unsigned", "uint32_t"]),
    (NumberType::U64, 8, &["u64", "ulong", "unsigned long", "unsigned long long", "uint64_t", "size_t", "uintptr_t"]),
    (NumberType::F16, 2, &["f16", "half", "__half", "_Float16"]),
    (NumberType::Bf16, 2, &["bf16", "__bf16", "std::bfloat16_t", "__hip_bfloat16", "hip_bfloat16"]),
    (NumberType::F32, 4, &["f32", "float"]),
    (NumberType::F64, 8, &["f64", "double"]),
];

impl NumberType {
    /// Every type.
    pub fn all() -> impl Iterator<Item = NumberType> {
        TYPES.iter().map(|row| row.0)
    }

    /// Takes a name such as `f32`, or one of C's such as `float`.
    pub fn from_name(name: &str) -> Option<NumberType> {
        TYPES.iter().find(|row| row.2.contains(&name)).map(|row| row.0)
    }

    /// In bytes.
    pub fn size(self) -> usize {
        TYPES[self as usize].1
    }

    /// Whether it is `f16`, `bf16`, `f32` or `f64`.
    pub fn is_float(self) -> bool {
        matches!(self, NumberType::F16 | NumberType::Bf16 | NumberType::F32 | NumberType::F64)
    }

    /// The values of an integer type.
    #[doc(hidden)]
    pub fn range(self) -> std::ops::RangeInclusive<i128> {
        let count = 1i128 << (8 * self.size());
        let is_signed = matches!(self, NumberType::I8 | NumberType::I16 | NumberType::I32 | NumberType::I64);
        if is_signed { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
    }

    /// The bits of an integer, or `None` if the type is too small for it. A float type rounds it.
    #[doc(hidden)]
    pub fn bits_of_integer(self, value: i128) -> Option<u64> {
        if self.is_float() {
            return self.bits_of_float(value as f64);
        }
        self.range().contains(&value).then_some(value as u64 & self.mask())
    }

    /// The bits of the nearest float, or `None` for an integer type, and if a finite number would become infinite.
    #[doc(hidden)]
    pub fn bits_of_float(self, value: f64) -> Option<u64> {
        let bits = match self {
            NumberType::F16 => convert::<Double, Half>(value.to_bits()),
            NumberType::Bf16 => convert::<Double, BFloat>(value.to_bits()),
            NumberType::F32 => (value as f32).to_bits().into(),
            NumberType::F64 => value.to_bits(),
            _ => return None,
        };
        (value.is_finite() == self.float_of(bits).is_finite()).then_some(bits)
    }

    /// The value of an integer type's bits.
    #[doc(hidden)]
    pub fn integer_of(self, bits: u64) -> i128 {
        let unsigned = i128::from(bits & self.mask());
        if self.range().contains(&unsigned) { unsigned } else { unsigned - (1 << (8 * self.size())) }
    }

    /// The value of any type's bits. A large integer is rounded.
    #[doc(hidden)]
    pub fn float_of(self, bits: u64) -> f64 {
        match self {
            NumberType::F16 => f64::from_bits(convert::<Half, Double>(bits & self.mask())),
            NumberType::Bf16 => f32::from_bits((bits as u32) << 16).into(),
            NumberType::F32 => f32::from_bits(bits as u32).into(),
            NumberType::F64 => f64::from_bits(bits),
            _ => self.integer_of(bits) as f64,
        }
    }

    /// A float has the fewest digits that tell it from its neighbours.
    #[doc(hidden)]
    pub fn text_of(self, bits: u64) -> String {
        let value = self.float_of(bits);
        match self {
            NumberType::F64 => format!("{value:?}"),
            NumberType::F32 => format!("{:?}", value as f32),
            NumberType::F16 | NumberType::Bf16 => {
                let mut rounded = (0..5).filter_map(|decimals| format!("{value:.decimals$e}").parse().ok());
                let shortest = rounded.find(|&short| self.bits_of_float(short) == Some(bits & self.mask()));
                // Above 100, the shortest would end in zeros that the number does not have.
                format!("{:?}", if (100.0..1e6).contains(&value.abs()) { value } else { shortest.unwrap_or(value) })
            }
            _ => self.integer_of(bits).to_string(),
        }
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.size())
    }
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u64) -> u64 {
    From::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64
}

/// Such as `f32`.
impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(TYPES[*self as usize].2[0])
    }
}
