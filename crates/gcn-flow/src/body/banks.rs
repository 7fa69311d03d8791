//! Gives each operand the VGPR bank that is selected on the way to it.

use super::{Body, Loss};
use crate::control::paths::{Ending, NodeId, SubroutineId};
use crate::control::solver::{Analysis, solve};
use crate::instruction::banks::Banks;
use crate::instruction::kinds::Kinds;
use crate::instruction::places::Places;

/// One selection that reaches a point, and another if there is one.
type Selections = (Banks, Option<Banks>);

struct Selection<'b> {
    body: &'b Body<'b>,
    /// By shared subroutine.
    may_select: Vec<bool>,
}

impl<'b> Selection<'b> {
    fn new(body: &'b Body<'b>) -> Selection<'b> {
        let selects = |id| {
            let node = body.paths.node(id);
            node.ending == Ending::Call || node.steps.clone().any(|index| selected(body, index).is_some())
        };
        let unite = |known: &mut bool, more: &bool| *more && !std::mem::replace(known, true);
        Selection { body, may_select: body.paths.gather(false, selects, unite) }
    }
}

fn selected(body: &Body, index: usize) -> Option<Selections> {
    let placed = body.kinds(index).intersects(Kinds::SALU | Kinds::CONTROL).then(|| body.placed(index))?;
    Some((Banks::selected_by(placed.instruction.as_ref()?)?, None))
}

fn merge(known: &mut Selections, arriving: &Selections) -> bool {
    let before = *known;
    known.1 = known.1.or(Some(arriving.0).filter(|&banks| banks != known.0)).or(arriving.1);
    *known != before
}

impl Analysis for Selection<'_> {
    type State = Selections;

    fn pass(&mut self, node: NodeId, state: &mut Selections) {
        let node = self.body.paths.node(node);
        *state = match node.ending {
            Ending::Call => Selections::default(),
            _ => node.steps.clone().rev().find_map(|index| selected(self.body, index)).unwrap_or(*state),
        };
    }

    fn merge(&self, known: &mut Selections, arriving: &Selections) -> bool {
        merge(known, arriving)
    }

    fn resume(&self, callee: SubroutineId, outside: &Selections, inside: &Selections) -> Selections {
        if self.may_select[callee.index()] { *inside } else { *outside }
    }
}

pub(super) fn apply(body: &mut Body, assumes_worst: bool) {
    if (0..body.len()).all(|index| selected(body, index).is_none_or(|(banks, _)| banks == Banks::default())) {
        return;
    }
    let roots = body.paths.entries.iter().chain(&body.paths.hidden).map(|&root| (root, Selections::default()));
    let states = solve(&body.paths, &mut Selection::new(body), roots);
    let mut by_step: Vec<Option<Selections>> = vec![None; body.len()];
    for (node, state) in body.paths.nodes.iter().zip(states) {
        let mut state = state.unwrap_or_default();
        for index in node.steps.clone() {
            state = selected(body, index).unwrap_or(state);
            merge(by_step[index].get_or_insert(state), &state);
        }
    }
    for (index, state) in by_step.into_iter().enumerate() {
        let (Some((banks, other)), Some(step)) = (state, body.step(index)) else { continue };
        let instruction = *step.instruction;
        let mut operands = step.uses.iter().filter(|it| Places::VGPR.overlaps(it.places)).map(|it| it.operand);
        let differs =
            |other: Banks| operands.any(|it| other.offset(&instruction, it) != banks.offset(&instruction, it));
        let is_unsure = other.is_some_and(differs);
        body.steps.select_banks(index, &instruction, banks);
        if is_unsure {
            body.losses.push((index, Loss::Banks));
            if assumes_worst {
                body.steps.widen(index, Places::VGPR, |_| Places::VGPR.start);
            }
        }
    }
}
