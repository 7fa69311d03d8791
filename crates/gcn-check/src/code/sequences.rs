//! `s_clause` and `s_delay_alu`, which speak of the instructions around them by their number.

use crate::repair::delays::{Delay, Referent};
use crate::repair::runs::{block_around, clause_members, clause_of};
use crate::report::finding::Finding;
use crate::rules::name::RuleName;
use crate::setting::context::Context;
use gcn_flow::{Kinds, Step};
use gcn_isa::{Family, Feature, Flags, Generation, Name, Op, Processor};

#[derive(PartialEq, Eq)]
enum Direction {
    Any,
    Load,
    Store,
    Atomic,
}

/// What the instructions of a clause must have in common: a unit, a direction, and a way through the image unit.
/// `None` for those that no clause can hold.
fn clause_type(step: Step, processor: Processor) -> Option<(Kinds, Direction, Option<bool>)> {
    let generation = processor.generation();
    let is_long_image = step.is(Kinds::IMAGE) && step.instruction.size() > 8 && processor.has(Feature::ImageClauseBug);
    let unit = match step.kinds {
        _ if step.is_set(Name::Gds) || is_long_image || step.op().has(Flags::TENSOR) => return None,
        _ if step.is(Kinds::DS) && step.op().has(Flags::ASYNC) => Kinds::VMEM,
        _ if step.is(Kinds::IMAGE) && generation == Generation::Gfx11 => Kinds::IMAGE,
        _ => [Kinds::FLAT, Kinds::VMEM, Kinds::DS, Kinds::SMEM, Kinds::VALU].into_iter().find(|&unit| step.is(unit))?,
    };
    let direction = match step.family() {
        _ if !step.is(Kinds::VMEM) || !matches!(generation, Generation::Gfx11 | Generation::Gfx12) => Direction::Any,
        Family::Atomic(_) => Direction::Atomic,
        Family::Store => Direction::Store,
        _ => Direction::Load,
    };
    Some((unit, direction, (unit == Kinds::IMAGE).then(|| step.instruction.is_sampled())))
}

/// Anywhere but at its start.
fn fits_any_clause(step: Step) -> bool {
    matches!(step.op(), Op::SNop | Op::SSleep | Op::SDelayAlu | Op::STrap | Op::SSetVgprMsb)
}

fn check_clause(context: &Context, clause: Step) -> Option<Finding> {
    let (body, members) = (context.body, clause_members(clause));
    let end = block_around(body, clause.index).end;
    let of_first = body.step(members.start).and_then(|first| clause_type(first, body.processor()));
    let may_follow = |step: Step| fits_any_clause(step) || clause_type(step, body.processor()) == of_first;
    let is_member = |step| of_first.is_some() && may_follow(step);
    let fits = |&index: &usize| index < end && body.step(index).is_none_or(is_member);
    let stranger = members.clone().find(|index| !fits(index))?;
    let message = match body.step(stranger) {
        Some(step) if stranger < end && clause_type(step, body.processor()).is_some() => {
            format!("the clause takes in `{}`, an instruction of another kind than its first", step.mnemonic())
        }
        Some(step) if stranger < end => format!("the clause takes in `{}`, which no clause can hold", step.mnemonic()),
        _ => "the clause reaches past the end of its block".to_owned(),
    };
    let finding = context.finding(RuleName::CLAUSE_CONTENTS, clause.index, message);
    let finding = context.replaced(finding, clause.index, clause_of(stranger - members.start, clause));
    Some(if stranger < body.len() {
        finding.because(context.site(stranger), "the clause must end before this")
    } else {
        finding
    })
}

fn check_delay(context: &Context, step: Step) -> Option<Finding> {
    let (body, delay) = (context.body, Delay::of(step, context.body));
    let end = block_around(body, step.index).end;
    let is_astray = delay.dependencies.map(|it| it.consumer < end && it.referent(body) == Referent::Unrelated);
    let consumer = body.step(delay.dependencies[is_astray.iter().position(|&is| is)?].consumer)?;
    let mut corrected = delay;
    corrected.dependencies.iter_mut().zip(is_astray).filter(|it| it.1).for_each(|(it, _)| *it = it.corrected(body));
    let message = format!("the delay is for an instruction whose result `{}` does not use", consumer.mnemonic());
    let finding = context.replaced(
        context.finding(RuleName::DELAY_TARGET, step.index, message),
        step.index,
        corrected.instruction(body.function.target),
    );
    Some(finding.because(context.site(consumer.index), "this is delayed"))
}

pub(crate) fn check(context: &Context) -> Vec<Finding> {
    let is_wanted = context.may_want(RuleName::CLAUSE_CONTENTS) || context.may_want(RuleName::DELAY_TARGET);
    if !is_wanted || !context.body.has(Kinds::CLAUSE | Kinds::DELAY) {
        return Vec::new();
    }
    let check = |step: Step| match step.kinds {
        kinds if kinds.contains(Kinds::CLAUSE) => check_clause(context, step),
        kinds if kinds.contains(Kinds::DELAY) => check_delay(context, step),
        _ => None,
    };
    context.body.covered_steps().filter_map(check).collect()
}
