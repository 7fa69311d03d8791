//! The tokens of a file and of those that it includes, with the directives carried out.

use crate::Result;
use crate::condition::{holds, is_defined, unescape};
use crate::definition::{Macro, Meaning, spell};
use crate::directive::{Condition, Directive};
use crate::expander::{Line, Tokens};
use crate::files::{FileId, Reading};
use crate::lexer::{Kind, Lexer, Token};
use crate::state::State;
use foldhash::{HashMap, HashSet};
use gcn_diagnostic::{Diagnostic, Note};
use std::rc::Rc;

/// What an `#include` takes of the expansion limit, besides the file's text.
const INCLUDE_COST: usize = 256;

/// An `#if` that has not ended.
struct Group<'a> {
    start: Token<'a>,
    /// No later branch may be taken.
    settled: bool,
    skipping: bool,
    had_else: bool,
    /// The macro of an `#ifndef` that starts its file and has no other branch.
    guard: Option<&'a [u8]>,
}

struct OpenFile<'a> {
    lexer: Lexer<'a>,
    groups: Vec<Group<'a>>,
    /// The comments that allow findings on the `#include` lines that led here.
    allows: Rc<[&'a [u8]]>,
    untouched: bool,
}

pub(crate) struct Reader<'a> {
    state: State<'a>,
    file: OpenFile<'a>,
    outer: Vec<OpenFile<'a>>,
    at_line_start: bool,
    /// A directive that is a comment, on its way out.
    comment: std::vec::IntoIter<Token<'a>>,
    /// Files that add nothing while this macro is defined.
    guards: HashMap<FileId, &'a [u8]>,
    /// Files with `#pragma once`.
    once: HashSet<FileId>,
    /// Files that have been included, which `#import` passes over.
    entered: HashSet<FileId>,
    pushed: HashMap<Vec<u8>, Vec<Option<Meaning<'a>>>>,
}

impl<'a> OpenFile<'a> {
    fn new(lexer: Lexer<'a>, allows: Rc<[&'a [u8]]>) -> OpenFile<'a> {
        OpenFile { lexer, groups: Vec::new(), allows, untouched: true }
    }

    fn is_skipping(&self) -> bool {
        self.groups.last().is_some_and(|group| group.skipping)
    }
}

impl<'a> Tokens<'a> for Reader<'a> {
    fn next(&mut self) -> Result<Token<'a>> {
        loop {
            if let Some(token) = self.comment.next() {
                return Ok(token);
            }
            let token = self.lex()?;
            let at_line_start = std::mem::replace(&mut self.at_line_start, token.kind == Kind::Newline);
            match token.kind {
                Kind::End => return Ok(token),
                Kind::Newline if at_line_start => {}
                Kind::Allow => {
                    self.at_line_start = at_line_start;
                    self.state.allows.extend((!at_line_start && !self.file.is_skipping()).then_some(token.text));
                }
                _ if at_line_start && token.is_hash() => self.directive(token)?,
                _ if self.file.is_skipping() => {}
                kind => {
                    self.file.untouched = false;
                    if kind == Kind::Newline {
                        self.state.spend(self.file.allows.len(), token)?;
                        self.state.allows.extend(self.file.allows.iter());
                    }
                    return Ok(token);
                }
            }
        }
    }

    fn bracket_follows(&self) -> bool {
        self.comment.as_slice().first().copied().unwrap_or_else(|| self.file.lexer.peek()).is("(")
    }

    fn state(&mut self) -> &mut State<'a> {
        &mut self.state
    }
}

