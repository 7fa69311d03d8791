//! Replacing macros, with stacks in place of recursion.

use crate::Result;
use crate::definition::{Computed, Macro, Meaning};
use crate::lexer::{Kind, Place, Token};
use crate::printer::quote;
use crate::state::State;
use crate::substitution::{Call, Replacement};
use gcn_diagnostic::Note;
use std::rc::Rc;

/// Where the tokens come from: files, or one directive.
pub(crate) trait Tokens<'a> {
    fn next(&mut self) -> Result<Token<'a>>;
    fn bracket_follows(&self) -> bool;
    fn state(&mut self) -> &mut State<'a>;
}

/// The rest of a directive.
pub(crate) struct Line<'s, 'a> {
    pub tokens: &'s [Token<'a>],
    /// Stands for the end in messages.
    pub directive: Token<'a>,
    pub state: &'s mut State<'a>,
}

impl<'a> Tokens<'a> for Line<'_, 'a> {
    fn next(&mut self) -> Result<Token<'a>> {
        Ok(self.tokens.split_off_first().copied().unwrap_or(Token { kind: Kind::End, ..self.directive }))
    }

    fn bracket_follows(&self) -> bool {
        self.tokens.first().is_some_and(|token| token.is("("))
    }

    fn state(&mut self) -> &mut State<'a> {
        self.state
    }
}

impl<'a> Line<'_, 'a> {
    pub fn expand(mut self) -> Result<Vec<Token<'a>>> {
        let (mut expander, mut tokens) = (Expander::default(), Vec::new());
        loop {
            match expander.next(&mut self)? {
                Token { kind: Kind::End, .. } => return Ok(tokens),
                token => tokens.push(hold(token, self.state)?),
            }
        }
    }
}

/// Pays for a token that stays in memory.
fn hold<'a>(token: Token<'a>, state: &mut State<'a>) -> Result<Token<'a>> {
    state.spend(size_of::<Token>() / 2, token).map(|()| token)
}

/// A macro's replacement, or an argument that is being expanded.
struct Pending<'a> {
    tokens: std::vec::IntoIter<Token<'a>>,
    of: Option<Rc<Macro<'a>>>,
    space_follows: bool,
}

#[derive(Default)]
pub(crate) struct Expander<'a> {
    pending: Vec<Pending<'a>>,
    /// Calls whose arguments are being expanded, each with how many are done.
    calls: Vec<(Call<'a>, usize)>,
    /// The next token stands for a name that had a space before it.
    space: bool,
    /// The end of the latest call that is written in a file, which is what `__LINE__` means inside it.
    call_end: Place,
}

