//! A finding in a kernel block is an error. Each fault is tried beside a twin that is sound.

use crate::{findings, options, strict};
use gcn_toolchain::{CheckOptions, Diagnostic};

/// `keys` follow the name, and ` / ` separates the lines of `code`.
fn block(keys: &str, code: &str) -> String {
    format!(".gcn_kernel k {keys}\n{}\ns_endpgm\n.end_gcn_kernel\n", code.replace(" / ", "\n"))
}

fn function(code: &str) -> String {
    format!(".type f,@function\nf:\n{}\ns_setpc_b64 s[30:31]\n.size f, . - f\n", code.replace(" / ", "\n"))
}

/// It builds with no message, and gives its object.
#[track_caller]
fn sound(target: &str, source: &str) -> Vec<u8> {
    let object = gcn_toolchain::assemble(source, &options(target));
    let object = object.unwrap_or_else(|error| panic!("{target}:\n{source}\n{error}"));
    assert!(object.warnings.is_empty(), "{target}:\n{source}\n{}", object.warnings[0]);
    object.bytes
}

#[track_caller]
fn errors(target: &str, source: &str) -> Vec<Diagnostic> {
    match gcn_toolchain::assemble(source, &options(target)) {
        Ok(object) => panic!("{target}: this builds, with {:?}:\n{source}", object.warnings),
        Err(error) => error.diagnostics,
    }
}

/// It has one error, with this text.
#[track_caller]
fn refused(target: &str, source: &str, text: &str) {
    let all: Vec<_> = errors(target, source).iter().map(ToString::to_string).collect();
    let is_right = matches!(&all[..], [only] if only.contains("error: ") && only.contains(text));
    assert!(is_right, "{target}: expected {text}:\n{source}\n{}", all.join("\n"));
}

/// The rules that `--check` finds broken in an object for gfx942, where nothing says that a kernel was a block.
fn rules_in_object(object: &[u8]) -> Vec<String> {
    let object = gcn_object::Object::parse(object).unwrap();
    let program = gcn_flow::Program::new(object, Some(crate::target("gfx942")), false);
    gcn_check::check(&program, &gcn_check::Policy::default()).iter().map(|it| it.rule.to_string()).collect()
}

fn built_with_all_allowed(target: &str, source: &str) -> Vec<u8> {
    let mut options = options(target);
    let mut check = CheckOptions::default();
    check.allow.push("all".into());
    options.check = Some(check);
    gcn_toolchain::assemble(source, &options).unwrap().bytes
}

#[test]
fn comments_and_options_lift_an_error() {
    let source = |comment| block("", &format!("v_readlane_b32 s4, v0, 40 {comment}"));
    refused("gfx1100", &source(""), "[lane-range]");
    sound("gfx1100", &source("; gcn-check: allow(lane-range)"));
    built_with_all_allowed("gfx1100", &source(""));

    let mut lowered = options("gfx1100");
    let mut check = CheckOptions::default();
    check.warn.push("lane-range".into());
    lowered.check = Some(check);
    assert_eq!(gcn_toolchain::assemble(source(""), &lowered).unwrap().warnings.len(), 1);

    let large = ".vgpr many:200 / v_mov_b32 many[199], 0";
    sound("gfx942", &block("workgroup_size=1024 ; gcn-check: allow(workgroup-fit)", large));
}

#[test]
fn strict_findings_and_lost_track_stay_warnings() {
    let mut asked = options("gfx942");
    asked.check = Some(strict());
    let code = ".input workgroup_id_x / .sgpr a / s_cmp_eq_u32 workgroup_id_x, 0 / s_cbranch_scc1 1f / s_mov_b32 a, 1 \
                / 1: s_add_u32 a, a, 1";
    let warnings = gcn_toolchain::assemble(block("", code), &asked).unwrap().warnings;
    assert!(warnings[0].message.contains("on some path"));

    let unknown_call = ".input kernarg_ptr / .amdhsa_next_free_vgpr 8 / .amdhsa_next_free_sgpr 16 \
                        / s_swappc_b64 s[8:9], kernarg_ptr";
    for (target, source) in [("gfx942", block("", unknown_call)), ("gfx1310", block("waits=manual", ""))] {
        let warnings = gcn_toolchain::assemble(source, &options(target)).unwrap().warnings;
        assert_eq!(warnings[0].rule.as_deref(), Some("unchecked"));
    }
}

