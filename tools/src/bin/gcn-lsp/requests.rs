//! The requests that are answered, and the answers.

use crate::positions::{Encoding, Positions};
use crate::snapshot::Snapshot;
use crate::translate;
use gcn_editor::{Action, ActionKind, Files, Hint, Place, View, WordKind, Workspace};
use gen_lsp_types::*;
use lsp_server::{ErrorCode, ResponseError};
use serde::Deserialize;
use serde_json::{Value, json};

pub fn capabilities(encoding: Encoding) -> Value {
    json!({
        "positionEncoding": encoding.kind(),
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::Incremental, "save": true },
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": [".", ":", "(", "\\"] },
        "signatureHelpProvider": { "triggerCharacters": [" ", ","] },
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "foldingRangeProvider": true,
        "semanticTokensProvider": { "legend": translate::legend(), "full": true, "range": true },
        "inlayHintProvider": true,
        "codeActionProvider": { "codeActionKinds": [CodeActionKind::QuickFix, CodeActionKind::SourceFixAll] },
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    })
}

pub fn error(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

type Answer<R> = Result<<R as Request>::Result, ResponseError>;

/// The file that a request is about.
struct Subject<'s> {
    view: &'s View<'s>,
    positions: Positions<'s>,
    snapshot: &'s Snapshot,
    /// The client's capabilities.
    client: &'s Value,
}

