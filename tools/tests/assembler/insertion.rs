//! What the assembler inserts: waits, and the links of long branches.

use crate::support::{Sandbox, assert_contains};
use crate::{errors_of, object_of, text_of};
use gcn_isa::{Decoder, Flow, Target};

const LOAD: &str = "global_load_dword v1, v[2:3], off";
const USE: &str = "v_mov_b32 v0, v1";
const WAIT: &str = "s_waitcnt vmcnt(0)";

/// Has `{}` wherever a wait is missing.
fn assert_inserts(source: &str) {
    let flags = "--mcpu=gfx900:xnack-";
    assert!(
        object_of(&format!("{flags} --insert-waits"), &source.replace("{}", ""))
            == object_of(flags, &source.replace("{}", WAIT)),
        "{source}"
    );
}

#[test]
fn labels_alignments_and_sizes_follow_an_insertion() {
    assert_inserts(&format!(
        "s_branch 1f\n{LOAD}\n1: s_nop 0\n{LOAD}\nloop:\n{{}}\n{USE}\n{LOAD}\ns_cbranch_scc0 loop\ns_endpgm"
    ));
    assert_inserts(&format!(
        "f: {LOAD}\n{{}}\n{USE}\n.p2align 4\ng: s_endpgm\n.size f, g - f\n.data\n.uleb128 g - f\n.quad g"
    ));
    assert_inserts(&format!(
        ".file 1 \"k.c\"\n.cfi_startproc\n{LOAD}\n.loc 1 2\n{{}}\n{USE}\n.cfi_undefined 16\ns_endpgm\n.cfi_endproc"
    ));
    assert_inserts(&format!(
        "s_getpc_b64 s[0:1]\n1: s_add_u32 s0, s0, 2f - 1b\ns_addc_u32 s1, s1, 0\n{LOAD}\n{{}}\n{USE}\n2: s_endpgm"
    ));
}

#[test]
fn an_instruction_that_is_written_as_data_gets_its_wait_and_is_never_split() {
    let source = format!("{LOAD}\nat:\n{{}}\n.long 0x7e000301\n{LOAD}\ns_cbranch_scc0 at\ns_endpgm");
    assert_inserts(&source);
    let flags = "--mcpu=gfx900:xnack- --insert-waits";
    let listing = Sandbox::new().run_with_input(&format!("gcn-as {flags} -E"), source.replace("{}", "").as_bytes());
    assert!(object_of("--mcpu=gfx900:xnack-", &listing.text()) == object_of(flags, &source.replace("{}", "")));
    assert_contains(&errors_of(flags, &format!("{LOAD}\n.long 0xffffffff\n.long 0x7e000301")), "written as data");
}

#[test]
fn a_distance_that_is_a_number_is_never_broken() {
    for (source, line) in [
        (format!("s_cbranch_scc0 3\n{LOAD}\n{USE}\ns_endpgm"), 1),
        (format!("s_cbranch_scc0 . + 16\n{LOAD}\n{USE}\ns_endpgm"), 1),
        (format!("s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, 20\ns_addc_u32 s1, s1, 0\n{LOAD}\n{USE}\ns_endpgm"), 1),
        (format!("a: {LOAD}\n{USE}\nb: s_endpgm\n.if b - a == 12\n.endif"), 4),
    ] {
        let errors = errors_of("--mcpu=gfx900:xnack- --insert-waits", &source);
        assert!(errors.starts_with(&format!("<stdin>:{line}:")), "{errors}");
        assert_contains(&errors, &format!("inserting `{WAIT}` would change"));
    }
    assert_inserts(&format!("s_cbranch_scc0 1\ns_nop 0\n{LOAD}\n{{}}\n{USE}\ns_endpgm"));
}

#[test]
fn fix_writes_into_the_file_and_keeps_its_layout() {
    let sandbox = Sandbox::new();
    for line_end in ["\n", "\r\n", "\r"] {
        let text = |first: &str, second: &str| {
            format!("\u{feff}\t{LOAD} ; caf\u{e9}\n{first}\t{USE}\n\t{LOAD}\nlast: {second}{USE}")
                .replace('\n', line_end)
        };
        sandbox.write("k.s", text("", ""));
        assert_contains(
            &sandbox.run("gcn-as --mcpu=gfx900:xnack- --fix k.s").expect_status(0).stderr,
            "fixed 2 places",
        );
        assert_eq!(sandbox.read_text("k.s"), text(&format!("\t{WAIT}\n"), &format!("{WAIT}\n      ")));
        assert_contains(
            &sandbox.run("gcn-as --mcpu=gfx900:xnack- --fix k.s").expect_status(0).stderr,
            "fixed 0 places",
        );
    }
    assert!(!sandbox.path("k.o").exists());
}

