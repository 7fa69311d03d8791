//! Integer and floating-point constants, from text and to bytes.

use super::cursor::{Cursor, show};
use super::scan::is_word_byte;
use crate::place::Span;
use crate::problem::{Problem, Result};
use gcn_isa::Float;

/// The value of a word such as `12`, `0x1f`, `0b11`, `017` or `4ULL`, if it is one and fits.
pub(crate) fn integer(word: &[u8]) -> Option<u128> {
    let suffix = word.iter().rev().take(3).take_while(|byte| b"uUlL".contains(byte)).count();
    let (radix, digits) = match &word[..word.len() - suffix] {
        [] => return None,
        [b'0', b'x' | b'X', digits @ ..] if !digits.is_empty() => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] if !digits.is_empty() => (2, digits),
        [b'0', digits @ ..] => (8, digits),
        digits => (10, digits),
    };
    digits.iter().try_fold(0u128, |value, &digit| {
        value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    })
}

/// Reads a number with its sign, and returns its bits.
pub(crate) fn float(line: &mut Cursor, format: Float) -> Result<u64> {
    let negative = !line.eat(b'+') && line.eat(b'-');
    let start = line.start();
    let word = line.take_while(is_word_byte);
    let exponent_letter = if matches!(word, [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    let Some(last) = word.last() else { return Err(line.expected("a floating-point number")) };
    if last.to_ascii_lowercase() == exponent_letter && matches!(line.byte(0), Some(b'+' | b'-')) {
        line.at += 1;
        line.take_while(is_word_byte);
    }
    let written = &line.text[start..line.at];
    let text = String::from_utf8_lossy(written).to_ascii_lowercase();
    let sign = 1 << (format.size() * 8 - 1);
    let bits = match (text.strip_prefix("0x"), format) {
        (Some(digits), _) => format.hexadecimal(digits),
        _ if text == "nan" => Some(sign - 1),
        (None, Float::Single) => text.parse().ok().map(|value: f32| value.to_bits().into()),
        (None, Float::Double) => text.parse().ok().map(f64::to_bits),
    };
    let bits = bits.ok_or_else(|| Problem::new(start..line.at, format!("`{}` is not a number", show(written))))?;
    Ok(if negative { bits | sign } else { bits })
}

/// The bits of `value` for a field of `size` bytes, which may hold it as signed or as unsigned.
pub(crate) fn check_fit(value: i64, size: u8, span: Span) -> Result<u64> {
    let bits = u32::from(size) * 8;
    if bits >= 64 || (-(1 << (bits - 1))..1 << bits).contains(&value) {
        return Ok(value as u64);
    }
    Err(Problem::new(span, format!("{value} does not fit in {bits} bits")))
}

/// `value` in LEB128, in `least` bytes or more.
pub(crate) fn leb128(mut value: i64, signed: bool, least: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(10);
    loop {
        let low = value as u8 & 0x7f;
        value = if signed { value >> 7 } else { (value as u64 >> 7) as i64 };
        let rest = if signed && low & 0x40 != 0 { -1 } else { 0 };
        if value == rest && bytes.len() + 1 >= least {
            bytes.push(low);
            return bytes;
        }
        bytes.push(low | 0x80);
    }
}

pub(crate) fn push_decimal(out: &mut Vec<u8>, value: i64) {
    out.extend(itoa::Buffer::new().format(value).as_bytes());
}
