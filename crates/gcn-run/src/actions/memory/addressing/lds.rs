//! The addresses of LDS instructions.

use super::{Plain, PlainBase, Request, Visitor, optional_row};
use crate::actions::memory::rows;
use crate::actions::memory::storage::{Base, Group};
use crate::machine::fault::Fallible;
use crate::machine::operands::Operands;
use crate::machine::wave::{Row, Wave};
use gcn_isa::{Direction, Flags, Generation, Name};

/// M0, as the start of an access to LDS.
#[derive(Clone, Copy)]
pub struct M0Address {
    m0: usize,
    mask: u32,
}

impl M0Address {
    /// It has 16 bits, or more if the processor's LDS needs them.
    pub fn new(operands: &Operands) -> M0Address {
        let mask = (operands.processor().lds_bytes_per_workgroup().next_power_of_two() - 1) | 0xffff;
        M0Address { m0: operands.m0(), mask }
    }

    pub fn get(self, wave: &Wave) -> u32 {
        wave.scalars[self.m0] & self.mask
    }
}

enum Origin {
    Row(usize),
    /// Its low 17 bits, where the others say how far away the data is.
    LowBits(usize),
    /// With a constant for each lane.
    M0(M0Address, &'static Row),
}

pub struct LdsAddress {
    origin: Origin,
    offset: u32,
    /// That of a paired access. Its bytes are staged after those of the first.
    second_offset: Option<u32>,
    /// It is a paired store with one offset twice, which stores only its first data.
    is_half_unused: bool,
    /// Before GFX9, M0 bounds an address, and the bits that would misalign it are ignored.
    bounding_m0: Option<usize>,
}

impl LdsAddress {
    pub fn new(operands: &Operands, size: usize) -> Fallible<LdsAddress> {
        let instruction = operands.instruction;
        let op = instruction.op();
        let origin = match optional_row(operands, Name::Addr)? {
            Some(row) if op.has(Flags::FROM_MEMORY) && instruction.offset() >> 15 != 0 => Origin::LowBits(row),
            Some(row) => Origin::Row(row),
            None if op.has(Flags::BY_LANE) => Origin::M0(M0Address::new(operands), &const { rows::lane_steps(4) }),
            None => Origin::M0(M0Address::new(operands), &Row::ZERO),
        };
        let is_bounded = operands.generation() < Generation::Gfx9 && !matches!(origin, Origin::M0(..));
        let mut address = LdsAddress {
            origin,
            offset: if op.has(Flags::FROM_MEMORY) { 0 } else { instruction.offset() as u32 },
            second_offset: None,
            is_half_unused: false,
            bounding_m0: is_bounded.then(|| operands.m0()),
        };
        if let Some(second) = instruction.field(Name::Offset1) {
            let unit = size as u32 * if op.has(Flags::STRIDE64) { 64 } else { 1 };
            let first = operands.modifier(Name::Offset0);
            address.offset = first as u32 * unit;
            let is_store = instruction.memory().is_some_and(|memory| memory.direction == Direction::Store);
            address.is_half_unused = is_store && first == second;
            if !address.is_half_unused {
                address.second_offset = Some(second as u32 * unit);
            }
        }
        Ok(address)
    }

    #[inline(always)]
    pub fn plain(&self) -> Option<Plain> {
        let (&Origin::Row(offsets), None) = (&self.origin, self.bounding_m0) else { return None };
        let base = PlainBase::Lds(self.offset, self.second_offset);
        (!self.is_half_unused).then_some(Plain { base, offsets, high_words: None })
    }

    #[inline]
    pub fn visit(&self, wave: &Wave, request: Request, visit: &mut Visitor) -> Fallible {
        let low_bits;
        let (start, offsets) = match self.origin {
            Origin::LowBits(row) => {
                low_bits = rows::scaled(&wave.rows[row], 1, 0, 0x1_ffff);
                (0, &low_bits)
            }
            Origin::Row(row) => (0, &wave.rows[row]),
            Origin::M0(m0, offsets) => (m0.get(wave), offsets),
        };
        self.visit_row(wave, request, start + self.offset, offsets, 0, visit)?;
        match self.second_offset {
            Some(offset) => self.visit_row(wave, request, offset, offsets, request.size, visit),
            None => Ok(()),
        }
    }

    /// `first` is where its bytes are staged.
    #[inline]
    pub fn visit_row(
        &self,
        wave: &Wave,
        request: Request,
        start: u32,
        offsets: &Row,
        first: usize,
        visit: &mut Visitor,
    ) -> Fallible {
        let Some(m0) = self.bounding_m0 else {
            return visit(&Group { first, ..request.group(Base::Lds { start, limit: u32::MAX }, offsets) });
        };
        let aligned = rows::scaled(offsets, 1, start, (request.size.next_power_of_two() as u32).wrapping_neg());
        visit(&Group { first, ..request.group(Base::Lds { start: 0, limit: wave.scalars[m0] & 0x1_ffff }, &aligned) })
    }
}
