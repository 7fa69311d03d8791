//! An editor, as far as the server can tell. It counts columns in UTF-16.

use crate::support::Sandbox;
use crossbeam_channel::Receiver;
use lsp_server::{Message, Notification, Request, Response, ResponseError};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, Stdio};
use std::time::Duration;

/// Only a server that hangs takes so long.
const DEADLINE: Duration = Duration::from_secs(120);

pub struct Editor {
    pub sandbox: Sandbox,
    pub server: Child,
    pub capabilities: Value,
    /// Of `window/showMessage`.
    pub messages: Vec<String>,
    /// The methods of the server's requests.
    pub asked: Vec<String>,
    /// Each `publishDiagnostics` in turn.
    pub published: Vec<Value>,
    /// What `workspace/configuration` gets.
    pub settings: Value,
    incoming: Receiver<Message>,
    /// The text and version of each open file.
    buffers: BTreeMap<String, (String, i64)>,
    requests: i32,
}

impl Editor {
    pub fn new() -> Editor {
        Editor::in_folder(Sandbox::new(), Value::Null)
    }

    pub fn in_folder(sandbox: Sandbox, settings: Value) -> Editor {
        let tree = json!({ "textDocument": { "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } } });
        Editor::start(sandbox, settings, tree)
    }

    /// With one file open and assembled.
    pub fn with(name: &str, text: &str) -> Editor {
        let mut editor = Editor::new();
        editor.open(name, text);
        editor
    }

    pub fn start(sandbox: Sandbox, settings: Value, capabilities: Value) -> Editor {
        let mut command = sandbox.command("gcn-lsp --stdio");
        // Nothing may depend on the folder that the server starts in.
        let mut server = command.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, incoming)) =
            (BufReader::new(server.stdout.take().unwrap()), crossbeam_channel::unbounded());
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).unwrap()).try_for_each(|it| sender.send(it).ok())
        });
        let (messages, asked, published, buffers) = Default::default();
        let mut editor = Editor {
            sandbox,
            server,
            capabilities: Value::Null,
            settings: Value::Null,
            messages,
            asked,
            published,
            incoming,
            buffers,
            requests: 0,
        };
        let params =
            json!({ "rootUri": editor.uri(""), "capabilities": capabilities, "initializationOptions": settings });
        editor.capabilities = editor.request("initialize", params).unwrap()["capabilities"].take();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        let path = self.sandbox.path("").canonicalize().unwrap().join(name).display().to_string();
        let escaped = percent_encoding::utf8_percent_encode(&path, &const { percent_encoding::CONTROLS.add(b' ') });
        if name.starts_with("untitled:") { name.into() } else { format!("file://{escaped}") }
    }

    fn name(&self, uri: &Value) -> String {
        let uri = uri.as_str().unwrap();
        percent_encoding::percent_decode_str(uri.strip_prefix(&self.uri("")).unwrap_or(uri))
            .decode_utf8()
            .unwrap()
            .into()
    }

    pub fn text(&self, name: &str) -> String {
        let saved = || String::from_utf8_lossy(&self.sandbox.read(name)).trim_start_matches('\u{feff}').to_owned();
        self.buffers.get(name).map_or_else(saved, |(text, _)| text.clone())
    }

    fn write(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(Notification::new(method.into(), params));
    }

    /// Takes one message, and returns it if it is a response.
    fn receive(&mut self) -> Option<Response> {
        match self.incoming.recv_timeout(DEADLINE).expect("the server sends a message") {
            Message::Response(response) => return Some(response),
            Message::Request(request) => {
                let answer = (request.method == "workspace/configuration").then(|| [self.settings.clone()]);
                self.asked.push(request.method);
                self.write(Response::new_ok(request.id, answer));
            }
            Message::Notification(it) if it.method == "textDocument/publishDiagnostics" => {
                self.published.push(it.params)
            }
            Message::Notification(it) if it.method == "window/showMessage" => {
                self.messages.push(it.params["message"].as_str().unwrap().into())
            }
            Message::Notification(_) => {}
        }
        None
    }

    pub fn until(&mut self, holds: impl Fn(&Editor) -> bool) {
        while !holds(self) {
            assert!(self.receive().is_none(), "nothing was asked");
        }
    }

    /// Returns its ID.
    pub fn send(&mut self, method: &str, params: Value) -> i32 {
        self.requests += 1;
        self.write(Request::new(self.requests.into(), method.into(), params));
        self.requests
    }

    pub fn next_response(&mut self) -> Result<Value, ResponseError> {
        std::iter::repeat_with(|| self.receive()).flatten().next().unwrap().response_result
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.send(method, params);
        self.next_response()
    }

    /// Does not wait for the diagnostics.
    pub fn send_open(&mut self, name: &str, text: &str) {
        self.published.retain(|it| it["version"].is_null() || !it["uri"].as_str().unwrap().ends_with(name));
        self.buffers.insert(name.into(), (text.into(), 1));
        let document = json!({ "uri": self.uri(name), "languageId": "asm", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.send_open(name, text);
        self.settle(name);
    }

    pub fn open_saved(&mut self, name: &str) {
        self.open(name, &self.text(name));
    }

    pub fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// Replaces a range, or everything. Does not wait for the diagnostics.
    pub fn send_change(&mut self, name: &str, range: Value, new: &str) {
        let (text, version) = self.buffers.get_mut(name).unwrap();
        text.replace_range(if range.is_null() { 0..text.len() } else { span(text, &range) }, new);
        *version += 1;
        let (version, changes) = (*version, json!([{ "range": range, "text": new }]));
        let document = json!({ "uri": self.uri(name), "version": version });
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    }

    /// Types `new` over the first `old`.
    #[track_caller]
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let text = self.text(name);
        let start = text.find(old).unwrap_or_else(|| panic!("no `{old}` in:\n{text}"));
        self.send_change(
            name,
            json!({ "start": position(&text, start), "end": position(&text, start + old.len()) }),
            new,
        );
        self.settle(name);
    }

    /// Waits for the diagnostics of the buffer's present version, and for those that come with them.
    pub fn settle(&mut self, name: &str) {
        let (uri, version) = (self.uri(name), self.buffers[name].1);
        self.until(|editor| editor.published.iter().rev().any(|it| it["uri"] == uri && it["version"] == version));
        self.request("ping", Value::Null).unwrap_err();
    }

    /// Waits until all that was sent has been assembled.
    pub fn touch(&mut self, name: &str) {
        self.replace(name, "", "");
    }

    pub fn raw_diagnostics(&self, name: &str) -> Vec<Value> {
        let last = self.published.iter().rfind(|it| self.name(&it["uri"]) == name);
        last.map_or(Vec::new(), |it| it["diagnostics"].as_array().unwrap().clone())
    }

    /// Each as ``LINE `TEXT`: MESSAGE``, without its advice.
    pub fn diagnostics(&self, name: &str) -> Vec<String> {
        let show = |it: &Value| {
            format!("{}: {}", self.quote(name, &it["range"]), it["message"].as_str().unwrap().lines().next().unwrap())
        };
        self.raw_diagnostics(name).iter().map(show).collect()
    }

    /// ``LINE `TEXT` ``, with lines from 1.
    pub fn quote(&self, name: &str, range: &Value) -> String {
        let text = self.text(name);
        format!("{} `{}`", range["start"]["line"].as_u64().unwrap() + 1, &text[span(&text, range)])
    }

    /// ``FILE:LINE `TEXT` ``
    pub fn place(&self, location: &Value) -> String {
        let name = self.name(&location["uri"]);
        format!("{name}:{}", self.quote(&name, &location["range"]))
    }

    /// The parameters of any request at the `|` in `cursor`, which is a part of the file.
    #[track_caller]
    pub fn at(&self, name: &str, cursor: &str) -> Value {
        let text = self.text(name);
        let start = text.find(&cursor.replacen('|', "", 1)).unwrap_or_else(|| panic!("no `{cursor}` in:\n{text}"));
        self.at_position(name, position(&text, start + cursor.find('|').unwrap()))
    }

    pub fn at_position(&self, name: &str, position: Value) -> Value {
        json!({
            "textDocument": { "uri": self.uri(name) },
            "position": position,
            "range": { "start": position, "end": position },
            "context": { "includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false },
            "newName": "renamed",
        })
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, name: &str, cursor: &str) -> Value {
        self.request(&format!("textDocument/{method}"), self.at(name, cursor)).unwrap()
    }

    /// For the whole of a file.
    pub fn ask_all(&mut self, method: &str, name: &str) -> Value {
        let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 1 << 30, "character": 0 } });
        self.request(
            &format!("textDocument/{method}"),
            json!({ "textDocument": { "uri": self.uri(name) }, "range": range }),
        )
        .unwrap()
    }

    /// Carries out a `WorkspaceEdit`, and opens the files that it needs.
    pub fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().unwrap() {
            let name = self.name(&json!(uri));
            if !self.buffers.contains_key(&name) {
                self.open_saved(&name);
            }
            let (text, mut edits) = (self.text(&name), edits.as_array().unwrap().clone());
            edits.sort_by_key(|it| span(&text, &it["range"]).start);
            edits
                .iter()
                .rev()
                .for_each(|it| self.send_change(&name, it["range"].clone(), it["newText"].as_str().unwrap()));
            self.settle(&name);
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn position(text: &str, offset: usize) -> Value {
    let (before, line) = (&text[..offset], text[..offset].rsplit('\n').next().unwrap());
    json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
}

/// Panics if the range is not within the text.
pub fn span(text: &str, range: &Value) -> std::ops::Range<usize> {
    let offset = |position: &Value| {
        let [line, column] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
        let start: usize = text.split('\n').take(line).map(|it| it.len() + 1).sum();
        let units: Vec<_> = text[start..].split('\n').next().unwrap().encode_utf16().collect();
        start + String::from_utf16(&units[..column]).unwrap().len()
    };
    offset(&range["start"])..offset(&range["end"])
}
