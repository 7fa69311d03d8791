//! The distances in code that the source gives as numbers, or has used. An edit that changes one is refused.

use super::ends::{End, may_read_pc};
use super::loose::{Routine, counts_from_itself, function_starts, labelled_term, written_term};
use super::sums::{NEARBY, Sums};
use super::words::written_as_data;
use crate::anchors::{Anchors, address};
use crate::formula::{Stage, Term};
use crate::instruction::Record;
use crate::kernels::Launches;
use crate::place::Place;
use crate::point::Point;
use crate::problem::Problem;
use crate::program::Program;
use crate::purpose::Purpose;
use crate::reader::Reader;
use crate::sections::{Field, Fixup, Sections};
use crate::symbols::Meaning;
use foldhash::{HashMap, HashSet};
use gcn_flow::{Address, PRELOAD_PROLOGUE, Part, PcUse, Placed, pc_use};
use gcn_isa::{Decoder, ExprId, Flow};
use gcn_object::SectionFlags;
use std::collections::BTreeMap;
use std::ops::Range;

const USE_LABELS: &str = "write the distance with labels, or write that instruction in the source";
const USE_TEXT: &str = "an instruction that is written as data here or nearby has the distance as a number; write it as text, with a label";
const USE_OWN_READ: &str = "give each sum an `s_getpc_b64` of its own, or write that instruction in the source";
const USE_BRANCHES: &str =
    "the code may jump to this address plus an offset; make it a table of `s_branch`, or write the waits in the source";

struct Distance {
    ends: [End; 2],
    /// An addend that may measure the distance by labels, and so follow it.
    addend: Option<ExprId>,
    /// The distance less the addend.
    value: i64,
    place: Place,
    hint: &'static str,
}

#[derive(Default)]
pub(crate) struct Distances {
    all: Vec<Distance>,
    rigid: Vec<[End; 2]>,
}

fn measure(program: &mut Program, [from, to]: [End; 2], addend: Option<ExprId>) -> i64 {
    let addend =
        addend.and_then(|formula| program.evaluate(formula, Stage::LaidOut).ok()).map_or(0, |term| term.constant);
    (to.address(&program.sections).offset.wrapping_sub(from.address(&program.sections).offset) as i64)
        .wrapping_sub(addend)
}

fn span(ends: [End; 2], sections: &Sections) -> Range<Address> {
    let [a, b] = ends.map(|end| end.address(sections));
    Address { offset: a.min(b).offset.saturating_sub(1), ..a }..a.max(b).plus(1)
}

/// The stretches whose growth would change a distance. Labels in its addend may make up for some.
fn rigid_parts(program: &mut Program, ends: [End; 2], addend: Option<ExprId>) -> Vec<[End; 2]> {
    let section = ends[0].point().section;
    let mut marks = addend.map_or(Vec::new(), |formula| End::of_labels_in(program, formula));
    marks.retain(|label| label.point().section == section);
    // One alone is what a relocation leads to.
    if marks.len() < 2 {
        return vec![ends];
    }
    marks.extend(ends);
    marks.sort_by_key(|mark| (mark.address(&program.sections), mark.bytes_before()));
    let mut parts = marks.array_windows().copied().collect::<Vec<[End; 2]>>();
    // Subsections put the bytes in another order than a trial goes by.
    if !marks.is_sorted_by_key(|mark| mark.bytes_before()) {
        return parts;
    }
    let Some(Ok(nop)) = program.target.for_instructions().map(super::nop) else { return parts };
    let real = std::mem::take(&mut program.sections[section].insertions);
    program.forget_results();
    let before = measure(program, ends, addend);
    parts.retain(|&[start, _]| {
        let trial = &mut program.sections[section].insertions;
        *trial = Default::default();
        let point = Point { bytes: start.bytes_before(), ..start.point() };
        trial.add(point, None, nop, Purpose::default());
        trial.place();
        program.forget_results();
        measure(program, ends, addend) != before
    });
    program.sections[section].insertions = real;
    program.forget_results();
    parts
}

