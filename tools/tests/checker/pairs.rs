//! The hazard table against llc: both must want the same padding between every two instructions of a list.

use crate::support::{Sandbox, testdata};
use crate::{findings, functions, is_padding, strict};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// `v[0:1]` as `$vgpr0_vgpr1`, `<exec` as `implicit $exec`, and so on. Other words stay as they are.
fn machine_ir_word(word: &str) -> String {
    let (name, comma) = word.strip_suffix(',').map_or((word, ""), |name| (name, ","));
    let numbers: Option<Vec<u32>> =
        name.get(1..).and_then(|it| it.trim_matches(['[', ']']).split(':').map(|it| it.parse().ok()).collect());
    match (name.split_at(1), numbers) {
        (("<", register), _) => format!("implicit ${register},"),
        ((">", register), _) => format!("implicit-def ${register},"),
        ((file @ ("v" | "s" | "a"), _), Some(numbers)) => {
            let names: Vec<_> = (numbers[0]..=numbers[numbers.len() - 1]).map(|it| format!("{file}gpr{it}")).collect();
            format!("${}{comma}", names.join("_"))
        }
        _ if matches!(name, "m0" | "exec_lo") => format!("${word}"),
        _ => word.to_owned(),
    }
}

fn instructions(processor: &str) -> Vec<String> {
    let list = std::fs::read_to_string(testdata("checker/pairs.txt")).unwrap();
    let groups = list.split("\n[").skip(1).filter_map(|group| group.split_once("]\n"));
    let lines =
        groups.filter(|(processors, _)| processors.split(' ').any(|it| it == processor)).flat_map(|it| it.1.lines());
    let translate =
        |line: &str| line.split(' ').map(machine_ir_word).collect::<Vec<_>>().join(" ").replace(", ::", " ::");
    lines.map(|line| translate(line).trim_end_matches(',').to_owned()).collect()
}

/// The code with one wait state, or one other instruction, less between its first and last line.
fn with_less_padding(lines: &[&str]) -> Option<String> {
    let [first, padding @ .., pad, last] = lines else { return None };
    let shorter = pad.strip_prefix("s_nop ").and_then(|count| count.parse::<u32>().unwrap().checked_sub(1));
    let shorter = shorter.map(|count| format!("s_nop {count}")).unwrap_or_default();
    Some(format!("{first}\n{}\n{shorter}\n{last}", padding.join("\n")))
}

/// Fails if the checker wants more than llc gives. Returns the pairs for which it wants less.
fn compare(processor: &str) -> String {
    let list = instructions(processor);
    let mut module = String::new();
    for (number, (first, second)) in
        list.iter().flat_map(|first| list.iter().map(move |second| (first, second))).enumerate()
    {
        writeln!(module, "---\nname: f{number}\nbody: |\n  bb.0:\n    {first}\n    {second}\n    S_ENDPGM 0\n...")
            .unwrap();
    }
    let sandbox = Sandbox::new();
    sandbox.write("pairs.mir", module);
    sandbox
        .ok(&format!("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu={processor} -start-before=post-RA-hazard-rec pairs.mir"));

    // The pass that inserts waits has not run.
    let mut options = strict();
    options.allow.extend(["missing-wait", "source-wait", "xnack-wait", "lds-copy-wait", "unchecked"].map(String::from));
    // On GFX12, llc takes it that the caller's VALU instructions have read every SGPR.
    let prelude = if processor == "gfx1201" { "v_add_nc_u32 v99, s4, s6\n" } else { "" };
    let check = |code: &str| findings(&format!("{prelude}{code}"), processor, &options);
    let (mut padded, mut unasked, mut alarms) = (0, BTreeMap::<_, BTreeSet<_>>::new(), String::new());
    let assembly = sandbox.read_text("pairs.s");
    for (_, mut lines) in functions(&assembly) {
        lines.retain(|line| !line.contains(": ") && !line.starts_with("s_delay_alu") && *line != "s_endpgm");
        check(&lines.join("\n")).iter().for_each(|it| writeln!(alarms, "{it}").unwrap());
        // Some instructions get padding whatever stands beside them.
        let last = lines.iter().rposition(|line| !is_padding(line)).unwrap();
        let pair = &lines[lines.iter().position(|line| !is_padding(line)).unwrap()..=last];
        let Some(shortened) = with_less_padding(pair) else { continue };
        padded += 1;
        if check(&shortened).is_empty() {
            let [first, second] = [pair[0], lines[last]].map(|line| line.split(' ').next().unwrap());
            unasked.entry(second).or_default().insert(first);
        }
    }
    assert!(alarms.is_empty(), "{alarms}");
    let mut report = format!(
        "llc pads {padded} of {} pairs, and gives more than the checker asks for in front of:",
        list.len().pow(2)
    );
    for (second, firsts) in unasked {
        write!(report, "\n{second}, after {}", Vec::from_iter(firsts).join(" ")).unwrap();
    }
    report
}

macro_rules! processors {
    ($($name:ident)*) => {$(
        #[test]
        #[ignore = "needs LLVM"]
        fn $name() {
            let report = compare(stringify!($name));
            insta::assert_snapshot!(report);
        }
    )*};
}

processors!(gfx600 gfx700 gfx803 gfx900 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1151 gfx1201 gfx1250);
