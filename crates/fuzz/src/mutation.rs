//! Changes to an input that keep more of its form than random bytes would.

use std::ops::Range;

/// Values at which sizes and offsets wrap or change their width.
const EXTREMES: [u64; 12] =
    [0, 1, 3, 64, 256, 0xffff, 0x7fff_ffff, 0xffff_ffff, u64::MAX >> 1, 1 << 63, u64::MAX - 7, u64::MAX];

pub struct Mutator(u64);

impl Mutator {
    pub fn new(seed: u64) -> Mutator {
        Mutator(seed)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = (self.0 ^ self.0 >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).wrapping_add(0x94d0_49bb_1331_11eb);
        (self.0 >> 32) as usize % limit.max(1)
    }

    /// One of `inputs`, and more often a long one, so that single instructions do not crowd out programs.
    pub fn donor<'i>(&mut self, inputs: &'i [Vec<u8>]) -> &'i [u8] {
        let candidates = (0..1 << self.below(5)).map(|_| &*inputs[self.below(inputs.len())]);
        candidates.max_by_key(|input| input.len()).unwrap_or_default()
    }

    /// Makes one change, which may take a part from `donor`. Text is changed by words and lines.
    pub fn mutate(&mut self, input: &mut Vec<u8>, donor: &[u8]) {
        let extreme = EXTREMES[self.below(EXTREMES.len())];
        if input.iter().filter(|byte| byte.is_ascii_graphic()).count() * 2 > input.len() {
            let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"._$@".contains(&byte);
            let (word, line) = (self.run_of(input, is_in_word), self.run_of(input, |byte| byte != b'\n'));
            let (old, new) = match self.below(6) {
                0 => (word, format!("{}", extreme as i64).into_bytes()),
                1 => (word, input[self.run_of(input, is_in_word)].to_vec()),
                2 => (word, donor[self.run_of(donor, is_in_word)].to_vec()),
                3 => (line, Vec::new()),
                _ => (line.end..line.end, [b"\n", &donor[self.run_of(donor, |byte| byte != b'\n')]].concat()),
            };
            input.splice(old, new);
        } else {
            let width = 1 << self.below(4);
            let start = self.below(input.len()) / width * width;
            input[start..].iter_mut().zip(extreme.to_le_bytes()).take(width).for_each(|(byte, new)| *byte = new);
        }
    }

    /// The bytes around a random position that all belong.
    fn run_of(&mut self, text: &[u8], belongs: impl Fn(u8) -> bool) -> Range<usize> {
        let (before, after) = text.split_at(self.below(text.len()));
        let start = before.len() - before.iter().rev().take_while(|&&byte| belongs(byte)).count();
        start..before.len() + after.iter().take_while(|&&byte| belongs(byte)).count()
    }
}
