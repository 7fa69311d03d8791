//! Warnings about output that is good ELF, but that the ROCm loader or HIP would refuse or misread.

use crate::image::Image;
use crate::program::{File, Place, SymbolRef, quoted};
use crate::{Shape, Strip, segments};
use gcn_hsa::metadata;
use gcn_object::*;
use std::collections::BTreeSet;

const DESCRIPTOR_ALIGNMENT: u64 = 64;
const ENTRY_ALIGNMENT: u64 = 256;

pub fn warn(image: &Image, warnings: &mut Vec<String>) {
    kernels(image, warnings);
    variables(image, warnings);
    relocations(image, warnings);
    metadata_notes(image, warnings);
    if image.object.header.version().is_none() {
        legacy(image, warnings);
    }
}

fn kernels(image: &Image, warnings: &mut Vec<String>) {
    let is_kernel = |symbol: &&Symbol| symbol.is_kernel_descriptor() || symbol.kind == SymbolKind::HSA_KERNEL;
    let mut kernels =
        image.object.symbols.iter().filter(|symbol| symbol.section().is_some()).filter(is_kernel).peekable();
    if kernels.peek().is_some() && image.options.strip == Strip::All && image.layout.shape == Shape::Dynamic {
        warnings
            .push("the symbol table is stripped, and the loader finds kernels only in .symtab; use -S, not -s".into());
    }
    for kernel in kernels {
        let mut warn = |problem: &str| warnings.push(format!("{} {problem}", quoted(&kernel.name)));
        let Some(function) = kernel.name.strip_suffix(b".kd").filter(|_| kernel.is_kernel_descriptor()) else {
            if kernel.value % ENTRY_ALIGNMENT != 0 {
                warn("is a kernel that is not aligned to 256 bytes; put `.p2align 8` before it");
            }
            continue;
        };
        if kernel.is_local() {
            warn(
                "is a local symbol, so the loader will not find the kernel; make the kernel `.globl` and not `.hidden`",
            );
        }
        if kernel.value % DESCRIPTOR_ALIGNMENT != 0 {
            warn("is not aligned to 64 bytes; put `.p2align 6` before its `.amdhsa_kernel`");
        }
        let code =
            image.program.globals.find(function).and_then(|id| image.layout.locate_symbol(SymbolRef::Global(id), 0));
        if code.is_some_and(|code| !image.layout.address(code).is_multiple_of(ENTRY_ALIGNMENT)) {
            warn("describes code that is not aligned to 256 bytes; put `.p2align 8` before the kernel");
        }
    }
}

fn variables(image: &Image, warnings: &mut Vec<String>) {
    for symbol in &image.object.symbols {
        if symbol.kind == SymbolKind::OBJECT && !symbol.is_local() && symbol.section().is_none() {
            warnings.push(format!(
                "{} is a global variable with no section (undefined, absolute or in LDS), which the loader refuses; \
                 make it `.hidden` or leave out its `.type`",
                quoted(&symbol.name)
            ));
        }
    }
}

/// The loader looks an untyped symbol up by name, among variables and kernels only, and takes no result for an error.
fn relocations(image: &Image, warnings: &mut Vec<String>) {
    let program = image.program;
    for reference in image.tables.iter().flat_map(|tables| tables.looked_up()).collect::<BTreeSet<_>>() {
        let symbol = program.symbol(reference);
        let problem = match (program.place(reference), symbol.kind) {
            (Place::Undefined, SymbolKind::NONE) if symbol.binding == Binding::Weak => {
                "is weak and undefined, and the loader fails unless another code object defines it; make it `.hidden`"
            }
            (Place::Undefined, SymbolKind::FUNCTION) => {
                "is an undefined function, which the loader takes to be at the start of this code object"
            }
            (Place::Absolute(_), _) => "is absolute, which the loader's relocations ignore; make it `.hidden`",
            (Place::Input(..) | Place::Anchor(_), SymbolKind::NONE) => {
                "has no type, so the loader cannot relocate against it; give it a `.type` or make it `.hidden`"
            }
            _ => continue,
        };
        warnings.push(format!("{} {problem}", quoted(&symbol.name)));
    }
}

