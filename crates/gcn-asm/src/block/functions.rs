//! `.function`, `.call` and `.return`: subroutines with names of their own.
//!
//! Registers go by the text here too. A function's names avoid every register that had a name at an earlier `.call`,
//! and later names avoid the function's. So no caller loses a value, whichever of the two comes first.

use super::Block;
use super::allocation::{Lifetime, LifetimeId};
use super::declaration::{list_name, word};
use super::names::NameMeaning;
use crate::place::Place;
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::symbols;
use crate::text::{Cursor, File, Name, Registers, quoted_name, show};
use foldhash::HashMap;
use gcn_flow::Placement;
use gcn_isa::{Flow, Generation};
use std::ops::Range;

/// Makes the name of its return address of a function's name.
const LINK_SUFFIX: &str = ".return";

/// The length of a branch, and of a return.
const JUMP_BYTES: u64 = 4;

/// A position in [`Subroutines::all`].
#[derive(Clone, Copy, PartialEq, Eq)]
struct FunctionId(usize);

struct Subroutine {
    name: String,
    label: String,
    /// Holds the return address.
    link: Registers,
    /// Of the link, unless the source has declared that.
    lifetime: Option<LifetimeId>,
    /// How many scopes had been opened at its first mention.
    scopes_opened: usize,
    /// Its `.function`, or until then its first `.call`.
    place: Place,
    is_defined: bool,
    /// What its names have had.
    registers: Vec<Registers>,
    calls: Vec<(FunctionId, Place)>,
}

/// The function that is being read.
struct Open {
    id: FunctionId,
    /// How many scopes are around it.
    depth: usize,
    /// Whether the code before it branches over it.
    is_skipped: bool,
    start: Point,
}

/// Where a function is, with its return.
pub(crate) struct FunctionCode {
    pub name: String,
    pub label: String,
    pub code: Range<Point>,
}

#[derive(Default)]
pub(super) struct Subroutines {
    all: Vec<Subroutine>,
    by_name: HashMap<Vec<u8>, FunctionId>,
    /// Those that are defined, each with the number of scopes around it.
    scoped: Vec<(FunctionId, usize)>,
    open: Option<Open>,
    /// Those that have ended, in the order of their code.
    pub closed: Vec<FunctionCode>,
    /// The calls that change SCC, by the function's name.
    pub scc_writes: Vec<(String, Range<Point>)>,
}

impl Subroutines {
    /// Takes note of registers that have been given a name.
    pub fn note_use(&mut self, registers: Registers) {
        if let Some(open) = &self.open {
            self.all[open.id.0].registers.push(registers);
        }
    }

    /// Fails for a name that comes too late to hold a function's return address.
    pub fn require_no_link(&self, name: &Name) -> Result {
        match name.text.strip_suffix(LINK_SUFFIX.as_bytes()) {
            Some(function) if self.by_name.contains_key(function) => {
                Err(name.problem(format!("`{name}` must be declared before the first mention of its function")))
            }
            _ => Ok(()),
        }
    }

    /// Whether the innermost of `depth` scopes is a function's own.
    pub fn is_innermost(&self, depth: usize) -> bool {
        self.open.as_ref().is_some_and(|open| open.depth + 1 == depth)
    }

    /// A call by which a function comes to call itself, with that function.
    fn recursion(&self) -> Option<(&Subroutine, Place)> {
        // Takes away the functions whose callees are all gone. Each of the rest then calls one of the rest.
        let mut callers = vec![Vec::new(); self.all.len()];
        let mut open_calls = Vec::new();
        for (caller, function) in self.all.iter().enumerate() {
            open_calls.push(function.calls.len());
            for (callee, _) in &function.calls {
                callers[callee.0].push(caller);
            }
        }
        let mut gone: Vec<_> = (0..self.all.len()).filter(|&index| open_calls[index] == 0).collect();
        while let Some(callee) = gone.pop() {
            for &caller in &callers[callee] {
                open_calls[caller] -= 1;
                if open_calls[caller] == 0 {
                    gone.push(caller);
                }
            }
        }

        let mut is_seen = vec![false; self.all.len()];
        let mut caller = open_calls.iter().position(|&count| count != 0)?;
        loop {
            is_seen[caller] = true;
            let &(callee, place) = self.all[caller].calls.iter().find(|(callee, _)| open_calls[callee.0] != 0)?;
            if is_seen[callee.0] {
                return Some((&self.all[callee.0], place));
            }
            caller = callee.0;
        }
    }
}

