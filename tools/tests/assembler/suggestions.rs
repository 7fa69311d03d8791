//! The kinds of diagnostics, and the guesses that they carry beside their certain edits.

use crate::fixes::applied;
use crate::support::Sandbox;
use serde_json::{Value, json};

/// What `gcn-as` writes to standard error for a file.
fn log(flags: &str, name: &str, source: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(name, source);
    sandbox.run(&format!("gcn-as {flags} {name} -o k.o")).stderr
}

#[track_caller]
fn first_diagnostic(flags: &str, name: &str, source: &str) -> Value {
    let lines = log(&format!("{flags} --diagnostics-format=json"), name, source);
    serde_json::from_str(lines.lines().next().expect(source)).unwrap()
}

/// The first suggestion must change what `{old|new}` marks, with and without the C preprocessor.
#[track_caller]
fn assert_suggests(marked: &str) {
    let (before, rest) = marked.split_once('{').unwrap();
    let (old, rest) = rest.split_once('|').unwrap();
    let (new, after) = rest.split_once('}').unwrap();
    let source = format!("{before}{old}{after}\n");
    for name in ["k.s", "k.S"] {
        let diagnostic = first_diagnostic("--mcpu=gfx942 --check", name, &source);
        assert_eq!(diagnostic["edits"], json!([]), "a guess is no certain edit");
        let edit = &diagnostic["suggestions"][0]["edits"][0];
        assert_eq!(edit["file"], name, "{diagnostic:#}");
        assert_eq!(applied(&source, edit), format!("{before}{new}{after}\n"), "{name}");
    }
}

#[test]
fn a_word_is_respelled_where_the_author_wrote_it() {
    for marked in [
        "top:   /* s_endpmg */   {s_endpmg|s_endpgm} ; s_endpmg",
        "{global_load_b32|global_load_dword} v2, v[0:1], off",
        "global_store_dword v[0:1], v2, off {slc|nt}",
        "v_mul_f32 v[100],   {100|100.0}, v2",
        "v_mul_f32 v1, {-3|-3.0}, v2",
        "v_mul_f32 v1, {1/3|1.0/3}, v2",
        ".float -{1e99|inf}",
        "{.word|.short} 1",
        ".amdgcn_target \"amdgcn-amd-amdhsa--{gfx9422|gfx942}:xnack-\"",
        "COUNT = 1\nv_mov_b32 v[1 + {CONUT|COUNT}], 0",
        "v_mov_b32 v0, {.gcn.wavefront_szie|.gcn.wavefront_size}",
        ".macro do op\n\\op\n.endm\ndo {s_endpmg|s_endpgm}",
        ".macro put to\n{v_mvo_b32|v_mov_b32} \\to, 0\n.endm\nput v1",
        ".gcn_kernel k\n.arg n, {int|i32}\ns_endpgm\n.end_gcn_kernel",
        ".gcn_kernel k\n.vgpr long_name, total\nv_mov_b32 long_name, {totla|total}\ns_endpgm\n.end_gcn_kernel",
        ".amdhsa_kernel k\n{.amdhsa_next_free_vpgr|.amdhsa_next_free_vgpr} 8\n.end_amdhsa_kernel",
    ] {
        assert_suggests(marked);
    }
}

#[test]
fn a_missing_input_is_declared() {
    let rest = "v_mov_b32 v1, workitem_id_x\n  s_endpgm\n.end_gcn_kernel";
    assert_suggests(&format!(".gcn_kernel k\n  .input  kernarg_ptr{{|, workitem_id_x}} // why\n  {rest}"));
    assert_suggests(&format!(".gcn_kernel k\n\n  // first\n  {{|.input workitem_id_x\n  }}{rest}"));
}

#[test]
fn a_word_that_may_be_either_of_two_is_left_alone() {
    let source = ".macro scale by\nv_mul_f32 v[100], \\by, v2\n.endm\nscale 100\n";
    let diagnostic = first_diagnostic("--mcpu=gfx942 --check", "k.s", source);
    assert_eq!(diagnostic["rule"], "literal-type");
    assert_eq!(diagnostic["suggestions"], json!([]));
}

#[test]
fn a_wait_in_a_macro_is_only_suggested() {
    let source = ".macro copy\nv_mov_b32 v0, v1\n.endm\nglobal_load_dword v1, v[2:3], off\ncopy\n";
    let finding = first_diagnostic("--mcpu=gfx942 --check", "k.s", source);
    assert_eq!(finding["edits"], json!([]));
    assert_eq!(finding["notes"][0]["kind"], "macro-call");
    assert_eq!(finding["notes"][1]["kind"], "related");
    let edited = applied(source, &finding["suggestions"][0]["edits"][0]);
    assert_eq!(edited, source.replace("v_mov", "s_waitcnt vmcnt(0)\nv_mov"));
}

#[test]
fn fix_applies_no_suggestion() {
    let sandbox = Sandbox::new();
    let source = "global_load_dword v1, v[2:3], off\nv_mul_f32 v1, 100, v1\n";
    sandbox.write("k.s", source);
    sandbox.run("gcn-as --mcpu=gfx942 --fix k.s").expect_status(0);
    assert_eq!(sandbox.read_text("k.s"), source.replace("v_mul", "s_waitcnt vmcnt(0)\nv_mul"));
}

#[test]
fn sarif_marks_a_suggestion() {
    let log: Value = serde_json::from_str(&log("--mcpu=gfx942 --diagnostics-format=sarif", "k.s", ".word 1")).unwrap();
    let fixes = log["runs"][0]["results"][0]["fixes"].as_array().unwrap();
    let titles: Vec<_> = fixes.iter().map(|fix| &fix["description"]["text"]).collect();
    assert_eq!(titles, ["Change to `.short`", "Change to `.long`"]);
    assert!(fixes.iter().all(|fix| fix["properties"]["isSuggestion"] == true));
}

#[test]
fn some_mistakes_have_a_kind() {
    for (flags, name, source, kind) in [
        ("", "k.s", "s_endpgm", json!("no-target")),
        ("--mcpu=gfx942 --max-output=8", "k.s", ".zero 9", json!("output-limit")),
        ("--mcpu=gfx942 --max-expansion=1", "k.s", ".rept 9999\nx = 1\n.endr", json!("expansion-limit")),
        (
            "--mcpu=gfx942 --max-expansion=1",
            "k.S",
            "#define F(x) x x x x\nF(F(F(F(F(F(F(F(F(F(F(F(;))))))))))))",
            json!("expansion-limit"),
        ),
        ("--mcpu=gfx942", "k.s", "v_mov_b32 v[N], 0", json!("undefined-symbol")),
        ("--mcpu=gfx942", "k.s", "v_mov_b32 v0", Value::Null),
    ] {
        assert_eq!(first_diagnostic(flags, name, source)["kind"], kind, "{source}");
    }
}
