//! Padding that only the newest compiler or a manual asks for: it is missed, inserted, and never called needless.

use crate::editing::{padded, without_needless};
use crate::{findings, strict};
use gcn_toolchain::CheckOptions;

enum Report {
    Default(&'static str),
    Strict(&'static str),
    /// It is inserted as a precaution.
    Never,
}

fn rules_found(lines: &[String], target: &str, options: &CheckOptions) -> Vec<String> {
    findings(&lines.join("\n"), target, options).into_iter().filter_map(|it| Some(it.rule?.to_string())).collect()
}

/// `/` separates lines, and `+` marks the padding.
#[track_caller]
fn assert_needs(targets: &str, report: Report, code: &str) {
    let lines = || code.split('/').map(str::trim);
    let bare: Vec<_> = lines().filter(|line| !line.starts_with('+')).map(str::to_owned).collect();
    let whole: Vec<_> = lines().map(|line| line.trim_start_matches('+').to_owned()).collect();
    let (by_default, strictly) = match report {
        Report::Default(rule) => (vec![rule], vec![rule]),
        Report::Strict(rule) => (vec![], vec![rule]),
        Report::Never => (vec![], vec![]),
    };
    for target in targets.split(' ') {
        assert_eq!(padded(&bare, target, None), whole, "{target}");
        assert_eq!(rules_found(&bare, target, &CheckOptions::default()), by_default, "{target}");
        assert_eq!(rules_found(&bare, target, &strict()), strictly, "{target}");
        assert_eq!(rules_found(&whole, target, &strict()), [""; 0], "{target}");
        assert_eq!(without_needless(&whole, target), whole, "{target}");
    }
}

#[track_caller]
fn assert_needs_nothing(targets: &str, code: &str) {
    assert_needs(targets, Report::Never, code);
}

#[test]
fn a_wide_store_with_a_scalar_offset_reads_its_data_late() {
    let store = "buffer_store_dwordx4 v[4:7], v0, s[0:3], s4 offen";
    let code = format!("{store} / +s_nop 0 / v_pk_add_f32 v[6:7], v[2:3], v[2:3]");
    assert_needs("gfx942 gfx950 gfx9-4-generic", Report::Default("store-data-overwrite"), &code);
    assert_needs_nothing("gfx90a", &format!("{store} / v_pk_add_f32 v[6:7], v[2:3], v[2:3]"));
}

#[test]
fn a_load_of_one_half_disturbs_a_write_of_the_other() {
    let code = |wait| format!("global_load_d16_b16 v1, v0, s[0:1] / +{wait} / v_add_f16 v1.h, v2.l, v2.h");
    assert_needs("gfx1100 gfx1150", Report::Default("missing-wait"), &code("s_waitcnt vmcnt(0)"));
    assert_needs("gfx1201", Report::Default("missing-wait"), &code("s_wait_loadcnt 0"));
}

#[test]
fn a_barrier_answers_in_scc_later() {
    let code = "s_barrier_signal_isfirst -1 / +s_wait_kmcnt 0 / s_cselect_b32 s0, 4, 8";
    assert_needs("gfx1201 gfx1250", Report::Default("missing-wait"), code);
}

#[test]
fn banks_are_not_selected_right_after_a_write_of_mode() {
    let code = "s_setreg_imm32_b32 hwreg(1, 0, 4), 0 / +s_nop 0 / s_set_vgpr_msb 0x40";
    let padding = "+v_nop / +v_nop";
    assert_needs("gfx1250", Report::Default("setreg-mode"), &format!("v_mov_b32 v0, 0 / {padding} / {code}"));
}

#[test]
fn dual_and_transcendental_instructions_keep_away_from_wmma() {
    let wmma = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7] / +v_nop / +v_nop / +v_nop / +v_nop";
    let dual = "v_dual_mov_b32 v30, 0 :: v_dual_mov_b32 v9, 0";
    assert_needs("gfx1250", Report::Default("wmma-overwrite"), &format!("{wmma} / {dual}"));
    assert_needs("gfx1250", Report::Default("wmma-result-read"), &format!("{wmma} / v_log_f32 v30, v2"));
}

#[test]
fn an_atomic_waits_for_what_could_be_replayed() {
    let code = "global_load_b32 v1, v0, s[0:1] / +s_wait_xcnt 0 / global_atomic_or_b32 v2, v3, s[2:3]";
    assert_needs("gfx1250", Report::Strict("xnack-wait"), code);
    let replay = "s_setreg_imm32_b32 hwreg(1, 25, 1), 1";
    assert_needs("gfx1250", Report::Default("xnack-wait"), &format!("{replay} / {code}"));
}

#[test]
fn a_branch_and_a_write_of_a_hardware_register_await_translations() {
    for drain in ["s_cbranch_scc0 on / on:", "s_setreg_b32 hwreg(4, 0, 1), s4"] {
        assert_needs_nothing("gfx1250", &format!("global_load_b32 v1, v0, s[0:1] / {drain} / v_mov_b32 v0, 0"));
    }
}

#[test]
fn the_tensor_unit_takes_fewer_operations_than_its_counter() {
    let code = "tensor_load_to_lds s[0:3], s[4:11] / +s_wait_tensorcnt 10 / tensor_load_to_lds s[12:15], s[4:11]";
    assert_needs("gfx1250:xnack-", Report::Default("tensor-depth"), code);
}

#[test]
fn a_flat_load_may_come_from_lds_before_gfx9_too() {
    let code = "flat_load_dword v2, v[0:1] / s_waitcnt vmcnt(0) / +s_waitcnt lgkmcnt(0) / v_not_b32 v3, v2";
    assert_needs("gfx700 gfx803", Report::Strict("flat-wait"), code);
}

#[test]
fn the_generic_target_has_the_distances_of_its_slowest_member() {
    let code = |nop| format!("v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], 0 / +{nop} / v_not_b32 v8, v0");
    assert_needs("gfx942", Report::Default("mfma-result-read"), &code("s_nop 6"));
    assert_needs("gfx950 gfx9-4-generic", Report::Default("mfma-result-read"), &code("s_nop 7"));
}

#[test]
fn setvskip_writes_mode() {
    let code = "s_setvskip s0, 0 / +s_nop 1 / s_getreg_b32 s1, hwreg(HW_REG_MODE)";
    assert_needs("gfx900", Report::Default("setreg-getreg"), code);
}

#[test]
fn scalar_stores_are_written_back_before_the_end() {
    let code = "s_store_dword s4, s[0:1], 8 / +s_dcache_wb / s_endpgm";
    assert_needs("gfx900:xnack-", Report::Default("scalar-store-write-back"), code);
}

#[test]
fn a_dual_instruction_waits_for_dpp_where_its_sources_have_one_parity() {
    let code = |wait, other| {
        format!("v_mov_b32_dpp v2, v0 row_shl:2 / {wait} v_dual_mov_b32 v8, v2 :: v_dual_mov_b32 v9, {other}")
    };
    assert_needs("gfx1100", Report::Strict("dual-source-parity"), &code("+s_waitcnt_depctr depctr_va_vdst(0) /", "v4"));
    assert_needs_nothing("gfx1100", &code("", "v5"));
}

#[test]
fn a_copy_waits_for_its_address_in_expert_mode() {
    let code = "s_setreg_imm32_b32 hwreg(26, 0, 2), 2 / v_add_nc_u32 v1, 64, v1 / +s_wait_alu depctr_va_vdst(0) / \
        global_load_async_to_lds_b128 v0, v1, s[0:1]";
    assert_needs("gfx1250", Report::Default("expert-wait"), code);
}

#[test]
fn a_conversion_to_the_lowest_byte_is_no_partial_write() {
    let convert = "v_cvt_scalef32_pk_fp4_f32 v0, v1, v2, v3";
    assert_needs_nothing("gfx950", &format!("{convert} / v_not_b32 v4, v0"));
    let high = format!("{convert} op_sel:[0,0,1,0] / +s_nop 0 / v_not_b32 v4, v0");
    assert_needs("gfx950", Report::Default("partial-write-use"), &high);
}

/// The object of a block with no code of its own but `code`, as a listing.
fn block(target: &str, code: &str) -> String {
    let source = format!(".gcn_kernel k\n{code}\ns_endpgm\n.end_gcn_kernel\n");
    let mut options = crate::options(target);
    options.listing = Some(gcn_toolchain::Listing::Expanded);
    let assembly = gcn_toolchain::Assembly::new(&source, &options, &mut gcn_toolchain::IncludeFolders::new(["."]));
    String::from_utf8(assembly.listing).unwrap()
}

#[test]
fn a_block_for_gfx1250_starts_with_the_prologue_once() {
    let listing = block("gfx1250", "v_mov_b32 v1, 0");
    let (prologue, code) = (listing.find("global_prefetch_b8").unwrap(), listing.find("v_mov_b32").unwrap());
    assert!(prologue < code, "{listing}");
    assert_eq!(listing.matches("global_prefetch_b8").count(), 1, "{listing}");
    assert!(!block("gfx1201", "v_mov_b32 v1, 0").contains("global_prefetch_b8"));
}

#[test]
fn a_shader_for_gfx11_5_yields_after_its_exports() {
    let lines = ["v_mov_b32 v0, 0", "exp mrt0 v0, v0, v0, v0", "s_mov_b32 s0, 0", "s_endpgm"].map(String::from);
    let priorities = |target| Vec::from_iter(padded(&lines, target, None).into_iter().filter(|it| it.contains("prio")));
    assert_eq!(priorities("gfx1150"), ["s_setprio 2", "s_setprio 0", "s_setprio 2"]);
    assert_eq!(priorities("gfx1100"), [""; 0]);
}

#[test]
fn a_full_counter_is_not_relied_on() {
    let later = "ds_write_b32 v0, v2 / ".repeat(20);
    assert_needs(
        "gfx900",
        Report::Never,
        &format!("ds_read_b32 v1, v0 / {later} +s_waitcnt lgkmcnt(14) / v_not_b32 v3, v1"),
    );
}

#[test]
fn no_count_relies_on_an_operation_on_the_cache() {
    let lines = ["global_load_dword v1, v0, s[0:1]", "buffer_inv sc1", "v_not_b32 v2, v1"].map(String::from);
    assert_eq!(padded(&lines, "gfx942", None)[2], "s_waitcnt vmcnt(0)");
}
