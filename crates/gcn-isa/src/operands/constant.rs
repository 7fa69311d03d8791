//! Constants: which are inline, and what the literal holds for the others. It all depends on the operand's type.

use super::rounding::{self, Format};
use crate::table::schema::{Class, Kind, RegisterSlot, Type};
use crate::target::{Generation, Processor};
use crate::text::expression::Number;

pub const LITERAL: u8 = 255;
pub const LITERAL64: u8 = 254;
pub const ZERO: u8 = 128;
pub const FIRST_FLOAT: u8 = 240;

pub const FLOAT_NAMES: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
/// The inline floats in each format. The last is 1/(2 pi), which GFX8 added.
const F16_FLOATS: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const BF16_FLOATS: [u64; 9] = [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
const F32_FLOATS: [u64; 9] =
    [0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983];
const F64_FLOATS: [u64; 9] = [
    0x3fe << 52,
    0xbfe << 52,
    0x3ff << 52,
    0xbff << 52,
    0x400 << 52,
    0xc00 << 52,
    0x401 << 52,
    0xc01 << 52,
    0x3fc45f306dc9c882,
];

/// The modifiers that are written around a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signs {
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
}

/// What `lit(...)`, `lit64(...)` or `inline(...)` demands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    None,
    Literal,
    Literal64,
    Inline,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constant {
    Inline(u8),
    Word(u32),
    /// The high word of a double whose low word is not 0.
    Truncated(u32),
    DoubleWord(u64),
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Type::B16 | Type::F16 | Type::Bf16 => 16,
            Type::B64 | Type::I64 | Type::F64 => 64,
            _ => 32,
        }
    }

    /// The bits that an operand gets from an inline constant.
    pub(crate) fn extend_inline(self, code: u8) -> u64 {
        let value = inline_value(self, code) as u64;
        if self == Type::F16Pair { (value & 0xffff) * 0x1_0001 } else { value & self.mask() }
    }

    /// The bits that an operand gets from a literal of `size` bytes.
    pub(crate) fn extend_literal(self, literal: u64, size: u8) -> u64 {
        match self {
            Type::I64 if size == 4 => literal as i32 as u64,
            Type::F64 if size == 4 => literal << 32,
            _ => literal & self.mask(),
        }
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    fn inline_float(self, index: usize) -> u64 {
        match self {
            Type::F16 | Type::F16x2 => F16_FLOATS[index],
            Type::F16Pair => F16_FLOATS[index] * 0x1_0001,
            Type::Bf16 | Type::Bf16x2 => BF16_FLOATS[index],
            Type::B16 | Type::B32 | Type::F32 => F32_FLOATS[index],
            Type::B64 | Type::I64 | Type::F64 => F64_FLOATS[index],
        }
    }

    /// The value that the operand would have.
    pub fn convert(self, number: Number) -> Result<u64, &'static str> {
        let round = |format: Format, value| {
            format.round(value).map(u64::from).ok_or("this float is out of the operand's range")
        };
        match (number, self) {
            (Number::Integer(value), _) if self.bits() == 16 && !fits(value, 16) => {
                Err("this value does not fit in 16 bits")
            }
            (Number::Integer(value), _) if self.bits() == 32 && !fits(value, 32) => {
                Err("this value does not fit in 32 bits")
            }
            (Number::Integer(value), Type::F16 | Type::Bf16) => Ok((value as u16).into()),
            // An integer of 32 bits is the high word of a double.
            (Number::Integer(value), Type::F64) if fits(value, 32) && !(-16..=64).contains(&value) => {
                Ok((value as u64) << 32)
            }
            (Number::Integer(value), Type::B64 | Type::I64 | Type::F64) => Ok(value as u64),
            (Number::Integer(value), _) => Ok((value as u32).into()),
            (Number::Real(value), Type::B64 | Type::I64 | Type::F64) => Ok(value.to_bits()),
            // The inline constant is cut short, not rounded, so its name would miss it.
            (Number::Real(0.15915494), Type::Bf16 | Type::Bf16x2) => Ok(BF16_FLOATS[8]),
            (Number::Real(value), Type::Bf16 | Type::Bf16x2) => round(rounding::BF16, value),
            (Number::Real(value), Type::F16 | Type::F16x2 | Type::F16Pair) => round(rounding::F16, value),
            (Number::Real(value), Type::B16) => round(rounding::F16, value).and(round(rounding::F32, value)),
            (Number::Real(value), _) => round(rounding::F32, value),
            (Number::Deferred(_), _) => Ok(0),
        }
    }

    pub fn inline_code(self, processor: Processor, bits: u64) -> Option<u8> {
        let integer = match self {
            Type::F16 | Type::Bf16 => (bits as i16).into(),
            Type::F16Pair if bits >> 16 == bits & 0xffff => (bits as i16).into(),
            Type::B64 | Type::I64 | Type::F64 => bits as i64,
            _ => (bits as i32).into(),
        };
        let code = match integer {
            0..=64 => ZERO + integer as u8,
            -16..0 => ZERO + 64 + integer.unsigned_abs() as u8,
            _ => FIRST_FLOAT + (0..FLOAT_NAMES.len()).find(|&index| self.inline_float(index) == bits)? as u8,
        };
        is_inline(processor, code).then_some(code)
    }
}

