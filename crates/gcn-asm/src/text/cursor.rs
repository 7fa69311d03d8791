//! Reading the words, strings and punctuation of one statement.

use super::scan::{is_word_byte, word_end};
use crate::place::Span;
use crate::problem::{Problem, Result};
use gcn_isa::Hint;
use std::borrow::Cow;

pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\x0c')
}

/// Source bytes as the text of a message.
pub(crate) fn show(bytes: &[u8]) -> Cow<'_, str> {
    const LONGEST: usize = 400;
    String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)])
}

/// A symbol's name as source writes it.
pub(crate) fn quoted_name(name: &[u8]) -> String {
    let is_plain = name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().copied().all(is_word_byte);
    let quote = if is_plain { "" } else { "\"" };
    format!("{quote}{}{quote}", escaped(name))
}

/// The inside of a string. LLVM takes no numeric escape in a name, so only what has no other spelling gets one.
pub(crate) fn escaped(bytes: &[u8]) -> String {
    let octal = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\{byte:03o}")).collect::<String>();
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\\' => text.extend(['\\', character]),
                _ if character.is_control() => text += &octal(character.to_string().as_bytes()),
                _ => text.push(character),
            }
        }
        text += &octal(chunk.invalid());
    }
    text
}

/// The end of the string or character constant whose quote is at `start`.
pub(crate) fn closing_quote(text: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    loop {
        match *text.get(at)? {
            b'\n' => return None,
            b'\\' if text.get(at + 1) != Some(&b'\n') => at += 2,
            byte if byte == text[start] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// A symbol's or a macro's name, without its quotes if it had any.
#[derive(Clone, Debug)]
pub(crate) struct Name<'l> {
    pub text: &'l [u8],
    pub span: Span,
}

impl<'l> Name<'l> {
    /// With the escapes of a quoted name carried out. One that is invalid, or would give a NUL, stays as it is.
    #[inline]
    pub fn unescaped(&self) -> Cow<'l, [u8]> {
        if self.text.len() == self.span.len() { Cow::Borrowed(self.text) } else { Cow::Owned(self.without_escapes()) }
    }

    #[cold]
    fn without_escapes(&self) -> Vec<u8> {
        let mut inside = Cursor::new(self.text);
        let mut bytes = Vec::new();
        loop {
            bytes.extend(inside.take_while(|byte| byte != b'\\'));
            let start = inside.at;
            match inside.byte(0).map(|_| inside.escape()) {
                None => return bytes,
                Some(Ok(byte @ 1..)) => bytes.push(byte),
                Some(_) => bytes.extend(&self.text[start..inside.at]),
            }
        }
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(self.span.clone(), message)
    }

    /// "unknown KIND `name`", with the nearest of `known` as a hint.
    pub fn unknown<'k>(&self, kind: &str, known: impl IntoIterator<Item = &'k str>) -> Problem {
        self.problem(format!("unknown {kind} `{self}`")).with_optional_hint(Hint::closest(&show(self.text), known))
    }

    /// The value that goes with this name.
    pub fn choose<T: Copy>(&self, kind: &str, choices: &[(&str, T)]) -> Result<T> {
        let found = choices.iter().find(|(name, _)| name.as_bytes() == self.text);
        found.map(|&(_, value)| value).ok_or_else(|| self.unknown(kind, choices.iter().map(|&(name, _)| name)))
    }
}

impl std::fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&show(self.text))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Cursor<'l> {
    pub text: &'l [u8],
    pub at: usize,
}

