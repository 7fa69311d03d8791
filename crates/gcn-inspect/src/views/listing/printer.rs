//! The lines of a disassembly.

use super::colour::{self, Style};
use super::jumps::Arrows;
use super::repeats::{Repeats, Words};
use crate::Options;
use crate::code_object::CodeObject;
use crate::code_object::banks::Selection;
use crate::code_object::labels::BranchLabels;
use crate::code_object::lines::{LineTable, Position};
use crate::text::{dotted, hex_word, printable, put, put_hex, shown, signed_hex};
use crate::views::tables::relocation_value;
use gcn_flow::{Address, Content, Kernel, Label, Piece, Placed};
use gcn_hsa::RecordForm;
use gcn_isa::{Decoder, Target, Unit};
use gcn_object::{Relocation, Section, SectionId};
use std::borrow::Cow;
use std::ops::Range;

/// The columns that an instruction's text is padded to.
const TEXT_WIDTH: usize = 59;
/// Where a line without colour or arrows has the low eight digits of its address, if its text fits those columns.
const ADDRESS_COLUMN: usize = "\t".len() + TEXT_WIDTH + "// 0000".len();
/// Bytes of listing for a byte of code, to size the buffer.
const EXPANSION: usize = 22;

/// The convention that a piece is read by. It is settled at the first instruction that follows another.
#[derive(Clone, Copy)]
struct Convention {
    target: Target,
    is_settled: bool,
}

pub(super) struct Printer<'c> {
    owner: &'c CodeObject<'c>,
    options: &'c Options<'c>,
    pieces: &'c [Piece<'c>],
    id: SectionId,
    section: &'c Section<'c>,
    /// Those that are yet to be shown.
    relocations: &'c [Relocation],
    lines: Option<&'c LineTable>,
    labels: Option<&'c BranchLabels>,
    last_position: Option<Position>,
    arrows: Option<Arrows>,
    repeats: &'c mut Repeats,
    out: Vec<u8>,
}

