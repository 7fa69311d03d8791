//! Filling, aligning and moving on.

use super::whole;
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Span};
use crate::finish::check_fit;
use crate::input::Place;
use crate::sections::{Alignment, Filler, Gap, GapKind, MAX_ZEROS};
use gcn_isa::{Problem, Value};
use gcn_object::SectionFlags;

/// How an alignment is written.
#[derive(Clone, Copy)]
pub(super) enum Unit {
    Bytes,
    Log2,
}

const MAX_LOG2_ALIGNMENT: u32 = 31;

impl Assembler<'_> {
    pub fn add_gap(&mut self, kind: GapKind, filler: Filler, place: Place) {
        let point = self.program.sections.here();
        self.other_items += 1;
        let section = self.program.sections.current();
        section.gaps.push(Gap { point, kind, filler, place, size: 0, subsection: section.subsection(), shift: 0 });
    }

    pub(super) fn emit_filler(&mut self, filler: Filler, length: u64, span: Span) -> Result {
        let section = self.program.sections.current();
        if section.holds_bytes() {
            self.grow(length, span)?;
            filler.append(&mut self.program.sections.current().bytes, length as usize);
        } else if !filler.is_zero() {
            self.require_bytes(span)?;
        } else if length <= MAX_ZEROS - section.detached {
            section.detached += length;
        } else {
            return Err(Problem::new(span, format!("a section can have at most {MAX_ZEROS} bytes")));
        }
        Ok(())
    }

    /// Reads `, VALUE` if it is there.
    fn fill_value(&mut self, line: &mut Cursor, size: u8) -> Result<Option<Filler>> {
        if !line.eat(b',') || line.peek() == Some(b',') {
            return Ok(None);
        }
        let start = line.start();
        let value = check_fit(self.program.constant(line)?, size, start..line.at)?;
        if value != 0 {
            self.require_bytes(start..line.at)?;
        }
        Ok(Some(Filler::Repeat { value, size }))
    }

    /// `.space COUNT[, VALUE]`
    pub(super) fn space(&mut self, line: &mut Cursor, size: u8) -> Result {
        let count = self.early_value(line)?;
        let filler = self.fill_value(line, size)?.unwrap_or(Filler::ZEROS);
        self.repeat_filler(count, size, filler)
    }

    /// `.fill COUNT[, SIZE[, VALUE]]`
    pub(super) fn fill(&mut self, line: &mut Cursor) -> Result {
        let count = self.early_value(line)?;
        let size = if line.eat(b',') { self.program.constant_in(line, "the size", 0..=8)? } else { 1 };
        // As in GNU as, the value has 32 bits, and a wider item has zeros above them.
        let value = match self.fill_value(line, size.clamp(1, 4))? {
            Some(Filler::Repeat { value, .. }) => value & u64::from(u32::MAX),
            _ => 0,
        };
        if let (Value::Known(..0), span) = count {
            self.warn(Problem::new(span, "a negative count fills nothing"), line.text);
            return Ok(());
        }
        self.repeat_filler(count, size, Filler::Repeat { value, size })
    }

    fn repeat_filler(&mut self, (count, span): (Value, Span), size: u8, filler: Filler) -> Result {
        match count {
            Value::Known(count @ ..0) => {
                Err(Problem::new(span, format!("the count is {count}, but cannot be negative")))
            }
            Value::Known(count) => self.emit_filler(filler, (count as u64).saturating_mul(size.into()), span),
            Value::Deferred(count) => {
                let place = self.input.place(span);
                self.add_gap(GapKind::Fill { count, size }, filler, place);
                Ok(())
            }
        }
    }

    /// `.org OFFSET[, VALUE]`
    pub(super) fn origin(&mut self, line: &mut Cursor) -> Result {
        let (offset, span) = self.early_value(line)?;
        let filler = self.fill_value(line, 1)?.unwrap_or(Filler::ZEROS);
        self.move_to(offset, filler, span);
        Ok(())
    }

    pub(super) fn move_to(&mut self, offset: Value, filler: Filler, span: Span) {
        let place = self.input.place(span);
        self.add_gap(GapKind::Org(offset), filler, place);
    }

    pub(super) fn boundary(&mut self, line: &mut Cursor, unit: Unit) -> Result<u64> {
        let start = line.start();
        let boundary = match unit {
            Unit::Log2 => 1 << self.program.constant_in(line, "the power of two", 0..=MAX_LOG2_ALIGNMENT)?,
            Unit::Bytes => self.program.constant_in(line, "the alignment", 0..=1u64 << MAX_LOG2_ALIGNMENT)?.max(1),
        };
        if boundary.is_power_of_two() {
            return Ok(boundary);
        }
        Err(Problem::new(start..line.at, format!("the alignment is {boundary}, but must be a power of two")))
    }

    /// `.p2align BOUNDARY[, [VALUE][, MOST]]`
    pub(super) fn align(&mut self, line: &mut Cursor, unit: Unit, size: u8) -> Result {
        let boundary = self.boundary(line, unit)?;
        let given = self.fill_value(line, size)?;
        let most = if line.eat(b',') {
            self.program.constant_in(line, "the most to skip", 1..=i64::MAX as u64)?
        } else {
            u64::MAX
        };
        let section = self.program.sections.current();
        let is_code = section.flags.contains(SectionFlags::EXECUTE) && section.holds_bytes();
        // Older releases took an explicit zero for the default.
        let zero_is_default = self.dialect() <= gcn_isa::Dialect::Llvm19;
        let filler = match given.filter(|&given| !(zero_is_default && given == Filler::ZEROS)) {
            Some(given) => given,
            None if is_code => Filler::Nops,
            None => Filler::ZEROS,
        };
        self.pad(Alignment { boundary, most }, filler, whole(line))
    }

    pub(super) fn pad(&mut self, alignment: Alignment, filler: Filler, span: Span) -> Result {
        let section = self.program.sections.current();
        let (offset, is_final) = (section.fixed_size(), section.gaps.is_empty());
        let earlier = section.alignment;
        section.alignment = earlier.max(alignment.boundary);
        if section.holds_bytes() {
            // The file is padded in front of the section as well.
            self.grow(alignment.boundary.saturating_sub(earlier), span.clone())?;
        }
        if is_final {
            return self.emit_filler(filler, alignment.padding(offset), span);
        }
        let place = self.input.place(span);
        self.add_gap(GapKind::Align(alignment), filler, place);
        Ok(())
    }

    pub(super) fn pad_with_zeros(&mut self, boundary: u64, span: Span) -> Result {
        self.pad(Alignment { boundary, most: u64::MAX }, Filler::ZEROS, span)
    }
}