#[test]
fn what_used_to_warn() {
    refused("gfx942", ".gcn_kernel k\ns_mov_b32 s0, 0\n.end_gcn_kernel\n", "[runs-off-end]");
    refused("gfx942", &block("", "v_mul_f32 v1, 100, v0"), "[literal-type]");
    sound("gfx942", &block("", "v_mul_f32 v1, 100, v0 ; gcn-check: allow(literal-type)"));
    let load = ".input kernarg_ptr / .arg n, u32 / s_load_dword s4, kernarg_ptr, 0 / v_mov_b32 v1, s4";
    refused("gfx942", &block("waits=manual", load), "[missing-wait]");
}

#[test]
fn no_error_follows_from_another() {
    let code = ".vgpr low:8 / .agpr sum / v_mov_b32 low[7], 0 / v_accvgpr_write_b32 sum, 0 / s_wake_up";
    refused("gfx942", &block("", code), "s_wake_up");
    refused("gfx942", &block("", ".amdhsa_next_free_vgpr 4 / v_mov_b32 v20, 0"), "[vgpr-count]");
}

#[test]
fn ignored_writes() {
    let doubled = block("", ".input workgroup_id_x / s_add_i32 workgroup_id_x, workgroup_id_x, workgroup_id_x");
    refused("gfx1201", &doubled, "ignores a write of `ttmp9`");
    sound("gfx942", &doubled);
    for target in ["gfx700", "gfx900", "gfx1030", "gfx1100", "gfx1201"] {
        refused(target, &block("", "v_readfirstlane_b32 ttmp3, v0"), "[ignored-write]");
        refused(target, &block("", "s_setreg_imm32_b32 hwreg(2, 0, 1), 1"), "[ignored-write]");
        sound(target, &block("", "s_setreg_imm32_b32 hwreg(1, 0, 2), 1"));
    }
    for (code, faulty, fine) in [
        ("s_mov_b32 flat_scratch_lo, 0", "gfx942", "gfx90a"),
        ("s_setreg_imm32_b32 hwreg(20), 0", "gfx1100", "gfx1030"),
    ] {
        refused(faulty, &block("", code), "[ignored-write]");
        sound(fine, &block("", code));
    }
    let handler = ".type handler,@function\nhandler:\ns_mov_b32 ttmp2, 0\ns_rfe_b64 ttmp[0:1]\n";
    assert_eq!(findings(handler, "gfx942", &CheckOptions::default()), []);
}

#[test]
fn packed_work_item_ids() {
    let kernel = |size: &str, code: &str| {
        let start = ".input workitem_id_x, workitem_id_y / .vgpr at, t";
        block(&format!("workgroup_size={size}, lds=dynamic"), &format!("{start} / {code} / ds_write_b32 at, at"))
    };
    let faulty = [
        "v_lshl_add_u32 at, workitem_id_y, 3, workitem_id_x / v_lshlrev_b32 at, 2, at",
        "v_mov_b32 t, workitem_id_x / v_mul_u32_u24 at, 12, t",
        "v_and_b32 at, 0x7fc, workitem_id_x",
        "v_mov_b32 at, 0 / v_cmp_gt_u32 vcc, 5, workitem_id_x",
    ];
    for code in faulty {
        for target in ["gfx90a", "gfx950", "gfx1100/64", "gfx1201/64"] {
            refused(target, &kernel("[8, 8]", code), "[packed-id]");
            sound(target, &kernel("64", code));
        }
        sound("gfx908", &kernel("[8, 8]", code));
    }
    refused("gfx942", &kernel("[1, 64]", "v_lshlrev_b32 at, 2, workitem_id_y"), "[packed-id]");
    for code in [
        "v_bfe_u32 at, workitem_id_y, 10, 10",
        "v_lshrrev_b32 at, 10, workitem_id_y",
        "v_lshlrev_b32 t, 2, workitem_id_x / v_and_b32 at, 0xfc, t",
        "v_mov_b32 at, 0 / v_cmp_eq_u32 vcc, 0, workitem_id_x",
        "v_mov_b32 at, 0 / ds_write_b8 at, workitem_id_x",
    ] {
        sound("gfx942", &kernel("[8, 8]", code));
    }
}

