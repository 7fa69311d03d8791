//! Conversions of floats of 8 bits or fewer, stochastic rounding, and their kin.

use crate::vectors::{SATURATE, Vectors};
use gcn_run::Rule;
use rustc_apfloat::ieee::{Float8E4M3FN, Float8E5M2, Single};
use rustc_apfloat::{Float, FloatConvert};

const OLD: u32 = 0x1122_3344;
const fn float(value: f32) -> u32 {
    value.to_bits()
}

/// The sources are from `v0` on, and the result from `v32` on, which starts as [`OLD`].
fn check(cases: &[(&str, &str, &[u32], &[u32])]) {
    for (processor, lines, sources, expected) in cases {
        let end = Vectors::uniform(&[(0, sources), (32, &[OLD])]).run(processor, lines);
        let actual = end.words(32, expected.len());
        assert_eq!(actual, *expected, "{lines} on {processor} gives {actual:x?}");
    }
}

/// What an instruction from `v0` to `v1` makes of each word.
fn each(processor: &str, line: &str, words: &[u32]) -> Vec<u32> {
    let mut results = Vec::new();
    for chunk in words.chunks(64) {
        let mut vectors = Vectors::zeros();
        vectors.0[0][..chunk.len()].copy_from_slice(chunk);
        results.extend(&vectors.run(processor, line).0[1][..chunk.len()]);
    }
    results
}

fn agrees_with_apfloat<F: Float + FloatConvert<Single>>(name: &str)
where
    Single: FloatConvert<F>,
{
    let codes: Vec<u32> = (0..256).collect();
    let wide = each("gfx950", &format!("v_cvt_f32_{name} v1, v0"), &codes);
    let mut values = Vec::new();
    for (&code, &actual) in codes.iter().zip(&wide) {
        let expected: Single = F::from_bits(code.into()).convert(&mut false).value;
        if expected.is_nan() {
            assert!(f32::from_bits(actual).is_nan());
            continue;
        }
        assert_eq!(u128::from(actual), expected.to_bits(), "{name} {code:#x}");
        // The value, and both sides of the tie above it.
        let step = f32::from_bits(actual) - f32::from_bits(wide[(code - u32::from(code % 128 != 0)) as usize]);
        let tie = (f32::from_bits(actual) + step / 2.0).to_bits();
        values
            .extend([actual, tie, tie + 1, tie.saturating_sub(1)].into_iter().filter(|&bits| bits << 1 <= 0xff << 24));
    }
    for (&value, actual) in values.iter().zip(each("gfx950", &format!("v_cvt_pk_{name}_f32 v1, v0, 0"), &values)) {
        let expected: F = Single::from_bits(value.into()).convert(&mut false).value;
        assert_eq!(u128::from(actual), expected.to_bits(), "{name} of {value:#x}");
    }
}

#[test]
fn every_code_and_every_tie_of_8_bits() {
    agrees_with_apfloat::<Float8E4M3FN>("fp8");
    agrees_with_apfloat::<Float8E5M2>("bf8");
}

#[test]
#[rustfmt::skip]
fn formats_differ_in_their_limits() {
    let pack = "v_cvt_pk_fp8_f32 v32, v0, v1";
    let infinity = float(f32::INFINITY);
    check(&[
        ("gfx942", pack, &[float(-240.0), float(-1e-9)], &[0x1122_00ff]),
        ("gfx942", pack, &[float(248.0), float(2f32.powi(-10))], &[0x1122_0180]),
        ("gfx942", &format!("{SATURATE}{pack}"), &[float(-1e9), float(f32::NAN)], &[0x1122_80ff]),
        ("gfx950", &format!("{SATURATE}{pack}"), &[float(-1e9), infinity], &[0x1122_7efe]),
        ("gfx942", "v_cvt_pk_f32_bf8 v[32:33], v0", &[0x807f], &[float(57344.0), 0xffc0_0000]),
        ("gfx1250", "v_cvt_pk_fp8_f32 v32.l, v0, v1 clamp", &[float(114_688.0), float(1.0)], &[0x1122_78fe]),
        ("gfx1250", "v_cvt_f32_fp8_e64 v32, v0 clamp", &[0xfe], &[float(114_688.0)]),
        ("gfx950", "v_cvt_scalef32_pk_fp4_f32 v32, v0, v1, 1.0", &[float(-100.0), float(0.25)], &[0x1122_330f]),
        ("gfx950", "v_cvt_scalef32_pk_f16_bf8 v32, v0, v1", &[0x7c7b, float(2.0)], &[0x7c00_7c00]),
        ("gfx950", &format!("{SATURATE}v_cvt_scalef32_pk_f16_bf8 v32, v0, v1"), &[0x7c7b, float(1e38)], &[0x7c00_7bff]),
    ]);
}

