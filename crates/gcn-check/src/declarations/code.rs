//! Paths that leave the code, and code that was written for another wave size.

use super::{BRANCH_OFFSET_3F, BRANCH_TARGET, DECLARED_HERE, RUNS_OFF_END, WAVE_SIZE};
use crate::body::{Body, Step};
use crate::counters::Waits;
use crate::kinds::Kinds;
use crate::places::Places;
use crate::{BlockId, Exit, Finding, Launch, Role};
use gcn_isa::{Feature, Name, WaveSize};

pub(crate) fn check_paths(body: &Body) -> impl Iterator<Item = Finding> {
    body.reached().iter().flat_map(|&block| [runs_off(body, block), bad_branch(body, block)]).flatten()
}

fn runs_off(body: &Body, block: BlockId) -> Option<Finding> {
    let last = body.steps(block).next_back()?;
    let exits = &body.graph.blocks[block.index()].exits;
    let end = body.function.range.end as i64;
    // A jump through registers to the next function is a tail call.
    let jumps_off =
        exits.contains(&Exit::Outside(end)) && last.is(Kinds::BRANCH) && end == body.function.code.len() as i64;
    let leaves = exits.contains(&Exit::RunsOff) || jumps_off || last.instruction.mnemonic() == "s_code_end";
    if body.function.role == Role::Fragment || !leaves {
        return None;
    }
    let is_padding = |step: &Step| matches!(step.instruction.mnemonic(), "s_nop" | "s_code_end");
    let start = body.graph.blocks[block.index()].instructions.start;
    let before = (start.saturating_sub(1)..=last.index).rev().filter_map(|index| body.step(index));
    let culprit = before.clone().find(|step| !is_padding(step)).unwrap_or(last);
    // Compilers put nothing after a trap, after a call that does not return, or in a function that is unreachable.
    let is_opening = |step: Step| is_padding(&step) || *step.waits != Waits::NONE || step.writes(Places::MODE);
    let is_empty = body.reached().len() == 1 && !is_padding(&culprit) && body.steps(block).all(is_opening);
    let is_meant = is_empty || culprit.is(Kinds::TRANSFER) || culprit.instruction.mnemonic() == "s_trap";
    let ends_in_data = body.graph.instructions_of(block).iter().any(|it| it.instruction.is_none());
    let fix = match body.function.role {
        Role::Kernel => "end the path with `s_endpgm`",
        _ => "end the path with `s_endpgm` or a return",
    };
    let message = "execution can run past the end of the code".to_owned();
    (!is_meant && !ends_in_data).then(|| Finding::new(RUNS_OFF_END, body.site(culprit.index), message, fix.into()))
}

fn bad_branch(body: &Body, block: BlockId) -> Option<Finding> {
    let last = body.steps(block).next_back().filter(|last| last.is(Kinds::BRANCH))?;
    let report = |rule, message: &str, fix: &str| Finding::new(rule, body.site(last.index), message.into(), fix.into());
    if body.processor().has(Feature::Branch3fBug) && last.field(Name::Simm16) == Some(0x3f) {
        let message = "this processor misexecutes a branch whose offset is 0x3f";
        return Some(report(BRANCH_OFFSET_3F, message, "insert `s_nop 0` after the branch"));
    }
    let exits = &body.graph.blocks[block.index()].exits;
    let target = exits.iter().find_map(|exit| if let Exit::Outside(target) = exit { Some(*target) } else { None })?;
    let message = match usize::try_from(target) {
        Ok(target) if body.function.range.contains(&target) => "the branch goes to the middle of an instruction",
        Ok(target) if target <= body.function.code.len() => return None,
        _ => "the branch goes to an address outside its section",
    };
    let is_sure = body.graph.instructions.len() > 1 && body.function.role != Role::Fragment;
    is_sure.then(|| report(BRANCH_TARGET, message, "branch to a label"))
}

/// The scalar instructions that change EXEC show how many lanes the code counts on. Code that has both sizes of them
/// says nothing.
pub(crate) fn check_wave_size(body: &Body, launch: &Launch) -> Option<Finding> {
    if !body.processor().supports(WaveSize::Wave32) {
        return None;
    }
    let (mut narrow, mut wide, mut names_high_half) = (None, None, false);
    let steps = body.reached().iter().flat_map(|&block| body.steps(block));
    for step in steps.filter(|step| step.is(Kinds::SALU)) {
        let Some(result) = step.operand(Name::Sdst).filter(|_| step.writes(Places::EXEC)) else { continue };
        // A 64-bit move does no harm in a wave of 32.
        let is_move = step.instruction.mnemonic().starts_with("s_mov_");
        names_high_half |= result.contains(Places::new(Places::EXEC.start + 1, 1));
        match result.count() {
            1 => _ = narrow.get_or_insert(step),
            2 if !is_move => _ = wide.get_or_insert(step),
            _ => {}
        }
    }
    let (culprit, lanes) = match (launch.wave_size, narrow, wide) {
        (WaveSize::Wave64, Some(step), None) if !names_high_half => (step, 32),
        (WaveSize::Wave32, None, Some(step)) => (step, 64),
        _ => return None,
    };
    let declared = launch.wave_size.lanes();
    let message = format!("the code masks {lanes} lanes, but the kernel is launched with waves of {declared}");
    let fix = match (launch.is_descriptor, lanes) {
        (true, _) => format!("set `.amdhsa_wavefront_size32 {}`, or use {declared}-bit masks", u8::from(lanes == 32)),
        (false, _) => format!("set `wavefront_size = {}`, or use {declared}-bit masks", u32::ilog2(lanes)),
    };
    Some(Finding::new(WAVE_SIZE, body.site(culprit.index), message, fix).because(launch.site(), DECLARED_HERE))
}
