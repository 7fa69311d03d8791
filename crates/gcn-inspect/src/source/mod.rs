//! Turns a code object back into source.
//!
//! [`computed`] follows the addresses that code works out, for [`jump_tables`] and for the [`pins`] that hold what stays
//! a number. [`references`] finds everything that stands for an address and gives it a name. Each section is
//! then written out with its [`marks`] in between, so that the source stays right when its layout changes.

mod code;
mod computed;
mod data;
mod debug;
mod exact;
mod fixup;
mod held;
mod jump_tables;
mod lines;
mod marks;
mod names;
mod notes;
mod pins;
mod references;
mod remarks;
mod rigid;
mod sections;
mod symbols;

use crate::code_object::CodeObject;
use crate::code_object::resources::by_symbol;
use crate::error::Result;
use crate::text::{printable, put};
use computed::Computed;
use gcn_flow::{Address, Content, Cutter, Kinds, Piece, Reader};
use gcn_isa::{Dialect, Feature, Setting, Target, WaveSize};
use gcn_object::{CodeObjectVersion, Section, SectionId, SectionKind, Symbol, Triple};
use lines::Lines;
use marks::Marks;
use names::Names;
use references::References;
use remarks::Remarks;

/// Source that `gcn-as` and `gcn-ld` rebuild with no options.
#[derive(Clone, Debug, Default)]
pub struct RecoveredSource {
    pub text: Vec<u8>,
    /// What the source has lost.
    pub warnings: Vec<String>,
    pub instructions: u64,
    /// Those of the instructions that are written as `.long`.
    pub raw_instructions: u64,
}

impl CodeObject<'_> {
    pub fn recover_source(&self) -> Result<RecoveredSource> {
        let target = self.require_target()?;
        let cutter = Cutter::new(self, target);
        let kept = self.object.sections_with_ids().filter(|(_, section)| is_kept(self, section));
        let (mut computed, remarks) = self.analyse();
        let entries = jump_tables::read(self, &mut computed);
        let mut kept: Vec<_> =
            kept.map(|(id, _)| (id, jump_tables::cut_out(cutter.cut(id, false), &entries))).collect();
        for (_, pieces) in kept.iter_mut() {
            self.settle_conventions(pieces);
        }
        let mut names = Names::new(self);
        let pieces: Vec<_> = kept.iter().flat_map(|(_, pieces)| pieces).collect();
        let mut references = References::find(self, &mut names, &pieces, computed, &entries)?;
        let lines = Lines::read(self, &names);
        for place in debug::unit_range(self, lines.as_ref()).into_iter().flatten() {
            names.temporary(place);
        }

        // The notes of old objects name the target, and go first. Those of new ones are long, and go last.
        let is_legacy = self.version.is_some_and(CodeObjectVersion::is_legacy);
        kept.sort_by_key(|(id, _)| (self.object.section(*id).kind == SectionKind::NOTE) != is_legacy);
        let mut writer = Writer {
            owner: self,
            target,
            names: &names,
            marks: Marks::new(self, &names, &references, lines.as_ref()),
            lines: lines.as_ref(),
            remarks: &remarks,
            wave_size: target.processor().default_wave_size(),
            is_llvm_24: triple(self, target).is_amdgpu() || Dialect::usual(target.processor()) == Dialect::Llvm24,
            source: RecoveredSource {
                warnings: std::mem::take(&mut references.warnings),
                ..RecoveredSource::default()
            },
            references: &references,
        };
        writer.preamble();
        writer.declarations();
        writer.files();
        let headings = sections::Headings::new(self, &names);
        for (id, pieces) in &kept {
            writer.section(*id, &headings.directive(*id), pieces);
        }
        writer.pins();
        writer.debug_unit();
        writer.layout();
        writer.closing_symbols();
        Ok(RecoveredSource { text: gcn_asm::seal(&writer.source.text, self.threads), ..writer.source })
    }

    fn analyse(&self) -> (Computed, Remarks) {
        let functions = self.functions();
        let notes = self.metadata();
        let mut reader = Reader::new(self, &functions);
        let entries = by_symbol(&notes);
        let mut computed = Computed::default();
        let mut remarks = Remarks::default();
        for function in &functions {
            let body = reader.rough_body(function);
            remarks
                .add(&body, function.kernel.and_then(|it| entries.get(&*self.object.symbol(it.symbol).name).copied()));
            if body.has(Kinds::READS_PC) {
                computed::trace(self, &body, &mut computed);
            }
        }
        (computed, remarks)
    }
}

/// Not the tables that the assembler or the linker makes again, nor a linked file's debug information. The global
/// offset table is kept: a new one could have its slots in another order, or lack those whose uses were not found.
fn is_kept(owner: &CodeObject, section: &Section) -> bool {
    let is_from_linker = *section.name == *b".relro_padding"
        || matches!(
            section.kind,
            SectionKind::DYNSYM
                | SectionKind::DYNAMIC
                | SectionKind::HASH
                | SectionKind::GNU_HASH
                | SectionKind::STRTAB
                | SectionKind::RELA
                | SectionKind::REL
        );
    match section.kind {
        _ if section.is_derived() => false,
        SectionKind::LLVM_ADDRSIG => false,
        SectionKind::NOTE => true,
        _ => !owner.is_linked() || (section.is_loaded() && !is_from_linker),
    }
}

