//! The contents of a buffer, with a type and a shape.

use crate::NumberType;
use gcn_object::little_endian;
use std::io::{self, Write};

/// How many elements of one dimension a line has.
const LINE: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// `None` for a raw file's bytes.
    pub(super) ty: Option<NumberType>,
    pub(super) shape: Vec<usize>,
    /// Little-endian, with the last index running fastest.
    pub(super) bytes: Vec<u8>,
}

impl Array {
    pub(super) fn untyped(bytes: Vec<u8>) -> Array {
        Array { ty: None, shape: vec![bytes.len()], bytes }
    }

    /// Gives a type to raw bytes, unless they end within an element.
    pub(super) fn assume(&mut self, ty: NumberType) {
        if self.ty.is_none() && self.bytes.len().is_multiple_of(ty.size()) {
            self.ty = Some(ty);
            self.shape = vec![self.bytes.len() / ty.size()];
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn element_type(&self) -> NumberType {
        self.ty.unwrap_or(NumberType::U8)
    }

    /// Such as `f32[64x8]`.
    pub(super) fn form(&self) -> String {
        let shape = self.shape.iter().map(usize::to_string).collect::<Vec<_>>().join("x");
        self.ty.map_or_else(|| format!("{shape} raw bytes"), |ty| format!("{ty}[{shape}]"))
    }

    /// Such as `[3,1]`.
    pub(super) fn index_text(&self, mut position: usize) -> String {
        let mut indices = Vec::new();
        for &size in self.shape.iter().rev() {
            indices.insert(0, (position % size).to_string());
            position /= size;
        }
        format!("[{}]", indices.join(","))
    }

    /// A heading, and every element. Each row starts a line, and a vector has eight on a line.
    pub fn print(&self, name: &str, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{name}: {}", self.form())?;
        let ty = self.element_type();
        let count = self.bytes.len() / ty.size();
        let line = if let [_, .., last] = self.shape[..] { last } else { LINE };
        for (position, bits) in elements(&self.bytes, ty).enumerate() {
            let ends_line = (position + 1) % line == 0 || position + 1 == count;
            write!(out, "{}{}", ty.text_of(bits), if ends_line { '\n' } else { ' ' })?;
        }
        Ok(())
    }
}

/// The bits of each.
pub fn elements(bytes: &[u8], ty: NumberType) -> impl Iterator<Item = u64> {
    bytes.chunks_exact(ty.size()).map(little_endian)
}

/// `None` if that is more than an address can count.
pub fn size_in_bytes(ty: NumberType, shape: &[usize]) -> Option<usize> {
    shape.iter().try_fold(ty.size(), |size, &count| size.checked_mul(count))
}
