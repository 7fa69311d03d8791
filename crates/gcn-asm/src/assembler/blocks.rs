//! The statements of a kernel block, and those that open and close it.

use super::{Assembler, Sifting};
use crate::block::Block;
use crate::instruction::{Parts, Setting};
use crate::problem::Result;
use crate::text::{Cursor, Name};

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
            statements.lines().try_for_each(|text| asm.statement(&mut Cursor::new(text.as_bytes()), Sifting::None))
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

    /// Carries out a statement of a block that is no label and no macro call. `line` stands after its first word.
    pub(super) fn statement_in_block(&mut self, name: &Name, line: &mut Cursor) -> Result {
        let Some(block) = &mut self.blocks.open else { return Ok(()) };
        let is_assignment = line.clone().eat_equals();
        if is_assignment && block.has_name(name.text) {
            return Err(name.problem(format!("`{name}` is a name of this kernel, and cannot be assigned")));
        } else if !is_assignment && name.text[0] != b'.' {
            let replaced = block.replace_operands(&mut self.program, &mut self.reader, line)?;
            let (written, text) = (&line.text[name.span.start..], Cursor { text: &replaced.text, at: name.span.start });
            let assemble = |asm: &mut Self| {
                let parts = Parts { program: &mut asm.program, reader: &mut asm.reader, debug: &mut asm.debug };
                asm.instructions.assemble(
                    parts,
                    &text,
                    Setting::InBlock,
                    if replaced.is_changed() { written } else { b"" },
                )
            };
            let outcome = if replaced.is_changed() { self.rewritten(assemble) } else { assemble(self) };
            return outcome
                .map_err(|problem| self.macros.suggest(replaced.restore(problem), name, self.reader.hints()));
        } else if let Some(outcome) =
            (!is_assignment).then(|| block.directive(&mut self.program, &mut self.reader, name, line)).flatten()
        {
            return outcome;
        }
        // These speak of a name itself, not of its value.
        let is_about_names = [&b".macro"[..], b".irp", b".irpc", b".ifb", b".ifnb", b".ifc", b".ifnc"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name.text));
        let replaced =
            (!is_about_names).then(|| block.replace_constants(line)).transpose()?.filter(|it| it.is_changed());
        let Some(replaced) = replaced else { return self.plain_statement(name, line) };
        let outcome =
            self.rewritten(|asm| asm.plain_statement(name, &mut Cursor { text: &replaced.text, at: line.at }));
        outcome.map_err(|problem| replaced.restore(problem))
    }
}
