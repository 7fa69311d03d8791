//! The addresses of buffer instructions, and their range checks.

use super::{Plain, PlainBase, Request, Visitor, by_high_word, optional_row};
use crate::actions::memory::descriptor::{Bounds, Descriptor, Swizzle};
use crate::actions::memory::rows;
use crate::actions::memory::storage::{Base, Group};
use crate::machine::fault::{Fallible, Fault, Rule};
use crate::machine::operands::{Operands, Place};
use crate::machine::wave::{Row, Wave, lanes_of};
use gcn_isa::{Flags, Generation, Name};

pub struct BufferAddress {
    descriptor: Place,
    scalar_offset: Place,
    offset: u32,
    /// The rows that `idxen`, `offen` and `addr64` ask for.
    indexes: Option<usize>,
    offsets: Option<usize>,
    pointers: Option<usize>,
    is_formatted: bool,
    generation: Generation,
}

/// What the lanes of one access have in common.
struct Buffer {
    base: u64,
    scalar_offset: u64,
    stride: u64,
    swizzle: Option<Swizzle>,
    adds_lane: bool,
    bounds: Bounds,
}

impl BufferAddress {
    pub fn new(operands: &Operands) -> Fallible<BufferAddress> {
        if operands.generation() >= Generation::Gfx13 {
            return Err(Fault::no_semantics());
        }
        let vector = optional_row(operands, Name::Vaddr)?;
        let row = |name, skipped| if operands.modifier(name) != 0 { vector.map(|row| row + skipped) } else { None };
        let indexes = row(Name::Idxen, 0);
        let address = BufferAddress {
            descriptor: operands.place(Name::Srsrc)?,
            scalar_offset: operands.place(Name::Soffset)?,
            offset: operands.instruction.offset() as u32,
            indexes,
            offsets: row(Name::Offen, usize::from(indexes.is_some())),
            pointers: row(Name::Addr64, 0),
            is_formatted: operands.instruction.op().has(Flags::FORMATTED),
            generation: operands.generation(),
        };
        if address.pointers.is_some() && (address.indexes.is_some() || address.offsets.is_some()) {
            return Err(Fault::unsupported("has `addr64` with `idxen` or `offen`, which has no meaning"));
        }
        Ok(address)
    }

    #[inline]
    pub fn descriptor(&self, wave: &Wave) -> Descriptor {
        Descriptor::read(wave, self.descriptor, self.generation)
    }

    /// For a raw buffer with an offset in each lane.
    pub fn plain(&self, wave: &Wave) -> Option<Plain> {
        let (Some(offsets), None) = (self.offsets, self.indexes) else { return None };
        let descriptor = self.descriptor(wave);
        let is_linear =
            descriptor.swizzle().is_none() && !descriptor.adds_lane() && self.generation != Generation::Gfx6;
        if !is_linear || !descriptor.is_buffer() || descriptor.is_unbound() {
            return None;
        }
        let Bounds { bytes, record_bytes, .. } = descriptor.bounds(descriptor.stride(false), false);
        if bytes == u64::MAX || record_bytes != u64::MAX {
            return None;
        }
        let start = descriptor.base() + u64::from(self.scalar_offset.uniform(wave, 0)) + u64::from(self.offset);
        let end = descriptor.base() + bytes;
        Some(Plain { base: PlainBase::Global { start, end }, offsets, high_words: None })
    }

    pub fn visit(&self, wave: &Wave, request: Request, visit: &mut Visitor) -> Fallible {
        let descriptor = self.descriptor(wave);
        if !descriptor.is_buffer() {
            return Err(Fault::new(Rule::OutOfBounds, "has a descriptor that is not that of a buffer"));
        }
        if descriptor.is_unbound() {
            return Ok(());
        }
        let stride = descriptor.stride(self.is_formatted);
        let buffer = Buffer {
            base: descriptor.base(),
            scalar_offset: self.scalar_offset.uniform(wave, 0).into(),
            stride,
            swizzle: descriptor.swizzle(),
            adds_lane: descriptor.adds_lane(),
            bounds: match self.pointers {
                Some(_) => Bounds::NONE,
                None => descriptor.bounds(stride, self.indexes.is_some()),
            },
        };
        let mut lanes = request.lanes;
        if self.indexes.is_none() && self.pointers.is_none() {
            lanes = self.visit_together(wave, &buffer, request, visit)?;
        }
        if lanes == 0 {
            return Ok(());
        }
        let piece = if request.is_whole { request.size } else { request.size.min(4) };
        // With no range check and no swizzle, nothing parts an access.
        let is_plain = self.pointers.is_some() && buffer.swizzle.is_none();
        let piece = if is_plain { request.size } else { piece };
        for first in (0..request.size).step_by(piece) {
            self.visit_each(wave, &buffer, Request { lanes, size: piece, ..request }, first, visit)?;
        }
        Ok(())
    }