#[test]
fn packed_workgroup_ids() {
    let kernel = |inputs: &str, code: &str| {
        block("", &format!(".input {inputs} / .sgpr id / .vgpr x / {code} / v_cvt_f32_u32 x, id"))
    };
    refused("gfx1201", &kernel("workgroup_id_z", "s_mov_b32 id, workgroup_id_z"), "the workgroup's y and z");
    refused("gfx1201", &kernel("workgroup_id_y, workgroup_id_z", "s_mul_i32 id, workgroup_id_y, 3"), "[packed-id]");
    let copied = "v_dual_mov_b32 v2, 0 :: v_dual_mov_b32 v3, workgroup_id_z / v_readfirstlane_b32 id, v3";
    refused("gfx1201", &kernel("workgroup_id_z", copied), "[packed-id]");
    sound("gfx1201", &kernel("workgroup_id_y", "s_mov_b32 id, workgroup_id_y"));
    sound("gfx1201", &kernel("workgroup_id_z", "s_lshr_b32 id, workgroup_id_z, 16"));
    sound("gfx1100", &kernel("workgroup_id_z", "s_mov_b32 id, workgroup_id_z"));
}

#[test]
fn lanes_beyond_the_wave() {
    for code in [
        "v_readlane_b32 s4, v0, 63",
        "s_mov_b32 s5, 16 / s_lshl_b32 s5, s5, 1 / v_writelane_b32 v0, 7, s5",
        "v_permlane64_b32 v1, v0",
        "v_mov_b32 v1, 4 * 63 / ds_bpermute_b32 v2, v1, v0",
    ] {
        refused("gfx1100", &block("", code), "[lane-range]");
        sound("gfx1100", &block("wavefront_size=64", code));
    }
    refused("gfx900", &block("", "v_readlane_b32 s4, v0, 64"), "lane 64 is beyond a wave of 64");
}

#[test]
fn waits_without_a_signal() {
    let kernel = |code: &str| {
        let code = code.replace("SIGNAL", "s_barrier_signal -1").replace("WAIT", "s_barrier_wait -1");
        let code = code.replace("AGAIN", "s_sub_u32 s4, s4, 1 / s_cbranch_scc0 1b");
        block("workgroup_size=128", &format!(".input workgroup_id_x / s_mov_b32 s4, workgroup_id_x / {code}"))
    };
    for code in ["WAIT", "SIGNAL / WAIT / WAIT", "1: WAIT / SIGNAL / AGAIN"] {
        refused("gfx1201", &kernel(code), "[barrier-signal]");
    }
    for code in ["SIGNAL / WAIT", "SIGNAL / 1: WAIT / SIGNAL / AGAIN / WAIT", "1: SIGNAL / WAIT / AGAIN"] {
        sound("gfx1201", &kernel(code));
    }
}

#[test]
fn unaligned_scalar_loads() {
    let kernel = |code: &str| {
        block("", &format!(".arg a, u8 / .arg b, u8 / .arg c, u16 / .input dispatch_ptr, kernarg_ptr / {code}"))
    };
    for target in ["gfx803", "gfx942", "gfx1201"] {
        refused(target, &kernel("s_load_dword s8, kernarg_ptr, arg.c"), "load the word at 0, and shift it right by 16");
        refused(target, &kernel("s_mov_b32 s9, arg.b / s_load_dword s8, kernarg_ptr, s9"), "[scalar-alignment]");
        refused(target, &kernel("s_load_dword s8, dispatch_ptr, 6"), "[scalar-alignment]");
        sound(target, &kernel("s_load_dword s8, kernarg_ptr, arg.a / s_load_dword s9, dispatch_ptr, 4"));
    }
    sound("gfx700", &kernel("s_load_dword s8, dispatch_ptr, 1"));
    sound("gfx1201", &kernel("s_load_u16 s8, kernarg_ptr, arg.c / s_load_u8 s9, kernarg_ptr, arg.b"));
    refused("gfx1201", &kernel("s_load_u16 s8, kernarg_ptr, arg.b"), "no multiple of 2");
}

