//! The directives that write notes. Metadata stays a document until the end, since kernels may still change it.

use crate::place::{Place, Span};
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Filler, GapKind, Sections};
use crate::text::{Cursor, Name};
use gcn_check::RuleName;
use gcn_hsa::metadata::{self, Flaw, Format, Metadata, MetadataError, PalMetadata};
use gcn_hsa::{IsaNote, Note};
use gcn_isa::IsaVersion;
use gcn_object::{CodeObjectVersion, OsAbi, SectionFlags, SectionId, legacy_target};
use std::ops::Range;

/// A metadata note that has its place, but not yet its bytes.
pub(crate) struct Document {
    metadata: Metadata,
    is_changed: bool,
    /// Its text and closing directive in the listing.
    pub listed: Range<usize>,
    section: SectionId,
    /// Among the section's late bytes.
    index: usize,
}

impl Document {
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    pub fn change(&mut self) -> &mut Metadata {
        self.is_changed = true;
        &mut self.metadata
    }

    /// The lines to stand for [`Document::listed`], if those of the source will not do.
    pub fn listing(&self) -> Option<String> {
        if !self.is_changed {
            return None;
        }
        Some(match self.metadata.format() {
            Format::Modern => metadata::to_yaml(self.metadata.document()) + "\t.end_amdgpu_metadata\n",
            Format::Legacy => format!(
                "{}\t.end_amd_amdgpu_hsa_metadata\n",
                String::from_utf8_lossy(&self.metadata.to_note().contents)
            ),
        })
    }
}

#[derive(Default)]
pub(crate) struct Notes {
    has_version: bool,
    has_isa: bool,
    pub documents: Vec<Document>,
    pal: PalMetadata,
}

/// The text of a metadata block, and where each of its lines starts there and in the source.
struct Yaml {
    text: Vec<u8>,
    lines: Vec<(usize, Place)>,
    opening: Place,
}

impl Yaml {
    fn read(reader: &mut Reader, opening: &Cursor, closer: &str) -> Result<Yaml> {
        let mut yaml = Yaml { text: Vec::new(), lines: Vec::new(), opening: reader.input.place(opening.whole()) };
        reader.block(opening, closer, |input, line| {
            yaml.lines.push((yaml.text.len(), input.place(0..0)));
            yaml.text.extend_from_slice(line.text);
            yaml.text.push(b'\n');
            line.at = line.text.len();
            Ok(())
        })?;
        Ok(yaml)
    }

    fn locate(&self, MetadataError { offset, error }: MetadataError) -> (Place, Problem) {
        let line = self.lines[..self.lines.partition_point(|&(start, _)| start <= offset)].last();
        let place = line.map_or(self.opening, |&(start, place)| {
            let rest = self.text.get(offset..).unwrap_or_default();
            let length = rest.iter().take_while(|byte| !b":,]}\n".contains(byte)).count();
            place.narrowed(offset - start..offset - start + length)
        });
        (place, Problem::from_hsa(error, 0..0))
    }

    fn report(&self, reader: &mut Reader, error: MetadataError) {
        let (place, problem) = self.locate(error);
        reader.report_at(place, problem);
    }
}

/// Runs `write` at the next boundary of `.note`.
fn in_notes<T>(program: &mut Program, span: Span, write: impl FnOnce(&mut Sections) -> Result<T>) -> Result<T> {
    let id = program.sections.standard(b".note");
    if program.target.os_abi() == OsAbi::Hsa {
        program.sections[id].flags |= SectionFlags::ALLOC;
    }
    program.sections.within(id, |sections| sections.pad_with_zeros(4, span).and_then(|()| write(sections)))
}

fn add_note(program: &mut Program, note: &Note, span: Span) -> Result {
    in_notes(program, span.clone(), |sections| sections.emit(&note.to_bytes(), span))
}

fn version_number(program: &mut Program, line: &mut Cursor) -> Result<u32> {
    program.constant_in(line, "the number", 0..=u32::MAX)
}

fn stated_isa<'l>(program: &mut Program, line: &mut Cursor<'l>) -> Result<IsaNote<'l>> {
    let start = line.start();
    let mut number = || version_number(program, line).and_then(|number| line.expect(b',').map(|()| number));
    let version = IsaVersion { major: number()?, minor: number()?, stepping: number()? };
    let numbers = Name { text: b"", span: start..line.at - 1 };
    let vendor = line.quoted()?.text;
    line.expect(b',')?;
    let architecture = line.quoted()?.text;
    if !program.target.has_processor() {
        let unknown = numbers.problem("no processor has this version").with_hint("name one with `--mcpu`");
        program.target.agree_on_target(legacy_target(version).ok_or(unknown.fatal())?, &numbers)?;
    }
    Ok(IsaNote { version, vendor, architecture })
}

/// `.amd_amdgpu_isa "TRIPLE-PROCESSOR"`
pub(crate) fn isa_name_note(program: &mut Program, line: &mut Cursor) -> Result {
    let text = line.clone().string()?;
    let name = line.quoted()?;
    // The note is only text, so it names the target where nothing else has, and is otherwise kept as it is.
    if !program.target.has_processor() {
        let id = program.target.agree_on_triple(&name)?;
        let digits = id.strip_prefix("gfx90").and_then(|stepping| stepping.parse().ok());
        let odd_twin = digits.and_then(|stepping| legacy_target(IsaVersion { major: 9, minor: 0, stepping }));
        let id = odd_twin.map_or_else(|| id.parse(), Ok).map_err(|error| name.problem(error.to_string()))?;
        program.target.agree_on_target(id, &name)?;
    }
    program.target.require_legacy(line)?;
    add_note(program, &Note::isa_name(&text), line.whole())
}

