//! The core's answers in the protocol's types.

use crate::positions::Positions;
use crate::snapshot::Snapshot;
use gcn_editor::{NameKind, OutlineItem, Place, Problem, Signature, Span, WordKind};
use gcn_toolchain::Severity;
use lsp_types::*;
use std::collections::BTreeMap;

pub fn location(snapshot: &Snapshot, Place { document, span }: &Place) -> Location {
    Location::new(snapshot.uri_of(&document.path), snapshot.positions(document).range(span))
}

pub fn diagnostic(snapshot: &Snapshot, problem: &Problem) -> Diagnostic {
    let related = |(place, message): &(Place, String)| DiagnosticRelatedInformation {
        location: location(snapshot, place),
        message: message.clone(),
    };
    let is_error = problem.severity == Severity::Error;
    Diagnostic {
        range: snapshot.positions(&problem.place.document).range(&problem.place.span),
        severity: Some(if is_error { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        code: problem.rule.clone().map(NumberOrString::String),
        source: Some("gcn".into()),
        message: problem.message.clone(),
        related_information: (!problem.related.is_empty()).then(|| problem.related.iter().map(related).collect()),
        ..Diagnostic::default()
    }
}

pub fn workspace_edit(snapshot: &Snapshot, edits: impl IntoIterator<Item = (Place, String)>) -> WorkspaceEdit {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for (Place { document, span }, text) in edits {
        by_file
            .entry(document.path.clone())
            .or_default()
            .push(TextEdit::new(snapshot.positions(&document).range(&span), text));
    }
    WorkspaceEdit::new(by_file.into_iter().map(|(path, edits)| (snapshot.uri_of(&path), edits)).collect())
}

pub fn symbol(positions: Positions, item: OutlineItem) -> DocumentSymbol {
    #[expect(deprecated, reason = "the field has no default")]
    DocumentSymbol {
        name: item.name,
        detail: Some(item.detail).filter(|it| !it.is_empty()),
        kind: item.kind.map_or(SymbolKind::STRUCT, symbol_kind),
        tags: None,
        deprecated: None,
        range: positions.range(&item.span),
        selection_range: positions.range(&item.selection),
        children: Some(item.children.into_iter().map(|child| symbol(positions, child)).collect()),
    }
}

/// For a client that takes no tree.
pub fn flatten(uri: &Uri, symbols: Vec<DocumentSymbol>, container: Option<&str>, flat: &mut Vec<SymbolInformation>) {
    for DocumentSymbol { name, kind, range, children, .. } in symbols {
        let (location, container_name) = (Location::new(uri.clone(), range), container.map(str::to_owned));
        #[expect(deprecated, reason = "the field has no default")]
        flat.push(SymbolInformation {
            name: name.clone(),
            kind,
            tags: None,
            deprecated: None,
            location,
            container_name,
        });
        flatten(uri, children.unwrap_or_default(), Some(&name), flat);
    }
}

fn symbol_kind(kind: NameKind) -> SymbolKind {
    match kind {
        NameKind::Kernel => SymbolKind::FUNCTION,
        NameKind::Macro | NameKind::Define => SymbolKind::METHOD,
        NameKind::Label => SymbolKind::KEY,
        NameKind::Constant => SymbolKind::CONSTANT,
        NameKind::Offset => SymbolKind::FIELD,
        NameKind::Storage | NameKind::Parameter | NameKind::Register | NameKind::Input => SymbolKind::VARIABLE,
    }
}

pub fn completion_kind(kind: WordKind) -> CompletionItemKind {
    match kind {
        WordKind::Instruction => CompletionItemKind::OPERATOR,
        WordKind::Directive => CompletionItemKind::KEYWORD,
        WordKind::Modifier => CompletionItemKind::PROPERTY,
        WordKind::Comment | WordKind::String | WordKind::Number => CompletionItemKind::VALUE,
        WordKind::Name(NameKind::Label | NameKind::Kernel) => CompletionItemKind::REFERENCE,
        WordKind::Name(NameKind::Macro | NameKind::Define) => CompletionItemKind::FUNCTION,
        WordKind::Name(NameKind::Constant | NameKind::Offset) => CompletionItemKind::CONSTANT,
        WordKind::Name(_) | WordKind::Register => CompletionItemKind::VARIABLE,
    }
}

pub fn signature(Signature { head, operands }: Signature, active: usize) -> SignatureInformation {
    let (mut label, mut parameters) = (head, Vec::new());
    for (name, meaning) in operands {
        label += if parameters.is_empty() { " " } else { ", " };
        // Names are ASCII, so every encoding counts alike.
        let offsets = [label.len(), label.len() + name.len()].map(|it| it as u32);
        let documentation = (!meaning.is_empty()).then_some(Documentation::String(meaning));
        parameters.push(ParameterInformation { label: ParameterLabel::LabelOffsets(offsets), documentation });
        label += &name;
    }
    SignatureInformation {
        label,
        documentation: None,
        parameters: Some(parameters),
        active_parameter: Some(active as u32),
    }
}

/// Only standard types, which every theme colours.
const TOKEN_TYPES: [SemanticTokenType; 11] = [
    SemanticTokenType::COMMENT,
    SemanticTokenType::STRING,
    SemanticTokenType::NUMBER,
    SemanticTokenType::DECORATOR,
    SemanticTokenType::KEYWORD,
    SemanticTokenType::PROPERTY,
    SemanticTokenType::VARIABLE,
    SemanticTokenType::FUNCTION,
    SemanticTokenType::MACRO,
    SemanticTokenType::PARAMETER,
    SemanticTokenType::ENUM_MEMBER,
];

pub fn legend() -> SemanticTokensLegend {
    let token_modifiers = vec![SemanticTokenModifier::DECLARATION, SemanticTokenModifier::DEFAULT_LIBRARY];
    SemanticTokensLegend { token_types: TOKEN_TYPES.into(), token_modifiers }
}

fn token_type(kind: WordKind) -> SemanticTokenType {
    match kind {
        WordKind::Comment => SemanticTokenType::COMMENT,
        WordKind::String => SemanticTokenType::STRING,
        WordKind::Number => SemanticTokenType::NUMBER,
        WordKind::Directive => SemanticTokenType::DECORATOR,
        WordKind::Instruction => SemanticTokenType::KEYWORD,
        WordKind::Modifier => SemanticTokenType::PROPERTY,
        WordKind::Name(NameKind::Label | NameKind::Kernel) => SemanticTokenType::FUNCTION,
        WordKind::Name(NameKind::Macro | NameKind::Define) => SemanticTokenType::MACRO,
        WordKind::Name(NameKind::Parameter) => SemanticTokenType::PARAMETER,
        WordKind::Name(NameKind::Constant | NameKind::Offset) => SemanticTokenType::ENUM_MEMBER,
        WordKind::Name(NameKind::Register | NameKind::Input | NameKind::Storage) | WordKind::Register => {
            SemanticTokenType::VARIABLE
        }
    }
}

pub fn tokens(positions: Positions, words: Vec<(Span, WordKind, bool)>) -> SemanticTokens {
    let (Positions { text, encoding, .. }, mut last) = (positions, None::<(usize, usize)>);
    let token = |(span, kind, is_definition): (Span, WordKind, bool)| {
        let (line, wanted) = (text.line_of(span.start), token_type(kind));
        let (delta_line, delta_start) = match last.replace((line, span.start)) {
            Some((earlier, start)) if earlier == line => (0, encoding.width(&text.bytes()[start..span.start])),
            earlier => (line - earlier.map_or(0, |it| it.0), positions.position(span.start).character),
        };
        SemanticToken {
            delta_line: delta_line as u32,
            delta_start,
            length: encoding.width(&text.bytes()[span]),
            token_type: TOKEN_TYPES.iter().take_while(|it| **it != wanted).count() as u32,
            token_modifiers_bitset: u32::from(is_definition) | u32::from(kind == WordKind::Register) << 1,
        }
    };
    SemanticTokens { result_id: None, data: words.into_iter().map(token).collect() }
}
