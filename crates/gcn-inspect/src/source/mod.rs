//! Turns a code object back into source.
//!
//! [`references`] finds everything that stands for an address and gives it a name. Each section is then written out
//! with its [`marks`] in between, so that the source stays right when its layout changes.

mod code;
mod data;
mod exact;
mod fixup;
mod marks;
mod names;
mod notes;
mod references;
mod sections;
mod symbols;

use crate::code_object::CodeObject;
use crate::error::Result;
use crate::pieces::{Content, Cutter, Piece};
use crate::text::{printable, put};
use gcn_isa::{Target, WaveSize};
use gcn_object::{CodeObjectVersion, SectionId, SectionKind};
use marks::Marks;
use names::Names;
use references::References;

/// Source that `gcn-as` and `gcn-ld` rebuild with no options.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub text: Vec<u8>,
    /// The places that an edit could break.
    pub warnings: Vec<String>,
    pub instructions: u64,
    /// Those of the instructions that are written as `.long`.
    pub raw_instructions: u64,
}

impl CodeObject<'_> {
    pub fn recover_source(&self) -> Result<Source> {
        let target = self.require_target()?;
        let cutter = Cutter::new(self, target);
        let kept = self.object.sections_with_ids().filter(|(_, section)| sections::is_kept(self, section));
        let mut kept: Vec<_> = kept.map(|(id, _)| (id, cutter.cut(id, false))).collect();
        // The notes of old objects name the target, and go first. Those of new ones are long, and go last.
        let is_legacy = self.version.is_some_and(CodeObjectVersion::is_legacy);
        kept.sort_by_key(|(id, _)| (self.object.section(*id).kind == SectionKind::NOTE) != is_legacy);

        let mut names = Names::new(self);
        let mut references = References::find(self, &mut names, kept.iter().flat_map(|(_, pieces)| pieces))?;
        let mut writer = Writer {
            owner: self,
            target,
            names: &names,
            marks: Marks::new(self, &names, &references),
            wave_size: target.processor().default_wave_size(),
            source: Source { warnings: std::mem::take(&mut references.warnings), ..Source::default() },
            references: &references,
        };
        writer.preamble();
        writer.declarations();
        let headings = sections::Headings::new(self, &names);
        for (id, pieces) in &kept {
            writer.section(*id, &headings.directive(*id), pieces);
        }
        writer.layout();
        writer.closing_symbols();
        Ok(writer.source)
    }
}

struct Writer<'c> {
    owner: &'c CodeObject<'c>,
    target: Target,
    names: &'c Names<'c>,
    references: &'c References,
    marks: Marks,
    /// The size that the assembler assumes at this point.
    wave_size: WaveSize,
    source: Source,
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
        let dropped: Vec<_> =
            unloaded.filter(|it| !sections::is_kept(self.owner, it)).map(|it| printable(&it.name)).collect();
        if self.owner.is_linked() && !dropped.is_empty() {
            put!(&mut self.source.text, "; Left out, as the loader does not read them: {}\n", dropped.join(" "));
        }
        self.blank_line();
        self.source.text.extend(self.target_directives().bytes());
    }

    fn target_directives(&self) -> String {
        let version = self.owner.version.map(|it| format!("\t.amdhsa_code_object_version {}\n", it.number()));
        let triple = self.owner.object.header.os_abi.triple();
        format!("{}\t.amdgcn_target \"{triple}--{}\"\n", version.unwrap_or_default(), self.target.id)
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
    }
}
