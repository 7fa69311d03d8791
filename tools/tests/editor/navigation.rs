//! Definitions, references, renaming, the outline and the colours.

use crate::client::{Editor, items};
use crate::support::{assert_contains, testdata};
use crate::{gfx942, scale};
use serde_json::{Value, json};

#[track_caller]
fn places(editor: &mut Editor, method: &str, name: &str, cursor: &str) -> Vec<String> {
    items(&editor.ask(method, name, cursor)).iter().map(|it| editor.place(it)).collect()
}

/// The lines, from 1. These sources have no target, so nothing here comes from the assembler.
#[track_caller]
fn lines(method: &str, name: &str, text: &str, cursor: &str) -> Vec<u64> {
    let found = Editor::with(name, text).ask(method, name, cursor);
    items(&found).iter().map(|it| it["range"]["start"]["line"].as_u64().unwrap() + 1).collect()
}

#[test]
fn labels_symbols_and_macros_are_found_in_text_that_does_not_assemble() {
    let text = ".set N, (\ntop: v_add_f32 v[N,\n.macro m\n  s_branch top ; top\n.endm\nm \"top\"\n.purgem m\n.if N\n";
    assert_eq!(lines("definition", "k.s", text, "s_branch t|op"), [2]);
    assert_eq!(lines("references", "k.s", text, "|top:"), [2, 4]);
    assert_eq!(lines("references", "k.s", text, "v[N|,"), [1, 2, 8]);
    assert_eq!(lines("references", "k.s", text, "\n|m \""), [3, 6, 7]);
}

#[test]
fn a_parameter_belongs_to_its_macro() {
    let text = "x = 1\n.macro a x, y=x\n.long \\x, x\n.irp z, \\x\n.long \\z\\()0, v\\x\n.endr\n.endm\n.macro b x:req\n.ascii \"\\x\"\n.endm\na x=2\n";
    assert_eq!(lines("references", "k.s", text, ".macro a |x"), [2, 3, 4, 5, 11]);
    assert_eq!(lines("references", "k.s", text, "|x = 1"), [1, 2, 3]);
    assert_eq!(lines("definition", "k.s", text, "\"\\|x\""), [8]);
    assert_eq!(lines("definition", "k.s", text, "\\|z"), [4]);
    assert_eq!(lines("definition", "k.s", "x = 1\n.altmacro\n.macro a x\n.long x\n.endm\n", ".long |x"), [3]);
}

#[test]
fn a_numbered_label_is_the_nearest_outside_other_macros() {
    let text = "1:\ns_branch 1f ; a\n.macro m\n1: s_branch 1b ; b\nnext\\@: s_branch next\\@\n.endm\ns_branch 1b ; c\n1: s_branch 1b ; d\n.long 0b1\n";
    for (cursor, line) in [("|1f ; a", 8), ("|1b ; b", 4), ("|1b ; c", 1), ("|1b ; d", 8), ("s_branch |next", 5)] {
        assert_eq!(lines("definition", "k.s", text, cursor), [line], "{cursor}");
    }
    assert_eq!(lines("references", "k.s", text, "|1: s_branch 1b ; d"), [2, 8, 8]);
}

#[test]
fn a_register_belongs_to_its_block_and_scope() {
    let text = ".macro m\nv_mov_b32 x, 0 ; any\n.endm\n.gcn_kernel a\n.arg x, u32\n.vgpr x, offset\nv_mov_b16 x.h, arg.x offset:4\n\
                .scope\n.vgpr t:2\nv_mov_b32 t[1], 1\n.end_scope\n.scope\n.vgpr t\nv_mov_b32 t, 2\n.end_scope\nv_mov_b32 t, 3\n.end_gcn_kernel\n\
                .gcn_kernel b\n.sgpr x\ns_mov_b32 x, 0\n";
    assert_eq!(lines("references", "k.s", text, ".vgpr |x"), [2, 6, 7]);
    assert_eq!(lines("references", "k.s", text, ".vgpr x, |offset"), [6]);
    assert_eq!(lines("definition", "k.s", text, "a|rg.x"), [5]);
    assert_eq!(lines("definition", "k.s", text, "s_mov_b32 |x"), [19]);
    assert_eq!(lines("definition", "k.s", text, "|x, 0 ; any"), [6, 19]);
    assert_eq!(lines("references", "k.s", text, "|t[1]"), [9, 10]);
    assert_eq!(lines("definition", "k.s", text, "|t, 2"), [13]);
    assert_eq!(lines("definition", "k.s", text, "|t, 3"), [0; 0]);
    let like_a_file = ".macro m\nds_load_b64 a[0:1], v[2]\n.endm\nv = 1\n.gcn_kernel k\n.vgpr a:2\nv_mov_b32 a[1], 0\n";
    assert_eq!(lines("references", "k.s", like_a_file, ".vgpr |a"), [2, 6, 7]);
    assert_eq!(lines("references", "k.s", like_a_file, "|v = 1"), [4]);
    let lent = ".macro names\n.vgpr sum\n.endm\n.gcn_kernel k\nnames\nv_mov_b32 sum, 0\n";
    assert_eq!(lines("definition", "k.s", lent, "|sum, 0"), [2]);
}

