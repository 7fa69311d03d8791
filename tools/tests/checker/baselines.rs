//! The checker in CI: distances, baselines and SARIF.

use crate::support::{Sandbox, assert_contains};
use gcn_toolchain::{AssembleOptions, Audit, Baseline, BaselineState, CheckOptions, Finding, assemble, check};
use serde_json::{Value, json};

const LOAD: &str = "global_load_dword v1, v[2:3], off\n";
const USE: &str = "v_mov_b32 v0, v1\n";

fn filler(count: usize) -> String {
    "s_mov_b32 s9, 0\n".repeat(count)
}

/// A missing wait with this distance.
fn race(distance: usize) -> String {
    format!("{LOAD}{}{USE}", filler(distance - 1))
}

fn function(name: &str, code: &str) -> String {
    format!(".type {name},@function\n{name}:\n{code}s_endpgm\n")
}

fn kernel(code: &str, fields: &str) -> String {
    format!(
        ".globl k\n.p2align 8\n{}.rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 16\n\
         .amdhsa_accum_offset 8\n{fields}\n.end_amdhsa_kernel\n",
        function("k", code)
    )
}

#[track_caller]
fn findings_on(target: &str, source: &str, audit: Option<&Audit>) -> Vec<Finding> {
    let mut options = AssembleOptions::for_target(target);
    options.allow = vec!["all".into()];
    let mut rules = CheckOptions::default();
    rules.audit = audit.cloned();
    check(&assemble(source, &options).unwrap().bytes, &rules).unwrap()
}

#[track_caller]
fn distances(target: &str, source: &str) -> Vec<String> {
    let findings = findings_on(target, source, None);
    findings.iter().map(|it| it.distance.map_or("none".to_owned(), |distance| distance.to_string())).collect()
}

/// What is reported of `new` with the baseline of `old`, which goes through its file.
#[track_caller]
fn reported_on(target: &str, old: &str, new: &str) -> Vec<Finding> {
    let first = Audit::accepting_all();
    findings_on(target, old, Some(&first));
    assert_ne!(first.found(), Baseline::default(), "there is nothing to know in:\n{old}");
    findings_on(target, new, Some(&Audit::against(Baseline::from_json(first.found().to_json()).unwrap())))
}

#[track_caller]
fn states(old: &str, new: &str) -> Vec<&'static str> {
    reported_on("gfx90a", old, new).iter().map(|it| it.baseline.unwrap().name()).collect()
}

/// A sandbox with each source and its object, for gfx90a.
fn sandbox(sources: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, source) in sources {
        sandbox.write(&format!("{name}.s"), format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"\n{source}"));
        sandbox.ok(&format!("gcn-as --allow all '{name}.s'"));
    }
    sandbox
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error} in:\n{text}"))
}

fn each<'v>(list: &'v Value, key: &str) -> Vec<&'v Value> {
    list.as_array().unwrap().iter().map(|item| &item[key]).collect()
}

#[test]
fn a_distance_follows_the_shortest_path() {
    let of = |source: String| distances("gfx90a", &source);
    assert_eq!(of(race(1)), ["1 instruction earlier"]);
    assert_eq!(of(race(7)), ["7 instructions earlier"]);
    assert_eq!(of(format!("{LOAD}s_cbranch_scc0 far\n{}far: {USE}", filler(700))), ["2 instructions earlier"]);
    let in_loop = format!("again: {}{USE}{}{LOAD}s_cbranch_scc0 again\n", filler(2), filler(700));
    assert_eq!(of(in_loop), ["4 instructions earlier"]);
    let subroutine = format!("s_endpgm\n{}sub: {}s_setpc_b64 s[4:5]\n", filler(700), filler(10));
    assert_eq!(of(format!("{LOAD}s_call_b64 s[4:5], sub\n{USE}{subroutine}")), ["13 instructions earlier"]);
}

