use super::{all_generations, assert_outside, kernel, with_buffer};
use gcn_run::layout::POISON;

#[test]
fn offsets_count_dwords_before_gfx8_and_registers_count_bytes() {
    for processor in all_generations() {
        let end =
            kernel(processor, "s_load_dwordx16 s[16:31], s[0:1], 8\ns_mov_b32 s4, 23\ns_load_dword s0, s[0:1], s4")
                .run();
        let first = if matches!(processor, "gfx600" | "gfx700") { 8 } else { 2 };
        assert_eq!(end.s[16..32], Vec::from_iter(first..first + 16));
        assert_eq!(end.s[0], 5);
    }
}

#[test]
fn a_descriptor_bounds_each_dword() {
    for processor in all_generations() {
        let end = with_buffer(processor, 24, "s_mov_b32 s12, 16\ns_buffer_load_dwordx4 s[4:7], s[8:11], s12").run();
        assert_eq!(end.s[4..8], [4, 5, 0, 0]);
    }
}

#[test]
fn small_loads_are_extended_and_scaled() {
    let body = "s_load_i8 s4, s[0:1], 0x3fc\ns_mov_b32 s5, 600\ns_load_u16 s5, s[0:1], s5 offset:0 scale_offset";
    assert_eq!(kernel("gfx1250", body).run().s[4..6], [u32::MAX, 300]);
}

#[test]
fn a_load_may_pass_the_end_within_its_alignment() {
    // The code has 24 bytes, and the base is its second dword.
    let load = |offset| {
        let body = format!("s_getpc_b64 s[4:5]\ns_load_dwordx4 s[8:11], s[4:5], {offset}\ns_nop 0\ns_nop 0");
        crate::harness::Kernel::new("gfx900", &body)
    };
    assert_eq!(load(12).run().s[8..12], [0xbf80_0000, 0xbf81_0000, POISON, POISON]);
    assert_outside(&load(8), None, "reads 4 bytes past the end of the code, which has 24");
    assert_outside(&load(28), None, "reads 24 bytes past the end of the code, which has 24");
}

#[test]
fn a_load_may_pass_the_arguments_a_little() {
    assert_eq!(kernel("gfx942", "s_load_dwordx2 s[4:5], s[0:1], 16380").run().s[4..6], [4095, POISON]);
    let far = kernel("gfx942", "s_load_dword s4, s[0:1], 16448");
    assert_outside(&far, None, "reads 68 bytes past the end of `data`, which has 16,384");
}

#[test]
fn stores_and_atomics_work_with_no_active_lane() {
    let body = "s_mov_b64 exec, 0\ns_mov_b32 s4, 70\ns_mov_b32 s5, 3\ns_store_dwordx2 s[4:5], s[0:1], 0\ns_dcache_wb
                s_atomic_add s5, s[0:1], 8\ns_atomic_cmpswap s[4:5], s[0:1], 12 glc
                s_buffer_store_dword s4, s[8:11], 16";
    let end = with_buffer("gfx942", 16, body).run();
    assert_eq!(end.data[..5], [70, 3, 5, 70, 4]);
    assert_eq!(end.s[4..6], [3, 3]);
}
