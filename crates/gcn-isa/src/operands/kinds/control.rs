//! The packed immediates of waits and mode changes: counters, `s_delay_alu`, `gpr_idx()` and `s_version`.

use super::number;
use crate::operands::matcher::Matcher;
use crate::operands::printer::Printer;
use crate::table::SymbolSet;
use crate::table::schema::{Range, Slot};
use crate::text::expression::{Extent, Number};
use crate::text::problem::{Mismatch, Parse, Reason};

/// The bits of `value` that `mask` selects, pushed together.
pub fn gather(value: u64, mask: u64) -> u64 {
    let low = mask.trailing_zeros();
    let width = (mask >> low).trailing_ones();
    let rest = mask >> low >> width << width << low;
    (value & (mask ^ rest)) >> low | if rest == 0 { 0 } else { gather(value, rest) << width }
}

/// The inverse of `gather`.
pub fn scatter(value: u64, mask: u64) -> u64 {
    let low = mask.trailing_zeros();
    let width = (mask >> low).trailing_ones();
    let rest = mask >> low >> width << width << low;
    value << low & (mask ^ rest) | if rest == 0 { 0 } else { scatter(value >> width, rest) }
}

fn is_at_call(matcher: &Matcher) -> bool {
    let word = matcher.cursor.word();
    word.first().is_some_and(u8::is_ascii_alphabetic) && matcher.cursor.after(word.len()).peek() == b'('
}

/// A counter that is not named is left at its maximum, which waits for nothing.
pub fn parse_counters(matcher: &mut Matcher, slot: &'static Slot, set: SymbolSet) -> Parse<()> {
    if !is_at_call(matcher) {
        return number::parse_operand(matcher, slot, Range::Either);
    }
    let processor = matcher.operation.processor();
    let mut value = set.on(processor).fold(0, |all, (_, mask)| all | mask);
    let mut named = 0;
    loop {
        let span = matcher.cursor.token();
        let word = matcher.cursor.take_word();
        let saturating = word.strip_suffix(b"_sat").filter(|_| set == SymbolSet::WaitCounter);
        let Some(mask) = set.value(processor, saturating.unwrap_or(word)) else {
            return Err(Mismatch { span, reason: Reason::UnknownSymbol(set) });
        };
        let max = gather(mask, mask);
        matcher.cursor.expect(b'(')?;
        let count = if saturating.is_some() {
            (matcher.integer()? as u64).min(max)
        } else {
            matcher.integer_in(0..=max as i64)? as u64
        };
        matcher.cursor.expect(b')')?;
        if named & mask != 0 && (set == SymbolSet::AluCounter || gather(value, mask) != count) {
            return Err(Mismatch::new(span, "this counter is given twice"));
        }
        named |= mask;
        value = value & !mask | scatter(count, mask);
        let is_separated = matcher.cursor.eat(b'&') || matcher.cursor.eat(b',');
        if matcher.cursor.is_done() && !is_separated {
            matcher.set(slot.field, value);
            return Ok(());
        }
    }
}

pub fn print_counters(printer: &mut Printer, set: SymbolSet, value: u64) {
    let counters = set.on(printer.operation.processor());
    let all = counters.clone().fold(0, |all, (_, mask)| all | mask);
    if value & !all != 0 {
        return printer.hex(value);
    }
    let mut separator = "";
    for (name, mask) in counters.filter(|(_, mask)| value == all || value & mask != *mask) {
        printer.text(std::mem::replace(&mut separator, " "));
        printer.text(name);
        printer.byte(b'(');
        printer.decimal(gather(value, mask));
        printer.byte(b')');
    }
}

pub const DELAY_FIELDS: [(&str, u64, SymbolSet); 3] = [
    ("instid0", 0xf, SymbolSet::DelayCause),
    ("instskip", 0x70, SymbolSet::DelaySkip),
    ("instid1", 0x780, SymbolSet::DelayCause),
];

pub fn parse_delay(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    if !is_at_call(matcher) {
        return number::parse_operand(matcher, slot, Range::Either);
    }
    let (mut value, mut named) = (0, 0);
    loop {
        let span = matcher.cursor.token();
        let Some(&(_, mask, set)) = DELAY_FIELDS.iter().find(|(name, ..)| matcher.cursor.eat_pair(name, b'(')) else {
            return Err(Mismatch::new(span, "expected `instid0`, `instskip` or `instid1`"));
        };
        if named & mask != 0 {
            return Err(Mismatch::new(span, "this field is given twice"));
        }
        named |= mask;
        value |= scatter(matcher.symbol(set)?, mask);
        matcher.cursor.expect(b')')?;
        if !matcher.cursor.eat(b'|') {
            matcher.set(slot.field, value);
            return Ok(());
        }
    }
}

