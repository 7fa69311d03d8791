//! What some processors need at the first instruction of a kernel or a shader.

use crate::repair::padding::{Filler, PROLOGUE_ADDRESS, Padding};
use crate::repair::reasons::{Need, Subject};
use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::rules::policy::Class;
use crate::setting::context::{Context, REPLAY_BIT};
use gcn_flow::{Address, Body, Function, Kinds, Places, Reader, Step};
use gcn_isa::{Argument, Feature, Generation, Instruction, Name, Op, Target, Unbuildable};

const EXPORT_PRIORITY: RuleName = RuleName("export-priority");

/// What LLVM 24 starts each kernel with. Only gfx1250 and its family need anything.
pub fn entry_prologue(target: Target) -> Result<Vec<Instruction>, Unbuildable> {
    if target.processor().generation() != Generation::Gfx12_5 {
        return Ok(Vec::new());
    }
    let mode = Places::MODE.start - Places::HARDWARE.start;
    let operands = [Argument::hardware_register(mode, REPLAY_BIT..REPLAY_BIT + 1), Argument::Integer(1)];
    let mut prologue = vec![Instruction::build(target, Op::SSetregImm32B32, &operands)?];
    prologue.extend(Filler::Prologue.instructions(target)?);
    Ok(prologue)
}

/// On gfx1250, a wave's first access to memory must be a harmless one outside any clause, with a `v_nop` beside it.
/// LLVM has had three such sequences. This is the number of steps up to that access and with it, or 0 without one.
pub(crate) fn prologue_length(body: &Body) -> usize {
    let is_plain_salu = |step: &Step| step.is(Kinds::SALU) && !step.is(Kinds::TRANSFER);
    let is_setup = |step: &Step| is_plain_salu(step) || step.op() == Op::VNop;
    let Some(first) = body.steps(0..body.len()).find(|step| !is_setup(step)) else { return 0 };
    let mut beside = body.steps(first.index.saturating_sub(1)..first.index + 2);
    let is_harmless = matches!(first.op(), Op::GlobalPrefetchB8 | Op::GlobalWb);
    if is_harmless && beside.any(|step| step.op() == Op::VNop) { first.index + 1 } else { 0 }
}

/// Where a kernel's body starts, if code stands in front of that which must stay as it is.
pub fn body_start<'p>(function: &'p Function<'p>, reader: &mut Reader<'p>) -> Option<Address> {
    let has_preload_prologue = function.kernel?.launch.has_preload_prologue();
    if !has_preload_prologue && function.target.processor().generation() != Generation::Gfx12_5 {
        return None;
    }
    let body = reader.rough_body(function);
    let first = if has_preload_prologue { end_of_preloading(&body)? } else { end_of_prologue(&body) };
    (1..body.own_steps().len()).contains(&first).then(|| body.address(first))
}

/// The step from which firmware that preloads arguments runs the same code as firmware that does not.
fn end_of_preloading(body: &Body) -> Option<usize> {
    let second_entry = body.paths.node(*body.paths.entries.get(1)?).steps.start;
    let targets = body.own_steps()[..second_entry].iter().filter_map(|placed| placed.branch_target());
    let steps = targets.filter_map(|offset| body.step_at(body.function.address(offset.try_into().ok()?)));
    Some(steps.fold(second_entry, usize::max))
}

/// The step after gfx1250's prologue. LLVM 22's only sets MODE.
fn end_of_prologue(body: &Body) -> usize {
    let is = |index: usize, test: fn(Step) -> bool| body.step(index).is_some_and(test);
    let is_nop: fn(Step) -> bool = |step| step.op() == Op::VNop;
    let mut end = prologue_length(body);
    if end > 0 && is(end, is_nop) && !end.checked_sub(2).is_some_and(|before| is(before, is_nop)) {
        end += 1;
    }
    end + usize::from(is(end, |step| step.is(Kinds::SALU) && step.writes(Places::MODE)))
}

fn missing_prologue(context: &Context) -> Option<Padding> {
    let body = context.body;
    let is_needed = context.kernel.is_some() && body.processor().generation() == Generation::Gfx12_5;
    if !is_needed
        || body.is_empty()
        || prologue_length(body) > 0
        || !context.wants(RuleName::ENTRY_PROLOGUE, Class::Usual, 0)
    {
        return None;
    }
    // A branch back to the entry runs the prologue again.
    let may_run_again = body.before(0).next().is_some() || !body.knows_all_ways_in();
    let would_lose_value = may_run_again && body.covered_steps().any(|step| step.reads(PROLOGUE_ADDRESS));
    Some(Padding::NONE.with(if would_lose_value { Filler::PrologueWithoutAddress } else { Filler::Prologue }))
}

/// On GFX11.5 a wave lowers its priority after an export, so it must start with a higher one.
fn missing_priority(context: &Context) -> Option<Padding> {
    let body = context.body;
    let is_needed =
        body.processor().has(Feature::ExportPriorityBug) && body.has(Kinds::EXPORT) && !body.follows_convention;
    let raises = |step: Step| step.op() == Op::SSetprio && step.field(Name::Simm16) >= Some(2);
    let is_missing = is_needed && !body.step(0).is_some_and(raises) && context.wants(EXPORT_PRIORITY, Class::Usual, 0);
    is_missing.then(|| Padding::NONE.with(Filler::RaisePriority))
}

/// What is to be inserted in front of the first instruction.
pub(super) fn needed(context: &Context) -> Option<Need> {
    let (padding, words, rule) = match missing_prologue(context) {
        Some(padding) => (padding, "the start of the kernel", RuleName::ENTRY_PROLOGUE),
        None => (missing_priority(context)?, "the start of a shader that exports", EXPORT_PRIORITY),
    };
    Some(Need { at: 0, padding, subject: Subject::Words(words), rule: Some(rule) })
}

pub(super) fn check(context: &Context) -> Option<Finding> {
    let padding = missing_prologue(context)?;
    let message = format!("the kernel does not start with the prologue that {} needs", context.body.processor());
    Some(context.padded(context.finding(RuleName::ENTRY_PROLOGUE, 0, message), 0, 0, padding))
}