#[test]
fn the_preprocessors_macros_count_only_where_it_runs() {
    let text = "n = 1\n#define ROW(n) \\\n  v[4 * n]\n#ifdef ROW\nv_mov_b32 ROW(n), 0\n#endif\n";
    assert_eq!(lines("references", "k.S", text, "b32 |ROW"), [2, 4, 5]);
    assert_eq!(lines("definition", "k.S", text, "4 * |n"), [2]);
    assert_eq!(lines("definition", "k.S", text, "b32 ROW(|n"), [1]);
    assert_eq!(lines("definition", "k.s", text, "b32 |ROW"), [0; 0]);
}

#[test]
fn the_assembler_chooses_among_definitions_and_knows_those_that_macros_make() {
    let text = gfx942(
        ".if 0\nN = 1\n.else\nN = 2\n.endif\n.long N ; a\nN = 3\n.long N ; b\n.macro name n\nv_\\n = 1\n.endm\nname sum\n.long v_sum\n",
    );
    let mut editor = Editor::with("k.s", &text);
    assert_eq!(places(&mut editor, "definition", "k.s", "|N ; a"), ["k.s:5 `N`"]);
    assert_eq!(places(&mut editor, "definition", "k.s", "|N ; b"), ["k.s:8 `N`"]);
    assert_eq!(places(&mut editor, "definition", "k.s", "|v_sum"), ["k.s:13 `name sum`"]);
}

#[test]
fn a_shared_name_is_found_and_renamed_in_each_source_that_includes_it() {
    let mut editor = Editor::new();
    editor.sandbox.write("lib/m.inc", b"; caf\xe9\n/* \xe9 */ .macro finish\ns_endpgm\n.endm\n");
    editor.sandbox.write("b.s", ".include \"lib/m.inc\"\nfinish\n");
    editor.sandbox.write("c.s", ".macro finish\n.endm\nfinish\n");
    editor.open("a.s", &gfx942(".include \"lib/m.inc\"\nfinish\n"));
    assert_eq!(places(&mut editor, "definition", "a.s", "\"lib/|m"), ["lib/m.inc:1 ``"]);
    assert_eq!(
        places(&mut editor, "references", "a.s", "fin|ish"),
        ["a.s:3 `finish`", "lib/m.inc:2 `finish`", "b.s:2 `finish`"]
    );
    assert_eq!(items(&editor.ask("documentHighlight", "a.s", "fin|ish")).len(), 1);
    let edit = editor.ask("rename", "a.s", "fin|ish");
    editor.apply(&edit);
    assert_eq!(
        [editor.text("b.s"), editor.text("c.s")],
        [".include \"lib/m.inc\"\nrenamed\n", ".macro finish\n.endm\nfinish\n"]
    );
    assert_eq!(editor.diagnostics("a.s"), [""; 0]);
}

#[test]
fn renaming_keeps_the_code() {
    let plain = std::fs::read_to_string(testdata("vector_add.s")).unwrap();
    for (source, cursor) in [(plain, "\nvector_|add:"), (scale(), "arg.fa|ctor"), (scale(), ".vgpr at, |x")] {
        let mut editor = Editor::with("k.s", &source);
        let edit = editor.ask("rename", "k.s", cursor);
        editor.apply(&edit);
        assert_eq!(editor.diagnostics("k.s"), [""; 0], "{}", editor.text("k.s"));
        let code = |text: &str| {
            let listing =
                editor.sandbox.run_with_input("gcn-as --show-encoding", text.as_bytes()).expect_status(0).text();
            listing.lines().filter_map(|it| Some(it.split_once("encoding:")?.1.to_owned())).collect::<Vec<_>>()
        };
        assert_ne!(editor.text("k.s"), source);
        assert_eq!(code(&editor.text("k.s")), code(&source));
    }
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    let mut editor = Editor::with("k.s", &scale());
    for (cursor, name, reason) in [
        (".input kern|arg_ptr", "p", "the hardware's name"),
        ("s_end|pgm", "p", "no line of this source defines"),
        (".vgpr a|t", "v1", "is a register"),
        (".vgpr a|t", "a b", "is not a name"),
        (".vgpr a|t", "x", "is in use"),
    ] {
        let mut params = editor.at("k.s", cursor);
        params["newName"] = name.into();
        assert_contains(&editor.request("textDocument/rename", params).unwrap_err().message, reason);
    }
}

