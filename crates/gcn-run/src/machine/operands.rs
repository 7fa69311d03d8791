//! Finds where a wave keeps an instruction's operands. It is done once, when the instruction is first reached.

use super::dispatch::Dispatch;
use super::fault::{Fallible, Fault, Rule};
use super::layout::{FLAT_SCRATCH_BASE, PRIVATE_APERTURE, SHARED_APERTURE};
use super::wave::{FIRST_VGPR_ROW, Row, SCC, VectorFiles, Wave, m0};
use crate::compute::mode::FloatMode;
use gcn_isa::{
    Generation, Instruction, Name, Operand, OperandValue, Portion, Processor, RegisterFile, Registers, Unit,
};
use std::ops::Range;

/// Consecutive vector registers, as indexes into [`Wave::rows`]. They are known to exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub first: usize,
    pub count: usize,
}

impl Rows {
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.first..self.first + self.count
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Rows(Rows),
    /// The index of the first in [`Wave::scalars`].
    Scalars(usize),
    /// `null` is 0, and loses what is written to it.
    Constant(u64),
}

impl Place {
    /// A word of a scalar or a constant. Of rows, it is that of lane 0.
    #[inline(always)]
    pub fn uniform(self, wave: &Wave, word: usize) -> u32 {
        match self {
            Place::Rows(rows) => wave.rows[rows.first + word][0],
            Place::Scalars(first) => wave.scalars[first + word],
            Place::Constant(bits) => (bits >> (32 * (word & 1))) as u32,
        }
    }

    /// A word in each lane.
    #[inline(always)]
    pub fn row(self, wave: &Wave, word: usize) -> Row {
        match self {
            Place::Rows(rows) => wave.rows[rows.first + word],
            _ => Row([self.uniform(wave, word); _]),
        }
    }
}

/// An instruction, with the state of the wave that it is prepared for. If that changes, it is prepared again.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub instruction: &'a Instruction,
    pub address: u64,
    pub dispatch: &'a Dispatch<'a>,
    pub files: VectorFiles,
    pub mode: FloatMode,
    /// What `s_set_vgpr_msb` has chosen.
    pub banks: u8,
    pub indexing: Indexing,
}

/// What M0 adds to the numbers of registers, for a relative move or in the indexing mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Indexing {
    pub sources: [u32; 3],
    pub result: u32,
}

