//! A constant reaches the hardware with the value that was written, or is refused.

use crate::support::{Sandbox, assert_contains, testdata};
use crate::{errors_of, text_of};

/// The code of a source that must assemble without a message.
#[track_caller]
fn silent_text_of(flags: &str, source: &str) -> Vec<u8> {
    text_of(&format!("--fatal-warnings {flags}"), source)
}

#[test]
fn a_quotient_of_integers_is_refused_where_a_float_belongs() {
    for (source, hint) in [
        (".float 1/3", "write `1.0/3`"),
        (".double 2.0, -7 / 2", "write `-7.0/2`"),
        (".float 0.5 + 3/2", "`1.0*N/3`"),
        ("a: s_nop 0\nb: .float (b-a)/3", "`1.0*N/3`"),
        ("v_mul_f32 v0, 1/3, v0", "write `1.0/3`"),
        ("v_mul_f32 v0, 4/2, v0", "write `4.0/2`"),
        ("v_fmaak_f32 v0, v1, v2, 1000/3", "write `1000.0/3`"),
        ("s_add_f32 s0, s0, 1/3", "write `1.0/3`"),
        ("v_mov_b32 v0, 1/3*2.0", "write `1.0/3*2.0`"),
        ("v_dual_mov_b32 v0, 0 :: v_dual_mul_f32 v1, 1/3, v2", "write `1.0/3`"),
        ("THIRD = 1/3\nv_mul_f32 v0, THIRD, v0", "symbol"),
        ("THIRD = 1/3\n.float 2.0*THIRD", "symbol"),
        ("A = 7/2\nB = A+1\n.float B", "symbol"),
        ("v_mul_f32 v0, 1/LATER, v0\nLATER = 3", "write `1.0/LATER`"),
        ("v_mul_f32 v0, 512/2, v0", "write `512.0/2`"),
        ("HALF = 4096/2\nv_mul_f16 v0.l, HALF, v0.l", "symbol"),
        ("v_mul_f32 v0, LATER, v0\nLATER = 1/3", "symbol"),
        ("v_fmaak_f32 v0, v1, v2, 2*LATER\nLATER = 512/2", "symbol"),
        ("v_mul_f32 v0, A, v0\nA = -B\nB = 1/C\nC = 3", "symbol"),
        ("A = B\nB = 1/3\nv_mul_f32 v0, A, v0", "symbol"),
        ("A = B\nB = 1/3\n.float A", "symbol"),
        (".gcn_kernel k, workgroup_size=64\n.vgpr x\nv_sqrt_f32 x, Q\ns_endpgm\n.end_gcn_kernel\nQ = 1/3", "symbol"),
    ] {
        let errors = errors_of("--mcpu=gfx1200", source);
        assert_contains(&errors, "[constant-value]");
        assert_contains(&errors, hint);
        silent_text_of("--mcpu=gfx1200 --allow constant-value", source);
    }
}

#[test]
fn other_quotients_keep_their_value() {
    for (source, plain) in [
        (".float 1.0/4, 6/3, 7>>1", ".float 0.25, 2.0, 3.0"),
        ("TILES = (200+63)/64\n.float 1.0/TILES, 1.0*TILES", ".float 0.25, 4.0"),
        ("X = 1/3\nX = 2\n.float X", ".float 2.0"),
        ("H = 7/2\nv_mul_f32 v[H], v[H+1], v[9/2]", "v_mul_f32 v3, v4, v4"),
        ("v_add_u32 v0, 7/2, v0\nv_mov_b32 v0, 7/2", "v_add_u32 v0, 3, v0\nv_mov_b32 v0, 3"),
        ("v_ldexp_f32 v0, v1, 7/2\nv_cvt_f32_u32 v0, 7/2", "v_ldexp_f32 v0, v1, 3\nv_cvt_f32_u32 v0, 3"),
        ("v_cndmask_b32 v0, 7/2, v1, vcc", "v_cndmask_b32 v0, 3, v1, vcc"),
        ("E = 255/2\nv_mul_f32 v0, E << 23, v0", "v_mul_f32 v0, 1.0, v0"),
        ("v_mul_f32 v0, ~(512/2), v0\nv_mul_f32 v0, or(512/2, 1), v0", "v_mul_f32 v0, ~256, v0\nv_mul_f32 v0, 257, v0"),
        ("v_mul_f32 v0, E << 23, v0\nE = 257/2", "v_mul_f32 v0, lit(2.0), v0"),
        ("v_mul_f32 v0, BITS, v0\nBITS = E << 23\nE = 257/2", "v_mul_f32 v0, lit(2.0), v0"),
        ("v_add_u32 v0, LATER, v0\nLATER = 201/2", "v_add_u32 v0, 100, v0"),
        ("ds_add_f32 v0, v1 offset:9/2", "ds_add_f32 v0, v1 offset:4"),
    ] {
        assert_eq!(silent_text_of("--mcpu=gfx942", source), text_of("--mcpu=gfx942", plain), "{source}");
    }
}

