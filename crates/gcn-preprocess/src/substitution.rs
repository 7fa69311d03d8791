//! Putting arguments into a macro's body, with `#` and `##`.

use crate::Result;
use crate::definition::{Item, Macro, Part};
use crate::lexer::{Kind, Token, first_token};
use crate::state::State;
use std::rc::Rc;

/// What a token takes of the expansion limit, besides its text.
const TOKEN_COST: usize = 4;

pub(crate) struct Call<'a> {
    pub called: Rc<Macro<'a>>,
    pub name: Token<'a>,
    pub raw: Vec<Vec<Token<'a>>>,
    pub expanded: Vec<Vec<Token<'a>>>,
    /// The variable arguments are not empty but absent.
    pub omitted: bool,
}

#[derive(Default)]
pub(crate) struct Replacement<'a> {
    pub tokens: Vec<Token<'a>>,
    /// What follows gets the space of something that came to nothing.
    pub space_follows: bool,
}

impl<'a> Call<'a> {
    pub fn replacement(&self, state: &mut State<'a>) -> Result<Replacement<'a>> {
        self.substitute(&self.called.body, state)
    }

    fn substitute(&self, items: &[Item<'a>], state: &mut State<'a>) -> Result<Replacement<'a>> {
        let Replacement { mut tokens, space_follows: mut space } = Replacement::default();
        let place = self.name.place;
        // Whether the left side of a `##` here would be a token, and not an empty argument.
        let mut has_left = false;
        for item in items {
            let (optional, string);
            let mut part = match &item.part {
                Part::Token => std::slice::from_ref(&item.token),
                &Part::Parameter { index, raw } => &(if raw { &self.raw } else { &self.expanded })[index],
                Part::Optional(_) if self.expanded.last().is_none_or(Vec::is_empty) => &[],
                Part::Optional(items) => {
                    optional = self.substitute(items, state)?.tokens;
                    &optional
                }
            };
            if item.stringified {
                string = [state.token(Kind::String, &stringify(part), self.name)?];
                part = &string;
            }
            let size: usize = part.iter().map(|token| token.text.len() + TOKEN_COST).sum();
            state.spend(size + 1, self.name)?;
            space |= item.token.after_space && !item.pasted;
            let mut pastes = item.pasted && has_left;
            if pastes && self.is_variable(item) && tokens.last().is_some_and(|last: &Token| last.is(",")) {
                pastes = false;
                space |= part.first().is_some_and(|first| first.after_space);
                if self.omitted {
                    tokens.pop();
                }
            }
            has_left = !part.is_empty() || pastes;
            let Some((&first, others)) = part.split_first() else { continue };
            let keeps_space = pastes && matches!(item.part, Part::Token) && first.after_space;
            let after_space = std::mem::take(&mut space) || keeps_space;
            let adopt = |token: Token<'a>| Token { place, expanded: true, ..token };
            match tokens.last_mut() {
                Some(left) if pastes && let Some(joined) = paste(*left, first, state)? => *left = joined,
                // In assembly, tokens that do not make one stay side by side.
                _ => tokens.push(adopt(Token { after_space, ..first })),
            }
            tokens.extend(others.iter().copied().map(adopt));
        }
        Ok(Replacement { tokens, space_follows: space })
    }

    fn is_variable(&self, item: &Item) -> bool {
        let is_last = matches!(item.part, Part::Parameter { index, .. } if index + 1 == self.raw.len());
        self.called.variadic && is_last && !item.stringified
    }
}

fn paste<'a>(left: Token<'a>, right: Token<'a>, state: &mut State<'a>) -> Result<Option<Token<'a>>> {
    let text = [left.text, right.text].concat();
    let (kind, length) = first_token(&text);
    if length == text.len() { state.token(kind, &text, left).map(Some) } else { Ok(None) }
}

fn stringify(tokens: &[Token]) -> Vec<u8> {
    let mut text = vec![b'"'];
    for (index, token) in tokens.iter().enumerate() {
        text.extend((token.after_space && index != 0).then_some(b' '));
        let is_quoted = matches!(token.kind, Kind::String | Kind::Character);
        for &byte in token.text {
            text.extend((is_quoted && matches!(byte, b'"' | b'\\')).then_some(b'\\'));
            text.push(byte);
        }
    }
    // A last backslash would escape the quote.
    if text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
        text.pop();
    }
    text.push(b'"');
    text
}
