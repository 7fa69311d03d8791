//! What a listing says that each inserted line is for.

use crate::support::{Sandbox, testdata};

const LOAD: &str = "global_load_dword v1, v[2:3], off";
const USE: &str = "v_mov_b32 v0, v1";

/// The inserted lines of `k.s`, whose listing must give the same object as it does.
#[track_caller]
fn inserted_in(sandbox: &Sandbox, processor: &str) -> Vec<String> {
    let listing = sandbox.ok(&format!("gcn-as --mcpu={processor} -w --insert-waits -E k.s"));
    sandbox.write("plain.s", &listing);
    sandbox.ok(&format!("gcn-as --mcpu={processor} -w --insert-waits k.s -o k.o"));
    sandbox.ok(&format!("gcn-as --mcpu={processor} -w plain.s -o plain.o"));
    sandbox.assert_same_object("plain.o", "k.o");
    let lines = listing.lines().filter(|line| line.contains("; inserted"));
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
fn inserted(processor: &str, source: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", format!("{source}\ns_endpgm\n"));
    inserted_in(&sandbox, processor)
}

#[test]
fn a_wait_names_the_load_that_decides_its_count() {
    let loads = format!("global_load_dword v4, v[2:3], off\n{LOAD}\nglobal_load_dword v5, v[2:3], off");
    assert_eq!(
        inserted("gfx942:xnack-", &format!("{loads}\nv_add_f32 v0, v4, v1")),
        ["s_waitcnt vmcnt(1) ; inserted for global_load_dword at line 2"]
    );
}

#[test]
fn each_counter_has_its_cause_on_the_line_that_waits_for_it() {
    let source = format!("s_load_dword s4, s[0:1], 0\n{LOAD}\nv_add_f32 v0, s4, v1");
    assert_eq!(
        inserted("gfx942:xnack-", &source),
        ["s_waitcnt vmcnt(0) lgkmcnt(0) ; inserted for global_load_dword at line 2 and s_load_dword at line 1"]
    );
    assert_eq!(
        inserted("gfx1201", &source),
        [
            "s_wait_loadcnt 0 ; inserted for global_load_b32 at line 2",
            "s_wait_kmcnt 0 ; inserted for s_load_b32 at line 1"
        ]
    );
}

#[test]
fn a_no_op_names_the_producer_and_the_rule() {
    assert_eq!(
        inserted("gfx942", "v_mfma_f32_16x16x4_f32 v[4:7], v1, v1, 0\nv_mov_b32 v0, v4"),
        ["s_nop 9 ; inserted for v_mfma_f32_16x16x4_f32 at line 1 (mfma-result-read)"]
    );
}

#[test]
fn a_cause_can_be_in_the_round_before() {
    assert_eq!(
        inserted("gfx942:xnack-", &format!("1: {USE}\n{LOAD}\ns_cbranch_scc0 1b")),
        ["s_waitcnt vmcnt(0) ; inserted for global_load_dword at line 2"]
    );
}

#[test]
fn a_cause_in_a_macro_has_the_call_that_the_wait_is_not_in() {
    let macros = format!(".macro load\n{LOAD}\n.endm\n.macro both\n{LOAD}\n{USE}\n.endm");
    assert_eq!(
        inserted("gfx942:xnack-", &format!("{macros}\nload\n{USE}\nboth")),
        [
            "s_waitcnt vmcnt(0) ; inserted for global_load_dword at line 2 via line 8",
            "s_waitcnt vmcnt(0) ; inserted for global_load_dword at line 5"
        ]
    );
}

#[test]
fn another_file_is_named_within_the_comment() {
    let sandbox = Sandbox::new();
    sandbox.write("load.inc", format!("\n{LOAD}\n"));
    sandbox.write("k.s", format!(".include \"load.inc\"\n{USE}\ns_endpgm\n"));
    assert_eq!(
        inserted_in(&sandbox, "gfx942:xnack-"),
        ["s_waitcnt vmcnt(0) ; inserted for global_load_dword at load.inc:2"]
    );
}

#[test]
#[cfg(unix)]
fn no_name_of_a_file_leaves_the_comment() {
    let sandbox = Sandbox::new();
    sandbox.write("a/*b\ns_trap 2;.inc", LOAD);
    sandbox.write("k.s", format!(".include \"a/*b\\ns_trap 2;.inc\"\n{USE}\ns_endpgm\n"));
    assert_eq!(
        inserted_in(&sandbox, "gfx942:xnack-"),
        ["s_waitcnt vmcnt(0) ; inserted for global_load_dword at a/*b?s_trap 2;.inc:1"]
    );
}

#[test]
fn a_line_with_no_causing_instruction_says_its_reason_in_words() {
    let prologue = ["s_mov_b64 s[64:65], 0", "v_nop", "global_prefetch_b8 v0, s[64:65] scope:SCOPE_SE"];
    assert_eq!(
        inserted("gfx1250", &crate::defaults::kernel("", "")),
        prologue.map(|line| format!("{line} ; inserted for the start of the kernel (entry-prologue)"))
    );
    assert_eq!(
        inserted("gfx900:xnack-", "s_store_dword s4, s[0:1], 0"),
        ["s_dcache_wb ; inserted for what stores have left in the scalar cache (scalar-store-write-back)"]
    );
    let lines = inserted("gfx900:xnack-", &format!("{LOAD}\n.long 0xffffffff\n{USE}"));
    assert_eq!(lines[0], "s_waitcnt vmcnt(0) ; inserted for global_load_dword at line 1 (unchecked)");
    let after = "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0) ; inserted for whatever unknown code has left unfinished";
    assert!(lines.iter().any(|line| line == after), "{lines:?}");
}

#[test]
fn every_line_that_a_kernel_gets_has_a_reason() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", std::fs::read(testdata("kernels/reduce.s")).unwrap());
    for processor in ["gfx900", "gfx942", "gfx1010", "gfx1100", "gfx1201", "gfx1250"] {
        let lines = inserted_in(&sandbox, processor);
        assert!(lines.len() >= 4 && lines.iter().all(|line| line.contains("; inserted for ")), "{lines:#?}");
    }
}
