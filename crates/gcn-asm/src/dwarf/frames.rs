//! The `.cfi_*` directives.
//!
//! Compilers describe GPU frames mostly with `.cfi_escape`, for which gimli's frame table has no place. So rules are
//! kept as bytes, and the entries around them are written with gimli's primitives.

use super::output::{Output, address_of};
use super::rules::{CfiRule, DATA_ALIGNMENT, PC_REGISTER, register_number, rule_bytes};
use crate::input::Input;
use crate::place::Place;
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::sections::Sections;
use crate::text::Cursor;
use gimli::constants::*;
use gimli::write::{self, Writer};

const CODE_ALIGNMENT: u64 = 4;
const EH_POINTER: DwEhPe = DwEhPe(DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0);

/// What frames must agree on to share a common entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Common {
    return_column: u32,
    is_signal: bool,
}

struct CallFrame {
    common: Common,
    start: Point,
    subsection: u32,
    rules: Vec<(Point, Vec<u8>)>,
    cfa_offset: i64,
    place: Place,
}

#[derive(Default)]
pub(crate) struct Frames {
    open: Option<CallFrame>,
    /// Each with its end.
    closed: Vec<(CallFrame, Point)>,
    no_eh_frame: bool,
    debug_frame: bool,
    rule_count: usize,
}

impl Frames {
    #[inline]
    pub(super) fn rule_count(&self) -> usize {
        self.rule_count
    }

    pub(super) fn unclosed(&self) -> Option<Place> {
        self.open.as_ref().map(|frame| frame.place)
    }

    pub fn choose_sections(&mut self, line: &mut Cursor) -> Result {
        (self.no_eh_frame, self.debug_frame) = (true, false);
        line.list(|line| {
            let is_debug = line.word().choose("frame section", &[(".eh_frame", false), (".debug_frame", true)])?;
            self.debug_frame |= is_debug;
            self.no_eh_frame &= is_debug;
            Ok(())
        })
    }

    pub fn begin(&mut self, sections: &Sections, input: &mut Input, line: &mut Cursor) -> Result {
        if !line.at_end() {
            line.word().choose("option", &[("simple", ())])?;
        }
        let common = Common { return_column: PC_REGISTER, is_signal: false };
        let start = sections.here();
        let place = input.place(line.whole());
        let subsection = sections.destination().1;
        match self.open.replace(CallFrame { common, start, subsection, rules: Vec::new(), cfa_offset: 0, place }) {
            Some(_) => Err(Problem::new(line.whole(), "the frame before this one has no `.cfi_endproc`")),
            None => Ok(()),
        }
    }

    fn frame(&mut self, sections: &Sections, line: &Cursor) -> Result<&mut CallFrame> {
        let here = sections.destination();
        let open = self.open.as_mut().filter(|frame| (frame.start.section, frame.subsection) == here);
        open.ok_or_else(|| Problem::new(line.whole(), "no `.cfi_startproc` is open in this section"))
    }

    pub fn end(&mut self, sections: &Sections, line: &mut Cursor) -> Result {
        let outcome = self.frame(sections, line).map(drop);
        if let Some(frame) = self.open.take()
            && outcome.is_ok()
        {
            self.closed.push((frame, sections.here()));
        }
        outcome
    }

    pub fn set_return_column(&mut self, program: &mut Program, line: &mut Cursor) -> Result {
        self.frame(&program.sections, line)?.common.return_column =
            program.constant_in(line, "the register number", 0..=u32::MAX)?;
        Ok(())
    }

    pub fn mark_as_signal(&mut self, sections: &Sections, line: &mut Cursor) -> Result {
        self.frame(sections, line)?.common.is_signal = true;
        Ok(())
    }

