//! Cutting text into preprocessing tokens.

use memchr::{memchr, memmem};

/// How a comment that is meant for the checker starts.
const FOR_CHECKER: &[u8] = b"gcn-check: ";

/// A byte of one reading of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub reading: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Identifier,
    Number,
    Character,
    String,
    Punctuator,
    /// Any other character, or a lone quote with the rest of its line.
    Other,
    /// The part of a C comment that allows findings.
    Allow,
    /// The string of a `_Pragma`.
    Pragma,
    /// A `/*` that never ends.
    OpenComment,
    Newline,
    /// Of a file, a directive or a macro's argument.
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub text: &'a [u8],
    pub kind: Kind,
    pub after_space: bool,
    /// It named a macro inside that macro's own expansion, and so never expands.
    pub inert: bool,
    /// It comes of a macro, and `place` is that of the call.
    pub expanded: bool,
    pub place: Place,
}

impl Token<'_> {
    pub fn is(&self, punctuator: &str) -> bool {
        self.kind == Kind::Punctuator && self.text == punctuator.as_bytes()
    }

    pub fn is_hash(&self) -> bool {
        self.is("#") || self.is("%:")
    }

    pub fn is_paste(&self) -> bool {
        self.is("##") || self.is("%:%:")
    }

    pub fn end(self) -> Self {
        Token { text: b"", kind: Kind::End, ..self }
    }

    pub fn spelling(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.text)
    }

    /// What a string or a character holds, with its escapes as they are written.
    pub fn quoted(&self) -> &[u8] {
        let start = self.text.iter().position(|byte| b"\"'".contains(byte)).map_or(0, |at| at + 1);
        self.text.get(start..self.text.len().saturating_sub(1)).unwrap_or_default()
    }
}

/// Reads text that ends in a newline, and whose continued lines are joined.
#[derive(Clone, Copy)]
pub(crate) struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    pub reading: u32,
}

pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub(crate) fn is_string_prefix(word: &[u8]) -> bool {
    matches!(word, b"L" | b"u" | b"U" | b"u8")
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], reading: u32) -> Lexer<'a> {
        Lexer { text, at: 0, reading }
    }

    pub fn place(&self) -> Place {
        Place { reading: self.reading, offset: self.at as u32 }
    }

    pub fn next(&mut self) -> Token<'a> {
        let before = self.at;
        loop {
            let (rest, place) = (&self.text[self.at..], self.place());
            let after_space = self.at != before;
            let token = |kind, text| Token { text, kind, after_space, inert: false, expanded: false, place };
            let comment = match rest {
                [b' ' | b'\t' | 0xb | 0xc | 0, ..] => {
                    self.at += 1;
                    continue;
                }
                [b'/', b'/', ..] => line(rest),
                [b'/', b'*', inside @ ..] => match memmem::find(inside, b"*/") {
                    Some(length) => &rest[..length + 4],
                    None => {
                        self.at = self.text.len();
                        return token(Kind::OpenComment, &rest[..2]);
                    }
                },
                _ => {
                    let (kind, length) = first_token(rest);
                    self.at += length;
                    return token(kind, &rest[..length]);
                }
            };
            self.at += comment.len();
            if let Some(start) = memmem::find(comment, FOR_CHECKER) {
                return token(Kind::Allow, line(&comment[start..]));
            }
        }
    }

    /// The next token that is neither a newline nor a comment.
    pub fn peek(mut self) -> Token<'a> {
        loop {
            let token = self.next();
            if !matches!(token.kind, Kind::Newline | Kind::Allow) {
                return token;
            }
        }
    }

    /// Takes `<name>` whole, if it comes next: `//` or a quote means nothing in it.
    pub fn angled_name(&mut self) -> Option<Token<'a>> {
        let open = Some({ *self }.next()).filter(|token| token.is("<"))?;
        let rest = line(&self.text[open.place.offset as usize..]);
        let text = &rest[..=memchr(b'>', rest)?];
        self.at = open.place.offset as usize + text.len();
        Some(Token { text, kind: Kind::Other, ..open })
    }
}

fn line(text: &[u8]) -> &[u8] {
    &text[..memchr(b'\n', text).unwrap_or(text.len())]
}

/// The kind and length of the token at the start of `text`.
pub(crate) fn first_token(text: &[u8]) -> (Kind, usize) {
    match text {
        [] => (Kind::End, 0),
        [b'\n', ..] => (Kind::Newline, 1),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let goes_on = |pair: &&[u8]| match **pair {
                [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] => true,
                _ => is_word(pair[1]) || pair[1] == b'.',
            };
            (Kind::Number, 1 + text.windows(2).take_while(goes_on).count())
        }
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
            let length = text.iter().take_while(|&&byte| is_word(byte)).count();
            match text.get(length) {
                Some(b'"' | b'\'') if is_string_prefix(&text[..length]) => quoted(text, length),
                // After `;` the comment is tokens, and a macro must not change the names in it.
                Some(b'-') if let Some(names) = text.strip_prefix(FOR_CHECKER) => {
                    let names = names.iter().take_while(|&&byte| is_word(byte) || b"-, ([]+".contains(&byte)).count();
                    let end = FOR_CHECKER.len() + names;
                    if text.get(end) == Some(&b')') { (Kind::Other, end + 1) } else { (Kind::Identifier, length) }
                }
                _ => (Kind::Identifier, length),
            }
        }
        [b'"' | b'\'', ..] => quoted(text, 0),
        [b'%', b':', b'%', b':', ..] => (Kind::Punctuator, 4),
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'.', b'.', b'.', ..] => (Kind::Punctuator, 3),
        [first @ (b'+' | b'-' | b'&' | b'|' | b'<' | b'>' | b'#' | b':'), second, ..] if first == second => {
            (Kind::Punctuator, 2)
        }
        [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', b'=', ..]
        | [b'-' | b':' | b'%', b'>', ..]
        | [b'<' | b'%', b':', ..]
        | [b'<', b'%', ..] => (Kind::Punctuator, 2),
        [b'$' | b'@' | b'`' | b'\\', ..] => (Kind::Other, 1),
        [first, ..] => (if first.is_ascii_punctuation() { Kind::Punctuator } else { Kind::Other }, 1),
    }
}

fn quoted(text: &[u8], open: usize) -> (Kind, usize) {
    let mut at = open + 1;
    loop {
        match text[at..] {
            [] | [b'\n', ..] => return (Kind::Other, at),
            [b'\\', next, ..] if next != b'\n' => at += 2,
            [b'"', ..] if text[open] == b'"' => return (Kind::String, at + 1),
            [b'\'', ..] if text[open] == b'\'' => {
                return (if at == open + 1 { Kind::Other } else { Kind::Character }, at + 1);
            }
            _ => at += 1,
        }
    }
}
