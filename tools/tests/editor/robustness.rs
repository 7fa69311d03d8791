//! Half-typed text, runaway sources, and edits that come faster than they can be assembled.

use crate::client::{Editor, items, position, span};
use crate::navigation::tokens;
use crate::support::{Random, Sandbox, assert_contains, root};
use crate::{gfx942, scale};
use lsp_server::ErrorCode;
use serde_json::{Value, json};

const AT_A_POSITION: [&str; 8] = [
    "hover",
    "completion",
    "signatureHelp",
    "definition",
    "references",
    "documentHighlight",
    "prepareRename",
    "codeAction",
];

/// Holds every range in an answer to the text. An outline's must also nest.
fn check_ranges(text: &str, answer: &Value) {
    match answer {
        Value::Object(_) if answer["selectionRange"].is_object() => {
            let whole = span(text, &answer["range"]);
            for inner in items(&answer["children"]).iter().map(|it| &it["range"]).chain([&answer["selectionRange"]]) {
                assert!(
                    whole.start <= span(text, inner).start && span(text, inner).end <= whole.end,
                    "{answer}\n{text}"
                );
            }
            check_ranges(text, &answer["children"]);
        }
        Value::Object(_) if answer["start"].is_object() => assert!(text.get(span(text, answer)).is_some()),
        Value::Object(fields) => fields.values().for_each(|it| check_ranges(text, it)),
        // The items of a long list are alike.
        Value::Array(all) => all.iter().take(50).for_each(|it| check_ranges(text, it)),
        _ => {}
    }
}

fn ask_at(editor: &mut Editor, name: &str, offset: usize) {
    let text = editor.text(name);
    let params = editor.at_position(name, position(&text, offset));
    AT_A_POSITION.iter().for_each(|method| _ = editor.send(&format!("textDocument/{method}"), params.clone()));
    for method in AT_A_POSITION {
        match editor.next_response() {
            Ok(answer) => check_ranges(&text, &answer),
            Err(error) => assert_eq!(error.code, ErrorCode::RequestFailed as i32, "{method} at {offset} of {text:?}"),
        }
    }
}

fn ask_about_all(editor: &mut Editor, name: &str, text: &str) {
    editor.send_change(name, Value::Null, text);
    editor.settle(name);
    check_ranges(text, &editor.raw_diagnostics(name).into());
    ["documentSymbol", "foldingRange", "inlayHint"]
        .iter()
        .for_each(|method| check_ranges(text, &editor.ask_all(method, name)));
    tokens(editor, name);
    assert!(editor.messages.iter().all(|it| !it.contains("a fault")), "{text:?}");
}

const DENSE: &str = "\u{feff}#define R(n) v[n] // é\r\n.macro m a:req, b=1\r\n1: v_mov_b32 R(\\a), \\b\\()0 /* 😀 */\r\n.endm\r\n\
                     .gcn_kernel k\r\n.vgpr x:2\r\nm 9\r\ns_waitcnt vmcnt(0)\r\ns_branch 1b\r\n.end_gcn_kernel\r\n\"q\": .ascii \"\\n\"";

fn editor(name: &str) -> Editor {
    // Where a source leaves the choice, take a processor whose list of mnemonics is short.
    let mut editor = Editor::in_folder(Sandbox::new(), json!({ "target": "gfx900" }));
    editor.open(name, "");
    editor
}

#[test]
fn a_source_is_typed_one_character_at_a_time() {
    for (name, text) in [("k.s", &scale().replace("    ", "")[..]), ("k.S", DENSE)] {
        let mut editor = editor(name);
        for end in (0..=text.len()).filter(|&end| text.is_char_boundary(end) && !text[..end].ends_with('\r')) {
            ask_about_all(&mut editor, name, &text[..end]);
            ask_at(&mut editor, name, end);
        }
    }
}

#[test]
fn the_cursor_is_at_every_place() {
    let mut editor = editor("k.S");
    ask_about_all(&mut editor, "k.S", DENSE);
    DENSE.char_indices().for_each(|(offset, _)| ask_at(&mut editor, "k.S", offset));
}

/// `GCN_MUTATIONS` sets how many each source gets.
#[test]
fn real_sources_are_cut_and_mutated() {
    const PIECES: [&str; 24] = [
        "\\",
        "\\()",
        "\"",
        "'",
        "/*",
        "*/",
        ";",
        "#",
        ":",
        "::",
        "[",
        "(",
        ",",
        "=",
        "\n",
        "😀",
        "\0",
        "\\\n",
        "arg.",
        ".kd",
        "\n.macro m ",
        "\n.endm\n",
        "\n.scope\n",
        "\n#define ",
    ];
    let rounds = std::env::var("GCN_MUTATIONS").map_or(6, |count| count.parse().unwrap());
    let folders = ["", "kernels", "assembler/language", "assembler/errors", "assembler/older"];
    let entries = folders.iter().flat_map(|it| std::fs::read_dir(root().join("testdata").join(it)).unwrap());
    let mut paths: Vec<_> =
        entries.map(|it| it.unwrap().path()).filter(|it| it.extension().is_some_and(|end| end == "s")).collect();
    paths.sort();
    assert!(paths.len() > 20);
    let mut editors = ["k.s", "k.S"].map(|name| (name, editor(name)));
    let mut random = Random(19);
    for (path, round) in paths.iter().flat_map(|path| (0..rounds).map(move |round| (path, round))) {
        let mut text = String::from_utf8_lossy(&std::fs::read(path).unwrap()).replace('\r', "").replace("# ", "; ");
        let mut cursors = Vec::new();
        for _ in 0..3 {
            let start = text.floor_char_boundary(random.below(text.len() + 1));
            let end = text.floor_char_boundary(start + [0, 1, 5, 40, text.len()][random.below(5)]);
            text.replace_range(start..end, if random.below(3) == 0 { "" } else { PIECES[random.below(PIECES.len())] });
            cursors.extend([start, start + 1, random.below(text.len() + 1)]);
        }
        let (name, editor) = &mut editors[round % 2];
        ask_about_all(editor, name, &text);
        cursors.into_iter().for_each(|offset| ask_at(editor, name, text.floor_char_boundary(offset)));
    }
}