impl Notes {
    pub fn read_version(&mut self, program: &mut Program, line: &mut Cursor) -> Result {
        self.has_version = true;
        let major = version_number(program, line)?;
        line.expect(b',')?;
        let minor = version_number(program, line)?;
        if major == 1 {
            program.target.choose_legacy(CodeObjectVersion::V1);
        }
        program.target.require_legacy(line)?;
        add_note(program, &Note::code_object_version(major, minor), line.whole())
    }

    /// `.hsa_code_object_isa [MAJOR, MINOR, STEPPING, "VENDOR", "ARCHITECTURE"]`
    pub fn read_isa(&mut self, program: &mut Program, line: &mut Cursor) -> Result {
        self.has_isa = true;
        program.target.require_legacy(line)?;
        let note =
            if line.at_end() { IsaNote::of(program.target.require(line)?.id) } else { stated_isa(program, line)? };
        let note = note.to_note(program.target.require(line)?.id, program.target.version().into());
        add_note(
            program,
            &note.ok_or_else(|| Problem::new(line.whole(), "a name is too long for the note"))?,
            line.whole(),
        )
    }

    /// Adds the notes that code object v2 needs, unless the source has them.
    pub fn complete_legacy(&mut self, program: &mut Program, reader: &mut Reader) -> Result {
        if !self.has_version {
            reader.list_statement(b".hsa_code_object_version 2, 1");
            self.read_version(program, &mut Cursor::new(b"2, 1"))?;
        }
        if !self.has_isa {
            reader.list_statement(b".hsa_code_object_isa");
            self.read_isa(program, &mut Cursor::new(b""))?;
        }
        Ok(())
    }

    /// Reads a block of the HSA runtime's metadata, up to `closer`.
    pub fn read_metadata(&mut self, program: &mut Program, reader: &mut Reader, line: &Cursor, closer: &str) -> Result {
        let format = if closer == ".end_amdgpu_metadata" { Format::Modern } else { Format::Legacy };
        match format {
            Format::Modern => program.target.require_modern(line)?,
            Format::Legacy => program.target.require_legacy(line)?,
        }
        let start = reader.listed();
        let yaml = Yaml::read(reader, line, closer)?;
        match metadata::read(&yaml.text, format, program.target.get()) {
            Ok(reading) => {
                for (flaw, error) in reading.flaws {
                    let (place, problem) = yaml.locate(error);
                    reader.flag(rule_of(flaw), place, problem);
                }
                self.add_document(program, reading.metadata, yaml.opening, start..reader.listed())?;
            }
            Err(errors) => {
                for error in errors {
                    yaml.report(reader, error);
                }
            }
        }
        Ok(())
    }

    pub fn add_document(
        &mut self,
        program: &mut Program,
        metadata: Metadata,
        place: Place,
        listed: Range<usize>,
    ) -> Result {
        let (section, index) = in_notes(program, 0..0, |sections| {
            let index = sections.current().late_bytes.len();
            sections.current().late_bytes.push(Vec::new());
            Ok((sections.add_gap(GapKind::Late(index), Filler::ZEROS, place).point.section, index))
        })?;
        self.documents.push(Document { metadata, is_changed: false, listed, section, index });
        Ok(())
    }

    pub fn read_pal_metadata(&mut self, program: &mut Program, reader: &mut Reader, line: &Cursor) -> Result {
        program.target.require_pal(line)?;
        let yaml = Yaml::read(reader, line, ".end_amdgpu_pal_metadata")?;
        if let Err(error) = self.pal.set_document(&yaml.text) {
            yaml.report(reader, error);
        }
        Ok(())
    }

    /// `.amd_amdgpu_pal_metadata REGISTER, VALUE, ...`
    pub fn read_pal_registers(&mut self, program: &mut Program, line: &mut Cursor) -> Result {
        program.target.require_pal(line)?;
        line.list(|line| {
            let register = program.constant_in(line, "the register", 0..=u32::MAX)?;
            line.expect(b',')?;
            let value = program.constant_in(line, "the value", i64::from(i32::MIN)..=i64::from(u32::MAX))?;
            self.pal.add_register(register, value as u32);
            Ok(())
        })
    }

    /// Adds the notes that the directives of the whole source add up to.
    pub fn close(&self, program: &mut Program) -> Result {
        self.pal.notes().iter().try_for_each(|note| add_note(program, note, 0..0))
    }

    /// Gives each document its bytes.
    pub fn write(&self, sections: &mut Sections) {
        for Document { metadata, section, index, .. } in &self.documents {
            sections[*section].late_bytes[*index] = metadata.to_note().to_bytes();
        }
    }
}

fn rule_of(flaw: Flaw) -> RuleName {
    match flaw {
        Flaw::DuplicateKey => RuleName::DUPLICATE_KEY,
        Flaw::MisspelledKey => RuleName::MISSPELLED_KEY,
        Flaw::OtherTarget => RuleName::METADATA_TARGET,
        Flaw::HardwareLimit => RuleName::HARDWARE_LIMIT,
    }
}
