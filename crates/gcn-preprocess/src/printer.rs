//! Writing tokens as text, on the lines that they came from. An instruction keeps its columns where there is room.

use crate::Result;
use crate::lexer::{Kind, Token, is_string_prefix, is_word};
use crate::state::State;
use std::io::Write;
use std::ops::Range;

/// A longer gap gets a line marker in place of blank lines.
const MOST_BLANK_LINES: u32 = 8;

#[derive(Default)]
pub(crate) struct Printer<'a> {
    text: Vec<u8>,
    /// The reading and the number of the line that the assembler takes the next one to be.
    expected: Option<(u32, u32)>,
    line_start: usize,
    /// The offsets in its file of the line being written.
    source_line: Range<u32>,
    /// The last token of this line, and the one before.
    recent: [Option<Token<'a>>; 2],
    /// In YAML, spaces between words are data, so that there they must be clang's.
    in_metadata: bool,
    /// Whether this line is an instruction. In any other, a macro or `.ifc` could see the spaces.
    keeps_columns: bool,
    /// The names after `.macro`, which hide mnemonics.
    macros: foldhash::HashSet<&'a [u8]>,
}

/// A file's name as a string for C and for the assembler.
pub(crate) fn quote(name: &str) -> Vec<u8> {
    let mut text = vec![b'"'];
    for byte in name.bytes() {
        match byte {
            b'"' | b'\\' => text.extend([b'\\', byte]),
            _ if byte.is_ascii_control() => text.extend(format!("\\{byte:03o}").bytes()),
            _ => text.push(byte),
        }
    }
    text.push(b'"');
    text
}

impl<'a> Printer<'a> {
    pub fn new(capacity: usize) -> Printer<'a> {
        Printer { text: Vec::with_capacity(capacity), ..Printer::default() }
    }

    pub fn finish(self) -> Vec<u8> {
        self.text
    }

    pub fn print(&mut self, token: Token<'a>, state: &mut State<'a>) -> Result {
        let column = |line: &Range<u32>| (token.place.offset - line.start) as usize;
        let spaces = match self.recent {
            [None, _] => {
                self.start_line(token, state)?;
                self.keeps_columns =
                    !self.in_metadata && gcn_isa::is_mnemonic(token.text) && !self.macros.contains(token.text);
                // At the very start of a line, `#` could be taken for a line marker.
                let indent = column(&self.source_line).max(usize::from(token.after_space || token.is_hash()));
                state.spend(indent, token)?;
                indent
            }
            _ if token.after_space && self.keeps_columns && self.source_line.contains(&token.place.offset) => {
                column(&self.source_line).saturating_sub(self.text.len() - self.line_start).max(1)
            }
            [Some(last), before] => usize::from(token.after_space || would_merge(before, last, token)),
        };
        if matches!(self.recent, [Some(Token { text: b"macro", .. }), Some(Token { text: b".", .. })]) {
            self.macros.insert(token.text);
        }
        self.text.resize(self.text.len() + spaces, b' ');
        self.text.extend_from_slice(token.text);
        self.recent = [Some(token), self.recent[0]];
        Ok(())
    }

    fn start_line(&mut self, token: Token<'a>, state: &mut State<'a>) -> Result {
        let (reading, number);
        (reading, (number, self.source_line)) = (token.place.reading, state.files.line(token.place));
        let gap = self.expected.filter(|&(same, _)| same == reading).and_then(|(_, next)| number.checked_sub(next));
        match gap {
            Some(gap @ ..=MOST_BLANK_LINES) => self.text.resize(self.text.len() + gap as usize, b'\n'),
            _ => {
                let name = quote(state.files.reading(token.place).name);
                state.spend(name.len(), token)?;
                let _ = write!(self.text, "# {number} ");
                self.text.extend(name);
                self.text.push(b'\n');
            }
        }
        self.expected = Some((reading, number.saturating_add(1)));
        self.line_start = self.text.len();
        Ok(())
    }

    pub fn end_line(&mut self, state: &mut State<'a>) -> Result {
        if let [Some(last), _] = std::mem::take(&mut self.recent) {
            let line = self.text[self.line_start..].trim_ascii_start();
            if line.starts_with(b".") {
                let length = 1 + line[1..].iter().take_while(|&&byte| is_word(byte)).count();
                if line[..length].ends_with(b"_metadata") {
                    self.in_metadata = !line.starts_with(b".end");
                }
            }
            for index in 0..state.allows.len() {
                let allow = state.allows[index];
                state.spend(allow.len(), last)?;
                self.text.extend(b" // ".iter().chain(allow));
            }
            self.text.push(b'\n');
        }
        state.allows.clear();
        Ok(())
    }
}

/// Whether two tokens that were apart need a space to stay so. It is as cautious as clang, for a space can change
/// what the assembler reads.
fn would_merge(before: Option<Token>, last: Token, next: Token) -> bool {
    if last.text.as_ptr_range().end == next.text.as_ptr() {
        return false;
    }
    let first = next.text.first().copied().unwrap_or(b' ');
    match (last.kind, next.kind) {
        (Kind::Identifier, Kind::Identifier) => true,
        (Kind::Identifier, Kind::Number) => first != b'.',
        (Kind::Identifier, Kind::String | Kind::Character) => is_word(first) || is_string_prefix(last.text),
        (Kind::Number, _) => first.is_ascii_alphanumeric() || b"_.+-".contains(&first),
        (Kind::Punctuator, _) => {
            let (takes_equals, followers): (bool, &[u8]) = match last.text {
                b"." if before.is_some_and(|before| before.is(".")) => (false, b".0123456789"),
                b"." => (false, b"0123456789"),
                b"&" | b"+" | b">" | b"|" => (true, last.text),
                b"-" => (true, b"->"),
                b"/" => (true, b"*/"),
                b"<" => (true, b"<:%"),
                b"%" => (true, b">:"),
                b":" => (false, b">"),
                b"#" => (false, b"#@%"),
                b"*" | b"!" | b"<<" | b">>" | b"^" | b"=" => (true, b""),
                _ => (false, b""),
            };
            takes_equals && first == b'=' || followers.contains(&first)
        }
        _ => false,
    }
}
