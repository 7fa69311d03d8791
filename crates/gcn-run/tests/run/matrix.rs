//! Matrix instructions. Each case spells out where its own elements lie.

use crate::harness::Kernel;
use crate::vectors::{FLUSH, SATURATE, Vectors};
use gcn_run::Rule;

/// The first registers of the operands.
const A: usize = 0;
const B: usize = 16;
const D: usize = 32;
const INDEXES: usize = 48;
const SCALES: usize = 50;

/// A format's size, and its codes for 1, 2, 3 and -1.
#[derive(Clone, Copy)]
struct Format(usize, [u64; 4]);

const VALUES: [f64; 4] = [1.0, 2.0, 3.0, -1.0];
const F64: Format = Format(64, [0x3ff0 << 48, 0x4000 << 48, 0x4008 << 48, 0xbff0 << 48]);
const F32: Format = Format(32, [0x3f80_0000, 0x4000_0000, 0x4040_0000, 0xbf80_0000]);
const F16: Format = Format(16, [0x3c00, 0x4000, 0x4200, 0xbc00]);
const BF16: Format = Format(16, [0x3f80, 0x4000, 0x4040, 0xbf80]);
const FP8: Format = Format(8, [0x38, 0x40, 0x44, 0xb8]);
const BF8: Format = Format(8, [0x3c, 0x40, 0x42, 0xbc]);
const FP8_FNUZ: Format = Format(8, [0x40, 0x48, 0x4c, 0xc0]);
const BF8_FNUZ: Format = Format(8, [0x40, 0x44, 0x46, 0xc0]);
const FP6: Format = Format(6, [0x08, 0x10, 0x14, 0x28]);
const BF6: Format = Format(6, [0x0c, 0x10, 0x12, 0x2c]);
const FP4: Format = Format(4, [2, 4, 5, 10]);
const I8: Format = Format(8, [1, 2, 3, 0xff]);
const I4: Format = Format(4, [1, 2, 3, 0xf]);

/// From a row of A or a column of B, and K, to a lane and an element there. For D, from a column and a row.
type Place = fn(usize, usize) -> (usize, usize);

/// The blocks of a product count as more lines.
#[derive(Clone)]
struct Case {
    processor: &'static str,
    line: &'static str,
    /// Blocks, M, N and K.
    shape: [usize; 4],
    a: (Format, Place),
    b: (Format, Place),
    d: Place,
    indexes: Option<Place>,
    /// For A and B: the places of the bytes that scale each block, and the size of a block.
    scales: Option<([Place; 2], usize)>,
}

fn case(processor: &'static str, line: &'static str, shape: [usize; 4], factors: (Format, Place), d: Place) -> Case {
    Case { processor, line, shape, a: factors, b: factors, d, indexes: None, scales: None }
}

impl Case {
    fn with_b(self, format: Format, place: Place) -> Case {
        Case { b: (format, place), ..self }
    }

    /// Fills the registers of a factor, and gives its values.
    fn fill(&self, vectors: &mut Vectors, side: usize, lines: usize, depth: usize) -> Vec<Vec<f64>> {
        let (Format(bits, codes), place) = [self.a, self.b][side];
        let mut values = vec![vec![0.0; depth]; lines];
        for (line, values) in values.iter_mut().enumerate() {
            for (k, value) in values.iter_mut().enumerate() {
                let choice = fastrand::usize(..4);
                let (lane, item) = place(line, k);
                let step = if self.processor.starts_with("gfx1100") { 16 } else { 64 };
                for copy in (lane..64).step_by(step) {
                    vectors.set([A, B][side], copy, item, bits, codes[choice]);
                }
                *value = VALUES[choice];
            }
            let Some((places, size)) = self.scales else { continue };
            for (block, values) in values.chunks_mut(size).enumerate() {
                let exponent = fastrand::i32(-2..3);
                let (lane, byte) = places[side](line, block);
                vectors.set(SCALES + 2 * side, lane, byte, 8, (127 + exponent) as u64);
                for value in values {
                    *value *= 2f64.powi(exponent);
                }
            }
        }
        values
    }

