//! Values as MessagePack.

use super::{MAX_DEPTH, MetadataError, Value};
use rmp::Marker;
use rmp::encode::{self as write, ByteBuf};

pub(super) fn encode(value: &Value) -> Vec<u8> {
    let mut out = ByteBuf::new();
    encode_into(&mut out, value).expect("writing to memory cannot fail");
    out.into_vec()
}

fn encode_into(out: &mut ByteBuf, value: &Value) -> Option<()> {
    match value {
        Value::Negative(number) => write::write_sint(out, *number).ok().map(drop),
        Value::Unsigned(number) => write::write_uint(out, *number).ok().map(drop),
        Value::Nil => write::write_nil(out).ok(),
        Value::Bool(truth) => write::write_bool(out, *truth).ok(),
        Value::Float(number) if super::scalar::is_narrowed(*number) => write::write_f32(out, *number as f32).ok(),
        Value::Float(number) => write::write_f64(out, *number).ok(),
        Value::String(text) => write::write_str(out, text).ok(),
        Value::List(items) => {
            write::write_array_len(out, items.len() as u32).ok()?;
            items.iter().try_for_each(|item| encode_into(out, item))
        }
        Value::Map(entries) => {
            write::write_map_len(out, entries.len() as u32).ok()?;
            entries.iter().flat_map(|(key, value)| [key, value]).try_for_each(|part| encode_into(out, part))
        }
    }
}

/// The document in a metadata note, with its maps in the note's order.
pub fn decode(contents: &[u8]) -> Result<Value, MetadataError> {
    Decoder { rest: contents, size: contents.len() }.value(0)
}

struct Decoder<'a> {
    rest: &'a [u8],
    size: usize,
}

impl<'a> Decoder<'a> {
    fn offset(&self) -> usize {
        self.size - self.rest.len()
    }

    fn take(&mut self, size: u64) -> Result<&'a [u8], MetadataError> {
        let taken = usize::try_from(size).ok().and_then(|size| self.rest.split_off(..size));
        taken.ok_or_else(|| MetadataError::new(self.size, "the metadata ends in the middle of a value"))
    }

    fn number(&mut self, size: u64) -> Result<u64, MetadataError> {
        Ok(self.take(size)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn value(&mut self, depth: usize) -> Result<Value, MetadataError> {
        if depth > MAX_DEPTH {
            return Err(MetadataError::too_deep(self.offset()));
        }
        let marker = Marker::from_u8(self.number(1)? as u8);
        // The number that the marker holds or that follows it: the value itself, or a length.
        let number = match marker {
            Marker::FixPos(n) | Marker::FixStr(n) | Marker::FixArray(n) | Marker::FixMap(n) => n.into(),
            Marker::U8 | Marker::I8 | Marker::Str8 => self.number(1)?,
            Marker::U16 | Marker::I16 | Marker::Str16 | Marker::Array16 | Marker::Map16 => self.number(2)?,
            Marker::U32 | Marker::I32 | Marker::Str32 | Marker::Array32 | Marker::Map32 | Marker::F32 => {
                self.number(4)?
            }
            Marker::U64 | Marker::I64 | Marker::F64 => self.number(8)?,
            _ => 0,
        };
        let signed = |number: i64| u64::try_from(number).map_or(Value::Negative(number), Value::Unsigned);
        Ok(match marker {
            Marker::Null => Value::Nil,
            Marker::True | Marker::False => Value::Bool(marker == Marker::True),
            Marker::FixPos(_) | Marker::U8 | Marker::U16 | Marker::U32 | Marker::U64 => Value::Unsigned(number),
            Marker::FixNeg(number) => signed(number.into()),
            Marker::I8 => signed((number as i8).into()),
            Marker::I16 => signed((number as i16).into()),
            Marker::I32 => signed((number as i32).into()),
            Marker::I64 => signed(number as i64),
            Marker::F32 => Value::Float(f32::from_bits(number as u32).into()),
            Marker::F64 => Value::Float(f64::from_bits(number)),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                Value::String(String::from_utf8_lossy(self.take(number)?).into_owned())
            }
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
                Value::List((0..number).map(|_| self.value(depth + 1)).collect::<Result<_, _>>()?)
            }
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
                let entries = (0..number).map(|_| Ok((self.value(depth + 1)?, self.value(depth + 1)?)));
                Value::Map(entries.collect::<Result<_, _>>()?)
            }
            _ => return Err(MetadataError::new(self.offset() - 1, "metadata has no binary or extension values")),
        })
    }
}
