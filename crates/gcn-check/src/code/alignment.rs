//! Scalar accesses to an address whose low bits the hardware drops.

use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::setting::addresses::{Region, element_size};
use crate::setting::context::Context;
use gcn_flow::{Kinds, Step};
use gcn_isa::{Flags, Generation, Name};

const SCALAR_ALIGNMENT: RuleName = RuleName("scalar-alignment");

pub(crate) fn check(context: &Context) -> Vec<Finding> {
    if !context.body.has(Kinds::SMEM) || !context.may_want(SCALAR_ALIGNMENT) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for step in context.body.covered_steps().filter(|step| step.is(Kinds::SMEM)) {
        let mut offsets =
            known_offsets(context, step).into_iter().flatten().filter(|offset| offset % 4 != 0).peekable();
        if offsets.peek().is_none() {
            continue;
        }
        let alignment = element_size(step).min(4);
        let Some(offset) = offsets.find(|offset| offset % alignment != 0) else { continue };
        let taken = offset - offset % alignment;
        let message =
            format!("the offset {offset} is no multiple of {alignment}, so the hardware takes {taken} for it");
        let mut advice = format!("load the word at {}, and shift it right by {}", offset & !3, offset % 4 * 8);
        if context.body.processor().generation() >= Generation::Gfx12 && alignment == 4 {
            advice += if offset % 2 == 0 { "; or use `s_load_u16`" } else { "; or use `s_load_u8`" };
        }
        findings.push(context.finding(SCALAR_ALIGNMENT, step.index, message).advising(&advice));
    }
    findings
}

/// From a base that is aligned: the whole offset, and the instruction's part of it, which is cut by itself.
fn known_offsets(context: &Context, step: Step) -> [Option<u32>; 2] {
    if step.op().has(Flags::BUFFER) {
        let counts_bytes = context.body.processor().generation() >= Generation::Gfx8;
        let is_whole = counts_bytes && step.operand(Name::Sdata).is_some() && step.operand(Name::Soffset).is_none();
        return [if is_whole { step.field(Name::Offset).map(|offset| offset as u32) } else { None }, None];
    }
    if context.kernel.is_none() {
        return [None; 2];
    }
    match context.addresses().of(step.index) {
        Some((Region::Arguments | Region::Launch, [span, _])) => [span.start.as_constant(), Some(span.immediate)],
        _ => [None; 2],
    }
}
