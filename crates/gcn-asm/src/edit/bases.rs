//! The labels that only tell a sum where its `s_getpc_b64` is, as in recovered source. What is inserted before that
//! instruction goes in front of such a label, which thus stays on it.

use super::ends::{labels_in, may_read_pc};
use super::loose::written_term;
use crate::anchors::{Anchors, address};
use crate::formula::Stage;
use crate::instruction::Record;
use crate::point::{EntryId, Point};
use crate::program::Program;
use crate::sections::Fixup;
use crate::symbols::Meaning;
use foldhash::HashMap;
use gcn_flow::{Address, PcUse, Placed, pc_use};
use gcn_isa::Decoder;
use gcn_object::SectionFlags;

struct Candidate {
    point: Point,
    /// The places of the literals of its sum.
    literals: Vec<Point>,
    is_subtracted: bool,
}

/// Makes each such label move with its instruction.
pub(super) fn attach(program: &mut Program, anchors: &Anchors, code: &gcn_flow::Program) {
    let mut candidates = candidates(program, anchors, code);
    if candidates.is_empty() {
        return;
    }
    for fixup in program.sections.fixups().to_vec() {
        if !program.sections[fixup.point.section].flags.contains(SectionFlags::ALLOC) {
            continue;
        }
        for label in labels_in(program, fixup.value) {
            let Some(candidate) = candidates.get_mut(&label) else { continue };
            if candidate.literals.contains(&fixup.point) {
                candidate.is_subtracted |= counts_from(program, &fixup, label, candidate.point);
            } else {
                // It may be a way to the instruction, which must run what is inserted.
                candidates.remove(&label);
            }
        }
    }
    for (label, candidate) in candidates.into_iter().filter(|(_, it)| it.is_subtracted) {
        program.symbols[label].is_in_operand = true;
        program.labelled_reads.insert(candidate.point);
    }
}

/// The temporary labels that have the line of a sum's first instruction to themselves.
fn candidates(program: &Program, anchors: &Anchors, code: &gcn_flow::Program) -> HashMap<EntryId, Candidate> {
    let sections = &program.sections;
    let mut on_line = HashMap::<Point, (Record, Vec<EntryId>)>::default();
    for record in anchors.records().iter().filter(|it| may_read_pc(sections, it)) {
        on_line.insert(record.point, (*record, Vec::new()));
    }
    for id in program.symbols.ids() {
        if let Some((record, labels)) = program.point_of(id).and_then(|point| on_line.get_mut(&point))
            && !program.symbols[id].is_in_operand
            && program.symbols[id].place.is_some_and(|it| it.position == record.place.position)
        {
            labels.push(id);
        }
    }
    let mut candidates = HashMap::default();
    let Some(decoder) = code.target.map(Decoder::new) else { return candidates };
    for (point, (record, labels)) in on_line {
        let [label] = labels[..] else { continue };
        let bytes = code.object.section(point.section).bytes();
        let placed = Placed::at(&decoder, bytes, address(sections, &record).offset as usize);
        if program.symbols[label].is_temporary()
            && let Some(PcUse::Address(sum)) = pc_use(decoder, bytes, &placed)
        {
            let carriers =
                sum.carriers.iter().filter_map(|it| anchors.at(sections, Address::new(point.section, it.offset)));
            let literals = carriers.map(|it| it.record.point.plus(4)).collect();
            candidates.insert(label, Candidate { point, literals, is_subtracted: false });
        }
    }
    candidates
}

/// Whether a literal shrinks as the label at `point` moves on. A plain difference is left out, as its addend is raised.
fn counts_from(program: &mut Program, fixup: &Fixup, label: EntryId, point: Point) -> bool {
    if written_term(program, fixup).is_some() {
        return false;
    }
    let [moved, unmoved] = [point.plus(1), point].map(|point| {
        program.symbols[label].meaning = Meaning::Label(point);
        program.forget_results();
        program.evaluate(fixup.value, Stage::LaidOut).map_or(0, |term| term.constant as u32)
    });
    unmoved.wrapping_sub(moved) == 1
}
