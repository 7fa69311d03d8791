//! The names of registers: `v5`, `s[4:7]`, `[v1, v2]`, `v3.h`, `vcc`.

use crate::operands::matcher::Matcher;
use crate::operands::printer::Printer;
use crate::operands::register::{
    EXEC, FEWEST_SGPRS, File, Half, NAMED, Register, TRAP_TEMPORARIES_END, VCC, VECTOR_COUNT, first_trap_temporary,
    half_suffix, numbered_file, single_index,
};
use crate::table::SymbolSet;
use crate::table::schema::Class;
use crate::target::{Dialect, Feature, Target};
use crate::text::cursor::small_number;
use crate::text::problem::{Mismatch, Parse, Problem, Reason};

/// The commonest registers, read in a few steps: `v5`, `s[4:7]`, `v[a+1]`, `vcc`, `exec` and their low halves.
/// `parse` reads them all.
#[inline(always)]
pub fn parse_plain(matcher: &mut Matcher) -> Option<Register> {
    let text = matcher.cursor.rest();
    let (class, first, last, rest) = match text {
        [b'v', b'c', b'c', b'_', b'l', b'o', rest @ ..] => (Class::VCC, VCC, VCC, rest),
        [b'e', b'x', b'e', b'c', b'_', b'l', b'o', rest @ ..] => (Class::EXEC, EXEC, EXEC, rest),
        [b'v', b'c', b'c', rest @ ..] => (Class::VCC, VCC, VCC + 1, rest),
        [b'e', b'x', b'e', b'c', rest @ ..] => (Class::EXEC, EXEC, EXEC + 1, rest),
        [letter @ (b'v' | b's'), index @ ..] => {
            let (first, last, rest) = match index {
                [b'[', range @ ..] => plain_range(range).or_else(|| computed_range(matcher))?,
                _ => small_number(index).map(|(number, rest)| (number, number, rest))?,
            };
            let (class, size) = if *letter == b'v' { (Class::VGPR, VECTOR_COUNT) } else { (Class::SGPR, FEWEST_SGPRS) };
            (last < size && last.checked_sub(first)? < 32).then_some((class, first, last, rest))?
        }
        _ => return None,
    };
    if !matches!(rest, [] | [b',' | b' ', ..]) {
        return None;
    }
    matcher.cursor.advance(text.len() - rest.len());
    match class {
        Class::VGPR => matcher.registers.vgprs = matcher.registers.vgprs.max(last + 1),
        Class::SGPR => matcher.registers.sgprs = matcher.registers.sgprs.max(last + 1),
        _ => {}
    }
    Some(Register { class, number: first, count: (last - first + 1) as u8, half: None })
}

/// The first and the last index in the brackets of `v[`, and the text after those. By hand, they are mostly sums.
#[inline(never)]
fn computed_range<'a>(matcher: &mut Matcher<'a>) -> Option<(u16, u16, &'a [u8])> {
    let line = matcher.cursor.line;
    let (first, end) = matcher.expressions.quick_integer(line, matcher.cursor.at + "v[".len())?;
    let (last, end) = match line.get(end) {
        Some(b':') => matcher.expressions.quick_integer(line, end + 1)?,
        _ => (first, end),
    };
    Some((first.try_into().ok()?, last.try_into().ok()?, line[end..].strip_prefix(b"]")?))
}

#[inline(always)]
fn plain_range(range: &[u8]) -> Option<(u16, u16, &[u8])> {
    let (first, rest) = small_number(range)?;
    let (last, rest) = small_number(rest.strip_prefix(b":")?)?;
    Some((first, last, rest.strip_prefix(b"]")?))
}

/// The register that stands here, if one does.
pub fn parse(matcher: &mut Matcher) -> Parse<Option<Register>> {
    match numbered_file(&matcher.cursor) {
        Some((file, length)) => parse_numbered(matcher, file, length),
        None if matcher.cursor.peek() == b'[' => parse_list(matcher).map(Some),
        None if matcher.cursor.peek().is_ascii_lowercase() => parse_named(matcher),
        None => Ok(None),
    }
}

#[inline]
fn parse_numbered(matcher: &mut Matcher, file: File, prefix: usize) -> Parse<Option<Register>> {
    let start = matcher.cursor.at;
    let (first, last, half) = if matcher.cursor.ahead(prefix).is_ascii_digit() {
        let Some((index, half, length)) = single_index(&matcher.cursor, prefix) else { return Ok(None) };
        matcher.cursor.advance(length);
        (index.into(), index.into(), half)
    } else {
        matcher.cursor = matcher.cursor.after(prefix).after(1);
        let first = matcher.integer()?;
        let last = if matcher.cursor.eat(b':') { matcher.integer()? } else { first };
        let half = half_suffix(&matcher.cursor, 1).filter(|_| matcher.cursor.peek() == b']');
        matcher.cursor.expect(b']')?;
        if half.is_some() {
            matcher.cursor.advance(2);
        }
        (first, last, half)
    };
    let processor = matcher.operation.processor();
    let (class, base, size) = match file {
        File::Vgpr => (Class::VGPR, 0, VECTOR_COUNT),
        File::Agpr => (Class::AGPR, 0, if processor.has(Feature::Mai) { VECTOR_COUNT } else { 0 }),
        File::Sgpr => (Class::SGPR, 0, processor.sgpr_count() as u16),
        File::TrapTemporary => {
            let base = first_trap_temporary(processor);
            (Class::SGPR, base, TRAP_TEMPORARIES_END - base)
        }
    };
    // From gfx1250 on, a range may run on into the next 256 VGPRs.
    let end_limit = if file == File::Vgpr { i64::MAX } else { size.into() };
    if !(0..size.into()).contains(&first) || !(first..end_limit.min(first + 32)).contains(&last) {
        return Err(bad_index(matcher, start, prefix, size, first, last));
    }
    let used = match file {
        File::Vgpr => &mut matcher.registers.vgprs,
        File::Agpr => &mut matcher.registers.agprs,
        File::Sgpr => &mut matcher.registers.sgprs,
        File::TrapTemporary => &mut 0,
    };
    *used = (*used).max(last as u16 + 1);
    Ok(Some(Register { class, number: base + first as u16, count: (last - first + 1) as u8, half }))
}