fn outline(symbols: &Value) -> String {
    let show = |it: &Value| match outline(&it["children"]) {
        inside if inside.is_empty() => it["name"].as_str().unwrap().to_owned(),
        inside => format!("{}({inside})", it["name"].as_str().unwrap()),
    };
    items(symbols).iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_outline_nests_names_in_their_kernels() {
    let text = "N = 1\nN = 2\n.macro m a\n1:\n.endm\n.type f,@function\nf:\n.Lloop: s_branch .Lloop\n.size f, . - f\n\
                .amdhsa_kernel f\n.end_amdhsa_kernel\n.gcn_kernel k\n.arg n, u32\n.vgpr x, y\ndone:\nv_mov";
    let mut editor = Editor::with("k.s", text);
    assert_eq!(outline(&editor.ask_all("documentSymbol", "k.s")), "N m f(.Lloop) .amdhsa_kernel f k(arg.n x y done)");
    let folds: Vec<_> = items(&editor.ask_all("foldingRange", "k.s"))
        .iter()
        .map(|it| json!([it["startLine"], it["endLine"]]))
        .collect();
    assert_eq!(json!(folds), json!([[2, 3], [6, 7], [11, 14]]));

    let mut flat = Editor::start(Default::default(), Value::Null, json!({}));
    flat.open("k.s", text);
    let symbols = flat.ask_all("documentSymbol", "k.s");
    assert_eq!((&symbols[3]["name"], &symbols[3]["containerName"]), (&json!(".Lloop"), &json!("f")));
}

#[test]
fn the_outline_knows_a_function_by_its_type_and_not_by_its_name() {
    let text = ".type functions,@object\nfunctions:\n.Lfirst: s_nop 0\n\
                .type f, STT_FUNC\nf:\n.Lsecond: s_nop 0\n.type g, \"function\"\ng:\n.Lthird: s_nop 0\n";
    let mut editor = Editor::with("k.s", text);
    assert_eq!(outline(&editor.ask_all("documentSymbol", "k.s")), "functions .Lfirst f(.Lsecond) g(.Lthird)");
}

#[test]
fn a_hash_starts_a_directive_wherever_the_preprocessor_takes_it_for_one() {
    let mut editor = Editor::with("k.S", "#embed \"data\"\n#ident \"v1\"\n# note\n");
    let comments: Vec<_> = tokens(&mut editor, "k.S").into_iter().filter(|it| it.ends_with(":comment")).collect();
    assert_eq!(comments, ["# note:comment"]);
}

/// Each as `TEXT:TYPE`. Panics if two overlap, or one is not within a line.
pub fn tokens(editor: &mut Editor, name: &str) -> Vec<String> {
    let data: Vec<_> = items(&editor.ask_all("semanticTokens/full", name)["data"])
        .iter()
        .map(|it| it.as_u64().unwrap() as usize)
        .collect();
    let lines: Vec<Vec<_>> =
        editor.text(name).split('\n').map(|it| it.trim_end_matches('\r').encode_utf16().collect()).collect();
    let (mut line, mut column, mut end) = (0, 0, 0);
    let show = |&[down, right, length, kind, _]: &[usize; 5]| {
        (line, column) = (line + down, if down == 0 { column + right } else { right });
        assert!(length > 0 && (down > 0 || column >= end), "tokens overlap on line {line}");
        end = column + length;
        let kind = editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"][kind].as_str().unwrap();
        format!("{}:{kind}", String::from_utf16(&lines[line][column..end]).unwrap())
    };
    data.as_chunks().0.iter().map(show).collect()
}

#[test]
fn words_are_coloured_by_what_they_are() {
    let text = gfx942(
        "N = 4 /* 😀\n é */\n.macro m p\ntop: global_load_dword v[\\p], v[2:3], off offset:N sc0 ; c\n.endm\nm 1\n",
    );
    let expected = ".amdgcn_target:decorator \"amdgcn-amd-amdhsa--gfx942\":string N:enumMember 4:number /* 😀:comment  é */:comment \
                    .macro:decorator m:macro p:parameter top:function global_load_dword:keyword v:variable \\p:parameter v:variable \
                    2:number 3:number off:property offset:property N:enumMember sc0:property ; c:comment .endm:decorator m:macro 1:number";
    assert_eq!(tokens(&mut Editor::with("k.s", &text), "k.s").join(" "), expected);
    assert_eq!(tokens(&mut Editor::with("k.s", &text.replace('\n', "\r\n")), "k.s").join(" "), expected);
}
