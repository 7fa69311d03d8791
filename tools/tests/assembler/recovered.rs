//! Sealed source always rebuilds unedited, and an edit of it is made right or refused.

use crate::defaults::kernel;
use crate::support::{Sandbox, assert_contains};
use crate::{errors_of, object_of};

fn sealed(target: &str, source: &str) -> String {
    let text = format!("; Recovered by gcn-objdump.\n.amdgcn_target \"amdgcn-amd-amdhsa--{target}\"\n{source}");
    String::from_utf8(gcn_asm::seal(text.as_bytes(), std::num::NonZeroUsize::MIN)).unwrap()
}

fn expanded(source: &str) -> (String, String) {
    let outcome = Sandbox::new().run_with_input("gcn-as -E", source.as_bytes()).expect_status(0);
    (outcome.text(), outcome.stderr)
}

const LOAD: &str = "v_mov_b32 v2, 0\nv_mov_b32 v3, 0\nglobal_load_dword v1, v[2:3], off\n";

#[test]
fn the_originals_faults_stay_and_new_ones_are_errors() {
    let code = format!("{LOAD}v_mov_b32 v0, v1\n{LOAD}s_waitcnt vmcnt(0)\nv_mov_b32 v4, v1");
    let source = sealed("gfx900:xnack-", &kernel(&code, ".amdhsa_group_segment_fixed_size 100000"));
    assert!(object_of("", &source) == object_of("", &source.replace('\n', "\r\n")));
    assert_eq!(expanded(&source.replace("s_endpgm", "s_nop 0\ns_endpgm")).1, "");
    let without_wait = source.replace("s_waitcnt vmcnt(0)\n", "");
    let errors = errors_of("", &without_wait);
    assert_contains(&errors, "insert `s_waitcnt vmcnt(0)`");
    assert_eq!(errors.matches("error:").count(), 1, "{errors}");
    assert!(object_of("--insert-waits", &without_wait) == object_of("", &source));
}

#[test]
fn a_clause_or_a_delay_across_an_edit_is_refused_and_mended() {
    let code = "s_clause 1\ns_load_b32 s4, s[0:1], 0\n;A\ns_load_b32 s5, s[0:1], 4\ns_waitcnt 0\n\
        v_mov_b32 v1, 0\n;B\ns_delay_alu instid0(VALU_DEP_1)\nv_mov_b32 v2, v1";
    let source = sealed("gfx1100", &kernel(code, ".amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_kernarg_size 8"));
    for (mark, rule) in [(";A", "[clause-contents]"), (";B", "[delay-target]")] {
        let (sandbox, edited) = (Sandbox::new(), source.replace(mark, "v_mov_b32 v3, 0"));
        assert_contains(&errors_of("", &edited), rule);
        sandbox.write("k.s", &edited);
        sandbox.run("gcn-as --insert-waits k.s -o k.o").expect_status(0);
        sandbox.run("gcn-as --fix k.s").expect_status(0);
        sandbox.ok("gcn-as k.s -o k.o");
    }
}

#[test]
fn source_of_the_first_release_rebuilds_with_warnings() {
    let source = format!(
        "; Recovered by gcn-objdump.\n.amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n{}",
        kernel("v_mov_b32 v40, 0", "")
    );
    assert_contains(&expanded(&source).1, "warning: `v40` is beyond");
}

#[test]
fn counts_follow_an_edit_and_never_fall() {
    let fields = ".amdhsa_accum_offset 8\n.amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr 20";
    let source = sealed("gfx90a", &kernel("v_accvgpr_write_b32 a7, 0\ns_nop 7", fields));
    let (text, warnings) = expanded(&source.replace("s_nop 7", "v_mov_b32 v99, 0\ns_mov_b32 s9, 0"));
    for line in [".amdhsa_accum_offset 100", ".amdhsa_next_free_vgpr 108", ".amdhsa_next_free_sgpr 20"] {
        assert_contains(&text, line);
    }
    assert_contains(&warnings, "lowers this kernel's occupancy from 8 to 4");
}

#[test]
fn a_pinned_distance_must_hold() {
    let source = sealed("gfx900", &kernel("1: s_nop 1\n2: s_nop 2\n.gcn_pin 1b, 2b, 4", ""));
    object_of("", &source.replace("s_nop 2", "s_nop 2\ns_nop 3"));
    assert_contains(
        &errors_of("", &source.replace("s_nop 1", "s_nop 1\ns_nop 3")),
        "8 bytes apart, but the code counts on 4",
    );
}

#[test]
fn a_line_must_say_which_high_registers_it_reaches() {
    let code = "global_wb\nv_nop\ns_set_vgpr_msb 0x40\nv_mov_b32 v1 /*v257*/, 0\ns_set_vgpr_msb 0x4000";
    let source = sealed("gfx1250", &kernel(code, ".amdhsa_next_free_vgpr 272"));
    let added = |line| source.replace("s_set_vgpr_msb 0x4000", &format!("{line}\ns_set_vgpr_msb 0x4000"));
    object_of("", &added("v_mov_b32 v2 /*v258*/, 0"));
    assert_contains(&errors_of("", &added("v_mov_b32 v2, 0")), "reaches v258, but its comments say none");
    assert_contains(
        &errors_of("", &source.replace("s_set_vgpr_msb 0x40\n", "")),
        "reaches none, but its comments say v257",
    );
}
