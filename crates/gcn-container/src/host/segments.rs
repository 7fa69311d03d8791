//! Room for a loaded section of a linked host file that has grown.
//!
//! Code refers to what follows the section, so nothing may move up for it. The section goes to a segment of its own
//! behind the others, and its old pages are cut out of the file. That takes more program headers, and `strip` wants
//! those right behind the file header. So the tables that lie there, which only headers and `.dynamic` point to, make
//! way and go to the new segment too.

use super::elf::{ELF64, Host};
use crate::rope::{Edits, Rope};
use gcn_object::Error;
use goblin::elf::program_header::{PF_R, PT_DYNAMIC, PT_INTERP, PT_LOAD, PT_PHDR};
use goblin::elf::section_header::*;
use goblin::elf::{ProgramHeader, SectionHeader};
use std::ops::Range;

const SHT_RELR: u32 = 19;
const TABLES: [u32; 11] = [
    SHT_NOTE,
    SHT_HASH,
    SHT_GNU_HASH,
    SHT_DYNSYM,
    SHT_STRTAB,
    SHT_GNU_VERSYM,
    SHT_GNU_VERNEED,
    SHT_GNU_VERDEF,
    SHT_RELA,
    SHT_REL,
    SHT_RELR,
];

/// HIP maps bundles in place, and wants them on pages.
const SECTION_ALIGNMENT: u64 = 4096;

pub struct Plan {
    index: usize,
    /// The position of the segment that holds the section.
    holder: usize,
    /// The new address of the section.
    pub address: u64,
    /// `None` if the section ends the image already, and grows where it is.
    removal: Option<Removal>,
}

struct Removal {
    /// The bytes that leave the file.
    cut: u64,
    /// The offsets of the tables that make way, and their old and new address.
    tables: Range<u64>,
    old_address: u64,
    new_address: u64,
}

fn refusal(reason: &str) -> Error {
    Error::new(format!("the new code object does not fit, and the host file cannot make room: {reason}"))
}

impl Plan {
    pub fn new(host: &Host, index: usize) -> Result<Plan, Error> {
        let section = &host.sections[index];
        let (start, end) = (section.sh_offset, section.sh_offset + section.sh_size);
        let loads = || host.segments.iter().enumerate().filter(|(_, segment)| segment.p_type == PT_LOAD);
        let holds = |it: &ProgramHeader, offsets: Range<u64>| {
            it.p_offset <= offsets.start && offsets.end <= it.p_offset + it.p_filesz.min(it.p_memsz)
        };
        let (holder, segment) =
            loads().find(|(_, it)| holds(it, start..end)).ok_or_else(|| refusal("no segment loads its device code"))?;
        let top = loads().map(|(_, it)| it.p_vaddr + it.p_memsz).max().unwrap_or(0);
        if section.sh_addr + section.sh_size == top {
            return Ok(Plan { index, holder, address: section.sh_addr, removal: None });
        }
        let page = host.page();
        let is_followed = end < segment.p_offset + segment.p_memsz;
        let cut = section.sh_size / page * page;
        let added = 1 + u64::from(cut > 0 && is_followed && start > segment.p_offset);
        // Without room for the header of a segment's second part, the old place stays in the file as zeros.
        let (cut, tables) = match tables_in_the_way(host, added) {
            Ok(tables) => (cut, tables),
            Err(_) => (0, tables_in_the_way(host, 1)?),
        };
        let headers = host.header.e_phoff..tables.end;
        let (_, first) = loads()
            .find(|(_, it)| holds(it, headers.clone()) && tables.end <= start)
            .ok_or_else(|| refusal("its program headers are not loaded"))?;
        let old_address = first.p_vaddr + (tables.start - first.p_offset);
        let new_address = top.next_multiple_of(page) + if tables.is_empty() { 0 } else { old_address % page };
        let address = (new_address + (tables.end - tables.start)).next_multiple_of(SECTION_ALIGNMENT);
        Ok(Plan { index, holder, address, removal: Some(Removal { cut, tables, old_address, new_address }) })
    }

    /// The new address of a byte in a table that makes way.
    pub fn moved_table(&self, address: u64) -> Option<u64> {
        let Removal { tables, old_address, new_address, .. } = self.removal.as_ref()?;
        address
            .checked_sub(*old_address)
            .filter(|&offset| offset < tables.end - tables.start)
            .map(|it| new_address + it)
    }

