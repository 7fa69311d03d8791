//! Numbers, strings and files as bytes.

use super::whole;
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Span, show};
use crate::expression::{Stage, float, integer};
use crate::finish::{check_fit, leb128};
use crate::sections::{Field, Filler, Fixup, GapKind, Point};
use base64::prelude::{BASE64_STANDARD, Engine};
use gcn_isa::{Float, Problem, Value};
use gcn_object::RelocationKind;

impl Assembler<'_> {
    /// Appends to the current section.
    #[inline(always)]
    pub fn emit(&mut self, bytes: &[u8], span: Span) -> Result {
        if !self.program.sections.current().holds_bytes() {
            let filler = if bytes.iter().all(|&byte| byte == 0) { Filler::ZEROS } else { Filler::Nops };
            return self.emit_filler(filler, bytes.len() as u64, span);
        }
        self.grow(bytes.len() as u64, span)?;
        self.program.sections.current().bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// Fails in a section that can hold only zeros.
    pub(super) fn require_bytes(&mut self, span: Span) -> Result {
        let section = self.program.sections.current();
        if section.holds_bytes() {
            return Ok(());
        }
        Err(Problem::new(span, format!("the section `{}` can hold only zeros", show(section.key.name))))
    }

    fn emit_data(&mut self, bytes: &[u8], span: Span) -> Result {
        self.debug.lines.place_pending(self.program.sections.here());
        self.emit(bytes, span)
    }

    pub(super) fn integers(&mut self, line: &mut Cursor, size: u8) -> Result {
        line.list(|line| {
            let start = line.start();
            let (value, span) = (self.program.expression(line)?, start..line.at);
            let bits = match value {
                Value::Known(value) => check_fit(value, size, span.clone())?,
                Value::Deferred(value) => {
                    self.require_bytes(span.clone())?;
                    let (point, place) = (self.program.sections.here(), self.input.place(span.clone()));
                    self.fixups.push(Fixup { point, field: Field::Data(size), value, place });
                    0
                }
            };
            self.emit_data(&bits.to_le_bytes()[..size.into()], span)
        })
    }

    pub(super) fn wide_integers(&mut self, line: &mut Cursor) -> Result {
        line.list(|line| {
            let value = integer(line.clone().word().text).ok_or_else(|| line.expected("a number of up to 128 bits"))?;
            self.emit_data(&value.to_le_bytes(), line.word().span)
        })
    }

    pub(super) fn floats(&mut self, line: &mut Cursor, format: Float) -> Result {
        line.list(|line| {
            let start = line.start();
            let bits = float(line, format)?;
            self.emit_data(&bits.to_le_bytes()[..format.size().into()], start..line.at)
        })
    }

    pub(super) fn strings(&mut self, line: &mut Cursor, terminator: &[u8]) -> Result {
        line.list(|line| {
            let start = line.start();
            let mut bytes = line.string()?;
            while terminator.is_empty() && line.peek() == Some(b'"') {
                bytes.extend(line.string()?);
            }
            bytes.extend(terminator);
            self.emit_data(&bytes, line.since(start))
        })
    }

    pub(super) fn base64(&mut self, line: &mut Cursor) -> Result {
        line.list(|line| {
            let text = line.quoted()?;
            let bytes = BASE64_STANDARD.decode(text.text).map_err(|_| text.problem("this is not padded Base64"))?;
            self.emit_data(&bytes, text.span)
        })
    }

    /// Reads an expression, and gives its value if what has been read so far decides it.
    pub(super) fn early_value(&mut self, line: &mut Cursor) -> Result<(Value, Span)> {
        let start = line.start();
        let value = self.program.expression(line)?;
        let value = self.program.value(value, Stage::Reading).map_or(value, Value::Known);
        self.charge_for_evaluation();
        Ok((value, start..line.at))
    }

    pub(super) fn leb128(&mut self, line: &mut Cursor, signed: bool) -> Result {
        line.list(|line| match self.early_value(line)? {
            (Value::Known(value), span) => self.emit_data(&leb128(value, signed, 0), span),
            (Value::Deferred(value), span) => {
                self.require_bytes(span.clone())?;
                let place = self.input.place(span);
                self.add_gap(GapKind::Leb128 { value, signed }, Filler::ZEROS, place);
                Ok(())
            }
        })
    }

    pub(super) fn include_binary(&mut self, line: &mut Cursor) -> Result {
        let start = line.start();
        let name = line.string_without_nul()?;
        let contents = self.read_included(&name, line.since(start))?.contents;
        self.input.spend(contents.len() as u64 / 16);
        let mut bytes = &contents[..];
        if line.eat(b',') && line.peek() != Some(b',') {
            bytes = &bytes[self.program.constant_in(line, "the offset in the file", 0..=bytes.len())?..];
        }
        if line.eat(b',') {
            bytes = &bytes[..self.program.constant_in(line, "the count", 0..=i64::MAX as usize)?.min(bytes.len())];
        }
        self.emit_data(bytes, whole(line))
    }

    /// `.reloc OFFSET, TYPE[, VALUE]`
    pub(super) fn relocation(&mut self, line: &mut Cursor) -> Result {
        let at = match self.program.expression(line)? {
            Value::Known(offset) => {
                let start = Point { section: self.program.sections.current, gaps: 0, bytes: 0 };
                let start = self.program.symbols.mark(start);
                let start = self.program.refer_to(start, None);
                self.program.plus(start, offset)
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
        let value = if line.eat(b',') { self.program.expression(line)? } else { Value::Known(0) };
        let (value, place) = (self.program.formulas.of(value), self.input.place(whole(line)));
        self.fixups.push(Fixup {
            point: self.program.sections.here(),
            field: Field::Relocation(kind, at),
            value,
            place,
        });
        Ok(())
    }
}
