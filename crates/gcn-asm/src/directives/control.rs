//! Includes, messages, and the limits on what reading may cost.

use super::whole;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Span, show};
use crate::input::{FileId, Origin, Position};
use crate::report::already_reported;
use crate::scan::is_word_byte;
use crate::{IncludedFile, Result};
use gcn_isa::Problem;

/// What evaluating one node of a formula, or reading one byte of an included file, takes of the expansion limit.
const VISIT_COST: u64 = 4;

/// What a symbol, a fixup or a like item takes of the expansion limit.
const ITEM_COST: u64 = 48;

/// What opening a file takes of the expansion limit, beside its size.
const FILE_COST: u64 = 4096;

impl Assembler<'_> {
    pub(super) fn check_nesting(&mut self, line: &Cursor) -> Result {
        let limit = self.options.limits.nesting;
        if self.input.depth() <= limit {
            return Ok(());
        }
        let problem = Problem::new(whole(line), format!("macros, repeats and includes nest more than {limit} deep"));
        Err(self.fatal(problem.with_hint("if the recursion does end, raise `--max-nesting`")))
    }

    /// A formula that stays open is walked at each use, which a source could make quadratic.
    pub fn charge_for_evaluation(&mut self) {
        self.input.spend(self.program.take_visits() * VISIT_COST);
    }

    /// A short line can leave much more in memory than its text.
    #[inline]
    pub fn charge_for_memory(&mut self) {
        let program = &self.program;
        let items = program.symbols.ids().len() + program.formulas.count() + self.fixups.len() + self.other_items;
        let new = items - std::mem::replace(&mut self.charged_items, items);
        if new != 0 && self.input.is_expanding() {
            self.input.spend(new as u64 * ITEM_COST);
        }
    }

    /// The problem with a block that began at `origin` and has met the end of its file or macro.
    pub(super) fn unclosed(&mut self, origin: Origin, opening: &Cursor, closer: &str) -> Problem {
        if self.input.interruption.is_some() || self.reports.stopped {
            return already_reported();
        }
        self.input.origin = origin;
        self.fatal(Problem::new(whole(opening), format!("this block has no `{closer}`")))
    }

    pub(super) fn read_included(&mut self, name: &[u8], span: Span) -> Result<IncludedFile> {
        self.input.spend(FILE_COST);
        let from = self.input.files.name(self.input.origin.position.file);
        self.includes.read(&String::from_utf8_lossy(name), from).map_err(|error| {
            let problem = Problem::new(span, format!("cannot read `{}`: {error}", show(name)));
            let is_missing = error.kind() == std::io::ErrorKind::NotFound;
            self.fatal(if is_missing { problem.with_hint("`-I` adds a folder to search") } else { problem })
        })
    }

    pub(super) fn include(&mut self, line: &mut Cursor) -> Result {
        let start = line.start();
        let key = (self.input.origin.position.file, line.string_without_nul()?);
        let span = line.since(start);
        line.expect_end()?;
        self.check_nesting(line)?;
        let id = match self.included.get(&key) {
            Some(&id) => id,
            None => {
                let file = self.read_included(&key.1, span.clone())?;
                let added = match self.input.files.find(&file.name, &file.contents) {
                    Some(id) => Ok(id),
                    None => self.input.add_file(file.name, self.arena.alloc_slice_copy(&file.contents), self.arena),
                };
                let id = added.map_err(|reason| self.fatal(Problem::new(span, format!("the file {reason}"))))?;
                *self.included.entry(key).or_insert(id)
            }
        };
        self.input.spend(ITEM_COST + VISIT_COST * self.input.files.text(id).len() as u64);
        self.input.enter_file(id);
        Ok(())
    }

    /// Compilers preprocess a `.S` file. Here its `#define` and `#if` lines would pass for comments.
    pub fn warn_of_preprocessor_lines(&mut self) {
        let mut offset = 0;
        for text in self.input.files.text(FileId::default()).split(|&byte| byte == b'\n') {
            let mut line = Cursor::new(text.trim_ascii_end());
            let is_directive = |word: &[u8]| matches!(word, b"include" | b"define" | b"if" | b"ifdef" | b"ifndef");
            if line.eat(b'#') && is_directive(line.take_while(is_word_byte)) {
                self.input.origin = Origin { position: Position { offset, ..Position::default() }, verbatim: true };
                let problem = Problem::new(whole(&line), "this is read as a comment; there is no C preprocessor");
                return self.warn(problem.with_hint("run `cpp` on the file first"), line.text);
            }
            offset += text.len() as u32 + 1;
        }
    }

    pub(super) fn end(&mut self) -> Result {
        self.input.stop();
        self.conditionals.truncate(0);
        Ok(())
    }

    pub(super) fn print(&mut self, line: &mut Cursor) -> Result {
        self.printed.extend(line.quoted()?.text);
        self.printed.push(b'\n');
        Ok(())
    }

    fn message(&mut self, line: &mut Cursor, fallback: &str) -> Result<Problem> {
        let text = if line.at_end() { b"" } else { line.quoted()?.text };
        let message = if text.is_empty() { fallback.into() } else { String::from_utf8_lossy(text) };
        Ok(self.per_caller(Problem::new(whole(line), message)))
    }

    pub(super) fn user_warning(&mut self, line: &mut Cursor) -> Result {
        let warning = self.message(line, "the source raises a warning")?;
        self.warn(warning, line.text);
        Ok(())
    }

    pub(super) fn user_error(&mut self, line: &mut Cursor) -> Result {
        Err(self.message(line, "the source raises an error")?)
    }

    pub(super) fn abort(&mut self, line: &mut Cursor) -> Result {
        Err(self.fatal(Problem::new(whole(line), "the source aborts the assembly")))
    }
}