/// Where a symbol with a size ends, if that is in its section.
fn end_of(owner: &CodeObject, symbol: &Symbol) -> Option<Address> {
    if symbol.size == 0 {
        return None;
    }
    let place = owner.place_of(symbol)?;
    let offset = place.offset.checked_add(symbol.size).filter(|&end| end <= owner.object.section(place.section).size());
    Some(Address { offset: offset?, ..place })
}

/// An `amdgpu` triple selects LLVM 24's encodings and its header. Where only one of them is wanted, the header decides.
fn triple(owner: &CodeObject, target: Target) -> Triple {
    let header = owner.object.header;
    let is_llvm_24 = match target.processor().has(Feature::FixedXnack) {
        _ if !header.has_any_setting() => false,
        true => target.id.xnack == Setting::Unsupported,
        false => target.dialect == Dialect::Llvm24,
    };
    Triple::for_target(
        header.os_abi,
        Target { dialect: if is_llvm_24 { Dialect::Llvm24 } else { Dialect::Llvm22 }, ..target },
    )
}

struct Writer<'c> {
    owner: &'c CodeObject<'c>,
    target: Target,
    names: &'c Names<'c>,
    references: &'c References,
    remarks: &'c Remarks,
    lines: Option<&'c Lines>,
    marks: Marks,
    /// The size and the convention that the assembler assumes at this point.
    wave_size: WaveSize,
    is_llvm_24: bool,
    source: RecoveredSource,
}

/// Writes a line that starts with a tab.
macro_rules! statement {
    ($writer:expr, $($format:tt)*) => {
        $writer.statement(format_args!($($format)*))
    };
}
use statement;

impl Writer<'_> {
    fn statement(&mut self, text: std::fmt::Arguments) {
        put!(&mut self.source.text, "\t{text}\n");
    }

    fn blank_line(&mut self) {
        if !self.source.text.ends_with(b"\n\n") {
            self.source.text.push(b'\n');
        }
    }

    fn preamble(&mut self) {
        let object = &self.owner.object;
        let link = if self.owner.is_linked() { " && gcn-ld k.o -o k.co" } else { "" };
        put!(&mut self.source.text, "; Recovered by gcn-objdump. To rebuild: gcn-as k.s -o k.o{link}\n");
        let unloaded = object.sections.iter().filter(|it| !it.is_loaded() && !it.is_derived() && it.size() > 0);
        let dropped: Vec<_> = unloaded
            .filter(|it| !(is_kept(self.owner, it) || self.lines.is_some() && lines::is_generated(it)))
            .map(|it| printable(&it.name))
            .collect();
        if self.owner.is_linked() && !dropped.is_empty() {
            put!(&mut self.source.text, "; Left out, as the loader does not read them: {}\n", dropped.join(" "));
        }
        self.blank_line();
        self.source.text.extend(self.target_directives().bytes());
    }

    fn target_directives(&self) -> String {
        let version = self.owner.version.map(|it| format!("\t.amdhsa_code_object_version {}\n", it.number()));
        let target = triple(self.owner, self.target).name_with(self.target.id);
        format!("{}\t.amdgcn_target \"{target}\"\n", version.unwrap_or_default())
    }

    fn section(&mut self, id: SectionId, directive: &str, pieces: &[Piece]) {
        self.blank_line();
        if self.notes(id, directive) {
            return;
        }
        let section = self.owner.object.section(id);
        statement!(self, "{directive}");
        if section.alignment > 1 {
            statement!(self, ".p2align {}", section.alignment.ilog2());
        }
        self.marks.enter(id);
        let is_replaced = self.lines.is_some() && lines::is_generated(section);
        if is_replaced {
            self.write_marks(0, 0);
            statement!(self, "; After an edit, the assembler makes this section from `.file` and `.loc`.");
            statement!(self, ".if .gcn.edited == 0");
        }
        for piece in pieces {
            match piece.content {
                Content::Code(target) => self.code(piece, target),
                Content::Data => self.data(id, piece.range.clone()),
                Content::Launch(kernel) => self.launch(piece, kernel),
            }
        }
        if section.bytes().is_empty() {
            self.zeros(section.size());
        }
        self.write_marks(section.size(), u64::MAX);
        if is_replaced {
            statement!(self, ".endif");
        }
    }

    fn pins(&mut self) {
        if !self.references.pins.is_empty() {
            self.blank_line();
            statement!(self, "; The code computes addresses with plain numbers, which count on these distances.");
            for arguments in self.references.pins.values() {
                statement!(self, ".gcn_pin {arguments}");
            }
        }
    }
}
