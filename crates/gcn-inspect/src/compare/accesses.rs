//! The memory that instructions name by a constant offset from a computed address. It may lie beyond the variable.

use gcn_flow::{Address, Placed};
use gcn_isa::{Access, Instruction, Name, OperandValue, RegisterFile, Registers};
use std::collections::HashMap;
use std::ops::Range;

/// An address that a pair of SGPRs holds.
#[derive(Clone, Copy)]
pub(super) struct PairAddress {
    pub pair: u16,
    pub address: Address,
}

pub(super) struct MemoryAccess {
    /// Of the instruction.
    pub offset: usize,
    pub base: Address,
    pub bytes: Range<Address>,
}

/// `sums` has each computed address, by the offset from which it is held. Branches are not followed.
pub(super) fn find(instructions: &[Placed], sums: &HashMap<usize, PairAddress>) -> Vec<MemoryAccess> {
    let mut accesses = Vec::new();
    let mut held = Vec::<PairAddress>::new();
    for placed in instructions {
        held.extend(sums.get(&placed.offset));
        if held.is_empty() {
            continue;
        }
        let Some(instruction) = &placed.instruction else { continue };
        if let Some(pair) = registers(instruction, &[Name::Sbase, Name::Saddr]).filter(|it| it.count == 2)
            && let Some(base) = held.iter().find(|it| it.pair == pair.first)
        {
            let data = registers(instruction, &[Name::Sdata, Name::Sdst, Name::Vdst, Name::Vdata]);
            // A single register may take as little as a byte.
            let size = data.filter(|it| it.count > 1).map_or(1, |it| 4 * i64::from(it.count));
            let start = base.address.plus(instruction.offset());
            accesses.push(MemoryAccess { offset: placed.offset, base: base.address, bytes: start..start.plus(size) });
        }
        for operand in instruction.operands().filter(|it| it.access != Access::Read) {
            if let OperandValue::Registers(written) = operand.value {
                held.retain(|it| !written.overlaps(Registers { file: RegisterFile::Scalar, first: it.pair, count: 2 }));
            }
        }
    }
    accesses
}

fn registers(instruction: &Instruction, names: &[Name]) -> Option<Registers> {
    match instruction.operands().find(|it| names.contains(&it.name))?.value {
        OperandValue::Registers(registers) => Some(registers),
        _ => None,
    }
}
