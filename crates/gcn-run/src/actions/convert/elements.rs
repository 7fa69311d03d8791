//! Reads elements of any width from sources, and puts such elements together as a result.

use crate::compute::dpp::Dpp;
use crate::machine::fault::{Fallible, Fault};
use crate::machine::operands::{Operands, Place, Rows};
use crate::machine::wave::{LANES, Row, TEMPORARY_ROWS, Wave};
use gcn_isa::Name;

/// The first source, once DPP has moved its lanes.
const MOVED_ROW: usize = TEMPORARY_ROWS.start;
/// The result grows from here on, since it may overlap a source.
const RESULT_ROW: usize = MOVED_ROW + 1;

/// `WORD_0`, after the four bytes.
const FIRST_SDWA_WORD: u64 = 4;

/// Each lane's element is in the low bits. Those above may hold anything.
#[inline(always)]
pub fn element(wave: &Wave, place: Place, first_bit: usize, bits: usize) -> Row {
    let shift = first_bit % 32;
    let mut row = place.row(wave, first_bit / 32);
    for word in row.iter_mut() {
        *word >>= shift;
    }
    if shift + bits > 32 {
        let next = place.row(wave, first_bit / 32 + 1);
        for lane in 0..LANES {
            row[lane] |= next[lane] << (32 - shift);
        }
    }
    row
}

/// What surrounds the work on elements: DPP before it, and EXEC and the choice of a byte or a half after it.
pub struct Frame {
    /// The first source, after DPP.
    pub first: Place,
    dpp: Option<(Dpp, Place)>,
    result: Rows,
    /// The bits of each word that the result takes.
    mask: u32,
}

impl Frame {
    /// `bits` is the size of all the result's elements together. `None` stands for whole registers.
    pub fn new(operands: &Operands, bits: Option<usize>) -> Fallible<Frame> {
        let source = operands.place(Name::Src0)?;
        let mut frame = Frame { first: source, dpp: None, result: operands.rows(Name::Vdst)?, mask: u32::MAX };
        if [Name::DppCtrl, Name::Dpp8].into_iter().any(|name| operands.instruction.field(name).is_some()) {
            frame.dpp = Some((Dpp::of(operands.instruction).ok_or_else(Fault::no_semantics)?, source));
            frame.first = Place::Rows(Rows { first: MOVED_ROW, count: 1 });
        }
        if let Some(bits @ ..32) = bits {
            frame.mask = ((1 << bits) - 1) << (bits * result_part(operands, bits));
        }
        Ok(frame)
    }

    /// Gives the lanes that will be written.
    #[inline(always)]
    pub fn start(&self, wave: &mut Wave) -> u64 {
        wave.rows[RESULT_ROW..][..self.result.count].fill(Row::ZERO);
        let exec = wave.exec();
        let Some((dpp, source)) = &self.dpp else { return exec };
        let row = source.row(wave, 0);
        let mut written = exec & dpp.enabled;
        for (lane, &source) in dpp.sources.iter().enumerate() {
            let is_there = dpp.in_range >> lane & 1 != 0 && (dpp.fetches_inactive || exec >> source & 1 != 0);
            wave.rows[MOVED_ROW][lane] = if is_there { row[usize::from(source)] } else { 0 };
            written &= !(u64::from(!is_there && !dpp.reads_zero) << lane);
        }
        written
    }

    /// The elements have no bits beyond their own.
    #[inline(always)]
    pub fn put(&self, wave: &mut Wave, index: usize, bits: usize, elements: &Row) {
        let row = RESULT_ROW + index * bits / 32;
        let shift = index * bits % 32;
        for (word, element) in wave.rows[row].iter_mut().zip(elements.iter()) {
            *word |= element << shift;
        }
        if shift + bits > 32 {
            for (word, element) in wave.rows[row + 1].iter_mut().zip(elements.iter()) {
                *word |= element >> (32 - shift);
            }
        }
    }

    #[inline(always)]
    pub fn finish(&self, wave: &mut Wave, written: u64) {
        let shift = self.mask.trailing_zeros();
        for word in 0..self.result.count {
            let new = wave.rows[RESULT_ROW + word];
            let row = &mut wave.rows[self.result.first + word];
            for lane in 0..LANES {
                let mask = if written >> lane & 1 != 0 { self.mask } else { 0 };
                row[lane] = row[lane] & !mask | new[lane] << shift & mask;
            }
        }
    }
}

/// Which byte or half of the destination is written.
fn result_part(operands: &Operands, bits: usize) -> usize {
    let op_sel = operands.modifier(Name::OpSel) as usize;
    let byte_sel = operands.instruction.field(Name::ByteSel);
    if bits == 8 {
        return byte_sel.map_or(op_sel >> 2, |byte| byte as usize);
    }
    // The destination's bit follows those of the sources, unless `byte_sel` has taken them.
    let bit = if byte_sel.is_some() { 0 } else { source_names(operands).len() };
    usize::from(op_sel >> bit & 1 != 0 || operands.is_high_half(Name::Vdst))
}

/// Where the elements start in the first source, if together they have this many bits.
pub fn first_source_bit(operands: &Operands, bits: usize) -> usize {
    let op_sel = operands.modifier(Name::OpSel);
    let part = match (bits, operands.instruction.field(Name::Src0Sel)) {
        (8, Some(byte @ ..FIRST_SDWA_WORD)) => byte,
        (8, None) => operands.instruction.field(Name::ByteSel).unwrap_or(op_sel & 3),
        (16, Some(select)) => u64::from(select % 4 == 1),
        (16, None) => u64::from(op_sel & 1 != 0 || operands.is_high_half(Name::Src0)),
        _ => 0,
    };
    bits * part as usize
}

pub fn source_names(operands: &Operands) -> Vec<Name> {
    let names = [Name::Src0, Name::Src1, Name::Src2];
    names.into_iter().filter(|&name| operands.instruction.operand(name).is_some()).collect()
}
