//! Each operation on numbers, against plain arithmetic that is wide enough for its exact result.

use fastrand::Rng;
use gcn_isa::{Decoder, Encoder, Instruction, NoExpressions, Op, Operand, OperandValue, Processor, RegisterFile};
use gcn_isa::{Family, Side, Target, TargetId, Unit, templates};
use gcn_semantics::{LaneQuery, Outcome, Wave, Words, evaluate, has_semantics};
use std::collections::BTreeSet;

const LANE: u32 = 37;

/// Registers 2, 4 and 6 of each file start the pairs `a`, `b` and `c`. Register 0, VCC and EXEC start `c` too.
#[derive(Clone, Copy, Debug)]
struct Sources {
    a: u64,
    b: u64,
    c: u64,
    scc: bool,
}

impl Wave for Sources {
    type Word = u32;

    fn register(&self, operand: &Operand, index: u8) -> u32 {
        let OperandValue::Registers(registers) = operand.value else { panic!("{operand:?}") };
        let pair = match registers.first {
            _ if registers.file == RegisterFile::Scc => self.scc.into(),
            2 => self.a,
            4 => self.b,
            _ => self.c,
        };
        (pair >> (32 * index)) as u32
    }

    fn ask(&self, query: LaneQuery<u32>) -> u32 {
        match query {
            LaneQuery::OwnBit(mask) => (join(mask) >> LANE) as u32 & 1,
            LaneQuery::CountBelow { mask, side: Side::Low } => mask.count_ones(),
            LaneQuery::CountBelow { mask, side: Side::High } => (mask << (64 - LANE)).count_ones(),
            LaneQuery::Read { value, lane } => value ^ lane.unwrap_or(0),
        }
    }
}

fn join(words: Words<u32>) -> u64 {
    u64::from(words.low) | u64::from(words.high.unwrap_or(0)) << 32
}

fn decode(line: &str) -> Instruction {
    let on = |name: &str| {
        let mut target = Target::new(name.parse().unwrap());
        target.apply_features("+wavefrontsize64").ok();
        let encoded = Encoder::new(target).encode(line.as_bytes(), &mut NoExpressions).ok()?;
        Decoder::new(target).decode(encoded.bytes()).ok()
    };
    ["gfx950", "gfx1201", "gfx1250", "gfx600"].into_iter().find_map(on).expect(line)
}

fn samples() -> impl Iterator<Item = Sources> {
    let mut random = Rng::with_seed(1);
    let word = |random: &mut Rng| match random.u8(..6) {
        0 => [0, 1, 31, 32, 33, 63, 64, 0x7fff_ffff, 0x8000_0000, u32::MAX][random.usize(..10)],
        1 => random.u32(..70) << 16 | random.u32(..70),
        2 => random.u32(..) >> random.u32(..32),
        3 => 0,
        _ => random.u32(..),
    };
    (0..3000).map(move |_| {
        let [a, b, c] = [(); 3].map(|()| u64::from(word(&mut random)) << 32 | u64::from(word(&mut random)));
        Sources { a, b: if random.u8(..8) == 0 { a } else { b }, c, scc: random.bool() }
    })
}

fn run(operation: &Instruction, sources: &Sources) -> Outcome<u32> {
    evaluate(operation, sources).unwrap_or_else(|| panic!("{operation}"))
}

/// The low `bits` of a number, unsigned and signed.
fn u(value: impl Into<i128>, bits: u32) -> i128 {
    value.into() & ((1 << bits) - 1)
}

fn i(value: impl Into<i128>, bits: u32) -> i128 {
    value.into() << (128 - bits) >> (128 - bits)
}

fn first_bit(mut positions: impl Iterator<Item = u32>, wanted: impl Fn(u32) -> bool) -> i128 {
    positions.position(wanted).map_or(-1, |count| count as i128)
}

fn lane_bit(mask: u64) -> i128 {
    u(mask >> LANE, 1)
}

/// What the flag says of the exact result.
#[derive(Clone, Copy)]
enum Flag {
    Absent,
    Nonzero,
    /// It does not fit as an unsigned number, or as a signed one.
    Carry,
    Overflow,
    Bit64,
    FirstIsLess(fn(u64, u32) -> i128),
}

type Exact = fn(Sources) -> i128;

