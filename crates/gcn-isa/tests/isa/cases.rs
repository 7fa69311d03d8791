//! Lines with recorded results.

use crate::{assemble, hex, list};
use gcn_isa::{Dialect, Encoder, NoExpressions, Target, explain};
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
fn unlike_llvm() {
    check_both_ways(include_str!("unlike_llvm.txt"));
}

#[test]
fn problems_say_where_and_why() {
    let mut report = String::new();
    for (target, line) in cases(include_str!("refusals.txt")) {
        let (level, problem) = match Encoder::new(target).encode(line.as_bytes(), &mut NoExpressions) {
            Ok(encoded) => ("warning", encoded.warning.expect(line).into_details()),
            Err(problem) => ("error", problem.into_details()),
        };
        let marks = " ".repeat(problem.span.start) + &"^".repeat(problem.span.len().max(1));
        writeln!(report, "{line}    ({})\n{marks}\n{level}: {}", target.processor(), problem.message).unwrap();
        writeln!(report, "{}", problem.hint.map(|hint| format!("hint: {hint}\n")).unwrap_or_default()).unwrap();
    }
    insta::assert_snapshot!(report);
}

#[test]
fn the_dialect_decides_a_store_that_reads_both_ways() {
    let target = Target::new("gfx700".parse().unwrap());
    let encode = |dialect| {
        Encoder::new(Target { dialect, ..target })
            .encode(b"flat_store_dwordx2 v[1:2], v[3:4]", &mut NoExpressions)
            .unwrap()
    };
    assert_eq!(encode(Dialect::Llvm22).bytes()[4..6], [1, 3]);
    assert_eq!(encode(Dialect::Llvm3_8).bytes()[4..6], [3, 1]);
    assert!(encode(Dialect::Llvm22).warning.is_none());
    assert!(encode(Dialect::Undecided).warning.is_some());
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
fn explains_an_instruction() {
    insta::assert_snapshot!(explain("v_add_co_u32", Some(Target::new("gfx900".parse().unwrap()))).unwrap());
}