pub fn answer(
    method: &str,
    params: &Value,
    workspace: &Workspace,
    snapshot: &Snapshot,
    client: &Value,
) -> Result<Value, ResponseError> {
    fn call<R: Request>(
        subject: &Subject,
        params: &Value,
        handler: fn(&Subject, R::Params) -> Answer<R>,
    ) -> Result<Value, ResponseError> {
        let params = R::Params::deserialize(params).map_err(|it| error(ErrorCode::InvalidParams, it))?;
        serde_json::to_value(handler(subject, params)?).map_err(|it| error(ErrorCode::InternalError, it))
    }
    macro_rules! handlers {
        ($($request:ident => $handler:ident,)*) => {
            match LspRequestMethod::from(method) {
                $($request::METHOD => |subject, params| call::<$request>(subject, params, $handler),)*
                _ => return Err(error(ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
            }
        };
    }
    let handler: fn(&Subject, &Value) -> _ = handlers! {
        HoverRequest => hover,
        CompletionRequest => completion,
        SignatureHelpRequest => signature_help,
        DefinitionRequest => definition,
        ReferencesRequest => references,
        DocumentHighlightRequest => highlights,
        PrepareRenameRequest => prepare_rename,
        RenameRequest => rename,
        DocumentSymbolRequest => symbols,
        FoldingRangeRequest => folds,
        SemanticTokensRequest => all_tokens,
        SemanticTokensRangeRequest => some_tokens,
        InlayHintRequest => hints,
        CodeActionRequest => actions,
    };
    let uri = Uri::deserialize(&params["textDocument"]["uri"]).map_err(|it| error(ErrorCode::InvalidParams, it))?;
    let Ok(document) = snapshot.read(&snapshot.path_of(&uri)) else { return Ok(Value::Null) };
    let view = &View::new(workspace, document, snapshot);
    handler(&Subject { view, positions: snapshot.positions(view.document()), snapshot, client }, params)
}

fn hover(it: &Subject, params: HoverParams) -> Answer<HoverRequest> {
    let found = it.view.hover(it.positions.offset(params.text_document_position_params.position));
    Ok(found.map(|hover| Hover {
        contents: Contents::MarkupContent(MarkupContent { kind: MarkupKind::Markdown, value: hover.markdown }),
        range: Some(it.positions.range(&hover.span)),
    }))
}

fn completion(it: &Subject, params: CompletionParams) -> Answer<CompletionRequest> {
    let mut found = it.view.completions(it.positions.offset(params.text_document_position_params.position));
    // These also end labels and start sums, where a list that opens unasked would be in the way.
    if params.context.and_then(|it| it.trigger_character).is_some_and(|it| it == ":" || it == "(") {
        found.items.retain(|item| item.kind == WordKind::Modifier && !item.text.ends_with('('));
    }
    let range = it.positions.range(&found.span);
    let item = |(rank, gcn_editor::Completion { text, kind, detail })| CompletionItem {
        label: text.clone(),
        kind: Some(translate::completion_kind(kind)),
        detail: (!detail.is_empty()).then_some(detail),
        sort_text: Some(format!("{rank:05}")),
        text_edit: Some(TextEdit::new(range, text).into()),
        ..CompletionItem::default()
    };
    let items = found.items.into_iter().enumerate().map(item).collect();
    Ok(Some(CompletionList { is_incomplete: found.is_partial, items, ..CompletionList::default() }.into()))
}

fn signature_help(it: &Subject, params: SignatureHelpParams) -> Answer<SignatureHelpRequest> {
    let found = it.view.signatures(it.positions.offset(params.text_document_position_params.position));
    Ok(found.map(|gcn_editor::Signatures { all, operand }| SignatureHelp {
        active_signature: Some(all.iter().position(|it| operand < it.operands.len()).unwrap_or(0) as u32),
        active_parameter: Some(ActiveParameter::Int(operand as u32)),
        signatures: all.into_iter().map(|it| translate::signature(it, operand)).collect(),
    }))
}

fn definition(it: &Subject, params: DefinitionParams) -> Answer<DefinitionRequest> {
    let found = it.view.definitions(it.positions.offset(params.text_document_position_params.position));
    let locations = found.iter().map(|place| translate::location(it.snapshot, place)).collect();
    Ok(Some(Definition::LocationList(locations).into()))
}

fn references(it: &Subject, params: ReferenceParams) -> Answer<ReferencesRequest> {
    let found = it.view.references(it.positions.offset(params.text_document_position_params.position));
    let wanted = found.iter().filter(|it| params.context.include_declaration || !it.is_definition);
    Ok(Some(wanted.map(|reference| translate::location(it.snapshot, &reference.place)).collect()))
}

fn highlights(it: &Subject, params: DocumentHighlightParams) -> Answer<DocumentHighlightRequest> {
    let found = it.view.occurrences(it.positions.offset(params.text_document_position_params.position));
    let highlight = |reference: gcn_editor::Reference| DocumentHighlight {
        range: it.positions.range(&reference.place.span),
        kind: Some(if reference.is_definition { DocumentHighlightKind::Write } else { DocumentHighlightKind::Text }),
    };
    Ok(Some(found.into_iter().map(highlight).collect()))
}

fn prepare_rename(it: &Subject, params: PrepareRenameParams) -> Answer<PrepareRenameRequest> {
    let offset = it.positions.offset(params.text_document_position_params.position);
    let span = it.view.renamable(offset).map_err(|why| error(ErrorCode::RequestFailed, why))?;
    Ok(Some(PrepareRenameResult::Range(it.positions.range(&span))))
}

fn rename(it: &Subject, params: RenameParams) -> Answer<RenameRequest> {
    let places = it.view.rename(it.positions.offset(params.text_document_position_params.position), &params.new_name);
    let places = places.map_err(|why| error(ErrorCode::RequestFailed, why))?;
    Ok(Some(translate::workspace_edit(
        it.snapshot,
        places.into_iter().map(|place: Place| (place, params.new_name.clone())),
    )))
}

fn symbols(it: &Subject, params: DocumentSymbolParams) -> Answer<DocumentSymbolRequest> {
    let tree: Vec<_> = it.view.outline().into_iter().map(|item| translate::symbol(it.positions, item)).collect();
    if it.client["textDocument"]["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true {
        return Ok(Some(tree.into()));
    }
    let mut flat = Vec::new();
    translate::flatten(&params.text_document.uri, tree, None, &mut flat);
    Ok(Some(flat.into()))
}

fn folds(it: &Subject, _: FoldingRangeParams) -> Answer<FoldingRangeRequest> {
    let fold =
        |(first, last)| FoldingRange { start_line: first as u32, end_line: last as u32, ..FoldingRange::default() };
    Ok(Some(it.view.folds().into_iter().map(fold).collect()))
}

fn all_tokens(it: &Subject, _: SemanticTokensParams) -> Answer<SemanticTokensRequest> {
    Ok(Some(translate::tokens(it.positions, it.view.words(0..it.positions.text.bytes().len()))))
}

fn some_tokens(it: &Subject, params: SemanticTokensRangeParams) -> Answer<SemanticTokensRangeRequest> {
    Ok(Some(translate::tokens(it.positions, it.view.words(it.positions.span(params.range)))))
}

fn hints(it: &Subject, params: InlayHintParams) -> Answer<InlayHintRequest> {
    let hint = |Hint { offset, label, tooltip }| InlayHint {
        position: it.positions.position(offset),
        label: label.into(),
        kind: None,
        text_edits: None,
        tooltip: Some(tooltip.into()),
        padding_left: Some(true),
        padding_right: None,
        data: None,
    };
    Ok(Some(it.view.hints(it.positions.span(params.range)).into_iter().map(hint).collect()))
}

fn actions(it: &Subject, params: CodeActionParams) -> Answer<CodeActionRequest> {
    let kind_of = |action: &Action| {
        if action.kind == ActionKind::FixAll { CodeActionKind::SourceFixAll } else { CodeActionKind::QuickFix }
    };
    let is_asked = |action: &Action| {
        let within = |wanted: &CodeActionKind| {
            format!("{}.", kind_of(action).as_str()).starts_with(&format!("{}.", wanted.as_str()))
        };
        params.context.only.as_ref().is_none_or(|only| only.iter().any(within))
    };
    let mut found = it.view.actions(it.positions.span(params.range));
    // Unasked, the fix for the whole file is offered only beside another, or every line would have an action.
    let is_alone = params.context.only.is_none() && found.len() == 1;
    found.retain(|action| is_asked(action) && !(action.kind == ActionKind::FixAll && is_alone));
    let translated = |action: Action| CodeAction {
        kind: Some(kind_of(&action)),
        is_preferred: Some(action.kind == ActionKind::Fix),
        diagnostics: Some(action.problems.iter().map(|problem| translate::diagnostic(it.snapshot, problem)).collect()),
        edit: Some(translate::workspace_edit(it.snapshot, action.edits)),
        title: action.title,
        ..CodeAction::default()
    };
    Ok(Some(found.into_iter().map(|action| translated(action).into()).collect()))
}
