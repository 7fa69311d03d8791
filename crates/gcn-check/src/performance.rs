//! Waits and `s_nop` that are needless, or longer than needed.

use crate::cache::ObjectCache;
use crate::repair::padding::Padding;
use crate::report::finding::{Finding, plural};
use crate::rules::name::RuleName;
use crate::rules::policy::{Class, Policy};
use crate::setting::context::Context;
use crate::{hazards, waits};
use gcn_flow::{Kinds, Step};
use gcn_isa::{Feature, Name, Waits};
use std::collections::BTreeMap;

const NEEDLESS_WAIT: RuleName = RuleName("needless-wait");
const NEEDLESS_NOP: RuleName = RuleName("needless-nop");

/// What compilers align loops to, at the least.
const LOOP_ALIGNMENT: usize = 32;

pub(crate) fn check(context: &Context, cache: &ObjectCache, policy: &Policy) -> Vec<Finding> {
    let body = context.body;
    let [of_waits, of_nops] = [NEEDLESS_WAIT, NEEDLESS_NOP].map(|rule| policy.wants(rule, Class::Performance));
    if !(of_waits || of_nops) || !body.losses.is_empty() || !hazards::are_known(body.processor()) {
        return Vec::new();
    }
    let weaker =
        if of_waits && !body.may_skip_any() { waits::weaker_waits(body, &cache.traffic) } else { BTreeMap::new() };
    let aligns = |nop: Step| {
        let after = (nop.index..).take(64).find(|&index| !body.kinds(index).contains(Kinds::NOP));
        let starts_block = |index| index == body.len() || body.graph.block_of(index) != body.graph.block_of(nop.index);
        nop.wait_states == 1
            && after.is_none_or(|it| starts_block(it) && body.placed(it - 1).end().is_multiple_of(LOOP_ALIGNMENT))
    };
    // Compilers end a run of memory instructions for any clash among its earlier members too.
    let ends_run = |nop: Step| {
        let beside = [nop.index.wrapping_sub(1), nop.index + 1].map(|index| body.kinds(index));
        let is_run = [Kinds::VMEM, Kinds::SMEM].iter().any(|&kind| beside.iter().all(|it| it.intersects(kind)));
        is_run && nop.wait_states == 1 && hazards::replays_runs(body.function.target)
    };
    // Without it, the branch would have the offset 0x3f.
    let lengthens_branch = |nop: Step| {
        let branch = body.step(nop.index.wrapping_sub(1)).filter(|it| it.is(Kinds::BRANCH));
        body.processor().has(Feature::Branch3fBug) && branch.is_some_and(|it| it.field(Name::Simm16) == Some(0x40))
    };
    let has_purpose = |nop: Step| aligns(nop) || ends_run(nop) || lengthens_branch(nop);
    let is_candidate = |step: Step| {
        let is_idle = of_nops && step.is(Kinds::NOP) && !has_purpose(step) || weaker.contains_key(&step.index);
        is_idle && context.runs.around(step.index).is_none() && body.function.contains(body.address(step.index))
    };
    let rules = cache.hazards(body.function.target, None, true);
    let describe = |(index, least): (usize, Option<u8>)| {
        let (step, least) = (body.step(index)?, least?);
        let (rule, message, padding) = match weaker.get(&index) {
            Some(&Waits::NONE) if least > 0 => return None,
            Some(&waits) if waits::is_blanket(step, body) => {
                let message = format!("on {} this waits for everything, whatever its operand says", body.processor());
                (NEEDLESS_WAIT, message, Padding::of_waits(waits))
            }
            Some(&Waits::NONE) => (NEEDLESS_WAIT, "nothing needs this wait".to_owned(), Padding::NONE),
            Some(&waits) => (NEEDLESS_WAIT, "this waits for more than is needed".to_owned(), Padding::of_waits(waits)),
            None if least >= step.wait_states => return None,
            None if least == 0 => (NEEDLESS_NOP, "no hazard needs this".to_owned(), Padding::NONE),
            None => (
                NEEDLESS_NOP,
                format!("only {} needed here", plural(least, "wait state") + if least == 1 { " is" } else { " are" }),
                Padding::of_wait_states(least),
            ),
        };
        let finding = context.finding(rule, index, message).of_class(Class::Performance);
        Some(context.replaced(finding, index, padding.instructions(body.function.target).ok()?))
    };
    hazards::least_wait_states(body, &rules, &is_candidate).into_iter().filter_map(describe).collect()
}
