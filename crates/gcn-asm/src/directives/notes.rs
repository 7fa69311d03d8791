//! The directives that write notes.

use super::whole;
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Name};
use crate::input::Place;
use crate::report::from_hsa;
use gcn_hsa::metadata::{self, MetadataError};
use gcn_hsa::{IsaNote, Note};
use gcn_isa::{IsaVersion, Problem};
use gcn_object::{CodeObjectVersion, OsAbi, SectionFlags, legacy_target};

/// The text of a metadata block, and where each of its lines starts there and in the source.
struct Yaml {
    text: Vec<u8>,
    lines: Vec<(usize, Place)>,
    opening: Place,
}

impl Assembler<'_> {
    pub fn add_note(&mut self, note: &Note, line: &Cursor) -> Result {
        let id = self.program.sections.standard(b".note");
        if self.facts.os_abi() == OsAbi::Hsa {
            self.program.sections[id].flags |= SectionFlags::ALLOC;
        }
        self.in_section(id, |asm| {
            asm.pad_with_zeros(4, whole(line))?;
            asm.emit(&note.to_bytes(), whole(line))
        })
    }

    fn version_number(&mut self, line: &mut Cursor) -> Result<u32> {
        self.program.constant_in(line, "the number", 0..=u32::MAX)
    }

    pub(super) fn legacy_version_note(&mut self, line: &mut Cursor) -> Result {
        let major = self.version_number(line)?;
        line.expect(b',')?;
        let minor = self.version_number(line)?;
        if major == 1 {
            self.facts.choose_legacy(CodeObjectVersion::V1);
        }
        self.require_legacy(line)?;
        self.add_note(&Note::code_object_version(major, minor), line)
    }

    /// `.hsa_code_object_isa [MAJOR, MINOR, STEPPING, "VENDOR", "ARCHITECTURE"]`
    pub(super) fn isa_note(&mut self, line: &mut Cursor) -> Result {
        self.require_legacy(line)?;
        let note = if line.at_end() { IsaNote::of(self.target(line)?.id) } else { self.stated_isa(line)? };
        let note = note.to_note(self.target(line)?.id, self.facts.version().into());
        self.add_note(&note.ok_or_else(|| Problem::new(whole(line), "a name is too long for the note"))?, line)
    }

    fn stated_isa<'l>(&mut self, line: &mut Cursor<'l>) -> Result<IsaNote<'l>> {
        let start = line.start();
        let mut number = || self.version_number(line).and_then(|number| line.expect(b',').map(|()| number));
        let version = IsaVersion { major: number()?, minor: number()?, stepping: number()? };
        let numbers = Name { text: b"", span: start..line.at - 1 };
        let vendor = line.quoted()?.text;
        line.expect(b',')?;
        let architecture = line.quoted()?.text;
        if self.program.target.is_none() {
            let unknown = numbers.problem("no processor has this version").with_hint("name one with `--mcpu`");
            let id = legacy_target(version).ok_or_else(|| self.fatal(unknown))?;
            self.agree_on_target(id, &numbers)?;
        }
        Ok(IsaNote { version, vendor, architecture })
    }

    /// `.amd_amdgpu_isa "TRIPLE-PROCESSOR"`
    pub(super) fn isa_name_note(&mut self, line: &mut Cursor) -> Result {
        let text = line.clone().string()?;
        let name = line.quoted()?;
        // The note is only text, so it names the target where nothing else has, and is otherwise kept as it is.
        if self.program.target.is_none() {
            let id = self.agree_on_triple(&name)?;
            let digits = id.strip_prefix("gfx90").and_then(|stepping| stepping.parse().ok());
            let odd_twin = digits.and_then(|stepping| legacy_target(IsaVersion { major: 9, minor: 0, stepping }));
            let id = odd_twin.map_or_else(|| id.parse(), Ok).map_err(|error| name.problem(error.to_string()))?;
            self.agree_on_target(id, &name)?;
        }
        self.require_legacy(line)?;
        self.add_note(&Note::isa_name(&text), line)
    }

    fn yaml(&mut self, opening: &mut Cursor, closer: &str) -> Result<Yaml> {
        let mut yaml = Yaml { text: Vec::new(), lines: Vec::new(), opening: self.input.place(whole(opening)) };
        self.block(opening, closer, |asm, line| {
            yaml.lines.push((yaml.text.len(), asm.input.place(0..0)));
            yaml.text.extend(line.text);
            yaml.text.push(b'\n');
            line.rest();
            Ok(())
        })?;
        Ok(yaml)
    }

    fn report_metadata(&mut self, yaml: &Yaml, errors: Vec<MetadataError>) {
        for MetadataError { offset, error } in errors {
            let line = yaml.lines[..yaml.lines.partition_point(|&(start, _)| start <= offset)].last();
            let place = line.map_or(yaml.opening, |&(start, place)| {
                let rest = yaml.text.get(offset..).unwrap_or_default();
                let length = rest.iter().take_while(|byte| !b":,]}\n".contains(byte)).count();
                place.narrowed(offset - start..offset - start + length)
            });
            self.report_at(place, from_hsa(error, 0..0));
        }
    }

    fn metadata_note(&mut self, line: &mut Cursor, closer: &str, format: metadata::Format) -> Result {
        let yaml = self.yaml(line, closer)?;
        let target = self.program.target.map(|target| gcn_isa::Target { dialect: self.dialect(), ..target });
        match metadata::read(&yaml.text, format, target) {
            Ok(reading) => self.add_note(&reading.metadata.to_note(), line)?,
            Err(errors) => self.report_metadata(&yaml, errors),
        }
        Ok(())
    }

    pub(super) fn metadata(&mut self, line: &mut Cursor) -> Result {
        self.require_modern(line)?;
        self.metadata_note(line, ".end_amdgpu_metadata", metadata::Format::Modern)
    }

    pub(super) fn legacy_metadata(&mut self, line: &mut Cursor, closer: &str) -> Result {
        self.require_legacy(line)?;
        self.metadata_note(line, closer, metadata::Format::Legacy)
    }

    pub(super) fn pal_metadata(&mut self, line: &mut Cursor) -> Result {
        self.require_pal(line)?;
        let yaml = self.yaml(line, ".end_amdgpu_pal_metadata")?;
        if let Err(error) = self.facts.pal.set_document(&yaml.text) {
            self.report_metadata(&yaml, vec![error]);
        }
        Ok(())
    }

    /// `.amd_amdgpu_pal_metadata REGISTER, VALUE, ...`
    pub(super) fn pal_registers(&mut self, line: &mut Cursor) -> Result {
        self.require_pal(line)?;
        line.list(|line| {
            let register = self.program.constant_in(line, "the register", 0..=u32::MAX)?;
            line.expect(b',')?;
            let value = self.program.constant_in(line, "the value", i64::from(i32::MIN)..=i64::from(u32::MAX))?;
            self.facts.pal.add_register(register, value as u32);
            Ok(())
        })
    }
}
