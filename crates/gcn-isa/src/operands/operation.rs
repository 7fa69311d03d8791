//! Bits seen through one shape: what the encoder builds and the decoder finds.

use crate::table::Name;
use crate::table::schema::{Shape, Slot, Traits, Width};
use crate::target::{Feature, Generation, Processor, Target, WaveSize};

/// The most bytes after a shape's own words: a literal, or twelve more image addresses.
pub const TRAILER_SIZE: usize = 12;

/// The longest instruction: an image operation with 13 addresses.
pub const MOST_WORDS: usize = 5;
pub const MOST_ADDRESSES: usize = 13;

/// An instruction, or one half of a dual instruction.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    pub target: Target,
    pub shape: &'static Shape,
    pub bits: u128,
    pub trailer: [u8; TRAILER_SIZE],
    pub trailer_size: u8,
}

impl Operation {
    #[inline]
    pub fn processor(&self) -> Processor {
        self.target.processor()
    }

    #[inline]
    pub fn generation(&self) -> Generation {
        self.processor().generation()
    }

    #[inline]
    pub fn get(&self, slot: &Slot) -> u64 {
        slot.field.get(self.bits)
    }

    /// The value of a field, or 0 if the shape lacks it.
    pub fn value(&self, name: Name) -> u64 {
        self.shape.slot(name).map_or(0, |slot| self.get(slot))
    }

    pub fn is_set(&self, name: Name) -> bool {
        self.value(name) != 0
    }

    pub fn size(&self) -> usize {
        usize::from(self.shape.words * 4 + self.trailer_size)
    }

    pub fn literal(&self) -> u64 {
        u64::from_le_bytes(self.trailer.first_chunk().copied().unwrap_or_default())
    }

    #[inline]
    pub fn words(&self, width: Width) -> u8 {
        match width {
            Width::Words(wave32, _) if self.target.wave_size == WaveSize::Wave32 => wave32,
            Width::Words(_, wave64) => wave64,
            _ => self.words_by_modifiers(width),
        }
    }

    fn words_by_modifiers(&self, width: Width) -> u8 {
        let flag = |name| u8::from(self.is_set(name));
        let packed = |components: u8| match self.is_set(Name::D16) && !self.processor().has(Feature::UnpackedD16) {
            true => components.div_ceil(2) + flag(Name::Tfe),
            false => components + flag(Name::Tfe),
        };
        // Formats 0 and 1 have 8 bits, 2 and 3 have 6, and 4 has 4.
        let matrix = |mfma, wmma| {
            let bits = [8, 8, 6, 6, 4, 8, 8, 8][(self.value(mfma) | self.value(wmma)) as usize];
            if self.generation() == Generation::Gfx9 { bits } else { bits * 2 }
        };
        match width {
            Width::Words(words, _) => words,
            Width::WithStatus(words) => words + flag(Name::Tfe),
            Width::BufferAddress if self.is_set(Name::Addr64) => 2,
            Width::BufferAddress => flag(Name::Idxen) + flag(Name::Offen),
            Width::ImageData => packed(self.value(Name::Dmask).count_ones().max(1) as u8),
            Width::Gathered => packed(4),
            Width::MatrixA => matrix(Name::Cbsz, Name::MatrixAFmt),
            Width::MatrixB => matrix(Name::Blgp, Name::MatrixBFmt),
        }
    }

    pub fn refuses_inline(&self) -> bool {
        self.shape.is(Traits::NO_INLINE) && !self.target.keeps_old_faults
    }
}
