//! The stack of the functions that a kernel block calls. It lies above the block's own scratch memory.

use crate::anchors::{Anchors, address};
use crate::assembler::Reading;
use crate::block::{Closed, STACK_POINTER, set_stack_pointer};
use crate::formula::Value;
use crate::problem::Problem;
use crate::program::Program;
use crate::review::Review;
use gcn_check::Edit;
use gcn_flow::{Address, Body, Callees, Function};
use gcn_object::CodeObjectVersion;

const SIZE: &str = ".amdhsa_private_segment_fixed_size";
const IS_DYNAMIC: &str = ".amdhsa_uses_dynamic_stack";

/// What the calling convention aligns the stack to, in a work-item's bytes.
const ALIGNMENT: u64 = 16;

/// For a stack whose size is not known: HIP's default limit, and what clang assumes where the runtime has none.
fn assumed_bytes(version: CodeObjectVersion) -> u64 {
    if version >= CodeObjectVersion::V5 { 1024 } else { 16 << 10 }
}

/// Gives each block the scratch memory that its callees need, and returns the edits that set the stack pointers.
pub(super) fn derive(reading: &mut Reading, anchors: &Anchors, code: &gcn_flow::Program, review: Review) -> Vec<Edit> {
    let Some(target) = code.target else { return Vec::new() };
    let functions = code.functions();
    let mut reader = gcn_flow::Reader::new(code, &functions);
    let mut callees = Callees::new(&functions, target.processor());
    let mut edits = Vec::new();
    for function in functions.iter().filter(|function| function.kernel.is_some()) {
        let Some(index) = review.block_index_at(reading, function.start()) else { continue };
        let block = &reading.blocks.closed[index];
        if !block.may_call && block.header.stack.is_none() {
            continue;
        }
        let body = reader.rough_body(function);
        let called = callees.of(&body, &mut reader);
        let is_used = called.effects.reads.has(STACK_POINTER.first) && called.named.has(STACK_POINTER.first);
        // Code that is not at hand gets a stack if the block has scratch at all.
        let may_be_used = !called.is_complete && block.has_scratch;
        if is_used || may_be_used || block.header.stack.is_some_and(|bytes| bytes != 0) {
            let compiled = compiled_size(&mut reading.program, &body, &functions);
            edits.extend(provide(reading, anchors, index, compiled));
        }
    }
    edits
}

/// The most that the callees need, by the symbols that compilers define beside each function.
fn compiled_size(program: &mut Program, body: &Body, functions: &[Function]) -> Option<u64> {
    if body.has_unknown_callee {
        return None;
    }
    let mut most = 0;
    for start in &body.callees {
        let callee = &functions[functions.binary_search_by_key(start, Function::start).ok()?];
        let mut figure = |suffix: &str| {
            let name = |prefix: &str| [prefix.as_bytes(), callee.name, suffix.as_bytes()].concat();
            let id = program.symbols.find(&name("")).or(program.symbols.find(&name(".L")))?;
            let value = program.refer_to(id, None);
            u64::try_from(program.final_value(Value::Deferred(value)).ok()?).ok()
        };
        if figure(".has_dyn_sized_stack")? != 0 || figure(".has_recursion")? != 0 {
            return None;
        }
        most = most.max(figure(".private_seg_size")?);
    }
    Some(most)
}

/// `compiled` is what the callees need, if that is known.
fn provide(reading: &mut Reading, anchors: &Anchors, index: usize, compiled: Option<u64>) -> Option<Edit> {
    let Reading { program, reader, kernels, blocks, .. } = reading;
    let block = &blocks.closed[index];
    let Closed { header, .. } = block;
    let launch = &mut kernels.launches.all[block.launch];
    let stated = launch.stated_at(SIZE).and_then(|_| launch.value_of(program, SIZE)).map(|bytes| bytes as u64);
    if block.sets_stack_pointer && header.stack.is_none() {
        return None;
    }
    if let Some(problem) = obstacle(block, compiled) {
        reader.report_at(header.place, problem);
        return None;
    }

    // A size that is given only as a field is all the block's own.
    let is_all_own = header.scratch == 0 && header.stack.is_none();
    let start = stated.filter(|_| is_all_own).unwrap_or(header.scratch.into()).next_multiple_of(ALIGNMENT);
    let known = header.stack.map(u64::from).or(compiled);
    if known.is_none() && header.version >= CodeObjectVersion::V5 {
        launch.derive(IS_DYNAMIC, 1);
    }
    let end = start + known.unwrap_or(assumed_bytes(header.version));
    launch.derive(SIZE, end as i64);
    let is_dynamic = launch.stated_at(IS_DYNAMIC).is_some() && launch.value_of(program, IS_DYNAMIC) == Some(1);
    if let Some(stated) = stated
        && stated < end
        && !is_dynamic
    {
        let problem =
            Problem::whole(format!("{stated} bytes leave no room for the stack of the functions that are called"));
        let hint = "leave this field out, and give the block's own bytes as `scratch=`";
        reader.report_at(launch.place_of(SIZE), problem.with_hint(hint));
    }

    let body = Address { section: block.body_start.section, offset: program.sections.offset(block.body_start) };
    let before = address(&program.sections, anchors.records().get(anchors.count_before(&program.sections, body))?);
    Some(Edit::Insert { before, instructions: vec![set_stack_pointer(header.target, start)] })
}

/// Why a block cannot have a stack as it is.
fn obstacle(block: &Closed, compiled: Option<u64>) -> Option<Problem> {
    let name = &block.header.name;
    if !block.has_scratch {
        let problem =
            Problem::whole(format!("`{name}` calls a function that uses the stack, and has no scratch memory"));
        let bytes = compiled.map_or("BYTES".to_owned(), |bytes| bytes.max(ALIGNMENT).to_string());
        return Some(problem.with_hint(format!("add `stack={bytes}` to this line")));
    }
    if let Some(needed) = compiled
        && let Some(stated) = block.header.stack
        && u64::from(stated) < needed
    {
        return Some(Problem::whole(format!(
            "the functions that `{name}` calls need a stack of {needed} bytes, not {stated}"
        )));
    }
    let holder = block.lifetimes.iter().find(|it| it.name_of(STACK_POINTER).is_some() && !block.sets_stack_pointer)?;
    let problem =
        Problem::whole(format!("`{}` has {STACK_POINTER}, where callees expect the stack pointer", holder.name));
    Some(problem.with_hint("ask for scratch in this line, with `scratch=` or `stack=`"))
}
