//! Reading an ELF file. Every offset and index is checked here, so that users of the model may trust them.

use crate::bounds::{slice, string};
use crate::*;
use goblin::container::{Container, Ctx, Endian};
use goblin::elf::{self, ProgramHeader, RelocSection, SectionHeader, Symtab};

const ELF64: Ctx = Ctx { container: Container::Big, le: Endian::Little };
pub const MACHINE_AMDGPU: u16 = 224;
pub(crate) const SHN_AMDGPU_LDS: u32 = 0xff00;
const SYMBOL_SIZE: usize = 24;

impl Header {
    /// Reads the first 64 bytes only.
    pub fn parse(bytes: &[u8]) -> Result<Header, Error> {
        Self::from_raw(&raw_header(bytes)?)
    }

    fn from_raw(raw: &elf::Header) -> Result<Header, Error> {
        if raw.e_machine != MACHINE_AMDGPU {
            let machine = elf::header::machine_to_str(raw.e_machine);
            return Err(Error::new(format!("an ELF file for {machine}, not for an AMD GPU")));
        }
        if (raw.container()?, raw.endianness()?) != (ELF64.container, ELF64.le) {
            return Err(Error::new("not a 64-bit little-endian ELF file; R600 objects are not supported"));
        }
        let kinds = [FileKind::Relocatable, FileKind::Executable, FileKind::Shared];
        let kind = kinds.into_iter().find(|&kind| kind as u16 == raw.e_type);
        let os_abi = raw.e_ident[elf::header::EI_OSABI];
        Ok(Header {
            kind: kind.ok_or_else(|| Error::new(format!("unknown ELF file type {}", raw.e_type)))?,
            os_abi: OsAbi::from_number(os_abi).ok_or_else(|| Error::new(format!("unknown OS ABI {os_abi}")))?,
            abi_version: raw.e_ident[elf::header::EI_ABIVERSION],
            flags: raw.e_flags,
            entry: raw.e_entry,
        })
    }
}

fn raw_header(bytes: &[u8]) -> Result<elf::Header, Error> {
    if !bytes.starts_with(elf::header::ELFMAG) {
        return Err(Error::new("not an ELF file"));
    }
    Ok(elf::Elf::parse_header(slice(bytes, 0, 64, "the ELF header")?)?)
}

