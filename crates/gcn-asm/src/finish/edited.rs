//! Holds the launch of an edited kernel to its code: the inputs stay where the code reads them, and scratch works.

use crate::assembler::Reading;
use crate::block::{WAVE_OFFSET_FIELD, set_up_scratch};
use crate::kernels::Launch;
use crate::place::Place;
use crate::problem::Problem;
use crate::program::Program;
use crate::recovered::{Given, Start};
use gcn_check::Edit;
use gcn_flow::{Body, Callees, Kernel, Kinds, Liveness, PlaceSet, Places, Reader, Step};
use gcn_hsa::{InputKind, Inputs};
use gcn_isa::{Feature, Generation, Processor};

/// Returns the edits that set up scratch memory.
pub(super) fn review(reading: &mut Reading, code: &gcn_flow::Program) -> Vec<Edit> {
    let Some(processor) = code.target.map(|target| target.processor()) else { return Vec::new() };
    let Reading { program, reader, kernels, recovery, .. } = reading;
    let functions = code.functions();
    let mut bodies = Reader::new(code, &functions);
    let mut callees = Callees::new(&functions, processor);
    let mut edits = Vec::new();
    for function in &functions {
        let Some(kernel) = function.kernel else { continue };
        let Some(index) = kernels.launches.index_at(&program.sections, kernel.place) else { continue };
        if let Some((start, place)) = recovery.starts.get(&index) {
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
            let body = bodies.rough_body(function);
            match turn_on_scratch(program, reader, launch, &body) {
                Ok(instructions) if instructions.is_empty() => {}
                Ok(instructions) => edits.push(Edit::Insert { before: function.start(), instructions }),
                Err((place, problem)) => reader.report_at(place, problem),
            }
        }
    }
    edits
}

/// The first thing that the code counts on, and that the launch now has otherwise.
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
    match &kernel.launch {
        gcn_flow::Launch::Descriptor(it) => it.scratch_bytes() != 0 || it.uses_dynamic_stack(),
        gcn_flow::Launch::Header(it) => it.scratch_bytes() != 0,
    }
}

fn sets_flat_scratch(step: Step, processor: Processor) -> bool {
    let places = match processor.generation() {
        Generation::Gfx10 => Places::hardware(20),
        _ => Places::new(processor.sgpr_count() as u16, 2),
    };
    step.writes(places)
}

/// Enables what scratch memory lacks, and returns the code that must then come first.
fn turn_on_scratch(
    program: &mut Program,
    reader: &mut crate::reader::Reader,
    launch: &mut Launch,
    body: &Body,
) -> Result<Vec<String>, (Place, Problem)> {
    let processor = body.processor();
    let Some(kernel) = body.function.kernel else { return Ok(Vec::new()) };
    if processor.has(Feature::ArchitectedFlatScratch) {
        launch.require(program, ".amdhsa_enable_private_segment");
        return Ok(Vec::new());
    }
    let before = kernel.inputs(processor);
    let lacks_offset = before.sgpr(InputKind::WavefrontOffset).is_none();
    let is_scratch = |step: Step| step.is(Kinds::SEGMENT) && step.mnemonic().starts_with("scratch_");
    let lacks_base =
        body.covered_steps().any(is_scratch) && !body.covered_steps().any(|it| sets_flat_scratch(it, processor));
    if !lacks_offset && !lacks_base {
        return Ok(Vec::new());
    }

    let preloads = matches!(&kernel.launch, gcn_flow::Launch::Descriptor(it) if it.preloads_arguments());
    if !launch.has_descriptor_fields() || preloads || body.before(0).next().is_some() {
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

    // The code adds the offset to the buffer itself if it had one, and the base is new only if it is needed.
    let mut wanted = after.clone();
    for input in &mut wanted.scalars {
        input.is_enabled &= match input.kind {
            InputKind::PrivateSegmentBuffer => lacks_offset,
            InputKind::FlatScratchInit => lacks_base,
            _ => true,
        };
    }
    let mut code = set_up_scratch(processor, &wanted, false);
    code.extend(moves_back(&before, &after));
    Ok(code)
}

/// Puts the inputs where the code has them. They have only moved up, so the lowest goes first.
fn moves_back(before: &Inputs, after: &Inputs) -> Vec<String> {
    let mut code = Vec::new();
    for (old, new) in before.scalars.iter().zip(&after.scalars) {
        if old.is_enabled && old.sgprs != new.sgprs {
            code.extend(old.sgprs.clone().zip(new.sgprs.clone()).map(|(to, from)| format!("s_mov_b32 s{to}, s{from}")));
        }
    }
    code
}
