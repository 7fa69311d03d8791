//! The differences from LLVM that docs/compatibility.md gives reasons for.

use super::{Difference, Finding, Ours, hex};
use gcn_isa::{Encoder, Feature, Generation, NoExpressions};

/// Parts of the names that LLVM has for its own variants of an instruction, and accepts by accident.
const INTERNAL: [&str; 6] = ["_t16", "_fake16", "_pseudo", "_op_sel", "_gfx12", "_e32_e32"];

pub fn explains(assembler: &Ours, finding: &Finding) -> bool {
    let (target, Finding { line, ours, .. }) = (assembler.0, finding);
    let (mnemonic, operands) = line.split_once(' ').unwrap_or((line, ""));
    let is_dual_dot = target.processor().generation() >= Generation::Gfx12_5 && line.contains("v_dual_dot2acc");
    match finding.difference {
        Difference::Unknown => {
            let needs_halves = ["v_mov_b16", "v_swap_b16"].iter().any(|name| mnemonic.starts_with(name));
            // The table has it for the other wave size, or for an older release.
            let is_refused_here = gcn_isa::explain(mnemonic, Some(target)).is_err();
            mnemonic.contains("_mov_fed_") || is_refused_here || needs_halves && !target.real_true16
        }
        Difference::Bytes => {
            let folds_a_sign = mnemonic.starts_with("v_dual_") && operands.contains("neg(") && ours.len() == 24;
            let skips_vcc =
                operands.matches(", ").count() == 2 && operands.contains(", vcc") && operands.contains("dst_sel");
            let drops_sc1 = operands.contains("a[")
                && mnemonic.ends_with("_f64")
                && is_theirs(assembler, &line.replace(" sc1", ""), finding);
            ignores_lit(assembler, finding)
                || widens_lit(assembler, finding)
                || is_dual_dot
                || folds_a_sign
                || skips_vcc
                || drops_sc1
        }
        Difference::Missing => {
            let writes_a_constant = operands.starts_with("src_") && ours.starts_with("expected");
            let has_no_room =
                ["cannot be a literal", "cannot be a 64-bit literal", "room for one literal", "does not fit in"]
                    .iter()
                    .any(|reason| ours.contains(reason));
            let has_exec_as_address = mnemonic.starts_with("global_") && operands.contains(", exec");
            let reads_a_scalar_pair = ours.starts_with("only the first word");
            writes_a_constant || has_no_room || has_exec_as_address || reads_a_scalar_pair || is_dual_dot
        }
        Difference::Listing => {
            mnemonic.starts_with("v_wmma_i32") && operands.contains("0.15915494309189532")
                || ours.contains("MSG_RTN_SAVE_WAVE_HAS_TDM")
                || shows_sign(assembler, finding)
        }
        Difference::Absent => INTERNAL.iter().any(|part| mnemonic.contains(part)),
        Difference::Spelling => {
            let has_pair_for_one = operands.contains("v[4:5]") && operands.contains("row_mask");
            let has_no_destination = ours.ends_with("cannot take `th:TH_ATOMIC_RETURN`");
            has_pair_for_one
                || has_no_destination
                || operands.ends_with(" a16") && ours.starts_with("expected a list of addresses")
        }
        Difference::Lenient | Difference::Strict => false,
    }
}

fn is_theirs(assembler: &Ours, line: &str, finding: &Finding) -> bool {
    assembler.try_assemble(line).is_some_and(|code| hex(&code) == finding.theirs)
}

/// LLVM lists a negative literal of a signed 64-bit operand by its bits, which we refuse as another value.
fn shows_sign(assembler: &Ours, Finding { line, ours, .. }: &Finding) -> bool {
    let is_refused = Encoder::new(assembler.0).try_encode(line.as_bytes(), &mut NoExpressions).is_none();
    let code = assembler.try_assemble(ours);
    line.contains("i64") && is_refused && code.is_some() && code == assembler.try_assemble(line)
}

/// Inside bars, as an offset of GFX7, and in LLVM 19, LLVM gives the bytes of the line without `lit`.
fn ignores_lit(assembler: &Ours, finding: &Finding) -> bool {
    let line = &finding.line;
    let is_offset = assembler.0.processor().generation() == Generation::Gfx7 && line.contains("load_dword");
    let is_llvm19 = assembler.0.processor().has(Feature::Withdrawn);
    let Some((before, rest)) = line.split_once("lit(") else { return false };
    let plain = before.to_owned() + &rest.replacen(')', "", 1);
    (is_offset || is_llvm19 || before.ends_with('|')) && is_theirs(assembler, &plain, finding)
}

/// From gfx1250 on, LLVM marks the operand 254 where we have 255, and writes the same word with another after it.
fn widens_lit(assembler: &Ours, Finding { line, ours, theirs, .. }: &Finding) -> bool {
    let (Some(start), true) = (theirs.get(..ours.len()), theirs.len() == ours.len() + 8) else { return false };
    let words = |digits: &str| u128::from_str_radix(digits, 16).map(|it| it.swap_bytes() >> (128 - 4 * digits.len()));
    let (Ok(mine), Ok(other)) = (words(ours), words(start)) else { return false };
    let is_lowered = |bit: &u32| mine >> bit & 0xff == 0xff && *bit as usize + 32 < 4 * ours.len();
    assembler.0.processor().generation() >= Generation::Gfx12_5
        && line.contains("lit(")
        && (0..u128::BITS).filter(|bit| (mine ^ other) >> bit & 1 != 0).all(|bit| is_lowered(&bit))
}

#[cfg(test)]
mod tests {
    use super::*;
    use gcn_isa::Target;

    fn excuses(processor: &str, line: &str, theirs: &str) -> bool {
        let assembler = Ours(Target::new(processor.parse().unwrap()));
        let (difference, ours) = match assembler.assemble(line) {
            Ok(code) => (Difference::Bytes, hex(&code)),
            Err(message) => (Difference::Missing, message),
        };
        explains(&assembler, &Finding { difference, line: line.into(), ours, theirs: theirs.into() })
    }

    #[test]
    fn lit_excuses_only_the_known_differences() {
        assert!(excuses("gfx1250", "s_mov_b64 s[0:1], lit(0x1)", "fe0180be0100000000000000"));
        assert!(!excuses("gfx1250", "s_mov_b64 s[0:1], lit(0x1)", "fe0280be0100000000000000"));
        assert!(!excuses("gfx1250", "s_mov_b64 s[0:1], lit(0x1)", "fe0180be0200000000000000"));
        assert!(excuses("gfx1030", "v_ceil_f32_e64 v0, |lit(0x1)|", "0001a2d581000000"));
        assert!(!excuses("gfx1030", "v_ceil_f32_e64 v0, |lit(0x1)|", "0001a2d582000000"));
        assert!(!excuses("gfx1030", "v_mov_b32 v0, lit(0x1)", "8102007e"));
        assert!(excuses("gfx941", "s_mov_b32 s0, lit(0x1)", "810080be"));
        assert!(!excuses("gfx941", "s_mov_b32 s0, lit(0x1)", "820080be"));
        assert!(!excuses("gfx1030", "v_mov_b32 s0, lit(0x1)", "ff02007e01000000"));
    }
}