/// `at` is the work-item's own word.
fn with_lds(keys: &str, declarations: &str, code: &str) -> String {
    let start = ".input workitem_id_x / .sgpr saved:2, wave / .vgpr at, t / v_lshlrev_b32 at, 2, workitem_id_x";
    block(&format!("workgroup_size=128 {keys}"), &format!("{declarations} / {start} / {code}"))
}

#[test]
fn accesses_past_the_lds() {
    let both = "ds_write_b32 at, at / ds_read_b32 t, at";
    for target in ["gfx900", "gfx942", "gfx1100", "gfx1201"] {
        refused(target, &with_lds("", "", both), "is given no LDS");
        refused(target, &with_lds("", ".lds a, 508", both), "declare 512 bytes in all");
        let overridden = ".lds a, 512 / .amdhsa_group_segment_fixed_size 32";
        refused(target, &with_lds("", overridden, both), "set `.amdhsa_group_segment_fixed_size` to 512");
        sound(target, &with_lds("", ".lds a, 512", both));
        sound(target, &with_lds("", ".arg more, local", both));
        sound(target, &with_lds("", ".arg size, hidden_dynamic_lds_size", both));
    }
    for code in [
        "ds_read_b64 v[8:9], at",
        "v_sub_u32 t, 512, at / ds_write_b32 t, t",
        "ds_write2_b32 at, at, at offset1:1",
        "v_mbcnt_lo_u32_b32 t, -1, 0 / v_mbcnt_hi_u32_b32 t, -1, t / v_lshlrev_b32 t, 4, t / ds_write_b32 t, t",
        "v_readfirstlane_b32 wave, workitem_id_x / v_lshrrev_b32 t, 6, workitem_id_x / v_readfirstlane_b32 wave, t \
         / s_lshl_b32 m0, wave, 9 / ds_write_addtid_b32 at",
        "ds_read_b32 t, at offset:512 ; gcn-check: allow(lds-size) / ds_write_b32 at, at offset:4",
    ] {
        refused("gfx942", &with_lds("", ".lds a, 512", code), "[lds-size]");
    }
    let tile = |bytes| {
        let row = "v_bfe_u32 at, workitem_id_y, 10, 10 / v_lshlrev_b32 at, 6, at / ds_write_b32 at, at";
        block("workgroup_size=[16, 8]", &format!(".input workitem_id_y / .lds a, {bytes} / .vgpr at / {row}"))
    };
    refused("gfx942", &tile(448), "[lds-size]");
    sound("gfx942", &tile(452));
}

#[test]
fn work_items_that_are_kept_out_of_the_lds() {
    let first_wave = "v_readfirstlane_b32 wave, workitem_id_x / s_cmp_lt_u32 wave, 64";
    for code in [
        "v_cmp_gt_u32 vcc, 64, workitem_id_x / s_and_saveexec_b64 saved, vcc / ds_write_b32 at, at / s_mov_b64 exec, saved",
        "v_cmpx_gt_u32 vcc, 64, workitem_id_x / ds_write_b32 at, at",
        "v_cmp_gt_u32 vcc, 64, workitem_id_x / s_cbranch_vccz 1f / ds_write_b32 at, at / 1:",
        &format!("{first_wave} / s_cbranch_scc1 1f / s_endpgm / 1: ds_write_b32 at, at"),
        &format!("{first_wave} / s_cbranch_scc0 1f / ds_write_b32 at, at / 1:"),
        "v_and_b32 t, 0x100, at / v_sub_u32 t, at, t / ds_write_b32 t, t",
    ] {
        sound("gfx942", &with_lds("", ".lds a, 256", code));
    }
    let rejoined = format!("{first_wave} / s_cbranch_scc0 1f / s_nop 0 / 1: ds_write_b32 at, at");
    refused("gfx942", &with_lds("", ".lds a, 256", &rejoined), "[lds-size]");
}

