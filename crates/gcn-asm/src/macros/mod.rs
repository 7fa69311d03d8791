//! Defining and calling macros, and the repeats, which are macros without a name.

mod arguments;
mod own_names;

use crate::grammar::{Construct, Nesting, Shape};
use crate::input::{ArgumentMark, Body, Cause, Expansion, Input, Substitution, Template};
use crate::journal::Given;
use crate::place::Place;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::text::{Cursor, Name, show};
use foldhash::HashMap;
use gcn_isa::{Dialect, Hints};
use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;

/// Names are found by searching, so their number has a bound.
const MAX_PARAMETERS: usize = 1000;

/// Stands for an argument that a call has not given.
const MISSING: Range<usize> = usize::MAX..usize::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Qualifier {
    Required,
    /// Takes the rest of the line as it is.
    Vararg,
}

struct Parameter<'a> {
    name: &'a [u8],
    default: Vec<u8>,
    qualifier: Option<Qualifier>,
}

pub(crate) struct Macro<'a> {
    name: &'a [u8],
    /// `None` if the definition had an error, which is all that needs saying about its calls.
    parameters: Option<Vec<Parameter<'a>>>,
    body: Body,
    /// Without and with bare parameter names, made at the first call.
    templates: [OnceCell<Rc<Template>>; 2],
    /// Found at the first call in a kernel block.
    own_names: OnceCell<Vec<Vec<u8>>>,
    calls: Cell<u64>,
    place: Place,
}

impl Macro<'_> {
    /// The names that it declares in scopes of its own, in alphabetical order.
    pub fn own_names(&self) -> &[Vec<u8>] {
        self.own_names.get_or_init(|| own_names::of(&self.body))
    }
}

#[derive(Default)]
pub(crate) struct Macros<'a> {
    by_name: HashMap<&'a [u8], Rc<Macro<'a>>>,
    calls: u64,
    alternate_syntax: bool,
    /// How many have had the name of an instruction.
    shadowings: usize,
    /// The definitions and their lines.
    item_count: usize,
}

impl<'a> Macros<'a> {
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<Rc<Macro<'a>>> {
        self.by_name.get(name).cloned()
    }

    #[inline]
    pub fn shadow_instructions(&self) -> bool {
        self.shadowings != 0
    }

    pub fn shadowings(&self) -> usize {
        self.shadowings
    }

    #[inline]
    pub fn item_count(&self) -> usize {
        self.item_count
    }

    /// What the encoder takes for an unknown mnemonic may be a misspelled macro.
    #[cold]
    pub fn suggest(&self, problem: Problem, mnemonic: &Name, hints: Hints) -> Problem {
        let is_unexplained = problem.details().span == mnemonic.span && problem.details().hint.is_none();
        if hints != Hints::Searched || !is_unexplained {
            return problem;
        }
        let written = mnemonic.to_string();
        let Some(close) = gcn_isa::closest(&written, self.names()) else { return problem };
        problem.with_hint(gcn_isa::Hint::respell(format!("did you mean the macro `{close}`?"), &written, &[close]))
    }

    /// In order, so that hints do not depend on hashing.
    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut names: Vec<_> = self.by_name.keys().flat_map(|name| str::from_utf8(name)).collect();
        names.sort_unstable();
        names.into_iter()
    }
}

impl<'a> Macros<'a> {
    pub fn set_alternate_syntax(&mut self, on: bool) -> Result {
        self.alternate_syntax = on;
        Ok(())
    }

    fn substitutes_bare_names(&self, program: &Program) -> bool {
        self.alternate_syntax && program.target.dialect() > Dialect::Llvm16
    }

    pub fn define(&mut self, reader: &mut Reader<'a>, line: &mut Cursor) -> Result {
        let body = body(reader, line, Construct::Macro)?;
        let name = line.name("a name for the macro")?;
        if let Some(earlier) = self.find(name.text) {
            let problem = name.problem(format!("the macro `{name}` is already defined"));
            return Err(problem.with_hint("`.purgem` removes a macro").with_earlier(Some(earlier.place)));
        }
        let written = &line.text[line.at..];
        let (parameters, outcome) = match parameters(&mut reader.input, line) {
            Ok(parameters) => (Some(parameters), Ok(())),
            Err(problem) => (None, Err(problem)),
        };
        let (name, place) = (&*reader.input.arena().alloc_slice_copy(name.text), reader.input.place(name.span));
        if reader.input.journal.is_kept() {
            reader.input.journal.add(name, place, Given::Macro(show(written.trim_ascii()).into_owned()));
        }
        let defined = Macro {
            name,
            parameters,
            body,
            templates: Default::default(),
            own_names: OnceCell::new(),
            calls: Cell::new(0),
            place,
        };
        self.item_count += 1 + defined.body.line_count();
        self.by_name.insert(name, Rc::new(defined));
        self.shadowings += usize::from(gcn_isa::is_mnemonic(name));
        outcome
    }

