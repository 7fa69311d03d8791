//! Instructions that read the same on two processors, and do something else on the second.

use crate::report::finding::{Finding, Site};
use crate::rules::name::RuleName;
use gcn_flow::{Body, Kinds, Places, Program, Reader, Step};
use gcn_hsa::InputKind;
use gcn_isa::{Counter, DataType, Family, Feature, Flags, Generation, Instruction};
use gcn_isa::{Name, Op, Processor, Setting, TargetId};
use std::collections::HashSet;

const TARGET_CHANGE: RuleName = RuleName("target-change");

/// `src_private_base` and `src_private_limit`
const PRIVATE_APERTURE: Places = Places::new(237, 2);

/// What processors can differ in.
struct Difference {
    /// From the first target to the second.
    applies: fn(TargetId, TargetId) -> bool,
    affects: fn(Step, &Surroundings) -> bool,
    /// What is otherwise on the second.
    what: &'static str,
    advice: &'static str,
}

/// What matters of the function that an instruction is in.
struct Surroundings {
    /// It has stores, and no wait for their own counter.
    leaves_stores_in_flight: bool,
    /// `s[0:3]` describe its scratch memory. The launch makes that for whichever processor it is on.
    has_scratch_buffer: bool,
}

impl Surroundings {
    fn of(body: &Body) -> Surroundings {
        let is_store = |step: Step| step.is(Kinds::VMEM) && step.family() == Family::Store;
        let awaits_stores = |step: Step| step.waits.get(Counter::Store) == 0;
        let inputs = body.function.kernel.map(|kernel| &kernel.launch.inputs);
        Surroundings {
            leaves_stores_in_flight: body.covered_steps().any(is_store) && !body.covered_steps().any(awaits_stores),
            has_scratch_buffer: inputs.is_none_or(|it| it.sgpr(InputKind::WavefrontOffset).is_some()),
        }
    }
}

/// A `Difference` in which any change of a trait counts.
macro_rules! differs {
    ($trait:expr) => {
        |from, to| $trait(from.processor) != $trait(to.processor)
    };
}

/// A `Difference` in which it counts to gain a trait.
macro_rules! gains {
    ($trait:expr) => {
        |from, to| !$trait(from.processor) && $trait(to.processor)
    };
}

const DIFFERENCES: [Difference; 14] = [
    Difference {
        applies: differs!(|it: Processor| it.has(Feature::FnuzFloats)),
        affects: |step, _| step.op().involves(DataType::Fp8) || step.op().involves(DataType::Bf8),
        what: "8-bit floats have another format: FNUZ on gfx942, and OCP's elsewhere",
        advice: "convert the data and the scales",
    },
    Difference {
        applies: |from, to| {
            to.processor.has(Feature::MemoryScopes) && cache_design(from.processor) != cache_design(to.processor)
        },
        affects: |step, _| is_cache_operation(step) && !has_scope(step),
        what: "a cache operation without a scope does not reach other compute units",
        advice: "give it the scope of the device or of the system",
    },
    Difference {
        applies: gains!(|it: Processor| it.generation() >= Generation::Gfx12),
        affects: |step, _| is_atomic(step) && !has_scope(step),
        what: "an atomic without a scope is one only within its compute unit",
        advice: "add `scope:SCOPE_DEV` or `scope:SCOPE_SYS`",
    },
    Difference {
        applies: gains!(|it: Processor| it.generation() == Generation::Gfx10),
        affects: |step, _| {
            step.is(Kinds::RETURNING) && !is_atomic(step) && step.is_set(Name::Glc) && !step.is_set(Name::Dlc)
        },
        what: "a load with only `glc` can be served by the shader array's cache",
        advice: "add `dlc`",
    },
    Difference {
        applies: gains!(|it: Processor| it.generation() >= Generation::Gfx10),
        affects: |step, around| around.leaves_stores_in_flight && (step.is(Kinds::BARRIER) || is_atomic(step)),
        what: "`vmcnt` does not count stores, so those before this may still be in flight",
        advice: "wait for them with `s_waitcnt_vscnt` or `s_wait_storecnt`",
    },
    Difference {
        applies: differs!(descriptor_format),
        affects: |step, around| match step.operand(Name::Srsrc) {
            Some(description) => description.start != 0 || !around.has_scratch_buffer,
            None => step.is(Kinds::SMEM) && step.op().has(Flags::BUFFER),
        },
        what: "the description of a buffer or an image has other fields",
        advice: "build the description for the new processor",
    },
    Difference {
        applies: differs!(|it: Processor| it.generation() <= Generation::Gfx7),
        affects: |step, _| step.is(Kinds::SMEM) && step.operand(Name::Soffset).is_none() && step.is_set(Name::Offset),
        what: "a scalar load's offset has another unit: words up to GFX7, and then bytes",
        advice: "scale the offset",
    },
    Difference {
        applies: differs!(|it: Processor| it.generation().clamp(Generation::Gfx8, Generation::Gfx10)),
        affects: |step, _| has_16_bit_result(step),
        what: "a 16-bit result treats the other half of its register otherwise",
        advice: "see that nothing counts on that half",
    },
    Difference {
        applies: |from, to| keeps_other_half(from) && !keeps_other_half(to),
        affects: |step, _| loads_halves(step.op()),
        what: "with SRAM ECC, a load to one half of a register can clear the other",
        advice: "load to a register of its own, or choose `sramecc-`",
    },
    Difference {
        applies: differs!(|it: Processor| (it.generation(), it.has(Feature::Gfx117))),
        affects: |step, _| step.is(Kinds::MATRIX),
        what: "matrices lie otherwise in the lanes",
        advice: "lay out the operands for the new processor",
    },
    Difference {
        applies: differs!(Processor::generation),
        affects: |step, _| step.uses.iter().any(|it| Places::HARDWARE.contains(it.places) && it.places != Places::MODE),
        what: "this hardware register has other fields",
        advice: "compare the two manuals",
    },
    Difference {
        applies: differs!(|it: Processor| it.generation() >= Generation::Gfx12),
        affects: |step, _| step.reads(Places::TRAP_TEMPORARIES),
        what: "trap temporaries hold the workgroup's ID only from GFX12 on",
        advice: "read the ID where the new processor has it",
    },
    Difference {
        applies: differs!(|it: Processor| it.generation() == Generation::Gfx12_5),
        affects: |step, _| step.reads(PRIVATE_APERTURE),
        what: "a flat address in scratch memory is made otherwise",
        advice: "compare the two manuals",
    },
    Difference {
        applies: differs!(|it: Processor| it.has(Feature::VgprBanks)),
        affects: |step, _| step.is(Kinds::SALU) && step.writes(Places::MODE),
        what: "MODE has other fields",
        advice: "compare the two manuals",
    },
];

