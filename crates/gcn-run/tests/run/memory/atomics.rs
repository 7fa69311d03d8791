use super::{assert_lanes, assert_outside, kernel, with_buffer};
use crate::harness::Kernel;

/// Runs one lane with `old` at the start of `data` and of LDS, and operands in `v[4:5]` and `v[6:7]`. Gives what is
/// left.
fn update(processor: &str, instruction: &str, [old, first, second]: [u64; 3]) -> u64 {
    let (fetch, keep) = match instruction.starts_with("ds_") {
        true => ("ds_write_b64 v1, v[8:9]", "ds_read_b64 v[8:9], v1"),
        false => ("", "global_load_dwordx2 v[8:9], v1, s[0:1]"),
    };
    let body = format!(
        "s_mov_b32 exec_lo, 1\ns_mov_b32 exec_hi, 0\nglobal_load_dwordx2 v[8:9], v1, s[0:1]
         global_load_dwordx4 v[4:7], v1, s[0:1] offset:8\n{fetch}\n{instruction}\n{keep}"
    );
    let mut kernel = kernel(processor, &body);
    kernel.data = [old, first, second].iter().flat_map(|&number| [number as u32, (number >> 32) as u32]).collect();
    let end = kernel.run();
    u64::from(end.v[8][0]) | u64::from(end.v[9][0]) << 32
}

#[test]
fn integer_operations() {
    let cases = [
        ("gfx900", "ds_sub_u32 v1, v4", [1, 2, 0], 0xffff_ffff),
        ("gfx900", "ds_rsub_u64 v1, v[4:5]", [1, 1 << 32, 0], 0xffff_ffff),
        ("gfx900", "ds_inc_u32 v1, v4", [4, 5, 0], 5),
        ("gfx900", "ds_inc_u32 v1, v4", [5, 5, 0], 0),
        ("gfx900", "ds_dec_u32 v1, v4", [0, 5, 0], 5),
        ("gfx900", "ds_dec_u32 v1, v4", [5, 5, 0], 4),
        ("gfx900", "ds_dec_u32 v1, v4", [9, 5, 0], 5),
        ("gfx900", "ds_min_i32 v1, v4", [1, 0xffff_fffe, 0], 0xffff_fffe),
        ("gfx900", "ds_min_u32 v1, v4", [1, 0xffff_fffe, 0], 1),
        ("gfx900", "ds_max_i64 v1, v[4:5]", [u64::MAX, 1 << 31, 0], 1 << 31),
        ("gfx900", "ds_mskor_b32 v1, v4, v6", [0xff, 0x0f, 0x102], 0x1f2),
        ("gfx900", "ds_wrap_rtn_b32 v10, v1, v4, v6", [3, 4, 10], 13),
        ("gfx900", "ds_condxchg32_rtn_b64 v[10:11], v1, v[4:5]", [1 << 32 | 2, 0x8000_0007_0000_0009, 0], 7 << 32 | 2),
        ("gfx900", "ds_cmpst_b64 v1, v[4:5], v[6:7]", [3, 3, 1 << 40], 1 << 40),
        ("gfx1100", "ds_cmpstore_b32 v1, v4, v6", [3, 8, 3], 8),
        ("gfx1100", "ds_cmpstore_b32 v1, v4, v6", [3, 3, 8], 3),
        ("gfx900", "global_atomic_cmpswap v1, v[4:5], s[0:1]", [3, 3 << 32 | 8, 0], 8),
        ("gfx900", "global_atomic_cmpswap_x2 v1, v[4:7], s[0:1]", [3, 8, 1 << 32 | 3], 3),
        ("gfx900", "global_atomic_add v1, v4, s[0:1]", [0xffff_ffff, 2, 0], 1),
        ("gfx900", "global_atomic_xor_x2 v1, v[4:5], s[0:1]", [3 << 31, 1 << 32, 0], 1 << 31),
        ("gfx1201", "global_atomic_sub_clamp_u32 v1, v4, s[0:1]", [3, 4, 0], 0),
        ("gfx1201", "global_atomic_cond_sub_u32 v1, v4, s[0:1]", [3, 4, 0], 3),
    ];
    for (processor, instruction, operands, expected) in cases {
        assert_eq!(update(processor, instruction, operands), expected, "{instruction} on {operands:x?}");
    }
}

#[test]
fn float_operations() {
    let (one, quiet, signalling) = (0x3f80_0000, 0x7fc0_0001, 0x7f80_0001);
    let cases = [
        ("gfx90a", "global_atomic_add_f32 v1, v4, s[0:1]", [1, 2, 0], 0),
        ("gfx1201", "global_atomic_add_f32 v1, v4, s[0:1]", [1, 2, 0], 3),
        ("gfx1201", "global_atomic_add_f32 v1, v4, s[0:1]", [0x7f80_0000, 0xff80_0000, 0], 0xffc0_0000),
        ("gfx942", "global_atomic_add_f64 v1, v[4:5], s[0:1]", [1f64.to_bits(), 0.5f64.to_bits(), 0], 1.5f64.to_bits()),
        ("gfx942", "global_atomic_pk_add_f16 v1, v4, s[0:1]", [0x3c01_0001, 0x1000_0001, 0], 0x3c02_0002),
        ("gfx942", "global_atomic_pk_add_bf16 v1, v4, s[0:1]", [0x3f80_3f80, 0x3b80_4000, 0], 0x3f80_4040),
        // The descriptor's default is to flush `f32`.
        ("gfx900", "ds_add_f32 v1, v4", [1, 2, 0], 0),
        ("gfx900", "ds_min_f32 v1, v4", [0, 0x8000_0000, 0], 0x8000_0000),
        ("gfx900", "ds_max_f32 v1, v4", [quiet, one, 0], one),
        ("gfx900", "ds_max_f32 v1, v4", [one, signalling, 0], quiet),
        ("gfx1201", "ds_max_num_f32 v1, v4", [one, signalling, 0], one),
        ("gfx900", "ds_min_f64 v1, v[4:5]", [(-1f64).to_bits(), (-2f64).to_bits(), 0], (-2f64).to_bits()),
        ("gfx900", "ds_cmpst_f32 v1, v4, v6", [0, 0x8000_0000, one], one),
        ("gfx900", "ds_cmpst_f32 v1, v4, v6", [quiet, quiet, one], quiet),
    ];
    for (processor, instruction, operands, expected) in cases {
        assert_eq!(update(processor, instruction, operands), expected, "{instruction} on {operands:x?}");
    }
}

#[test]
fn lanes_take_turns_and_one_out_of_range_gets_zero() {
    let body = "v_mov_b32 v3, 2\nv_and_b32 v1, 0x80, v1\nbuffer_atomic_add v3, v1, s[8:11], 0 offen offset:4 glc";
    let end = with_buffer("gfx900", 64, body).run();
    assert_lanes(&end.v[3], |lane| if lane < 32 { 1 + 2 * lane } else { 0 });
    assert_eq!([end.data[1], end.data[33]], [65, 33]);
}

#[test]
fn no_update_is_lost_between_threads() {
    let body = "v_mov_b32 v1, 0\nv_mov_b32 v2, 1\nglobal_atomic_add v1, v2, s[0:1]";
    assert_eq!(Kernel { workgroups: 5000, threads: 4, ..kernel("gfx942", body) }.run().data[0], 5000 * 64);
}

#[test]
fn an_atomic_must_be_aligned() {
    let kernel = kernel("gfx942", "ds_add_u64 v1, v[2:3]");
    assert_outside(&kernel, Some(1), "is an atomic at 0x4, which is not a multiple of 8");
}
