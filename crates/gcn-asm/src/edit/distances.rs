//! The distances in code that the source gives as numbers, or has used. An edit that changes one is refused.

use super::sums::{End, NEARBY, Sums, may_read_pc};
use crate::anchors::{Anchors, address};
use crate::formula::Stage;
use crate::instruction::Record;
use crate::kernels::Launches;
use crate::place::Place;
use crate::point::Point;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Fixup, Sections};
use foldhash::{HashMap, HashSet};
use gcn_flow::{Address, Part, PcUse, Placed, pc_use};
use gcn_isa::{Decoder, ExprId};
use std::ops::Range;

/// What firmware that preloads arguments skips at the start of a kernel.
const PRELOAD_PROLOGUE: u64 = 256;

struct Distance {
    ends: [End; 2],
    /// An addend that may measure the distance by labels, and so follow it.
    addend: Option<ExprId>,
    /// The distance less the addend.
    value: i64,
    place: Place,
}

#[derive(Default)]
pub(crate) struct Distances(Vec<Distance>);

fn measure(program: &mut Program, [from, to]: [End; 2], addend: Option<ExprId>) -> i64 {
    let addend =
        addend.and_then(|formula| program.evaluate(formula, Stage::LaidOut).ok()).map_or(0, |term| term.constant);
    (to.address(&program.sections).offset.wrapping_sub(from.address(&program.sections).offset) as i64)
        .wrapping_sub(addend)
}

struct Finder<'f, 'a> {
    program: &'f mut Program<'a>,
    anchors: &'f Anchors,
    fixups: HashMap<Point, Fixup>,
    /// The places of those in [`Sums`].
    literals: HashSet<Point>,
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
        let literals = sums.literals.iter().map(|it| it.instruction.plus(4)).collect();
        let mut finder = Finder { program, anchors, fixups, literals, found: Distances::default() };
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
        for (index, record) in anchors.records().iter().enumerate() {
            if may_read_pc(&finder.program.sections, record) {
                finder.look_at(index, decoder, code);
            }
        }
        for kernel in &code.kernels {
            if let (gcn_flow::Launch::Descriptor(descriptor), Some(entry)) = (&kernel.launch, kernel.entry)
                && descriptor.has_preload_prologue()
                && let Some(launch) = launches.at(&finder.program.sections, kernel.place)
            {
                finder.add_span(
                    entry,
                    entry.plus(PRELOAD_PROLOGUE as i64),
                    launch.place_of(".amdhsa_user_sgpr_kernarg_preload_length"),
                );
            }
        }
        finder.found
    }

    /// The code that each one spans. A place strictly within it must not grow.
    pub fn spans(&self, sections: &Sections) -> Vec<Range<Address>> {
        let span = |distance: &Distance| {
            let [a, b] = distance.ends.map(|end| end.address(sections));
            Address { offset: a.min(b).offset.saturating_sub(1), ..a }..a.max(b).plus(1)
        };
        self.0.iter().map(span).collect()
    }

    pub fn verify(&self, program: &mut Program, anchors: &Anchors, reader: &mut Reader) {
        for &Distance { ends, addend, value, place } in &self.0 {
            if measure(program, ends, addend) == value {
                continue;
            }
            let (sections, [from, to]) = (&program.sections, ends.map(End::point));
            let insertions = &sections[from.section].insertions;
            let within =
                insertions.within(from.bytes.min(to.bytes)..u64::MAX).next().or(insertions.within(0..u64::MAX).next());
            let text = within.map_or("an instruction".to_owned(), |(_, insertion)| format!("`{}`", insertion.text));
            let at = within
                .map(|(id, _)| Address { section: from.section, offset: sections.inserted_offset(from.section, id) });
            let cause = at.and_then(|at| anchors.near(sections, at)).map(|record| record.place);
            let problem =
                Problem::whole(format!("this counts on a distance in the code, which inserting {text} would change"));
            let problem = problem.with_hint("write the distance with labels, or write that instruction in the source");
            reader.report_at(place, problem.with_note(cause, "it is needed in front of this"));
        }
    }
}

impl Finder<'_, '_> {
    fn add(&mut self, ends: [End; 2], addend: Option<ExprId>, place: Place) {
        let value = measure(self.program, ends, addend);
        self.found.0.push(Distance { ends, addend, value, place });
    }

    /// The point of a label at an address, reckoned from the nearest instruction.
    fn point(&self, at: Address) -> Option<Point> {
        let sections = &self.program.sections;
        let next = || self.anchors.records().get(self.anchors.count_before(sections, at)).copied();
        let record = self.anchors.near(sections, at).or_else(next).filter(|it| it.point.section == at.section)?;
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

    /// From an instruction to the one that `fixup`, a number that labels may have measured, leads to.
    fn add_measured(&mut self, record: Record, target: i64, fixup: &Fixup) {
        let target = Address { section: record.point.section, offset: target.max(0) as u64 };
        let is_number = self.program.evaluate(fixup.value, Stage::LaidOut).is_ok_and(|it| it.to_constant().is_ok());
        if is_number && let Some(to) = self.anchors.at(&self.program.sections, target) {
            self.add([End::Byte(record.point), End::Label(to.record.point)], Some(fixup.value), fixup.place);
        }
    }

    fn look_at(&mut self, index: usize, decoder: Decoder, program: &gcn_flow::Program) {
        let record = self.anchors.records()[index];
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
                        is_number = false;
                        if carrier.part != Part::High && !self.literals.contains(&fixup.point) {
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
            Some(PcUse::Unknown) => self.unknown_address(index),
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
    fn unknown_address(&mut self, index: usize) {
        let records = &self.anchors.records()[index..];
        let (record, is_same_section) = (records[0], |other: &&Record| other.point.section == records[0].point.section);
        let has_label = records.iter().take(NEARBY).any(|it| self.fixups.contains_key(&it.point.plus(4)));
        // An alignment ends the function at the latest.
        let same_run =
            records.partition_point(|other| is_same_section(&other) && other.point.gaps == record.point.gaps);
        if !has_label {
            self.add([End::Byte(record.point), End::Byte(records[same_run.max(1) - 1].point)], None, record.place);
        }
    }
}
