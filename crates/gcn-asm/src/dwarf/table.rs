//! The line table that comes of `.file` and `.loc`, or of `-g`.

use super::lines::{Lines, Row};
use super::output::{Output, address};
use super::{names, unit};
use crate::block::Closed;
use crate::options::Options;
use crate::point::Point;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::Sections;
use gimli::write::{self, DwarfUnit, FileId, FileInfo, LineProgram, LineString, LineStringTable};
use gimli::{Encoding, Format, LineEncoding};
use std::collections::BTreeMap;

const LINE_ENCODING: LineEncoding = LineEncoding {
    minimum_instruction_length: 4,
    maximum_operations_per_instruction: 1,
    default_is_stmt: true,
    line_base: -5,
    line_range: 14,
};

pub(super) fn write(
    mut lines: Lines,
    program: &Program,
    blocks: &[Closed],
    reader: &mut Reader,
    options: &Options,
    out: &mut write::Sections<Output>,
) -> write::Result<()> {
    let describes_itself = lines.files.is_empty();
    if describes_itself && lines.instructions.is_empty() {
        return Ok(());
    }
    let version = if options.dwarf5 || lines.needs_dwarf5() { 5 } else { 4 };
    let encoding = Encoding { format: Format::Dwarf32, version, address_size: 8 };
    let mut dwarf = DwarfUnit::new(encoding);
    if describes_itself {
        unit::number_own_files(&mut lines, reader.input.files(), options, encoding);
    }
    for file in lines.files.values_mut() {
        (file.folder, file.name) = (options.mapped_path(&file.folder), options.mapped_path(&file.name));
    }
    let Some((mut table, files)) = file_table(&lines, options, encoding, reader, &mut dwarf.line_strings) else {
        return Ok(());
    };
    let spans = add_rows(&mut lines.rows, &program.sections, &mut table, &files);
    if describes_itself {
        dwarf.unit.line_program = table;
        unit::describe_source(program, reader.input.files(), options, &mut dwarf, &spans);
        names::describe_blocks(blocks, &program.sections, &mut dwarf.unit);
        return dwarf.write(out);
    }
    table.write(&mut out.debug_line, encoding, &mut dwarf.line_strings, &mut dwarf.strings)?;
    dwarf.line_strings.write(&mut out.debug_line_str)
}

/// A program without rows, and its files by their numbers in the source. `None` after reporting an error.
fn file_table(
    lines: &Lines,
    options: &Options,
    encoding: Encoding,
    reader: &mut Reader,
    strings: &mut LineStringTable,
) -> Option<(LineProgram, BTreeMap<u32, FileId>)> {
    let files = &lines.files;
    let first = u32::from(!files.contains_key(&0));
    if let Some((missing, _)) = (first..).zip(files.keys()).find(|(expected, number)| expected != *number) {
        reader.report_unplaced(Problem::whole(format!("no `.file` has the number {missing}, but a later one is used")));
        return None;
    }
    let has_source = files.values().any(|file| file.source.is_some());
    let mut string = |text: &[u8]| LineString::new(text, encoding, strings);
    let root = files.values().next()?;
    let base = match files.get(&0) {
        Some(root) => &root.folder,
        // Before DWARF 5, folder 0 is the one in the compiler's `.debug_info`, which need not be ours.
        None if encoding.version < 5 => &[][..],
        None => &options.mapped_path(options.compilation_folder.as_bytes()),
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
    rows: &mut [(Point, Row)],
    sections: &Sections,
    program: &mut LineProgram,
    files: &BTreeMap<u32, FileId>,
) -> Vec<(gcn_object::SectionId, u64)> {
    let mut order = foldhash::HashMap::default();
    for (index, (point, _)) in rows.iter().enumerate() {
        order.entry(point.section).or_insert(index);
    }
    rows.sort_by_key(|&(point, _)| (order[&point.section], sections.offset(point)));
    let mut spans = Vec::new();
    for sequence in rows.chunk_by(|a, b| a.0.section == b.0.section) {
        let section = sequence[0].0.section;
        let start = sections.offset(sequence[0].0);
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

/// The same path after a `./` or `.//` for each binary digit of `spelling`.
fn respelled(path: &[u8], spelling: u32) -> Vec<u8> {
    let steps = format!("{spelling:b}").replace('0', "./").replace('1', ".//");
    let (root, rest) = path.split_at(usize::from(path.starts_with(b"/")));
    [root, steps.as_bytes(), rest].concat()
}
