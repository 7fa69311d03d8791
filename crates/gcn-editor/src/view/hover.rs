//! What there is to say about the word at an offset.

use super::View;
use super::code::figures;
use super::markdown::{fenced, source};
use super::names::Spot;
use crate::syntax::{NameKind, Part, Role};
use crate::text::Span;
use gcn_asm::{Binding, Value};
use gcn_isa::vocabulary;

/// How many values of a name, and how many lines of its comment, are shown.
const MOST_VALUES: usize = 8;
const MOST_COMMENT_LINES: usize = 20;

#[derive(Clone, Debug)]
pub struct Hover {
    pub span: Span,
    pub markdown: String,
}

impl View<'_> {
    pub fn hover(&self, offset: usize) -> Option<Hover> {
        let spot = self.spot_at(offset);
        let lexeme = self.syntax().lexeme_at(offset);
        let line = self.text().line_of(offset);
        let (span, parts) = match (spot.map(|it| (it, self.about_name(it))), lexeme) {
            (Some((spot, parts)), _) if !parts.is_empty() => (self.names().mention(spot).extent.clone(), parts),
            (_, Some(it)) if it.part == Part::Comment => self.about_rule(it.span.clone(), offset)?,
            (_, Some(it)) if it.part == Part::Instruction => {
                (it.span.clone(), self.about_instruction(it.span.clone(), line))
            }
            (spot, lexeme) => {
                let span = spot.map(|it| &self.names().mention(it.0).extent).or(lexeme.map(|it| &it.span))?;
                (span.clone(), self.about_operand(span.clone(), line))
            }
        };
        if parts.is_empty() {
            return None;
        }
        Some(Hover { span, markdown: parts.join("\n\n") })
    }

    fn about_instruction(&self, mnemonic: Span, line: usize) -> Vec<String> {
        let code = self.code(line);
        let chosen = code.as_ref().and_then(|code| code.decode(code.encoded[0]));
        let forms = match (chosen, self.target()) {
            (Some(instruction), Some(target)) => format!("On {}:\n{}", target.processor(), instruction.explain()),
            _ => {
                let name = self.text().show(mnemonic);
                if gcn_isa::is_mnemonic(name.as_bytes()) {
                    gcn_isa::explain(&name, self.target()).unwrap_or_else(|reason| reason)
                } else {
                    String::new()
                }
            }
        };
        let mut parts = Vec::new();
        if let Some(code) = code {
            parts.push(source(&code.listing()));
            parts.extend(code.waits(line));
        }
        if !forms.is_empty() {
            parts.push(fenced("text", &forms));
        }
        parts
    }

    /// A register, a number or a modifier: what it may be, and what the line came to.
    fn about_operand(&self, word: Span, line: usize) -> Vec<String> {
        let head = self.head_before(word.start).filter(|head| *head != word);
        let (Some(mnemonic), Some(target)) = (head.map(|it| self.text().show(it)), self.target()) else {
            return Vec::new();
        };
        let word = self.text().show(word);
        let modifier =
            vocabulary::modifiers(&mnemonic, target).into_iter().find(|it| it.text.strip_suffix(':') == Some(&word));
        let mut parts = Vec::new();
        if let Some(modifier) = modifier {
            parts.push(format!("`{}`", modifier.detail));
        }
        if gcn_isa::is_mnemonic(mnemonic.as_bytes())
            && let Some(code) = self.code(line)
        {
            parts.push(source(&code.listing()));
            parts.extend(code.waits(line));
        }
        parts
    }

    /// A rule's name in `gcn-check: allow(...)`.
    fn about_rule(&self, comment: Span, offset: usize) -> Option<(Span, Vec<String>)> {
        let span = self.rule_at(comment, offset)?;
        Some((span.clone(), vec![fenced("text", &gcn_toolchain::explain_rule(&self.text().show(span)).ok()?)]))
    }

    /// The name, perhaps empty, that an offset is at in the list of an allow comment.
    pub(super) fn rule_at(&self, comment: Span, offset: usize) -> Option<Span> {
        let bytes = self.text().bytes();
        let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'-';
        let list = comment.start + memchr::memmem::rfind(&bytes[comment.start..offset], gcn_asm::ALLOW.as_bytes())?;
        let start = offset - bytes[list..offset].iter().rev().take_while(is_in_name).count();
        let end = offset + bytes[offset..comment.end].iter().take_while(is_in_name).count();
        (!bytes[list..offset].contains(&b')')).then_some(start..end)
    }

    /// Nothing for a word that is no name.
    fn about_name(&self, spot: Spot) -> Vec<String> {
        let names = self.names();
        let bindings = self.bindings(spot);
        let mention = names.mention(spot);
        let definition = self.active_definitions(spot).first().copied();
        let kind = definition.and_then(|it| names.kind(it));
        let line = self.text().line_of(mention.span.start);
        let values = values(&mention.name, &bindings);
        let Some(headline) = values.or_else(|| definition.map(|it| self.written(it))) else { return Vec::new() };
        let mut parts = vec![source(&headline)];
        parts.extend(gcn_asm::vocabulary::describe_symbol(&mention.name).map(str::to_owned));
        if kind == Some(NameKind::Parameter)
            && let Some(parameter) = definition
        {
            return vec![format!("`{}` is a parameter of", mention.name), source(&self.written(parameter))];
        }
        let kernels = self.sound().map_or(&[][..], |lines| lines.analysis.kernels());
        let is_label = bindings.iter().any(|it| matches!(it.value, Value::Address { .. }));
        parts.extend(kernels.iter().find(|it| is_label && *it.name == *mention.name).map(figures));
        parts.extend(definition.and_then(|it| self.comment_on(it)).map(|text| fenced("text", &text)));
        if !matches!(mention.role, Role::Defines(_))
            && let Some(code) = self.code(line)
        {
            parts.push(format!("This line is:\n{}", source(&code.listing())));
            parts.extend(code.all_insertions(line));
        }
        parts
    }

    /// A definition as the source has it.
    pub(super) fn written(&self, definition: Spot) -> String {
        let names = self.names();
        let mention = names.mention(definition);
        let syntax = names.syntax(definition.file);
        let text = &names.documents[definition.file].text;
        match syntax
            .statement_on(&text.line_around(mention.span.start))
            .filter(|it| it.span.start <= mention.span.start)
        {
            Some(statement) => text.show(statement.span.clone()).into_owned(),
            None => format!("{}:", mention.name),
        }
    }

    /// The comment at the end of a definition's line, or else the lines of comment directly above it.
    fn comment_on(&self, definition: Spot) -> Option<String> {
        let syntax = self.names().syntax(definition.file);
        let text = &self.names().documents[definition.file].text;
        let line = text.line_of(self.names().mention(definition).span.start);
        let ending = |line: usize| {
            let end = text.line(line).start + text.bytes()[text.line(line)].trim_ascii_end().len();
            syntax
                .lexeme_at(end.checked_sub(1).filter(|&it| it >= text.line(line).start)?)
                .filter(|it| it.part == Part::Comment)
        };
        let alone = |line: usize| {
            let start = ending(line)?.span.start.max(text.line(line).start);
            text.bytes()[text.line(line).start..start].trim_ascii().is_empty().then(|| text.line(line))
        };
        let mut spans: Vec<_> = match ending(line) {
            Some(comment) => vec![comment.span.clone()],
            None => (0..line).rev().map_while(alone).take(MOST_COMMENT_LINES).collect(),
        };
        spans.reverse();
        let bare = |span| {
            text.show(span).trim().trim_start_matches([';', '/', '*', '#']).trim_end_matches("*/").trim().to_owned()
        };
        Some(spans.into_iter().map(bare).collect::<Vec<_>>().join("\n").trim().to_owned()).filter(|it| !it.is_empty())
    }
}

