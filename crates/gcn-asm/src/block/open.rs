//! The block that is being read, and its directives.

use super::Block;
use super::allocation::{Allocation, Lifetime, Obstacle};
use super::arguments::KernelArguments;
use super::declaration::{is_operand, list_name, new_name, word};
use super::entry::{EntryStage, too_late};
use super::functions::{FunctionCode, Subroutines};
use super::header::Header;
use super::inputs::places_inputs;
use super::names::{NameMeaning, Names};
use super::registers::Wanted;
use super::replace::Replaced;
use super::scratch;
use super::unknown_words::{DeclaredNames, UnknownWords};
use crate::directives::space::{Unit, boundary};
use crate::formula::Value;
use crate::grammar::ARGUMENT_PREFIX;
use crate::input::Input;
use crate::kernels::{Launch, Launches};
use crate::point::Point;
use crate::problem::{InputSite, Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::text::{Cursor, File, Name, Registers, show};
use gcn_flow::Placement;
use gcn_hsa::DescriptorField;
use gcn_isa::{Decoder, Feature, Generation, Instruction, RegisterUse, vocabulary};
use std::ops::Range;

const RETURN_ADDRESS: Registers = Registers { file: File::Scalar, first: 30, count: 2 };

/// What is left of a block at its end.
pub(crate) struct Closed {
    pub header: Header,
    pub code: Range<Point>,
    pub body_start: Point,
    /// Its index among the launches.
    pub launch: usize,
    pub arguments: KernelArguments,
    pub lifetimes: Vec<Lifetime>,
    /// The calls that change SCC, as the source writes them.
    pub scc_writes: Vec<(String, Range<Point>)>,
    /// The registers that have had names or inputs.
    pub declared: RegisterUse,
    pub functions: Vec<FunctionCode>,
    /// Whether a label follows its last instruction.
    pub ends_with_label: bool,
    pub glossary: DeclaredNames,
    pub packed_workgroup_ids: Option<Registers>,
    pub has_scratch: bool,
    /// Whether it has the register for a return address, as a call under the calling convention needs.
    pub may_call: bool,
    /// Whether the author's code has the stack pointer, by a pinned name or by its number.
    pub sets_stack_pointer: bool,
}

impl Block {
    /// Starts at the kernel's label.
    pub fn new(header: Header, program: &mut Program, reader: &mut Reader) -> Result<Block> {
        let start = program.sections.here();
        let mut launch = Launch::derived(header.target, header.place);
        if header.version.is_legacy() {
            launch.place_as_header(program, reader)?;
        }
        Ok(Block {
            start,
            body_start: start,
            last_instruction: None,
            waiting_labels: Vec::new(),
            stage: EntryStage::Collecting(Vec::new()),
            has_scratch: false,
            shares_workitem_ids: false,
            packed_workgroup_ids: None,
            launch,
            names: Names::of_block(header.place),
            unknown_words: UnknownWords::default(),
            allocation: Allocation::new(header.target.processor()),
            functions: Subroutines::default(),
            arguments: KernelArguments::new(header.version),
            lds_bytes: 0,
            header,
        })
    }

    pub fn unclosed(&self) -> Problem {
        let problem = Problem::whole(format!("the kernel `{}` has no `.end_gcn_kernel`", self.header.name));
        problem.with_note(Some(self.header.place), "it starts here").fatal()
    }

    /// Whether the entry's code must come before anything that is written here.
    #[inline]
    pub fn awaits_entry(&self, program: &Program) -> bool {
        !matches!(self.stage, EntryStage::Started) && program.sections.here().section == self.start.section
    }

    /// Fails for a symbol that is being assigned, if a name would hide it.
    pub fn require_no_name(&self, symbol: &Name) -> Result {
        if self.names.has(symbol.text) {
            return Err(symbol.problem(format!("`{symbol}` is a name of this kernel, and cannot be assigned")));
        }
        Ok(())
    }

    /// Fails if `key` cannot become a name. Its uses would then only repeat the error.
    pub(super) fn require_free(&mut self, program: &Program, reader: &mut Reader, key: &[u8], name: &Name) -> Result {
        let outcome = self.names.require_free(program, &reader.input, key, name);
        if outcome.is_err() {
            if self.names.has(key) {
                self.names.settle(key, NameMeaning::Poisoned);
            } else {
                let place = reader.input.place(name.span.clone());
                self.names.define(&reader.input, key, NameMeaning::Poisoned, place);
            }
        }
        outcome
    }

    /// Fails where it is not clear whether a name on this line is a macro's or its caller's.
    pub fn require_clear_owners(&self, input: &Input, line: &Cursor) -> Result {
        self.names.require_no_leak(input).map_err(|problem| problem.at(line.whole()))?;
        self.names.require_clear_owners(input, line)
    }

    /// See [`Names::mark_arguments`].
    pub fn mark_arguments(&self, line: &Cursor, own_names: &[Vec<u8>]) -> Option<Vec<u8>> {
        self.names.mark_arguments(line, own_names)
    }

    /// Improves on the problem with an instruction, whose operands are at `line`.
    pub fn explain(&mut self, program: &Program, mnemonic: &Name, line: &Cursor, problem: Problem) -> Problem {
        let mnemonic = mnemonic.to_string().to_ascii_lowercase();
        let target = self.header.target;
        let mut own_words = vocabulary::operand_words(&mnemonic, target);
        own_words.extend(vocabulary::modifiers(&mnemonic, target).into_iter().map(|word| word.text));
        self.unknown_words.explain(&self.names, program, line, &own_words, problem)
    }

    /// Puts in the offsets of arguments and of LDS from the cursor on.
    pub fn replace_constants(&self, line: &Cursor) -> Result<Replaced> {
        self.names.replace(line.clone(), None)
    }

    /// Puts in all names among the operands at the cursor, and takes note of the registers that have none.
    pub fn replace_operands(&mut self, program: &mut Program, reader: &mut Reader, line: &Cursor) -> Result<Replaced> {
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
            if let Err(owner) = self.allocation.use_by_number(registers, || reader.input.place(line.whole())) {
                let hint = match owner.name_of(registers) {
                    Some(name) if self.names.has(owner.name.as_bytes()) => {
                        let written = show(&replaced.text[span.clone()]);
                        gcn_isa::Hint::respell(format!("if you mean that, write `{name}`"), &written, &[&name])
                    }
                    _ => "give it a name of its own".into(),
                };
                return Err(replaced.restore(owner.collision(registers).at(span).with_hint(hint)));
            }
        }
        Ok(replaced)
    }

    /// Carries out a directive that only a block has, and that makes no code. `None` for any other.
    pub fn directive(
        &mut self,
        program: &mut Program,
        reader: &mut Reader,
        name: &Name,
        line: &mut Cursor,
    ) -> Option<Result> {
        let outcome = match &name.text.to_ascii_lowercase()[..] {
            b".arg" => self.argument(program, reader, line),
            b".lds" => self.lds(program, reader, line),
            b".input" => {
                let place = reader.input.place(line.whole());
                // A macro that has the list may serve other kernels too.
                if place.trail == self.header.place.trail && !line.clone().at_end() {
                    self.names.input_site = Some(InputSite::InList(place.position));
                }
                self.list(reader, line, |block, reader, line| block.input(program, reader, line))
            }
            b".sgpr" => self.register_list(program, reader, line, Wanted::Of(File::Scalar)),
            b".vgpr" => self.register_list(program, reader, line, Wanted::Of(File::Vector)),
            b".agpr" => self.register_list(program, reader, line, Wanted::Of(File::Accumulator)),
            b".mask" => self.register_list(program, reader, line, Wanted::Mask),
            b".scope" => {
                self.place_inputs(program, reader);
                let place = reader.input.place(line.whole());
                self.names.open_scope(&reader.input, place);
                Ok(())
            }
            b".end_scope" if self.names.depth() == 0 || self.functions.is_innermost(self.names.depth()) => {
                Err(line.unmatched(".scope"))
            }
            b".end_scope" => {
                self.close_scope(program);
                Ok(())
            }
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

    pub fn makes_code(name: &Name) -> bool {
        [".function", ".end_function", ".call", ".return"]
            .iter()
            .any(|it| it.as_bytes().eq_ignore_ascii_case(name.text))
    }

    /// The statements that a directive stands for, if it [`Block::makes_code`].
    pub fn code_of(
        &mut self,
        program: &mut Program,
        reader: &mut Reader,
        name: &Name,
        line: &mut Cursor,
    ) -> Result<String> {
        let code = match &name.text.to_ascii_lowercase()[..] {
            b".function" => self.open_function(program, reader, line),
            b".end_function" => self.close_function(program, reader, line),
            b".call" => self.call(program, reader, line),
            _ => self.return_statement(line),
        }?;
        line.expect_end().map(|()| code)
    }

    /// Where the block's next instruction will be, even while another section is open.
    pub(super) fn here(&self, program: &Program) -> Point {
        program.sections.end_of(self.start.section)
    }

    /// The latest instruction, unless a label has followed it, and whether nothing else has.
    pub(super) fn decode_last(&self, program: &Program) -> Option<(Instruction, bool)> {
        let last = self.last_instruction.filter(|last| last.section == program.sections.here().section)?;
        let bytes = program.sections[last.section].bytes.get(last.bytes as usize..)?;
        let instruction = Decoder::new(self.header.target).decode(bytes).ok()?;
        Some((instruction, instruction.size() == bytes.len()))
    }

    pub(super) fn close_scope(&mut self, program: &Program) {
        let end = self.here(program);
        for lifetime in self.names.close_scope() {
            self.allocation.release(lifetime, end);
        }
        self.end_scoped_functions(end);
    }

    fn register_list(
        &mut self,
        program: &mut Program,
        reader: &mut Reader,
        line: &mut Cursor,
        wanted: Wanted,
    ) -> Result {
        self.list(reader, line, |block, reader, line| block.registers(program, reader, line, wanted))
    }

    /// Reads declarations with commas between them. After an error, the uses of the rest raise none of their own.
    fn list(
        &mut self,
        reader: &mut Reader,
        line: &mut Cursor,
        mut read: impl FnMut(&mut Block, &mut Reader, &mut Cursor) -> Result,
    ) -> Result {
        let start = line.at;
        let outcome = line.list(|line| read(self, reader, line));
        if outcome.is_err() {
            for word in (Cursor { text: line.text, at: start }).words() {
                let before = line.text[start..word.span.start].trim_ascii_end();
                let is_item = !matches!(before.last(), Some(b':' | b'=' | b'[' | b'+' | b'-' | b'*' | b'/' | b'('));
                if is_item && !word.text[0].is_ascii_digit() && !is_operand(word.text) && !self.names.has(word.text) {
                    let place = reader.input.place(word.span);
                    self.names.define(&reader.input, word.text, NameMeaning::Poisoned, place);
                }
            }
        }
        outcome
    }

    /// `.arg NAME, TYPE`
    fn argument(&mut self, program: &mut Program, reader: &mut Reader, line: &mut Cursor) -> Result {
        let name = word(line)?;
        let key = [ARGUMENT_PREFIX.as_bytes(), name.text].concat();
        self.require_free(program, reader, &key, &name)?;
        let offset = line
            .expect(b',')
            .and_then(|()| self.names.with_constants(line, |line| self.arguments.read(program, &name, line)));
        self.name_offset(reader, &key, &name, offset)
    }

    /// `.lds NAME, SIZE[, ALIGN]`
    fn lds(&mut self, program: &mut Program, reader: &mut Reader, line: &mut Cursor) -> Result {
        let name = new_name(line)?;
        self.require_free(program, reader, name.text, &name)?;
        let offset = line.expect(b',').and_then(|()| self.reserve_lds(program, line));
        self.name_offset(reader, name.text, &name, offset)
    }

    fn name_offset(&mut self, reader: &mut Reader, key: &[u8], name: &Name, offset: Result<u64>) -> Result {
        let meaning = offset.as_ref().map_or(NameMeaning::Poisoned, |&offset| NameMeaning::Constant(offset));
        let place = reader.input.place(name.span.clone());
        self.names.define(&reader.input, key, meaning, place);
        list_name(reader, &show(key), place, offset?);
        Ok(())
    }

    fn reserve_lds(&mut self, program: &mut Program, line: &mut Cursor) -> Result<u64> {
        let start = line.start();
        let (size, alignment) = self.names.with_constants(line, |line| {
            let size = program.constant_in(line, "the size", 0..=u64::from(u32::MAX))?;
            let alignment = if line.eat(b',') { boundary(program, line, Unit::Bytes)? } else { 4 };
            Ok((size, alignment))
        })?;
        let processor = self.header.target.processor();
        let offset = self.lds_bytes.next_multiple_of(alignment);
        let most = processor.lds_bytes_per_workgroup();
        if offset + size > most.into() {
            let message =
                format!("the kernel asks for {} bytes of LDS, but {processor} has at most {most}", offset + size);
            return Err(Problem::new(line.since(start), message));
        }
        self.lds_bytes = offset + size;
        Ok(offset)
    }

    /// `.amdhsa_FIELD VALUE`
    fn field(&mut self, program: &mut Program, reader: &mut Reader, name: &Name, line: &mut Cursor) -> Result {
        let field = DescriptorField::find(&show(name.text), self.header.target.processor());
        let field = field.map_err(|error| Problem::from_hsa(error, name.span.clone()))?;
        let are_inputs_placed = !matches!(self.stage, EntryStage::Collecting(_));
        let value = match places_inputs(field.name()) {
            true if are_inputs_placed => return Err(too_late(name)),
            true => Value::Known(self.names.with_constants(line, |line| program.constant(line))?),
            false => self.names.with_constants(line, |line| program.expression(line))?,
        };
        self.launch.state(field, value, reader.input.place(line.since(name.span.start)));
        if are_inputs_placed && !self.has_scratch && self.wants_scratch(program) {
            return self.turn_on_scratch_late(program, name);
        }
        Ok(())
    }

    fn turn_on_scratch_late(&mut self, program: &mut Program, field: &Name) -> Result {
        self.has_scratch = true;
        if self.header.target.processor().has(Feature::ArchitectedFlatScratch) {
            self.turn_on_scratch(program);
            return Ok(());
        }
        // An author who has asked for the wave's offset sets up the rest too.
        let is_set_up = self.launch.value_of(program, scratch::WAVE_OFFSET_FIELD) == Some(1);
        if is_set_up { Ok(()) } else { Err(too_late(field)) }
    }

    /// Ends the code, and gives the descriptor all but its counts.
    pub fn close(
        mut self,
        program: &mut Program,
        reader: &mut Reader,
        launches: &mut Launches,
        line: &Cursor,
    ) -> Result<Closed> {
        let end = program.sections.here();
        self.check_functions(program, reader);
        if let Some(place) = self.names.scope()
            && !self.functions.is_innermost(self.names.depth())
        {
            reader.report_at(place, Problem::whole("this scope has no `.end_scope`"));
        }
        for (name, place) in self.names.taken_by_labels(program) {
            reader.report_at(place, Problem::whole(format!("`{name}` is the name of a label too")));
        }
        if end.section != self.start.section {
            let problem = Problem::new(line.whole(), "a kernel block must end in the section in which it starts");
            return Err(problem.with_hint("`.pushsection` and `.popsection` go to another section and back").fatal());
        }
        if end.bytes == self.body_start.bytes && !reader.has_errors() {
            let problem = Problem::whole(format!("`{}` has no instructions", self.header.name));
            reader.report_at(self.header.place, problem.with_hint("a kernel ends with `s_endpgm`"));
        }

        self.launch.derive(".amdhsa_group_segment_fixed_size", self.lds_bytes as i64);
        self.launch.derive(".amdhsa_private_segment_fixed_size", self.header.scratch.into());
        self.launch.derive(".amdhsa_kernarg_size", self.arguments.size() as i64);
        // As clang does, keep denormals where they cost nothing.
        let keeps_denormals = self.header.target.processor().generation() >= Generation::Gfx9;
        self.launch.derive(".amdhsa_float_denorm_mode_32", if keeps_denormals { 3 } else { 0 });
        if !self.header.version.is_legacy() {
            self.launch.place_as_descriptor(program, reader, self.header.name.as_bytes())?;
        }
        launches.all.push(self.launch);

        let is_numbered = matches!(self.allocation.obstacle(scratch::STACK_POINTER), Some(Obstacle::Numbered(_)));
        let may_call = self.allocation.peak.sgprs >= scratch::STACK_POINTER.first
            || self.allocation.obstacle(RETURN_ADDRESS).is_some();
        let mut lifetimes = self.allocation.lifetimes;
        let is_named = lifetimes
            .iter()
            .any(|it| it.placement == Placement::Pinned && it.name_of(scratch::STACK_POINTER).is_some());
        for lifetime in &mut lifetimes {
            // The entry's code may use the registers of names that are declared in front of it.
            if lifetime.placement != Placement::Input {
                lifetime.code.start = lifetime.code.start.clamp(self.body_start, end);
            }
            lifetime.code.end = lifetime.code.end.clamp(lifetime.code.start, end);
        }
        Ok(Closed {
            header: self.header,
            code: self.start..end,
            body_start: self.body_start,
            launch: launches.all.len() - 1,
            arguments: self.arguments,
            lifetimes,
            scc_writes: self.functions.scc_writes,
            declared: self.allocation.peak,
            glossary: DeclaredNames::of(&self.names),
            has_scratch: self.has_scratch,
            may_call,
            functions: self.functions.closed,
            ends_with_label: self.last_instruction.is_none(),
            packed_workgroup_ids: self.packed_workgroup_ids,
            sets_stack_pointer: is_numbered || is_named,
        })
    }
}
