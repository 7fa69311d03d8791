//! The files that have been read, and how an offset in one becomes a name and a line.

use super::lines::{first_statement, line_end, next_line};
use crate::place::{FileId, Position, Span};
use crate::text::Cursor;
use crate::text::scan::first_of;
use bumpalo::Bump;
use foldhash::HashMap;
use gcn_diagnostic::{Location, TextEdit};
use std::cell::OnceCell;

/// How many bytes are searched without a branch.
const BLOCK: usize = 1024;

/// A preprocessor's `# LINE "FILE"`, which renumbers the lines after it.
struct Marker {
    offset: u32,
    line: u32,
    name: String,
}

struct InputFile<'a> {
    name: String,
    text: &'a [u8],
    markers: Vec<Marker>,
    newlines: OnceCell<Vec<u32>>,
}

#[derive(Default)]
pub(crate) struct Files<'a> {
    list: Vec<InputFile<'a>>,
    /// By name, each with its text as it was read.
    known: HashMap<String, (&'a [u8], FileId)>,
}

impl<'a> Files<'a> {
    /// The same file again, perhaps reached from another.
    pub fn find(&self, name: &str, text: &[u8]) -> Option<FileId> {
        self.known.get(name).filter(|(known, _)| std::ptr::eq(*known, text)).map(|&(_, id)| id)
    }

