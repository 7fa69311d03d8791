//! Notes as source. A directive is used only if assembling it gives the note back.

use super::names::quoted;
use super::{Writer, statement};
use crate::text::{printable, put};
use gcn_flow::Address;
use gcn_hsa::{IsaNote, NoteKind, metadata};
use gcn_object::{Note, Object, OsAbi, SectionId, SectionKind};

impl Writer<'_> {
    /// Writes a section if it is the one that the note directives fill. `directive` opens it.
    pub(super) fn notes(&mut self, id: SectionId, directive: &str) -> bool {
        let section = self.owner.object.section(id);
        let notes: Vec<_> = gcn_object::notes(section.bytes()).flatten().collect();
        let mut records = Vec::new();
        for note in notes.iter() {
            note.append_to(&mut records);
        }
        self.marks.enter(id);
        let is_plain = self.marks.peek().is_none()
            && self.references.fixups.range(Address::new(id, 0)..Address::new(id, records.len())).next().is_none();
        if section.kind != SectionKind::NOTE || *section.name != *b".note" || records != section.bytes() || !is_plain {
            return false;
        }
        for (index, note) in notes.iter().enumerate() {
            match self.note_directive(note) {
                Some(text) => self.source.text.extend(text.as_bytes()),
                None if index == 0 => self.raw_note(note, directive),
                // A note directive may have given the section other flags.
                None => self.raw_note(note, ".section .note"),
            }
        }
        true
    }

    /// The directive for a note, if assembling it gives exactly that note.
    fn note_directive(&self, note: &Note) -> Option<String> {
        let directive = directive_for(note, self.owner.object.header.os_abi)?;
        let text = self.target_directives() + &directive;
        let source = gcn_asm::Source { name: "", text: text.as_bytes() };
        let file = gcn_asm::assemble(source, &Default::default(), &mut gcn_asm::NoIncludes).object?;
        let mut record = Vec::new();
        note.append_to(&mut record);
        (Object::parse(&file).ok()?.section_named(".note")?.bytes() == record).then_some(directive)
    }

    fn raw_note(&mut self, note: &Note, section_directive: &str) {
        statement!(self, "; No directive gives exactly this note: {}, type {}.", printable(note.name), note.kind);
        if let Ok(Some(value)) = crate::code_object::notes::decode(note) {
            for line in metadata::to_yaml(&value).lines() {
                put!(&mut self.source.text, "\t; {line}\n");
            }
        }
        statement!(self, "{section_directive}\n\t.p2align 2");
        let mut record = Vec::new();
        note.append_to(&mut record);
        for row in record.chunks(32) {
            self.numbers(row);
        }
    }
}

fn directive_for(note: &Note, os_abi: OsAbi) -> Option<String> {
    let contents = note.descriptor;
    let words = contents.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    let block = |name: &str| {
        let yaml = metadata::to_yaml(metadata::Metadata::from_note(note)?.ok()?.document());
        Some(format!("\t.{name}\n{yaml}\t.end_{name}\n"))
    };
    let line = |name: &str, arguments: Vec<String>| Some(format!("\t.{name} {}\n", arguments.join(", ")));
    match NoteKind::identify(note.name, note.kind)? {
        NoteKind::CodeObjectVersion => line("hsa_code_object_version", words.map(|it| it.to_string()).collect()),
        NoteKind::Isa => {
            let IsaNote { version, vendor, architecture } = IsaNote::read(contents)?;
            let numbers = [version.major, version.minor, version.stepping].map(|it| it.to_string());
            line("hsa_code_object_isa", numbers.into_iter().chain([vendor, architecture].map(quoted)).collect())
        }
        NoteKind::IsaName => line("amd_amdgpu_isa", vec![quoted(contents)]),
        NoteKind::LegacyMetadata => block("amd_amdgpu_hsa_metadata"),
        NoteKind::Metadata => block(if os_abi == OsAbi::Pal { "amdgpu_pal_metadata" } else { "amdgpu_metadata" }),
        NoteKind::PalRegisters => line("amd_amdgpu_pal_metadata", words.map(|it| format!("{it:#x}")).collect()),
        NoteKind::Hsail => None,
    }
}
