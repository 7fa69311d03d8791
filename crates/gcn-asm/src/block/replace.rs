//! Putting the values of a block's names in the text of a statement.

use super::inputs::INPUTS;
use super::names::{Lookup, NameMeaning, Names};
use crate::grammar::ARGUMENT_PREFIX;
use crate::place::Span;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::text::{Cursor, Name, Registers, closing_quote, show};

/// What takes the place of a name. The suffix selects a half of a register, or is empty.
enum Replacement {
    Constant(u64),
    Special(&'static str, &'static str),
    Registers(Registers, &'static str),
}

impl Replacement {
    fn write(self, out: &mut Vec<u8>) {
        match self {
            Replacement::Constant(value) => out.extend(value.to_string().as_bytes()),
            Replacement::Special(register, suffix) => out.extend(register.bytes().chain(suffix.bytes())),
            Replacement::Registers(registers, suffix) => {
                registers.write(out);
                out.extend(suffix.as_bytes());
            }
        }
    }
}

/// A statement with values in place of its names.
#[derive(Default)]
pub(crate) struct Replaced {
    pub text: Vec<u8>,
    /// The span of each value in `text`, and that of the name which it stands for.
    changes: Vec<(Span, Span)>,
    /// Whether a word is left that is neither a name nor a number, and so may be a register.
    pub(super) has_other_words: bool,
}

impl Replaced {
    pub fn is_changed(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Whether the text at this offset is a name's value.
    pub(super) fn is_value(&self, offset: usize) -> bool {
        self.changes.binary_search_by_key(&offset, |(new, _)| new.start).is_ok()
    }

    /// Points a problem with the new text at the old.
    pub fn restore(&self, problem: Problem) -> Problem {
        let old = |offset: usize, is_end: bool| match self
            .changes
            .iter()
            .rfind(|(new, _)| new.start + usize::from(is_end) <= offset)
        {
            Some((new, old)) if offset >= new.end => old.end + offset - new.end,
            Some((_, old)) => {
                if is_end {
                    old.end
                } else {
                    old.start
                }
            }
            None => offset,
        };
        let span = problem.details().span.clone();
        problem.at(old(span.start, false)..old(span.end, true))
    }
}

impl Names {
    /// Replaces the names from the cursor on. `program` evaluates indices; without it, only constants are replaced.
    pub fn replace(&self, mut line: Cursor, mut program: Option<&mut Program>) -> Result<Replaced> {
        let mut out = Replaced::default();
        let mut copied = 0;
        let mut brackets = 0usize;
        out.text.reserve(2 * line.text.len());
        while let Some(byte) = line.peek() {
            let word = line.word();
            if word.text.is_empty() {
                brackets = (brackets + usize::from(byte == b'[')).saturating_sub(usize::from(byte == b']'));
                line.at = match byte {
                    b'"' | b'\'' => closing_quote(line.text, line.at).unwrap_or(line.at + 1),
                    _ => line.at + 1,
                };
                continue;
            }
            // Modifiers, functions and relocation specifiers have names of their own.
            let is_keyword = line.byte(0) == Some(b'(')
                || line.byte(0) == Some(b':') && brackets == 0
                || line.text[..word.span.start].ends_with(b"@");
            let value = if is_keyword { None } else { self.value(&word, &mut line, program.as_deref_mut())? };
            let Some(value) = value else {
                out.has_other_words |= !word.text[0].is_ascii_digit();
                continue;
            };
            out.text.extend(&line.text[copied..word.span.start]);
            let start = out.text.len();
            value.write(&mut out.text);
            out.changes.push((start..out.text.len(), word.span.start..line.at));
            copied = line.at;
        }
        out.text.extend(&line.text[copied..]);
        Ok(out)
    }

    /// Reads an operand in which the offsets of arguments and of LDS may stand.
    pub fn with_constants<T>(&self, line: &mut Cursor, read: impl FnOnce(&mut Cursor) -> Result<T>) -> Result<T> {
        let replaced = self.replace(line.clone(), None)?;
        let mut inner = Cursor { text: &replaced.text, at: line.at };
        let value = read(&mut inner).map_err(|problem| replaced.restore(problem))?;
        line.at = replaced.restore(Problem::new(inner.at..inner.at, "")).details().span.end;
        Ok(value)
    }