    fn spread(vectors: &mut Vectors, place: Place, line: usize, packed: &[f64]) -> Vec<f64> {
        let mut dense = vec![0.0; 2 * packed.len()];
        for pair in 0..packed.len() / 2 {
            let low = fastrand::usize(..3);
            for (k, index) in [(2 * pair, low), (2 * pair + 1, fastrand::usize(low + 1..4))] {
                let (lane, item) = place(line, k);
                vectors.set(INDEXES, lane, item, 2, index as u64);
                dense[4 * pair + index] = packed[k];
            }
        }
        dense
    }

    /// The size and the code of an element of the result.
    fn result(&self, value: f64) -> (usize, u64) {
        let single = u64::from((value as f32).to_bits());
        match self.line.split('_').find(|word| ["f64", "f32", "i32", "f16", "bf16"].contains(word)).unwrap() {
            "f64" => (64, value.to_bits()),
            "f32" => (32, single),
            "i32" => (32, u64::from(value as i32 as u32)),
            "bf16" => (16, single >> 16),
            _ if value == 0.0 => (16, 0),
            _ => (16, single >> 16 & 0x8000 | ((single >> 13 & 0x3ffff) - (112 << 10))),
        }
    }

    fn check(&self) {
        self.check_with(|_, _| {});
    }

    /// `change` does to the lines of A and B what the instruction's modifiers should.
    fn check_with(&self, change: impl Fn(&mut [Vec<f64>], &mut [Vec<f64>])) {
        fastrand::seed(1);
        let [blocks, m, n, k] = self.shape;
        let mut vectors = Vectors::zeros();
        let mut a = self.fill(&mut vectors, 0, blocks * m, if self.indexes.is_some() { k / 2 } else { k });
        let mut b = self.fill(&mut vectors, 1, blocks * n, k);
        if let Some(place) = self.indexes {
            a = a.iter().enumerate().map(|(line, packed)| Case::spread(&mut vectors, place, line, packed)).collect();
        }
        change(&mut a, &mut b);
        let mut expected = Vec::new();
        for (column, b) in b.iter().enumerate() {
            for row in 0..m {
                let addend = f64::from(fastrand::i8(1..10));
                let sum: f64 = a[column / n * m + row].iter().zip(b).map(|(a, b)| a * b).sum();
                let (lane, item) = (self.d)(column, row);
                let (bits, code) = self.result(addend);
                vectors.set(D, lane, item, bits, code);
                expected.push((lane, item, self.result(sum + addend)));
            }
        }
        let end = vectors.run(self.processor, self.line);
        for (lane, item, (bits, code)) in expected {
            assert_eq!(end.get(D, lane, item, bits), code, "lane {lane}, element {item} of {}", self.line);
        }
    }
}

const MFMA_32: Place = |j, i| (j % 32 + (i & 4) * 8, j / 32 * 16 + i / 8 * 4 + i % 4);
const MFMA_16: Place = |j, i| (j % 16 + i / 4 * 16, j / 16 * 4 + i % 4);
const WMMA: Place = |j, i| (j + (i & 8) * 2, i / 16 * 8 + i % 8);
const WMMA_64: Place = |j, i| (j + (i & 8) * 2 + (i & 4) * 8, i % 4);
const OWN_LANE: Place = |i, k| (i, k);