impl<'a> Expander<'a> {
    /// The next token that is not a macro.
    pub fn next(&mut self, source: &mut impl Tokens<'a>) -> Result<Token<'a>> {
        loop {
            let mut token = self.next_unexpanded(source)?;
            if token.kind == Kind::Identifier && !token.inert {
                match source.state().macros.get(token.text) {
                    Some(Meaning::Macro(called)) if called.active.get() => token.inert = true,
                    Some(Meaning::Macro(called)) => {
                        let called = called.clone();
                        if called.parameters.is_none() || self.bracket_follows(source) {
                            let call = self.read_call(called, token, source)?;
                            self.resume(call, 0, source.state())?;
                            continue;
                        }
                    }
                    Some(&Meaning::Computed(computed)) => token = self.compute(computed, token, source)?,
                    _ => {}
                }
            }
            match self.calls.last_mut() {
                None => return Ok(token),
                Some((call, done)) if token.kind != Kind::End => {
                    call.expanded[call.called.expanded[*done]].push(hold(token, source.state())?);
                }
                Some(_) => {
                    self.pending.pop();
                    if let Some((call, done)) = self.calls.pop() {
                        self.resume(call, done + 1, source.state())?;
                    }
                }
            }
        }
    }

    pub fn next_unexpanded(&mut self, source: &mut impl Tokens<'a>) -> Result<Token<'a>> {
        let mut token = loop {
            let Some(top) = self.pending.last_mut() else { break source.next()? };
            if let Some(token) = top.tokens.next() {
                break token;
            }
            self.space |= top.space_follows;
            top.of.iter().for_each(|finished| finished.active.set(false));
            self.pending.pop();
        };
        token.after_space |= std::mem::take(&mut self.space);
        Ok(token)
    }

    fn bracket_follows(&self, source: &impl Tokens<'a>) -> bool {
        let next = self.pending.iter().rev().find_map(|pending| pending.tokens.as_slice().first());
        next.map_or_else(|| source.bracket_follows(), |token| token.is("("))
    }

    fn read_call(&mut self, called: Rc<Macro<'a>>, name: Token<'a>, source: &mut impl Tokens<'a>) -> Result<Call<'a>> {
        let mut call = Call { called, name, raw: Vec::new(), expanded: Vec::new(), omitted: false };
        let mut last = name;
        if let Some(count) = call.called.parameters {
            last = self.read_arguments(&mut call, count, source)?;
            let is_empty = call.raw.len() == 1 && call.raw[0].is_empty();
            call.omitted = call.called.variadic && (call.raw.len() + 1 == count || count == 1 && is_empty);
            if call.raw.len() != count && !call.omitted && !(count == 0 && is_empty) {
                let (state, least) = (source.state(), if call.called.variadic { "at least " } else { "" });
                let needed = count - usize::from(call.called.variadic);
                let plural = if needed == 1 { "" } else { "s" };
                let message = format!("takes {least}{needed} argument{plural}, not {}", call.raw.len());
                let mut error = state.error(name, format!("`{}` {message}", name.spelling()));
                error.notes.insert(0, Note::new("defined here", state.files.location(call.called.name)));
                return Err(error);
            }
            call.raw.resize(count, Vec::new());
            call.expanded.resize(count, Vec::new());
        }
        if !last.expanded && self.calls.is_empty() {
            self.call_end = last.place;
        }
        Ok(call)
    }

    /// Returns the closing bracket.
    fn read_arguments(&mut self, call: &mut Call<'a>, count: usize, source: &mut impl Tokens<'a>) -> Result<Token<'a>> {
        while !self.next_unexpanded(source)?.is("(") {}
        let (mut depth, mut argument) = (0_usize, Vec::new());
        loop {
            let mut token = self.next_unexpanded(source)?;
            let state = source.state();
            let takes_commas = call.called.variadic && call.raw.len() + 1 == count;
            match token.kind {
                Kind::End => {
                    return Err(state.error(call.name, format!("the call of `{}` has no `)`", call.name.spelling())));
                }
                Kind::Newline => self.space = true,
                _ if depth == 0 && (token.is(")") || token.is(",") && !takes_commas) => {
                    call.raw.push(std::mem::take(&mut argument));
                    if hold(token, state)?.is(")") {
                        return Ok(token);
                    }
                }
                kind => {
                    depth = depth + usize::from(token.is("(")) - usize::from(token.is(")"));
                    let meaning = if kind == Kind::Identifier { state.macros.get(token.text) } else { None };
                    token.inert |= matches!(meaning, Some(Meaning::Macro(named)) if named.active.get());
                    argument.push(hold(token, state)?);
                }
            }
        }
    }

    /// Goes on to the next argument that must be expanded, or else to the macro's replacement.
    fn resume(&mut self, call: Call<'a>, done: usize, state: &mut State<'a>) -> Result {
        state.check_nesting(self.pending.len(), call.name, "macro calls")?;
        if let Some(&index) = call.called.expanded.get(done) {
            let tokens = [&call.raw[index][..], &[call.name.end()]].concat().into_iter();
            self.pending.push(Pending { tokens, of: None, space_follows: false });
            self.calls.push((call, done));
            return Ok(());
        }
        let Replacement { mut tokens, space_follows } = call.replacement(state)?;
        state.spend(1 + call.called.allows.iter().map(|allow| allow.len()).sum::<usize>(), call.name)?;
        state.allows.extend(&call.called.allows);
        tokens.iter_mut().take(1).for_each(|first| first.after_space = false);
        self.space = call.name.after_space;
        call.called.active.set(true);
        self.pending.push(Pending { tokens: tokens.into_iter(), of: Some(call.called), space_follows });
        Ok(())
    }

    fn compute(&mut self, computed: Computed, name: Token<'a>, source: &mut impl Tokens<'a>) -> Result<Token<'a>> {
        let state = source.state();
        let reading = *state.files.reading(name.place);
        let number = |value: u64| (Kind::Number, value.to_string().into_bytes());
        let (kind, text) = match computed {
            Computed::Line => number(state.files.line(if name.expanded { self.call_end } else { name.place }).0.into()),
            Computed::IncludeLevel => number(reading.depth as u64),
            Computed::Counter => {
                state.counter += 1;
                number(state.counter - 1)
            }
            Computed::File => (Kind::String, quote(reading.name)),
            Computed::FileName => (Kind::String, quote(reading.name.rsplit('/').next().unwrap_or_default())),
            Computed::BaseFile => (Kind::String, quote(&state.base_file)),
            // It acts once, when the argument has been put in.
            Computed::Pragma if !self.calls.is_empty() => return Ok(name),
            Computed::Pragma => return self.read_pragma(name, source),
        };
        state.token(kind, &text, name)
    }

    fn read_pragma(&mut self, name: Token<'a>, source: &mut impl Tokens<'a>) -> Result<Token<'a>> {
        let mut next = || self.next_unexpanded(source);
        let [open, string, close] = [next()?, next()?, next()?];
        if open.is("(") && string.kind == Kind::String && close.is(")") {
            return Ok(Token { kind: Kind::Pragma, ..string });
        }
        Err(source.state().error(name, "`_Pragma` takes one string in brackets"))
    }
}
