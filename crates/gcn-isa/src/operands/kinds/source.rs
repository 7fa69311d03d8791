//! An operand that is a register or may be one: `v1`, `-|s2|`, `sext(v3)`, `0.5`, `lit(1)`, `off`.

use super::{constant, register};
use crate::operands::constant::Signs;
use crate::operands::matcher::Matcher;
use crate::operands::printer::Printer;
use crate::operands::register::{Half, Register, VCC, is_at_register};
use crate::operands::source::{FIRST_DESTINATION_BIT, FIRST_VGPR, Source, has_half_inside};
use crate::table::Name;
use crate::table::schema::{Access, Class, Coding, RegisterSlot, Slot, Traits, Width};
use crate::text::cursor::Cursor;
use crate::text::expression::Extent;
use crate::text::problem::{Mismatch, Parse};

#[inline]
pub fn parse(matcher: &mut Matcher, slot: &'static Slot, register: &RegisterSlot) -> Parse<()> {
    let start = matcher.cursor.at;
    match register::parse_plain(matcher) {
        Some(found) => encode_register(matcher, slot, register, found, start),
        None if constant::parse_plain(matcher, slot, register) => Ok(()),
        None => parse_decorated(matcher, slot, register, start),
    }
}

fn is_at_negatable(cursor: Cursor) -> bool {
    matches!(cursor.peek(), b'|' | b'[') || is_at_register(cursor) || cursor.is_at_word("abs")
}

#[inline(never)]
fn parse_decorated(matcher: &mut Matcher, slot: &'static Slot, register: &RegisterSlot, start: usize) -> Parse<()> {
    if matcher.cursor.peek().is_ascii_digit() && register.class.meets(Class::CONSTANT) {
        return constant::parse_source(matcher, slot, register, Signs::default(), Extent::Whole).map(|_| ());
    }
    if register.class.meets(Class::OFF) && matcher.cursor.eat_word("off") {
        matcher.written[matcher.index].words = 0;
        return Ok(());
    }
    let cursor = &mut matcher.cursor;
    if cursor.peek() == b'-' && cursor.after(1).peek() == b'-' {
        return Err(Mismatch::new(cursor.operand(), "two minus signs are ambiguous; write `neg(-1)` for the modifier"));
    }
    let sext = cursor.eat_pair("sext", b'(');
    let minus = cursor.peek() == b'-' && is_at_negatable(cursor.after(1)) && cursor.eat(b'-');
    let neg = !minus && cursor.eat_pair("neg", b'(');
    let abs = cursor.eat_pair("abs", b'(');
    let bars = !abs && cursor.eat(b'|');
    let signs = Signs { neg: minus || neg, abs: abs || bars, sext };
    let mut unset = signs;
    if let Some(found) = register::parse(matcher)? {
        encode_register(matcher, slot, register, found, start)?;
    } else if register.class.meets(Class::CONSTANT) && matcher.is_at_expression() {
        let extent = if bars { Extent::Primary } else { Extent::Whole };
        unset = constant::parse_source(matcher, slot, register, signs, extent)?;
    } else {
        return Err(matcher.expected(slot, start));
    }
    for (is_open, closer) in [(bars, b'|'), (abs, b')'), (neg, b')'), (sext, b')')] {
        if is_open {
            matcher.cursor.expect(closer)?;
        }
    }
    for (is_wanted, bit, lack) in [
        (unset.neg, register.neg, "this operand cannot be negated"),
        (unset.abs, register.abs, "this operand cannot take an absolute value"),
        (unset.sext, register.sext, "this operand cannot take `sext`"),
    ] {
        if is_wanted && !bit.exists() {
            return Err(Mismatch::new(matcher.cursor.since(start), lack));
        }
        matcher.operation.bits |= if is_wanted { bit.mask() } else { 0 };
    }
    Ok(())
}

#[inline(always)]
pub fn encode_register(
    matcher: &mut Matcher,
    slot: &'static Slot,
    register: &RegisterSlot,
    found: Register,
    start: usize,
) -> Parse<()> {
    let operation = &matcher.operation;
    let has_right_size = match register.width {
        Width::Words(..) => found.count == operation.words(register.width) || found.count == 0,
        _ => true,
    };
    if !register.class.meets(found.class)
        || !has_right_size
        || register.coding == Coding::AlwaysVcc && found.number != VCC
    {
        return Err(matcher.expected(slot, start));
    }
    if let Some(fault) = found.fault(operation.processor(), operation.shape.is(Traits::UNALIGNED)) {
        return Err(Mismatch::new(matcher.cursor.since(start), fault));
    }
    matcher.written[matcher.index].words = found.count;
    if found.class.meets(Class::VECTOR) {
        return encode_vector(matcher, slot, register, found, start);
    }
    if found.half.is_some() {
        return Err(Mismatch::new(matcher.cursor.since(start), "only a VGPR has `.l` and `.h`"));
    }
    if register.access == Access::Read && !found.class.meets(Class(Class::NULL.0 | Class::LDS_DIRECT.0)) {
        matcher.scalar_reads.add(found.number, found.count, matcher.index);
    }
    let value = match register.coding {
        Coding::Pair => found.number / 2,
        Coding::Quad => found.number / 4,
        _ => found.number,
    };
    matcher.set_scalar(slot, register, value);
    Ok(())
}

