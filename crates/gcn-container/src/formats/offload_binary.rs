//! LLVM offload binaries: an image with a table of strings, as OpenMP and clang's new offload driver embed them.

use super::Entry;
use crate::rope::{Edits, Rope};
use gcn_object::Error;
use gcn_object::bounds::{number, slice, string};

pub(crate) const MAGIC: &[u8] = &[0x10, 0xff, 0x10, 0xad];
const HEADER: &str = "an offload binary's header";
const HEADER_SIZE: u64 = 32;
const ENTRY_SIZE: u64 = 40;
/// Real entries have two or three strings. Entries may share a table, so only a limit keeps the work linear.
const MAX_STRINGS: u64 = 64;

/// The size of the binary at the start of `bytes`.
pub(crate) fn size(bytes: &[u8]) -> Result<u64, Error> {
    let size = number(bytes, 8, 8, HEADER)?;
    slice(slice(bytes, 0, size, "an offload binary")?, 0, HEADER_SIZE, HEADER)?;
    Ok(size)
}

pub(crate) fn entries(bytes: &[u8]) -> Result<Vec<Entry<'_>>, Error> {
    let (count, pair_size) = match number(bytes, 4, 4, HEADER)? {
        1 => (1, 16),
        2 => (number(bytes, 24, 8, HEADER)?, 24),
        version => return Err(Error::new(format!("unknown version {version} of an offload binary"))),
    };
    let table = slice(bytes, number(bytes, 16, 8, HEADER)?, count.saturating_mul(ENTRY_SIZE), "an offload entry")?;
    table.chunks(ENTRY_SIZE as usize).map(|record| entry(bytes, record, pair_size)).collect()
}

/// The ID is put together like a bundle's, so that one selection serves both.
fn entry<'a>(bytes: &'a [u8], record: &[u8], pair_size: u64) -> Result<Entry<'a>, Error> {
    let field = |offset, width| number(record, offset, width, "an offload entry");
    let producer = match field(2, 2)? {
        1 => "openmp",
        2 => "cuda",
        3 | 4 => "hip",
        8 => "sycl",
        16 => "openacc",
        _ => "none",
    };
    let pairs = slice(bytes, field(8, 8)?, field(16, 8)?.min(MAX_STRINGS) * pair_size, "an offload entry's strings")?;
    let text = |pair: &[u8], offset| string(bytes, number(pair, offset, 8, HEADER).ok()?.try_into().ok()?);
    let value = |key: &[u8]| {
        let pair = pairs.chunks(pair_size as usize).find(|pair| text(pair, 0) == Some(key));
        String::from_utf8_lossy(pair.and_then(|pair| text(pair, 8)).unwrap_or_default())
    };
    let (triple, target) = (value(b"triple"), value(b"arch"));
    let empty_environment = if triple.split('-').count() == 3 { "-" } else { "" };
    let offset = field(24, 8)?;
    Ok(Entry {
        id: Some(format!("{producer}-{triple}{empty_environment}-{target}").into()),
        offset,
        bytes: slice(bytes, offset, field(32, 8)?, "an offload image")?,
    })
}

/// The binary with another image for the entry at `position`.
pub(crate) fn replace<'a>(bytes: &'a [u8], position: usize, new: &'a [u8]) -> Result<Rope<'a>, Error> {
    const ALIGNMENT: usize = 8;
    let (entries, table) = (entries(bytes)?, number(bytes, 16, 8, HEADER)? as usize);
    let (start, old_size) = (entries[position].offset as usize, entries[position].bytes.len());
    let end = (start + old_size.next_multiple_of(ALIGNMENT)).min(bytes.len());
    let size = new.len().next_multiple_of(ALIGNMENT).max(end - start);
    let growth = (size - (end - start)) as u64;
    let mut edits = Edits::of(bytes);
    edits.store(8, bytes.len() as u64 + growth);
    for (index, entry) in entries.iter().enumerate() {
        let record = table + index * ENTRY_SIZE as usize;
        // LLVM puts the images last. Tables behind one would hold offsets that its growth changes.
        if growth > 0 && table.max(number(bytes, record as u64 + 8, 8, HEADER)? as usize) >= end {
            return Err(Error::new("the image cannot grow, because tables of its offload binary follow it"));
        }
        if index == position {
            edits.store(record + 32, new.len() as u64);
        } else if entry.offset as usize >= end {
            edits.store(record + 24, entry.offset + growth);
        }
    }
    edits.replace(start..end, Rope::from(new).padded(size));
    edits.finish()
}
