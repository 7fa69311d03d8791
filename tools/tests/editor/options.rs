//! Where the target and the options come from.

use crate::client::Editor;
use crate::support::{Sandbox, assert_contains, blocks};
use crate::{UNWAITED, gfx942};
use serde_json::{Value, json};

const NONE: [&str; 0] = [];

/// Its one diagnostic names the processor's generation.
const TELLS: &str = ".if .amdgcn.gfx_generation_number == 9\n.warning \"nine\"\n.else\n.warning \"other\"\n.endif\n";

#[track_caller]
fn told(editor: &Editor, name: &str) -> String {
    editor.raw_diagnostics(name).iter().map(|it| it["message"].as_str().unwrap()).collect::<Vec<_>>().join("; ")
}

fn with_database(path: &str, entries: impl Fn(&Sandbox) -> Value, settings: Value) -> Editor {
    let sandbox = Sandbox::new();
    sandbox.write(path, entries(&sandbox).to_string());
    Editor::in_folder(sandbox, settings)
}

fn entry(sandbox: &Sandbox, file: &str, command: &str) -> Value {
    json!({ "directory": sandbox.path("build"), "file": file, "command": command })
}

#[test]
fn with_no_target_that_is_said_once() {
    let mut editor = Editor::with("a.s", ".intel_syntax\nmov eax, 1\n");
    editor.open("b.s", TELLS);
    editor.replace("a.s", "1", "2");
    assert_eq!([editor.diagnostics("a.s"), editor.diagnostics("b.s")], [NONE; 2]);
    assert_eq!(editor.messages.len(), 1);
    assert_contains(&editor.messages[0], "no target processor is known for a.s");

    editor.notify("workspace/didChangeConfiguration", json!({ "settings": { "gcn": { "target": "gfx942" } } }));
    editor.until(|it| !it.raw_diagnostics("b.s").is_empty());
    assert_eq!(told(&editor, "b.s"), "nine");
}

#[test]
fn the_source_and_the_build_come_before_the_settings() {
    let entries = |it: &Sandbox| {
        json!([entry(it, "../listed.s", "llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj ../listed.s")])
    };
    let mut editor = with_database("build/compile_commands.json", entries, json!({ "target": "gfx1100" }));
    editor.sandbox.write("t.inc", gfx942(""));
    for (name, start, expected) in [
        ("bare.s", "", "other"),
        ("own.s", &gfx942(""), "nine"),
        ("included.s", ".include \"t.inc\"\n", "nine"),
        ("listed.s", "", "nine"),
    ] {
        editor.open(name, &format!("{start}{TELLS}"));
        assert_eq!(told(&editor, name), expected, "{name}");
    }
    // The build would fail, so that is shown.
    editor.replace("listed.s", "", &gfx942(""));
    assert_contains(&told(&editor, "listed.s"), "the source is for gfx942, but the target is gfx90a");
    assert_eq!(editor.messages, NONE);
}

#[test]
fn the_preprocessor_gets_the_target_of_the_source() {
    let editor = Editor::with("k.S", &gfx942("#ifdef __gfx942__\n.warning \"seen\"\n#endif\n"));
    assert_eq!(told(&editor, "k.S"), "seen");
}

#[test]
fn a_command_for_clang_gives_its_folders_macros_and_features() {
    let command = "ccache clang -target amdgcn-amd-amdhsa -mcpu=gfx1100 -mwavefrontsize64 -fno-such-thing -isysroot /none -std=c11 \
                   -I ../include '-DTEXT=\"a b\"' @more.rsp -x assembler-with-cpp -MD -MF k.d -c ../src/k.asm -o k.o";
    let mut editor =
        with_database("compile_commands.json", |it| json!([entry(it, "../src/k.asm", command)]), Value::Null);
    editor.sandbox.write("include/n.h", "#define MASK vcc\n");
    editor.sandbox.write("build/more.rsp", "-Wa,-defsym,N=7 -Wa,-defsym,SCALE=0.125\n");
    editor.sandbox.write("build/generated.inc", "M = N\n");
    editor.open(
        "src/k.asm",
        "#include <n.h>\n.include \"generated.inc\"\nv_cmp_eq_u32 MASK, M, v0\n.warning TEXT\n.data\n.float SCALE\n",
    );
    assert_eq!(told(&editor, "src/k.asm"), "a b");
    assert_contains(editor.ask("hover", "src/k.asm", "|SCALE")["contents"]["value"].as_str().unwrap(), "SCALE = 0.125");
    assert_contains(editor.ask("hover", "src/k.asm", "|M, v0")["contents"]["value"].as_str().unwrap(), "M = 7");
    assert_eq!(editor.messages, NONE);
}

