//! Accesses to LDS that stay in flight across barriers, by their bounds or by the names of their buffers.

use crate::{findings, options, races, strict, target};
use gcn_flow::{Program, Reader};
use gcn_object::Object;
use gcn_toolchain::CheckOptions;

/// Four waves. Each has `slice` and `own` at its quarter of a buffer of 1024 bytes, and `other` at another wave's.
/// `hidden` is an offset that comes from memory. `/` separates lines.
pub fn kernel(target: &str, waits: &str, code: &str) -> String {
    let load = if target == "gfx1250" { "s_load_b32" } else { "s_load_dword" };
    let head = format!(
        ".gcn_kernel k, workgroup_size=256{waits} / .arg data, global / .input kernarg_ptr, workitem_id_x / \
        .lds all, 8192 / .sgpr base:2 / .sgpr slice, hidden, count, stage, place / .vgpr own, other, x, y, at / \
        {load} hidden, kernarg_ptr, 0 / s_mov_b64 base, 0 / v_mov_b32 y, 0 / v_lshlrev_b32 own, 2, workitem_id_x / \
        v_xor_b32 other, 512, own / v_and_b32 at, 0x300, own / s_nop 1 / v_readfirstlane_b32 slice, at / s_nop 4 / \
        s_waitcnt lgkmcnt(0)"
    );
    let head = if target == "gfx1250" { head.replace("s_waitcnt lgkmcnt(0)", "s_wait_kmcnt 0") } else { head };
    format!("{head} / {code} / s_endpgm / .end_gcn_kernel\n").replace(" / ", "\n")
}

/// The instructions of a kernel with its waits inserted, each with its offset.
#[track_caller]
pub fn inserted(name: &str, code: &str) -> Vec<(u64, String)> {
    let source = kernel(name, "", code);
    let found = findings(&source, name, &strict());
    assert!(
        found.iter().all(|it| !matches!(it.rule.as_deref(), Some("lds-race" | "lds-copy-wait"))),
        "{source}\n{found:?}"
    );
    let bytes = gcn_toolchain::assemble(&source, &options(name)).unwrap().bytes;
    let program = Program::new(Object::parse(&bytes).unwrap(), Some(target(name)), false);
    let functions = program.functions();
    let body = Reader::new(&program, &functions).rough_body(&functions[0]);
    (0..body.len()).map(|index| (body.address(index).offset, body.placed(index).text().unwrap_or_default())).collect()
}

/// What each barrier has in front of it: the counts on LDS and copies, or `-`.
#[track_caller]
fn at_barriers(target: &str, code: &str) -> String {
    let lines: Vec<_> = inserted(target, code).into_iter().map(|(_, text)| text).collect();
    let mut all = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if line == "s_barrier" || line.starts_with("s_barrier_signal") {
            let wait = lines[index - 1].strip_prefix("s_waitcnt ").or(lines[index - 1].strip_prefix("s_wait_"));
            all.push(wait.unwrap_or("-"));
        }
    }
    all.join(", ")
}

fn copy(offset: u32) -> String {
    format!("s_add_u32 m0, slice, {offset} / global_load_lds_dword own, base")
}

fn read(offset: u32) -> String {
    format!("ds_read_b32 x, other offset:{offset} / v_add_f32 y, y, x")
}

fn looped(code: &str) -> String {
    format!("s_mov_b32 count, hidden / 1: / {code} / s_sub_u32 count, count, 1 / s_cbranch_scc0 1b")
}

/// An unrolled loop that keeps all buffers but one in flight.
fn rotation(buffers: u32, copy: impl Fn(u32) -> String, barrier: &str) -> String {
    let place = |stage: u32| stage % buffers * 1024;
    let first: Vec<_> = (0..buffers - 1).map(|stage| copy(place(stage))).collect();
    let turn = |i| format!("{} / {barrier} / {} / {barrier}", copy(place(i + buffers - 1)), read(place(i)));
    let turns: Vec<_> = (0..buffers).map(turn).collect();
    format!("{} / {}", first.join(" / "), looped(&turns.join(" / ")))
}

#[test]
fn buffers_in_rotation_get_the_count_that_suffices() {
    for target in ["gfx942", "gfx950"] {
        assert_eq!(at_barriers(target, &rotation(2, copy, "s_barrier")), ["vmcnt(1), -"; 2].join(", "));
        assert_eq!(at_barriers(target, &rotation(3, copy, "s_barrier")), ["vmcnt(2), -"; 3].join(", "));
    }
    let buffer_load = |offset| format!("s_add_u32 m0, slice, {offset} / buffer_load_dword own, ttmp[0:3], 0 offen lds");
    assert_eq!(at_barriers("gfx942", &rotation(3, buffer_load, "s_barrier")), ["vmcnt(2), -"; 3].join(", "));
    let unawaited = |offset| format!("v_add_nc_u32 at, {offset}, own / global_load_async_to_lds_b32 at, own, base");
    let split = rotation(3, unawaited, "s_barrier_signal -1 / s_barrier_wait -1");
    assert_eq!(at_barriers("gfx1250", &split), ["asynccnt 0x2, -"; 3].join(", "));
}

