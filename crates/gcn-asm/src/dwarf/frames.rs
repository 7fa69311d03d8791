//! The `.cfi_*` directives.
//!
//! Compilers describe GPU frames mostly with `.cfi_escape`, for which gimli's frame table has no place. So rules are
//! kept as bytes, and the entries around them are written with gimli's primitives.

use super::Output;
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::directives::whole;
use crate::finish::leb128;
use crate::input::Place;
use crate::sections::Point;
use gcn_isa::Problem;
use gimli::constants::*;
use gimli::write::{self, Writer};

const CODE_ALIGNMENT: u64 = 4;
/// Positive, because the stack grows upward.
const DATA_ALIGNMENT: i64 = 4;
const PC_REGISTER: u32 = 16;
const DW_CFA_LLVM_DEF_ASPACE_CFA: DwCfa = DwCfa(0x30);
const EH_POINTER: DwEhPe = DwEhPe(DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CfiRule {
    Cfa,
    CfaInAddressSpace,
    CfaRegister,
    CfaOffset,
    AdjustCfaOffset,
    Offset,
    RelativeOffset,
    ValueOffset,
    Register,
    Restore,
    Undefined,
    SameValue,
    RememberState,
    RestoreState,
    Escape,
}

/// What frames must agree on to share a common entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Common {
    return_column: u32,
    is_signal: bool,
}

struct Frame {
    common: Common,
    start: Point,
    subsection: u32,
    rules: Vec<(Point, Vec<u8>)>,
    cfa_offset: i64,
    place: Place,
}

#[derive(Default)]
pub(super) struct Frames {
    open: Option<Frame>,
    /// Each with its end.
    closed: Vec<(Frame, Point)>,
    no_eh_frame: bool,
    debug_frame: bool,
}

fn encode(opcode: DwCfa, operands: &[i64]) -> Vec<u8> {
    [opcode.0].into_iter().chain(operands.iter().flat_map(|&operand| leb128(operand, false, 0))).collect()
}

/// Takes the name of a register, and returns its DWARF number. As in LLVM, those of vector registers are wave64's.
fn register_number(line: &mut Cursor) -> Option<i64> {
    let mut ahead = line.clone();
    let index = |digits: &[u8]| str::from_utf8(digits).ok()?.parse::<u8>().ok().map(i64::from);
    let number = match ahead.word().text {
        b"pc" => PC_REGISTER.into(),
        b"exec_lo" => 1,
        b"exec" => 17,
        [b's', digits @ ..] => index(digits).map(|index| if index < 64 { 32 + index } else { 1024 + index })?,
        [b'v', digits @ ..] => 2560 + index(digits)?,
        [b'a', digits @ ..] => 3072 + index(digits)?,
        _ => return None,
    };
    *line = ahead;
    Some(number)
}