#[test]
fn fix_reports_what_lies_in_a_macro_or_an_included_file() {
    let (sandbox, included) = (Sandbox::new(), format!("{LOAD}\n{USE}\n"));
    let source = |wait| format!(".macro m\n{included}.endm\nm\nm\n.include \"a.inc\"\n{LOAD}\n{wait}{USE}\n");
    sandbox.write("a.inc", &included);
    sandbox.write("k.s", source(String::new()));
    let errors = sandbox.fails("gcn-as --mcpu=gfx900:xnack- --fix k.s");
    assert_eq!(
        errors
            .lines()
            .filter(|line| line.contains("error:"))
            .map(|line| line.split(": ").next().unwrap())
            .collect::<Vec<_>>(),
        ["k.s:3:1", "a.inc:2:1"]
    );
    assert_eq!([sandbox.read_text("k.s"), sandbox.read_text("a.inc")], [source(format!("{WAIT}\n")), included]);
    sandbox.write("bad.s", format!("{LOAD}\n{USE}\nv_bad"));
    sandbox.fails("gcn-as --mcpu=gfx900 --fix bad.s");
    assert!(!sandbox.read_text("bad.s").contains(WAIT));
}

/// The numbers that `s_movk_i32 s0, N` passes on the way from the start to `s_endpgm`, with all branches taken.
fn marks_passed(processor: &str, code: &[u8]) -> Vec<u16> {
    let (decoder, mut at, mut marks) = (Decoder::new(Target::new(processor.parse().unwrap())), 0, Vec::new());
    loop {
        let instruction = decoder.decode(&code[at..]).unwrap();
        if instruction.mnemonic() == "s_movk_i32" {
            marks.push(u16::from_le_bytes([code[at], code[at + 1]]));
        }
        at = match instruction.flow() {
            Flow::End => return marks,
            Flow::Jump(distance) | Flow::ConditionalJump(distance) => {
                assert!(processor != "gfx1010" || distance != 0x100);
                at.checked_add_signed(distance as isize).unwrap()
            }
            _ => at + instruction.size(),
        };
    }
}

fn long_branches(filler: &str) -> String {
    format!(
        "s_cbranch_scc0 far\n{filler}\nback: s_movk_i32 s0, 2\n{filler}\ns_movk_i32 s0, 3\ns_branch 1f\n{filler}\n{filler}\n\
         far: s_movk_i32 s0, 1\ns_cbranch_vccz back\n{filler}\n1: s_movk_i32 s0, 4\ns_endpgm\n"
    )
}

const FILLER: &str = ".rept 20000\nv_mov_b32 v0, 0x12345\n.endr";

#[test]
fn a_long_branch_goes_by_a_chain() {
    for (processor, filler) in
        [("gfx942", FILLER), ("gfx1010", FILLER), ("gfx1250", FILLER), ("gfx900", ".fill 40000, 4, 0xbf800000")]
    {
        let code = text_of(&format!("--mcpu={processor}"), &long_branches(filler));
        assert_eq!(marks_passed(processor, &code), [1, 2, 3, 4], "{processor}");
    }
    let sandbox = Sandbox::new();
    sandbox.write("k.s", long_branches(FILLER));
    sandbox.ok("gcn-as --mcpu=gfx942 -E k.s -o plain.s");
    sandbox.ok("gcn-as --mcpu=gfx942 k.s plain.s --out-dir .");
    sandbox.assert_same_object("k.o", "plain.o");
}

#[test]
fn a_branch_at_the_end_of_its_reach_keeps_its_bytes_until_an_island_moves_it() {
    let nops = |count: usize| "s_nop 0\n".repeat(count);
    let near = format!("s_branch 1f\n{}1: s_movk_i32 s0, 1\n", nops(32767));
    assert_eq!(text_of("--mcpu=gfx900", &near).len(), 4 * 32769);
    let both = format!("s_branch 2f\n3: {near}s_endpgm\n{}2: s_branch 3b", nops(100));
    assert_eq!(marks_passed("gfx900", &text_of("--mcpu=gfx900", &both)), [1]);
}

#[test]
fn a_long_branch_over_data_is_refused() {
    assert_contains(
        &errors_of("--mcpu=gfx900", "s_branch far\n.zero 200000\nfar: s_endpgm"),
        "no code to put an `s_branch` in",
    );
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_assembles_the_listing_of_long_branches_to_the_same_object() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", long_branches(FILLER));
    for processor in ["gfx942", "gfx1010"] {
        sandbox.ok(&format!("gcn-as --mcpu={processor} k.s"));
        sandbox.ok(&format!("gcn-as --mcpu={processor} -E k.s -o plain.s"));
        sandbox.ok(&format!("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={processor} -filetype=obj plain.s -o llvm.o"));
        sandbox.assert_same_object("k.o", "llvm.o");
    }
}
