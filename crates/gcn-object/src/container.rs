//! Finding the code objects in any file that holds some.
//!
//! [`parts`] reads only headers and tables. A [`Part`] is unpacked when someone asks, so that memory holds one
//! compressed bundle at a time and parts can go to different threads.

use crate::bundle::{self, Compressed};
use crate::error::{Error, slice};
use crate::{archive, offload_binary, read};
use goblin::pe;
use std::borrow::Cow;

/// What the first bytes of a file say that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    CodeObject,
    Bundle,
    CompressedBundle,
    OffloadBinary,
    Archive,
    ThinArchive,
    HostElf,
    HostPe,
    Bitcode,
}

impl Format {
    pub fn of(bytes: &[u8]) -> Option<Format> {
        let is_for_gpu = bytes.get(18..20) == Some(&read::MACHINE_AMDGPU.to_le_bytes());
        let magics: [(&[u8], Format); 9] = [
            (b"\x7fELF", if is_for_gpu { Format::CodeObject } else { Format::HostElf }),
            (bundle::MAGIC, Format::Bundle),
            (bundle::COMPRESSED_MAGIC, Format::CompressedBundle),
            (offload_binary::MAGIC, Format::OffloadBinary),
            (archive::MAGIC, Format::Archive),
            (archive::THIN_MAGIC, Format::ThinArchive),
            (b"MZ", Format::HostPe),
            (b"BC\xc0\xde", Format::Bitcode),
            (b"\xde\xc0\x17\x0b", Format::Bitcode),
        ];
        magics.into_iter().find(|(magic, _)| bytes.starts_with(magic)).map(|(_, format)| format)
    }

    pub fn description(self) -> &'static str {
        match self {
            Format::CodeObject => "code object",
            Format::Bundle => "offload bundle",
            Format::CompressedBundle => "compressed offload bundle",
            Format::OffloadBinary => "LLVM offload binary",
            Format::Archive => "archive",
            Format::ThinArchive => "thin archive",
            Format::HostElf => "host ELF file",
            Format::HostPe => "host PE file",
            Format::Bitcode => "LLVM bitcode file",
        }
    }
}

/// A bare code object, a bundle or an offload binary, somewhere in a file.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    pub format: Format,
    /// The archive member that holds it.
    pub member: Option<Cow<'a, str>>,
    /// The bundle ID of a code object that has a host section to itself.
    id: Option<String>,
    /// From the start of the file.
    pub offset: u64,
    pub bytes: &'a [u8],
}

/// One payload of a part. It may be empty (a bundle's host entry) or bitcode: ask [`Format::of`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// Such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`. A bare code object has none.
    pub id: Option<Cow<'a, str>>,
    /// From the start of the unpacked part.
    pub offset: u64,
    pub bytes: &'a [u8],
}

impl Entry<'_> {
    /// The target ID at the end of the entry's ID, whether its triple has three fields or four.
    pub fn target(&self) -> Option<&str> {
        let id = self.id.as_deref()?;
        id.find("-gfx").map(|dash| &id[dash + 1..])
    }
}

/// A part, decompressed if it had to be.
pub struct Unpacked<'a> {
    part: &'a Part<'a>,
    bytes: Cow<'a, [u8]>,
}

impl Part<'_> {
    /// `limit` bounds the unpacked size: see [`crate::DEFAULT_UNPACK_LIMIT`].
    pub fn unpack(&self, limit: u64) -> Result<Unpacked<'_>, Error> {
        let bytes = match self.format {
            Format::CompressedBundle => Compressed::parse(self.bytes)?.unpack(limit)?.0.into(),
            _ => self.bytes.into(),
        };
        Ok(Unpacked { part: self, bytes })
    }
}

impl Unpacked<'_> {
    pub fn entries(&self) -> Result<Vec<Entry<'_>>, Error> {
        match self.part.format {
            Format::Bundle | Format::CompressedBundle => Ok(bundle::parse(&self.bytes)?.0),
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
                let in_member = |error| Error::new(format!("member {}: {error}", member.name));
                search.file(member.bytes, member.offset).map_err(in_member)?;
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
        self.parts.push(Part { format, member: self.member.clone(), id, offset, bytes });
    }

    fn file(&mut self, bytes: &'a [u8], offset: u64) -> Result<(), Error> {
        match Format::of(bytes) {
            Some(Format::CodeObject) => self.add(Format::CodeObject, None, offset, bytes),
            Some(Format::Bundle | Format::CompressedBundle | Format::OffloadBinary) => self.sequence(bytes, offset)?,
            Some(Format::HostElf) => self.host_elf(bytes, offset)?,
            Some(Format::HostPe) => self.host_pe(bytes, offset)?,
            _ => {}
        }
        Ok(())
    }

    /// Bundles and offload binaries laid end to end, with padding between and no index.
    /// Stepping by their sizes, not searching for magic numbers, keeps payload bytes from being taken for one.
    fn sequence(&mut self, bytes: &'a [u8], offset: u64) -> Result<(), Error> {
        let mut start = 0;
        while let Some(rest) = bytes.get(start..).filter(|rest| !rest.is_empty()) {
            let (format, size) = match Format::of(rest) {
                Some(format @ Format::Bundle) => (format, bundle::parse(rest)?.1),
                Some(format @ Format::CompressedBundle) => (format, Compressed::parse(rest)?.size(self.limit)?),
                Some(format @ Format::OffloadBinary) => (format, offload_binary::size(rest)?),
                _ => {
                    let first_bytes = (bundle::MAGIC[0], bundle::COMPRESSED_MAGIC[0], offload_binary::MAGIC[0]);
                    start += 1 + memchr::memchr3(first_bytes.0, first_bytes.1, first_bytes.2, &rest[1..])
                        .unwrap_or(rest.len());
                    continue;
                }
            };
            self.add(format, None, offset + start as u64, &rest[..size as usize]);
            start += size as usize;
        }
        Ok(())
    }

    fn host_elf(&mut self, bytes: &'a [u8], offset: u64) -> Result<(), Error> {
        for section in read::sections(bytes, &read::raw_header(bytes)?)? {
            let (contents, offset) = (read::borrowed(&section), offset.saturating_add(section.offset.unwrap_or(0)));
            if matches!(&*section.name, b".hip_fatbin" | b".llvm.offloading") {
                self.sequence(contents, offset)?;
            } else if let Some(id) = section.name.strip_prefix(bundle::MAGIC)
                && let Some(format @ (Format::CodeObject | Format::Bitcode)) = Format::of(contents)
            {
                // Bundled relocatable objects keep each entry in a section that is named after it.
                self.add(format, Some(String::from_utf8_lossy(id).into()), offset, contents);
            }
        }
        Ok(())
    }

    fn host_pe(&mut self, bytes: &'a [u8], offset: u64) -> Result<(), Error> {
        let mut cursor = pe::header::DosHeader::parse(bytes)?.pe_pointer as usize + pe::header::SIZEOF_PE_MAGIC;
        let header = pe::header::CoffHeader::parse(bytes, &mut cursor)?;
        cursor += usize::from(header.size_of_optional_header);
        for section in header.sections(bytes, &mut cursor)? {
            // Linkers cut section names to eight bytes.
            if section.name().is_ok_and(|name| name.starts_with(".hip_fat") || name.starts_with(".llvm.of")) {
                let start = section.pointer_to_raw_data.into();
                self.sequence(slice(bytes, start, section.size_of_raw_data.into(), "a PE section")?, offset + start)?;
            }
        }
        Ok(())
    }
}