impl Operands<'_> {
    pub fn processor(&self) -> Processor {
        self.dispatch.target.processor()
    }

    pub fn generation(&self) -> Generation {
        self.processor().generation()
    }

    pub fn lanes(&self) -> usize {
        self.dispatch.target.wave_size.lanes() as usize
    }

    /// The index of M0 in [`Wave::scalars`].
    pub fn m0(&self) -> usize {
        m0(self.generation())
    }

    /// The bits of a modifier, or 0 if the instruction has none of that name.
    pub fn modifier(&self, name: Name) -> u64 {
        self.instruction.field(name).unwrap_or(0)
    }

    /// Whether an operand is the high half of its register.
    pub fn is_high_half(&self, name: Name) -> bool {
        self.instruction.operand(name).is_some_and(|operand| operand.portion == Portion::HighHalf)
    }

    /// `None` if the instruction has no such operand, or it is `off`.
    pub fn optional(&self, name: Name) -> Fallible<Option<Place>> {
        match self.instruction.operand(name) {
            Some(operand) => self.locate(&operand),
            None => Ok(None),
        }
    }

    pub fn place(&self, name: Name) -> Fallible<Place> {
        self.optional(name)?.ok_or_else(Fault::no_semantics)
    }

    pub fn rows(&self, name: Name) -> Fallible<Rows> {
        match self.place(name)? {
            Place::Rows(rows) => Ok(rows),
            _ => Err(Fault::no_semantics()),
        }
    }

    pub fn locate(&self, operand: &Operand) -> Fallible<Option<Place>> {
        if let Some(bits) = operand.constant {
            return Ok(Some(Place::Constant(bits)));
        }
        match operand.value {
            OperandValue::Registers(registers) => self.registers(operand.name, registers).map(Some),
            _ => self.state(operand),
        }
    }

    /// `name` is the operand that they stand in, which decides their bank.
    pub fn registers(&self, name: Name, registers: Registers) -> Fallible<Place> {
        let first = usize::from(registers.first);
        let count = usize::from(registers.count);
        if let Some(place) = self.indexed(name, registers) {
            return Ok(place);
        }
        match registers.file {
            RegisterFile::Scc => Ok(Place::Scalars(SCC)),
            RegisterFile::Scalar => self.scalars(first, count),
            RegisterFile::Vector => {
                let first = first + usize::from(self.instruction.vgpr_offset(name, self.banks.into()));
                check_count('v', first + count, self.files.reach(), "VGPRs")?;
                Ok(Place::Rows(Rows { first: FIRST_VGPR_ROW + first, count }))
            }
            RegisterFile::Accumulator => {
                check_count('a', first + count, self.files.agprs, "AGPRs")?;
                Ok(Place::Rows(Rows { first: FIRST_VGPR_ROW + self.files.vgprs + first, count }))
            }
        }
    }

    /// Compiled code may index beyond its registers for a value that it then drops. As in the hardware, such a source is
    /// the first register, and such a result is lost.
    fn indexed(&self, name: Name, registers: Registers) -> Option<Place> {
        let index = match name {
            Name::Src0 => self.indexing.sources[0],
            Name::Src1 => self.indexing.sources[1],
            Name::Src2 => self.indexing.sources[2],
            Name::Vdst | Name::Sdst => self.indexing.result,
            _ => 0,
        };
        if index == 0 || (registers.file == RegisterFile::Scalar) != (self.instruction.unit() == Unit::Salu) {
            return None;
        }
        let plain = Operands { indexing: Indexing::default(), ..*self };
        let first = u32::from(registers.first).saturating_add(index).min(2048) as u16;
        let lost = match name {
            Name::Vdst | Name::Sdst => Ok(Place::Constant(0)),
            _ => plain.registers(Name::M0, Registers { first: 0, ..registers }),
        };
        plain.registers(name, Registers { first, ..registers }).or(lost).ok()
    }

    fn scalars(&self, first: usize, count: usize) -> Fallible<Place> {
        if first < self.processor().sgpr_count() as usize {
            // GFX8 and GFX9 allocate two of the descriptor's granules at a time.
            let granule = if self.generation() >= Generation::Gfx8 { 16 } else { 8 };
            check_count('s', first + count, self.dispatch.record.sgprs.next_multiple_of(granule) as usize, "SGPRs")?;
        }
        if first + count > 128 {
            return Err(Fault::new(Rule::OutOfBounds, "names registers beyond the last scalar one"));
        }
        Ok(Place::Scalars(first))
    }

    /// The operand number of a source such as `src_shared_base`.
    pub fn state_number(&self, operand: &Operand) -> Option<u8> {
        let mut found = None;
        self.instruction.for_each_effect(|effect| {
            if let (true, gcn_isa::Location::State(number)) = (effect.operand == operand.name, effect.location) {
                found = Some(number);
            }
        });
        found
    }

    /// Such a source, or `null` as a destination.
    fn state(&self, operand: &Operand) -> Fallible<Option<Place>> {
        let Some(number) = self.state_number(operand) else {
            let is_null = self.instruction.field(operand.name).is_some_and(|code| matches!(code, 124 | 125));
            return Ok((is_null && operand.name != Name::Vaddr).then_some(Place::Constant(0)));
        };
        let bits = match number {
            230 => FLAT_SCRATCH_BASE,
            231 if operand.ty == gcn_isa::OperandType::B64 => FLAT_SCRATCH_BASE,
            231 => FLAT_SCRATCH_BASE >> 32,
            235 => SHARED_APERTURE,
            236 => SHARED_APERTURE | u64::from(u32::MAX),
            237 => PRIVATE_APERTURE,
            238 => PRIVATE_APERTURE | u64::from(u32::MAX),
            _ => return Err(Fault::unsupported("reads a source that cannot be run on the CPU")),
        };
        Ok(Some(Place::Constant(bits)))
    }
}

fn check_count(prefix: char, end: usize, given: usize, kind: &str) -> Fallible {
    if end <= given {
        return Ok(());
    }
    let message = format!("uses {prefix}{}, but the kernel is launched with {given} {kind}", end - 1);
    Err(Fault::new(Rule::OutOfBounds, message))
}
