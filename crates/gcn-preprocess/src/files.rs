//! The files that have been read, and how a place in one becomes a name and a line.

use crate::lexer::{Place, Token};
use bumpalo::Bump;
use gcn_diagnostic::{Diagnostic, Location, Note};
use std::ops::Range;

/// How many of the includes that led to a place a message shows.
const TRAIL: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FileId(usize);

pub(crate) struct File<'a> {
    pub name: &'a str,
    /// With plain newlines, one of them at its end, and with continued lines joined.
    pub text: &'a [u8],
    /// Where in `text` each line of the file starts.
    starts: Vec<u32>,
}

/// A file as one `#include` or `#line` presents it.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub file: FileId,
    pub name: &'a str,
    /// What `#line` adds to the numbers of lines.
    pub shift: i64,
    pub included_by: Option<Token<'a>>,
    pub depth: usize,
}

#[derive(Default)]
pub(crate) struct Files<'a> {
    list: Vec<File<'a>>,
    readings: Vec<Reading<'a>>,
}

impl<'a> Files<'a> {
    /// The error completes a sentence that starts with the file's name.
    pub fn add(&mut self, name: &str, bytes: &[u8], arena: &'a Bump) -> Result<FileId, &'static str> {
        let mut rest = match bytes {
            _ if bytes.len() >= u32::MAX as usize => return Err("is larger than 4 GiB"),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err("is in UTF-16; save it as UTF-8"),
            [0x7f, b'E', b'L', b'F', ..] => return Err("is an ELF file, not assembly source"),
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => rest,
        };
        let text = arena.alloc_slice_fill_copy(rest.len() + 1, b'\n');
        let (mut length, mut starts) = (0, Vec::new());
        while !rest.is_empty() {
            let (line, ending) = rest.split_at(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
            let continued = line.trim_ascii_end().strip_suffix(b"\\").filter(|_| !ending.is_empty());
            let kept = continued.unwrap_or(line);
            starts.push(length as u32);
            text[length..][..kept.len()].copy_from_slice(kept);
            length += kept.len() + usize::from(continued.is_none());
            rest = ending.strip_prefix(b"\r\n").or(ending.get(1..)).unwrap_or_default();
        }
        let text = &text[..length + usize::from(!text[..length].ends_with(b"\n"))];
        self.list.push(File { name: arena.alloc_str(name), text, starts });
        Ok(FileId(self.list.len() - 1))
    }

    pub fn file(&self, id: FileId) -> &File<'a> {
        &self.list[id.0]
    }

    pub fn start_reading(&mut self, reading: Reading<'a>) -> u32 {
        self.readings.push(reading);
        self.readings.len() as u32 - 1
    }

    pub fn reading(&self, place: Place) -> &Reading<'a> {
        &self.readings[place.reading as usize]
    }

    /// The number that the author knows the line of `place` by, and the offsets of that line.
    pub fn line(&self, place: Place) -> (u32, Range<u32>) {
        let reading = self.reading(place);
        let File { starts, text, .. } = self.file(reading.file);
        let count = starts.partition_point(|&start| start <= place.offset);
        let start = starts[..count].last().copied().unwrap_or(0);
        let number = (count as i64 + reading.shift).clamp(0, u32::MAX.into()) as u32;
        (number, start..starts.get(count).copied().unwrap_or(text.len() as u32))
    }

    pub fn location(&self, token: Token) -> Location {
        let (reading, (number, offsets)) = (self.reading(token.place), self.line(token.place));
        let line = &self.file(reading.file).text[offsets.start as usize..offsets.end as usize];
        let start = (token.place.offset - offsets.start) as usize;
        let length = if token.expanded { crate::lexer::first_token(&line[start..]).1 } else { token.text.len() };
        Location::new(reading.name, number, line.strip_suffix(b"\n").unwrap_or(line), start..start + length)
    }

    /// Puts `diagnostic` at `token`, with the includes that led there.
    pub fn locate(&self, diagnostic: Diagnostic, token: Token<'a>) -> Diagnostic {
        let includes = std::iter::successors(Some(token), |token| self.reading(token.place).included_by);
        let trail = includes.skip(1).take(TRAIL).map(|token| Note::new("included from here", self.location(token)));
        let notes = diagnostic.notes.iter().cloned().chain(trail).collect();
        diagnostic.at(self.location(token)).with_notes(notes)
    }
}
