//! Follows the instructions as they are issued, to find those that would stall on an operand.

use super::latency::{CARRY_LATENCY, Latencies};
use super::results::{Alu, Pending, Results};
use crate::repair::delays::{Pipe, whole_pair};
use gcn_flow::{Analysis, Body, Ending, Kinds, NodeId, Places, Step, Use, solve};
use gcn_isa::{Counter, Dialect, Family, Generation, Name, Op, Portion, Processor};

/// Stands for `null` as the place of a carry. The hardware counts that as a write of an SGPR all the same.
const NULL: Places = Places::new(255, 1);

/// For each step, what it waits for on any path to it.
pub(super) fn pending_by_step(body: &Body) -> Vec<Pending> {
    let mut issue = Issue { body, latencies: Latencies::new(body.function.target) };
    let roots = body.paths.entries.iter().chain(&body.paths.hidden);
    let states = solve(&body.paths, &mut issue, roots.map(|&root| (root, Results::default())));
    let mut all = vec![Pending::default(); body.len()];
    for (node, state) in body.paths.ids().zip(states) {
        if let Some(mut results) = state {
            issue.run(node, &mut results, |index, pending| all[index].add(pending));
        }
    }
    all
}

struct Issue<'i> {
    body: &'i Body<'i>,
    latencies: Latencies,
}

impl Analysis for Issue<'_> {
    type State = Results;

    fn pass(&mut self, node: NodeId, results: &mut Results) {
        self.run(node, results, |_, _| {});
    }

    fn merge(&self, known: &mut Results, arriving: &Results) -> bool {
        known.merge(arriving)
    }
}

impl Issue<'_> {
    fn run(&mut self, node: NodeId, results: &mut Results, mut report: impl FnMut(usize, Pending)) {
        let body = self.body;
        let node = body.paths.node(node);
        let mut last_sgpr_of_valu = None;
        // A delay can be issued with the instruction before it, and so takes no time.
        for step in body.steps(node.steps.clone()).filter(|step| !step.is(Kinds::DELAY)) {
            if waits_for_sgprs(step)
                && let Some(register) = last_sgpr_of_valu.take()
            {
                results.finish_up_to(register);
            }
            let alu = self.alu_of(step);
            if waits_for_valu(step, body.processor()) {
                results.clear();
            } else if alu.is_some() {
                report(step.index, self.read_operands(step, results));
            }
            if let Some(alu) = alu {
                last_sgpr_of_valu = self.write_results(step, alu, results).or(last_sgpr_of_valu);
            }
            results.pass(alu, step.wait_states);
        }
        // A subroutine has one set of delays for all its callers, so none counts across its call or its return.
        if node.ending != Ending::Call && body.kinds(node.steps.end - 1).contains(Kinds::TRANSFER) {
            results.clear();
        }
    }

    fn alu_of(&self, step: Step) -> Option<Alu> {
        if step.is(Kinds::SALU) {
            return Some(Alu::Scalar);
        }
        // The manual for gfx1250 says where `f64` runs. For the others, each release of LLVM has its way.
        let target = self.body.function.target;
        let is_plain = target.dialect == Dialect::Llvm24 || target.processor().generation() == Generation::Gfx12_5;
        let doubles = if is_plain { Pipe::Valu } else { Pipe::Transcendental };
        Pipe::of(step, self.body, doubles).map(Alu::Vector)
    }

    /// Without `real-true16`, compilers take a half for its whole register.
    fn portion(&self, operand: &Use) -> Portion {
        if self.body.function.target.real_true16 { operand.portion } else { Portion::Whole }
    }

    fn read_operands(&self, step: Step, results: &mut Results) -> Pending {
        let mut pending = Pending::default();
        let has_pairs = step.skips_a_register();
        for operand in tracked_operands(step) {
            // To compilers, the lanes that DPP may leave out are an input, but not those that `v_writelane_b32` does.
            let is_input = match operand.operand {
                Name::Vdst if step.is(Kinds::DPP) => true,
                Name::Vdst if step.family() == Family::WriteLane => false,
                _ => operand.reads,
            };
            if is_input {
                let places = if has_pairs { whole_pair(operand.places) } else { operand.places };
                pending.add(results.read(places, self.portion(operand)));
            }
        }
        pending
    }

    /// Returns the SGPR that it writes, if it runs in the VALU.
    fn write_results(&mut self, step: Step, alu: Alu, results: &mut Results) -> Option<Places> {
        let has_carry = alu != Alu::Scalar && step.operand(Name::Vdst).is_some() && step.field(Name::Sdst).is_some();
        let mut sgpr = None;
        if has_carry && step.operand(Name::Sdst).is_none() {
            results.write(NULL, Portion::Whole, Pending::new(step.index, alu, CARRY_LATENCY));
            sgpr = Some(NULL);
        }
        for operand in tracked_operands(step).filter(|it| it.writes) {
            let cycles = self.latencies.of(step, operand);
            results.write(operand.places, self.portion(operand), Pending::new(step.index, alu, cycles));
            if alu != Alu::Scalar && Places::SCALAR.overlaps(operand.places) {
                sgpr = Some(operand.places);
            }
        }
        sgpr
    }
}

/// Compilers give no delay for what an instruction implies: SCC, EXEC, the VCC of a short encoding, a barrier's M0.
fn tracked_operands(step: Step<'_>) -> impl Iterator<Item = &Use> {
    let is_implied = move |it: &Use| {
        let is_mask = matches!(it.operand, Name::Sdst | Name::Carry) && !step.is(Kinds::DUAL);
        let is_implied_mask = is_mask && step.field(it.operand) != Some(it.places.start.into());
        let is_barrier_id = Places::M0.overlaps(it.places) && it.reads && matches!(step.family(), Family::Barrier(_));
        is_barrier_id || is_implied_mask
    };
    let is_register = |it: &Use| Places::SCALAR.overlaps(it.places) || Places::VECTOR.overlaps(it.places);
    step.uses.iter().filter(move |it| !it.implicit && !is_implied(it) && is_register(it))
}

/// The hardware issues it only when the VALU has written all its results. Compilers do not count on that for
/// the images and tensors of GFX12 and later.
fn waits_for_valu(step: Step, processor: Processor) -> bool {
    let is_new_image = step.is(Kinds::IMAGE) && processor.generation() >= Generation::Gfx12;
    let takes_vgprs = step.is(Kinds::VMEM | Kinds::DS | Kinds::EXPORT) && !is_new_image;
    let is_message_with_answer = step.is(Kinds::SALU) && step.family() == Family::Message;
    takes_vgprs || is_message_with_answer || step.waits.get(Counter::VaVdst) == 0
}

/// The hardware issues it only when the VALU has written its results to SGPRs.
fn waits_for_sgprs(step: Step) -> bool {
    let uses_scalars = step.is(Kinds::SALU | Kinds::CONTROL) && !step.uses.is_empty();
    uses_scalars || step.is(Kinds::SMEM) || matches!(step.op(), Op::SDenormMode | Op::SRoundMode)
}
