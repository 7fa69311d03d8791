//! From the program that has been read to the object.

mod fixups;
mod layout;
mod symbol_table;

pub(crate) use fixups::{Referent, Relocation, check_fit};
pub(crate) use layout::leb128;

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::report::no_target;
use crate::sections::{Point, Section, Sections};
use crate::symbols::Meaning;
use crate::{Assembly, Review, SourceMap};
use gcn_isa::Problem;
use gcn_object::{CodeObjectVersion, Contents, Header, Object, SectionFlags, SectionId, SectionKind, SymbolKind};

/// The final bytes of each section, and the relocations that go with them.
#[derive(Default)]
pub(crate) struct Image {
    pub contents: Vec<Vec<u8>>,
    pub relocations: Vec<Relocation>,
}

impl<'a> Assembler<'a> {
    pub fn finish(mut self, review: Option<Review>) -> Assembly {
        let object = self.object();
        if let (Some(object), Some(review), Some(records), Some(target)) =
            (&object, review, &self.records, self.program.target)
        {
            for finding in review(object, &SourceMap::new(&self.input, records, &self.program.sections, target)) {
                self.add_diagnostic(finding);
            }
        }
        let listing = match (self.listing.take(), &object) {
            (Some(listing), Some(object)) => listing.with_encodings(&self.program.sections, object),
            (Some(listing), None) => listing.into_text(),
            (None, _) => Vec::new(),
        };
        let bytes = object.filter(|_| self.reports.errors == 0).and_then(|object| {
            object.write().map_err(|error| self.report_unplaced(Problem::new(0..0, error.to_string()))).ok()
        });
        Assembly { object: bytes, diagnostics: self.reports.diagnostics, printed: self.printed, listing }
    }

    /// `None` after reporting errors. Each step is taken even after errors, so that one run shows them all.
    fn object(&mut self) -> Option<Object<'a>> {
        if self.reports.stopped {
            return None;
        }
        let Some(target) = self.program.target else {
            self.report_unplaced(no_target(0..0));
            return None;
        };
        for note in self.facts.pal.notes() {
            self.add_note(&note, &Cursor::new(b"")).map_err(|problem| self.report_unplaced(problem)).ok()?;
        }
        self.define_section_names();
        self.lay_out()?;
        let mut image = Image { contents: self.join_sections(), relocations: Vec::new() };
        for kernel in std::mem::take(&mut self.kernels) {
            if let Some(bytes) = self.kernel_bytes(&kernel) {
                let offset = self.program.sections.offset(kernel.point) as usize;
                image.contents[kernel.point.section.index()][offset..][..bytes.len()].copy_from_slice(&bytes);
            }
        }
        self.apply_fixups(&mut image);
        self.write_debug_sections(&mut image);

        let mut object = Object::new(Header::in_dialect(
            self.facts.os_abi(),
            self.facts.version(),
            gcn_isa::Target { dialect: self.dialect(), ..target },
        ));
        object.sections = self.program.sections.ids().map(|id| self.section_header(id)).collect();
        self.add_symbols_and_relocations(&mut object, &mut image);
        for (section, bytes) in object.sections.iter_mut().zip(image.contents) {
            if section.kind != SectionKind::NOBITS {
                section.contents = Contents::Bytes(bytes.into());
            }
        }
        (self.reports.errors == 0).then_some(object)
    }

    /// A section's name that is no symbol's stands for the start of the section.
    fn define_section_names(&mut self) {
        for section in self.program.sections.ids() {
            let Some(id) = self.program.symbols.find(self.program.sections[section].key.name) else { continue };
            let entry = &mut self.program.symbols[id];
            if !entry.is_defined() && entry.binding.is_none() {
                entry.meaning = Meaning::Label(Point { section, gaps: 0, bytes: 0 });
                (entry.kind, entry.listed) = (SymbolKind::SECTION, false);
            }
        }
    }

    fn section_header(&mut self, id: SectionId) -> gcn_object::Section<'a> {
        let sections = &self.program.sections;
        let &Section { key, kind, flags, entry_size, alignment, linked_to, .. } = &sections[id];
        let mut header = gcn_object::Section::new(key.name, kind, flags);
        if self.facts.version() == CodeObjectVersion::V1 {
            if id == Sections::TEXT {
                header = gcn_object::Section::hsa(b".hsatext").unwrap_or(header);
            } else if kind == SectionKind::NOTE {
                header.flags -= SectionFlags::ALLOC;
            }
        }
        (header.entry_size, header.alignment) = (entry_size, alignment);
        header.contents = Contents::Zeros(sections[id].size());
        if let Some((symbol, place)) = linked_to {
            header.link = self.program.point_of(symbol).map(|point| point.section);
            if header.link.is_none() {
                self.report_at(place, Problem::new(0..0, "a section can be linked only to a label"));
            }
        }
        header
    }
}
