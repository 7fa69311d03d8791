//! How many cycles after its issue the result of an ALU instruction can be used, as LLVM is seen to count them.

use gcn_flow::{FormTable, Kinds, Step, Use, fits};
use gcn_isa::{Dialect, Feature, Generation, Name, Target};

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
            Generation::Gfx12_5 if target.processor().has(Feature::Gfx1251Latencies) => Model::Gfx1251,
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
const ROWS: [Row; 16] = [
    row([ 4,  4,  4,  4,  4], Kinds::SALU, &["*_f32", "*_f16", "s_cvt_*", "s_get_barrier_state"]),
    row([ 2,  2,  2,  2,  2], Kinds::SALU, &["*"]),
    row([ 5,  5, 16, 16, 16], Kinds::MATRIX, &["*_iu8", "*_iu4", "*_f32"]),
    row([ 5,  5,  8,  8,  8], Kinds::MATRIX, &["*"]),
    row([ 7,  8,  8,  8,  8], Kinds::VALU, &["v_s_*"]),
    row([40, 40, 38, 38,  6], Kinds::TRANSCENDENTAL, &["*_f64"]),
    row([10,  9,  7,  8,  8], Kinds::TRANSCENDENTAL, &["*"]),
    row([ 6,  6,  7,  6,  5], Kinds::VALU, &["v_cmpx_*64", "v_cmp_*_i64", "v_cmp_*_u64", "v_fmaak_f64", "v_fmamk_f64"]),
    row([ 6,  6,  7,  6,  5], Kinds::VALU, &["*rev_b64", "*rev_i64", "*_nc_u64", "v_mov_b64", "v_swap*"]),
    row([38, 38, 32, 37,  6], Kinds::VALU, &["v_cvt_*_f64", "v_cvt_f64_*", "v_mul_u64", "v_pk_*64"]),
    row([38, 38, 32, 37,  6], Kinds::VALU, &["v_div_scale_f64", "v_div_fmas_f64"]),
    row([38, 38, 32, 37,  5], Kinds::VALU, &["*_f64"]),
    row([38, 38, 32, 37,  5], Kinds::VALU, &["v_min_i64", "v_min_u64", "v_max_i64", "v_max_u64"]),
    row([ 8,  8, 11,  8,  8], Kinds::VALU, &["v_mul_lo_u32", "v_mul_hi_u32", "v_mul_hi_i32", "v_mad_u32"]),
    row([ 8,  8, 11,  8,  8], Kinds::VALU, &["v_mad_*64_u32", "v_mad_*64_i32"]),
    row([ 8,  8,  6,  6,  6], Kinds::VALU, &["v_qsad_pk_u16_u8", "v_mqsad_u32_u8"]),
];

/// For the instructions of one target.
pub(super) struct Latencies {
    model: Model,
    by_form: FormTable<u8>,
}

impl Latencies {
    pub fn new(target: Target) -> Latencies {
        Latencies { model: Model::of(target), by_form: FormTable::default() }
    }

    pub fn of(&mut self, step: Step, result: &Use) -> u8 {
        if result.operand == Name::Sdst && step.operand(Name::Vdst).is_some() {
            return CARRY_LATENCY;
        }
        // Only a half on `f64` is slow.
        if step.is(Kinds::DUAL) && result.places.count() == 1 {
            return USUAL_LATENCY;
        }
        let cycles = self.by_form.get(step.instruction, || listed(step, self.model));
        let has_8_bits = |name| step.operand(name).is_some_and(|it| it.count() == 16);
        let has_mixed_inputs = step.is(Kinds::MATRIX) && step.mnemonic().ends_with("f8f6f4");
        if has_mixed_inputs && (has_8_bits(Name::Src0) || has_8_bits(Name::Src1)) { 2 * cycles } else { cycles }
    }
}

fn listed(step: Step, model: Model) -> u8 {
    let has_step = |row: &&Row| step.is(row.kinds) && row.mnemonics.iter().any(|it| fits(step.mnemonic(), it));
    ROWS.iter().find(has_step).map_or(USUAL_LATENCY, |row| row.cycles[model as usize])
}
