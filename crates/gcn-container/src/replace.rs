//! A file with one entry exchanged: each container on the way out from the entry is given its new contents.

use crate::formats::compressed::Compressed;
use crate::formats::{Format, archive, bundle, kpack, offload_binary, sequence};
use crate::parts::Part;
use crate::{Rope, host};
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
        Format::Bundle => bundle::replace(part.bytes, position, new)?,
        Format::CompressedBundle => {
            let compressed = Compressed::parse(part.bytes)?;
            let plain = bundle::replace(&compressed.unpack(limit)?.0, position, new)?.to_vec();
            compressed.repack(&plain).into()
        }
        Format::OffloadBinary => offload_binary::replace(part.bytes, position, new)?,
        _ => new.into(),
    };
    in_file(file, start..start + part.bytes.len(), contents, limit)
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
