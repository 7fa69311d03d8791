//! The stack of the functions that a kernel block calls. It lies above the block's own scratch memory.

use crate::anchors::{Anchors, address};
use crate::block::{Closed, STACK_POINTER, set_stack_pointer};
use crate::draft::{Draft, SourceFacts};
use crate::formula::Value;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::Reader;
use gcn_check::Edit;
use gcn_flow::{Address, Body, Callees, Function, Places};
use gcn_isa::Feature;
use gcn_object::CodeObjectVersion;

const SIZE: &str = ".amdhsa_private_segment_fixed_size";
const IS_DYNAMIC: &str = ".amdhsa_uses_dynamic_stack";

const SCRATCH_BUFFER: Places = Places::new(0, 4);

/// What the calling convention aligns the stack to, in a work-item's bytes.
const ALIGNMENT: u64 = 16;

/// For a stack whose size is not known: HIP's default limit, and what clang assumes where the runtime has none.
fn assumed_bytes(version: CodeObjectVersion) -> u64 {
    if version >= CodeObjectVersion::V5 { 1024 } else { 16 << 10 }
}

/// Gives each block the scratch memory that its callees need, and returns the edits that set the stack pointers.
pub(super) fn derive(
    draft: &mut Draft,
    source: &SourceFacts,
    code: &gcn_flow::Program,
    reader: &mut Reader,
) -> Vec<Edit> {
    let Some(target) = code.target else { return Vec::new() };
    let functions = code.functions();
    let mut bodies = gcn_flow::Reader::new(code, &functions);
    let mut callees = Callees::new(&functions, target.processor());
    let mut edits = Vec::new();
    for function in functions.iter().filter(|function| function.kernel.is_some()) {
        let Some(index) = source.map(draft).block_index_at(function.start()) else { continue };
        let block = &source.blocks.closed[index];
        if !block.may_call && block.header.stack.is_none() {
            continue;
        }
        let body = bodies.rough_body(function);
        let called = callees.of(&body, &mut bodies);
        let is_used = called.effects.reads.has(STACK_POINTER.first) && called.named.has(STACK_POINTER.first);
        // Code that is not at hand gets a stack if the block has scratch at all.
        let may_be_used = !called.is_complete && block.has_scratch;
        if is_used || may_be_used || block.header.stack.is_some_and(|bytes| bytes != 0) {
            if let Some(place) =
                overwrites_buffer(&draft.program, block, &body).and_then(|at| source.map(draft).place(at))
            {
                let problem = Problem::whole("this overwrites a part of s[0:3], through which callees reach the stack");
                reader.report_at(place, problem.with_hint("use other registers"));
            }
            let need = need_of(&mut draft.program, &body, &functions);
            edits.extend(provide(draft, &source.anchors, block, need, reader));
        }
    }
    edits
}

/// What the callees need of the stack.
#[derive(Clone, Copy)]
struct Need {
    /// The deepest chain of frames, by the symbols that compilers define beside a function.
    bytes: u64,
    /// All callees have those symbols, and none recurses or allocates as it runs.
    is_all: bool,
}

fn need_of(program: &mut Program, body: &Body, functions: &[Function]) -> Need {
    let mut need = Need { bytes: 0, is_all: !body.has_unknown_callee };
    for start in &body.callees {
        let callee = functions.binary_search_by_key(start, Function::start).map(|index| functions[index].name);
        let mut figure = |suffix: &str| {
            let name = |prefix: &str| Some([prefix.as_bytes(), callee.ok()?, suffix.as_bytes()].concat());
            let id = program.symbols.find(&name("")?).or(program.symbols.find(&name(".L")?))?;
            let value = program.refer_to(id, None);
            u64::try_from(program.final_value(Value::Deferred(value)).ok()?).ok()
        };
        let bytes = figure(".private_seg_size");
        need.bytes = need.bytes.max(bytes.unwrap_or(0));
        need.is_all &= bytes.is_some() && [".has_dyn_sized_stack", ".has_recursion"].map(figure) == [Some(0); 2];
    }
    need
}

