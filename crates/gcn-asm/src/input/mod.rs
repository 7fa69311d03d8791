//! The stack of files and expansions that statements come from.
//!
//! An expansion makes one line at a time, so a false conditional or a long repeat takes no memory.

mod conditionals;
mod files;
mod library;
mod lines;
mod originals;
mod statement;
mod template;
mod trail;

pub(crate) use conditionals::{Branch, Conditionals};
pub(crate) use files::Files;
pub(crate) use library::Library;
pub(crate) use lines::{Line, next_line};
pub use originals::place_in_originals;
pub(crate) use statement::Statement;
pub(crate) use template::{Body, Substitution, Template};
pub(crate) use trail::Cause;

use crate::journal::Journal;
use crate::options::Options;
use crate::place::{FileId, Place, Position, Span, StepId};
use crate::problem::{Problem, Result};
use crate::text::{Cursor, is_space, push_decimal, show};
use bumpalo::Bump;
use gcn_diagnostic::{Location, Note};
use gcn_options::Limits;
use std::ops::Range;
use std::rc::Rc;
use template::Insert;
use trail::Trails;

/// What evaluating one node of a formula, or reading one byte of an included file, takes of the expansion limit.
pub(crate) const VISIT_COST: u64 = 4;

/// What a symbol, a fixup or a like item takes of the expansion limit.
pub(crate) const ITEM_COST: u64 = 48;

/// What a line or an iteration takes of the expansion limit, beside its text.
const LINE_COST: u64 = 16;

/// How much the arguments put into one line may add up to.
const MAX_INSERTED: usize = 1 << 20;

/// Where the current line was written.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    pub position: Position,
    /// Whether the line reads as it does in the file, with no argument put in.
    pub verbatim: bool,
}

/// Why the input ended before its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interruption {
    OpenComment,
    ExpansionLimit,
    LongLine,
}

/// The arguments of every open expansion, innermost last.
#[derive(Default)]
pub(crate) struct MacroArguments {
    pub text: Vec<u8>,
    pub ranges: Vec<Range<usize>>,
    /// Whether one has come out of quotes with a comment in it, so that expanded lines must be scanned again.
    pub have_comments: bool,
}

/// How much of [`MacroArguments`] belongs to outer expansions.
#[derive(Clone, Copy)]
pub(crate) struct ArgumentMark {
    text: usize,
    pub ranges: usize,
}

impl MacroArguments {
    pub fn mark(&self) -> ArgumentMark {
        ArgumentMark { text: self.text.len(), ranges: self.ranges.len() }
    }

    pub fn release(&mut self, mark: ArgumentMark) {
        self.text.truncate(mark.text);
        self.ranges.truncate(mark.ranges);
    }
}

pub(crate) struct Expansion {
    pub template: Rc<Template>,
    /// Each iteration takes its arguments one further on from here.
    pub arguments: ArgumentMark,
    pub iterations: u64,
    pub call_number: u64,
    /// The value of `\+` in the first iteration.
    pub count: u64,
}

/// Tells one call of a macro from all others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct CallSerial(u64);

enum FrameText<'a> {
    File { id: FileId, text: &'a [u8], at: usize },
    Expansion { expansion: Expansion, iteration: u64, line: usize },
}

struct Frame<'a> {
    reader: FrameText<'a>,
    cause: Cause<'a>,
    entered_at: Position,
    /// Made when the first [`Place`] in this frame is.
    step: Option<StepId>,
    open_conditionals: usize,
}

pub(crate) struct Input<'a> {
    pub arguments: MacroArguments,
    pub conditionals: Conditionals,
    pub origin: Origin,
    pub journal: Journal,
    options: &'a Options,
    arena: &'a Bump,
    library: Library<'a>,
    files: Files<'a>,
    trails: Trails<'a>,
    frames: Vec<Frame<'a>>,
    interruption: Option<Interruption>,
    /// What is left of the expansion limit.
    budget: u64,
}

impl<'a> Input<'a> {
    pub fn new(options: &'a Options, library: Library<'a>, arena: &'a Bump) -> Input<'a> {
        let (arguments, conditionals, origin, files, trails, frames) = Default::default();
        let interruption = None;
        let budget = options.limits.expansion;
        let journal = Journal::new(options.survey);
        Input {
            arguments,
            conditionals,
            origin,
            journal,
            options,
            arena,
            library,
            files,
            trails,
            frames,
            interruption,
            budget,
        }
    }

    pub fn into_library(self) -> Library<'a> {
        self.library
    }

