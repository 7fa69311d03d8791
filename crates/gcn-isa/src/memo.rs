//! The results of recent lines. More than half of a compiler's lines repeat a recent one, such as `s_nop 0`.

use crate::encoder::RegisterUse;
use crate::hash::mix;

const PLACES: usize = 2048;
/// A small source would spend more on clearing the places than it saves.
const LINES_BEFORE_START: u32 = 1024;

/// A line of 8 to 48 bytes, as overlapping words, and its length.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Key([u64; 6], u8);

/// The result of a line that has no expression and no warning.
#[derive(Clone, Copy, Default)]
pub struct Recalled {
    pub bytes: [u8; 8],
    pub size: u8,
    pub registers: RegisterUse,
}

#[derive(Clone, Default)]
pub struct Memo {
    places: Vec<(Key, Recalled)>,
    lines_seen: u32,
}

impl Memo {
    /// The key of the line and its place, which may hold another line.
    #[inline]
    pub fn place(&mut self, line: &[u8]) -> Option<(Key, &mut (Key, Recalled))> {
        if self.places.is_empty() {
            self.lines_seen += 1;
            (self.lines_seen > LINES_BEFORE_START).then(|| self.places = vec![Default::default(); PLACES])?;
        }
        let last = line.len().checked_sub(8).filter(|&last| last <= 40)?;
        let word =
            |index: usize| line[last.min(8 * index)..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
        let words: [u64; 6] = std::array::from_fn(word);
        let hash = mix(words.iter().fold(0, |hash: u64, word| hash.rotate_left(23) ^ word));
        Some((Key(words, line.len() as u8), self.places.get_mut(hash % PLACES)?))
    }
}
