//! Instructions that the assembler adds to a section after it has been read.
//!
//! One goes directly before an instruction of the source, after any label or gap there, so that every path to that
//! instruction runs it.

use crate::place::Position;
use crate::point::Point;
use crate::purpose::Purpose;
use gcn_isa::Instruction;

/// Stays the same when other instructions are inserted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct InsertionId(u32);

impl InsertionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Insertion {
    /// The instruction of the source that it comes before.
    pub before: Point,
    pub instruction: Instruction,
    /// It may be empty unless a listing or a survey is asked for.
    pub purpose: Purpose<Position>,
    /// Orders those before one instruction.
    rank: (u32, InsertionId),
}

#[derive(Default)]
pub(crate) struct Insertions {
    all: Vec<Insertion>,
    /// In the order of the section, each with the bytes that it and all before it add.
    placed: Vec<(InsertionId, u64)>,
}

impl Insertions {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn get(&self, id: InsertionId) -> &Insertion {
        &self.all[id.0 as usize]
    }

    pub fn get_mut(&mut self, id: InsertionId) -> &mut Insertion {
        &mut self.all[id.0 as usize]
    }

    /// Adds one in front of the inserted instruction `ahead_of`, or else after all that come before the same point.
    /// It has no effect on offsets until [`Insertions::place`] is called.
    pub fn add(
        &mut self,
        before: Point,
        ahead_of: Option<InsertionId>,
        instruction: Instruction,
        purpose: Purpose<Position>,
    ) -> InsertionId {
        let id = InsertionId(self.all.len() as u32);
        let rank = (ahead_of.map_or(u32::MAX, |other| self.get(other).rank.0 - 1), id);
        self.all.push(Insertion { before, instruction, purpose, rank });
        id
    }

    pub fn place(&mut self) {
        let mut order: Vec<_> = (0..self.all.len() as u32).map(InsertionId).collect();
        order.sort_by_key(|&id| (self.get(id).before.bytes, self.get(id).rank));
        let mut total = 0;
        self.placed.clear();
        for (index, id) in (0..).zip(order) {
            // Odd ranks leave room in front of each.
            self.get_mut(id).rank.0 = 2 * index + 1;
            total += self.get(id).instruction.size() as u64;
            self.placed.push((id, total));
        }
    }

    /// The bytes inserted among the first `bytes` of the source's.
    #[inline]
    pub fn added_within(&self, bytes: u64) -> u64 {
        let count = self.placed.partition_point(|&(id, _)| self.get(id).before.bytes < bytes);
        self.placed[..count].last().map_or(0, |&(_, total)| total)
    }

    /// The bytes inserted in front of this one.
    pub fn added_before(&self, id: InsertionId) -> u64 {
        self.placed[self.get(id).rank.0 as usize / 2].1 - self.get(id).instruction.size() as u64
    }

    /// Those among the source's `bytes`, in the order of the section.
    pub fn within(&self, bytes: std::ops::Range<u64>) -> impl Iterator<Item = (InsertionId, &Insertion)> {
        let first = self.placed.partition_point(|&(id, _)| self.get(id).before.bytes < bytes.start);
        let rest = self.placed[first..].iter().map(|&(id, _)| (id, self.get(id)));
        rest.take_while(move |(_, insertion)| insertion.before.bytes < bytes.end)
    }
}