#[test]
#[rustfmt::skip]
fn mfma_has_its_layouts() {
    let cases = [
        case("gfx942", "v_mfma_f32_32x32x8_f16 v[32:47], v[0:1], v[16:17], v[32:47]", [1, 32, 32, 8], (F16, |i, k| (i + k / 4 * 32, k % 4)), MFMA_32),
        case("gfx90a", "v_mfma_f32_16x16x16bf16_1k v[32:35], v[0:1], v[16:17], v[32:35]", [1, 16, 16, 16], (BF16, |i, k| (i + k / 4 * 16, k % 4)), MFMA_16),
        case("gfx942", "v_mfma_f32_16x16x4_f32 v[32:35], v0, v16, v[32:35]", [1, 16, 16, 4], (F32, |i, k| (i + k * 16, 0)), MFMA_16),
        case("gfx942", "v_mfma_f32_32x32x4_xf32 v[32:47], v[0:1], v[16:17], v[32:47]", [1, 32, 32, 4], (F32, |i, k| (i + k / 2 * 32, k % 2)), MFMA_32),
        case("gfx942", "v_mfma_i32_32x32x4_2b_i8 v[32:63], v0, v16, v[32:63]", [2, 32, 32, 4], (I8, OWN_LANE), MFMA_32),
        case("gfx942", "v_mfma_f32_4x4x4_16b_f16 v[32:35], v[0:1], v[16:17], v[32:35]", [16, 4, 4, 4], (F16, OWN_LANE), OWN_LANE),
        case("gfx942", "v_mfma_f64_16x16x4_f64 v[32:39], v[0:1], v[16:17], v[32:39]", [1, 16, 16, 4], (F64, |i, k| (i + k * 16, 0)), |j, i| (j + i % 4 * 16, i / 4)),
        case("gfx90a", "v_mfma_f64_4x4x4f64 v[32:33], v[0:1], v[16:17], v[32:33]", [4, 4, 4, 4], (F64, |i, k| (i + k * 16, 0)), |j, i| (j + i * 16, 0)),
        case("gfx942", "v_mfma_f32_16x16x32_fp8_bf8 v[32:35], v[0:1], v[16:17], v[32:35]", [1, 16, 16, 32], (FP8_FNUZ, |i, k| (i + k / 8 * 16, k % 8)), MFMA_16)
            .with_b(BF8_FNUZ, |j, k| (j + k / 8 * 16, k % 8)),
        case("gfx950", "v_mfma_f32_16x16x128_f8f6f4 v[32:35], v[0:7], v[16:21], v[32:35] cbsz:1 blgp:2", [1, 16, 16, 128], (BF8, |i, k| (i + (k & 48), k / 64 * 16 + k % 16)), MFMA_16)
            .with_b(FP6, |j, k| (j + k / 32 * 16, k % 32)),
    ];
    for case in cases {
        case.check();
    }
}

#[test]
#[rustfmt::skip]
fn wmma_has_its_layouts() {
    let cases = [
        case("gfx1100", "v_wmma_f32_16x16x16_f16 v[32:39], v[0:7], v[16:23], v[32:39]", [1, 16, 16, 16], (F16, OWN_LANE), |j, i| (j + i % 2 * 16, i / 2)),
        case("gfx1100:64", "v_wmma_i32_16x16x16_iu4 v[32:35], v[0:1], v[16:17], v[32:35] neg_lo:[1,1,0]", [1, 16, 16, 16], (I4, OWN_LANE), |j, i| (j + i % 4 * 16, i / 4)),
        case("gfx1100", "v_wmma_f16_16x16x16_f16 v[32:39], v[0:7], v[16:23], v[32:39] op_sel:[0,0,1]", [1, 16, 16, 16], (F16, OWN_LANE), |j, i| (j + i % 2 * 16, i | 1)),
        case("gfx1201", "v_wmma_bf16_16x16x16_bf16 v[32:35], v[0:3], v[16:19], v[32:35]", [1, 16, 16, 16], (BF16, |i, k| (i + (k & 4) * 4, k / 8 * 4 + k % 4)), WMMA),
        case("gfx1170", "v_wmma_f32_16x16x16_fp8_fp8 v[32:39], v[0:1], v[16:17], v[32:39]", [1, 16, 16, 16], (FP8, |i, k| (i + k / 8 * 16, k % 8)), WMMA),
        case("gfx1201:64", "v_wmma_f16_16x16x16_f16 v[32:33], v[0:1], v[16:17], v[32:33]", [1, 16, 16, 16], (F16, |i, k| (i + k / 4 * 16, k % 4)), WMMA_64),
        case("gfx1201:64", "v_wmma_i32_16x16x16_iu4 v[32:35], v0, v16, v[32:35] neg_lo:[1,1,0]", [1, 16, 16, 16], (I4, |i, k| (i + k / 8 * 16, k % 8)), WMMA_64),
        case("gfx1250", "v_wmma_f32_16x16x4_f32 v[32:39], v[0:1], v[16:17], v[32:39]", [1, 16, 16, 4], (F32, |i, k| (i + k / 2 * 16, k % 2)), WMMA),
        case("gfx1251", "v_wmma_f64_16x16x4_f64 v[32:47], v[0:3], v[16:19], v[32:47]", [1, 16, 16, 4], (F64, |i, k| (i + k / 2 * 16, k % 2)), WMMA),
        case("gfx1250", "v_wmma_f16_16x16x64_bf8_bf8 v[32:35], v[0:7], v[16:23], v[32:35]", [1, 16, 16, 64], (BF8, |i, k| (i + (k & 8) * 2, k / 16 * 8 + k % 8)), WMMA),
        case("gfx1250", "v_wmma_f32_16x16x128_f8f6f4 v[32:39], v[0:11], v[16:31], v[32:39] matrix_a_fmt:MATRIX_FMT_BF6", [1, 16, 16, 128], (BF6, |i, k| (i + (k & 32) / 2, k / 64 * 32 + k % 32)), WMMA)
            .with_b(FP8, |j, k| (j + (k & 16), k / 32 * 16 + k % 16)),
    ];
    for case in cases {
        case.check();
    }
}

