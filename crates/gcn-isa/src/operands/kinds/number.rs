//! Plain numbers, as operands and as modifiers; branch distances; `mul:2` and `div:2`.

use crate::operands::matcher::{Fixup, FixupKind, Matcher};
use crate::operands::operation::Operation;
use crate::operands::printer::Printer;
use crate::table::schema::{Kind, Radix, Range, Slot};
use crate::text::expression::{Extent, Number};
use crate::text::problem::{Mismatch, Parse};
use std::ops::RangeInclusive;

pub fn bounds(slot: &Slot, range: Range) -> RangeInclusive<i64> {
    let max = slot.field.max() as i64;
    match range {
        Range::Unsigned => 0..=max,
        Range::Signed => -(max + 1) / 2..=max / 2,
        Range::Either => -(max + 1) / 2..=max,
    }
}

#[inline]
pub fn parse(matcher: &mut Matcher, slot: &Slot, range: Range) -> Parse<u64> {
    Ok(matcher.integer_in(bounds(slot, range))? as u64)
}

pub fn parse_operand(matcher: &mut Matcher, slot: &'static Slot, range: Range) -> Parse<()> {
    if !matcher.is_at_expression() || matcher.cursor.is_at_word("lit") {
        return Err(matcher.expected(slot, matcher.cursor.at));
    }
    let value = parse(matcher, slot, range)?;
    matcher.set(slot.field, value);
    Ok(())
}

/// The field's value, with its sign if it has one.
pub fn value(operation: &Operation, slot: &Slot) -> i64 {
    let value = operation.get(slot) as i64;
    match slot.kind {
        Kind::Number(Range::Signed, _)
        | Kind::Value(Range::Signed, _)
        | Kind::Always(Range::Signed, _)
        | Kind::Required(Range::Signed, _)
        | Kind::Branch => value - (value >> (slot.field.width() - 1) << slot.field.width()),
        _ => value,
    }
}

pub fn print(printer: &mut Printer, slot: &Slot, radix: Radix) {
    match (radix, value(&printer.operation, slot)) {
        (Radix::Decimal, value) | (Radix::Small, value @ ..=64) | (Radix::BitTable, value @ ..=10) => {
            printer.signed(value, Printer::decimal);
        }
        (_, value) => printer.signed(value, Printer::hex),
    }
}

/// A label, or the distance itself in words.
pub fn parse_branch(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    let start = matcher.cursor.at;
    if !matcher.is_at_expression() {
        return Err(matcher.expected(slot, start));
    }
    let range = bounds(slot, Range::Either);
    match matcher.number(Extent::Whole)? {
        Number::Integer(words) if range.contains(&words) => matcher.set(slot.field, words as u64),
        Number::Integer(words) => return Err(matcher.out_of_range(start, words, range)),
        Number::Real(_) => return Err(matcher.unexpected_float(start)),
        Number::Deferred(expression) => {
            matcher.fixup =
                Some(Fixup { offset: 0, kind: FixupKind::Branch, expression, span: matcher.cursor.since(start) });
        }
    }
    Ok(())
}

pub fn print_branch(printer: &mut Printer, words: u64) {
    match printer.expression {
        Some(label) => printer.bytes(label),
        None => printer.decimal(words),
    }
}

pub fn parse_output_scale(matcher: &mut Matcher, word: &[u8], start: usize) -> Parse<u64> {
    match (word, matcher.integer()?) {
        (_, 1) => Ok(0),
        (b"mul", 2) => Ok(1),
        (b"mul", 4) => Ok(2),
        (b"div", 2) => Ok(3),
        _ => Err(Mismatch::new(matcher.cursor.since(start), "a result can be scaled by `mul:2`, `mul:4` or `div:2`")),
    }
}

pub fn print_output_scale(printer: &mut Printer, value: u64) {
    printer.text(["mul:1", "mul:2", "mul:4", "div:2"][value as usize & 3]);
}