    pub fn arena(&self) -> &'a Bump {
        self.arena
    }

    pub fn files(&self) -> &Files<'a> {
        &self.files
    }

    /// Whether a position is in the C preprocessor's output, and so not as the author wrote it.
    pub fn is_preprocessed(&self, position: Position) -> bool {
        self.options.is_preprocessed && position.file == FileId(0)
    }

    pub fn interruption(&self) -> Option<Interruption> {
        self.interruption
    }

    /// Fails with the reason why `text` cannot be source.
    pub fn enter_file(&mut self, name: &str, text: &'a [u8]) -> std::result::Result<(), &'static str> {
        let id = match self.files.find(name, text) {
            Some(id) => id,
            None => {
                self.budget = self.budget.saturating_add(text.len() as u64 * Limits::ALLOWANCE);
                self.files.add(name.to_owned(), text, self.arena)?
            }
        };
        self.enter(FrameText::File { id, text: self.files.text(id), at: 0 }, Cause::Include);
        Ok(())
    }

    /// Reads the name of a file from `line`, and then the file.
    pub fn read_named_file(&mut self, line: &mut Cursor) -> Result<library::Contents<'a>> {
        let start = line.start();
        let name = line.string_without_nul()?;
        let position = self.origin.position;
        let from = if self.options.is_preprocessed {
            self.files.marked_name(position)
        } else {
            self.files.name(position.file)
        };
        self.library.read(&String::from_utf8_lossy(&name), from).map_err(|error| {
            let problem = Problem::new(line.since(start), format!("cannot read `{}`: {error}", show(&name))).fatal();
            let is_missing = error.kind() == std::io::ErrorKind::NotFound;
            if is_missing { problem.with_hint("`-I` adds a folder to search") } else { problem }
        })
    }

    /// `.include "FILE"`
    pub fn include(&mut self, line: &mut Cursor) -> Result {
        let start = line.start();
        self.check_nesting(line)?;
        let (name, text) = self.read_named_file(line)?;
        line.expect_end()?;
        let entered = self.enter_file(name, text);
        self.spend(4 * ITEM_COST + VISIT_COST * text.len() as u64);
        entered.map_err(|reason| Problem::new(line.since(start), format!("the file {reason}")).fatal())
    }

    /// Goes on with the lines of an expansion, for which `line` asks.
    pub fn expand(&mut self, expansion: Expansion, cause: Cause<'a>, line: &Cursor) -> Result {
        self.check_nesting(line)?;
        if expansion.iterations.saturating_mul(expansion.template.least_cost()) > self.budget {
            return Err(self.explain(Interruption::ExpansionLimit).at(line.whole()));
        }
        match expansion.iterations {
            0 => self.arguments.release(expansion.arguments),
            _ => self.enter(FrameText::Expansion { expansion, iteration: 0, line: 0 }, cause),
        }
        Ok(())
    }

    fn check_nesting(&self, line: &Cursor) -> Result {
        let limit = self.options.limits.nesting;
        if self.frames.len() <= limit {
            return Ok(());
        }
        let problem = Problem::new(line.whole(), format!("macros, repeats and includes nest more than {limit} deep"));
        Err(problem.with_hint("if the recursion does end, raise `--max-nesting`").fatal())
    }

    pub fn explain(&self, interruption: Interruption) -> Problem {
        let problem = match interruption {
            Interruption::OpenComment => Problem::whole("this comment has no closing `*/`"),
            Interruption::ExpansionLimit => {
                Problem::whole(format!("the source expands to more than {} bytes", self.options.limits.expansion))
                    .of_kind(gcn_diagnostic::DiagnosticKind::ExpansionLimit)
                    .with_hint("if that is meant, raise `--max-expansion`")
            }
            Interruption::LongLine => {
                Problem::whole(format!("the arguments put into this line exceed {MAX_INSERTED} bytes"))
            }
        };
        problem.fatal()
    }

    fn enter(&mut self, reader: FrameText<'a>, cause: Cause<'a>) {
        let open_conditionals = self.conditionals.depth();
        self.frames.push(Frame { reader, cause, entered_at: self.origin.position, step: None, open_conditionals });
    }

    fn leave(&mut self) {
        if let Some(Frame { reader: FrameText::Expansion { expansion, .. }, .. }) = self.frames.pop() {
            self.arguments.release(expansion.arguments);
        }
    }

    /// `.exitm`
    pub fn exit_expansion(&mut self, line: &mut Cursor) -> Result {
        line.expect_end()?;
        let index = self.frames.iter().rposition(|frame| frame.cause != Cause::Include);
        let index = index.ok_or_else(|| line.unmatched(".macro"))?;
        self.conditionals.truncate(self.frames[index].open_conditionals);
        while self.frames.len() > index {
            self.leave();
        }
        Ok(())
    }

    /// Abandons all input.
    pub fn stop(&mut self) {
        self.frames.clear();
        self.conditionals.truncate(0);
    }

    /// Takes `cost` of the expansion limit, and interrupts the input if there is not that much.
    pub fn spend(&mut self, cost: u64) {
        match self.budget.checked_sub(cost) {
            Some(rest) => self.budget = rest,
            None => self.interruption = Some(Interruption::ExpansionLimit),
        }
    }

    /// The text of the main file, and how much of it has been read.
    pub fn main_file(&self) -> (&'a [u8], usize) {
        match self.frames.first() {
            Some(&Frame { reader: FrameText::File { text, at, .. }, .. }) => (text, at),
            _ => (&[], 0),
        }
    }

    /// Where the next line starts, if it comes from the main file.
    #[inline]
    pub fn offset_in_main_file(&self) -> Option<usize> {
        if self.frames.len() == 1 { Some(self.main_file().1) } else { None }
    }

    /// Goes on at `offset`, as if all up to there had been one line.
    #[inline]
    pub fn skip_in_main_file(&mut self, offset: usize) {
        if let Some(Frame { reader: FrameText::File { id, at, .. }, .. }) = self.frames.first_mut() {
            let position = Position { file: *id, offset: std::mem::replace(at, offset) as u32 };
            self.origin = Origin { position, verbatim: true };
        }
    }

    pub fn is_expanding(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.cause != Cause::Include)
    }

    /// Whether an open expansion replaced a parameter that had no backslash.
    pub fn has_bare_names(&self) -> bool {
        let is_bare = |reader: &FrameText| matches!(reader, FrameText::Expansion { expansion, .. } if expansion.template.has_bare_names);
        self.frames.iter().any(|frame| is_bare(&frame.reader))
    }

    /// The open calls of macros, innermost first, each with its position among the frames.
    fn open_calls(&self) -> impl Iterator<Item = (usize, &Expansion)> {
        self.frames.iter().enumerate().rev().filter_map(|(index, frame)| match (&frame.reader, frame.cause) {
            (FrameText::Expansion { expansion, .. }, Cause::Macro(_)) => Some((index, expansion)),
            _ => None,
        })
    }

    pub fn is_in_call(&self, call: CallSerial) -> bool {
        self.open_calls().any(|(_, expansion)| expansion.call_number == call.0)
    }

    pub fn innermost_call(&self) -> Option<CallSerial> {
        self.open_calls().next().map(|(_, expansion)| CallSerial(expansion.call_number))
    }

    /// Those of the innermost call of a macro.
    pub fn arguments_of_call(&self) -> impl Iterator<Item = &[u8]> {
        let ranges = self.open_calls().next().map_or(0..0, |(index, expansion)| {
            let next = self.frames[index + 1..].iter().find_map(|frame| match &frame.reader {
                FrameText::Expansion { expansion, .. } => Some(expansion.arguments.ranges),
                FrameText::File { .. } => None,
            });
            expansion.arguments.ranges..next.unwrap_or(self.arguments.ranges.len())
        });
        self.arguments.ranges[ranges].iter().map(|range| &self.arguments.text[range.clone()])
    }

    /// The line that a debugger should show: the current one, or the call that the macros around it began with.
    pub fn outermost_call(&self) -> Position {
        let call = self.frames.iter().find(|frame| matches!(frame.cause, Cause::Macro(_)));
        call.map_or(self.origin.position, |frame| frame.entered_at)
    }

    /// The place of `span` in the current line.
    pub fn place(&mut self, span: Span) -> Place {
        let recorded = self.frames.iter().rposition(|frame| frame.step.is_some());
        let mut trail = recorded.and_then(|index| self.frames[index].step);
        // The main file is the first frame, and nothing led to it.
        for frame in self.frames.iter_mut().skip(recorded.unwrap_or(0) + 1) {
            trail = Some(self.trails.add(frame.cause, frame.entered_at, trail));
            frame.step = trail;
        }
        let span = if self.origin.verbatim { Some((span.start as u32, span.end as u32)) } else { None };
        Place { position: self.origin.position, span, trail }
    }

    pub fn location(&self, place: Place) -> Location {
        self.files.location(place.position, place.span.map(|(start, end)| start as usize..end as usize))
    }

    /// The macro calls, repeats and includes that led to a place, innermost first.
    pub fn callers(&self, place: Place) -> impl Iterator<Item = Position> {
        self.trails.steps(place).map(|(_, position)| position)
    }

    /// The macro calls among them.
    pub fn macro_calls(&self, place: Place) -> impl Iterator<Item = Position> {
        self.trails.steps(place).filter(|(cause, _)| matches!(cause, Cause::Macro(_))).map(|(_, position)| position)
    }

    /// Each call that some place refers to, in the order of their IDs, with the call that led to it.
    pub fn all_calls(&self) -> impl Iterator<Item = (Position, Option<StepId>)> {
        self.trails.all()
    }

    pub fn causes(&self, place: Place) -> impl Iterator<Item = Cause<'a>> {
        self.trails.steps(place).map(|(cause, _)| cause)
    }

    /// The same as notes, with the middle of a long trail left out.
    pub fn trail(&self, place: Place) -> Vec<Note> {
        self.trails.notes(place, &self.files)
    }

    /// `text`, the current line, with the block comments that follow its first word.
    pub fn with_block_comments<'t>(&self, text: &'t [u8]) -> std::borrow::Cow<'t, [u8]> {
        let file = self.files.text(self.origin.position.file);
        let mut at = self.origin.position.offset as usize;
        let start = at;
        let indent = text.len() - text.trim_ascii_start().len();
        if self.origin.verbatim
            && let Line::Blanked(end) = next_line(file, &mut at, &mut Vec::new())
        {
            return [&text[..indent], file[start + indent..end].trim_ascii_end()].concat().into();
        }
        text.into()
    }

    /// The next line that is not blank. In a branch that is not taken, all but conditionals may be passed over.
    #[inline]
    pub fn next_line<'s>(&mut self, scratch: &'s mut Vec<u8>) -> Option<&'s [u8]>
    where
        'a: 's,
    {
        let only_conditionals = self.conditionals.is_skipping();
        while self.interruption.is_none() {
            match self.advance(scratch, only_conditionals) {
                Some(Some(line)) => return Some(line),
                Some(None) => return Some(scratch),
                None if self.frames.is_empty() || self.interruption.is_some() => break,
                None => self.leave(),
            }
        }
        None
    }

    /// The next line of the current file or expansion, for a block that must end where it began.
    pub fn next_line_of_block<'s>(&mut self, scratch: &'s mut Vec<u8>) -> Option<&'s [u8]>
    where
        'a: 's,
    {
        Some(self.advance(scratch, false)?.unwrap_or(scratch))
    }

    /// The next line of the innermost frame: `Some(None)` if it is in `scratch`.
    #[inline(always)]
    fn advance(&mut self, scratch: &mut Vec<u8>, only_conditionals: bool) -> Option<Option<&'a [u8]>> {
        let FrameText::File { id, text, at } = &mut self.frames.last_mut()?.reader else {
            return self.expand_line(scratch, only_conditionals).map(|()| None);
        };
        while *at < text.len() {
            let position = Position { file: *id, offset: *at as u32 };
            let borrowed = match next_line(text, at, scratch) {
                Line::Plain(range) => Some(&text[range]),
                Line::Blanked(_) => None,
                Line::OpenComment(offset) => {
                    self.origin = Origin { position: Position { offset: offset as u32, ..position }, verbatim: true };
                    self.interruption = Some(Interruption::OpenComment);
                    break;
                }
            };
            let line = borrowed.unwrap_or(scratch);
            match line.iter().find(|&&byte| !is_space(byte)) {
                None => {}
                Some(b'#') => self.files.read_marker(position, line),
                Some(_) => {
                    self.origin = Origin { position, verbatim: true };
                    return Some(borrowed);
                }
            }
        }
        None
    }

    #[inline(never)]
    fn expand_line(&mut self, out: &mut Vec<u8>, only_conditionals: bool) -> Option<()> {
        let FrameText::Expansion { expansion, iteration, line: next } = &mut self.frames.last_mut()?.reader else {
            return None;
        };
        let template = &*expansion.template;
        let mut cost = LINE_COST;
        let line = loop {
            cost += 1;
            match template.lines.get(*next) {
                Some(line) if line.may_be_conditional || !only_conditionals => break Some(line),
                Some(_) => *next += 1,
                None if *iteration + 1 >= expansion.iterations || cost > self.budget => break None,
                None => (*iteration, *next) = (*iteration + 1, 0),
            }
        };
        out.clear();
        if let Some(line) = line {
            *next += 1;
            self.origin = Origin { position: line.position, verbatim: line.verbatim };
            let first_argument = expansion.arguments.ranges + *iteration as usize;
            let mut inserted = 0;
            for piece in &template.pieces[line.pieces.clone()] {
                out.extend_from_slice(&template.text[piece.text.clone()]);
                match piece.then {
                    Insert::Nothing => {}
                    Insert::Argument(index) => {
                        let range = self.arguments.ranges[first_argument + index].clone();
                        inserted += range.len();
                        if inserted > MAX_INSERTED {
                            self.interruption = Some(Interruption::LongLine);
                            return None;
                        }
                        out.extend_from_slice(&self.arguments.text[range]);
                    }
                    Insert::CallNumber => push_decimal(out, expansion.call_number as i64),
                    Insert::Count => push_decimal(out, (expansion.count + *iteration) as i64),
                }
            }
        }
        let found = line.is_some();
        self.spend(cost + out.len() as u64);
        if self.arguments.have_comments {
            *out = lines::first_statement(out);
        }
        (found && self.interruption.is_none()).then_some(())
    }
}
