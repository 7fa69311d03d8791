//! `.file` and `.loc`.

use crate::place::Position;
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::text::{Cursor, integer};
use std::collections::BTreeMap;

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct SourceFile {
    pub folder: Vec<u8>,
    pub name: Vec<u8>,
    pub md5: Option<[u8; 16]>,
    pub source: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub discriminator: u32,
    pub isa: u32,
    pub not_statement: bool,
    pub basic_block: bool,
    pub prologue_end: bool,
    pub epilogue_begin: bool,
}

#[derive(Default)]
pub(crate) struct Lines {
    pub(super) files: BTreeMap<u32, SourceFile>,
    pub(super) rows: Vec<(Point, Row)>,
    /// The last `.loc`, until there are bytes for it to describe.
    pending: Option<Row>,
    /// `is_stmt 0` lasts until another `is_stmt`.
    not_statement: bool,
    /// For `-g`, each instruction and the line that it stands for.
    pub(super) instructions: Vec<(Point, Position)>,
}

impl Lines {
    #[inline]
    pub fn place_pending(&mut self, point: Point) {
        if let Some(row) = self.pending.take() {
            self.rows.push((point, row));
        }
    }

    pub(super) fn needs_dwarf5(&self) -> bool {
        self.files.contains_key(&0)
    }

    /// `.file "NAME"`, or `.file NUMBER ["FOLDER"] "NAME" [md5 SUM] [source "TEXT"]`
    pub fn read_file(&mut self, line: &mut Cursor) -> Result {
        if line.peek() == Some(b'"') {
            // LLVM writes no file symbols for this target.
            return line.string().map(drop);
        }
        let number = plain_number(line)?;
        let mut file = SourceFile { name: line.string_without_nul()?, ..SourceFile::default() };
        if line.peek() == Some(b'"') {
            file.folder = std::mem::replace(&mut file.name, line.string_without_nul()?);
        }
        if file.name.is_empty() {
            file.name = b"<stdin>".to_vec();
        }
        while !line.at_end() {
            if line.word().choose("file attribute", &[("md5", true), ("source", false)])? {
                let sum = integer(line.clone().word().text).ok_or_else(|| line.expected("a sum of 128 bits"))?;
                line.word();
                file.md5 = Some(sum.to_be_bytes());
            } else {
                file.source = Some(line.string_without_nul()?);
            }
        }
        if *self.files.entry(number).or_insert_with(|| file.clone()) != file {
            return Err(Problem::new(line.whole(), format!("file number {number} is already another file's")));
        }
        Ok(())
    }

    /// `.loc FILE [LINE [COLUMN]] [OPTION ...]`
    pub fn read_location(&mut self, program: &mut Program, line: &mut Cursor) -> Result {
        let start = line.start();
        let mut row = Row { file: plain_number(line)?, not_statement: self.not_statement, ..Row::default() };
        if !self.files.contains_key(&row.file) {
            return Err(Problem::new(start..line.at, format!("no `.file` has the number {}", row.file)));
        }
        for field in [&mut row.line, &mut row.column] {
            if line.peek().is_some_and(|byte| byte.is_ascii_digit()) {
                *field = plain_number(line)?;
            }
        }
        while !line.at_end() {
            let option = line.name("an option such as `is_stmt`")?;
            match option.text {
                b"basic_block" => row.basic_block = true,
                b"prologue_end" => row.prologue_end = true,
                b"epilogue_begin" => row.epilogue_begin = true,
                b"is_stmt" => row.not_statement = program.constant_in(line, "`is_stmt`", 0..=1)? == 0,
                b"isa" => row.isa = plain_number(line)?,
                b"discriminator" => row.discriminator = plain_number(line)?,
                _ => return Err(option.unknown("`.loc` option", [])),
            }
        }
        self.place_pending(program.sections.here());
        (self.pending, self.not_statement) = (Some(row), row.not_statement);
        Ok(())
    }
}

/// The operands of `.loc` have no commas between them, so they cannot be expressions.
fn plain_number(line: &mut Cursor) -> Result<u32> {
    let before = line.clone();
    let number = integer(line.word().text).and_then(|number| u32::try_from(number).ok());
    number.ok_or_else(|| before.expected("a number of up to 32 bits"))
}