#[rustfmt::skip]
const RESULTS: &[(&str, Flag, Exact)] = {
    use Flag::*;
    &[
    ("s_mov_b64 s[0:1], 0x80000000", Absent, |_| 0x8000_0000),
    ("s_movk_i32 s0, 0x8000", Absent, |_| -0x8000),
    ("s_cmov_b64 s[0:1], s[2:3]", Absent, |s| if s.scc { s.a } else { s.c }.into()),
    ("s_cselect_b32 s0, s2, s4", Absent, |s| if s.scc { s.a } else { s.b }.into()),
    ("v_cndmask_b32 v0, v2, v4, vcc", Absent, |s| if lane_bit(s.c) == 1 { s.b } else { s.a }.into()),
    ("s_sext_i32_i8 s0, s2", Absent, |s| i(s.a, 8)),
    ("v_cvt_u32_u16 v0, v2", Absent, |s| u(s.a, 16)),
    ("s_pack_lh_b32_b16 s0, s2, s4", Absent, |s| u(s.a, 16) + (u(s.b >> 16, 16) << 16)),
    ("s_pack_hl_b32_b16 s0, s2, s4", Absent, |s| u(s.a >> 16, 16) + (u(s.b, 16) << 16)),
    ("s_not_b64 s[0:1], s[2:3]", Nonzero, |s| (!s.a).into()),
    ("s_and_b64 s[0:1], s[2:3], s[4:5]", Nonzero, |s| (s.a & s.b).into()),
    ("s_andn2_b32 s0, s2, s4", Nonzero, |s| (s.a & !s.b).into()),
    ("s_orn2_b64 s[0:1], s[2:3], s[4:5]", Nonzero, |s| (s.a | !s.b).into()),
    ("s_nand_b32 s0, s2, s4", Nonzero, |s| (!s.a | !s.b).into()),
    ("s_nor_b32 s0, s2, s4", Nonzero, |s| (!s.a & !s.b).into()),
    ("s_xnor_b64 s[0:1], s[2:3], s[4:5]", Nonzero, |s| (!s.a ^ s.b).into()),
    ("v_xor3_b32 v0, v2, v4, v6", Absent, |s| (s.a ^ s.b ^ s.c).into()),
    ("v_and_or_b32 v0, v2, v4, v6", Absent, |s| (s.a & s.b | s.c).into()),
    ("v_bitop3_b32 v0, v2, v4, v6 bitop3:0x6c", Absent, |s| (s.a & s.c ^ s.b).into()),
    ("v_bfi_b32 v0, v2, v4, v6", Absent, |s| (s.a & s.b | !s.a & s.c).into()),
    ("s_lshl_b32 s0, s2, s4", Nonzero, |s| u(s.a, 32) << u(s.b, 5)),
    ("s_lshl_b64 s[0:1], s[2:3], s4", Nonzero, |s| u(s.a, 64) << u(s.b, 6)),
    ("v_lshrrev_b32 v0, v2, v4", Absent, |s| u(s.b, 32) >> u(s.a, 5)),
    ("v_lshrrev_b64 v[0:1], v2, v[4:5]", Absent, |s| u(s.b, 64) >> u(s.a, 6)),
    ("s_ashr_i32 s0, s2, s4", Nonzero, |s| i(s.a, 32) >> u(s.b, 5)),
    ("s_ashr_i64 s[0:1], s[2:3], s4", Nonzero, |s| i(s.a, 64) >> u(s.b, 6)),
    ("v_lshl_or_b32 v0, v2, v4, v6", Absent, |s| u(s.a, 32) << u(s.b, 5) | u(s.c, 32)),
    ("v_alignbit_b32 v0, v2, v4, v6", Absent, |s| (u(s.a, 32) << 32 | u(s.b, 32)) >> u(s.c, 5)),
    ("v_bfe_u32 v0, v2, v4, v6", Absent, |s| u(u(s.a, 32) >> u(s.b, 5), s.c as u32 % 32)),
    ("v_bfe_i32 v0, v2, v4, v6", Absent, |s| if s.c % 32 == 0 { 0 } else { i(i(s.a, 32) >> u(s.b, 5), s.c as u32 % 32) }),
    ("s_bfe_u32 s0, s2, s4", Nonzero, |s| u(u(s.a, 32) >> u(s.b, 5), u(s.b >> 16, 7).min(32) as u32)),
    ("s_bfe_i64 s[0:1], s[2:3], s4", Nonzero, |s| match u(s.b >> 16, 7) { 0 => 0, width => i(i(s.a, 64) >> u(s.b, 6), width as u32) }),
    ("s_bfm_b64 s[0:1], s2, s4", Absent, |s| u(-1, s.a as u32 % 64) << u(s.b, 6)),
    ("s_bitset0_b64 s[0:1], s2", Absent, |s| u(s.c, 64) & !(1 << u(s.a, 6))),
    ("s_bitset1_b32 s0, s2", Absent, |s| u(s.c, 32) | 1 << u(s.a, 5)),
    ("s_brev_b64 s[0:1], s[2:3]", Absent, |s| s.a.reverse_bits().into()),
    ("s_bcnt0_i32_b64 s0, s[2:3]", Nonzero, |s| s.a.count_zeros().into()),
    ("v_bcnt_u32_b32 v0, v2, v4", Absent, |s| i128::from((s.a as u32).count_ones()) + u(s.b, 32)),
    ("s_ff1_i32_b64 s0, s[2:3]", Absent, |s| first_bit(0..64, |bit| s.a >> bit & 1 == 1)),
    ("s_ff0_i32_b32 s0, s2", Absent, |s| first_bit(0..32, |bit| s.a >> bit & 1 == 0)),
    ("s_flbit_i32_b64 s0, s[2:3]", Absent, |s| first_bit((0..64).rev(), |bit| s.a >> bit & 1 == 1)),
    ("s_flbit_i32_i64 s0, s[2:3]", Absent, |s| first_bit((0..64).rev(), |bit| s.a >> bit & 1 != s.a >> 63)),
    ("v_ffbh_i32 v0, v2", Absent, |s| first_bit((0..32).rev(), |bit| s.a >> bit & 1 != s.a >> 31 & 1)),
    ("s_add_u32 s0, s2, s4", Carry, |s| u(s.a, 32) + u(s.b, 32)),
    ("s_add_i32 s0, s2, s4", Overflow, |s| i(s.a, 32) + i(s.b, 32)),
    ("s_addk_i32 s0, 0xfff0", Overflow, |s| i(s.c, 32) - 16),
    ("s_addc_u32 s0, s2, s4", Carry, |s| u(s.a, 32) + u(s.b, 32) + u(s.scc, 1)),
    ("s_sub_u32 s0, s2, s4", Carry, |s| u(s.a, 32) - u(s.b, 32)),
    ("s_sub_i32 s0, s2, s4", Overflow, |s| i(s.a, 32) - i(s.b, 32)),
    ("s_subb_u32 s0, s2, s4", Carry, |s| u(s.a, 32) - u(s.b, 32) - u(s.scc, 1)),
    ("v_add_co_u32 v0, vcc, v2, v4", Carry, |s| u(s.a, 32) + u(s.b, 32)),
    ("v_subbrev_co_u32 v0, vcc, v2, v4, vcc", Carry, |s| u(s.b, 32) - u(s.a, 32) - lane_bit(s.c)),
    ("v_add3_u32 v0, v2, v4, v6", Absent, |s| u(s.a, 32) + u(s.b, 32) + u(s.c, 32)),
    ("s_add_nc_u64 s[0:1], s[2:3], s[4:5]", Absent, |s| u(s.a, 64) + u(s.b, 64)),
    ("s_sub_nc_u64 s[0:1], s[2:3], s[4:5]", Absent, |s| u(s.a, 64) - u(s.b, 64)),
    ("s_lshl3_add_u32 s0, s2, s4", Carry, |s| u(s.a, 32) * 8 + u(s.b, 32)),
    ("v_lshl_add_u32 v0, v2, v4, v6", Absent, |s| (u(s.a, 32) << u(s.b, 5)) + u(s.c, 32)),
    ("v_lshl_add_u64 v[0:1], v[2:3], 3, v[6:7]", Absent, |s| u(s.a, 64) * 8 + u(s.c, 64)),
    ("v_add_lshl_u32 v0, v2, v4, v6", Absent, |s| (u(s.a, 32) + u(s.b, 32)) << u(s.c, 5)),
    ("v_xad_u32 v0, v2, v4, v6", Absent, |s| u(s.a ^ s.b, 32) + u(s.c, 32)),
    ("s_mul_i32 s0, s2, s4", Absent, |s| i(s.a, 32) * i(s.b, 32)),
    ("s_mul_u64 s[0:1], s[2:3], s[4:5]", Absent, |s| s.a.wrapping_mul(s.b).into()),
    ("v_mul_i32_i24 v0, v2, v4", Absent, |s| i(s.a, 24) * i(s.b, 24)),
    ("v_mul_hi_i32_i24 v0, v2, v4", Absent, |s| (i(s.a, 24) * i(s.b, 24)) >> 32),
    ("v_mul_hi_u32 v0, v2, v4", Absent, |s| (u(s.a, 32) * u(s.b, 32)) >> 32),
    ("v_mad_u32_u24 v0, v2, v4, v6", Absent, |s| u(s.a, 24) * u(s.b, 24) + u(s.c, 32)),
    ("v_mad_i32_i16 v0, v2, v4, v6", Absent, |s| i(s.a, 16) * i(s.b, 16) + i(s.c, 32)),
    ("v_mad_u64_u32 v[0:1], vcc, v2, v4, v[6:7]", Bit64, |s| u(s.a, 32) * u(s.b, 32) + u(s.c, 64)),
    ("v_mad_i64_i32 v[0:1], vcc, v2, v4, v[6:7]", Bit64, |s| i(s.a, 32) * i(s.b, 32) + i(s.c, 64)),
    ("s_abs_i32 s0, s2", Nonzero, |s| i(s.a, 32).abs()),
    ("s_absdiff_i32 s0, s2, s4", Nonzero, |s| i(u(s.a, 32) - u(s.b, 32), 32).abs()),
    ("s_min_i32 s0, s2, s4", FirstIsLess(i), |s| i(s.a, 32).min(i(s.b, 32))),
    ("s_max_u32 s0, s2, s4", Absent, |s| u(s.a, 32).max(u(s.b, 32))),
    ("v_min_i64 v[0:1], v[2:3], v[4:5]", Absent, |s| i(s.a, 64).min(i(s.b, 64))),
    ("v_max3_i32 v0, v2, v4, v6", Absent, |s| i(s.a, 32).max(i(s.b, 32)).max(i(s.c, 32))),
    ("v_med3_u32 v0, v2, v4, v6", Absent, |s| { let mut all = [s.a, s.b, s.c].map(|it| u(it, 32)); all.sort(); all[1] }),
    ("v_maxmin_i32 v0, v2, v4, v6", Absent, |s| i(s.a, 32).max(i(s.b, 32)).min(i(s.c, 32))),
    ("v_minmax_u32 v0, v2, v4, v6", Absent, |s| u(s.a, 32).min(u(s.b, 32)).max(u(s.c, 32))),
    ("v_mbcnt_hi_u32_b32 v0, v2, v4", Absent, |s| i128::from(u(s.a, LANE - 32).count_ones()) + u(s.b, 32)),
    ("v_readfirstlane_b32 s0, v2", Absent, |s| s.a.into()),
    ("v_readlane_b32 s0, v2, s4", Absent, |s| (s.a ^ s.b).into()),
    ]
};

