//! Output that is good ELF, but that the ROCm loader or HIP would refuse or misread.

use super::image::Image;
use super::symtab::SymbolTable;
use crate::Shape;
use crate::layout::segments;
use crate::program::{File, Place, SymbolRef, quoted};
use crate::sections::{Table, frames};
use foldhash::{HashMap, HashSet};
use gcn_diagnostic::{Diagnostic, ObjectPlace};
use gcn_hsa::IsaNote;
use gcn_hsa::metadata::Metadata;
use gcn_isa::IsaVersion;
use gcn_object::*;
use std::collections::BTreeSet;

const DESCRIPTOR_ALIGNMENT: u64 = 64;
const ENTRY_ALIGNMENT: u64 = 256;

/// Whether the loader enters a symbol of `.symtab`, the only table that it reads, as a kernel or a variable.
pub fn is_registered(symbol: &Symbol, shape: Shape) -> bool {
    symbol.kind == SymbolKind::HSA_KERNEL
        || symbol.kind == SymbolKind::OBJECT && (!symbol.is_local() || shape == Shape::Segmented)
}

pub fn objections(image: &Image, symbols: &SymbolTable) -> Vec<Diagnostic> {
    let mut review = LoaderReview { image, found: Vec::new() };
    review.symbols(symbols);
    review.relocations();
    review.metadata_notes();
    if image.object.header.version().is_none() {
        review.legacy_notes(symbols.list.iter().any(|symbol| symbol.kind == SymbolKind::HSA_KERNEL));
        review.legacy_sections();
    }
    review.found
}

struct LoaderReview<'i> {
    image: &'i Image<'i>,
    found: Vec<Diagnostic>,
}

