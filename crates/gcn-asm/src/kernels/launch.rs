//! `.amdhsa_kernel` and `.amd_kernel_code_t`. Their values may refer forward, so their bytes are made at the end.

use crate::formula::{Stage, Value};
use crate::grammar::DESCRIPTOR_SUFFIX;
use crate::input::Input;
use crate::place::Place;
use crate::point::{EntryId, Point};
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Field, Filler, Fixup, Sections};
use crate::symbols::Meaning;
use crate::text::{Cursor, Name, quoted_name, show};
use gcn_flow::Address;
use gcn_hsa::{
    Descriptor, DescriptorBuilder, DescriptorField, Inputs, KernelCode, KernelCodeField, LaunchRecord, RecordForm,
};
use gcn_isa::{Dialect, Generation, Target, WaveSize};
use gcn_object::{RelocationKind, Visibility};
use std::cell::OnceCell;
use std::ops::Range;

#[derive(Clone, Copy)]
enum LaunchKey {
    Descriptor(&'static DescriptorField),
    KernelCode(&'static KernelCodeField),
}

impl LaunchKey {
    fn name(self) -> &'static str {
        match self {
            LaunchKey::Descriptor(field) => field.name(),
            LaunchKey::KernelCode(field) => field.name(),
        }
    }
}

#[derive(Clone, Copy)]
struct LaunchSetting {
    key: LaunchKey,
    value: Value,
    /// `None` if the assembler has derived it.
    place: Option<Place>,
}

/// A descriptor, or the header of code objects v1 and v2.
pub(crate) struct Launch {
    pub point: Point,
    pub target: Target,
    /// The symbol of the code. `None` for a header, which the code follows.
    pub code: Option<EntryId>,
    pub opening: Place,
    /// The lines of its fields in the listing.
    pub listed: Range<usize>,
    settings: Vec<LaunchSetting>,
    /// Whether its settings are no longer just those of the source.
    is_changed: bool,
    /// Whether it is a header whose settings are those of a descriptor, as a kernel block has them.
    is_converted: bool,
}

#[derive(Default)]
pub(crate) struct Launches {
    /// In the order of the source.
    pub all: Vec<Launch>,
    /// Their indices in the order of their addresses, once the source has ended.
    order: OnceCell<Vec<usize>>,
}

/// A statement among the fields most likely means that the block has not been closed.
fn intruder(name: &Name, closer: &str) -> Problem {
    let problem = name.problem(format!("expected a field or `{closer}`, found `{name}`"));
    problem.with_hint("the block holds only fields; compute their values before it, with `.set`").fatal()
}

/// Reads the value of the field whose name is at `start`.
fn setting(
    program: &mut Program,
    input: &mut Input,
    key: LaunchKey,
    start: usize,
    line: &mut Cursor,
) -> Result<LaunchSetting> {
    Ok(LaunchSetting { key, value: program.expression(line)?, place: Some(input.place(line.since(start))) })
}

/// Defines `NAME.kd` at `point`, and returns the symbol of the code.
fn define_descriptor(program: &mut Program, name: &Name, point: Point, place: Place) -> Result<EntryId> {
    let symbols = &mut program.symbols;
    let descriptor = symbols.intern(&[&name.unescaped(), DESCRIPTOR_SUFFIX.as_bytes()].concat());
    let code = symbols.intern(&name.unescaped());
    symbols.define_storage(descriptor, name, (Meaning::Label(point), Descriptor::SIZE as u64), place)?;
    symbols[descriptor].binding = Some(symbols[code].effective_binding());
    symbols[descriptor].visibility = symbols[code].visibility;
    // The entry offset is filled in at link time, so the code must not be replaceable at load time.
    if symbols[code].visibility == Visibility::Default {
        symbols[code].visibility = Visibility::Protected;
    }
    let entry = program.refer_to(code, Some(RelocationKind::REL64));
    let value = program.formulas.plus(entry, Descriptor::ENTRY_FIELD_OFFSET as i64);
    let point = point.plus(Descriptor::ENTRY_FIELD_OFFSET as u64);
    program.sections.add_fixup(Fixup { point, field: Field::Data(8), value, place });
    Ok(code)
}

impl Launches {
    /// Reads the fields of a block, and reserves its `size` bytes. `None` if a field had an error.
    fn read<'a>(
        program: &mut Program,
        reader: &mut Reader<'a>,
        line: &Cursor,
        (closer, size): (&str, usize),
        mut read: impl FnMut(&mut Program, &mut Input<'a>, &mut Cursor) -> Result<LaunchSetting>,
    ) -> Result<Option<Launch>> {
        let mut settings = Vec::new();
        let start = reader.listed();
        let is_sound =
            reader.block(line, closer, |input, line| read(program, input, line).map(|it| settings.push(it)))?;
        let point = program.sections.here();
        let target = program.target.require(line)?;
        program.sections.require_bytes(line.whole())?;
        program.sections.emit_filler(Filler::ZEROS, size as u64, line.whole())?;
        let opening = reader.input.place(line.whole());
        let listed = start..reader.listed();
        // LLVM needs the values of the fields that place the inputs at once.
        let is_late =
            |it: &LaunchSetting| matches!(it.value, Value::Deferred(_)) && it.key.name().contains("_user_sgpr_");
        let is_foreign =
            !program.foreign.take().is_empty() || program.foreign.is_kept() && settings.iter().any(is_late);
        if !is_sound {
            return Ok(None);
        }
        Ok(Some(Launch {
            point,
            target,
            code: None,
            opening,
            listed,
            settings,
            is_changed: is_foreign,
            is_converted: false,
        }))
    }

