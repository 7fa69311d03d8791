//! The types of YAML scalars. LLVM goes by the text and the tag, and takes no notice of quotes.

use super::reader::{Content, Node, Tag};
use super::{MetadataError, Value};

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
fn float(text: &str) -> Option<f64> {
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

impl Node<'_> {
    /// Marks as a boolean every untagged scalar that YAML 1.1 takes for one.
    pub(super) fn tag_booleans(&mut self) {
        match &mut self.content {
            Content::Scalar(text, tag @ Tag::None) if boolean(text).is_some() => *tag = Tag::Bool,
            Content::List(items) => items.iter_mut().for_each(Node::tag_booleans),
            Content::Map(entries) => {
                entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(Node::tag_booleans);
            }
            Content::Scalar(..) | Content::Empty => {}
        }
    }

    /// The value of a node that no schema speaks of.
    pub(super) fn to_value(&self) -> Result<Value, MetadataError> {
        match &self.content {
            Content::Empty => Ok(Value::List(Vec::new())),
            Content::List(items) => Ok(Value::List(items.iter().map(Node::to_value).collect::<Result<_, _>>()?)),
            Content::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| Ok((key.to_value()?, value.to_value()?)));
                Ok(Value::sorted_map(entries.collect::<Result<_, _>>()?))
            }
            Content::Scalar(text, tag) => {
                let value = match tag {
                    Tag::None => non_string(text).or_else(|| Some(Value::String(text.to_string()))),
                    Tag::String => Some(Value::String(text.to_string())),
                    Tag::Integer => integer(text),
                    Tag::Bool => boolean(text).map(Value::Bool),
                    Tag::Float => float(text).map(Value::Float),
                    Tag::Nil => Some(Value::Nil),
                };
                value.ok_or_else(|| MetadataError::new(self.offset, format!("`{text}` is not what its tag says")))
            }
        }
    }
}
