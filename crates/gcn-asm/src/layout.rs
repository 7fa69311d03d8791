//! Finding the size of every gap. This can run again after instructions have been inserted.

use crate::formula::{Stage, Value};
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Alignment, Gap, GapKind, MAX_ZEROS, NOP, Section};
use crate::text::leb128;
use gcn_object::SectionId;

/// Real sources settle in a handful of passes.
const MAX_PASSES: usize = 100;

/// A pass carries a change one step along a chain of sizes. After so many, sweeps carry it the whole way.
const PLAIN_PASSES: usize = 4;

/// Where sizes are cut off, to stay clear of overflow until they are refused.
const MAX_GAP: i64 = MAX_ZEROS as i64 + 1;

/// The distance, in words from the next instruction, that gfx1010 gets wrong.
const FAULTY_BRANCH_DISTANCE: i64 = 0x3f;

/// How many nodes of formulas one sweep may evaluate for each gap, so that its time stays linear.
const SWEEP_VISITS: u64 = 64;

/// Sizes the gaps by the addresses of the pass before, until none changes. `None` after reporting errors.
pub(crate) fn lay_out(program: &mut Program, reader: &mut Reader) -> Option<()> {
    let open: Vec<_> = program.sections.ids().filter(|&id| !program.sections[id].is_settled()).collect();
    let mut moved = None;
    for pass in 0..MAX_PASSES {
        moved = None;
        for &id in &open {
            if pass > PLAIN_PASSES {
                sweep(program, id, pass % 2 == 0);
            }
            program.forget_results();
            // The first pass only aligns, so that no gap grows on the word of addresses that never held.
            let count = program.sections[id].gaps.len();
            let demand = |index| if pass == 0 { 0 } else { demand(program, &gap(program, id, index)).unwrap_or(0) };
            let demands: Vec<_> = (0..count).map(demand).collect();
            moved = resize_gaps(&mut program.sections[id], &demands).or(moved);
        }
        if pass > 0 && moved.is_none() {
            break;
        }
    }
    program.forget_results();
    if let Some(gap) = moved {
        reader.report_at(gap.place, Problem::whole("the size of this keeps changing the addresses that it depends on"));
        return None;
    }
    let mut total = 0;
    open.into_iter().try_for_each(|id| check_gaps(program, reader, id, &mut total))
}

fn gap(program: &Program, id: SectionId, index: usize) -> Gap {
    program.sections[id].gaps[index].clone()
}

/// The size that a gap needs; for `.org` the offset that it goes to, and for `.prefalign` its boundary. `None` if its
/// expression has no value.
fn demand(program: &mut Program, gap: &Gap) -> Option<i64> {
    let mut value = |formula| program.value(Value::Deferred(formula), Stage::LaidOut).ok();
    let section = gap.point.section;
    Some(match gap.kind {
        GapKind::Align(_) | GapKind::Subsection => 0,
        GapKind::Late(index) => program.sections[section].late_bytes[index].len() as i64,
        // Never shrinking is what makes the passes end.
        GapKind::Leb128 { value: formula, signed } => leb128(value(formula)?, signed, gap.size as usize).len() as i64,
        GapKind::Fill { count, size } => value(count)?.saturating_mul(size.into()),
        GapKind::Org(Value::Known(offset)) => offset,
        GapKind::Org(Value::Deferred(offset)) => {
            let term = program.evaluate(offset, Stage::LaidOut).ok()?;
            let here = program.address_of(term).filter(|address| address.0 == section);
            here.map(|(_, offset)| offset).or(term.to_constant().ok())?
        }
        GapKind::PreferredAlign { most, end } => {
            let term = program.evaluate(end, Stage::LaidOut).ok()?;
            let (_, end) = program.address_of(term).filter(|address| address.0 == section)?;
            let start = program.sections.offset(gap.point).wrapping_add(gap.size);
            (end.wrapping_sub(start as i64).clamp(1, most as i64) as u64).next_power_of_two() as i64
        }
        GapKind::BranchPad(target) => {
            let term = program.evaluate(target, Stage::LaidOut).ok()?;
            // A branch that the linker resolves could come out at any distance.
            let distance = program
                .local_offset(term, section)
                .map(|it| it.wrapping_sub(program.sections.offset(gap.point) as i64));
            let is_safe = gap.size == 0 && distance.is_some_and(|bytes| bytes / 4 != FAULTY_BRANCH_DISTANCE);
            if is_safe { 0 } else { NOP.len() as i64 }
        }
    })
}

/// The size of a gap that starts at `offset`.
fn size_at(gap: &Gap, demand: i64, offset: u64) -> u64 {
    let demand = demand.clamp(0, MAX_GAP) as u64;
    match gap.kind {
        GapKind::Align(alignment) => alignment.padding(offset),
        GapKind::PreferredAlign { .. } => Alignment { boundary: demand.max(1), most: u64::MAX }.padding(offset),
        GapKind::Org(_) => demand.saturating_sub(offset),
        _ => demand,
    }
}