#[test]
fn a_computed_float_is_refused_in_integer_arithmetic() {
    for source in ["N = 8\ns_mul_i32 s0, s0, N*2.5", "v_add_u32 v0, 1.0/3, v0", "s_lshl_b32 s0, s0, max(1, 2.0)"] {
        assert_contains(&errors_of("--mcpu=gfx942", source), "expected an integer, but this is a float");
    }
    assert_eq!(silent_text_of("--mcpu=gfx942", "s_mov_b32 s0, 8*2.5"), text_of("--mcpu=gfx942", "s_mov_b32 s0, 20.0"));
}

#[test]
fn a_double_may_refer_forward_only_if_the_line_gives_the_size_of_its_literal() {
    const DEFINITION: &str = "X = 0x40090000";
    for line in
        ["v_floor_f64 v[0:1], X", "v_fma_f64 v[0:1], X, v[0:1], v[2:3]", "v_fmaak_f64 v[0:1], v[0:1], v[2:3], X"]
    {
        assert_contains(&errors_of("--mcpu=gfx1250", &format!("{line}\n{DEFINITION}")), "`X` is not defined");
    }
    for line in ["v_floor_f64 v[0:1], lit(X)", "v_floor_f64 v[0:1], lit64(X)"] {
        let earlier = silent_text_of("--mcpu=gfx1250", &format!("{DEFINITION}\n{line}"));
        assert_eq!(silent_text_of("--mcpu=gfx1250", &format!("{line}\n{DEFINITION}")), earlier);
    }
}

#[test]
fn a_mixed_precision_source_takes_a_float_literal_only_as_its_low_half() {
    for line in [
        "v_fma_mix_f32 v0, v1, 2.5, v2 op_sel_hi:[1,0,1]",
        "v_fma_mixlo_f16 v0, v1, v2, 2.5",
        "v_fma_mix_f32 v0, 2.5, v1, 2.5 op_sel_hi:[1,0,0]",
        "v_fma_mix_f32_bf16 v0, 2.5, v1, v2 op_sel:[1,0,0] op_sel_hi:[1,0,0]",
    ] {
        let errors = errors_of("--mcpu=gfx1250", line);
        assert_contains(&errors, "[constant-value]");
        assert_contains(&errors, "put the value in a register");
        silent_text_of("--mcpu=gfx1250 --allow constant-value", line);
    }
    let half = "v_fma_mix_f32 v0, v1, 2.0, 2.5 op_sel_hi:[0,0,1]";
    assert_eq!(silent_text_of("--mcpu=gfx1250", half), text_of("--mcpu=gfx1250", &half.replace("2.5", "0x4100")));
}

#[test]
fn an_infinity_in_an_operand_is_told_its_bits() {
    assert_contains(&errors_of("--mcpu=gfx942", "v_max_f32 v0, -inf, v0"), "0xff800000 for `-inf`");
}

#[test]
fn an_expression_of_data_computes_with_infinities() {
    for (source, plain) in [
        (".float inf-inf", ".float nan"),
        (".double -2*inf", ".double -inf"),
        (".float NaN+1, 1.0/inf", ".float nan, 0"),
        ("inf = 3\n.float inf-1", ".float 2"),
    ] {
        assert_eq!(silent_text_of("--mcpu=gfx942", source), text_of("--mcpu=gfx942", plain), "{source}");
    }
    assert_contains(&errors_of("--mcpu=gfx942", ".float 1e30*1e30"), "too large for a float of 32 bits");
}