#[inline(always)]
fn encode_vector(
    matcher: &mut Matcher,
    slot: &Slot,
    register: &RegisterSlot,
    found: Register,
    start: usize,
) -> Parse<()> {
    let refuse = |matcher: &Matcher, why| Err(Mismatch::new(matcher.cursor.since(start), why));
    let value = match register.coding {
        Coding::Code => FIRST_VGPR + found.number,
        Coding::OddOrEven if (matcher.operation.bits >> FIRST_DESTINATION_BIT) as u16 % 2 == found.number % 2 => {
            return refuse(matcher, "one destination of a dual instruction must be even and the other odd");
        }
        Coding::OddOrEven => found.number / 2,
        _ => found.number,
    };
    matcher.operation.bits |= slot.field.place_narrow(value);
    if register.half.exists() && found.number >= 128 && has_half_inside(slot, register) {
        return refuse(matcher, "in this encoding, a 16-bit operand must be in v0 to v127");
    }
    if let Some(half) = found.half {
        let mask = register.half.mask();
        if mask == 0 {
            return refuse(matcher, "this operand is a whole register, so it takes no `.l` or `.h`");
        }
        // `op_sel` comes later in the text, so a disagreement is found there.
        _ = matcher.agree(mask, if half == Half::High { mask } else { 0 });
    }
    if register.acc.exists()
        && !matcher.agree(register.acc.mask(), u128::from(found.class == Class::AGPR) << register.acc.0)
    {
        return refuse(matcher, "the data operands must be all VGPRs or all AGPRs");
    }
    Ok(())
}

#[inline]
pub fn print(printer: &mut Printer, slot: &Slot, register: &RegisterSlot) {
    match printer.operation.plain_register(slot, register) {
        Some(found) if found.fault(printer.operation.processor(), false).is_none() => {
            register::print_numbered(
                printer,
                if found.class == Class::VGPR { b'v' } else { b's' },
                found.number,
                found.count,
            );
        }
        _ => print_decorated(printer, slot, register),
    }
}

fn print_decorated(printer: &mut Printer, slot: &Slot, register: &RegisterSlot) {
    let operation = &printer.operation;
    let source = operation.any_source(slot, register);
    let bits = operation.bits;
    if bits & register.marks == 0 {
        return print_bare(printer, slot, register, source);
    }
    let (neg, abs, sext) = (register.neg.get(bits), register.abs.get(bits), register.sext.get(bits));
    // A minus sign would become a part of a constant.
    let spelled_neg = neg && !abs && !matches!(source, Source::Register(_));
    if neg || abs || sext {
        printer.text(if sext {
            "sext("
        } else if spelled_neg {
            "neg("
        } else if neg {
            "-"
        } else {
            ""
        });
        printer.text(if abs { "|" } else { "" });
    }
    print_bare(printer, slot, register, source);
    if neg || abs || sext {
        printer.text(if abs { "|" } else { "" });
        printer.text(if sext || spelled_neg { ")" } else { "" });
    }
    if register.acc.exists() && !printer.operation.is_vector(slot, register) && slot.name != Name::Src2 {
        printer.leave_out_bits(bits & register.acc.mask());
    }
}

#[inline(always)]
fn print_bare(printer: &mut Printer, slot: &Slot, register: &RegisterSlot, source: Source) {
    match source {
        Source::Register(found) => print_register(printer, register, found),
        Source::Inline(code) if printer.operation.refuses_inline() => {
            printer.text("inline(");
            constant::print_inline(printer, register.ty, code);
            printer.byte(b')');
        }
        Source::Inline(code) => {
            printer.marked(register.class.meets(Class::INLINE), |printer| {
                constant::print_inline(printer, register.ty, code)
            });
        }
        Source::Literal(_) => constant::print_source_literal(printer, register),
        Source::Off | Source::Reserved => {
            printer.text("off");
            printer.leave_out(slot, printer.operation.get(slot));
        }
    }
}

#[inline]
fn print_register(printer: &mut Printer, register: &RegisterSlot, mut found: Register) {
    let operation = &printer.operation;
    let is_valid = register.class.meets(found.class)
        && (found.count == 0 || found.count == operation.words(register.width))
        && found.fault(operation.processor(), operation.shape.is(Traits::UNALIGNED)).is_none();
    found.half = found.half.filter(|_| printer.names_halves);
    printer.marked(is_valid, |printer| register::print(printer, found));
}