/// With the start of each section and the end of each gap.
fn labels_in_code(program: &Program) -> Vec<(Address, Point)> {
    let mut labels = Vec::new();
    for section in program.sections.ids().filter(|&id| program.sections[id].is_code()) {
        let gap_ends = program.sections[section].gaps.iter().map(|gap| Point { gaps: gap.point.gaps + 1, ..gap.point });
        for point in gap_ends.chain([Point::start(section)]) {
            labels.push((End::Label(point).address(&program.sections), point));
        }
    }
    for id in program.symbols.ids() {
        if let Meaning::Label(point) = program.symbols[id].meaning
            && program.sections[point.section].is_code()
            && !program.symbols[id].is_in_operand
        {
            labels.push((End::Label(point).address(&program.sections), point));
        }
    }
    labels.sort();
    labels
}

/// The known lines that data may follow, by address. Only some lines of data have records of their own.
fn places_of_data(program: &Program, anchors: &Anchors) -> Vec<(Address, Place)> {
    let mut places = Vec::new();
    for id in program.symbols.ids() {
        if let Some(label) = End::of_label(program, id) {
            places.extend(program.symbols[id].place.map(|place| (label.address(&program.sections), place)));
        }
    }
    places.extend(anchors.records().iter().chain(anchors.data()).map(|it| (address(&program.sections, it), it.place)));
    places.sort_by_key(|it| it.0);
    places
}

struct Finder<'f, 'a> {
    program: &'f mut Program<'a>,
    anchors: &'f Anchors,
    fixups: HashMap<Point, Fixup>,
    /// The places of those that [`Sums`] raises.
    literals: HashSet<Point>,
    /// Those in code, by address.
    labels: Vec<(Address, Point)>,
    /// For the distances that are found next.
    hint: &'static str,
    found: Distances,
}

impl Distances {
    /// `code` is the program as it stands, before any edit.
    pub fn find(
        program: &mut Program,
        anchors: &Anchors,
        launches: &Launches,
        code: &gcn_flow::Program,
        sums: &Sums,
    ) -> Distances {
        let in_code = |fixup: &&Fixup| program.sections[fixup.point.section].is_code();
        let fixups =
            program.sections.fixups().iter().filter(in_code).map(|fixup| (fixup.point, fixup.clone())).collect();
        let literals = sums.literals.iter().filter(|it| it.can_follow).map(|it| it.instruction.plus(4)).collect();
        let labels = labels_in_code(program);
        let mut finder =
            Finder { program, anchors, fixups, literals, labels, hint: USE_LABELS, found: Distances::default() };
        for pin in finder.program.sections.pins().to_vec() {
            finder.add(
                [End::Label(pin.from), if pin.ends_in_operand { End::Byte(pin.to) } else { End::Label(pin.to) }],
                None,
                pin.place,
            );
        }
        for literal in sums.literals.iter().filter(|it| !it.can_follow) {
            finder.add([End::Byte(literal.start), literal.base], literal.addend, literal.place);
        }
        let Some(decoder) = code.target.map(Decoder::new) else { return finder.found };
        for record in anchors.records() {
            if may_read_pc(&finder.program.sections, record) {
                finder.look_at(*record, decoder, code);
            }
        }
        finder.hint = USE_TEXT;
        finder.instructions_in_data(decoder, code);
        finder.hint = USE_LABELS;
        for kernel in &code.kernels {
            if let Some(entry) = kernel.entry
                && kernel.launch.has_preload_prologue()
                && let Some(launch) = launches.at(&finder.program.sections, kernel.place)
            {
                finder.add_span(
                    entry,
                    entry.plus(PRELOAD_PROLOGUE),
                    launch.place_of(".amdhsa_user_sgpr_kernarg_preload_length"),
                );
            }
        }
        finder.absolute_addresses();
        finder.relocated_fields();
        let routines = Routine::find_all(finder.program, anchors, code);
        finder.hint = USE_OWN_READ;
        for routine in &routines {
            finder.loose_literals(routine);
        }
        finder.hint = USE_BRANCHES;
        finder.tables(&routines);
        finder.found
    }

    /// The ends of each stretch of code whose length one of them counts on.
    pub(super) fn ends(&self) -> &[[End; 2]] {
        &self.rigid
    }

