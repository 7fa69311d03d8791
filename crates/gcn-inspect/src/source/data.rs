//! Data as source.

use super::names::quoted;
use super::references::References;
use super::{Writer, statement};
use crate::text::{put, signed_hex};
use gcn_flow::Address;
use gcn_object::SectionId;
use std::ops::Range;

const BYTES_PER_LINE: usize = 32;
/// Shorter runs of zeros or of text stay numbers.
const SHORTEST_RUN: usize = 8;

impl Writer<'_> {
    pub(super) fn data(&mut self, section: SectionId, range: Range<usize>) {
        let bytes = self.owner.object.section(section).bytes();
        let mut offset = range.start;
        while offset < range.end {
            self.write_marks(offset as u64, 0);
            let place = Address::new(section, offset);
            let References { fixups, differences, .. } = self.references;
            let rest = place..Address::new(section, range.end);
            let next = fixups
                .range(rest.clone())
                .map(|it| it.0)
                .take(1)
                .chain(differences.range(rest).map(|it| it.0).take(1))
                .min();
            offset += match (next, differences.get(&place)) {
                (_, Some((size, value))) if *size <= range.end - offset => {
                    self.write_marks(place.offset, *size as u64);
                    statement!(self, "{} {value}", if *size == 8 { ".quad" } else { ".long" });
                    *size
                }
                _ if fixups.contains_key(&place) => self.pointer(place, range.end - offset),
                _ => {
                    let next = next.map_or(range.end as u64, |field| field.offset.max(place.offset + 1));
                    let end = self.marks.next_offset(next);
                    self.constants(&bytes[offset..end as usize]);
                    end as usize - offset
                }
            };
        }
    }

    /// Writes the relocated field at `place`, which has `room` bytes at most. Returns its size.
    fn pointer(&mut self, place: Address, room: usize) -> usize {
        let fixups = &self.references.fixups[&place];
        let size = fixups[0].width().clamp(1, room);
        let is_alone = fixups.len() == 1 && self.references.fixups.range(place..place.plus(size as i64)).count() == 1;
        self.write_marks(place.offset, size as u64);
        match fixups[0].as_data() {
            Some(value) if is_alone && size == fixups[0].width() => {
                statement!(self, "{} {value}", if size == 8 { ".quad" } else { ".long" })
            }
            _ => {
                self.explicit_relocations(place, size);
                self.numbers(&self.owner.bytes_from(place)[..size]);
            }
        }
        size
    }

    /// The relocations of the `size` bytes that come next, as `.reloc` directives.
    pub(super) fn explicit_relocations(&mut self, place: Address, size: usize) {
        for (field, fixups) in self.references.fixups.range(place..place.plus(size as i64)) {
            let distance = signed_hex((field.offset - place.offset) as i64);
            for fixup in fixups {
                statement!(self, ".reloc .{distance}, {}, {}", self.owner.relocation_name(fixup.kind), fixup.value());
            }
        }
    }

    fn constants(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
            let size = if zeros >= BYTES_PER_LINE || zeros == bytes.len() {
                let size = if zeros == bytes.len() { zeros } else { zeros & !3 };
                statement!(self, ".zero {size}");
                size
            } else if let Some(text) = leading_string(bytes) {
                statement!(self, ".asciz {}", quoted(text));
                text.len() + 1
            } else {
                let size = if bytes.len() < 4 { bytes.len() } else { bytes.len().min(BYTES_PER_LINE) & !3 };
                self.numbers(&bytes[..size]);
                size
            };
            bytes = &bytes[size..];
        }
    }

    /// One line of words, or of bytes if there is no whole number of words.
    pub(super) fn numbers(&mut self, bytes: &[u8]) {
        let text = &mut self.source.text;
        if let (words, []) = bytes.as_chunks() {
            text.extend(b"\t.long");
            for &word in words.iter() {
                put!(text, " {:#010x},", u32::from_le_bytes(word));
            }
        } else {
            text.extend(b"\t.byte");
            for byte in bytes.iter() {
                put!(text, " {byte:#04x},");
            }
        }
        text.pop();
        text.push(b'\n');
    }

    /// A section that has no bytes in the file.
    pub(super) fn zeros(&mut self, size: u64) {
        let mut offset = 0;
        while offset < size {
            self.write_marks(offset, 0);
            let end = self.marks.next_offset(size);
            statement!(self, ".zero {}", end - offset);
            offset = end;
        }
    }
}

/// The text at the start of `bytes`, if a NUL ends it.
fn leading_string(bytes: &[u8]) -> Option<&[u8]> {
    const LONGEST: usize = 1024;
    let length = bytes.iter().take(LONGEST).take_while(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')).count();
    (length >= SHORTEST_RUN && bytes.get(length) == Some(&0)).then(|| &bytes[..length])
}