#[test]
fn a_distance_has_a_cap_and_a_direction() {
    assert_eq!(distances("gfx90a", &race(1000)), ["1000 instructions earlier"]);
    assert_eq!(distances("gfx90a", &race(1001)), ["more than 1000 instructions earlier"]);
    let branches = "s_cbranch_execz 1f\ns_mov_b32 s9, 0\n1:\n".repeat(999);
    assert_eq!(distances("gfx90a", &format!("{LOAD}{branches}{USE}")), ["1000 instructions earlier"]);
    assert_eq!(distances("gfx1030", &format!("s_clause 1\n{LOAD}s_mov_b32 s0, 0\n")), ["2 instructions later"]);
    assert_eq!(distances("gfx90a", &kernel("v_mov_b32 v20, 0\n", "")), ["none"; 3]);
}

#[test]
fn many_findings_in_one_function_all_get_their_distance() {
    let source = format!("{LOAD}s_cbranch_execz 1f\ns_mov_b32 s9, 0\n1: {USE}").repeat(20_000);
    assert_eq!(distances("gfx90a", &source), vec!["2 instructions earlier"; 20_000]);
}

#[test]
fn moved_code_stays_quiet() {
    let (f, g) = (function("f", &race(3)), function("g", &race(5)));
    let moved = [function("g", &(filler(9) + &race(5))), function("clean", ""), function("f", &race(4))].concat();
    assert!(states(&(f + &g), &moved).is_empty());
}

#[test]
fn offsets_are_no_part_of_an_identity() {
    let branch = |count| format!("s_load_dwordx2 vcc, s[0:1], 0\ns_cbranch_vccz end\n{}end: s_endpgm\n", filler(count));
    assert!(states(&branch(1), &branch(30)).is_empty());

    // The addition reads a register that a load may still write.
    let address = |literal: u32| {
        format!("s_load_dword s6, s[0:1], 0\ns_getpc_b64 s[4:5]\ns_add_u32 s6, s4, {literal}\ns_addc_u32 s7, s5, 0\n")
    };
    assert!(states(&address(0x1000), &address(0x2000)).is_empty());
    let plain = |literal| address(literal).replace("s_getpc_b64 s[4:5]", "s_nop 0");
    assert_eq!(states(&plain(0x1000), &plain(0x2000)), ["new"]);
}

#[test]
fn another_cause_function_or_target_is_new() {
    let old = function("f", &race(2));
    assert_eq!(states(&old, &old.replace("off", "off offset:4")), ["new"]);
    assert_eq!(states(&old, &old.replace("v_mov_b32 v0", "v_mov_b32 v4")), ["new"]);
    assert_eq!(states(&old, &function("g", &race(2))), ["new"]);
    let first = Audit::accepting_all();
    findings_on("gfx90a", &old, Some(&first));
    assert_eq!(findings_on("gfx942", &old, Some(&Audit::against(first.found()))).len(), 1);
}

#[test]
fn one_more_is_reported_and_so_is_a_closer_one() {
    let races = |distances: &[usize]| distances.iter().map(|&it| race(it) + "s_waitcnt 0\n").collect::<String>();
    let reported = |old: &[usize], new: &[usize]| -> Vec<_> {
        let findings = reported_on("gfx90a", &races(old), &races(new));
        findings.iter().map(|it| (it.distance.unwrap().instructions, it.baseline.unwrap())).collect()
    };
    assert_eq!(reported(&[3, 9], &[9, 3]), []);
    assert_eq!(reported(&[3, 9], &[10, 4]), []);
    assert_eq!(reported(&[3, 9], &[20, 3, 9]), [(20, BaselineState::Surplus { known: 2 })]);
    assert_eq!(reported(&[3, 9], &[3, 8]), [(8, BaselineState::Closer { was: 9 })]);
    assert_eq!(reported(&[2000], &[1500]), []);
    assert_eq!(reported(&[2000], &[1000]), [(1000, BaselineState::Closer { was: 1001 })]);
}

