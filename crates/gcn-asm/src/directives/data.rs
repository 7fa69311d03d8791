//! Numbers, strings and files as bytes.

use crate::foreign::Substitute;
use crate::formula::{Quotient, Value};
use crate::input::Input;
use crate::place::Span;
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::{Flag, Reader};
use crate::sections::{Field, Filler, Fixup, GapKind, Sections};
use crate::text::{Cursor, check_fit, escaped, float, integer, leb128, show};
use base64::prelude::{BASE64_STANDARD, Engine};
use gcn_check::RuleName;
use gcn_isa::{Float, Number};
use gcn_object::RelocationKind;

pub(crate) fn integers(program: &mut Program, input: &mut Input, line: &mut Cursor, size: u8) -> Result {
    line.list(|line| {
        let start = line.start();
        let value = program.number(line)?;
        let span = start..line.at;
        let bits = match value {
            Number::Integer(value) => check_fit(value, size, span.clone())?,
            Number::Real(value) if size == 8 => value.to_bits(),
            Number::Real(value) => {
                let problem = Problem::new(span, format!("expected an integer, but this is the float {value:?}"));
                return Err(problem.with_hint("`.float` and `.double` write floats"));
            }
            Number::Deferred(value) => {
                program.sections.require_bytes(span.clone())?;
                let point = program.sections.here();
                let place = input.place(span.clone());
                program.sections.add_fixup(Fixup { point, field: Field::Data(size), value, place });
                0
            }
        };
        program.sections.emit(&bits.to_le_bytes()[..size.into()], span)
    })
}

pub(crate) fn wide_integers(sections: &mut Sections, line: &mut Cursor) -> Result {
    line.list(|line| {
        let value = integer(line.clone().word().text).ok_or_else(|| line.expected("a number of up to 128 bits"))?;
        sections.emit(&value.to_le_bytes(), line.word().span)
    })
}

pub(crate) fn floats(program: &mut Program, reader: &mut Reader, line: &mut Cursor, format: Float) -> Result {
    line.list(|line| {
        let start = line.start();
        // A plain number is rounded straight from its digits.
        let mut ahead = line.clone();
        let plain = float(&mut ahead, format).ok();
        let (bits, text) = match plain {
            Some(bits) if matches!(ahead.clone().peek(), None | Some(b',')) => {
                *line = ahead;
                (bits, show(&line.text[start..line.at]))
            }
            _ => {
                let value = computed_float(program, reader, line)?;
                // LLVM takes only a plain number here. One that is too large keeps its digits for the test below.
                let single = value as f32;
                let is_single = format == Float::Single && single.is_finite();
                let text = if is_single { format!("{single:?}") } else { format!("{value:?}").to_lowercase() };
                program.foreign.add(line.since(start), Substitute::Text(text.clone()));
                (float(&mut Cursor { text: text.as_bytes(), at: 0 }, format)?, text.into())
            }
        };
        let is_infinite = if format == Float::Double {
            f64::from_bits(bits).is_infinite()
        } else {
            f32::from_bits(bits as u32).is_infinite()
        };
        if is_infinite && !text.to_lowercase().contains("inf") {
            let problem =
                Problem::new(start..line.at, format!("this is too large for a float of {} bits", format.size() * 8));
            let written = String::from_utf8_lossy(&line.text[start..line.at]);
            let magnitude = written.trim().trim_start_matches(['-', '+']);
            return Err(problem.with_hint(gcn_isa::Hint::respell("write `inf` for infinity", magnitude, &["inf"])));
        }
        program.sections.emit(&bits.to_le_bytes()[..format.size().into()], start..line.at)
    })
}

fn computed_float(program: &mut Program, reader: &mut Reader, line: &mut Cursor) -> Result<f64> {
    let start = line.start();
    program.quotient = Quotient::None;
    program.knows_infinity = true;
    let number = program.number(line);
    program.knows_infinity = false;
    let number = number?;
    let span = line.since(start);
    let value = program.real(number, span.clone())?;
    if let Number::Deferred(formula) = number {
        program.quotient = program.quotient.max(program.quotient_of(formula));
    }
    if program.quotient.is_cut() {
        let place = reader.input.place(span.clone());
        let problem = program.quotient.problem(line.text, span);
        reader.add_flag(Flag { rule: RuleName::CONSTANT_VALUE, place, problem, is_in_block: false });
    }
    Ok(value)
}

