//! The sections of the source, while they are being filled.
//!
//! A section is its bytes of known size, in source order, with gaps between them whose size only the layout can tell.
//! A change of subsection is a gap too, at which the layout may take up the bytes in another order.

use crate::input::Place;
use crate::symbols::EntryId;
use foldhash::HashMap;
use gcn_isa::{ExprId, Value};
use gcn_object::{RelocationKind, SectionFlags, SectionId, SectionKind};
use std::ops::{Index, IndexMut, Range};

/// `s_nop 0`, on every processor.
pub(crate) const NOP: [u8; 4] = [0, 0, 0x80, 0xbf];

/// Keeps the offsets in a section of zeros clear of overflow.
pub(crate) const MAX_ZEROS: u64 = 1 << 48;

/// A position in a section, which the layout turns into an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Point {
    pub section: SectionId,
    /// How many gaps come before it.
    pub gaps: u32,
    /// How many bytes come before it, without those of the gaps.
    pub bytes: u64,
}

/// What fills space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filler {
    /// The low `size` bytes of `value`, over and over.
    Repeat {
        value: u64,
        size: u8,
    },
    Nops,
}

impl Filler {
    pub const ZEROS: Filler = Filler::Repeat { value: 0, size: 1 };

    pub fn is_zero(self) -> bool {
        matches!(self, Filler::Repeat { value: 0, .. })
    }

