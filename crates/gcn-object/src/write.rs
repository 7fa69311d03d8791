//! The ELF writer: number everything, size the file, then write it front to back.
//!
//! The section header table lists the groups, the object's own sections in their order, the relocation tables,
//! then the symbol and string tables. It comes last in the file, where the ROCm loader looks for the file's end.

use crate::read::{MACHINE_AMDGPU, SHN_AMDGPU_LDS};
use crate::*;
use object::write::elf::{self as raw, Encoder};
use object::{LittleEndian, elf};
use std::collections::BTreeMap;

/// The largest file that the writer makes.
const MAX_FILE_SIZE: u64 = 1 << 32;

/// File offsets follow a section's alignment only this far: they need no more, and padding costs room.
const MAX_FILE_ALIGNMENT: u64 = 4096;

pub(crate) fn encoder() -> Encoder<LittleEndian> {
    Encoder::new(LittleEndian, true, elf::Machine(MACHINE_AMDGPU))
}

/// Appends a symbol table entry.
pub fn encode_symbol(table: &mut Vec<u8>, symbol: &Symbol, name_offset: u32, section_number: Option<u32>) {
    let entry = raw::Sym {
        section: section_number,
        st_name: name_offset,
        st_info: elf::SymbolInfo(symbol.binding.number() << 4 | symbol.kind.0),
        st_other: elf::SymbolOther(symbol.other | symbol.visibility as u8),
        st_shndx: match symbol.definition {
            Definition::Absolute => elf::SHN_ABS,
            Definition::Common => elf::SHN_COMMON,
            Definition::Lds => elf::SymbolSection(SHN_AMDGPU_LDS as u16),
            Definition::Undefined | Definition::Section(_) => elf::SHN_UNDEF,
        },
        st_value: symbol.value,
        st_size: symbol.size,
    };
    encoder().symbol(table, &entry);
}

/// Appends a relocation table entry.
pub fn encode_relocation(
    table: &mut Vec<u8>,
    relocation: &Relocation,
    format: RelocationFormat,
    symbol_number: impl FnOnce(SymbolId) -> u32,
) {
    let entry = raw::Rel {
        r_offset: relocation.offset,
        r_sym: relocation.symbol.map_or(0, symbol_number),
        r_type: elf::RelocationType(relocation.kind.0),
        r_addend: relocation.addend,
    };
    encoder().relocation(table, format == RelocationFormat::Rela, &entry);
}

/// What a section of the file is made from.
#[derive(Clone, Copy)]
enum SectionContent<'o> {
    Group(&'o Group),
    Section(SectionId),
    Relocations(SectionId),
    Symbols,
    SymbolSections,
    SectionNames,
    SymbolNames,
}

/// The ELF numbers of an object's sections and symbols.
struct Numbering<'o> {
    object: &'o Object<'o>,
    sources: Vec<SectionContent<'o>>,
    sections: Vec<u32>,
    relocation_tables: Vec<u32>,
    symbol_table: u32,
    symbols: Vec<u32>,
    first_global: u32,
}

impl<'o> Numbering<'o> {
    fn new(object: &'o Object<'o>) -> Numbering<'o> {
        let mut sources: Vec<_> = object.groups.iter().map(SectionContent::Group).collect();
        let mut sections = vec![0; object.sections.len()];
        let mut relocation_tables = sections.clone();
        let own = || object.sections_with_ids().filter(|(_, section)| !section.is_derived());
        for (id, _) in own() {
            sources.push(SectionContent::Section(id));
            sections[id.index()] = sources.len() as u32;
        }
        let is_extended = sources.len() >= usize::from(elf::SHN_LORESERVE);
        for (id, _) in own().filter(|(_, section)| !section.relocations.is_empty()) {
            sources.push(SectionContent::Relocations(id));
            relocation_tables[id.index()] = sources.len() as u32;
        }
        let symbol_table = sources.len() as u32 + 1;
        // A linked file with no symbols is a stripped one.
        if object.header.kind == FileKind::Relocatable || !object.symbols.is_empty() {
            sources.extend([SectionContent::Symbols, SectionContent::SymbolNames]);
            sources.extend(is_extended.then_some(SectionContent::SymbolSections));
        }
        sources.push(SectionContent::SectionNames);

