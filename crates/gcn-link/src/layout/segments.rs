//! The order of the output sections, their addresses, and the program headers that cover them.

use crate::program::pins::Pins;
use crate::sections::Table;
use crate::sections::gather::OutputSection;
use crate::{LinkOptions, OutputKind, Shape};
use gcn_object::{Contents, Section, SectionFlags, SectionKind, Segment, SegmentFlags, SegmentKind};
use std::ops::Range;

const FILE_HEADER_SIZE: u64 = 64;
const PROGRAM_HEADER_SIZE: u64 = 56;
/// Where lld 3.8 put an executable of code object v1.
const V1_BASE_ADDRESS: u64 = 0x1_0000;
/// A GPU's virtual addresses have 48 bits.
const MAX_ADDRESS: u64 = 1 << 48;

/// The classes of sections, in their order in the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Note,
    ReadOnlyTable,
    ReadOnlyData,
    Code,
    WritableCode,
    /// Written only by the loader's relocations.
    Relro,
    Data,
    /// Code object v1 has a segment for each kind of memory; this holds its type.
    Hsa(u32),
    NotLoaded,
}

fn rank(section: &Section, options: &LinkOptions, shape: Shape) -> Rank {
    use SectionKind as Kind;
    let is_writable = section.flags.contains(SectionFlags::WRITE);
    let is_relro = || {
        let names = [".dynamic", ".got", ".relro_padding", ".data.rel.ro", ".bss.rel.ro", ".ctors", ".dtors"];
        matches!(section.kind, Kind::INIT_ARRAY | Kind::FINI_ARRAY | Kind::PREINIT_ARRAY)
            || names.iter().any(|name| *section.name == *name.as_bytes())
    };
    match hsa_segment(section.flags) {
        _ if !section.is_loaded() => Rank::NotLoaded,
        Some(kind) if shape == Shape::Segmented => Rank::Hsa(kind.0),
        _ if section.is_code() && is_writable => Rank::WritableCode,
        _ if section.is_code() => Rank::Code,
        _ if is_writable && shape == Shape::Dynamic && !options.no_relro && is_relro() => Rank::Relro,
        _ if is_writable => Rank::Data,
        _ if section.kind == Kind::NOTE => Rank::Note,
        _ if section.kind == Kind::PROGBITS => Rank::ReadOnlyData,
        _ => Rank::ReadOnlyTable,
    }
}

/// The code object v1 segment for a section with these flags.
pub fn hsa_segment(flags: SectionFlags) -> Option<SegmentKind> {
    use SectionFlags as Flags;
    let by_flags = [
        (Flags::HSA_CODE, SegmentKind::HSA_CODE_AGENT),
        (Flags::HSA_READONLY | Flags::HSA_AGENT, SegmentKind::HSA_READONLY_AGENT),
        (Flags::HSA_GLOBAL | Flags::HSA_AGENT, SegmentKind::HSA_GLOBAL_AGENT),
        (Flags::HSA_GLOBAL, SegmentKind::HSA_GLOBAL_PROGRAM),
    ];
    by_flags.into_iter().find(|&(needed, _)| flags.contains(needed)).map(|(_, kind)| kind)
}

fn permissions(section: &Section) -> SegmentFlags {
    let mut flags = SegmentFlags::READ;
    flags.set(SegmentFlags::WRITE, section.flags.contains(SectionFlags::WRITE));
    flags.set(SegmentFlags::EXECUTE, section.is_code());
    flags
}

/// A segment whose sections are known but not yet its addresses.
struct PlannedSegment {
    kind: SegmentKind,
    flags: SegmentFlags,
    sections: Range<usize>,
}

/// Sorts the sections, gives the loaded ones an address and an offset, and returns the program headers.
pub fn arrange(
    sections: &mut [OutputSection],
    options: &LinkOptions,
    shape: Shape,
    mut pins: Pins,
) -> Result<Vec<Segment>, String> {
    let rank = |section: &Section| rank(section, options, shape);
    // Recovered source brings its own global offset table, which goes where ours would.
    let is_late = |section: &Section| *section.name == *b".got" && pins.has(".got");
    sections.sort_by_cached_key(|it| (rank(&it.header), it.header.kind == SectionKind::NOBITS, is_late(&it.header)));
    let loaded_count = sections.partition_point(|section| section.header.is_loaded());
    let sections = &mut sections[..loaded_count];
    let ranks: Vec<_> = sections.iter().map(|section| rank(&section.header)).collect();
    let loads = plan_loads(sections, &ranks);
    let overlays = plan_overlays(sections, &ranks, options);

    let base = if shape == Shape::Segmented && options.kind == OutputKind::CodeObject { V1_BASE_ADDRESS } else { 0 };
    let table_size = (1 + loads.len() + overlays.len()) as u64 * PROGRAM_HEADER_SIZE;
    let mut segments = vec![Segment {
        kind: SegmentKind::PHDR,
        flags: SegmentFlags::READ,
        offset: FILE_HEADER_SIZE,
        address: base + FILE_HEADER_SIZE,
        file_size: table_size,
        memory_size: table_size,
        alignment: 8,
    }];
    let mut cursor = Cursor { address: base + FILE_HEADER_SIZE + table_size, offset: FILE_HEADER_SIZE + table_size };
    for (index, load) in loads.iter().enumerate() {
        let members = &mut sections[load.sections.clone()];
        let page = options.max_page_size();
        let alignment = members.iter().map(|section| section.header.alignment).fold(page, u64::max);
        let mut start = Cursor { address: base, offset: 0 };
        if let Some(previous) = index.checked_sub(1) {
            // Starting at the same position in a fresh page needs no padding in the file.
            let borders_code = (load.flags ^ loads[previous].flags).contains(SegmentFlags::EXECUTE);
            let is_separate = shape == Shape::Segmented || options.separate_code && borders_code;
            let in_page = if is_separate { 0 } else { cursor.address % page };
            let first_alignment = if shape == Shape::Segmented { alignment } else { members[0].header.alignment };
            let fresh_page = cursor.address.next_multiple_of(page);
            let natural = (fresh_page + in_page).next_multiple_of(first_alignment);
            cursor.address = pins.address(&members[0].header, fresh_page, natural);
            cursor.offset += cursor.address.wrapping_sub(cursor.offset) % alignment;
            start = cursor;
        }
        for section in &mut *members {
            cursor.address = pins.address(&section.header, cursor.address, cursor.address);
            cursor.place(section, start, options)?;
        }
        if cursor.address > start.address {
            segments.push(Segment { alignment, ..cursor.segment_from(start, load) });
        }
        if let Some(padding) = members.last().filter(|last| last.table == Some(Table::RelroPadding)) {
            // The next segment goes on in the file where the padding began.
            cursor.address = padding.header.address;
        }
    }
    segments.extend(overlays.iter().map(|overlay| cover(overlay, &sections[overlay.sections.clone()])));
    Ok(segments)
}