pub(crate) fn strings(sections: &mut Sections, line: &mut Cursor, terminator: &[u8]) -> Result {
    line.list(|line| {
        let start = line.start();
        let mut bytes = line.string()?;
        while terminator.is_empty() && line.peek() == Some(b'"') {
            bytes.extend(line.string()?);
        }
        bytes.extend(terminator);
        sections.emit(&bytes, line.since(start))
    })
}

pub(crate) fn base64(sections: &mut Sections, line: &mut Cursor) -> Result {
    line.list(|line| {
        let text = line.quoted()?;
        let bytes = BASE64_STANDARD.decode(text.text).map_err(|_| text.problem("this is not padded Base64"))?;
        sections.emit(&bytes, text.span)
    })
}

/// Debug information measures code in LEB128. Where code may still be inserted, that must wait for the layout.
fn measure(program: &mut Program, line: &mut Cursor, may_edit: bool) -> Result<(Value, Span)> {
    let start = line.start();
    if may_edit { Ok((program.expression(line)?, start..line.at)) } else { program.early_value(line) }
}

pub(crate) fn variable_integers(
    program: &mut Program,
    input: &mut Input,
    line: &mut Cursor,
    signed: bool,
    may_edit: bool,
) -> Result {
    line.list(|line| match measure(program, line, may_edit)? {
        (Value::Known(value), span) => program.sections.emit(&leb128(value, signed, 0), span),
        (Value::Deferred(value), span) => {
            program.sections.require_bytes(span.clone())?;
            let place = input.place(span);
            program.sections.add_gap(GapKind::Leb128 { value, signed }, Filler::ZEROS, place);
            Ok(())
        }
    })
}

pub(crate) fn include_binary(program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
    let written = line.clone().string()?;
    let (path, mut bytes) = input.read_named_file(line)?;
    input.spend(bytes.len() as u64 / 16);
    if line.eat(b',') && line.peek() != Some(b',') {
        bytes = &bytes[program.constant_in(line, "the offset in the file", 0..=bytes.len())?..];
    }
    if line.eat(b',') {
        bytes = &bytes[..program.constant_in(line, "the count", 0..=i64::MAX as usize)?.min(bytes.len())];
    }
    // llvm-mc would not know the folder in which the file was found.
    if program.foreign.is_kept() && path.as_bytes() != written {
        program.foreign.add(0..line.text.len(), Substitute::Text(format!(".ascii \"{}\"", escaped(bytes))));
    }
    program.sections.emit(bytes, line.whole())
}

/// `.reloc OFFSET, TYPE[, VALUE]`
pub(crate) fn relocation(program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result {
    let at = match program.expression(line)? {
        Value::Known(offset) => {
            let start = Point::start(program.sections.here().section);
            let start = program.symbols.mark(start);
            let start = program.refer_to(start, None);
            program.formulas.plus(start, offset)
        }
        Value::Deferred(at) => at,
    };
    line.expect(b',')?;
    let name = line.name("a relocation type")?;
    let kind = match name.text {
        b"BFD_RELOC_NONE" => Some(RelocationKind::NONE),
        b"BFD_RELOC_32" => Some(RelocationKind::ABS32),
        b"BFD_RELOC_64" => Some(RelocationKind::ABS64),
        text => RelocationKind::from_name(&show(text)),
    };
    let known = (0..).map(RelocationKind).take(32).filter_map(RelocationKind::name);
    let kind = kind.ok_or_else(|| name.unknown("relocation type", known))?;
    let value = if line.eat(b',') { program.expression(line)? } else { Value::Known(0) };
    let value = program.formulas.of(value);
    let place = input.place(line.whole());
    program.sections.add_fixup(Fixup {
        point: program.sections.here(),
        field: Field::Relocation(kind, at),
        value,
        place,
    });
    Ok(())
}
