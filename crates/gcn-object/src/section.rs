//! Sections.

use crate::{Relocation, SectionId};
use std::borrow::Cow;

/// `SHT_*`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SectionKind(pub u32);

impl SectionKind {
    pub const NULL: Self = Self(0);
    pub const PROGBITS: Self = Self(1);
    pub const SYMTAB: Self = Self(2);
    pub const STRTAB: Self = Self(3);
    pub const RELA: Self = Self(4);
    pub const HASH: Self = Self(5);
    pub const DYNAMIC: Self = Self(6);
    pub const NOTE: Self = Self(7);
    pub const NOBITS: Self = Self(8);
    pub const REL: Self = Self(9);
    pub const DYNSYM: Self = Self(11);
    pub const INIT_ARRAY: Self = Self(14);
    pub const FINI_ARRAY: Self = Self(15);
    pub const PREINIT_ARRAY: Self = Self(16);
    pub const GROUP: Self = Self(17);
    pub const SYMTAB_SHNDX: Self = Self(18);
    pub const LLVM_ADDRSIG: Self = Self(0x6fff_4c03);
    pub const GNU_HASH: Self = Self(0x6fff_fff6);

    /// As `.section` spells them.
    pub const NAMES: [(&str, SectionKind); 16] = [
        ("progbits", Self::PROGBITS),
        ("nobits", Self::NOBITS),
        ("note", Self::NOTE),
        ("init_array", Self::INIT_ARRAY),
        ("fini_array", Self::FINI_ARRAY),
        ("preinit_array", Self::PREINIT_ARRAY),
        ("unwind", Self(0x7000_0001)),
        ("llvm_odrtab", Self(0x6fff_4c00)),
        ("llvm_linker_options", Self(0x6fff_4c01)),
        ("llvm_dependent_libraries", Self(0x6fff_4c04)),
        ("llvm_sympart", Self(0x6fff_4c05)),
        ("llvm_call_graph_profile", Self(0x6fff_4c09)),
        ("llvm_bb_addr_map", Self(0x6fff_4c0a)),
        ("llvm_offloading", Self(0x6fff_4c0b)),
        ("llvm_lto", Self(0x6fff_4c0c)),
        ("llvm_jt_sizes", Self(0x6fff_4c0d)),
    ];
}

bitflags::bitflags! {
    /// `SHF_*`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct SectionFlags: u64 {
        const WRITE = 1;
        const ALLOC = 2;
        const EXECUTE = 4;
        const MERGE = 0x10;
        const STRINGS = 0x20;
        const INFO_LINK = 0x40;
        const LINK_ORDER = 0x80;
        const GROUP = 0x200;
        const TLS = 0x400;
        const COMPRESSED = 0x800;
        /// Kept by `--gc-sections`. Code object v1 gives this bit to `HSA_READONLY`.
        const RETAIN = 0x20_0000;
        const HSA_GLOBAL = 0x10_0000;
        const HSA_READONLY = 0x20_0000;
        const HSA_CODE = 0x40_0000;
        const HSA_AGENT = 0x80_0000;
        const EXCLUDE = 0x8000_0000;
        const _ = !0;
    }
}

impl SectionFlags {
    /// As `.section` spells them.
    pub const LETTERS: [(u8, SectionFlags); 10] = [
        (b'a', Self::ALLOC),
        (b'w', Self::WRITE),
        (b'x', Self::EXECUTE),
        (b'M', Self::MERGE),
        (b'S', Self::STRINGS),
        (b'G', Self::GROUP),
        (b'T', Self::TLS),
        (b'o', Self::LINK_ORDER),
        (b'R', Self::RETAIN),
        (b'e', Self::EXCLUDE),
    ];
}

/// The sections of code object v1.
const HSA_SECTIONS: [(&str, SectionKind, u64); 10] = [
    (".hsatext", SectionKind::PROGBITS, 0xc0_0007),
    (".hsadata_global_program", SectionKind::PROGBITS, 0x10_0003),
    (".hsadata_global_agent", SectionKind::PROGBITS, 0x90_0003),
    (".hsadata_readonly_agent", SectionKind::PROGBITS, 0xa0_0003),
    (".hsarodata_global_program", SectionKind::PROGBITS, 0x10_0002),
    (".hsarodata_global_agent", SectionKind::PROGBITS, 0x90_0002),
    (".hsarodata_readonly_agent", SectionKind::PROGBITS, 0xa0_0002),
    (".hsabss_global_program", SectionKind::NOBITS, 0x10_0003),
    (".hsabss_global_agent", SectionKind::NOBITS, 0x90_0003),
    (".hsabss_readonly_agent", SectionKind::NOBITS, 0xa0_0003),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents<'a> {
    Bytes(Cow<'a, [u8]>),
    /// This many zeros, which take no room in the file if the section is `NOBITS`.
    Zeros(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    pub name: Cow<'a, [u8]>,
    pub kind: SectionKind,
    pub flags: SectionFlags,
    pub address: u64,
    /// The place in the file. The writer chooses one where there is none.
    pub offset: Option<u64>,
    pub alignment: u64,
    pub entry_size: u64,
    pub link: Option<SectionId>,
    pub info: u32,
    pub contents: Contents<'a>,
    /// The static relocations that patch this section. They index [`crate::Object::symbols`].
    pub relocations: Vec<Relocation>,
}

impl<'a> Section<'a> {
    /// An empty section with alignment 1.
    pub fn new(name: impl Into<Cow<'a, [u8]>>, kind: SectionKind, flags: SectionFlags) -> Section<'a> {
        Section {
            name: name.into(),
            kind,
            flags,
            address: 0,
            offset: None,
            alignment: 1,
            entry_size: 0,
            link: None,
            info: 0,
            contents: Contents::Zeros(0),
            relocations: Vec::new(),
        }
    }

    /// The empty code object v1 section with this name, such as `.hsatext`.
    pub fn hsa(name: &[u8]) -> Option<Section<'static>> {
        let &(name, kind, flags) = HSA_SECTIONS.iter().find(|(known, ..)| known.as_bytes() == name)?;
        Some(Section::new(name.as_bytes(), kind, SectionFlags::from_bits_retain(flags)))
    }

    /// Empty for [`Contents::Zeros`].
    pub fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Bytes(bytes) => bytes,
            Contents::Zeros(_) => &[],
        }
    }

    pub fn size(&self) -> u64 {
        match &self.contents {
            Contents::Bytes(bytes) => bytes.len() as u64,
            Contents::Zeros(size) => *size,
        }
    }

    pub fn file_size(&self) -> u64 {
        if self.kind == SectionKind::NOBITS { 0 } else { self.size() }
    }

    pub fn is_loaded(&self) -> bool {
        self.flags.contains(SectionFlags::ALLOC)
    }

    pub fn is_code(&self) -> bool {
        self.flags.contains(SectionFlags::EXECUTE)
    }

    /// Whether this is one of the tables that the writer derives from the rest of the object.
    pub fn is_derived(&self) -> bool {
        use SectionKind as Kind;
        match self.kind {
            Kind::NULL | Kind::SYMTAB | Kind::SYMTAB_SHNDX | Kind::GROUP => true,
            // An excluded string table, such as `.amdgpu.strtab`, belongs to another section and not to the symbols.
            Kind::STRTAB => !self.flags.intersects(SectionFlags::ALLOC | SectionFlags::EXCLUDE),
            Kind::RELA | Kind::REL => !self.is_loaded(),
            _ => false,
        }
    }

    pub fn display_name(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.name)
    }
}
