//! The instructions for floats of 8 bits or fewer, stochastic rounding, and the like. Their elements are packed into
//! a lane's registers at any width.

mod elements;
mod formats;
mod lanewise;
mod narrow;
mod scale;

mod widen;

use super::Prepared;
use crate::machine::operands::Operands;
use gcn_isa::{DataType, Family, Flags};

fn is_small_float(ty: Option<DataType>) -> bool {
    ty.is_some_and(|ty| ty.is_float() && ty.bits() <= 8)
}

pub fn prepare(operands: &Operands) -> Prepared {
    let op = operands.instruction.op();
    Ok(Some(match op.family() {
        Family::Convert if is_small_float(op.source_type()) => Box::new(widen::Widen::new(operands)?),
        Family::Convert if is_small_float(op.result_type()) || op.has(Flags::STOCHASTIC) => {
            Box::new(narrow::Narrow::new(operands)?)
        }
        Family::Dot(_) if is_small_float(op.source_type()) => Box::new(lanewise::Dot::new(operands)?),
        Family::Random => Box::new(lanewise::Random::new(operands)?),
        Family::PermuteBytes if op.has(Flags::PACKED) => Box::new(lanewise::LookUp::new(operands)?),
        _ => return Ok(None),
    }))
}