    /// `file` is the host's, with its pointers changed.
    pub fn carry_out<'a>(self, mut host: Host<'a>, file: Rope<'a>, contents: Rope<'a>) -> Result<Rope<'a>, Error> {
        let SectionHeader { sh_offset: start, sh_size: old_size, .. } = host.sections[self.index];
        let (end, size) = (start + old_size, contents.size() as u64);
        let Some(Removal { cut, ref tables, new_address, .. }) = self.removal else {
            let segment = &mut host.segments[self.holder];
            segment.p_filesz = start + size - segment.p_offset;
            segment.p_memsz = segment.p_filesz;
            return host.resize(file, self.index, contents);
        };
        let usual = |range: &Range<u64>| range.start as usize..range.end as usize;
        let moved_tables = file.slice(usual(tables));
        let mut edits = Edits::of(file);
        edits.replace(usual(tables), Rope::default().padded(moved_tables.size()));
        edits.replace(usual(&(start..end)), Rope::default().padded((old_size - cut) as usize));
        let file = edits.finish()?;

        let page = host.page();
        let offset = (file.size() as u64).next_multiple_of(page) + new_address % page;
        let section_offset = offset + (self.address - new_address);
        let mut file = file.padded(offset as usize);
        file.push(moved_tables);
        let mut file = file.padded(section_offset as usize);
        file.push(contents);

        if cut > 0 {
            split(&mut host.segments, self.holder, start..end);
            host.shift(end, end - cut);
        }
        let place = |file_offset: &mut u64, addresses: &mut [&mut u64]| {
            if tables.contains(file_offset) {
                addresses.iter_mut().for_each(|address| **address = new_address + (*file_offset - tables.start));
                *file_offset = offset + (*file_offset - tables.start);
            }
        };
        for section in host.sections.iter_mut().filter(|section| section.is_alloc()) {
            place(&mut section.sh_offset, &mut [&mut section.sh_addr]);
        }
        for segment in host.segments.iter_mut().filter(|segment| segment.p_type != PT_LOAD) {
            place(&mut segment.p_offset, &mut [&mut segment.p_vaddr, &mut segment.p_paddr]);
        }
        let section = &mut host.sections[self.index];
        (section.sh_offset, section.sh_addr, section.sh_size) = (section_offset, self.address, size);
        let extent = file.size() as u64 - offset;
        let last = host.segments.iter().rposition(|segment| segment.p_type == PT_LOAD).map_or(0, |last| last + 1);
        host.segments.insert(
            last,
            ProgramHeader {
                p_type: PT_LOAD,
                p_flags: PF_R,
                p_offset: offset,
                p_vaddr: new_address,
                p_paddr: new_address,
                p_filesz: extent,
                p_memsz: extent,
                p_align: page,
            },
        );
        let table_size = (host.segments.len() * ProgramHeader::size(ELF64)) as u64;
        for segment in host.segments.iter_mut().filter(|segment| segment.p_type == PT_PHDR) {
            (segment.p_filesz, segment.p_memsz) = (table_size, table_size);
        }
        host.write_headers(file)
    }
}

/// Leaves the bytes at `gone` out of a segment, which gives none, one or two.
fn split(segments: &mut Vec<ProgramHeader>, index: usize, gone: Range<u64>) {
    let old = segments[index].clone();
    let (before, skipped) = (gone.start - old.p_offset, gone.end - old.p_offset);
    let head = ProgramHeader { p_filesz: before, p_memsz: before, ..old };
    let tail = ProgramHeader {
        p_offset: gone.end,
        p_vaddr: old.p_vaddr + skipped,
        p_paddr: old.p_paddr + skipped,
        p_filesz: old.p_filesz - skipped,
        p_memsz: old.p_memsz - skipped,
        ..old
    };
    segments.splice(index..=index, [head, tail].into_iter().filter(|part| part.p_memsz > 0));
}

/// The offsets of what lies where `added` more program headers go: whole sections, and whole segments of notes.
fn tables_in_the_way(host: &Host, added: u64) -> Result<Range<u64>, Error> {
    let needed = host.header.e_phoff + (host.segments.len() as u64 + added) * ProgramHeader::size(ELF64) as u64;
    let overlays = || host.segments.iter().filter(|it| !matches!(it.p_type, PT_LOAD | PT_PHDR) && it.p_filesz > 0);
    let mut sections: Vec<_> = host.sections.iter().filter(|it| !host.contents(it).is_empty()).collect();
    sections.sort_by_key(|section| section.sh_offset);
    let mut tables: Option<Range<u64>> = None;
    for section in sections {
        let start = section.sh_offset;
        if start >= tables.as_ref().map_or(0, |tables| tables.end).max(needed) {
            break;
        }
        let is_interpreter = overlays().any(|it| it.p_type == PT_INTERP && it.p_offset == start);
        // The start-up code of a static executable knows the address of its relocations.
        let is_found_by_header = section.sh_type == SHT_NOTE || overlays().any(|it| it.p_type == PT_DYNAMIC);
        if !section.is_alloc() || !(TABLES.contains(&section.sh_type) && is_found_by_header || is_interpreter) {
            return Err(refusal("code or data lies right behind its program headers"));
        }
        let ends = overlays().filter(|it| it.p_offset == start).map(|it| it.p_offset + it.p_filesz);
        let tables = tables.get_or_insert(start..start);
        tables.end = ends.fold(tables.end.max(start + section.sh_size), u64::max);
    }
    match tables.unwrap_or(needed..needed) {
        tables if tables.end < needed => Ok(tables.start..needed),
        tables => Ok(tables),
    }
}
