//! Loads that transpose, and copies of a tensor's tiles.

use crate::harness::Kernel;
use crate::vectors::Vectors;
use gcn_run::Rule;
use gcn_run::layout::POISON;

/// From a lane and an element of the result, to the lane that has read it and its place there.
type Origin = fn(usize, usize) -> (usize, usize);

#[test]
#[rustfmt::skip]
fn a_transposing_load_deals_its_elements() {
    let eights: Origin = |lane, at| ((lane & 24) + at, lane % 8);
    let bytes: Origin = |lane, at| ((lane & 16) + (lane & 8) / 2 + [0, 1, 2, 3, 8, 9, 10, 11][at], lane % 8);
    let cases: [(&str, &str, usize, usize, Origin); 10] = [
        ("gfx950", "ds_read_b64_tr_b16 v[32:33], v101", 16, 4, |lane, at| ((lane & 48) + 4 * at + lane % 16 / 4, lane % 4)),
        ("gfx950", "ds_read_b64_tr_b8 v[32:33], v101", 8, 8, |lane, at| ((lane & 48) + 2 * at + lane % 16 / 8, lane % 8)),
        ("gfx950", "ds_read_b96_tr_b6 v[32:34], v101", 6, 16, |lane, at| ((lane & 48) + at, lane % 16)),
        ("gfx950", "ds_read_b64_tr_b4 v[32:33], v101", 4, 16, |lane, at| ((lane & 48) + at, lane % 16)),
        ("gfx1250", "s_mov_b32 exec_lo, 1\nds_load_tr16_b128 v[32:35], v101", 16, 8, eights),
        ("gfx1250", "ds_load_tr8_b64 v[32:33], v101", 8, 8, bytes),
        ("gfx1250", "global_load_tr6_b96 v[32:34], v101, s[0:1]", 6, 16, |lane, at| ((lane & 16) / 4 + at / 4 * 8 + at % 4, lane % 16)),
        ("gfx1250", "global_load_tr4_b64 v[32:33], v101, s[0:1]", 4, 16, |lane, at| ((lane & 16) / 2 + (at & 8) * 2 + at % 8, lane % 16)),
        ("gfx1201", "global_load_tr_b64 v[32:33], v101, s[0:1]", 8, 8, bytes),
        ("gfx1201:64", "global_load_tr_b128 v[32:33], v101, s[0:1]", 16, 4, |lane, at| ((lane & 24) + lane / 32 * 4 + at, lane % 8)),
    ];
    fastrand::seed(1);
    let mut vectors = Vectors::zeros();
    for word in vectors.0[..4].iter_mut().flatten() {
        *word = fastrand::u32(..);
    }
    for (processor, line, bits, count, origin) in cases {
        let store = "v_mbcnt_lo_u32_b32 v101, -1, 0\nv_mbcnt_hi_u32_b32 v101, -1, v101\nv_lshlrev_b32 v101, 4, v101\n\
                     ds_write_b128 v101, v[0:3]\nglobal_store_dwordx4 v101, v[0:3], s[0:1]\n";
        let end = vectors.run(processor, &format!("{store}{line}"));
        for lane in 0..end.0[0].len() {
            for at in 0..count {
                let (source, index) = origin(lane, at);
                assert_eq!(end.get(32, lane, at, bits), vectors.get(0, source, index, bits), "{line}: lane {lane}");
            }
        }
    }
    let partly = Kernel::new("gfx1201", "s_mov_b32 exec_lo, 1\nglobal_load_tr_b64 v[2:3], v0, s[0:1]");
    assert_eq!(partly.fail().fault.rule, Rule::Unsupported);
}

const LOAD: &str = "tensor_load_to_lds s[20:23], s[24:31], s[32:35], s[36:39]\n";
const STORE: &str = "tensor_store_from_lds s[20:23], s[24:31], s[32:35], s[36:39]\n";