    /// Appends `length` bytes. Zeros come first where that is no multiple of the pattern.
    pub fn append(self, out: &mut Vec<u8>, length: usize) {
        let (pattern, size) = match self {
            Filler::Repeat { value, size } => (value.to_le_bytes(), usize::from(size.max(1))),
            Filler::Nops => (u64::from(u32::from_le_bytes(NOP)).to_le_bytes(), NOP.len()),
        };
        let start = out.len() + length % size;
        out.resize(out.len() + length, 0);
        if !self.is_zero() {
            out[start..].chunks_exact_mut(size).for_each(|chunk| chunk.copy_from_slice(&pattern[..size]));
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Alignment {
    pub boundary: u64,
    /// If it takes more bytes than this, nothing is done.
    pub most: u64,
}

impl Alignment {
    pub fn padding(self, offset: u64) -> u64 {
        Some(offset.wrapping_neg() % self.boundary).filter(|&padding| padding <= self.most).unwrap_or(0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum GapKind {
    Align(Alignment),
    Leb128 {
        value: ExprId,
        signed: bool,
    },
    Fill {
        count: ExprId,
        size: u8,
    },
    Org(Value),
    Subsection,
    /// The `s_nop` that follows a branch whose distance would otherwise be the one that gfx1010 gets wrong.
    BranchPad(ExprId),
}

#[derive(Clone, Debug)]
pub(crate) struct Gap {
    pub point: Point,
    pub kind: GapKind,
    pub filler: Filler,
    pub place: Place,
    pub size: u64,
    /// That of the gap and the bytes after it.
    pub subsection: u32,
    /// What the layout adds, wrapping, to the offsets of the bytes after it.
    pub shift: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    /// Of this many bytes.
    Data(u8),
    /// An instruction's constant, of this many bytes.
    Literal(u8),
    Branch,
    /// Of `.reloc`, which gives the address of the field itself.
    Relocation(RelocationKind, ExprId),
}

/// A field that is waiting for the value of an expression.
#[derive(Clone, Debug)]
pub(crate) struct Fixup {
    pub point: Point,
    pub field: Field,
    pub value: ExprId,
    pub place: Place,
}

/// What tells one section from another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SectionKey<'a> {
    pub name: &'a [u8],
    pub group: Option<&'a [u8]>,
    pub linked_to: Option<&'a [u8]>,
    pub unique: Option<i64>,
}

pub(crate) struct Section<'a> {
    pub key: SectionKey<'a>,
    pub kind: SectionKind,
    pub flags: SectionFlags,
    pub entry_size: u64,
    pub alignment: u64,
    pub comdat: bool,
    /// The symbol in whose section `sh_link` points, and where that was said.
    pub linked_to: Option<(EntryId, Place)>,
    pub bytes: Vec<u8>,
    /// How many bytes are not in `bytes`: all those of a `NOBITS` section, and all once the layout has taken them.
    pub detached: u64,
    pub gaps: Vec<Gap>,
}

impl<'a> Section<'a> {
    pub fn new(key: SectionKey<'a>, kind: SectionKind, flags: SectionFlags) -> Section<'a> {
        let (bytes, gaps) = Default::default();
        Section {
            key,
            kind,
            flags,
            entry_size: 0,
            alignment: 1,
            comdat: false,
            linked_to: None,
            bytes,
            detached: 0,
            gaps,
        }
    }

    /// With the type and flags that go with its name.
    pub fn named(key: SectionKey<'a>) -> Section<'a> {
        use SectionFlags as Flags;
        let is =
            |stem: &str| key.name.strip_prefix(stem.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'.', ..]));
        let data = Flags::ALLOC | Flags::WRITE;
        let (kind, flags) = match key.name {
            _ if let Some(hsa) = gcn_object::Section::hsa(key.name) => (hsa.kind, hsa.flags),
            name if is(".text") || name == b".init" || name == b".fini" => {
                (SectionKind::PROGBITS, Flags::ALLOC | Flags::EXECUTE)
            }
            name if is(".rodata") || name == b".rodata1" || name == b".eh_frame" => {
                (SectionKind::PROGBITS, Flags::ALLOC)
            }
            name if is(".data") || name == b".data1" => (SectionKind::PROGBITS, data),
            _ if is(".bss") => (SectionKind::NOBITS, data),
            _ if is(".tdata") => (SectionKind::PROGBITS, data | Flags::TLS),
            _ if is(".tbss") => (SectionKind::NOBITS, data | Flags::TLS),
            _ if is(".init_array") => (SectionKind::INIT_ARRAY, data),
            _ if is(".fini_array") => (SectionKind::FINI_ARRAY, data),
            _ if is(".preinit_array") => (SectionKind::PREINIT_ARRAY, data),
            b".debug_str" | b".debug_line_str" => return Section::strings(key),
            name if name.starts_with(b".note") => (SectionKind::NOTE, Flags::empty()),
            _ => (SectionKind::PROGBITS, Flags::empty()),
        };
        Section::new(key, kind, flags)
    }

    /// For text that the linker may merge.
    pub fn strings(key: SectionKey<'a>) -> Section<'a> {
        Section {
            entry_size: 1,
            ..Section::new(key, SectionKind::PROGBITS, SectionFlags::MERGE | SectionFlags::STRINGS)
        }
    }

    pub fn holds_bytes(&self) -> bool {
        self.kind != SectionKind::NOBITS
    }

    /// The one that bytes go to.
    pub fn subsection(&self) -> u32 {
        self.gaps.last().map_or(0, |gap| gap.subsection)
    }

    /// The bytes of known size before the first gap.
    pub fn opening_size(&self) -> u64 {
        self.gaps.first().map_or(self.fixed_size(), |gap| gap.point.bytes)
    }

    /// The index of each gap with the bytes of known size after it, in the order of the object.
    pub fn stretches(&self) -> Vec<(usize, Range<u64>)> {
        let end = |index: usize| self.gaps.get(index + 1).map_or(self.fixed_size(), |next| next.point.bytes);
        let mut stretches: Vec<_> =
            self.gaps.iter().enumerate().map(|(index, gap)| (index, gap.point.bytes..end(index))).collect();
        stretches.sort_by_key(|&(index, _)| self.gaps[index].subsection);
        stretches
    }

    /// With the gaps at their present sizes.
    pub fn size(&self) -> u64 {
        self.gaps.iter().fold(self.fixed_size(), |size, gap| size.saturating_add(gap.size))
    }

    /// Without the gaps.
    pub fn fixed_size(&self) -> u64 {
        self.bytes.len() as u64 + self.detached
    }
}

pub(crate) struct Sections<'a> {
    list: Vec<Section<'a>>,
    by_key: HashMap<SectionKey<'a>, SectionId>,
    pub current: SectionId,
}

impl<'a> Sections<'a> {
    /// `.text`, which code object v1 calls `.hsatext`.
    pub const TEXT: SectionId = SectionId(0);

    pub fn new() -> Sections<'a> {
        let mut sections = Sections { list: Vec::new(), by_key: HashMap::default(), current: Self::TEXT };
        sections.standard(b".text");
        sections[Self::TEXT].alignment = 4;
        sections
    }

    pub fn find(&self, key: &SectionKey) -> Option<SectionId> {
        self.by_key.get(key).copied()
    }

    /// Adds `section`, unless there is one with its key.
    pub fn add(&mut self, section: Section<'a>) -> SectionId {
        *self.by_key.entry(section.key).or_insert_with(|| {
            self.list.push(section);
            SectionId(self.list.len() as u32 - 1)
        })
    }

    pub fn standard(&mut self, name: &'a [u8]) -> SectionId {
        self.add(Section::named(SectionKey { name, ..SectionKey::default() }))
    }

    pub fn current(&mut self) -> &mut Section<'a> {
        &mut self.list[self.current.index()]
    }

    pub fn here(&self) -> Point {
        let section = self.current;
        Point { section, gaps: self[section].gaps.len() as u32, bytes: self[section].fixed_size() }
    }

    /// The offset of `point` with the gaps at their present sizes.
    pub fn offset(&self, point: Point) -> u64 {
        let gaps = &self[point.section].gaps[..point.gaps as usize];
        point.bytes.wrapping_add(gaps.last().map_or(0, |gap| gap.shift))
    }

    pub fn ids(&self) -> impl Iterator<Item = SectionId> + use<> {
        (0..self.list.len() as u32).map(SectionId)
    }
}

impl<'a> Index<SectionId> for Sections<'a> {
    type Output = Section<'a>;

    fn index(&self, id: SectionId) -> &Section<'a> {
        &self.list[id.index()]
    }
}

impl IndexMut<SectionId> for Sections<'_> {
    fn index_mut(&mut self, id: SectionId) -> &mut Self::Output {
        &mut self.list[id.index()]
    }
}
