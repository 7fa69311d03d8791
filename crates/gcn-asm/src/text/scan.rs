//! Searching text sixteen bytes at a time. Words and lines are too short to pay for a call to `memchr`.

use wide::u8x16;

const WIDTH: usize = 16;

/// The offset of the first byte from `start` on for which `stops` gives all ones, or else the length.
#[inline(always)]
fn find(text: &[u8], start: usize, stops: impl Fn(u8x16) -> u8x16, stops_at: impl Fn(u8) -> bool) -> usize {
    let marks = |block: &[u8; WIDTH]| stops(u8x16::from_array(*block)).to_bitmask();
    let mut at = start;
    while let Some(block) = text[at..].first_chunk() {
        match marks(block) {
            0 => at += WIDTH,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    let left = text.len() - at;
    at + match text.last_chunk() {
        Some(block) => (marks(block) >> (WIDTH - left) | 1 << left).trailing_zeros() as usize,
        None => text[at..].iter().position(|&byte| stops_at(byte)).unwrap_or(left),
    }
}

#[inline(always)]
fn any_of<const COUNT: usize>(block: u8x16, bytes: [u8; COUNT]) -> u8x16 {
    bytes.into_iter().fold(u8x16::ZERO, |found, byte| found | block.simd_eq(u8x16::splat(byte)))
}

#[inline(always)]
fn within(block: u8x16, first: u8, last: u8) -> u8x16 {
    let offsets = block - u8x16::splat(first);
    offsets.min(u8x16::splat(last - first)).simd_eq(offsets)
}

/// The offset of the first of `bytes` from `start` on, or else the length.
#[inline(always)]
pub(crate) fn first_of<const COUNT: usize>(text: &[u8], start: usize, bytes: [u8; COUNT]) -> usize {
    find(text, start, |block| any_of(block, bytes), |byte| bytes.contains(&byte))
}

const PUNCTUATION_IN_WORDS: [u8; 4] = *b"_.$?";

const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        let [a, b, c, d] = PUNCTUATION_IN_WORDS;
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == a || byte == b || byte == c || byte == d;
        byte += 1;
    }
    table
};

pub(crate) fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

/// Where the run of word bytes that begins at `start` ends.
#[inline(always)]
pub(crate) fn word_end(text: &[u8], start: usize) -> usize {
    let stops = |block: u8x16| {
        let letters = within(block | u8x16::splat(0x20), b'a', b'z');
        !(letters | within(block, b'0', b'9') | any_of(block, PUNCTUATION_IN_WORDS))
    };
    find(text, start, stops, |byte| !is_word_byte(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_ends_at_the_same_byte_wherever_that_is() {
        for (byte, length) in (0..=255).flat_map(|byte| [5, 16, 21, 40].map(|length| (byte, length))) {
            for at in 2..length {
                let mut text = b" ;".to_vec();
                text.extend(b"azAZ09_.$?".iter().cycle().take(length - 2));
                text[at] = byte;
                assert_eq!(word_end(&text, 2), if is_word_byte(byte) { length } else { at });
                assert_eq!(first_of(&text, 2, *b";\n"), if b";\n".contains(&byte) { at } else { length });
            }
        }
    }
}
