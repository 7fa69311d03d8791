//! A file made of pieces, so that writing a changed library does not copy the rest of it.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

static ZEROS: [u8; 1 << 16] = [0; _];

#[derive(Clone, Debug, Default)]
pub struct Rope<'a> {
    pieces: Vec<Cow<'a, [u8]>>,
    size: usize,
}

impl<'a, T: Into<Cow<'a, [u8]>>> From<T> for Rope<'a> {
    fn from(bytes: T) -> Rope<'a> {
        let bytes = bytes.into();
        Rope { size: bytes.len(), pieces: vec![bytes] }
    }
}

impl<'a> Rope<'a> {
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn to_vec(&self) -> Vec<u8> {
        self.pieces.concat()
    }

    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.pieces.iter().try_for_each(|piece| out.write_all(piece))
    }

    pub(crate) fn push(&mut self, more: impl Into<Rope<'a>>) {
        let more = more.into();
        self.size += more.size;
        self.pieces.extend(more.pieces);
    }

    /// With zeros at the end, if it is shorter than `size`.
    pub(crate) fn padded(mut self, size: usize) -> Rope<'a> {
        while self.size < size {
            self.push(&ZEROS[..ZEROS.len().min(size - self.size)]);
        }
        self
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Rope<'a> {
        let (mut slice, mut start) = (Rope::default(), 0);
        for piece in &self.pieces {
            let [from, to] = [range.start, range.end].map(|at| at.saturating_sub(start).min(piece.len()));
            match piece {
                _ if from >= to => {}
                Cow::Borrowed(bytes) => slice.push(&bytes[from..to]),
                Cow::Owned(bytes) => slice.push(bytes[from..to].to_vec()),
            }
            start += piece.len();
        }
        slice
    }
}

pub(crate) fn overlap() -> gcn_object::Error {
    gcn_object::Error::new("damaged file: its parts overlap")
}

/// Changes to a file, in terms of its old offsets.
pub(crate) struct Edits<'a> {
    original: Rope<'a>,
    changes: Vec<(Range<usize>, Rope<'a>)>,
}

impl<'a> Edits<'a> {
    pub fn of(original: impl Into<Rope<'a>>) -> Edits<'a> {
        Edits { original: original.into(), changes: Vec::new() }
    }

    pub fn replace(&mut self, range: Range<usize>, new: impl Into<Rope<'a>>) {
        self.changes.push((range, new.into()));
    }

    pub fn overwrite(&mut self, offset: usize, bytes: &[u8]) {
        self.replace(offset..offset + bytes.len(), bytes.to_vec());
    }

    /// Stores a 64-bit little-endian number.
    pub fn store(&mut self, offset: usize, number: u64) {
        self.overwrite(offset, &number.to_le_bytes());
    }

    /// Changes can collide only in a file whose tables overlap each other or its contents.
    pub fn finish(mut self) -> Result<Rope<'a>, gcn_object::Error> {
        self.changes.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut result, mut position) = (Rope::default(), 0);
        for (range, new) in self.changes {
            if range.start < position || range.end > self.original.size {
                return Err(overlap());
            }
            result.push(self.original.slice(position..range.start));
            result.push(new);
            position = range.end;
        }
        result.push(self.original.slice(position..self.original.size));
        Ok(result)
    }
}
