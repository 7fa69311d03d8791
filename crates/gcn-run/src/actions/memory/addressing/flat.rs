//! The addresses of flat, global and scratch instructions.

use super::{Plain, PlainBase, Request, Visitor, by_high_word, offset_scale, optional_row, uniform_pair};
use crate::actions::memory::rows;
use crate::actions::memory::storage::Base;
use crate::machine::fault::Fallible;
use crate::machine::layout::{PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE, WIDE_PRIVATE_APERTURE};
use crate::machine::operands::{Operands, Place};
use crate::machine::wave::{Row, Wave};
use gcn_isa::{Feature, Generation, Name, Processor, Unit};

pub struct FlatAddress {
    /// With a scalar base it is one row, and else two. Without it, the lane's number takes its place.
    vector: Option<usize>,
    scalar: Option<Place>,
    offset: i64,
    /// What is added in global memory, which a flaw can make differ.
    global_offset: i64,
    scale: u32,
    has_apertures: bool,
    flat_scratch: FlatScratch,
    generation: Generation,
}

impl FlatAddress {
    pub fn new(operands: &Operands, size: usize) -> Fallible<FlatAddress> {
        let has_apertures = operands.instruction.unit() == Unit::Flat;
        let offset = operands.instruction.offset();
        let loses_offset = has_apertures && operands.processor().has(Feature::FlatOffsetBug);
        Ok(FlatAddress {
            vector: optional_row(operands, Name::Vaddr)?,
            scalar: operands.optional(Name::Saddr)?,
            offset,
            global_offset: if loses_offset { 0 } else { offset },
            scale: offset_scale(operands, size),
            has_apertures,
            flat_scratch: FlatScratch::of(operands.processor()),
            generation: operands.generation(),
        })
    }

    #[inline(always)]
    pub fn plain(&self, wave: &Wave) -> Option<Plain> {
        let offsets = self.vector?;
        let (pointer, high_words) = match self.scalar {
            Some(_) if self.scale != 1 => return None,
            Some(place) => (uniform_pair(wave, place), None),
            None => (u64::from(wave.rows[offsets + 1][0]) << 32, Some(offsets + 1)),
        };
        let start = pointer.wrapping_add_signed(self.global_offset);
        let is_signed = self.scalar.is_some() && self.generation >= Generation::Gfx12_5;
        let end = if is_signed { start.wrapping_add(1 << 31) } else { u64::MAX };
        Some(Plain { base: PlainBase::Global { start, end }, offsets, high_words })
    }

    #[inline]
    pub fn visit(&self, wave: &Wave, request: Request, visit: &mut Visitor) -> Fallible {
        const BY_LANE: &Row = &rows::lane_steps(4);
        let scalar = self.scalar.map_or(0, |place| uniform_pair(wave, place));
        let Some(vector) = self.vector else {
            return visit(&request.group(self.global(scalar, request), BY_LANE));
        };
        let low = &wave.rows[vector];
        if self.scalar.is_none() {
            return self.visit_pointers(wave, low, &wave.rows[vector + 1], request, visit);
        }
        if self.generation < Generation::Gfx12_5 {
            return visit(&request.group(self.global(scalar, request), low));
        }
        let [low, high] = &rows::signed_sums(scalar, low, self.scale);
        self.visit_pointers(wave, low, high, request, visit)
    }

    fn global(&self, start: u64, request: Request) -> Base {
        Base::Global(start.wrapping_add_signed(self.global_offset + i64::from(request.skipped)))
    }

    /// The pointer decides the aperture, before the offset is added.
    fn visit_pointers(&self, wave: &Wave, low: &Row, high: &Row, request: Request, visit: &mut Visitor) -> Fallible {
        by_high_word(high, request.lanes, |high, lanes| {
            let request = Request { lanes, ..request };
            if self.has_apertures && high == SHARED_APERTURE {
                return visit(&request.group(Base::Lds { start: self.offset as u32, limit: u32::MAX }, low));
            }
            match self.scratch(wave, high) {
                Some(base) => visit(&request.group(base, &rows::plus(low, self.offset as u32))),
                None => visit(&request.group(self.global(high, request), low)),
            }
        })
    }

    fn scratch(&self, wave: &Wave, high: u64) -> Option<Base> {
        if !self.has_apertures {
            return None;
        }
        if self.generation < Generation::Gfx12_5 {
            return (high == PRIVATE_APERTURE).then(|| self.flat_scratch.base(wave));
        }
        // Below the aperture's bits come a lane's number, and an address with the five bits for the lane taken out.
        let start = (high & ((1 << 52) - 1)) << 5;
        let owner = Some((high >> 52) as u32 & 31);
        (high >> 57 == WIDE_PRIVATE_APERTURE >> 57).then_some(Base::Scratch { start, owner })
    }
}

pub struct ScratchAddress {
    vector: Option<usize>,
    scalar: Option<Place>,
    offset: u32,
    scale: u32,
    flat_scratch: FlatScratch,
}

impl ScratchAddress {
    pub fn new(operands: &Operands, size: usize) -> Fallible<ScratchAddress> {
        Ok(ScratchAddress {
            vector: optional_row(operands, Name::Vaddr)?,
            scalar: operands.optional(Name::Saddr)?,
            offset: operands.instruction.offset() as u32,
            scale: offset_scale(operands, size),
            flat_scratch: FlatScratch::of(operands.processor()),
        })
    }

    pub fn visit(&self, wave: &Wave, request: Request, visit: &mut Visitor) -> Fallible {
        let scalar = self.scalar.map_or(0, |place| place.uniform(wave, 0));
        let addend = scalar.wrapping_add(self.offset).wrapping_add(request.skipped);
        let vector = self.vector.map_or(&Row::ZERO, |row| &wave.rows[row]);
        visit(&request.group(self.flat_scratch.base(wave), &rows::scaled(vector, self.scale, addend, u32::MAX)))
    }
}

/// Where a wave keeps the base of its scratch.
#[derive(Clone, Copy)]
enum FlatScratch {
    /// This SGPR counts units of 256 bytes from the queue's base.
    Units(usize),
    Sgprs(usize),
    Hidden,
}

impl FlatScratch {
    fn of(processor: Processor) -> FlatScratch {
        match processor.generation() {
            Generation::Gfx7 => FlatScratch::Units(105),
            Generation::Gfx8 => FlatScratch::Units(103),
            Generation::Gfx9 if !processor.has(Feature::ArchitectedFlatScratch) => FlatScratch::Sgprs(102),
            _ => FlatScratch::Hidden,
        }
    }

    fn base(self, wave: &Wave) -> Base {
        let start = match self {
            FlatScratch::Units(register) => SCRATCH_BASE + (u64::from(wave.scalars[register] & 0xff_ffff) << 8),
            FlatScratch::Sgprs(first) => wave.pair(first),
            FlatScratch::Hidden => wave.scratch_base,
        };
        Base::Scratch { start, owner: None }
    }
}
