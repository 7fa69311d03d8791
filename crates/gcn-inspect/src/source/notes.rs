//! Notes as source. A directive is used only if assembling it gives the note back.

use super::names::quoted;
use super::{Writer, statement};
use crate::code_object::Place;
use crate::text::{printable, put};
use gcn_hsa::metadata::{self, PalMetadata};
use gcn_hsa::{IsaNote, NoteKind};
use gcn_object::{Note, OsAbi, SectionId, SectionKind};

impl Writer<'_> {
    /// Writes a section if it is the one that the note directives fill. `directive` opens it.
    pub(super) fn notes(&mut self, id: SectionId, directive: &str) -> bool {
        let section = self.owner.object.section(id);
        let notes: Vec<_> = gcn_object::notes(section.bytes()).flatten().collect();
        let mut records = Vec::new();
        notes.iter().for_each(|note| note.append_to(&mut records));
        self.marks.enter(id);
        let is_plain = self.marks.peek().is_none()
            && self.references.fixups.range(Place::new(id, 0)..Place::new(id, records.len())).next().is_none();
        if section.kind != SectionKind::NOTE || *section.name != *b".note" || records != section.bytes() || !is_plain {
            return false;
        }
        for note in &notes {
            match self.note_directive(note) {
                Some(text) => self.source.text.extend(text.as_bytes()),
                None => self.raw_note(note, directive),
            }
        }
        true
    }

    fn note_directive(&self, note: &Note) -> Option<String> {
        let contents = note.descriptor;
        let words: Vec<_> = contents.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let block = |name: &str, yaml: &str| format!("\t.{name}\n{yaml}\t.end_{name}\n");
        let (text, rebuilt) = match NoteKind::identify(note.name, note.kind)? {
            NoteKind::CodeObjectVersion => {
                let [major, minor] = *words.first_chunk()?;
                (
                    format!("\t.hsa_code_object_version {major}, {minor}\n"),
                    gcn_hsa::Note::code_object_version(major, minor),
                )
            }
            NoteKind::Isa => {
                let isa = IsaNote::read(contents)?;
                let (it, [vendor, architecture]) = (isa.version, [isa.vendor, isa.architecture].map(quoted));
                let arguments = format!("{}, {}, {}, {vendor}, {architecture}", it.major, it.minor, it.stepping);
                (
                    format!("\t.hsa_code_object_isa {arguments}\n"),
                    isa.to_note(self.target.id, self.owner.legacy_version())?,
                )
            }
            NoteKind::IsaName => {
                (format!("\t.amd_amdgpu_isa {}\n", quoted(contents)), gcn_hsa::Note::isa_name(contents))
            }
            NoteKind::LegacyMetadata => {
                let yaml = metadata::to_yaml(&metadata::parse_legacy(contents).ok()?);
                (block("amd_amdgpu_hsa_metadata", &yaml), metadata::assemble_legacy(yaml.as_bytes()).ok()?)
            }
            NoteKind::Metadata if self.owner.object.header.os_abi == OsAbi::Pal => {
                let (yaml, mut pal) = (metadata::to_yaml(&metadata::decode(contents).ok()?), PalMetadata::default());
                pal.set_document(yaml.as_bytes()).ok()?;
                (block("amdgpu_pal_metadata", &yaml), pal.notes().pop()?)
            }
            NoteKind::Metadata => {
                let yaml = metadata::to_yaml(&metadata::decode(contents).ok()?);
                (block("amdgpu_metadata", &yaml), metadata::assemble(yaml.as_bytes()).ok()?)
            }
            NoteKind::PalRegisters => {
                let mut pal = PalMetadata::default();
                words.as_chunks().0.iter().for_each(|&[register, value]| pal.add_register(register, value));
                let numbers: Vec<_> = words.iter().map(|word| format!("{word:#x}")).collect();
                (format!("\t.amd_amdgpu_pal_metadata {}\n", numbers.join(", ")), pal.notes().pop()?)
            }
            NoteKind::Hsail => return None,
        };
        (rebuilt.contents == contents).then_some(text)
    }

    fn raw_note(&mut self, note: &Note, section_directive: &str) {
        statement!(self, "; No directive gives exactly this note: {}, type {}.", printable(note.name), note.kind);
        if let Ok(Some(value)) = crate::notes::decode(note) {
            metadata::to_yaml(&value).lines().for_each(|line| put!(&mut self.source.text, "\t; {line}\n"));
        }
        statement!(self, "{section_directive}\n\t.p2align 2");
        let mut record = Vec::new();
        note.append_to(&mut record);
        record.chunks(32).for_each(|row| self.numbers(row));
    }
}