    /// The code that each one spans. A place strictly within it must not grow.
    pub fn spans(&self, sections: &Sections) -> Vec<Range<Address>> {
        self.all.iter().map(|distance| span(distance.ends, sections)).collect()
    }

    /// As [`Distances::spans`], without the parts that labels in an addend measure.
    pub fn rigid_spans(&self, sections: &Sections) -> Vec<Range<Address>> {
        self.rigid.iter().map(|&ends| span(ends, sections)).collect()
    }

    pub fn verify(&self, program: &mut Program, anchors: &Anchors, reader: &mut Reader) {
        let mut reported = HashSet::default();
        for &Distance { ends, addend, value, place, hint } in &self.all {
            if measure(program, ends, addend) == value || !reported.insert(place.position) {
                continue;
            }
            let (sections, [from, to]) = (&program.sections, ends.map(End::point));
            let insertions = &sections[from.section].insertions;
            let within =
                insertions.within(from.bytes.min(to.bytes)..u64::MAX).next().or(insertions.within(0..u64::MAX).next());
            let text =
                within.map_or("an instruction".to_owned(), |(_, insertion)| format!("`{}`", insertion.instruction));
            let at = within
                .map(|(id, _)| Address { section: from.section, offset: sections.inserted_offset(from.section, id) });
            let cause = at.and_then(|at| anchors.near(sections, at)).map(|record| record.place);
            let problem =
                Problem::whole(format!("this counts on a distance in the code, which inserting {text} would change"));
            let problem = problem.with_hint(hint);
            reader.report_at(place, problem.with_note(cause, "it is needed in front of this"));
        }
    }
}

impl Finder<'_, '_> {
    fn add(&mut self, ends: [End; 2], addend: Option<ExprId>, place: Place) {
        let value = measure(self.program, ends, addend);
        self.found.rigid.extend(rigid_parts(self.program, ends, addend));
        self.found.all.push(Distance { ends, addend, value, place, hint: self.hint });
    }

    /// The point of a label at an address, reckoned from the nearest instruction, or from a label in the data after it.
    fn point(&self, at: Address) -> Option<Point> {
        let sections = &self.program.sections;
        let next = || self.anchors.records().get(self.anchors.count_before(sections, at)).copied();
        let record = self.anchors.near(sections, at).or_else(next).filter(|it| it.point.section == at.section)?;
        let label = self.labels[..self.labels.partition_point(|it| it.0 <= at)].last();
        let start = address(sections, &record);
        if let Some(&(from, label)) = label.filter(|it| it.0 > start || start > at) {
            return Some(label.plus((at.offset - from.offset).min(u32::MAX.into())));
        }
        Some(record.point.plus(at.offset.saturating_sub(address(sections, &record).offset).min(u32::MAX.into())))
    }

    fn add_span(&mut self, from: Address, to: Address, place: Place) {
        if let (Some(from), Some(to)) = (self.point(from), self.point(to)) {
            self.add([End::Label(from), End::Label(to)], None, place);
        }
    }

    /// From the end of an instruction to an offset that it gives as a number.
    fn add_jump(&mut self, record: Record, target: i64) {
        if let Some(to) = self.point(Address { section: record.point.section, offset: target.max(0) as u64 }) {
            self.add([End::Byte(record.point), End::Label(to)], None, record.place);
        }
    }

    /// From an instruction to the place that `fixup`, a number that labels may have measured, leads to.
    fn add_measured(&mut self, record: Record, target: i64, fixup: &Fixup) {
        let target = Address { section: record.point.section, offset: target.max(0) as u64 };
        let is_number = self.program.evaluate(fixup.value, Stage::LaidOut).is_ok_and(|it| it.to_constant().is_ok());
        if is_number && let Some(to) = self.point(target) {
            self.add([End::Byte(record.point), End::Label(to)], Some(fixup.value), fixup.place);
        }
    }

    /// From a label in code to the place `offset` bytes behind it.
    fn add_offset(&mut self, term: Term, offset: i64, place: Place) {
        let Some(label) = term.plus.and_then(|label| End::of_label(self.program, label)) else { return };
        let from = label.address(&self.program.sections);
        let to = Address { offset: from.offset.saturating_add_signed(offset), ..from };
        let is_in_code = self.program.sections[from.section].is_code();
        if offset != 0
            && is_in_code
            && !term.specifier.is_some_and(|it| it.uses_got())
            && let Some(to) = self.point(to)
        {
            self.add([label, End::Label(to)], None, place);
        }
    }