impl Assembler<'_> {
    pub fn cfi_sections(&mut self, line: &mut Cursor) -> Result {
        let frames = &mut self.debug.frames;
        (frames.no_eh_frame, frames.debug_frame) = (true, false);
        line.list(|line| {
            let is_debug = line.word().choose("frame section", &[(".eh_frame", false), (".debug_frame", true)])?;
            frames.debug_frame |= is_debug;
            frames.no_eh_frame &= is_debug;
            Ok(())
        })
    }

    pub fn begin_frame(&mut self, line: &mut Cursor) -> Result {
        if !line.at_end() {
            line.word().choose("option", &[("simple", ())])?;
        }
        let common = Common { return_column: PC_REGISTER, is_signal: false };
        let (start, place) = (self.program.sections.here(), self.input.place(whole(line)));
        let subsection = self.program.sections.current().subsection();
        match self.debug.frames.open.replace(Frame {
            common,
            start,
            subsection,
            rules: Vec::new(),
            cfa_offset: 0,
            place,
        }) {
            Some(_) => Err(Problem::new(whole(line), "the frame before this one has no `.cfi_endproc`")),
            None => Ok(()),
        }
    }

    fn frame(&mut self, line: &Cursor) -> Result<&mut Frame> {
        let here = (self.program.sections.current, self.program.sections.current().subsection());
        let open = self.debug.frames.open.as_mut().filter(|frame| (frame.start.section, frame.subsection) == here);
        open.ok_or_else(|| Problem::new(whole(line), "no `.cfi_startproc` is open in this section"))
    }

    pub fn end_frame(&mut self, line: &mut Cursor) -> Result {
        let outcome = self.frame(line).map(drop);
        let frame = self.debug.frames.open.take().filter(|_| outcome.is_ok());
        self.debug.frames.closed.extend(frame.map(|frame| (frame, self.program.sections.here())));
        outcome
    }

    pub fn return_column(&mut self, line: &mut Cursor) -> Result {
        self.frame(line)?.common.return_column = self.program.constant_in(line, "the register number", 0..=u32::MAX)?;
        Ok(())
    }

    pub fn signal_frame(&mut self, line: &mut Cursor) -> Result {
        self.frame(line)?.common.is_signal = true;
        Ok(())
    }

    pub fn cfi(&mut self, line: &mut Cursor, rule: CfiRule) -> Result {
        let mut operands = Vec::new();
        line.list(|line| {
            if let Some(number) = register_number(line) {
                operands.push(number);
                return Ok(());
            }
            let (least, most) = if rule == CfiRule::Escape { (-128, 255) } else { (i32::MIN.into(), u32::MAX.into()) };
            self.program.constant_in::<i64>(line, "the operand", least..=most).map(|value| operands.push(value))
        })?;
        let point = self.program.sections.here();
        let frame = self.frame(line)?;
        let bytes = frame.rule_bytes(rule, &operands).map_err(|message| Problem::new(whole(line), message))?;
        frame.rules.push((point, bytes));
        self.other_items += 1;
        Ok(())
    }

    pub(super) fn write_frames(&mut self, sections: &mut write::Sections<Output>) -> write::Result<()> {
        if let Some(open) = self.debug.frames.open.take() {
            self.report_at(open.place, Problem::new(0..0, "this frame has no `.cfi_endproc`"));
        }
        if !self.debug.frames.no_eh_frame {
            self.write_frame_table(&mut sections.eh_frame.0, true)?;
        }
        if self.debug.frames.debug_frame {
            self.write_frame_table(&mut sections.debug_frame.0, false)?;
        }
        Ok(())
    }

    fn write_frame_table(&self, out: &mut Output, is_eh: bool) -> write::Result<()> {
        let (frames, sections) = (&self.debug.frames.closed, &self.program.sections);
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
                    out.write_eh_pointer(self.address(frame.start), EH_POINTER, 8)?;
                    out.write_udata(sections.offset(*end) - offset, 4)?;
                    out.write_uleb128(0)?;
                } else {
                    out.write_offset(common, gimli::SectionId::DebugFrame, 4)?;
                    out.write_address(self.address(frame.start), 8)?;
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

impl Frame {
    fn rule_bytes(&mut self, rule: CfiRule, operands: &[i64]) -> std::result::Result<Vec<u8>, &'static str> {
        use CfiRule::*;
        match (rule, operands) {
            (Cfa | CfaInAddressSpace, &[_, offset, ..]) | (CfaOffset, &[offset]) => self.cfa_offset = offset,
            (AdjustCfaOffset, &[change]) => self.cfa_offset += change,
            _ => {}
        }
        Ok(match (rule, operands) {
            (Escape, _) => operands.iter().map(|&byte| byte as u8).collect(),
            (Cfa | CfaInAddressSpace | CfaRegister | Offset | RelativeOffset | ValueOffset, [i64::MIN..0, ..])
            | (Register | Restore | Undefined | SameValue, [i64::MIN..0, ..])
            | (Register, [_, i64::MIN..0]) => return Err("a register number cannot be negative"),
            (Cfa, [_, _]) => encode(DW_CFA_def_cfa, operands),
            (CfaInAddressSpace, [_, _, _]) => encode(DW_CFA_LLVM_DEF_ASPACE_CFA, operands),
            (CfaRegister, [_]) => encode(DW_CFA_def_cfa_register, operands),
            (CfaOffset | AdjustCfaOffset, [_]) => encode(DW_CFA_def_cfa_offset, &[self.cfa_offset]),
            (Offset | RelativeOffset | ValueOffset, &[register, offset]) => {
                let offset = if rule == RelativeOffset { offset - self.cfa_offset } else { offset };
                let factored = offset / DATA_ALIGNMENT;
                let signed = |opcode| [encode(opcode, &[register]), leb128(factored, true, 0)].concat();
                match (rule, register, factored) {
                    _ if offset % DATA_ALIGNMENT != 0 => return Err("the offset must be a multiple of 4"),
                    (ValueOffset, _, ..0) => signed(DW_CFA_val_offset_sf),
                    (ValueOffset, ..) => encode(DW_CFA_val_offset, &[register, factored]),
                    (_, _, ..0) => signed(DW_CFA_offset_extended_sf),
                    (_, ..64, _) => encode(DwCfa(DW_CFA_offset.0 | register as u8), &[factored]),
                    _ => encode(DW_CFA_offset_extended, &[register, factored]),
                }
            }
            (Register, [_, _]) => encode(DW_CFA_register, operands),
            (Restore, &[register @ 0..64]) => vec![DW_CFA_restore.0 | register as u8],
            (Restore, [_]) => encode(DW_CFA_restore_extended, operands),
            (Undefined, [_]) => encode(DW_CFA_undefined, operands),
            (SameValue, [_]) => encode(DW_CFA_same_value, operands),
            (RememberState, []) => vec![DW_CFA_remember_state.0],
            (RestoreState, []) => vec![DW_CFA_restore_state.0],
            _ => return Err("wrong number of operands"),
        })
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
