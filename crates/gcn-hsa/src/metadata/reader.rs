//! Reads YAML in LLVM's dialect, which a conforming parser refuses: real sources put `- item` lists inside braces,
//! leave out commas between lines, and indent brackets as they please.

use super::node::{Content, Node, Tag};
use super::{MAX_DEPTH, MetadataError};
use std::borrow::Cow;

type Result<T> = std::result::Result<T, MetadataError>;

pub(super) fn read(text: &[u8]) -> Result<Node<'_>> {
    let mut reader = Reader { text, at: 0, line_start: 0, depth: 0 };
    reader.skip_document_markers();
    let root = reader.block(0)?;
    reader.skip_document_markers();
    match reader.peek() {
        None => Ok(root),
        Some(_) => Err(reader.error("this line does not continue the metadata above it; check its indentation")),
    }
}

/// Whether the reader is inside brackets or braces.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Block,
    Flow,
}

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
    line_start: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn column(&self) -> usize {
        self.at - self.line_start
    }

    fn error(&self, message: &str) -> MetadataError {
        MetadataError::new(self.at, message)
    }

    fn advance(&mut self) {
        self.at += 1;
        if self.text[self.at - 1] == b'\n' {
            self.line_start = self.at;
        }
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let start = self.at;
        while self.peek().is_some_and(&wanted) {
            self.advance();
        }
        &self.text[start..self.at]
    }

    fn skip_spaces(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
    }

    /// Skips blanks, line ends and comments.
    fn skip_to_token(&mut self) {
        self.take_while(|byte| byte.is_ascii_whitespace());
        while self.peek() == Some(b'#') {
            self.take_while(|byte| byte != b'\n');
            self.take_while(|byte| byte.is_ascii_whitespace());
        }
    }

    /// Whether `word` comes next, and a blank after it.
    fn sees(&self, word: &[u8]) -> bool {
        self.text[self.at..].strip_prefix(word).is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
    }

    fn at_document_end(&self) -> bool {
        self.peek().is_none() || self.sees(b"---") || self.sees(b"...")
    }

    fn skip_document_markers(&mut self) {
        self.skip_to_token();
        while self.peek().is_some() && self.at_document_end() {
            self.at += 3;
            self.skip_to_token();
        }
    }

    /// Moves to the next token, and says whether it is indented by at least `indent`.
    fn continues(&mut self, indent: usize) -> bool {
        self.skip_to_token();
        !self.at_document_end() && self.column() >= indent
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Content<'a>>) -> Result<Node<'a>> {
        let offset = self.at;
        if self.depth == MAX_DEPTH {
            return Err(MetadataError::too_deep(offset));
        }
        self.depth += 1;
        let content = read(self)?;
        self.depth -= 1;
        Ok(Node { offset, content })
    }

    /// The node that is indented by at least `indent`, or an empty one.
    fn block(&mut self, indent: usize) -> Result<Node<'a>> {
        let offset = self.at;
        if !self.continues(indent) {
            return Ok(Node { offset, content: Content::Empty });
        }
        let column = self.column();
        if self.sees(b"-") {
            return self.nested(|reader| reader.block_list(column));
        }
        let first = self.inline(Style::Block, indent)?;
        self.skip_spaces();
        if first.text().is_none() || !self.sees(b":") {
            return Ok(first);
        }
        let offset = first.offset;
        Ok(Node { offset, ..self.nested(|reader| reader.block_map(first, column))? })
    }

    fn block_list(&mut self, column: usize) -> Result<Content<'a>> {
        let mut items = Vec::new();
        while self.continues(column) && self.column() == column && self.sees(b"-") {
            self.advance();
            items.push(self.block(column + 1)?);
        }
        Ok(Content::List(items))
    }

    fn block_map(&mut self, mut key: Node<'a>, column: usize) -> Result<Content<'a>> {
        let mut entries = Vec::new();
        loop {
            self.colon()?;
            let (offset, key_line) = (self.at, self.line_start);
            // A list may stand at the indentation of its key.
            let value = match self.continues(column) {
                true if self.line_start == key_line => self.inline(Style::Block, column + 1)?,
                true if self.sees(b"-") => self.block(column)?,
                true if self.column() > column => self.block(column + 1)?,
                _ => Node { offset, content: Content::Empty },
            };
            entries.push((key, value));
            if !self.continues(column) {
                return Ok(Content::Map(entries));
            }
            if self.column() > column {
                return Err(self.error("expected the next key, on its own line and in the column of the one before"));
            }
            key = self.key(Style::Block)?;
        }
    }

    fn key(&mut self, style: Style) -> Result<Node<'a>> {
        let key = self.inline(style, usize::MAX)?;
        if key.text().is_some() { Ok(key) } else { Err(MetadataError::new(key.offset, "expected a key")) }
    }

    fn colon(&mut self) -> Result<()> {
        self.skip_spaces();
        if self.peek() != Some(b':') {
            return Err(self.error("expected `:` and a blank after the key"));
        }
        self.advance();
        Ok(())
    }

    /// A scalar, or a collection in brackets or braces. Lines that continue a scalar are indented by `indent`.
    fn inline(&mut self, style: Style, indent: usize) -> Result<Node<'a>> {
        let offset = self.at;
        let tag = self.tag()?;
        let text = match self.peek() {
            Some(b'[') => return self.nested(Self::flow_list),
            Some(b'{') => return self.nested(Self::flow_map),
            Some(b'*') => return Err(self.error("metadata cannot have aliases; quote text that starts with `*`")),
            Some(quote @ (b'\'' | b'"')) => Cow::Owned(self.quoted(quote)?),
            Some(b'|') if style == Style::Block => Cow::Owned(self.block_scalar(b'\n', indent)),
            Some(b'>') if style == Style::Block => Cow::Owned(self.block_scalar(b' ', indent)),
            _ => match self.plain(style) {
                [] if tag == Tag::None => return Ok(Node { offset, content: Content::Empty }),
                text => self.continued(text, style, indent),
            },
        };
        let text = match text {
            Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::Borrowed),
            Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
        };
        let text = text.ok_or_else(|| MetadataError::new(offset, "text in metadata must be UTF-8"))?;
        Ok(Node { offset, content: Content::Scalar(text, tag) })
    }

    /// Reads a tag and skips an anchor.
    fn tag(&mut self) -> Result<Tag> {
        let mut tag = Tag::None;
        while let Some(b'!' | b'&') = self.peek() {
            let offset = self.at;
            tag = match self.take_while(|byte| !byte.is_ascii_whitespace() && !b",]}".contains(&byte)) {
                [b'&', ..] | b"!!str" => tag,
                b"!str" => Tag::String,
                b"!int" => Tag::Integer,
                b"!bool" => Tag::Bool,
                b"!float" => Tag::Float,
                b"!nil" => Tag::Nil,
                _ => return Err(MetadataError::new(offset, "the tags are !str, !int, !bool, !float and !nil")),
            };
            self.skip_spaces();
        }
        Ok(tag)
    }

    fn plain(&mut self, style: Style) -> &'a [u8] {
        let start = self.at;
        while let Some(byte) = self.peek() {
            let next = self.text.get(self.at + 1).copied().unwrap_or(b' ');
            let ends_flow_item = |byte| style == Style::Flow && matches!(byte, b',' | b'[' | b']' | b'{' | b'}');
            match byte {
                b'\n' => break,
                b':' if next.is_ascii_whitespace() || ends_flow_item(next) => break,
                b' ' | b'\t' if next == b'#' => break,
                _ if ends_flow_item(byte) => break,
                _ => self.at += 1,
            }
        }
        self.text[start..self.at].trim_ascii_end()
    }

    /// A plain scalar that starts with `first`, with the lines that continue it.
    fn continued(&mut self, first: &'a [u8], style: Style, indent: usize) -> Cow<'a, [u8]> {
        let mut text = Cow::Borrowed(first);
        // Sources for old releases leave out the commas between lines, which is harmless only after a number.
        let is_item = || style == Style::Flow && str::from_utf8(first).ok().and_then(super::scalar::integer).is_some();
        while self.peek() == Some(b'\n') && !is_item() {
            let before = (self.at, self.line_start);
            let breaks =
                self.take_while(|byte| byte.is_ascii_whitespace()).iter().filter(|&&byte| byte == b'\n').count();
            let is_item = style == Style::Flow && self.sees(b"-");
            let is_more = self.column() >= indent && !self.at_document_end() && self.peek() != Some(b'#') && !is_item;
            let line = if is_more { self.plain(style) } else { &[] };
            if line.is_empty() || self.peek() == Some(b':') {
                (self.at, self.line_start) = before;
                break;
            }
            text.to_mut().extend(if breaks == 1 { vec![b' '] } else { vec![b'\n'; breaks - 1] });
            text.to_mut().extend(line);
        }
        text
    }

    fn quoted(&mut self, quote: u8) -> Result<Vec<u8>> {
        let unclosed = self.error("this quote is never closed");
        let mut text = Vec::new();
        self.advance();
        loop {
            let Some(byte) = self.peek() else { return Err(unclosed) };
            self.advance();
            match byte {
                b'\'' if quote == b'\'' && self.peek() == Some(b'\'') => {
                    self.advance();
                    text.push(b'\'');
                }
                b'\\' if quote == b'"' => self.escape(&mut text)?,
                b'\n' => {
                    text.truncate(text.trim_ascii_end().len());
                    match self.take_while(|byte| byte.is_ascii_whitespace()).split(|&byte| byte == b'\n').count() {
                        1 => text.push(b' '),
                        lines => text.resize(text.len() + lines - 1, b'\n'),
                    }
                }
                _ if byte == quote => return Ok(text),
                _ => text.push(byte),
            }
        }
    }

    fn escape(&mut self, text: &mut Vec<u8>) -> Result<()> {
        let unknown = MetadataError::new(self.at - 1, "unknown escape; single quotes keep a backslash as it is");
        let Some(letter) = self.peek() else { return Err(unknown) };
        self.advance();
        let character = match letter {
            b'\r' | b'\n' => {
                self.take_while(|byte| byte.is_ascii_whitespace());
                return Ok(());
            }
            b'x' => self.code_point(2),
            b'u' => self.code_point(4),
            b'U' => self.code_point(8),
            _ => ESCAPES.iter().find(|escape| escape.0 == letter).map(|escape| escape.1),
        };
        text.extend(character.ok_or(unknown)?.encode_utf8(&mut [0; 4]).as_bytes());
        Ok(())
    }

    fn code_point(&mut self, digits: usize) -> Option<char> {
        let code = u32::from_str_radix(str::from_utf8(self.text.get(self.at..self.at + digits)?).ok()?, 16).ok()?;
        self.at += digits;
        char::from_u32(code)
    }

    /// The lines after `|` or `>`.
    fn block_scalar(&mut self, separator: u8, indent: usize) -> Vec<u8> {
        let keeps_line_end = !self.take_while(|byte| byte != b'\n').contains(&b'-');
        let mut lines: Vec<&[u8]> = Vec::new();
        let mut margin = None;
        loop {
            let gap = self.take_while(|byte| byte.is_ascii_whitespace());
            if self.at_document_end() || self.column() < margin.unwrap_or(indent) {
                break;
            }
            lines.extend(gap.iter().filter(|&&byte| byte == b'\n').skip(1).map(|_| &[][..]));
            self.at = self.line_start + *margin.get_or_insert(self.column());
            let line = self.take_while(|byte| byte != b'\n');
            lines.push(line.strip_suffix(b"\r").unwrap_or(line));
        }
        let mut text = lines.join(&separator);
        text.extend((keeps_line_end && !lines.is_empty()).then_some(b'\n'));
        text
    }

    fn flow_list(&mut self) -> Result<Content<'a>> {
        Ok(Content::List(self.flow_items(b']', Self::flow_value)?))
    }

    fn flow_map(&mut self) -> Result<Content<'a>> {
        let entry = |reader: &mut Self| {
            let key = reader.key(Style::Flow)?;
            reader.colon()?;
            Ok((key, reader.flow_value()?))
        };
        Ok(Content::Map(self.flow_items(b'}', entry)?))
    }

    fn flow_items<T>(&mut self, close: u8, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let open = self.at;
        let mut items = Vec::new();
        self.advance();
        loop {
            self.skip_to_token();
            match self.peek() {
                Some(b',') => self.advance(),
                Some(byte) if byte == close => {
                    self.advance();
                    return Ok(items);
                }
                None | Some(b']' | b'}') => {
                    return Err(MetadataError::new(open, format!("no `{}` closes this", char::from(close))));
                }
                Some(b':') => return Err(self.error("expected a value or a comma")),
                Some(_) => items.push(item(self)?),
            }
        }
    }

    fn flow_value(&mut self) -> Result<Node<'a>> {
        self.skip_to_token();
        if !self.sees(b"-") {
            return self.inline(Style::Flow, 0);
        }
        self.nested(|reader| {
            let mut items = Vec::new();
            while reader.continues(0) && reader.sees(b"-") {
                reader.advance();
                reader.skip_to_token();
                items.push(reader.inline(Style::Flow, 0)?);
            }
            Ok(Content::List(items))
        })
    }
}

/// The letter after a backslash in double quotes, and what the two stand for.
#[rustfmt::skip]
pub(super) const ESCAPES: [(u8, char); 18] = [
    (b'\\', '\\'), (b'"', '"'), (b'0', '\0'), (b'a', '\x07'), (b'b', '\x08'), (b't', '\t'), (b'n', '\n'),
    (b'v', '\x0b'), (b'f', '\x0c'), (b'r', '\r'), (b'e', '\x1b'), (b'N', '\u{85}'), (b'_', '\u{a0}'),
    (b'L', '\u{2028}'), (b'P', '\u{2029}'), (b'/', '/'), (b' ', ' '), (b'\t', '\t'),
];
