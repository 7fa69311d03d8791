//! The float instructions that have code of their own here, beside the host's functions and `half`.

use crate::harness::Kernel;
use half::{bf16, f16};

/// Runs lines that make `v2` from `v2`, `v3` and `v4`, on each of these triples.
fn map(processor: &str, lines: &str, triples: &[[u32; 3]]) -> Vec<u32> {
    let body = format!(
        "v_lshl_add_u32 v0, s2, 6, v0\nv_mul_u32_u24 v0, 12, v0\nglobal_load_dwordx3 v[2:4], v0, s[0:1]\n\
         s_waitcnt vmcnt(0)\n{lines}\nglobal_store_dword v0, v2, s[0:1]"
    );
    let mut kernel = Kernel::new(processor, &body);
    kernel.directives = ".amdhsa_float_denorm_mode_32 3".to_owned();
    kernel.workgroups = triples.len() as u32 / 64;
    kernel.data = triples.concat();
    kernel.run().data.into_iter().step_by(3).collect()
}

fn triples(make: impl Fn(&mut fastrand::Rng) -> u32) -> Vec<[u32; 3]> {
    let mut random = fastrand::Rng::with_seed(3);
    (0..1 << 14).map(|_| [(); 3].map(|()| make(&mut random))).collect()
}

#[test]
fn approximates_within_one_unit_in_the_last_place() {
    type Function = fn(f64) -> f64;
    let functions: [(&str, Function); 5] = [
        ("exp", f64::exp2),
        ("log", f64::log2),
        ("rsq", |value| value.sqrt().recip()),
        ("rcp", f64::recip),
        ("sqrt", f64::sqrt),
    ];
    let flushed = |value: f32| if value.is_subnormal() { 0f32.copysign(value) } else { value };
    let inputs =
        triples(|random| if random.bool() { random.u32(..) } else { (random.f32() * 300.0 - 150.0).to_bits() });
    for (name, function) in functions {
        for (input, found) in inputs.iter().zip(map("gfx942", &format!("v_{name}_f32 v2, v2"), &inputs)) {
            let value = f32::from_bits(input[0]);
            let expected = flushed(function(flushed(value).into()) as f32);
            let is_close = found.abs_diff(expected.to_bits()) <= 1;
            assert!(
                is_close || expected.is_nan() && f32::from_bits(found).is_nan(),
                "{name}({value:e}) gave {found:#x}"
            );
        }
    }
}

#[test]
fn widens_every_f16() {
    let inputs: Vec<_> = (0..1 << 16).map(|bits| [bits, 0, 0]).collect();
    for (bits, found) in (0..=u16::MAX).zip(map("gfx942", "v_cvt_f32_f16 v2, v2", &inputs)) {
        assert_eq!(found, f16::from_bits(bits).to_f32().to_bits(), "{bits:#x}");
    }
}

#[test]
fn narrows_to_the_nearest_or_in_the_direction_of_the_mode() {
    // Most lie on or beside a tie, within or near the range of an `f16`.
    let inputs = triples(|random| {
        (random.u32(..2) << 31 | random.u32(98..146) << 23 | random.u32(..1 << 11) << 12) + random.u32(..3) - 1
    });
    let values = || inputs.iter().map(|input| f32::from_bits(input[0]));
    let narrowed =
        |mode: u32| map("gfx942", &format!("s_setreg_imm32_b32 hwreg(1, 2, 2), {mode}\nv_cvt_f16_f32 v2, v2"), &inputs);
    let [nearest, up, down, toward_zero] = [0, 1, 2, 3].map(narrowed);
    for (index, value) in values().enumerate() {
        assert_eq!(nearest[index], u32::from(f16::from_f32(value).to_bits()), "{value:e}");
        let [above, below] = [up[index], down[index]].map(|bits| f16::from_bits(bits as u16).to_f32());
        assert!(below <= value && value <= above && up[index].abs_diff(down[index]) <= 1, "{value:e}");
        assert_eq!(above == value, below == value, "{value:e}");
        assert_eq!(toward_zero[index], if value < 0.0 { up[index] } else { down[index] }, "{value:e}");
    }
    for (value, found) in values().zip(map("gfx950", "v_cvt_pk_bf16_f32 v2, v2, 0", &inputs)) {
        assert_eq!(found, u32::from(bf16::from_f32(value).to_bits()), "{value:e}");
    }
}

#[test]
fn rounds_a_fused_f16_sum_once() {
    // A product that is a tie, with an addend that an `f32` would lose.
    let mut inputs = triples(|random| random.u32(..0x7c00) | random.u32(..2) << 15);
    inputs[0] = [0x5c03, 0x3e00, 0x0001];
    for (input, found) in inputs.iter().zip(map("gfx942", "v_fma_f16 v2, v2, v3, v4", &inputs)) {
        let [a, b, c] = input.map(|bits| f16::from_bits(bits as u16).to_f64());
        let exact = a.mul_add(b, c);
        let error = |bits: u32| (f16::from_bits(bits as u16).to_f64() - exact).abs();
        let is_nearest = [found.wrapping_sub(1), found + 1].into_iter().all(|other| !error(other).lt(&error(found)));
        assert!(is_nearest || exact.abs() >= 65520.0 && found & 0x7fff == 0x7c00, "{input:x?} gave {found:#x}");
    }
}
