//! Operands and modifiers whose value is a name: `off`, `mrt0`, `dst_sel:WORD_1`, `dim:2D`, `th:TH_LOAD_NT`.

use crate::operands::matcher::Matcher;
use crate::operands::printer::Printer;
use crate::table::schema::Slot;
use crate::table::{Name, SymbolSet};
use crate::text::problem::{Mismatch, Parse};

const SYSTEM_SCOPE: u64 = 3;
/// The hint that bypasses the caches at system scope, and what symbols.txt adds to it for that spelling.
const BYPASS_HINT: u64 = 3;
const SPELLED_BYPASS: u64 = 8;

pub fn parse_keyword(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    if matcher.cursor.eat_word(slot.name.text()) { Ok(()) } else { Err(matcher.expected(slot, matcher.cursor.at)) }
}

pub fn parse_symbol(matcher: &mut Matcher, slot: &Slot, set: SymbolSet) -> Parse<()> {
    let value = matcher.symbol(set)?;
    matcher.set(slot.field, value);
    Ok(())
}

pub fn print_symbol(printer: &mut Printer, set: SymbolSet, value: u64) {
    match set.name(printer.operation.processor(), value) {
        Some(name) => printer.text(name),
        None => printer.marked(false, |printer| printer.decimal(value)),
    }
}

pub fn parse_numbered(matcher: &mut Matcher, set: SymbolSet) -> Parse<u64> {
    let max = set.on(matcher.operation.processor()).map(|(_, value)| value).max().unwrap_or(0);
    Ok(matcher.symbol_or_integer(set, max)?.0)
}

/// The prefix `SQ_RSRC_IMG_` may be left out.
pub fn parse_dimension(matcher: &mut Matcher) -> Parse<u64> {
    let (set, word) = (SymbolSet::ImageDimension, matcher.cursor.word());
    match set.on(matcher.operation.processor()).find(|(name, _)| &name.as_bytes()[set.prefix().len()..] == word) {
        Some((_, value)) => {
            matcher.cursor.advance(word.len());
            Ok(value)
        }
        None => matcher.symbol(set),
    }
}

pub fn parse_hint(matcher: &mut Matcher, slot: &Slot, set: SymbolSet) -> Parse<u64> {
    let span = matcher.cursor.token();
    let spelled = matcher.symbol(set)?;
    let hint = spelled % SPELLED_BYPASS;
    if hint > slot.field.max() {
        return Err(Mismatch::new(span, "scalar memory has no such hint"));
    }
    if hint == BYPASS_HINT && set != SymbolSet::AtomicHint {
        matcher.notes.bypass = Some(spelled != hint);
    }
    Ok(hint)
}

pub fn check_bypass(matcher: &Matcher) -> Result<(), &'static str> {
    match matcher.notes.bypass {
        Some(spelled) if spelled == (matcher.operation.value(Name::Scope) == SYSTEM_SCOPE) => Ok(()),
        Some(true) => Err("a bypass needs `scope:SCOPE_SYS`"),
        Some(false) => Err("with `scope:SCOPE_SYS`, this hint bypasses the caches and is spelled `BYPASS`"),
        None => Ok(()),
    }
}

pub fn print_hint(printer: &mut Printer, set: SymbolSet, hint: u64) {
    let bypasses =
        hint == BYPASS_HINT && set != SymbolSet::AtomicHint && printer.operation.value(Name::Scope) == SYSTEM_SCOPE;
    print_symbol(printer, set, if bypasses { hint + SPELLED_BYPASS } else { hint });
}
