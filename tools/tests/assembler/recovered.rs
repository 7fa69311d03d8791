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
fn deny_makes_an_error_of_what_the_assembler_finds_in_source_of_the_first_release() {
    let source = format!(
        "; Recovered by gcn-objdump.\n.amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n{}",
        kernel("s_nop 0", ".amdhsa_group_segment_fixed_size 100000")
    );
    assert_contains(&expanded(&source).1, "warning: the kernel asks for");
    assert_contains(&errors_of("--deny hardware-limit", &source), "error: the kernel asks for");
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
fn a_new_cause_or_a_shorter_distance_on_a_line_with_a_finding_is_an_error() {
    let code = "v_mov_b32 v2, 0\nv_mov_b32 v3, 0\nds_read_b32 v5, v2\ns_nop 3\nglobal_load_dword v1, v[2:3], off\n\
                s_waitcnt vmcnt(0)\nv_add_u32 v4, v1, v5";
    let source = sealed("gfx900:xnack-", &kernel(code, ".amdhsa_group_segment_fixed_size 4"));
    object_of("", &source.replace("s_nop 3", "s_nop 5"));
    assert_contains(&errors_of("", &source.replace("s_nop 3", "s_nop 0")), "the original has this too, but 7");
    assert_contains(&errors_of("", &source.replace("s_waitcnt vmcnt(0)\n", "")), "has another cause");
}

const PRELOADING: &str = ".amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_user_sgpr_kernarg_preload_length 1\n\
                          .amdhsa_kernarg_size 8\n.amdhsa_accum_offset 4";

#[test]
fn code_in_front_of_the_body_stays_as_it_is() {
    let preloading = "s_load_dword s2, s[0:1], 0\ns_waitcnt 0\ns_branch 1f\n.p2align 8\n1:\nv_mov_b32 v1, s2";
    let prologue = "s_mov_b64 s[64:65], 0\nv_nop\nglobal_prefetch_b8 v0, s[64:65] scope:SCOPE_SE\nv_mov_b32 v1, 0";
    let older = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1\nv_mov_b32 v1, 0";
    for (target, code, fields) in
        [("gfx942", preloading, PRELOADING), ("gfx1250", prologue, ""), ("gfx1250", older, "")]
    {
        let source = sealed(target, &kernel(&format!("\n{code}"), fields));
        for count in [1, 70] {
            let added = "s_setprio 1\n".repeat(count);
            let at_entry = source.replacen("\nk:", &format!("\nk:\n{added}"), 1);
            assert_contains(&errors_of("", &at_entry), "the body of `k` starts here");
            let in_body = source.replace("v_mov_b32 v1", &format!("{added}v_mov_b32 v1"));
            object_of("", &in_body);
            object_of("--insert-waits", &in_body);
        }
    }
}

#[test]
fn a_call_through_a_pointer_counts_every_function() {
    let code = "s_load_dwordx2 s[4:5], s[0:1], 0\ns_waitcnt 0\ns_swappc_b64 s[30:31], s[4:5]";
    let fields = ".amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_next_free_sgpr 32";
    let callee = ".text\n.type f, @function\nf: s_waitcnt 0\nv_mov_b32 v1, 0\ns_setpc_b64 s[30:31]\n";
    let source = sealed("gfx900", &(kernel(code, fields) + "\n" + callee));
    assert_contains(&expanded(&source.replace("v_mov_b32 v1", "v_mov_b32 v100")).0, ".amdhsa_next_free_vgpr 101");
}

#[test]
fn an_input_that_the_code_reads_cannot_move() {
    let fields =
        ".amdhsa_user_sgpr_dispatch_ptr 0\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_user_sgpr_dispatch_id 0";
    let source = sealed("gfx900", &kernel("s_load_dword s6, s[0:1], 0\ns_waitcnt 0", fields));
    let moved = source.replace("dispatch_ptr 0", "dispatch_ptr 1");
    assert_contains(&errors_of("", &moved), "reads `kernarg_ptr` from s[0:1], but it is now in s[2:3]");
    assert_contains(&errors_of("", &source.replace("segment_ptr 1", "segment_ptr 0")), "it is no longer there");
    object_of("", &moved.replace("s[0:1]", "s[2:3]").replace("id_x=s2", "id_x=s4"));
    object_of("", &source.replace("dispatch_id 0", "dispatch_id 1"));
}

#[test]
fn scratch_that_is_added_is_set_up_and_the_inputs_stay() {
    let with_scratch = |target: &str, fields: &str| {
        let fields = format!("{fields}\n.amdhsa_private_segment_fixed_size 0");
        let source = sealed(target, &kernel("v_mov_b32 v1, s0\ns_nop 7", &fields));
        source
            .replace("fixed_size 0", "fixed_size 8")
            .replace("s_nop 7", "v_mov_b32 v2, 0\nscratch_store_dword v2, v1, off")
    };
    assert_contains(&expanded(&with_scratch("gfx942", ".amdhsa_accum_offset 4")).0, ".amdhsa_enable_private_segment 1");
    let text = expanded(&with_scratch("gfx900", "")).0;
    let entry: Vec<_> = text.lines().filter_map(|line| Some(line.split_once("; inserted")?.0.trim())).collect();
    assert_eq!(entry, ["s_add_u32 flat_scratch_lo, s0, s3", "s_addc_u32 flat_scratch_hi, s1, 0", "s_mov_b32 s0, s2"]);
    for field in [".amdhsa_user_sgpr_flat_scratch_init 1", "_wavefront_offset 1", ".amdhsa_reserve_flat_scratch 1"] {
        assert_contains(&text, field);
    }
    assert_contains(&errors_of("", &with_scratch("gfx90a", PRELOADING)), "cannot be added at its entry");
}

fn with_metadata(code: &str, fields: &str, keys: &str) -> String {
    format!(
        "{}\n.amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n  - {{.name: k, .symbol: k.kd, .kernarg_segment_size: 0, \
         .kernarg_segment_align: 4, .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64, \
         .sgpr_count: 8, {keys}}}\n.end_amdgpu_metadata\n",
        kernel(code, fields)
    )
}

#[test]
fn an_edit_is_held_to_the_rules_of_a_block() {
    let keys = ".vgpr_count: 4, .max_flat_workgroup_size: 1024";
    let source = sealed("gfx942", &with_metadata("s_nop 7", ".amdhsa_accum_offset 4", keys));
    for (line, rule) in [
        ("v_mov_b32 v130, 0", "[workgroup-fit]"),
        ("ds_write_b32 v0, v0", "[lds-size]"),
        ("v_mul_f32 v1, 4, v0", "[literal-type]"),
    ] {
        assert_contains(&errors_of("", &source.replace("s_nop 7", line)), rule);
    }
    // A launch gives this one its LDS.
    let dynamic = sealed("gfx942", &with_metadata("ds_write_b32 v0, v0\ns_nop 7", ".amdhsa_accum_offset 4", keys));
    object_of("", &dynamic.replace("s_nop 7", "ds_write_b32 v0, v0 offset:64"));
}

#[test]
fn an_edit_adds_no_count_to_the_metadata() {
    let fields = ".amdhsa_accum_offset 256\n.amdhsa_next_free_vgpr 512";
    let keys = ".vgpr_count: 512, .max_flat_workgroup_size: 256";
    let source = sealed("gfx942", &with_metadata("v_accvgpr_write_b32 a99, 0\ns_nop 7", fields, keys));
    assert!(!expanded(&source.replace("s_nop 7", "s_nop 6")).0.contains("agpr_count"));
}

#[test]
fn another_target_is_taken_only_where_the_code_means_the_same() {
    let pointer = "v_mov_b32 v2, 0\nv_mov_b32 v3, 0\n";
    for (from, to, code, message) in [
        ("gfx942", "gfx950", "v_cvt_f32_fp8 v1, v0", Some("8-bit floats have another format")),
        ("gfx942", "gfx950", "v_cvt_f32_f16 v1, v0", None),
        ("gfx90a", "gfx942", "buffer_wbl2", Some("without a scope")),
        ("gfx1100", "gfx1201", "global_atomic_add_u32 v[2:3], v0, off", Some("only within its compute unit")),
        ("gfx1030", "gfx1031", "global_atomic_add v[2:3], v0, off", None),
        ("gfx1100", "gfx1030", "global_load_dword v1, v[2:3], off glc", Some("add `dlc`")),
        (
            "gfx900",
            "gfx1030",
            "global_store_dword v[2:3], v0, off\ns_waitcnt 0\ns_barrier",
            Some("does not count stores"),
        ),
        ("gfx900", "gfx1030", "s_nop 0", Some("`wavefront_size` of 64, which is now 32")),
        ("gfx900", "gfx906", "global_load_short_d16 v2, v[2:3], off", Some("SRAM ECC")),
        ("gfx700", "gfx803", "s_mov_b64 s[2:3], 0\ns_load_dword s4, s[2:3], 1", Some("another unit")),
        ("gfx1030", "gfx1100", "s_nop 0\n.long 0xbf800001", Some("its numbers may be another instruction")),
        ("gfx1201", "gfx1151", "v_mov_b32 v1, ttmp9", Some("only from GFX12 on")),
    ] {
        let offset = if from == "gfx942" || from == "gfx90a" { ".amdhsa_accum_offset 4" } else { "" };
        let wave_size = if code.contains("s_barrier") { "; SIZE" } else { "" };
        let source = sealed(from, &kernel(&format!("{pointer}{code}"), &format!("{offset}\n{wave_size}")));
        let edited = source.replace(from, to).replace("; SIZE", ".amdhsa_wavefront_size32 0");
        let flags = if wave_size.is_empty() { "" } else { "--mattr=+wavefrontsize64" };
        match message {
            Some(message) => assert_contains(&errors_of(flags, &edited), message),
            None => drop(object_of(flags, &edited)),
        }
    }
    let ids = kernel("v_bfe_u32 v1, v0, 10, 10", ".amdhsa_system_vgpr_workitem_id 1\n.amdhsa_accum_offset 4");
    let unpacked = sealed("gfx90a", &ids).replace("gfx90a", "gfx908").replace(".amdhsa_accum_offset 4", "");
    assert_contains(&errors_of("", &unpacked), "reads `workitem_id_y` from v0, but it is now in v1");
}

#[test]
fn a_hint_for_another_processors_ordering_gives_the_scopes() {
    for (processor, line, choice) in [
        ("gfx942", "global_load_dword v1, v[2:3], off glc", "`sc1` for the device"),
        ("gfx942", "buffer_wbinvl1_vol", "`buffer_inv` in its place, which needs a scope"),
        ("gfx1201", "buffer_gl0_inv", "`scope:SCOPE_DEV` for the device"),
        ("gfx1201", "global_atomic_add_u32 v1, v[2:3], v0, off glc", "needs a scope"),
        ("gfx90a", "global_load_dword v1, v[2:3], off sc1", "a load with `glc`"),
    ] {
        assert_contains(&errors_of(&format!("--mcpu={processor}"), line), choice);
    }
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

#[test]
fn a_descriptor_cannot_take_away_what_the_code_was_written_for() {
    let sizes = ".amdhsa_group_segment_fixed_size 64\n.amdhsa_private_segment_fixed_size 32";
    let modes = ".amdhsa_accum_offset 4\n.amdhsa_tg_split 0\n.amdhsa_user_sgpr_kernarg_preload_length 0";
    let cdna = sealed("gfx942", &kernel("s_nop 7", &format!("{sizes}\n{modes}\n.amdhsa_enable_private_segment 1")));
    let fields = ".amdhsa_system_sgpr_workgroup_id_y 1\n.amdhsa_workgroup_processor_mode 0";
    let rdna = sealed("gfx1201", &kernel("s_mov_b32 s0, ttmp7", fields));
    for (source, old, new, name) in [
        (&cdna, "fixed_size 64", "fixed_size 0", "`lds_bytes` of 64"),
        (&cdna, "fixed_size 32", "fixed_size 16", "`scratch_bytes` of 32"),
        (&cdna, "tg_split 0", "tg_split 1", "`tg_split` of 0"),
        (&cdna, "preload_length 0", "preload_length 1", "`preloads` of 0"),
        (&rdna, "workgroup_id_y 1", "workgroup_id_y 0", "`has_workgroup_id_y` of 1"),
        (&rdna, "processor_mode 0", "processor_mode 1", "`wgp_mode` of 0"),
    ] {
        assert_contains(&errors_of("", &source.replace(old, new)), name);
    }
    object_of("", &cdna.replace("fixed_size 64", "fixed_size 128"));
    let without_seal = cdna.replace(".gcn_recovered", ";").replace("fixed_size 64", "fixed_size 0");
    assert_contains(&errors_of("", &without_seal), "`lds_bytes` of 64");
}

const CALL: &str = ".L_pc_0: s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, lit((f-.L_pc_0-4)&0xffffffff)\n\
    s_addc_u32 s5, s5, lit(((f-.L_pc_0-4)>>32)&0xffffffff)\ns_swappc_b64 s[30:31], s[4:5]\n";

/// A kernel that calls `f`, whose `s_nop 7` is there to be replaced.
fn caller() -> String {
    let callee = ".text\n.type f,@function\nf: s_waitcnt 0\ns_nop 7\ns_waitcnt 0\ns_setpc_b64 s[30:31]\n";
    let fields = ".amdhsa_accum_offset 4\n.amdhsa_next_free_sgpr 40";
    sealed("gfx942", &format!("{callee}{}", kernel(&format!("{CALL}s_nop 1"), fields)))
}

#[test]
fn a_callees_first_access_needs_memory() {
    for (line, rule) in [("ds_write_b32 v0, v0", "[lds-size]"), ("scratch_store_dword off, v0, s32", "[scratch-size]")]
    {
        assert_contains(&errors_of("", &caller().replace("s_nop 7", line)), rule);
    }
}

#[test]
fn a_sum_counts_from_its_own_read_of_the_program_counter() {
    object_of("", &caller().replace("s_nop 1", &CALL.replace("_pc_0", "_pc_1")));
    assert_contains(&errors_of("", &caller().replace("s_nop 1", &CALL.replace(".L_pc_0:", ""))), "a label of its own");
    assert_contains(&errors_of("", &caller().replace(".L_pc_0:", ".L_pc_0: s_nop 0\n")), "in front of that label");
}

#[test]
fn new_code_behind_a_pointer_must_be_a_function() {
    let source = format!("{}\n.text\nh: s_waitcnt 0\ns_setpc_b64 s[30:31]\n.data\n.quad h\n", caller());
    assert_contains(&errors_of("", &source), "add `.type h, @function`");
    object_of("", &format!("{source}.type h, @function"));
}

#[test]
fn the_waves_offset_is_added_once_and_before_any_access() {
    const ACCESS: &str = "buffer_store_dword v0, off, s[0:3], 0";
    let with_scratch = |code: &str, offset_is_on: u8| {
        let fields = ".amdhsa_user_sgpr_private_segment_buffer 1\n.amdhsa_private_segment_fixed_size 0\n\
            .amdhsa_system_sgpr_private_segment_wavefront_offset 0";
        let source = sealed("gfx900", &kernel(&format!("s_nop 1\n{code}s_nop 7"), fields));
        source.replace("fixed_size 0", "fixed_size 8").replace("_offset 0", &format!("_offset {offset_is_on}"))
    };
    // Compilers add it in a kernel that calls, even with no scratch.
    let own_sum = "s_add_u32 s0, s0, s5\ns_addc_u32 s1, s1, 0\n";
    for (code, offset_is_on) in [("", 0), ("", 1), (own_sum, 0), (own_sum, 1)] {
        let text = expanded(&with_scratch(code, offset_is_on).replace("s_nop 7", ACCESS)).0;
        assert_eq!(text.matches("s_add_u32 s0, s0, s5").count(), 1, "{text}");
        assert_contains(&text, "_wavefront_offset 1");
    }
    assert_contains(&errors_of("", &with_scratch(own_sum, 0).replace("s_nop 1", ACCESS)), "before it has set that up");
    assert_contains(&errors_of("", &with_scratch("", 0).replace("s_nop 7", "s_cbranch_execz k")), "at its entry");
}

#[test]
fn padding_goes_to_another_generation_and_a_dual_instruction_takes_floats() {
    let source = sealed("gfx1100", &kernel("s_nop 7\ns_endpgm\n.fill 8, 4, 0xbf9f0000", ""));
    object_of("", &source.replace("gfx1100", "gfx1201"));
    for line in ["v_dual_mul_f32 v1, 3, v0 :: v_dual_mov_b32 v2, 3", "v_dual_mov_b32 v2, 3 :: v_dual_mul_f32 v1, 3, v0"]
    {
        assert_contains(&errors_of("", &source.replace("s_nop 7", line)), "write `3.0`");
    }
    object_of("", &source.replace("s_nop 7", "v_dual_mul_f32 v1, 2.0, v0 :: v_dual_mov_b32 v2, 3"));
}

#[test]
fn a_copied_kernel_needs_a_name_of_its_own() {
    let source = with_metadata("s_nop 7", ".amdhsa_accum_offset 4", ".vgpr_count: 4, .max_flat_workgroup_size: 64");
    let source = sealed("gfx942", &source);
    let entry = source.lines().find(|line| line.contains(".name: k")).unwrap();
    assert_contains(&errors_of("", &source.replace(entry, &format!("{entry}\n{entry}"))), "two kernels named `k`");
}
