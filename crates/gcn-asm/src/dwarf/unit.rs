//! The compilation unit with which `-g` describes hand-written source.

use super::lines::{Lines, Row, SourceFile};
use super::output::{address, address_of, text};
use crate::input::Files;
use crate::options::Options;
use crate::place::Position;
use crate::program::Program;
use crate::symbols::Meaning;
use foldhash::HashMap;
use gcn_object::SectionId;
use gimli::Encoding;
use gimli::write::{AttributeValue, DwarfUnit, Range, RangeList};

/// Makes the files and rows that `.file` and `.loc` would have.
pub(super) fn number_own_files(lines: &mut Lines, files: &Files, options: &Options, encoding: Encoding) {
    let first = u32::from(encoding.version < 5);
    let mut numbers = HashMap::default();
    let mut number_of = |name| {
        let next = first + numbers.len() as u32;
        *numbers.entry(name).or_insert_with(|| {
            let folder = if next == 0 { options.compilation_folder.clone().into_bytes() } else { Vec::new() };
            let name = if str::is_empty(name) { "<source>".into() } else { name.replace('\0', "") };
            lines.files.insert(next, SourceFile { folder, name: name.into_bytes(), ..SourceFile::default() });
            next
        })
    };
    number_of(files.line(Position::default()).0);
    for &(point, position) in &lines.instructions {
        let (name, line) = files.line(position);
        lines.rows.push((point, Row { file: number_of(name), line, ..Row::default() }));
    }
}

/// `code` is the sections that have instructions, with their sizes.
pub(super) fn describe_source(
    program: &Program,
    files: &Files,
    options: &Options,
    dwarf: &mut DwarfUnit,
    code: &[(SectionId, u64)],
) {
    let extent = match *code {
        [(section, size)] => vec![
            (gimli::DW_AT_low_pc, AttributeValue::Address(address(section, 0))),
            (gimli::DW_AT_high_pc, AttributeValue::Udata(size)),
        ],
        _ => {
            let range = |&(section, length)| Range::StartLength { begin: address(section, 0), length };
            let list = dwarf.unit.ranges.add(RangeList(code.iter().map(range).collect()));
            vec![(gimli::DW_AT_ranges, AttributeValue::RangeListRef(list))]
        }
    };
    let identity = [
        (gimli::DW_AT_name, text(&options.mapped_path(files.line(Position::default()).0.as_bytes()))),
        (gimli::DW_AT_comp_dir, text(&options.mapped_path(options.compilation_folder.as_bytes()))),
        (gimli::DW_AT_producer, text(concat!("gcn-as ", env!("CARGO_PKG_VERSION")).as_bytes())),
        (gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_Mips_Assembler)),
    ];
    let root = dwarf.unit.root();
    for (name, value) in extent.into_iter().chain(identity) {
        dwarf.unit.get_mut(root).set(name, value);
    }
    let code: foldhash::HashSet<_> = code.iter().map(|&(section, _)| section).collect();
    for entry in program.symbols.ids().map(|id| &program.symbols[id]) {
        if let Meaning::Label(point) = entry.meaning
            && !entry.is_temporary()
            && code.contains(&point.section)
        {
            let label = dwarf.unit.add(root, gimli::DW_TAG_label);
            let label = dwarf.unit.get_mut(label);
            label.set(gimli::DW_AT_name, text(entry.name));
            label.set(gimli::DW_AT_low_pc, AttributeValue::Address(address_of(&program.sections, point)));
        }
    }
}