    /// The value of `word` and any index that follows it, if it is a name.
    fn value(&self, word: &Name, line: &mut Cursor, program: Option<&mut Program>) -> Result<Option<Replacement>> {
        let lookup = self.look_up(word);
        let Lookup::Bound(binding, half) = lookup else {
            return match program {
                Some(program) if !is_something_else(word, line, program) => self.refuse(word, lookup).map(|()| None),
                _ => Ok(None),
            };
        };
        Ok(match (binding.meaning, program) {
            (NameMeaning::Poisoned, _) => return Err(Problem::already_reported()),
            (NameMeaning::Overwritten(other), _) => return Err(overwritten(word, other)),
            (NameMeaning::Constant(value), _) if half.is_empty() => Some(Replacement::Constant(value)),
            (NameMeaning::Special(register), Some(_)) => Some(Replacement::Special(register, half)),
            (NameMeaning::Registers(all, _), Some(program)) => {
                Some(Replacement::Registers(self.part(all, word, line, program)?, half))
            }
            _ => None,
        })
    }

    /// Fails for a word that is no name here, if it was one or looks like an input or an argument.
    pub fn refuse(&self, word: &Name, lookup: Lookup) -> Result {
        match lookup {
            Lookup::Ended(place) => {
                Err(word.problem(format!("the scope of `{word}` has ended")).with_earlier(Some(place)))
            }
            Lookup::Hidden(place) => {
                let problem = word.problem(format!("`{word}` comes from an argument, and the caller has no such name"));
                Err(problem.with_note(Some(place), "this name is the macro's own"))
            }
            _ if INPUTS.iter().any(|(name, _)| name.as_bytes() == word.text) => Err(word
                .problem(format!("this kernel has no input `{word}`"))
                .with_hint(format!("add `.input {word}`"))
                .with_remedy(self.declaration_of(&word.to_string()))),
            _ if word.text.starts_with(ARGUMENT_PREFIX.as_bytes()) => {
                Err(word.unknown("argument", self.all().into_iter().map(|(name, ..)| name)))
            }
            _ => Ok(()),
        }
    }

    /// Reads each `[2]` or `[4:7]` that follows the name `word`, whose registers are `all`.
    pub fn part(&self, all: Registers, word: &Name, line: &mut Cursor, program: &mut Program) -> Result<Registers> {
        let mut part = all;
        while line.byte(0) == Some(b'[') {
            let whole = show(&line.text[word.span.start..line.at]);
            let span = word.span.start..index_end(line);
            let mut index = Cursor { text: &line.text[..span.end], at: line.at + 1 };
            let (first, last) = self.index(&mut index, program).map_err(|problem| problem.at(span.clone()))?;
            line.at = span.end;
            if first < 0 || last < first || last >= part.count.into() {
                let asked = if first == last { format!("[{first}]") } else { format!("[{first}:{last}]") };
                let parts =
                    if part.count == 1 { "only [0]".to_owned() } else { format!("[0] to [{}]", part.count - 1) };
                return Err(Problem::new(span, format!("`{whole}` has no part {asked}; it has {parts}")));
            }
            part = Registers { first: part.first + first as u16, count: (last - first + 1) as u16, ..part };
        }
        Ok(part)
    }

    /// Reads `2]` or `4:7]`.
    fn index(&self, index: &mut Cursor, program: &mut Program) -> Result<(i64, i64)> {
        let mut read = |index: &mut Cursor| {
            let first = program.constant(index)?;
            let last = if index.eat(b':') { program.constant(index)? } else { first };
            index.expect(b']').map(|()| (first, last))
        };
        if index.text[index.at..].iter().all(|byte| matches!(byte, b'0'..=b'9' | b':' | b']')) {
            return read(index);
        }
        // From the bracket on, so that a name before the colon is not taken for a modifier.
        index.at -= 1;
        self.with_constants(index, |index| index.expect(b'[').and_then(|()| read(index)))
    }
}

pub(super) fn overwritten(word: &Name, other: &str) -> Problem {
    let problem = word.problem(format!("`{word}` shares its register with `{other}`, which has been written"));
    problem.with_hint(format!("give it a register of its own, with `.input NAME = {word}`"))
}

/// The offset after the bracket that closes the one at the cursor, or else the end of the line.
fn index_end(line: &Cursor) -> usize {
    let mut depth = 0;
    for (at, &byte) in line.text.iter().enumerate().skip(line.at) {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        if depth == 0 {
            return at + 1;
        }
    }
    line.text.len()
}

/// Whether a word that is no name here stands for a symbol, or starts a range such as `s[0:3]`.
pub(super) fn is_something_else(word: &Name, line: &Cursor, program: &Program) -> bool {
    let is_range = line.byte(0) == Some(b'[') && matches!(word.text, b"s" | b"v");
    is_range || program.symbols.find(word.text).is_some_and(|id| program.symbols[id].is_defined())
}
