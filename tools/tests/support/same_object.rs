//! Compares two ELF files by what they mean. It reads them with the `object` crate, which our own reader does not use.

use object::elf::*;
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader, Rel, Rela, SectionHeader, Sym};
use object::{LittleEndian as Le, SectionIndex, SymbolIndex};
use std::collections::BTreeMap;

/// The assembler makes these from the rest, in an order that means nothing.
const TABLES: [SectionType; 7] =
    [SHT_NULL, SHT_SYMTAB, SHT_SYMTAB_SHNDX, SHT_RELA, SHT_REL, SHT_GROUP, SHT_LLVM_ADDRSIG];
const SHT_LLVM_ADDRSIG: SectionType = SectionType(0x6fff_4c03);

/// What differs, a line each. The order of tables does not count, nor what a linked file does not load.
pub fn differences(ours: &[u8], reference: &[u8]) -> Vec<String> {
    let ((our_facts, our_contents), (their_facts, their_contents)) = (describe(ours), describe(reference));
    let mut surplus = BTreeMap::<String, i64>::new();
    for (facts, weight) in [(our_facts, 1), (their_facts, -1)] {
        facts.into_iter().for_each(|fact| *surplus.entry(fact).or_default() += weight);
    }
    surplus.retain(|_, count| *count != 0);
    let unmatched =
        surplus.iter().map(|(fact, &count)| format!("{} {fact}", if count > 0 { "extra" } else { "missing" }));
    let changed = our_contents.iter().zip(&their_contents).filter_map(|((name, ours), (other, theirs))| {
        let at = ours
            .iter()
            .zip(*theirs)
            .position(|(a, b)| a != b)
            .filter(|_| name == other && ours.len() == theirs.len())?;
        let [ours, theirs] = [ours, theirs].map(|bytes| &bytes[at..bytes.len().min(at + 8)]);
        Some(format!("{name}+{at:#x}: {ours:02x?}, expected {theirs:02x?}"))
    });
    unmatched.chain(changed).collect()
}

/// The file's facts, and its sections' bytes by name.
fn describe(bytes: &[u8]) -> (Vec<String>, Vec<(String, &[u8])>) {
    let file = ElfFile64::<Le>::parse(bytes).expect("an ELF file");
    let (header, sections, symbols) = (file.elf_header(), file.elf_section_table(), file.elf_symbol_table());
    let section_name =
        |index| sections.section_name(Le, sections.section(index).unwrap()).unwrap().escape_ascii().to_string();
    let home = |index: SymbolIndex| {
        let symbol = symbols.symbol(index).unwrap();
        symbols.symbol_section(Le, symbol, index).unwrap().map_or(format!("{:?}", symbol.st_shndx(Le)), section_name)
    };
    let symbol_name = |index: Option<SymbolIndex>| match index.map(|index| (index, symbols.symbol(index).unwrap())) {
        Some((index, symbol)) if symbol.st_type() == STT_SECTION => home(index),
        Some((_, symbol)) => symbols.symbol_name(Le, symbol).unwrap().escape_ascii().to_string(),
        None => String::new(),
    };

    let identity = (&bytes[4..9], header.e_type(Le), header.e_machine(Le), header.e_flags(Le), header.e_entry(Le));
    let (mut facts, mut contents) = (vec![format!("header {identity:x?}")], Vec::new());
    for it in file.elf_program_headers() {
        let extent = [it.p_offset(Le), it.p_vaddr(Le), it.p_paddr(Le), it.p_filesz(Le), it.p_memsz(Le), it.p_align(Le)];
        facts.push(format!("segment {:x?}", (it.p_type(Le), it.p_flags(Le), extent)));
    }
    for (index, it) in sections.enumerate().skip(1) {
        let (name, is_loaded) = (section_name(index), it.sh_flags(Le).contains(SHF_ALLOC));
        let is_table =
            TABLES.contains(&it.sh_type(Le)) || it.sh_type(Le) == SHT_STRTAB && !it.sh_flags(Le).contains(SHF_EXCLUDE);
        if is_loaded || header.e_type(Le) == ET_REL && !is_table {
            let extent = [it.sh_addr(Le), it.sh_size(Le), it.sh_addralign(Le), it.sh_entsize(Le)];
            facts.push(format!("section {name} {:x?}", (it.sh_type(Le), it.sh_flags(Le), extent)));
            contents.push((name, it.data(Le, bytes).unwrap()));
        } else if let Some((list, _)) = it.rela(Le, bytes).unwrap() {
            let patched = section_name(it.info_link(Le));
            facts.extend(list.iter().map(|it| {
                let (symbol, addend) = (symbol_name(it.symbol(Le, false)), it.r_addend(Le));
                format!("relocation {patched}+{:#x} {:?} {symbol}{addend:+}", it.r_offset(Le), it.r_type(Le, false))
            }));
        } else if let Some((list, _)) = it.rel(Le, bytes).unwrap() {
            let patched = section_name(it.info_link(Le));
            facts.extend(list.iter().map(|it| {
                format!(
                    "relocation {patched}+{:#x} {:?} {}",
                    it.r_offset(Le),
                    it.r_type(Le),
                    symbol_name(it.symbol(Le))
                )
            }));
        } else if let Some((flags, members)) = it.group(Le, bytes).unwrap() {
            let signature = symbol_name(Some(SymbolIndex(it.sh_info(Le) as usize)));
            let members = members.iter().map(|member| section_name(SectionIndex(member.get(Le) as usize)));
            facts.extend(members.map(|member| format!("group {signature} {flags:?} with {member}")));
        }
    }
    for (index, it) in symbols.enumerate().filter(|(_, it)| it.st_name(Le) != 0 && it.st_type() != STT_SECTION) {
        let attributes = (it.st_info().0, it.st_other().0, it.st_value(Le), it.st_size(Le));
        facts.push(format!("symbol {} in {} {attributes:x?}", symbol_name(Some(index)), home(index)));
    }
    contents.sort_by(|a, b| a.0.cmp(&b.0));
    (facts, contents)
}
