//! The loop over the client's messages and the worker's results.

use crate::commands::{Commands, Notice};
use crate::positions::Encoding;
use crate::publisher::Publisher;
use crate::requests::{self, error};
use crate::settings::{self, Settings};
use crate::snapshot::{Buffer, Snapshot};
use crate::worker::{self, Done, Job, Revision};
use crate::{database, disk, uri};
use crossbeam_channel::{Receiver, Sender, select_biased};
use gcn_editor::{Document, Workspace};
use gcn_tools::Failure;
use gen_lsp_types::{
    DidChangeTextDocumentParams, DidOpenTextDocumentParams, LspNotificationMethod as Told, LspRequestMethod as Asked,
    MessageType, Range, TextDocumentContentChangeEvent as ContentChange, Uri,
};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response, ResponseError};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long after a change requests wait for its assembly. Then they are answered from the one before.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Server {
    connection: Connection,
    /// The client's capabilities.
    client: Value,
    snapshot: Snapshot,
    workspace: Workspace,
    publisher: Publisher,
    jobs: Sender<Job>,
    results: Receiver<Done>,
    notices: (Sender<Notice>, Receiver<Notice>),
    /// Each is given once.
    given: HashSet<Notice>,
    has_asked_for_target: bool,
    revision: Revision,
    /// When the workspace fell behind the snapshot, if it is behind.
    behind_since: Option<Instant>,
    waiting: Vec<Request>,
    /// Whether the client may be showing hints and colours that it would not ask for again by itself.
    needs_refresh: bool,
    sent_requests: i32,
    /// The request for the settings that the client has yet to answer.
    settings_request: Option<RequestId>,
    is_shut_down: bool,
}

/// What has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Buffer,
    Surroundings,
}

fn folder_paths(folders: &Value) -> impl Iterator<Item = PathBuf> {
    folders.as_array().into_iter().flatten().filter_map(|it| Some(disk::identify(&uri::to_path(it["uri"].as_str()?))))
}

impl Server {
    pub fn start(connection: Connection) -> Result<Server, Box<dyn std::error::Error>> {
        let (id, mut params) = connection.initialize_start()?;
        let encoding = Encoding::choose(&params["capabilities"]["general"]["positionEncodings"]);
        let about = json!({ "name": "gcn-lsp", "version": env!("CARGO_PKG_VERSION") });
        connection
            .initialize_finish(id, json!({ "capabilities": requests::capabilities(encoding), "serverInfo": about }))?;

        let root = json!([{ "uri": params["rootUri"] }]);
        let folders = folder_paths(Some(&params["workspaceFolders"]).filter(|it| it[0].is_object()).unwrap_or(&root));
        let (notices, (jobs, results)) = (crossbeam_channel::unbounded(), worker::start()?);
        let commands = Arc::new(Commands::new(Settings::default(), folders.collect(), notices.0.clone()));
        let mut server = Server {
            connection,
            client: params.get_mut("capabilities").map(Value::take).unwrap_or_default(),
            snapshot: Snapshot { buffers: Default::default(), commands, encoding, disk: Arc::default() },
            workspace: Workspace::default(),
            publisher: Publisher::default(),
            jobs,
            results,
            notices,
            given: HashSet::new(),
            has_asked_for_target: false,
            revision: 0,
            behind_since: None,
            waiting: Vec::new(),
            needs_refresh: false,
            sent_requests: 0,
            settings_request: None,
            is_shut_down: false,
        };
        server.take_settings(&params["initializationOptions"]);
        server.watch_files();
        server.ask_for_settings();
        Ok(server)
    }

    pub fn serve(mut self) -> Result<(), Failure> {
        loop {
            let deadline = self.behind_since.filter(|_| !self.waiting.is_empty()).map(|since| since + PATIENCE);
            select_biased! {
                recv(self.notices.1) -> notice => notice.into_iter().for_each(|notice| self.give(notice)),
                recv(self.connection.receiver) -> message => match message {
                    Ok(Message::Request(request)) => self.take_request(request),
                    Ok(Message::Response(response)) => self.take_response(response),
                    Ok(Message::Notification(it)) if it.method != Told::Exit.as_str() => self.take_notification(it),
                    _ if self.is_shut_down => return Ok(()),
                    _ => return Err(Failure::Input("the editor has left without `shutdown`".into())),
                },
                recv(self.results) -> done => self.take_result(done.map_err(|_| Failure::Input("the assembler has stopped".into()))?),
                recv(deadline.map_or_else(crossbeam_channel::never, crossbeam_channel::at)) -> _ => self.answer_waiting(),
            }
        }
    }