impl<'a> Object<'a> {
    /// Borrows names and contents from `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Result<Object<'a>, Error> {
        let mut object = Object::parse_outline(bytes)?;
        for index in 0..object.sections.len() {
            let table = &object.sections[index];
            match table.kind {
                SectionKind::GROUP => object.groups.push(object.group(table)?),
                SectionKind::RELA | SectionKind::REL if table.info != 0 && !table.is_loaded() => {
                    object.attach_relocations(index)?;
                }
                _ => {}
            }
        }
        Ok(object)
    }

    /// As [`Object::parse`], but quicker for leaving out relocations and groups.
    pub fn parse_outline(bytes: &'a [u8]) -> Result<Object<'a>, Error> {
        let raw = raw_header(bytes)?;
        let mut object = Object::new(Header::from_raw(&raw)?);
        object.segments = segments(bytes, &raw)?;
        object.sections = sections(bytes, &raw)?;
        object.symbols = object.symbol_table(SectionKind::SYMTAB)?;
        Ok(object)
    }

    /// `.dynsym` of a parsed file, without its null entry.
    pub fn dynamic_symbols(&self) -> Result<Vec<Symbol<'a>>, Error> {
        self.symbol_table(SectionKind::DYNSYM)
    }

    /// The relocations that the loader applies to a parsed file. They index [`Object::dynamic_symbols`].
    pub fn dynamic_relocations(&self) -> Result<Vec<Relocation>, Error> {
        let symbols = self.sections.iter().find(|section| section.kind == SectionKind::DYNSYM);
        let symbol_count = symbols.map_or(0, |table| (table.bytes().len() / SYMBOL_SIZE).saturating_sub(1));
        let mut all = Vec::new();
        for table in self.sections.iter().filter(|section| section.is_loaded()) {
            if matches!(table.kind, SectionKind::RELA | SectionKind::REL) {
                all.extend(relocations(table, symbol_count)?);
            }
        }
        Ok(all)
    }

    fn symbol_table(&self, kind: SectionKind) -> Result<Vec<Symbol<'a>>, Error> {
        let Some((id, table)) = self.sections_with_ids().find(|(_, section)| section.kind == kind) else {
            return Ok(Vec::new());
        };
        let names = table.link.map_or(&[][..], |link| borrowed(self.section(link)));
        let is_extension = |section: &&Section| section.kind == SectionKind::SYMTAB_SHNDX && section.link == Some(id);
        let extended = self.sections.iter().find(is_extension).map_or(&[][..], |table| table.bytes().as_chunks().0);
        let count = table.bytes().len() / SYMBOL_SIZE;
        let mut symbols = Vec::with_capacity(count);
        for (index, raw) in Symtab::parse(table.bytes(), 0, count, ELF64)?.iter().enumerate().skip(1) {
            let damaged = |what| Error::new(format!("symbol {index} of {} has {what}", table.display_name()));
            let in_section = |number: u32| {
                let exists = (1..self.sections.len()).contains(&(number as usize));
                exists.then_some(Definition::Section(SectionId(number)))
            };
            let definition = match raw.st_shndx as u32 {
                elf::section_header::SHN_UNDEF => Some(Definition::Undefined),
                elf::section_header::SHN_ABS => Some(Definition::Absolute),
                elf::section_header::SHN_COMMON => Some(Definition::Common),
                elf::section_header::SHN_XINDEX => extended.get(index).and_then(|&n| in_section(u32::from_le_bytes(n))),
                SHN_AMDGPU_LDS => Some(Definition::Lds),
                number => in_section(number),
            };
            symbols.push(Symbol {
                name: string(names, raw.st_name).ok_or_else(|| damaged("a name outside the string table"))?.into(),
                kind: SymbolKind(raw.st_type()),
                binding: Binding::from_number(raw.st_bind()).ok_or_else(|| damaged("an unknown binding"))?,
                visibility: Visibility::from_other(raw.st_other),
                other: raw.st_other & !3,
                definition: definition.ok_or_else(|| damaged("a section that does not exist"))?,
                value: raw.st_value,
                size: raw.st_size,
            });
        }
        Ok(symbols)
    }

    fn group(&self, table: &Section) -> Result<Group, Error> {
        let mut words = table.bytes().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let comdat = words.next().is_some_and(|flags| flags & 1 != 0);
        let mut members: Vec<_> = words.map(SectionId).collect();
        let signature = SymbolId(table.info.wrapping_sub(1));
        if signature.index() >= self.symbols.len() || members.iter().any(|id| id.index() >= self.sections.len()) {
            return Err(Error::new("a section group names a symbol or section that does not exist"));
        }
        members.retain(|&id| !self.section(id).is_derived());
        Ok(Group { signature, comdat, members })
    }

    fn attach_relocations(&mut self, index: usize) -> Result<(), Error> {
        let table = &self.sections[index];
        let list = relocations(table, self.symbols.len())?;
        let target = table.info as usize;
        if self.sections.get(target).is_none_or(|section| !section.relocations.is_empty()) {
            let name = table.display_name();
            return Err(Error::new(format!("{name} patches a section that is missing or has relocations already")));
        }
        self.relocation_format = format_of(table);
        self.sections[target].relocations = list;
        Ok(())
    }
}

fn format_of(table: &Section) -> RelocationFormat {
    if table.kind == SectionKind::RELA { RelocationFormat::Rela } else { RelocationFormat::Rel }
}

fn relocations(table: &Section, symbol_count: usize) -> Result<Vec<Relocation>, Error> {
    let (bytes, has_addends) = (table.bytes(), format_of(table) == RelocationFormat::Rela);
    let raw = RelocSection::parse(bytes, 0, bytes.len(), has_addends, ELF64)?;
    let mut list = Vec::with_capacity(raw.len());
    for raw in &raw {
        if raw.r_sym > symbol_count {
            return Err(Error::new(format!(
                "{} names symbol {}, which does not exist",
                table.display_name(),
                raw.r_sym
            )));
        }
        list.push(Relocation {
            offset: raw.r_offset,
            kind: RelocationKind(raw.r_type),
            symbol: (raw.r_sym as u32).checked_sub(1).map(SymbolId),
            addend: raw.r_addend.unwrap_or(0),
        });
    }
    Ok(list)
}