impl<'l> Cursor<'l> {
    pub fn new(text: &'l [u8]) -> Cursor<'l> {
        Cursor { text, at: 0 }
    }

    /// The span of the line's statement, for a problem with all of it.
    pub fn whole(&self) -> Span {
        Cursor::new(self.text).start()..self.text.len()
    }

    /// The problem with a line that closes what nothing has opened.
    pub fn unmatched(&self, opener: &str) -> Problem {
        Problem::new(self.whole(), format!("no `{opener}` is open here"))
    }

    /// The byte `ahead` bytes from here, space or not.
    pub fn byte(&self, ahead: usize) -> Option<u8> {
        self.text.get(self.at + ahead).copied()
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'l [u8] {
        let rest = &self.text[self.at..];
        let length = rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Passes over space, and returns the offset of the next token.
    #[inline]
    pub fn start(&mut self) -> usize {
        let mut at = self.at;
        while self.text.get(at).is_some_and(|&byte| is_space(byte)) {
            at += 1;
        }
        self.at = at;
        at
    }

    /// The first byte of the next token.
    pub fn peek(&mut self) -> Option<u8> {
        self.start();
        self.byte(0)
    }

    pub fn at_end(&mut self) -> bool {
        self.peek().is_none()
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// Takes an `=` that is not the start of `==`.
    pub fn eat_equals(&mut self) -> bool {
        self.peek() == Some(b'=') && self.byte(1) != Some(b'=') && self.eat(b'=')
    }

    pub fn expect(&mut self, byte: u8) -> Result {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(byte)))) }
    }

    pub fn expect_end(&mut self) -> Result {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    pub fn rest(&mut self) -> &'l [u8] {
        self.start();
        self.take_while(|_| true)
    }

    /// From `start` to the last byte taken that is not space.
    pub fn since(&self, start: usize) -> Span {
        start..start + self.text[start..self.at].trim_ascii_end().len()
    }

    /// "expected WANTED, found" the next token.
    #[cold]
    pub fn expected(&self, wanted: &str) -> Problem {
        let mut token = self.clone();
        let start = token.start();
        let Some(first) = token.byte(0) else {
            return Problem::new(start..start, format!("expected {wanted} before the end of the line"));
        };
        if token.take_while(|byte| if first.is_ascii() { is_word_byte(byte) } else { !byte.is_ascii() }).is_empty() {
            token.at += 1;
        }
        let found = show(&self.text[start..token.at]);
        let problem = Problem::new(start..token.at, format!("expected {wanted}, found `{found}`"));
        match first {
            b'#' => problem.with_hint("a comment after a statement starts with `;` or `//`"),
            b'\\' => problem.with_hint("no enclosing macro has a parameter of this name"),
            128.. => problem.with_hint("only comments and strings can hold characters outside ASCII"),
            _ => problem,
        }
    }

    /// The next run of word bytes, which may be empty.
    #[inline]
    pub fn word(&mut self) -> Name<'l> {
        let start = self.start();
        self.at = word_end(self.text, start);
        Name { text: &self.text[start..self.at], span: start..self.at }
    }

    /// The words from here on, even those in strings.
    pub fn words(mut self) -> impl Iterator<Item = Name<'l>> {
        std::iter::from_fn(move || {
            self.take_while(|byte| !is_word_byte(byte));
            Some(self.word()).filter(|word| !word.text.is_empty())
        })
    }

    /// A word that does not start with a digit, or any quoted text.
    #[inline(always)]
    pub fn name(&mut self, wanted: &str) -> Result<Name<'l>> {
        match self.peek() {
            Some(byte) if is_word_byte(byte) && !byte.is_ascii_digit() => Ok(self.word()),
            Some(b'"') => self.quoted_name(),
            _ => Err(self.expected(wanted)),
        }
    }

    #[cold]
    fn quoted_name(&mut self) -> Result<Name<'l>> {
        let name = self.quoted()?;
        match name.text {
            [] => Err(name.problem("a name cannot be empty")),
            text if text.contains(&0) => Err(name.problem("a name cannot hold a NUL byte")),
            _ => Ok(name),
        }
    }

    /// A string as it is written, with its escapes left alone.
    pub fn quoted(&mut self) -> Result<Name<'l>> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a string"));
        }
        let start = self.at;
        self.at = closing_quote(self.text, start)
            .ok_or_else(|| Problem::new(start..self.text.len(), "this string has no closing quote"))?;
        Ok(Name { text: &self.text[start + 1..self.at - 1], span: start..self.at })
    }

    /// The bytes that a string stands for.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        let span = self.quoted()?.span;
        let mut inside = Cursor { text: &self.text[..span.end - 1], at: span.start + 1 };
        let mut bytes = Vec::with_capacity(span.len());
        loop {
            bytes.extend(inside.take_while(|byte| byte != b'\\'));
            if inside.byte(0).is_none() {
                return Ok(bytes);
            }
            bytes.push(inside.escape()?);
        }
    }

    /// A string that ELF or DWARF will end with a NUL.
    pub fn string_without_nul(&mut self) -> Result<Vec<u8>> {
        let start = self.start();
        let bytes = self.string()?;
        if bytes.contains(&0) { Err(Problem::new(start..self.at, "a name cannot hold a NUL byte")) } else { Ok(bytes) }
    }

    /// The byte that the backslash here and what follows it stand for.
    pub fn escape(&mut self) -> Result<u8> {
        let start = self.at;
        let letter = self.byte(1).unwrap_or(0);
        self.at = self.text.len().min(start + 2);
        let number = |digits: &[u8], radix: u32| {
            let digits = digits.iter().filter_map(|&digit| char::from(digit).to_digit(radix));
            digits.fold(0u32, |value, digit| value.wrapping_mul(radix).wrapping_add(digit))
        };
        let byte = match letter {
            b'b' => Some(8),
            b'f' => Some(12),
            b'n' => Some(b'\n'),
            b'r' => Some(b'\r'),
            b't' => Some(b'\t'),
            b'"' | b'\'' | b'\\' => Some(letter),
            // As in GNU as, all the digits are read and the last two count.
            b'x' | b'X' => Some(self.take_while(|byte| byte.is_ascii_hexdigit()))
                .filter(|digits| !digits.is_empty())
                .map(|digits| number(digits, 16) as u8),
            b'0'..=b'7' => {
                self.at += self.text[self.at..].iter().take(2).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
                u8::try_from(number(&self.text[start + 1..self.at], 8)).ok()
            }
            _ => None,
        };
        byte.ok_or_else(|| {
            Problem::new(start..self.at, format!("invalid escape `{}`", show(&self.text[start..self.at])))
        })
    }

    /// Reads items with commas between them, up to the end of the line.
    pub fn list(&mut self, mut item: impl FnMut(&mut Self) -> Result) -> Result {
        if self.at_end() {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.at_end() {
                return Ok(());
            } else if !self.eat(b',') {
                return Err(self.expected("`,` or the end of the line"));
            }
        }
    }
}
