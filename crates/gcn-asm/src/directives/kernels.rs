//! `.amdhsa_kernel` and `.amd_kernel_code_t`. Their values may refer forward, so their bytes are made at the end.

use super::whole;
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Name, show};
use crate::expression::Stage;
use crate::input::Place;
use crate::report::from_hsa;
use crate::sections::{Field, Filler, Fixup, Point};
use crate::source_map::Record;
use crate::symbols::Meaning;
use gcn_hsa::{Descriptor, DescriptorBuilder, DescriptorField, KernelCode, KernelCodeField};
use gcn_isa::{Problem, Target, Value};
use gcn_object::{RelocationKind, Visibility};

struct Setting<F: 'static> {
    field: &'static F,
    value: Value,
    place: Place,
}

enum Settings {
    Descriptor(Vec<Setting<DescriptorField>>),
    KernelCode(Vec<Setting<KernelCodeField>>),
}

pub(crate) struct Kernel {
    pub point: Point,
    target: Target,
    settings: Settings,
    opening: Place,
}

impl Assembler<'_> {
    /// Calls `read` until it has taken each line up to `closer`. Returns whether all went well; errors are then `opening`'s again.
    pub(super) fn block(
        &mut self,
        opening: &mut Cursor,
        closer: &str,
        mut read: impl FnMut(&mut Self, &mut Cursor) -> Result,
    ) -> Result<bool> {
        let (origin, mut scratch, mut is_sound) = (self.input.origin, Vec::new(), true);
        while let Some(text) = self.input.next_line_of_block(&mut scratch) {
            self.list(text);
            let mut line = Cursor::new(text);
            let is_last = line.word().text.eq_ignore_ascii_case(closer.as_bytes());
            let outcome = if is_last { line.expect_end() } else { self.items(text, &mut read) };
            if let Err(problem) = outcome {
                self.report(problem, text);
                is_sound = false;
            }
            if is_last {
                self.input.origin = origin;
                return Ok(is_sound);
            }
        }
        Err(self.unclosed(origin, opening, closer))
    }

    /// A statement among the fields most likely means that the block has not been closed.
    fn intruder(&mut self, name: &Name, closer: &str) -> Problem {
        let problem = name.problem(format!("expected a field or `{closer}`, found `{name}`"));
        self.fatal(problem.with_hint("the block holds only fields; compute their values before it, with `.set`"))
    }

    fn items(&mut self, text: &[u8], read: &mut impl FnMut(&mut Self, &mut Cursor) -> Result) -> Result {
        let mut line = Cursor::new(text);
        while !line.at_end() {
            read(self, &mut line)?;
        }
        Ok(())
    }

    /// Reads the value of the field whose name is at `start`.
    fn setting<F>(&mut self, field: &'static F, start: usize, line: &mut Cursor) -> Result<Setting<F>> {
        let value = self.program.expression(line)?;
        Ok(Setting { field, value, place: self.input.place(line.since(start)) })
    }

    /// Reserves the bytes of a block, which get their values if the block `is_sound`.
    fn add_kernel(&mut self, settings: Settings, is_sound: bool, line: &Cursor) -> Result {
        let size = if matches!(settings, Settings::Descriptor(_)) { Descriptor::SIZE } else { KernelCode::SIZE };
        let (point, target) = (self.program.sections.here(), self.target(line)?);
        self.require_bytes(whole(line))?;
        self.emit_filler(Filler::ZEROS, size as u64, whole(line))?;
        if is_sound {
            let opening = self.input.place(whole(line));
            self.records.iter_mut().for_each(|records| records.push(Record { point, place: opening }));
            self.kernels.push(Kernel { point, target, settings, opening });
        }
        Ok(())
    }

    pub(super) fn kernel_descriptor(&mut self, line: &mut Cursor) -> Result {
        self.require_modern(line)?;
        let (processor, mut settings) = (self.target(line)?.processor(), Vec::new());
        let is_sound = self.block(line, ".end_amdhsa_kernel", |asm, line| {
            let name = line.name("a field such as `.amdhsa_next_free_vgpr`")?;
            if super::find(name.text).is_some() || asm.macros.find(name.text).is_some() {
                return Err(asm.intruder(&name, ".end_amdhsa_kernel"));
            }
            let field = DescriptorField::find(&show(name.text), processor)
                .map_err(|error| from_hsa(error, name.span.clone()))?;
            settings.push(asm.setting(field, name.span.start, line)?);
            Ok(())
        })?;
        let name = line.name("the name of the kernel")?;
        let point = self.program.sections.here();
        self.add_kernel(Settings::Descriptor(settings), is_sound, line)?;

        let descriptor = self.program.symbols.intern(&[&name.unescaped(), &b".kd"[..]].concat());
        let code = self.program.symbols.intern(&name.unescaped());
        self.define_storage(descriptor, &name, Meaning::Label(point), Descriptor::SIZE as u64)?;
        let symbols = &mut self.program.symbols;
        symbols[descriptor].binding = Some(symbols[code].effective_binding());
        symbols[descriptor].visibility = symbols[code].visibility;
        // The entry offset is filled in at link time, so the code must not be replaceable at load time.
        if symbols[code].visibility == Visibility::Default {
            symbols[code].visibility = Visibility::Protected;
        }
        let entry = self.program.refer_to(code, Some(RelocationKind::REL64));
        let value = self.program.plus(entry, Descriptor::ENTRY_FIELD_OFFSET as i64);
        let point = Point { bytes: point.bytes + Descriptor::ENTRY_FIELD_OFFSET as u64, ..point };
        self.fixups.push(Fixup { point, field: Field::Data(8), value, place: self.input.place(name.span) });
        Ok(())
    }

    pub(super) fn kernel_code(&mut self, line: &mut Cursor) -> Result {
        self.require_legacy(line)?;
        let mut settings = Vec::new();
        let mut read = |asm: &mut Self, line: &mut Cursor| {
            let name = line.name("a key such as `workitem_vgpr_count`")?;
            if name.text[0] == b'.' || !line.text.contains(&b'=') && KernelCodeField::find(&show(name.text)).is_err() {
                return Err(asm.intruder(&name, ".end_amd_kernel_code_t"));
            }
            let field = KernelCodeField::find(&show(name.text)).map_err(|error| from_hsa(error, name.span.clone()))?;
            line.expect(b'=')?;
            settings.push(asm.setting(field, name.span.start, line)?);
            Ok(())
        };
        let is_sound = self.block(line, ".end_amd_kernel_code_t", &mut read)?;
        self.add_kernel(Settings::KernelCode(settings), is_sound, line)
    }

    /// Gives `set` the value of each setting, and returns `None` if any was wrong.
    fn apply<F>(
        &mut self,
        settings: &[Setting<F>],
        mut set: impl FnMut(&'static F, i64) -> std::result::Result<(), gcn_hsa::Error>,
    ) -> Option<()> {
        let mut outcome = Some(());
        for &Setting { field, value, place } in settings {
            let value = self.program.value(value, Stage::LaidOut);
            let value = value.map_err(|fault| self.program.explain(fault, Stage::LaidOut, 0..0));
            if let Err(problem) = value.and_then(|value| set(field, value).map_err(|error| from_hsa(error, 0..0))) {
                self.report_at(place, problem);
                outcome = None;
            }
        }
        outcome
    }

    /// The bytes of a block, once every symbol has its value. `None` after reporting errors.
    pub fn kernel_bytes(&mut self, kernel: &Kernel) -> Option<Vec<u8>> {
        match &kernel.settings {
            Settings::KernelCode(settings) => {
                let mut header = KernelCode::new(kernel.target, self.facts.version().into());
                self.apply(settings, |field, value| header.set(field, value))?;
                Some(header.bytes().to_vec())
            }
            Settings::Descriptor(settings) => {
                let mut builder = DescriptorBuilder::new(kernel.target, self.facts.version().into());
                self.apply(settings, |field, value| builder.set(field, value))?;
                let descriptor = builder.finish().map_err(|failure| {
                    let culprit = settings.iter().find(|setting| setting.field.name() == failure.directive);
                    self.report_at(
                        culprit.map_or(kernel.opening, |setting| setting.place),
                        from_hsa(failure.error, 0..0),
                    );
                });
                Some(descriptor.ok()?.bytes().to_vec())
            }
        }
    }
}
