//! Errors and findings as the text changes.

use crate::client::{Editor, items};
use crate::support::{Sandbox, assert_contains};
use crate::{UNWAITED, gfx942};
use serde_json::{Value, json};

const NONE: [&str; 0] = [];

fn related(editor: &Editor, diagnostic: &Value) -> Vec<String> {
    items(&diagnostic["relatedInformation"]).iter().map(|it| editor.place(&it["location"])).collect()
}

#[test]
fn an_error_comes_and_goes_with_the_text_that_is_not_saved() {
    let mut editor = Editor::with("k.s", &gfx942("s_nop 0\n"));
    assert_eq!(editor.diagnostics("k.s"), NONE);
    editor.replace("k.s", "s_nop", "s_nopp");
    assert_eq!(editor.diagnostics("k.s"), ["2 `s_nopp`: unknown instruction `s_nopp`"]);
    assert_eq!(editor.raw_diagnostics("k.s")[0]["severity"], 1);
    editor.replace("k.s", "s_nopp", "s_nop");
    assert_eq!(editor.diagnostics("k.s"), NONE);
}

#[test]
fn a_finding_has_its_rule_its_advice_and_its_cause() {
    let editor = Editor::with("k.s", &gfx942(UNWAITED));
    let [finding] = &editor.raw_diagnostics("k.s")[..] else { panic!("{:?}", editor.published) };
    assert_eq!(editor.quote("k.s", &finding["range"]), "3 `v_mov_b32 v0, v1`");
    assert_eq!((&finding["severity"], &finding["code"]), (&json!(2), &json!("missing-wait")));
    assert_contains(finding["message"].as_str().unwrap(), "s_waitcnt vmcnt(0)");
    assert_eq!(related(&editor, finding), ["k.s:2 `global_load_dword v1, v[2:3], off`"]);
}

#[test]
fn a_mistake_in_a_macro_is_shown_there_and_at_the_call() {
    let mut editor = Editor::new();
    editor
        .sandbox
        .write("lib/m.inc", ".macro inner to\n  v_mov_b32 \\to, 0\n.endm\n.macro outer to\n  inner \\to\n.endm\n");
    editor.open("k.s", &gfx942(".include \"lib/m.inc\"\nouter v1\nouter s1\n"));
    let ([inside], [call]) = (&editor.raw_diagnostics("lib/m.inc")[..], &editor.raw_diagnostics("k.s")[..]) else {
        panic!("{:?}", editor.published)
    };
    assert_eq!(editor.quote("lib/m.inc", &inside["range"]), "2 `v_mov_b32 \\to, 0`");
    assert_eq!(related(&editor, inside), ["lib/m.inc:5 `inner \\to`", "k.s:4 `outer s1`"]);
    assert_eq!(editor.quote("k.s", &call["range"]), "4 `outer s1`");
    assert_eq!(related(&editor, call), ["lib/m.inc:2 `v_mov_b32 \\to, 0`", "lib/m.inc:5 `inner \\to`"]);

    editor.replace("k.s", "outer s1", "outer v2");
    assert_eq!([editor.diagnostics("k.s"), editor.diagnostics("lib/m.inc")], [NONE; 2]);
}

#[test]
fn an_includes_buffer_counts_until_it_is_closed() {
    let mut editor = Editor::new();
    editor.sandbox.write("n.inc", "N = 1\ns_bad\n");
    editor.open("k.s", &gfx942(".include \"n.inc\"\nv_mov_b32 v[N], 0\n"));
    let saved = ["2 `\"n.inc\"`: in the included file: unknown instruction `s_bad`"];
    assert_eq!(editor.diagnostics("k.s"), saved);
    assert_eq!(editor.diagnostics("n.inc"), ["2 `s_bad`: unknown instruction `s_bad`"]);

    editor.open("n.inc", "N = 1\n");
    assert_eq!([editor.diagnostics("k.s"), editor.diagnostics("n.inc")], [NONE; 2]);
    editor.replace("n.inc", "1", "999");
    assert_contains(&editor.diagnostics("k.s")[0], "3 `");

    editor.close("n.inc");
    editor.touch("k.s");
    assert_eq!(editor.diagnostics("k.s"), saved);
    editor.close("k.s");
    editor.until(|it| it.raw_diagnostics("k.s").is_empty() && it.raw_diagnostics("n.inc").is_empty());
}

#[test]
fn a_file_that_was_never_saved_can_be_included_and_one_that_appears_is_found() {
    let mut editor = Editor::with("k.s", &gfx942(".include \"a.inc\"\n.include \"b.inc\"\n"));
    assert_eq!(editor.diagnostics("k.s"), ["2 `\"a.inc\"`: cannot read `a.inc`: no such file"]);
    editor.open("a.inc", "s_nop 0\n");
    assert_eq!(editor.diagnostics("k.s"), ["3 `\"b.inc\"`: cannot read `b.inc`: no such file"]);
    editor.sandbox.write("b.inc", "s_endpgm\n");
    editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": [{ "uri": editor.uri("b.inc"), "type": 1 }] }));
    editor.until(|it| it.raw_diagnostics("k.s").is_empty());
}