impl LoaderReview<'_> {
    fn fault(&mut self, place: Option<ObjectPlace>, message: String, hint: &str) {
        let mut fault = Diagnostic::new(self.image.options.fault_severity(), message).with_hint(hint.to_owned());
        fault.object = place;
        self.found.push(fault);
    }

    fn symbol_fault(&mut self, reference: SymbolRef, problem: &str, hint: &str) {
        let program = self.image.program;
        self.fault(
            Some(program.definition(reference)),
            format!("{} {problem}", program.describe_symbol(reference)),
            hint,
        );
    }

    fn symbols(&mut self, table: &SymbolTable) {
        let program = self.image.program;
        let layout = self.image.layout;
        let mut kernel_headers = HashMap::default();
        let mut referenced = None;
        for &(id, reference) in &table.for_loader {
            let symbol = &table.list[id.index()];
            if symbol.section().is_none() {
                if is_registered(symbol, layout.shape) {
                    let problem = "is a global variable with no section (undefined, absolute or in LDS), which the loader refuses";
                    self.symbol_fault(reference, problem, "make it `.hidden`, or leave out its `.type`");
                }
            } else if symbol.kind == SymbolKind::HSA_KERNEL {
                if !symbol.value.is_multiple_of(ENTRY_ALIGNMENT) {
                    self.symbol_fault(
                        reference,
                        "is a kernel that is not aligned to 256 bytes",
                        "put `.p2align 8` before it",
                    );
                }
                if let Some(earlier) = kernel_headers.insert(&symbol.name, reference) {
                    let problem = format!(
                        "is also a kernel in {}, and the loader refuses a name twice, local or not",
                        program.definition(earlier)
                    );
                    self.symbol_fault(reference, &problem, "rename one of them");
                }
            } else if let Some(function) = symbol.name.strip_suffix(b".kd") {
                // Device code can launch a kernel by the address of its descriptor.
                if symbol.is_local()
                    && !referenced.get_or_insert_with(|| self.referenced_places()).contains(&self.address(reference, 0))
                {
                    let problem = "is a local symbol, so the loader will not find the kernel";
                    self.symbol_fault(reference, problem, "make the kernel `.globl`, and not `.hidden`");
                }
                if !symbol.value.is_multiple_of(DESCRIPTOR_ALIGNMENT) {
                    self.symbol_fault(
                        reference,
                        "is not aligned to 64 bytes",
                        "put `.p2align 6` before its `.amdhsa_kernel`",
                    );
                }
                let code = program.globals.find(function).map(SymbolRef::Global);
                if let Some(code) =
                    code.filter(|&code| self.address(code, 0).is_some_and(|it| it % ENTRY_ALIGNMENT != 0))
                {
                    self.symbol_fault(
                        code,
                        "is a kernel that is not aligned to 256 bytes",
                        "put `.p2align 8` before it",
                    );
                }
            }
        }
    }

    fn address(&self, symbol: SymbolRef, addend: i64) -> Option<u64> {
        self.image.layout.locate_symbol(symbol, addend).map(|location| self.image.layout.address(location))
    }

    /// The addresses that relocations in loaded sections name, or lead to.
    fn referenced_places(&self) -> HashSet<Option<u64>> {
        let program = self.image.program;
        let mut places = HashSet::default();
        for (input, section) in program.kept_sections().filter(|(_, section)| section.is_loaded()) {
            for relocation in &section.relocations {
                let symbol = program.reference(input.file, relocation.symbol);
                // The low half of a distance from `s_getpc_b64` has 4 added to it.
                let addend =
                    relocation.addend.wrapping_sub(if relocation.kind == RelocationKind::REL32_LO { 4 } else { 0 });
                let is_by_section = program.symbol(symbol).kind == SymbolKind::SECTION;
                places.insert(self.address(symbol, if is_by_section { addend } else { 0 }));
            }
        }
        places
    }

    /// The loader looks an untyped symbol up by name, among variables and kernels only, and takes no result for an error.
    fn relocations(&mut self) {
        let program = self.image.program;
        for reference in self.image.tables.iter().flat_map(|tables| tables.looked_up()).collect::<BTreeSet<_>>() {
            let symbol = program.symbol(reference);
            let (problem, hint) = match (program.place(reference), symbol.kind) {
                (Place::Undefined, SymbolKind::NONE) if symbol.binding == Binding::Weak => {
                    // The import is as it was written, and a missing definition is no silent failure.
                    let name = quoted(&symbol.name);
                    let message = format!(
                        "{name} is weak and undefined, and the loader fails unless another code object defines it"
                    );
                    let warning = Diagnostic::warning(message).in_object(program.definition(reference));
                    self.found.push(warning.with_hint("make it `.hidden` if it may be null".to_owned()));
                    continue;
                }
                (Place::Undefined, SymbolKind::FUNCTION) => (
                    "is an undefined function, which the loader takes to be at the start of this code object",
                    "link the object that defines it",
                ),
                (Place::Absolute(_), _) => ("is absolute, which the loader's relocations ignore", "make it `.hidden`"),
                (Place::Input(..) | Place::Anchor(_), SymbolKind::NONE) => {
                    ("has no type, so the loader cannot relocate against it", "give it a `.type`, or make it `.hidden`")
                }
                _ => continue,
            };
            self.symbol_fault(reference, problem, hint);
        }
    }

    /// HIP joins the kernel lists of MessagePack notes that agree, drops the others, and reads only one YAML note.
    fn metadata_notes(&mut self) {
        let files = &self.image.program.files;
        for id in [Note::YAML_METADATA, Note::METADATA] {
            let of_file = |file| notes_of(file).filter(|note| note.is(id)).map(move |note| (file, note));
            let notes: Vec<(&File, Note)> = files.iter().flat_map(of_file).collect();
            if notes.len() < 2 {
                continue;
            }
            let mut first = None;
            let mut with_printf = None;
            for (file, note) in &notes {
                let Some(Ok(metadata)) = Metadata::from_note(note) else { continue };
                let version = metadata.document().get("amdhsa.version").cloned();
                let prints = metadata.document().get("amdhsa.printf").is_some();
                let (earlier, reason, hint) = match (&first, with_printf) {
                    (Some((earlier, _)), _) if id == Note::YAML_METADATA => (
                        *earlier,
                        "it reads only one note of code object v2",
                        "describe all kernels in one block of metadata",
                    ),
                    (Some((earlier, wanted)), _) if version != *wanted => {
                        (*earlier, "their `amdhsa.version` differs", "give them the same one")
                    }
                    (_, Some(earlier)) if prints => {
                        (earlier, "only one note may have `amdhsa.printf`", "compile the sources that print together")
                    }
                    _ => {
                        first.get_or_insert((&file.name, version));
                        if prints {
                            with_printf.get_or_insert(&file.name);
                        }
                        continue;
                    }
                };
                if prints || metadata.kernels().next().is_some() {
                    let message =
                        format!("the metadata note of {earlier} hides the kernels of {} from HIP: {reason}", file.name);
                    self.fault(None, message, hint);
                }
            }
        }
    }

    /// Code object v1 and v2 state their version and target in notes, and the loader reads only the last note section.
    fn legacy_notes(&mut self, has_kernels: bool) {
        let program = self.image.program;
        let layout = self.image.layout;
        let last = layout.sections.iter().rfind(|section| section.header.kind == SectionKind::NOTE);
        let inputs = last.into_iter().flat_map(|section| &section.chunks).flat_map(|(_, chunk)| chunk.inputs());
        let visible: Vec<_> = inputs.flat_map(|input| notes(program.section(input).bytes()).flatten()).collect();
        let find = |id| visible.iter().find(|note| note.is(id));
        let exists = |id| program.files.iter().flat_map(notes_of).any(|note| note.is(id));
        if !has_kernels && !exists(Note::CODE_OBJECT_VERSION) && !exists(Note::ISA_VERSION) {
            let message = "the output has no kernels, and no notes that would let the loader take it for a code object";
            return self.found.push(Diagnostic::warning(message));
        }
        for (id, directive) in
            [(Note::CODE_OBJECT_VERSION, ".hsa_code_object_version"), (Note::ISA_VERSION, ".hsa_code_object_isa")]
        {
            match last {
                _ if find(id).is_some() => {}
                Some(last) if exists(id) => {
                    let message =
                        format!("{} hides the note of `{directive}` from the loader", quoted(&last.header.name));
                    self.fault(None, message, "put all notes in `.note`");
                }
                _ => {
                    let message =
                        format!("the loader refuses a code object v1 or v2 without the note of `{directive}`");
                    self.fault(None, message, "add that directive to the source");
                }
            }
        }
        if let Some(isa) = find(Note::ISA_VERSION) {
            self.isa_note(IsaNote::read(isa.descriptor));
        }
        let is_version_2_0 =
            find(Note::CODE_OBJECT_VERSION).is_some_and(|it| it.descriptor == [2, 0, 0, 0, 0, 0, 0, 0]);
        if is_version_2_0 && layout.table(Table::Relocations).is_some() {
            let message = "the loader refuses dynamic relocations in version 2.0".into();
            self.fault(None, message, "use `.hsa_code_object_version 2,1`");
        }
    }

    fn isa_note(&mut self, note: Option<IsaNote>) {
        let Some(note) = note else {
            return self.fault(None, "the ISA note is cut short".into(), "write it with `.hsa_code_object_isa`");
        };
        let IsaVersion { major, minor, stepping } = note.version;
        let [vendor, architecture] = [note.vendor, note.architecture].map(<[u8]>::escape_ascii);
        let written = format!("the ISA note {major},{minor},{stepping},\"{vendor}\",\"{architecture}\"");
        let stated = self.image.object.header.target().map(|id| id.processor);
        match note.loader_target() {
            None => {
                let hint = "v1 and v2 load with \"AMD\",\"AMDGPU\" up to gfx906, and on gfx90c; later processors need v3 or later";
                self.fault(None, format!("the loader does not know {written}"), hint);
            }
            Some(id) if let Some(stated) = stated.filter(|&stated| stated != id.processor) => {
                let message =
                    format!("the code is for {stated}, but {written} makes the loader run it on {}", id.processor);
                self.fault(None, message, "write `.hsa_code_object_isa` without arguments");
            }
            Some(_) => {}
        }
    }

    fn legacy_sections(&mut self) {
        let program = self.image.program;
        let layout = self.image.layout;
        if layout.shape != Shape::Segmented {
            return;
        }
        for output in layout.sections.iter() {
            let section = &output.header;
            // Notes and frame tables are read from the file.
            let is_needed =
                section.is_loaded() && section.kind != SectionKind::NOTE && !frames::is_frame_table(section);
            if is_needed && section.size() != 0 && segments::hsa_segment(section.flags).is_none() {
                let mut inputs = output.chunks.iter().flat_map(|(_, chunk)| chunk.inputs());
                let place =
                    inputs.find(|&input| program.section(input).size() != 0).map(|input| program.site(input, 0));
                let message = format!("the loader of code object v1 skips {}", quoted(&section.name));
                self.fault(place, message, "use `.hsatext` or an `.hsadata_*` section");
            }
        }
    }
}

fn notes_of<'f>(file: &'f File) -> impl Iterator<Item = Note<'f>> {
    file.object.notes().flatten()
}
