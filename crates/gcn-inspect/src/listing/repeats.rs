//! Where a listing already has the text of a one-word instruction. Many words repeat, and copying beats decoding.

use gcn_isa::Target;
use std::ops::Range;

const PLACES: usize = 512;

#[derive(Clone, Copy, Default)]
struct Listed {
    word: u32,
    start: u32,
    /// 0 for an empty place.
    length: u8,
}

pub(super) struct Repeats {
    target: Option<Target>,
    places: [Listed; PLACES],
}

impl Repeats {
    pub fn new() -> Repeats {
        Repeats { target: None, places: [Listed::default(); PLACES] }
    }

    /// Forgets the words of another target, which may read differently.
    pub fn switch_to(&mut self, target: Target) {
        if self.target.replace(target) != Some(target) {
            self.places.fill(Listed::default());
        }
    }

    #[inline]
    pub fn find(&self, word: u32) -> Option<Range<usize>> {
        let listed = self.places[place(word)];
        let start = listed.start as usize;
        (listed.word == word && listed.length != 0).then(|| start..start + usize::from(listed.length))
    }

    #[inline]
    pub fn insert(&mut self, word: u32, text: Range<usize>) {
        if let (Ok(start), Ok(length)) = (text.start.try_into(), text.len().try_into()) {
            self.places[place(word)] = Listed { word, start, length };
        }
    }
}

fn place(word: u32) -> usize {
    (word.wrapping_mul(0x9e37_79b9) >> (u32::BITS - PLACES.ilog2())) as usize
}
