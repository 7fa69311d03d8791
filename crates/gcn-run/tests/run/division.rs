//! The compilers' sequence for a division must round as the host's does, at every scale.

use crate::harness::Kernel;

/// Any bits, with the exponents at both ends as likely as those between.
fn random_bits(random: &mut fastrand::Rng, bits: u32, mantissa_bits: u32) -> u64 {
    let exponents = 1 << (bits - 1 - mantissa_bits);
    let exponent = match random.u8(..4) {
        0 => random.u64(..60),
        1 => exponents - 1 - random.u64(..4),
        2 => exponents / 2 - 30 + random.u64(..60),
        _ => random.u64(..exponents),
    };
    let mantissa = random.u64(..1 << mantissa_bits) >> (random.u32(..2) * random.u32(..=mantissa_bits));
    u64::from(random.bool()) << (bits - 1) | exponent << mantissa_bits | mantissa
}

/// Divides pairs of numbers, each in 64 bits of the buffer.
fn divide(steps: &str, pairs: &[[u64; 2]]) -> Vec<u64> {
    let body = format!(
        "v_lshl_add_u32 v0, s2, 6, v0\nv_lshlrev_b32 v0, 4, v0\nglobal_load_dwordx4 v[2:5], v0, s[0:1]\n\
         s_waitcnt vmcnt(0)\n{steps}\nglobal_store_dwordx2 v0, v[2:3], s[0:1]"
    );
    let mut kernel = Kernel::new("gfx942", &body);
    kernel.directives = ".amdhsa_float_denorm_mode_32 3".to_owned();
    kernel.workgroups = pairs.len() as u32 / 64;
    kernel.data = pairs.as_flattened().iter().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]).collect();
    kernel.run().data.chunks(4).map(|words| u64::from(words[0]) | u64::from(words[1]) << 32).collect()
}

fn pairs(bits: u32, mantissa_bits: u32) -> Vec<[u64; 2]> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..1 << 15).map(|_| [(); 2].map(|()| random_bits(&mut random, bits, mantissa_bits))).collect()
}

#[test]
fn rounds_an_f32_quotient_correctly() {
    let steps = "
        v_div_scale_f32 v6, s[4:5], v4, v4, v2
        v_div_scale_f32 v7, vcc, v2, v4, v2
        v_rcp_f32 v8, v6
        v_fma_f32 v9, -v6, v8, 1.0
        v_fmac_f32 v8, v9, v8
        v_mul_f32 v9, v7, v8
        v_fma_f32 v10, -v6, v9, v7
        v_fmac_f32 v9, v10, v8
        v_fma_f32 v10, -v6, v9, v7
        v_div_fmas_f32 v10, v10, v8, v9
        v_div_fixup_f32 v2, v10, v4, v2";
    let pairs = pairs(32, 23);
    for (pair, found) in pairs.iter().zip(divide(steps, &pairs)) {
        let [a, b, found] = [pair[0], pair[1], found].map(|bits| f32::from_bits(bits as u32));
        assert!(
            found.to_bits() == (a / b).to_bits() || found.is_nan() && (a / b).is_nan(),
            "{a:e} / {b:e} gave {found:e}"
        );
    }
}

#[test]
fn rounds_an_f64_quotient_correctly() {
    let steps = "
        v_div_scale_f64 v[6:7], s[4:5], v[4:5], v[4:5], v[2:3]
        v_rcp_f64 v[8:9], v[6:7]
        .rept 2
        v_fma_f64 v[10:11], -v[6:7], v[8:9], 1.0
        v_fmac_f64 v[8:9], v[8:9], v[10:11]
        .endr
        v_div_scale_f64 v[10:11], vcc, v[2:3], v[4:5], v[2:3]
        v_mul_f64 v[12:13], v[10:11], v[8:9]
        v_fma_f64 v[6:7], -v[6:7], v[12:13], v[10:11]
        v_div_fmas_f64 v[6:7], v[6:7], v[8:9], v[12:13]
        v_div_fixup_f64 v[2:3], v[6:7], v[4:5], v[2:3]";
    let pairs = pairs(64, 52);
    for (pair, found) in pairs.iter().zip(divide(steps, &pairs)) {
        let [a, b, found] = [pair[0], pair[1], found].map(f64::from_bits);
        assert!(
            found.to_bits() == (a / b).to_bits() || found.is_nan() && (a / b).is_nan(),
            "{a:e} / {b:e} gave {found:e}"
        );
    }
}
