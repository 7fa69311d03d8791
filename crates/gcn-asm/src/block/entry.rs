//! `.input`, and the code in front of the author's first instruction that makes the inputs what their names say.

use super::Block;
use super::allocation::Lifetime;
use super::declaration::new_name;
use super::inputs::{INPUTS, KernelInput};
use super::names::NameMeaning;
use super::preload::Preload;
use super::{ids, scratch};
use crate::place::Place;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::text::{Cursor, File, Name, Registers, quoted_name};
use gcn_flow::Placement;
use gcn_hsa::{DescriptorField, InputKind, Inputs};
use gcn_isa::{Access, Feature, Generation, Instruction, Unbuildable, WaveSize};

/// The SGPRs that some processors must initialise in a wave of 32, to initialise any of them rightly.
const LEAST_INITIALISED_SGPRS: i64 = 16;

const PRELOAD_LENGTH: &str = ".amdhsa_user_sgpr_kernarg_preload_length";
const PRELOAD_OFFSET: &str = ".amdhsa_user_sgpr_kernarg_preload_offset";

/// For the entry's own sums, above all that the hardware sets.
const TEMPORARIES: Registers = Registers { file: File::Scalar, first: 96, count: 3 };

fn temporary(index: u16) -> Registers {
    Registers { first: TEMPORARIES.first + index, count: 1, ..TEMPORARIES }
}

/// An input that waits for its registers.
pub(super) struct Request {
    name: String,
    input: KernelInput,
    /// The descriptor's field that enables it.
    field: &'static str,
    /// It has the input's own name, and stands for the register as the hardware packs it.
    is_plain: bool,
    /// The registers that the source wants it in.
    pinned: Option<Registers>,
    place: Place,
}

/// How far a block's start has come.
pub(super) enum EntryStage {
    /// The inputs' registers depend on the whole set of them.
    Collecting(Vec<Request>),
    /// They have their registers, and this code waits for the first instruction.
    Placed(Vec<String>),
    Started,
}

pub(super) fn too_late(name: &Name) -> Problem {
    let problem = name.problem(format!("`{name}` would move inputs that have their registers already"));
    problem.with_hint("put it before the first `.sgpr`, `.vgpr`, `.agpr`, `.scope` or instruction")
}

impl Block {
    /// `INPUT`, `NAME = INPUT` or `NAME = INPUT in REGISTERS`
    pub(super) fn input(&mut self, program: &mut Program, reader: &mut Reader, line: &mut Cursor) -> Result {
        let mut ahead = line.clone();
        let mut name = ahead.name("an input such as `kernarg_ptr`")?;
        let is_plain = !ahead.eat(b'=');
        if !is_plain {
            name = new_name(line)?;
        }
        *line = ahead;
        let place = reader.input.place(name.span.clone());
        self.require_free(program, reader, name.text, &name)?;
        self.names.define(&reader.input, name.text, NameMeaning::Poisoned, place);

        let source = if is_plain { name.clone() } else { line.name("an input such as `workitem_id_y`")? };
        let (input, field) = source.choose("input", &INPUTS).inspect_err(|_| {
            // Its uses are likely to be spelled rightly.
            if let Some(meant) = gcn_isa::closest(&source.to_string(), INPUTS.iter().map(|row| row.0))
                && !self.names.has(meant.as_bytes())
            {
                self.names.define(&reader.input, meant.as_bytes(), NameMeaning::Poisoned, place);
            }
        })?;
        let mut pinned = None;
        if !is_plain && line.clone().word().text == b"in" {
            line.word();
            let registers = Registers::read(line, |index| program.constant(index).ok());
            pinned = Some(registers.ok_or_else(|| line.expected("registers by their numbers"))?);
        }
        let EntryStage::Collecting(requests) = &mut self.stage else { return Err(too_late(&source)) };
        let processor = self.header.target.processor();
        if DescriptorField::on(field, processor).is_none() {
            let problem = source.problem(format!("{processor} has no input `{source}`"));
            return Err(problem.with_hint("its hardware sets up scratch by itself"));
        }
        requests.push(Request { name: name.to_string(), input, field, is_plain, pinned, place });
        Ok(())
    }

