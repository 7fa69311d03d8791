//! The layout of each kind of container.

pub mod archive;
pub mod bundle;
pub mod compressed;
pub mod kpack;
pub mod offload_binary;
pub mod sequence;

use std::borrow::Cow;

/// What the first bytes of a file say that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    CodeObject,
    Bundle,
    CompressedBundle,
    OffloadBinary,
    Kpack,
    Archive,
    ThinArchive,
    HostElf,
    HostPe,
    Bitcode,
}

impl Format {
    pub fn of(bytes: &[u8]) -> Option<Format> {
        let is_for_gpu = bytes.get(18..20) == Some(&gcn_object::MACHINE_AMDGPU.to_le_bytes());
        let magics: [(&[u8], Format); 10] = [
            (b"\x7fELF", if is_for_gpu { Format::CodeObject } else { Format::HostElf }),
            (bundle::MAGIC, Format::Bundle),
            (compressed::MAGIC, Format::CompressedBundle),
            (offload_binary::MAGIC, Format::OffloadBinary),
            (kpack::MAGIC, Format::Kpack),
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
            Format::Kpack => "kpack archive",
            Format::Archive => "archive",
            Format::ThinArchive => "thin archive",
            Format::HostElf => "host ELF file",
            Format::HostPe => "host PE file",
            Format::Bitcode => "LLVM bitcode file",
        }
    }
}

/// One payload of a part. It may be empty (a bundle's host entry) or bitcode: ask [`Format::of`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// Such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`. In a kpack archive it is the target alone. A bare code object
    /// has none.
    pub id: Option<Cow<'a, str>>,
    /// From the start of the unpacked part.
    pub offset: u64,
    pub bytes: &'a [u8],
}

impl Entry<'_> {
    /// The target ID at the end of the entry's ID, whether its triple has three fields or four.
    pub fn target(&self) -> Option<&str> {
        let id = self.id.as_deref()?;
        if id.starts_with("gfx") { Some(id) } else { id.find("-gfx").map(|dash| &id[dash + 1..]) }
    }

    /// Why it cannot be read, if its ID names an AMD GPU and its bytes are nothing that such an entry can hold.
    pub fn damage(&self) -> Option<&'static str> {
        const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
        let is_for_gpu = self.target().is_some() || self.id.as_deref().is_some_and(|id| id.contains("-amdgpu"));
        match Format::of(self.bytes) {
            _ if !is_for_gpu || self.bytes.is_empty() || self.bytes.starts_with(&SPIRV_MAGIC) => None,
            None => Some("the entry is damaged: it is for an AMD GPU, but starts as neither ELF nor bitcode"),
            Some(Format::HostElf) => Some("the entry is damaged: it is for an AMD GPU, but its ELF header is not"),
            Some(_) => None,
        }
    }
}
