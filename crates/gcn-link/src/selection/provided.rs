//! What the linker itself adds: storage for common symbols, its name, and symbols that mark places in the output.

use crate::Shape;
use crate::program::{Anchor, File, FileId, Program};
use crate::sections::gather;
use foldhash::HashSet;
use gcn_object::*;

/// Appends a file of the linker's own.
pub fn add_sections(program: &mut Program, shape: Shape) {
    let mut object = Object::default();
    if shape == Shape::Relocatable {
        object.add_section(Section::new(b".note.GNU-stack", SectionKind::PROGBITS, SectionFlags::empty()));
    } else {
        allocate_commons(program, shape, &mut object);
        let signature = concat!("Linker: gcn-ld ", env!("CARGO_PKG_VERSION"), "\0").as_bytes();
        let comment = Section::new(b".comment", SectionKind::PROGBITS, SectionFlags::MERGE | SectionFlags::STRINGS);
        object.add_section(Section { entry_size: 1, contents: Contents::Bytes(signature.into()), ..comment });
    }
    let kept = vec![true; object.sections.len()];
    program.files.push(File::new("<linker>".into(), object, kept));
}

/// Gives each common symbol a section in `object`, which is to be the program's next file.
fn allocate_commons(program: &mut Program, shape: Shape, object: &mut Object) {
    let file = FileId(program.files.len() as u32);
    let storage = if shape == Shape::Segmented { Section::hsa(b".hsabss_global_program") } else { None };
    let writable = SectionFlags::ALLOC | SectionFlags::WRITE;
    let storage = storage.unwrap_or(Section::new(b".bss", SectionKind::NOBITS, writable));
    let has_commons = |file: &&File| file.object.symbols.iter().any(|symbol| symbol.definition == Definition::Common);
    for id in program.files.iter().filter(has_commons).flat_map(|file| file.globals.iter().flatten()) {
        let global = &mut program.globals[*id];
        let symbol = &mut global.symbol;
        if symbol.definition == Definition::Common {
            let section =
                Section { alignment: symbol.value, contents: Contents::Zeros(symbol.size), ..storage.clone() };
            (symbol.definition, symbol.value) = (Definition::Section(object.add_section(section)), 0);
            global.file = Some(file);
        }
    }
}

/// The section that `__start_NAME` or `__stop_NAME` bounds. Only names that C can spell have such symbols.
pub fn bounded_section(symbol: &[u8]) -> Option<&[u8]> {
    let name = symbol.strip_prefix(b"__start_").or_else(|| symbol.strip_prefix(b"__stop_"))?;
    name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').then_some(name)
}

/// Defines `_DYNAMIC`, and those of the other conventional symbols that something refers to.
pub fn define_symbols(program: &mut Program, shape: Shape) {
    if shape != Shape::Dynamic {
        return;
    }
    let id = program.intern(b"_DYNAMIC".into());
    program.globals[id].is_linked = true;
    let mut section_names = None;
    for id in program.globals.ids() {
        let global = &program.globals[id];
        if !global.is_linked || global.symbol.is_defined() {
            continue;
        }
        let has_section = |name: &[u8]| {
            let names = || program.kept_sections().map(|(_, section)| gather::output_name(section)).collect();
            HashSet::contains(section_names.get_or_insert_with(names), name)
        };
        let Some((anchor, visibility)) = conventional(&global.symbol.name, has_section) else { continue };
        let global = &mut program.globals[id];
        let name = global.symbol.name.clone();
        let visibility = global.symbol.visibility.stricter(visibility);
        let definition = Definition::Absolute;
        global.symbol = Symbol { name, binding: Binding::Global, visibility, definition, ..Symbol::default() };
        global.anchor = Some(anchor);
    }
}

fn conventional(name: &[u8], has_section: impl FnOnce(&[u8]) -> bool) -> Option<(Anchor<'static>, Visibility)> {
    use Visibility::{Default, Hidden, Protected};
    Some(match name {
        b"_DYNAMIC" => (Anchor::Start(b".dynamic".into()), Hidden),
        b"__ehdr_start" | b"__executable_start" | b"__dso_handle" => (Anchor::FileHeader, Hidden),
        b"__preinit_array_start" => (Anchor::Start(b".preinit_array".into()), Hidden),
        b"__preinit_array_end" => (Anchor::End(b".preinit_array".into()), Hidden),
        b"__init_array_start" => (Anchor::Start(b".init_array".into()), Hidden),
        b"__init_array_end" => (Anchor::End(b".init_array".into()), Hidden),
        b"__fini_array_start" => (Anchor::Start(b".fini_array".into()), Hidden),
        b"__fini_array_end" => (Anchor::End(b".fini_array".into()), Hidden),
        b"__bss_start" => {
            (if has_section(b".bss") { Anchor::Start(b".bss".into()) } else { Anchor::ImageBase }, Default)
        }
        b"etext" | b"_etext" => (Anchor::EndOfText, Default),
        b"edata" | b"_edata" => (Anchor::EndOfData, Default),
        b"end" | b"_end" => (Anchor::EndOfImage, Default),
        _ => {
            let section = bounded_section(name)?;
            if !has_section(section) {
                return None;
            }
            let section = section.to_vec().into();
            (if name.starts_with(b"__start_") { Anchor::Start(section) } else { Anchor::End(section) }, Protected)
        }
    })
}