    /// `is_statement` knows the directives and macros.
    pub fn read_descriptor(
        &mut self,
        program: &mut Program,
        reader: &mut Reader,
        line: &mut Cursor,
        is_statement: impl Fn(&[u8]) -> bool,
    ) -> Result {
        const CLOSER: &str = ".end_amdhsa_kernel";
        program.target.require_modern(line)?;
        let processor = program.target.require(line)?.processor();
        let point = program.sections.here();
        let launch = Self::read(program, reader, line, (CLOSER, Descriptor::SIZE), |program, input, line| {
            let name = line.name("a field such as `.amdhsa_next_free_vgpr`")?;
            let field =
                DescriptorField::find(&show(name.text), processor).map_err(|error| match is_statement(name.text) {
                    true => intruder(&name, CLOSER),
                    false => Problem::from_hsa(error, name.span.clone()),
                })?;
            setting(program, input, LaunchKey::Descriptor(field), name.span.start, line)
        })?;
        let name = line.name("the name of the kernel")?;
        let code = define_descriptor(program, &name, point, reader.input.place(name.span.clone()))?;
        self.all.extend(launch.map(|launch| Launch { code: Some(code), ..launch }));
        Ok(())
    }

    /// The one whose record is at an address.
    pub fn at(&self, sections: &Sections, at: Address) -> Option<&Launch> {
        Some(&self.all[self.index_at(sections, at)?])
    }

    pub fn index_at(&self, sections: &Sections, at: Address) -> Option<usize> {
        let address = |&index: &usize| Address {
            section: self.all[index].point.section,
            offset: sections.offset(self.all[index].point),
        };
        let order = self.order.get_or_init(|| {
            let mut order: Vec<_> = (0..self.all.len()).collect();
            order.sort_by_key(address);
            order
        });
        Some(order[order.binary_search_by_key(&at, address).ok()?])
    }

    pub fn read_header(&mut self, program: &mut Program, reader: &mut Reader, line: &mut Cursor) -> Result {
        const CLOSER: &str = ".end_amd_kernel_code_t";
        program.target.require_legacy(line)?;
        let launch = Self::read(program, reader, line, (CLOSER, KernelCode::SIZE), |program, input, line| {
            let name = line.name("a key such as `workitem_vgpr_count`")?;
            let is_statement = name.text[0] == b'.' || !line.text.contains(&b'=');
            let field = KernelCodeField::find(&show(name.text)).map_err(|error| match is_statement {
                true => intruder(&name, CLOSER),
                false => Problem::from_hsa(error, name.span.clone()),
            })?;
            line.expect(b'=')?;
            setting(program, input, LaunchKey::KernelCode(field), name.span.start, line)
        })?;
        self.all.extend(launch);
        Ok(())
    }
}

impl Launch {
    /// For a kernel block. It has its place once [`Launch::place_as_header`] or [`Launch::place_as_descriptor`] is called.
    pub fn derived(target: Target, opening: Place) -> Launch {
        let point = Point::start(Sections::TEXT);
        let listed = 0..0;
        let settings = Vec::new();
        let mut launch =
            Launch { point, target, code: None, opening, listed, settings, is_changed: true, is_converted: false };
        for (field, least) in
            [(".amdhsa_next_free_vgpr", 1), (".amdhsa_next_free_sgpr", 0), (".amdhsa_accum_offset", 4)]
        {
            launch.derive(field, least);
        }
        launch
    }

