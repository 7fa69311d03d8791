//! Instructions that a processor has, and gets wrong.

use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::setting::context::Context;
use gcn_flow::{Kinds, Step, addresses_scratch};
use gcn_isa::{Feature, Generation, Name, Op, Processor};

const BROKEN_INSTRUCTION: RuleName = RuleName("broken-instruction");

struct Defect {
    on: fn(Processor) -> bool,
    kinds: Kinds,
    applies: fn(Step) -> bool,
    /// Follows the processor's name.
    problem: &'static str,
    advice: &'static str,
}

/// The offset of a scratch instruction, whose field has so many bits, if it is negative.
fn negative_offset(step: Step, bits: u32) -> Option<u64> {
    step.field(Name::Offset).filter(|offset| addresses_scratch(step) && offset >> (bits - 1) != 0)
}

fn overwrites_factor(step: Step) -> bool {
    if !matches!(step.op(), Op::VMadU64U32 | Op::VMadI64I32) {
        return false;
    }
    let Some(result) = step.operand(Name::Vdst) else { return false };
    [Name::Src0, Name::Src1].into_iter().filter_map(|name| step.operand(name)).any(|factor| factor.overlaps(result))
}

static DEFECTS: [Defect; 6] = [
    Defect {
        on: |it| it.generation() == Generation::Gfx12_5,
        kinds: Kinds::READS_PC,
        applies: |step| step.op() == Op::SAddPcI64,
        problem: "does not run `s_add_pc_i64` reliably",
        advice: "use `s_branch`, or `s_get_pc_i64`, `s_add_nc_u64` and `s_set_pc_i64`",
    },
    Defect {
        on: |it| it.has(Feature::InstPrefetchBug),
        kinds: Kinds::CONTROL,
        applies: |step| step.op() == Op::SInstPrefetch,
        problem: "can hang on `s_inst_prefetch`",
        advice: "delete it",
    },
    Defect {
        on: |it| it.has(Feature::FlatOffsetBug),
        kinds: Kinds::FLAT,
        applies: |step| step.is_set(Name::Offset),
        problem: "ignores the offset of a flat instruction that reaches global memory",
        advice: "add the offset to the address, or use a global instruction",
    },
    Defect {
        on: |it| it.has(Feature::UnalignedScratchBug),
        kinds: Kinds::SEGMENT,
        applies: |step| step.operand(Name::Vaddr).is_some() && negative_offset(step, 12).is_some_and(|it| it % 4 != 0),
        problem: "reaches the wrong scratch address with a VGPR and a negative offset that is no multiple of 4",
        advice: "add the offset to the VGPR",
    },
    Defect {
        on: |it| it.generation() == Generation::Gfx9,
        kinds: Kinds::SEGMENT,
        applies: |step| step.operand(Name::Saddr).is_some() && negative_offset(step, 13).is_some(),
        problem: "faults on a scratch address that is an SGPR and a negative offset",
        advice: "add the offset to the SGPR",
    },
    Defect {
        on: |it| it.has(Feature::MadOverlapBug),
        kinds: Kinds::PLAIN_VALU,
        applies: overwrites_factor,
        problem: "can overwrite a factor of a 64-bit multiply-add with a part of its result",
        advice: "give the result other registers",
    },
];

pub(crate) fn check(context: &Context) -> Vec<Finding> {
    let (body, mut findings) = (context.body, Vec::new());
    for defect in DEFECTS.iter().filter(|it| (it.on)(body.processor()) && body.has(it.kinds)) {
        let message = || format!("{} {}", body.processor(), defect.problem);
        let steps = body.covered_steps().filter(|&step| step.is(defect.kinds) && (defect.applies)(step));
        findings.extend(
            steps.map(|step| context.finding(BROKEN_INSTRUCTION, step.index, message()).advising(defect.advice)),
        );
    }
    findings
}
