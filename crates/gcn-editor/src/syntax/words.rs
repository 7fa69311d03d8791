//! Taking note of single words: the names that they define or use, and the parts that they play.

use super::model::{Lexeme, Mention, MentionId, NameKind, Part, RegionKind, Role, Syntax};
use super::scopes::{Scopes, link_local_labels};
use super::tokens::{Token, TokenKind, escape_length};
use crate::text::Span;
use gcn_asm::grammar::{ARGUMENT_PREFIX, DESCRIPTOR_SUFFIX, HALF_SUFFIXES};
use std::borrow::Cow;

pub(super) struct Reader<'t> {
    text: &'t [u8],
    pub syntax: Syntax,
    pub scopes: Scopes,
    /// Where each open branch of a conditional starts.
    pub open_branches: Vec<usize>,
    /// After `.altmacro`, a parameter needs no backslash.
    pub has_bare_parameters: bool,
}

impl<'t> Reader<'t> {
    pub fn new(text: &'t [u8]) -> Reader<'t> {
        let (syntax, scopes, open_branches) = Default::default();
        Reader { text, syntax, scopes, open_branches, has_bare_parameters: false }
    }

    pub fn finish(mut self, comments: Vec<Span>) -> Syntax {
        self.scopes.close_from(0, self.text.len());
        self.syntax.regions = self.scopes.regions;
        self.syntax.has_blocks = self.syntax.regions.iter().any(|it| it.kind == RegionKind::Kernel);
        link_local_labels(self.text, &mut self.syntax.mentions, &self.syntax.regions);
        self.syntax.lexemes.extend(comments.into_iter().map(|span| Lexeme { span, part: Part::Comment }));
        self.syntax.lexemes.sort_by_key(|it| it.span.start);
        self.syntax
    }

    pub fn show(&self, span: Span) -> Cow<'t, str> {
        String::from_utf8_lossy(&self.text[span])
    }

    /// A word, or what is between the quotes of a string.
    pub fn inside(&self, token: &Token) -> Span {
        let Span { start, end } = token.span;
        match token.kind {
            TokenKind::String => start + 1..end - usize::from(end > start + 1 && self.text[end - 1] == b'"'),
            _ => start..end,
        }
    }

    pub fn mark(&mut self, span: Span, part: Part) {
        self.syntax.lexemes.push(Lexeme { span, part });
    }

    pub fn mention(&mut self, name: &str, span: Span, extent: Span, role: Role, local: Option<MentionId>) -> MentionId {
        let region = self.scopes.current();
        self.syntax.mentions.push(Mention { name: name.into(), span, extent, role, local, region });
        MentionId(self.syntax.mentions.len() - 1)
    }

    /// A whole token that no scope settles.
    pub fn mention_token(&mut self, token: &Token, role: Role) -> MentionId {
        self.mention(&self.show(self.inside(token)), self.inside(token), token.span.clone(), role, None)
    }

    /// Takes a word or a string that has macro parameters in it, and says whether it is one. The rest of it gets `part`.
    pub fn take_parameters(&mut self, token: &Token, part: Option<Part>) -> bool {
        let mut escapes = Vec::new();
        let mut at = token.span.start;
        while let Some(start) = memchr::memchr(b'\\', &self.text[at..token.span.end]).map(|offset| at + offset) {
            at = start + escape_length(&self.text[start..token.span.end]);
            escapes.push((start..at, self.scopes.parameter(&self.show(start + 1..at))));
        }
        let is_counter = |span: &Span| matches!(self.text[span.clone()], [_, b'@' | b'+'] | [_, b'(', b')']);
        escapes.retain(|(span, parameter)| parameter.is_some() || token.kind == TokenKind::Word || is_counter(span));
        let is_plain_label = part.is_none() && self.text[token.span.start] != b'\\';
        if escapes.is_empty() || is_plain_label && escapes.iter().all(|(span, _)| is_counter(span)) {
            return false;
        }
        let mut done = token.span.start;
        for (span, parameter) in escapes.into_iter().chain([(token.span.end..token.span.end, None)]) {
            if let Some(part) = part
                && done < span.start
            {
                self.mark(done..span.start, part);
            }
            done = span.end;
            if parameter.is_some() {
                let name = span.start + 1..span.end;
                self.mention(&self.show(name.clone()), name, span, Role::Operand, parameter);
            } else if !span.is_empty() {
                self.mark(span, Part::Escape);
            }
        }
        true
    }

    fn take_bare_parameter(&mut self, token: &Token) -> bool {
        let name = self.show(token.span.clone());
        let may_be = self.has_bare_parameters || self.scopes.kind() == Some(RegionKind::Define);
        if !may_be {
            return false;
        }
        let Some(parameter) = self.scopes.parameter(&name) else { return false };
        self.mention(&name, token.span.clone(), token.span.clone(), Role::Operand, Some(parameter));
        true
    }

    pub fn define(&mut self, token: &Token, kind: NameKind) {
        self.define_as(token, "", kind);
    }

