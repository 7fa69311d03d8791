//! The state of one assembly, and the loop over its statements.

use crate::cursor::{Cursor, Name};
use crate::directives::{self, Conditionals, Kernel, Macros, ObjectFacts, SectionStack};
use crate::dwarf::DebugInfo;
use crate::expression::integer;
use crate::input::{FileId, Input, Interruption, MAX_INSERTED};
use crate::instruction::Recent;
use crate::listing::ListingText;
use crate::program::Program;
use crate::report::Reports;
use crate::sections::Fixup;
use crate::source_map::Record;
use crate::symbols::Meaning;
use crate::{Includes, Options, Result, Source};
use bumpalo::Bump;
use foldhash::HashMap;
use gcn_isa::{Encoder, Problem};
use std::ops::ControlFlow;

pub(crate) struct Assembler<'a> {
    pub options: &'a Options,
    pub arena: &'a Bump,
    pub includes: &'a mut dyn Includes,
    /// By the file that includes and the name that it gives.
    pub included: HashMap<(FileId, Vec<u8>), FileId>,
    pub input: Input<'a>,
    pub conditionals: Conditionals,
    pub macros: Macros<'a>,
    pub program: Program<'a>,
    pub section_stack: SectionStack,
    /// The bytes in all sections, without their gaps.
    pub output_size: u64,
    pub fixups: Vec<Fixup>,
    /// How many gaps, lines of macros and frame rules have been made.
    pub other_items: usize,
    /// How many items of every kind the expansion limit has been charged for.
    pub charged_items: usize,
    pub kernels: Vec<Kernel>,
    pub facts: ObjectFacts<'a>,
    /// Made when the first instruction needs it, and again after a directive has changed what lines mean.
    pub encoder: Option<(Encoder, Recent)>,
    pub debug: DebugInfo,
    /// Every instruction, if a review or a listing wants them.
    pub records: Option<Vec<Record>>,
    pub listing: Option<ListingText>,
    pub printed: Vec<u8>,
    pub reports: Reports,
}

