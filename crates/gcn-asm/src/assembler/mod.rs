//! The loop over statements, which hands each to the part that it changes.

mod blocks;
mod table;

use crate::block::Blocks;
use crate::directives::{conditionals, symbols};
use crate::dwarf::DebugInfo;
use crate::input::{ITEM_COST, Input, Interruption, Library, VISIT_COST};
use crate::instruction::{Ahead, CacheSlot, Instructions, LARGE_SOURCE, LineContext, Parts, Record, with_helpers};
use crate::kernels::Kernels;
use crate::macros::Macros;
use crate::options::{Options, Source};
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::recovered::{Provenance, Recovery};
use crate::symbols::Meaning;
use crate::text::{Cursor, Name, integer, quoted_name};
use bumpalo::Bump;
use std::ops::ControlFlow;
pub(crate) use table::NAMES as DIRECTIVES;
use table::Role;

pub(crate) struct Assembler<'a> {
    options: &'a Options,
    reader: Reader<'a>,
    macros: Macros<'a>,
    program: Program<'a>,
    instructions: Instructions,
    kernels: Kernels,
    blocks: Blocks,
    recovery: Recovery,
    debug: DebugInfo<'a>,
    printed: Vec<u8>,
    /// Whether instructions may be inserted in the code.
    may_edit: bool,
    /// How many items of every kind the expansion limit has been charged for.
    charged_items: usize,
    /// How many runs of lines the helper threads have encoded.
    helped_runs: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pass {
    First,
    /// Records the line of every instruction, whatever the options say.
    WithLines,
}

/// Whether to look for a line among the instructions that were encoded lately.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineCache {
    LookUp,
    /// A helper has left this line to the reader, so it repeats no plain instruction.
    Skip,
}

/// A source that has been read to its end. `finish` takes it apart.
pub(crate) struct ParsedSource<'a> {
    pub reader: Reader<'a>,
    pub program: Program<'a>,
    pub kernels: Kernels,
    pub blocks: Blocks,
    pub recovery: Recovery,
    pub debug: DebugInfo<'a>,
    pub records: Vec<Record>,
    /// Whether there is a record of every instruction.
    pub has_all_lines: bool,
    pub printed: Vec<u8>,
    pub helped_runs: usize,
}

