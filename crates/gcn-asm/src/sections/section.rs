//! One section: its bytes of known size in source order, with the gaps and insertions among them.

use super::gap::Gap;
use super::insertions::Insertions;
use crate::place::Place;
use crate::point::{EntryId, Point};
use gcn_isa::{RegisterUse, WaveSize};
use gcn_object::{SectionFlags, SectionKind};
use std::ops::Range;

/// What the instructions from one named label to the next need.
#[derive(Clone, Copy, Default)]
pub(crate) struct Run {
    /// `None` before the first label.
    pub label: Option<EntryId>,
    pub registers: RegisterUse,
    /// Whether some were assembled for 32 lanes, and for 64.
    pub wave_sizes: [bool; 2],
}

impl Run {
    pub fn merge(&mut self, other: &Run) {
        self.registers.add(other.registers);
        self.wave_sizes = [0, 1].map(|index| self.wave_sizes[index] || other.wave_sizes[index]);
    }

    #[inline]
    pub fn add(&mut self, registers: RegisterUse, wave_size: WaveSize) {
        self.registers.add(registers);
        self.wave_sizes[usize::from(wave_size == WaveSize::Wave64)] = true;
    }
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
    /// How many bytes are not in `bytes`: all those of a `NOBITS` section.
    pub zeros: u64,
    pub gaps: Vec<Gap>,
    /// How many of the first gaps are alignments, whose sizes hold unless something is inserted.
    pub settled_gaps: u32,
    /// While the layout sweeps: what to add to the offsets of the points that have so many gaps before them.
    pub lag: (Range<u32>, u64),
    pub insertions: Insertions,
    /// The contents of the gaps that are filled at the end of the source.
    pub late_bytes: Vec<Vec<u8>>,
    pub runs: Vec<Run>,
    /// The one that instructions are added to.
    pub open_run: Run,
}

impl<'a> Section<'a> {
    pub fn new(key: SectionKey<'a>, kind: SectionKind, flags: SectionFlags) -> Section<'a> {
        let (bytes, gaps, insertions, late_bytes, runs, open_run) = Default::default();
        Section {
            key,
            kind,
            flags,
            entry_size: 0,
            alignment: 1,
            comdat: false,
            linked_to: None,
            bytes,
            zeros: 0,
            gaps,
            settled_gaps: 0,
            lag: (0..0, 0),
            insertions,
            late_bytes,
            runs,
            open_run,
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

    pub fn is_code(&self) -> bool {
        self.flags.contains(SectionFlags::EXECUTE) && self.holds_bytes()
    }

    /// Whether no layout can change it.
    pub fn is_settled(&self) -> bool {
        self.settled_gaps as usize == self.gaps.len() && self.insertions.is_empty()
    }

    /// A count of the source's bytes, with what has been inserted among them.
    #[inline]
    pub fn grown(&self, bytes: u64) -> u64 {
        if self.insertions.is_empty() { bytes } else { bytes + self.insertions.added_within(bytes) }
    }

    /// What the gaps before `point` add to its offset, wrapping.
    #[inline]
    pub fn shift(&self, point: Point) -> u64 {
        let lag = if self.lag.0.contains(&point.gaps) { self.lag.1 } else { 0 };
        self.gaps[..point.gaps as usize].last().map_or(0, |gap| gap.shift).wrapping_add(lag)
    }

    /// Appends some of the source's bytes, with what has been inserted among them.
    pub fn copy(&self, mut bytes: Range<u64>, out: &mut Vec<u8>) {
        for (_, insertion) in self.insertions.within(bytes.clone()) {
            out.extend_from_slice(&self.bytes[bytes.start as usize..insertion.before.bytes as usize]);
            out.extend(insertion.instruction.bytes());
            bytes.start = insertion.before.bytes;
        }
        out.extend_from_slice(&self.bytes[bytes.start as usize..bytes.end as usize]);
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
        self.gaps.iter().fold(self.grown(self.fixed_size()), |size, gap| size.saturating_add(gap.size))
    }

    /// Without gaps and insertions.
    pub fn fixed_size(&self) -> u64 {
        self.bytes.len() as u64 + self.zeros
    }
}