impl<'c> Printer<'c> {
    /// `pieces` are of one section, and there is at least one. `out` is memory to use again.
    pub fn new(
        owner: &'c CodeObject<'c>,
        options: &'c Options<'c>,
        lines: Option<&'c LineTable>,
        labels: Option<&'c BranchLabels>,
        pieces: &'c [Piece<'c>],
        repeats: &'c mut Repeats,
        mut out: Vec<u8>,
    ) -> Printer<'c> {
        let id = pieces[0].section;
        let section = owner.object.section(id);
        let arrows = options.listing.jumps.then(|| Arrows::new(section.bytes(), pieces));
        out.clear();
        out.reserve(pieces.iter().map(|piece| piece.range.len()).sum::<usize>() * EXPANSION);
        Printer {
            owner,
            options,
            pieces,
            id,
            section,
            relocations: &[],
            lines,
            labels,
            last_position: None,
            arrows,
            repeats,
            out,
        }
    }

    pub fn list(mut self, opens_section: bool) -> Vec<u8> {
        if opens_section {
            put!(&mut self.out, "\nDisassembly of section {}:\n", printable(&self.section.name));
        }
        for piece in self.pieces {
            self.heading(piece);
            if self.options.views.relocations {
                self.relocations = self.owner.relocations_from(piece.start());
            }
            match piece.content {
                Content::Code(target) => self.code(piece, target),
                Content::Data => self.data(piece),
                Content::Launch(kernel) => self.launch(piece, kernel),
            }
            self.relocations_before(piece.range.end);
        }
        self.out
    }

    fn address(&self, offset: usize) -> u64 {
        self.section.address.wrapping_add(offset as u64)
    }

    /// The address that starts a line, and what follows it.
    fn leading(&self, offset: u64, separator: &str) -> String {
        let address = self.section.address.wrapping_add(offset);
        if self.options.listing.hide_addresses { String::new() } else { format!("{address:016x}{separator}") }
    }

    fn styled(&mut self, style: Style, write: impl FnOnce(&mut Self)) {
        let colour = self.options.listing.colour;
        self.out.extend(if colour { style.start() } else { b"" });
        write(self);
        self.out.extend(if colour { colour::RESET } else { b"" });
    }

    fn heading(&mut self, piece: &Piece) {
        let asked_for = piece.labels.iter().find(|label| super::names(self.owner, label, self.options).is_some());
        let opens_section = || self.owner.label_before(piece.start()).is_none();
        let own = |label: &Label| (label.place.offset, &*self.owner.symbol(label).name);
        let last = piece.labels.last().map(own);
        let labels = if self.options.short_labels { None } else { self.labels };
        let made_up = labels.and_then(|labels| {
            let from = last.map_or(piece.range.start, |(offset, _)| offset as usize);
            let offset = labels.within(from..piece.range.start + 1, false).last()? as u64;
            Some((offset, labels.at(offset)?))
        });
        // Of the names at one address, llvm-objdump shows the last in the alphabet.
        let last = last.max(made_up.as_ref().map(|(offset, name)| (*offset, name.as_bytes())));
        let (name, offset) = match asked_for.map(own).or(last) {
            Some((offset, name)) => (name, offset),
            None if piece.range.start == 0
                || self.address(piece.range.start) == self.options.addresses.start && opens_section() =>
            {
                (&*self.section.name, 0)
            }
            None => return,
        };
        let name = shown(name, self.options.demangle);
        self.symbol_line(offset, &name);
        self.last_position = None;
        if self.options.listing.line_numbers && !piece.continues && self.position(piece.range.start).is_some() {
            let parentheses = if name.ends_with(')') { "" } else { "()" };
            self.comment(&format!("{name}{parentheses}:"));
        }
    }

    fn symbol_line(&mut self, offset: u64, name: &str) {
        let address = self.leading(offset, " ");
        self.out.push(b'\n');
        self.styled(Style::Label, |this| put!(&mut this.out, "{address}<{name}>:"));
        self.out.push(b'\n');
    }

    fn label_line(&mut self, offset: usize, name: &str) {
        if !self.options.short_labels {
            return self.symbol_line(offset as u64, name);
        }
        if let Some(arrows) = &self.arrows {
            arrows.draw_above(offset, self.options.listing.colour, &mut self.out);
        }
        self.styled(Style::Label, |this| put!(&mut this.out, "{name}:"));
        self.out.push(b'\n');
    }

    fn comment(&mut self, text: &str) {
        self.styled(Style::Source, |this| put!(&mut this.out, "; {text}"));
        self.out.push(b'\n');
    }

    fn code(&mut self, piece: &Piece, target: Target) {
        let mut start = piece.range.start;
        let mut convention = Convention { target, is_settled: false };
        if let Some(labels) = self.labels {
            // The heading stands for a label at the start.
            let is_short = self.options.short_labels;
            let first = start + usize::from(!is_short || !self.owner.labels_at(piece.start()).is_empty());
            for offset in labels.within(first..piece.range.end, is_short) {
                convention = self.run(piece, start..offset, convention);
                self.label_line(offset, &labels.at(offset as u64).unwrap_or_default());
                start = offset;
            }
        }
        self.run(piece, start..piece.range.end, convention);
    }

    /// Lists a part of a piece that has no label inside.
    fn run(
        &mut self,
        piece: &Piece,
        range: Range<usize>,
        Convention { mut target, mut is_settled }: Convention,
    ) -> Convention {
        let mut decoder = Decoder::new(target);
        let mut banks = Selection::of(target);
        let code = &self.section.bytes()[..range.end];
        self.repeats.switch_to(target);
        let is_plain = !self.options.listing.colour
            && !self.options.listing.hide_encodings
            && self.arrows.is_none()
            && banks.is_none();
        let may_repeat = is_plain && self.section.address.saturating_add(code.len() as u64) <= u32::MAX.into();
        let mut offset = range.start;
        while offset < code.len() {
            if code[offset] == 0 && !self.options.listing.zeros {
                let zeros = self.skippable_zeros(code, offset);
                if zeros > 0 {
                    self.out.extend(b"\t\t...\n");
                    offset += zeros;
                    continue;
                }
            }
            if self.lines.is_some() {
                self.source_line(offset);
            }
            let start = self.out.len();
            let words = if may_repeat { Words::at(&code[offset..]) } else { None };
            if let Some(words) = words
                && let Some(listed) = self.repeats.find(words)
            {
                self.out.extend_from_slice(&listed.line);
                hex_word(self.address(offset) as u32, &mut self.out[start + ADDRESS_COLUMN..][..8]);
                self.out.truncate(start + usize::from(listed.length));
                offset += words.size();
            } else {
                let placed = Placed::at(&decoder, code, offset);
                let dissents = placed.instruction.as_ref().is_some_and(|it| self.owner.dissents(target, it));
                if dissents && !std::mem::replace(&mut is_settled, true) {
                    target = self.owner.own_target(piece).unwrap_or(target);
                    decoder = Decoder::new(target);
                    self.repeats.switch_to(target);
                    continue;
                }
                self.instruction(&placed, &code[offset..placed.end()], banks.as_mut());
                if let Some(words) =
                    words.filter(|&words| !dissents && is_repeatable(&placed, words, &self.out[start..]))
                {
                    self.repeats.insert(words, &self.out[start..]);
                }
                offset = placed.end();
            }
            self.relocations_before(offset);
        }
        Convention { target, is_settled }
    }

    fn skippable_zeros(&self, code: &[u8], offset: usize) -> usize {
        let next_relocation = self.relocations.first().map_or(u64::MAX, |relocation| relocation.offset);
        let end = next_relocation.clamp(offset as u64, code.len() as u64) as usize;
        let zeros = code[offset..end].iter().take_while(|&&byte| byte == 0).count();
        if zeros >= 8 { zeros & !3 } else { 0 }
    }

    #[inline]
    fn instruction(&mut self, placed: &Placed, bytes: &[u8], banks: Option<&mut Selection>) {
        let Some(instruction) = &placed.instruction else { return self.undecodable(placed.offset, bytes) };
        let start = self.open_line(placed.offset);
        let mut unnamed_target = placed.branch_target().map(|target| self.branch_place(target));
        match unnamed_target.and_then(|place| self.operand(placed, place)) {
            Some(name) => {
                instruction.print_symbolic(&mut self.out, name.as_bytes());
                unnamed_target = None;
            }
            None => instruction.print(&mut self.out),
        }
        if let Some(banks) = banks {
            banks.annotate(instruction, &mut self.out, start);
        }
        self.close_line(start, placed.offset, bytes, unnamed_target);
    }

    #[cold]
    fn undecodable(&mut self, offset: usize, bytes: &[u8]) {
        for (offset, chunk) in (offset..).step_by(4).zip(bytes.chunks(4)) {
            let start = self.open_line(offset);
            put_data(&mut self.out, chunk);
            self.close_line(start, offset, chunk, None);
        }
    }

    fn branch_place(&self, target: i64) -> Address {
        self.owner.reach(self.id, target).unwrap_or(Address { section: self.id, offset: target as u64 })
    }

    /// The name for a branch's target. Of the file's own, llvm-objdump takes only a label without a type.
    fn operand(&self, branch: &Placed, place: Address) -> Option<Cow<'c, str>> {
        let short_labels = self.options.short_labels;
        let demangle = self.options.demangle;
        if short_labels {
            return self.labels?.operand(self.owner, self.id, branch, demangle);
        }
        let own = self.owner.untyped_label_at(place).map(|label| shown(&self.owner.symbol(label).name, demangle));
        own.or_else(|| self.labels?.at(branch.branch_target()? as u64).map(Cow::Owned))
    }

    /// Returns where the instruction's text will start.
    #[inline(always)]
    fn open_line(&mut self, offset: usize) -> usize {
        match &self.arrows {
            Some(arrows) => arrows.draw(offset, self.options.listing.colour, &mut self.out),
            None => self.out.push(b'\t'),
        }
        self.out.len()
    }

    #[inline(always)]
    fn close_line(&mut self, text_start: usize, offset: usize, bytes: &[u8], target: Option<Address>) {
        let padding = TEXT_WIDTH.saturating_sub(self.out.len() - text_start);
        let address = self.address(offset);
        if self.options.listing.colour || self.options.listing.hide_encodings {
            self.unusual_ending(text_start, padding, address, bytes, target.is_some());
        } else {
            put_encoding(&mut self.out, padding, address, bytes);
        }
        if let Some(place) = target {
            self.target_note(place);
        }
        self.out.push(b'\n');
    }

    #[inline(never)]
    fn unusual_ending(&mut self, text_start: usize, padding: usize, address: u64, bytes: &[u8], has_target: bool) {
        let listing = self.options.listing;
        if listing.colour {
            colour::highlight(&mut self.out, text_start);
        }
        self.styled(Style::Encoding, |this| match (listing.hide_encodings, listing.hide_addresses) {
            (false, _) => put_encoding(&mut this.out, padding, address, bytes),
            (true, false) => put_encoding(&mut this.out, padding, address, &[]),
            (true, true) if has_target => put!(&mut this.out, "{:padding$}//", ""),
            (true, true) => {}
        });
    }

    fn target_note(&mut self, place: Address) {
        let (name, base) = match self.owner.label_before(place) {
            Some(label) => (&self.owner.symbol(label).name, label.place.offset),
            None => (&self.owner.object.section(place.section).name, 0),
        };
        let name = shown(name, self.options.demangle);
        self.out.push(b' ');
        self.styled(Style::Label, |this| {
            this.out.push(b'<');
            this.out.extend_from_slice(name.as_bytes());
            if place.offset != base {
                this.out.extend_from_slice(b"+0x");
                put_hex(&mut this.out, place.offset - base);
            }
            this.out.push(b'>');
        });
    }

    #[inline(always)]
    fn relocations_before(&mut self, end: usize) {
        while let Some(relocation) = self.relocations.first().filter(|relocation| relocation.offset < end as u64) {
            self.relocation(relocation);
            self.relocations = &self.relocations[1..];
        }
    }

    #[inline(never)]
    fn relocation(&mut self, relocation: &Relocation) {
        let address = self.leading(relocation.offset, ":  ");
        let value = relocation_value(self.owner, &self.owner.object.symbols, relocation, self.options.demangle);
        put!(&mut self.out, "\t\t{address}{}\t{value}\n", self.owner.relocation_name(relocation.kind));
    }

    fn position(&self, offset: usize) -> Option<Position> {
        self.lines?.position(self.owner, Address::new(self.id, offset))
    }

    fn source_line(&mut self, offset: usize) {
        let position = self.position(offset);
        let is_new = std::mem::replace(&mut self.last_position, position) != position;
        let (Some(lines), Some(position), true) = (self.lines, position, is_new) else { return };
        if self.options.listing.line_numbers {
            self.comment(&format!("{}:{}", printable(lines.path(position).as_bytes()), position.line));
        }
        if let Some(text) = lines.text(position) {
            self.comment(text);
        }
    }

    fn data(&mut self, piece: &Piece) {
        for (offset, row) in piece.range.clone().step_by(8).zip(self.section.bytes()[piece.range.clone()].chunks(8)) {
            let address = self.address(offset);
            let hex = row.iter().map(|byte| format!(" {byte:02x}"));
            let address = if self.options.listing.hide_addresses { String::new() } else { format!("{address:8x}:") };
            put!(&mut self.out, "{address}{:33}{}\n", hex.collect::<String>(), dotted(row));
        }
    }

    fn launch(&mut self, piece: &Piece, kernel: &Kernel) {
        match (&kernel.launch.form, self.owner.target) {
            (RecordForm::Header(header), _) => {
                self.out.extend(b"\t.amd_kernel_code_t\n");
                for (key, value) in header.fields() {
                    put!(&mut self.out, "\t\t{key} = {value}\n");
                }
                self.out.extend(b"\t.end_amd_kernel_code_t\n");
                if !header.fields_are_exact() {
                    self.comment("some bits of this header have no key; all its bytes follow");
                    self.data(piece);
                }
            }
            (RecordForm::Descriptor(descriptor), Some(Target { id, .. }))
                if let Some(directives) = descriptor.directives(id, self.owner.descriptor_rules(), 0) =>
            {
                put!(&mut self.out, ".amdhsa_kernel {}\n", printable(&kernel.name));
                for directive in directives.iter() {
                    put!(&mut self.out, "\t{directive}\n");
                }
                self.out.extend(b".end_amdhsa_kernel\n");
            }
            (RecordForm::Descriptor(descriptor), _) => {
                let entry = signed_hex(descriptor.entry_offset());
                self.comment(&format!("no .amdhsa_kernel block gives this descriptor, whose entry is at .{entry}"));
                self.data(piece);
            }
        }
    }
}

