//! Each rule on code that breaks it, and on code that just does not. The cases are in `testdata/checker/*.cases`:
//!
//! ```text
//! == NAME TARGET ... [not TARGET ...]    the one finding, and targets on which the faulty code is fine
//!   a line of both versions
//! ! the same, and the finding is at it
//! - a line of the faulty version only
//! + a line of the sound version only
//! ~ N INSTRUCTION                        N of them in the sound version, and one fewer in the faulty
//! > text that the message or the fix must have
//! ```
//!
//! A case named `clean` has only a sound version.

use crate::support::{root, testdata};
use crate::{findings, strict};
use std::collections::BTreeSet;

const FILES: [&str; 4] = ["waits", "hazards", "matrix", "declarations"];

/// What the cases of a file share comes before the first of them.
fn read(file: &str) -> (String, Vec<String>) {
    let text = std::fs::read_to_string(testdata(&format!("checker/{file}.cases"))).unwrap();
    let mut parts = text.split("\n== ").map(str::to_owned);
    (parts.next().unwrap(), parts.collect())
}

fn version(lines: &str, is_faulty: bool) -> String {
    let line = |line: &str| match line.split_at_checked(2).unwrap_or(("", "")) {
        ("- ", code) if is_faulty => code.to_owned(),
        ("+ ", code) if !is_faulty => code.to_owned(),
        ("  ", code) => code.to_owned(),
        ("! ", code) => format!("{code} ; here"),
        ("~ ", padding) => {
            let (count, instruction) = padding.split_once(' ').unwrap();
            format!("{instruction}\n").repeat(count.parse::<usize>().unwrap() - usize::from(is_faulty))
        }
        _ => String::new(),
    };
    lines.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn run(file: &str) {
    let (prelude, cases) = read(file);
    let mut failures = Vec::new();
    for case in &cases {
        let (heading, lines) = case.split_once('\n').unwrap();
        let (name, targets) = heading.split_once(' ').unwrap();
        let (targets, exempt) = targets.split_once(" not ").unwrap_or((targets, ""));
        let found = |target, is_faulty| -> Vec<_> {
            let source = format!("{prelude}\n{}", version(lines, is_faulty));
            findings(&source, target, &strict()).iter().map(ToString::to_string).collect()
        };
        let mut wanted: Vec<_> = lines.lines().filter_map(|line| line.strip_prefix("> ")).map(str::to_owned).collect();
        wanted.push(format!("[{name}]"));
        wanted.extend(lines.contains("\n~ ").then(|| "needs 1 more ".to_owned()));
        let is_placed = |finding: &str| {
            !format!("\n{lines}").contains("\n! ") || finding.lines().nth(1).is_some_and(|it| it.ends_with("; here"))
        };

        for target in targets.split(' ').filter(|_| name != "clean") {
            match &found(target, true)[..] {
                [only] if wanted.iter().all(|text| only.contains(text)) && is_placed(only) => {}
                other => failures.push(format!("{heading}\n{lines}\nfaulty on {target}:\n{}", other.join("\n"))),
            }
        }
        let sound = targets.split(' ').map(|target| (target, false));
        for (target, is_faulty) in sound.chain(exempt.split_terminator(' ').map(|target| (target, true))) {
            let alarms = found(target, is_faulty).into_iter();
            failures.extend(alarms.map(|alarm| format!("{heading}\n{lines}\nsound on {target}:\n{alarm}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn waits() {
    run("waits");
}

#[test]
fn hazards() {
    run("hazards");
}

#[test]
fn matrix() {
    run("matrix");
}

#[test]
fn declarations() {
    run("declarations");
}

#[test]
fn every_name_has_a_case_and_a_line_in_the_manual() {
    let names: BTreeSet<_> = gcn_check::RuleName::list().into_iter().map(|name| name.as_str()).collect();
    let cases: Vec<_> = FILES.into_iter().flat_map(|file| read(file).1).collect();
    let tested = cases.iter().map(|case| case.split(' ').next().unwrap()).filter(|&name| name != "clean");
    assert_eq!(tested.collect::<BTreeSet<_>>(), names);

    let manual = std::fs::read_to_string(root().join("docs/checking.md")).unwrap();
    let first_cells = manual.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once("` |")?.0));
    let documented = first_cells.filter(|cell| cell.starts_with(char::is_alphabetic) && !cell.contains(' '));
    assert_eq!(documented.collect::<BTreeSet<_>>(), names);
}
