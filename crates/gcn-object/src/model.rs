//! A whole object file.

use crate::{
    CodeObjectVersion, Error, Header, Note, OsAbi, RelocationFormat, Section, SectionId, SectionKind, Symbol, SymbolId,
    SymbolKind,
};
use gcn_isa::{IsaVersion, Processor, Setting, TargetId};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Object<'a> {
    pub header: Header,
    pub segments: Vec<Segment>,
    /// A parsed file lists every section under its ELF index, the null section and the tables too.
    /// The writer passes over those ([`Section::is_derived`]), so a new object needs none.
    pub sections: Vec<Section<'a>>,
    /// `.symtab` without its null entry. The writer moves local symbols to the front.
    pub symbols: Vec<Symbol<'a>>,
    pub groups: Vec<Group>,
    pub relocation_format: RelocationFormat,
}

/// Sections that a linker keeps or drops together. Each has [`crate::SectionFlags::GROUP`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub signature: SymbolId,
    /// Whether only the first group with this signature is kept.
    pub comdat: bool,
    pub members: Vec<SectionId>,
}

/// `PT_*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SegmentKind(pub u32);

impl SegmentKind {
    pub const LOAD: Self = Self(1);
    pub const DYNAMIC: Self = Self(2);
    pub const NOTE: Self = Self(4);
    pub const PHDR: Self = Self(6);
    pub const HSA_GLOBAL_PROGRAM: Self = Self(0x6000_0000);
    pub const HSA_GLOBAL_AGENT: Self = Self(0x6000_0001);
    pub const HSA_READONLY_AGENT: Self = Self(0x6000_0002);
    pub const HSA_CODE_AGENT: Self = Self(0x6000_0003);
    pub const GNU_STACK: Self = Self(0x6474_e551);
    pub const GNU_RELRO: Self = Self(0x6474_e552);
}

bitflags::bitflags! {
    /// `PF_*`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct SegmentFlags: u32 {
        const EXECUTE = 1;
        const WRITE = 2;
        const READ = 4;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub kind: SegmentKind,
    pub flags: SegmentFlags,
    pub offset: u64,
    pub address: u64,
    pub file_size: u64,
    pub memory_size: u64,
    pub alignment: u64,
}

impl<'a> Object<'a> {
    /// An empty object, with the relocation format of its OS ABI.
    pub fn new(header: Header) -> Object<'a> {
        Object { header, relocation_format: RelocationFormat::of(header.os_abi), ..Object::default() }
    }

    pub fn add_section(&mut self, section: Section<'a>) -> SectionId {
        self.sections.push(section);
        SectionId(self.sections.len() as u32 - 1)
    }

    pub fn add_symbol(&mut self, symbol: Symbol<'a>) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub fn section(&self, id: SectionId) -> &Section<'a> {
        &self.sections[id.index()]
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol<'a> {
        &self.symbols[id.index()]
    }

    pub fn sections_with_ids(&self) -> impl Iterator<Item = (SectionId, &Section<'a>)> {
        (0..).map(SectionId).zip(&self.sections)
    }

    pub fn section_named(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| *section.name == *name.as_bytes())
    }

    /// The symbol's name, or for a section symbol the section's.
    pub fn name_of<'s>(&'s self, symbol: &'s Symbol) -> &'s [u8] {
        match symbol.section() {
            Some(section) if symbol.kind == SymbolKind::SECTION => &self.section(section).name,
            _ => &symbol.name,
        }
    }

    /// The records of every note section.
    pub fn notes(&self) -> impl Iterator<Item = Result<Note<'_>, Error>> {
        let sections = self.sections.iter().filter(|section| section.kind == SectionKind::NOTE);
        sections.flat_map(|section| crate::notes(section.bytes()))
    }

    /// Word `index` of the first note with this owner and type.
    fn note_word(&self, id: (&[u8], u32), index: usize) -> Option<u32> {
        let note = self.notes().flatten().find(|note| note.is(id))?;
        note.descriptor.as_chunks().0.get(index).copied().map(u32::from_le_bytes)
    }

    /// `None` outside HSA, and for a version from the future.
    pub fn version(&self) -> Option<CodeObjectVersion> {
        if self.header.os_abi != OsAbi::Hsa || self.header.abi_version != 0 {
            return self.header.version();
        }
        let is_v1 = match self.note_word(Note::CODE_OBJECT_VERSION, 0) {
            Some(major) => major == 1,
            None => self.sections.iter().any(|section| Section::hsa(&section.name).is_some()),
        };
        Some(if is_v1 { CodeObjectVersion::V1 } else { CodeObjectVersion::V2 })
    }

    /// What the code was assembled for: the target in the header or, failing that, in the ISA note of v1 and v2.
    pub fn target(&self) -> Option<TargetId> {
        self.header.target().or_else(|| self.noted_target())
    }

    /// What a runtime takes the code to be for. In v1 and v2 it goes by the ISA note, and not by the header.
    pub fn loader_target(&self) -> Option<TargetId> {
        let is_legacy = self.header.os_abi == OsAbi::Hsa && self.header.abi_version == 0;
        is_legacy.then(|| self.noted_target()).flatten().or_else(|| self.target())
    }

    fn noted_target(&self) -> Option<TargetId> {
        const FINALIZER_XNACK: u32 = 1;
        let [major, minor, stepping] = [1, 2, 3].map(|index| self.note_word(Note::ISA_VERSION, index));
        let mut id = legacy_target(IsaVersion { major: major?, minor: minor?, stepping: stepping? })?;
        if id.xnack != Setting::Unsupported && self.note_word(Note::HSAIL, 0).is_some() {
            id.xnack = if self.header.flags & FINALIZER_XNACK != 0 { Setting::On } else { Setting::Off };
        }
        Some(id)
    }
}

/// The loader's reading of an ISA note: some steppings are aliases, and on GFX9 an odd one means xnack.
pub fn legacy_target(noted: IsaVersion) -> Option<TargetId> {
    let (stepping, xnack) = match (noted.major, noted.minor, noted.stepping) {
        (8, 0, 0) => (2, false),
        (8, 0, 4) => (3, false),
        (8, 0, 1) | (8, 1, 0) => (noted.stepping, true),
        (9, 0, 0..=7) => (noted.stepping & !1, noted.stepping & 1 != 0),
        _ => (noted.stepping, false),
    };
    let mut id = TargetId::new(Processor::from_version(IsaVersion { stepping, ..noted })?);
    for (setting, on) in [(&mut id.xnack, xnack), (&mut id.sramecc, false)] {
        if *setting != Setting::Unsupported {
            *setting = if on { Setting::On } else { Setting::Off };
        }
    }
    Some(id)
}