#[test]
fn a_subroutine_is_known_whoever_calls_it_first() {
    let caller = |name, code: &str| function(name, &format!("{code}s_call_b64 s[4:5], sub\n"));
    let subroutine = |code: &str| format!(".type sub,@function\nsub: {code}s_setpc_b64 s[4:5]\n");
    let (a, b, racy) = (caller("a", ""), caller("b", ""), subroutine(&race(2)));
    assert!(states(&format!("{a}{b}{racy}"), &format!("{b}{racy}{a}")).is_empty());

    // Each caller's load is a cause of its own.
    let (a, b, user) = (caller("a", LOAD), caller("b", &LOAD.replace("off", "off offset:4")), subroutine(USE));
    assert_eq!(states(&format!("{a}{user}"), &format!("{a}{b}{user}")), ["new"]);
}

#[test]
fn declarations_are_known_by_their_figures() {
    let with_metadata = |code: &str, symbol: &str, lds: u32| {
        let metadata = format!(
            ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n- {{.name: k, .symbol: {symbol}, \
             .kernarg_segment_size: 0, .kernarg_segment_align: 8, .group_segment_fixed_size: {lds}, \
             .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 8, .vgpr_count: 8, \
             .max_flat_workgroup_size: 64}}\n.end_amdgpu_metadata\n"
        );
        kernel(code, "") + &metadata
    };
    assert!(states(&with_metadata("", "k.kd", 64), &with_metadata(&filler(90), "k.kd", 64)).is_empty());
    assert_eq!(states(&with_metadata("", "k.kd", 64), &with_metadata("", "k.kd", 128)), ["new"]);
    assert!(states(&with_metadata("", "lost.kd", 0), &with_metadata(&filler(9), "lost.kd", 0)).is_empty());
    assert_eq!(states(&with_metadata("", "lost.kd", 0), &with_metadata("", "other.kd", 0)), ["new"]);

    let beyond = kernel("v_mov_b32 v20, 0\n", "");
    assert!(states(&beyond, &kernel("v_mov_b32 v20, 1\nv_mov_b32 v20, 0\n", "")).is_empty());
    assert_eq!(states(&beyond, &kernel("v_mov_b32 v21, 0\n", "")), ["new", "new"]);
}

/// This text must never change: users have it on disk.
const FIRST_VERSION: &str = r#"{
  "format": "gcn-baseline",
  "version": 1,
  "findings": [
    {"target":"gfx90a","function":"f","rule":"missing-wait","group":"all","instruction":"v_mov_b32_e32 v0, v1","cause":"global_load_dword v1, v[2:3], off","distance":3,"count":2},
    {"target":"gfx90a","function":"k","rule":"lds-size","group":"all","subject":".amdhsa_group_segment_fixed_size","count":1},
    {"target":"gfx90a","function":"k","rule":"no-metadata","group":"all","count":1}
  ]
}
"#;

fn first_version_source() -> String {
    function("f", &race(3).repeat(2)) + &kernel("v_mov_b32 v1, 0\nds_write_b32 v1, v1\n", "")
}

#[test]
fn both_tools_write_and_read_the_first_version() {
    let sandbox = sandbox(&[("k", &first_version_source())]);
    assert_contains(&sandbox.ok("gcn-objdump --check k.o --write-baseline a.json"), "baseline: 4 recorded in a.json");
    sandbox.ok("gcn-as --check --deny all k.s --write-baseline b.json");
    assert_eq!(sandbox.read_text("a.json"), FIRST_VERSION);
    assert_eq!(sandbox.read_text("b.json"), FIRST_VERSION);

    sandbox.write("saved.json", format!("\u{feff}{}", FIRST_VERSION.trim_end().replace('\n', "\r\n")));
    let summary = "baseline: 4 known, 0 new, 0 no longer occur\n";
    assert!(sandbox.ok("gcn-objdump --check --deny all k.o --baseline saved.json").ends_with(summary));
    let assembled = sandbox.run("gcn-as --check --fatal-warnings k.s --baseline saved.json").expect_status(0);
    assert_eq!(assembled.stderr, summary);
}

