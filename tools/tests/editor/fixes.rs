//! Code actions.

use crate::client::{Editor, items};
use crate::support::{assert_contains, testdata};
use crate::{UNWAITED, gfx942, scale};
use serde_json::json;

fn titles(editor: &mut Editor, name: &str, cursor: &str) -> Vec<String> {
    items(&editor.ask("codeAction", name, cursor)).iter().map(|it| it["title"].as_str().unwrap().to_owned()).collect()
}

/// Applies the action with this title, which must leave no diagnostic.
#[track_caller]
fn mend(editor: &mut Editor, name: &str, cursor: &str, title: &str) {
    let actions = editor.ask("codeAction", name, cursor);
    let action = items(&actions)
        .iter()
        .find(|it| it["title"] == title)
        .unwrap_or_else(|| panic!("{actions:#}\n{:?}", editor.diagnostics(name)));
    editor.apply(&action["edit"]);
    assert_eq!(editor.diagnostics(name), [""; 0], "{}", editor.text(name));
}

const INSERT: &str = "Insert `s_waitcnt vmcnt(0)`";

#[test]
fn a_wait_is_inserted_with_the_lines_own_margin_and_end() {
    for (name, margin, end) in [("k.s", "    ", "\n"), ("k.s", "\t", "\r\n"), ("k.S", "\t\t", "\r\n")] {
        let source = gfx942(UNWAITED).replace("    ", margin).replace('\n', end);
        let mut editor = Editor::with(name, &source);
        mend(&mut editor, name, "v_m|ov", INSERT);
        assert_eq!(editor.text(name), source.replace("v_mov", &format!("s_waitcnt vmcnt(0){end}{margin}v_mov")));
    }
}

#[test]
fn a_wait_goes_behind_a_label_and_in_front_of_a_macro_of_the_preprocessor() {
    let source = gfx942("#define COPY v_mov_b32 v0, v1\nglobal_load_dword v1, v[2:3], off\n/* é */ top: COPY\n");
    let mut editor = Editor::with("k.S", &source);
    mend(&mut editor, "k.S", "top: |COPY", INSERT);
    assert_contains(&editor.text("k.S"), "top: s_waitcnt vmcnt(0)\n             COPY\n");
}

#[test]
fn a_finding_in_an_included_macro_is_mended_from_the_call() {
    let mut editor = Editor::new();
    editor.sandbox.write("m.inc", ".macro copy from\nnext\\@: v_mov_b32 v0, \\from\n.endm\n");
    editor.open("k.s", &gfx942(".include \"m.inc\"\nglobal_load_dword v1, v[2:3], off\ncopy v1\n"));
    mend(&mut editor, "k.s", "co|py v1", &format!("{INSERT} for every expansion"));
    assert_eq!(
        editor.text("m.inc"),
        ".macro copy from\nnext\\@: s_waitcnt vmcnt(0)\n        v_mov_b32 v0, \\from\n.endm\n"
    );
}

#[test]
fn a_finding_is_allowed_by_a_comment() {
    for (name, comment) in [("k.s", ""), ("k.s", " ; why"), ("k.s", " /* why */"), ("k.S", ""), ("k.S", " // why")] {
        let mut editor = Editor::with(name, &gfx942(&UNWAITED.replace("v0, v1", &format!("v0, v1{comment}"))));
        mend(&mut editor, name, "v_m|ov", "Allow `missing-wait` on this line");
    }
}

#[test]
fn a_descriptors_field_is_raised() {
    let source = std::fs::read_to_string(testdata("vector_add.s")).unwrap();
    let mut editor = Editor::with("k.s", &source);
    assert_eq!(editor.diagnostics("k.s"), [""; 0]);
    let line = source.lines().find(|it| it.contains(".amdhsa_next_free_vgpr")).unwrap().trim();
    editor.replace("k.s", "    s_endpgm", "    v_mov_b32 v40, 0\n    s_endpgm");
    editor.replace("k.s", line, ".amdhsa_next_free_vgpr 8");
    let range = editor.raw_diagnostics("k.s")[0]["range"].clone();
    let actions = editor.request("textDocument/codeAction", editor.at_position("k.s", range["start"].clone())).unwrap();
    editor.apply(&actions[0]["edit"]);
    assert_contains(&editor.text("k.s"), ".amdhsa_next_free_vgpr 41");
}

