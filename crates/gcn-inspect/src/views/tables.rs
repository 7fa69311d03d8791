//! Sections, symbols, relocations and contents, in llvm-objdump's formats.

use crate::Options;
use crate::code_object::{CodeObject, visibility_name};
use crate::error::Result;
use crate::text::{dotted, hex_bytes, printable, put, shown, signed_hex};
use gcn_object::{Binding, Definition, Relocation, Section, SectionKind, Symbol, SymbolKind};

pub(crate) fn sections(owner: &CodeObject, options: &Options, out: &mut Vec<u8>) {
    let listed = || owner.object.sections_with_ids().filter(|(_, section)| options.shows(section));
    let width = listed().map(|(_, section)| section.name.len()).fold(13, usize::max).min(u16::MAX.into());
    put!(out, "\nSections:\nIdx {:width$} Size     VMA              Type\n", "Name");
    for (id, section) in listed() {
        let kind = match section.is_loaded() {
            _ if section.is_code() => "TEXT",
            true if section.kind == SectionKind::NOBITS => "BSS",
            true => "DATA",
            false if section.name.starts_with(b".debug") => "DEBUG",
            false => "",
        };
        let name = printable(&section.name);
        put!(out, "{:3} {name:width$} {:08x} {:016x} {kind}\n", id.0, section.size(), section.address);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolTable {
    Static,
    Dynamic,
}

pub(crate) fn symbols(owner: &CodeObject, table: SymbolTable, options: &Options, out: &mut Vec<u8>) -> Result<()> {
    let (title, symbols) = match table {
        SymbolTable::Static => ("SYMBOL TABLE", &owner.object.symbols),
        SymbolTable::Dynamic => ("DYNAMIC SYMBOL TABLE", &owner.object.dynamic_symbols()?),
    };
    put!(out, "\n{title}:\n");
    for symbol in symbols.iter().filter(|symbol| options.lists(symbol.value)) {
        let scope = match symbol.binding {
            _ if matches!(symbol.definition, Definition::Undefined | Definition::Common) => ' ',
            Binding::Local => 'l',
            Binding::Global => 'g',
            Binding::Weak => ' ',
            Binding::Unique => 'u',
        };
        let weak = if symbol.binding == Binding::Weak { 'w' } else { ' ' };
        // To llvm-objdump, type 10 is an indirect function.
        let kernel = if symbol.kind == SymbolKind::HSA_KERNEL { 'i' } else { ' ' };
        let origin = match symbol.kind {
            _ if table == SymbolTable::Dynamic => 'D',
            SymbolKind::SECTION | SymbolKind::FILE => 'd',
            _ => ' ',
        };
        let kind = match symbol.kind {
            SymbolKind::FUNCTION => 'F',
            SymbolKind::FILE => 'f',
            SymbolKind::OBJECT | SymbolKind::COMMON => 'O',
            _ => ' ',
        };
        let (home, value, size) = match symbol.definition {
            Definition::Undefined => ("*UND*".into(), symbol.value, symbol.size),
            Definition::Absolute => ("*ABS*".into(), symbol.value, symbol.size),
            Definition::Common => ("*COM*".into(), symbol.size, symbol.value),
            Definition::Lds => ("*LDS*".into(), symbol.value, symbol.size),
            Definition::Section(id) => (printable(&owner.object.section(id).name), symbol.value, symbol.size),
        };
        let visibility = visibility_name(symbol.visibility).map(|name| format!(" .{name}")).unwrap_or_default();
        let name = shown(owner.object.name_of(symbol), options.demangle);
        put!(out, "{value:016x} {scope}{weak}  {kernel}{origin}{kind} {home}\t{size:016x}{visibility} {name}\n");
    }
    Ok(())
}

/// Such as `table+0x4`. `symbols` is the table that the relocation indexes.
pub(crate) fn relocation_value(owner: &CodeObject, symbols: &[Symbol], it: &Relocation, demangle: bool) -> String {
    let name = it.symbol.map_or(&b"*ABS*"[..], |symbol| owner.object.name_of(&symbols[symbol.index()]));
    format!("{}{}", shown(name, demangle), signed_hex(it.addend))
}

fn relocation_rows(owner: &CodeObject, symbols: &[Symbol], rows: &[Relocation], options: &Options, out: &mut Vec<u8>) {
    put!(out, "OFFSET           TYPE                     VALUE\n");
    for row in rows.iter().filter(|row| options.lists(row.offset)) {
        let value = relocation_value(owner, symbols, row, options.demangle);
        put!(out, "{:016x} {:24} {value}\n", row.offset, owner.relocation_name(row.kind));
    }
}

pub(crate) fn relocations(owner: &CodeObject, options: &Options, out: &mut Vec<u8>) {
    for section in owner.object.sections.iter().filter(|it| options.shows(it) && !it.relocations.is_empty()) {
        put!(out, "\nRELOCATION RECORDS FOR [{}]:\n", printable(&section.name));
        relocation_rows(owner, &owner.object.symbols, &section.relocations, options, out);
    }
}

pub(crate) fn dynamic_relocations(owner: &CodeObject, options: &Options, out: &mut Vec<u8>) -> Result<()> {
    let rows = owner.object.dynamic_relocations()?;
    if !rows.is_empty() {
        put!(out, "\nDYNAMIC RELOCATION RECORDS\n");
        relocation_rows(owner, &owner.object.dynamic_symbols()?, &rows, options, out);
    }
    Ok(())
}

pub(crate) fn contents(section: &Section, out: &mut Vec<u8>) {
    put!(out, "Contents of section {}:\n", printable(&section.name));
    if section.kind == SectionKind::NOBITS {
        let end = section.address.wrapping_add(section.size());
        return put!(out, "<skipping contents of bss section at [{:04x}, {end:04x})>\n", section.address);
    }
    for (offset, row) in (0..).step_by(16).zip(section.bytes().chunks(16)) {
        let words: Vec<_> = row.chunks(4).map(hex_bytes).collect();
        put!(out, " {:04x} {:35}  {}\n", section.address.wrapping_add(offset), words.join(" "), dotted(row));
    }
}
