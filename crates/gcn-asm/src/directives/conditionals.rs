//! `.if` and its kin.

use crate::formula::{Fault, Stage, Value};
use crate::input::{Branch, Input};
use crate::predefined::{Era, OWN_PREFIX, closest_own, unknown_symbol};
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::sections::SectionKey;
use crate::symbols::Meaning;
use crate::text::{Cursor, closing_quote};

/// What a conditional asks. The flag is the answer that selects its first branch.
#[derive(Clone, Copy)]
pub(crate) enum Test {
    Value(fn(i64) -> bool),
    Defined(bool),
    Blank(bool),
    SameText(bool),
    SameString(bool),
}

pub(crate) fn begin(program: &mut Program, input: &mut Input, line: &mut Cursor, test: Test) -> Result {
    let is_skipped = input.conditionals.is_skipping();
    input.conditionals.open(input.origin.position);
    if is_skipped { Ok(()) } else { select(program, input, line, Some(test)) }
}

/// `.elseif`, or without a test `.else`.
pub(crate) fn next_branch(program: &mut Program, input: &mut Input, line: &mut Cursor, test: Option<Test>) -> Result {
    let innermost = input.conditionals.innermost().ok_or_else(|| line.unmatched(".if"))?;
    let was = std::mem::replace(&mut innermost.branch, Branch::Done);
    if std::mem::replace(&mut innermost.had_else, test.is_none()) {
        return Err(Problem::new(line.whole(), "this conditional has had its `.else`"));
    }
    if was == Branch::Searching {
        return select(program, input, line, test);
    }
    if test.is_some() {
        line.rest();
    }
    line.expect_end()
}

pub(crate) fn end(input: &mut Input, line: &mut Cursor) -> Result {
    input.conditionals.close().ok_or_else(|| line.unmatched(".if"))?;
    line.expect_end()
}

/// After an error in the test no branch is taken, since either could only add false errors.
fn select(program: &mut Program, input: &mut Input, line: &mut Cursor, test: Option<Test>) -> Result {
    let is_taken = test.map_or(Ok(true), |test| holds(program, line, test))?;
    line.expect_end()?;
    if let Some(innermost) = input.conditionals.innermost() {
        innermost.branch = if is_taken { Branch::Active } else { Branch::Searching };
    }
    Ok(())
}

fn holds(program: &mut Program, line: &mut Cursor, test: Test) -> Result<bool> {
    Ok(match test {
        Test::Value(holds) => holds(program.constant(line)?),
        Test::Defined(wanted) => {
            let name = line.name("a symbol")?;
            let is_defined = is_defined(program, &name.unescaped());
            // A name that is like none of ours may be a later release's.
            if !is_defined && name.text.starts_with(OWN_PREFIX.as_bytes()) && closest_own(&name.to_string()).is_some() {
                return Err(unknown_symbol(&name));
            }
            is_defined == wanted
        }
        Test::Blank(wanted) => line.rest().is_empty() == wanted,
        Test::SameText(wanted) => {
            let start = line.start();
            while let Some(byte) = line.byte(0).filter(|&byte| byte != b',') {
                line.at = match byte {
                    b'"' => closing_quote(line.text, line.at).unwrap_or(line.text.len()),
                    _ => line.at + 1,
                };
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
fn is_defined(program: &mut Program, name: &[u8]) -> bool {
    let is_section = || program.sections.find(&SectionKey { name, ..SectionKey::default() }).is_some();
    let Some(entry) = program.symbols.find(name).map(|id| &program.symbols[id]) else {
        return is_section();
    };
    match entry.meaning {
        Meaning::Undefined => is_section(),
        Meaning::Common { .. } | Meaning::Lds { .. } => false,
        Meaning::Formula(formula) => {
            let value = program.value(Value::Deferred(formula), Stage::Reading);
            !matches!(value, Err(Fault::NotConstant(id)) if !program.symbols[id].is_defined())
        }
        Meaning::Predefined(symbol) if !entry.listed => {
            symbol.era == Era::Both || (symbol.era == Era::Modern) == program.target.is_modern()
        }
        _ => true,
    }
}

/// Rules out most directives at little cost.
pub(crate) fn may_be_conditional(name: &[u8]) -> bool {
    let starts = |stem: &[u8]| name.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem));
    starts(b".if") || starts(b".else") || starts(b".endif")
}
