//! The source's own messages, and its ways to stop.

use super::whole;
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use gcn_isa::Problem;

impl Assembler<'_> {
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
