//! The headers of a host ELF file, to change and write back.

use crate::rope::{Edits, Rope};
use gcn_object::bounds::slice;
use gcn_object::{Error, sections_of_any_elf};
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::section_header::SHT_NOBITS;
use goblin::elf::{Elf, Header, ProgramHeader, SectionHeader, header};
use scroll::Pwrite;
use scroll::ctx::{SizeWith, TryIntoCtx};
use std::ops::Range;

pub const ELF64: Ctx = Ctx { container: Container::Big, le: Endian::Little };
/// No address, size or alignment of a sound file is larger, and sums of a few such cannot overflow.
const LARGEST: u64 = 1 << 48;
/// The largest page that a linker aligns segments to by default.
const LARGEST_PAGE: u64 = 2 << 20;

/// Where the headers and the sections of any ELF file lie.
pub fn extents(file: &[u8]) -> Result<Vec<Range<u64>>, Error> {
    let (header, sections) = (Elf::parse_header(file)?, sections_of_any_elf(file)?);
    let context = Ctx::new(header.container()?, header.endianness()?);
    let tables = [
        (0, Header::size(context)),
        (header.e_phoff, usize::from(header.e_phnum) * ProgramHeader::size(context)),
        (header.e_shoff, sections.len() * SectionHeader::size(context)),
    ];
    let contents = sections.iter().map(|section| (section.offset.unwrap_or(0), section.bytes().len()));
    Ok(tables.into_iter().chain(contents).map(|(start, size)| start..start.saturating_add(size as u64)).collect())
}

#[derive(Clone)]
pub struct Host<'a> {
    pub file: &'a [u8],
    pub header: Header,
    pub segments: Vec<ProgramHeader>,
    pub sections: Vec<SectionHeader>,
}

impl<'a> Host<'a> {
    /// The file's table of sections has been checked by reading it.
    pub fn parse(file: &'a [u8]) -> Result<Host<'a>, Error> {
        let header = Elf::parse_header(file)?;
        if (header.container()?, header.endianness()?) != (ELF64.container, ELF64.le) {
            return Err(Error::new("device code can change its size only in a 64-bit little-endian host file"));
        }
        let segments = ProgramHeader::parse(file, header.e_phoff as usize, header.e_phnum.into(), ELF64)?;
        let sections = SectionHeader::parse(file, header.e_shoff as usize, header.e_shnum.into(), ELF64)?;
        let of_segments = segments.iter().flat_map(|it| [it.p_offset, it.p_vaddr, it.p_paddr, it.p_filesz, it.p_memsz]);
        let of_sections = sections.iter().flat_map(|it| [it.sh_offset, it.sh_addr, it.sh_size]);
        if of_segments.chain(of_sections).chain([header.e_phoff]).any(|number| number > LARGEST) {
            return Err(Error::new("damaged file: a segment or section lies outside the address space"));
        }
        Ok(Host { file, header, segments, sections })
    }

    pub fn is_linked(&self) -> bool {
        self.header.e_type != header::ET_REL
    }

    pub fn contents(&self, section: &SectionHeader) -> &'a [u8] {
        let size = if section.sh_type == SHT_NOBITS { 0 } else { section.sh_size };
        slice(self.file, section.sh_offset, size, "a section").unwrap_or_default()
    }

    /// A distance by which everything in the file can move and stay aligned.
    pub fn page(&self) -> u64 {
        self.segments.iter().map(|segment| segment.p_align).fold(4096, u64::max).min(LARGEST_PAGE).next_power_of_two()
    }

    /// Records that the bytes from `old` on now start at `new`.
    pub fn shift(&mut self, old: u64, new: u64) {
        let of_sections = self.sections.iter_mut().map(|section| &mut section.sh_offset);
        let of_segments = self.segments.iter_mut().map(|segment| &mut segment.p_offset);
        for offset in of_sections.chain(of_segments).chain([&mut self.header.e_shoff, &mut self.header.e_phoff]) {
            *offset = offset.checked_sub(old).map_or(*offset, |after| new + after);
        }
    }

    /// Gives a section other contents where it lies in `file`.
    pub fn resize(mut self, file: Rope<'a>, index: usize, contents: Rope<'a>) -> Result<Rope<'a>, Error> {
        let SectionHeader { sh_offset: start, sh_size: old_size, .. } = self.sections[index];
        let room = old_size + (contents.size() as u64).saturating_sub(old_size).next_multiple_of(self.page());
        self.sections[index].sh_size = contents.size() as u64;
        self.shift(start + old_size, start + room);
        let mut edits = Edits::of(file);
        edits.replace(start as usize..(start + old_size) as usize, contents.padded(room as usize));
        self.write_headers(edits.finish()?)
    }

    /// Writes the headers over whatever `file` has where they now belong.
    pub fn write_headers(mut self, file: Rope<'a>) -> Result<Rope<'a>, Error> {
        self.header.e_phnum = self.segments.len() as u16;
        let mut edits = Edits::of(file);
        let mut header = vec![0; header::header64::SIZEOF_EHDR];
        header.pwrite_with(self.header, 0, Endian::Little)?;
        edits.overwrite(0, &header);
        edits.overwrite(self.header.e_shoff as usize, &encode(self.sections)?);
        if !self.segments.is_empty() {
            edits.overwrite(self.header.e_phoff as usize, &encode(self.segments)?);
        }
        edits.finish()
    }
}

fn encode<T: SizeWith<Ctx> + TryIntoCtx<Ctx, Error = goblin::error::Error>>(records: Vec<T>) -> Result<Vec<u8>, Error> {
    let (mut bytes, mut offset) = (vec![0; records.len() * T::size_with(&ELF64)], 0);
    for record in records {
        bytes.gwrite_with(record, &mut offset, ELF64)?;
    }
    Ok(bytes)
}
