//! The statements of a kernel block, and those that open and close it.

use super::{Assembler, LineCache};
use crate::block::{Block, Marks};
use crate::instruction::{LineContext, Parts};
use crate::place::{Place, Span};
use crate::problem::Result;
use crate::text::{Cursor, Name};
use gcn_isa::Hints;

impl Assembler<'_> {
    pub(super) fn open_block(&mut self, line: &mut Cursor) -> Result {
        let header = self.blocks.read_header(&mut self.program, &mut self.reader, line)?;
        self.instructions.start_recording();
        self.may_edit = true;
        self.run(&header.opening(), line).map_err(|problem| problem.fatal())?;
        self.blocks.open = Some(Box::new(Block::new(header, &mut self.program, &mut self.reader)?));
        Ok(())
    }

    pub(super) fn close_block(&mut self, line: &mut Cursor) -> Result {
        self.start_body();
        let block = self.blocks.open.take().ok_or_else(|| line.unmatched(".gcn_kernel"))?;
        let closed = block.close(&mut self.program, &mut self.reader, &mut self.kernels.launches, line)?;
        let closing = closed.header.closing();
        self.blocks.closed.push(closed);
        self.run(&closing, line)
    }

    /// At the end of the source.
    pub(super) fn end_blocks(&mut self) {
        if let Some(open) = self.blocks.open.take() {
            return self.reader.report_at(open.header.place, open.unclosed().with_note(None, ""));
        }
        for (section, padding) in self.blocks.padding(&self.program) {
            let statement = crate::directives::sections::statement_for(&self.program.sections[section]);
            self.reader.list_statement(statement.as_bytes());
            self.program.sections.switch_to((section, 0));
            if let Err(problem) = self.run(&padding, &Cursor::new(b"")) {
                self.reader.report_unplaced(problem);
            }
        }
    }

    /// Carries out statements that `line` stands for.
    fn run(&mut self, statements: &str, line: &Cursor) -> Result {
        let outcome = self.rewritten(|asm| {
            statements.lines().try_for_each(|text| asm.statement(&mut Cursor::new(text.as_bytes()), LineCache::LookUp))
        });
        outcome.map_err(|problem| problem.at(line.whole()))
    }

    /// Runs `read` on text that is not the current line's own, so that no offset in it is taken for a column.
    fn rewritten<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let origin = self.reader.input.origin;
        self.reader.input.origin.verbatim = false;
        let outcome = read(self);
        self.reader.input.origin = origin;
        outcome
    }

    /// Carries out code that the block has made. Neither its names nor a macro have a say in it.
    fn run_code(&mut self, statements: &[u8], remark: &[u8]) -> Result {
        for text in statements.split(|&byte| byte == b'\n').filter(|text| !text.is_empty()) {
            let mut line = Cursor::new(text);
            if text.starts_with(b".") || text.ends_with(b":") {
                self.outside_block(|asm| asm.rewritten(|asm| asm.statement(&mut line, LineCache::LookUp)))?;
                self.note_label();
            } else {
                self.rewritten(|asm| asm.instruction_in_block(&line, remark))?;
            }
        }
        Ok(())
    }

    fn outside_block<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let block = self.blocks.open.take();
        let outcome = read(self);
        self.blocks.open = block;
        outcome
    }

    /// As [`Assembler::run_code`], for code that belongs to an earlier line.
    fn run_code_of(&mut self, place: Place, statements: &[u8], remark: &[u8]) {
        let position = std::mem::replace(&mut self.reader.input.origin.position, place.position);
        let outcome = self.run_code(statements, remark);
        self.reader.input.origin.position = position;
        if let Err(problem) = outcome {
            self.reader.report_at(place, problem);
        }
    }

    /// Assembles the entry's code, if the first byte of a block's own comes next.
    #[inline]
    pub(super) fn start_body(&mut self) {
        if self.blocks.open.as_ref().is_some_and(|block| block.awaits_entry(&self.program)) {
            self.assemble_entry();
        }
    }

    #[cold]
    fn assemble_entry(&mut self) {
        let Some(block) = &mut self.blocks.open else { return };
        let code = block.take_entry(&mut self.program, &mut self.reader);
        let labels = std::mem::take(&mut block.waiting_labels);
        let place = block.header.place;
        self.run_code_of(place, code.as_bytes(), b"inserted for the start of the kernel");
        if let Some(block) = &mut self.blocks.open {
            block.body_start = self.program.sections.here();
        }
        for (label, place) in labels {
            self.run_code_of(place, &label, b"");
        }
    }

    /// Holds back a label in front of a block's first instruction, and says whether it has. `written` has its colon.
    #[inline]
    pub(super) fn defers_label(&mut self, written: &[u8], span: Span) -> bool {
        self.note_label();
        match &mut self.blocks.open {
            Some(block) if block.awaits_entry(&self.program) => {
                let place = self.reader.input.place(span);
                block.waiting_labels.push((written.to_vec(), place));
                true
            }
            _ => false,
        }
    }

    #[inline]
    fn note_label(&mut self) {
        if let Some(block) = &mut self.blocks.open {
            block.last_instruction = None;
        }
    }

    /// Reads a line in which the arguments of a macro may have [`Marks`].
    pub(super) fn read_marked_line(&mut self, text: &[u8]) {
        let Some((clean, marks)) = Marks::take_from(text) else { return self.carry_out(text, LineCache::LookUp) };
        self.blocks.set_marks(marks);
        self.carry_out(&clean, LineCache::LookUp);
        self.blocks.set_marks(Marks::default());
    }

    /// Hands `read` the rest of `line`, with marks on the words that are among a macro's `own_names` or came with one.
    pub(super) fn with_marked_arguments(
        &mut self,
        line: &mut Cursor,
        own_names: &[Vec<u8>],
        read: impl FnOnce(&mut Self, &mut Cursor) -> Result,
    ) -> Result {
        let Some(block) = &self.blocks.open else { return read(self, line) };
        block.require_clear_owners(&self.reader.input, line)?;
        let Some(marked) = block.mark_arguments(line, own_names) else { return read(self, line) };
        self.blocks.has_marks = true;
        let outcome = read(self, &mut Cursor { text: &marked, at: line.at });
        outcome.map_err(|problem| {
            let span = problem.details().span.clone();
            problem.at(Marks::offset_without(&marked, span.start)..Marks::offset_without(&marked, span.end))
        })
    }

    /// Carries out a statement of a block that is no label and no macro call. `line` stands after its first word.
    pub(super) fn statement_in_block(&mut self, name: &Name, line: &mut Cursor) -> Result {
        let Some(block) = &mut self.blocks.open else { return Ok(()) };
        block.require_clear_owners(&self.reader.input, line)?;
        if line.clone().eat_equals() {
            block.require_no_name(name)?;
        } else if name.text[0] != b'.' {
            return self.named_instruction(name, line);
        } else if Block::makes_code(name) {
            return self.code_directive(name, line);
        } else if let Some(outcome) = block.directive(&mut self.program, &mut self.reader, name, line) {
            return outcome;
        } else if is_among(name, &[".set", ".equ", ".equiv"]) {
            block.require_no_name(&line.clone().word())?;
        }

        // These speak of a name itself, not of its value.
        if is_among(name, &[".irp"]) {
            return self.with_marked_arguments(line, &[], |asm, line| asm.plain_statement(name, line));
        } else if is_among(name, &[".macro", ".irpc", ".ifb", ".ifnb", ".ifc", ".ifnc"]) {
            return self.plain_statement(name, line);
        }
        let replaced = block.replace_constants(line)?;
        if !replaced.is_changed() {
            return self.plain_statement(name, line);
        }
        let outcome =
            self.rewritten(|asm| asm.plain_statement(name, &mut Cursor { text: &replaced.text, at: line.at }));
        outcome.map_err(|problem| replaced.restore(problem))
    }

    fn code_directive(&mut self, name: &Name, line: &mut Cursor) -> Result {
        self.start_body();
        let Some(block) = &mut self.blocks.open else { return Ok(()) };
        let code = block.code_of(&mut self.program, &mut self.reader, name, line)?;
        let outcome = self.run_code(code.as_bytes(), &line.text[name.span.start..]);
        outcome.map_err(|problem| problem.at(line.whole()))
    }

    fn named_instruction(&mut self, mnemonic: &Name, line: &Cursor) -> Result {
        self.start_body();
        let Some(block) = &mut self.blocks.open else { return Ok(()) };
        let replaced = block.replace_operands(&mut self.program, &mut self.reader, line)?;
        let text = Cursor { text: &replaced.text, at: mnemonic.span.start };
        let outcome = if replaced.is_changed() {
            self.rewritten(|asm| asm.instruction_in_block(&text, &line.text[mnemonic.span.start..]))
        } else {
            self.instruction_in_block(&text, b"")
        };
        let Err(problem) = outcome else {
            if let Some(block) = &mut self.blocks.open {
                block.note_write_of_ids(&self.program, line);
            }
            return Ok(());
        };

        let mut problem = replaced.restore(problem);
        if let Some(block) = &mut self.blocks.open
            && self.reader.hints() == Hints::Searched
        {
            problem = block.explain(&self.program, mnemonic, line, problem);
        }
        Err(self.macros.suggest(problem, mnemonic, self.reader.hints()))
    }

    fn instruction_in_block(&mut self, text: &Cursor, remark: &[u8]) -> Result {
        if let Some(block) = &mut self.blocks.open {
            block.last_instruction = Some(self.program.sections.here());
        }
        let parts = Parts { program: &mut self.program, reader: &mut self.reader, debug: &mut self.debug };
        self.instructions.assemble(parts, text, LineContext::InBlock, remark)
    }
}

fn is_among(directive: &Name, names: &[&str]) -> bool {
    names.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(directive.text))
}