fn fits(value: i64, bits: u32) -> bool {
    (-(1 << (bits - 1))..1 << bits).contains(&value)
}

#[inline]
pub fn is_inline(processor: Processor, code: u8) -> bool {
    matches!(code, 128..=208 | 240..=247) || code == 248 && processor.generation() >= Generation::Gfx8
}

/// An integer's value, or a float's bits.
pub fn inline_value(ty: Type, code: u8) -> i64 {
    match code {
        ..=192 => i64::from(code) - 128,
        193..FIRST_FLOAT => 192 - i64::from(code),
        _ => ty.inline_float(usize::from(code - FIRST_FLOAT)) as i64,
    }
}

/// `folded` are signs that the encoding has no bits for, which change the value instead.
pub fn choose(
    processor: Processor,
    slot: &RegisterSlot,
    number: Number,
    demand: Demand,
    folded: Signs,
) -> Result<Constant, &'static str> {
    let ty = slot.ty;
    let sign = 1 << (ty.bits() - 1);
    let bits = ty.convert(number)? & !(u64::from(folded.abs) * sign) ^ (u64::from(folded.neg) * sign);
    if matches!(demand, Demand::None | Demand::Inline)
        && slot.class.meets(Class::INLINE)
        && let Some(code) = ty.inline_code(processor, bits)
    {
        return Ok(Constant::Inline(code));
    }
    if demand == Demand::Inline {
        return Err("this value is no inline constant here");
    }
    // Beside a constant that is always a 64-bit literal, a source can only share it.
    if slot.class.meets(Class::LITERAL64) && !slot.class.meets(Class::LITERAL) {
        return literal_value(Kind::Constant(ty), number, demand).map(Constant::DoubleWord);
    } else if !slot.class.meets(Class::LITERAL) {
        return Err("this operand cannot be a literal here; only inline constants fit, such as -16 to 64 and 1.0");
    }
    let has_room = slot.class.meets(Class::LITERAL64);
    match (ty, number, demand) {
        (Type::B64 | Type::I64, Number::Real(_), _) => Err("a 64-bit integer operand takes no float but an inline one"),
        (_, _, Demand::Literal64) if !has_room => Err("this operand cannot be a 64-bit literal"),
        (_, Number::Integer(value), Demand::Literal64) => Ok(Constant::DoubleWord(value as u64)),
        (_, _, Demand::Literal64) => Ok(Constant::DoubleWord(bits)),
        (Type::B64 | Type::I64, Number::Integer(value), Demand::None) if has_room && !(0..1 << 31).contains(&value) => {
            Ok(Constant::DoubleWord(bits))
        }
        (Type::B64 | Type::I64 | Type::F64, Number::Integer(value), _) if fits(value, 32) => {
            Ok(Constant::Word(value as u32))
        }
        (Type::F64, _, Demand::None) if has_room && bits as u32 != 0 => Ok(Constant::DoubleWord(bits)),
        (Type::F64, Number::Real(_), _) if bits as u32 != 0 => Ok(Constant::Truncated((bits >> 32) as u32)),
        (Type::F64, Number::Real(_), _) => Ok(Constant::Word((bits >> 32) as u32)),
        (Type::F64, _, Demand::None) if processor.generation() >= Generation::Gfx12_5 && bits as u32 == 0 => {
            Ok(Constant::Word((bits >> 32) as u32))
        }
        (Type::B64 | Type::I64 | Type::F64, ..) => Err("this value does not fit in a 32-bit literal"),
        _ => Ok(Constant::Word(bits as u32)),
    }
}

/// The value of an operand that is always a literal.
pub fn literal_value(kind: Kind, number: Number, demand: Demand) -> Result<u64, &'static str> {
    match (kind, number) {
        (Kind::WideOffset, Number::Integer(..0)) => Err("this offset cannot be negative"),
        (Kind::WideOffset | Kind::RegisterValue, Number::Real(_)) => Err("expected an integer, not a float"),
        (Kind::Constant(Type::F64), Number::Integer(value)) if fits(value, 32) && demand != Demand::Literal64 => {
            Ok((value as u64) << 32)
        }
        (Kind::Constant(Type::F64), Number::Integer(value)) => Ok(value as u64),
        (Kind::Constant(Type::F16), Number::Integer(_)) => Type::B16.convert(number),
        (Kind::Constant(ty), _) => ty.convert(number),
        _ => Type::B32.convert(number),
    }
}