/// Returns a gap whose size has changed.
fn resize_gaps(section: &mut Section, demands: &[i64]) -> Option<Gap> {
    let mut offset = section.grown(section.opening_size());
    let mut moved = None;
    for (index, bytes) in section.stretches() {
        let (start, end) = (section.grown(bytes.start), section.grown(bytes.end));
        let gap = &mut section.gaps[index];
        let size = size_at(gap, demands[index], offset);
        if size != gap.size && moved.is_none() {
            moved = Some(gap.clone());
        }
        (gap.size, gap.shift) = (size, offset.wrapping_add(size).wrapping_sub(start));
        offset = end.wrapping_add(gap.shift);
    }
    moved
}

/// Resizes the gaps one after the other, each by the sizes that those before it in the sweep have just got. The part
/// of the section that the sweep has yet to reach moves as one, so a step costs no more than its own formula.
fn sweep(program: &mut Program, id: SectionId, is_forward: bool) {
    let count = program.sections[id].gaps.len();
    // With subsections, the gaps are not in the order of their addresses.
    if program.sections[id].gaps.iter().any(|gap| gap.subsection != 0) {
        return;
    }
    let mut moved = 0u64;
    let mut visits = 0;
    for step in 0..count {
        let index = if is_forward { step } else { count - 1 - step };
        let stale = if is_forward { index as u32 + 1..u32::MAX } else { 0..index as u32 + 2 };
        program.sections[id].lag = (stale, moved);
        program.forget_results();
        let old = gap(program, id, index);
        let is_sized = visits <= SWEEP_VISITS * count as u64
            && (matches!(old.kind, GapKind::Fill { .. })
                || is_forward && matches!(old.kind, GapKind::Align(_) | GapKind::Org(_)));
        let demand = if is_sized { demand(program, &old) } else { None };
        let size = demand.map_or(old.size, |demand| size_at(&old, demand, program.sections.offset(old.point)));
        visits += program.take_visits();
        let gap = &mut program.sections[id].gaps[index];
        let growth = size.wrapping_sub(old.size);
        // Backward, the end of the section stays where it is and its start moves. Only distances count then.
        let (shift, rest) = if is_forward {
            (moved.wrapping_add(growth), moved.wrapping_add(growth))
        } else {
            (moved, moved.wrapping_sub(growth))
        };
        (gap.size, gap.shift, moved) = (size, gap.shift.wrapping_add(shift), rest);
    }
    let section = &mut program.sections[id];
    section.lag = (0..0, 0);
    if !is_forward {
        for gap in &mut section.gaps {
            gap.shift = gap.shift.wrapping_sub(moved);
        }
    }
}

/// Reports what the passes had to pass over. `None` if the section is too large to build.
fn check_gaps(program: &mut Program, reader: &mut Reader, id: SectionId, total: &mut u64) -> Option<()> {
    for index in program.sections[id].settled_gaps as usize..program.sections[id].gaps.len() {
        let gap = gap(program, id, index);
        *total = total.saturating_add(if program.sections[id].holds_bytes() { gap.size } else { 0 });
        if let Err(problem) = program.sections.require_room(*total, 0..0).and_then(|()| check_gap(program, &gap)) {
            reader.report_at(gap.place, problem);
        }
    }
    if program.sections[id].size() > MAX_ZEROS {
        reader.report_at(
            gap(program, id, 0).place,
            Problem::whole(format!("a section can have at most {MAX_ZEROS} bytes")),
        );
        return None;
    }
    (!reader.is_stopped()).then_some(())
}

fn check_gap(program: &mut Program, gap: &Gap) -> Result {
    let offset = program.sections.offset(gap.point) as i64;
    let message = match gap.kind {
        GapKind::Align(_) | GapKind::Subsection | GapKind::BranchPad(_) | GapKind::Late(_) => return Ok(()),
        GapKind::Leb128 { value, .. } => return program.final_value(Value::Deferred(value)).map(drop),
        GapKind::Fill { count, .. } => match program.final_value(Value::Deferred(count))? {
            0.. => return Ok(()),
            count => format!("the count is {count}, but cannot be negative"),
        },
        GapKind::PreferredAlign { .. } => match demand(program, gap) {
            Some(boundary) => {
                return program
                    .sections
                    .within(gap.point.section, |sections| sections.require_alignment(boundary as u64, 0..0));
            }
            None => "the end must be a label of this section".to_owned(),
        },
        GapKind::Org(target) => match (demand(program, gap), target) {
            (Some(target), _) if target < offset => format!("cannot move back from offset {offset} to {target}"),
            (None, Value::Deferred(_)) => return program.final_value(target).map(drop),
            _ => return Ok(()),
        },
    };
    Err(Problem::whole(message))
}

/// The bytes of a section, with its gaps filled and its insertions in place.
pub(crate) fn join(program: &mut Program, id: SectionId) -> Vec<u8> {
    let section = &program.sections[id];
    if !section.holds_bytes() {
        return Vec::new();
    }
    let mut joined = Vec::with_capacity(section.size() as usize);
    section.copy(0..section.opening_size(), &mut joined);
    for (index, bytes) in section.stretches() {
        let gap = gap(program, id, index);
        match gap.kind {
            GapKind::Leb128 { value, signed }
                if let Ok(value) = program.value(Value::Deferred(value), Stage::LaidOut) =>
            {
                joined.extend(leb128(value, signed, gap.size as usize));
            }
            GapKind::Late(index) => joined.extend(&program.sections[id].late_bytes[index]),
            _ => gap.filler.append(&mut joined, gap.size as usize),
        }
        program.sections[id].copy(bytes, &mut joined);
    }
    joined
}
