//! Defining and calling macros, and the repeats, which are macros without a name.

use super::{arguments, unmatched, whole};
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Name, show};
use crate::input::{ArgumentMark, Body, Cause, Expansion, Place, Substitution, Template};
use crate::report::already_reported;
use foldhash::HashMap;
use gcn_isa::Problem;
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
    calls: Cell<u64>,
    place: Place,
}

#[derive(Default)]
pub(crate) struct Macros<'a> {
    by_name: HashMap<&'a [u8], Rc<Macro<'a>>>,
    calls: u64,
    pub(super) alternate_syntax: bool,
    /// Whether one has ever had the name of an instruction.
    pub shadow_instructions: bool,
}

impl<'a> Macros<'a> {
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<Rc<Macro<'a>>> {
        self.by_name.get(name).cloned()
    }

    /// In order, so that hints do not depend on hashing.
    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut names: Vec<_> = self.by_name.keys().flat_map(|name| str::from_utf8(name)).collect();
        names.sort_unstable();
        names.into_iter()
    }
}

/// The directives that open and close one kind of body.
struct Delimiters {
    open: &'static [&'static [u8]],
    close: &'static [&'static [u8]],
}

const MACRO: Delimiters = Delimiters { open: &[b".macro"], close: &[b".endm", b".endmacro"] };
const REPEAT: Delimiters = Delimiters { open: &[b".rept", b".rep", b".irp", b".irpc"], close: &[b".endr"] };

impl<'a> Assembler<'a> {
    pub(super) fn set_alternate_syntax(&mut self, on: bool) -> Result {
        self.macros.alternate_syntax = on;
        Ok(())
    }

    fn substitutes_bare_names(&self) -> bool {
        self.macros.alternate_syntax && self.dialect() > gcn_isa::Dialect::Llvm16
    }

    /// Reads the lines after `opening` up to its closing directive. Errors are then still `opening`'s.
    fn body(&mut self, opening: &Cursor, delimiters: &Delimiters) -> Result<Body> {
        let origin = self.input.origin;
        let (mut body, mut scratch, mut depth) = (Body::default(), Vec::new(), 0);
        while let Some(text) = self.input.next_line_of_block(&mut scratch) {
            let mut line = Cursor::new(text);
            let word = if line.peek() == Some(b'.') { line.word().text } else { b"" };
            let is_among = |names: &[&[u8]]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
            depth += i64::from(is_among(delimiters.open)) - i64::from(is_among(delimiters.close));
            if depth < 0 {
                if let Err(problem) = line.expect_end() {
                    self.report(problem, text);
                }
                self.input.origin = origin;
                return Ok(body);
            }
            body.push(text, self.input.origin);
        }
        Err(self.unclosed(origin, opening, &show(delimiters.close[0])))
    }

    pub(super) fn define_macro(&mut self, line: &mut Cursor) -> Result {
        let body = self.body(line, &MACRO)?;
        let name = line.name("a name for the macro")?;
        if let Some(earlier) = self.macros.find(name.text) {
            let problem = name.problem(format!("the macro `{name}` is already defined"));
            return Err(self.with_earlier(problem.with_hint("`.purgem` removes a macro"), Some(earlier.place)));
        }
        let (parameters, outcome) = match self.parameters(line) {
            Ok(parameters) => (Some(parameters), Ok(())),
            Err(problem) => (None, Err(problem)),
        };
        let (name, place) = (&*self.arena.alloc_slice_copy(name.text), self.input.place(name.span));
        let defined = Macro { name, parameters, body, templates: Default::default(), calls: Cell::new(0), place };
        self.other_items += 1 + defined.body.line_count();
        self.macros.by_name.insert(name, Rc::new(defined));
        if gcn_isa::is_mnemonic(name) {
            (self.macros.shadow_instructions, self.encoder) = (true, None);
        }
        outcome
    }