#[test]
fn plain_accesses_wait_at_the_barrier_that_guards_their_buffer() {
    let writes = "ds_write_b32 own, y / ds_write_b32 own, y offset:1024";
    let code = format!("{writes} / s_barrier / ds_read_b32 x, other / s_barrier / s_barrier / {}", read(1024));
    assert_eq!(at_barriers("gfx942", &code), "lgkmcnt(1), -, lgkmcnt(1)");
    let overwritten = "ds_read_b32 x, other / s_barrier / s_barrier / ds_write_b32 own, y";
    assert_eq!(at_barriers("gfx942", overwritten), "-, lgkmcnt(0)");
    let atomics = "ds_add_u32 own, y / s_barrier / ds_add_rtn_u32 x, other, y";
    assert_eq!(at_barriers("gfx942", atomics), "lgkmcnt(0)");
}

#[test]
fn a_wave_waits_for_its_own_copy_alone() {
    let lines = inserted("gfx950", &format!("{} / {} / ds_read_b32 x, own", copy(0), copy(1024)));
    let read = lines.iter().position(|(_, text)| text.starts_with("ds_read")).unwrap();
    assert_eq!(lines[read - 1].1, "s_waitcnt vmcnt(1)");
}

#[test]
fn what_is_not_known_after_a_barrier_takes_the_full_wait() {
    let counts = ".amdhsa_next_free_vgpr 16 / .amdhsa_next_free_sgpr 16";
    let before = |after: &str| at_barriers("gfx942", &format!("{counts} / {} / s_barrier / {after}", copy(0)));
    assert_eq!(before(&read(1024)), "-");
    for after in [
        "v_add_u32 at, hidden, own / ds_read_b32 x, at offset:1024",
        "v_add_u32 at, 0x10000, own / ds_read_b32 x, at ; gcn-check: allow(lds-size)",
        ".vgpr pointer:2 / flat_load_dword x, pointer ; gcn-check: allow(no-value)",
        "s_movk_i32 m0, 4096 / ds_append x",
        ".long 0xffffffff",
        "s_swappc_b64 base, kernarg_ptr",
        "s_setpc_b64 kernarg_ptr",
    ] {
        assert_eq!(before(after), "vmcnt(0)", "{after}");
    }
}

#[test]
fn waves_that_may_meet_at_different_barriers_take_the_full_wait() {
    let roles = |test: &str| {
        let producer = format!("{} / s_barrier / s_branch 3f", copy(0));
        at_barriers("gfx942", &format!("{test} / s_cbranch_scc1 2f / {producer} / 2: / s_barrier / {} / 3:", read(0)))
    };
    assert_eq!(roles("s_cmp_eq_u32 hidden, 0"), "-, -");
    assert_eq!(roles("s_cmp_eq_u32 slice, 0"), "vmcnt(0), -");
    let by_flag = "s_mov_b32 place, hidden / s_cmp_eq_u32 slice, 0 / s_cbranch_scc1 4f / s_add_u32 place, place, 1 / \
        4: / s_cmp_eq_u32 place, 0";
    assert_eq!(roles(by_flag), "vmcnt(0), -");
}

#[test]
fn all_waves_have_the_same_program_counter() {
    let barrier = "s_barrier_signal -1 / s_barrier_wait -1";
    let roles = |test: &str| {
        let producer = format!("ds_store_b32 own, y / {barrier} / s_branch 3f");
        let code = format!("{test} / s_cbranch_scc1 2f / {producer} / 2: / {barrier} / ds_load_b32 x, other / 3:");
        at_barriers("gfx1250", &code)
    };
    assert_eq!(roles("s_get_pc_i64 base / s_cmp_eq_u64 base, 0"), "-, -");
    assert_eq!(roles("s_get_shader_cycles_u64 base / s_cmp_eq_u64 base, 0"), "dscnt 0x0, -");
}

