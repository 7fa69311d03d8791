//! Reading one object, and checking all that the later phases take on trust.

use crate::LinkOptions;
use crate::program::quoted;
use gcn_container::Format;
use gcn_object::*;
use std::borrow::Cow;

/// No section or common symbol may be larger, and no output section: far beyond any GPU's memory,
/// and small enough that sums of sizes cannot overflow.
pub const MAX_SIZE: u64 = 1 << 44;
const MAX_ALIGNMENT: u64 = 1 << 32;

/// Parses a relocatable object, or says what the file is instead.
pub fn parse<'a>(bytes: &'a [u8], parse: fn(&'a [u8]) -> Result<Object<'a>, Error>) -> Result<Object<'a>, String> {
    match Format::of(bytes) {
        Some(Format::CodeObject | Format::HostElf) => {}
        Some(Format::Bitcode) => {
            return Err(
                "this is LLVM bitcode, and gcn-ld links only machine code; compile it with `clang -c -fno-lto`".into(),
            );
        }
        Some(Format::Bundle | Format::CompressedBundle | Format::OffloadBinary | Format::Kpack) => {
            return Err("this is an offload container; take its objects out with `gcn-objdump --extract`".into());
        }
        Some(format) => return Err(format!("expected an object, found: {}", format.description())),
        None if bytes.is_empty() => return Err("the file is empty".into()),
        None => return Err("not an ELF object or an archive; assemble source with gcn-as first".into()),
    }
    let object = parse(bytes).map_err(|error| error.to_string())?;
    if object.header.kind != FileKind::Relocatable {
        return Err("this code object is linked already; --bundle packs several into one file".into());
    }
    Ok(object)
}

/// The object, and which of its sections to keep. `is_first` tells whether a COMDAT signature is new to the link.
pub fn read<'a>(
    bytes: &'a [u8],
    options: &LinkOptions,
    mut is_first: impl FnMut(Cow<'a, [u8]>) -> bool,
) -> Result<(Object<'a>, Vec<bool>), String> {
    let mut object = parse(bytes, Object::parse)?;
    let mut kept: Vec<_> = object.sections.iter().map(|section| is_wanted(section, options)).collect();
    for group in std::mem::take(&mut object.groups) {
        let symbol = object.symbol(group.signature);
        let signature = match symbol.section() {
            Some(section) if symbol.kind == SymbolKind::SECTION => &object.section(section).name,
            _ => &symbol.name,
        };
        if !group.comdat || is_first(signature.clone()) {
            object.groups.push(group);
        } else {
            for member in &group.members {
                kept[member.index()] = false;
            }
        }
    }
    let is_v1 = object.version() == Some(CodeObjectVersion::V1);
    for (index, section) in object.sections.iter_mut().enumerate() {
        kept[index] &= described_section(section).is_none_or(|parent| kept[parent.index()]);
        if kept[index] {
            let outcome = prepare(section, object.relocation_format, &object.symbols, is_v1);
            outcome.map_err(|problem| format!("section {} {problem}", quoted(&section.name)))?;
        }
    }
    object.symbols.iter().try_for_each(check_common)?;
    Ok((object, kept))
}

/// The section that a `SHF_LINK_ORDER` section is about, and lives and dies with.
pub fn described_section(section: &Section) -> Option<SectionId> {
    if section.flags.contains(SectionFlags::LINK_ORDER) { section.link } else { None }
}

fn is_wanted(section: &Section, options: &LinkOptions) -> bool {
    let is_stripped =
        (options.strip_debug || options.strip_all) && !section.is_loaded() && section.name.starts_with(b".debug");
    let is_for_linker = section.flags.contains(SectionFlags::EXCLUDE) || *section.name == *b".note.GNU-stack";
    // An address-significance table holds symbol numbers, which any link changes.
    !(section.is_derived()
        || section.kind == SectionKind::LLVM_ADDRSIG
        || is_stripped
        || is_for_linker && !options.is_relocatable())
}

fn prepare(section: &mut Section, format: RelocationFormat, symbols: &[Symbol], is_v1: bool) -> Result<(), String> {
    section.decompress(DEFAULT_UNPACK_LIMIT).map_err(|error| format!("is damaged: {error}"))?;
    section.alignment = section.alignment.max(1);
    if section.size() > MAX_SIZE || section.alignment > MAX_ALIGNMENT {
        return Err("is larger than 16 TiB or aligned to more than 4 GiB".into());
    }
    if section.flags.contains(SectionFlags::TLS) {
        return Err("is thread-local, which no AMD GPU loader supports".into());
    }
    let mut relocations = std::mem::take(&mut section.relocations);
    for relocation in &mut relocations {
        let Relocation { offset, kind, .. } = *relocation;
        let width = if kind == RelocationKind::RELATIVE64 { None } else { kind.width() };
        let width = width.ok_or_else(|| format!("has {kind} at {offset:#x}, which an object cannot have"))?;
        let field = section.bytes().get(offset as usize..).and_then(|rest| rest.get(..width));
        let is_handle =
            is_v1 && relocation.symbol.is_some_and(|id| symbols[id.index()].kind == SymbolKind::HSA_METADATA);
        match field {
            None if !(is_handle && offset < section.size()) => {
                return Err(format!("has {kind} beyond its end, at {offset:#x}"));
            }
            Some(field) if format == RelocationFormat::Rel => relocation.addend = kind.addend_in(field),
            _ => {}
        }
    }
    section.relocations = relocations;
    Ok(())
}

fn check_common(symbol: &Symbol) -> Result<(), String> {
    let fits = symbol.value.is_power_of_two() && symbol.value <= MAX_ALIGNMENT && symbol.size <= MAX_SIZE;
    if symbol.definition == Definition::Common && (symbol.is_local() || !fits) {
        return Err(format!("common symbol {} is local, or has an impossible size or alignment", quoted(&symbol.name)));
    }
    Ok(())
}
