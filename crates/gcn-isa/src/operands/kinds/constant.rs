//! A constant in the place of a register, or as the literal that an instruction always has.

use super::misread;
use crate::operands::constant::{
    Constant, Demand, FIRST_FLOAT, FLOAT_NAMES, LITERAL, LITERAL64, Signs, ZERO, choose, inline_value, literal_value,
};
use crate::operands::matcher::Matcher;
use crate::operands::printer::Printer;
use crate::table::schema::{Class, Kind, RegisterSlot, Slot, Traits, Type};
use crate::target::{Dialect, Generation};
use crate::text::cursor::small_number;
use crate::text::expression::{Extent, Number};
use crate::text::problem::{Mismatch, Parse};
use std::ops::Range;

fn parse_number(matcher: &mut Matcher, extent: Extent) -> Parse<(Number, Demand)> {
    let mut demand = Demand::None;
    if matcher.cursor.peek() == b'l' {
        if matcher.cursor.eat_pair("lit", b'(') {
            demand = Demand::Literal;
        } else if matcher.cursor.eat_pair("lit64", b'(') {
            demand = Demand::Literal64;
        }
    } else if matcher.operation.shape.is(Traits::NO_INLINE) && matcher.cursor.eat_pair("inline", b'(') {
        demand = Demand::Inline;
    }
    if demand != Demand::None && !matcher.is_at_expression() {
        return Err(Mismatch::new(matcher.cursor.operand(), "expected a constant"));
    }
    let number = matcher.number(if demand == Demand::None { extent } else { Extent::Whole })?;
    if demand != Demand::None {
        matcher.cursor.expect(b')')?;
    }
    Ok((number, demand))
}

/// The commonest constants, which are inline for every type: 0 to 64. Returns whether one stood here.
#[inline(always)]
pub fn parse_plain(matcher: &mut Matcher, slot: &Slot, register: &RegisterSlot) -> bool {
    let text = matcher.cursor.rest();
    let Some((value @ ..=64, rest @ ([] | [b',', ..]))) = small_number(text) else { return false };
    let is_allowed = register.class.meets(Class::INLINE) && !matcher.operation.shape.is(Traits::NO_INLINE);
    if is_allowed {
        matcher.cursor.advance(text.len() - rest.len());
        matcher.set_scalar(slot, register, u16::from(ZERO) + value);
    }
    is_allowed
}

/// Reads a constant in the place of a register. Returns the signs that still need their bits set.
pub fn parse_source(
    matcher: &mut Matcher,
    slot: &Slot,
    register: &RegisterSlot,
    signs: Signs,
    extent: Extent,
) -> Parse<Signs> {
    let start = matcher.cursor.at;
    let (mut number, mut demand) = parse_number(matcher, extent)?;
    if demand == Demand::None && matcher.operation.refuses_inline() {
        demand = Demand::Literal;
    }
    let span = matcher.cursor.since(start);
    if let (Dialect::Llvm16, Type::B16, Number::Real(_)) = (matcher.operation.target.dialect, register.ty, number) {
        number = Number::Integer(Type::F16.convert(number).map_err(|why| Mismatch::new(span.clone(), why))? as i64);
    }
    if let Number::Deferred(expression) = number {
        // A literal is only a part of a 64-bit value before gfx1250, and the value decides which.
        let is_whole = register.ty.bits() == 32
            || register.ty.bits() == 64 && matcher.operation.generation() >= Generation::Gfx12_5;
        if !register.class.meets(Class::LITERAL) || !is_whole || demand == Demand::Inline || signs != Signs::default() {
            return Err(matcher.unknown_value(start));
        }
        let is_wide = register.class.meets(Class::LITERAL64) && demand != Demand::Literal;
        // An integer is all of a double or its high word. Unless the line says which, its size decides.
        if register.ty == Type::F64 && demand != if is_wide { Demand::Literal64 } else { Demand::Literal } {
            return Err(matcher.unknown_value(start));
        }
        matcher.scalar_reads.add(LITERAL.into(), register.ty.bits().div_ceil(32) as u8, matcher.index);
        matcher.set(slot.field, if is_wide { LITERAL64 } else { LITERAL }.into());
        return matcher.defer_literal(expression, if is_wide { 8 } else { 4 }, span).map(|()| signs);
    }
    let is_float =
        matches!((register.ty, number), (Type::F16 | Type::Bf16 | Type::F32, _) | (Type::F64, Number::Real(_)));
    let processor = matcher.operation.processor();
    // In a dual instruction, a sign on an inline constant asks for the three-word form.
    let keeps_sign = || {
        matcher.operation.shape.is(Traits::PARTNER | Traits::SECOND)
            && matches!(choose(processor, register, number, demand, Signs::default()), Ok(Constant::Inline(_)))
    };
    let folds = is_float
        && (signs.neg || signs.abs)
        && !signs.sext
        && !register.neg.exists()
        && register.class.meets(Class::LITERAL)
        && !keeps_sign();
    let (folded, unset) = if folds { (signs, Signs::default()) } else { (Signs::default(), signs) };
    let constant = choose(processor, register, number, demand, folded);
    let constant = constant.map_err(|why| Mismatch::new(span.clone(), why))?;
    if demand != Demand::Inline
        && let Some(problem) = misread::check(matcher, register, number, constant, &span)
    {
        matcher.flag(problem);
    }
    encode(matcher, slot, register, constant, span)?;
    Ok(unset)
}

