//! The `s_delay_alu` that kernel blocks get.

pub mod compiled;

use crate::editing::delayed;
use crate::scale::grows_linearly;
use crate::support::same_object::differences;
use crate::support::{Random, Sandbox, assert_contains, testdata};
use crate::{findings, options, target};
use gcn_toolchain::CheckOptions;

/// Gives the registers values, and lets those arrive.
const START: &str = ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\nv_mov_b32 v\\n, 0\ns_mov_b32 s\\n, 0\n.endr\n\
    s_mov_b64 vcc, 0\ns_cmp_eq_u32 0, 0\ns_nop 7\n";

fn block(keys: &str, code: &str) -> String {
    format!(".gcn_kernel k{keys}\n{START}{code}\ns_endpgm\n.end_gcn_kernel\n")
}

fn expanded(source: &str, flags: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", source);
    sandbox.ok(&format!("gcn-as {flags} -E k.s"))
}

/// `dep(A)` and `dep(A SKIP B)` in full.
fn spelled_out(line: &str) -> String {
    let Some((mark, fields)) = line.split_once("dep(") else { return line.to_owned() };
    match fields.trim_end_matches(')').split(' ').collect::<Vec<_>>()[..] {
        [first, "SAME", second] => format!("{mark}s_delay_alu instid0({first}) | instid1({second})"),
        [first, skip, second] => format!("{mark}s_delay_alu instid0({first}) | instskip({skip}) | instid1({second})"),
        _ => format!("{mark}s_delay_alu instid0({fields}"),
    }
}

/// Each delay, with the mnemonic and the first operand of the instruction behind it.
fn delays<'l>(lines: impl Iterator<Item = &'l str>) -> Vec<String> {
    let lines: Vec<_> = lines.map(|line| line.split(';').next().unwrap().trim()).collect();
    let pairs = lines.windows(2).filter(|pair| pair[0].starts_with("s_delay_alu"));
    pairs.map(|pair| format!("{} for {}", pair[0], pair[1].split(',').next().unwrap())).collect()
}

fn astray(source: &str, target: &str) -> Vec<String> {
    let found = findings(source, target, &CheckOptions::default()).into_iter().map(|it| it.to_string());
    found
        .filter(|it| ["delay-target", "clause-contents", "entry-prologue"].iter().any(|rule| it.contains(rule)))
        .collect()
}

#[test]
fn recorded_cases() {
    let cases = std::fs::read_to_string(testdata("checker/delays.txt")).unwrap();
    for case in cases.split("\n== ").skip(1) {
        let (title, code) = case.split_once('\n').unwrap();
        let lines: Vec<_> = code.replace(" / ", "\n").lines().map(spelled_out).collect();
        let written: Vec<_> = lines.iter().filter(|line| !line.starts_with('+')).cloned().collect();
        let source = block("", &written.join("\n"));
        let expected = delays(lines.iter().map(|line| line.trim_start_matches('+')));
        for processor in title.split_once(':').unwrap().0.split(' ') {
            let listing = expanded(&source, &format!("--mcpu={processor}"));
            assert_eq!(delays(listing.lines()), expected, "{processor} in {title}");
            assert_eq!(astray(&source, processor), [""; 0], "{processor} in {title}");
        }
    }
}

const CHAIN: &str = "v_mul_f32 v1, v0, v0\nv_add_f32 v2, v1, v1\nv_sub_f32 v3, v2, v2\n";

#[test]
fn a_remark_names_the_producers() {
    let line = block("", "").lines().count() - 2;
    let remark = format!("; inserted for v_mul_f32 at line {line} and v_add_f32 at line {}\n", line + 1);
    assert_contains(&expanded(&block("", CHAIN), "--mcpu=gfx1100"), &remark);
}