    pub fn define_as(&mut self, token: &Token, prefix: &str, kind: NameKind) {
        let is_computed = |reader: &mut Self| {
            reader.take_parameters(token, None) || kind != NameKind::Parameter && reader.take_bare_parameter(token)
        };
        if !matches!(token.kind, TokenKind::Word | TokenKind::String)
            || self.show(token.span.clone()) == "."
            || is_computed(self)
        {
            return;
        }
        let name = format!("{prefix}{}", self.show(self.inside(token)));
        let id = MentionId(self.syntax.mentions.len());
        let is_local = kind == NameKind::Parameter || kind.is_of_block();
        self.mention(&name, self.inside(token), token.span.clone(), Role::Defines(kind), is_local.then_some(id));
        if kind == NameKind::Parameter {
            self.scopes.define_parameter(&name, id);
        } else if is_local {
            self.scopes.define_name(&name, id);
        }
    }

    /// The first word of a statement.
    pub fn head(&mut self, token: &Token, part: Part) -> Option<MentionId> {
        if self.take_parameters(token, Some(part)) || self.take_bare_parameter(token) {
            return None;
        }
        self.mark(token.span.clone(), part);
        Some(self.mention_token(token, Role::Head))
    }

    pub fn keyword(&mut self, token: &Token) {
        if token.kind == TokenKind::Word && !self.take_parameters(token, Some(Part::Keyword)) {
            self.mark(token.span.clone(), Part::Keyword);
        }
    }

    /// `call` is the head of a statement that may be a macro call.
    pub fn operands(&mut self, tokens: &[Token], call: Option<MentionId>) {
        let mut brackets = 0usize;
        for (index, token) in tokens.iter().enumerate() {
            let joined = |other: &Token| other.span.start == token.span.end || other.span.end == token.span.start;
            let (before, after) = (&tokens[..index], &tokens[index + 1..]);
            match (token.kind, before, after) {
                (TokenKind::Mark(b'['), ..) => brackets += 1,
                (TokenKind::Mark(b']'), ..) => brackets = brackets.saturating_sub(1),
                (TokenKind::Mark(_), ..) => {}
                (TokenKind::Character, ..) => self.mark(token.span.clone(), Part::Number),
                (TokenKind::String, ..) => self.string(token),
                (_, [.., at], _) if at.is(b'@') && joined(at) => self.keyword(token),
                // The second half of a dual instruction.
                (_, [.., first, second], _) if first.is(b':') && second.is(b':') => {
                    _ = self.head(token, Part::Instruction)
                }
                _ if self.take_parameters(token, None) || self.take_bare_parameter(token) => {}
                _ if self.text[token.span.start].is_ascii_digit() => self.number(token),
                (_, _, [next, ..]) if joined(next) && (next.is(b'(') || next.is(b':') && brackets == 0) => {
                    self.mark(token.span.clone(), Part::Keyword);
                    self.mention_token(token, Role::Key);
                }
                _ if let Some(call) = call
                    && starts_with_equals(after) =>
                {
                    self.mention_token(token, Role::Argument(call));
                }
                _ => self.name(token),
            }
        }
    }

    pub fn string(&mut self, token: &Token) {
        if !self.take_parameters(token, Some(Part::String)) {
            self.mark(token.span.clone(), Part::String);
        }
    }

    fn number(&mut self, token: &Token) {
        let digits = token.span.start..token.span.end - 1;
        if matches!(self.text[digits.end], b'b' | b'f') && self.text[digits.clone()].iter().all(u8::is_ascii_digit) {
            self.mention(&self.show(digits.clone()), digits, token.span.clone(), Role::Operand, None);
        } else {
            self.mark(token.span.clone(), Part::Number);
        }
    }

    /// A register, or the use of a name.
    pub fn name(&mut self, token: &Token) {
        let span = self.inside(token);
        let word = self.show(self.inside(token));
        let is_of_block = |name: &&str| self.scopes.name(name).is_some();
        if !is_of_block(&&*word) && gcn_isa::starts_with_register(&self.text[span.start..]) {
            if self.scopes.is_in_macro() && !gcn_isa::starts_with_register(word.as_bytes()) {
                self.mention_token(token, Role::RegisterFile);
            }
            return self.mark(span, Part::Register);
        }
        let half = HALF_SUFFIXES.into_iter().find_map(|half| word.strip_suffix(half));
        let whole = half.filter(|it| is_of_block(it) || self.scopes.is_in_macro());
        let name = whole.or(word.strip_suffix(DESCRIPTOR_SUFFIX)).filter(|it| !it.is_empty()).unwrap_or(&word);
        let start = span.start + if name.starts_with(ARGUMENT_PREFIX) { ARGUMENT_PREFIX.len() } else { 0 };
        let end = span.end - (word.len() - name.len());
        self.mention(name, start..end, token.span.clone(), Role::Operand, self.scopes.name(name));
    }
}

impl Token {
    pub fn is(&self, mark: u8) -> bool {
        self.kind == TokenKind::Mark(mark)
    }
}

/// With `=`, and not with `==`.
pub(super) fn starts_with_equals(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|it| it.is(b'=')) && tokens.get(1).is_none_or(|it| !it.is(b'='))
}
