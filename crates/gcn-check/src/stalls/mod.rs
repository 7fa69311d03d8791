//! Gives code the `s_delay_alu` that a compiler would. They cost or save time, and never change a result.

mod issue;
mod latency;
mod results;

use crate::hazards::prologue_length;
use crate::repair::delays::{Delay, Dependency, LONGEST_SKIP, counts_for_skip};
use crate::repair::reasons::Reason;
use crate::repair::runs::{Runs, block_around};
use foldhash::HashSet;
use gcn_flow::{Address, Body, Ending, Function, Kinds, Program, Reader};
use gcn_isa::Instruction;
use results::{Pending, Stall};

/// An `s_delay_alu` to insert.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DelayHint {
    pub before: Address,
    pub instruction: Instruction,
    /// The instructions whose results it is for.
    pub reasons: Vec<Reason>,
}

/// For the functions that are wanted, by address. Their waits and padding must be final, and their processors have
/// the instruction. `make_room` is asked once for each, in order, and one that it refuses is left out.
pub fn delay_hints(
    program: &Program,
    is_wanted: &dyn Fn(&Function) -> bool,
    make_room: &mut dyn FnMut(Address) -> bool,
) -> Vec<DelayHint> {
    let functions = program.functions();
    let mut reader = Reader::new(program, &functions);
    let mut hints = Vec::new();
    for function in functions.iter().filter(|function| is_wanted(function)) {
        let body = reader.rough_body(function);
        let pending = issue::pending_by_step(&body);
        hints.extend(pack(&body, &pending, make_room).iter().filter_map(|packed| packed.hint(&body)));
    }
    hints
}

/// One or two stalls, and the step that the first is for.
struct Packed {
    step: usize,
    stalls: Vec<Stall>,
    /// How many instructions later the second is due.
    skip: usize,
}

impl Packed {
    fn hint(&self, body: &Body) -> Option<DelayHint> {
        let code = |position: usize| self.stalls.get(position).map_or(0, |it| it.code);
        let dependencies = [0, 1].map(|position| Dependency { code: code(position), consumer: self.step });
        let instruction = Delay { dependencies, skip: self.skip }.instruction(body.function.target)?;
        let mut reasons = Vec::new();
        for stall in &self.stalls {
            let subject = body.step(stall.producer)?.mnemonic().to_owned();
            reasons.push(Reason { subject, address: Some(body.address(stall.producer)), rule: None });
        }
        reasons.dedup();
        Some(DelayHint { before: body.address(self.step), instruction, reasons })
    }
}

/// For each step, whether nothing may go in front of it.
fn closed_steps(body: &Body) -> Vec<bool> {
    let mut is_closed = vec![false; body.len()];
    is_closed[..prologue_length(body)].fill(true);
    for run in Runs::of(body).iter() {
        is_closed[run.start + 1..run.end].fill(true);
    }
    // A new delay would cancel what is left of the author's.
    for step in body.steps(0..body.len()).filter(|step| step.is(Kinds::DELAY)) {
        is_closed[step.index + 1..Delay::reach(step, body).end].fill(true);
    }
    is_closed
}

/// A delay that states one stall takes in the next, if that is near and in the same block.
fn pack(body: &Body, pending: &[Pending], make_room: &mut dyn FnMut(Address) -> bool) -> Vec<Packed> {
    let is_closed = closed_steps(body);
    let calls = body.paths.nodes.iter().filter(|node| node.ending == Ending::Call);
    let calls: HashSet<usize> = calls.map(|node| node.steps.end - 1).collect();
    let mut all = Vec::<Packed>::new();
    // The instructions since the last delay, while that has room.
    let mut skipped = None;
    for step in body.steps(0..body.len()).take_while(|step| body.function.contains(body.address(step.index))) {
        if step.is(Kinds::DELAY) || block_around(body, step.index).start == step.index {
            skipped = None;
        }
        let stalls = if is_closed[step.index] { Vec::new() } else { pending[step.index].stalls() };
        if let ([stall], Some(skip @ ..=LONGEST_SKIP), Some(last)) = (&stalls[..], skipped, all.last_mut()) {
            last.stalls.push(*stall);
            last.skip = skip;
            skipped = None;
        } else if !stalls.is_empty() && make_room(body.address(step.index)) {
            skipped = if stalls.len() == 1 { Some(0) } else { None };
            all.push(Packed { step: step.index, stalls, skip: 0 });
        }
        skipped = skipped.map(|count| count + 1);
        // A count across these may end at another instruction. Compilers do count across the call of a function.
        if !counts_for_skip(step) || step.is(Kinds::TRANSFER) && !calls.contains(&step.index) {
            skipped = None;
        }
    }
    all
}
