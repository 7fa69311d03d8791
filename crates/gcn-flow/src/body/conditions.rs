//! Scalar comparisons that a function branches on more than once.
//!
//! Hand-written loops often skip a load under some condition, and later skip its use under the same one. A path
//! that takes only one of the two branches cannot happen, and must raise no alarm.

use super::{Body, Effects};
use crate::control::graph::{BlockId, EdgeKind};
use crate::instruction::kinds::Kinds;
use crate::instruction::places::{Places, Use};
use crate::instruction::step::Step;
use foldhash::HashMap;
use gcn_isa::{Condition, DataType, Family, Op, OperandValue, Relation};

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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Predicate {
    /// Of numbers of this many bits.
    Equal(u16),
    Less {
        is_signed: bool,
    },
    Greater {
        is_signed: bool,
    },
    BitIsSet(u16),
    /// Whatever this operation tests.
    Other(Op),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Compared {
    Register(u16),
    Constant(u64),
    Nothing,
}

/// What a comparison asks, whichever answer sets SCC.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Question {
    predicate: Predicate,
    operands: [Compared; 2],
}

impl Question {
    /// With whether SCC is set if it holds.
    fn of(comparison: Step) -> (Question, bool) {
        let op = comparison.op();
        let bits = op.source_type().map_or(0, DataType::bits);
        let is_signed = op.source_type().is_some_and(DataType::is_signed_integer);
        let (predicate, sets_if_held) = match op.family() {
            _ if op.source_type().is_none_or(DataType::is_float) => (Predicate::Other(op), true),
            Family::Compare(Relation::Equal) => (Predicate::Equal(bits), true),
            Family::Compare(Relation::Unequal) => (Predicate::Equal(bits), false),
            Family::Compare(Relation::Less) => (Predicate::Less { is_signed }, true),
            Family::Compare(Relation::AtLeast) => (Predicate::Less { is_signed }, false),
            Family::Compare(Relation::Greater) => (Predicate::Greater { is_signed }, true),
            Family::Compare(Relation::AtMost) => (Predicate::Greater { is_signed }, false),
            Family::TestSet => (Predicate::BitIsSet(bits), true),
            Family::TestClear => (Predicate::BitIsSet(bits), false),
            _ => (Predicate::Other(op), true),
        };
        let mut operands = [Compared::Nothing; 2];
        for (compared, source) in operands.iter_mut().zip(comparison.instruction.sources()) {
            *compared = match source.value {
                OperandValue::Registers(registers) => Compared::Register(registers.first),
                _ => source.constant.map_or(Compared::Nothing, Compared::Constant),
            };
        }
        (Question { predicate, operands }, sets_if_held)
    }
}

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
        if !is_pure || is_stale || comparison.is(Kinds::CONTROL) || comparison.family() == Family::Allocate {
            return None;
        }
        let (question, sets_if_held) = Question::of(comparison);
        let jumps_if_set = branch.family() == Family::Branch(Condition::SccSet);
        let jumps_if_held = jumps_if_set == sets_if_held;
        Some(Test { branch: branch.index, comparison, question, jumps_if_held })
    }
}
