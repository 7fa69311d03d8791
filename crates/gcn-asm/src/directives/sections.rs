//! Choosing the section that bytes go to.

use super::{unmatched, whole};
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Name, is_space, show};
use crate::expression::integer;
use crate::sections::{Filler, GapKind, Section, SectionKey, Sections};
use gcn_isa::Problem;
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

/// A section and a subsection of it.
type Destination = (SectionId, u32);

#[derive(Default)]
pub(crate) struct SectionStack {
    previous: Option<Destination>,
    /// The current and the previous section at each `.pushsection`.
    pushed: Vec<(Destination, Option<Destination>)>,
}

impl<'a> Assembler<'a> {
    fn destination(&mut self) -> Destination {
        (self.program.sections.current, self.program.sections.current().subsection())
    }

    fn switch_to(&mut self, (id, subsection): Destination) {
        self.section_stack.previous = Some(self.destination());
        self.program.sections.current = id;
        if self.destination() != (id, subsection) {
            self.add_gap(GapKind::Subsection, Filler::ZEROS, self.input.origin.position.into());
            if let Some(gap) = self.program.sections.current().gaps.last_mut() {
                gap.subsection = subsection;
            }
        }
    }

    /// Runs `write` with `id` as the current section.
    pub(super) fn in_section(&mut self, id: SectionId, write: impl FnOnce(&mut Self) -> Result) -> Result {
        let outer = std::mem::replace(&mut self.program.sections.current, id);
        let outcome = write(self);
        self.program.sections.current = outer;
        outcome
    }

    pub(super) fn standard_section(&mut self, line: &mut Cursor, name: &'static [u8]) -> Result {
        let id = self.program.sections.standard(name);
        self.subsection(line, id)
    }

    pub(super) fn hsa_section(&mut self, line: &mut Cursor, name: &'static [u8]) -> Result {
        self.require_v1(line)?;
        self.standard_section(line, name)
    }

    pub(super) fn subsection(&mut self, line: &mut Cursor, id: SectionId) -> Result {
        let number = if line.at_end() { 0 } else { self.subsection_number(line)? };
        self.switch_to((id, number));
        Ok(())
    }

    fn subsection_number(&mut self, line: &mut Cursor) -> Result<u32> {
        self.program.constant_in(line, "the subsection", 0..=i32::MAX as u32)
    }

    pub(super) fn push_section(&mut self, line: &mut Cursor) -> Result {
        let current = self.destination();
        self.section_stack.pushed.push((current, self.section_stack.previous));
        self.section(line)
    }

    pub(super) fn pop_section(&mut self, line: &mut Cursor) -> Result {
        let (current, previous) = self.section_stack.pushed.pop().ok_or_else(|| unmatched(line, ".pushsection"))?;
        self.switch_to(current);
        self.section_stack.previous = previous;
        Ok(())
    }

    pub(super) fn previous_section(&mut self, line: &mut Cursor) -> Result {
        let previous = self.section_stack.previous;
        self.switch_to(previous.ok_or_else(|| Problem::new(whole(line), "there is no previous section"))?);
        Ok(())
    }

    /// `.section NAME[, SUBSECTION][, FLAGS[, @TYPE[, ENTRY_SIZE][, LINKED][, GROUP[, comdat]][, unique, N]]]`
    pub(super) fn section(&mut self, line: &mut Cursor) -> Result {
        let name = match self.section_name(line)? {
            b".hsatext" if self.facts.choose_legacy(CodeObjectVersion::V1) == CodeObjectVersion::V1 => {
                self.encoder = None;
                self.switch_to((Sections::TEXT, 0));
                line.rest();
                return Ok(());
            }
            name => name,
        };
        let mut section = Section::named(SectionKey { name, ..SectionKey::default() });
        let has_subsection =
            line.peek() == Some(b',') && matches!(line.text[line.at + 1..].trim_ascii_start(), [b'0'..=b'9', ..]);
        let subsection = if has_subsection && line.eat(b',') { self.subsection_number(line)? } else { 0 };
        let is_described = line.eat(b',') && self.attributes(line, &mut section)?;
        let Some(id) = self.program.sections.find(&section.key) else {
            self.grow(SECTION_COST, whole(line))?;
            let id = self.program.sections.add(section);
            self.switch_to((id, subsection));
            return Ok(());
        };
        self.switch_to((id, subsection));
        let shape = |section: &Section| (section.kind, section.flags, section.entry_size);
        if is_described && shape(&section) != shape(&self.program.sections[id]) {
            let message = format!("the section `{}` already has other flags, type or entry size", show(name));
            return Err(Problem::new(whole(line), message).with_hint("name it alone to go back to it"));
        }
        Ok(())
    }