#[test]
fn an_included_file_is_assembled_through_a_source_that_is_not_open() {
    for name in ["parts/body.inc", "parts/body.s"] {
        let sandbox = Sandbox::new();
        sandbox.write("a.s", gfx942("; This does not include \"all.inc\".\n"));
        sandbox.write("kernels/k.s", gfx942("N = 4\n.macro clear r\nv_mov_b32 \\r, 0\n.endm\n.include \"all.inc\"\n"));
        sandbox.write("kernels/all.inc", format!(".include \"../{name}\"\n"));
        sandbox.write(name, "clear v[N]\ns_nop\n");
        let mut editor = Editor::in_folder(sandbox, Value::Null);
        editor.open_saved(name);
        let found = editor.diagnostics(name);
        assert!(found.len() == 1 && found[0].starts_with("2 "), "{found:?}");
        assert_eq!(editor.messages, NONE);
        let definition = editor.ask("definition", name, "v[|N]");
        assert_eq!(editor.place(&definition[0]), "kernels/k.s:2 `N`");
    }
}

#[test]
fn an_included_file_that_nothing_includes_gets_only_errors_of_its_own() {
    let mut editor = Editor::in_folder(Sandbox::new(), json!({ "target": "gfx942" }));
    editor.open(
        "body.inc",
        &format!("clear v[N]\nM = N + 1\nv_mov_b32 v[M], 0\ns_branch done\nv_mov_b32 s0, 0\n{UNWAITED}"),
    );
    let found = editor.diagnostics("body.inc");
    assert!(found.len() == 1 && found[0].starts_with("5 `s0`"), "{found:?}");
    editor.open("block.inc", ".vgpr x\nv_mov_b32 x, 0\n");
    assert_eq!(editor.diagnostics("block.inc"), NONE);
}

#[test]
fn places_are_those_before_the_preprocessor() {
    let mut editor = Editor::new();
    editor.sandbox.write("n.h", "#define LONG_NAME_OF_A_REGISTER v1\n#define R v[10 + 10 + 10]\n#warning mind this\n");
    editor.open(
        "k.S",
        &gfx942("#include \"n.h\"\n\tv_add_f32 R,\tbad:1, v2 // here\n\tv_mov_b32 LONG_NAME_OF_A_REGISTER, s999\n"),
    );
    let places: Vec<_> = editor.raw_diagnostics("k.S").iter().map(|it| editor.quote("k.S", &it["range"])).collect();
    assert_eq!(places, ["3 `bad:1`", "4 `s999`"]);
    assert_contains(&editor.diagnostics("n.h")[0], "mind this");
}

#[test]
fn columns_hold_with_a_mark_crlf_and_text_that_is_not_ascii() {
    let mut editor = Editor::new();
    editor.sandbox.write("ä b.inc", b"\xef\xbb\xbfs_one\r\n/* \xe9\xe8 */ s_two\r\n");
    editor.open(
        "k.s",
        &format!(
            "\u{feff}/* 😀 é */ .bad\r\n{}",
            gfx942(".include \"ä b.inc\"\n/* 😀 */ s_three ; é\n").replace('\n', "\r\n")
        ),
    );
    let places =
        |name: &str| editor.raw_diagnostics(name).iter().map(|it| editor.quote(name, &it["range"])).collect::<Vec<_>>();
    assert_eq!(places("k.s"), ["1 `.bad`", "4 `s_three`", "3 `\"ä b.inc\"`"]);
    assert_eq!(places("ä b.inc"), ["1 `s_one`", "2 `s_two`"]);
    editor.replace("k.s", "s_three", "s_endpgm");
    editor.replace("k.s", ".bad", "");
    assert_eq!(editor.diagnostics("k.s").len(), 1);
}

#[test]
fn a_buffer_with_no_name_is_a_source() {
    let editor = Editor::with("untitled:Untitled-1", &gfx942(UNWAITED));
    assert_contains(&editor.diagnostics("untitled:Untitled-1")[0], "3 `v_mov_b32 v0, v1`");
}

#[test]
#[cfg(unix)]
fn a_file_is_the_same_through_a_link() {
    let mut editor = Editor::new();
    editor.sandbox.write("real/n.inc", "N = 1\n");
    std::os::unix::fs::symlink("real", editor.sandbox.path("link")).unwrap();
    editor.open("k.s", &gfx942(".include \"real/n.inc\"\n"));
    editor.open("link/n.inc", "s_bad\n");
    assert_eq!(editor.diagnostics("link/n.inc"), ["1 `s_bad`: unknown instruction `s_bad`"]);
    assert_eq!(editor.diagnostics("k.s").len(), 1);
}
