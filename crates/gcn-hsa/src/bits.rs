//! A run of bits in a little-endian record.

use std::fmt;

/// `width` bits, from bit `low` of the word at byte `offset`. At least 8 bytes of the record start at `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bits {
    offset: usize,
    low: u32,
    width: u32,
}

impl Bits {
    pub const fn new(offset: usize, low: u32, width: u32) -> Bits {
        Bits { offset, low, width }
    }

    pub const fn bytes(offset: usize, size: u32) -> Bits {
        Bits::new(offset, 0, size * 8)
    }

    // Both kinds of kernel header keep these three words in the same place.
    pub const fn rsrc1(low: u32, width: u32) -> Bits {
        Bits::new(48, low, width)
    }

    pub const fn rsrc2(low: u32, width: u32) -> Bits {
        Bits::new(52, low, width)
    }

    pub const fn properties(low: u32, width: u32) -> Bits {
        Bits::new(56, low, width)
    }

    pub fn max(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    fn word(self, record: &[u8]) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|index| record[self.offset + index]))
    }

    pub fn get(self, record: &[u8]) -> u64 {
        self.word(record) >> self.low & self.max()
    }

    pub fn get_signed(self, record: &[u8]) -> i64 {
        let unused = 64 - self.width;
        (self.get(record) << unused) as i64 >> unused
    }

    pub fn set(self, record: &mut [u8], value: u64) {
        let word = self.word(record) & !(self.max() << self.low) | (value & self.max()) << self.low;
        record[self.offset..][..8].copy_from_slice(&word.to_le_bytes());
    }

    pub fn or(self, record: &mut [u8], value: u64) {
        self.set(record, self.get(record) | value);
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.width {
            1 => write!(f, "byte {}, bit {}", self.offset, self.low),
            width => write!(f, "byte {}, bits {}:{}", self.offset, self.low + width - 1, self.low),
        }
    }
}