#[test]
fn a_bad_baseline_is_an_error() {
    let sandbox = sandbox(&[("clean", "s_endpgm\n")]);
    let entry = FIRST_VERSION.lines().nth(4).unwrap();
    let cases = [
        (String::new(), "the file is empty"),
        ("[]".to_owned(), "not a JSON object"),
        (r#"{"version":"2.1.0","runs":[]}"#.to_owned(), "no baseline of gcn"),
        (FIRST_VERSION[..200].to_owned(), "damaged: EOF"),
        (FIRST_VERSION.replace("\"version\": 1", "\"version\": 2"), "use a later gcn"),
        (FIRST_VERSION.replace("\"findings\"", "\"finds\""), "missing field `findings`"),
        (FIRST_VERSION.replace("distance", "distanse"), "unknown field `distanse`"),
        (FIRST_VERSION.replace("\"count\":2", "\"count\":0"), "at line 5"),
        (FIRST_VERSION.replace(entry, &entry.repeat(2)), "entry 2 repeats an earlier one"),
    ];
    for line in ["gcn-objdump --check clean.o", "gcn-as --check clean.s"] {
        assert_contains(&sandbox.fails(&format!("{line} --baseline none.json")), "cannot read none.json");
        for (text, problem) in &cases {
            sandbox.write("bad.json", text);
            let outcome = sandbox.run(&format!("{line} --baseline bad.json")).expect_status(1);
            assert_contains(&outcome.stderr, problem);
            assert_contains(&outcome.stderr, "error: bad.json: ");
            assert_eq!(outcome.text(), "");
        }
    }
}

#[test]
fn no_input_is_overwritten_and_no_partial_baseline_is_written() {
    let sandbox = sandbox(&[("k", &race(2))]);
    sandbox.write("main.s", ".include \"k.s\"\n");
    sandbox.write("broken.s", ".include \"k.s\"\nnonsense\n");
    sandbox.write("known.json", FIRST_VERSION);
    let contents = || ["k.s", "k.o", "known.json"].map(|name| sandbox.read(name));
    let before = contents();
    for line in [
        "gcn-objdump --check k.o --write-baseline ./k.o",
        "gcn-objdump --check k.o --baseline known.json --write-baseline known.json",
        "gcn-objdump --check k.o --baseline known.json -o known.json",
        "gcn-as --check k.s --write-baseline k.s",
        "gcn-as --check main.s --write-baseline k.s",
        "gcn-as --check k.s --baseline known.json -o known.json",
    ] {
        assert_contains(&sandbox.fails(line), "is also an input");
    }
    for line in ["gcn-as --check k.s --write-baseline k.o", "gcn-objdump --check k.o -o x --write-baseline ./x"] {
        assert_contains(&sandbox.run(line).expect_status(2).stderr, "would both go to");
    }
    sandbox.fails("gcn-objdump --check k.o missing.o --write-baseline known.json");
    sandbox.fails("gcn-as --check --syntax-only k.s missing.s --write-baseline known.json");
    assert_contains(&sandbox.fails("gcn-as --check broken.s --write-baseline known.json"), "no baseline is written");
    assert_eq!(contents(), before);
}

#[test]
fn a_new_repeat_is_not_folded_into_known_ones() {
    let repeats = |count| function("f", &format!(".rept {count}\n{}.endr\n", race(2)));
    let sandbox = sandbox(&[("old", &repeats(5)), ("new", &repeats(6))]);
    sandbox.ok("gcn-as --check old.s --write-baseline known.json");
    let report = sandbox.run("gcn-objdump --check new.o --baseline known.json").expect_status(1).text();
    let warnings = sandbox.run("gcn-as --check new.s --baseline known.json").expect_status(0).stderr;
    insta::assert_snapshot!(report + &warnings);
    sandbox.fails("gcn-as --check --deny all new.s --baseline known.json");
}

#[test]
fn several_inputs_share_one_baseline_in_any_order() {
    let sandbox = sandbox(&[("a", &function("f", &race(2))), ("b", &function("f", &race(9)))]);
    sandbox.ok("gcn-objdump --check a.o b.o --write-baseline both.json");
    sandbox.ok("gcn-as --check b.s a.s --write-baseline reversed.json");
    assert_eq!(sandbox.read("both.json"), sandbox.read("reversed.json"));
    sandbox.ok("gcn-objdump --check b.o a.o --baseline both.json");
    assert_contains(&sandbox.ok("gcn-objdump --check a.o --baseline both.json"), "1 known, 0 new, 1 no longer occurs");
    let report = sandbox.run("gcn-objdump --check a.o b.o b.o --baseline both.json").expect_status(1).text();
    assert_contains(&report, "2 known, 1 new");

    // With both options, the old baseline judges and the new one records.
    sandbox.ok("gcn-objdump --check a.o --write-baseline a.json");
    sandbox.fails("gcn-objdump --check a.o b.o --baseline a.json --write-baseline next.json");
    assert_eq!(sandbox.read("next.json"), sandbox.read("both.json"));
}

#[test]
fn what_the_options_leave_out_is_not_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", function("f", &race(2)) + &kernel("v_mov_b32 v0, v5\n", ""));
    for target in ["gfx90a", "gfx942"] {
        sandbox.ok(&format!("gcn-as --mcpu={target} --shared k.s -o {target}.co"));
    }
    sandbox.ok("gcn-ld --bundle gfx90a.co gfx942.co -o old.hsaco");
    sandbox.ok("gcn-ld --bundle --compress gfx942.co gfx90a.co -o new.hsaco");
    let check = "gcn-objdump --check --allow no-metadata";
    sandbox.ok(&format!("{check} old.hsaco --write-baseline known.json"));
    let summary = |options| sandbox.ok(&format!("{check} --baseline known.json {options}"));
    assert_contains(&summary("new.hsaco"), "4 known, 0 new, 0 no longer occur\n");
    for options in ["new.hsaco --target gfx942", "new.hsaco --kernel k", "new.hsaco --allow no-value"] {
        assert_contains(&summary(options), "2 known, 0 new, 0 no longer occur, 2 not looked for\n");
    }
    assert_contains(&summary("gfx942.co"), "2 known, 0 new, 2 no longer occur\n");
}

