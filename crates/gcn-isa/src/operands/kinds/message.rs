//! `sendmsg(MSG_GS, GS_OP_EMIT, 1)` and `hwreg(HW_REG_MODE, 4, 2)`.

use super::number;
use crate::operands::matcher::Matcher;
use crate::operands::printer::Printer;
use crate::table::SymbolSet;
use crate::table::schema::{Range, Slot};
use crate::target::{Generation, Processor};
use crate::text::problem::{Mismatch, Parse};

const GEOMETRY: u64 = 2;
const GEOMETRY_DONE: u64 = 3;
const SYSTEM: u64 = 15;

/// From GFX11 on the ID is 8 bits, and there are no operations or streams.
fn has_operations(processor: Processor) -> bool {
    processor.generation() < Generation::Gfx11
}

fn operations(processor: Processor, id: u64) -> Option<SymbolSet> {
    match id {
        GEOMETRY | GEOMETRY_DONE if has_operations(processor) => Some(SymbolSet::GeometryOperation),
        SYSTEM if has_operations(processor) => Some(SymbolSet::SystemOperation),
        _ => None,
    }
}

fn operation_name(processor: Processor, id: u64, operation: u64) -> Option<&'static str> {
    operations(processor, id)?.name(processor, operation).filter(|_| id != GEOMETRY || operation != 0)
}

fn has_stream(id: u64, operation: u64) -> bool {
    matches!(id, GEOMETRY | GEOMETRY_DONE) && operation != 0
}

/// A message that is given by name must be one that exists, with its operation and stream.
pub fn parse(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    let start = matcher.cursor.at;
    if !matcher.cursor.eat_pair("sendmsg", b'(') {
        return number::parse_operand(matcher, slot, Range::Unsigned);
    }
    let processor = matcher.operation.processor();
    let (id, is_named) =
        matcher.symbol_or_integer(SymbolSet::MessageName, if has_operations(processor) { 15 } else { 255 })?;
    let (mut operation, mut stream) = (None, None);
    if matcher.cursor.eat(b',') {
        let set = operations(processor, id).unwrap_or(SymbolSet::GeometryOperation);
        operation = Some(matcher.symbol_or_integer(set, 7)?.0);
        if matcher.cursor.eat(b',') {
            stream = Some(matcher.integer_in(0..=3)? as u64);
        }
    }
    matcher.cursor.expect(b')')?;
    let value = id | operation.unwrap_or(0) << 4 | stream.unwrap_or(0) << 8;
    let fault = match (operations(processor, id), operation) {
        _ if value > slot.field.max() || id & operation.unwrap_or(0) << 4 != 0 => {
            "this message has no room for an operation or a stream"
        }
        _ if !is_named => "",
        (None, Some(_)) => "this message takes no operation",
        (Some(_), None) => "this message needs an operation",
        (_, Some(operation)) if operation_name(processor, id, operation).is_none() => {
            "this message has no such operation"
        }
        (_, Some(operation)) if stream.is_some() && !has_stream(id, operation) => "this operation takes no stream",
        _ => "",
    };
    matcher.set(slot.field, value);
    if fault.is_empty() { Ok(()) } else { Err(Mismatch::new(matcher.cursor.since(start), fault)) }
}

pub fn print(printer: &mut Printer, value: u64) {
    let processor = printer.operation.processor();
    let (id, operation, stream) =
        if has_operations(processor) { (value & 15, value >> 4 & 7, value >> 8 & 3) } else { (value & 255, 0, 0) };
    if value != id | operation << 4 | stream << 8 {
        return printer.decimal(value);
    }
    printer.text("sendmsg(");
    match (SymbolSet::MessageName.name(processor, id), operation_name(processor, id, operation)) {
        (Some(name), _) if value == id && operations(processor, id).is_none() => printer.text(name),
        (Some(name), Some(operation_name)) if stream == 0 || has_stream(id, operation) => {
            [name, ", ", operation_name].into_iter().for_each(|part| printer.text(part));
            if has_stream(id, operation) {
                printer.text(", ");
                printer.decimal(stream);
            }
        }
        _ => {
            printer.decimal(id);
            print_arguments(printer, operation, stream);
        }
    }
    printer.byte(b')');
}

fn print_arguments(printer: &mut Printer, second: u64, third: u64) {
    for argument in [second, third] {
        printer.text(", ");
        printer.decimal(argument);
    }
}

/// Also as `{id: 1, offset: 4, size: 2}`, or as the packed number.
pub fn parse_hardware_register(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    let (mut id, mut offset, mut size) = (None, None, None);
    if matcher.cursor.eat_pair("hwreg", b'(') {
        id = Some(matcher.symbol_or_integer(SymbolSet::HardwareRegisterName, 63)?.0 as i64);
        if matcher.cursor.eat(b',') {
            offset = Some(matcher.integer_in(0..=31)?);
            matcher.cursor.expect(b',')?;
            size = Some(matcher.integer_in(1..=32)?);
        }
        matcher.cursor.expect(b')')?;
    } else if matcher.cursor.eat(b'{') {
        while matcher.cursor.peek() != b'}' {
            let span = matcher.cursor.token();
            let (field, range) = match matcher.cursor.take_word() {
                b"id" => (&mut id, 0..=63),
                b"offset" => (&mut offset, 0..=31),
                b"size" => (&mut size, 1..=32),
                _ => return Err(Mismatch::new(span, "expected `id`, `offset` or `size`")),
            };
            matcher.cursor.expect(b':')?;
            if field.replace(matcher.integer_in(range)?).is_some() {
                return Err(Mismatch::new(span, "this field is given twice"));
            }
            if !matcher.cursor.eat(b',') {
                break;
            }
        }
        matcher.cursor.expect(b'}')?;
    } else {
        return number::parse_operand(matcher, slot, Range::Unsigned);
    }
    matcher.set(slot.field, (id.unwrap_or(0) | offset.unwrap_or(0) << 6 | (size.unwrap_or(32) - 1) << 11) as u64);
    Ok(())
}

pub fn print_hardware_register(printer: &mut Printer, value: u64) {
    let (id, offset, size) = (value & 63, value >> 6 & 31, (value >> 11) + 1);
    printer.text("hwreg(");
    match SymbolSet::HardwareRegisterName.name(printer.operation.processor(), id) {
        Some(name) => printer.text(name),
        None => printer.decimal(id),
    }
    if (offset, size) != (0, 32) {
        print_arguments(printer, offset, size);
    }
    printer.byte(b')');
}