    pub fn place_as_header(&mut self, program: &mut Program, reader: &mut Reader) -> Result {
        reader.list_statement(b".amd_kernel_code_t");
        (self.point, self.listed, self.is_converted) =
            (program.sections.here(), reader.listed()..reader.listed(), true);
        program.sections.emit_filler(Filler::ZEROS, KernelCode::SIZE as u64, 0..0)
    }

    pub fn place_as_descriptor(&mut self, program: &mut Program, reader: &mut Reader, name: &[u8]) -> Result {
        let id = program.sections.standard(b".rodata");
        self.point = program.sections.within(id, |sections| {
            sections.pad_with_zeros(Descriptor::SIZE as u64, 0..0)?;
            let point = sections.here();
            sections.emit_filler(Filler::ZEROS, Descriptor::SIZE as u64, 0..0).map(|()| point)
        })?;
        reader.list_statement(
            format!(".pushsection .rodata\n\t.p2align 6\n\t.amdhsa_kernel {}", quoted_name(name)).as_bytes(),
        );
        self.listed = reader.listed()..reader.listed();
        reader.list_statement(b".popsection");
        self.code =
            Some(define_descriptor(program, &Name { text: name, span: 0..name.len() }, self.point, self.opening)?);
        Ok(())
    }

    /// Whether its fields are a descriptor's.
    pub fn has_descriptor_fields(&self) -> bool {
        self.code.is_some() || self.is_converted
    }

    fn setting(&mut self, field: &str) -> Option<&mut LaunchSetting> {
        self.settings.iter_mut().rfind(|setting| setting.key.name() == field)
    }

    /// Where the source gives a field.
    pub fn stated_at(&self, field: &str) -> Option<Place> {
        self.settings.iter().rfind(|setting| setting.key.name() == field)?.place
    }

    /// Where a field is given, or else where the block starts.
    pub fn place_of(&self, field: &str) -> Place {
        self.stated_at(field).unwrap_or(self.opening)
    }

    /// Takes a field that a kernel block gives itself.
    pub fn state(&mut self, field: &'static DescriptorField, value: Value, place: Place) {
        self.settings.retain(|setting| setting.place.is_some() || setting.key.name() != field.name());
        self.settings.push(LaunchSetting { key: LaunchKey::Descriptor(field), value, place: Some(place) });
    }

    /// Sets a field of a descriptor, unless the source gives it or the processor lacks it.
    pub fn derive(&mut self, field: &str, value: i64) {
        let value = Value::Known(value);
        match (DescriptorField::on(field, self.target.processor()), self.setting(field)) {
            (_, Some(setting)) if setting.place.is_none() => setting.value = value,
            (Some(field), None) => {
                self.settings.push(LaunchSetting { key: LaunchKey::Descriptor(field), value, place: None })
            }
            _ => {}
        }
    }

    /// Has the listing give the wave size, for an assembler whose options give the other.
    pub fn state_wave_size(&mut self) {
        if self.code.is_some() {
            self.derive(".amdhsa_wavefront_size32", (self.target.wave_size == WaveSize::Wave32).into());
            self.is_changed = true;
        }
    }

    /// Whether a release of LLVM takes the fields of this descriptor.
    pub fn is_known_to(&self, release: Dialect, program: &mut Program) -> bool {
        let is_known = |setting: &LaunchSetting| match setting.key.name() {
            ".amdhsa_inst_pref_size" | ".amdhsa_named_barrier_count" => release >= Dialect::Llvm22,
            name if name.contains("_kernarg_preload_") => release >= Dialect::Llvm19,
            name => !name.starts_with(".gcn_"),
        };
        // LLVM keeps SGPRs for flat scratch even on GFX6, which has none.
        let has_too_many_sgprs = self.target.processor().generation() == Generation::Gfx6
            && self.value_of(program, ".amdhsa_next_free_sgpr") > Some(100);
        self.settings.iter().all(is_known) && !has_too_many_sgprs
    }

