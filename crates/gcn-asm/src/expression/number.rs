//! Integer and floating-point constants.

use crate::Result;
use crate::cursor::{Cursor, show};
use crate::scan::is_word_byte;
use gcn_isa::{Float, Problem};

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