    /// What the value of a literal counts from, if that is a place in its section.
    fn base(&self, fixup: &Fixup, term: Term) -> Option<End> {
        if counts_from_itself(self.program, fixup, term) {
            return Some(End::Byte(fixup.point));
        }
        End::of_label(self.program, term.minus?).filter(|it| it.point().section == fixup.point.section)
    }

    /// The part of an addend that does not make up for the way from `pc` is an offset from the label.
    fn add_offset_in_sum(&mut self, fixup: &Fixup, pc: Address, bias: i64) {
        let Some(term) = labelled_term(self.program, fixup) else { return };
        let Some(base) = self.base(fixup, term) else { return };
        let way = base.address(&self.program.sections).offset.wrapping_sub(pc.offset) as i64;
        self.add_offset(term, term.constant.wrapping_add(bias).wrapping_sub(way), fixup.place);
    }

    /// Such as `.quad label + 4`.
    fn absolute_addresses(&mut self) {
        for fixup in self.program.sections.fixups().to_vec() {
            let is_absolute = match fixup.field {
                Field::Data(_) | Field::Literal(_) => true,
                Field::Relocation(kind, _) => !kind.is_pc_relative() && !kind.uses_got(),
                Field::Branch => false,
            };
            if is_absolute
                && self.program.sections[fixup.point.section].flags.contains(SectionFlags::ALLOC)
                && let Some(term) = written_term(self.program, &fixup)
                && term.minus.is_none()
                && !counts_from_itself(self.program, &fixup, term)
            {
                self.add_offset(term, term.constant, fixup.place);
            }
        }
    }

    /// The field of a `.reloc` keeps its distance from the label or the `.` that it is given by.
    fn relocated_fields(&mut self) {
        for fixup in self.program.sections.fixups().to_vec() {
            if let Field::Relocation(kind, at) = fixup.field
                && kind.width().is_some_and(|width| width > 0)
                && let Ok(term) = self.program.evaluate(at, Stage::LaidOut)
                && let Some((section, offset)) = self.program.address_of(term)
                && self.program.sections[section].is_code()
                && let Some(label) = term.plus.and_then(|label| End::of_label(self.program, label))
                && let Some(field) = self.point(Address { section, offset: offset.max(0) as u64 })
            {
                self.add([label, End::Byte(field)], Some(at), fixup.place);
            }
        }
    }

    /// The branches and the reads of the program counter among the data in code.
    fn instructions_in_data(&mut self, decoder: Decoder, code: &gcn_flow::Program) {
        let mut label_places = None;
        for (at, placed) in written_as_data(&self.program.sections, self.anchors, code) {
            let reads_pc = pc_use(decoder, code.object.section(at.section).bytes(), &placed).is_some();
            if !reads_pc && placed.branch_target().is_none() {
                continue;
            }
            // What the assembler has inserted is no data.
            let sections = &self.program.sections;
            if self.anchors.opening_at(sections, at).is_some_and(|it| it.inserted.is_some()) {
                continue;
            }
            let Some(point) = self.point(at) else { continue };
            let places = label_places.get_or_insert_with(|| places_of_data(self.program, self.anchors));
            let nearest = places[..places.partition_point(|it| it.0 <= at)].last().or(places.first());
            let place = nearest.map(|it| it.1).unwrap_or_default();
            let formula = self.fixups.get(&point).map(|fixup| fixup.value);
            if !reads_pc && formula.is_some_and(|it| !End::of_labels_in(self.program, it).is_empty()) {
                // Labels measure it, from a `.` that would stay in front of an insertion.
                self.add([End::Label(point), End::Byte(point)], None, place);
            } else {
                self.look_at(Record { point, size: 0, place }, decoder, code);
            }
        }
    }

