//! The expression of an `#if`.

use crate::Result;
use crate::definition::Meaning;
use crate::expander::{Expander, Line};
use crate::lexer::{Kind, Token};
use crate::state::State;
use gcn_diagnostic::Diagnostic;

#[derive(Clone, Copy, Default)]
struct Value<'a> {
    bits: i64,
    unsigned: bool,
    /// A division by zero, which is an error only if its result is needed.
    fault: Option<Token<'a>>,
}

impl Value<'_> {
    fn truth(holds: bool) -> Self {
        Value { bits: holds.into(), ..Value::default() }
    }
}

/// An operator that waits for its right side.
enum Waiting<'a> {
    Bracket,
    Unary,
    Binary(Value<'a>),
    /// After `condition ?`.
    Then(Value<'a>),
    /// After `condition ? value :`.
    Else(Value<'a>, Value<'a>),
}

const COMMA: u8 = 1;
const CHOICE: u8 = 2;

fn precedence(operator: Token) -> Option<u8> {
    Some(match operator.text {
        b"," => COMMA,
        b"?" => CHOICE,
        b"||" => 3,
        b"&&" => 4,
        b"|" => 5,
        b"^" => 6,
        b"&" => 7,
        b"==" | b"!=" => 8,
        b"<" | b">" | b"<=" | b">=" => 9,
        b"<<" | b">>" => 10,
        b"+" | b"-" => 11,
        b"*" | b"/" | b"%" => 12,
        _ => return None,
    })
}

/// Whether `name` is a macro.
pub(crate) fn is_defined<'a>(name: Token<'a>, state: &State<'a>) -> Result<bool> {
    match state.macros.get(name.text) {
        _ if name.kind != Kind::Identifier => Err(state.error(name, "expected the name of a macro")),
        Some(Meaning::NeedsTarget) => {
            let message = format!("`{}` depends on the processor, and none is given", name.spelling());
            Err(state.error_with_hint(name, message, "the preprocessor runs before `.amdgcn_target`: give `--mcpu`"))
        }
        meaning => Ok(meaning.is_some()),
    }
}

pub(crate) fn holds(line: Line) -> Result<bool> {
    let mut parser = Parser { line, expander: Expander::default(), waiting: Vec::new() };
    let Value { bits, fault, .. } = parser.expression()?;
    fault.map_or(Ok(bits != 0), |operator| Err(parser.line.state.error(operator, "division by zero")))
}

struct Parser<'s, 'a> {
    line: Line<'s, 'a>,
    expander: Expander<'a>,
    waiting: Vec<(Waiting<'a>, Token<'a>)>,
}