    /// Gives the inputs their registers, unless they have them.
    pub(super) fn place_inputs(&mut self, program: &mut Program, reader: &mut Reader) {
        let EntryStage::Collecting(requests) = &mut self.stage else { return };
        let requests = std::mem::take(requests);
        self.stage = EntryStage::Placed(Vec::new());
        let target = self.header.target;

        for (_, (input, field)) in INPUTS {
            if requests.iter().any(|it| it.field == field && it.input == input) {
                self.launch.raise(program, field, input.value());
            }
        }
        let sees_offset = self.launch.value_of(program, scratch::WAVE_OFFSET_FIELD) == Some(1);
        self.has_scratch = self.wants_scratch(program);
        if self.has_scratch {
            self.turn_on_scratch(program);
        }
        let Some(inputs) = self.settle_inputs(program, reader) else { return };
        self.reserve_inputs(&inputs);
        self.shares_workitem_ids = KernelInput::Dimension(0).is_packed(&inputs);

        let mut code = self.lines_of(gcn_check::entry_prologue(target), reader);
        code.extend(self.preload_fallback(program, reader, &inputs));
        if self.has_scratch {
            code.extend(self.lines_of(scratch::set_up(target, &inputs, sees_offset), reader));
        }
        self.allocation.keep(TEMPORARIES);
        code.extend(self.name_inputs(reader, &inputs, requests));
        self.allocation.stop_keeping(TEMPORARIES);
        self.stage = EntryStage::Placed(code);
    }

    /// A block comes down to source, so even what is built for it is text.
    fn lines_of(&self, built: std::result::Result<Vec<Instruction>, Unbuildable>, reader: &mut Reader) -> Vec<String> {
        match built {
            Ok(instructions) => instructions.iter().map(Instruction::to_string).collect(),
            Err(error) => {
                reader.report_at(self.header.place, error.into());
                Vec::new()
            }
        }
    }

    /// The code that must come first.
    pub fn take_entry(&mut self, program: &mut Program, reader: &mut Reader) -> String {
        self.place_inputs(program, reader);
        match std::mem::replace(&mut self.stage, EntryStage::Started) {
            EntryStage::Placed(code) => code.join("\n"),
            _ => String::new(),
        }
    }

    /// Whether the first line, or a field so far, asks for scratch memory.
    pub(super) fn wants_scratch(&self, program: &mut Program) -> bool {
        let mut is_asked =
            |field| self.launch.stated_at(field).is_some() && self.launch.value_of(program, field) != Some(0);
        self.header.scratch != 0
            || self.header.stack.is_some_and(|bytes| bytes != 0)
            || is_asked(".amdhsa_private_segment_fixed_size")
            || is_asked(".amdhsa_uses_dynamic_stack")
    }

    pub(super) fn turn_on_scratch(&mut self, program: &mut Program) {
        for field in scratch::fields(self.header.target.processor()) {
            // An author may do without the buffer or without flat scratch, but not without the wave's own place.
            if field.starts_with(".amdhsa_user_sgpr_") {
                self.launch.derive(field, 1);
            } else {
                self.launch.raise(program, field, 1);
            }
        }
    }

    /// Keeps names off the user SGPRs, and then pads those where that is needed. `None` after reporting errors.
    fn settle_inputs(&mut self, program: &mut Program, reader: &mut Reader) -> Option<Inputs> {
        let inputs = self.launch.inputs(program, reader)?;
        self.allocation.reserve(Registers { file: File::Scalar, first: 0, count: inputs.user_sgprs() });
        let target = self.header.target;
        if !target.processor().has(Feature::UserSgprInitBug) || target.wave_size != WaveSize::Wave32 {
            return Some(inputs);
        }
        let system_sgprs = i64::from(inputs.sgprs - inputs.user_sgprs());
        let user_sgprs = (LEAST_INITIALISED_SGPRS - system_sgprs).max(inputs.user_sgprs().into());
        self.launch.derive(".amdhsa_user_sgpr_count", user_sgprs);
        self.launch.inputs(program, reader)
    }

    /// Keeps names off the other registers that the hardware sets.
    fn reserve_inputs(&mut self, inputs: &Inputs) {
        // Every kernel is given the first ID of its workgroup and of its work-item, so those are free unless asked for.
        for input in inputs.scalars.iter().filter(|it| it.kind != InputKind::WorkgroupIdX) {
            if let Some(registers) = KernelInput::Scalar(input.kind).registers(inputs) {
                self.allocation.reserve(registers);
            }
        }
        if inputs.dimensions.0 > 1 {
            self.allocation.reserve(Registers { file: File::Vector, first: 0, count: inputs.vgprs() });
        }
        if self.has_scratch {
            self.allocation.keep(scratch::STACK_POINTER);
        }
    }

