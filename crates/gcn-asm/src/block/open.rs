//! The block that is being read, and its directives.

use super::allocation::{Allocation, Lifetime, Obstacle};
use super::arguments::Arguments;
use super::header::Header;
use super::inputs::{INPUTS, Input, places_inputs, scratch_fields};
use super::names::{Meaning, Names, Replaced};
use crate::directives::space::{Unit, boundary};
use crate::formula::Value;
use crate::journal::Given;
use crate::kernels::{Launch, Launches};
use crate::place::Place;
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::text::{Cursor, File, Name, Registers, show};
use gcn_hsa::{DescriptorField, InputKind};
use gcn_isa::{Feature, Generation, RegisterUse, WaveSize};
use std::ops::Range;

/// The SGPRs that some processors must initialise in a wave of 32, to initialise any of them rightly.
const LEAST_INITIALISED_SGPRS: i64 = 16;

/// Those that [`Block::directive`] carries out, but for the descriptor's fields.
pub(crate) const DIRECTIVES: [&str; 8] = [".arg", ".input", ".sgpr", ".vgpr", ".agpr", ".lds", ".scope", ".end_scope"];

pub(crate) struct Block {
    pub header: Header,
    start: Point,
    launch: Launch,
    arguments: Arguments,
    names: Names,
    allocation: Allocation,
    /// Those that wait for their registers. `None` once all have them.
    inputs: Option<Vec<(&'static str, Input, Place)>>,
    lds_bytes: u64,
}

/// What is left of a block at its end.
pub(crate) struct Closed {
    pub header: Header,
    pub code: Range<Point>,
    /// Its index among the launches.
    pub launch: usize,
    pub arguments: Arguments,
    pub lifetimes: Vec<Lifetime>,
    /// The registers that have had names or inputs.
    pub declared: RegisterUse,
    pub names: Vec<String>,
}

impl Block {
    /// Starts at the kernel's label.
    pub fn new(header: Header, program: &mut Program, reader: &mut Reader) -> Result<Block> {
        let (start, mut launch) = (program.sections.here(), Launch::derived(header.target, header.place));
        if header.version.is_legacy() {
            launch.place_as_header(program, reader)?;
        }
        let (arguments, allocation) = (Arguments::new(header.version), Allocation::new(header.target.processor()));
        Ok(Block {
            header,
            start,
            launch,
            arguments,
            names: Names::default(),
            allocation,
            inputs: Some(Vec::new()),
            lds_bytes: 0,
        })
    }

    pub fn unclosed(&self) -> Problem {
        let problem = Problem::whole(format!("the kernel `{}` has no `.end_gcn_kernel`", self.header.name));
        problem.with_note(Some(self.header.place), "it starts here").fatal()
    }

    pub fn has_name(&self, name: &[u8]) -> bool {
        self.names.has(name)
    }

    /// Puts in the offsets of arguments and of LDS from the cursor on.
    pub fn replace_constants(&self, line: &Cursor) -> Result<Replaced> {
        self.names.replace(line.clone(), None)
    }

    /// Puts in all names among the operands at the cursor, and takes note of the registers that have none.
    pub fn replace_operands(&mut self, program: &mut Program, reader: &mut Reader, line: &Cursor) -> Result<Replaced> {
        self.place_inputs(program, reader);
        let replaced = self.names.replace(line.clone(), Some(program))?;
        if !replaced.has_other_words {
            return Ok(replaced);
        }
        let mut numbered = Vec::new();
        let operands = Cursor { text: &replaced.text, at: line.at };
        Registers::find_all(
            operands,
            |index| program.constant(index).ok(),
            |registers, span| numbered.push((registers, span)),
        );
        for (registers, span) in numbered.into_iter().filter(|(_, span)| !replaced.is_value(span.start)) {
            self.allocation.use_by_number(registers, || reader.input.place(line.whole())).map_err(|owner| {
                let problem = Problem::new(
                    span,
                    format!("`{registers}` collides with `{}`, which is {}", owner.name, owner.registers),
                );
                let hint = owner
                    .name_of(registers)
                    .map_or("give it a name of its own".to_owned(), |name| format!("if you mean that, write `{name}`"));
                replaced.restore(problem.with_hint(hint).with_note(Some(owner.place), "it is named here"))
            })?;
        }
        Ok(replaced)
    }