#[test]
#[rustfmt::skip]
fn indexes_spread_a_sparse_matrix() {
    let cases: [(Case, Place, Place); 6] = [
        (case("gfx942", "v_smfmac_f32_16x16x32_f16 v[32:35], v[0:1], v[16:19], v48 abid:2", [1, 16, 16, 32], (F16, |i, k| (i + k / 4 * 16, k % 4)), MFMA_16),
            |j, k| (j + k / 8 * 16, k % 8), |i, k| (i + k / 4 * 16, 8 + k % 4)),
        (case("gfx942", "v_smfmac_i32_32x32x32_i8 v[32:47], v[0:1], v[16:19], v48 cbsz:1 abid:1", [1, 32, 32, 32], (I8, |i, k| (i + k / 8 * 32, k % 8)), MFMA_32),
            |j, k| (j + k / 16 * 32, k % 16), |i, k| (i + k / 8 * 32, k % 8)),
        (case("gfx950", "v_smfmac_f32_16x16x64_bf16 v[32:35], v[0:3], v[16:23], v48 abid:1", [1, 16, 16, 64], (BF16, |i, k| (i + k / 8 * 16, k % 8)), MFMA_16),
            |j, k| (j + (k & 24) * 2, k / 32 * 8 + k % 8), |i, k| (i + k / 8 * 16, 8 + k % 8)),
        (case("gfx1201", "v_swmmac_f32_16x16x32_f16 v[32:39], v[0:3], v[16:23], v48 index_key:1", [1, 16, 16, 32], (F16, |i, k| (i + (k & 4) * 4, k / 8 * 4 + k % 4)), WMMA),
            |j, k| (j + (k & 8) * 2, k / 16 * 8 + k % 8), |i, k| (i + (k & 4) * 4, 8 + k / 8 * 4 + k % 4)),
        (case("gfx1201:64", "v_swmmac_i32_16x16x32_iu4 v[32:35], v0, v16, v48 neg_lo:[1,1,0]", [1, 16, 16, 32], (I4, |i, k| (i + k / 8 * 16, k % 8)), WMMA_64),
            |j, k| (j + (k & 8) * 4 + (k & 16), k % 8), |i, k| (i + k / 8 * 16, k % 8)),
        (case("gfx1250", "v_swmmac_f32_16x16x64_f16 v[32:39], v[0:7], v[16:31], v48", [1, 16, 16, 64], (F16, |i, k| (i + (k & 8) * 2, k / 16 * 8 + k % 8)), WMMA),
            |j, k| (j + (k & 16), k / 32 * 16 + k % 16), |i, k| (i + (k & 16), k % 16)),
    ];
    for (case, b, indexes) in cases {
        Case { indexes: Some(indexes), b: (case.a.0, b), ..case }.check();
    }
}

