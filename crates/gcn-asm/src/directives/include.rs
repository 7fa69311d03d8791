//! Reading other files.

use super::whole;
use crate::assembler::Assembler;
use crate::cursor::{Cursor, Span, show};
use crate::input::{FileId, Origin, Position};
use crate::limits::{ITEM_COST, VISIT_COST};
use crate::scan::is_word_byte;
use crate::{IncludedFile, Result};
use gcn_isa::Problem;

/// What opening a file takes of the expansion limit, beside its size.
const FILE_COST: u64 = 4096;

impl Assembler<'_> {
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
}
