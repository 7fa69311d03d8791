//! Each row of the instruction table either runs or is out of scope, on every processor that has it.

use crate::harness::Kernel;
use gcn_isa::{Atomic, Decoder, Family, Generation, Instruction, Op, Processor, Template, Unit, templates};
use gcn_run::Rule;
use std::collections::{BTreeMap, BTreeSet, HashSet};

fn why_out_of_scope(instruction: &Instruction) -> Option<&'static str> {
    let op = instruction.op();
    Some(match (op.family(), instruction.unit()) {
        (Family::IntersectRay | Family::RayStack, _) => "ray tracing",
        (_, Unit::Image) if !op.has(gcn_isa::Flags::TENSOR) => "images",
        (Family::Export, _) => "exports",
        (Family::Interpolate | Family::LoadParameter, _) => "interpolation",
        (Family::Atomic(Atomic::OrderedAdd), _) => "drawing",
        _ if op == Op::VScreenPartition4seB32 => "drawing",
        (Family::WaveSync, _) => "GDS, which no launch allocates",
        (Family::LoadScales, _) => "the first half of a scaled matrix instruction, where its second does not follow",
        (Family::Allocate, _) => "dynamic VGPRs, which no launch enables",
        (Family::ReturnFromTrap | Family::InjectError | Family::ControlTensor, _) => "trap handlers and debuggers",
        _ if op == Op::SSendmsghalt => "trap handlers and debuggers",
        _ => return None,
    })
}

/// With no step allowed, the engine gets as far as to prepare the instruction, whatever the registers hold.
fn runs(kernel: &mut Kernel, bytes: &[u8]) -> bool {
    let bytes: Vec<_> = bytes.iter().map(u8::to_string).collect();
    kernel.body = format!(".byte {}", bytes.join(","));
    kernel.try_run().err().is_none_or(|stopped| stopped.fault.rule != Rule::Unsupported)
}

/// The form with `v0` for each source that can be a VGPR, with each operand 0, and with the messages that exist.
fn instances(template: &Template) -> impl Iterator<Item = [u8; 24]> {
    let sources = template.operands.iter().filter(|mask| mask.count_ones() == 9);
    let vgprs = sources.fold(0, |bits, mask| bits | 1 << mask.ilog2());
    let fields = template.operands.iter().fold(0, |bits, mask| bits | mask);
    [vgprs, 0, 1 & fields, 131 & fields].into_iter().map(|operands| {
        let mut bytes = [0; 24];
        bytes[..16].copy_from_slice(&(template.bits | operands).to_le_bytes());
        bytes
    })
}

#[test]
fn runs_every_row_that_is_in_scope() {
    let mut out_of_scope: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    let mut wrong = BTreeSet::new();
    let mut seen = HashSet::new();
    for processor in Processor::all().filter(|processor| processor.generation() < Generation::Gfx13) {
        let mut kernel = Kernel::new(processor.name(), "");
        kernel.max_steps = 0;
        kernel.threads = 2;
        let decoder = Decoder::new(kernel.target);
        for template in templates(processor) {
            let decoded = instances(&template).filter_map(|bytes| Some((decoder.decode(&bytes).ok()?, bytes)));
            let decoded: Vec<_> = decoded.collect();
            let Some((instruction, _)) = decoded.first() else { continue };
            let mut is_new = false;
            for operation in instruction.operations() {
                is_new |= seen.insert((processor.generation(), operation.form_number()));
            }
            if !is_new {
                continue;
            }
            let reason = why_out_of_scope(instruction);
            if let Some(reason) = reason {
                out_of_scope.entry(reason).or_default().insert(instruction.mnemonic());
            }
            if decoded.iter().any(|(instruction, bytes)| runs(&mut kernel, &bytes[..instruction.size()]))
                == reason.is_some()
            {
                let mut text = Vec::new();
                instruction.print(&mut text);
                wrong.insert(format!("{processor}: {}", String::from_utf8_lossy(&text)));
            }
        }
    }
    assert!(wrong.is_empty(), "in scope and not run, or the reverse:\n{}", Vec::from_iter(wrong).join("\n"));
    let lists = out_of_scope
        .iter()
        .map(|(reason, rows)| format!("{reason}:\n    {}\n", Vec::from_iter(rows.iter().copied()).join("\n    ")));
    insta::assert_snapshot!(lists.collect::<String>());
}