#[test]
fn the_settings_choose_among_a_files_commands_and_name_the_database() {
    let entries = |it: &Sandbox| {
        json!(["gfx1100", "gfx942"].map(|target| json!({ "directory": it.path(""), "file": it.path("k.s"), "arguments": ["gcn-as", "--mcpu", target] })))
    };
    for (target, expected) in [("", "other"), ("gfx942", "nine")] {
        let mut editor = with_database(
            "out/debug/compile_commands.json",
            entries,
            json!({ "target": target, "compileCommands": "out/debug" }),
        );
        editor.open("k.s", TELLS);
        assert_eq!(told(&editor, "k.s"), expected);
    }
}

#[test]
fn a_database_is_read_again_when_it_changes() {
    let mut editor = Editor::new();
    editor.sandbox.write("compile_commands.json", "[{");
    editor.open("k.s", TELLS);
    assert_contains(&editor.messages[0], "compile_commands.json: EOF");
    for (target, expected) in [("gfx942", "nine"), ("gfx1100", "other")] {
        let entries = json!([{ "directory": ".", "file": "k.s", "command": format!("gcn-as --mcpu={target} k.s") }]);
        editor.sandbox.write("compile_commands.json", format!("\u{feff}{entries}"));
        editor.touch("k.s");
        assert_eq!(told(&editor, "k.s"), expected);
    }
}

#[test]
fn the_settings_of_the_manual_hold() {
    let sandbox = Sandbox::new();
    sandbox.write("include/n.inc", "N = TILE\n");
    let mut editor = Editor::in_folder(sandbox, serde_json::from_str(&blocks("docs/editors.md", "json")).unwrap());
    editor.open("src/k.s", &format!(".include \"n.inc\"\nv_mov_b32 v[N], 0\n{UNWAITED}"));
    let found = editor.raw_diagnostics("src/k.s");
    assert_eq!((found.len(), &found[0]["code"], &found[0]["severity"]), (1, &json!("missing-wait"), &json!(1)));
    assert_eq!(editor.messages, NONE);
}

#[test]
fn the_checker_can_be_turned_off_and_other_servers_settings_change_nothing() {
    let mut editor = Editor::in_folder(Sandbox::new(), json!({ "check": false }));
    editor.open("k.s", &gfx942(UNWAITED));
    for settings in [json!({}), Value::Null, json!({ "clangd": { "check": true } })] {
        editor.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
        editor.touch("k.s");
        assert_eq!(editor.diagnostics("k.s"), NONE);
    }
    editor.notify("workspace/didChangeConfiguration", json!({ "settings": { "gcn": {} } }));
    editor.until(|it| it.raw_diagnostics("k.s").len() == 1);
}

#[test]
fn a_wrong_setting_is_named_once_and_the_rest_holds() {
    for (settings, expected) in [
        (json!({ "target": "gfx9420" }), "gfx9420"),
        (json!({ "arguments": ["--no-such", "--help"] }), "`--no-such` is left out"),
        (json!({ "extraArguments": ["@none.rsp"] }), "none.rsp"),
        (json!({ "arguments": "-g" }), "the settings cannot be read"),
        (json!({ "compileCommands": "none" }), "which is not there"),
    ] {
        let mut editor = Editor::in_folder(Sandbox::new(), settings);
        editor.open("k.s", &gfx942(TELLS));
        editor.touch("k.s");
        assert_eq!(editor.messages.iter().filter(|it| it.contains(expected)).count(), 1, "{:?}", editor.messages);
        assert_eq!(told(&editor, "k.s"), "nine");
    }
}

#[test]
fn a_client_that_waits_to_be_asked_for_its_settings_is_asked() {
    let mut editor = Editor::start(Sandbox::new(), Value::Null, json!({ "workspace": { "configuration": true } }));
    editor.settings = json!({ "target": "gfx942" });
    editor.send_open("k.s", TELLS);
    editor.until(|it| told(it, "k.s") == "nine");
    editor.settings = json!({ "target": "gfx1100" });
    editor.notify("workspace/didChangeConfiguration", json!({ "settings": null }));
    editor.until(|it| told(it, "k.s") == "other");
    assert_eq!(editor.messages, NONE);
}