#[inline]
pub fn encode(
    matcher: &mut Matcher,
    slot: &Slot,
    register: &RegisterSlot,
    constant: Constant,
    span: Range<usize>,
) -> Parse<()> {
    let code = match constant {
        Constant::Inline(code) => code,
        Constant::Word(word) | Constant::Truncated(word) => {
            matcher.set_literal(word.into(), 4, span).map(|()| LITERAL)?
        }
        Constant::DoubleWord(value) => matcher.set_literal(value, 8, span).map(|()| LITERAL64)?,
    };
    if code >= LITERAL64 {
        matcher.scalar_reads.add(LITERAL.into(), register.ty.bits().div_ceil(32) as u8, matcher.index);
    }
    matcher.set_scalar(slot, register, code.into());
    Ok(())
}

pub fn parse_literal(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    let start = matcher.cursor.at;
    if !matcher.is_at_expression() {
        return Err(matcher.expected(slot, start));
    }
    let (number, demand) = parse_number(matcher, Extent::Whole)?;
    let span = matcher.cursor.since(start);
    match number {
        Number::Deferred(_) if matches!(slot.kind, Kind::Constant(Type::F16) | Kind::WideOffset) => {
            Err(matcher.unknown_value(start))
        }
        Number::Deferred(_) if slot.kind == Kind::Constant(Type::F64) && demand != Demand::Literal64 => {
            Err(matcher.unknown_value(start))
        }
        Number::Deferred(expression) => {
            let size = claim_literal(matcher, slot);
            matcher.defer_literal(expression, size, span)
        }
        _ => {
            let value = literal_value(slot.kind, number, demand).map_err(|why| Mismatch::new(span.clone(), why))?;
            encode_literal(matcher, slot, value, span)
        }
    }
}

pub fn encode_literal(matcher: &mut Matcher, slot: &Slot, value: u64, span: Range<usize>) -> Parse<()> {
    let size = claim_literal(matcher, slot);
    matcher.set_literal(value, size, span)
}

/// Gives the literal of `slot` its place on the constant bus, and returns its size in bytes.
fn claim_literal(matcher: &mut Matcher, slot: &Slot) -> u8 {
    let size = if slot.kind == Kind::Constant(Type::F64) { 8 } else { 4 };
    matcher.scalar_reads.add(LITERAL.into(), size / 4, matcher.index);
    size
}

