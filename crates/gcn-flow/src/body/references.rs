//! The addresses that a function computes from its own.

use super::Body;
use crate::control::pc_relative::{PcRelative, PcUse, pc_use};
use crate::instruction::kinds::Kinds;
use crate::program::{Address, Function, Program};
use gcn_isa::Decoder;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// From the read of the program counter to the last addition. What comes between them changes the address,
    /// unless the addends follow.
    pub steps: Range<usize>,
    /// `None` if the object does not define it.
    pub target: Option<Address>,
    pub(super) pair: Option<u16>,
}

pub(super) fn find(body: &mut Body, steps: Range<usize>, function: &Function, program: &Program) {
    for index in steps.clone() {
        if body.kinds(index).contains(Kinds::READS_PC)
            && let Some(PcUse::Address(address)) =
                pc_use(Decoder::new(function.target), &function.code[..function.range.end], body.placed(index))
        {
            let length =
                body.graph.instructions[index..steps.end].iter().take_while(|it| it.offset < address.end).count();
            let target = target(&address, body.placed(index).end(), function, program);
            body.references.push(Reference { steps: index..index + length, target, pair: address.pair });
        }
    }
}

fn target(address: &PcRelative, base: usize, function: &Function, program: &Program) -> Option<Address> {
    let carrier = address.carriers.first()?.offset;
    match function.patch_in(carrier..carrier + 8) {
        // The relocation counts from its own place, and the code from the end of `s_getpc_b64`.
        Some(patch) => Some(patch.target?.plus(base as i64 - patch.offset as i64)),
        None => program.reach(function.section, address.target),
    }
}