impl<'a> Reader<'a> {
    pub fn new(state: State<'a>) -> Reader<'a> {
        Reader {
            state,
            file: OpenFile::new(Lexer::new(b"", 0), Rc::new([])),
            outer: Vec::new(),
            at_line_start: true,
            comment: Default::default(),
            guards: HashMap::default(),
            once: HashSet::default(),
            entered: HashSet::default(),
            pushed: HashMap::default(),
        }
    }

    /// Starts on a file that no other includes.
    pub fn open(&mut self, name: &str, text: &[u8]) -> Result {
        let file = self.state.add_file(name, text).map_err(Diagnostic::error)?;
        self.file = OpenFile::new(self.start_reading(file, None), Rc::new([]));
        Ok(())
    }

    /// Ends a file. Returns whether one that included it goes on.
    pub fn close(&mut self) -> Result<bool> {
        if let Some(Group { start, .. }) = self.file.groups.last() {
            return Err(self.state.error(*start, format!("`#{}` has no `#endif`", start.spelling())));
        }
        self.at_line_start = true;
        Ok(self.outer.pop().map(|outer| self.file = outer).is_some())
    }

    fn start_reading(&mut self, file: FileId, included_by: Option<Token<'a>>) -> Lexer<'a> {
        let files = &mut self.state.files;
        let depth = included_by.map_or(0, |token| files.reading(token.place).depth + 1);
        let reading = files.start_reading(Reading { file, name: files.file(file).name, shift: 0, included_by, depth });
        self.at_line_start = true;
        Lexer::new(files.file(file).text, reading)
    }

    fn current_file(&self) -> FileId {
        self.state.files.reading(self.file.lexer.place()).file
    }

    fn lex(&mut self) -> Result<Token<'a>> {
        let token = self.file.lexer.next();
        if token.kind == Kind::OpenComment {
            Err(self.state.error(token, "the comment has no `*/`"))
        } else {
            Ok(token)
        }
    }

    fn line<'s>(&'s mut self, directive: Token<'a>, tokens: &'s [Token<'a>]) -> Line<'s, 'a> {
        Line { tokens, directive, state: &mut self.state }
    }

    fn directive(&mut self, hash: Token<'a>) -> Result {
        let (mut tokens, mut allows) = (vec![hash], Vec::new());
        let newline = loop {
            match self.lex()? {
                token @ Token { kind: Kind::Newline | Kind::End, .. } => break token,
                Token { kind: Kind::Allow, text, .. } => allows.push(text),
                token => tokens.push(token),
            }
            if let [_, name] = tokens[..]
                && Directive::of(name.text).is_some_and(Directive::includes_file)
            {
                tokens.extend(self.file.lexer.angled_name());
            }
        };
        self.at_line_start = true;
        let first = std::mem::take(&mut self.file.untouched);
        let [_, name, ref rest @ ..] = tokens[..] else { return Ok(()) };
        let text = || format!("#{} {}", name.spelling(), String::from_utf8_lossy(&spell(rest))).trim_end().to_owned();
        let Some(kind) = Directive::of(name.text) else {
            if !self.file.is_skipping() {
                tokens.push(newline);
                self.comment = tokens.into_iter();
            }
            return Ok(());
        };
        match kind {
            Directive::If(condition) => {
                let outer_skips = self.file.is_skipping();
                let taken = !outer_skips && self.condition(condition, name, rest)?;
                let may_guard = first && condition == Condition::Undefined;
                let guard = if may_guard { rest.first().map(|guard| guard.text) } else { None };
                let settled = outer_skips || taken;
                self.file.groups.push(Group { start: name, settled, skipping: !taken, had_else: false, guard });
            }
            Directive::Elif(_) | Directive::Else | Directive::Endif => self.next_branch(kind, name, rest)?,
            _ if self.file.is_skipping() => {}
            Directive::Define => self.define(name, rest, allows)?,
            Directive::Undef => drop(self.state.macros.remove(self.macro_name(name, rest)?.text)),
            Directive::Include | Directive::IncludeNext | Directive::Import => {
                self.include(kind, name, rest, allows)?
            }
            Directive::Line => self.renumber(name, rest, newline)?,
            Directive::Error => return Err(self.state.error(name, text())),
            Directive::Warning => self.state.warn(name, Diagnostic::warning(text())),
            Directive::Pragma => self.pragma(name, rest)?,
            Directive::Embed => {
                return Err(self.state.error_with_hint(name, "`#embed` is not supported", "write `.incbin`"));
            }
            Directive::Ident => {}
        }
        Ok(())
    }

    fn condition(&mut self, condition: Condition, name: Token<'a>, rest: &[Token<'a>]) -> Result<bool> {
        if condition == Condition::Expression {
            return holds(self.line(name, rest));
        }
        let is_defined = is_defined(rest.first().copied().unwrap_or(name.end()), &self.state)?;
        Ok(is_defined == (condition == Condition::Defined))
    }