        let first_global = 1 + object.symbols.iter().filter(|symbol| symbol.is_local()).count() as u32;
        let (mut locals, mut globals) = (1.., first_global..);
        let number = |symbol: &Symbol| if symbol.is_local() { locals.next() } else { globals.next() };
        let symbols = object.symbols.iter().filter_map(number).collect();
        Numbering { object, sources, sections, relocation_tables, symbol_table, symbols, first_global }
    }

    fn symbols_in_order(&self) -> impl Iterator<Item = &'o Symbol<'o>> + use<'o> {
        let symbols = self.object.symbols.iter();
        symbols.clone().filter(|symbol| symbol.is_local()).chain(symbols.filter(|symbol| !symbol.is_local()))
    }

    /// Each symbol with the number of its section. A local one that is only the name of a group lies in that group.
    fn symbols_with_homes(&self) -> impl Iterator<Item = (&'o Symbol<'o>, Option<u32>)> {
        let signatures = self.object.groups.iter().map(|group| self.symbols[group.signature.index()]);
        let groups: BTreeMap<u32, u32> = signatures.zip(1..).collect();
        self.symbols_in_order().zip(1..).map(move |(symbol, number)| match symbol.definition {
            Definition::Undefined if symbol.is_local() => (symbol, groups.get(&number).copied()),
            _ => (symbol, symbol.section().map(|id| self.sections[id.index()])),
        })
    }

    fn group_words(&self, group: &'o Group) -> impl Iterator<Item = u32> {
        let numbers =
            group.members.iter().flat_map(|id| [self.sections[id.index()], self.relocation_tables[id.index()]]);
        std::iter::once(group.comdat.into()).chain(numbers.filter(|&number| number != 0))
    }

    /// Appends the section's name to `names`. The header still lacks its offset.
    fn header(&self, source: SectionContent<'o>, names: &mut Vec<u8>) -> raw::SectionHeader {
        let object = self.object;
        let sh_name = names.len() as u32;
        let mut table = |name: &str, kind: SectionKind, entry_size: u64, entries: usize, link, info| {
            names.extend(name.bytes());
            raw::SectionHeader {
                sh_type: elf::SectionType(kind.0),
                sh_size: entry_size.max(1) * entries as u64,
                sh_link: link,
                sh_info: info,
                sh_addralign: entry_size.clamp(1, 8),
                sh_entsize: entry_size,
                ..Default::default()
            }
        };
        let (symtab, symbol_count) = (self.symbol_table, object.symbols.len() + 1);
        let mut header = match source {
            SectionContent::Group(group) => {
                let signature = self.symbols[group.signature.index()];
                table(".group", SectionKind::GROUP, 4, self.group_words(group).count(), symtab, signature)
            }
            SectionContent::Section(id) => {
                let section = object.section(id);
                names.extend(&*section.name);
                self.own_header(section)
            }
            SectionContent::Relocations(id) => {
                let (section, format) = (object.section(id), object.relocation_format);
                let (prefix, kind) = match format {
                    RelocationFormat::Rela => (".rela", SectionKind::RELA),
                    RelocationFormat::Rel => (".rel", SectionKind::REL),
                };
                let target = self.sections[id.index()];
                let header = table(prefix, kind, format.entry_size(), section.relocations.len(), symtab, target);
                names.extend(&*section.name);
                let flags = section.flags & SectionFlags::GROUP | SectionFlags::INFO_LINK;
                raw::SectionHeader { sh_flags: elf::SectionFlags(flags.bits()), ..header }
            }
            SectionContent::Symbols => {
                table(".symtab", SectionKind::SYMTAB, 24, symbol_count, symtab + 1, self.first_global)
            }
            SectionContent::SymbolSections => {
                table(".symtab_shndx", SectionKind::SYMTAB_SHNDX, 4, symbol_count, symtab, 0)
            }
            SectionContent::SymbolNames => {
                let size = 1 + object.symbols.iter().map(stored_name_size).sum::<usize>();
                table(".strtab", SectionKind::STRTAB, 0, size, 0, 0)
            }
            SectionContent::SectionNames => table(".shstrtab", SectionKind::STRTAB, 0, 0, 0, 0),
        };
        names.push(0);
        if matches!(source, SectionContent::SectionNames) {
            header.sh_size = names.len() as u64;
        }
        raw::SectionHeader { sh_name, ..header }
    }

    fn own_header(&self, section: &Section) -> raw::SectionHeader {
        raw::SectionHeader {
            sh_type: elf::SectionType(section.kind.0),
            sh_flags: elf::SectionFlags(section.flags.bits()),
            sh_addr: section.address,
            sh_size: section.size(),
            sh_link: match section.kind {
                SectionKind::LLVM_ADDRSIG => self.symbol_table,
                _ => section.link.map_or(0, |link| self.sections[link.index()]),
            },
            sh_info: section.info,
            sh_addralign: section.alignment,
            sh_entsize: section.entry_size,
            ..Default::default()
        }
    }

    /// Appends one of the derived tables, or a section's own bytes.
    fn contents(&self, source: SectionContent<'o>, section_names: &[u8], file: &mut Vec<u8>) {
        let object = self.object;
        match source {
            SectionContent::Group(group) => file.extend(self.group_words(group).flat_map(u32::to_le_bytes)),
            SectionContent::Section(id) => file.extend_from_slice(object.section(id).bytes()),
            SectionContent::Relocations(id) => {
                for relocation in &object.section(id).relocations {
                    encode_relocation(file, relocation, object.relocation_format, |id| self.symbols[id.index()]);
                }
            }
            SectionContent::Symbols => {
                file.extend([0; 24]);
                let mut next_name = 1;
                for (symbol, home) in self.symbols_with_homes() {
                    encode_symbol(file, symbol, if symbol.name.is_empty() { 0 } else { next_name }, home);
                    next_name += stored_name_size(symbol) as u32;
                }
            }
            SectionContent::SymbolSections => {
                file.extend([0; 4]);
                for (_, home) in self.symbols_with_homes() {
                    let number = home.filter(|&number| number >= elf::SHN_LORESERVE.into());
                    file.extend(number.unwrap_or(0).to_le_bytes());
                }
            }
            SectionContent::SymbolNames => {
                file.push(0);
                for symbol in self.symbols_in_order().filter(|symbol| !symbol.name.is_empty()) {
                    file.extend_from_slice(&symbol.name);
                    file.push(0);
                }
            }
            SectionContent::SectionNames => file.extend_from_slice(section_names),
        }
    }
}

