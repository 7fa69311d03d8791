//! How many cycles after its issue the result of an ALU instruction can be used, as LLVM is seen to count them.

use gcn_flow::{Kinds, Step, fits};
use gcn_isa::{Dialect, Feature, Generation, Target};

/// The processors and releases that have one set of latencies. Each is a column of the rows.
#[derive(Clone, Copy)]
enum Model {
    /// Also GFX12.0 to LLVM 22.
    Gfx11,
    Gfx12,
    Gfx1250OfLlvm22,
    Gfx1250,
    Gfx1251,
}

impl Model {
    fn of(target: Target) -> Model {
        let is_llvm_24 = target.dialect == Dialect::Llvm24;
        match target.processor().generation() {
            Generation::Gfx12_5 if !is_llvm_24 => Model::Gfx1250OfLlvm22,
            Generation::Gfx12_5 if target.processor().has(Feature::Packed64) => Model::Gfx1251,
            Generation::Gfx12_5 => Model::Gfx1250,
            Generation::Gfx12 | Generation::Gfx13 if is_llvm_24 => Model::Gfx12,
            _ => Model::Gfx11,
        }
    }
}

struct Row {
    cycles: [u8; 5],
    kinds: Kinds,
    mnemonics: &'static [&'static str],
}

const fn row(cycles: [u8; 5], kinds: Kinds, mnemonics: &'static [&'static str]) -> Row {
    Row { cycles, kinds, mnemonics }
}

/// For the lane mask that an instruction writes beside its result.
pub(super) const CARRY_LATENCY: u8 = 2;

/// For a VALU instruction that has no row.
const USUAL_LATENCY: u8 = 5;

/// The first that fits counts.
#[rustfmt::skip]
const ROWS: [Row; 15] = [
    row([ 4,  4,  4,  4, 4], Kinds::SALU, &["*_f32", "*_f16", "s_cvt_*"]),
    row([ 2,  2,  2,  2, 2], Kinds::SALU, &["*"]),
    row([ 5,  5, 16, 16, 16], Kinds::MATRIX, &["*_iu8", "*_iu4", "*_f32"]),
    row([ 5,  5,  8,  8, 8], Kinds::MATRIX, &["*"]),
    row([ 7,  8,  8,  8, 8], Kinds::VALU, &["v_s_*"]),
    row([40, 40, 38, 38, 6], Kinds::TRANSCENDENTAL, &["*_f64"]),
    row([10,  9,  7,  8, 8], Kinds::TRANSCENDENTAL, &["*"]),
    row([ 6,  6,  7,  6, 5], Kinds::VALU, &["v_cmpx_*64", "v_cmp_*_i64", "v_cmp_*_u64", "v_fmaak_f64", "v_fmamk_f64"]),
    row([ 6,  6,  7,  6, 5], Kinds::VALU, &["*rev_b64", "*rev_i64", "*_nc_u64", "v_mov_b64", "v_swap*"]),
    row([38, 38, 32, 37, 6], Kinds::VALU, &["v_cvt_*_f64", "v_cvt_f64_*", "v_mul_u64", "v_div_scale_f64", "v_pk_*64"]),
    row([38, 38, 32, 37, 5], Kinds::VALU, &["*_f64"]),
    row([38, 38, 32, 37, 5], Kinds::VALU, &["v_min_i64", "v_min_u64", "v_max_i64", "v_max_u64"]),
    row([ 8,  8, 11,  8, 8], Kinds::VALU, &["v_mul_lo_u32", "v_mul_hi_u32", "v_mul_hi_i32", "v_mad_u32"]),
    row([ 8,  8, 11,  8, 8], Kinds::VALU, &["v_mad_*64_u32", "v_mad_*64_i32"]),
    row([ 8,  8,  6,  6, 6], Kinds::VALU, &["v_qsad_pk_u16_u8", "v_mqsad_u32_u8"]),
];

pub(super) fn latency(step: Step, target: Target) -> u8 {
    let has_step = |row: &&Row| step.is(row.kinds) && row.mnemonics.iter().any(|it| fits(step.mnemonic(), it));
    ROWS.iter().find(has_step).map_or(USUAL_LATENCY, |row| row.cycles[Model::of(target) as usize])
}