#[test]
#[rustfmt::skip]
fn modifiers_choose_bytes_and_halves() {
    // 1, 2, 3 and 4, from the lowest byte.
    let bytes = &[0x4844_4038];
    check(&[
        ("gfx950", "v_cvt_f32_fp8_sdwa v32, v0 src0_sel:BYTE_2", bytes, &[float(3.0)]),
        ("gfx950", "v_cvt_pk_f32_fp8_sdwa v[32:33], v0 src0_sel:WORD_1", bytes, &[float(3.0), float(4.0)]),
        ("gfx950", "v_cvt_pk_f32_fp8_sdwa v[32:33], v0 src0_sel:DWORD", bytes, &[float(1.0), float(2.0)]),
        ("gfx1201", "v_cvt_f32_fp8_e64 v32, v0 byte_sel:1", bytes, &[float(2.0)]),
        ("gfx1201", "v_cvt_pk_f32_fp8_e64 v[32:33], v0 op_sel:[1,0]", bytes, &[float(3.0), float(4.0)]),
        ("gfx1250", "v_cvt_pk_f16_fp8 v32, v0.h", bytes, &[0x4400_4200]),
        ("gfx1250", "v_cvt_f16_fp8_e64 v32.h, v0 byte_sel:3", bytes, &[0x4400_3344]),
        ("gfx950", "v_cvt_scalef32_f16_fp8 v32, v0, 2.0 op_sel:[0,1,1]", bytes, &[0x4600_3344]),
        ("gfx950", "v_cvt_scalef32_pk_f32_fp4 v[32:33], v0, 0.5 op_sel:[1,1,0]", bytes, &[float(-0.0), float(1.0)]),
        ("gfx950", "v_cvt_pk_fp8_f32 v32, -v0, |v1| op_sel:[0,0,1]", &[float(1.0), float(-2.0)], &[0x40b8_3344]),
        ("gfx1201", "v_cvt_pk_bf8_f32 v32.h, v0, v0", &[float(1.0)], &[0x3c3c_3344]),
        ("gfx1250", "v_cvt_pk_fp8_f16 v32.h, v0", &[0x4000_3c00], &[0x4038_3344]),
        ("gfx950", "v_cvt_scalef32_pk_fp8_bf16 v32, v0, 0.5 op_sel:[0,0,1]", &[0x4000_3f80], &[0x4840_3344]),
        ("gfx950", "v_cvt_scalef32_pk_fp4_f16 v32, v0, 2.0 op_sel:[0,0,0,1]", &[0x4600_4000], &[0x1152_3344]),
        ("gfx950", "v_cvt_sr_fp8_f32 v32, v0, v1 op_sel:[0,0,1,0]", &[float(1.0)], &[0x1122_3844]),
        ("gfx1201", "v_cvt_sr_bf8_f32 v32, v0, v1 byte_sel:3", &[float(1.0)], &[0x3c22_3344]),
    ]);
    let line = "v_cvt_f32_fp8_e64 v32, v0 mul:2";
    assert_eq!(Vectors::zeros().kernel("gfx942", line).fail().fault.rule, Rule::Unsupported);
}

#[test]
#[rustfmt::skip]
fn random_bits_decide_the_rounding() {
    // A quarter of the way from 1 to the next number goes up with three quarters.
    let quarter = |mantissa_bits: u32| float(1.0) | 1 << (21 - mantissa_bits);
    check(&[
        ("gfx950", "v_cvt_sr_fp8_f32 v32, v0, v1", &[quarter(3), 0xbfff_ffff], &[0x1122_3338]),
        ("gfx950", "v_cvt_sr_fp8_f32 v32, v0, v1", &[quarter(3), 0xc000_0000], &[0x1122_3339]),
        ("gfx950", "v_cvt_sr_fp8_f32 v32, v0, v1", &[float(1.99), 0x8000_0000], &[0x1122_3340]),
        ("gfx950", "v_cvt_sr_f16_f32 v32, v0, v1 op_sel:[0,0,1]", &[quarter(10), 0xc000_0000], &[0x3c01_3344]),
        ("gfx950", "v_cvt_sr_bf16_f32 v32, v0, v1", &[quarter(7), 0xb000_0000], &[0x1122_3f80]),
        ("gfx1250", "v_cvt_sr_pk_bf16_f32 v32, v0, v0, v1", &[quarter(7), 0xc000_bfff], &[0x3f81_3f80]),
        // The second element has the generator's next state.
        ("gfx950", "v_cvt_scalef32_sr_pk_fp4_f32 v32, v[0:1], v2, 1.0", &[quarter(1), quarter(1), 0x6000_0000], &[0x1122_3332]),
        ("gfx950", "v_prng_b32 v32, v0", &[0x8000_0001], &[0xc7]),
    ]);
}

