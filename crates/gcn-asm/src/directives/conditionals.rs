//! `.if` and its kin.

use super::{unmatched, whole};
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, closing_quote};
use crate::expression::{Fault, Stage};
use crate::input::Position;
use crate::predefined::Era;
use crate::sections::SectionKey;
use crate::symbols::Meaning;
use gcn_isa::{Problem, Value};

/// What a conditional asks. The flag is the answer that selects its first branch.
#[derive(Clone, Copy)]
pub(super) enum Test {
    Value(fn(i64) -> bool),
    Defined(bool),
    Blank(bool),
    SameText(bool),
    SameString(bool),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// No branch has been selected yet.
    Searching,
    Active,
    /// A branch has been taken, or none will be.
    Done,
}

struct Conditional {
    state: State,
    had_else: bool,
    position: Position,
}

#[derive(Default)]
pub(crate) struct Conditionals(Vec<Conditional>);

impl Conditionals {
    #[inline]
    pub fn is_skipping(&self) -> bool {
        self.0.last().is_some_and(|innermost| innermost.state != State::Active)
    }

    pub(super) fn depth(&self) -> usize {
        self.0.len()
    }

    pub(super) fn truncate(&mut self, depth: usize) {
        self.0.truncate(depth);
    }
}

impl Assembler<'_> {
    /// A line in a branch that is not taken, where only the nesting of conditionals counts.
    pub fn skip(&mut self, line: &mut Cursor) -> Result {
        let name = line.word().text;
        let starts = |stem: &[u8]| name.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem));
        if (starts(b".if") || starts(b".else") || starts(b".endif"))
            && let Some(directive) = super::find(name)
        {
            return (directive.handler)(self, line);
        }
        Ok(())
    }

    pub(super) fn begin_conditional(&mut self, line: &mut Cursor, test: Test) -> Result {
        let is_skipped = self.conditionals.is_skipping();
        let position = self.input.origin.position;
        self.conditionals.0.push(Conditional { state: State::Done, had_else: false, position });
        if is_skipped { Ok(()) } else { self.select(line, Some(test)) }
    }

    /// `.elseif`, or without a test `.else`.
    pub(super) fn next_branch(&mut self, line: &mut Cursor, test: Option<Test>) -> Result {
        let innermost = self.conditionals.0.last_mut().ok_or_else(|| unmatched(line, ".if"))?;
        let was = std::mem::replace(&mut innermost.state, State::Done);
        if std::mem::replace(&mut innermost.had_else, test.is_none()) {
            return Err(Problem::new(whole(line), "this conditional has had its `.else`"));
        }
        if was == State::Searching {
            return self.select(line, test);
        }
        if test.is_some() {
            line.rest();
        }
        line.expect_end()
    }

    pub(super) fn end_conditional(&mut self, line: &mut Cursor) -> Result {
        self.conditionals.0.pop().ok_or_else(|| unmatched(line, ".if"))?;
        line.expect_end()
    }

    /// After an error in the test no branch is taken, since either could only add false errors.
    fn select(&mut self, line: &mut Cursor, test: Option<Test>) -> Result {
        let holds = test.map_or(Ok(true), |test| self.test(line, test))?;
        line.expect_end()?;
        if let Some(innermost) = self.conditionals.0.last_mut() {
            innermost.state = if holds { State::Active } else { State::Searching };
        }
        Ok(())
    }

    fn test(&mut self, line: &mut Cursor, test: Test) -> Result<bool> {
        Ok(match test {
            Test::Value(holds) => {
                let value = self.program.constant(line)?;
                self.charge_for_evaluation();
                holds(value)
            }
            Test::Defined(wanted) => self.is_defined(&line.name("a symbol")?.unescaped()) == wanted,
            Test::Blank(wanted) => line.rest().is_empty() == wanted,
            Test::SameText(wanted) => {
                let start = line.start();
                while let Some(byte) = line.byte(0).filter(|&byte| byte != b',') {
                    let string_end =
                        (byte == b'"').then(|| closing_quote(line.text, line.at).unwrap_or(line.text.len()));
                    line.at = string_end.unwrap_or(line.at + 1);
                }
                let first = &line.text[line.since(start)];
                line.expect(b',')?;
                (first == line.rest()) == wanted
            }
            Test::SameString(wanted) => {
                let first = line.quoted()?;
                line.expect(b',')?;
                (first.text == line.quoted()?.text) == wanted
            }
        })
    }

    /// Whether a name has a value or an address by now.
    fn is_defined(&mut self, name: &[u8]) -> bool {
        let is_section = || self.program.sections.find(&SectionKey { name, ..SectionKey::default() }).is_some();
        let Some(entry) = self.program.symbols.find(name).map(|id| &self.program.symbols[id]) else {
            return is_section();
        };
        match entry.meaning {
            Meaning::Undefined => is_section(),
            Meaning::Common { .. } | Meaning::Lds { .. } => false,
            Meaning::Formula(formula) => {
                let value = self.program.value(Value::Deferred(formula), Stage::Reading);
                self.charge_for_evaluation();
                !matches!(value, Err(Fault::NotConstant(id)) if !self.program.symbols[id].is_defined())
            }
            Meaning::Predefined(symbol) if !entry.listed => {
                symbol.era == Era::Both || (symbol.era == Era::Modern) == self.facts.is_modern()
            }
            _ => true,
        }
    }

    pub fn report_open_conditionals(&mut self) {
        if let Some(open) = self.conditionals.0.pop() {
            self.report_at(open.position.into(), Problem::new(0..0, "this conditional has no `.endif`"));
        }
    }
}