impl<'a> Parser<'_, 'a> {
    fn next(&mut self) -> Result<Token<'a>> {
        self.expander.next(&mut self.line)
    }

    fn wait(&mut self, waiting: Waiting<'a>, operator: Token<'a>) -> Result {
        self.line.state.spend(size_of::<Token>(), operator)?;
        self.waiting.push((waiting, operator));
        Ok(())
    }

    fn expression(&mut self) -> Result<Value<'a>> {
        let mut value = self.operand()?;
        loop {
            let token = self.next()?;
            let level = precedence(token);
            value = self.reduce(value, level.unwrap_or(0));
            let waiting = match (level, token.text) {
                (Some(CHOICE), _) => Waiting::Then(value),
                (Some(_), _) => Waiting::Binary(value),
                (None, text) => match (self.waiting.pop(), text) {
                    (Some((Waiting::Bracket, _)), b")") => continue,
                    (Some((Waiting::Then(condition), _)), b":") => Waiting::Else(condition, value),
                    (None, _) if token.kind == Kind::End => return Ok(value),
                    (Some((_, open)), _) if token.kind == Kind::End => {
                        let partner = if open.is("(") { ")" } else { ":" };
                        return Err(self.line.state.error(open, format!("`{}` has no `{partner}`", open.spelling())));
                    }
                    (_, b";") => {
                        let hint = "a comment on a directive starts with `//`";
                        return Err(self.line.state.error_with_hint(token, "expected an operator, not `;`", hint));
                    }
                    _ => {
                        let message = format!("expected an operator, not `{}`", token.spelling());
                        return Err(self.line.state.error(token, message));
                    }
                },
            };
            self.wait(waiting, token)?;
            value = self.operand()?;
        }
    }

    /// Applies the operators that bind at least as tightly as `level`.
    fn reduce(&mut self, mut value: Value<'a>, level: u8) -> Value<'a> {
        while let Some(&(ref waiting, operator)) = self.waiting.last() {
            value = match *waiting {
                Waiting::Unary => match operator.text {
                    b"-" => Value { bits: value.bits.wrapping_neg(), ..value },
                    b"~" => Value { bits: !value.bits, ..value },
                    b"!" => Value { fault: value.fault, ..Value::truth(value.bits == 0) },
                    _ => value,
                },
                Waiting::Binary(left) if precedence(operator) >= Some(level) => apply(left, operator, value),
                Waiting::Else(condition, then) if level < CHOICE => {
                    let chosen = if condition.bits != 0 { then } else { value };
                    let unsigned = then.unsigned || value.unsigned;
                    Value { bits: chosen.bits, unsigned, fault: condition.fault.or(chosen.fault) }
                }
                _ => break,
            };
            self.waiting.pop();
        }
        value
    }

    fn operand(&mut self) -> Result<Value<'a>> {
        loop {
            let token = self.next()?;
            let value = match (token.kind, token.text) {
                (Kind::End, _) => return Err(self.line.state.error(token, "the condition ends where a value is due")),
                (Kind::Identifier, _) => return self.name(token).map(Value::truth),
                (Kind::Number, text) => str::from_utf8(text).ok().and_then(integer),
                (Kind::Character, _) => character(token).map(|bits| Value { bits, ..Value::default() }),
                (_, b"(" | b"+" | b"-" | b"~" | b"!") => {
                    self.wait(if token.is("(") { Waiting::Bracket } else { Waiting::Unary }, token)?;
                    continue;
                }
                _ => None,
            };
            let message = || format!("expected an integer of at most 64 bits, not `{}`", token.spelling());
            return value.ok_or_else(|| self.line.state.error(token, message()));
        }
    }

    fn name(&mut self, name: Token<'a>) -> Result<bool> {
        if name.text == b"defined" {
            let mut next = || self.expander.next_unexpanded(&mut self.line);
            let first = next()?;
            let (tested, closed) = if first.is("(") { (next()?, next()?.is(")")) } else { (first, true) };
            let defined = is_defined(tested, self.line.state)?;
            return if closed { Ok(defined) } else { Err(self.line.state.error(first, "`(` has no `)`")) };
        }
        if let Some(Meaning::Query) = self.line.state.macros.get(name.text) {
            return self.query(name);
        }
        if !is_defined(name, self.line.state)? && name.text.starts_with(b"__AMDGCN_WAVEFRONT_SIZE") {
            let message = format!("`{}` counts as 0: clang no longer defines it", name.spelling());
            self.line.state.warn(name, Diagnostic::warning(message).with_hint("define it with `-D`".to_owned()));
        }
        Ok(false)
    }

    fn query(&mut self, name: Token<'a>) -> Result<bool> {
        let malformed = |state: &State<'a>| state.error(name, format!("`{}` needs `(` and `)`", name.spelling()));
        if !self.next()?.is("(") {
            return Err(malformed(self.line.state));
        }
        let mut tokens: Vec<Token> = Vec::new();
        loop {
            // Between `<` and `>`, a word is part of a file's name.
            let is_name = tokens.first().is_some_and(|first| first.is("<") && !first.expanded);
            match if is_name { self.expander.next_unexpanded(&mut self.line)? } else { self.next()? } {
                token if token.kind == Kind::End => return Err(malformed(self.line.state)),
                token if token.is(")") => break,
                token => tokens.push(token),
            }
            self.line.state.spend(size_of::<Token>(), name)?;
        }
        let state = &mut *self.line.state;
        if name.text.starts_with(b"__has_include") {
            let header = state.header(&tokens, name)?;
            return Ok(state.find(&header, name.text.ends_with(b"_next"))?.is_some());
        }
        match tokens.first() {
            Some(&builtin) if builtin.text.starts_with(b"__builtin_amdgcn") => {
                let hint = "test a processor's macro, such as `__gfx942__`";
                Err(state.error_with_hint(builtin, "only a compiler knows which builtins a processor has", hint))
            }
            _ => Ok(false),
        }
    }
}

