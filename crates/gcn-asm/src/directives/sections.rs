//! Choosing the section that bytes go to.

use crate::input::Input;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::sections::{Section, SectionKey, Sections};
use crate::text::{Cursor, Name, integer, is_space, quoted_name, show};
use gcn_object::{CodeObjectVersion, SectionFlags, SectionId, SectionKind};

const FLAG_WORDS: [(&str, SectionFlags); 5] = [
    ("alloc", SectionFlags::ALLOC),
    ("write", SectionFlags::WRITE),
    ("execinstr", SectionFlags::EXECUTE),
    ("tls", SectionFlags::TLS),
    ("exclude", SectionFlags::EXCLUDE),
];

/// What an empty section takes of the output limit.
const SECTION_COST: u64 = 512;

pub(crate) fn standard_section(program: &mut Program, line: &mut Cursor, name: &'static [u8]) -> Result {
    let id = program.sections.standard(name);
    subsection(program, line, id)
}

pub(crate) fn hsa_section(program: &mut Program, line: &mut Cursor, name: &'static [u8]) -> Result {
    program.target.require_v1(line)?;
    standard_section(program, line, name)
}

pub(crate) fn subsection(program: &mut Program, line: &mut Cursor, id: SectionId) -> Result {
    let number = if line.at_end() { 0 } else { subsection_number(program, line)? };
    program.sections.switch_to((id, number));
    Ok(())
}

fn subsection_number(program: &mut Program, line: &mut Cursor) -> Result<u32> {
    program.constant_in(line, "the subsection", 0..=i32::MAX as u32)
}

pub(crate) fn previous_section(sections: &mut Sections, line: &mut Cursor) -> Result {
    let previous = sections.previous().ok_or_else(|| Problem::new(line.whole(), "there is no previous section"))?;
    sections.switch_to(previous);
    Ok(())
}

/// `.section NAME[, SUBSECTION][, FLAGS[, @TYPE[, ENTRY_SIZE][, LINKED][, GROUP[, comdat]][, unique, N]]]`
pub(crate) fn section<'a>(program: &mut Program<'a>, input: &mut Input<'a>, line: &mut Cursor) -> Result {
    let name = match section_name(input, line)? {
        b".hsatext" if program.target.choose_legacy(CodeObjectVersion::V1) == CodeObjectVersion::V1 => {
            program.sections.switch_to((Sections::TEXT, 0));
            line.rest();
            return Ok(());
        }
        name => name,
    };
    let mut section = Section::named(SectionKey { name, ..SectionKey::default() });
    let has_subsection =
        line.peek() == Some(b',') && matches!(line.text[line.at + 1..].trim_ascii_start(), [b'0'..=b'9', ..]);
    let subsection = if has_subsection && line.eat(b',') { subsection_number(program, line)? } else { 0 };
    let is_described = line.eat(b',') && attributes(program, input, line, &mut section)?;
    let Some(id) = program.sections.find(&section.key) else {
        program.sections.grow(SECTION_COST, line.whole())?;
        let id = program.sections.add(section);
        program.sections.switch_to((id, subsection));
        return Ok(());
    };
    program.sections.switch_to((id, subsection));
    let shape = |section: &Section| (section.kind, section.flags, section.entry_size);
    if is_described && shape(&section) != shape(&program.sections[id]) {
        let message = format!("the section `{}` already has other flags, type or entry size", show(name));
        return Err(Problem::new(line.whole(), message).with_hint("name it alone to go back to it"));
    }
    Ok(())
}

/// The statement that goes back to a section of code. Its name alone would make another, if it has a group or a number.
pub(crate) fn statement_for(section: &Section) -> String {
    let SectionKey { name, group, linked_to, unique } = section.key;
    let mut text = format!(".section {}", quoted_name(name));
    if group.is_none() && linked_to.is_none() && unique.is_none() {
        return text;
    }
    text += &format!(", \"{}\", @progbits", section.flags.bits());
    if section.flags.contains(SectionFlags::MERGE) {
        text += &format!(", {}", section.entry_size);
    }
    if section.flags.contains(SectionFlags::LINK_ORDER) {
        text += &format!(", {}", linked_to.map_or("0".to_owned(), quoted_name));
    }
    if let Some(group) = group {
        text += &format!(", {}{}", quoted_name(group), if section.comdat { ", comdat" } else { "" });
    }
    if let Some(number) = unique {
        text += &format!(", unique, {number}");
    }
    text
}

fn section_name<'a>(input: &Input<'a>, line: &mut Cursor) -> Result<&'a [u8]> {
    if line.peek() == Some(b'"') {
        return Ok(input.arena().alloc_slice_copy(&line.name("a name")?.unescaped()));
    }
    match line.take_while(|byte| !matches!(byte, b',' | 0) && !is_space(byte)) {
        [] => Err(line.expected("a name")),
        name => Ok(input.arena().alloc_slice_copy(name)),
    }
}

