//! Shapes of code on which a search along paths would take quadratic time or worse, and code that makes no sense.

use crate::{findings, strict};
use gcn_isa::{Decoder, Processor, Target, TargetId};
use gcn_toolchain::CheckOptions;

const COUNT: usize = 20_000;

fn count_findings(target: &str, piece: impl Fn(usize) -> String, ending: &str) -> usize {
    let source: String = (0..COUNT).map(piece).chain([ending.to_owned()]).collect();
    findings(&source, target, &CheckOptions::default()).len()
}

#[test]
fn loads_on_ever_more_paths() {
    let piece = |n| format!("s_cbranch_scc0 l{n}\nds_read_b32 v{}, v0\nl{n}:\n", 1 + n % 200);
    assert_eq!(count_findings("gfx900", piece, "v_mov_b32 v0, v200"), 1);
}

#[test]
fn a_load_that_travels_backwards_through_every_block() {
    let piece = |n| match n {
        0 => "l0: v_mov_b32 v2, v1\nl1:\n".to_owned(),
        _ => format!("s_cbranch_scc0 l{}\nl{}:\n", n - 1, n + 1),
    };
    assert_eq!(count_findings("gfx900", piece, &format!("ds_read_b32 v1, v0\ns_branch l{}", COUNT - 1)), 1);
}

#[test]
fn hazards_that_nothing_ends() {
    let piece = |n| format!("s_cbranch_scc0 l{n}\nbuffer_store_dword v0, off, s[0:3], s{}\nl{n}:\n", 4 + n % 90);
    assert_eq!(count_findings("gfx1010", piece, "s_mov_b32 s0, 0"), 1);
}

#[test]
fn arbitrary_instructions_on_every_processor() {
    let mut seed = 1_u128;
    for processor in Processor::all() {
        let decoder = Decoder::new(Target::new(TargetId::new(processor)));
        let line = |_| {
            seed = seed.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
            let bytes = seed.to_be_bytes();
            Some(
                bytes[..decoder.decode(&bytes).ok()?.size()]
                    .iter()
                    .map(|byte| format!(".byte {byte}\n"))
                    .collect::<String>(),
            )
        };
        let source: String = (0..4000).filter_map(line).collect();
        assert!(!findings(&source, processor.name(), &strict()).is_empty(), "{processor}");
    }
}
