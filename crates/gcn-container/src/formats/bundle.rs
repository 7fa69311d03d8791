//! Clang offload bundles: a table of IDs and their payloads.

use super::Entry;
use crate::rope::{Edits, Rope};
use gcn_object::Error;
use gcn_object::bounds::{number, slice};

pub(crate) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// HIP maps payloads in place, and clang aligns them to pages for it.
pub(crate) const PAYLOAD_ALIGNMENT: usize = 4096;

/// HIP is not told a plain bundle's size, and reads only this much of it for the table.
pub const MOST_TABLE_BYTES: usize = 4096;

/// The entries of the plain bundle at the start of `bytes`, and where that bundle ends.
pub(crate) fn parse(bytes: &[u8]) -> Result<(Vec<Entry<'_>>, u64), Error> {
    let word = |offset| number(bytes, offset, 8, "a bundle's table");
    let (mut entries, mut cursor, mut end) = (Vec::new(), 32, 32);
    for _ in 0..word(24)? {
        let (offset, size, id_size) = (word(cursor)?, word(cursor + 8)?, word(cursor + 16)?);
        let id = String::from_utf8_lossy(slice(bytes, cursor + 24, id_size, "a bundle entry's ID")?);
        cursor += 24 + id_size;
        // The offset of an empty entry may lie past the end.
        let payload = if size == 0 { &[] } else { slice(bytes, offset, size, format_args!("bundle entry {id}"))? };
        end = end.max(cursor).max(if size == 0 { 0 } else { offset + size });
        entries.push(Entry { id: Some(id), offset, bytes: payload });
    }
    Ok((entries, end))
}

pub(crate) fn entries(bytes: &[u8]) -> Result<Vec<Entry<'_>>, Error> {
    Ok(parse(bytes)?.0)
}

/// The size of the header and the table that [`write`] gives these entries.
pub fn table_size(entries: &[(String, &[u8])]) -> usize {
    MAGIC.len() + 8 + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>()
}

/// A plain bundle of these IDs and payloads. HIP takes the end of the last entry for the end of the bundle,
/// so payloads lie in the order of the table.
pub fn write(entries: &[(String, &[u8])]) -> Vec<u8> {
    let table_end = table_size(entries);
    let mut bundle = MAGIC.to_vec();
    bundle.extend((entries.len() as u64).to_le_bytes());
    let mut end = table_end;
    for (id, payload) in entries {
        let offset = end.next_multiple_of(PAYLOAD_ALIGNMENT);
        end = offset + payload.len();
        bundle.extend([offset, payload.len(), id.len()].into_iter().flat_map(|word| (word as u64).to_le_bytes()));
        bundle.extend(id.bytes());
    }
    bundle.reserve_exact(end - table_end);
    for (_, payload) in entries {
        bundle.resize(bundle.len().next_multiple_of(PAYLOAD_ALIGNMENT), 0);
        bundle.extend_from_slice(payload);
    }
    bundle
}

/// The bundle with another payload for the entry at `position` in its table. Later payloads move only if they must,
/// and keep their alignment.
pub(crate) fn replace<'a>(bytes: &'a [u8], position: usize, new: &'a [u8]) -> Result<Rope<'a>, Error> {
    let entries = entries(bytes)?;
    let (start, old_size) = (entries[position].offset as usize, entries[position].bytes.len());
    let others = || entries.iter().enumerate().filter(|&(index, _)| index != position).map(|(_, entry)| entry);
    let end_of = |entry: &Entry| entry.offset as usize + entry.bytes.len();
    if others().any(|it| !it.bytes.is_empty() && end_of(it) > start && (it.offset as usize) < start + old_size) {
        return Err(Error::new("the entry shares its bytes with another one"));
    }
    let next = others().map(|entry| entry.offset as usize).filter(|&offset| offset >= start + old_size).min();
    let growth = next.map_or(0, |next| (start + new.len()).saturating_sub(next).next_multiple_of(PAYLOAD_ALIGNMENT));
    let mut edits = Edits::of(bytes);
    let room = next.map_or(0, |next| next.min(bytes.len()) + growth - start);
    edits.replace(start..next.unwrap_or(bytes.len()).min(bytes.len()), Rope::from(new).padded(room));
    let mut record = 32;
    for (index, entry) in entries.iter().enumerate() {
        if index == position {
            edits.store(record + 8, new.len() as u64);
        } else if entry.offset as usize >= start + old_size {
            edits.store(record, entry.offset.saturating_add(growth as u64));
        }
        record += 24 + number(bytes, record as u64 + 16, 8, "a bundle's table")? as usize;
    }
    edits.finish()
}
