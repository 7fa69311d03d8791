//! Finding the code objects in any file that holds some.
//!
//! [`parts`] reads only headers and tables. A [`Part`] is unpacked when someone asks, so that memory holds one
//! compressed bundle at a time and parts can go to different threads.

use crate::formats::compressed::Compressed;
use crate::formats::{Entry, Format, archive, bundle, kpack, offload_binary, sequence};
use crate::host::{self, Holding};
use gcn_object::Error;
use gcn_object::compression::{Method, decompress};
use std::borrow::Cow;

/// A bare code object, a bundle, an offload binary or an entry of a kpack archive, somewhere in a file.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    pub format: Format,
    /// The archive member that holds it or, in a kpack archive, the host file that it belongs to.
    pub member: Option<Cow<'a, str>>,
    /// The ID of a payload that is a part by itself.
    id: Option<String>,
    /// What a compressed entry of a kpack archive unpacks to.
    unpacked_size: Option<u64>,
    /// From the start of the file.
    pub offset: u64,
    pub bytes: &'a [u8],
}

/// A part, decompressed if it had to be.
pub struct Unpacked<'a> {
    part: &'a Part<'a>,
    bytes: Cow<'a, [u8]>,
}

impl Part<'_> {
    pub fn is_compressed(&self) -> bool {
        self.format == Format::CompressedBundle || self.unpacked_size.is_some()
    }

    /// `limit` bounds the unpacked size: see [`gcn_object::DEFAULT_UNPACK_LIMIT`].
    pub fn unpack(&self, limit: u64) -> Result<Unpacked<'_>, Error> {
        let bytes = match (self.format, self.unpacked_size) {
            (Format::CompressedBundle, _) => Compressed::parse(self.bytes)?.unpack(limit)?.0.into(),
            (_, Some(size)) => decompress(Method::Zstd, &mut &*self.bytes, size, limit)?.into(),
            _ => self.bytes.into(),
        };
        Ok(Unpacked { part: self, bytes })
    }
}

impl Unpacked<'_> {
    pub fn entries(&self) -> Result<Vec<Entry<'_>>, Error> {
        match self.part.format {
            Format::Bundle | Format::CompressedBundle => bundle::entries(&self.bytes),
            Format::OffloadBinary => offload_binary::entries(&self.bytes),
            _ => Ok(vec![Entry { id: self.part.id.as_deref().map(Cow::from), offset: 0, bytes: &self.bytes }]),
        }
    }
}

/// The parts of `file`, in its order. A host file may have none.
/// `limit` is for compressed bundles of version 1, whose end shows only when they are unpacked.
pub fn parts(file: &[u8], limit: u64) -> Result<Vec<Part<'_>>, Error> {
    let mut search = Search { limit, member: None, parts: Vec::new() };
    match Format::of(file) {
        Some(Format::Archive) => {
            for member in archive::members(file)? {
                search.member = Some(member.name.clone());
                let in_member = |error| Error::new(format!("member {}: {error}", member.name.escape_debug()));
                search.file(member.bytes, member.offset).map_err(in_member)?;
            }
        }
        Some(Format::Kpack) => {
            for kpack::Item { host, target, stored, unpacked_size, .. } in kpack::items(file)? {
                let (member, offset, bytes) = (Some(host.into()), stored.start as u64, &file[stored]);
                search.parts.push(Part {
                    format: Format::Kpack,
                    member,
                    id: Some(target),
                    unpacked_size,
                    offset,
                    bytes,
                });
            }
        }
        Some(Format::ThinArchive) => return Err(Error::new("a thin archive holds only names; open its members")),
        Some(Format::Bitcode) => return Err(Error::new("LLVM bitcode holds no machine code; compile it first")),
        Some(_) => search.file(file, 0)?,
        None => return Err(Error::new("not a code object, an archive, an offload bundle or a host file")),
    }
    Ok(search.parts)
}

struct Search<'a> {
    limit: u64,
    member: Option<Cow<'a, str>>,
    parts: Vec<Part<'a>>,
}

impl<'a> Search<'a> {
    fn add(&mut self, format: Format, id: Option<String>, offset: u64, bytes: &'a [u8]) {
        self.parts.push(Part { format, member: self.member.clone(), id, unpacked_size: None, offset, bytes });
    }

    fn file(&mut self, bytes: &'a [u8], offset: u64) -> Result<(), Error> {
        match Format::of(bytes) {
            Some(Format::CodeObject) => self.add(Format::CodeObject, None, offset, bytes),
            Some(Format::Bundle | Format::CompressedBundle | Format::OffloadBinary) => self.sequence(bytes, offset)?,
            Some(Format::HostElf | Format::HostPe) => {
                for section in host::device_sections(bytes)? {
                    let (offset, contents) = (offset + section.range.start as u64, &bytes[section.range]);
                    match section.holding {
                        Holding::Sequence => self.sequence(contents, offset)?,
                        Holding::Payload { id, format } => self.add(format, Some(id), offset, contents),
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn sequence(&mut self, bytes: &'a [u8], offset: u64) -> Result<(), Error> {
        for (format, range) in sequence::split(bytes, self.limit)? {
            self.add(format, None, offset + range.start as u64, &bytes[range]);
        }
        Ok(())
    }
}
