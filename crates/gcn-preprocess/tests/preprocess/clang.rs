//! Comparisons with `clang-22 -E`.

use crate::{FILES, folder, options, run, text};
use gcn_isa::Processor;
use std::process::Command;

/// `None` if clang refuses the source or the target.
fn clang(source: &[u8], target: &str, flags: &[&str]) -> Option<String> {
    let name = std::thread::current().name().unwrap().replace(':', "_");
    let place = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&place).unwrap();
    std::fs::write(place.join("k.S"), source).unwrap();
    let mut command = Command::new("clang-22");
    command.args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "-E", &format!("-mcpu={target}"), "k.S"]).args(flags);
    let output = command.arg("-I").arg(folder()).current_dir(place).output().expect("clang-22 is installed");
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Each line that is not blank with its number and indentation, and with one space for each later run.
fn lines(text: &str) -> Vec<String> {
    let (mut number, mut lines) = (0, Vec::new());
    for line in text.lines() {
        number += 1;
        if let Some(marker) = line.strip_prefix("# ") {
            number = marker.split(' ').next().unwrap().parse::<i64>().unwrap() - 1;
        } else if !line.trim().is_empty() && !line.starts_with("#pragma") {
            let words: Vec<_> = line.split_whitespace().collect();
            lines.push(format!("{number}:{}: {}", line.len() - line.trim_start().len(), words.join(" ")));
        }
    }
    lines
}

fn compare(source: &[u8], theirs: &str) {
    let (ours, theirs) = (lines(&text(source, &options("gfx942"))), lines(theirs));
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert_eq!(ours, theirs, "in\n{}", String::from_utf8_lossy(source));
    }
    assert_eq!(ours.len(), theirs.len());
}

#[test]
#[ignore = "needs clang-22"]
fn files_give_clangs_text() {
    for name in FILES {
        let source = std::fs::read(folder().join(name)).unwrap();
        compare(&source, &clang(&source, "gfx942", &[]).expect(name));
    }
}

#[test]
#[ignore = "needs clang-22"]
fn random_macros_give_clangs_text() {
    const WORDS: &str =
        "A B C F(a) G(a,b) G(,) F(F(A)) F() V() V(a) V(a,B,1) F G x y 1 1e . - + < = / : $ \\@ 'c' \"s\"";
    let mut seed = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    let mut compared = 0;
    for _ in 0..60 {
        let mut phrase = |extra: &str, joints: &[&str]| {
            let words: Vec<_> = WORDS.split(' ').chain(extra.split_terminator(' ')).collect();
            let parts = (0..below(6)).flat_map(|_| [joints[below(joints.len())], words[below(words.len())]]);
            parts.skip(1).collect::<String>().replace("//", "/ /")
        };
        let heads = [("A", ""), ("B", ""), ("C", ""), ("F(a)", "a a a a #a"), ("G(a,b)", "a b a b a b #b")];
        let mut source = String::new();
        for (head, extra) in heads.into_iter().chain([("V(...)", "__VA_ARGS__ __VA_ARGS__ __VA_OPT__(x)")]) {
            source += &format!("#define {head} {}\n", phrase(extra, &["", " ", " ", " ", "##", " ## "]));
        }
        (0..40).for_each(|_| source += &format!("z {}\n", phrase("(a)", &["", " "])));
        match clang(source.as_bytes(), "gfx942", &[]) {
            Some(theirs) => compare(source.as_bytes(), &theirs),
            None => assert!(run(source.as_bytes(), &options("gfx942")).text.is_none(), "{source}"),
        }
        compared += usize::from(run(source.as_bytes(), &options("gfx942")).text.is_some());
    }
    assert!(compared > 30, "{compared}");
}

#[test]
#[ignore = "needs clang-22"]
fn target_macros_are_clangs() {
    let settings = ["gfx90a:xnack+:sramecc-", "gfx906:xnack-", "gfx942:sramecc+"];
    let mut known = 0;
    for target in Processor::all().map(Processor::name).chain(settings) {
        let Some(theirs) = clang(b"", target, &["-dM"]) else { continue };
        let names = theirs.lines().filter_map(|line| line.split(' ').nth(1));
        let tested = ["gfx", "amd", "fast_fma", "__has_", "assembler", "endian", "sizeof_pointer"];
        let names = names.filter(|name| tested.iter().any(|part| name.to_lowercase().contains(part)));
        let names = names.filter(|name| !name.contains("FLT") && !name.contains("DBL"));
        let absent = ["FP_FAST_FMAF", "__amdgcn_feature_xnack__", "__amdgcn_feature_sramecc__", "__GFX9__"];
        let source: String = names.chain(absent).map(|name| format!("\"{name}\" {name}\n")).collect();
        let theirs = clang(source.as_bytes(), target, &[]).unwrap();
        assert_eq!(lines(&text(source.as_bytes(), &options(target))), lines(&theirs), "{target}");
        known += 1;
    }
    assert!(known > 50);
}
