//! Follows calls and jumps through registers. The paths decide what the registers hold, and that decides the paths, so
//! both are found in turns until they agree.

use super::holders::{Certainty, Premises, Targets, nearby_targets, targets_on_paths};
use super::{Body, Loss, Reader, explore};
use crate::instruction::kinds::Kinds;
use foldhash::HashSet;

/// Each round follows the calls and jumps that only those of the round before lead to.
const MOST_ROUNDS: usize = 16;

/// Finds the paths of a function.
pub(super) fn run<'p>(body: &mut Body<'p>, reader: &mut Reader<'p>) {
    explore::run(body, reader);
    if body.references.is_empty() || !body.has(Kinds::TRANSFER) {
        return;
    }
    // The steps that were followed until the paths that this opened brought something else to them.
    let mut withdrawn = HashSet::default();
    // Until the rest has settled, code may be hidden and a jump lost only for want of another round.
    let mut is_settled = false;
    for _ in 0..MOST_ROUNDS {
        let premises = Premises {
            may_follow: &|step| !is_followed(body, step) && !withdrawn.contains(&step),
            runs_hidden: is_settled,
            has_stray_jump: is_settled && has_stray_jump(body),
        };
        let mut is_changed = false;
        for (step, targets) in targets_on_paths(body, premises) {
            is_changed |= update(body, step, targets, &mut withdrawn);
        }
        if is_changed {
            explore::run(body, reader);
        } else if is_settled || body.paths.hidden.is_empty() && !has_stray_jump(body) {
            return;
        } else {
            is_settled = true;
        }
    }
    for targets in body.targets.values_mut() {
        targets.certainty = Certainty::Partial;
    }
    body.targets.extend(nearby_targets(body, 0));
    explore::run(body, reader);
}

fn is_followed(body: &Body, step: usize) -> bool {
    body.targets.get(&step).is_some_and(|it| it.certainty == Certainty::Sure)
}

/// One in hidden code is mostly the return from a call that is lost, and does not count.
fn has_stray_jump(body: &Body) -> bool {
    let is_reached = |step| body.reached.binary_search(&body.graph.block_of(step)).is_ok();
    body.losses.iter().any(|&(step, loss)| matches!(loss, Loss::Jump | Loss::Limit) && is_reached(step))
}

/// Says whether that is news.
fn update(body: &mut Body, step: usize, mut targets: Targets, withdrawn: &mut HashSet<usize>) -> bool {
    if is_followed(body, step) && targets.certainty != Certainty::Sure {
        withdrawn.insert(step);
    }
    if withdrawn.contains(&step) {
        targets.certainty = targets.certainty.min(Certainty::Assumed);
    }
    if targets.addresses.is_empty() {
        return body.targets.remove(&step).is_some();
    }
    body.targets.insert(step, targets.clone()) != Some(targets)
}