    fn preload_fallback(&mut self, program: &mut Program, reader: &mut Reader, inputs: &Inputs) -> Vec<String> {
        let mut stated = |field| self.launch.value_of(program, field).unwrap_or(0) as u16;
        let count = stated(PRELOAD_LENGTH);
        let first_dword = stated(PRELOAD_OFFSET);
        if count == 0 || self.header.target.processor().generation() >= Generation::Gfx12_5 {
            return Vec::new();
        }
        let place = self.launch.place_of(PRELOAD_LENGTH);
        let Some(pointer) = KernelInput::Scalar(InputKind::KernargPtr).registers(inputs) else {
            let problem = Problem::whole("older firmware does not preload, and needs the arguments' address");
            let problem = problem.with_hint("add `.input kernarg_ptr`, which comes before the preloaded SGPRs");
            reader.report_at(place, problem.with_remedy(self.names.declaration_of("kernarg_ptr")));
            return Vec::new();
        };
        let registers = Registers { file: File::Scalar, first: inputs.first_preloaded_sgpr(), count };

        // Scratch moves the arguments, which the source has by number. A name refuses a use of their old place.
        let base = KernelInput::Scalar(InputKind::FlatScratchInit).registers(inputs);
        if let Some(base) = base
            && self.has_scratch
            && !self.names.has(b"flat_scratch_init")
        {
            let name = "flat_scratch_init".to_owned();
            self.allocation.add(Lifetime::new(name, base, Placement::Input, self.header.place, self.start));
        }
        let label = quoted_name(format!("{}.preloaded", self.header.label_stem()).as_bytes());
        Preload { registers, first_dword }.fallback(pointer, &label)
    }

    /// Returns the code that fills the registers which the hardware does not.
    fn name_inputs(&mut self, reader: &mut Reader, inputs: &Inputs, mut requests: Vec<Request>) -> Vec<String> {
        // Plain names have the first claim to the hardware's registers.
        requests.sort_by_key(|request| !request.is_plain);
        let mut derived = Vec::new();
        for request in requests {
            let home = request.input.registers(inputs);
            match home {
                _ if request.pinned.is_some() => derived.push((request, None)),
                _ if self.is_packed_zero(request.input, inputs) => derived.push((request, None)),
                Some(home) if self.allocation.obstacle(home).is_none() && self.may_stay(&request, inputs) => {
                    self.name_input(reader, &request, home);
                    // It is unpacked in place, after the other dimensions.
                    if !request.is_plain && request.input.is_packed(inputs) {
                        derived.push((request, Some(home)));
                    }
                }
                Some(home) if request.is_plain => self.name_again(reader, &request.name, home, request.place),
                None if request.is_plain && !self.has_clusters() => {
                    let register = if request.input.workgroup_dimension() == Some(0) { "ttmp9" } else { "ttmp7" };
                    self.name_special(reader, &request.name, register, request.place);
                }
                _ => derived.push((request, None)),
            }
        }
        derived.sort_by_key(|(request, home)| (home.is_some(), request.pinned.is_none()));

        let mut code = Vec::new();
        for (request, home) in derived {
            let is_packed = request.is_plain && matches!(request.input.workgroup_dimension(), Some(1 | 2));
            if is_packed && let Some(shared) = self.packed_workgroup_ids {
                self.name_again(reader, &request.name, shared, request.place);
                continue;
            }
            let Some(registers) = home.or_else(|| self.allocate_input(reader, &request, inputs)) else { continue };
            if is_packed {
                self.packed_workgroup_ids = Some(registers);
                code.extend(self.pack_workgroup_ids(registers, inputs));
            } else {
                code.extend(self.fill(registers, request.input, inputs));
            }
        }
        code
    }

    /// If the instruction that was just assembled from `line` writes `v0` under one of several plain names that share
    /// it, the others no longer have their IDs.
    pub fn note_write_of_ids(&mut self, program: &Program, line: &Cursor) {
        if !self.shares_workitem_ids {
            return;
        }
        let ids = INPUTS.iter().filter(|row| matches!(row.1.0, KernelInput::Dimension(_))).map(|row| row.0);
        let first = line.clone().word();
        let Some(written) = ids.clone().find(|name| name.as_bytes() == first.text) else { return };
        let Some((instruction, _)) = self.decode_last(program) else { return };
        if !instruction.operands().next().is_some_and(|it| it.access != Access::Read) {
            return;
        }
        let registers_of = |name: &str| match self.names.meaning(name.as_bytes()) {
            Some(NameMeaning::Registers(registers, _)) => Some(registers),
            _ => None,
        };
        let others: Vec<_> =
            ids.filter(|&name| name != written && registers_of(name) == registers_of(written)).collect();
        for name in others {
            self.names.settle(name.as_bytes(), NameMeaning::Overwritten(written));
        }
    }

