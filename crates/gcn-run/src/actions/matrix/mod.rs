//! The matrix instructions.

use super::Prepared;
use crate::machine::operands::Operands;

pub fn prepare(_: &Operands) -> Prepared {
    Ok(None)
}