/// A rolled loop over three stages at an offset that is not known. `wait` goes in front of its barrier.
fn rolled(wait: &str) -> String {
    let copy = |stage: &str| {
        format!(
            "s_add_u32 m0, place, slice / s_nop 0 / global_load_lds_dword own, base ; gcn-check: buffer(tile[{stage}])"
        )
    };
    let turn = format!(
        "{wait} / s_barrier / {} / v_add_u32 at, stage, other / ds_read_b32 x, at ; gcn-check: buffer(tile[i]) / \
        s_waitcnt lgkmcnt(0) / s_mov_b32 place, stage / s_add_u32 stage, stage, 1024 / s_cmp_eq_u32 stage, 3072 / \
        s_cselect_b32 stage, 0, stage ; gcn-check: rotate(tile, 3)",
        copy("i+2")
    );
    let (first, second) = (copy("i"), copy("i + 1"));
    let start = format!("s_mov_b32 place, 0 / {first} / s_movk_i32 place, 1024 / {second} / s_movk_i32 place, 2048");
    format!("{start} / s_mov_b32 stage, 0 / {}", looped(&turn))
}

/// By default, with the waits as they are written.
fn messages(code: &str) -> Vec<String> {
    let mut options = options("gfx950");
    options.check = Some(CheckOptions::default());
    let result = gcn_toolchain::assemble(kernel("gfx950", ", waits=manual", code), &options);
    let found = result.map_or_else(|error| error.diagnostics, |object| object.warnings);
    found.into_iter().map(|it| it.message).collect()
}

#[test]
fn named_stages_give_a_rolled_loop_its_count_and_check_it() {
    assert_eq!(at_barriers("gfx950", &rolled("s_nop 0")), "vmcnt(1)");
    assert_eq!(at_barriers("gfx950", &rolled("s_nop 0").replace("gcn-check", "")), "vmcnt(0)");
    assert_eq!(messages(&rolled("s_waitcnt vmcnt(1)")), [""; 0]);
    let weak = messages(&rolled("s_waitcnt vmcnt(2)"));
    assert!(weak.len() == 1 && weak[0].starts_with("a load to LDS may be in flight at the barrier"), "{weak:?}");
}

#[test]
fn names_keep_buffers_apart_unless_their_bounds_overlap() {
    let macros = ".macro fill to / s_add_u32 m0, slice, \\to / s_nop 0 / global_load_lds_dword own, base / .endm";
    let code = |a: &str, b: &str, wait: &str| {
        format!(
            "{macros} / fill {a} ; gcn-check: buffer(a) / fill {b} ; gcn-check: buffer(b) / {wait} / s_barrier / \
            ds_read_b32 x, other ; gcn-check: buffer(a) / s_waitcnt vmcnt(0) lgkmcnt(0) / s_barrier / \
            v_add_u32 at, {b}, other / ds_read_b32 x, at ; gcn-check: buffer(b)"
        )
    };
    assert!(at_barriers("gfx950", &code("0", "hidden", "s_nop 0")).starts_with("vmcnt(1)"));
    assert_eq!(messages(&code("0", "hidden", "s_waitcnt vmcnt(1)")), [""; 0]);
    assert_eq!(messages(&code("hidden", "4096", "s_waitcnt vmcnt(2)")).len(), 1);
    assert_eq!(messages(&code("0", "512", "s_waitcnt vmcnt(0)")), ["by their addresses, buffers `b` and `a` overlap"]);
}

#[test]
fn a_doubtful_comment_is_refused() {
    let sound = rolled("s_waitcnt vmcnt(1)");
    for (right, wrong, message) in [
        ("tile[i+2]", "tlie[i+2]", "no other line of this function names buffer `tlie`"),
        ("x, at ; gcn-check: buffer(tile[i])", "x, at", "nothing in this function reads buffer `tile`"),
        ("tile[i+2]", "tile[j]", "this comment does not name a buffer"),
        ("tile[i+2])", "tile[i+2]) buffer(tile[i])", "this comment says more than one thing"),
        ("tile[i+2])", "tile[i+2]) ; gcn-check: buffer(tile[i])", "this line names a buffer already"),
        ("tile[i+2])", "tile[i+2]", "this comment does not name a buffer"),
        ("buffer(tile[i+2])", "bufer(tile[i+2])", "the checker has no comment `bufer`"),
        ("; gcn-check: rotate(tile, 3)", "", "buffer `tile` has stages, but nothing in this function rotates it"),
        ("rotate(tile, 3)", "rotate(tiles, 3)", "no access in this function names a stage of buffer `tiles`"),
        ("rotate(tile, 3)", "rotate(tile, 0)", "this comment does not give a buffer and its number of stages"),
        ("s_barrier", "s_barrier ; gcn-check: rotate(tile, 2)", "buffer `tile` has 3 stages here, and 2 earlier"),
        ("s_barrier", "s_barrier ; gcn-check: buffer(tile)", "its line has no access to LDS"),
        ("s_barrier", "; gcn-check: buffer(tile) / s_barrier", "this comment is not on the line of an instruction"),
        ("1: /", "1: ; gcn-check: rotate(tile, 3) /", "this comment is not on the line of an instruction"),
    ] {
        let found = messages(&sound.replace(right, wrong));
        assert!(found.iter().any(|it| it.ends_with(message)), "{wrong}: {found:?}");
    }
    let left_out = ".if 0 / ds_read_b32 x, at ; gcn-check: buffer(spare) / .endif / s_barrier";
    assert_eq!(messages(&sound.replace("s_barrier", left_out)), [""; 0]);
}