    /// A literal outside the plain sums keeps its distance to each read of the program counter that it may belong to.
    fn loose_literals(&mut self, routine: &Routine) {
        let lines = &routine.lines;
        let has_open = !routine.open_readers.is_empty();
        let mut readers = if has_open { routine.open_readers.clone() } else { routine.readers.clone() };
        if readers.is_empty() {
            // A call leaves the program counter in registers too.
            readers.extend(
                (0..lines.len()).filter(|&it| matches!(lines[it].placed.flow(), Flow::Call(_) | Flow::IndirectCall)),
            );
        }
        let (Some(&first), Some(&last)) = (readers.first(), readers.last()) else { return };
        let pc = |reader: usize| lines[reader].at.plus(lines[reader].placed.size as i64);
        let pcs: HashSet<Address> = routine.readers.iter().map(|&it| pc(it)).collect();
        let mut undecided = None;
        for (index, line) in lines.iter().enumerate() {
            let Some(fixup) = &line.fixup else { continue };
            let nearest = readers[readers.partition_point(|&it| it < index).saturating_sub(1)];
            let Some(term) = labelled_term(self.program, fixup) else {
                if has_open {
                    self.loose_number(lines[nearest].record, pc(nearest), fixup);
                }
                continue;
            };
            let Some(base) = self.base(fixup, term) else { continue };
            if term.minus.is_some() && !has_open {
                continue;
            }
            if matches!(base, End::Label(_)) && pcs.contains(&base.address(&self.program.sections)) {
                self.add_offset(term, term.constant, fixup.place);
                continue;
            }
            let addend = term.minus.is_none().then_some(fixup.value);
            self.add([End::Byte(lines[nearest].record.point), base], addend, fixup.place);
            undecided = Some(fixup.place);
            if !line.adds_carry() {
                self.add_offset_in_sum(fixup, pc(first), 0);
                self.add_offset_in_sum(fixup, pc(last), 0);
            }
        }
        if let Some(place) = undecided {
            for pair in readers.windows(2) {
                self.add([pair[0], pair[1]].map(|it| End::Byte(lines[it].record.point)), None, place);
            }
        }
        if let Some(end) = lines.last().filter(|_| routine.adds_number_to_pc()) {
            for &reader in &readers {
                let Record { point, place, .. } = lines[reader].record;
                self.add([End::Byte(point), End::Byte(end.record.point)], None, place);
            }
        }
    }

    /// A number that labels have measured, such as `(to - from) & 0xffffffff`, must lead to the same place.
    fn loose_number(&mut self, reader: Record, pc: Address, fixup: &Fixup) {
        let number = self.program.evaluate(fixup.value, Stage::LaidOut).and_then(Term::to_constant);
        let is_measured = written_term(self.program, fixup).is_none();
        // The high word of a distance is 0 or -1.
        if is_measured
            && let Ok(number) = number
            && !matches!(number as i32, 0 | -1)
        {
            self.add_measured(reader, pc.offset as i64 + i64::from(number as i32), fixup);
        }
    }

    /// The places that a branch, an instruction or loaded data names.
    fn named_places(&mut self, routines: &[Routine]) -> HashSet<Address> {
        let mut named = HashSet::default();
        for line in routines.iter().flat_map(|it| &it.lines) {
            named.extend(line.placed.branch_target().map(|target| Address { offset: target as u64, ..line.at }));
        }
        for fixup in self.program.sections.fixups().to_vec() {
            if self.program.sections[fixup.point.section].flags.contains(SectionFlags::ALLOC)
                && let Some(label) = labelled_term(self.program, &fixup).and_then(|term| term.plus)
                && let Some(label) = End::of_label(self.program, label)
            {
                named.insert(label.address(&self.program.sections));
            }
        }
        named
    }

    /// The entries of a table that code jumps into keep their distances from its start.
    fn tables(&mut self, routines: &[Routine]) {
        let starts = function_starts(self.program);
        let mut tables = BTreeMap::new();
        for routine in routines {
            let subtracts = routine.subtracts_addresses();
            for table in routine.tables(&starts) {
                tables.insert(table.target, table.place);
                if subtracts {
                    self.add_span(routine.lines[0].at, table.target, table.place);
                }
            }
        }
        if tables.is_empty() {
            return;
        }
        let named = self.named_places(routines);
        for (position, routine) in routines.iter().enumerate() {
            let lines = &routine.lines;
            let mut limit = lines.len();
            for (&table, &place) in tables.range(lines[0].at..=lines[limit - 1].at).rev() {
                let first = routine.position(table.offset);
                // Otherwise it is a table of data.
                if lines[first].at == table {
                    for entry in routine.entries(first, limit, &named) {
                        self.add([first, entry].map(|it| End::Label(lines[it].record.point)), None, place);
                    }
                    limit = first + 1;
                    if starts.contains(&table) {
                        self.function_entries(&routines[position..], &named, place);
                    }
                }
            }
        }
    }

