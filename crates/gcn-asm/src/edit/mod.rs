//! Changing code that has been laid out: waits, padding, and the way of a branch that cannot reach its target.

mod bases;
mod branches;
mod distances;
mod ends;
mod leeway;
mod listed;
mod loose;
mod room;
mod sums;
mod words;

pub(crate) use branches::{Detours, FarBranch};
pub(crate) use distances::Distances;
pub(crate) use ends::labels_in;
pub(crate) use leeway::{Leeway, withhold_edits};
pub(crate) use listed::list_edits;
pub(crate) use room::Room;
pub(crate) use sums::{Change, Literal, Sums, raised};

use crate::anchors::{Anchor, Anchors};
use crate::place::Position;
use crate::point::Point;
use crate::problem::{Problem, Result};
use crate::purpose::{Purpose, Purposes};
use crate::sections::{InsertionId, Sections};
use gcn_check::{Edit, quoted};
use gcn_flow::Address;
use gcn_isa::{Argument, Instruction, Op, Target, Unbuildable};

/// An instruction of the source that now reads differently.
pub(crate) struct Rewrite {
    pub point: Point,
    pub instruction: Instruction,
}

/// For an instruction that an edit inserts.
type PurposeOf<'p> = dyn Fn(Instruction) -> Purpose<Position> + 'p;

pub(crate) struct Editor {
    target: Target,
    pub rewrites: Vec<Rewrite>,
}

fn purpose_in(purposes: &Purposes, at: Address, instruction: Instruction) -> Purpose<Position> {
    if instruction.op() == Op::SClause {
        return Purpose::in_words("the rest of a clause that was split");
    }
    purposes.get(&(at, instruction)).cloned().unwrap_or_default()
}

fn nop(target: Target) -> std::result::Result<Instruction, Unbuildable> {
    Instruction::build(target, Op::SNop, &[Argument::Integer(0)])
}

impl Editor {
    pub fn new(target: Target) -> Editor {
        Editor { target, rewrites: Vec::new() }
    }

    fn insert(
        &self,
        sections: &mut Sections,
        at: Anchor,
        instruction: Instruction,
        purpose: Purpose<Position>,
    ) -> InsertionId {
        let point = at.record.point;
        sections[point.section].insertions.add(point, at.inserted, instruction.in_dialect(self.target.dialect), purpose)
    }

    fn insert_all(&self, sections: &mut Sections, at: Anchor, instructions: &[Instruction], purpose_of: &PurposeOf) {
        for &instruction in instructions {
            self.insert(sections, at, instruction, purpose_of(instruction));
        }
    }

    /// Carries out the checker's edits. Their addresses are those of the layout before any of them.
    pub fn apply(
        &mut self,
        sections: &mut Sections,
        anchors: &Anchors,
        edits: &[Edit],
        purposes: &Purposes,
    ) -> std::result::Result<(), (Address, Problem)> {
        for edit in edits {
            let (Edit::Insert { before: at, instructions } | Edit::Replace { at, instructions }) = edit else {
                continue;
            };
            let replaces = matches!(edit, Edit::Replace { .. });
            let anchor = if replaces { anchors.at(sections, *at) } else { anchors.opening_at(sections, *at) };
            let Some(anchor) = anchor else {
                let needed = quoted(instructions, ", ");
                let message = format!("{needed} must go before an instruction after this one that is written as data");
                return Err((*at, Problem::whole(message).with_hint("write it as an instruction")));
            };
            let purpose_of = |instruction| purpose_in(purposes, *at, instruction);
            if replaces {
                self.replace(sections, anchor, instructions, &purpose_of).map_err(|problem| (*at, problem))?;
            } else {
                self.insert_all(sections, anchor, instructions, &purpose_of);
            }
        }
        Ok(())
    }

    /// The source's bytes keep their places, so an instruction that is to go becomes `s_nop 0`.
    fn replace(
        &mut self,
        sections: &mut Sections,
        at: Anchor,
        instructions: &[Instruction],
        purpose_of: &PurposeOf,
    ) -> Result {
        let (last, others) = match instructions.split_last() {
            Some((last, others)) => (last.in_dialect(self.target.dialect), others),
            None => (nop(self.target)?, instructions),
        };
        self.insert_all(sections, at, others, purpose_of);
        let point = at.record.point;
        let section = &mut sections[point.section];
        if let Some(id) = at.inserted {
            section.insertions.get_mut(id).instruction = last;
            return Ok(());
        }
        if last.size() != usize::from(at.record.size) {
            return Err(Problem::whole(format!("this instruction must become `{last}`")));
        }
        for (old, new) in section.bytes[point.bytes as usize..].iter_mut().zip(last.bytes()) {
            *old = new;
        }
        self.rewrites.push(Rewrite { point, instruction: last });
        Ok(())
    }
}
