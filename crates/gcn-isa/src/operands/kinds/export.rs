//! The operands of graphics shaders: the sources of an export, and attributes such as `attr3.y`.

use super::register;
use crate::operands::matcher::Matcher;
use crate::operands::operation::Operation;
use crate::operands::printer::Printer;
use crate::operands::register::Register;
use crate::table::Name;
use crate::table::schema::{Class, Slot};
use crate::text::problem::{Mismatch, Parse};

const SOURCES: [Name; 4] = [Name::Vsrc0, Name::Vsrc1, Name::Vsrc2, Name::Vsrc3];
const CHANNELS: &[u8; 4] = b"xyzw";
const LAST_ATTRIBUTE: u64 = 32;

pub fn parse_source(matcher: &mut Matcher, slot: &'static Slot, index: u8) -> Parse<()> {
    let start = matcher.cursor.at;
    if matcher.cursor.eat_word("off") {
        return Ok(());
    }
    let Some(Register { class: Class::VGPR, number, count: 1, half: None }) = register::parse(matcher)? else {
        return Err(matcher.expected(slot, start));
    };
    matcher.set(slot.field, number.into());
    matcher.operation.bits |=
        matcher.operation.shape.slot(Name::Enable).map_or(0, |enable| enable.field.place(1 << index));
    Ok(())
}

/// With `compr`, a register holds two values and is written twice: `v1, v1, v2, v2` fills only two fields.
pub fn compress(matcher: &mut Matcher) -> Result<(), &'static str> {
    let operation = matcher.operation;
    let (mut enabled, mut fields) = (0, [0; 4]);
    for (pair, field) in fields[..2].iter_mut().enumerate() {
        let is_on = |index: usize| operation.value(Name::Enable) >> index & 1 != 0;
        let [first, second] =
            [2 * pair, 2 * pair + 1].map(|index| is_on(index).then(|| operation.value(SOURCES[index])));
        if second.is_some() && second != first {
            return Err("with `compr`, the second and fourth sources repeat the one before them, or are `off`");
        }
        enabled |= if first.is_some() { 3 << (2 * pair) } else { 0 };
        *field = first.unwrap_or(0);
    }
    for (name, value) in SOURCES.into_iter().zip(fields).chain([(Name::Enable, enabled)]) {
        operation.shape.slot(name).into_iter().for_each(|slot| matcher.set(slot.field, value));
    }
    Ok(())
}

pub fn source(operation: &Operation, index: u8) -> Option<Register> {
    let (field, enable_bit) = if operation.is_set(Name::Compr) { (index / 2, index & !1) } else { (index, index) };
    let number = operation.value(SOURCES[usize::from(field)]) as u16;
    (operation.value(Name::Enable) >> enable_bit & 1 != 0).then(|| Register::vector(Class::VGPR, number, 1))
}

pub fn print_source(printer: &mut Printer, slot: &Slot, index: u8) {
    let operation = printer.operation;
    match source(&operation, index) {
        Some(register) => register::print(printer, register),
        None => printer.text("off"),
    }
    let is_compressed = operation.is_set(Name::Compr);
    let is_field_shown = if is_compressed {
        index < 2 && source(&operation, index * 2).is_some()
    } else {
        source(&operation, index).is_some()
    };
    if !is_field_shown {
        printer.leave_out(slot, operation.get(slot));
    }
    if let Some(enable) = operation.shape.slot(Name::Enable).filter(|_| is_compressed) {
        let bits = operation.get(enable);
        printer.leave_out(enable, (bits ^ bits << 1) & 0b1010);
    }
}

pub fn parse_attribute(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    let span = matcher.cursor.token();
    let parts = match matcher.cursor.word().strip_prefix(b"attr") {
        Some([digits @ .., b'.', channel]) => {
            let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<u64>().ok());
            number.zip(CHANNELS.iter().position(|known| known == channel))
        }
        _ => None,
    };
    let (number, channel) = parts.ok_or_else(|| matcher.expected(slot, span.start))?;
    matcher.cursor.take_word();
    if number > LAST_ATTRIBUTE {
        return Err(Mismatch::new(span, "the last attribute is attr32"));
    }
    matcher.set(slot.field, number | (channel as u64) << 6);
    Ok(())
}

pub fn print_attribute(printer: &mut Printer, value: u64) {
    printer.marked(value & 63 <= LAST_ATTRIBUTE, |printer| {
        printer.text("attr");
        printer.decimal(value & 63);
        printer.bytes(&[b'.', CHANNELS[value as usize >> 6 & 3]]);
    });
}
