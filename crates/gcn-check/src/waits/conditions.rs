//! Scalar comparisons that a function branches on more than once.
//!
//! Hand-written loops often skip a load under some condition, and later skip its use under the same one. A path
//! that takes only one of the two branches cannot happen, and must raise no alarm.

use crate::body::{Body, Step};
use crate::kinds::Kinds;
use crate::places::{Places, Use};
use crate::{BlockId, EdgeKind};
use std::collections::HashMap;

/// One bit for each comparison that is followed.
type Set = u32;

/// What is known of the comparisons on some path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Outcomes {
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

    pub fn without(self, stale: Set) -> Outcomes {
        self.common(Outcomes { held: !stale, failed: !stale })
    }
}

#[derive(Default)]
pub(super) struct Conditions {
    /// What taking the branch at the end of a block shows.
    when_taken: HashMap<BlockId, Outcomes>,
    /// For each scalar register, the comparisons that read it. Empty if none is followed.
    readers: Vec<Set>,
}

impl Conditions {
    pub fn find(body: &Body) -> Conditions {
        let text = |step: Step| {
            let placed = &body.graph.instructions[step.index];
            &body.function.code[placed.offset..placed.end()]
        };
        let mut tests: Vec<_> = body.order.iter().filter_map(|&block| Some((block, test_of(body, block)?))).collect();
        tests.sort_by_key(|&(_, (comparison, _))| text(comparison));
        let mut repeated: Vec<_> =
            tests.chunk_by(|a, b| text(a.1.0) == text(b.1.0)).filter(|it| it.len() > 1).collect();
        repeated.sort_by_key(|same| same[0].0);

        let mut conditions = Conditions::default();
        for (bit, same) in (0..Set::BITS).map(|position| 1 << position).zip(repeated) {
            conditions.readers.resize(Places::SCALAR.count().into(), 0);
            scalars(same[0].1.0, |it| it.reads).for_each(|register| conditions.readers[register] |= bit);
            for &(block, (_, jumps_if_held)) in same {
                let (held, failed) = if jumps_if_held { (bit, 0) } else { (0, bit) };
                conditions.when_taken.insert(block, Outcomes { held, failed });
            }
        }
        conditions
    }

    pub fn along(&self, block: BlockId, edge: EdgeKind) -> Option<Outcomes> {
        let &Outcomes { held, failed } = self.when_taken.get(&block)?;
        Some(if edge == EdgeKind::Taken { Outcomes { held, failed } } else { Outcomes { held: failed, failed: held } })
    }

    /// The comparisons whose operands `step` changes.
    #[inline]
    pub fn spoiled_by(&self, step: Step) -> Set {
        if self.readers.is_empty() {
            0
        } else {
            scalars(step, |it| it.writes).fold(0, |set, it| set | self.readers[it])
        }
    }
}

fn scalars(step: Step, is_wanted: fn(&&Use) -> bool) -> impl Iterator<Item = usize> {
    let operands = step.uses.iter().filter(is_wanted).filter(|it| Places::SCALAR.contains(it.places));
    operands.flat_map(|it| usize::from(it.places.start)..usize::from(it.places.end))
}

/// The comparison that decides the branch at the end of `block`, and whether it jumps if that holds.
fn test_of<'b>(body: &'b Body, block: BlockId) -> Option<(Step<'b>, bool)> {
    let mut steps = body.steps(block).rev();
    let branch = steps.next().filter(|branch| branch.is(Kinds::BRANCH) && branch.reads(Places::SCC))?;
    let comparison = steps.find(|step| step.writes(Places::SCC))?;
    let is_pure = comparison
        .uses
        .iter()
        .all(|it| if it.writes { it.places == Places::SCC && !it.reads } else { Places::SCALAR.contains(it.places) });
    let mut between = (comparison.index + 1..branch.index).filter_map(|index| body.step(index));
    let is_stale =
        between.any(|step| step.is(Kinds::TRANSFER) || comparison.uses.iter().any(|it| step.writes(it.places)));
    (is_pure && !is_stale).then(|| (comparison, branch.instruction.mnemonic().ends_with('1')))
}