    /// Carries out a directive that only a block has. `None` for any other.
    pub fn directive(
        &mut self,
        program: &mut Program,
        reader: &mut Reader,
        name: &Name,
        line: &mut Cursor,
    ) -> Option<Result> {
        let outcome = match &name.text.to_ascii_lowercase()[..] {
            b".arg" => self.constant(program, reader, line, b"arg.", |block, program, name, line| {
                block.arguments.read(program, name, line)
            }),
            b".lds" => self.constant(program, reader, line, b"", Block::lds),
            b".input" => line.list(|line| self.input(reader, line)),
            b".sgpr" => line.list(|line| self.registers(program, reader, line, File::Scalar)),
            b".vgpr" => line.list(|line| self.registers(program, reader, line, File::Vector)),
            b".agpr" => line.list(|line| self.registers(program, reader, line, File::Accumulator)),
            b".scope" => {
                self.place_inputs(program, reader);
                self.names.open_scope(reader.input.place(line.whole()));
                Ok(())
            }
            b".end_scope" => self.names.close_scope().ok_or_else(|| line.unmatched(".scope")).map(|ended| {
                ended.into_iter().for_each(|index| self.allocation.release(index, program.sections.here()));
            }),
            b".amdhsa_kernel" | b".amdhsa_code_object_version" | b".amdgcn_target" | b".gcn_wavefront_size" => {
                Err(name.problem(format!("`{name}` cannot stand in a kernel block")).fatal())
            }
            text if text.starts_with(b".amdhsa_") || text.starts_with(b".gcn_") && text.ends_with(b"_bits") => {
                self.field(program, reader, name, line)
            }
            _ => return None,
        };
        Some(outcome.and_then(|()| line.expect_end()))
    }

    /// Reads an operand in which the offsets of arguments and of LDS may stand.
    fn with_constants<T>(
        &mut self,
        line: &mut Cursor,
        read: impl FnOnce(&mut Block, &mut Cursor) -> Result<T>,
    ) -> Result<T> {
        let replaced = self.replace_constants(line)?;
        let mut inner = Cursor { text: &replaced.text, at: line.at };
        let value = read(self, &mut inner).map_err(|problem| replaced.restore(problem))?;
        line.at = replaced.restore(Problem::new(inner.at..inner.at, "")).details().span.end;
        Ok(value)
    }

    /// `.arg NAME, ...` or `.lds NAME, ...`
    fn constant(
        &mut self,
        program: &mut Program,
        reader: &mut Reader,
        line: &mut Cursor,
        prefix: &[u8],
        read: fn(&mut Block, &mut Program, &Name, &mut Cursor) -> Result<u64>,
    ) -> Result {
        let name = if prefix.is_empty() { new_name(line)? } else { word(line)? };
        let key = [prefix, name.text].concat();
        self.names.require_free(&key, &name)?;
        let value =
            line.expect(b',').and_then(|()| self.with_constants(line, |block, line| read(block, program, &name, line)));
        let meaning = value.as_ref().map_or(Meaning::Poisoned, |&value| Meaning::Constant(value));
        let place = reader.input.place(name.span);
        self.names.define(&key, meaning, place);
        value.map(|value| list_name(reader, &show(&key), place, value))
    }

    fn lds(&mut self, program: &mut Program, _: &Name, line: &mut Cursor) -> Result<u64> {
        let (start, processor) = (line.start(), self.header.target.processor());
        let size = program.constant_in(line, "the size", 0..=u64::from(u32::MAX))?;
        let alignment = if line.eat(b',') { boundary(program, line, Unit::Bytes)? } else { 4 };
        let (offset, most) = (self.lds_bytes.next_multiple_of(alignment), processor.lds_bytes_per_workgroup());
        if offset + size > most.into() {
            let message =
                format!("the kernel asks for {} bytes of LDS, but {processor} has at most {most}", offset + size);
            return Err(Problem::new(line.since(start), message));
        }
        self.lds_bytes = offset + size;
        Ok(offset)
    }

    fn too_late(name: &Name) -> Problem {
        let problem = name.problem(format!("`{name}` would move inputs that have their registers already"));
        problem.with_hint("put it before the first `.sgpr`, `.vgpr`, `.agpr`, `.scope` or instruction")
    }

    fn input(&mut self, reader: &mut Reader, line: &mut Cursor) -> Result {
        let name = line.name("an input such as `kernarg_ptr`")?;
        self.names.require_free(name.text, &name)?;
        let (processor, place) = (self.header.target.processor(), reader.input.place(name.span.clone()));
        self.names.define(name.text, Meaning::Poisoned, place);
        let (input, field) = name.choose("input", &INPUTS)?;
        let waiting = self.inputs.as_mut().ok_or_else(|| Block::too_late(&name))?;
        DescriptorField::find(field, processor).map_err(|_| {
            name.problem(format!("{processor} has no input `{name}`"))
                .with_hint("its hardware sets up scratch by itself")
        })?;
        waiting.extend(INPUTS.iter().find(|row| row.1.0 == input).map(|row| (row.0, input, place)));
        Ok(())
    }