fn stored_name_size(symbol: &Symbol) -> usize {
    if symbol.name.is_empty() { 0 } else { symbol.name.len() + 1 }
}

fn file_size(header: &raw::SectionHeader) -> u64 {
    if header.sh_type == elf::SHT_NOBITS { 0 } else { header.sh_size }
}

fn too_large() -> Error {
    Error::new(format!("the output would be larger than the limit of {} GiB", MAX_FILE_SIZE >> 30))
}

impl Object<'_> {
    pub fn write(&self) -> Result<Vec<u8>, Error> {
        self.write_with(|_, _| {})
    }

    /// Lets `patch` change each section's bytes where they lie in the file, which spares a linker a copy.
    /// Sections with a fixed offset must be in the order of those offsets.
    pub fn write_with(&self, mut patch: impl FnMut(SectionId, &mut [u8])) -> Result<Vec<u8>, Error> {
        let numbering = Numbering::new(self);
        let mut names = vec![0];
        let mut headers: Vec<_> =
            numbering.sources.iter().map(|&source| numbering.header(source, &mut names)).collect();
        let layout = self.place(&numbering.sources, &mut headers)?;

        let encoder = encoder();
        let size = layout.e_shoff + u64::from(layout.section_num) * encoder.section_header_size();
        let mut file = Vec::new();
        file.try_reserve_exact(size as usize)
            .map_err(|_| Error::new(format!("no memory for {size} bytes of output")))?;
        self.write_headers(&mut file, &layout)?;
        for (&source, header) in numbering.sources.iter().zip(&headers).filter(|(_, header)| file_size(header) != 0) {
            let start = header.sh_offset as usize;
            file.resize(start, 0);
            numbering.contents(source, &names, &mut file);
            file.resize(start + header.sh_size as usize, 0);
            if let SectionContent::Section(id) = source {
                patch(id, &mut file[start..]);
            }
        }
        file.resize(layout.e_shoff as usize, 0);
        encoder.null_section_header(&mut file, &layout);
        headers.iter().for_each(|header| encoder.section_header(&mut file, header));
        Ok(file)
    }

    /// Gives each section its offset.
    fn place(
        &self,
        sources: &[SectionContent],
        headers: &mut [raw::SectionHeader],
    ) -> Result<raw::FileHeaderLayout, Error> {
        let encoder = encoder();
        let mut end = encoder.file_header_size() + self.segments.len() as u64 * encoder.program_header_size();
        for (source, header) in sources.iter().zip(&mut *headers) {
            let fixed = match *source {
                SectionContent::Section(id) if self.header.kind != FileKind::Relocatable => self.section(id).offset,
                _ => None,
            };
            header.sh_offset = fixed.unwrap_or(end.next_multiple_of(header.sh_addralign.clamp(1, MAX_FILE_ALIGNMENT)));
            if header.sh_offset < end && file_size(header) != 0 {
                return Err(Error::new("sections overlap in the file"));
            }
            let section_end = header.sh_offset.checked_add(file_size(header));
            end = end.max(section_end.filter(|&end| end < MAX_FILE_SIZE).ok_or_else(too_large)?);
        }
        Ok(raw::FileHeaderLayout {
            e_phoff: if self.segments.is_empty() { 0 } else { encoder.file_header_size() },
            segment_num: self.segments.len() as u32,
            e_shoff: end.next_multiple_of(8),
            section_num: headers.len() as u32 + 1,
            shstrtab_index: headers.len() as u32,
        })
    }

    fn write_headers(&self, file: &mut Vec<u8>, layout: &raw::FileHeaderLayout) -> Result<(), Error> {
        let header = raw::FileHeader {
            os_abi: elf::OsAbi(self.header.os_abi as u8),
            abi_version: self.header.abi_version,
            e_type: elf::FileType(self.header.kind as u16),
            e_machine: elf::Machine(MACHINE_AMDGPU),
            e_entry: self.header.entry,
            e_flags: elf::FileFlags(self.header.flags),
        };
        encoder().file_header(file, &header, layout).map_err(|error| Error::new(error.to_string()))?;
        for segment in &self.segments {
            let header = raw::ProgramHeader {
                p_type: elf::ProgramType(segment.kind.0),
                p_flags: elf::ProgramFlags(segment.flags.bits()),
                p_offset: segment.offset,
                p_vaddr: segment.address,
                p_paddr: segment.address,
                p_filesz: segment.file_size,
                p_memsz: segment.memory_size,
                p_align: segment.alignment,
            };
            encoder().program_header(file, &header);
        }
        Ok(())
    }
}