    /// If the client has gone, the next message that is read shows it.
    fn send(&self, message: impl Into<Message>) {
        _ = self.connection.sender.send(message.into());
    }

    fn respond(&self, id: RequestId, response_result: Result<Value, ResponseError>) {
        self.send(Response { id, response_result });
    }

    fn ask(&mut self, method: Asked, params: Value) {
        self.sent_requests += 1;
        self.send(Request { id: self.sent_requests.into(), method: method.into(), params });
    }

    fn give(&mut self, notice: Notice) {
        let (method, kind, message) = match &notice {
            Notice::Warning(message) => (Told::WindowShowMessage, MessageType::Warning, message),
            Notice::Remark(message) => (Told::WindowLogMessage, MessageType::Info, message),
        };
        if self.given.insert(notice.clone()) {
            self.send(Notification::new(
                method.into(),
                json!({ "type": kind, "message": format!("gcn-lsp: {message}") }),
            ));
        }
    }

    fn watch_files(&mut self) {
        if self.client["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
            let patterns = ["**/*.{s,S,asm,inc,h}".to_owned(), format!("**/{}", database::FILE_NAME)];
            let options = json!({ "watchers": patterns.map(|pattern| json!({ "globPattern": pattern })) });
            let registration = json!({ "id": "files", "method": Told::WorkspaceDidChangeWatchedFiles.as_str(), "registerOptions": options });
            self.ask(Asked::ClientRegisterCapability, json!({ "registrations": [registration] }));
        }
    }

    /// Some clients give them only when asked.
    fn ask_for_settings(&mut self) {
        if self.client["workspace"]["configuration"] == true {
            self.ask(Asked::WorkspaceConfiguration, json!({ "items": [{ "section": settings::SECTION }] }));
            self.settings_request = Some(self.sent_requests.into());
        }
    }

    fn take_response(&mut self, response: Response) {
        if self.settings_request.take_if(|id| *id == response.id).is_some() {
            self.take_settings(&response.response_result.unwrap_or_default()[0]);
            self.assemble(Change::Surroundings);
        }
    }

    fn assemble(&mut self, change: Change) {
        self.revision += 1;
        self.behind_since.get_or_insert_with(Instant::now);
        let searches_again = change == Change::Surroundings;
        _ = self.jobs.send(Job { revision: self.revision, snapshot: self.snapshot.clone(), searches_again });
    }

    fn take_request(&mut self, request: Request) {
        if self.is_shut_down {
            return self.respond(request.id, Err(error(ErrorCode::InvalidRequest, "the server has been shut down")));
        } else if request.method == Asked::Shutdown.as_str() {
            self.answer_waiting();
            self.is_shut_down = true;
            return self.respond(request.id, Ok(Value::Null));
        }
        self.waiting.push(request);
        if self.behind_since.is_none_or(|since| since.elapsed() >= PATIENCE) {
            self.answer_waiting();
        }
    }

    fn answer_waiting(&mut self) {
        for Request { id, method, params } in std::mem::take(&mut self.waiting) {
            self.needs_refresh |= self.behind_since.is_some();
            let answer = || requests::answer(&method, &params, &self.workspace, &self.snapshot, &self.client);
            let fault = |_| Err(error(ErrorCode::InternalError, format!("a fault in gcn-lsp has ended `{method}`")));
            self.respond(id, catch_unwind(AssertUnwindSafe(answer)).unwrap_or_else(fault));
        }
    }

    fn take_notification(&mut self, Notification { method, params }: Notification) {
        let method = Told::from(method.as_str());
        if method == Told::CancelRequest {
            let id = RequestId::deserialize(&params["id"]).ok();
            for request in self.waiting.extract_if(.., |it| Some(&it.id) == id.as_ref()).collect::<Vec<_>>() {
                self.respond(request.id, Err(error(ErrorCode::RequestCanceled, "cancelled")));
            }
            return;
        } else if matches!(method, Told::TextDocumentDidChange | Told::TextDocumentDidClose) {
            // Their positions are in the text as it has been until now.
            self.answer_waiting();
        }
        match self.apply(method, params) {
            Ok(change) => change.into_iter().for_each(|change| self.assemble(change)),
            Err(error) => self.give(Notice::Warning(format!("cannot read the editor's `{method}`: {error}"))),
        }
    }

