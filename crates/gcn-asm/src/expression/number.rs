//! Integer and floating-point constants.

use crate::Result;
use crate::cursor::{Cursor, is_word_byte, show};
use gcn_isa::Problem;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Float {
    Single,
    Double,
}

impl Float {
    pub fn size(self) -> u8 {
        match self {
            Float::Single => 4,
            Float::Double => 8,
        }
    }

    /// The bits of the fraction and of the exponent.
    fn widths(self) -> (u32, u32) {
        match self {
            Float::Single => (23, 8),
            Float::Double => (52, 11),
        }
    }

    fn infinity(self) -> u64 {
        let (fraction, exponent) = self.widths();
        ((1 << exponent) - 1) << fraction
    }

    /// The nearest number to `mantissa * 2^exponent`.
    fn round(self, mantissa: u128, exponent: i64) -> u64 {
        let (fraction, exponent_bits) = self.widths();
        let least_exponent = 2 - (1 << (exponent_bits - 1)) - i64::from(fraction);
        let Some(top_bit) = mantissa.checked_ilog2() else { return 0 };
        let unit = (exponent + i64::from(top_bit) - i64::from(fraction)).max(least_exponent);
        let units = match unit - exponent {
            shift @ ..=0 => mantissa << -shift,
            shift @ ..127 => (mantissa + (1 << (shift - 1)) - 1 + (mantissa >> shift & 1)) >> shift,
            _ => 0,
        };
        // The hidden bit of `units` carries into the exponent field.
        ((((unit - least_exponent) as u128) << fraction) + units).min(self.infinity().into()) as u64
    }

    /// Reads what follows `0x` in `0x1.8p3`.
    fn hexadecimal(self, text: &str) -> Option<u64> {
        let (digits, exponent) = text.split_once('p').or((!text.contains('.')).then_some((text, "0")))?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
        let mut mantissa = 0u128;
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = u128::from(digit.to_digit(16)?);
            if mantissa >> 100 == 0 {
                mantissa = mantissa << 4 | digit;
            } else {
                // Past the precision of any format, a digit only breaks ties.
                (mantissa, exponent) = (mantissa | u128::from(digit != 0), exponent + 4);
            }
        }
        (whole.len() + fraction.len() > 0).then(|| self.round(mantissa, exponent))
    }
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