/// Returns whether they say anything.
fn attributes<'a>(
    program: &mut Program<'a>,
    input: &mut Input<'a>,
    line: &mut Cursor,
    section: &mut Section<'a>,
) -> Result<bool> {
    let (flags, joins_group) = flags(line)?;
    section.flags |= flags;
    let current = program.sections.current();
    if joins_group && current.key.group.is_some() {
        (section.key.group, section.comdat) = (current.key.group, current.comdat);
        section.flags |= SectionFlags::GROUP;
    }
    let has_kind = line.eat(b',');
    if has_kind {
        section.kind = kind(line, section.flags)?;
    }
    let introduce =
        |line: &mut Cursor, what| if has_kind && line.eat(b',') { Ok(()) } else { Err(line.expected(what)) };
    let mut ahead = line.clone();
    if flags.contains(SectionFlags::MERGE)
        || !flags.intersects(SectionFlags::GROUP | SectionFlags::LINK_ORDER)
            && ahead.eat(b',')
            && ahead.peek().is_some_and(|byte| byte.is_ascii_digit())
    {
        introduce(line, "a type and an entry size")?;
        section.entry_size = program.constant_in(line, "the entry size", 0..=u32::MAX)?.into();
    }
    if flags.contains(SectionFlags::LINK_ORDER) {
        introduce(line, "a type and the symbol that the section is linked to")?;
        if !line.eat(b'0') {
            let name = line.name("a symbol")?;
            let id = program.symbols.intern(&name.unescaped());
            section.key.linked_to = Some(program.symbols[id].name);
            section.linked_to = Some((id, input.place(name.span)));
        }
    }
    if flags.contains(SectionFlags::GROUP) {
        introduce(line, "a type and a group name")?;
        section.key.group = Some(section_name(input, line)?);
        section.comdat = eat_keyword(line, b"comdat");
    }
    if eat_keyword(line, b"unique") {
        line.expect(b',')?;
        section.key.unique = Some(program.constant(line)?);
    }
    Ok(has_kind || !flags.is_empty())
}

/// An `NT_VERSION` note, whose name is the text.
pub(crate) fn version_note(sections: &mut Sections, line: &mut Cursor) -> Result {
    let text = line.string()?;
    let header = [text.len() as u32 + 1, 0, 1].map(u32::to_le_bytes);
    let id = sections.standard(b".note");
    sections.within(id, |sections| {
        sections.emit(&[header.as_flattened(), &text, b"\0"].concat(), line.whole())?;
        sections.pad_with_zeros(4, line.whole())
    })
}

pub(crate) fn ident(sections: &mut Sections, line: &mut Cursor) -> Result {
    let text = line.string()?;
    let id = sections.add(Section::strings(SectionKey { name: b".comment", ..SectionKey::default() }));
    let opening: &[u8] = if sections[id].bytes.is_empty() { b"\0" } else { b"" };
    sections.within(id, |sections| sections.emit(&[opening, &text, b"\0"].concat(), line.whole()))
}

fn eat_keyword(line: &mut Cursor, keyword: &[u8]) -> bool {
    let mut ahead = line.clone();
    let found = ahead.eat(b',') && ahead.word().text == keyword;
    if found {
        *line = ahead;
    }
    found
}

/// `"awx"`, a number in quotes, or `#alloc, #write`. Also tells whether `?` asks for the current section's group.
fn flags(line: &mut Cursor) -> Result<(SectionFlags, bool)> {
    let mut flags = SectionFlags::empty();
    if line.eat(b'#') {
        loop {
            flags |= line.word().choose("section flag", &FLAG_WORDS)?;
            let mut ahead = line.clone();
            if !(ahead.eat(b',') && ahead.eat(b'#')) {
                return Ok((flags, false));
            }
            *line = ahead;
        }
    }
    let letters = line.quoted()?;
    if let Some(bits) = integer(letters.text).and_then(|bits| u64::try_from(bits).ok()) {
        return Ok((SectionFlags::from_bits_retain(bits), false));
    }
    for (at, letter) in (letters.span.start + 1..).zip(letters.text).filter(|&(_, &letter)| letter != b'?') {
        let Some(&(_, flag)) = SectionFlags::LETTERS.iter().find(|(known, _)| known == letter) else {
            let unknown = Name { text: std::slice::from_ref(letter), span: at..at + 1 }.unknown("section flag", []);
            return Err(unknown.with_hint(format!("the flags are `{}`", show(&SectionFlags::LETTERS.map(|row| row.0)))));
        };
        flags |= flag;
    }
    Ok((flags, letters.text.contains(&b'?')))
}

fn kind(line: &mut Cursor, flags: SectionFlags) -> Result<SectionKind> {
    let name = match line.peek() {
        Some(b'"') => line.quoted()?,
        _ if line.eat(b'@') || line.eat(b'%') => line.word(),
        _ => return Err(line.expected("a type such as `@progbits`")),
    };
    let Some(kind) = integer(name.text).and_then(|number| u32::try_from(number).ok()).map(SectionKind) else {
        return name.choose("section type", &SectionKind::NAMES);
    };
    if gcn_object::Section::new(name.text, kind, flags).is_derived() {
        return Err(name.problem("sections of this type are made by the assembler"));
    }
    Ok(kind)
}