    fn apply(&mut self, method: Told, params: Value) -> serde_json::Result<Option<Change>> {
        match method {
            Told::TextDocumentDidOpen => {
                let opened = serde_json::from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                let document = Document::new(self.snapshot.path_of(&opened.uri), opened.text.into_bytes());
                self.needs_refresh |= self.workspace.serves_others(&document.path);
                self.snapshot
                    .buffers
                    .insert(document.path.clone(), Buffer { uri: opened.uri, version: opened.version, document });
            }
            Told::TextDocumentDidChange => {
                // A change whose range cannot be read would pass for a change of the whole text.
                for change in params["contentChanges"].as_array().into_iter().flatten() {
                    Option::<Range>::deserialize(&change["range"])?;
                }
                return Ok(self.edit(serde_json::from_value(params)?));
            }
            Told::TextDocumentDidClose => {
                let path = self.snapshot.path_of(&Uri::deserialize(&params["textDocument"]["uri"])?);
                self.needs_refresh |= self.workspace.serves_others(&path);
                self.snapshot.buffers.remove(&path);
            }
            Told::TextDocumentDidSave => {}
            Told::WorkspaceDidChangeWatchedFiles => self.needs_refresh = true,
            Told::WorkspaceDidChangeConfiguration if params["settings"].is_null() => self.ask_for_settings(),
            Told::WorkspaceDidChangeConfiguration => self.take_settings(&params["settings"]),
            Told::WorkspaceDidChangeWorkspaceFolders => {
                let (old, removed) =
                    (&self.snapshot.commands, Vec::from_iter(folder_paths(&params["event"]["removed"])));
                let kept = old.folders.iter().filter(|it| !removed.contains(it)).cloned();
                self.configure(old.settings.clone(), kept.chain(folder_paths(&params["event"]["added"])).collect());
            }
            _ => return Ok(None),
        }
        Ok(Some(Change::Surroundings))
    }

    fn edit(&mut self, params: DidChangeTextDocumentParams) -> Option<Change> {
        let path = self.snapshot.path_of(&params.text_document.text_document_identifier.uri);
        let mut document = self.snapshot.buffers.get(&path)?.document.clone();
        for change in params.content_changes {
            let old = document.text.bytes();
            let (span, text) = match change {
                ContentChange::TextDocumentContentChangePartial(part) => {
                    (self.snapshot.positions(&document).span(part.range), part.text)
                }
                ContentChange::TextDocumentContentChangeWholeDocument(whole) => (0..old.len(), whole.text),
            };
            document = Document::new(path.clone(), [&old[..span.start], text.as_bytes(), &old[span.end..]].concat());
        }
        self.needs_refresh |= self.workspace.serves_others(&path);
        let buffer = self.snapshot.buffers.get_mut(&path)?;
        (buffer.document, buffer.version) = (document, params.text_document.version);
        Some(Change::Buffer)
    }

    fn take_settings(&mut self, value: &Value) {
        match Settings::read(value) {
            Some(Ok(settings)) if settings == self.snapshot.commands.settings => {}
            Some(Ok(settings)) => self.configure(settings, self.snapshot.commands.folders.clone()),
            Some(Err(message)) => self.give(Notice::Warning(message)),
            None => {}
        }
    }

    fn configure(&mut self, settings: Settings, folders: Vec<PathBuf>) {
        self.snapshot.commands = Arc::new(Commands::new(settings, folders, self.notices.0.clone()));
        self.needs_refresh |= !self.snapshot.buffers.is_empty();
    }

    fn take_result(&mut self, Done { revision, workspace }: Done) {
        if workspace.is_none() {
            self.give(Notice::Warning(
                "a fault has ended an assembly; the diagnostics return with the next change".into(),
            ));
        }
        self.workspace = workspace.unwrap_or_default();
        // The next result is on its way, and this one's places are those of an older text.
        if revision != self.revision || self.is_shut_down {
            return;
        }
        self.behind_since = None;
        let is_news = !self.has_asked_for_target && self.settings_request.is_none();
        if let Some(path) = self.workspace.lacks_target().filter(|_| is_news) {
            let message = format!(
                "no target processor is known for {}. Start it with `.amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"`, list it \
                 in compile_commands.json, or set `gcn.target` in the editor",
                path.file_name().unwrap_or_default().display()
            );
            self.give(Notice::Warning(message));
            self.has_asked_for_target = true;
        }
        for file in self.publisher.changes(&self.workspace, &self.snapshot) {
            self.send(Notification::new(Told::TextDocumentPublishDiagnostics.into(), file));
        }
        self.answer_waiting();
        if std::mem::take(&mut self.needs_refresh) {
            for (feature, method) in [
                ("inlayHint", Asked::WorkspaceInlayHintRefresh),
                ("semanticTokens", Asked::WorkspaceSemanticTokensRefresh),
            ] {
                if self.client["workspace"][feature]["refreshSupport"] == true {
                    self.ask(method, Value::Null);
                }
            }
        }
    }
}