    pub fn purge(&mut self, line: &mut Cursor) -> Result {
        let name = line.name("the name of a macro")?;
        self.by_name.remove(name.text).map(drop).ok_or_else(|| name.unknown("macro", self.names()))
    }

    pub fn call(
        &mut self,
        program: &mut Program,
        input: &mut Input<'a>,
        called: &Macro<'a>,
        name: &Name,
        line: &mut Cursor,
    ) -> Result {
        let parameters = called.parameters.as_deref().ok_or_else(Problem::already_reported)?;
        let arguments = with_arguments(input, |input| self.match_arguments(program, input, parameters, name, line))?;
        let bare_names = self.substitutes_bare_names(program);
        let template = called.templates[usize::from(bare_names)].get_or_init(|| {
            let names: Vec<_> = parameters.iter().map(|parameter| parameter.name).collect();
            Rc::new(Template::new(&called.body, Substitution { parameters: &names, call_number: true, bare_names }))
        });
        let call_number = self.calls;
        let count = called.calls.replace(called.calls.get() + 1);
        self.calls += 1;
        let expansion = Expansion { template: template.clone(), arguments, iterations: 1, call_number, count };
        input.expand(expansion, Cause::Macro(called.name), line)
    }

    fn argument(&self, program: &mut Program, input: &mut Input, line: &mut Cursor) -> Result<Option<Range<usize>>> {
        let evaluator = if self.alternate_syntax { Some(program) } else { None };
        arguments::read(line, &mut input.arguments, evaluator)
    }

    fn match_arguments(
        &self,
        program: &mut Program,
        input: &mut Input<'a>,
        parameters: &[Parameter],
        name: &Name,
        line: &mut Cursor,
    ) -> Result {
        let first = input.arguments.ranges.len();
        input.arguments.ranges.resize(first + parameters.len(), MISSING);
        let mut next = Some(0);
        while !line.at_end() {
            let start = line.at;
            let index = match (keyword(line), next) {
                (Some(keyword), _) => {
                    next = None;
                    let names = parameters.iter().flat_map(|parameter| str::from_utf8(parameter.name));
                    let index = parameters.iter().position(|parameter| parameter.name == keyword.text);
                    index.ok_or_else(|| keyword.unknown("parameter", names))?
                }
                (None, Some(index)) if index < parameters.len() => {
                    next = Some(index + 1);
                    index
                }
                (None, Some(_)) => return Err(too_many_arguments(name, parameters.len(), start..line.text.len())),
                (None, None) => return Err(line.expected("`name=value`, as an earlier argument has a name")),
            };
            let argument = match parameters[index].qualifier {
                Some(Qualifier::Vararg) => Some(arguments::literal(line.rest(), &mut input.arguments)),
                _ => self.argument(program, input, line)?,
            };
            input.arguments.ranges[first + index] = argument.unwrap_or(MISSING);
            line.eat(b',');
        }
        for (parameter, slot) in parameters.iter().zip(first..) {
            if input.arguments.ranges[slot] == MISSING {
                if parameter.qualifier == Some(Qualifier::Required) {
                    return Err(name.problem(format!("`{name}` needs a value for `{}`", show(parameter.name))));
                }
                input.arguments.ranges[slot] = arguments::literal(&parameter.default, &mut input.arguments);
                input.spend(1 + parameter.default.len() as u64);
            }
        }
        Ok(())
    }

    pub fn repeat(&self, program: &mut Program, reader: &mut Reader<'a>, line: &mut Cursor) -> Result {
        let body = body(reader, line, Construct::Repeat)?;
        let iterations = program.constant_in(line, "the count", 0..=i64::MAX as u64)?;
        line.expect_end()?;
        let template = Rc::new(Template::new(&body, Substitution::default()));
        let arguments = reader.input.arguments.mark();
        reader.input.expand(
            Expansion { template, arguments, iterations, call_number: 0, count: 0 },
            Cause::Repeat,
            line,
        )
    }

    pub fn repeat_for_values(&self, program: &mut Program, reader: &mut Reader<'a>, line: &mut Cursor) -> Result {
        self.repeat_for(program, reader, line, |program, input, line| {
            while !line.at_end() {
                let value = self.argument(program, input, line)?.unwrap_or_default();
                input.arguments.ranges.push(value);
                line.eat(b',');
            }
            Ok(())
        })
    }

