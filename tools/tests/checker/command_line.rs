//! `--check` in both tools, and the same through the library.

use crate::support::{Sandbox, assert_contains, testdata};
use gcn_toolchain::{AssembleOptions, CheckOptions, Severity, assemble, build, check};
use serde_json::{Value, json};

const FAULTY: &str = "\
.amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"
.macro add_to sum, value
    v_add_f32 \\sum, \\sum, \\value
.endm
.type sum,@function
sum:
    global_load_dword v1, v[2:3], off
    add_to v0, v1
    v_mov_b32 v4, v0 row_shr:1
    s_endpgm
";

fn sandbox(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", source);
    sandbox
}

/// The name in brackets of each finding, with its severity.
fn names(report: &str) -> Vec<String> {
    let finding = |line: &str| {
        let name = line.strip_suffix(']')?.rsplit_once(" [")?.1;
        ["warning", "error"]
            .iter()
            .find(|word| line.contains(&format!(" {word}: ")))
            .map(|word| format!("{word} {name}"))
    };
    report.lines().filter_map(finding).collect()
}

#[test]
fn the_assembler_warns_through_macros_and_writes_the_same_object() {
    let sandbox = sandbox(FAULTY);
    assert_eq!(sandbox.run("gcn-as k.s -o plain.o").expect_status(0).stderr, "");
    let warnings = sandbox.run("gcn-as --check k.s -o checked.o").expect_status(0).stderr;
    insta::assert_snapshot!(warnings);
    assert_eq!(sandbox.read("checked.o"), sandbox.read("plain.o"));
}

#[test]
fn names_are_allowed_and_denied() {
    let sandbox = sandbox(FAULTY);
    let run = |options: &str, status| {
        names(&sandbox.run(&format!("gcn-as --check {options} k.s")).expect_status(status).stderr)
    };
    assert_eq!(run("--fatal-warnings", 1), ["error missing-wait", "error valu-vgpr-dpp"]);
    assert_eq!(run("--deny valu-vgpr-dpp", 1), ["warning missing-wait", "error valu-vgpr-dpp"]);
    assert_eq!(run("--deny missing-wait --allow all", 1), ["error missing-wait"]);
    assert!(!sandbox.path("k.o").exists());
    assert_eq!(run("--allow missing-wait", 0), ["warning valu-vgpr-dpp"]);
    assert!(run("--fatal-warnings --allow missing-wait,valu-vgpr-dpp", 0).is_empty());

    let usage = |line| sandbox.run(line).expect_status(2).stderr;
    assert_contains(&usage("gcn-as --check --allow mising-wait k.s"), "did you mean `missing-wait`?");
    sandbox.run("gcn-objdump --deny all k.o").expect_status(1);
}

#[test]
fn strict_rules_are_reported_only_on_request() {
    let sandbox = sandbox("v_cmpx_eq_u32 vcc, v0, v1\nbuffer_store_dword v0, off, s[0:3], 0\n");
    let run = |options: &str| names(&sandbox.run(&format!("gcn-as --mcpu=gfx900 --check {options} k.s")).stderr);
    assert!(run("--deny all").is_empty());
    assert_eq!(run("--warn strict"), ["warning valu-exec-vmem"]);
    assert_eq!(run("--deny valu-exec-vmem"), ["error valu-exec-vmem"]);
}

#[test]
fn a_comment_allows_findings_on_its_line_or_in_its_macro_call() {
    let report = |line: &str, comment: &str| {
        let source = FAULTY.replace(line, &format!("{line} {comment}")).replace('\n', "\r\n");
        sandbox(&source).run("gcn-as --check k.s").expect_status(0).stderr
    };
    for line in ["add_to v0, v1", "\\sum, \\value"] {
        assert_eq!(names(&report(line, "; gcn-check: allow(missing-wait)")), ["warning valu-vgpr-dpp"]);
    }
    assert_eq!(
        names(&report("row_shr:1", "// gcn-check: allow(missing-wait, valu-vgpr-dpp)")),
        ["warning missing-wait"]
    );
    assert_eq!(names(&report("off", "; gcn-check: allow(all)")).len(), 2);
    assert_contains(&report("row_shr:1", "; gcn-check: allow(valu-vgpr-dp)"), "did you mean `valu-vgpr-dpp`?");
}

#[test]
fn a_mistake_in_a_repeat_is_reported_once() {
    let sandbox = sandbox(".rept 1000\nds_read_b32 v1, v0\nv_mov_b32 v2, v1\n.endr\n");
    assert_eq!(names(&sandbox.run("gcn-as --mcpu=gfx900 --check k.s").stderr), ["warning missing-wait"]);
}

#[test]
fn objdump_reports_addresses_and_exits_with_1() {
    let sandbox = sandbox(FAULTY);
    sandbox.ok("gcn-as --shared k.s -o k.co");
    let report = sandbox.run("gcn-objdump --check k.co").expect_status(1).text();
    insta::assert_snapshot!(report);
    sandbox.run("gcn-objdump --check k.co -o report.txt").expect_status(1);
    assert_eq!(sandbox.read_text("report.txt"), report);
    assert_contains(&sandbox.ok("gcn-objdump --check --allow all k.co"), "no findings");

    sandbox.ok("gcn-ld --bundle --compress k.co -o k.hsaco");
    assert_eq!(names(&sandbox.run("gcn-objdump --check k.hsaco").expect_status(1).text()), names(&report));
}

#[test]
fn json_has_both_instructions_and_the_fix() {
    let sandbox = sandbox(FAULTY);
    sandbox.ok("gcn-as k.s");
    let output = sandbox.run("gcn-objdump --check --json --deny missing-wait k.o").expect_status(1).stdout;
    let document: Value = serde_json::from_slice(&output).unwrap();
    let expected = json!({
        "name": "missing-wait", "group": "all", "denied": true, "function": "sum",
        "edits": [{"kind": "insert", "section": ".text", "address": 8, "instructions": ["s_waitcnt vmcnt(0)"]}],
        "message": "`v1` is read while a load to it may be in flight", "fix": "insert `s_waitcnt vmcnt(0)`",
        "at": {"section": ".text", "address": 8, "instruction": "v_add_f32_e32 v0, v0, v1"},
        "cause": {"section": ".text", "address": 0, "instruction": "global_load_dword v1, v[2:3], off"},
        "distance": 1, "distance_is_exact": true,
    });
    assert_eq!(document["code_objects"][0]["findings"][0], expected);
}

#[test]
fn the_library_gives_the_same_findings() {
    let mut options = AssembleOptions::default();
    options.check = Some(CheckOptions::default());
    let built = build(FAULTY, &options).unwrap();
    let lines: Vec<_> = built.warnings.iter().map(|it| it.location.as_ref().unwrap().line).collect();
    assert_eq!(lines, [3, 9]);
    let found = check(&built.bytes, &CheckOptions::default()).unwrap();
    assert_eq!(found.iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), ["missing-wait", "valu-vgpr-dpp"]);

    options.check.as_mut().unwrap().deny.push("missing-wait".into());
    assert_eq!(assemble(FAULTY, &options).unwrap_err().diagnostics[0].severity, Severity::Error);
    options.check.as_mut().unwrap().deny.push("nonsense".into());
    assert_contains(&assemble(FAULTY, &options).unwrap_err().to_string(), "no check is called `nonsense`");
}

#[test]
fn the_examples_are_clean() {
    let sandbox = Sandbox::new();
    for example in ["vector_add.s", "store_v1.s", "store_v2.s"] {
        sandbox.ok(&format!("gcn-as --check --fatal-warnings '{}' -o k.o", testdata(example)));
    }
}