#[test]
fn a_literal_that_the_hardware_changes_is_refused_and_its_hint_gives_the_same_bytes() {
    for (line, written, suggested) in [
        ("v_ceil_f64 v[0:1], 0.1", "0.1", "0.09999996423721313"),
        ("v_cmp_lt_i64 vcc, 0x80000000, v[0:1]", "0x80000000", "-0x80000000"),
    ] {
        let errors = errors_of("--mcpu=gfx942", line);
        assert_contains(&errors, "[constant-value]");
        assert_contains(&errors, &format!("write `{suggested}`"));
        let llvm = silent_text_of("--mcpu=gfx942 --allow constant-value", line);
        assert_eq!(silent_text_of("--mcpu=gfx942", &line.replace(written, suggested)), llvm);
    }
}

/// Each line, with what it means by default and in LLVM 22.
const MENDED: [[&str; 3]; 3] = [
    ["v_dot4_i32_i8 v0, v1, v2, v3", "v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,1,0]", "v_dot4_i32_iu8 v0, v1, v2, v3"],
    ["v_dot8_i32_i4 v0, v1, v2, v3", "v_dot8_i32_iu4 v0, v1, v2, v3 neg_lo:[1,1,0]", "v_dot8_i32_iu4 v0, v1, v2, v3"],
    ["v_s_exp_f16 s0, 1.0", "v_s_exp_f16 s0, lit(0x3c00)", "v_s_exp_f16 s0, inline(1.0)"],
];

#[test]
fn what_llvm_24_mended_is_right_unless_an_older_release_is_named() {
    for [line, mended, old] in MENDED {
        assert_eq!(silent_text_of("--mcpu=gfx1200", line), silent_text_of("--mcpu=gfx1200", mended));
        let old = silent_text_of("--mcpu=gfx1200", old);
        assert_eq!(text_of("--mcpu=gfx1200 --syntax=llvm-22", line), old);
        assert_eq!(text_of("--mcpu=gfx1200", &format!(".gcn_syntax llvm-22\n{line}")), old);
    }
    let [line, mended, _] = MENDED[0];
    assert_eq!(silent_text_of("--mcpu=gfx1100", &format!("{line} neg_lo:[1,1,0]")), text_of("--mcpu=gfx1100", mended));
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_gets_the_mended_bytes_from_plain_source() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", MENDED.as_flattened().join("\n") + "\nv_cmp_lt_i64 vcc_lo, -0x80000000, v[0:1]");
    sandbox.ok("gcn-as --mcpu=gfx1200 k.s -o k.o");
    sandbox.ok("gcn-as --mcpu=gfx1200 -E k.s -o plain.s");
    sandbox.ok("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1200 -filetype=obj plain.s -o llvm.o");
    sandbox.assert_same_object("k.o", "llvm.o");
}

const FAULTY: &str =
    "v_s_exp_f16 s0, inline(1.0)\nv_dot4_i32_iu8 v0, v1, v2, v3\nv_cmp_lt_i64 vcc_lo, -0x100, v[0:1]\ns_endpgm";

#[test]
fn source_that_earlier_releases_recovered_keeps_its_bytes() {
    for name in ["unsealed.s", "sealed.s"] {
        let source = std::fs::read_to_string(testdata(&format!("assembler/recovered/{name}"))).unwrap();
        assert_eq!(text_of("", &source), text_of("--mcpu=gfx1200", FAULTY), "{name}");
    }
}

#[test]
fn listings_and_recovered_source_give_the_faulty_bytes_back() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", FAULTY);
    sandbox.ok("gcn-as --mcpu=gfx1200 k.s -o k.o");
    let code = text_of("--mcpu=gfx1200", FAULTY);
    let source = sandbox.ok("gcn-objdump --emit-asm k.o");
    assert_eq!(silent_text_of("", &source), code);
    assert_eq!(silent_text_of("", &format!("{source}; an edit")), code);
    let listing = sandbox.ok("gcn-objdump -d k.o");
    let lines: Vec<_> = listing.lines().filter(|line| line.starts_with('\t')).collect();
    assert_eq!(silent_text_of("--mcpu=gfx1200", &lines.join("\n")), code);
}
