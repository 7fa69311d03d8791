//! Scalar comparisons that a function branches on more than once.
//!
//! Hand-written loops often skip a load under some condition, and later skip its use under the same one. A path
//! that takes only one of the two branches cannot happen, and must raise no alarm.

use super::{Body, Effects};
use crate::control::graph::{BlockId, EdgeKind};
use crate::instruction::kinds::Kinds;
use crate::instruction::operation::{Operation, Relation, Source, sources};
use crate::instruction::places::{Places, Use};
use crate::instruction::step::Step;
use foldhash::HashMap;

/// One bit for each comparison that is followed.
pub(super) type Set = u32;

/// What is known of the comparisons on some path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Outcomes {
    held: Set,
    failed: Set,
}

impl Outcomes {
    /// What is known on both paths.
    pub fn common(self, other: Outcomes) -> Outcomes {
        Outcomes { held: self.held & other.held, failed: self.failed & other.failed }
    }

    /// `None` if they contradict each other.
    pub fn and(self, other: Outcomes) -> Option<Outcomes> {
        let both = Outcomes { held: self.held | other.held, failed: self.failed | other.failed };
        (both.held & both.failed == 0).then_some(both)
    }

    pub(super) fn comparisons(self) -> Set {
        self.held | self.failed
    }

    pub fn without(self, stale: Set) -> Outcomes {
        self.common(Outcomes { held: !stale, failed: !stale })
    }
}

#[derive(Default)]
pub struct Conditions {
    /// What taking a branch shows, by its step.
    when_taken: HashMap<usize, Outcomes>,
    /// For each scalar register, the comparisons that read it. Empty if none is followed.
    readers: Vec<Set>,
}

impl Conditions {
    pub(super) fn find(body: &Body) -> Conditions {
        let mut tests: Vec<_> = body.covered.iter().filter_map(|&block| Test::of(body, block)).collect();
        tests.sort_by_key(|test| test.question);
        let mut repeated: Vec<_> = tests.chunk_by(|a, b| a.question == b.question).filter(|it| it.len() > 1).collect();
        repeated.sort_by_key(|same| same[0].branch);

        let mut conditions = Conditions::default();
        for (bit, same) in (0..Set::BITS).map(|position| 1 << position).zip(repeated) {
            conditions.readers.resize(Places::SCALAR.count().into(), 0);
            scalars(same[0].comparison, |it| it.reads).for_each(|register| conditions.readers[register] |= bit);
            for &Test { branch, jumps_if_held, .. } in same {
                let (held, failed) = if jumps_if_held { (bit, 0) } else { (0, bit) };
                conditions.when_taken.insert(branch, Outcomes { held, failed });
            }
        }
        conditions
    }

    pub fn along(&self, branch: usize, edge: EdgeKind) -> Option<Outcomes> {
        let &Outcomes { held, failed } = self.when_taken.get(&branch)?;
        Some(if edge == EdgeKind::Taken { Outcomes { held, failed } } else { Outcomes { held: failed, failed: held } })
    }

    /// The comparisons whose operands `step` changes.
    #[inline]
    pub fn spoiled_by(&self, step: Step) -> Set {
        if self.readers.is_empty() || !step.writes_scalar {
            0
        } else if step.is(Kinds::INDEXED) {
            Set::MAX
        } else {
            scalars(step, |it| it.writes).fold(0, |set, it| set | self.readers[it])
        }
    }

    /// The comparisons whose operands a subroutine may change.
    pub fn spoiled_by_call(&self, callee: &Effects) -> Set {
        let written = (0..).zip(&self.readers).filter(|&(register, _)| callee.writes.has(register));
        written.fold(0, |set, (_, readers)| set | readers)
    }
}

fn scalars(step: Step, is_wanted: fn(&&Use) -> bool) -> impl Iterator<Item = usize> {
    let operands = step.uses.iter().filter(is_wanted).filter(|it| Places::SCALAR.contains(it.places));
    operands.flat_map(|it| usize::from(it.places.start)..usize::from(it.places.end))
}

/// What a comparison asks, whichever answer sets SCC: a known relation or else a mnemonic, and the operands.
type Question = (Result<Relation, &'static str>, [Source; 3]);

/// The comparison that decides the branch at the end of a block.
struct Test<'b> {
    branch: usize,
    comparison: Step<'b>,
    question: Question,
    jumps_if_held: bool,
}

impl<'b> Test<'b> {
    fn of(body: &'b Body, block: BlockId) -> Option<Test<'b>> {
        let mut steps = body.steps_of(block).rev();
        let branch = steps.next().filter(|branch| branch.is(Kinds::BRANCH) && branch.reads(Places::SCC))?;
        let comparison = steps.find(|step| step.writes(Places::SCC))?;
        let is_pure = comparison.uses.iter().all(|it| match it.writes {
            true => it.places == Places::SCC && !it.reads,
            false => Places::SCALAR.contains(it.places),
        });
        let is_stale = (comparison.index + 1..branch.index).any(|index| {
            body.step(index).is_none_or(|step| {
                step.is(Kinds::TRANSFER | Kinds::INDEXED) || comparison.uses.iter().any(|it| step.writes(it.places))
            })
        });
        if !is_pure || is_stale || comparison.is(Kinds::CONTROL) || comparison.mnemonic() == "s_alloc_vgpr" {
            return None;
        }
        let (relation, sets_if_held) = match comparison.operation {
            Operation::Compare(relation, holds) => (Ok(relation), holds),
            _ => (Err(comparison.mnemonic()), true),
        };
        let question = (relation, sources(comparison.instruction, comparison.uses));
        let jumps_if_held = branch.mnemonic().ends_with('1') == sets_if_held;
        Some(Test { branch: branch.index, comparison, question, jumps_if_held })
    }
}
