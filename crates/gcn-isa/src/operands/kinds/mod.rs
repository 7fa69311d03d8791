//! The kinds of operand and modifier. Each file reads and prints its kinds; this one only says which.

mod buffer_format;
mod choice;
pub mod constant;
pub mod control;
pub mod export;
pub mod image;
mod lanes;
mod list;
mod message;
pub mod misread;
pub mod number;
mod register;
pub mod source;
mod swizzle;

use super::matcher::Matcher;
use super::printer::Printer;
use crate::table::SymbolSet;
use crate::table::schema::{Kind, Slot, Width};
use crate::text::problem::Parse;
pub use choice::check_bypass;

#[inline]
pub fn parse(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    match &slot.kind {
        Kind::Register(register) => source::parse(matcher, slot, register),
        _ => parse_other(matcher, slot),
    }
}

#[inline(never)]
fn parse_other(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    match slot.kind {
        Kind::Keyword => choice::parse_keyword(matcher, slot),
        Kind::Constant(_) | Kind::RegisterValue | Kind::WideOffset => constant::parse_literal(matcher, slot),
        Kind::Number(range, _) => number::parse_operand(matcher, slot, range),
        Kind::Branch => number::parse_branch(matcher, slot),
        Kind::HardwareRegister => message::parse_hardware_register(matcher, slot),
        Kind::Message => message::parse(matcher, slot),
        Kind::Counters(set) => control::parse_counters(matcher, slot, set),
        Kind::Delay => control::parse_delay(matcher, slot),
        Kind::GprIndex => control::parse_index_mode(matcher, slot),
        Kind::Version => control::parse_version(matcher, slot),
        Kind::Event => control::parse_event(matcher, slot),
        Kind::Attribute => export::parse_attribute(matcher, slot),
        Kind::Symbol(set) => choice::parse_symbol(matcher, slot, set),
        Kind::ExportSource(index) => export::parse_source(matcher, slot, index),
        Kind::ImageAddress(..) => image::parse_address(matcher, slot),
        _ => Err(matcher.expected(slot, matcher.cursor.at)),
    }
}

#[inline]
pub fn print(printer: &mut Printer, slot: &Slot) {
    match &slot.kind {
        Kind::Register(register) => source::print(printer, slot, register),
        _ => print_other(printer, slot),
    }
}

#[inline(never)]
fn print_other(printer: &mut Printer, slot: &Slot) {
    let value = printer.operation.get(slot);
    match slot.kind {
        Kind::Constant(_) | Kind::RegisterValue | Kind::WideOffset => constant::print_literal(printer, slot),
        Kind::Number(_, radix) => number::print(printer, slot, radix),
        Kind::Branch => number::print_branch(printer, value),
        Kind::HardwareRegister => message::print_hardware_register(printer, value),
        Kind::Message => message::print(printer, value),
        Kind::Counters(set) => control::print_counters(printer, set, value),
        Kind::Delay => control::print_delay(printer, value),
        Kind::GprIndex => control::print_index_mode(printer, value),
        Kind::Version => control::print_version(printer, value),
        Kind::Event => printer.hex(value),
        Kind::Attribute => export::print_attribute(printer, value),
        Kind::Symbol(set) => choice::print_symbol(printer, set, value),
        Kind::ExportSource(index) => export::print_source(printer, slot, index),
        Kind::ImageAddress(..) => image::print_address(printer, slot),
        _ => printer.bytes(slot.name.bytes()),
    }
}

/// The cursor is on a word that the slot answers to.
pub fn parse_modifier(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    let start = matcher.cursor.at;
    let word = matcher.cursor.take_word();
    if !matches!(slot.kind, Kind::Flag | Kind::Implied | Kind::LanePattern | Kind::WideLanePattern) {
        matcher.cursor.expect(b':')?;
    }
    let value = match slot.kind {
        Kind::Value(range, _) | Kind::Always(range, _) | Kind::Required(range, _) => {
            number::parse(matcher, slot, range)?
        }
        Kind::Choice(set) | Kind::AlwaysChoice(set) => choice::parse_numbered(matcher, set)?,
        Kind::IndexKey(wave32, wave64) => {
            matcher.integer_in(0..=matcher.operation.words(Width::Words(wave32, wave64)).into())? as u64
        }
        Kind::Dimension => choice::parse_dimension(matcher)?,
        Kind::TemporalHint(set) => choice::parse_hint(matcher, slot, set)?,
        Kind::List
        | Kind::HalfList(_)
        | Kind::QuietList
        | Kind::TiedList
        | Kind::ShortList(_)
        | Kind::AlwaysList(_)
        | Kind::LateList(_) => {
            return list::parse(matcher, slot, start);
        }
        Kind::OutputScale => number::parse_output_scale(matcher, word, start)?,
        Kind::LanePattern | Kind::WideLanePattern => lanes::parse_pattern(matcher, slot, word, start)?,
        Kind::LaneList => lanes::parse_lane_list(matcher, 8)?,
        Kind::BoundControl => lanes::parse_bound_control(matcher)?,
        Kind::Swizzle => swizzle::parse(matcher)?,
        Kind::BufferFormat => buffer_format::parse(matcher, slot, word, start)?,
        _ => u64::from(word == slot.name.bytes()),
    };
    matcher.set(slot.field, value);
    Ok(())
}

pub fn print_modifier(printer: &mut Printer, slot: &Slot) {
    let value = printer.operation.get(slot);
    match slot.kind {
        Kind::Flag | Kind::Implied => return printer.bytes(slot.name.bytes()),
        Kind::OutputScale => return number::print_output_scale(printer, value),
        Kind::LanePattern | Kind::WideLanePattern => return lanes::print_pattern(printer, slot, value),
        _ => printer.key(slot),
    }
    match slot.kind {
        Kind::Value(_, radix) | Kind::Always(_, radix) | Kind::Required(_, radix) => {
            number::print(printer, slot, radix)
        }
        Kind::Choice(set) | Kind::AlwaysChoice(set) => choice::print_symbol(printer, set, value),
        Kind::Dimension => choice::print_symbol(printer, SymbolSet::ImageDimension, value),
        Kind::TemporalHint(set) => choice::print_hint(printer, set, value),
        Kind::LaneList => lanes::print_lane_list(printer, 8, value),
        Kind::BoundControl | Kind::IndexKey(..) => printer.decimal(value),
        Kind::Swizzle => swizzle::print(printer, value),
        Kind::BufferFormat => buffer_format::print(printer, value),
        _ => list::print(printer, slot, value),
    }
}