impl<'a> Assembler<'a> {
    pub fn new(options: &'a Options, includes: &'a mut dyn Includes, arena: &'a Bump, record: bool) -> Assembler<'a> {
        Assembler {
            options,
            arena,
            includes,
            included: HashMap::default(),
            input: Input::default(),
            conditionals: Conditionals::default(),
            macros: Macros::default(),
            program: Program::new(arena),
            section_stack: SectionStack::default(),
            output_size: 0,
            fixups: Vec::new(),
            other_items: 0,
            charged_items: 0,
            kernels: Vec::new(),
            facts: ObjectFacts::new(options),
            encoder: None,
            debug: DebugInfo::default(),
            records: record.then(Vec::new),
            listing: options.listing.map(ListingText::new),
            printed: Vec::new(),
            reports: Reports::default(),
        }
    }

    pub fn read(&mut self, source: Source<'a>) {
        if let Err(message) = self.begin(source) {
            self.report_unplaced(Problem::new(0..0, message));
            return self.stop();
        }
        let mut scratch = Vec::new();
        // The first instruction settles the target, which the helpers need.
        while self.encoder.is_none() && self.read_line(&mut scratch) {}
        self.with_helpers(|asm, mut ahead| {
            while asm.read_line(&mut scratch) {
                ahead.iter_mut().for_each(|ahead| asm.take_run(ahead));
            }
        });
        match self.input.interruption {
            Some(interruption) => self.report_interruption(interruption),
            None => self.report_open_conditionals(),
        }
    }

    /// Returns whether there was a line.
    fn read_line(&mut self, scratch: &mut Vec<u8>) -> bool {
        let Some(text) = self.input.next_line(scratch, self.conditionals.is_skipping()) else { return false };
        let mut line = Cursor::new(text);
        let outcome = if self.conditionals.is_skipping() { self.skip(&mut line) } else { self.statement(&mut line) };
        if let Err(problem) = outcome {
            self.report(problem, text);
        }
        self.charge_for_memory();
        true
    }

    fn begin(&mut self, source: Source<'a>) -> std::result::Result<(), String> {
        self.input.budget = self.options.limits.expansion;
        let file = self.input.add_file(source.name.to_owned(), source.text, self.arena);
        self.input.enter_file(file.map_err(|reason| format!("the source {reason}"))?);
        if source.name.ends_with(".S") {
            self.warn_of_preprocessor_lines();
        }
        self.program.symbols.source = source.text;
        // Compiler output has about one symbol in 300 bytes.
        self.program.symbols.reserve(source.text.len() / 256);
        if let Some(id) = self.options.target {
            self.set_target(id).map_err(|error| error.to_string())?;
        }
        for (name, value) in &self.options.symbols {
            let id = self.program.symbols.intern(name.as_bytes());
            self.program.symbols[id].meaning = Meaning::Constant(*value);
            if let Some(listing) = &mut self.listing {
                listing.push(format!("\t.set {name}, {value}").as_bytes());
            }
        }
        Ok(())
    }

    fn report_interruption(&mut self, interruption: Interruption) {
        let problem = match interruption {
            Interruption::OpenComment => Problem::new(0..2, "this comment has no closing `*/`"),
            Interruption::ExpansionLimit => self.expansion_limit(0..0),
            Interruption::LongLine => {
                Problem::new(0..0, format!("the arguments put into this line exceed {MAX_INSERTED} bytes"))
            }
        };
        self.input.origin.verbatim = interruption == Interruption::OpenComment;
        let place = self.input.place(0..2);
        self.report_at(place, problem);
        self.stop();
    }

    /// Carries out the labels of a line, and then its assignment, macro call, directive or instruction.
    fn statement(&mut self, line: &mut Cursor) -> Result {
        loop {
            let slot = match line.peek() {
                None | Some(b'#') => return Ok(()),
                Some(b'0'..=b'9') => {
                    self.numeric_label(line)?;
                    continue;
                }
                Some(_) => match self.repeated_instruction(line) {
                    ControlFlow::Break(outcome) => return outcome,
                    ControlFlow::Continue(slot) => slot,
                },
            };
            let name = line.name("a label, a directive or an instruction")?;
            if line.eat(b':') {
                self.list(&line.text[name.span.start..line.at]);
                self.label(&name)?;
            } else if line.eat_equals() {
                self.list_statement(line, &name);
                return self.assignment(&name, line);
            } else if let Some(called) = self.macros.find(name.text) {
                return self.call(&called, &name, line);
            } else if name.text[0] == b'.' {
                return self.directive(&name, line);
            } else {
                self.list_statement(line, &name);
                return self.instruction(&name, line, slot);
            }
        }
    }

    fn directive(&mut self, name: &Name, line: &mut Cursor) -> Result {
        let directive = match directives::find(name.text) {
            Some(directive) => directive,
            None => self.unknown_directive(name, line)?,
        };
        if !directive.is_macro_language {
            self.list_statement(line, name);
        }
        (directive.handler)(self, line)?;
        line.expect_end()
    }

    fn numeric_label(&mut self, line: &mut Cursor) -> Result {
        let mut ahead = line.clone();
        let word = ahead.word();
        let number = integer(word.text).and_then(|number| u64::try_from(number).ok()).filter(|_| ahead.eat(b':'));
        let number = number.ok_or_else(|| line.expected("a label, a directive or an instruction"))?;
        *line = ahead;
        self.list(&line.text[word.span.start..line.at]);
        self.program.symbols.define_numeric(number, self.program.sections.here());
        Ok(())
    }

    #[inline]
    pub fn list(&mut self, text: &[u8]) {
        if let Some(listing) = &mut self.listing {
            listing.push(text);
        }
    }

    #[inline]
    fn list_statement(&mut self, line: &Cursor, first: &Name) {
        if let Some(listing) = &mut self.listing {
            listing.push_statement(&line.text[first.span.start..]);
        }
    }
}
