//! The names of a block, and putting their values in the text of a statement.

use super::inputs::INPUTS;
use crate::place::{Place, Span};
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::symbols;
use crate::text::{Cursor, Name, Registers, closing_quote, show};
use foldhash::HashMap;

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    /// With the index of its lifetime, unless it shares the registers with another name.
    Registers(Registers, Option<usize>),
    /// A register outside the numbered files.
    Special(&'static str),
    Constant(u64),
    /// Its scope has ended.
    Gone,
    /// Its definition had an error, so errors in its uses would be noise.
    Poisoned,
}

/// What takes the place of a name. The suffix selects a half of a register, or is empty.
enum Value {
    Constant(u64),
    Special(&'static str, &'static str),
    Registers(Registers, &'static str),
}

impl Value {
    fn write(self, out: &mut Vec<u8>) {
        match self {
            Value::Constant(value) => out.extend(value.to_string().as_bytes()),
            Value::Special(register, suffix) => out.extend(register.bytes().chain(suffix.bytes())),
            Value::Registers(registers, suffix) => {
                registers.write(out);
                out.extend(suffix.as_bytes());
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Names {
    meanings: HashMap<Vec<u8>, (Meaning, Place)>,
    /// The names of the open scopes, and how many of them came before each scope.
    scoped: Vec<Vec<u8>>,
    scopes: Vec<(usize, Place)>,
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
    pub fn require_free(&self, key: &[u8], name: &Name) -> Result {
        match self.meanings.get(key) {
            Some((Meaning::Gone, _)) | None => Ok(()),
            Some(&(_, place)) => {
                Err(name.problem(format!("the name `{}` is taken", show(key))).with_earlier(Some(place)))
            }
        }
    }

    pub fn define(&mut self, key: &[u8], meaning: Meaning, place: Place) {
        self.meanings.insert(key.to_vec(), (meaning, place));
        if !self.scopes.is_empty() {
            self.scoped.push(key.to_vec());
        }
    }

    pub fn open_scope(&mut self, place: Place) {
        self.scopes.push((self.scoped.len(), place));
    }

    /// The innermost scope that is open.
    pub fn scope(&self) -> Option<Place> {
        self.scopes.last().map(|&(_, place)| place)
    }

    /// Returns the lifetimes that end, or `None` if no scope is open.
    pub fn close_scope(&mut self) -> Option<Vec<usize>> {
        let (first, _) = self.scopes.pop()?;
        let end = |key: Vec<u8>| match std::mem::replace(&mut self.meanings.get_mut(&key)?.0, Meaning::Gone) {
            Meaning::Registers(_, lifetime) => lifetime,
            _ => None,
        };
        Some(self.scoped.split_off(first).into_iter().filter_map(end).collect())
    }

    pub fn has(&self, name: &[u8]) -> bool {
        self.meanings.get(name).is_some_and(|(meaning, _)| !matches!(meaning, Meaning::Gone))
    }

    pub fn into_keys(self) -> Vec<String> {
        let mut keys: Vec<_> = self.meanings.into_keys().flat_map(String::from_utf8).collect();
        keys.sort_unstable();
        keys
    }

    /// Replaces the names from the cursor on. `program` evaluates indices; without it, only constants are replaced.
    pub fn replace(&self, mut line: Cursor, mut program: Option<&mut Program>) -> Result<Replaced> {
        let (mut out, mut copied, mut brackets) = (Replaced::default(), 0, 0usize);
        out.text.reserve(2 * line.text.len());
        while let Some(byte) = line.peek() {
            let word = line.word();
            if word.text.is_empty() {
                brackets = (brackets + usize::from(byte == b'[')).saturating_sub(usize::from(byte == b']'));
                line.at = matches!(byte, b'"' | b'\'')
                    .then(|| closing_quote(line.text, line.at))
                    .flatten()
                    .unwrap_or(line.at + 1);
                continue;
            }
            // Modifiers, functions and relocation specifiers have names of their own.
            let is_keyword = line.byte(0) == Some(b'(')
                || line.byte(0) == Some(b':') && brackets == 0
                || line.text[..word.span.start].ends_with(b"@");
            let Some(value) =
                (!is_keyword).then(|| self.value(&word, &mut line, program.as_deref_mut())).transpose()?.flatten()
            else {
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

    /// The value of `word` and any index that follows it, if it is a name.
    fn value(&self, word: &Name, line: &mut Cursor, program: Option<&mut Program>) -> Result<Option<Value>> {
        let halves =
            [".l", ".h", ""].into_iter().filter_map(|half| Some((word.text.strip_suffix(half.as_bytes())?, half)));
        let Some((&(meaning, place), half)) =
            halves.rev().find_map(|(key, half)| Some((self.meanings.get(key)?, half)))
        else {
            return program.map_or(Ok(()), |program| self.refuse_undeclared(word, line, program)).map(|()| None);
        };
        Ok(match (meaning, program) {
            (Meaning::Poisoned, _) => return Err(Problem::already_reported()),
            (Meaning::Constant(value), _) if half.is_empty() => Some(Value::Constant(value)),
            (Meaning::Special(register), Some(_)) => Some(Value::Special(register, half)),
            (Meaning::Registers(all, _), Some(program)) => {
                Some(Value::Registers(self.part(all, word, line, program)?, half))
            }
            (Meaning::Gone, Some(program)) if !is_something_else(word, line, program) => {
                return Err(word.problem(format!("the scope of `{word}` has ended")).with_earlier(Some(place)));
            }
            _ => None,
        })
    }

    /// Fails for what looks like an input or an argument, and is no symbol either.
    fn refuse_undeclared(&self, word: &Name, line: &Cursor, program: &Program) -> Result {
        let is_input = INPUTS.iter().any(|(name, _)| name.as_bytes() == word.text);
        if !is_input && !word.text.starts_with(b"arg.") || is_something_else(word, line, program) {
            Ok(())
        } else if is_input {
            Err(word.problem(format!("this kernel has no input `{word}`")).with_hint(format!("add `.input {word}`")))
        } else {
            Err(word.unknown("argument", self.meanings.keys().flat_map(|key| std::str::from_utf8(key))))
        }
    }

    /// The offsets whose name a label has too. A branch to the label would get the offset.
    pub fn taken_by_labels(&self, program: &Program) -> Vec<(String, Place)> {
        let is_label = |name| {
            program
                .symbols
                .find(name)
                .is_some_and(|id| matches!(program.symbols[id].meaning, symbols::Meaning::Label(_)))
        };
        let offsets = self
            .meanings
            .iter()
            .filter(|(name, (meaning, _))| matches!(meaning, Meaning::Constant(_)) && is_label(name));
        let mut taken: Vec<_> = offsets.map(|(name, &(_, place))| (show(name).to_string(), place)).collect();
        taken.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        taken
    }

    /// Reads `[2]` or `[4:7]`, if that is there.
    fn part(&self, all: Registers, word: &Name, line: &mut Cursor, program: &mut Program) -> Result<Registers> {
        if line.byte(0) != Some(b'[') {
            return Ok(all);
        }
        let mut depth = 0;
        let is_inside = |byte: &&u8| {
            depth += i32::from(**byte == b'[') - i32::from(**byte == b']');
            depth > 0
        };
        let end = line.text.len().min(line.at + line.text[line.at..].iter().take_while(is_inside).count() + 1);
        let index = &line.text[line.at..end];
        let may_have_names = index.iter().any(|byte| !matches!(byte, b'0'..=b'9' | b'[' | b':' | b']'));
        let replaced = may_have_names.then(|| self.replace(Cursor::new(index), None)).transpose()?;
        let text = replaced.as_ref().map_or(index, |replaced| &replaced.text);
        let (span, mut inner) = (word.span.start..end, Cursor { text, at: 1 });
        let mut read = || {
            let first = program.constant(&mut inner)?;
            let last = if inner.eat(b':') { program.constant(&mut inner)? } else { first };
            inner.expect(b']').map(|()| (first, last))
        };
        let (first, last) = read().map_err(|problem| problem.at(span.clone()))?;
        line.at = end;
        if 0 <= first && first <= last && last < all.count.into() {
            return Ok(Registers { first: all.first + first as u16, count: (last - first + 1) as u16, ..all });
        }
        let asked = if first == last { format!("[{first}]") } else { format!("[{first}:{last}]") };
        let parts = if all.count == 1 { "only [0]".to_owned() } else { format!("[0] to [{}]", all.count - 1) };
        Err(Problem::new(span, format!("`{word}` has no part {asked}; it has {parts}")))
    }
}

/// Whether a word that was a name once now stands for a symbol, or starts a range such as `a[0:3]`.
fn is_something_else(word: &Name, line: &Cursor, program: &Program) -> bool {
    let is_range = line.byte(0) == Some(b'[') && matches!(word.text, b"s" | b"v");
    is_range || program.symbols.find(word.text).is_some_and(|id| program.symbols[id].is_defined())
}