type Holds = fn(Sources) -> bool;

const TESTS: &[(&str, Holds)] = &[
    ("s_cmp_lt_i32 s2, s4", |s| i(s.a, 32) < i(s.b, 32)),
    ("s_cmp_ge_u32 s2, s4", |s| u(s.a, 32) >= u(s.b, 32)),
    ("s_cmp_lg_u64 s[2:3], s[4:5]", |s| s.a != s.b),
    ("s_cmpk_gt_i32 s2, 0x8000", |s| i(s.a, 32) > -0x8000),
    ("s_cmpk_le_u32 s2, 0x8000", |s| u(s.a, 32) <= 0x8000),
    ("v_cmp_le_i64 vcc, v[2:3], v[4:5]", |s| i(s.a, 64) <= i(s.b, 64)),
    ("v_cmpx_gt_u64 vcc, v[2:3], v[4:5]", |s| s.a > s.b),
    ("v_cmp_eq_u32 vcc, v2, v4", |s| u(s.a, 32) == u(s.b, 32)),
    ("v_cmp_t_u32 vcc, v2, v4", |_| true),
    ("v_cmp_f_u32 vcc, v2, v4", |_| false),
    ("s_bitcmp0_b32 s2, s4", |s| s.a >> (s.b % 32) & 1 == 0),
    ("s_bitcmp1_b64 s[2:3], s4", |s| s.a >> (s.b % 64) & 1 == 1),
];

