//! Holds the launch of an edited kernel to its code: the inputs stay where the code reads them, and scratch works.

use super::addresses;
use crate::block::{FLAT_SCRATCH_REGISTERS, WAVE_OFFSET_FIELD, set_up_scratch};
use crate::draft::{Draft, SourceFacts};
use crate::kernels::Launch;
use crate::place::Place;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::Reader;
use crate::recovered::{Given, Start};
use gcn_check::{Edit, RuleName};
use gcn_flow::{Body, Callees, Kernel, Liveness, Needs, PlaceSet, Places, Step, addresses_scratch};
use gcn_hsa::{InputKind, Inputs};
use gcn_isa::{Argument, Feature, Generation, Instruction, Name, Op, Processor, Unbuildable};

/// Returns the edits that set up scratch memory.
pub(super) fn review(
    draft: &mut Draft,
    source: &SourceFacts,
    code: &gcn_flow::Program,
    reader: &mut Reader,
) -> Vec<Edit> {
    let Some(processor) = code.target.map(|target| target.processor()) else { return Vec::new() };
    let functions = code.functions();
    addresses::check_sums(&draft.program, code, reader);
    addresses::check_pointers(code, &functions, reader);
    let all_needs = Needs::through_pointers(code, &functions);
    let mut bodies = gcn_flow::Reader::new(code, &functions);
    let mut callees = Callees::new(&functions, processor);
    let mut edits = Vec::new();
    for (function, needs) in functions.iter().zip(&all_needs) {
        let Some(kernel) = function.kernel else { continue };
        let Some(index) = source.map(draft).launch_index_at(kernel.place) else { continue };
        flag_memory_of_callees(draft, source, kernel, index, needs, reader);
        let Draft { program, kernels } = &mut *draft;
        let start = source.recovery.starts.get(&index);
        if let Some((start, place)) = start {
            let live_at_entry = || {
                let body = bodies.body(function);
                let liveness = Liveness::of(&body, callees.of(&body, &mut bodies).effects);
                let entries = body.paths.entries.iter().map(|&entry| body.paths.node(entry).steps.start);
                entries.filter_map(|step| liveness.before(step)).fold(PlaceSet::EMPTY, |all, &live| all | live)
            };
            if let Some(problem) = moved_input(start, kernel, processor, live_at_entry) {
                reader.report_at(*place, problem);
                continue;
            }
        }
        if has_scratch_size(kernel) {
            let launch = &mut kernels.launches.all[index];
            let body = bodies.body(function);
            let opening = launch.opening;
            let is_new = start.is_some_and(|(start, _)| !start.has_wave_offset());
            match turn_on_scratch(program, reader, launch, &body, needs, is_new) {
                Ok(instructions) if instructions.is_empty() => {}
                Ok(instructions) => edits.push(Edit::Insert { before: function.start(), instructions }),
                Err((place, problem)) => reader.report_at(place, problem),
            }
            if let Some(step) = early_access(&body, kernel) {
                let name = String::from_utf8_lossy(&kernel.name);
                let problem = Problem::whole(format!("`{name}` uses scratch memory before it has set that up"));
                let place = source.map(draft).place(body.address(step)).unwrap_or(opening);
                reader.report_at(place, problem.with_hint("move this below the code that adds the wave's offset"));
            }
        }
    }
    edits
}

/// The checker knows only a kernel's own addresses. A callee's first access needs memory whatever its address is.
fn flag_memory_of_callees(
    draft: &Draft,
    source: &SourceFacts,
    kernel: &Kernel,
    launch: usize,
    needs: &Needs,
    reader: &mut Reader,
) {
    let Some((start, _)) = source.recovery.starts.get(&launch) else { return };
    let lacks_lds = start.has_no_lds() && kernel.launch.lds_bytes == 0;
    let lacks_scratch = start.has_no_scratch() && !has_scratch_size(kernel);
    for (is_lacking, access, rule, memory) in [
        (lacks_lds, needs.lds.at, RuleName::LDS_SIZE, "LDS"),
        (lacks_scratch, needs.scratch.at.or(needs.stack_buffer.at), RuleName::SCRATCH_SIZE, "scratch"),
    ] {
        if is_lacking && access.is_some_and(|at| !kernel.has_code_at(at)) {
            let exact = if source.has_all_lines { access.and_then(|at| source.map(draft).place(at)) } else { None };
            let place = exact.unwrap_or(draft.kernels.launches.all[launch].opening);
            let name = String::from_utf8_lossy(&kernel.name);
            let problem =
                Problem::whole(format!("`{name}` is given no {memory}, and can call a function that uses it"));
            reader.flag(rule, place, problem.with_hint("give its size in the descriptor and the metadata"));
        }
    }
}

