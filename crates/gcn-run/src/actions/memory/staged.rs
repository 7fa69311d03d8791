//! An access's data on its way between registers and memory.

use crate::machine::shared_bytes::HALF;
use crate::machine::wave::{LANES, Row, Wave, lanes_of};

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

/// The staged words of 32 lanes.
pub type Half<const WORDS: usize> = [[[u8; 4]; WORDS]; HALF];

#[inline(always)]
pub fn half_of(row: &Row, half: usize) -> &[u32; HALF] {
    &row.as_chunks().0[half]
}

#[inline(always)]
pub fn half_to_rows<const WORDS: usize>(staged: &Half<WORDS>, rows: &mut [Row; WORDS], half: usize) {
    let mut rows = rows.each_mut().map(|row| &mut row.as_chunks_mut::<HALF>().0[half]);
    for (lane, words) in staged.iter().enumerate() {
        for (row, word) in rows.iter_mut().zip(words) {
            row[lane] = u32::from_le_bytes(*word);
        }
    }
}

#[inline(always)]
pub fn half_from_rows<const WORDS: usize>(staged: &mut Half<WORDS>, rows: [&Row; WORDS], half: usize) {
    let rows = rows.map(|row| half_of(row, half));
    for (lane, words) in staged.iter_mut().enumerate() {
        for (row, word) in rows.iter().zip(words) {
            *word = row[lane].to_le_bytes();
        }
    }
}

vectorised! {
    /// Writes only `lanes`.
    pub fn to_rows<const WORDS: usize>(staged: &Staged<WORDS>, rows: &mut [Row; WORDS], lanes: u64) {
        for (half, staged) in staged.0.as_chunks().0.iter().enumerate() {
            let active = (lanes >> (HALF * half)) as u32;
            if active == u32::MAX {
                half_to_rows(staged, rows, half);
                continue;
            }
            for lane in lanes_of(active.into()) {
                for (row, word) in rows.iter_mut().zip(staged[lane]) {
                    row[HALF * half + lane] = u32::from_le_bytes(word);
                }
            }
        }
    }
}

vectorised! {
    /// Reads at least `lanes`.
    pub fn from_rows<const WORDS: usize>(staged: &mut Staged<WORDS>, rows: [&Row; WORDS], lanes: u64) {
        for (half, staged) in staged.0.as_chunks_mut().0.iter_mut().enumerate() {
            if lanes >> (HALF * half) != 0 {
                half_from_rows(staged, rows, half);
            }
        }
    }
}

#[inline(always)]
pub fn rows_from<const WORDS: usize>(wave: &mut Wave, first: usize) -> &mut [Row; WORDS] {
    wave.rows[first..].first_chunk_mut().expect("the rows of an operand exist")
}
