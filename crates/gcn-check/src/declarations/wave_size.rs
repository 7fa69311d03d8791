//! Code that was written for another wave size.

use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::setting::context::Context;
use gcn_flow::{Kinds, Places};
use gcn_hsa::metadata::Figure;
use gcn_isa::{Name, WaveSize};

/// The scalar instructions that change EXEC show how many lanes the code counts on. Code that has both sizes of them
/// says nothing.
pub(crate) fn check(context: &Context) -> Option<Finding> {
    let (body, kernel) = (context.body, context.kernel?);
    if !body.processor().supports(WaveSize::Wave32) {
        return None;
    }
    let (mut narrow, mut wide, mut names_high_half) = (None, None, false);
    let steps = body.reached.iter().flat_map(|&block| body.steps_of(block));
    for step in steps.filter(|step| step.is(Kinds::SALU)) {
        let Some(result) = step.operand(Name::Sdst).filter(|_| step.writes(Places::EXEC)) else { continue };
        // A 64-bit move does no harm in a wave of 32.
        let is_move = step.mnemonic().starts_with("s_mov_");
        names_high_half |= result.contains(Places::new(Places::EXEC.start + 1, 1));
        match result.count() {
            1 => _ = narrow.get_or_insert(step),
            2 if !is_move => _ = wide.get_or_insert(step),
            _ => {}
        }
    }
    let (culprit, lanes) = match (kernel.kernel.wave_size(), narrow, wide) {
        (WaveSize::Wave64, Some(step), None) if !names_high_half => (step, 32),
        (WaveSize::Wave32, None, Some(step)) => (step, 64),
        _ => return None,
    };
    let declared = kernel.kernel.wave_size().lanes();
    let message = format!("the code masks {lanes} lanes, but the kernel is launched with waves of {declared}");
    let edit = match kernel.is_descriptor() {
        true => kernel.set(".amdhsa_wavefront_size32", lanes == 32),
        false => kernel.set("wavefront_size", u32::ilog2(lanes)),
    };
    let edits = [edit].into_iter().chain(kernel.set_figure(Figure::WavefrontSize, lanes.into()));
    let finding = context.finding(RuleName::WAVE_SIZE, culprit.index, message);
    let finding = finding.setting(edits);
    Some(kernel.blame(finding.advising(&format!(", or use {declared}-bit masks"))))
}