/// Whether `words` alone decide all of `line` but its address, and that stands at [`ADDRESS_COLUMN`].
#[inline]
fn is_repeatable(placed: &Placed, words: Words, line: &[u8]) -> bool {
    // The words that load a matrix instruction's scales are also the first half of a longer instruction.
    placed.instruction.as_ref().is_some_and(|it| it.unit() != Unit::Matrix)
        && placed.size == words.size()
        && placed.branch_target().is_none()
        && line.len() == ADDRESS_COLUMN + "00000000:\n".len() + " 00000000".len() * placed.size / 4
}

/// Writes spaces, then the comment with the address and the words.
#[inline(always)]
fn put_encoding(out: &mut Vec<u8>, padding: usize, address: u64, bytes: &[u8]) {
    // Copying a fixed size and cutting it back is quicker than copying a variable one.
    let start = out.len() + padding;
    out.extend_from_slice(&[b' '; TEXT_WIDTH]);
    out.truncate(start);
    match (u32::try_from(address), bytes.as_chunks()) {
        (Ok(address), (words @ ([_] | [_, _] | [_, _, _]), [])) => {
            const LINE: [u8; 43] = *b"// 0000........: ........ ........ ........";
            out.extend_from_slice(&LINE);
            let line = out.last_chunk_mut::<{ LINE.len() }>().expect("it was just added");
            hex_word(address, &mut line[7..15]);
            for (index, &word) in words.iter().enumerate() {
                hex_word(u32::from_le_bytes(word), &mut line[17 + 9 * index..][..8]);
            }
            out.truncate(start + 16 + 9 * words.len());
        }
        (_, (words, rest)) => put_rare_encoding(out, address, words, rest),
    }
}

#[cold]
fn put_rare_encoding(out: &mut Vec<u8>, address: u64, words: &[[u8; 4]], rest: &[u8]) {
    put!(out, "// {address:012X}:");
    for &word in words.iter() {
        put!(out, " {:08X}", u32::from_le_bytes(word));
    }
    for byte in rest.iter() {
        put!(out, " {byte:02X}");
    }
}

/// Up to four bytes that are no instruction.
pub(crate) fn put_data(out: &mut Vec<u8>, bytes: &[u8]) {
    match bytes.try_into() {
        Ok(word) => put!(out, ".long {:#010x}", u32::from_le_bytes(word)),
        Err(_) => put!(out, ".byte {}", bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", ")),
    }
}
