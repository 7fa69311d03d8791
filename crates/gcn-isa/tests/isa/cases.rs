//! Lines with recorded results.

use crate::{assemble, hex, list};
use gcn_isa::{Decoder, Dialect, Encoder, Fault, NoExpressions, Target, explain};
use std::fmt::Write;

/// Each target with the rest of its line.
fn cases(text: &str) -> impl Iterator<Item = (Target, &str)> {
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (name, rest) = line.split_once(' ').unwrap();
        let (processor, features) = name.split_once(',').unwrap_or((name, ""));
        let mut target = Target::new(processor.parse().unwrap());
        target.apply_features(features).unwrap();
        (target, rest)
    })
}

fn check_both_ways(text: &str) {
    let mut wrong = String::new();
    for (target, case) in cases(text) {
        let parts: Vec<_> = case.split(" => ").collect();
        let (line, digits, listing) = (parts[0], parts[1], *parts.get(2).unwrap_or(&parts[0]));
        let code: Vec<_> =
            (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..][..2], 16).unwrap()).collect();
        let assembled = assemble(target, line);
        if line != "-" && assembled != Ok(code.clone()) {
            writeln!(wrong, "{case}\n    assembles to {:?}", assembled.map(|code| hex(&code))).unwrap();
        }
        let listed = list(target, &code);
        if listed != Some((listing.to_owned(), &code)) {
            writeln!(wrong, "{case}\n    is listed as {listed:?}").unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn like_llvm() {
    check_both_ways(include_str!("like_llvm.txt"));
}

#[test]
fn like_llvm_24() {
    check_both_ways(include_str!("like_llvm_24.txt"));
}

#[test]
fn unlike_llvm() {
    check_both_ways(include_str!("unlike_llvm.txt"));
}

#[test]
fn problems_say_where_and_why() {
    let mut report = String::new();
    for (target, line) in cases(include_str!("refusals.txt")) {
        let (level, problem) = match Encoder::new(target.as_in_llvm()).encode(line.as_bytes(), &mut NoExpressions) {
            Ok(encoded) => ("warning", encoded.warning.expect(line).into_details()),
            Err(problem) => (problem.fault().map_or("error", Fault::name), problem.into_details()),
        };
        let marks = " ".repeat(problem.span.start) + &"^".repeat(problem.span.len().max(1));
        writeln!(report, "{line}    ({})\n{marks}\n{level}: {}", target.processor(), problem.message).unwrap();
        writeln!(report, "{}", problem.hint.map(|hint| format!("hint: {}\n", hint.text)).unwrap_or_default()).unwrap();
    }
    insta::assert_snapshot!(report);
}

#[test]
fn the_dialect_decides_a_store_that_reads_both_ways() {
    let target = Target::new("gfx700".parse().unwrap());
    let encode = |dialect| {
        Encoder::new(Target { dialect, ..target }).encode(b"flat_store_dwordx2 v[1:2], v[3:4]", &mut NoExpressions)
    };
    assert_eq!(encode(Dialect::Llvm22).unwrap().bytes()[4..6], [1, 3]);
    assert_eq!(encode(Dialect::Llvm3_8).unwrap().bytes()[4..6], [3, 1]);
    assert_eq!(encode(Dialect::Undecided).unwrap_err().fault(), Some(Fault::AmbiguousStore));
}

#[test]
fn a_fault_can_be_let_pass() {
    let (encoder, line) = (Encoder::new(Target::new("gfx942".parse().unwrap())), b"s_mov_b64 s[0:1], -256");
    assert!(encoder.try_encode(line, &mut NoExpressions).is_none());
    let encoded = encoder.encode_anyway(line, &mut NoExpressions).unwrap();
    assert_eq!((hex(encoded.bytes()).as_str(), encoded.warning), ("ff0180be00ffffff", None));
    assert!(encoder.encode_anyway(b"s_mov_b64 s0, -256", &mut NoExpressions).is_err());
}

#[test]
fn a_constant_that_the_hardware_sees_whole_has_no_problem() {
    let lines = "gfx942 s_and_b64 s[0:1], s[0:1], 0xffffff00\ngfx942 s_and_b64 s[0:1], s[0:1], -16\n\
        gfx942 s_ashr_i64 s[0:1], -256, 1\ngfx942 s_lshl_b64 s[0:1], 1, -256\ngfx1250 s_mov_b64 s[0:1], -256\n\
        gfx1250 s_ashr_i64 s[0:1], 0xffffff00, 1\ngfx1250 v_cvt_f32_bf16_e64 v3, 4.0 op_sel:[1,0]";
    for (target, line) in cases(lines) {
        assert_eq!(Encoder::new(target).encode(line.as_bytes(), &mut NoExpressions).unwrap().warning, None, "{line}");
    }
}

#[test]
fn finds_a_constant_of_the_wrong_kind() {
    let encoder = Encoder::new(Target::new("gfx1201".parse().unwrap())).finding_slips(true);
    let hint = |line: &str| {
        let encoded = encoder.encode(line.as_bytes(), &mut NoExpressions).expect(line);
        encoded.slip.and_then(|problem| problem.into_details().hint).map(|hint| hint.text)
    };
    assert_eq!(hint("v_mul_f32 v1, 100, v2").unwrap(), "write `100.0`, or the bits in hexadecimal");
    for line in
        ["v_fmaak_f32 v1, v2, v3, -2", "s_cmp_lt_f32 s0, 2", "v_add_nc_u32 v1, 1.5, v2", "s_mul_i32 s0, s0, 2.0"]
    {
        assert!(hint(line).is_some(), "{line}");
    }
    let meant = "v_mul_f32 v1, 0x64, v2|v_add_f32 v1, 0, v2|v_cndmask_b32 v0, 0, 1, vcc_lo|v_ldexp_f16 v0, v1, 3|\
        v_cmp_class_f16 s0, v1, 3|v_mov_b32 v1, 1.5|v_add_nc_u32 v1, 1.0, v2|v_cvt_f32_i32 v0, 5|s_cvt_f32_i32 s0, 5";
    for line in meant.split('|') {
        assert_eq!(hint(line), None, "{line}");
    }
}

#[test]
fn a_matrix_instruction_has_its_passes() {
    let lines = "gfx90a 16 v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], 0
gfx942 8 v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], 0
gfx942 8 v_mfma_f64_16x16x4_f64 a[0:7], v[0:1], v[2:3], 0
gfx950 16 v_mfma_f64_16x16x4_f64 a[0:7], v[0:1], v[2:3], 0
gfx950 8 v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:7], v[8:11], 0 blgp:4
gfx950 4 v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:5], v[8:11], 0 cbsz:2 blgp:4
gfx950 4 v_smfmac_f32_16x16x64_f16 a[0:3], v[0:3], v[8:15], v4
gfx950 - v_mfma_ld_scale_b32 v0, v1";
    for (target, case) in cases(lines) {
        let (passes, line) = case.split_once(' ').unwrap();
        let instruction = Decoder::new(target).decode(&assemble(target, line).unwrap()).unwrap();
        assert_eq!(instruction.passes(), passes.parse().ok(), "{line}");
    }
}