pub fn print_inline(printer: &mut Printer, ty: Type, code: u8) {
    match code {
        // A float would mean the low half alone.
        FIRST_FLOAT.. if ty == Type::F16Pair => printer.hex(inline_value(ty, code) as u64),
        248 if ty.bits() == 64 => printer.text("0.15915494309189532"),
        FIRST_FLOAT.. => printer.text(FLOAT_NAMES[usize::from(code - FIRST_FLOAT)]),
        _ => printer.signed(inline_value(ty, code), Printer::decimal),
    }
}

/// Prints the first spelling that `gives_literal` accepts. Only a 16-bit operand can have none.
fn print_spelling(printer: &mut Printer, gives_literal: impl Fn(Number, Demand) -> bool) {
    if let Some(expression) = printer.expression {
        return printer.bytes(expression);
    }
    let literal = printer.operation.literal();
    let (unsigned, signed) = (Number::Integer(literal as i64), Number::Integer((literal as i32).into()));
    let high_word = Number::Integer((literal >> 32) as i64);
    let likeliest = match printer.operation.trailer_size {
        8 if literal >> 32 == 0 => (unsigned, Demand::Literal64),
        8 if literal as u32 == 0 => (high_word, Demand::None),
        _ => (unsigned, Demand::None),
    };
    let numbers = [unsigned, signed].into_iter();
    let others =
        numbers.flat_map(|number| [Demand::None, Demand::Literal, Demand::Literal64].map(|demand| (number, demand)));
    let mut spellings = [likeliest].into_iter().chain(others);
    let (number, demand) = spellings.find(|&(number, demand)| gives_literal(number, demand)).unwrap_or_else(|| {
        printer.stray_trailer[0] = literal as u32 & 0xffff_0000;
        (Number::Integer(literal as i64 & 0xffff), Demand::Literal)
    });
    printer.text(["", "lit(", "lit64("][demand as usize]);
    match number {
        Number::Integer(value) if literal >> 32 == 0 => printer.signed(value, Printer::hex),
        Number::Integer(value) => printer.hex(value as u64),
        Number::Real(_) | Number::Deferred(_) => {}
    }
    printer.text(if demand == Demand::None { "" } else { ")" });
}

pub fn print_source_literal(printer: &mut Printer, register: &RegisterSlot) {
    let operation = &printer.operation;
    let (processor, literal) = (operation.processor(), operation.literal());
    let wanted =
        if operation.trailer_size == 8 { Constant::DoubleWord(literal) } else { Constant::Word(literal as u32) };
    if let Some(expression) =
        printer.expression.filter(|_| register.class.meets(Class::LITERAL64) && operation.trailer_size == 4)
    {
        return [b"lit(", expression, b")"].into_iter().for_each(|part| printer.bytes(part));
    }
    if !register.class.meets(Class::INLINE)
        && printer.expression.is_none()
        && let Some(code @ ..FIRST_FLOAT) = register.ty.inline_code(processor, literal)
    {
        return print_inline(printer, register.ty, code);
    }
    let gives_literal = |number, demand| choose(processor, register, number, demand, Signs::default()) == Ok(wanted);
    // The hardware extends this word with its sign, so the text must say that it is negative, or that it is bits.
    let is_negative = register.ty == Type::I64 && matches!(wanted, Constant::Word(0x8000_0000..));
    let can_show_sign = is_negative && gives_literal(Number::Integer((literal as i32).into()), Demand::None);
    print_spelling(printer, |number, demand| {
        let hides_sign = is_negative && matches!(number, Number::Integer(0..));
        gives_literal(number, demand) && !(hides_sign && (can_show_sign || demand == Demand::None))
    });
}

pub fn print_literal(printer: &mut Printer, slot: &Slot) {
    let literal = printer.operation.literal();
    match Type::B32.inline_code(printer.operation.processor(), literal) {
        Some(code @ ..FIRST_FLOAT) if slot.kind == Kind::RegisterValue => print_inline(printer, Type::B32, code),
        _ => print_spelling(printer, |number, demand| {
            // A small offset would go into the instruction's own word.
            let stays_literal = slot.kind != Kind::WideOffset || literal > 0xff || demand == Demand::Literal;
            stays_literal && literal_value(slot.kind, number, demand) == Ok(literal)
        }),
    }
}