    pub fn repeat_for_characters(&self, program: &mut Program, reader: &mut Reader<'a>, line: &mut Cursor) -> Result {
        self.repeat_for(program, reader, line, |program, input, line| {
            let characters = self.argument(program, input, line)?.unwrap_or_default();
            input.arguments.ranges.extend(characters.map(|at| at..at + 1));
            line.expect_end()
        })
    }

    fn repeat_for(
        &self,
        program: &mut Program,
        reader: &mut Reader<'a>,
        line: &mut Cursor,
        read_values: impl FnOnce(&mut Program, &mut Input<'a>, &mut Cursor) -> Result,
    ) -> Result {
        let body = body(reader, line, Construct::Repeat)?;
        let name = line.name("a parameter name")?;
        line.eat(b',');
        let arguments = with_arguments(&mut reader.input, |input| read_values(program, input, line))?;
        let iterations = (reader.input.arguments.ranges.len() - arguments.ranges) as u64;
        let bare_names = self.substitutes_bare_names(program);
        let template = Template::new(&body, Substitution { parameters: &[name.text], call_number: true, bare_names });
        let template = Rc::new(template);
        let call_number = self.calls;
        reader.input.expand(Expansion { template, arguments, iterations, call_number, count: 0 }, Cause::Repeat, line)
    }
}

/// Reads the lines after `opening` up to its closing directive. Errors are then still `opening`'s.
fn body(reader: &mut Reader, opening: &Cursor, construct: Construct) -> Result<Body> {
    let origin = reader.input.origin;
    let mut body = Body::default();
    let mut scratch = Vec::new();
    let mut depth = 0;
    while let Some(text) = reader.input.next_line_of_block(&mut scratch) {
        let mut line = Cursor::new(text);
        let word = if line.peek() == Some(b'.') { line.word().text } else { b"" };
        match Shape::of(word).nesting {
            Nesting::Opens(opened, _) if opened == construct => depth += 1,
            Nesting::Closes(closed) if closed == construct => depth -= 1,
            _ => {}
        }
        if depth < 0 {
            if let Err(problem) = line.expect_end() {
                reader.report(problem, text);
            }
            reader.input.origin = origin;
            return Ok(body);
        }
        body.push(text, reader.input.origin);
    }
    Err(reader.unclosed(origin, opening, if construct == Construct::Macro { ".endm" } else { ".endr" }))
}

fn parameters<'a>(input: &mut Input<'a>, line: &mut Cursor) -> Result<Vec<Parameter<'a>>> {
    let mut parameters: Vec<Parameter> = Vec::new();
    line.eat(b',');
    while !line.at_end() {
        let name = line.name("a parameter name")?;
        if parameters.iter().any(|earlier| earlier.name == name.text) {
            return Err(name.problem(format!("there are two parameters called `{name}`")));
        } else if parameters.last().is_some_and(|last| last.qualifier == Some(Qualifier::Vararg)) {
            return Err(name.problem("no parameter can follow a `:vararg` one"));
        } else if parameters.len() == MAX_PARAMETERS {
            return Err(name.problem(format!("a macro can have at most {MAX_PARAMETERS} parameters")));
        }
        let qualifiers = [("req", Qualifier::Required), ("vararg", Qualifier::Vararg)];
        let qualifier = if line.eat(b':') { Some(line.word().choose("qualifier", &qualifiers)?) } else { None };
        let start = input.arguments.text.len();
        let outcome = if line.eat(b'=') { arguments::plain(line, &mut input.arguments) } else { Ok(()) };
        let default = input.arguments.text.split_off(start);
        outcome?;
        parameters.push(Parameter { name: input.arena().alloc_slice_copy(name.text), default, qualifier });
        line.eat(b',');
    }
    Ok(parameters)
}

/// Lets `read` add arguments, and takes them back if it fails.
fn with_arguments<'a>(input: &mut Input<'a>, read: impl FnOnce(&mut Input<'a>) -> Result) -> Result<ArgumentMark> {
    let mark = input.arguments.mark();
    read(input).map(|()| mark).inspect_err(|_| input.arguments.release(mark))
}

/// Takes `name=` if the next argument starts so.
fn keyword<'l>(line: &mut Cursor<'l>) -> Option<Name<'l>> {
    let mut ahead = line.clone();
    let name = ahead.word();
    let is_keyword = name.text.first().is_some_and(|first| !first.is_ascii_digit()) && ahead.eat_equals();
    if !is_keyword {
        return None;
    }
    *line = ahead;
    Some(name)
}

fn too_many_arguments(name: &Name, most: usize, span: Range<usize>) -> Problem {
    Problem::new(span, format!("too many arguments: `{name}` takes {most}"))
        .with_hint("a space separates arguments too, except beside an operator or inside parentheses")
}