    /// `.amdhsa_FIELD VALUE`
    fn field(&mut self, program: &mut Program, reader: &mut Reader, name: &Name, line: &mut Cursor) -> Result {
        let field = DescriptorField::find(&show(name.text), self.header.target.processor());
        let field = field.map_err(|error| Problem::from_hsa(error, name.span.clone()))?;
        let value = match places_inputs(field.name()) {
            true if self.inputs.is_none() => return Err(Block::too_late(name)),
            true => Value::Known(self.with_constants(line, |_, line| program.constant(line))?),
            false => self.with_constants(line, |_, line| program.expression(line))?,
        };
        self.launch.state(field, value, reader.input.place(line.since(name.span.start)));
        Ok(())
    }

    /// Gives the inputs their registers, which depend on the whole set of them.
    fn place_inputs(&mut self, program: &mut Program, reader: &mut Reader) {
        let Some(waiting) = self.inputs.take() else { return };
        let (target, processor) = (self.header.target, self.header.target.processor());
        let asked = INPUTS.iter().map(|row| row.1).filter(|(input, _)| waiting.iter().any(|it| it.1 == *input));
        let for_scratch =
            scratch_fields(processor).iter().filter(|_| self.header.scratch != 0).map(|&field| (field, 1));
        for (field, value) in asked.map(|(input, field)| (field, input.value())).chain(for_scratch) {
            self.launch.raise(program, field, value);
        }
        let Some(mut inputs) = self.launch.inputs(program, reader) else { return };
        let first_system =
            inputs.scalars.iter().find(|input| input.kind == InputKind::WorkgroupIdX).map_or(0, |it| it.sgprs.start);
        if processor.has(Feature::UserSgprInitBug) && target.wave_size == WaveSize::Wave32 {
            self.launch.derive(
                ".amdhsa_user_sgpr_count",
                (LEAST_INITIALISED_SGPRS - i64::from(inputs.sgprs - first_system)).max(first_system.into()),
            );
            inputs = self.launch.inputs(program, reader).unwrap_or(inputs);
        }
        // Every kernel is given its workgroup's first ID, so that register is free unless the kernel asks for it.
        let is_kept =
            |kind| kind != InputKind::WorkgroupIdX && Input::Scalar(kind).special_register(processor).is_none();
        let enabled = inputs
            .scalars
            .iter()
            .filter(|input| is_kept(input.kind))
            .filter_map(|it| Input::Scalar(it.kind).registers(&inputs));
        let (preloaded, dimensions) = (Registers { file: File::Scalar, first: 0, count: first_system }, inputs.vgprs());
        let vectors =
            Registers { file: File::Vector, first: 0, count: if inputs.dimensions.0 > 1 { dimensions } else { 0 } };
        enabled.chain([preloaded, vectors]).for_each(|registers| self.allocation.reserve(registers));
        for (name, input, place) in waiting {
            if let Some(register) = input.special_register(processor) {
                self.names.define(name.as_bytes(), Meaning::Special(register), place);
                list_name(reader, name, place, register);
            } else if let Some(registers) = input.registers(&inputs) {
                self.name_registers(reader, name, registers, place, self.start);
            }
        }
    }

    fn name_registers(&mut self, reader: &mut Reader, name: &str, registers: Registers, place: Place, start: Point) {
        let code = start..Point { gaps: u32::MAX, ..start };
        let is_shared = self.allocation.obstacle(registers).is_some();
        let lifetime =
            (!is_shared).then(|| self.allocation.add(Lifetime { name: name.to_owned(), registers, place, code }));
        self.names.define(name.as_bytes(), Meaning::Registers(registers, lifetime), place);
        list_name(reader, name, place, registers);
    }

    /// `NAME`, `NAME:COUNT` or `NAME = v[8:11]`
    fn registers(&mut self, program: &mut Program, reader: &mut Reader, line: &mut Cursor, file: File) -> Result {
        self.place_inputs(program, reader);
        let name = new_name(line)?;
        self.names.require_free(name.text, &name)?;
        let place = reader.input.place(name.span.clone());
        let registers = self.with_constants(line, |block, line| block.choose(program, &name, line, file));
        let registers = registers.inspect_err(|_| self.names.define(name.text, Meaning::Poisoned, place))?;
        self.name_registers(reader, &name.to_string(), registers, place, program.sections.here());
        Ok(())
    }