#[test]
fn an_object_shows_whether_its_launch_adds_lds() {
    let kernel = |keys, lds| with_lds(keys, lds, "ds_write_b32 at, at");
    assert_eq!(rules_in_object(&built_with_all_allowed("gfx942", &kernel("", ".lds a, 64"))), ["lds-size"]);
    assert!(rules_in_object(&sound("gfx942", &kernel("lds=dynamic", ".lds a, 64"))).is_empty());
    // So look the kernels that compilers give only dynamic LDS.
    assert!(rules_in_object(&built_with_all_allowed("gfx942", &kernel("", ""))).is_empty());
    sound("gfx900", &format!(".amdhsa_code_object_version 2\n{}", kernel("lds=dynamic", "")));
}

#[test]
fn workgroups_that_do_not_fit() {
    let kernel = |keys: &str, vgprs: u32| block(keys, &format!(".vgpr all:{vgprs} / v_mov_b32 all[0], 0"));
    for (target, most) in [("gfx900", 64), ("gfx942", 128), ("gfx1030", 128), ("gfx1100", 192)] {
        sound(target, &kernel("workgroup_size=1024", most));
        refused(target, &kernel("workgroup_size=1024", most + 1), &format!("use at most {most} VGPRs"));
        sound(target, &kernel("workgroup_size=256", most + 1));
        sound(target, &kernel("", most + 1));
    }
}

#[test]
fn two_local_arguments() {
    refused("gfx942", &block("", ".arg keys, local / .arg values, local"), "[local-overlap]");
    sound("gfx942", &block("; gcn-check: allow(local-overlap)", ".arg keys, local / .arg values, local"));
    sound("gfx942", &block("", ".arg keys, local / .arg values, u32"));
}

#[test]
fn the_first_pass_of_a_loop() {
    let kernel = |count: &str, before: &str, body: &str| {
        let start =
            format!(".input workgroup_id_x, workitem_id_x / .sgpr n, saved:2 / .vgpr sum, old / s_mov_b32 n, {count}");
        block(
            "",
            &format!(
                "{start} / {before} / 1: {body} / s_sub_u32 n, n, 1 / s_cbranch_scc0 1b / v_add_f32 sum, sum, sum"
            ),
        )
    };
    let dual = "v_dual_mov_b32 old, 0 :: v_dual_fmac_f32 sum, 2.0, workitem_id_x";
    refused("gfx1100", &kernel("3", "", dual), "`sum` has no value on the first pass");
    let renewed = |code: &str| kernel("3", "v_mov_b32 sum, 0", &format!("{code} / v_cvt_f32_u32 old, n"));
    sound("gfx942", &renewed("ds_bpermute_b32 sum, workitem_id_x, old"));
    for code in ["ds_bpermute_b32 sum, old, sum", "ds_permute_b32 sum, old, sum"] {
        refused("gfx942", &renewed(code), "`old` has no value on the first pass");
    }
    let atomic = "s_mov_b64 saved, 0 / global_atomic_swap workitem_id_x, old, saved";
    refused("gfx942", &renewed(atomic), "`old` has no value on the first pass");
    for count in ["3", "workgroup_id_x"] {
        for body in [
            "v_fmac_f32 sum, 2.0, workitem_id_x / v_fmac_f32 sum, 4.0, workitem_id_x",
            "v_cmp_gt_u32 vcc, n, workitem_id_x / s_and_saveexec_b64 saved, vcc / v_add_f32 sum, 1.0, sum / s_mov_b64 exec, saved",
            "v_mul_f32 sum, old, old / v_cvt_f32_u32 old, n",
        ] {
            refused("gfx942", &kernel(count, "", body), "has no value on the first pass");
            sound("gfx942", &kernel(count, "v_mov_b32 sum, 0 / v_mov_b32 old, 0", body));
        }
        let later =
            "s_cmp_eq_u32 n, workgroup_id_x / s_cbranch_scc1 2f / v_add_f32 sum, sum, old / 2: v_cvt_f32_u32 old, n";
        sound("gfx942", &kernel(count, "v_mov_b32 sum, 0", later));
    }
}

