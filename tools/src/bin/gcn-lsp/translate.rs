//! The core's answers in the protocol's types.

use crate::positions::Positions;
use crate::snapshot::Snapshot;
use gcn_editor::{NameKind, OutlineItem, Place, PlacedDiagnostic, Signature, Span, WordKind};
use gcn_toolchain::Severity;
use gen_lsp_types::*;
use std::collections::BTreeMap;

pub fn location(snapshot: &Snapshot, Place { document, span }: &Place) -> Location {
    Location::new(snapshot.uri_of(&document.path), snapshot.positions(document).range(span))
}

pub fn diagnostic(snapshot: &Snapshot, problem: &PlacedDiagnostic) -> Diagnostic {
    let related = |(place, message): &(Place, String)| DiagnosticRelatedInformation {
        location: location(snapshot, place),
        message: message.clone(),
    };
    let is_error = problem.severity == Severity::Error;
    Diagnostic {
        range: snapshot.positions(&problem.place.document).range(&problem.place.span),
        severity: Some(if is_error { DiagnosticSeverity::Error } else { DiagnosticSeverity::Warning }),
        code: problem.rule.clone().map(Code::String),
        source: Some("gcn".into()),
        message: problem.message.clone().into(),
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
    let changes = by_file.into_iter().map(|(path, edits)| (snapshot.uri_of(&path), edits)).collect();
    WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() }
}

pub fn symbol(positions: Positions, item: OutlineItem) -> DocumentSymbol {
    #[expect(deprecated, reason = "the field has no default")]
    DocumentSymbol {
        name: item.name,
        detail: Some(item.detail).filter(|it| !it.is_empty()),
        kind: item.kind.map_or(SymbolKind::Struct, symbol_kind),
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
        let container_name = container.map(str::to_owned);
        let base_symbol_information = BaseSymbolInformation { name: name.clone(), kind, tags: None, container_name };
        #[expect(deprecated, reason = "the field has no default")]
        flat.push(SymbolInformation {
            base_symbol_information,
            deprecated: None,
            location: Location::new(uri.clone(), range),
        });
        flatten(uri, children.unwrap_or_default(), Some(&name), flat);
    }
}

fn symbol_kind(kind: NameKind) -> SymbolKind {
    match kind {
        NameKind::Kernel => SymbolKind::Function,
        NameKind::Macro | NameKind::Define => SymbolKind::Method,
        NameKind::Label => SymbolKind::Key,
        NameKind::Constant => SymbolKind::Constant,
        NameKind::Offset => SymbolKind::Field,
        NameKind::Storage | NameKind::Parameter | NameKind::Register | NameKind::Input => SymbolKind::Variable,
    }
}

pub fn completion_kind(kind: WordKind) -> CompletionItemKind {
    match kind {
        WordKind::Instruction => CompletionItemKind::Operator,
        WordKind::Directive => CompletionItemKind::Keyword,
        WordKind::Modifier => CompletionItemKind::Property,
        WordKind::Comment | WordKind::String | WordKind::Number => CompletionItemKind::Value,
        WordKind::Name(NameKind::Label | NameKind::Kernel) => CompletionItemKind::Reference,
        WordKind::Name(NameKind::Macro | NameKind::Define) => CompletionItemKind::Function,
        WordKind::Name(NameKind::Constant | NameKind::Offset) => CompletionItemKind::Constant,
        WordKind::Name(_) | WordKind::Register => CompletionItemKind::Variable,
    }
}

pub fn signature(Signature { head, operands }: Signature, active: usize) -> SignatureInformation {
    let (mut label, mut parameters) = (head, Vec::new());
    for (name, meaning) in operands {
        label += if parameters.is_empty() { " " } else { ", " };
        // Names are ASCII, so every encoding counts alike.
        let offsets = (label.len() as u32, (label.len() + name.len()) as u32);
        let documentation = (!meaning.is_empty()).then_some(Documentation::String(meaning));
        parameters.push(ParameterInformation { label: ParameterInformationLabel::Tuple(offsets), documentation });
        label += &name;
    }
    SignatureInformation {
        label,
        documentation: None,
        parameters: Some(parameters),
        active_parameter: Some(ActiveParameter::Int(active as u32)),
    }
}

/// Only standard types, which every theme colours.
const TOKEN_TYPES: [SemanticTokenTypes; 11] = [
    SemanticTokenTypes::Comment,
    SemanticTokenTypes::String,
    SemanticTokenTypes::Number,
    SemanticTokenTypes::Decorator,
    SemanticTokenTypes::Keyword,
    SemanticTokenTypes::Property,
    SemanticTokenTypes::Variable,
    SemanticTokenTypes::Function,
    SemanticTokenTypes::Macro,
    SemanticTokenTypes::Parameter,
    SemanticTokenTypes::EnumMember,
];

pub fn legend() -> SemanticTokensLegend {
    let modifiers = [SemanticTokenModifiers::Declaration, SemanticTokenModifiers::DefaultLibrary];
    SemanticTokensLegend {
        token_types: TOKEN_TYPES.map(String::from).into(),
        token_modifiers: modifiers.map(String::from).into(),
    }
}

fn token_type(kind: WordKind) -> SemanticTokenTypes {
    match kind {
        WordKind::Comment => SemanticTokenTypes::Comment,
        WordKind::String => SemanticTokenTypes::String,
        WordKind::Number => SemanticTokenTypes::Number,
        WordKind::Directive => SemanticTokenTypes::Decorator,
        WordKind::Instruction => SemanticTokenTypes::Keyword,
        WordKind::Modifier => SemanticTokenTypes::Property,
        WordKind::Name(NameKind::Label | NameKind::Kernel) => SemanticTokenTypes::Function,
        WordKind::Name(NameKind::Macro | NameKind::Define) => SemanticTokenTypes::Macro,
        WordKind::Name(NameKind::Parameter) => SemanticTokenTypes::Parameter,
        WordKind::Name(NameKind::Constant | NameKind::Offset) => SemanticTokenTypes::EnumMember,
        WordKind::Name(NameKind::Register | NameKind::Input | NameKind::Storage) | WordKind::Register => {
            SemanticTokenTypes::Variable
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