#[test]
fn only_blocks_that_get_their_waits_get_delays() {
    let plain = format!(".type f,@function\nf:\n{CHAIN}s_endpgm\n");
    let others = block(", waits=manual", CHAIN).replace("kernel k", "kernel manual") + &plain;
    for flags in ["--mcpu=gfx1100", "--mcpu=gfx1100 --insert-waits"] {
        assert!(!expanded(&others, flags).contains("s_delay_alu"));
        assert_eq!(expanded(&(block("", CHAIN) + &others), flags).matches("s_delay_alu").count(), 1);
    }
    let sandbox = Sandbox::new();
    sandbox.write("k.s", block("", CHAIN) + &plain);
    sandbox.ok("gcn-as --mcpu=gfx1100 --fix k.s");
    assert_eq!(sandbox.read_text("k.s"), block("", CHAIN) + &plain);
}

#[test]
fn a_prologue_stays_first() {
    let prologue = "s_mov_b32 s8, 0\ns_mov_b32 s9, s8\nv_nop\nglobal_prefetch_b8 v0, s[8:9]\n";
    let lines: Vec<_> = [prologue, CHAIN, "s_endpgm"].concat().lines().map(String::from).collect();
    let result = delayed(&lines, "gfx1250", target("gfx1250"));
    assert_eq!(result.iter().position(|line| line.starts_with("s_delay_alu")), Some(5));
}

/// The first loop reaches only without most of its delays, and the second needs a chain that they would stretch.
#[test]
fn delays_put_no_branch_out_of_reach() {
    for count in [32_000, 70_000] {
        let source = block("", &format!("1:\n.rept {count}\nv_add_f32 v1, v1, v1\n.endr\ns_cbranch_scc0 1b"));
        let listing = expanded(&source, "--mcpu=gfx1100");
        assert!(listing.contains("s_delay_alu"));
        assert_eq!(listing.contains("a long branch"), count > 32_768);
    }
}

fn random_code(random: &mut Random, length: usize) -> String {
    const LINES: [&str; 12] = [
        "v_add_f32 vA, vB, vC",
        "v_fmac_f32 vA, sB, vC",
        "v_exp_f32 vA, vB",
        "v_mul_lo_u32 vA, vB, vC",
        "v_rcp_f64 v[2:3], v[4:5]",
        "v_add_co_u32 vA, sB, vB, vC",
        "v_readfirstlane_b32 sA, vB",
        "v_mov_b32 vA, vB row_shr:1",
        "s_add_u32 sA, sB, sC",
        "global_load_b32 vA, v[6:7], off",
        "s_cbranch_scc0 .LN",
        "s_call_b64 s[10:11], .Lroutine",
    ];
    let mut code = String::new();
    for number in 0..length {
        let mut line = LINES[random.below(LINES.len())].replace('N', &random.below(length).to_string());
        for operand in ['A', 'B', 'C'] {
            line = line.replace(operand, &random.below(6).to_string());
        }
        code += &format!(".L{number}: {line}\n");
    }
    code + "s_endpgm\n.Lroutine: v_add_f32 v1, v2, v3\nv_add_f32 v2, v1, v1\ns_setpc_b64 s[10:11]"
}

/// What `-E` prints gives the same object, and every delay in it points at its producer.
#[test]
fn random_blocks_get_sound_delays() {
    let mut random = Random(25);
    let mut count = 0;
    for processor in ["gfx1100", "gfx1151", "gfx1201", "gfx1250"].repeat(15) {
        let source = block("", &random_code(&mut random, 60));
        let listing = expanded(&source, &format!("--mcpu={processor}"));
        count += listing.matches("s_delay_alu").count();
        assert_eq!(astray(&listing, processor), [""; 0], "{listing}");
        let [ours, plain] = [&source, &listing].map(|it| gcn_toolchain::assemble(it, &options(processor)).unwrap());
        assert_eq!(differences(&ours.bytes, &plain.bytes), [""; 0], "{source}");
    }
    assert!(count > 200, "{count}");
}

#[test]
fn time_grows_linearly() {
    let piece = |n: usize| format!("l{n}: v_mul_lo_u32 v{}, v1, v2\ns_cbranch_scc0 l{}\n", n % 8, n.saturating_sub(1));
    let prepare = |count| block("", &(0..count).map(piece).collect::<String>());
    assert!(grows_linearly(prepare, |source| drop(gcn_toolchain::assemble(source, &options("gfx1100")).unwrap())));
}
