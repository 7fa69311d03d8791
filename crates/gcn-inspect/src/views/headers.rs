//! The file header, the program headers and the dynamic section, in llvm-objdump's formats.

use crate::code_object::CodeObject;
use crate::text::{printable, put};
use gcn_object::{SectionKind, Segment, SegmentFlags, SegmentKind};

const SEGMENT_NAMES: [(SegmentKind, &str); 10] = [
    (SegmentKind::LOAD, "LOAD"),
    (SegmentKind::DYNAMIC, "DYNAMIC"),
    (SegmentKind::NOTE, "NOTE"),
    (SegmentKind::PHDR, "PHDR"),
    (SegmentKind::GNU_STACK, "STACK"),
    (SegmentKind::GNU_RELRO, "RELRO"),
    (SegmentKind::HSA_GLOBAL_PROGRAM, "AMDGPU_HSA_LOAD_GLOBAL_PROGRAM"),
    (SegmentKind::HSA_GLOBAL_AGENT, "AMDGPU_HSA_LOAD_GLOBAL_AGENT"),
    (SegmentKind::HSA_READONLY_AGENT, "AMDGPU_HSA_LOAD_READONLY_AGENT"),
    (SegmentKind::HSA_CODE_AGENT, "AMDGPU_HSA_LOAD_CODE_AGENT"),
];

/// `DT_*` from 0 on.
const TAG_NAMES: &str = "NULL NEEDED PLTRELSZ PLTGOT HASH STRTAB SYMTAB RELA RELASZ RELAENT STRSZ SYMENT INIT FINI \
    SONAME RPATH SYMBOLIC REL RELSZ RELENT PLTREL DEBUG TEXTREL JMPREL BIND_NOW INIT_ARRAY FINI_ARRAY INIT_ARRAYSZ \
    FINI_ARRAYSZ RUNPATH FLAGS ENCODING PREINIT_ARRAY PREINIT_ARRAYSZ SYMTAB_SHNDX RELRSZ RELR RELRENT";

fn tag_name(tag: u64) -> String {
    let name = match tag {
        0x6fff_fef5 => Some("GNU_HASH"),
        0x6fff_fff9 => Some("RELACOUNT"),
        0x6fff_fffa => Some("RELCOUNT"),
        0x6fff_fffb => Some("FLAGS_1"),
        _ => TAG_NAMES.split(' ').nth(tag as usize),
    };
    name.map_or_else(|| format!("<unknown:>{tag:#x}"), str::to_owned)
}

/// The tags and values of `.dynamic`, without its end.
pub(crate) fn dynamic_entries(owner: &CodeObject) -> Vec<[u64; 2]> {
    let tables = owner.object.sections.iter().filter(|section| section.kind == SectionKind::DYNAMIC).take(1);
    let entries = tables.flat_map(|table| table.bytes().as_chunks::<8>().0.as_chunks::<2>().0);
    entries.map(|words| words.map(u64::from_le_bytes)).filter(|[tag, _]| *tag != 0).collect()
}

pub(super) fn file_header(owner: &CodeObject, out: &mut Vec<u8>) {
    put!(out, "architecture: amdgcn\nstart address: {:#018x}\n", owner.object.header.entry);
}

pub(super) fn program_headers(owner: &CodeObject, out: &mut Vec<u8>) {
    put!(out, "\nProgram Header:\n");
    for &Segment { kind, flags, offset, address, file_size, memory_size, alignment } in &owner.object.segments {
        let name = SEGMENT_NAMES.iter().find(|known| known.0 == kind).map_or("UNKNOWN", |known| known.1);
        let letters = [(SegmentFlags::READ, 'r'), (SegmentFlags::WRITE, 'w'), (SegmentFlags::EXECUTE, 'x')];
        let flags = String::from_iter(letters.map(|(flag, letter)| if flags.contains(flag) { letter } else { '-' }));
        let power = alignment.trailing_zeros();
        put!(out, "{name:>8} off    {offset:#018x} vaddr {address:#018x} paddr {address:#018x} align 2**{power}\n");
        put!(out, "         filesz {file_size:#018x} memsz {memory_size:#018x} flags {flags}\n");
    }
    put!(out, "\nDynamic Section:\n");
    let entries: Vec<_> = dynamic_entries(owner).into_iter().map(|[tag, value]| (tag_name(tag), value)).collect();
    let width = entries.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let strings = owner.object.section_named(".dynstr").map_or(&[][..], |section| section.bytes());
    for (name, value) in entries {
        let is_text = matches!(&*name, "NEEDED" | "SONAME" | "RPATH" | "RUNPATH");
        match gcn_object::bounds::string(strings, value as usize) {
            Some(text) if is_text => put!(out, "  {name:width$} {}\n", printable(text)),
            _ => put!(out, "  {name:width$} {value:#018x}\n"),
        }
    }
}
