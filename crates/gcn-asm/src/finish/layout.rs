//! Finding the size of every gap.

use crate::Result;
use crate::assembler::Assembler;
use crate::expression::Stage;
use crate::sections::{Gap, GapKind, MAX_ZEROS, NOP};
use gcn_isa::{ExprId, Problem, Value};
use gcn_object::SectionId;

/// Real sources settle in a handful of passes.
const MAX_PASSES: usize = 100;

/// Where sizes are cut off, to stay clear of overflow until they are refused.
const MAX_GAP: i64 = MAX_ZEROS as i64 + 1;

/// The distance, in words from the next instruction, that gfx1010 gets wrong.
const FAULTY_BRANCH_DISTANCE: i64 = 0x3f;

/// `value` in LEB128, in `least` bytes or more.
pub(crate) fn leb128(mut value: i64, signed: bool, least: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(10);
    loop {
        let low = value as u8 & 0x7f;
        value = if signed { value >> 7 } else { (value as u64 >> 7) as i64 };
        let rest = if signed && low & 0x40 != 0 { -1 } else { 0 };
        if value == rest && bytes.len() + 1 >= least {
            bytes.push(low);
            return bytes;
        }
        bytes.push(low | 0x80);
    }
}

impl Assembler<'_> {
    /// Sizes the gaps by the addresses of the pass before, until none changes. `None` after reporting errors.
    pub(super) fn lay_out(&mut self) -> Option<()> {
        let with_gaps: Vec<_> =
            self.program.sections.ids().filter(|&id| !self.program.sections[id].gaps.is_empty()).collect();
        let mut moved = None;
        for pass in 0..MAX_PASSES {
            moved = None;
            for &id in &with_gaps {
                self.program.forget_results();
                let count = self.program.sections[id].gaps.len();
                // The first pass only aligns, so that no gap grows on the word of addresses that never held.
                let demand = |index| if pass == 0 { 0 } else { self.demand(&self.gap(id, index)).unwrap_or(0) };
                let demands: Vec<_> = (0..count).map(demand).collect();
                moved = self.resize_gaps(id, &demands).or(moved);
            }
            if pass > 0 && moved.is_none() {
                break;
            }
        }
        self.program.forget_results();
        if let Some(gap) = moved {
            self.report_at(
                gap.place,
                Problem::new(0..0, "the size of this keeps changing the addresses that it depends on"),
            );
            return None;
        }
        with_gaps.into_iter().try_for_each(|id| self.check_gaps(id))
    }

    fn gap(&self, id: SectionId, index: usize) -> Gap {
        self.program.sections[id].gaps[index].clone()
    }

    fn final_value(&mut self, formula: ExprId) -> Result<i64> {
        let value = self.program.value(Value::Deferred(formula), Stage::LaidOut);
        value.map_err(|fault| self.program.explain(fault, Stage::LaidOut, 0..0))
    }

    /// The size that a gap needs or, for `.org`, the offset that it goes to. `None` if its expression has no value.
    fn demand(&mut self, gap: &Gap) -> Option<i64> {
        let mut value = |formula| self.program.value(Value::Deferred(formula), Stage::LaidOut).ok();
        Some(match gap.kind {
            GapKind::Align(_) | GapKind::Subsection => 0,
            // Never shrinking is what makes the passes end.
            GapKind::Leb128 { value: formula, signed } => {
                leb128(value(formula)?, signed, gap.size as usize).len() as i64
            }
            GapKind::Fill { count, size } => value(count)?.saturating_mul(size.into()),
            GapKind::Org(Value::Known(offset)) => offset,
            GapKind::Org(Value::Deferred(offset)) => {
                let term = self.program.evaluate(offset, Stage::LaidOut).ok()?;
                let here = self.address_of(term).filter(|&(section, _)| section == gap.point.section);
                here.map(|(_, offset)| offset).or(term.to_constant().ok())?
            }
            GapKind::BranchPad(target) => {
                let term = self.program.evaluate(target, Stage::LaidOut).ok()?;
                // A branch that the linker resolves could come out at any distance.
                let distance = self.local_distance(term, gap.point);
                let is_safe = gap.size == 0 && distance.is_some_and(|bytes| bytes / 4 != FAULTY_BRANCH_DISTANCE);
                if is_safe { 0 } else { NOP.len() as i64 }
            }
        })
    }

    /// Returns a gap whose size has changed.
    fn resize_gaps(&mut self, id: SectionId, demands: &[i64]) -> Option<Gap> {
        let section = &mut self.program.sections[id];
        let (mut offset, mut moved) = (section.opening_size(), None);
        for (index, bytes) in section.stretches() {
            let (gap, demand) = (&mut section.gaps[index], demands[index].clamp(0, MAX_GAP) as u64);
            let size = match gap.kind {
                GapKind::Align(alignment) => alignment.padding(offset),
                GapKind::Org(_) => demand.saturating_sub(offset),
                _ => demand,
            };
            if size != gap.size && moved.is_none() {
                moved = Some(gap.clone());
            }
            (gap.size, gap.shift) = (size, offset.wrapping_add(size).wrapping_sub(bytes.start));
            offset = bytes.end.wrapping_add(gap.shift);
        }
        moved
    }

    /// Reports what the passes had to pass over. `None` if the section is too large to build.
    fn check_gaps(&mut self, id: SectionId) -> Option<()> {
        for index in 0..self.program.sections[id].gaps.len() {
            let gap = self.gap(id, index);
            if let Err(problem) = self.check_gap(&gap) {
                self.report_at(gap.place, problem);
            }
        }
        if self.program.sections[id].size() > MAX_ZEROS {
            self.report_at(
                self.gap(id, 0).place,
                Problem::new(0..0, format!("a section can have at most {MAX_ZEROS} bytes")),
            );
            return None;
        }
        (!self.reports.stopped).then_some(())
    }

    fn check_gap(&mut self, gap: &Gap) -> Result {
        if self.program.sections[gap.point.section].holds_bytes() {
            self.grow(gap.size, 0..0)?;
        }
        let offset = self.program.sections.offset(gap.point) as i64;
        let message = match gap.kind {
            GapKind::Align(_) | GapKind::Subsection | GapKind::BranchPad(_) => return Ok(()),
            GapKind::Leb128 { value, .. } => return self.final_value(value).map(drop),
            GapKind::Fill { count, .. } => match self.final_value(count)? {
                0.. => return Ok(()),
                count => format!("the count is {count}, but cannot be negative"),
            },
            GapKind::Org(target) => match (self.demand(gap), target) {
                (Some(target), _) if target < offset => format!("cannot move back from offset {offset} to {target}"),
                (None, Value::Deferred(formula)) => return self.final_value(formula).map(drop),
                _ => return Ok(()),
            },
        };
        Err(Problem::new(0..0, message))
    }

    /// The bytes of each section with its gaps filled.
    pub(super) fn join_sections(&mut self) -> Vec<Vec<u8>> {
        self.program.sections.ids().map(|id| self.join(id)).collect()
    }

    fn join(&mut self, id: SectionId) -> Vec<u8> {
        let size = self.program.sections[id].size();
        let section = &mut self.program.sections[id];
        let fixed = std::mem::take(&mut section.bytes);
        section.detached += fixed.len() as u64;
        if section.gaps.is_empty() || !section.holds_bytes() {
            return fixed;
        }
        let mut joined = Vec::with_capacity(size as usize);
        joined.extend_from_slice(&fixed[..section.opening_size() as usize]);
        for (index, bytes) in section.stretches() {
            let gap = self.gap(id, index);
            match gap.kind {
                GapKind::Leb128 { value, signed }
                    if let Ok(value) = self.program.value(Value::Deferred(value), Stage::LaidOut) =>
                {
                    joined.extend(leb128(value, signed, gap.size as usize));
                }
                _ => gap.filler.append(&mut joined, gap.size as usize),
            }
            joined.extend_from_slice(&fixed[bytes.start as usize..bytes.end as usize]);
        }
        joined
    }
}