#[test]
fn a_runaway_source_ends_in_an_error() {
    let doubling: String = (0..40).map(|it| format!("#define M{} M{it} M{it}\n", it + 1)).collect();
    for (name, lines, expected) in [
        ("k.s", ".macro m\nm\n.endm\nm\n", "--max-nesting"),
        ("k.s", ".macro m n\n.if \\n\nm \\n-1\nm \\n-1\n.endif\n.endm\nm 60\n", "--max-expansion"),
        ("k.s", ".rept 1000000000\ns_nop 0\n.endr\n", "--max-expansion"),
        ("k.s", "i = 0\n.rept 100000\n.rept 100000\ni = i + 1\n.endr\n.endr\n", "--max-expansion"),
        ("k.s", ".fill 100000000, 4, 0xbf800000\n", "--max-output"),
        ("k.s", ".include \"k.s\"\n", "--max-nesting"),
        ("k.S", &format!("{doubling}M40\n"), "--max-expansion"),
    ] {
        let mut editor = Editor::with(name, &gfx942(lines));
        assert_contains(&Value::from(editor.raw_diagnostics(name)).to_string(), expected);
        ask_at(&mut editor, name, gfx942("").len());
        editor.send_change(name, Value::Null, &scale());
        editor.settle(name);
        assert_eq!(editor.diagnostics(name), [""; 0]);
    }
}

#[test]
#[cfg(unix)]
fn a_pipe_is_not_read() {
    let mut editor = Editor::new();
    editor.sandbox.ok("mkfifo pipe.inc");
    editor.open("k.s", &gfx942(".include \"pipe.inc\"\n"));
    assert_contains(&editor.diagnostics("k.s")[0], "not a plain file");
}

#[test]
fn deep_and_long_text_is_answered() {
    let (mut editor, count) = (editor("k.s"), 50_000);
    for text in
        [".macro m a\n.scope\n".repeat(count), format!("x: .long {}", "x, ".repeat(count)), "x = x + 1\n".repeat(count)]
    {
        editor.send_change("k.s", Value::Null, &text);
        editor.settle("k.s");
        assert!(editor.ask_all("documentSymbol", "k.s").is_array());
        assert!(tokens(&mut editor, "k.s").len() >= count);
        assert!(
            !items(&editor.ask("references", "k.s", &text[..10].replacen('x', "|x", 1).replacen(" m", " |m", 1)))
                .is_empty()
        );
    }
}

#[test]
fn requests_are_answered_while_an_assembly_runs() {
    // With this limit, it would run for many minutes.
    let mut editor = Editor::in_folder(Sandbox::new(), json!({ "extraArguments": ["--max-expansion=1000000000000"] }));
    editor.open("k.s", &gfx942("N = 5\n.long N\n.rept 0\n.rept 100000\n.text\n.endr\n.endr\n"));
    editor.send_change("k.s", Value::Null, &format!("\n{}", editor.text("k.s").replace(".rept 0", ".rept 100000")));
    let cancelled = editor.send("textDocument/hover", editor.at("k.s", ".long |N"));
    editor.notify("$/cancelRequest", json!({ "id": cancelled }));
    editor.next_response().map_or_else(|error| assert_eq!(error.code, ErrorCode::RequestCanceled as i32), drop);
    assert_contains(editor.ask("hover", "k.s", ".long |N")["contents"]["value"].as_str().unwrap(), "N = 5");
    let definition = editor.ask("definition", "k.s", ".long |N");
    assert_eq!(editor.place(&definition[0]), "k.s:3 `N`");
    assert_eq!(editor.published.len(), 1);
    editor.request("shutdown", Value::Null).unwrap();
    editor.notify("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn of_many_quick_edits_few_are_assembled_and_the_last_counts() {
    let mut editor = Editor::with("k.s", &gfx942("\n.rept 50000\nv_mov_b32 v0, v1\n.endr\n"));
    let start = json!({ "line": 1, "character": 0 });
    (0..200).for_each(|_| editor.send_change("k.s", json!({ "start": start, "end": start }), " "));
    editor.send_change("k.s", json!({ "start": start, "end": start }), "s_bad");
    editor.settle("k.s");
    assert_eq!(editor.diagnostics("k.s"), ["2 `s_bad`: unknown instruction `s_bad`"]);
    assert!(editor.published.len() < 100, "{}", editor.published.len());
}
