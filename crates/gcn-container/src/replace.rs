//! A file with one entry exchanged: each container on the way out from the entry is given its new contents.

use crate::formats::compressed::Compressed;
use crate::formats::{Entry, Format, archive, bundle, kpack, offload_binary, sequence};
use crate::host;
use crate::parts::Part;
use crate::rope::{Rope, overlap};
use gcn_object::Error;
use std::ops::Range;

/// `part` is one of the [`parts`](crate::parts) of `file`, and `position` that of one of its entries that is not empty.
pub fn replace<'a>(
    file: &'a [u8],
    part: &Part<'a>,
    position: usize,
    new: &'a [u8],
    limit: u64,
) -> Result<Rope<'a>, Error> {
    let start = part.offset as usize;
    let contents = match part.format {
        Format::Kpack => return kpack::replace(file, start, new),
        Format::Bundle => in_table(part.bytes, position, new, bundle::replace, bundle::entries)?.into(),
        Format::CompressedBundle => {
            let compressed = Compressed::parse(part.bytes)?;
            let plain = in_table(&compressed.unpack(limit)?.0, position, new, bundle::replace, bundle::entries)?;
            compressed.repack(&plain).into()
        }
        Format::OffloadBinary => {
            in_table(part.bytes, position, new, offload_binary::replace, offload_binary::entries)?.into()
        }
        _ => new.into(),
    };
    in_file(file, start..start + part.bytes.len(), contents, limit)
}

/// Writes a bundle or an offload binary, and reads it back. Their offsets are free, so that an entry can lie over
/// another, or over a table or a name.
fn in_table(
    old: &[u8],
    position: usize,
    new: &[u8],
    write: impl for<'b> Fn(&'b [u8], usize, &'b [u8]) -> Result<Rope<'b>, Error>,
    read: impl Fn(&[u8]) -> Result<Vec<Entry>, Error>,
) -> Result<Vec<u8>, Error> {
    let (written, mut expected) = (write(old, position, new)?.to_vec(), read(old)?);
    expected[position].bytes = new;
    let is_same = |(entry, expected): (&Entry, &Entry)| (&entry.id, entry.bytes) == (&expected.id, expected.bytes);
    let is_whole = Format::of(&written) == Format::of(old)
        && read(&written)
            .is_ok_and(|entries| entries.len() == expected.len() && entries.iter().zip(&expected).all(is_same));
    if is_whole { Ok(written) } else { Err(overlap()) }
}

fn in_file<'a>(file: &'a [u8], old: Range<usize>, new: Rope<'a>, limit: u64) -> Result<Rope<'a>, Error> {
    match Format::of(file) {
        _ if old.len() == file.len() => Ok(new),
        Some(Format::Archive) => {
            let member = archive::members(file)?.into_iter().rfind(|member| member.offset as usize <= old.start);
            let member = member.expect("a part of an archive lies in a member");
            let start = member.offset as usize;
            archive::replace(file, &member, in_file(member.bytes, old.start - start..old.end - start, new, limit)?)
        }
        Some(Format::HostElf | Format::HostPe) => host::replace(file, old, new, limit),
        _ => Ok(sequence::replace(file, old, new)?.contents),
    }
}