fn apply<'a>(left: Value<'a>, operator: Token<'a>, right: Value<'a>) -> Value<'a> {
    let (unsigned, fault) = (left.unsigned || right.unsigned, left.fault.or(right.fault));
    let widen = |bits: i64, unsigned: bool| if unsigned { i128::from(bits as u64) } else { i128::from(bits) };
    let (a, b) = (widen(left.bits, unsigned), widen(right.bits, unsigned));
    let truth = |holds| Value { fault, ..Value::truth(holds) };
    let number = |value: i128| Value { bits: value as i64, unsigned, fault };
    let shifted = |value| Value { unsigned: left.unsigned, ..number(value) };
    match operator.text {
        b"&&" if a == 0 => Value { fault: left.fault, ..Value::truth(false) },
        b"||" if a != 0 => Value { fault: left.fault, ..Value::truth(true) },
        b"&&" | b"||" => truth(b != 0),
        b"/" | b"%" if b == 0 => Value { fault: fault.or(Some(operator)), ..number(0) },
        b"/" => number(a / b),
        b"%" => number(a % b),
        b"*" => number(a.wrapping_mul(b)),
        b"+" => number(a + b),
        b"-" => number(a - b),
        b"&" => number(a & b),
        b"|" => number(a | b),
        b"^" => number(a ^ b),
        b"<<" => shifted(a << (right.bits as u64).min(64)),
        b">>" => shifted(widen(left.bits, left.unsigned) >> (right.bits as u64).min(63)),
        b"==" => truth(a == b),
        b"!=" => truth(a != b),
        b"<" => truth(a < b),
        b">" => truth(a > b),
        b"<=" => truth(a <= b),
        b">=" => truth(a >= b),
        _ => Value { fault, ..right },
    }
}

fn integer<'a>(text: &str) -> Option<Value<'a>> {
    let text = text.to_ascii_lowercase();
    let (digits, suffix) = text.split_at(text.trim_end_matches(['u', 'l']).len());
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    let bits = u64::from_str_radix(digits, radix).ok()? as i64;
    let value = Value { bits, unsigned: suffix.contains('u') || bits < 0, fault: None };
    ["", "u", "l", "ul", "lu", "ll", "ull", "llu"].contains(&suffix).then_some(value)
}

fn character(token: Token) -> Option<i64> {
    let codes = unescape(token.quoted());
    Some(match (token.text[0], &codes[..]) {
        (b'\'', &[code]) => i64::from(code as i8),
        (b'\'', _) => codes.iter().fold(0, |value: i32, &code| value << 8 | i32::from(code as u8)).into(),
        (_, &[code]) => code.into(),
        _ => return None,
    })
}

/// The codes that the inside of a string or of a character stands for.
pub(crate) fn unescape(mut text: &[u8]) -> Vec<u32> {
    fn digits(text: &mut &[u8], radix: u32, most: usize) -> u32 {
        let digits: Vec<_> = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix)).collect();
        *text = &text[digits.len()..];
        digits.into_iter().fold(0, |code, digit| code.wrapping_mul(radix).wrapping_add(digit))
    }
    let mut codes = Vec::new();
    while let Some(&byte) = text.split_off_first() {
        codes.push(match (byte, text.first()) {
            (b'\\', Some(b'0'..=b'7')) => digits(&mut text, 8, 3),
            (b'\\', Some(&letter)) => {
                text = &text[1..];
                match b"abtnvfr".iter().position(|&known| known == letter) {
                    Some(index) => 7 + index as u32,
                    None if letter == b'x' => digits(&mut text, 16, usize::MAX),
                    None if letter == b'e' => 27,
                    None => letter.into(),
                }
            }
            _ => byte.into(),
        });
    }
    codes
}
