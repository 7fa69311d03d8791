//! Starting, stopping, and what a client can ask for.

use crate::client::Editor;
use crate::support::{Sandbox, assert_contains};
use crate::{gfx942, scale};
use lsp_server::ErrorCode;
use serde_json::{Value, json};

#[test]
fn it_has_the_options_of_the_other_tools() {
    let sandbox = Sandbox::new();
    assert_contains(&sandbox.ok("gcn-lsp --help"), "Examples:");
    assert_contains(&sandbox.ok("gcn-lsp --version"), env!("CARGO_PKG_VERSION"));
    assert_contains(&sandbox.ok("gcn-lsp --man"), ".TH gcn-lsp 1");
    sandbox.run("gcn-lsp k.s").expect_status(2);
    assert_contains(&sandbox.run_with_input("gcn-lsp", b"hello\n").expect_status(1).stderr, "malformed header");
}

#[test]
fn the_status_says_whether_it_was_shut_down() {
    for (shuts_down, status) in [(true, 0), (false, 1)] {
        let mut editor = Editor::with("k.s", &scale());
        if shuts_down {
            assert_eq!(editor.request("shutdown", Value::Null).unwrap(), Value::Null);
            let late = editor.request("textDocument/hover", editor.at("k.s", "|"));
            assert_eq!(late.unwrap_err().code, ErrorCode::InvalidRequest as i32);
        }
        editor.notify("exit", Value::Null);
        assert_eq!(editor.server.wait().unwrap().code(), Some(status));
    }
}

#[test]
fn a_bad_message_gets_an_error_and_the_next_an_answer() {
    let mut editor = Editor::with("k.s", &scale());
    assert_eq!(editor.request("textDocument/none", json!({})).unwrap_err().code, ErrorCode::MethodNotFound as i32);
    assert_eq!(editor.request("textDocument/hover", json!([1])).unwrap_err().code, ErrorCode::InvalidParams as i32);
    editor.notify("textDocument/didChange", json!({ "textDocument": 1 }));
    let change = json!({ "range": { "start": 1 }, "text": "" });
    let document = json!({ "uri": editor.uri("k.s"), "version": 9 });
    editor.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [change] }));
    editor.notify("$/unknown", Value::Null);
    for (name, line) in [("none.s", 0), ("k.s", u32::MAX)] {
        let params = editor.at_position(name, json!({ "line": line, "character": u32::MAX }));
        assert_eq!(editor.request("textDocument/hover", params).unwrap(), Value::Null);
    }
    assert!(editor.ask("hover", "k.s", "s_end|pgm").is_object());
}

#[test]
fn columns_are_as_the_client_agrees() {
    for (offered, chosen, column) in
        [(json!(null), "utf-16", 9), (json!(["utf-8", "utf-16"]), "utf-8", 12), (json!(["x", "utf-32"]), "utf-32", 8)]
    {
        let mut editor =
            Editor::start(Sandbox::new(), Value::Null, json!({ "general": { "positionEncodings": offered } }));
        assert_eq!(editor.capabilities["positionEncoding"], chosen);
        editor.open("k.s", &gfx942("/*😀é*/  bad\nbad = 1"));
        let start = editor.raw_diagnostics("k.s")[0]["range"]["start"].clone();
        assert_eq!(start, json!({ "line": 1, "character": column }));
        let range = json!({ "start": start, "end": { "line": 1, "character": column + 3 } });
        let document = json!({ "uri": editor.uri("k.s"), "version": 2 });
        editor.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "range": range, "text": "s_endpgm" }] }),
        );
        editor.until(|it| it.raw_diagnostics("k.s").is_empty());
    }
}

#[test]
fn the_client_is_asked_to_watch_files_and_to_refresh_what_an_include_changes() {
    let (yes, watches) = (json!({ "refreshSupport": true }), json!({ "dynamicRegistration": true }));
    let capabilities =
        json!({ "workspace": { "inlayHint": yes, "semanticTokens": yes, "didChangeWatchedFiles": watches } });
    let mut editor = Editor::start(Sandbox::new(), Value::Null, capabilities);
    editor.open("n.inc", "N = 1\n");
    editor.open("k.s", &gfx942(".include \"n.inc\"\n"));
    assert_eq!(editor.asked[0], "client/registerCapability");
    editor.asked.clear();
    editor.replace("n.inc", "1", "2");
    assert_eq!(editor.asked, ["workspace/inlayHint/refresh", "workspace/semanticTokens/refresh"]);
}
