//! The differences from LLVM that docs/compatibility.md gives reasons for.

use super::{Difference, Finding};
use gcn_isa::{Generation, Target};

pub fn explains(target: Target, finding: &Finding) -> bool {
    let Finding { line, ours, .. } = finding;
    let (mnemonic, operands) = line.split_once(' ').unwrap_or((line, ""));
    let starts_with_any = |names: &[&str]| names.iter().any(|name| mnemonic.starts_with(name));
    let is_removed_dot = target.processor().generation() == Generation::Gfx12_5 && line.contains("dual_dot2acc");
    match finding.difference {
        // Instructions of LLVM 3.8, and those that LLVM has only with `real-true16`.
        Difference::Unknown => {
            mnemonic.contains("_mov_fed_") || !target.real_true16 && starts_with_any(&["v_mov_b16", "v_swap_b16"])
        }
        // LLVM ignores `lit()` in some places, and widens it in others.
        Difference::Bytes => operands.contains("lit(") || is_removed_dot,
        Difference::Missing => {
            let writes_a_source = operands.starts_with("src_") && starts_with_any(&["v_cmp", "v_s_"]);
            let has_unfit_literal =
                ["lit(", "lit64("].iter().any(|mark| operands.contains(mark)) || ours.contains("cannot be a literal");
            writes_a_source || is_removed_dot || has_unfit_literal || ours.starts_with("only the first word")
        }
        Difference::Listing | Difference::Lenient | Difference::Strict => false,
    }
}