impl Block {
    /// The function of this name, which gets its return address at its first mention.
    fn mention(&mut self, program: &Program, reader: &mut Reader, name: &Name) -> Result<FunctionId> {
        if let Some(&id) = self.functions.by_name.get(name.text) {
            return Ok(id);
        }
        let place = reader.input.place(name.span.clone());
        let (link, lifetime) = self.link_for(program, reader, name, place)?;
        let id = FunctionId(self.functions.all.len());
        self.functions.all.push(Subroutine {
            name: name.to_string(),
            label: format!("{}.{name}.{}", self.header.label_stem(), id.0),
            link,
            lifetime,
            scopes_opened: self.names.opened,
            place,
            is_defined: false,
            registers: Vec::new(),
            calls: Vec::new(),
        });
        self.functions.by_name.insert(name.text.to_vec(), id);
        Ok(id)
    }

    /// The registers for the return address of the function `name`.
    fn link_for(
        &mut self,
        program: &Program,
        reader: &mut Reader,
        name: &Name,
        place: Place,
    ) -> Result<(Registers, Option<LifetimeId>)> {
        let link_name = format!("{name}{LINK_SUFFIX}");
        match self.names.meaning(link_name.as_bytes()) {
            Some(NameMeaning::Registers(link @ Registers { file: File::Scalar, count: 2, .. }, _)) => {
                return Ok((link, None));
            }
            Some(_) => return Err(name.problem(format!("`{link_name}` must be two SGPRs"))),
            None => {}
        }
        let Some(link) = self.allocation.lowest_free_of_callers(File::Scalar, 2) else {
            return Err(self
                .allocation
                .no_room(&format!("the return address of `{name}`"), File::Scalar)
                .at(name.span.clone()));
        };
        list_name(reader, &link_name, place, link);
        let lifetime = Lifetime::new(link_name, link, Placement::Allocated, place, self.here(program));
        Ok((link, Some(self.allocation.add(lifetime))))
    }

    /// Whether a wave can come to this place other than by a call.
    fn is_reached(&self, program: &Program) -> bool {
        let Some((last, true)) = self.decode_last(program) else { return true };
        !matches!(last.flow(), Flow::End | Flow::Jump(_) | Flow::IndirectJump)
    }

    /// `.function NAME`. Returns the statements that it stands for.
    pub(super) fn open_function(
        &mut self,
        program: &mut Program,
        reader: &mut Reader,
        line: &mut Cursor,
    ) -> Result<String> {
        let name = word(line).map_err(Problem::fatal)?;
        line.expect_end().map_err(|problem| {
            problem.with_hint("a function has no parameters; it sees the names that are declared before it").fatal()
        })?;
        if let Some(open) = &self.functions.open {
            let outer = &self.functions.all[open.id.0];
            let problem = name.problem(format!("the function `{}` has no `.end_function`", outer.name));
            return Err(problem.with_note(Some(outer.place), "it starts here").fatal());
        }
        let id = self.mention(program, reader, &name).map_err(Problem::fatal)?;
        let is_skipped = self.is_reached(program);
        let function = &mut self.functions.all[id.0];
        if function.is_defined {
            let problem = name.problem(format!("the function `{name}` is already defined"));
            return Err(problem.with_earlier(Some(function.place)).fatal());
        }
        if !self.names.is_in_scope(function.scopes_opened) {
            let problem = name.problem(format!("`{name}` is called outside the scope that this function ends with"));
            let hint = "rename it, or move it out of the scope";
            return Err(problem.with_note(Some(function.place), "it is called here").with_hint(hint).fatal());
        }
        function.is_defined = true;
        function.place = reader.input.place(name.span.clone());

        let label = quoted_name(function.label.as_bytes());
        let over = quoted_name(format!("{}.end", function.label).as_bytes());
        let depth = self.names.depth();
        let start = program.sections.here().plus(if is_skipped { JUMP_BYTES } else { 0 });
        self.names.open_scope(&reader.input, function.place);
        self.functions.scoped.push((id, depth));
        self.functions.open = Some(Open { id, depth, is_skipped, start });
        self.allocation.is_in_function = true;
        Ok(if is_skipped { format!("s_branch {over}\n{label}:") } else { format!("{label}:") })
    }

    /// `.return`
    pub(super) fn return_statement(&self, line: &Cursor) -> Result<String> {
        let open = self.functions.open.as_ref().ok_or_else(|| line.unmatched(".function"))?;
        let link = self.functions.all[open.id.0].link;
        Ok(format!("s_setpc_b64 {link}"))
    }