#[test]
fn seeded_kernels_have_no_race_once_waits_are_inserted() {
    let (mut crossings, mut races_without_waits) = (0, 0);
    for seed in 0..400 {
        let target = ["gfx950", "gfx1250"][seed as usize % 2];
        let code = races::seeded(target, seed);
        let mut lines = inserted(target, &code);
        let outcome = races::simulate(target, &lines);
        assert_eq!(outcome.races, 0, "{code}\n{lines:#?}");
        crossings += outcome.crossings;
        for (_, text) in lines.iter_mut().filter(|it| it.1.starts_with("s_wait")) {
            *text = "s_nop 0".into();
        }
        races_without_waits += usize::from(races::simulate(target, &lines).races > 0);
    }
    // Neither waiting for everything nor a blind simulation would pass.
    assert!(crossings > 1000 && races_without_waits > 200, "{crossings} {races_without_waits}");
}

#[test]
fn an_address_is_known_though_its_register_later_takes_the_value_of_every_agpr() {
    let reuse = |number| format!("v_accvgpr_write_b32 a{number}, 0 / v_accvgpr_read_b32 own, a{number}");
    let later = Vec::from_iter((0..256).map(reuse)).join(" / ");
    let code = format!("ds_write_b32 own, y / s_barrier / ds_read_b32 x, other offset:1024 / {later}");
    assert_eq!(at_barriers("gfx950", &code), "-");
}

#[test]
fn a_lane_that_was_masked_off_keeps_its_value_for_a_read_of_one_lane() {
    for read in ["v_readlane_b32 place, at, 11", "v_readfirstlane_b32 place, at"] {
        let code = |mask| {
            format!(
                "v_mov_b32 at, 1000 / {mask} / v_mov_b32 at, 0 / {read} / s_mov_b64 exec, -1 / v_mov_b32 at, place / \
                v_mov_b32 x, 1000 / ds_write_b32 at, y / s_barrier / ds_read_b32 x, x"
            )
        };
        assert_eq!(at_barriers("gfx950", &code("s_nop 0")), "-");
        assert_eq!(at_barriers("gfx950", &code("v_cmpx_gt_u32 vcc, 4, own")), "lgkmcnt(0)");
    }
}

#[test]
fn what_vskip_may_skip_gives_no_value_and_proves_no_load_done() {
    let starts = [
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 0", "-", "s_waitcnt vmcnt(1)"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 1", "lgkmcnt(0)", "s_waitcnt vmcnt(0)"),
        ("s_setvskip hidden, 0", "lgkmcnt(0)", "s_waitcnt vmcnt(0)"),
    ];
    for (start, at_barrier, at_use) in starts {
        let skipping = |line| format!("{start} / {line} / s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 0");
        let address = format!("v_mov_b32 at, 1000 / {} / v_mov_b32 x, 1000", skipping("v_mov_b32 at, 0"));
        let code = format!("{address} / ds_write_b32 at, y / s_barrier / ds_read_b32 x, x");
        assert_eq!(at_barriers("gfx950", &code), at_barrier);
        let second = skipping("global_load_dword at, own, base");
        let lines = inserted("gfx950", &format!("global_load_dword x, own, base / {second} / v_mov_b32 y, x"));
        assert!(lines.iter().any(|(_, text)| text == at_use), "{lines:#?}");
        let loads = "global_load_dword x, own, base / global_load_dword at, own, base / v_mov_b32 y, x";
        let lines = inserted("gfx950", &format!("{start} / v_mov_b32 y, 1 / s_setvskip 0, 0 / {loads}"));
        assert!(lines.iter().any(|(_, text)| text == "s_waitcnt vmcnt(1)"), "{lines:#?}");
    }
}

#[test]
fn flipping_low_bits_leaves_an_address_in_its_range() {
    let code = |offset| {
        format!(
            "v_add_u32 at, 64, own / v_xad_u32 at, at, 4, 0 / ds_write_b32 at, y / s_barrier / \
            ds_read_b32 x, other offset:{offset}"
        )
    };
    assert_eq!(at_barriers("gfx950", &code(1092)), "-");
    assert_eq!(at_barriers("gfx950", &code(1084)), "lgkmcnt(0)");
}