    /// Whether the hardware's register can become the one that is asked for.
    fn may_stay(&self, request: &Request, inputs: &Inputs) -> bool {
        request.is_plain || !request.input.is_packed(inputs) || request.input == KernelInput::Dimension(0)
    }

    /// Whether it is an ID that is always 0. `v0` may then hold just x, which the checker would take it for.
    fn is_packed_zero(&self, input: KernelInput, inputs: &Inputs) -> bool {
        let KernelInput::Dimension(dimension @ 1..) = input else { return false };
        inputs.is_packed && self.header.workgroup_size.is_some_and(|size| size[usize::from(dimension)] == 1)
    }

    fn has_clusters(&self) -> bool {
        self.header.target.processor().generation() >= Generation::Gfx12_5
    }

    fn name_input(&mut self, reader: &mut Reader, request: &Request, registers: Registers) {
        self.name_registers(reader, &request.name, (registers, Placement::Input), request.place, self.start);
    }

    fn allocate_input(&mut self, reader: &mut Reader, request: &Request, inputs: &Inputs) -> Option<Registers> {
        let (file, count) = request.input.registers(inputs).map_or((File::Scalar, 1), |it| (it.file, it.count));
        if let Some(pinned) = request.pinned {
            let given = if file == File::Scalar { inputs.sgprs } else { inputs.vgprs() };
            let outcome = if (pinned.file, pinned.count) != (file, count) {
                Err(Problem::whole(format!("`{}` needs {count} of the {}", request.name, file.plural())))
            } else if pinned.first < given || self.has_clusters() && pinned.places().overlaps(TEMPORARIES.places()) {
                Err(Problem::whole(format!("the entry needs {pinned} for something else")))
            } else {
                self.require_unused(pinned)
            };
            outcome.map_err(|problem| reader.report_at(request.place, problem)).ok()?;
            self.name_input(reader, request, pinned);
            return Some(pinned);
        }
        // A plain ID takes no SGPR on other processors. From the top, it moves no other name.
        let registers = if request.is_plain && file == File::Scalar {
            self.allocation.highest_free(file)
        } else {
            self.allocation.lowest_free(file, count)
        };
        match registers {
            Some(registers) => self.name_input(reader, request, registers),
            None => reader.report_at(request.place, self.allocation.no_room(&format!("`{}`", request.name), file)),
        }
        registers
    }

    fn fill(&self, into: Registers, input: KernelInput, inputs: &Inputs) -> Vec<String> {
        match (input, input.registers(inputs)) {
            (KernelInput::Dimension(dimension), _) if input.is_packed(inputs) => vec![ids::workitem(into, dimension)],
            (KernelInput::Dimension(_), Some(home)) => vec![format!("v_mov_b32 {into}, {home}")],
            (_, Some(home)) => (0..home.count)
                .map(|part| format!("s_mov_b32 s{}, s{}", into.first + part, home.first + part))
                .collect(),
            (_, None) => {
                let dimension = input.workgroup_dimension().unwrap_or(0);
                if self.has_clusters() {
                    ids::workgroup_in_cluster(into, dimension, [temporary(0), temporary(1)])
                } else {
                    vec![ids::workgroup(into, dimension)]
                }
            }
        }
    }

    /// Gives a register the workgroup's y and z as `ttmp7` has them outside a cluster.
    fn pack_workgroup_ids(&self, into: Registers, inputs: &Inputs) -> Vec<String> {
        let [sum, field, z] = [0, 1, 2].map(temporary);
        let mut code = ids::workgroup_in_cluster(into, 1, [sum, field]);
        if inputs.sgpr(InputKind::WorkgroupIdZ).is_some() {
            code.extend(ids::workgroup_in_cluster(z, 2, [sum, field]));
            code.push(format!("s_pack_ll_b32_b16 {into}, {into}, {z}"));
        }
        code
    }
}