#[test]
fn masks_of_the_other_wave_size() {
    let in_32 = "v_cmp_gt_u32 vcc_lo, 8, v0";
    for code in [
        "s_and_saveexec_b64 s[4:5], vcc",
        "s_and_saveexec_b32 s4, vcc_lo / s_or_b64 exec, exec, s[4:5]",
        "s_bcnt1_i32_b64 s4, vcc",
        "s_cls_i32_i64 s4, vcc",
        "s_and_b64 s[4:5], vcc, exec",
    ] {
        refused("gfx1201", &block("", &format!("{in_32} / {code}")), "write `wavefront_size=64`");
    }
    sound("gfx1201", &block("", &format!("{in_32} / s_mov_b32 vcc_hi, 0 / s_bcnt1_i32_b64 s4, vcc")));

    let in_64 = "v_cmp_gt_u32 vcc, 8, v0 / v_cmp_lt_u32 s[4:5], 2, v0";
    for code in [
        "s_and_b32 vcc_lo, vcc_lo, s4 / v_cndmask_b32 v1, 0, v0, vcc",
        "s_mov_b32 s6, exec_lo / s_mov_b64 exec, s[6:7]",
        "s_and_saveexec_b64 s[6:7], vcc / s_or_b32 exec_lo, exec_lo, s6",
    ] {
        let code = format!("{in_64} / {code}");
        refused("gfx1100", &block("wavefront_size=64", &code), "write `wavefront_size=32`");
        refused("gfx942", &block("", &code), "hint: use 64-bit masks");
    }
    let by_halves = "s_and_b32 vcc_hi, vcc_hi, s5 / s_and_b32 vcc_lo, vcc_lo, s4 / v_cndmask_b32 v1, 0, v0, vcc";
    sound("gfx942", &block("", &format!("{in_64} / {by_halves}")));
}

#[test]
fn hints_work_in_a_block() {
    refused("gfx1100", &block("wavefront_size=32", "v_cmp_gt_u32 vcc, 8, v0"), "`wavefront_size=64` selects");
    refused("gfx1100", &block("", ".amdhsa_wavefront_size32 0"), "write `wavefront_size=64`");
}

#[test]
fn callees_count_as_the_block_does() {
    let caller = |keys| block(keys, ".lds a, 4 / v_mov_b32 v0, 0 / ds_read_b32 v1, v0 / s_call_b64 s[30:31], f");
    let hasty = function("v_add_u32 v0, v1, v1");
    for [first, second] in [[0, 1], [1, 0]] {
        let source = |keys, callee: &str| {
            let parts = [caller(keys), callee.to_owned()];
            format!("{}{}", parts[first], parts[second])
        };
        assert!(rules_in_object(&sound("gfx942", &source("", &hasty))).is_empty());
        refused("gfx942", &source("waits=manual", &hasty), "[call-wait]");
        refused("gfx942", &source("", &function("s_waitcnt 0 / s_mov_b32 ttmp0, 0")), "s_mov_b32 ttmp0, 0\n");
    }
    let storing = function("s_waitcnt 0 / ds_write_b32 v0, v0 / s_waitcnt 0");
    refused("gfx942", &(block("", "s_call_b64 s[30:31], f") + &storing), "is given no LDS");
    sound("gfx942", &(block("lds=dynamic", "s_call_b64 s[30:31], f") + &storing));
    // Nothing is said of a function that no block calls.
    sound("gfx942", &(block("", "") + &hasty));
}
