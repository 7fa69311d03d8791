//! Modifiers with one bit for each operand: `op_sel:[0,1,0]`, `neg_lo:[1,0]`.

use crate::operands::matcher::Matcher;
use crate::operands::printer::Printer;
use crate::table::schema::{Kind, Slot};
use crate::text::problem::{Mismatch, Parse};

const MOST_ELEMENTS: u32 = 4;

/// How many elements come before those of the field, and how many a listing has in all.
fn extent(slot: &Slot) -> (u32, u32) {
    match slot.kind {
        Kind::ShortList(length) | Kind::AlwaysList(length) | Kind::HalfList(length @ 1..) => (0, length.into()),
        Kind::TiedList => (0, MOST_ELEMENTS),
        Kind::LateList(skipped) => (skipped.into(), u32::from(skipped) + slot.field.width()),
        _ => (0, slot.field.width()),
    }
}

pub fn parse(matcher: &mut Matcher, slot: &Slot, start: usize) -> Parse<()> {
    matcher.cursor.expect(b'[')?;
    let mut elements = 0;
    for index in 0..MOST_ELEMENTS {
        elements |= (matcher.integer_in(0..=1)? as u64) << index;
        if index + 1 == MOST_ELEMENTS || !matcher.cursor.eat(b',') {
            break;
        }
    }
    matcher.cursor.expect(b']')?;
    if slot.kind == Kind::TiedList && elements & 8 != 0 {
        elements = elements & 3 | 4;
    }
    let skipped = extent(slot).0;
    let value = elements >> skipped & slot.field.max();
    // A 1 that has no bit of its own is still true where the encoding leaves that element set.
    let kept = if slot.default == 3 && slot.field.width() == 2 { 4 } else { 0 };
    let dropped = elements & !(value << skipped) & !kept;
    let span = matcher.cursor.since(start);
    if dropped != 0 {
        let (name, position) = (slot.name.text(), dropped.trailing_zeros() + 1);
        return Err(Mismatch::formatted(
            span,
            format!("element {position} of `{name}` must be 0 for this instruction"),
        ));
    }
    if !matcher.agree(slot.field.mask(), slot.field.place(value)) {
        return Err(Mismatch::new(span, "`op_sel` contradicts the `.l` or `.h` of an operand"));
    }
    Ok(())
}

pub fn print(printer: &mut Printer, slot: &Slot, value: u64) {
    let (skipped, length) = extent(slot);
    let value = if slot.kind == Kind::TiedList { value | (value & 4) << 1 } else { value };
    printer.list(0..length, |printer, index| printer.decimal(value << skipped >> index & 1));
}
