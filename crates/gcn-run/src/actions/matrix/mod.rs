//! MFMA, SMFMAC, WMMA and SWMMAC: D = A * B + C. They work in every lane, whatever EXEC has.

mod accumulator;
mod double;
mod factor;
mod indexes;
mod layout;
mod modifiers;
mod product;
mod scales;

use super::Prepared;
use crate::machine::fault::Fault;
use crate::machine::operands::Operands;
use double::DoubleProduct;
use gcn_isa::{DataType, Family};
use layout::Layout;
use product::Product;

pub fn prepare(operands: &Operands) -> Prepared {
    let op = operands.instruction.op();
    match op.family() {
        Family::Matrix(m, n, k) => {
            let layout = Layout::new(operands, [m, n, k])?;
            if op.involves(DataType::F64) {
                return Ok(Some(Box::new(DoubleProduct::new(operands, &layout)?)));
            }
            Ok(Some(Box::new(Product::new(operands, &layout)?)))
        }
        // Together with its product, it is decoded as one instruction.
        Family::LoadScales => Err(Fault::unsupported("has a meaning only as the first half of a scaled product")),
        _ => Ok(None),
    }
}
