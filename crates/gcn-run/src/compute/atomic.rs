//! What an atomic operation leaves in memory.

use super::format::{narrow_bf16, narrow_f16, widen_bf16, widen_f16};
use super::mode::Rounding::NearestEven;
use gcn_isa::{Atomic, DataType};

/// The bits of an LDS barrier that count arrivals, with the phase above them. The hardware can be set to other widths.
const PENDING_BITS: u32 = 29;

/// Which denormal floats count as 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flush {
    pub sources: bool,
    pub results: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct AtomicOperation {
    pub kind: Atomic,
    /// A type of 16 bits stands for a pair.
    pub ty: DataType,
    pub flush: Flush,
    /// The minimum and the maximum of floats follow IEEE 754-2019, where a number wins over a signalling NaN too.
    pub prefers_numbers: bool,
}

impl AtomicOperation {
    /// `second` is what a compare-and-swap expects, or the second operand in the text. Bits beyond the type's size are
    /// 0 in the arguments, and mean nothing in the result.
    #[inline]
    pub fn apply(self, old: u64, data: u64, second: u64) -> u64 {
        match self.ty {
            DataType::F16 | DataType::Bf16 => {
                let half = |shift: u32| self.on_floats(old >> shift & 0xffff, data >> shift & 0xffff, 0) << shift;
                half(0) | half(16)
            }
            DataType::F32 | DataType::F64 => self.on_floats(old, data, second),
            _ => self.on_integers(old, data, second),
        }
    }

    fn on_integers(self, old: u64, data: u64, second: u64) -> u64 {
        let sign = if self.ty.is_signed_integer() { 1 << (self.ty.bits() - 1) } else { 0 };
        match self.kind {
            Atomic::Swap => data,
            Atomic::CompareSwap if old == second => data,
            Atomic::CompareSwap => old,
            Atomic::ConditionalSwap => {
                // The top bit of each word asks for that word to be written.
                let asked = data & 0x8000_0000_8000_0000;
                let written = (asked >> 31) * u64::from(u32::MAX);
                old & !written | (data ^ asked) & written
            }
            Atomic::Add | Atomic::OrderedAdd | Atomic::Append => old.wrapping_add(data),
            Atomic::Subtract | Atomic::Consume => old.wrapping_sub(data),
            Atomic::ReverseSubtract => data.wrapping_sub(old),
            Atomic::ClampedSubtract => old.saturating_sub(data),
            Atomic::ConditionalSubtract => old.checked_sub(data).unwrap_or(old),
            Atomic::Wrap => old.checked_sub(data).unwrap_or(old.wrapping_add(second)),
            Atomic::Increment if old < data => old + 1,
            Atomic::Increment => 0,
            Atomic::Decrement => old.wrapping_sub(1).min(data),
            Atomic::Min => (old ^ sign).min(data ^ sign) ^ sign,
            Atomic::Max => (old ^ sign).max(data ^ sign) ^ sign,
            Atomic::And => old & data,
            Atomic::Or => old | data,
            Atomic::Xor => old ^ data,
            Atomic::MaskOr => old & !data | second,
            Atomic::Arrive => arrive(old, data as u32),
        }
    }

    fn on_floats(self, old: u64, data: u64, expected: u64) -> u64 {
        let format = Format::of(self.ty);
        let source = |bits| if self.flush.sources { format.flushed(bits) } else { bits };
        match self.kind {
            Atomic::CompareSwap => {
                let is_zero = |bits| source(bits) & !format.sign == 0;
                let is_equal = old == expected && !format.is_nan(old) || is_zero(old) && is_zero(expected);
                source(if is_equal { data } else { old })
            }
            Atomic::Min | Atomic::Max if self.prefers_numbers => self.choose(format, source(old), source(data)),
            Atomic::Min | Atomic::Max => self.choose(format, old, data),
            _ => {
                let sum = self.add(format, source(old), source(data));
                if self.flush.results { format.flushed(sum) } else { sum }
            }
        }
    }

    fn choose(self, format: Format, old: u64, data: u64) -> u64 {
        let is_signalling = |bits: &u64| format.is_nan(*bits) && bits & format.quiet == 0;
        if !self.prefers_numbers
            && let Some(nan) = [old, data].into_iter().find(is_signalling)
        {
            return nan | format.quiet;
        }
        let rank = |bits| format.rank(if self.flush.sources { format.flushed(bits) } else { bits });
        match (format.is_nan(old), format.is_nan(data)) {
            (true, true) => old | format.quiet,
            (true, false) => data,
            (false, false) if self.kind == Atomic::Min && rank(data) < rank(old) => data,
            (false, false) if self.kind == Atomic::Max && rank(data) > rank(old) => data,
            _ => old,
        }
    }

    /// It always rounds to the nearest. `f32` has over twice the digits of a 16-bit float, so rounding twice is
    /// harmless.
    fn add(self, format: Format, a: u64, b: u64) -> u64 {
        if let Some(nan) = [a, b].into_iter().find(|&bits| format.is_nan(bits)) {
            return nan | format.quiet;
        }
        let sum = match self.ty {
            DataType::F16 => narrow_f16(widen_f16(a as u32) + widen_f16(b as u32), NearestEven, false).into(),
            DataType::Bf16 => narrow_bf16(widen_bf16(a as u32) + widen_bf16(b as u32), NearestEven, false).into(),
            DataType::F32 => (f32::from_bits(a as u32) + f32::from_bits(b as u32)).to_bits().into(),
            _ => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
        };
        if format.is_nan(sum) { format.sign | format.exponent | format.quiet } else { sum }
    }
}

/// Counts arrivals at a barrier in LDS. When its count passes 0, the borrow changes the phase, and the count starts
/// again.
pub fn arrive(barrier: u64, arrivals: u32) -> u64 {
    let pending = (1 << PENDING_BITS) - 1;
    let mut state = (barrier as u32).wrapping_sub(arrivals);
    if state >> (PENDING_BITS - 1) & 1 != 0 {
        state = state & !pending | u32::from((barrier >> 32) as u16);
    }
    barrier >> 32 << 32 | u64::from(state)
}

/// The masks of a float's fields.
#[derive(Clone, Copy)]
struct Format {
    sign: u64,
    exponent: u64,
    quiet: u64,
}

impl Format {
    fn of(ty: DataType) -> Format {
        let fraction_bits = match ty {
            DataType::F16 => 10,
            DataType::Bf16 => 7,
            DataType::F32 => 23,
            _ => 52,
        };
        let sign = 1 << (ty.bits() - 1);
        Format { sign, exponent: sign - (1 << fraction_bits), quiet: 1 << (fraction_bits - 1) }
    }

    fn is_nan(self, bits: u64) -> bool {
        bits & !self.sign > self.exponent
    }

    fn flushed(self, bits: u64) -> u64 {
        if bits & self.exponent == 0 { bits & self.sign } else { bits }
    }

    /// It orders numbers, with -0 before +0.
    fn rank(self, bits: u64) -> i64 {
        let magnitude = (bits & !self.sign) as i64;
        if bits & self.sign == 0 { magnitude } else { !magnitude }
    }
}
