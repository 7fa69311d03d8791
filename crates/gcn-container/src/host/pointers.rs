//! What points at the bundles of a host ELF file, and must follow when they move.

use super::elf::Host;
use super::segments::Plan;
use crate::formats::sequence::Resized;
use crate::rope::{Edits, Rope};
use gcn_object::Error;
use goblin::elf::dynamic::*;
use goblin::elf::header::{EM_AARCH64, EM_PPC64, EM_X86_64};
use goblin::elf::section_header::*;
use std::collections::HashSet;

/// The start of the record that a program hands to `__hipRegisterFatBinary`: a magic number and a version. The
/// bundle's address follows.
const WRAPPER: u64 = 1 << 32 | 0x4849_5046;

const DT_RELR: u64 = 36;
/// The entries of `.dynamic` that hold the address of a table.
const TABLE_TAGS: [u64; 11] =
    [DT_HASH, DT_GNU_HASH, DT_SYMTAB, DT_STRTAB, DT_VERSYM, DT_VERNEED, DT_VERDEF, DT_RELA, DT_REL, DT_JMPREL, DT_RELR];

/// The records of `N` 64-bit words in a section, each with its offset in the file.
fn records<'a, const N: usize>(
    host: &Host<'a>,
    section: &SectionHeader,
) -> impl Iterator<Item = (usize, [u64; N])> + use<'a, N> {
    let records = host.contents(section).as_chunks::<8>().0.as_chunks::<N>().0;
    (section.sh_offset as usize..).step_by(8 * N).zip(records.iter().map(|words| words.map(u64::from_le_bytes)))
}

fn of_kinds<'h>(host: &'h Host, kinds: &'h [u32]) -> impl Iterator<Item = (usize, &'h SectionHeader)> {
    host.sections.iter().enumerate().filter(|(_, section)| kinds.contains(&section.sh_type))
}

/// The symbols of a table that lie in the section at `index`: the offset of the entry, the value and the size.
fn symbols_in(host: &Host, table: usize, index: usize) -> Vec<Option<(usize, u64, u64)>> {
    let Some(symbols) = host.sections.get(table) else { return Vec::new() };
    let extension = of_kinds(host, &[SHT_SYMTAB_SHNDX]).find(|(_, section)| section.sh_link as usize == table);
    let extended = extension.map_or(&[][..], |(_, section)| host.contents(section).as_chunks().0);
    let symbol = |(number, (offset, [head, value, size])): (usize, (usize, [u64; 3]))| {
        let home = match (head >> 48) as u32 {
            SHN_XINDEX => u32::from_le_bytes(*extended.get(number)?),
            home => home,
        };
        (home as usize == index).then_some((offset, value, size))
    };
    records(host, symbols).enumerate().map(symbol).collect()
}

/// Moves the symbols of the section and the addends that count from them. Returns the old values that are reached.
fn move_symbols(host: &Host, index: usize, moved: impl Fn(u64) -> u64, edits: &mut Edits) -> HashSet<u64> {
    let mut reached = HashSet::new();
    for (table, _) in of_kinds(host, &[SHT_SYMTAB, SHT_DYNSYM]).take(2) {
        let symbols = symbols_in(host, table, index);
        for &(offset, value, size) in symbols.iter().flatten() {
            edits.store(offset + 8, moved(value));
            edits.store(offset + 16, moved(value.wrapping_add(size)).wrapping_sub(moved(value)));
        }
        for (_, relocations) in of_kinds(host, &[SHT_RELA]).filter(|(_, it)| it.sh_link as usize == table) {
            for (offset, [_, info, addend]) in records(host, relocations) {
                if let Some(&Some((_, value, _))) = symbols.get((info >> 32) as usize) {
                    let target = value.wrapping_add(addend);
                    edits.store(offset + 16, moved(target).wrapping_sub(moved(value)));
                    reached.insert(target);
                }
            }
        }
    }
    reached
}

/// The file with its pointers changed, where they are offsets in the section.
pub fn in_object<'a>(host: &Host<'a>, index: usize, resized: &Resized) -> Result<Rope<'a>, Error> {
    let mut edits = Edits::of(host.file);
    move_symbols(host, index, |offset| if (offset as i64) < 0 { offset } else { resized.moved(offset) }, &mut edits);
    edits.finish()
}

/// The file with its pointers changed, where they are addresses. `bundles` are the old offsets of all in the section.
pub fn in_image<'a>(
    host: &Host<'a>,
    index: usize,
    resized: &Resized,
    plan: &Plan,
    mut bundles: impl Iterator<Item = u64>,
) -> Result<Rope<'a>, Error> {
    let SectionHeader { sh_addr: base, sh_size: size, .. } = host.sections[index];
    let moved = |address: u64| plan.address.wrapping_add(resized.moved(address.wrapping_sub(base)));
    let is_inside = |address: u64| (base..base + size).contains(&address);
    let mut edits = Edits::of(host.file);
    let mut reached = move_symbols(host, index, moved, &mut edits);

    let relative = match host.header.e_machine {
        EM_X86_64 => 8,
        EM_AARCH64 => 1027,
        EM_PPC64 => 22,
        // RISC-V and LoongArch.
        _ => 3,
    };
    for (_, relocations) in of_kinds(host, &[SHT_RELA]).filter(|(_, section)| section.is_alloc()) {
        for (offset, [.., addend]) in
            records::<3>(host, relocations).filter(|(_, it)| it[1] == relative && is_inside(it[2]))
        {
            edits.store(offset + 16, moved(addend));
            reached.insert(addend);
        }
    }
    // With a fixed address or with packed relocations, the address is only in the record itself.
    let names = host.sections.get(usize::from(host.header.e_shstrndx)).map_or(&[][..], |names| host.contents(names));
    let has_wrappers =
        |it: &&SectionHeader| gcn_object::bounds::string(names, it.sh_name) == Some(b".hipFatBinSegment");
    let mut wrappers = 0;
    for section in host.sections.iter().filter(has_wrappers) {
        let words: Vec<_> = records::<1>(host, section).collect();
        for &[(_, [_]), (offset, [address])] in words.array_windows().filter(|[first, _]| first.1 == [WRAPPER]) {
            wrappers += 1;
            if is_inside(address) {
                edits.store(offset, moved(address));
                reached.insert(address);
            }
        }
    }
    if wrappers == 0 || !bundles.all(|offset| reached.contains(&(base + offset))) {
        return Err(Error::new(
            "the new code object does not fit, and its bundle cannot move: the host file does not reach it through \
             the records of HIP in `.hipFatBinSegment`",
        ));
    }
    for (_, dynamic) in of_kinds(host, &[SHT_DYNAMIC]) {
        for (offset, [_, address]) in records(host, dynamic).filter(|(_, [tag, _])| TABLE_TAGS.contains(tag)) {
            plan.moved_table(address).into_iter().for_each(|address| edits.store(offset + 8, address));
        }
    }
    edits.finish()
}
