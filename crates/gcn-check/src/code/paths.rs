//! Paths that leave the code.

use crate::report::finding::{Edit, Finding};
use crate::rules::name::RuleName;
use crate::setting::context::Context;
use gcn_flow::{BlockId, Exit, Kinds, Places, Role, Step};
use gcn_isa::{Argument, Feature, Instruction, Name, Op, Waits};

const BRANCH_TARGET: RuleName = RuleName("branch-target");
const BRANCH_OFFSET_3F: RuleName = RuleName("branch-offset-3f");

pub(crate) fn check<'c>(context: &'c Context) -> impl Iterator<Item = Finding> + 'c {
    let body = context.body;
    let is_own = |block: &&BlockId| body.function.range.contains(&body.graph.instructions_of(**block)[0].offset);
    body.reached
        .iter()
        .filter(is_own)
        .flat_map(|&block| [runs_off(context, block), bad_branch(context, block)])
        .flatten()
}

fn runs_off(context: &Context, block: BlockId) -> Option<Finding> {
    let body = context.body;
    let last = body.steps_of(block).next_back()?;
    let exits = &body.graph.blocks[block.index()].exits;
    let end = body.function.range.end;
    // A jump through registers to the next function is a tail call.
    let jumps_off =
        exits.contains(&Exit::Outside(end as i64)) && last.is(Kinds::BRANCH) && end == body.function.code.len();
    let leaves = exits.contains(&Exit::RunsOff) || jumps_off || last.op() == Op::SCodeEnd;
    if body.function.role == Role::Fragment || !leaves {
        return None;
    }
    let is_padding = |step: &Step| matches!(step.op(), Op::SNop | Op::SCodeEnd);
    let start = body.graph.blocks[block.index()].instructions.start;
    let culprit = body.steps(start.saturating_sub(1)..last.index + 1).rfind(|step| !is_padding(step)).unwrap_or(last);
    // Compilers put nothing after a trap, after a call that does not return, or in a function that is unreachable.
    let is_opening = |step: Step| is_padding(&step) || *step.waits != Waits::NONE || step.writes(Places::MODE);
    let is_empty = body.reached.len() == 1 && !is_padding(&culprit) && body.steps_of(block).all(is_opening);
    let is_meant = is_empty || culprit.is(Kinds::TRANSFER) || culprit.op() == Op::STrap;
    if is_meant || body.graph.instructions_of(block).iter().any(|it| it.instruction.is_none()) {
        return None;
    }
    let finding = context.finding(RuleName::RUNS_OFF_END, culprit.index, "execution can run past the end of the code");
    let after = if jumps_off { end } else { body.placed(culprit.index).end().max(body.placed(start).offset) };
    let before = body.function.address(after);
    Some(match (body.function.role, Instruction::build(body.function.target, Op::SEndpgm, &[])) {
        (Role::Kernel, Ok(end)) => {
            finding.with_edit(Edit::Insert { before, instructions: vec![end] }, None).advising(" where the path ends")
        }
        _ => finding.advising("end the path with `s_endpgm` or a return"),
    })
}

fn bad_branch(context: &Context, block: BlockId) -> Option<Finding> {
    let body = context.body;
    let last = body.steps_of(block).next_back().filter(|last| last.is(Kinds::BRANCH))?;
    if body.processor().has(Feature::Branch3fBug) && last.field(Name::Simm16) == Some(0x3f) {
        let finding =
            context.finding(BRANCH_OFFSET_3F, last.index, "this processor misexecutes a branch whose offset is 0x3f");
        let longer = last.instruction.with_field(Name::Simm16, 0x40);
        let nop = Instruction::build(body.function.target, Op::SNop, &[Argument::Integer(0)]);
        let (Some(longer), Ok(nop)) = (longer, nop) else { return Some(finding) };
        return Some(context.replaced(finding, last.index, [longer, nop]));
    }
    let exits = &body.graph.blocks[block.index()].exits;
    let target = exits.iter().find_map(|exit| if let Exit::Outside(target) = exit { Some(*target) } else { None })?;
    let message = match usize::try_from(target) {
        Ok(target) if body.function.range.contains(&target) => "the branch goes to the middle of an instruction",
        Ok(target) if target <= body.function.code.len() => return None,
        _ => "the branch goes to an address outside its section",
    };
    let is_sure = body.len() > 1 && body.function.role != Role::Fragment;
    is_sure.then(|| context.finding(BRANCH_TARGET, last.index, message).advising("branch to a label"))
}