fn cache_design(processor: Processor) -> (bool, bool) {
    (processor.has(Feature::Cdna3), processor.generation() >= Generation::Gfx12)
}

fn descriptor_format(processor: Processor) -> Generation {
    processor.generation().max(Generation::Gfx9)
}

fn keeps_other_half(target: TargetId) -> bool {
    matches!(target.sramecc, Setting::Off | Setting::Unsupported)
}

fn has_scope(step: Step) -> bool {
    // On an atomic, `sc0` asks for the old value.
    let has_low_bit = step.is_set(Name::Sc0) && !is_atomic(step);
    step.is_set(Name::Scope) || step.is_set(Name::Sc1) || has_low_bit
}

fn is_cache_operation(step: Step) -> bool {
    step.is(Kinds::BUFFER | Kinds::SEGMENT) && !step.is(Kinds::ADDRESSED)
}

fn is_atomic(step: Step) -> bool {
    step.is(Kinds::VMEM) && step.op().is_atomic()
}

fn loads_halves(op: Op) -> bool {
    let has_16_bit_format = op.has(Flags::FORMATTED) && op.involves(DataType::B16);
    let is_to_halves = op.has(Flags::PARTIAL) || has_16_bit_format;
    op.family() == Family::Load && is_to_halves
}

fn has_16_bit_result(step: Step) -> bool {
    let op = step.op();
    let is_narrow = op.result_type().is_some_and(|it| it.bits() == 16) && !op.has(Flags::PACKED);
    is_narrow && step.is(Kinds::PLAIN_VALU) && !step.is(Kinds::PACKED) && step.operand(Name::Vdst).is_some()
}

fn ops(instruction: Option<Instruction>) -> Vec<Op> {
    instruction.iter().flat_map(Instruction::operations).map(|it| it.op()).collect()
}

/// The instructions of `program` that meant something else for `from`. `is_data` says whether one is written as
/// numbers, which the new processor may read as another.
pub fn changed_meanings(
    program: &Program,
    from: TargetId,
    is_data: &dyn Fn(gcn_flow::Address) -> bool,
) -> Vec<Finding> {
    let Some(to) = program.target.filter(|it| it.id != from) else { return Vec::new() };
    let differences: Vec<_> = DIFFERENCES.iter().filter(|it| (it.applies)(from, to.id)).collect();
    let functions = program.functions();
    let mut reader = Reader::new(program, &functions);
    let mut findings = Vec::new();
    for function in &functions {
        let body = reader.rough_body(function);
        let surroundings = Surroundings::of(&body);
        let original = gcn_isa::Decoder::new(gcn_isa::Target::in_dialect(from, to.dialect));
        let covered: HashSet<_> = body.covered_steps().map(|step| step.index).collect();
        for (index, placed) in body.own_steps().iter().enumerate() {
            let site = || Site { address: body.address(index), instruction: placed.text() };
            let lead = |what: &str| format!("this was written for {from}, and on {} {what}", to.id);
            if is_data(body.address(index)) {
                // Padding and tables mean the same anywhere.
                if !covered.contains(&index) && placed.instruction.is_some() {
                    continue;
                }
                let before = gcn_flow::Placed::at(&original, function.code, placed.offset);
                let is_same = ops(before.instruction) == ops(placed.instruction);
                if !is_same || from.processor.generation() != to.processor().generation() {
                    let finding = Finding::new(TARGET_CHANGE, site(), lead("its numbers may be another instruction"));
                    findings.push(finding.advising("write it as an instruction"));
                    continue;
                }
            }
            let Some(step) = body.step(index) else { continue };
            if let Some(difference) = differences.iter().find(|it| (it.affects)(step, &surroundings)) {
                let advice = format!("{}; or allow this if it does not matter here", difference.advice);
                findings.push(Finding::new(TARGET_CHANGE, site(), lead(difference.what)).advising(&advice));
            }
        }
    }
    findings
}