#[cold]
fn bad_index(matcher: &Matcher, start: usize, prefix: usize, size: u16, first: i64, last: i64) -> Mismatch {
    let name = String::from_utf8_lossy(&matcher.cursor.line[start..start + prefix]);
    let processor = matcher.operation.processor();
    let exists = |index: i64| (0..size.into()).contains(&index);
    let message = match [first, last].into_iter().find(|&index| !exists(index)) {
        _ if size == 0 => format!("{processor} has no accumulation registers"),
        Some(index) => format!("there is no {name}{index}; {processor} has {name}0 to {name}{}", size - 1),
        None if last < first => format!("the range {name}[{first}:{last}] runs backwards"),
        None => format!("the range {name}[{first}:{last}] has more than 32 registers"),
    };
    Mismatch::formatted(matcher.cursor.since(start), message)
}

fn is_dropped(target: Target, number: u64) -> bool {
    target.dialect == Dialect::Llvm24 && SymbolSet::DroppedSource.name(target.processor(), number).is_some()
}

fn parse_named(matcher: &mut Matcher) -> Parse<Option<Register>> {
    let word = matcher.cursor.word();
    for (set, count) in NAMED {
        if let Some(number) = set.value(matcher.operation.processor(), word) {
            let span = matcher.cursor.token();
            matcher.cursor.advance(word.len());
            if is_dropped(matcher.operation.target, number) {
                return Err(Problem::dropped(span, word, matcher.operation.processor()).into());
            }
            return Ok(Some(Register::named(number as u16, count)));
        }
    }
    let Some(&(set, _)) = NAMED.iter().find(|(set, _)| set.is_on_any_processor(word)) else { return Ok(None) };
    let span = matcher.cursor.token();
    matcher.cursor.advance(word.len());
    Err(Mismatch { span, reason: Reason::UnknownSymbol(set) })
}

/// `[s4, s5]` is `s[4:5]`, and `[vcc_lo, vcc_hi]` is `vcc`.
fn parse_list(matcher: &mut Matcher) -> Parse<Register> {
    matcher.cursor.advance(1);
    let mut list = parse_list_element(matcher)?;
    while matcher.cursor.eat(b',') {
        let start = matcher.cursor.at;
        let next = parse_list_element(matcher)?;
        if next.class != if list.class == Class::VCC { Class::SGPR } else { list.class }
            || next.number != list.number + u16::from(list.count)
            || next.count != 1
        {
            return Err(Mismatch::new(matcher.cursor.since(start), "the registers of a list must follow one another"));
        }
        list.count = list.count.saturating_add(1);
    }
    matcher.cursor.expect(b']')?;
    Ok(list)
}

fn parse_list_element(matcher: &mut Matcher) -> Parse<Register> {
    let span = matcher.cursor.operand();
    let register = if matcher.cursor.peek() == b'[' { None } else { parse(matcher)? };
    let single = register.filter(|register| register.count <= 1 && register.half.is_none());
    single.ok_or_else(|| Mismatch::new(span, "expected a single 32-bit register"))
}

/// `v5` or `v[4:7]`.
#[inline]
pub fn print_numbered(printer: &mut Printer, letter: u8, first: u16, count: u8) {
    if count > 1 {
        printer.small_number([letter, b'['], first);
        printer.small_number([b':'], first + u16::from(count) - 1);
        printer.byte(b']');
    } else {
        printer.small_number([letter], first);
    }
}

pub fn print(printer: &mut Printer, register: Register) {
    let (processor, Register { number, count, .. }) = (printer.operation.processor(), register);
    let first_temporary = first_trap_temporary(processor);
    match register.class {
        Class::VGPR => print_numbered(printer, b'v', number, count),
        Class::AGPR => print_numbered(printer, b'a', number, count),
        Class::VCC if count == 2 => printer.text("vcc"),
        Class::EXEC if count == 2 => printer.text("exec"),
        _ if u32::from(number) < processor.sgpr_count() => print_numbered(printer, b's', number, count),
        _ if (first_temporary..TRAP_TEMPORARIES_END).contains(&number) => {
            printer.text("ttm");
            print_numbered(printer, b'p', number - first_temporary, count);
        }
        _ => {
            let set = NAMED.iter().find(|(_, words)| *words == count);
            printer.text(set.and_then(|(set, _)| set.name(processor, number.into())).unwrap_or("?"));
        }
    }
    match register.half {
        Some(Half::Low) => printer.text(".l"),
        Some(Half::High) => printer.text(".h"),
        None => {}
    }
}
