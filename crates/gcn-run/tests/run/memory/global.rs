use super::{FROM_GFX9, assert_lanes, assert_outside, kernel};
use gcn_isa::Setting;
use gcn_run::layout::POISON;

#[test]
fn each_width_is_loaded_and_stored() {
    for processor in FROM_GFX9 {
        for (suffix, words, last) in [("", 1, 4), ("x2", 2, 5), ("x3", 3, 6), ("x4", 4, 7)] {
            // The lanes are side by side, apart, and in reverse.
            for (step, start) in [(words, 0), (5, 0), (-4, 256)] {
                let body = format!(
                    "s_mov_b32 s4, {}\nv_mad_i32_i24 v3, v0, s4, 0\nv_mov_b32 v8, {}\nv_add3_u32 v3, v3, v8, 0
                     global_load_dword{suffix} v[4:{last}], v3, s[0:1] offset:8
                     v_add3_u32 v2, v2, v8, v8\ns_add_u32 s0, s0, 8192
                     global_store_dword{suffix} v2, v[4:{last}], s[0:1]",
                    4 * step,
                    4 * start,
                );
                let end = kernel(processor, &body).run();
                for word in 0..words {
                    let loaded = &end.v[4 + word as usize];
                    assert_lanes(loaded, |lane| (start + 2 + word + step * lane as i32) as u32);
                    assert_lanes(loaded, |lane| end.data[(2048 + 2 * start + word) as usize + 4 * lane as usize]);
                }
            }
        }
    }
}

#[test]
fn inactive_lanes_are_left_alone_and_never_fault() {
    let body = "v_lshlrev_b32 v1, 13, v0\ns_mov_b64 exec, 2\nglobal_load_dword v1, v1, s[0:1]
                global_store_dword v2, v1, s[0:1]";
    let end = kernel("gfx942", body).run();
    assert_lanes(&end.v[1], |lane| if lane == 1 { 2048 } else { lane << 13 });
    assert_lanes(&end.data, |word| if word == 4 { 2048 } else { word });
}

#[test]
fn a_load_may_overwrite_its_pointers_whichever_half_has_another_buffer() {
    for (exec, code_lanes) in [("exec_lo", 0..32), ("exec_hi", 32..64)] {
        let body = format!(
            "v_mov_b32 v3, s1\ns_getpc_b64 s[4:5]\ns_mov_b64 exec, 0\ns_mov_b32 {exec}, -1
                v_mov_b32 v2, 0\nv_mov_b32 v3, s5
             s_mov_b64 exec, -1\nglobal_load_dwordx2 v[2:3], v[2:3], off"
        );
        // The code's second word is `v_lshlrev_b32 v2, 4, v0`.
        let expected = |lane| if code_lanes.contains(&lane) { 0x2404_0084 } else { 4 * lane + 1 };
        assert_lanes(&kernel("gfx900", &body).run().v[3], expected);
    }
}

#[test]
fn the_first_lane_outside_stops_the_run() {
    let load = kernel("gfx942", "v_lshlrev_b32 v1, 9, v0\nglobal_load_dword v1, v1, s[0:1]");
    assert_outside(&load, Some(32), "reads 4 bytes past the end of `data`, which has 16,384");
    let store = kernel("gfx1201", "global_store_b16 v1, v1, s[0:1] offset:-2");
    assert_outside(&store, Some(0), "writes 2 bytes before the start of `data`");
    let null = kernel("gfx803", "v_mov_b32 v3, 0\nflat_load_dword v1, v[2:3]");
    assert_outside(&null, Some(0), "reads at 0x0, which is a null pointer");
}

#[test]
fn bytes_and_shorts_are_extended_into_a_register_or_a_half() {
    let cases = [
        ("ubyte", 0xf1, 0xf1),
        ("sbyte", 0xffff_fff1, 0xffff_fff1),
        ("ushort", 0x82f1, 0x82f1),
        ("sshort", 0xffff_82f1, 0xffff_82f1),
        ("sbyte_d16", 0x1234_fff1, 0xfff1),
        ("ubyte_d16_hi", 0x00f1_5678, 0x00f1_0000),
        ("short_d16_hi", 0x82f1_5678, 0x82f1_0000),
    ];
    for (name, plain, with_ecc) in cases {
        let body = format!("v_mov_b32 v3, 0x12345678\nglobal_load_{name} v3, v1, s[0:1] offset:1");
        for (processor, ecc, expected) in
            [("gfx1100", None, plain), ("gfx90a", None, with_ecc), ("gfx90a", Some(Setting::Off), plain)]
        {
            let mut kernel = kernel(processor, &body);
            kernel.target.id.sramecc = ecc.unwrap_or(kernel.target.id.sramecc);
            kernel.data[0] = 0x5582_f155;
            assert_eq!(kernel.run().v[3][0], expected, "{name} on {processor}");
        }
    }
    let body = "v_mov_b32 v3, 0x12345678\nglobal_store_short_d16_hi v1, v3, s[0:1] offset:1";
    assert_lanes(&kernel("gfx900", body).run().data[..64], |lane| 0x12_3400 | lane);
}

