use super::{all_generations, assert_lanes, assert_outside, with_buffer};
use gcn_run::layout::POISON;

#[test]
fn the_range_check_takes_each_dword_and_counts_every_offset() {
    let body = "s_mov_b32 s12, 8\nbuffer_load_dwordx4 v[4:7], v2, s[8:11], s12 offen offset:4
                s_mov_b32 s12, 0\nbuffer_store_dwordx2 v[4:5], v2, s[8:11], s12 offen offset:4";
    for processor in all_generations() {
        let end = with_buffer(processor, 170, body).run();
        let loaded = |word| if word < 42 { word } else { 0 };
        for word in 0..4 {
            assert_lanes(&end.v[4 + word as usize], |lane| loaded(4 * lane + 3 + word));
        }
        assert_lanes(&end.data, |word| if word < 42 && matches!(word % 4, 1 | 2) { loaded(word + 2) } else { word });
    }
}

#[test]
fn a_size_beyond_the_buffer_does_not_hide_an_access_outside() {
    let kernel = with_buffer("gfx942", u32::MAX, "s_mov_b32 s12, 16380\nbuffer_load_dword v3, v1, s[8:11], s12 offen");
    assert_outside(&kernel, Some(1), "reads 4 bytes past the end of `data`, which has 16,384");
}

#[test]
fn a_negative_offset_wraps_before_gfx1250() {
    let body = "v_mov_b32 v3, -4\nbuffer_load_dword v3, v3, s[8:11], s12 offen offset:12";
    assert_lanes(&with_buffer("gfx1201", 64, body).run().v[3], |_| 2);
    assert_lanes(&with_buffer("gfx1250", 64, body).run().v[3], |_| 0);
}

#[test]
fn each_generation_counts_records_in_its_own_way() {
    let load = "buffer_load_dword v3, v0, s[8:11], s12 idxen offset:8";
    let stride = "s_or_b32 s9, s9, 8 << 16";
    let cases = [
        // An offset of 8 is outside a record of 8 bytes.
        ("gfx700", stride.to_owned(), 0),
        ("gfx803", stride.to_owned(), 2),
        ("gfx900", stride.to_owned(), 20),
        ("gfx1030", format!("{stride}\ns_mov_b32 s11, 0x01014fac"), 0),
        ("gfx1100", format!("{stride}\ns_mov_b32 s11, 0x10014fac"), 20),
        ("gfx1201", "s_or_b32 s9, s9, 2 << 16\ns_mov_b32 s11, 0x20054fac".to_owned(), 32),
        ("gfx1250", "s_mov_b32 s11, 2 << 12 | 1 << 26".to_owned(), 2),
    ];
    for (processor, setup, inside) in cases {
        let end = with_buffer(processor, 20, &format!("{setup}\n{load}")).run();
        assert_lanes(&end.v[3], |lane| if lane < inside { 2 * lane + 2 } else { 0 });
    }
}

#[test]
fn a_swizzled_buffer_puts_the_elements_of_neighbours_side_by_side() {
    // Records of 16 bytes, in runs of 8, with the lane as the index.
    let body =
        "s_or_b32 s9, s9, 0x80100000\ns_mov_b32 s11, 1 << 23\nbuffer_load_dwordx2 v[4:5], off, s[8:11], 4 offset:8";
    let end = with_buffer("gfx900", 0, body).run();
    assert_lanes(&end.v[4], |lane| 1 + lane / 8 * 32 + 16 + lane % 8);
    assert_lanes(&end.v[5], |lane| 1 + lane / 8 * 32 + 24 + lane % 8);
}

#[test]
fn a_pointer_in_registers_has_no_range_check() {
    let body = "v_mov_b32 v3, s1\ns_mov_b64 s[8:9], 0\nbuffer_load_dwordx2 v[4:5], v[2:3], s[8:11], 4 addr64 offset:9";
    assert_lanes(&with_buffer("gfx600", 0, body).run().v[5], |lane| 4 * lane + 4);
    assert_lanes(&with_buffer("gfx700", 0, body).run().v[4][..8], |lane| (4 * lane + 4) << 24);
}

#[test]
fn a_descriptor_with_no_format_has_no_bytes() {
    let body =
        "s_mov_b32 s11, 0\nbuffer_load_dword v3, v1, s[8:11], 0 offen\nbuffer_store_dword v2, v1, s[8:11], 0 offen";
    let end = with_buffer("gfx942", 4096, body).run();
    assert_lanes(&end.v[3], |_| 0);
    assert_lanes(&end.data, |word| word);
    let unset = with_buffer("gfx942", 0, "buffer_load_dword v3, off, s[20:23], 0");
    assert_outside(&unset, None, "has a descriptor that is not that of a buffer");
}

#[test]
fn the_buffers_of_gfx13_are_refused() {
    let kernel = with_buffer("gfx1310", 0, "buffer_load_b32 v3, off, v255, s12");
    assert_eq!(kernel.fail().fault.rule, gcn_run::Rule::Unsupported);
}

#[test]
fn tfe_reports_no_missing_page() {
    let end = with_buffer("gfx1100", 4096, "buffer_load_b32 v[4:5], v1, s[8:11], 0 offen tfe").run();
    assert_eq!([end.v[4][3], end.v[5][3]], [3, 0]);
}

#[test]
fn a_load_to_lds_writes_zeros_out_of_range_and_nothing_beyond_all_lds() {
    let load = |m0: u32| {
        format!("s_mov_b32 m0, {m0}\nbuffer_load_dword v2, s[8:11], 0 offen lds\nds_read_b32 v3, v1 offset:8")
    };
    assert_lanes(&with_buffer("gfx942", 64, &load(8)).run().v[3], |lane| if lane < 4 { 4 * lane } else { 0 });
    assert_lanes(&with_buffer("gfx942", 64, &load(0x7fff_ffff)).run().v[3], |_| POISON);
    let beyond = with_buffer("gfx942", 64, &load(16380));
    assert_outside(&beyond, Some(1), "writes 4 bytes past the end of LDS, which has 16,384");
}

#[test]
fn a_store_can_come_from_lds() {
    let body = "ds_write_b32 v1, v2 offset:12\ns_mov_b32 m0, 8\ns_or_b32 s9, s9, 4 << 16\ns_mov_b32 s11, 1 << 23
                buffer_store_lds_dword s[8:11], 0 offset:4 lds";
    assert_lanes(&with_buffer("gfx900", 0, body).run().data[1..65], |lane| 16 * lane);
}