#[test]
fn the_assemblers_errors_stay_errors_and_its_warnings_can_be_known() {
    let slip = "v_add_f32 v0, 100, v1\n";
    let sandbox = sandbox(&[("k", &kernel("v_mov_b32 v20, 0\n", "")), ("one", slip), ("two", &slip.repeat(2))]);
    sandbox.ok("gcn-objdump --check k.o --write-baseline known.json");
    assert_contains(&sandbox.fails("gcn-as --check k.s --baseline known.json"), "[vgpr-count]");

    sandbox.ok("gcn-as --check one.s --write-baseline known.json");
    sandbox.ok("gcn-as --check --deny all one.s --baseline known.json");
    let errors = sandbox.fails("gcn-as --check --deny all two.s --baseline known.json");
    assert_contains(&errors, "[literal-type]");
    assert_contains(&errors, "1 known, 1 new");
}

#[test]
fn json_keeps_known_findings_apart() {
    let other = "ds_read_b32 v5, v0\nv_mov_b32 v6, v5\n";
    let sandbox = sandbox(&[("old", &(race(9) + other)), ("new", &(race(7) + other))]);
    sandbox.ok("gcn-objdump --check old.o --write-baseline known.json");
    let outcome = sandbox.run("gcn-objdump --check --json new.o --baseline known.json").expect_status(1);
    assert_eq!(outcome.stderr, "baseline: 1 known, 0 new, 1 closer to the cause, 0 no longer occur\n");
    let object = &parse(&outcome.text())["code_objects"][0];
    let keys = ["baseline", "distance", "baseline_distance"].map(|key| each(&object["findings"], key));
    assert_eq!(json!(keys), json!([["closer"], [7], [9]]));
    assert_eq!(each(&object["known_findings"], "baseline"), ["known"]);

    let line = parse(&sandbox.run("gcn-as --check --diagnostics-format=json new.s --baseline known.json").stderr);
    assert_eq!(json!([line["baseline"], line["distance"]]), json!(["closer", 7]));
    assert_eq!(line["notes"][0]["message"], "issued here, 7 instructions earlier");
}

