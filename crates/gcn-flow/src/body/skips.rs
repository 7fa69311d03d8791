//! Up to GFX9, a wave skips its vector instructions while VSKIP is set. They then write nothing and raise no counter.

use super::Body;
use crate::control::paths::NodeId;
use crate::control::solver::{Analysis, solve};
use crate::instruction::kinds::Kinds;
use crate::instruction::places::Places;
use crate::instruction::step::Step;
use gcn_isa::{Family, Generation, Name, Op};

/// Of MODE.
pub const VSKIP_BIT: u64 = 28;

/// Whether VSKIP may be set after a step that writes it.
fn written_by(step: Step) -> Option<bool> {
    if step.op() == Op::SSetvskip {
        let constant = |name| step.instruction.operand(name)?.constant;
        return Some(match [Name::Src0, Name::Src1].map(constant) {
            [Some(bits), Some(position)] => bits >> (position & 31) & 1 != 0,
            [bits, _] => bits != Some(0),
        });
    }
    let bits = step.hardware_bits();
    if step.family() != Family::SetRegister || !step.writes(Places::MODE) || !bits.contains(&VSKIP_BIT) {
        return None;
    }
    match step.instruction.literal() {
        Some(literal) => Some(literal.value >> (VSKIP_BIT - bits.start) & 1 != 0),
        // Code sets the whole register to restore its other fields.
        None if bits == (0..32) => None,
        None => Some(true),
    }
}

struct Skips<'b> {
    body: &'b Body<'b>,
    by_step: Vec<bool>,
}

impl Analysis for Skips<'_> {
    type State = bool;

    fn pass(&mut self, node: NodeId, may_be_set: &mut bool) {
        for step in self.body.steps(self.body.paths.node(node).steps.clone()) {
            self.by_step[step.index] |= *may_be_set && !step.is(Kinds::SALU | Kinds::SMEM | Kinds::CONTROL);
            *may_be_set = written_by(step).unwrap_or(*may_be_set);
        }
    }

    fn merge(&self, known: &mut bool, &arriving: &bool) -> bool {
        let changes = arriving && !*known;
        *known |= arriving;
        changes
    }
}

/// For each step, whether it may be skipped. Empty if nothing sets VSKIP.
pub(super) fn find(body: &Body) -> Vec<bool> {
    let scalar = (0..body.len()).filter(|&index| body.kinds(index).contains(Kinds::SALU));
    let mut writes = scalar.filter_map(|index| written_by(body.step(index)?));
    if body.processor().generation() > Generation::Gfx9 || !writes.any(|may_set| may_set) {
        return Vec::new();
    }
    let paths = &body.paths;
    let seeds = paths
        .entries
        .iter()
        .map(|&root| (root, false))
        .chain(body.other_ways_in().into_iter().map(|root| (root, true)));
    let mut skips = Skips { body, by_step: vec![false; body.len()] };
    solve(paths, &mut skips, seeds);
    skips.by_step
}
