//! The lines of recent instructions. More than half of all instructions repeat, and copying beats decoding.

use gcn_isa::Target;

/// The line of a two-word instruction whose text needs no more than its columns.
const LONGEST_LINE: usize = 95;

const MOST_PLACES: usize = 2048;

/// With fewer bytes of code for each place, the table would not pay for its memory.
const CODE_PER_PLACE: usize = 128;

/// The words at some offset: two if the first begins as most two-word encodings do, or else one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Words(u64);

impl Words {
    /// No code gives this: it has a second word after a first that needs none.
    const NONE: Words = Words(1 << 32);

    #[inline]
    pub fn at(code: &[u8]) -> Option<Words> {
        let both = Words(u64::from_le_bytes(*code.first_chunk()?));
        Some(Words(both.0 & u64::MAX >> (64 - 8 * both.size())))
    }

    #[inline]
    pub fn size(self) -> usize {
        if self.0 >> 30 & 3 == 3 { 8 } else { 4 }
    }
}

#[derive(Clone)]
pub(super) struct Listed {
    words: Words,
    pub length: u8,
    pub line: [u8; LONGEST_LINE],
}

pub(super) struct Repeats {
    target: Option<Target>,
    /// A power of two of them.
    places: Vec<Listed>,
}

impl Repeats {
    pub fn new(code_size: usize) -> Repeats {
        let count = (code_size / CODE_PER_PLACE).next_power_of_two().min(MOST_PLACES);
        Repeats { target: None, places: vec![Listed { words: Words::NONE, length: 0, line: [0; _] }; count] }
    }

    /// Forgets the words of another target, which may read differently.
    pub fn switch_to(&mut self, target: Target) {
        if self.target.replace(target).is_some_and(|earlier| earlier != target) {
            for listed in &mut self.places {
                listed.words = Words::NONE;
            }
        }
    }

    #[inline]
    fn place(&self, words: Words) -> usize {
        (words.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - MOST_PLACES.ilog2())) as usize
            & (self.places.len() - 1)
    }

    #[inline]
    pub fn find(&self, words: Words) -> Option<&Listed> {
        Some(&self.places[self.place(words)]).filter(|listed| listed.words == words)
    }

    /// `line` has at most [`LONGEST_LINE`] bytes.
    #[inline]
    pub fn insert(&mut self, words: Words, line: &[u8]) {
        let place = self.place(words);
        let listed = &mut self.places[place];
        (listed.words, listed.length) = (words, line.len() as u8);
        listed.line[..line.len()].copy_from_slice(line);
    }
}