type NewExec = fn(u64, u64) -> u64;

const MASKS: &[(&str, NewExec)] = &[
    ("s_and_saveexec_b64 s[0:1], s[2:3]", |source, exec| source & exec),
    ("s_andn1_saveexec_b64 s[0:1], s[2:3]", |source, exec| !source & exec),
    ("s_orn1_saveexec_b64 s[0:1], s[2:3]", |source, exec| !source | exec),
    ("s_andn2_wrexec_b64 s[0:1], s[2:3]", |source, exec| source & !exec),
];

#[test]
fn results_and_flags_are_those_of_exact_arithmetic() {
    for &(line, flag, exact) in RESULTS {
        let operation = decode(line);
        let bits = operation.op().result_type().unwrap().bits().into();
        for sources in samples() {
            let exact = exact(sources);
            let flag = match flag {
                Flag::Absent => None,
                Flag::Nonzero => Some(u(exact, bits) != 0),
                Flag::Carry => Some(u(exact, bits) != exact),
                Flag::Overflow => Some(i(exact, bits) != exact),
                Flag::Bit64 => Some(exact >> 64 & 1 == 1),
                Flag::FirstIsLess(read) => Some(read(sources.a, bits) < read(sources.b, bits)),
            };
            let expected = (Some(u(exact, bits) as u64), flag.map(u32::from));
            let outcome = run(&operation, &sources);
            assert_eq!((outcome.result.map(join), outcome.flag), expected, "{line} of {sources:x?}");
        }
    }
}

