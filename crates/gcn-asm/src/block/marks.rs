//! Keeps a macro's arguments apart from the macro's own names.
//!
//! Arguments are put into a body as text. So where one has a word that the macro declares for itself, the call adds a
//! mark to the word that says which name the caller sees. The marks are taken out of each line before it is read.

use crate::place::Span;
use crate::text::{Cursor, push_decimal};

/// A word byte, so that a mark stays with its word wherever the word is passed.
const DELIMITER: u8 = b'?';

/// What the caller that wrote a word could see.
#[derive(Clone)]
struct Mark {
    /// Of the line without marks.
    word: Span,
    /// How many names of this spelling there were, one hiding the other.
    bindings: usize,
}

/// Those of one line, in its order.
#[derive(Clone, Default)]
pub(crate) struct Marks(Vec<Mark>);

/// Appends `?LENGTH_BINDINGS?` to the word that ends `out`.
pub(super) fn push_mark(out: &mut Vec<u8>, word_length: usize, bindings: usize) {
    out.push(DELIMITER);
    push_decimal(out, word_length as i64);
    out.push(b'_');
    push_decimal(out, bindings as i64);
    out.push(DELIMITER);
}

/// Reads what follows a mark's first delimiter: the word's length, and the bindings.
fn read_mark(line: &mut Cursor) -> Option<(usize, usize)> {
    let mut number = |end: u8| {
        let digits = line.take_while(|byte| byte.is_ascii_digit());
        let number = str::from_utf8(digits).ok()?.parse().ok()?;
        line.at += 1;
        (line.text.get(line.at - 1) == Some(&end)).then_some(number)
    };
    Some((number(b'_')?, number(DELIMITER)?))
}

impl Marks {
    /// The line without its marks, and those. `None` if it has none.
    pub fn take_from(text: &[u8]) -> Option<(Vec<u8>, Marks)> {
        let mut clean = Vec::new();
        let mut marks = Vec::new();
        let mut copied = 0;
        for at in memchr::memchr_iter(DELIMITER, text) {
            let mut line = Cursor { text, at: at + 1 };
            if at >= copied
                && let Some((length, bindings)) = read_mark(&mut line)
            {
                clean.extend(&text[copied..at]);
                marks.push(Mark { word: clean.len().saturating_sub(length)..clean.len(), bindings });
                copied = line.at;
            }
        }
        if marks.is_empty() {
            return None;
        }
        clean.extend(&text[copied..]);
        Some((clean, Marks(marks)))
    }

    /// Where an offset of a line is once the marks are out.
    pub fn offset_without(text: &[u8], offset: usize) -> usize {
        let before = &text[..offset.min(text.len())];
        Marks::take_from(before).map_or(offset, |(clean, _)| clean.len())
    }

    /// How many names of its spelling a word can see, if it is marked. One that was joined to other text is not.
    pub(super) fn bindings(&self, word: Span) -> Option<usize> {
        let index = self.0.binary_search_by_key(&word.start, |mark| mark.word.start).ok()?;
        Some(&self.0[index]).filter(|mark| mark.word == word).map(|mark| mark.bindings)
    }
}
