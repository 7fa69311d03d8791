//! The format of a typed buffer access: a data and a number format before GFX10, one unified format since.

use crate::operands::matcher::Matcher;
use crate::operands::printer::Printer;
use crate::table::SymbolSet::{DataFormat, NumberFormat, UnifiedFormat};
use crate::table::schema::Slot;
use crate::target::Generation;
use crate::text::problem::{Mismatch, Parse};
use std::ops::Range;

const DATA_BITS: u8 = 0x0f;
const NUMBER_BITS: u8 = 0x70;

/// Returns the field with the part that `word` gives replaced.
pub fn parse(matcher: &mut Matcher, slot: &Slot, word: &[u8], start: usize) -> Parse<u64> {
    let is_unified = matcher.operation.generation() >= Generation::Gfx10;
    let (bits, value) = match word {
        b"dfmt" | b"nfmt" if is_unified => {
            return Err(Mismatch::new(matcher.cursor.since(start), "from GFX10 on, write `format:[...]` instead"));
        }
        b"dfmt" => (DATA_BITS, matcher.integer_in(0..=15)? as u64),
        b"nfmt" => (NUMBER_BITS, (matcher.integer_in(0..=7)? as u64) << 4),
        _ if matcher.cursor.eat(b'[') => (DATA_BITS | NUMBER_BITS, parse_names(matcher, slot, is_unified, start)?),
        _ => (DATA_BITS | NUMBER_BITS, matcher.integer_in(0..=127)? as u64),
    };
    if matcher.notes.format_bits & bits != 0 {
        return Err(Mismatch::new(matcher.cursor.since(start), "the format is given twice"));
    }
    matcher.notes.format_bits |= bits;
    Ok(matcher.operation.get(slot) & !u64::from(bits) | value)
}

fn parse_names(matcher: &mut Matcher, slot: &Slot, is_unified: bool, start: usize) -> Parse<u64> {
    if matcher.cursor.word().starts_with(UnifiedFormat.prefix().as_bytes()) {
        let value = matcher.symbol(UnifiedFormat)?;
        return matcher.cursor.expect(b']').map(|()| value);
    }
    let (mut data, mut number) = (None, None);
    loop {
        let span = matcher.cursor.token();
        let is_number = matcher.cursor.word().starts_with(NumberFormat.prefix().as_bytes());
        let (part, set) = if is_number { (&mut number, NumberFormat) } else { (&mut data, DataFormat) };
        if part.replace(matcher.symbol(set)?).is_some() {
            return Err(Mismatch::new(span, "this part of the format is given twice"));
        }
        if !matcher.cursor.eat(b',') {
            break;
        }
    }
    matcher.cursor.expect(b']')?;
    let (data, number) = (data.unwrap_or(slot.default.into()), number.unwrap_or(0));
    if is_unified { unify(matcher, data, number, matcher.cursor.since(start)) } else { Ok(data | number << 4) }
}

/// A unified format is named after its two parts.
fn unify(matcher: &Matcher, data: u64, number: u64, span: Range<usize>) -> Parse<u64> {
    let processor = matcher.operation.processor();
    let [data, number] = [(DataFormat, data), (NumberFormat, number)]
        .map(|(set, value)| set.name(processor, value).map_or("", |name| &name[set.prefix().len()..]));
    let name = if (data, number) == ("INVALID", "UNORM") { data.to_owned() } else { format!("{data}_{number}") };
    let value = UnifiedFormat.value(processor, format!("{}{name}", UnifiedFormat.prefix()).as_bytes());
    value.ok_or_else(|| Mismatch::formatted(span, format!("{processor} has no format {name}")))
}

pub fn print(printer: &mut Printer, value: u64) {
    let processor = printer.operation.processor();
    let names = if processor.generation() >= Generation::Gfx10 {
        [UnifiedFormat.name(processor, value), None]
    } else {
        let (data, number) = (value & 15, value >> 4);
        [
            DataFormat.name(processor, data).filter(|_| data != 1),
            NumberFormat.name(processor, number).filter(|_| number != 0),
        ]
    };
    match names {
        [None, None] => printer.decimal(value),
        _ => printer.list(names.into_iter().flatten(), Printer::text),
    }
}
