//! From byte offsets to the client's lines and columns, and back.

use gcn_editor::{Span, Text};
use gen_lsp_types::{Position, PositionEncodingKind, Range};

/// What a column counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    /// The client's first choice, or else the protocol's default.
    pub fn choose(offered: &serde_json::Value) -> Encoding {
        let known = |name: &serde_json::Value| {
            [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32].into_iter().find(|it| name == it.kind().as_str())
        };
        offered.as_array().into_iter().flatten().find_map(known).unwrap_or(Encoding::Utf16)
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
            Encoding::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    /// The bytes and the columns of each character. A byte that is not UTF-8 is taken for one of Latin-1.
    fn characters(self, bytes: &[u8]) -> impl Iterator<Item = (usize, usize)> {
        let columns = move |character: char| match self {
            Encoding::Utf8 => character.len_utf8(),
            Encoding::Utf16 => character.len_utf16(),
            Encoding::Utf32 => 1,
        };
        bytes.utf8_chunks().flat_map(move |chunk| {
            let valid = chunk.valid().chars().map(move |it| (it.len_utf8(), columns(it)));
            valid.chain(chunk.invalid().iter().map(move |&byte| (1, columns(byte.into()))))
        })
    }

    pub fn width(self, bytes: &[u8]) -> u32 {
        (if bytes.is_ascii() { bytes.len() } else { self.characters(bytes).map(|(_, columns)| columns).sum() }) as u32
    }
}

/// The positions in one text.
#[derive(Clone, Copy)]
pub struct Positions<'p> {
    pub text: &'p Text,
    pub encoding: Encoding,
    /// An editor hides the byte-order mark of a file that it opens. One that it sends takes a column.
    pub counts_mark: bool,
}

impl Positions<'_> {
    fn line(&self, line: usize) -> Span {
        let span = self.text.line(line);
        if line == 0 && self.counts_mark { 0..span.end } else { span }
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.text.line_of(offset);
        let Span { start, end } = self.line(line);
        Position::new(line as u32, self.encoding.width(&self.text.bytes()[start..offset.clamp(start, end)]))
    }

    pub fn range(&self, span: &Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// A column beyond the end of its line stands for that end.
    pub fn offset(&self, position: Position) -> usize {
        let (line, mut left) = (self.line(position.line as usize), position.character as usize);
        let before = self.encoding.characters(&self.text.bytes()[line.clone()]).map_while(|(bytes, columns)| {
            left = left.checked_sub(columns)?;
            Some(bytes)
        });
        line.start + before.sum::<usize>()
    }

    pub fn span(&self, range: Range) -> Span {
        let [start, end] = [range.start, range.end].map(|position| self.offset(position));
        start.min(end)..start.max(end)
    }
}
