//! What an instruction does to memory.

use super::instruction::Instruction;
use crate::operands::kinds::number;
use crate::table::Name;
use crate::table::facts::{Atomic, Family, Flags};
use crate::table::schema::{Kind, Unit};
use crate::target::Generation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    /// Global memory, scratch or LDS, by the address.
    Flat,
    Scratch,
    Buffer,
    Image,
    Lds,
    Gds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
    Atomic(Atomic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryAccess {
    pub space: Space,
    pub direction: Direction,
    /// At each address, unless a descriptor or a modifier decides.
    pub bytes: Option<u16>,
    /// The other end of the data is LDS, not registers.
    pub is_lds_copy: bool,
}

impl Instruction {
    /// `None` unless it loads, stores or updates data at an address. Sampling an image is a load.
    pub fn memory(&self) -> Option<MemoryAccess> {
        let op = self.op();
        let direction = match op.family() {
            Family::Load | Family::Sample | Family::IntersectRay => Direction::Load,
            Family::Store => Direction::Store,
            Family::Atomic(atomic) => Direction::Atomic(atomic),
            _ => return None,
        };
        let is_lds_copy = op.has(Flags::LDS) || self.operation.is_set(Name::Lds);
        Some(MemoryAccess { space: self.space()?, direction, bytes: self.bytes_per_address(), is_lds_copy })
    }

    /// The memory that its unit and its flags point to, whatever it does there.
    pub fn space(&self) -> Option<Space> {
        let op = self.op();
        Some(match self.unit() {
            Unit::Smem if op.has(Flags::BUFFER) => Space::Buffer,
            Unit::Smem if op.has(Flags::SCRATCH) => Space::Scratch,
            Unit::Image if op.has(Flags::TENSOR) => Space::Global,
            Unit::Smem | Unit::Global => Space::Global,
            Unit::Flat => Space::Flat,
            Unit::Scratch => Space::Scratch,
            Unit::Buffer => Space::Buffer,
            Unit::Image => Space::Image,
            Unit::Ds if self.operation.is_set(Name::Gds) => Space::Gds,
            Unit::Ds => Space::Lds,
            _ => return None,
        })
    }

    /// The constant that it adds to its address, in bytes. The two offsets of a paired access to LDS are not counted.
    pub fn offset(&self) -> i64 {
        let Some(slot) = self.operation.shape.slot(Name::Offset) else { return 0 };
        let offset = match slot.kind {
            Kind::WideOffset => self.operation.literal() as i64,
            _ => number::value(&self.operation, slot),
        };
        let is_in_words = self.unit() == Unit::Smem && self.operation.generation() <= Generation::Gfx7;
        if is_in_words { 4 * offset } else { offset }
    }

    fn bytes_per_address(&self) -> Option<u16> {
        let op = self.op();
        if op.has(Flags::FORMATTED) || self.unit() == Unit::Image {
            return None;
        }
        // A transposing load may share its tile among the lanes, so that each gets less in a wave of 64.
        if op.has(Flags::TRANSPOSED) {
            return self.operation.register(Name::Vdst).map(|data| 4 * u16::from(data.count));
        }
        let values = if op.has(Flags::PACKED) { 2 } else { 1 };
        op.result_type().map(|ty| values * ty.bits() / 8)
    }
}