    fn parameters(&mut self, line: &mut Cursor) -> Result<Vec<Parameter<'a>>> {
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
            let qualifier = line.eat(b':').then(|| line.word().choose("qualifier", &qualifiers)).transpose()?;
            let start = self.input.arguments.text.len();
            let outcome = if line.eat(b'=') { arguments::plain(line, &mut self.input.arguments) } else { Ok(()) };
            let default = self.input.arguments.text.split_off(start);
            outcome?;
            parameters.push(Parameter { name: self.arena.alloc_slice_copy(name.text), default, qualifier });
            line.eat(b',');
        }
        Ok(parameters)
    }

    pub(super) fn purge_macro(&mut self, line: &mut Cursor) -> Result {
        let name = line.name("the name of a macro")?;
        self.macros.by_name.remove(name.text).map(drop).ok_or_else(|| name.unknown("macro", self.macros.names()))
    }

    pub(super) fn exit_macro(&mut self, line: &mut Cursor) -> Result {
        line.expect_end()?;
        let open_conditionals = self.input.exit_expansion().ok_or_else(|| unmatched(line, ".macro"))?;
        self.conditionals.truncate(open_conditionals);
        Ok(())
    }

    pub fn call(&mut self, called: &Macro<'a>, name: &Name, line: &mut Cursor) -> Result {
        let parameters = called.parameters.as_deref().ok_or_else(already_reported)?;
        let arguments = self.with_arguments(|asm, first| asm.match_arguments(parameters, first, name, line))?;
        let bare_names = self.substitutes_bare_names();
        let template = called.templates[usize::from(bare_names)].get_or_init(|| {
            let names: Vec<_> = parameters.iter().map(|parameter| parameter.name).collect();
            Rc::new(Template::new(&called.body, Substitution { parameters: &names, call_number: true, bare_names }))
        });
        let (call_number, count) = (self.macros.calls, called.calls.replace(called.calls.get() + 1));
        self.macros.calls += 1;
        let expansion = Expansion { template: template.clone(), arguments, iterations: 1, call_number, count };
        self.expand(expansion, Cause::Macro(called.name), line)
    }

    /// Lets `read` add arguments from the given index on, and takes them back if it fails.
    fn with_arguments(&mut self, read: impl FnOnce(&mut Self, usize) -> Result) -> Result<ArgumentMark> {
        let mark = self.input.arguments.mark();
        read(self, mark.ranges).map(|()| mark).inspect_err(|_| self.input.arguments.release(mark))
    }

    fn match_arguments(&mut self, parameters: &[Parameter], first: usize, name: &Name, line: &mut Cursor) -> Result {
        self.input.arguments.ranges.resize(first + parameters.len(), MISSING);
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
                Some(Qualifier::Vararg) => Some(self.literal_argument(line.rest())),
                _ => self.argument(line)?,
            };
            self.input.arguments.ranges[first + index] = argument.unwrap_or(MISSING);
            line.eat(b',');
        }
        for (parameter, slot) in parameters.iter().zip(first..) {
            if self.input.arguments.ranges[slot] == MISSING {
                if parameter.qualifier == Some(Qualifier::Required) {
                    return Err(name.problem(format!("`{name}` needs a value for `{}`", show(parameter.name))));
                }
                self.input.arguments.ranges[slot] = self.literal_argument(&parameter.default);
                self.input.spend(1 + parameter.default.len() as u64);
            }
        }
        Ok(())
    }

    fn expand(&mut self, expansion: Expansion, cause: Cause<'a>, line: &Cursor) -> Result {
        self.check_nesting(line)?;
        if expansion.iterations.saturating_mul(expansion.template.least_cost()) > self.input.budget {
            return Err(self.expansion_limit(whole(line)));
        }
        match expansion.iterations {
            0 => self.input.arguments.release(expansion.arguments),
            _ => self.input.enter_expansion(expansion, cause, self.conditionals.depth()),
        }
        Ok(())
    }

    pub(super) fn repeat(&mut self, line: &mut Cursor) -> Result {
        let body = self.body(line, &REPEAT)?;
        let iterations = self.program.constant_in(line, "the count", 0..=i64::MAX as u64)?;
        self.charge_for_evaluation();
        line.expect_end()?;
        let template = Rc::new(Template::new(&body, Substitution::default()));
        let arguments = self.input.arguments.mark();
        self.expand(Expansion { template, arguments, iterations, call_number: 0, count: 0 }, Cause::Repeat, line)
    }

    pub(super) fn repeat_for_values(&mut self, line: &mut Cursor) -> Result {
        self.repeat_for(line, |asm, line| {
            while !line.at_end() {
                let value = asm.argument(line)?.unwrap_or_default();
                asm.input.arguments.ranges.push(value);
                line.eat(b',');
            }
            Ok(())
        })
    }

    pub(super) fn repeat_for_characters(&mut self, line: &mut Cursor) -> Result {
        self.repeat_for(line, |asm, line| {
            let characters = asm.argument(line)?.unwrap_or_default();
            asm.input.arguments.ranges.extend(characters.map(|at| at..at + 1));
            line.expect_end()
        })
    }

    fn repeat_for(&mut self, line: &mut Cursor, read_values: fn(&mut Self, &mut Cursor) -> Result) -> Result {
        let body = self.body(line, &REPEAT)?;
        let name = line.name("a parameter name")?;
        line.eat(b',');
        let arguments = self.with_arguments(|asm, _| read_values(asm, line))?;
        let iterations = (self.input.arguments.ranges.len() - arguments.ranges) as u64;
        let bare_names = self.substitutes_bare_names();
        let template = Template::new(&body, Substitution { parameters: &[name.text], call_number: true, bare_names });
        let (template, call_number) = (Rc::new(template), self.macros.calls);
        self.expand(Expansion { template, arguments, iterations, call_number, count: 0 }, Cause::Repeat, line)
    }
}

/// Takes `name=` if the next argument starts so.
fn keyword<'l>(line: &mut Cursor<'l>) -> Option<Name<'l>> {
    let mut ahead = line.clone();
    let name = ahead.word();
    let is_keyword = name.text.first().is_some_and(|first| !first.is_ascii_digit()) && ahead.eat_equals();
    is_keyword.then(|| {
        *line = ahead;
        name
    })
}

fn too_many_arguments(name: &Name, most: usize, span: Range<usize>) -> Problem {
    Problem::new(span, format!("too many arguments: `{name}` takes {most}"))
        .with_hint("a space separates arguments too, except beside an operator or inside parentheses")
}