    pub(super) fn add(&mut self, name: String, text: &'a [u8], arena: &'a Bump) -> Result<FileId, &'static str> {
        let id = FileId(self.list.len() as u32);
        let as_read = text;
        let mut text = match text {
            _ if u32::try_from(text.len()).is_err() => return Err("is larger than 4 GiB"),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err("is in UTF-16; save it as UTF-8"),
            [0x7f, b'E', b'L', b'F', ..] => return Err("is an ELF file, not assembly source"),
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => rest,
        };
        let is_lone_return = |at: usize| text[at] == b'\r' && !matches!(text.get(at + 1), Some(b'\n' | b'\r'));
        // Not `memchr`: its first call asks for the processor's features, which is slow in a virtual machine.
        let has_return = |block: &[u8]| block.iter().fold(false, |found, &byte| found | (byte == b'\r'));
        let next_return = |start| Some(first_of(text, start, [b'\r'])).filter(|&at| at < text.len());
        let first_return = text.chunks(BLOCK).position(has_return).and_then(|block| next_return(block * BLOCK));
        if std::iter::successors(first_return, |at| next_return(at + 1)).any(is_lone_return) {
            text = arena.alloc_slice_fill_with(text.len(), |at| if is_lone_return(at) { b'\n' } else { text[at] });
        }
        self.known.insert(name.clone(), (as_read, id));
        self.list.push(InputFile { name, text, markers: Vec::new(), newlines: OnceCell::new() });
        Ok(id)
    }

    fn file(&self, id: FileId) -> &InputFile<'a> {
        &self.list[id.0 as usize]
    }

    pub fn ids(&self) -> impl Iterator<Item = FileId> {
        (0..self.list.len() as u32).map(FileId)
    }

    pub fn name(&self, id: FileId) -> &str {
        &self.file(id).name
    }

    pub fn text(&self, id: FileId) -> &'a [u8] {
        self.file(id).text
    }

    /// Takes note of a line that starts with `#`, if it is a line marker and not a comment.
    pub(super) fn read_marker(&mut self, position: Position, line: &[u8]) {
        if let Some((line, Some(name))) = marker_in(line) {
            self.add_marker(position, line, name);
        }
    }

    /// The same as the C preprocessor reads it, for which `#line` needs no name.
    pub(super) fn read_directive(&mut self, position: Position, line: &[u8]) {
        if let Some((line, name)) = marker_in(line) {
            let name = name.unwrap_or_else(|| self.marked_name(position).to_owned());
            self.add_marker(position, line, name);
        }
    }

    fn add_marker(&mut self, position: Position, line: u32, name: String) {
        let markers = &mut self.list[position.file.0 as usize].markers;
        if markers.last().is_none_or(|last| last.offset < position.offset) {
            markers.push(Marker { offset: position.offset, line, name });
        }
    }

    /// The name that the last line marker before a position gives.
    pub fn marked_name(&self, position: Position) -> &str {
        let file = self.file(position.file);
        let before = &file.markers[..file.markers.partition_point(|marker| marker.offset < position.offset)];
        before.last().map_or(&file.name, |marker| &marker.name)
    }

    /// The whole line that a position is in, with its comments.
    pub fn line_text(&self, position: Position) -> &'a [u8] {
        let text = self.text(position.file);
        let offset = position.offset as usize;
        &text[offset..line_end(text, offset)]
    }

    /// The line that starts at a position, with the lines that its block comments join to it.
    pub fn whole_line(&self, position: Position) -> &'a [u8] {
        let text = &self.text(position.file)[position.offset as usize..];
        let mut next = 0;
        next_line(text, &mut next, &mut Vec::new());
        &text[..next.min(text.len())]
    }

    /// Puts `text` in place of `span`, which counts from `position`. The edit has the file's own name and line, whatever
    /// line markers say. `None` unless the span lies within one line.
    pub fn edit(&self, position: Position, span: Span, text: String) -> Option<TextEdit> {
        let file = self.file(position.file);
        let start = position.offset as usize + span.start;
        let line_start = memchr::memrchr(b'\n', file.text.get(..start)?).map_or(0, |at| at + 1);
        let line = &file.text[line_start..line_end(file.text, start)];
        let columns = start - line_start..start - line_start + span.len();
        if columns.end > line.len() {
            return None;
        }
        Some(TextEdit::new(file.name.clone(), file.lines_before(start as u32) + 1, line, columns, text))
    }

    /// The length of the line at a position, without its indentation and its comment.
    pub fn statement_length(&self, position: Position) -> usize {
        statement_span(&self.text(position.file)[position.offset as usize..]).len()
    }

    /// The file name and line number that the author knows a position by.
    pub fn line(&self, position: Position) -> (&str, u32) {
        let file = self.file(position.file);
        let line = file.lines_before(position.offset);
        match file.markers[..file.markers.partition_point(|marker| marker.offset < position.offset)].last() {
            Some(marker) => {
                (&marker.name, marker.line.saturating_add((line - file.lines_before(marker.offset)).saturating_sub(1)))
            }
            None => (&file.name, line + 1),
        }
    }

    /// The location of `span`, counted from `position`, or of the whole statement there.
    pub fn location(&self, position: Position, span: Option<Span>) -> Location {
        let file = self.file(position.file);
        let base = position.offset as usize;
        let span = span.unwrap_or_else(|| statement_span(&file.text[base..]));
        let start = file.text.len().min(base + span.start);
        let line_start = memchr::memrchr(b'\n', &file.text[..start]).map_or(0, |at| at + 1);
        let text = file.text[line_start..line_end(file.text, start)].trim_ascii_end();
        let (name, line) = self.line(Position { offset: start as u32, ..position });
        Location::new(name, line, text, start - line_start..base + span.end - line_start)
    }
}

/// The number and the name in a line that starts with `#`.
fn marker_in(line: &[u8]) -> Option<(u32, Option<String>)> {
    let mut cursor = Cursor::new(line);
    cursor.eat(b'#');
    let number = match cursor.word().text {
        b"line" => cursor.word().text,
        word => word,
    };
    let number = str::from_utf8(number).ok()?.parse().ok()?;
    let name = cursor.string_without_nul().ok().filter(|name| !name.is_empty());
    Some((number, name.map(|name| String::from_utf8_lossy(&name).into_owned())))
}

fn statement_span(text: &[u8]) -> Span {
    let line = first_statement(text);
    line.len() - line.trim_ascii_start().len()..line.len()
}

impl InputFile<'_> {
    fn lines_before(&self, offset: u32) -> u32 {
        let newlines =
            self.newlines.get_or_init(|| memchr::memchr_iter(b'\n', self.text).map(|at| at as u32).collect());
        newlines.partition_point(|&newline| newline < offset) as u32
    }
}
