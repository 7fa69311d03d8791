use super::{assert_lanes, assert_outside, kernel};
use crate::harness::Kernel;
use gcn_isa::Feature;

/// Each lane has 256 bytes. Without architected scratch, `s[0:3]` is its descriptor, `s[6:7]` starts FLAT_SCRATCH, and
/// `s9` is the wave's offset.
fn with_scratch(processor: &str, body: &str) -> Kernel {
    let mut kernel = Kernel { scratch_bytes: 256, ..kernel(processor, body) };
    kernel.directives = if kernel.target.processor().has(Feature::ArchitectedFlatScratch) {
        ".amdhsa_enable_private_segment 1".to_owned()
    } else {
        ".amdhsa_user_sgpr_private_segment_buffer 1\n.amdhsa_user_sgpr_flat_scratch_init 1
         .amdhsa_system_sgpr_private_segment_wavefront_offset 1"
            .to_owned()
    };
    kernel
}

#[test]
fn an_unaligned_access_stays_in_its_lane() {
    let body = "v_mov_b32 v3, v0\nv_and_b32 v8, 7, v0\nscratch_store_dwordx2 v8, v[2:3], off offset:3
                s_mov_b32 s4, 3\nscratch_load_dwordx2 v[4:5], v8, s4\nscratch_load_ubyte v6, v8, off offset:7";
    for processor in ["gfx942", "gfx1100", "gfx1100:64", "gfx1201", "gfx1250"] {
        let end = with_scratch(processor, body).run();
        assert_lanes(&end.v[4], |lane| 16 * lane);
        assert_lanes(&end.v[5], |lane| lane);
        assert_lanes(&end.v[6], |lane| lane);
    }
}

#[test]
fn a_descriptor_and_flat_scratch_reach_the_same_bytes() {
    let pair = "s_add_u32 s6, s6, s9\ns_addc_u32 s7, s7, 0";
    let shifted = "s_add_u32 s6, s6, s9\ns_lshr_b32 flat_scratch_hi, s6, 8\ns_mov_b32 flat_scratch_lo, s7";
    let hidden =
        format!("{pair}\ns_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s6\ns_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s7");
    let plain = format!("{pair}\ns_mov_b64 flat_scratch, s[6:7]");
    let aperture = gcn_run::layout::PRIVATE_APERTURE >> 32;
    for (processor, setup) in
        [("gfx700", shifted), ("gfx803", shifted), ("gfx900", &plain), ("gfx1030", &hidden), ("gfx1030:64", &hidden)]
    {
        let body = format!(
            "{setup}\nbuffer_store_dword v2, off, s[0:3], s9 offset:12\nbuffer_store_dword v1, off, s[0:3], s9 offset:16
             v_mov_b32 v4, 12\nv_mov_b32 v5, {aperture}\nflat_load_dwordx2 v[4:5], v[4:5]"
        );
        let end = with_scratch(processor, &body).run();
        assert_lanes(&end.v[4], |lane| 16 * lane);
        assert_lanes(&end.v[5], |lane| 4 * lane);
    }
}

#[test]
fn a_flat_address_of_gfx1250_names_its_lane() {
    let body = "scratch_store_b32 off, v0, off offset:8\nv_xor_b32 v5, 1, v0\nv_lshlrev_b32 v5, 20, v5
                v_add_nc_u32 v5, src_flat_scratch_base_hi, v5\nv_add_nc_u32_e64 v4, src_flat_scratch_base_lo, 8
                flat_load_b32 v6, v[4:5]";
    assert_lanes(&with_scratch("gfx1250", body).run().v[6], |lane| lane ^ 1);
}

#[test]
fn an_access_outside_its_scratch_stops_the_run() {
    let past = with_scratch("gfx942", "scratch_store_dword v1, v0, off offset:200");
    assert_outside(&past, Some(14), "writes 4 bytes past the end of its scratch, which has 256");
    let before = with_scratch("gfx1201", "scratch_load_b32 v3, v1, off offset:-8");
    assert_outside(&before, Some(0), "reads 8 bytes before the start of its scratch");
    let no_offset = with_scratch("gfx900", "buffer_load_dword v3, off, s[0:3], 0");
    assert_outside(&no_offset, Some(0), "reads at 0x600000000000, which is before the scratch of its wave");
    let not_set = with_scratch("gfx900", "scratch_load_dword v3, v1, off");
    assert_outside(&not_set, Some(0), "reads at 0x7fad7fad7fad7fad, which is in no buffer");
}