fn borrowed<'a>(section: &Section<'a>) -> &'a [u8] {
    match section.contents {
        Contents::Bytes(std::borrow::Cow::Borrowed(bytes)) => bytes,
        _ => &[],
    }
}

fn segments(bytes: &[u8], raw: &elf::Header) -> Result<Vec<Segment>, Error> {
    let table = slice(bytes, raw.e_phoff, u64::from(raw.e_phnum) * 56, "the program header table")?;
    let segment = |raw: ProgramHeader| Segment {
        kind: SegmentKind(raw.p_type),
        flags: SegmentFlags::from_bits_retain(raw.p_flags),
        offset: raw.p_offset,
        address: raw.p_vaddr,
        file_size: raw.p_filesz,
        memory_size: raw.p_memsz,
        alignment: raw.p_align,
    };
    Ok(ProgramHeader::parse(table, 0, raw.e_phnum.into(), ELF64)?.into_iter().map(segment).collect())
}

/// The sections of any ELF file, a host's too.
pub fn sections_of_any_elf(bytes: &[u8]) -> Result<Vec<Section<'_>>, Error> {
    sections(bytes, &raw_header(bytes)?)
}

fn sections<'a>(bytes: &'a [u8], raw: &elf::Header) -> Result<Vec<Section<'a>>, Error> {
    if raw.e_shoff == 0 {
        return Ok(Vec::new());
    }
    let context = Ctx::new(raw.container()?, raw.endianness()?);
    let size = u64::from(raw.e_shnum.max(1)) * SectionHeader::size(context) as u64;
    slice(bytes, raw.e_shoff, size, "the section header table")?;
    let headers = SectionHeader::parse(bytes, raw.e_shoff as usize, raw.e_shnum.into(), context)?;
    let names_index = match u32::from(raw.e_shstrndx) {
        elf::section_header::SHN_XINDEX => headers.first().map_or(0, |null| null.sh_link),
        index => index,
    };
    let names = headers.get(names_index as usize).ok_or_else(|| Error::new("the section name table is missing"))?;
    let names = slice(bytes, names.sh_offset, names.sh_size, "the section name table")?;
    let section = |(index, raw): (usize, &SectionHeader)| {
        let damaged = |what| Error::new(format!("section {index} has {what}"));
        let kind = SectionKind(raw.sh_type);
        if kind == SectionKind::NULL {
            return Ok(Section { alignment: 0, ..Section::new(&b""[..], kind, SectionFlags::empty()) });
        }
        if raw.sh_link as usize >= headers.len() {
            return Err(damaged("a link to a section that does not exist"));
        }
        if raw.sh_addralign != 0 && !raw.sh_addralign.is_power_of_two() {
            return Err(damaged("an alignment that is not a power of two"));
        }
        if raw.sh_addr.checked_add(raw.sh_size).is_none() {
            return Err(damaged("an end beyond the address space"));
        }
        let contents = match kind {
            SectionKind::NOBITS => Contents::Zeros(raw.sh_size),
            _ => Contents::Bytes(slice(bytes, raw.sh_offset, raw.sh_size, format_args!("section {index}"))?.into()),
        };
        Ok(Section {
            name: string(names, raw.sh_name).ok_or_else(|| damaged("a name outside the string table"))?.into(),
            kind,
            flags: SectionFlags::from_bits_retain(raw.sh_flags),
            address: raw.sh_addr,
            offset: Some(raw.sh_offset),
            alignment: raw.sh_addralign,
            entry_size: raw.sh_entsize,
            link: Some(SectionId(raw.sh_link)).filter(|link| link.0 != 0),
            info: raw.sh_info,
            contents,
            relocations: Vec::new(),
        })
    };
    headers.iter().enumerate().map(section).collect()
}
