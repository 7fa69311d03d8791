//! A position in an instruction's text, and the tokens that every kind of operand needs.

use super::float::Float;
use super::problem::{Mismatch, Parse};
use std::ops::Range;

const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || matches!(byte as u8, b'_' | b'.' | b'$' | b'@' | b'?');
        byte += 1;
    }
    table
};

#[inline]
pub fn is_in_word(byte: u8) -> bool {
    IN_WORD[usize::from(byte)]
}

/// Up to three digits with no leading zero: their value, and the text after them.
#[inline(always)]
pub fn small_number(text: &[u8]) -> Option<(u16, &[u8])> {
    let digit = |digit: &u8| u16::from(digit - b'0');
    match text {
        [a @ b'1'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', rest @ ..] => {
            Some((digit(a) * 100 + digit(b) * 10 + digit(c), rest))
        }
        [a @ b'1'..=b'9', b @ b'0'..=b'9', rest @ ..] => Some((digit(a) * 10 + digit(b), rest)),
        [a @ b'0'..=b'9', rest @ ..] => Some((digit(a), rest)),
        _ => None,
    }
}

/// Always rests on a token or at the end, never on a blank.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub line: &'a [u8],
    pub at: usize,
    /// Where the last token ended.
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a [u8]) -> Cursor<'a> {
        let mut cursor = Cursor { line, at: 0, end: 0 };
        cursor.advance(0);
        cursor
    }

    /// The byte `offset` further on, or 0 past the end.
    #[inline]
    pub fn ahead(&self, offset: usize) -> u8 {
        self.line.get(self.at + offset).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.ahead(0)
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.at >= self.line.len()
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.line.get(self.at..).unwrap_or_default()
    }

    #[inline]
    pub fn advance(&mut self, length: usize) {
        self.at += length;
        self.end = self.at;
        while matches!(self.peek(), b' ' | b'\t' | b'\r') {
            self.at += 1;
        }
    }

    #[inline]
    pub fn after(mut self, length: usize) -> Cursor<'a> {
        self.advance(length);
        self
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Parse<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.missing(byte)) }
    }

    #[cold]
    fn missing(&self, byte: u8) -> Mismatch {
        Mismatch::formatted(self.token(), format!("expected `{}`", char::from(byte)))
    }

    /// The name or number that starts here, which may be empty.
    #[inline]
    pub fn word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|&byte| !is_in_word(byte)).unwrap_or(rest.len())]
    }

    /// The text up to the next blank or control character, eight bytes at a time.
    #[inline]
    pub fn up_to_blank(&self) -> &'a [u8] {
        const ONES: u64 = u64::MAX / 255;
        let rest = self.rest();
        let (chunks, tail) = rest.as_chunks();
        for (index, chunk) in chunks.iter().enumerate() {
            let bytes = u64::from_le_bytes(*chunk);
            let blanks = bytes.wrapping_sub(ONES * 0x21) & !bytes & (ONES * 0x80);
            if blanks != 0 {
                return &rest[..8 * index + blanks.trailing_zeros() as usize / 8];
            }
        }
        &rest[..8 * chunks.len() + tail.iter().position(|&byte| byte <= b' ').unwrap_or(tail.len())]
    }

    #[inline]
    pub fn take_word(&mut self) -> &'a [u8] {
        let word = self.word();
        self.advance(word.len());
        word
    }

    #[inline]
    pub fn is_at_word(&self, word: &str) -> bool {
        self.rest().starts_with(word.as_bytes()) && !is_in_word(self.ahead(word.len()))
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.is_at_word(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    /// Takes `word` and then `punctuation`, or nothing.
    #[inline]
    pub fn eat_pair(&mut self, word: &str, punctuation: u8) -> bool {
        let found = self.is_at_word(word) && self.after(word.len()).peek() == punctuation;
        if found {
            *self = self.after(word.len()).after(1);
        }
        found
    }

    /// From `start` to the end of the last token taken.
    #[inline]
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.end.max(start)
    }

    pub fn token(&self) -> Range<usize> {
        self.at..(self.at + self.word().len().max(1)).min(self.line.len())
    }

    /// The whole operand that starts here, as far as brackets and blanks show.
    #[cold]
    pub fn operand(&self) -> Range<usize> {
        let mut depth = 0;
        let length = self.rest().iter().position(|byte| {
            depth += i32::from(b"[(".contains(byte)) - i32::from(b"])".contains(byte));
            depth <= 0 && b", \t".contains(byte)
        });
        self.at..length.map_or(self.line.len(), |length| self.at + length.max(1))
    }

    #[inline]
    fn unless_at_operator(self, bar_ends_it: bool) -> Option<Cursor<'a>> {
        let next = self.peek();
        (matches!(next, 0 | b',' | b']' | b')' | b':' | b'}') || is_in_word(next) || next == b'|' && bar_ends_it)
            .then_some(self)
    }

    /// A decimal or hexadecimal integer that no operator follows. Anything else is left for the expression language.
    #[inline]
    pub fn plain_integer(&mut self, bar_ends_it: bool) -> Option<i64> {
        let text = self.rest();
        let sign = usize::from(self.peek() == b'-');
        let (radix, first, most_digits) = match text[sign..] {
            [b'0', b'x', ..] => (16, sign + 2, 16),
            [b'0', ..] => (10, sign, 1),
            [b'1'..=b'9', ..] => (10, sign, 18),
            _ => return None,
        };
        let (mut value, mut length) = (0u64, first);
        for digit in text[first..].iter().map_while(|&byte| char::from(byte).to_digit(radix)) {
            value = value.wrapping_mul(radix.into()).wrapping_add(digit.into());
            length += 1;
        }
        if length == first || length - first > most_digits || is_in_word(self.ahead(length)) {
            return None;
        }
        *self = self.after(length).unless_at_operator(bar_ends_it)?;
        Some(if sign == 1 { value.wrapping_neg() } else { value } as i64)
    }

    /// A float such as `-1.5`, `2e3` or `0x1.8p1` that no operator follows.
    pub fn plain_float(&mut self, bar_ends_it: bool) -> Option<f64> {
        let mut cursor = *self;
        let negative = cursor.eat(b'-');
        if !(cursor.peek().is_ascii_digit() || cursor.peek() == b'.' && cursor.ahead(1).is_ascii_digit()) {
            return None;
        }
        let word = cursor.word();
        let is_hex = matches!(word, [b'0', b'x' | b'X', ..]);
        let exponent = if is_hex { b'p' } else { b'e' };
        if !word.iter().any(|byte| *byte == b'.' || byte.eq_ignore_ascii_case(&exponent)) {
            return None;
        }
        let mut length = word.len();
        if word[length - 1].eq_ignore_ascii_case(&exponent) && matches!(cursor.ahead(length), b'+' | b'-') {
            length += 1 + cursor.rest()[length + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        }
        let text = str::from_utf8(&cursor.rest()[..length]).ok()?;
        let value = match is_hex {
            true => f64::from_bits(Float::Double.hexadecimal(&text[2..].to_ascii_lowercase())?),
            false => text.parse().ok()?,
        };
        *self = cursor.after(length).unless_at_operator(bar_ends_it)?;
        Some(if negative { -value } else { value })
    }
}
