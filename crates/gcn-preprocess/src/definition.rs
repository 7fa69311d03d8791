//! Macros, and the reading of `#define`.

use crate::lexer::{Kind, Token};
use foldhash::HashMap;
use std::cell::Cell;
use std::rc::Rc;

pub(crate) type Macros<'a> = HashMap<&'a [u8], Meaning<'a>>;

#[derive(Clone)]
pub(crate) enum Meaning<'a> {
    Macro(Rc<Macro<'a>>),
    Computed(Computed),
    /// `__has_include` and its kin, which only `#if` knows.
    Query,
    /// It depends on the processor, and none was given.
    NeedsTarget,
}

#[derive(Clone, Copy)]
pub(crate) enum Computed {
    Line,
    File,
    FileName,
    BaseFile,
    Counter,
    IncludeLevel,
    Pragma,
}

pub(crate) struct Macro<'a> {
    pub name: Token<'a>,
    /// How many it has, if it is like a function.
    pub parameters: Option<usize>,
    pub variadic: bool,
    pub body: Vec<Item<'a>>,
    /// The parameters whose arguments are expanded before they are put in, in the order of their first use.
    pub expanded: Vec<usize>,
    /// The comments on the definition that allow findings.
    pub allows: Vec<&'a [u8]>,
    /// Its expansion is being read.
    pub active: Cell<bool>,
    /// The definition after its name, with one space for each run.
    pub spelling: Vec<u8>,
}

pub(crate) struct Item<'a> {
    pub token: Token<'a>,
    pub part: Part<'a>,
    /// `#` stands before it.
    pub stringified: bool,
    /// `##` stands before it.
    pub pasted: bool,
}

pub(crate) enum Part<'a> {
    Token,
    /// `raw`: the argument goes in as it was written.
    Parameter {
        index: usize,
        raw: bool,
    },
    /// `__VA_OPT__(...)`, which cannot nest.
    Optional(Vec<Item<'a>>),
}

type Parsed<'a, T> = Result<T, (Token<'a>, &'static str)>;

/// The tokens as they are written, with one space for each run.
pub(crate) fn spell(tokens: &[Token]) -> Vec<u8> {
    let mut text = Vec::new();
    for token in tokens {
        text.extend((token.after_space && !text.is_empty()).then_some(b' '));
        text.extend(token.text);
    }
    text
}

#[derive(Default)]
struct Parameters<'a> {
    indices: HashMap<&'a [u8], usize>,
    like_function: bool,
    variadic: bool,
}

impl<'a> Macro<'a> {
    /// `rest` is what follows the name.
    pub fn parse(name: Token<'a>, mut rest: &[Token<'a>], allows: Vec<&'a [u8]>) -> Parsed<'a, Macro<'a>> {
        let mut parameters = Parameters::default();
        let mut spelling = Vec::new();
        if let [open, list @ ..] = rest
            && open.is("(")
            && !open.after_space
        {
            let close = list.iter().position(|token| token.is(")")).ok_or((*open, "the parameters have no `)`"))?;
            parameters = Parameters::parse(&list[..close], list[close])?;
            spelling.extend(rest[..close + 2].iter().flat_map(|token| token.text));
            rest = &list[close + 1..];
        }
        spelling.push(b' ');
        spelling.extend(spell(rest));
        let body = parameters.body(rest, false)?;
        let count = parameters.indices.len();
        let (mut expanded, mut seen) = (Vec::new(), vec![false; count]);
        for item in &body {
            let inner = if let Part::Optional(items) = &item.part { &items[..] } else { &[] };
            let indices = std::iter::once(item).chain(inner).filter_map(|item| match item.part {
                Part::Parameter { index, raw: false } => Some(index),
                Part::Optional(_) => Some(count - 1),
                _ => None,
            });
            expanded.extend(indices.filter(|&index| !std::mem::replace(&mut seen[index], true)));
        }
        let (variadic, parameters) = (parameters.variadic, parameters.like_function.then_some(count));
        Ok(Macro { name, parameters, variadic, body, expanded, allows, active: Cell::new(false), spelling })
    }
}

impl<'a> Parameters<'a> {
    fn parse(list: &[Token<'a>], close: Token<'a>) -> Parsed<'a, Parameters<'a>> {
        let mut parameters = Parameters { like_function: true, ..Parameters::default() };
        for parameter in list.split(|token| token.is(",")).filter(|_| !list.is_empty()) {
            let first = parameter.first().copied().unwrap_or(close);
            if parameters.variadic {
                return Err((first, "a parameter follows `...`"));
            }
            let name = match parameter {
                [dots] if dots.is("...") => b"__VA_ARGS__",
                [name] if name.kind == Kind::Identifier => name.text,
                [name, dots] if name.kind == Kind::Identifier && dots.is("...") => name.text,
                _ => return Err((first, "expected the name of a parameter, and then `,` or `)`")),
            };
            parameters.variadic = parameter.last().is_some_and(|last| last.is("..."));
            if parameters.indices.insert(name, parameters.indices.len()).is_some() {
                return Err((first, "two parameters have this name"));
            }
        }
        Ok(parameters)
    }

    fn body(&self, mut rest: &[Token<'a>], in_optional: bool) -> Parsed<'a, Vec<Item<'a>>> {
        if let Some(paste) = [rest.first(), rest.last()].into_iter().flatten().find(|token| token.is_paste()) {
            return Err((*paste, "`##` needs a token on each side"));
        }
        let is_optional = |token: &Token| self.variadic && token.text == b"__VA_OPT__";
        let is_operand = |token: &Token| is_optional(token) || self.indices.contains_key(token.text);
        let (mut items, mut pasted) = (Vec::new(), false);
        while let Some(&(mut token)) = rest.split_off_first() {
            if token.is_paste() {
                pasted = true;
                continue;
            }
            // In assembly, any other `#` is just a character.
            let stringified = token.is_hash() && rest.first().is_some_and(is_operand);
            if stringified && let Some(operand) = rest.split_off_first() {
                token = Token { after_space: token.after_space, ..*operand };
            }
            token.after_space &= in_optional || !items.is_empty();
            let part = if let Some(&index) = self.indices.get(token.text) {
                Part::Parameter { index, raw: stringified || pasted || rest.first().is_some_and(Token::is_paste) }
            } else if is_optional(&token) {
                if in_optional {
                    return Err((token, "`__VA_OPT__` cannot nest"));
                }
                let close = closing_bracket(rest).ok_or((token, "`__VA_OPT__` needs `(` and `)`"))?;
                let items = self.body(&rest[1..close], true)?;
                rest = &rest[close + 1..];
                Part::Optional(items)
            } else {
                Part::Token
            };
            items.push(Item { token, part, stringified, pasted: std::mem::take(&mut pasted) });
        }
        Ok(items)
    }
}

/// Where the bracket closes that `tokens` starts with.
fn closing_bracket(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.first().filter(|first| first.is("("))?;
    tokens.iter().position(|token| {
        depth += i64::from(token.is("(")) - i64::from(token.is(")"));
        depth == 0
    })
}