    fn choose(&mut self, program: &mut Program, name: &Name, line: &mut Cursor, file: File) -> Result<Registers> {
        let (processor, size, kind) = (self.header.target.processor(), self.allocation.size(file), file.plural());
        if size == 0 {
            return Err(name.problem(format!("{processor} has no {kind}")));
        }
        let count = line.eat(b':').then(|| program.constant_in(line, "the count", 1..=size)).transpose()?;
        if !line.eat(b'=') {
            return self.allocation.lowest_free(file, count.unwrap_or(1)).ok_or_else(|| {
                let problem = name.problem(format!("there is no room for `{name}` among the {size} {kind}"));
                problem.with_hint(format!("these are live: {}", self.allocation.describe(file)))
            });
        }
        let start = line.start();
        let registers = Registers::read(line, |index| program.constant(index).ok()).filter(|it| it.file == file);
        let registers =
            registers.ok_or_else(|| Cursor { at: start, ..*line }.expected(&format!("{kind} by their numbers")))?;
        let (alignment, refuse) =
            (self.allocation.alignment(file, registers.count), |message: String| Problem::new(start..line.at, message));
        match self.allocation.obstacle(registers) {
            _ if registers.end() > size => Err(refuse(format!("{processor} has {size} {kind}"))),
            _ if count.is_some_and(|count| count != registers.count) => {
                Err(refuse(format!("this is not as many {kind} as the count says")))
            }
            _ if !registers.first.is_multiple_of(alignment) => {
                Err(refuse(format!("so many {kind} must start at a multiple of {alignment}")))
            }
            Some(Obstacle::Named(owner)) => {
                Err(refuse(format!("`{registers}` collides with `{}`, which is {}", owner.name, owner.registers))
                    .with_note(Some(owner.place), "it is named here"))
            }
            Some(Obstacle::Numbered(place)) => {
                Err(refuse(format!("`{registers}` is in use without a name")).with_note(Some(place), "it is used here"))
            }
            None => Ok(registers),
        }
    }

    /// Ends the code, and gives the descriptor all but its counts.
    pub fn close(
        mut self,
        program: &mut Program,
        reader: &mut Reader,
        launches: &mut Launches,
        line: &Cursor,
    ) -> Result<Closed> {
        self.place_inputs(program, reader);
        let (end, processor) = (program.sections.here(), self.header.target.processor());
        if let Some(place) = self.names.scope() {
            reader.report_at(place, Problem::whole("this scope has no `.end_scope`"));
        }
        for (name, place) in self.names.taken_by_labels(program) {
            reader.report_at(place, Problem::whole(format!("`{name}` is the name of a label too")));
        }
        if end.section != self.start.section {
            let problem = Problem::new(line.whole(), "a kernel block must end in the section in which it starts");
            return Err(problem.with_hint("`.pushsection` and `.popsection` go to another section and back").fatal());
        }
        if end.bytes == self.start.bytes && !reader.has_errors() {
            let problem = Problem::whole(format!("`{}` has no instructions", self.header.name));
            reader.report_at(self.header.place, problem.with_hint("a kernel ends with `s_endpgm`"));
        }
        self.launch.derive(".amdhsa_group_segment_fixed_size", self.lds_bytes as i64);
        self.launch.derive(".amdhsa_private_segment_fixed_size", self.header.scratch.into());
        self.launch.derive(".amdhsa_kernarg_size", self.arguments.size() as i64);
        // As clang does, keep denormals where they cost nothing.
        self.launch
            .derive(".amdhsa_float_denorm_mode_32", if processor.generation() >= Generation::Gfx9 { 3 } else { 0 });
        if !self.header.version.is_legacy() {
            self.launch.place_as_descriptor(program, reader, self.header.name.as_bytes())?;
        }
        launches.all.push(self.launch);
        Ok(Closed {
            header: self.header,
            code: self.start..end,
            launch: launches.all.len() - 1,
            arguments: self.arguments,
            lifetimes: self.allocation.lifetimes,
            declared: self.allocation.peak,
            names: self.names.into_keys(),
        })
    }
}

fn list_name(reader: &mut Reader, name: &str, place: Place, value: impl std::fmt::Display) {
    if reader.input.journal.is_kept() {
        reader.input.journal.add(name.as_bytes(), place, Given::Operand(value.to_string()));
    }
    if reader.listing.is_some() {
        reader.list_statement(format!("; {name} = {value}").as_bytes());
    }
}

fn word<'l>(line: &mut Cursor<'l>) -> Result<Name<'l>> {
    if line.peek() == Some(b'"') { Err(line.expected("a name without quotes")) } else { line.name("a name") }
}

/// A name that no operand has as its own.
fn new_name<'l>(line: &mut Cursor<'l>) -> Result<Name<'l>> {
    let name = word(line)?;
    if gcn_isa::starts_with_register(name.text) || matches!(name.text, b"off" | b".") {
        return Err(name.problem(format!("`{name}` is an operand already, so it cannot be a name")));
    }
    Ok(name)
}
