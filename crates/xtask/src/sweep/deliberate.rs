//! The differences from LLVM that docs/compatibility.md gives reasons for.

use super::Finding;
use gcn_isa::Target;

pub fn explains(_target: Target, _finding: &Finding) -> bool {
    false
}