#[test]
fn sarif_has_addresses_states_and_fingerprints() {
    let f = function("f", &race(2));
    let new = [function("g", &race(2)), f.clone(), function("h", &race(2))].concat();
    let sandbox = sandbox(&[("old", &(f + &function("h", &race(3)))), ("new one", &new)]);
    let old = parse(&sandbox.run("gcn-objdump --check --sarif old.o").expect_status(1).text());
    assert_eq!(old["runs"][0]["results"][0].get("baselineState"), None);
    sandbox.ok("gcn-objdump --check old.o --write-baseline known.json");

    let outcome = sandbox.run("gcn-objdump --check --sarif --deny all 'new one.o' --baseline known.json");
    let log = parse(&outcome.expect_status(1).text());
    let results = &log["runs"][0]["results"];
    assert_eq!(each(results, "baselineState"), ["new", "updated", "unchanged"]);
    assert_eq!(each(results, "level"), ["error", "error", "warning"]);
    assert_eq!(results[2]["fingerprints"], old["runs"][0]["results"][0]["fingerprints"]);
    insta::assert_snapshot!(format!("{:#}\n{:#}", log["runs"][0]["tool"]["driver"]["rules"], results[0]));

    let run = &parse(&sandbox.run("gcn-objdump --check --sarif old.o old.s old.o").expect_status(1).text())["runs"][0];
    assert_eq!(run["results"].as_array().unwrap().len(), 4);
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn sarif_has_regions_in_characters_and_fixes() {
    let sandbox = sandbox(&[("old", &race(1))]);
    sandbox.ok("gcn-as --check old.s --write-baseline known.json");
    sandbox.write("a b/é.s", format!("{}ds_read_b32 v5, v0\n\"é\": v_mov_b32 v6, v5\n", race(1)));
    sandbox.write("broken.s", "nonsense\n");
    let line =
        "gcn-as --mcpu=gfx90a --check --diagnostics-format=sarif --baseline known.json 'a b/é.s' broken.s none.s";
    let run = &parse(&sandbox.fails(line))["runs"][0];
    assert_eq!(each(&run["results"], "ruleId"), ["missing-wait", "missing-wait", "assembly"]);
    assert_eq!(each(&run["results"], "baselineState"), ["new", "unchanged", "new"]);
    assert_contains(&run["invocations"][0]["toolExecutionNotifications"].to_string(), "cannot read none.s");
    insta::assert_snapshot!(format!("{:#}", run["results"][0]));

    // The preprocessor's columns are not those of the file.
    sandbox.write("k.S", format!("#define L a_long_label:\n{LOAD}L {USE}"));
    let log = parse(&sandbox.run("gcn-as --mcpu=gfx90a --check --diagnostics-format=sarif k.S").stderr);
    let result = &log["runs"][0]["results"][0];
    assert_eq!((&result["ruleId"], result.get("fixes")), (&json!("missing-wait"), None));

    let clean = sandbox.run_with_input("gcn-as --mcpu=gfx90a --check --diagnostics-format=sarif", b"s_endpgm");
    assert_eq!(parse(&clean.expect_status(0).stderr)["runs"][0]["results"], json!([]));
}

#[test]
fn a_shorter_nop_brings_a_cause_closer() {
    let code = |nop| format!("v_mfma_f32_16x16x4f32 v[0:3], v4, v5, v[0:3]\ns_nop {nop}\nv_mov_b32 v6, v0\n");
    assert_eq!(distances("gfx90a", &code(4)), ["6 instructions earlier"]);
    assert_eq!(states(&code(4), &code(0)), ["closer"]);
}

#[test]
fn a_second_cause_of_a_known_finding_is_new() {
    let other = "global_load_dword v1, v[6:7], off";
    let code = |wait| format!("s_cbranch_scc1 1f\n{LOAD}s_branch 2f\n1: {other}\n{wait}\n2: {USE}");
    assert_eq!(states(&code("s_waitcnt vmcnt(0)"), &code("s_nop 5")), ["new"]);
    assert_eq!(states(&code("s_nop 5"), &(filler(3) + &code("s_nop 5"))), [""; 0]);
}
