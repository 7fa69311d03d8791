//! Whether a change in the text of the source would keep the distances that the code counts on. What the assembler
//! inserts itself is measured afterwards; an edit that it only proposes is judged here, against the same distances.

use super::distances::Distances;
use super::ends::End;
use super::room::Alignments;
use super::sums::{Change, Sums};
use crate::anchors::{Anchors, address};
use crate::formula::{Stage, Value};
use crate::kernels::Launches;
use crate::place::Position;
use crate::program::Program;
use crate::recovered::Recovery;
use crate::sections::{GapKind, Sections};
use foldhash::HashMap;
use gcn_check::Finding;
use gcn_flow::{Address, Stretches};
use std::ops::Range;

pub(crate) struct Leeway {
    /// The instructions that nothing may go in front of.
    closed: Stretches,
    /// Those that must keep their size.
    sized: Stretches,
}

impl Leeway {
    pub fn of(distances: &Distances, program: &Program) -> Leeway {
        Leeway::new(&program.sections, distances.ends().to_vec())
    }

    /// `distances` are the ends of each.
    fn new(sections: &Sections, distances: Vec<[End; 2]>) -> Leeway {
        let alignments = Alignments::of(sections);
        let mut closed = full_origins(sections);
        let mut sized = Vec::new();
        for ends in distances {
            let has_gap = ends[0].point().gaps != ends[1].point().gaps;
            let stretch = |[a, b]: [Address; 2]| {
                let (start, end) = (a.min(b), a.max(b));
                if !has_gap {
                    return start..end;
                }
                alignments.all_that_sizes(Address { offset: start.offset.saturating_sub(1), ..start }..end)
            };
            // What goes in front of an instruction moves its bytes, and leaves its labels.
            closed.push(stretch(ends.map(|end| end.address(sections).plus(matches!(end, End::Byte(_)).into()))));
            sized.push(stretch(ends.map(|end| end.address(sections))));
        }
        Leeway { closed: Stretches::new(closed), sized: Stretches::new(sized) }
    }

    pub fn allows(&self, change: &Change, sections: &Sections) -> bool {
        let fixed = if change.is_insertion { &self.closed } else { &self.sized };
        change.growth == 0 || !fixed.contains(address(sections, &change.record))
    }
}

/// The code in front of each `.org` that has no byte to spare.
fn full_origins(sections: &Sections) -> Vec<Range<Address>> {
    let mut full = Vec::new();
    for section in sections.ids() {
        for gap in &sections[section].gaps {
            if matches!(gap.kind, GapKind::Org(_)) && gap.size == 0 {
                full.push(Address { section, offset: 0 }..Address { section, offset: sections.offset(gap.point) });
            }
        }
    }
    full
}

fn end_of(program: &mut Program, label: Value) -> Option<End> {
    let formula = program.formulas.of(label);
    let term = program.evaluate(formula, Stage::Operand).ok()?;
    End::of_label(program, term.plus?)
}

/// Takes its edits from each finding whose fix would change a distance, or the length of a sum. Edits are applied one
/// finding at a time, and two of them could not both rewrite an addend.
pub(crate) fn withhold_edits(
    findings: &mut [Finding],
    program: &mut Program,
    launches: &Launches,
    recovery: &Recovery,
    anchors: &Anchors,
    code: &gcn_flow::Program,
) {
    if findings.iter().all(|finding| finding.edits.is_empty()) {
        return;
    }
    let sums = Sums::find(program, anchors, code);
    let distances = Distances::find(program, anchors, launches, code, &sums);
    program.forget_results();
    let pins: Vec<_> =
        recovery.pins().filter_map(|[from, to]| Some([end_of(program, from)?, end_of(program, to)?])).collect();
    program.forget_results();
    let leeway = Leeway::new(&program.sections, [distances.ends(), &pins].concat());
    let obstacle = |change: &Change| {
        if !sums.disturbed_by(change).is_empty() {
            Some("; the addends of the sum that this lies in must follow")
        } else if !leeway.allows(change, &program.sections) {
            Some("; the code counts on a distance that this would change")
        } else {
            None
        }
    };
    // By line, as an edit of a macro changes all its expansions.
    let mut obstacles = HashMap::<(Position, bool), &str>::default();
    for &record in anchors.records().iter().chain(anchors.data()) {
        for is_insertion in [false, true] {
            if let Some(reason) = obstacle(&Change { record, is_insertion, precedes_inserted: false, growth: 4 }) {
                obstacles.insert((record.place.position, is_insertion), reason);
            }
        }
    }
    for finding in findings {
        let changes = finding.edits.iter().filter_map(|edit| Change::of(edit, program, anchors));
        let mut moves = changes.filter(|change| change.growth != 0);
        if let Some(reason) = moves.find_map(|it| obstacles.get(&(it.record.place.position, it.is_insertion))) {
            finding.edits.clear();
            finding.fix += reason;
        }
    }
}
