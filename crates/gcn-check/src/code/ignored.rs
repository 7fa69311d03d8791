//! Writes that the hardware drops, unless a trap handler makes them.

use crate::repair::runs::block_around;
use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::setting::context::Context;
use gcn_flow::{Body, Kinds, Places, Step};
use gcn_isa::{Family, Feature, Generation, Op, Processor};

const IGNORED_WRITE: RuleName = RuleName("ignored-write");

/// Before GFX10.
const FLAT_SCRATCH: Places = Places::new(102, 2);

/// How far behind its `s_trap` the code of a simulated trap may lie.
const TRAP_SEQUENCE_STEPS: usize = 16;

/// The numbers of the hardware registers that are read-only or privileged.
fn locked_hardware_registers(processor: Processor) -> &'static [u16] {
    match processor.generation() {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => &[2, 4, 5, 6, 7],
        Generation::Gfx9 if processor.has(Feature::Cdna3) => &[2, 4, 5, 6, 7, 16, 17, 18, 19, 20],
        Generation::Gfx9 => &[2, 4, 5, 6, 7, 16, 17, 18, 19],
        Generation::Gfx10 => &[2, 5, 6, 7, 16, 17, 18, 19, 23, 24],
        Generation::Gfx11 => &[2, 5, 6, 7, 15, 20, 21, 23, 24],
        Generation::Gfx12 => &[2, 4, 5, 6, 7, 10, 11, 12, 15, 16, 17, 19, 20, 21, 23, 24, 28, 29, 30],
        Generation::Gfx12_5 => &[2, 4, 5, 6, 7, 10, 11, 12, 15, 16, 17, 19, 20, 21, 23, 24],
        Generation::Gfx13 => &[2],
    }
}

pub(crate) fn check(context: &Context) -> Vec<Finding> {
    let body = context.body;
    // Any other code may be a trap handler.
    let is_run_by_kernels = context.kernel.is_some() || body.follows_convention;
    if !is_run_by_kernels || !context.may_want(IGNORED_WRITE) {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for step in body.covered_steps().filter(|step| step.writes_scalar || step.is(Kinds::SALU)) {
        if let Some((message, advice)) = ignored_write(step, body.processor())
            && !follows_trap(body, step.index)
        {
            findings.push(context.finding(IGNORED_WRITE, step.index, message).advising(advice));
        }
    }
    // Early runtimes gave their handlers a kernel's header.
    if !findings.is_empty() && body.covered_steps().any(|step| step.family() == Family::ReturnFromTrap) {
        findings.clear();
    }
    findings
}

/// The message and the advice.
fn ignored_write(step: Step, processor: Processor) -> Option<(String, &'static str)> {
    let has_fixed_scratch =
        processor.generation() == Generation::Gfx9 && processor.has(Feature::ArchitectedFlatScratch);
    for places in step.uses.iter().filter(|it| it.writes).map(|it| it.places) {
        let name = || places.text(processor);
        if Places::TRAP_TEMPORARIES.overlaps(places) {
            let message = format!("the hardware ignores a write of `{}` outside a trap handler", name());
            return Some((message, "put the result in an SGPR"));
        }
        if has_fixed_scratch && FLAT_SCRATCH.overlaps(places) {
            return Some((format!("`{}` is read-only on {processor}", name()), "delete this; the hardware sets it"));
        }
        if Places::HARDWARE.contains(places)
            && locked_hardware_registers(processor).contains(&(places.start - Places::HARDWARE.start))
        {
            return Some((format!("a kernel cannot write `{}` on {processor}", name()), "delete this"));
        }
    }
    None
}

/// Where a privileged wave takes `s_trap` for a no-op, compilers do the handler's work behind it.
fn follows_trap(body: &Body, index: usize) -> bool {
    let start = block_around(body, index).start.max(index.saturating_sub(TRAP_SEQUENCE_STEPS));
    body.steps(start..index).any(|step| step.op() == Op::STrap)
}
