use super::with_buffer;
use gcn_run::Rule;

const ONE: u32 = 0x3f80_0000;

/// A format, an element, and its components.
const CASES: [(&str, &str, u32, [u32; 4]); 8] = [
    ("8_8_8_8", "UNORM", 0x3300_80ff, [ONE, 0x3f00_8081, 0, 0x3e4c_cccd]),
    ("8_8", "SNORM", 0x817f, [ONE, 0xbf80_0000, 0, 0]),
    ("16", "SSCALED", 0xfffe, [0xc000_0000, 0, 0, 0]),
    ("16_16", "SINT", 0x0005_8000, [0xffff_8000, 5, 0, 0]),
    ("16_16", "FLOAT", 0x0001_3c00, [ONE, 0x3380_0000, 0, 0]),
    ("2_10_10_10", "UINT", 3 << 30 | 7 << 20 | 6 << 10 | 5, [5, 6, 7, 3]),
    ("10_11_11", "FLOAT", 0x1f0 << 22 | 0x400 << 11 | 0x3c0, [ONE, 0x4000_0000, 0x3fc0_0000, 0]),
    ("32", "FLOAT", 0x1234_5678, [0x1234_5678, 0, 0, 0]),
];

#[test]
fn typed_accesses_convert_both_ways() {
    for processor in ["gfx600", "gfx900", "gfx1030", "gfx1100", "gfx1201"] {
        for (layout, number, element, components) in CASES {
            let address = format!("off, s[8:11], s12 format:[BUF_DATA_FORMAT_{layout},BUF_NUM_FORMAT_{number}]");
            let body = format!(
                "tbuffer_load_format_xyzw v[4:7], {address}\ntbuffer_store_format_xyzw v[4:7], {address} offset:4"
            );
            let mut kernel = with_buffer(processor, 64, &body);
            kernel.data[0] = element;
            let end = kernel.run();
            assert_eq!([4, 5, 6, 7].map(|register| end.v[register][0]), components, "{layout} {number} on {processor}");
            assert_eq!(end.data[1], element, "{layout} {number} on {processor}");
        }
    }
}

#[test]
fn the_descriptor_selects_components_and_an_element_is_in_range_whole_or_not_at_all() {
    // Two unsigned dwords, as green, 1, red and 0.
    let body =
        "s_mov_b32 s11, 11 << 15 | 4 << 12 | 4 << 6 | 1 << 3 | 5\nbuffer_load_format_xyzw v[4:7], v2, s[8:11], 0 offen";
    let end = with_buffer("gfx900", 36, body).run();
    assert_eq!([4, 5, 6, 7].map(|register| end.v[register][1]), [5, 1, 4, 0]);
    assert_eq!([4, 5, 6, 7].map(|register| end.v[register][2]), [0, 1, 0, 0]);
}

#[test]
fn halves_are_packed_from_gfx9_on_and_truncated() {
    let format = "off, s[8:11], 0 format:[BUF_DATA_FORMAT_32_32_32,BUF_NUM_FORMAT_FLOAT]";
    let load = |processor, registers| {
        let mut kernel =
            with_buffer(processor, 64, &format!("v_mov_b32 v5, -1\ntbuffer_load_format_d16_xyz {registers}, {format}"));
        kernel.data[..3].copy_from_slice(&[0x3f80_1fff, 0x4000_0000, 0x7f00_0000]);
        let end = kernel.run();
        [end.v[4][0], end.v[5][0]]
    };
    assert_eq!(load("gfx803", "v[4:6]"), [0x3c00, 0x4000]);
    assert_eq!(load("gfx900", "v[4:5]"), [0x4000_3c00, 0xffff_7bff]);
}

#[test]
fn a_format_that_does_not_exist_is_refused() {
    let body = "tbuffer_load_format_x v4, off, s[8:11], 0 format:[BUF_DATA_FORMAT_8,BUF_NUM_FORMAT_FLOAT]";
    assert_eq!(with_buffer("gfx900", 64, body).fail().fault.rule, Rule::Unsupported);
}