#[test]
fn a_comparison_gives_only_a_flag() {
    for &(line, holds) in TESTS {
        let operation = decode(line);
        for sources in samples() {
            let expected = Outcome { result: None, flag: Some(holds(sources).into()), exec: None };
            assert_eq!(run(&operation, &sources), expected, "{line} of {sources:x?}");
        }
    }
}

#[test]
fn exec_is_saved_or_copied() {
    for &(line, new_exec) in MASKS {
        let operation = decode(line);
        for sources in samples() {
            let exec = new_exec(sources.a, sources.c);
            let result = if line.contains("saveexec") { sources.c } else { exec };
            let outcome = run(&operation, &sources);
            let found = (outcome.result.map(join), outcome.exec.map(join), outcome.flag);
            assert_eq!(found, (Some(result), Some(exec), Some((exec != 0).into())), "{line}");
        }
    }
}

#[test]
fn every_bit_table_gives_its_own_bits() {
    let sources = Sources { a: 0xf0, b: 0xcc, c: 0xaa, scc: false };
    for table in 0..=255 {
        let outcome = run(&decode(&format!("v_bitop3_b32 v0, v2, v4, v6 bitop3:{table}")), &sources);
        assert_eq!(outcome.result.unwrap().low & 0xff, table);
    }
}

#[test]
fn a_modifier_that_changes_the_result_is_not_ignored() {
    let sources = samples().next().unwrap();
    for line in [
        "v_add_u32_e64 v0, v2, v4 clamp",
        "v_mov_b32_dpp v0, v2 row_shl:1",
        "v_add_u32_sdwa v0, v2, v4 src0_sel:BYTE_1",
        "v_cmp_eq_u32_sdwa vcc, v2, v4 src0_sel:BYTE_1",
        "v_cndmask_b32_e64 v0, -v2, v4, vcc",
        "v_mad_u32_u16 v0, v2, v4, v6 op_sel:[1,0,0,0]",
        "v_cvt_u32_u16 v0, v2.h",
        "s_movrels_b32 s0, s2",
        "v_pk_mov_b32 v[0:1], v[2:3], v[4:5]",
        "v_add_f32 v0, v2, v4",
    ] {
        assert_eq!(evaluate(&decode(line), &sources), None, "{line}");
    }
}

fn covered_operations() -> Vec<Instruction> {
    let mut covered = Vec::new();
    for processor in Processor::all() {
        let decoder = Decoder::new(Target::new(TargetId::new(processor)));
        for template in templates(processor) {
            let code = [template.bits.to_le_bytes(), [0; 16]].concat();
            covered.extend(decoder.decode(&code).iter().flat_map(Instruction::operations).filter(has_semantics));
        }
    }
    covered
}

#[test]
fn every_family_with_semantics_is_tried_above() {
    let name = |op: Op| format!("{:?}", op.family()).split('(').next().unwrap().to_owned();
    let lines = RESULTS.iter().map(|it| it.0).chain(TESTS.iter().map(|it| it.0)).chain(MASKS.iter().map(|it| it.0));
    let tried: BTreeSet<_> = lines.map(|line| name(decode(line).op())).collect();
    assert_eq!(covered_operations().iter().map(|operation| name(operation.op())).collect::<BTreeSet<_>>(), tried);
}

#[test]
fn a_result_fills_the_destination_and_a_flag_has_somewhere_to_go() {
    let sources = samples().next().unwrap();
    for operation in covered_operations() {
        let outcome = run(&operation, &sources);
        let mut written = operation.operands().filter(|it| it.access != gcn_isa::Access::Read);
        if let Some(result) = outcome.result {
            let OperandValue::Registers(destination) = written.next().unwrap().value else { panic!("{operation}") };
            assert_eq!(result.iter().count(), usize::from(destination.count), "{operation}");
        }
        let is_unstated = operation.op().family() == Family::Max && operation.unit() == Unit::Salu;
        assert_eq!(outcome.flag.is_some() || is_unstated, written.next().is_some(), "{operation}");
    }
}
