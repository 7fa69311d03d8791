//! Code that was written for another wave size.

use super::masks::{self, EXEC_HIGH};
use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::setting::context::Context;
use gcn_flow::{Kinds, Places, Role};
use gcn_hsa::metadata::Figure;
use gcn_isa::{Name, WaveSize};

/// One finding. A block gets one for each instruction, as a comment may allow some.
pub(crate) fn check(context: &Context) -> Vec<Finding> {
    let Some(wave_size) = context.wave_size else { return Vec::new() };
    if context.body.function.role == Role::Fragment || !context.may_want(RuleName::WAVE_SIZE) {
        return Vec::new();
    }
    let mut culprits = culprits(context, wave_size);
    culprits.sort_unstable();
    culprits.dedup();
    if !context.kernel.is_some_and(|kernel| kernel.is_block()) {
        culprits.truncate(1);
    }
    culprits.into_iter().map(|index| describe(context, wave_size, index)).collect()
}

fn culprits(context: &Context, wave_size: WaveSize) -> Vec<usize> {
    let body = context.body;
    let mut unwritten = 0;
    if let Some(kernel) = context.kernel {
        let numbered = Places { start: kernel.inputs.sgprs, end: body.processor().sgpr_count() as u16 };
        unwritten = numbered.iter().fold(Places::VCC.scalar_bits(), |bits, place| bits | 1 << place);
    }
    if wave_size == WaveSize::Wave32 {
        return masks::misused(body, wave_size, unwritten, false);
    }
    // The upper lanes of so small a workgroup never run.
    if context.kernel.and_then(|kernel| kernel.workgroup_size()).is_some_and(|size| size <= 32) {
        return Vec::new();
    }
    let mut narrow = Vec::new();
    let (mut sets_all, mut sets_high_half) = (false, false);
    let steps = body.reached.iter().flat_map(|&block| body.steps_of(block));
    for step in steps.filter(|step| step.writes_scalar && step.writes(Places::EXEC)) {
        match step.operand(Name::Sdst) {
            Some(EXEC_HIGH) => sets_high_half = true,
            Some(result) if step.is(Kinds::SALU) && result.count() == 1 => narrow.push(step.index),
            _ => sets_all |= step.is(Kinds::SALU),
        }
    }
    // Code that never changes the upper lanes has not thought of them, whatever it gives the others.
    if sets_all || sets_high_half {
        narrow.clear();
    }
    narrow.extend(masks::misused(body, wave_size, unwritten, sets_high_half));
    narrow
}

fn describe(context: &Context, wave_size: WaveSize, index: usize) -> Finding {
    let other = if wave_size == WaveSize::Wave32 { WaveSize::Wave64 } else { WaveSize::Wave32 };
    let (lanes, declared) = (other.lanes(), wave_size.lanes());
    let message = format!("the code masks {lanes} lanes, but the kernel is launched with waves of {declared}");
    let finding = context.finding(RuleName::WAVE_SIZE, index, message);
    let advice = format!("use {declared}-bit masks");
    let Some(kernel) = context.kernel else { return finding.advising(&advice) };
    if !kernel.processor.supports(other) {
        return kernel.blame(finding.advising(&advice));
    }
    let edit = match kernel.launch.is_descriptor() {
        true => kernel.set(".amdhsa_wavefront_size32", lanes == 32),
        false => kernel.set("wavefront_size", u32::ilog2(lanes)),
    };
    let edits = [edit].into_iter().chain(kernel.set_figure(Figure::WavefrontSize, lanes.into()));
    kernel.blame(finding.setting(edits).advising(&format!(", or {advice}")))
}