#[test]
fn one_flat_load_reaches_lds_and_global_memory() {
    let body = "ds_write_b32 v1, v2\ns_mov_b64 s[4:5], src_shared_base\nv_mov_b32 v2, v1\nv_mov_b32 v3, s1
                s_mov_b32 exec_lo, 0x55555555\nv_mov_b32 v3, s5\ns_mov_b32 exec_lo, -1
                flat_load_dword v4, v[2:3] offset:4";
    for (processor, lost) in [("gfx1030", 0), ("gfx1201", 0), ("gfx1250", 0), ("gfx1010", 1)] {
        let expected = |lane| if lane % 2 == 0 { 16 * (lane + 1) } else { lane + 1 - lost };
        assert_lanes(&kernel(processor, body).run().v[4], expected);
    }
}

#[test]
fn gfx1250_scales_a_signed_offset() {
    let body = "v_subrev_nc_u32 v3, 16, v0\ns_add_u32 s0, s0, 128\nglobal_load_b64 v[4:5], v3, s[0:1] scale_offset
                s_mov_b64 s[4:5], 0\nglobal_prefetch_b8 v1, s[4:5]";
    assert_lanes(&kernel("gfx1250", body).run().v[5], |lane| 2 * lane + 1);
}

#[test]
fn the_lane_can_be_the_address() {
    let end =
        kernel("gfx1100:64", "global_load_addtid_b32 v3, s[0:1] offset:8\nglobal_store_addtid_b32 v2, s[0:1]").run();
    assert_lanes(&end.v[3], |lane| lane + 2);
    assert_lanes(&end.data[..64], |lane| 16 * lane);
}

#[test]
fn a_block_has_the_registers_that_m0_names() {
    let body = "v_lshlrev_b32 v3, 7, v0\ns_mov_b32 m0, 0x80000005\nglobal_load_block v[8:39], v3, s[0:1]
                s_mov_b32 m0, 4\nglobal_store_block v3, v[8:39], s[0:1] offset:4";
    let end = kernel("gfx1201", body).run();
    assert_lanes(&end.v[10], |lane| 32 * lane + 2);
    assert_lanes(&end.v[39], |lane| 32 * lane + 31);
    assert_lanes(&end.v[9], |_| POISON);
    assert_lanes(&end.data[..1024], |word| if word % 32 == 3 { word - 1 } else { word });
}

#[test]
fn a_load_to_lds_adds_its_offset_at_both_ends() {
    let body = "s_mov_b32 m0, 256\nglobal_load_lds_dwordx3 v2, s[0:1] offset:16\nds_read_b128 v[4:7], v2 offset:272
                global_load_lds_sbyte v1, s[0:1] offset:512\nds_read_b32 v3, v1 offset:768";
    let end = kernel("gfx950", body).run();
    assert_lanes(&end.v[6], |lane| 4 * lane + 6);
    assert_lanes(&end.v[7], |_| POISON);
    assert_lanes(&end.v[3], |lane| 0xffff_ff80 + lane);
}

#[test]
fn asynchronous_copies_go_both_ways() {
    let body = "v_xor_b32 v3, 16, v2\nv_writelane_b32 v3, -1, 1\nglobal_load_async_to_lds_b128 v3, v2, s[0:1]
                s_set_vgpr_msb 0x40\nv_mov_b32 v9, v2\ns_set_vgpr_msb 4
                global_store_async_from_lds_b64 v2, v9, s[0:1]\ns_set_vgpr_msb 0";
    let expected = |word| match word {
        0 | 1 => POISON,
        _ if word % 4 < 2 => word ^ 4,
        _ => word,
    };
    assert_lanes(&kernel("gfx1250", body).run().data[..128], expected);
}
