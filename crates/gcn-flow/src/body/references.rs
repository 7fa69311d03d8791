//! The addresses that a function computes from its own, and the calls and jumps that use them.

use super::Body;
use crate::control::pc_relative::{PcRelative, PcUse, pc_use};
use crate::instruction::kinds::Kinds;
use crate::instruction::places::Places;
use crate::program::{Address, Function, Program};
use gcn_isa::{Decoder, Name};
use std::collections::HashMap;
use std::ops::Range;

/// How many addresses one pair of registers is followed with.
const MOST_TARGETS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// From the read of the program counter to the last addition. Nothing can come between them without changing
    /// the address.
    pub steps: Range<usize>,
    /// `None` if the object does not define it.
    pub target: Option<Address>,
    pair: Option<u16>,
}

pub(super) fn find(body: &mut Body, steps: Range<usize>, function: &Function, program: &Program) {
    let first = body.references.len();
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
    if body.has(Kinds::TRANSFER) {
        let held = holders(body, steps, &body.references[first..]);
        body.held.extend(held);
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

/// A pair holds an address up to the end of its block. If it never holds anything but such addresses, it holds one of
/// them everywhere.
fn holders(body: &Body, steps: Range<usize>, references: &[Reference]) -> Vec<(usize, Vec<Address>)> {
    let bits = |pair| Places::new(pair, 2).scalar_bits();
    let (mut held, mut open) = (Vec::new(), Vec::new());
    let (mut in_block, mut shared) = (Vec::<(u16, Option<Address>)>::new(), 0);
    let mut later = references;
    let mut block_end = steps.start;
    for step in body.steps(steps) {
        if step.index >= block_end {
            block_end = body.graph.blocks[body.graph.block_of(step.index).index()].instructions.end;
            in_block.clear();
        }
        if step.is(Kinds::TRANSFER)
            && let Some(source) = step.operand(Name::Src0)
        {
            match in_block.iter().find(|(pair, _)| *pair == source.start) {
                Some(&(_, target)) => held.push((step.index, Vec::from_iter(target))),
                None => open.push((step.index, source.start)),
            }
        }
        while later.first().is_some_and(|reference| reference.steps.end <= step.index) {
            later = &later[1..];
        }
        if step.writes_scalar {
            let written = step.scalars_written();
            in_block.retain(|&(pair, _)| bits(pair) & written == 0);
            let current = later.iter().take_while(|reference| reference.steps.start <= step.index);
            shared |= current.clone().filter_map(|it| it.pair).fold(written, |rest, pair| rest & !bits(pair));
            let complete = current.filter(|reference| reference.steps.end == step.index + 1);
            in_block.extend(complete.filter_map(|reference| Some((reference.pair?, reference.target))));
        }
    }
    let mut by_pair = HashMap::<u16, Vec<Option<Address>>>::new();
    for (pair, target) in references.iter().filter_map(|reference| Some((reference.pair?, reference.target))) {
        let targets = by_pair.entry(pair).or_default();
        if targets.len() <= MOST_TARGETS && !targets.contains(&target) {
            targets.push(target);
        }
    }
    let anywhere = open.into_iter().filter(|&(_, pair)| shared & bits(pair) == 0).filter_map(|(index, pair)| {
        let targets = by_pair.get(&pair).filter(|targets| targets.len() <= MOST_TARGETS)?;
        Some((index, targets.iter().copied().collect::<Option<_>>()?))
    });
    held.extend(anywhere);
    held
}