/// HIP joins the kernel lists of MessagePack notes that agree, drops the others, and reads only one YAML note.
fn metadata_notes(image: &Image, warnings: &mut Vec<String>) {
    let with_owner = |id| {
        let of_file = move |file| notes_of(file).filter(move |note| note.is(id)).map(move |note| (&*file.name, note));
        image.program.files.iter().flat_map(of_file).collect::<Vec<(&str, Note)>>()
    };
    let mut hides = |earlier: &str, later: &str, reason: &str| {
        warnings.push(format!("the metadata note of {earlier} hides the kernels of {later} from HIP: {reason}"));
    };
    if let [(first, _), later @ ..] = &with_owner(Note::YAML_METADATA)[..] {
        later.iter().for_each(|(file, _)| hides(first, file, "it reads only one note of code object v2"));
    }
    let notes = with_owner(Note::METADATA);
    let (mut first, mut with_printf) = (None, None);
    for (file, note) in notes.iter().filter(|_| notes.len() > 1) {
        let Ok(root) = metadata::decode(note.descriptor) else { continue };
        let version = root.get("amdhsa.version").cloned();
        let (first_file, first_version) = first.get_or_insert_with(|| (file, version.clone()));
        if version != *first_version {
            hides(first_file, file, "their `amdhsa.version` differs");
        } else if root.get("amdhsa.printf").is_some() {
            match with_printf {
                Some(earlier) => hides(earlier, file, "only one note may have `amdhsa.printf`"),
                None => with_printf = Some(file),
            }
        }
    }
}

fn notes_of<'f>(file: &'f File) -> impl Iterator<Item = Note<'f>> {
    file.object.notes().flatten()
}

/// Code object v1 and v2 state their version and target in notes, and the loader reads only the last note section.
fn legacy(image: &Image, warnings: &mut Vec<String>) {
    let (program, layout) = (image.program, image.layout);
    let last = layout.sections.iter().rfind(|section| section.header.kind == SectionKind::NOTE);
    let inputs = last.into_iter().flat_map(|section| &section.chunks).flat_map(|(_, chunk)| chunk.inputs());
    let visible: Vec<_> = inputs.flat_map(|input| notes(program.section(input).bytes()).flatten()).collect();
    for (id, directive) in
        [(Note::CODE_OBJECT_VERSION, ".hsa_code_object_version"), (Note::ISA_VERSION, ".hsa_code_object_isa")]
    {
        if !visible.iter().any(|note| note.is(id)) {
            let is_hidden = program.files.iter().flat_map(notes_of).any(|note| note.is(id));
            warnings.push(match last.filter(|_| is_hidden) {
                Some(last) => format!("{} hides the note of `{directive}` from the loader", quoted(&last.header.name)),
                None => format!("the loader refuses a code object v1 or v2 without the note of `{directive}`"),
            });
        }
    }
    let is_version_2_0 = visible
        .iter()
        .find(|note| note.is(Note::CODE_OBJECT_VERSION))
        .is_some_and(|note| note.descriptor == [2, 0, 0, 0, 0, 0, 0, 0]);
    if is_version_2_0 && layout.table(crate::dynamic::Table::Relocations).is_some() {
        warnings
            .push("the loader refuses dynamic relocations in version 2.0; use `.hsa_code_object_version 2,1`".into());
    }
    for section in image.object.sections.iter().filter(|_| layout.shape == Shape::Segmented) {
        let is_plain = section.is_loaded() && segments::hsa_segment(section.flags).is_none();
        if is_plain && section.kind != SectionKind::NOTE && section.size() != 0 {
            let name = quoted(&section.name);
            warnings
                .push(format!("the loader of code object v1 skips {name}; use `.hsatext` or an `.hsadata_*` section"));
        }
    }
}
