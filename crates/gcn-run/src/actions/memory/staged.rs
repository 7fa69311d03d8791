//! An access's data on its way between registers and memory.

use crate::machine::wave::{LANES, Row, lanes_of};

/// `WORDS` words for each lane, side by side as in memory.
#[repr(align(64))]
pub struct Staged<const WORDS: usize>(pub [[[u8; 4]; WORDS]; LANES]);

impl<const WORDS: usize> Staged<WORDS> {
    pub const ZERO: Self = Staged([[[0; 4]; WORDS]; LANES]);

    #[inline(always)]
    pub fn bytes(&mut self) -> &mut [u8] {
        self.0.as_flattened_mut().as_flattened_mut()
    }

    #[inline(always)]
    pub fn word(&self, lane: usize, word: usize) -> u32 {
        u32::from_le_bytes(self.0[lane][word])
    }
}

vectorised! {
    /// Writes only `lanes`.
    pub fn to_rows<const WORDS: usize>(staged: &Staged<WORDS>, rows: &mut [Row; WORDS], lanes: u64) {
        for first in [0, 32] {
            let active = (lanes >> first) as u32;
            let mut set = |lane: usize| {
                for (word, row) in rows.iter_mut().enumerate() {
                    row[lane] = staged.word(lane, word);
                }
            };
            if active == u32::MAX {
                (first..first + 32).for_each(set);
            } else {
                lanes_of(active.into()).for_each(|lane| set(first + lane));
            }
        }
    }
}

vectorised! {
    /// Reads at least `lanes`.
    pub fn from_rows<const WORDS: usize>(staged: &mut Staged<WORDS>, rows: [&Row; WORDS], lanes: u64) {
        let count = if lanes >> 32 == 0 { 32 } else { LANES };
        for lane in 0..count {
            for (word, row) in rows.iter().enumerate() {
                staged.0[lane][word] = row[lane].to_le_bytes();
            }
        }
    }
}