/// The first load holds the file's headers. Another starts wherever the class or the permissions change.
fn plan_loads(sections: &[OutputSection], ranks: &[Rank]) -> Vec<PlannedSegment> {
    let mut loads = Vec::new();
    let mut load = PlannedSegment { kind: SegmentKind::LOAD, flags: SegmentFlags::READ, sections: 0..0 };
    for (index, section) in sections.iter().map(|section| &section.header).enumerate() {
        let flags = permissions(section);
        let (kind, same_permissions) = match ranks[index] {
            Rank::Hsa(kind) => (SegmentKind(kind), true),
            _ => (SegmentKind::LOAD, flags == load.flags),
        };
        let breaks_after = |previous: usize| {
            let ends_relro = ranks[previous] == Rank::Relro && ranks[index] != Rank::Relro;
            ends_relro || sections[previous].header.kind == SectionKind::NOBITS && section.kind != SectionKind::NOBITS
        };
        if kind != load.kind || !same_permissions || index.checked_sub(1).is_some_and(breaks_after) {
            loads.push(std::mem::replace(&mut load, PlannedSegment { kind, flags, sections: index..index }));
        }
        load.flags |= flags;
        load.sections.end = index + 1;
    }
    loads.push(load);
    loads
}

/// The segments that only point into the loaded ones.
fn plan_overlays(sections: &[OutputSection], ranks: &[Rank], options: &LinkOptions) -> Vec<PlannedSegment> {
    let mut overlays = Vec::new();
    let mut add = |kind, flags, sections| overlays.push(PlannedSegment { kind, flags, sections });
    let read_write = SegmentFlags::READ | SegmentFlags::WRITE;
    if let Some(index) = sections.iter().position(|section| section.table == Some(Table::Dynamic)) {
        add(SegmentKind::DYNAMIC, read_write, index..index + 1);
    }
    let relro = ranks.partition_point(|&rank| rank < Rank::Relro)..ranks.partition_point(|&rank| rank <= Rank::Relro);
    if !relro.is_empty() {
        add(SegmentKind::GNU_RELRO, SegmentFlags::READ, relro);
    }
    add(SegmentKind::GNU_STACK, if options.executable_stack { SegmentFlags::all() } else { read_write }, 0..0);
    let mut start = 0;
    for run in sections.chunk_by(|a, b| (a.header.kind, a.header.alignment) == (b.header.kind, b.header.alignment)) {
        if run[0].header.kind == SectionKind::NOTE {
            add(SegmentKind::NOTE, permissions(&run[0].header), start..start + run.len());
        }
        start += run.len();
    }
    overlays
}

fn cover(overlay: &PlannedSegment, sections: &[OutputSection]) -> Segment {
    let start_of = |section: &Section| Cursor { address: section.address, offset: section.offset.unwrap_or(0) };
    let start = sections.first().map_or(Cursor::default(), |first| start_of(&first.header));
    let end = sections.last().map_or(start, |OutputSection { header: last, .. }| Cursor {
        address: last.address + last.size(),
        offset: start_of(last).offset + last.file_size(),
    });
    let largest = sections.iter().map(|section| section.header.alignment).fold(0, u64::max);
    let alignment = if overlay.kind == SegmentKind::GNU_RELRO { 1 } else { largest };
    Segment { alignment, ..end.segment_from(start, overlay) }
}

/// A position in memory and in the file.
#[derive(Clone, Copy, Default)]
struct Cursor {
    address: u64,
    offset: u64,
}

impl Cursor {
    /// Puts the section here, in a segment that began at `start`, and moves past it.
    fn place(&mut self, section: &mut OutputSection, start: Cursor, options: &LinkOptions) -> Result<(), String> {
        let header = &mut section.header;

        if header.kind != SectionKind::NOBITS {
            self.offset = start.offset + (self.address - start.address);
        }
        if section.table == Some(Table::RelroPadding) {
            header.contents = Contents::Zeros(self.address.wrapping_neg() % options.common_page_size());
        }
        (header.address, header.offset) = (self.address, Some(self.offset));
        self.address += header.size();
        self.offset += header.file_size();
        if self.address > MAX_ADDRESS {
            return Err("the sections do not fit in a 48-bit address space".into());
        }
        Ok(())
    }

    fn segment_from(self, start: Cursor, planned: &PlannedSegment) -> Segment {
        Segment {
            kind: planned.kind,
            flags: planned.flags,
            offset: start.offset,
            address: start.address,
            file_size: self.offset - start.offset,
            memory_size: self.address - start.address,
            alignment: 0,
        }
    }
}
