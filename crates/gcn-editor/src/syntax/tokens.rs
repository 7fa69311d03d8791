//! Cutting text into tokens, a statement at a time. Any bytes will do.

use crate::text::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    /// A name or a number, with any macro parameters that are joined to it.
    Word,
    /// It may lack its closing quote.
    String,
    Character,
    Mark(u8),
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub span: Span,
    pub kind: TokenKind,
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'?')
}

/// The length of `\name`, `\@`, `\+` or `\()` at the start of `text`.
pub(super) fn escape_length(text: &[u8]) -> usize {
    match text {
        [_, b'@' | b'+', ..] => 2,
        [_, b'(', b')', ..] => 3,
        _ => 1 + text[1..].iter().take_while(|&&byte| is_word_byte(byte) && byte != b'?').count(),
    }
}

pub(super) struct Lexer<'t> {
    text: &'t [u8],
    at: usize,
    is_preprocessed: bool,
    pub comments: Vec<Span>,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t [u8], start: usize, is_preprocessed: bool) -> Lexer<'t> {
        Lexer { text, at: start, is_preprocessed, comments: Vec::new() }
    }

    /// Puts the tokens of the next line in `tokens`, and says whether there was one.
    pub fn read_line(&mut self, tokens: &mut Vec<Token>) -> bool {
        tokens.clear();
        let has_more = self.at < self.text.len();
        loop {
            let start = self.at;
            let rest = &self.text[self.at..];
            let (length, kind) = match rest {
                [] => return has_more,
                [b'\n' | b'\r', ..] => {
                    self.at += 1;
                    return true;
                }
                [b' ' | b'\t' | b'\x0c', ..] => (1, None),
                [b'\\', b'\r', b'\n', ..] if self.is_preprocessed => (3, None),
                [b'\\', b'\n', ..] if self.is_preprocessed => (2, None),
                [b';', ..] | [b'/', b'/', ..] => self.comment(line_length(rest)),
                [b'#', after @ ..] if tokens.is_empty() && !self.is_directive(after) => self.comment(line_length(rest)),
                [b'/', b'*', inside @ ..] => {
                    self.comment(memchr::memmem::find(inside, b"*/").map_or(rest.len(), |it| it + 4))
                }
                [b'"', ..] => (string_length(rest), Some(TokenKind::String)),
                [b'\'', b'\\', b' '..=b'~', b'\'', ..] => (4, Some(TokenKind::Character)),
                [b'\'', b' '..=b'~', b'\'', ..] => (3, Some(TokenKind::Character)),
                [first, ..] if *first == b'\\' || is_word_byte(*first) => (word_length(rest), Some(TokenKind::Word)),
                [mark, ..] => (1, Some(TokenKind::Mark(*mark))),
            };
            self.at += length;
            tokens.extend(kind.map(|kind| Token { span: start..self.at, kind }));
        }
    }

    fn comment(&mut self, length: usize) -> (usize, Option<TokenKind>) {
        self.comments.push(self.at..self.at + length);
        (length, None)
    }

    fn is_directive(&self, after_hash: &[u8]) -> bool {
        let rest = &after_hash[after_hash.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()..];
        let word = &rest[..rest.iter().take_while(|&&byte| is_word_byte(byte)).count()];
        self.is_preprocessed && gcn_preprocess::Directive::of(word).is_some()
    }
}

fn line_length(text: &[u8]) -> usize {
    memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())
}

fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    loop {
        match text[at..] {
            [] | [b'\n' | b'\r', ..] => return at,
            [b'"', ..] => return at + 1,
            [b'\\', b'"' | b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
}

fn word_length(text: &[u8]) -> usize {
    let mut at = 0;
    loop {
        match text[at..] {
            // That one joins two lines.
            [b'\\', b'\n' | b'\r', ..] if at > 0 => return at,
            [b'\\', ..] => at += escape_length(&text[at..]),
            [byte, ..] if is_word_byte(byte) => at += 1,
            _ => return at,
        }
    }
}
