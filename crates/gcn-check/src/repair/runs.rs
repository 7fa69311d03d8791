//! Runs of instructions that nothing should come between: clauses, and sums that start at the program counter.

use gcn_flow::{Body, Kinds, Step};
use gcn_isa::{Instruction, Name};
use std::ops::Range;

/// The steps of each, in order. The first is the `s_clause` or the read of the program counter.
pub(crate) struct Runs {
    all: Vec<Range<usize>>,
    /// Those of the clauses alone, which may lie in a sum.
    clauses: Vec<Range<usize>>,
}

fn run_around(runs: &[Range<usize>], index: usize) -> Option<Range<usize>> {
    runs[..runs.partition_point(|run| run.start <= index)].last().filter(|run| run.contains(&index)).cloned()
}

/// The steps that an `s_clause` says it holds.
pub(crate) fn clause_members(clause: Step) -> Range<usize> {
    clause.index + 1..clause.index + 2 + (clause.field(Name::Simm16).unwrap_or(0) & 0x3f) as usize
}

/// What takes the place of an `s_clause` that is to hold so many instructions. One needs none.
pub(crate) fn clause_of(length: usize, old: Step) -> Option<Instruction> {
    if length <= 1 {
        return None;
    }
    let breaks = old.field(Name::Simm16).unwrap_or(0) & !0x3f;
    old.instruction.with_field(Name::Simm16, breaks | (length as u64 - 1))
}

/// The steps of the block that has this one.
pub(crate) fn block_around(body: &Body, index: usize) -> Range<usize> {
    body.graph.blocks[body.graph.block_of(index).index()].instructions.clone()
}

/// In order, with those that overlap made one.
pub(crate) fn merged<T: Copy + Ord>(mut runs: Vec<Range<T>>) -> Vec<Range<T>> {
    runs.sort_by_key(|run| run.start);
    runs.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    runs
}

impl Runs {
    pub fn of(body: &Body) -> Runs {
        let candidates = if body.has(Kinds::CLAUSE) { 0..body.len() } else { 0..0 };
        let clauses =
            candidates.filter(|&index| body.kinds(index).contains(Kinds::CLAUSE)).filter_map(|it| body.step(it));
        let clauses = clauses.map(|clause| clause.index..clause_members(clause).end);
        let sums = body.references.iter().map(|reference| reference.steps.clone());
        let mut runs: Vec<_> = clauses.chain(sums).collect();
        for run in &mut runs {
            let goes_on =
                |&index: &usize| !body.kinds(index).is_empty() && !body.kinds(index).contains(Kinds::TRANSFER);
            run.end =
                run.start + (run.start..run.end.min(block_around(body, run.start).end)).take_while(goes_on).count();
        }
        runs.retain(|run| run.len() > 1);
        let clauses = runs.iter().filter(|run| body.kinds(run.start).contains(Kinds::CLAUSE)).cloned().collect();
        Runs { all: merged(runs), clauses: merged(clauses) }
    }

    /// The run that has this step.
    pub fn around(&self, index: usize) -> Option<Range<usize>> {
        run_around(&self.all, index)
    }

    /// The `s_clause` that holds this step.
    pub fn clause_over(&self, index: usize) -> Option<usize> {
        run_around(&self.clauses, index).map(|run| run.start).filter(|&start| start != index)
    }

    /// The later steps of the run that `step` starts, if it does.
    #[inline]
    pub fn led_by(&self, step: Step) -> Range<usize> {
        if step.is(Kinds::CLAUSE | Kinds::READS_PC)
            && let Some(run) = self.around(step.index)
            && run.start == step.index
        {
            return run.start + 1..run.end;
        }
        0..0
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.all.iter().cloned()
    }
}
