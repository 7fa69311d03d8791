//! Filling, aligning and moving on.

use crate::foreign::Substitute;
use crate::formula::Value;
use crate::input::Input;
use crate::place::Span;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Alignment, Filler, GapKind};
use crate::text::{Cursor, check_fit};
use gcn_isa::Dialect;

/// How an alignment is written.
#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Bytes,
    Log2,
}

const MAX_LOG2_ALIGNMENT: u32 = 31;

/// Reads `, VALUE` if it is there.
fn fill_value(program: &mut Program, line: &mut Cursor, size: u8) -> Result<Option<Filler>> {
    if !line.eat(b',') || line.peek() == Some(b',') {
        return Ok(None);
    }
    let start = line.start();
    let value = check_fit(program.constant(line)?, size, start..line.at)?;
    if value != 0 {
        program.sections.require_bytes(start..line.at)?;
    }
    Ok(Some(Filler::Repeat { value, size }))
}

/// `.space COUNT[, VALUE]`
pub(crate) fn space(program: &mut Program, input: &mut Input, line: &mut Cursor, size: u8) -> Result {
    let count = program.early_value(line)?;
    let filler = fill_value(program, line, size)?.unwrap_or(Filler::ZEROS);
    repeat_filler(program, input, count, size, filler)
}

/// `.fill COUNT[, SIZE[, VALUE]]`
pub(crate) fn fill(program: &mut Program, reader: &mut Reader, line: &mut Cursor) -> Result {
    let count = program.early_value(line)?;
    let size = if line.eat(b',') { program.constant_in(line, "the size", 0..=8)? } else { 1 };
    // As in GNU as, the value has 32 bits, and a wider item has zeros above them.
    let value = match fill_value(program, line, size.clamp(1, 4))? {
        Some(Filler::Repeat { value, .. }) => value & u64::from(u32::MAX),
        _ => 0,
    };
    if let (Value::Known(..0), span) = count {
        reader.warn(Problem::new(span, "a negative count fills nothing"), line.text);
        return Ok(());
    }
    repeat_filler(program, &mut reader.input, count, size, Filler::Repeat { value, size })
}

fn repeat_filler(
    program: &mut Program,
    input: &mut Input,
    (count, span): (Value, Span),
    size: u8,
    filler: Filler,
) -> Result {
    match count {
        Value::Known(count @ ..0) => Err(Problem::new(span, format!("the count is {count}, but cannot be negative"))),
        Value::Known(count) => program.sections.emit_filler(filler, (count as u64).saturating_mul(size.into()), span),
        Value::Deferred(count) => {
            let place = input.place(span);
            program.sections.add_gap(GapKind::Fill { count, size }, filler, place);
            Ok(())
        }
    }
}

/// `.org OFFSET[, VALUE]`
pub(crate) fn origin(program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
    let (offset, span) = program.early_value(line)?;
    let filler = fill_value(program, line, 1)?.unwrap_or(Filler::ZEROS);
    move_to(program, input, offset, filler, span);
    Ok(())
}

pub(crate) fn move_to(program: &mut Program, input: &mut Input, offset: Value, filler: Filler, span: Span) {
    let place = input.place(span);
    program.sections.add_gap(GapKind::Org(offset), filler, place);
}

pub(crate) fn boundary(program: &mut Program, line: &mut Cursor, unit: Unit) -> Result<u64> {
    let start = line.start();
    let boundary = match unit {
        Unit::Log2 => 1 << program.constant_in(line, "the power of two", 0..=MAX_LOG2_ALIGNMENT)?,
        Unit::Bytes => program.constant_in(line, "the alignment", 0..=1u64 << MAX_LOG2_ALIGNMENT)?.max(1),
    };
    if boundary.is_power_of_two() {
        return Ok(boundary);
    }
    Err(Problem::new(start..line.at, format!("the alignment is {boundary}, but must be a power of two")))
}

/// `.p2align BOUNDARY[, [VALUE][, MOST]]`
pub(crate) fn align(program: &mut Program, input: &mut Input, line: &mut Cursor, unit: Unit, size: u8) -> Result {
    let boundary = boundary(program, line, unit)?;
    let start = line.at;
    let given = fill_value(program, line, size)?;
    let written = start..line.at;
    let most =
        if line.eat(b',') { program.constant_in(line, "the most to skip", 1..=i64::MAX as u64)? } else { u64::MAX };
    let is_code = program.sections.current().is_code();
    // Older releases took an explicit zero for the default.
    let zero_is_default = program.target.dialect() <= Dialect::Llvm19;
    if zero_is_default && given == Some(Filler::ZEROS) && !program.target.llvm_is_before(Dialect::Llvm22) {
        program.foreign.add(written, Substitute::Text(if most == u64::MAX { "" } else { "," }.to_owned()));
    }
    let filler = match given.filter(|&given| !(zero_is_default && given == Filler::ZEROS)) {
        Some(given) => given,
        None if is_code => Filler::Nops,
        None => Filler::ZEROS,
    };
    program.sections.pad(Alignment { boundary, most }, filler, line.whole(), input.place(line.whole()))
}

/// `.prefalign LOG2, END, nop` or `.prefalign LOG2, END, BYTE`
pub(crate) fn preferred_align(program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
    let most = boundary(program, line, Unit::Log2)?;
    line.expect(b',')?;
    let end = program.expression(line)?;
    let mut ahead = line.clone();
    let filler = if ahead.eat(b',') && ahead.word().text == b"nop" {
        *line = ahead;
        program.sections.require_bytes(line.whole()).map(|()| Filler::Nops)?
    } else {
        fill_value(program, line, 1)?.ok_or_else(|| line.expected("`, nop` or a byte to fill with"))?
    };
    let kind = GapKind::PreferredAlign { most, end: program.formulas.of(end) };
    program.sections.add_gap(kind, filler, input.place(line.whole()));
    Ok(())
}