pub fn print_delay(printer: &mut Printer, value: u64) {
    let processor = printer.operation.processor();
    let fields = DELAY_FIELDS.map(|(name, mask, set)| (name, value & mask, set.name(processor, gather(value, mask))));
    if value == 0 {
        return printer.decimal(0);
    } else if value > 0x7ff || fields.iter().any(|(.., symbol)| symbol.is_none()) {
        return printer.hex(value);
    }
    let mut separator = "";
    for (name, _, symbol) in fields.into_iter().filter(|(_, bits, _)| *bits != 0) {
        for part in [std::mem::replace(&mut separator, " | "), name, "(", symbol.unwrap_or_default(), ")"] {
            printer.text(part);
        }
    }
}

pub fn parse_index_mode(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    if !matcher.cursor.eat_pair("gpr_idx", b'(') {
        return number::parse_operand(matcher, slot, Range::Unsigned);
    }
    let mut value = 0;
    while !matcher.cursor.eat(b')') {
        if value != 0 {
            matcher.cursor.expect(b',')?;
        }
        let span = matcher.cursor.token();
        let bit = 1 << matcher.symbol(SymbolSet::IndexedOperand)?;
        if value & bit != 0 {
            return Err(Mismatch::new(span, "this operand is named twice"));
        }
        value |= bit;
    }
    matcher.set(slot.field, value);
    Ok(())
}

pub fn print_index_mode(printer: &mut Printer, value: u64) {
    printer.text("gpr_idx(");
    let mut separator = "";
    for (name, _) in
        SymbolSet::IndexedOperand.on(printer.operation.processor()).filter(|(_, bit)| value >> bit & 1 != 0)
    {
        printer.text(std::mem::replace(&mut separator, ","));
        printer.text(name);
    }
    printer.byte(b')');
}

/// Names and numbers joined by `|`.
pub fn parse_version(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    let set = SymbolSet::Microcode;
    if !matcher.cursor.rest().windows(set.prefix().len()).any(|part| part == set.prefix().as_bytes()) {
        return number::parse_operand(matcher, slot, Range::Either);
    }
    let (mut value, mut open) = (0, 0);
    loop {
        while matcher.cursor.eat(b'(') {
            open += 1;
        }
        let start = matcher.cursor.at;
        value |= match set.is_on_any_processor(matcher.cursor.word()) {
            true => matcher.symbol(set)?,
            false => match matcher.number(Extent::Primary)? {
                Number::Integer(term @ 0..=0xffff) => term as u64,
                Number::Integer(term) => return Err(matcher.out_of_range(start, term, 0..=0xffff)),
                Number::Real(_) => return Err(matcher.unexpected_float(start)),
                Number::Deferred(_) => return Err(matcher.unknown_value(start)),
            },
        };
        while open > 0 && matcher.cursor.eat(b')') {
            open -= 1;
        }
        if !matcher.cursor.eat(b'|') {
            matcher.set(slot.field, value);
            return if open == 0 { Ok(()) } else { matcher.cursor.expect(b')') };
        }
    }
}

pub fn print_version(printer: &mut Printer, value: u64) {
    let (set, processor) = (SymbolSet::Microcode, printer.operation.processor());
    if value & 0x1f00 != 0 {
        return printer.hex(value);
    }
    (1..(value >> 8).count_ones()).for_each(|_| printer.byte(b'('));
    match set.name(processor, value & 0xff) {
        Some(name) => printer.text(name),
        None => printer.decimal(value & 0xff),
    }
    let mut separator = "|";
    for (name, _) in set.on(processor).filter(|(_, bit)| value & bit > 0xff) {
        printer.text(std::mem::replace(&mut separator, ")|"));
        printer.text(name);
    }
}

/// A number, or `{ export_ready: 1 }`.
pub fn parse_event(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    if !matcher.cursor.eat(b'{') {
        return number::parse_operand(matcher, slot, Range::Either);
    }
    if matcher.cursor.peek() != b'}' {
        let mask = matcher.symbol(SymbolSet::EventName)?;
        matcher.cursor.expect(b':')?;
        let value = matcher.integer_in(0..=1)?;
        matcher.set(slot.field, mask * value as u64);
    }
    matcher.cursor.expect(b'}')
}