/// All that the code counts on, and that the launch now has otherwise.
fn moved_input(
    start: &Start,
    kernel: &Kernel,
    processor: Processor,
    live_at_entry: impl FnOnce() -> PlaceSet,
) -> Option<Problem> {
    let changes = start.changes(&Start::of(kernel, processor));
    let live = if changes.is_empty() { PlaceSet::EMPTY } else { live_at_entry() };
    let mut faults = Vec::new();
    for change in changes {
        let (name, before) = (change.name, change.before);
        if let Given::Registers(registers) = before
            && !registers.places().iter().any(|place| live.has(place))
        {
            continue;
        }
        faults.push(match (before, change.now) {
            (Given::Number(_), Some(now)) => format!("was written for a `{name}` of {before}, which is now {now}"),
            (_, Some(now)) => format!("reads `{name}` from {before}, but it is now in {now}"),
            (_, None) => format!("reads `{name}` from {before}, but it is no longer there"),
        });
    }
    if faults.is_empty() {
        return None;
    }
    let problem = Problem::whole(format!("`{}` {}", String::from_utf8_lossy(&kernel.name), faults.join("; it ")));
    Some(
        problem.with_hint(
            "undo that change to the descriptor or the target; or change the code to match, and then this line",
        ),
    )
}

fn has_scratch_size(kernel: &Kernel) -> bool {
    kernel.launch.scratch_bytes != 0 || kernel.launch.uses_dynamic_stack
}

/// The two halves of its base.
fn flat_scratch(processor: Processor) -> [Places; 2] {
    match processor.generation() {
        Generation::Gfx10 => FLAT_SCRATCH_REGISTERS.map(Places::hardware),
        _ => [0, 1].map(|half| Places::new(processor.sgpr_count() as u16 + half, 1)),
    }
}

/// The SGPR that has the wave's offset, or would have. Compilers read it there even if they have left it off.
fn wave_offset(inputs: &Inputs) -> Places {
    Places::new(inputs.sgpr(InputKind::WavefrontOffset).unwrap_or(inputs.sgprs), 1)
}

fn reads_wave_offset(body: &Body, inputs: &Inputs) -> bool {
    let offset = wave_offset(inputs);
    let first = body.steps(0..body.len()).find(|step| step.reads(offset) || step.writes(offset));
    first.is_some_and(|step| step.reads(offset))
}

/// An access to scratch memory in front of the kernel's own code that sets it up.
fn early_access(body: &Body, kernel: &Kernel) -> Option<usize> {
    let (processor, steps) = (body.processor(), body.steps(0..body.len()));
    let inputs = &kernel.launch.inputs;
    if processor.has(Feature::ArchitectedFlatScratch) || !reads_wave_offset(body, inputs) {
        return None;
    }
    let first_write = |places: Places| steps.clone().find(|step| step.writes(places));
    let base_is_set = flat_scratch(processor).map(|half| first_write(half).map_or(0, |step| step.index));
    let mut early = body.steps(0..base_is_set[0].max(base_is_set[1])).find(|&step| addresses_scratch(step));
    if let Some(buffer) = inputs.sgpr(InputKind::PrivateSegmentBuffer)
        && first_write(Places::new(buffer, 1)).is_some_and(|step| step.reads(wave_offset(inputs)))
        && let Some(carry) = first_write(Places::new(buffer + 1, 1))
    {
        let is_access = |step: &Step| step.operand(Name::Srsrc).is_some_and(|it| it.start == buffer);
        early = early.or(body.steps(0..carry.index).find(is_access));
    }
    early.map(|step| step.index)
}