#[test]
#[rustfmt::skip]
fn each_block_has_its_scale() {
    let fp4: Place = |i, k| (i % 16 + (k & 32) / 2, i / 16 * 64 + k / 64 * 32 + k % 32);
    let cases: [(Case, [Place; 2], usize); 3] = [
        (case("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4 v[32:47], v[0:3], v[16:23], v[32:47], v50, v52 op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:4", [1, 32, 32, 64], (FP4, |i, k| (i + (k & 32), k % 32)), MFMA_32)
            .with_b(FP8, |j, k| (j + (k & 16) * 2, k / 32 * 16 + k % 16)),
            [|i, block| (i + 32 * block, 1), |j, block| (j + 32 * block, 2)], 32),
        (case("gfx1250", "v_wmma_scale_f32_16x16x128_f8f6f4 v[32:39], v[0:15], v[16:23], v[32:39], v50, v52 matrix_b_fmt:MATRIX_FMT_FP4 matrix_a_scale:MATRIX_SCALE_ROW1", [1, 16, 16, 128], (FP8, |i, k| (i + (k & 16), k / 32 * 16 + k % 16)), WMMA)
            .with_b(FP4, fp4),
            [|i, block| (i + 16, block), OWN_LANE], 32),
        (case("gfx1250", "v_wmma_scale16_f32_32x16x128_f4 v[32:47], v[0:15], v[16:23], v[32:47], v[50:51], v[52:53]", [1, 32, 16, 128], (FP4, fp4), WMMA),
            [OWN_LANE, OWN_LANE], 16),
    ];
    for (case, places, size) in cases {
        Case { scales: Some((places, size)), ..case }.check();
    }
}

#[test]
fn blocks_share_their_factors() {
    let line = "v_mfma_f32_16x16x4_4b_f16 v[32:47], v[0:1], v[16:17], v[32:47] cbsz:1 abid:1 blgp:3";
    case("gfx942", line, [4, 16, 16, 4], (F16, OWN_LANE), MFMA_16).check_with(|a, b| {
        for row in 0..64 {
            a[row] = a[row | 16].clone();
        }
        b.rotate_left(16);
    });
    let line = "v_mfma_f32_32x32x1_2b_f32 v[32:63], v0, v16, v[32:63] cbsz:2";
    assert_eq!(Vectors::zeros().kernel("gfx942", line).fail().fault.rule, Rule::Unsupported);
}

#[test]
fn signs_reach_even_and_odd_elements() {
    let line = "v_wmma_f32_16x16x16_f16 v[32:39], v[0:3], v[16:19], v[32:39] neg_hi:[0,1,0]";
    case("gfx1201", line, [1, 16, 16, 16], (F16, |i, k| (i + k / 8 * 16, k % 8)), WMMA).check_with(|_, b| {
        for value in b.iter_mut().flatten().skip(1).step_by(2) {
            *value = -*value;
        }
    });
}

/// The first word of D, if every lane has these words in all of A, B and C.
fn first_word(processor: &str, lines: &str, [a, b, c]: [u32; 3]) -> u32 {
    let operands: [(usize, &[u32]); 3] = [(A, &[a; 16]), (B, &[b; 16]), (D, &[c; 32])];
    Vectors::uniform(&operands).run(processor, lines).0[D][0]
}