    fn section_name(&mut self, line: &mut Cursor) -> Result<&'a [u8]> {
        if line.peek() == Some(b'"') {
            return Ok(self.arena.alloc_slice_copy(&line.name("a name")?.unescaped()));
        }
        match line.take_while(|byte| !matches!(byte, b',' | 0) && !is_space(byte)) {
            [] => Err(line.expected("a name")),
            name => Ok(self.arena.alloc_slice_copy(name)),
        }
    }

    /// Returns whether they say anything.
    fn attributes(&mut self, line: &mut Cursor, section: &mut Section<'a>) -> Result<bool> {
        let (flags, joins_group) = flags(line)?;
        section.flags |= flags;
        let current = self.program.sections.current();
        if joins_group && current.key.group.is_some() {
            (section.key.group, section.comdat) = (current.key.group, current.comdat);
            section.flags |= SectionFlags::GROUP;
        }
        let has_kind = line.eat(b',');
        if has_kind {
            section.kind = kind(line)?;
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
            section.entry_size = self.program.constant_in(line, "the entry size", 0..=u32::MAX)?.into();
        }
        if flags.contains(SectionFlags::LINK_ORDER) {
            introduce(line, "a type and the symbol that the section is linked to")?;
            if !line.eat(b'0') {
                let name = line.name("a symbol")?;
                let id = self.program.symbols.intern(&name.unescaped());
                section.key.linked_to = Some(self.program.symbols[id].name);
                section.linked_to = Some((id, self.input.place(name.span)));
            }
        }
        if flags.contains(SectionFlags::GROUP) {
            introduce(line, "a type and a group name")?;
            section.key.group = Some(self.section_name(line)?);
            section.comdat = eat_keyword(line, b"comdat");
        }
        if eat_keyword(line, b"unique") {
            line.expect(b',')?;
            section.key.unique = Some(self.program.constant(line)?);
        }
        Ok(has_kind || !flags.is_empty())
    }

    /// An `NT_VERSION` note, whose name is the text.
    pub(super) fn version_note(&mut self, line: &mut Cursor) -> Result {
        let text = line.string()?;
        let header = [text.len() as u32 + 1, 0, 1].map(u32::to_le_bytes);
        let id = self.program.sections.standard(b".note");
        self.in_section(id, |asm| {
            asm.emit(&[header.as_flattened(), &text, b"\0"].concat(), whole(line))?;
            asm.pad_with_zeros(4, whole(line))
        })
    }

    pub(super) fn ident(&mut self, line: &mut Cursor) -> Result {
        let text = line.string()?;
        let id = self.program.sections.add(Section::strings(SectionKey { name: b".comment", ..SectionKey::default() }));
        let opening: &[u8] = if self.program.sections[id].bytes.is_empty() { b"\0" } else { b"" };
        self.in_section(id, |asm| asm.emit(&[opening, &text, b"\0"].concat(), whole(line)))
    }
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

fn kind(line: &mut Cursor) -> Result<SectionKind> {
    let name = match line.peek() {
        Some(b'"') => line.quoted()?,
        _ if line.eat(b'@') || line.eat(b'%') => line.word(),
        _ => return Err(line.expected("a type such as `@progbits`")),
    };
    let Some(kind) = integer(name.text).and_then(|number| u32::try_from(number).ok()).map(SectionKind) else {
        return name.choose("section type", &SectionKind::NAMES);
    };
    if gcn_object::Section::new(name.text, kind, SectionFlags::empty()).is_derived() {
        return Err(name.problem("sections of this type are made by the assembler"));
    }
    Ok(kind)
}
