//! The types of YAML scalars. LLVM goes by the text and the tag, and takes no notice of quotes.

use super::Value;

/// `0x`, `0b`, `0o` and a leading 0 choose the base.
pub(super) fn unsigned(text: &str) -> Option<u64> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', b'o', ..] => (&text[2..], 8),
        [b'0', b'0'..=b'9', ..] => (&text[1..], 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

pub(super) fn integer(text: &str) -> Option<Value> {
    match text.strip_prefix('-').map(unsigned) {
        None => unsigned(text).map(Value::Unsigned),
        Some(Some(0)) => Some(Value::Unsigned(0)),
        Some(magnitude) => 0_i64.checked_sub_unsigned(magnitude?).map(Value::Negative),
    }
}

pub(super) fn boolean(text: &str) -> Option<bool> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(true),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// As C's `strtod` reads, to which empty text is 0. It is narrowed as in the note, so that keys stay distinct there.
pub(super) fn float(text: &str) -> Option<f64> {
    let number = if text.is_empty() { 0.0 } else { text.trim_ascii_start().parse().ok()? };
    Some(if is_narrowed(number) { (number as f32).into() } else { number })
}

/// LLVM narrows every float in the normal range of 32 bits, at the cost of precision.
pub(super) fn is_narrowed(number: f64) -> bool {
    (f32::MIN_POSITIVE.into()..=f32::MAX.into()).contains(&number.abs())
}

/// The value of text that has no tag, unless that is the text itself.
pub(super) fn non_string(text: &str) -> Option<Value> {
    integer(text).or_else(|| text.parse().ok().map(Value::Bool)).or_else(|| float(text).map(Value::Float))
}