#[test]
fn the_dialect_decides_a_float_for_a_16_bit_integer() {
    let target = Target::new("gfx900".parse().unwrap());
    let encode = |dialect| {
        hex(Encoder::new(Target { dialect, ..target })
            .encode(b"v_max_u16 v250, 2.0, v40", &mut NoExpressions)
            .unwrap()
            .bytes())
    };
    assert_eq!(encode(Dialect::Llvm22), "f450f45f");
    assert_eq!(encode(Dialect::Llvm16), "ff50f45f00400000");
}

#[test]
fn explains_patterns_and_only_what_assembles() {
    let questions = "gfx950 v_mfma_f32_16x16x1*\ngfx900 v_cndmask_b32_e32\ngfx900 global_atomic_add\n\
        gfx1100,+wavefrontsize64 v_dual_mov_b32\ngfx942 s_load_b32\ngfx900 v_wmma_*";
    let answers = cases(questions).map(|(target, name)| explain(name, Some(target)).unwrap_or_else(|why| why + "\n"));
    insta::assert_snapshot!(answers.chain(explain("S_WAIT_?SCNT", None)).collect::<Vec<_>>().join("\n"));
}

#[test]
fn explains_an_instruction() {
    insta::assert_snapshot!(explain("v_add_co_u32", Some(Target::new("gfx900".parse().unwrap()))).unwrap());
}