    pub fn first_stated(&self) -> Option<Place> {
        self.settings.iter().find_map(|setting| setting.place)
    }

    pub fn value_of(&self, program: &mut Program, field: &str) -> Option<i64> {
        program.value(self.settings.iter().rfind(|setting| setting.key.name() == field)?.value, Stage::LaidOut).ok()
    }

    /// Makes a field at least `least`, whatever the source gives.
    pub fn raise(&mut self, program: &mut Program, field: &str, least: i64) {
        let is_low = self.value_of(program, field).is_some_and(|value| value < least);
        match self.setting(field) {
            Some(setting) if is_low => (setting.value, self.is_changed) = (Value::Known(least), true),
            Some(_) => {}
            None => self.derive(field, least),
        }
    }

    /// Turns a field on, whatever the source gives.
    pub fn require(&mut self, program: &mut Program, field: &str) {
        self.is_changed |= self.setting(field).is_none();
        self.raise(program, field, 1);
    }

    /// What the hardware sets, by the fields so far that have a value. `None` after reporting errors.
    pub fn inputs(&self, program: &mut Program, reader: &mut Reader) -> Option<Inputs> {
        let is_early = |setting: &&LaunchSetting| {
            setting.place.is_none()
                || setting.key.name().contains("_sgpr_")
                || setting.key.name().contains("_vgpr_workitem")
        };
        let mut early = Launch::derived(self.target, self.opening);
        early
            .settings
            .retain(|least| !self.settings.iter().any(|own| own.place.is_none() && own.key.name() == least.key.name()));
        early.settings.extend(self.settings.iter().filter(is_early));
        early.code = self.code.or(Some(EntryId(0)));
        Some(early.build(program, reader)?.inputs)
    }

    /// The lines to stand for [`Launch::listed`], if those of the source will not do.
    pub fn listing(&self, program: &mut Program, record: &LaunchRecord) -> Option<String> {
        let (lines, closer): (Vec<_>, _) = match &record.form {
            _ if !self.is_changed => return None,
            RecordForm::Header(header) => {
                (header.fields().map(|(key, value)| format!("{key} = {value}")).collect(), ".end_amd_kernel_code_t")
            }
            RecordForm::Descriptor(_) => {
                let line = |setting: &LaunchSetting| {
                    Some(format!("{} {}", setting.key.name(), program.value(setting.value, Stage::LaidOut).ok()?))
                };
                (self.settings.iter().filter_map(line).collect(), ".end_amdhsa_kernel")
            }
        };
        Some(lines.iter().map(|line| format!("\t\t{line}\n")).collect::<String>() + &format!("\t{closer}\n"))
    }

    /// Its bytes, once every symbol has its value. `None` after reporting errors.
    pub fn build(&self, program: &mut Program, reader: &mut Reader) -> Option<LaunchRecord> {
        let version = program.target.version();
        let mut header =
            if self.has_descriptor_fields() { None } else { Some(KernelCode::new(self.target, version.into())) };
        let mut builder = DescriptorBuilder::new(self.target, version.into());
        let mut outcome = Some(());
        for &LaunchSetting { key, value, place } in &self.settings {
            let set = |value| match key {
                LaunchKey::Descriptor(field) => builder.set(field, value),
                LaunchKey::KernelCode(field) => header.iter_mut().try_for_each(|header| header.set(field, value)),
            };
            let outcome_here = program.final_value(value).map(set);
            if let Err(problem) = outcome_here.and_then(|set| set.map_err(|error| Problem::from_hsa(error, 0..0))) {
                reader.report_at(place.unwrap_or(self.opening), problem);
                outcome = None;
            }
        }
        outcome?;
        if let Some(header) = header {
            return Some(header.into());
        }
        let report = |failure: gcn_hsa::DescriptorError| {
            reader.report_at(self.place_of(failure.directive), Problem::from_hsa(failure.error, 0..0));
        };
        let descriptor = builder.finish().map_err(report).ok()?;
        if self.is_converted {
            let header = KernelCode::from_descriptor(self.target, &descriptor, builder.register_counts());
            let header = header.map_err(|error| reader.report_at(self.opening, Problem::from_hsa(error, 0..0))).ok()?;
            return Some(header.into());
        }
        let mut record = LaunchRecord::from(descriptor);
        record.excesses.extend(builder.excess_of_sgprs());
        Some(record)
    }
}
