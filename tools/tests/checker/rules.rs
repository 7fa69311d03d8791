//! Each rule on code that breaks it, and on code that just does not. The cases are in `testdata/checker/*.cases`
//! and in the checker's `rules.txt`:
//!
//! ```text
//! == NAME TARGET ... [not TARGET ...]    the one finding, and targets on which the faulty code is fine
//!   a line of both versions
//! ! the same, and the finding is at it
//! - a line of the faulty version only
//! + a line of the sound version only
//! ~ N INSTRUCTION                        N of them in the sound version, and one fewer in the faulty
//! : a line of both versions that `--explain` leaves out
//! group: GROUP                           the group that the finding is in
//! allow: NAME                            another finding that both versions have
//! > text that the message or the fix must have
//! ```
//!
//! A descriptor's lines can stand between `descriptor` and `counts`, which add the rest. `macros.inc` has more.
//! A case named `clean` has only a sound version.

use crate::support::{root, testdata};
use crate::{findings, strict};
use gcn_check::RuleName;
use gcn_toolchain::CheckOptions;

/// What a case leaves out of its kernel, unless it is about that.
const OF_WHOLE_KERNELS: [&str; 2] = ["no-metadata", "entry-prologue"];

/// Many cases make up values, which only those about values are blamed for.
fn options(name: &str, lines: &str) -> CheckOptions {
    let mut options = strict();
    options.allow.extend(lines.lines().filter_map(|line| line.strip_prefix("allow: ")).map(str::to_owned));
    options.allow.extend((!["no-value", "clean"].contains(&name)).then(|| "no-value".to_owned()));
    options.allow.extend(OF_WHOLE_KERNELS.into_iter().filter(|&rule| rule != name).map(str::to_owned));
    options
        .warn
        .extend(["needless-", "spare-"].iter().any(|it| name.starts_with(it)).then(|| "performance".to_owned()));
    options
}

fn version(lines: &str, is_faulty: bool) -> String {
    let line = |line: &str| match line.split_at_checked(2).unwrap_or(("", "")) {
        ("- ", code) if is_faulty => code.to_owned(),
        ("+ ", code) if !is_faulty => code.to_owned(),
        ("  " | ": ", code) => code.to_owned(),
        ("! ", code) => format!("{code} ; here"),
        ("~ ", padding) => {
            let (count, instruction) = padding.split_once(' ').unwrap();
            format!("{instruction}\n").repeat(count.parse::<usize>().unwrap() - usize::from(is_faulty))
        }
        _ => String::new(),
    };
    lines.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn with_descriptor(code: &str, target: &str) -> String {
    let has_offset = ["gfx90a", "gfx94", "gfx95"].iter().any(|family| target.starts_with(family));
    let fields = [("next_free_vgpr", 16), ("next_free_sgpr", 16), ("accum_offset", 8)];
    let missing = fields[..2 + usize::from(has_offset)].iter().filter(|(name, _)| !code.contains(name));
    let counts: String = missing.map(|(name, value)| format!(".amdhsa_{name} {value}\n")).collect();
    code.replace("\ndescriptor\n", "\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n")
        .replace("\ncounts", &format!("\n{counts}.end_amdhsa_kernel"))
}

fn run(text: &str) {
    let prelude = std::fs::read_to_string(testdata("checker/macros.inc")).unwrap();
    let mut failures = Vec::new();
    for case in text.split("\n== ").skip(1) {
        let (heading, lines) = case.split_once('\n').unwrap();
        let (name, targets) = heading.split_once(' ').unwrap();
        let (targets, exempt) = targets.split_once(" not ").unwrap_or((targets, ""));
        let found_with = |target, is_faulty, options: &CheckOptions| -> Vec<_> {
            let source = format!("{prelude}\n{}", with_descriptor(&version(lines, is_faulty), target));
            findings(&source, target, options).iter().map(ToString::to_string).collect()
        };
        let found = |target, is_faulty| found_with(target, is_faulty, &options(name, lines));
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
            if let Some(group) = lines.lines().find_map(|line| line.strip_prefix("group: "))
                && found_with(target, true, &CheckOptions::default()).is_empty() != (group == "strict")
            {
                failures.push(format!("{heading}\n{lines}\nis not in its group on {target}"));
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

macro_rules! files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            run(&std::fs::read_to_string(testdata(concat!("checker/", stringify!($name), ".cases"))).unwrap());
        }
    )*};
}

files!(waits lds hazards matrix code declarations);

#[test]
fn the_examples_of_the_rules() {
    run(gcn_check::CATALOGUE);
}

#[test]
fn every_rule_is_explained() {
    for name in RuleName::list() {
        let text = gcn_check::explain(name);
        let (bad, good) = text.split_once(":\n    ").unwrap().1.split_once("\nGood:\n").unwrap();
        assert!(text.contains("\nReason: ") && text.contains("\nSource: ") && bad.trim() != good.trim(), "{text}");
    }
    insta::assert_snapshot!(
        ["valu-sgpr-vmem", "performance"].map(|name| gcn_toolchain::explain_rule(name).unwrap()).join("\n")
    );
}

/// `UPDATE=1` writes them.
#[test]
fn the_manual_has_the_tables_of_the_rules() {
    let path = root().join("docs/checking.md");
    let written = std::fs::read_to_string(&path).unwrap();
    let mut manual = written.clone();
    for (title, table) in gcn_check::reference() {
        let heading = manual.find(&format!("# {title}\n")).expect(title);
        let start = heading + manual[heading..].find("| Name |").expect(title);
        let end = manual[start..].find("\n\n").map_or(manual.len(), |length| start + length + 1);
        manual.replace_range(start..end, &table);
    }
    match std::env::var_os("UPDATE") {
        Some(_) => std::fs::write(path, manual).unwrap(),
        None => assert!(manual == written, "run with UPDATE=1"),
    }
}
