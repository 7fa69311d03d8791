//! `.file` and `.loc`, and the line table that comes of them or of `-g`.

use super::{Output, address};
use crate::Result;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::directives::whole;
use crate::expression::integer;
use crate::input::Position;
use crate::sections::Point;
use gcn_isa::Problem;
use gimli::LineEncoding;
use gimli::write::{self, DwarfUnit, FileId, FileInfo, LineProgram, LineString, LineStringTable};
use std::collections::BTreeMap;

const LINE_ENCODING: LineEncoding = LineEncoding {
    minimum_instruction_length: 4,
    maximum_operations_per_instruction: 1,
    default_is_stmt: true,
    line_base: -5,
    line_range: 14,
};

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
}

impl Assembler<'_> {
    #[inline]
    pub fn describe_instruction(&mut self, point: Point) {
        self.debug.lines.place_pending(point);
        if self.options.debug {
            self.debug.lines.instructions.push((point, self.input.outermost_call()));
        }
    }

    /// `.file "NAME"`, or `.file NUMBER ["FOLDER"] "NAME" [md5 SUM] [source "TEXT"]`
    pub fn file(&mut self, line: &mut Cursor) -> Result {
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
        if *self.debug.lines.files.entry(number).or_insert_with(|| file.clone()) != file {
            return Err(Problem::new(whole(line), format!("file number {number} is already another file's")));
        }
        Ok(())
    }

    /// `.loc FILE [LINE [COLUMN]] [OPTION ...]`
    pub fn loc(&mut self, line: &mut Cursor) -> Result {
        let start = line.start();
        let mut row =
            Row { file: plain_number(line)?, not_statement: self.debug.lines.not_statement, ..Row::default() };
        if !self.debug.lines.files.contains_key(&row.file) {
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
                b"is_stmt" => row.not_statement = self.program.constant_in(line, "`is_stmt`", 0..=1)? == 0,
                b"isa" => row.isa = plain_number(line)?,
                b"discriminator" => row.discriminator = plain_number(line)?,
                _ => return Err(option.unknown("`.loc` option", [])),
            }
        }
        let lines = &mut self.debug.lines;
        lines.place_pending(self.program.sections.here());
        (lines.pending, lines.not_statement) = (Some(row), row.not_statement);
        Ok(())
    }

    pub(super) fn write_lines(&mut self, sections: &mut write::Sections<Output>) -> write::Result<()> {
        let describes_itself = self.debug.lines.files.is_empty();
        if describes_itself && self.debug.lines.instructions.is_empty() {
            return Ok(());
        }
        let mut dwarf = DwarfUnit::new(self.encoding());
        if describes_itself {
            self.number_own_files();
        }
        let Some((mut program, files)) = self.file_table(&mut dwarf.line_strings) else { return Ok(()) };
        let spans = self.add_rows(&mut program, &files);
        if describes_itself {
            dwarf.unit.line_program = program;
            self.describe_source(&mut dwarf, &spans);
            return dwarf.write(sections);
        }
        program.write(&mut sections.debug_line, self.encoding(), &mut dwarf.line_strings, &mut dwarf.strings)?;
        dwarf.line_strings.write(&mut sections.debug_line_str)
    }

    /// A program without rows, and its files by their numbers in the source. `None` after reporting an error.
    fn file_table(&mut self, strings: &mut LineStringTable) -> Option<(LineProgram, BTreeMap<u32, FileId>)> {
        let (encoding, files) = (self.encoding(), &self.debug.lines.files);
        let first = u32::from(!files.contains_key(&0));
        if let Some((missing, _)) = (first..).zip(files.keys()).find(|(expected, number)| expected != *number) {
            self.report_unplaced(Problem::new(
                0..0,
                format!("no `.file` has the number {missing}, but a later one is used"),
            ));
            return None;
        }
        let has_source = files.values().any(|file| file.source.is_some());
        let mut string = |text: &[u8]| LineString::new(text, encoding, strings);
        let root = files.values().next()?;
        let base = match files.get(&0) {
            Some(root) => &root.folder,
            // Before DWARF 5, folder 0 is the one in the compiler's `.debug_info`, which need not be ours.
            None if encoding.version < 5 => &[][..],
            None => self.options.compilation_folder.as_bytes(),
        };
        let mut program = LineProgram::new(encoding, LINE_ENCODING, string(base), None, string(&root.name), None);
        program.file_has_md5 = files.values().all(|file| file.md5.is_some());
        program.file_has_source = has_source;
        let mut ids = BTreeMap::new();
        for (&number, file) in files {
            let split = memchr::memrchr(b'/', &file.name).filter(|&at| at + 1 < file.name.len());
            let (folder, mut name) = match split {
                Some(at) if file.folder.is_empty() && number != 0 => {
                    (&file.name[..at.max(1)], file.name[at + 1..].to_vec())
                }
                _ => (&file.folder[..], file.name.clone()),
            };
            let folder =
                if folder.is_empty() { program.default_directory() } else { program.add_directory(string(folder)) };
            let source = has_source.then(|| string(file.source.as_deref().unwrap_or_default()));
            let info = FileInfo { md5: file.md5.unwrap_or_default(), source, ..FileInfo::default() };
            // gimli would merge a file that is named twice, and so renumber the files that `.debug_info` refers to.
            let wanted = number as usize + usize::from(encoding.version >= 5);
            let mut id = program.add_file(string(&name), folder, Some(info.clone()));
            let mut spelling = 0;
            while program.files().count() < wanted {
                name = respelled(&name, std::mem::replace(&mut spelling, number));
                id = program.add_file(string(&name), folder, Some(info.clone()));
            }
            ids.insert(number, id);
        }
        Some((program, ids))
    }

    /// Makes one sequence for each section, and returns the sections with their sizes.
    fn add_rows(
        &mut self,
        program: &mut LineProgram,
        files: &BTreeMap<u32, FileId>,
    ) -> Vec<(gcn_object::SectionId, u64)> {
        let (sections, rows) = (&self.program.sections, &mut self.debug.lines.rows);
        let mut order = foldhash::HashMap::default();
        for (index, (point, _)) in rows.iter().enumerate() {
            order.entry(point.section).or_insert(index);
        }
        rows.sort_by_key(|&(point, _)| (order[&point.section], sections.offset(point)));
        let mut spans = Vec::new();
        for sequence in rows.chunk_by(|a, b| a.0.section == b.0.section) {
            let (section, start) = (sequence[0].0.section, sections.offset(sequence[0].0));
            program.begin_sequence(Some(address(section, start)));
            for &(point, row) in sequence {
                *program.row() = write::LineRow {
                    address_offset: sections.offset(point) - start,
                    op_index: 0,
                    file: files[&row.file],
                    line: row.line.into(),
                    column: row.column.into(),
                    discriminator: row.discriminator.into(),
                    is_statement: !row.not_statement,
                    basic_block: row.basic_block,
                    prologue_end: row.prologue_end,
                    epilogue_begin: row.epilogue_begin,
                    isa: row.isa.into(),
                };
                program.generate_row();
            }
            let size = sections[section].size();
            program.end_sequence(size - start);
            spans.push((section, size));
        }
        spans
    }
}

/// The same path after a `./` or `.//` for each binary digit of `spelling`.
fn respelled(path: &[u8], spelling: u32) -> Vec<u8> {
    let steps = format!("{spelling:b}").replace('0', "./").replace('1', ".//");
    let (root, rest) = path.split_at(usize::from(path.starts_with(b"/")));
    [root, steps.as_bytes(), rest].concat()
}

/// The operands of `.loc` have no commas between them, so they cannot be expressions.
fn plain_number(line: &mut Cursor) -> Result<u32> {
    let before = line.clone();
    let number = integer(line.word().text).and_then(|number| u32::try_from(number).ok());
    number.ok_or_else(|| before.expected("a number of up to 32 bits"))
}