    /// A table of functions goes on with those that nothing else leads to.
    fn function_entries(&mut self, routines: &[Routine], named: &HashSet<Address>, place: Place) {
        for [before, entry] in routines.array_windows().map(|pair| pair.each_ref().map(|it| &it.lines[0])) {
            if before.at.section != entry.at.section || named.contains(&entry.at) {
                break;
            }
            self.add([before, entry].map(|it| End::Label(it.record.point)), None, place);
        }
    }

    fn look_at(&mut self, record: Record, decoder: Decoder, program: &gcn_flow::Program) {
        let code = program.object.section(record.point.section).bytes();
        let placed = Placed::at(&decoder, code, address(&self.program.sections, &record).offset as usize);
        if let Some(target) = placed.branch_target() {
            return self.branch(record, target);
        }
        match pc_use(decoder, code, &placed) {
            Some(PcUse::Address(computed)) => {
                let mut is_number = true;
                for carrier in &computed.carriers {
                    let literal = Address::new(record.point.section, carrier.offset + 4);
                    let anchor = self.anchors.at(&self.program.sections, literal.plus(-4));
                    if let Some(fixup) = anchor.and_then(|it| self.fixups.get(&it.record.point.plus(4))).cloned() {
                        if carrier.part == Part::High {
                            continue;
                        }
                        is_number = false;
                        if record.size == 0 {
                            // No addend is raised in a sum that starts in data.
                            self.add_jump(record, computed.end as i64);
                        }
                        self.add_offset_in_sum(&fixup, Address::new(record.point.section, placed.end()), carrier.bias);
                        if !self.literals.contains(&fixup.point) {
                            self.add_measured(record, computed.target, &fixup);
                        }
                    } else if program.relocations_from(literal).first().is_some_and(|it| it.offset == literal.offset) {
                        // Data or `.reloc` gave it an addend, which does not follow.
                        is_number = false;
                        self.add_jump(record, literal.offset as i64);
                    }
                }
                if is_number {
                    self.add_jump(record, computed.target);
                }
            }
            Some(PcUse::Unknown) => self.unknown_address(record),
            _ => {}
        }
    }

    fn branch(&mut self, record: Record, target: i64) {
        let term =
            self.fixups.get(&record.point).and_then(|fixup| self.program.evaluate(fixup.value, Stage::LaidOut).ok());
        let Some((label, term)) = term.and_then(|term| Some((term.plus?, term))) else {
            return self.add_jump(record, target);
        };
        if let (Some(from), Some((section, offset))) = (self.program.point_of(label), self.program.address_of(term))
            && (term.constant != 0 || self.program.symbols[label].is_in_operand)
            && let Some(to) = self.point(Address { section, offset: offset.max(0) as u64 })
        {
            let from = if self.program.symbols[label].is_in_operand { End::Byte(from) } else { End::Label(from) };
            self.add([from, End::Label(to)], None, record.place);
        }
    }

    /// Without a label nearby, the code adds numbers to the program counter, and may mean any later instruction.
    fn unknown_address(&mut self, record: Record) {
        let sections = &self.program.sections;
        let records = &self.anchors.records()[self.anchors.count_before(sections, address(sections, &record))..];
        let is_same_section = |other: &&Record| other.point.section == record.point.section;
        let has_label = records.iter().take(NEARBY).any(|it| self.fixups.contains_key(&it.point.plus(4)));
        // An alignment ends the function at the latest.
        let same_run =
            records.partition_point(|other| is_same_section(&other) && other.point.gaps == record.point.gaps);
        if !has_label && let Some(last) = records[..same_run].last() {
            self.add([End::Byte(record.point), End::Byte(last.point)], None, record.place);
        }
    }
}