    /// The short ways, for raw buffers and for scratch. Gives the lanes that they leave.
    #[inline]
    fn visit_together(&self, wave: &Wave, buffer: &Buffer, request: Request, visit: &mut Visitor) -> Fallible<u64> {
        let Bounds { bytes, records, record_bytes } = buffer.bounds;
        if records == 0 || record_bytes != u64::MAX {
            return Ok(request.lanes);
        }
        let mut start = buffer.scalar_offset;
        let mut offsets = self.offsets.map_or(&Row::ZERO, |row| &wave.rows[row]);
        let sums;
        if !self.wraps() {
            start += u64::from(self.offset);
        } else if self.offset != 0 {
            sums = rows::plus(offsets, self.offset);
            offsets = &sums;
        }
        let scratch = Some(Swizzle { element_bytes: 4, records: wave.lanes as u64 });
        let is_unchecked = bytes == u64::MAX && records == u64::MAX;
        if buffer.swizzle == scratch && buffer.adds_lane && is_unchecked && !self.swizzles_scalar_offset() {
            visit(&request.group(Base::Scratch { start: buffer.base + start, owner: None }, offsets))?;
            return Ok(0);
        }
        if buffer.swizzle.is_some() || buffer.adds_lane || self.generation == Generation::Gfx6 {
            return Ok(request.lanes);
        }
        let within = |size: usize| match bytes.checked_sub(start + size as u64) {
            Some(most) => rows::at_most(offsets, most.min(u32::MAX.into()) as u32) & request.lanes,
            None => 0,
        };
        let lanes = within(request.size);
        visit(&Group { lanes, ..request.group(Base::Global(buffer.base + start), offsets) })?;
        Ok(if lanes == request.lanes { 0 } else { within(1) & !lanes })
    }

    /// For `request.size` bytes from byte `first` of each lane's data.
    fn visit_each(
        &self,
        wave: &Wave,
        buffer: &Buffer,
        request: Request,
        first: usize,
        visit: &mut Visitor,
    ) -> Fallible {
        let [mut low, mut high] = [Row::ZERO; 2];
        let mut inside = 0;
        for lane in lanes_of(request.lanes) {
            if let Some(address) = self.address(wave, buffer, lane, first as u64, request.size as u64) {
                low[lane] = address as u32;
                high[lane] = (address >> 32) as u32;
                inside |= 1 << lane;
            }
        }
        by_high_word(&high, inside, |high, lanes| {
            visit(&Group { lanes, first, ..request.group(Base::Global(high), &low) })
        })
    }

    /// `None` if it is out of range.
    #[inline]
    fn address(&self, wave: &Wave, buffer: &Buffer, lane: usize, first: u64, size: u64) -> Option<u64> {
        let value = |row: Option<usize>, word: usize| row.map_or(0, |row| u64::from(wave.rows[row + word][lane]));
        let index = value(self.indexes, 0) + if buffer.adds_lane { lane as u64 } else { 0 };
        let mut offset = value(self.offsets, 0) + u64::from(self.offset);
        if self.wraps() {
            offset &= u64::from(u32::MAX);
        }
        offset += first;
        let linear = index * buffer.stride + offset + buffer.scalar_offset;
        let in_record = if self.wraps() { offset } else { offset + buffer.scalar_offset };
        let Bounds { bytes, records, record_bytes } = buffer.bounds;
        if linear + size > bytes || index >= records || in_record + size > record_bytes {
            return None;
        }
        let distance = match buffer.swizzle {
            None => linear,
            Some(swizzle) if self.swizzles_scalar_offset() => {
                swizzled(swizzle, buffer.stride, index, offset + buffer.scalar_offset)
            }
            Some(swizzle) => swizzled(swizzle, buffer.stride, index, offset) + buffer.scalar_offset,
        };
        let pointer = value(self.pointers, 0) | value(self.pointers, 1) << 32;
        let address = (buffer.base + distance).wrapping_add(pointer);
        // GFX6 has no unaligned accesses, and ignores the bits that would make one.
        Some(if self.generation == Generation::Gfx6 { address & !(size.min(4) - 1) } else { address })
    }

    /// Whether the sum of a lane's offset and the instruction's is cut to 32 bits.
    fn wraps(&self) -> bool {
        self.generation < Generation::Gfx12_5
    }

    fn swizzles_scalar_offset(&self) -> bool {
        self.generation >= Generation::Gfx12
    }
}

/// A run of records takes its usual room. Within it, each element of a record has a column, and each record a row.
fn swizzled(swizzle: Swizzle, stride: u64, index: u64, offset: u64) -> u64 {
    let record = index & (swizzle.records - 1);
    let byte = offset & (swizzle.element_bytes - 1);
    (index - record) * stride + (offset - byte) * swizzle.records + record * swizzle.element_bytes + byte
}