    pub fn add_rule(&mut self, program: &mut Program, line: &mut Cursor, rule: CfiRule) -> Result {
        let mut operands = Vec::new();
        line.list(|line| {
            if let Some(number) = register_number(line) {
                operands.push(number);
                return Ok(());
            }
            let (least, most) = if rule == CfiRule::Escape { (-128, 255) } else { (i32::MIN.into(), u32::MAX.into()) };
            program.constant_in::<i64>(line, "the operand", least..=most).map(|value| operands.push(value))
        })?;
        let point = program.sections.here();
        let frame = self.frame(&program.sections, line)?;
        let bytes = rule_bytes(&mut frame.cfa_offset, rule, &operands)
            .map_err(|message| Problem::new(line.whole(), message))?;
        frame.rules.push((point, bytes));
        self.rule_count += 1;
        Ok(())
    }

    pub(super) fn write(&self, sections: &Sections, out: &mut write::Sections<Output>) -> write::Result<()> {
        if !self.no_eh_frame {
            self.write_table(sections, &mut out.eh_frame.0, true)?;
        }
        if self.debug_frame {
            self.write_table(sections, &mut out.debug_frame.0, false)?;
        }
        Ok(())
    }

    fn write_table(&self, sections: &Sections, out: &mut Output, is_eh: bool) -> write::Result<()> {
        let frames = &self.closed;
        let alignment = if is_eh { 4 } else { 8 };
        let mut commons = foldhash::HashMap::default();
        for (index, (frame, end)) in frames.iter().enumerate() {
            let common = *commons.entry(frame.common).or_insert(out.len());
            if common == out.len() {
                entry(out, alignment, |out| frame.common.write(out, is_eh))?;
            }
            entry(out, if index + 1 == frames.len() { 8 } else { alignment }, |out| {
                let mut offset = sections.offset(frame.start);
                if is_eh {
                    out.write_u32((out.len() - common) as u32)?;
                    out.write_eh_pointer(address_of(sections, frame.start), EH_POINTER, 8)?;
                    out.write_udata(sections.offset(*end) - offset, 4)?;
                    out.write_uleb128(0)?;
                } else {
                    out.write_offset(common, gimli::SectionId::DebugFrame, 4)?;
                    out.write_address(address_of(sections, frame.start), 8)?;
                    out.write_u64(sections.offset(*end) - offset)?;
                }
                frame.rules.iter().try_for_each(|(point, bytes)| {
                    let words = (sections.offset(*point) - offset) / CODE_ALIGNMENT;
                    offset += words * CODE_ALIGNMENT;
                    advance(out, words).and_then(|()| out.write(bytes))
                })
            })?;
        }
        Ok(())
    }
}

impl Common {
    fn write(self, out: &mut Output, is_eh: bool) -> write::Result<()> {
        out.write(match (is_eh, self.is_signal) {
            // The ID, the version and the augmentation; in version 4, then the sizes of addresses and segments.
            (true, false) => b"\0\0\0\0\x01zR\0",
            (true, true) => b"\0\0\0\0\x01zRS\0",
            (false, _) => b"\xff\xff\xff\xff\x04\0\x08\0",
        })?;
        out.write_uleb128(CODE_ALIGNMENT)?;
        out.write_sleb128(DATA_ALIGNMENT)?;
        if !is_eh {
            return out.write_uleb128(self.return_column.into());
        }
        out.write_udata(self.return_column.into(), 1)?;
        out.write(&[1, EH_POINTER.0])
    }
}

/// Writes what `body` writes, with its length in front and padding behind.
fn entry(out: &mut Output, alignment: usize, body: impl FnOnce(&mut Output) -> write::Result<()>) -> write::Result<()> {
    let start = out.len();
    out.write_u32(0)?;
    body(out)?;
    out.write(&[DW_CFA_nop.0; 8][..out.len().wrapping_neg() % alignment])?;
    out.write_udata_at(start, (out.len() - start - 4) as u64, 4)
}

fn advance(out: &mut Output, words: u64) -> write::Result<()> {
    let (opcode, size) = match words {
        0 => return Ok(()),
        1..0x40 => return out.write_u8(DW_CFA_advance_loc.0 | words as u8),
        0x40..0x100 => (DW_CFA_advance_loc1, 1),
        0x100..0x1_0000 => (DW_CFA_advance_loc2, 2),
        _ => (DW_CFA_advance_loc4, 4),
    };
    out.write_u8(opcode.0)?;
    out.write_udata(words, size)
}
