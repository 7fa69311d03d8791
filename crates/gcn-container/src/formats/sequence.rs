//! Bundles and offload binaries laid end to end, with padding between and no index.

use super::compressed::{self, Compressed};
use super::{Format, bundle, offload_binary};
use crate::rope::{Edits, Rope};
use gcn_object::Error;
use std::ops::Range;

/// Stepping by sizes, not searching for magic numbers, keeps payload bytes from being taken for one.
pub fn split(bytes: &[u8], limit: u64) -> Result<Vec<(Format, Range<usize>)>, Error> {
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(rest) = bytes.get(start..).filter(|rest| !rest.is_empty()) {
        let (format, size) = match Format::of(rest) {
            Some(format @ Format::Bundle) => (format, bundle::parse(rest)?.1),
            Some(format @ Format::CompressedBundle) => (format, Compressed::parse(rest)?.size(limit)?),
            Some(format @ Format::OffloadBinary) => (format, offload_binary::size(rest)?),
            _ => {
                let next =
                    memchr::memchr3(bundle::MAGIC[0], compressed::MAGIC[0], offload_binary::MAGIC[0], &rest[1..]);
                start += 1 + next.unwrap_or(rest.len());
                continue;
            }
        };
        found.push((format, start..start + size as usize));
        start += size as usize;
    }
    Ok(found)
}

/// A sequence, or the single payload of a section, with one of its members exchanged.
pub struct Resized<'a> {
    pub contents: Rope<'a>,
    /// Where the member was.
    pub old: Range<usize>,
    /// How far what follows it has moved.
    pub growth: usize,
}

impl Resized<'_> {
    /// The new offset of an old one.
    pub fn moved(&self, offset: u64) -> u64 {
        if offset >= self.old.end as u64 { offset.saturating_add(self.growth as u64) } else { offset }
    }
}

/// The padding behind a member is room for it to grow in. The sequence never gets shorter.
pub fn replace<'a>(bytes: &'a [u8], old: Range<usize>, new: Rope<'a>) -> Result<Resized<'a>, Error> {
    let end = old.end + bytes[old.end..].iter().take_while(|&&byte| byte == 0).count();
    // Offload binaries follow each other without a gap, and their sizes keep them aligned.
    let is_packed = end == bytes.len() || bytes[old.start..].starts_with(offload_binary::MAGIC);
    let step = if is_packed { 1 } else { bundle::PAYLOAD_ALIGNMENT };
    let growth = (old.start + new.size()).saturating_sub(end).next_multiple_of(step);
    let mut edits = Edits::of(bytes);
    edits.replace(old.start..end, new.padded(end + growth - old.start));
    Ok(Resized { contents: edits.finish()?, old, growth })
}