#[test]
#[rustfmt::skip]
fn addends_signs_and_limits() {
    let float = f32::to_bits;
    let ones = 0x3c00_3c00;
    let f16 = "v_mfma_f32_16x16x16f16 v[32:35], v[0:1], v[16:17], v[32:35]";
    let bf16 = "v_mfma_f32_16x16x16_bf16 v[32:35], v[0:1], v[16:17], v[32:35]";
    let f32 = "v_mfma_f32_4x4x1_16b_f32 v[32:35], v0, v16, v[32:35]";
    let iu8 = "v_wmma_i32_16x16x16_iu8 v[32:39], v[0:1], v[16:17], v[32:39]";
    let cases = [
        ("gfx942", "s_mov_b64 exec, 2\nv_mfma_f32_16x16x16_f16 v[32:35], v[0:1], v[16:17], 0.5", [ones, ones, 0], float(16.5)),
        ("gfx908", "v_accvgpr_write_b32 a4, 2.0\nv_mfma_f32_4x4x1f32 a[0:3], v0, v16, a[4:7]\nv_accvgpr_read_b32 v32, a0", [float(3.0), float(5.0), 0], float(17.0)),
        ("gfx1201", "v_wmma_f16_16x16x16_f16 v[32:35], v[0:3], v[16:19], 2.0", [ones, ones, 0], 0x4c80_4c80),
        ("gfx1100", "v_wmma_f16_16x16x16_f16 v[32:39], v[0:7], v[16:23], 2.0", [ones, ones, 0x1234_5678], 0x1234_4c80),
        ("gfx1250", "v_wmma_bf16f32_16x16x32_bf16 v[32:35], v[0:7], v[16:23], v[40:47]", [0x3f80_3f80, 0x3f80_3f80, float(1.0)], 0x4204_4204),
        ("gfx1201", "v_wmma_f32_16x16x16_fp8_fp8 v[32:39], v[0:1], v[16:17], v[32:39] neg_lo:[0,0,1] neg_hi:[0,0,1]", [0x3838_3838, 0x3838_3838, float(-3.0)], float(13.0)),
        ("gfx942", "v_mfma_f64_4x4x4_4b_f64 v[34:35], v[0:1], v[16:17], 1.0 neg:[1,0,1]\nv_mov_b32 v32, v35", [0x3ff0_0000, 0x4000_0000, 0], 0xc022_0000),
        // Signedness, and sums that overflow
        ("gfx1201", &format!("{iu8} neg_lo:[0,1,0]"), [u32::MAX, u32::MAX, 0], (-255 * 16) as u32),
        ("gfx1201", iu8, [1, 1, 0x7fff_ffff], 0x8000_0003),
        ("gfx1201", &format!("{iu8} clamp"), [1, 1, 0x7fff_ffff], 0x7fff_ffff),
        ("gfx942", bf16, [0x7f00, 0x7f00, 0], float(f32::INFINITY)),
        ("gfx942", &format!("{SATURATE}{bf16}"), [0x7f00, 0x7f00, 0], float(f32::MAX)),
        ("gfx942", &format!("{SATURATE}{bf16}"), [0x7f80, 0x7f00, 0], float(f32::INFINITY)),
        ("gfx942", bf16, [0x7f80, 0, 0], 0x7fc0_0000),
        // Denormals
        ("gfx942", &format!("{FLUSH}{f16}"), [1, ones, 0], float(2f32.powi(-21))),
        ("gfx90a", f16, [1, ones, 1], 0),
        ("gfx942", f32, [2, float(1.0), 1], 3),
        ("gfx942", &format!("{FLUSH}{f32}"), [2, float(1.0), 1], 1),
        // Each product of `f32` is rounded into the addend, so four halves of its last place are lost one by one.
        ("gfx942", "v_mfma_f32_16x16x4_f32 v[32:35], v0, v16, v[32:35]", [float(1.0), float(1.0), float(16_777_216.0)], float(16_777_216.0)),
        ("gfx942", "v_mfma_f32_16x16x8_xf32 v[32:35], v[0:1], v[16:17], 0", [0x3f80_3fff, float(1.0), 0], 0x4100_2000),
        // Scales that are the same for all
        ("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4 v[32:35], v[0:3], v[16:19], 0, 4.0, 0.5 op_sel_hi:[0,0,0] cbsz:4 blgp:4", [0x2222_2222, 0x2222_2222, 0], float(256.0)),
        ("gfx1250", "s_mov_b32 s4, 0x3c\nv_wmma_scale_f32_32x16x128_f4 v[32:47], v[0:15], v[16:23], 0, s4, 0 matrix_a_scale_fmt:MATRIX_SCALE_FMT_E4M3", [0x2222_2222, 0x2222_2222, 0], float(192.0)),
    ];
    for (processor, lines, words, expected) in cases {
        assert_eq!(first_word(processor, lines, words), expected, "{lines} on {processor}");
    }
}

#[test]
fn vgprs_beyond_the_accumulator_offset_are_agprs() {
    // This is `v_mov_b32 v161, 2.0`, which the assembler would refuse.
    let body = ".long 0x7f4202f4\nv_mfma_f32_4x4x1_16b_f32 v[4:7], a1, a1, 0";
    let kernel = Kernel { accum_offset: 160, ..Kernel::new("gfx942", body) };
    assert_eq!(kernel.run().v[4][0], 4f32.to_bits());
}