impl<'a> Assembler<'a> {
    pub fn read(
        source: Source<'a>,
        options: &'a Options,
        library: Library<'a>,
        arena: &'a Bump,
        pass: Pass,
    ) -> ParsedSource<'a> {
        let mut assembler = Assembler {
            options,
            reader: Reader::new(Input::new(options, library, arena), options),
            macros: Macros::default(),
            program: Program::new(options, arena, source.text),
            instructions: Instructions::new(options.check),
            kernels: Kernels::default(),
            blocks: Blocks::default(),
            recovery: Recovery::default(),
            may_edit: options.insert_waits || pass == Pass::WithLines,
            debug: DebugInfo::new(options),
            printed: Vec::new(),
            charged_items: 0,
            helped_runs: 0,
        };
        // A large source is read again if it has findings, which is quicker than keeping the lines of a sound one.
        let has_all_lines = assembler.may_edit || options.check && source.text.len() < LARGE_SOURCE || options.survey;
        if has_all_lines {
            assembler.instructions.start_recording();
        }
        match assembler.begin(source) {
            Ok(()) => assembler.read_lines(),
            Err(message) => assembler.reader.report_unplaced(Problem::whole(message).fatal()),
        }
        assembler.blocks.close();
        // The seal stands in front of the first instruction.
        let has_all_lines = has_all_lines || assembler.recovery.provenance == Provenance::Edited;
        let Assembler { reader, program, instructions, kernels, blocks, recovery, debug, printed, helped_runs, .. } =
            assembler;
        ParsedSource {
            reader,
            program,
            kernels,
            blocks,
            recovery,
            debug,
            records: instructions.into_records(),
            has_all_lines,
            printed,
            helped_runs,
        }
    }

    fn begin(&mut self, source: Source<'a>) -> std::result::Result<(), String> {
        self.reader.input.enter_file(source.name, source.text).map_err(|reason| format!("the source {reason}"))?;
        self.recovery = Recovery::of(&mut self.program, &self.reader.input);
        for (name, value) in &self.options.symbols {
            self.predefine(name, Meaning::Constant(*value), format_args!("{value}"))?;
        }
        for (name, value) in &self.options.float_symbols {
            // LLVM would negate the bits of a negative float.
            let bits = value.to_bits();
            self.predefine(name, Meaning::Real(bits), format_args!("{bits:#018x} ; {value:?}"))?;
        }
        self.program.target.begin()
    }

    /// Defines a symbol of the options, whose value a listing shows as `text`.
    fn predefine(
        &mut self,
        name: &str,
        meaning: Meaning,
        text: std::fmt::Arguments,
    ) -> std::result::Result<(), String> {
        let id = self.program.symbols.intern(name.as_bytes());
        symbols::require_assignable(&self.program.symbols[id])?;
        self.program.symbols[id].meaning = meaning;
        self.reader.list_statement(format!(".set {}, {text}", quoted_name(name.as_bytes())).as_bytes());
        Ok(())
    }

    fn read_lines(&mut self) {
        let mut scratch = Vec::new();
        // The first instruction settles the target, which the helpers need.
        while self.instructions.encoder().is_none() && self.read_line(&mut scratch, LineCache::LookUp) {}
        let wants_lines = self.options.debug_info || self.instructions.is_recording() || self.reader.listing.is_some();
        let encoder = if wants_lines { None } else { self.instructions.encoder() };
        with_helpers(self.reader.input.main_file(), encoder, self.options.most_threads(), |mut ahead| {
            let mut cache = LineCache::LookUp;
            while self.read_line(&mut scratch, cache) {
                if let Some(ahead) = &mut ahead {
                    cache = self.take_runs(ahead);
                }
            }
        });
        let input = &mut self.reader.input;
        if let Some(interruption) = input.interruption() {
            input.origin.verbatim = interruption == Interruption::OpenComment;
            let place = input.place(0..2);
            let problem = input.explain(interruption);
            self.reader.report_at(place, problem);
        } else if let Some(open) = input.conditionals.close() {
            self.reader.report_at(open.position.into(), Problem::whole("this conditional has no `.endif`"));
        }
        self.end_blocks();
    }

    #[inline]
    fn take_runs(&mut self, ahead: &mut Ahead) -> LineCache {
        if self.macros.shadow_instructions() || self.instructions.is_recording() {
            return LineCache::LookUp;
        }
        let before = self.helped_runs;
        while self
            .instructions
            .take_run(Parts { program: &mut self.program, reader: &mut self.reader, debug: &mut self.debug }, ahead)
        {
            self.helped_runs += 1;
        }
        if self.helped_runs == before {
            return LineCache::LookUp;
        }
        // What the main file's own lines add costs nothing of the expansion limit.
        self.charged_items = self.item_count();
        LineCache::Skip
    }

    fn item_count(&self) -> usize {
        self.program.item_count() + self.macros.item_count() + self.debug.item_count()
    }

    /// Returns whether there was a line.
    fn read_line(&mut self, scratch: &mut Vec<u8>, cache: LineCache) -> bool {
        let Some(text) = self.reader.input.next_line(scratch) else { return false };
        if self.blocks.has_marks {
            self.read_marked_line(text);
        } else {
            self.carry_out(text, cache);
        }
        true
    }

    #[inline(always)]
    fn carry_out(&mut self, text: &[u8], cache: LineCache) {
        let mut line = Cursor::new(text);
        let outcome = if self.reader.input.conditionals.is_skipping() {
            self.skip(&mut line)
        } else {
            self.statement(&mut line, cache)
        };
        if let Err(problem) = outcome {
            self.reader.report(problem, text);
        }
        self.charge(&line);
    }

    /// A short line can leave much more in memory than its text. And a formula that stays open is walked at each use,
    /// which a source could make quadratic.
    #[inline]
    fn charge(&mut self, line: &Cursor) {
        let items = self.item_count();
        let input = &mut self.reader.input;
        let new = items - std::mem::replace(&mut self.charged_items, items);
        if new != 0 {
            self.program.sections.place_pins(|| input.place(line.whole()));
            input.spend(if input.is_expanding() { new as u64 * ITEM_COST } else { 0 });
        }
        if let visits @ 1.. = self.program.take_visits() {
            input.spend(visits * VISIT_COST);
        }
    }

    /// A line in a branch that is not taken, where only the nesting of conditionals counts.
    fn skip(&mut self, line: &mut Cursor) -> Result {
        let name = line.word().text;
        if conditionals::may_be_conditional(name)
            && let Some(directive) = table::find(name)
        {
            return (directive.handler)(self, line);
        }
        Ok(())
    }

    /// Carries out the labels of a line, and then its assignment, macro call, directive or instruction.
    #[inline(always)]
    fn statement(&mut self, line: &mut Cursor, cache: LineCache) -> Result {
        loop {
            let slot = match line.peek() {
                None | Some(b'#') => return Ok(()),
                Some(b'0'..=b'9') => {
                    self.numeric_label(line)?;
                    continue;
                }
                // In a block, the same text can mean other registers.
                Some(_) if self.blocks.open.is_some() || cache == LineCache::Skip => None,
                Some(_) => {
                    let parts = Parts { program: &mut self.program, reader: &mut self.reader, debug: &mut self.debug };
                    match self.instructions.repeated(parts, line) {
                        ControlFlow::Break(outcome) => return outcome,
                        ControlFlow::Continue(slot) => slot,
                    }
                }
            };
            let name = line.name("a label, a directive or an instruction")?;
            if line.eat(b':') {
                let written = &line.text[name.span.start..line.at];
                if !self.defers_label(written, name.span.clone()) {
                    self.reader.list(written);
                    symbols::label(&mut self.program, &mut self.reader.input, &name)?;
                }
            } else if let Some(called) = self.macros.find(name.text)
                && !line.clone().eat_equals()
            {
                let call = |asm: &mut Self, line: &mut Cursor| {
                    asm.macros.call(&mut asm.program, &mut asm.reader.input, &called, &name, line)
                };
                return match self.blocks.open {
                    Some(_) => self.with_marked_arguments(line, called.own_names(), call),
                    None => call(self, line),
                };
            } else if self.blocks.open.is_some() {
                return self.statement_in_block(&name, line);
            } else if name.text[0] == b'.' || line.clone().eat_equals() {
                return self.plain_statement(&name, line);
            } else {
                return self.instruction(&name, line, slot);
            }
        }
    }

    /// An assignment or a directive.
    #[inline]
    fn plain_statement(&mut self, name: &Name, line: &mut Cursor) -> Result {
        if !line.eat_equals() {
            return self.directive(name, line);
        }
        let listed = self.start_statement();
        self.reader.list_statement(&line.text[name.span.start..]);
        let outcome = symbols::assign(&mut self.program, &mut self.reader.input, name, line);
        self.mark_foreign(listed, name, line);
        outcome
    }

    /// Returns where the statement will be listed.
    #[inline]
    fn start_statement(&mut self) -> usize {
        self.program.foreign.clear();
        self.reader.listed()
    }

    /// Tells the listing what llvm-mc would not read alike in the statement that starts with `name`.
    #[inline]
    fn mark_foreign(&mut self, listed: usize, name: &Name, line: &Cursor) {
        if let Some(listing) = &mut self.reader.listing {
            listing.mark_foreign(listed, name.span.start..line.text.len(), self.program.foreign.take());
        }
    }

    #[inline]
    fn instruction(&mut self, mnemonic: &Name, line: &Cursor, slot: Option<CacheSlot>) -> Result {
        let parts = Parts { program: &mut self.program, reader: &mut self.reader, debug: &mut self.debug };
        let line = Cursor { text: line.text, at: mnemonic.span.start };
        let outcome = self.instructions.assemble(parts, &line, LineContext::Plain(slot), b"");
        outcome.map_err(|problem| self.macros.suggest(problem, mnemonic, self.reader.hints()))
    }

    fn directive(&mut self, name: &Name, line: &mut Cursor) -> Result {
        let directive = match table::find(name.text) {
            Some(directive) => directive,
            None => table::unknown(&self.macros, &mut self.reader, name, line)?,
        };
        if matches!(directive.role, Role::Data | Role::Space) {
            self.start_body();
        }
        let statement = &line.text[name.span.start..];
        let listed = self.start_statement();
        match directive.role {
            Role::Shapes => {}
            Role::Data | Role::Space | Role::Other => {
                self.reader.list_directive(&line.text[name.span.clone()], &line.text[name.span.end..])
            }
            // Other assemblers pass over it, and must be told the same by their options.
            Role::Own => {
                for text in [b".ifdef .gcn.assembler", statement, b".endif"] {
                    self.reader.list_statement(text);
                }
            }
        }
        let data = if directive.role == Role::Data { Some(self.program.sections.here()) } else { None };
        if let Some(point) = data {
            self.debug.describe_bytes(point);
        }
        let meaning = |asm: &Self| (asm.program.target.revision(), asm.macros.shadowings());
        let before = meaning(self);
        let outcome = (directive.handler)(self, line);
        if outcome.is_ok() && matches!(directive.role, Role::Data | Role::Space | Role::Other) {
            self.mark_foreign(listed, name, line);
        }
        if meaning(self) != before {
            self.instructions.forget_encoder();
        }
        let has_bytes = |point: &Point| {
            let end = self.program.sections.here();
            end.gaps == point.gaps && end.bytes > point.bytes
        };
        if self.instructions.is_recording()
            && let Some(point) = data.filter(has_bytes)
            && self.instructions.record_data(point, || self.reader.input.place(name.span.start..line.at))
            && let Some(listing) = &mut self.reader.listing
        {
            listing.mark_data(point, listed);
        }
        outcome.and_then(|()| line.expect_end())
    }

    fn numeric_label(&mut self, line: &mut Cursor) -> Result {
        let mut ahead = line.clone();
        let word = ahead.word();
        let number = match integer(word.text).map(u64::try_from) {
            Some(Ok(number)) if ahead.eat(b':') => number,
            _ => return Err(line.expected("a label, a directive or an instruction")),
        };
        *line = ahead;
        let written = &line.text[word.span.start..line.at];
        if !self.defers_label(written, word.span) {
            self.reader.list(written);
            self.program.symbols.define_numeric(number, self.program.sections.here());
        }
        Ok(())
    }
}
