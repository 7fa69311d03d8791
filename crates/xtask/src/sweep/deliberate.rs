//! The differences from LLVM that docs/compatibility.md gives reasons for.

use super::{Difference, Finding};
use gcn_isa::{Generation, Target, WaveSize};

pub fn explains(target: Target, finding: &Finding) -> bool {
    let Finding { line, ours, .. } = finding;
    let (mnemonic, operands) = line.split_once(' ').unwrap_or((line, ""));
    let is_dual_dot = target.processor().generation() == Generation::Gfx12_5 && line.contains("v_dual_dot2acc");
    match finding.difference {
        Difference::Unknown => {
            let needs_halves = ["v_mov_b16", "v_swap_b16"].iter().any(|name| mnemonic.starts_with(name));
            let needs_wave32 = mnemonic.starts_with("v_dual_") && target.wave_size == WaveSize::Wave64;
            mnemonic.contains("_mov_fed_") || needs_wave32 || needs_halves && !target.real_true16
        }
        Difference::Bytes => operands.contains("lit(") || is_dual_dot,
        Difference::Missing => {
            let writes_a_constant = operands.starts_with("src_") && ours.starts_with("expected");
            let has_no_room =
                operands.contains("lit(") || operands.contains("lit64(") || ours.contains("cannot be a literal");
            let has_exec_as_address = mnemonic.starts_with("global_") && operands.contains(", exec");
            let reads_a_scalar_pair = ours.starts_with("only the first word");
            writes_a_constant || has_no_room || has_exec_as_address || reads_a_scalar_pair || is_dual_dot
        }
        Difference::Listing => mnemonic.starts_with("v_wmma_i32") && operands.contains("0.15915494309189532"),
        Difference::Lenient | Difference::Strict => false,
    }
}
