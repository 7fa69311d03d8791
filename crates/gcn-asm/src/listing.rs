//! The text of `-E` and `--show-encoding`.

use crate::Listing;
use crate::sections::{Point, Sections};
use gcn_object::Object;
use std::io::Write;

/// Where the comments with bytes start, unless the instruction is longer.
const COMMENT_COLUMN: usize = 56;

pub(crate) struct ListingText {
    kind: Listing,
    text: Vec<u8>,
    /// For each instruction, where its line ends in `text`, and its bytes.
    encodings: Vec<(usize, Point, usize)>,
}

impl ListingText {
    pub fn new(kind: Listing) -> ListingText {
        ListingText { kind, text: Vec::new(), encodings: Vec::new() }
    }

    pub fn push(&mut self, line: &[u8]) {
        self.text.extend(line);
        self.text.push(b'\n');
    }

    pub fn push_statement(&mut self, statement: &[u8]) {
        self.text.push(b'\t');
        self.push(statement);
    }

    /// Says that the last line became `size` bytes at `point`.
    pub fn note_encoding(&mut self, point: Point, size: usize) {
        if self.kind == Listing::Encodings {
            self.encodings.push((self.text.len() - 1, point, size));
        }
    }

    /// Without bytes, for a source that had errors.
    pub fn into_text(self) -> Vec<u8> {
        self.text
    }

    /// With the bytes as they are in `object`, so with branch distances filled in.
    pub fn with_encodings(self, sections: &Sections, object: &Object) -> Vec<u8> {
        let (mut out, mut copied) = (Vec::with_capacity(self.text.len()), 0);
        for (end, point, size) in self.encodings {
            let width = self.text[..end].iter().rev().take_while(|&&byte| byte != b'\n').count();
            out.extend(&self.text[copied..end]);
            out.resize(out.len() + COMMENT_COLUMN.saturating_sub(width), b' ');
            out.extend(b" ; encoding: ");
            let bytes = &object.section(point.section).bytes()[sections.offset(point) as usize..][..size];
            for (index, byte) in bytes.iter().enumerate() {
                // Writing to a vector cannot fail.
                let _ = write!(out, "{}{byte:#04x}", if index == 0 { '[' } else { ',' });
            }
            out.push(b']');
            copied = end;
        }
        out.extend(&self.text[copied..]);
        out
    }
}