#[test]
fn elements_of_6_bits_cross_words() {
    // The values of the codes from 0 to 31.
    let value =
        |code: usize| if code < 16 { code as f32 / 8.0 } else { ((8 + code % 8) << (code / 8 - 1)) as f32 / 8.0 };
    let mut vectors = Vectors::zeros();
    for code in 0..32 {
        vectors.0[code % 2 * 16 + code / 2][0] = float(4.0 * value(code));
    }
    let lines = "v_cvt_scalef32_2xpk16_fp6_f32 v[32:37], v[0:15], v[16:31], 4.0\n\
                 v_cvt_scalef32_pk32_f32_fp6 v[0:31], v[32:37], 0.5";
    let end = vectors.run("gfx950", lines);
    for code in 0..32 {
        assert_eq!(end.get(32, 0, code, 6), code as u64);
        assert_eq!(end.0[code][0], float(value(code) / 2.0));
    }
}

#[test]
fn lanes_share_scales() {
    let mut vectors = Vectors::uniform(&[(0, &[0x2222_2222]), (2, &[0x3838_3838; 2])]);
    vectors.0[4][3] = u32::from_le_bytes([128, 129, 130, 131]);
    vectors.0[4][19] = u32::from_le_bytes([132, 133, 134, 135]);
    let cases = [
        ("fp4 v[32:39], v0, v4", [2.0, 4.0]),
        ("fp4 v[32:39], v0, v4 scale_sel:3", [128.0, 256.0]),
        ("fp4 v[32:39], v0, v4 scale_sel:6", [4.0, 16.0]),
        ("fp8 v[32:39], v[2:3], v4 scale_sel:5", [64.0, 64.0]),
        ("fp8 v[32:39], v[2:3], v4 scale_sel:8", [2.0, 4.0]),
    ];
    for (rest, expected) in cases {
        let end = vectors.run("gfx1250", &format!("v_cvt_scale_pk8_f32_{rest}"));
        assert_eq!([end.0[39][3], end.0[39][19]], expected.map(float), "{rest}");
    }
}

#[test]
fn dpp_and_exec_choose_the_lanes() {
    let mut vectors = Vectors::uniform(&[(1, &[OLD])]);
    vectors.0[0][..6].copy_from_slice(&[0x38, 0x40, 0x44, 0x48, 0x4a, 0x4c]);
    let lanes = |rest| {
        let lines = format!("s_mov_b32 exec_lo, 0x1b\nv_cvt_f32_fp8 v1, v0 row_shr:1 {rest}");
        vectors.run("gfx1201", &lines).0[1][..6].to_vec()
    };
    assert_eq!(lanes(""), [OLD, float(1.0), OLD, OLD, float(4.0), OLD]);
    assert_eq!(lanes("bound_ctrl:1"), [0, float(1.0), OLD, 0, float(4.0), OLD]);
    assert_eq!(lanes("bank_mask:1 fi:1"), [OLD, float(1.0), OLD, float(3.0), OLD, OLD]);
}

#[test]
#[rustfmt::skip]
fn dot_products_and_tables() {
    let table = [0x0302_0100, 0x0706_0504, 0x0b0a_0908, 0xff0e_0d0c, 0x0000_81f3, 0x5000_0000];
    check(&[
        ("gfx1201", "v_dot4_f32_fp8_bf8 v32, v0, v1, 4.0 neg_lo:[0,0,1]", &[0x4844_4038, 0xbc3c_3c42], &[float(0.0)]),
        ("gfx1201", "v_dot4_f32_bf8_fp8 v32, v1, v0, 1.0", &[0x4844_4038, 0xbc3c_3c42], &[float(5.0)]),
        ("gfx1250", "v_perm_pk16_b8_u4 v[32:35], v[2:3], v[0:1], v[4:5]", &table, &[0x0801_ff03, 0, 0, 0x0500_0000]),
        ("gfx1250", "v_perm_pk16_b4_u4 v[32:33], v3, v1, v[4:5]", &table, &[0x4444_c0f0, 0x0444_4444]),
    ]);
}