fn provide(draft: &mut Draft, anchors: &Anchors, block: &Closed, need: Need, reader: &mut Reader) -> Option<Edit> {
    let Draft { program, kernels } = draft;
    let header = &block.header;
    let launch = &mut kernels.launches.all[block.launch];
    if let Some(problem) = obstacle(block, need) {
        reader.report_at(header.place, problem);
        return None;
    }
    let size = launch.value_of(program, SIZE).unwrap_or(0) as u64;
    let is_dynamic = launch.value_of(program, IS_DYNAMIC) == Some(1);
    let too_small = || {
        let problem =
            Problem::whole(format!("{size} bytes leave no room for the stack of the functions that are called"));
        problem
            .with_hint("give only the block's own bytes as `scratch=`, and leave the size and `s32` to the assembler")
    };
    if block.sets_stack_pointer && header.stack.is_none() {
        if size < need.bytes && !is_dynamic {
            reader.report_at(launch.place_of(SIZE), too_small());
        }
        return None;
    }

    // A size that is given only as a field is all the block's own.
    let is_all_own = header.scratch == 0 && header.stack.is_none();
    let start = if is_all_own { size } else { header.scratch.into() }.next_multiple_of(ALIGNMENT);
    let end = match header.stack {
        Some(bytes) => start + u64::from(bytes),
        None if need.is_all => start + need.bytes,
        None => {
            launch.derive(IS_DYNAMIC, (header.version >= CodeObjectVersion::V5).into());
            start + need.bytes + assumed_bytes(header.version)
        }
    };
    launch.derive(SIZE, end as i64);
    if launch.stated_at(SIZE).is_some() && size < end && !is_dynamic {
        reader.report_at(launch.place_of(SIZE), too_small());
    }

    let body = Address { section: block.body_start.section, offset: program.sections.offset(block.body_start) };
    let before = address(&program.sections, anchors.records().get(anchors.count_before(&program.sections, body))?);
    match set_stack_pointer(header.target, start) {
        Ok(instruction) => Some(Edit::Insert { before, instructions: vec![instruction] }),
        Err(error) => {
            reader.report_at(header.place, error.into());
            None
        }
    }
}

/// Why a block cannot have a stack as it is.
fn obstacle(block: &Closed, need: Need) -> Option<Problem> {
    let name = &block.header.name;
    if !block.has_scratch {
        let problem =
            Problem::whole(format!("`{name}` calls a function that uses the stack, and has no scratch memory"));
        let bytes = if need.is_all { need.bytes.max(ALIGNMENT).to_string() } else { "BYTES".to_owned() };
        return Some(problem.with_hint(format!("add `stack={bytes}` to this line")));
    }
    if let Some(stated) = block.header.stack
        && u64::from(stated) < need.bytes
    {
        return Some(Problem::whole(format!(
            "the functions that `{name}` calls need a stack of {} bytes, not {stated}",
            need.bytes
        )));
    }
    let holder = block.lifetimes.iter().find(|it| it.name_of(STACK_POINTER).is_some() && !block.sets_stack_pointer)?;
    let problem =
        Problem::whole(format!("`{}` has {STACK_POINTER}, where callees expect the stack pointer", holder.name));
    Some(problem.with_hint("ask for scratch in this line, with `scratch=` or `stack=`"))
}

/// An instruction of the author's that changes the buffer through which callees reach the stack.
fn overwrites_buffer(program: &Program, block: &Closed, body: &Body) -> Option<Address> {
    if body.processor().has(Feature::ArchitectedFlatScratch) || block.sets_stack_pointer {
        return None;
    }
    let first = program.sections.offset(block.body_start);
    let writes = body.covered_steps().filter(|step| step.writes(SCRATCH_BUFFER));
    writes.map(|step| body.address(step.index)).find(|at| at.offset >= first)
}