/// Enables what scratch memory lacks, and returns the code that must then come first. With `is_new`, the original had
/// no scratch.
fn turn_on_scratch(
    program: &mut Program,
    reader: &mut Reader,
    launch: &mut Launch,
    body: &Body,
    needs: &Needs,
    is_new: bool,
) -> Result<Vec<Instruction>, (Place, Problem)> {
    let processor = body.processor();
    let Some(kernel) = body.function.kernel else { return Ok(Vec::new()) };
    if processor.has(Feature::ArchitectedFlatScratch) {
        launch.require(program, ".amdhsa_enable_private_segment");
        return Ok(Vec::new());
    }
    let before = &kernel.launch.inputs;
    let lacks_offset = before.sgpr(InputKind::WavefrontOffset).is_none();
    let adds_offset = reads_wave_offset(body, before);
    let lacks_sum = (lacks_offset || is_new) && !adds_offset;
    let lacks_base = needs.scratch.count != 0 && !body.covered_steps().any(|it| it.writes(flat_scratch(processor)[0]));
    if !lacks_sum && !lacks_base {
        launch.require(program, WAVE_OFFSET_FIELD);
        return Ok(Vec::new());
    }

    let preloads = kernel.launch.preloads_arguments();
    if !launch.has_descriptor_fields() || preloads || branches_to_entry(body) {
        let problem =
            Problem::whole("this kernel's scratch memory is not set up, and that cannot be added at its entry");
        let hint = "turn on the wave's offset, and for `scratch_*` the base of flat scratch, and add them in its body";
        return Err((launch.opening, problem.with_hint(hint)));
    }
    launch.require(program, WAVE_OFFSET_FIELD);
    if lacks_base {
        launch.require(program, ".amdhsa_reserve_flat_scratch");
        if before.sgpr(InputKind::FlatScratchInit).is_none() {
            launch.require(program, ".amdhsa_user_sgpr_flat_scratch_init");
            launch.raise(program, ".amdhsa_user_sgpr_count", i64::from(before.user_sgprs()) + 2);
        }
    }
    let Some(after) = launch.inputs(program, reader) else { return Ok(Vec::new()) };
    launch.raise(program, ".amdhsa_next_free_sgpr", after.sgprs.into());

    let mut wanted = after.clone();
    for input in &mut wanted.scalars {
        input.is_enabled &= match input.kind {
            InputKind::PrivateSegmentBuffer => lacks_sum,
            InputKind::FlatScratchInit => lacks_base,
            _ => true,
        };
    }
    let mut moves = moves_back(before, &after);
    let [old, new] = [before, &after].map(|inputs| wave_offset(inputs).start);
    if lacks_offset && adds_offset && old != new {
        moves.push([old, new]);
    }
    let target = body.function.target;
    let refused = |error: Unbuildable| (launch.opening, error.into());
    let mut code = set_up_scratch(target, &wanted, false).map_err(refused)?;
    for sgprs in moves {
        code.push(Instruction::build(target, Op::SMovB32, &sgprs.map(|it| Argument::scalars(it, 1))).map_err(refused)?);
    }
    Ok(code)
}

fn branches_to_entry(body: &Body) -> bool {
    let entry = Some(body.function.start());
    body.before(0).next().is_some() || body.function.patches.iter().any(|patch| patch.target == entry)
}

/// Puts the inputs where the code has them. They have only moved up, so the lowest goes first.
fn moves_back(before: &Inputs, after: &Inputs) -> Vec<[u16; 2]> {
    let mut moves = Vec::new();
    for (old, new) in before.scalars.iter().zip(&after.scalars) {
        if old.is_enabled && old.sgprs != new.sgprs {
            moves.extend(old.sgprs.clone().zip(new.sgprs.clone()).map(|(to, from)| [to, from]));
        }
    }
    moves
}