/// Flips bits in the fields of a descriptor, each as its group, its first bit and its value. The tensor is `data`, whose words count
/// from 0. Afterwards `v1` has the first words of LDS.
fn tensor_kernel(fields: &[(usize, usize, u32)], lines: &str) -> Kernel {
    let mut words = [0; 21];
    for &(group, bit, value) in [(0, 0, 1), (0, 126, 2), (1, 16, 2)].iter().chain(fields) {
        let word = [0, 4, 12, 16][group] + bit / 32;
        let shifted = u64::from(value) << (bit % 32);
        words[word] ^= shifted as u32;
        words[word + 1] ^= (shifted >> 32) as u32;
    }
    let moves: String = (0..20).map(|word| format!("s_mov_b32 s{}, {}\n", 20 + word, words[word])).collect();
    let body =
        format!("{moves}s_mov_b32 s22, s0\ns_or_b32 s23, s23, s1\nv_lshlrev_b32 v0, 2, v0\n{lines}ds_load_b32 v1, v0");
    Kernel { data: (0..256).collect(), ..Kernel::new("gfx1250", &body) }
}

/// A tile of 3 rows of 4, in a tensor whose rows are 10 apart.
fn tile(columns: u32, rows: u32) -> Vec<(usize, usize, u32)> {
    vec![(1, 112, 4), (1, 128, 3), (1, 48, columns), (1, 80, rows), (1, 160, 10)]
}

#[test]
#[rustfmt::skip]
fn a_tensor_load_fills_lds() {
    const P: u32 = POISON;
    let cases: [(_, &[_], &[u32]); 7] = [
        (tile(3, 2), &[(0, 32, 4)], &[P, 0, 1, 2, 0, 10, 11, 12, 0, 0, 0, 0, 0, P]),
        // Turned off, by its type and by its count
        (tile(9, 9), &[(0, 126, 2)], &[P]),
        (tile(9, 9), &[(0, 0, 1)], &[P]),
        // One word of padding after two
        (tile(9, 9), &[(1, 20, 1)], &[0, 1, P, 2, 3, P, 10, 11, P, 12]),
        // A third dimension
        (tile(1, 9), &[(1, 144, 2), (2, 0, 2), (1, 208, 100)], &[0, 0, 0, 0, 10, 0, 0, 0, 20, 0, 0, 0, 100, 0, 0, 0, 110]),
        // Two iterations
        (tile(9, 5), &[(1, 19, 1), (2, 112, 1), (2, 64, 30), (2, 32, 13)], &[0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23, P, 30, 31, 32, 33, 40, 41, 42, 43, 0]),
        // Rows 7, 2 and 9
        (tile(9, 9), &[(0, 31, 1), (2, 0, 7), (2, 16, 2), (2, 32, 9)], &[70, 71, 72, 73, 20, 21, 22, 23, 0, 0, 0, 0, P]),
    ];
    for (tile, fields, expected) in cases {
        let end = tensor_kernel(&[&tile, fields].concat(), LOAD).run();
        assert_eq!(end.v[1][..expected.len()], *expected, "{fields:?}");
    }
}

#[test]
fn a_tensor_store_stays_inside_the_tensor_and_arrives_at_its_barrier() {
    let fields = [&tile(2, 2)[..], &[(1, 18, 1), (1, 32, 8)]].concat();
    let end = tensor_kernel(&fields, &format!("ds_store_b32 v0, v0\n{STORE}")).run();
    assert_eq!(end.data[..13], [0, 4, 2, 3, 4, 5, 6, 7, 8, 9, 16, 20, 12]);
    assert_eq!(end.data[20], 20);
    assert_eq!(end.v[1][16], 63);
}

#[test]
fn a_tensor_copy_stops_at_the_ends_of_its_memories() {
    for (field, words) in [((0, 32, 16380), "LDS"), ((1, 160, 256), "`data`"), ((1, 144, 0xffff), "LDS")] {
        let fault = tensor_kernel(&[&tile(9, 9)[..], &[field]].concat(), LOAD).fail().fault;
        assert_eq!(fault.rule, Rule::OutOfBounds);
        assert!(fault.message.contains(words), "{}", fault.message);
    }
}
