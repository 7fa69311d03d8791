//! Distances that are added to the program counter.

use crate::with_body;
use gcn_flow::{PcUse, pc_use};
use gcn_isa::Decoder;

/// From the end of the `s_getpc_b64 s[4:5]` in front of `sum`.
fn distance(processor: &str, sum: &str) -> Option<i64> {
    with_body(processor, &format!("s_getpc_b64 s[4:5] / {sum} / s_endpgm"), |body| {
        match pc_use(Decoder::new(body.function.target), body.function.code, body.placed(0)) {
            Some(PcUse::Address(address)) => Some(address.target - 4),
            _ => None,
        }
    })
}

#[test]
fn a_distance_is_what_the_hardware_adds() {
    let staged = "s_add_i32 s6, 0xffff0000, 4 / s_abs_i32 s6, s6 / s_sub_u32 s4, s4, s6 / s_subb_u32 s5, s5, 0";
    for (processor, sum, expected) in [
        ("gfx900", "s_add_u32 s4, s4, 0x100 / s_addc_u32 s5, s5, 0", 0x100),
        ("gfx900", "s_add_u32 s4, 0xffffff00, s4 / s_addc_u32 s5, -1, s5", -0x100),
        ("gfx900", "s_add_u32 s4, s4, 0xffffff00 / s_addc_u32 s5, s5, 0", 0xffff_ff00),
        ("gfx900", staged, -0xfffc),
        (
            "gfx1201",
            "s_sext_i32_i16 s5, s5 / s_add_co_u32 s4, s4, 0x100 / s_add_co_ci_u32 s5, s5, 0x101",
            0x101_0000_0100,
        ),
        ("gfx1201", "s_add_nc_u64 s[4:5], s[4:5], 0xffffff00", 0xffff_ff00),
        ("gfx1250", "s_add_nc_u64 s[4:5], s[4:5], lit(0xffffff00)", 0xffff_ff00),
        ("gfx1250", "s_add_nc_u64 s[4:5], s[4:5], -0x100", -0x100),
    ] {
        assert_eq!(distance(processor, sum), Some(expected), "{sum}");
    }
}

#[test]
fn a_sum_whose_carry_is_lost_is_no_address() {
    for sum in [
        "s_add_u32 s4, s4, 0x100 / s_cmp_eq_u32 s0, 0 / s_addc_u32 s5, s5, 0",
        "s_add_i32 s4, s4, 0x100 / s_addc_u32 s5, s5, 0",
        "s_add_u32 s4, s4, 0x100 / s_subb_u32 s5, s5, 0",
    ] {
        assert_eq!(distance("gfx900", sum), None, "{sum}");
    }
}
