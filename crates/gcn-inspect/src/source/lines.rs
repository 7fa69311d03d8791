//! The line table as `.file` and `.loc`, so that it follows an edit.

use super::names::{Names, quoted};
use crate::code_object::CodeObject;
use crate::code_object::dwarf::{Bytes, place_in_dwarf};
use crate::code_object::lines::{each_program, path_of};
use crate::text::hex_bytes;
use foldhash::{HashMap, HashSet};
use gcn_flow::Address;
use gcn_object::{DEFAULT_UNPACK_LIMIT, Section, SymbolKind};
use std::fmt::Write;

#[derive(Default)]
pub(super) struct Lines {
    /// The arguments of each `.file`.
    pub files: Vec<String>,
    /// The arguments of each `.loc`, by place.
    pub rows: Vec<(Address, String)>,
    /// The path of the first file.
    pub unit_name: String,
}

struct Row {
    place: Address,
    file: u64,
    is_statement: bool,
    /// The line, the column and the other options.
    rest: String,
}

#[derive(Default)]
struct Collector {
    lines: Lines,
    rows: Vec<Row>,
    ends: Vec<Address>,
    numbers: HashMap<String, u64>,
    programs: usize,
}

/// Whether the assembler makes this section from `.file` and `.loc`.
pub(super) fn is_generated(section: &Section) -> bool {
    matches!(&*section.name, b".debug_line" | b".debug_line_str")
}

impl Lines {
    /// `None` where there is no table, or where an object's other debug sections count on its layout.
    pub fn read(owner: &CodeObject, names: &Names) -> Option<Lines> {
        let mut collector = Collector::default();
        each_program(owner, DEFAULT_UNPACK_LIMIT, |dwarf, program| collector.add(owner, dwarf, program)).ok()?;
        let Collector { mut lines, mut rows, ends, programs, .. } = collector;
        if rows.is_empty() || !owner.is_linked() && (programs != 1 || is_referred_into(owner, names)) {
            return None;
        }
        // A function without lines must not take the last line of the one before it.
        let described: HashSet<_> = rows.iter().map(|row| row.place).collect();
        let functions: Vec<_> =
            owner.labels().iter().filter(|it| owner.symbol(it).kind == SymbolKind::FUNCTION).collect();
        for end in ends {
            let next = functions.get(functions.partition_point(|label| label.place < end)).map(|label| label.place);
            let bare = next.filter(|next| next.section == end.section && !described.contains(next));
            rows.extend(bare.map(|place| Row { place, file: rows[0].file, is_statement: true, rest: "0 0".into() }));
        }
        rows.sort_by_key(|row| row.place);
        let mut last = None;
        for Row { place, file, is_statement, rest } in rows {
            // The flag holds until it is given again, and the sections may be written in another order.
            let is_kept = last
                .replace((place.section, is_statement))
                .map_or(is_statement, |it| it == (place.section, is_statement));
            let flag = if is_kept { String::new() } else { format!(" is_stmt {}", u8::from(is_statement)) };
            lines.rows.push((place, format!("{file} {rest}{flag}")));
        }
        Some(lines)
    }
}

/// Whether anything but the start of the line table is named from outside it.
fn is_referred_into(owner: &CodeObject, names: &Names) -> bool {
    let object = &owner.object;
    let home = |id| owner.place_of(object.symbol(id)).filter(|it| is_generated(object.section(it.section)));
    let mut relocations = object.sections.iter().filter(|it| !is_generated(it)).flat_map(|it| &it.relocations);
    let is_start = |place: Address| place.offset == 0 && *object.section(place.section).name == *b".debug_line";
    relocations.any(|it| it.symbol.and_then(home).is_some_and(|place| !is_start(place.plus(it.addend))))
        || names.symbols().any(|(id, ..)| home(id).is_some())
        || object.sections.iter().any(|it| is_generated(it) && it.flags.contains(gcn_object::SectionFlags::COMPRESSED))
}

impl Collector {
    fn add<'d>(
        &mut self,
        owner: &CodeObject,
        dwarf: &gimli::Dwarf<Bytes<'d>>,
        program: gimli::IncompleteLineProgram<Bytes<'d>>,
    ) -> gimli::Result<()> {
        self.programs += 1;
        // An object's `.debug_info` names files by number. A linked file's units share one list.
        if !owner.is_linked() {
            self.number_as_they_are(dwarf, program.header())?;
        }
        let mut rows = program.rows();
        let mut numbers = HashMap::default();
        let mut is_dropped = None;
        while let Some((header, row)) = rows.next_row()? {
            let place = place_in_dwarf(owner, row.address()).filter(|it| owner.object.section(it.section).is_code());
            // The sequence of a function that the linker dropped starts at 0, and may be long enough to reach code.
            let is_in_dropped = *is_dropped.get_or_insert(place.is_none());
            if row.end_sequence() {
                is_dropped = None;
            }
            if is_in_dropped {
                continue;
            }
            let Some((place, entry)) = place.zip(row.file(header)) else { continue };
            if row.end_sequence() {
                self.ends.push(place);
                continue;
            }
            let file = match owner.is_linked() {
                true => *numbers
                    .entry(row.file_index())
                    .or_insert_with(|| self.number(path_of(dwarf, header, entry).unwrap_or_default())),
                false => row.file_index(),
            };
            let column = if let gimli::ColumnType::Column(column) = row.column() { column.get() } else { 0 };
            let mut rest = format!("{} {}", row.line().map_or(0, |line| line.get()) as u32, column as u32);
            let flags = [
                (row.basic_block(), " basic_block"),
                (row.prologue_end(), " prologue_end"),
                (row.epilogue_begin(), " epilogue_begin"),
            ];
            rest.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
            for (name, value) in
                [("isa", row.isa()), ("discriminator", row.discriminator())].into_iter().filter(|it| it.1 != 0)
            {
                let _ = write!(rest, " {name} {}", value as u32);
            }
            self.rows.push(Row { place, file, is_statement: row.is_stmt(), rest });
        }
        Ok(())
    }

    fn number(&mut self, path: String) -> u64 {
        let next = self.numbers.len() as u64 + 1;
        *self.numbers.entry(path).or_insert_with_key(|path| {
            self.lines.files.push(format!("{next} {}", quoted(path.as_bytes())));
            if next == 1 {
                self.lines.unit_name = path.clone();
            }
            next
        })
    }

    fn number_as_they_are<'d>(
        &mut self,
        dwarf: &gimli::Dwarf<Bytes<'d>>,
        header: &gimli::LineProgramHeader<Bytes<'d>>,
    ) -> gimli::Result<()> {
        let text = |value| dwarf.attr_line_string(value).map(|bytes| quoted(&bytes));
        let is_version_5 = header.version() >= 5;
        for (number, entry) in (u64::from(!is_version_5)..).zip(header.file_names()) {
            let mut words = vec![number.to_string()];
            let has_folder = is_version_5 || entry.directory_index() != 0;
            if has_folder && let Some(folder) = entry.directory(header) {
                words.push(text(folder)?);
            }
            words.push(text(entry.path_name())?);
            if header.file_has_md5() {
                words.push(format!("md5 0x{}", hex_bytes(entry.md5())));
            }
            if let Some(source) = entry.source() {
                words.push(format!("source {}", text(source)?));
            }
            self.lines.files.push(words.join(" "));
        }
        Ok(())
    }
}