    /// `.end_function`
    pub(super) fn close_function(
        &mut self,
        program: &mut Program,
        reader: &mut Reader,
        line: &Cursor,
    ) -> Result<String> {
        let mut statements = self.return_statement(line)?;
        let Some(open) = self.functions.open.take() else { return Ok(statements) };
        if let Some(place) = self.names.scope()
            && self.names.depth() > open.depth + 1
        {
            reader.report_at(place, Problem::whole("this scope has no `.end_scope`"));
        }
        while self.names.depth() > open.depth {
            self.close_scope(program);
        }
        self.allocation.is_in_function = false;

        let function = &self.functions.all[open.id.0];
        for &registers in &function.registers {
            self.allocation.keep(registers);
        }
        let code = open.start..program.sections.here().plus(JUMP_BYTES);
        self.functions.closed.push(FunctionCode { name: function.name.clone(), label: function.label.clone(), code });
        if open.is_skipped {
            statements += &format!("\n{}:", quoted_name(format!("{}.end", function.label).as_bytes()));
        }
        Ok(statements)
    }

    /// Ends the functions of a scope that has been closed, and frees their registers.
    pub(super) fn end_scoped_functions(&mut self, end: Point) {
        while let Some((id, _)) = self.functions.scoped.pop_if(|(_, depth)| *depth > self.names.depth()) {
            let function = &self.functions.all[id.0];
            self.functions.by_name.remove(function.name.as_bytes());
            if let Some(lifetime) = function.lifetime {
                self.allocation.release(lifetime, end);
            }
            for &registers in &function.registers {
                self.allocation.stop_keeping(registers);
            }
        }
    }

    /// `.call NAME`
    pub(super) fn call(&mut self, program: &mut Program, reader: &mut Reader, line: &mut Cursor) -> Result<String> {
        let name = word(line)?;
        line.expect_end().map_err(|problem| {
            problem.with_hint("a function has no arguments; pass values in names that are declared before it")
        })?;
        if self.names.is_marked(&name) {
            let problem =
                name.problem(format!("`{name}` comes from an argument, and the macro declares that name too"));
            return Err(problem.with_hint("rename the macro's"));
        }
        let id = self.mention(program, reader, &name)?;
        self.allocation.note_call();
        if let Some(open) = &self.functions.open {
            self.functions.all[open.id.0].calls.push((id, reader.input.place(name.span.clone())));
        }

        let function = &self.functions.all[id.0];
        let link = function.link;
        let label = quoted_name(function.label.as_bytes());
        if self.header.target.processor().generation() >= Generation::Gfx9 {
            return Ok(format!("s_call_b64 {link}, {label}"));
        }
        // These processors call only through registers.
        let here = program.sections.here();
        let base = quoted_name(format!("{}.call.{}", function.label, self.functions.scc_writes.len()).as_bytes());
        self.functions.scc_writes.push((format!(".call {name}"), here..here.plus(CALL_BYTES)));
        let (low, high) = (link.first, link.first + 1);
        Ok(format!(
            "s_getpc_b64 {link}\n{base}:\ns_add_u32 s{low}, s{low}, ({label} - {base}) & 0xffffffff\n\
             s_addc_u32 s{high}, s{high}, ({label} - {base}) >> 32\ns_swappc_b64 {link}, {link}"
        ))
    }

    /// Reports what is wrong with the functions as a whole, at the end of the block.
    pub(super) fn check_functions(&self, program: &mut Program, reader: &mut Reader) {
        let functions = &self.functions;
        if let Some(open) = &functions.open {
            let problem = Problem::whole("this function has no `.end_function`").fatal();
            return reader.report_at(functions.all[open.id.0].place, problem);
        }
        for function in functions.all.iter().filter(|it| !it.is_defined) {
            let problem = Problem::whole(format!("this kernel has no `.function {}` here or below", function.name));
            let defined = functions.all.iter().filter(|it| it.is_defined).map(|it| it.name.as_str());
            let close = match reader.hints() {
                gcn_isa::Hints::Searched => gcn_isa::closest(&function.name, defined),
                gcn_isa::Hints::AtHand => None,
            };
            let hint = match close {
                Some(close) if close == function.name => "a function ends with the scope around it".into(),
                Some(close) => gcn_isa::Hint::did_you_mean(&function.name, &show(close.as_bytes())),
                None => "code outside the block is called with `s_call_b64` or `s_swappc_b64`".into(),
            };
            reader.report_at(function.place, problem.with_hint(hint));
            let label = program.symbols.intern(function.label.as_bytes());
            program.symbols[label].meaning = symbols::Meaning::Poisoned;
        }
        if let Some((function, place)) = functions.recursion() {
            let problem = Problem::whole(format!("`{}` comes to call itself here", function.name));
            reader.report_at(place, problem.with_hint("a function has one set of registers, so write a loop"));
        }
    }
}

/// The length of a call through registers: two instructions with a literal, and two without.
const CALL_BYTES: u64 = 24;