    fn next_branch(&mut self, kind: Directive, name: Token<'a>, rest: &[Token<'a>]) -> Result {
        let Some(group) = self.file.groups.pop() else {
            return Err(self.state.error(name, format!("`#{}` has no `#if`", name.spelling())));
        };
        if kind == Directive::Endif {
            if let Some(guard) = group.guard
                && self.file.lexer.peek().kind == Kind::End
            {
                self.guards.insert(self.current_file(), guard);
            }
            return Ok(());
        }
        if group.had_else {
            return Err(self.state.error(name, format!("`#{}` follows `#else`", name.spelling())));
        }
        let had_else = kind == Directive::Else;
        let taken = match kind {
            _ if group.settled => false,
            Directive::Elif(condition) => self.condition(condition, name, rest)?,
            _ => true,
        };
        let settled = group.settled || taken;
        self.file.groups.push(Group { settled, skipping: !taken, had_else, guard: None, ..group });
        Ok(())
    }

    fn macro_name(&self, directive: Token<'a>, rest: &[Token<'a>]) -> Result<Token<'a>> {
        match rest.first() {
            Some(&name) if name.kind == Kind::Identifier && name.text != b"defined" => Ok(name),
            other => Err(self.state.error(other.copied().unwrap_or(directive), "expected a name for the macro")),
        }
    }

    fn define(&mut self, directive: Token<'a>, rest: &[Token<'a>], allows: Vec<&'a [u8]>) -> Result {
        let name = self.macro_name(directive, rest)?;
        let new = Macro::parse(name, &rest[1..], allows).map_err(|(at, message)| self.state.error(at, message))?;
        if let Some(Meaning::Macro(old)) = self.state.macros.get(name.text)
            && old.spelling != new.spelling
        {
            let notes = vec![Note::new("it was defined here", self.state.files.location(old.name))];
            let warning = Diagnostic::warning(format!("`{}` is defined again, differently", name.spelling()));
            self.state.warn(name, warning.with_notes(notes));
        }
        self.state.macros.insert(name.text, Meaning::Macro(Rc::new(new)));
        Ok(())
    }

    fn include(
        &mut self,
        kind: Directive,
        directive: Token<'a>,
        rest: &[Token<'a>],
        mut allows: Vec<&'a [u8]>,
    ) -> Result {
        let tokens = self.line(directive, rest).expand()?;
        let header = self.state.header(&tokens, directive)?;
        let Some(file) = self.state.find(&header, kind == Directive::IncludeNext)? else {
            let message = format!("cannot find `{}`", header.name);
            return Err(self.state.error_with_hint(header.token, message, "name its folder with `-I`"));
        };
        let is_guarded = self.guards.get(&file).is_some_and(|guard| self.state.macros.contains_key(guard));
        let original = self.state.original(file);
        if is_guarded || self.once.contains(&original) {
            return Ok(());
        }
        let is_first = self.entered.insert(original);
        if kind == Directive::Import {
            self.once.insert(original);
            if !is_first {
                return Ok(());
            }
        }
        allows.extend(self.file.allows.iter());
        self.state.check_nesting(self.outer.len(), header.token, "includes")?;
        self.state.spend(INCLUDE_COST + self.state.files.file(file).text.len() + allows.len(), header.token)?;
        let inner = OpenFile::new(self.start_reading(file, Some(header.token)), allows.into());
        self.outer.push(std::mem::replace(&mut self.file, inner));
        Ok(())
    }

    fn renumber(&mut self, directive: Token<'a>, rest: &[Token<'a>], newline: Token<'a>) -> Result {
        let tokens = self.line(directive, rest).expand()?;
        let number = tokens.first().and_then(|number| number.spelling().parse::<u32>().ok());
        let mut reading = *self.state.files.reading(directive.place);
        let (Some(number), None | Some(Token { kind: Kind::String, .. })) = (number, tokens.get(1)) else {
            return Err(self.state.error(directive, "`#line` takes a number, and then a file's name in quotes"));
        };
        if let Some(name) = tokens.get(1) {
            reading.name = self.state.arena.alloc_str(&String::from_utf8_lossy(&string(*name)));
        }
        reading.shift += i64::from(number) - i64::from(self.state.files.line(newline.place).0) - 1;
        self.file.lexer.reading = self.state.files.start_reading(reading);
        Ok(())
    }

    pub fn pragma_operator(&mut self, operand: Token<'a>) -> Result {
        let text = self.state.token(Kind::Other, &string(operand), operand)?.text;
        let mut lexer = Lexer::new(text, 0);
        let tokens = std::iter::repeat_with(|| lexer.next()).take_while(|token| token.kind != Kind::End);
        self.pragma(operand, &tokens.collect::<Vec<_>>())
    }

    /// Any other pragma would be a comment to the assembler.
    fn pragma(&mut self, at: Token<'a>, tokens: &[Token<'a>]) -> Result {
        let words: Vec<_> = tokens.iter().map(|token| token.text).collect();
        let operand = tokens.iter().filter(|token| token.kind == Kind::String).flat_map(|&token| string(token));
        let operand: Vec<_> = operand.collect();
        let text = || String::from_utf8_lossy(&operand).into_owned();
        match words[..] {
            [b"once", ..] => {
                self.once.insert(self.state.original(self.current_file()));
            }
            [b"push_macro", ..] => {
                let meaning = self.state.macros.get(&operand[..]).cloned();
                self.pushed.entry(operand).or_default().push(meaning);
            }
            [b"pop_macro", ..] => match self.pushed.get_mut(&operand).and_then(Vec::pop) {
                Some(Some(old)) => drop(self.state.macros.insert(self.state.arena.alloc_slice_copy(&operand), old)),
                Some(None) => drop(self.state.macros.remove(&operand[..])),
                None => {}
            },
            [b"GCC", b"error", ..] => return Err(self.state.error(at, text())),
            [b"GCC", b"warning", ..] | [b"message", ..] => self.state.warn(at, Diagnostic::warning(text())),
            _ => {}
        }
        Ok(())
    }
}

fn string(token: Token) -> Vec<u8> {
    unescape(token.quoted()).into_iter().map(|code| code as u8).collect()
}