/// `NAME = VALUE`, with all its different values.
fn values(name: &str, bindings: &[&Binding]) -> Option<String> {
    let mut seen = foldhash::HashSet::default();
    let mut texts = bindings.iter().filter_map(|it| describe(&it.value)).filter(|it| seen.insert(it.clone()));
    let shown: Vec<_> = texts.by_ref().take(MOST_VALUES).collect();
    let more = if texts.next().is_some() { ", ..." } else { "" };
    Some(match (&bindings.first()?.value, &shown[..]) {
        (Value::Macro(parameters), _) => format!(".macro {name} {parameters}"),
        (_, []) => return None,
        (Value::Address { .. }, [only]) => format!("{name}:  ; {only}"),
        (&Value::Integer(value @ (..0 | 10..)), [only]) if *only == value.to_string() => {
            format!("{name} = {only}  ; {value:#x}")
        }
        (_, [only]) => format!("{name} = {only}"),
        _ => format!("{name} = {}{more}  ; in turn", shown.join(", ")),
    })
}

pub(super) fn describe(value: &Value) -> Option<String> {
    match value {
        Value::Integer(value) => Some(value.to_string()),
        Value::Real(value) => Some(format!("{value:?}")),
        Value::Address { section, offset } => Some(format!("{section}+{offset:#x}")),
        Value::Operand(text) | Value::Macro(text) => Some(text.clone()),
        Value::Unknown => None,
    }
}
