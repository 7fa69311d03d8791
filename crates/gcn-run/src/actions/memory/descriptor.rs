//! A buffer's descriptor, as each generation reads its 128 bits.

use crate::machine::operands::Place;
use crate::machine::wave::Wave;
use gcn_isa::Generation::{self, *};

#[derive(Clone, Copy)]
pub struct Descriptor {
    bits: u128,
    generation: Generation,
}

/// Records are cut into elements, and the same elements of several records lie side by side.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Swizzle {
    pub element_bytes: u64,
    pub records: u64,
}

/// What the range check asks of an access.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// It ends within this many bytes of the base.
    pub bytes: u64,
    /// Its index is below this.
    pub records: u64,
    /// It ends within this many bytes of the start of its record.
    pub record_bytes: u64,
}

impl Bounds {
    pub const NONE: Bounds = Bounds { bytes: u64::MAX, records: u64::MAX, record_bytes: u64::MAX };
    const EMPTY: Bounds = Bounds { bytes: 0, ..Bounds::NONE };
}

impl Descriptor {
    #[inline]
    pub fn read(wave: &Wave, place: Place, generation: Generation) -> Descriptor {
        let words: [u32; 4] = std::array::from_fn(|word| place.uniform(wave, word));
        Descriptor { bits: words.iter().rfold(0, |bits, &word| bits << 32 | u128::from(word)), generation }
    }

    #[inline(always)]
    fn field(self, first: u32, width: u32) -> u64 {
        (self.bits >> first) as u64 & ((1 << width) - 1)
    }

    /// gfx1250 has wider addresses and sizes, and no formats.
    #[inline(always)]
    fn is_wide(self) -> bool {
        self.generation >= Gfx12_5
    }

    #[inline]
    pub fn is_buffer(self) -> bool {
        self.field(126, 2) == 0
    }

    #[inline]
    pub fn base(self) -> u64 {
        if self.is_wide() { self.field(0, 57) } else { self.field(0, 48) }
    }

    #[inline]
    fn record_count(self) -> u64 {
        if self.is_wide() { self.field(57, 45) } else { self.field(64, 32) }
    }

    #[inline]
    fn plain_stride(self) -> u64 {
        if self.is_wide() { self.field(108, 14) } else { self.field(48, 14) }
    }

    /// The bytes that a scalar instruction can reach.
    pub fn scalar_size(self) -> u64 {
        self.plain_stride().max(1) * self.record_count()
    }

    #[inline]
    pub fn stride(self, is_formatted: bool) -> u64 {
        const SCALES: [u64; 4] = [1, 4, 8, 32];
        let stride = self.plain_stride();
        match self.generation {
            Gfx8 | Gfx9 if self.adds_lane() && !is_formatted => stride | self.field(111, 4) << 14,
            Gfx12 => stride * SCALES[self.field(114, 2) as usize],
            Gfx12_5 | Gfx13 => stride * SCALES[self.field(122, 2) as usize],
            _ => stride,
        }
    }

    /// Whether the lane's number is added to the index.
    #[inline]
    pub fn adds_lane(self) -> bool {
        !self.is_wide() && self.field(119, 1) != 0
    }

    #[inline]
    pub fn swizzle(self) -> Option<Swizzle> {
        let records = 8 << self.field(117, 2);
        let (is_on, element_bytes, records) = match self.generation {
            Gfx6 | Gfx7 | Gfx8 => (self.field(63, 1), 2 << self.field(115, 2), records),
            Gfx9 | Gfx10 => (self.field(63, 1), 4, records),
            Gfx11 | Gfx12 => (self.field(62, 2), 2 << self.field(62, 2), records),
            Gfx12_5 | Gfx13 => (self.field(124, 1), 16, 32),
        };
        (is_on != 0).then_some(Swizzle { element_bytes, records })
    }

    /// As an instruction would have it.
    #[inline]
    pub fn format(self) -> u32 {
        let format = match self.generation {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => self.field(111, 4) | self.field(108, 3) << 4,
            Gfx10 => self.field(108, 7),
            _ => self.field(108, 6),
        };
        format as u32
    }

    /// With no data format, it stands for no buffer.
    #[inline]
    pub fn is_unbound(self) -> bool {
        let data_format = if self.generation < Gfx10 { self.format() & 15 } else { self.format() };
        !self.is_wide() && data_format == 0 && !self.adds_lane()
    }

    /// What a formatted access has in each register: 0, 1, or from 4 on a component.
    pub fn selects(self) -> [u32; 4] {
        [96, 99, 102, 105].map(|first| self.field(first, 3) as u32)
    }

    #[inline]
    pub fn bounds(self, stride: u64, has_index: bool) -> Bounds {
        let count = self.record_count();
        let is_swizzled = self.swizzle().is_some();
        let by_bytes = Bounds { bytes: count, ..Bounds::NONE };
        let by_index = Bounds { records: count, ..Bounds::NONE };
        let by_record = Bounds { record_bytes: stride, ..by_index };
        match self.generation {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 if self.adds_lane() && !has_index => Bounds::NONE,
            Gfx6 | Gfx7 | Gfx8 | Gfx9 if stride == 0 => by_bytes,
            Gfx8 if !is_swizzled => by_bytes,
            Gfx6 | Gfx7 | Gfx8 => {
                if has_index {
                    by_record
                } else {
                    by_index
                }
            }
            Gfx9 => {
                if has_index {
                    by_index
                } else {
                    by_bytes
                }
            }
            Gfx10 | Gfx11 | Gfx12 => match self.field(124, 2) {
                0 => by_record,
                1 => by_index,
                2 if count == 0 => Bounds::EMPTY,
                2 => Bounds::NONE,
                _ if is_swizzled && stride != 0 => by_record,
                _ => by_bytes,
            },
            Gfx12_5 | Gfx13 if is_swizzled => Bounds::NONE,
            Gfx12_5 | Gfx13 if self.field(125, 1) != 0 => Bounds { record_bytes: stride, ..by_bytes },
            Gfx12_5 | Gfx13 => by_bytes,
        }
    }
}