#[test]
fn a_word_is_respelled() {
    for (line, right) in [
        ("s_end|pmg", "s_endpgm"),
        (".glo|bol k", ".globl"),
        ("global_store_dword v[0:1], v2, off s|lc", "nt"),
        ("global_store_dword v[0:1], v2, off off|st:4", "offset"),
        ("global_load_b|32 v2, v[0:1], off", "global_load_dword"),
        ("COUNT = 1\nv_mov_b32 v[1 + CON|UT], 0", "COUNT"),
        (".macro finish\n.endm\nfin|ihs", "finish"),
    ] {
        let mut editor = Editor::with("k.s", &gfx942(&line.replace('|', "")));
        mend(&mut editor, "k.s", line, &format!("Change to `{right}`"));
    }
}

#[test]
fn a_misspelled_rule_in_a_comment_respells_no_operand() {
    let mut editor =
        Editor::with("k.s", &gfx942(&UNWAITED.replace("v0, v1", "v0, v1 ; gcn-check: allow(missing-wiat)")));
    let offered = titles(&mut editor, "k.s", "v_m|ov");
    assert!(offered.contains(&INSERT.to_owned()) && !offered.iter().any(|it| it.starts_with("Change")), "{offered:?}");
}

#[test]
fn an_input_is_declared() {
    let mut editor = Editor::with(
        "k.s",
        &scale().replace(", workitem_id_x\n", "\n").replace("first, workitem_id_x\n", "first, workitem_id_x \n"),
    );
    editor.replace("k.s", "s_endpgm", "v_mov_b32 x, workitem_id_x ; last\n    s_endpgm");
    mend(&mut editor, "k.s", "workitem_id_x| ; last", "Add `.input workitem_id_x`");
}

#[test]
fn all_findings_of_a_file_are_mended_at_once() {
    let second = "s_load_dword s0, s[2:3], 0\ns_mov_b32 s1, s0\nv_readlane_b32 s4, v0, 0\nv_readlane_b32 s5, v0, s4\n";
    let mut editor = Editor::with("k.s", &gfx942(&format!("{second}{UNWAITED}")));
    assert_eq!(editor.diagnostics("k.s").len(), 4);
    assert_eq!(titles(&mut editor, "k.s", "s_end|pgm"), [""; 0]);
    let mut params = editor.at("k.s", "|");
    params["context"]["only"] = json!(["source"]);
    let actions = editor.request("textDocument/codeAction", params).unwrap();
    editor.apply(&actions[0]["edit"]);
    assert_eq!(editor.diagnostics("k.s"), [""; 0]);
}

#[test]
fn a_wait_lands_behind_markers_comments_and_labels() {
    for ahead in ["# 1 \"f.s\"\n", "/* a\n*/ here: ", "here: /* a\nb */ "] {
        for name in ["k.s", "k.S"] {
            let source = gfx942(&format!("global_load_dword v1, v[2:3], off\n{ahead}v_mov_b32 v0, v1\n"));
            let mut editor = Editor::with(name, &source);
            mend(&mut editor, name, "v_m|ov", INSERT);
            assert_contains(&editor.text(name), &format!("{ahead}s_waitcnt vmcnt(0)\n"));
        }
    }
}

#[test]
fn no_wait_is_offered_within_a_distance_that_is_a_number() {
    let source = gfx942("global_load_dword v1, v[2:3], off\ns_cbranch_scc0 1\nv_mov_b32 v0, v1\ns_endpgm\n");
    let mut editor = Editor::with("k.s", &source);
    assert_eq!(titles(&mut editor, "k.s", "v_m|ov"), ["Allow `missing-wait` on this line"]);
}
