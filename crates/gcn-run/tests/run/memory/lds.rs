use super::{all_generations, assert_lanes, assert_outside, kernel};
use gcn_run::Rule;
use gcn_run::layout::POISON;

#[test]
fn paired_accesses_count_their_offsets_in_elements() {
    let body = "ds_write2st64_b32 v1, v0, v2 offset0:1 offset1:2\nds_write2_b32 v1, v1, v0
                ds_read2_b32 v[4:5], v1 offset0:128 offset1:64\nds_read_b32 v6, v1
                ds_wrxchg2st64_rtn_b32 v[8:9], v1, v1, v0 offset1:2\nds_read2st64_b32 v[10:11], v1 offset1:2
                v_mov_b32 v12, 0\nds_read2_b64 v[12:15], v12 offset0:33 offset1:1";
    for processor in all_generations() {
        let end = kernel(processor, body).run();
        for (register, step) in [(4, 16), (5, 1), (6, 4), (8, 4), (9, 16), (10, 4), (11, 1)] {
            assert_lanes(&end.v[register], |lane| step * lane);
        }
        assert_eq!([12, 13, 14, 15].map(|register| end.v[register][5]), [2, 3, 8, 12]);
    }
}

#[test]
fn a_paired_store_with_one_offset_stores_only_its_first_data() {
    let end = kernel("gfx942", "ds_write2_b32 v2, v0, v1\nds_read_b64 v[4:5], v2").run();
    assert_lanes(&end.v[4], |lane| lane);
    assert_lanes(&end.v[5], |_| POISON);
}

#[test]
fn beyond_lds_a_read_gives_zero_and_a_write_stops() {
    let end = kernel("gfx942", "ds_read_b128 v[4:7], v2 offset:16376").run();
    assert_eq!([end.v[5][0], end.v[6][0], end.v[4][1]], [POISON, 0, 0]);
    let write = kernel("gfx1100", "ds_write_b32 v1, v0 offset:16376");
    assert_outside(&write, Some(2), "writes 4 bytes past the end of LDS, which has 16,384");
    let before = kernel("gfx1100", "v_mov_b32 v1, -8\nds_write_b32 v1, v0 offset:8\nds_add_u32 v1, v0 offset:4");
    assert_outside(&before, Some(0), "writes 4 bytes before the start of LDS");
}

#[test]
fn the_largest_signed_address_turns_a_store_off() {
    let body = "v_cmp_eq_u32 vcc_lo, 0, v0\nv_cndmask_b32 v1, 0x7fffffff, v1, vcc_lo\n\
                ds_store_b32 v1, v0 offset:8\nv_lshlrev_b32 v1, 2, v0\nds_load_b32 v3, v1";
    assert_eq!(kernel("gfx1250", body).run().v[3][..4], [POISON, POISON, 0, POISON]);
}

#[test]
fn before_gfx9_m0_bounds_an_address_and_its_low_bits_are_ignored() {
    let body = "ds_write_b32 v1, v0\ns_mov_b32 m0, 32\nds_read_b32 v3, v1 offset:1";
    assert_lanes(&kernel("gfx803", body).run().v[3], |lane| if lane < 8 { lane } else { 0 });
    assert_lanes(&kernel("gfx900", body).run().v[3][..63], |lane| (lane + 1) << 24);
    let write = kernel("gfx700", "s_mov_b32 m0, 32\nds_write_b32 v1, v0");
    assert_outside(&write, Some(8), "writes 4 bytes past the end of the LDS that M0 allows, which has 32");
}

#[test]
fn m0_is_the_address_of_a_counter_and_of_accesses_by_lane() {
    let body = "s_mov_b32 m0, 64\nds_write_addtid_b32 v2 offset:4\ns_mov_b32 exec_lo, 0x70
                ds_append v3 offset:8\nds_consume v4 offset:8\ns_mov_b32 exec_lo, -1\nds_read_addtid_b32 v5 offset:4";
    let end = kernel("gfx1030", body).run();
    assert_eq!(end.v[3][3..8], [POISON, 16, 16, 16, POISON]);
    assert_eq!(end.v[4][6], 19);
    assert_lanes(&end.v[5], |lane| 16 * lane);
}

#[test]
fn an_operand_can_come_from_a_second_address() {
    let body = "ds_write2st64_b32 v1, v0, v2 offset1:1\nds_add_src2_u32 v1 offset:64\nds_read_b32 v3, v1
                v_add_u32 v4, 0xff800100, v1\nds_write_src2_b32 v4 offset:0x8000\nds_read_b32 v5, v1 offset:256";
    let end = kernel("gfx900", body).run();
    assert_lanes(&end.v[3], |lane| 17 * lane);
    assert_lanes(&end.v[5], |lane| 17 * lane);
}

#[test]
fn a_barrier_in_lds_changes_its_phase_when_all_have_arrived() {
    let body = "s_mov_b32 exec_lo, 7\nv_mov_b32 v1, 0\nv_mov_b32 v2, 3\nv_mov_b32 v3, 3\nds_store_b64 v1, v[2:3]
                v_mov_b32 v2, 1\nds_atomic_barrier_arrive_rtn_b64 v[4:5], v1, v[2:3]
                ds_atomic_async_barrier_arrive_b64 v1\nds_load_b64 v[6:7], v1";
    let end = kernel("gfx1250", body).run();
    assert_eq!(end.v[4][..3], [3, 2, 1]);
    assert_eq!([end.v[6][0], end.v[7][0]], [0xe000_0001, 3]);
}

#[test]
fn gds_is_refused() {
    for body in ["ds_write_b32 v1, v0 gds", "ds_gws_barrier v0 gds"] {
        assert_eq!(kernel("gfx900", body).fail().fault.rule, Rule::Unsupported);
    }
}
