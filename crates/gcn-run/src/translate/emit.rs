//! Puts a graph's nodes in order, and gives their values places.

use super::graph::{Graph, MOST_ARGUMENTS, Node, Operation, Slot, Term, Write};
use super::step::Step;
use crate::compute::primitive::Narrow;
use crate::machine::fault::{Fallible, Fault};
use crate::machine::wave::{BROADCAST_ROW, EXEC, IMMEDIATE, TEMPORARY_ROWS, TEMPORARY_SCALARS, ZERO_ROW, ZERO_SCALAR};

/// Appends the steps of an instruction, and empties its graph but for the tables.
pub fn emit(graph: &Graph, steps: &mut Vec<Step>) -> Fallible {
    let mut writes = graph.writes.take();
    for write in &mut writes {
        copy_unless_computed(graph, write);
    }
    let nodes = graph.nodes.take();
    let mut order = Vec::with_capacity(nodes.len());
    for write in &writes {
        visit(&nodes, write.term, &mut order);
    }
    let places = vec![[None; 2]; nodes.len()];
    let mut emitter = Emitter { nodes: &nodes, order: &order, writes, places, busy: Vec::new(), steps };
    for position in 0..order.len() {
        emitter.emit_node(position)?;
    }
    emitter.finish()
}

/// So every write takes a node's result, of its own kind, and a swap reads both registers before it writes one.
fn copy_unless_computed(graph: &Graph, write: &mut Write) {
    let is_uniform = matches!(write.slot, Slot::Scalar(_));
    if matches!(write.term, Term::Result(..)) && graph.is_uniform(write.term) == is_uniform {
        return;
    }
    let mut nodes = graph.nodes.borrow_mut();
    nodes.push(copy(write.term, is_uniform));
    write.term = Term::Result(nodes.len() as u16 - 1, 0);
}

fn copy(term: Term, is_uniform: bool) -> Node {
    let mut arguments = [Term::Constant(0); MOST_ARGUMENTS];
    arguments[0] = term;
    Node { operation: Operation::Narrow(Narrow::Copy), arguments, is_uniform }
}

fn visit(nodes: &[Node], term: Term, order: &mut Vec<u16>) {
    let Term::Result(index, _) = term else { return };
    if order.contains(&index) {
        return;
    }
    for argument in nodes[usize::from(index)].arguments {
        visit(nodes, argument, order);
    }
    order.push(index);
}

struct Emitter<'e> {
    nodes: &'e [Node],
    order: &'e [u16],
    /// Those that are not yet made.
    writes: Vec<Write>,
    /// Where the two words of each node are.
    places: Vec<[Option<Slot>; 2]>,
    /// The temporaries that are in use, with what they hold.
    busy: Vec<(Slot, Term)>,
    steps: &'e mut Vec<Step>,
}

impl Emitter<'_> {
    fn emit_node(&mut self, position: usize) -> Fallible {
        let index = self.order[position];
        let node = self.nodes[usize::from(index)];
        let mut step = self.step_with_arguments(&node)?;
        let mut busy = std::mem::take(&mut self.busy);
        busy.retain(|&(_, term)| matches!(term, Term::Result(..)) && self.is_needed(term, position));
        self.busy = busy;

        let parts = if matches!(node.operation, Operation::Wide(_) | Operation::Collect) { 2 } else { 1 };
        for part in 0..parts {
            let term = Term::Result(index, part);
            let slot = match self.direct_write(term, position) {
                Some(write) => {
                    step.is_masked |= write.is_masked;
                    write.slot
                }
                None => self.temporary(term, node.is_uniform)?,
            };
            self.places[usize::from(index)][usize::from(part)] = Some(slot);
            step.results[usize::from(part)] = number(slot);
        }
        self.steps.push(step);
        Ok(())
    }

    fn is_read_after(&self, term: Term, position: usize) -> bool {
        self.order[position + 1..].iter().any(|&later| self.nodes[usize::from(later)].arguments.contains(&term))
    }

    fn is_needed(&self, term: Term, position: usize) -> bool {
        self.is_read_after(term, position) || self.writes.iter().any(|write| write.term == term)
    }

    /// Takes the write of this value, if it can be made now: nothing that follows needs what it replaces.
    fn direct_write(&mut self, term: Term, position: usize) -> Option<Write> {
        let found = self.writes.iter().position(|write| write.term == term)?;
        let slot = self.writes[found].slot;
        let is_written_twice = self.writes.iter().filter(|write| write.slot == slot).count() > 1;
        let is_exec = [EXEC, EXEC + 1].map(|index| Slot::Scalar(index as u16)).contains(&slot);
        let masks_a_write = is_exec && self.writes.iter().any(|write| write.is_masked);
        if is_written_twice || masks_a_write || self.is_read_after(Term::Old(slot), position) {
            return None;
        }
        Some(self.writes.remove(found))
    }

    fn temporary(&mut self, term: Term, is_uniform: bool) -> Fallible<Slot> {
        let numbers = if is_uniform { TEMPORARY_SCALARS } else { TEMPORARY_ROWS };
        let slot_of = if is_uniform { Slot::Scalar } else { Slot::Row };
        let mut slots = numbers.map(|number| slot_of(number as u16));
        let free = slots.find(|slot| self.busy.iter().all(|(busy, _)| busy != slot)).ok_or_else(Fault::no_semantics)?;
        self.busy.push((free, term));
        Ok(free)
    }

    fn step_with_arguments(&mut self, node: &Node) -> Fallible<Step> {
        let mut step = Step::new(node.operation, node.is_uniform);
        // A step carries one constant, and broadcasts one scalar. Any other takes a step of its own.
        let mut carried = None;
        for (position, term) in node.arguments.into_iter().enumerate() {
            let takes_scalar = match node.operation {
                Operation::Narrow(_) => node.is_uniform,
                Operation::Expand => true,
                Operation::ReadLane => position == 1,
                _ => false,
            };
            let slot = match term {
                Term::Constant(0) if takes_scalar => Some(Slot::Scalar(ZERO_SCALAR as u16)),
                Term::Constant(0) => Some(Slot::Row(ZERO_ROW as u16)),
                Term::Constant(_) => None,
                Term::Old(slot) => Some(slot),
                Term::Result(index, part) => self.places[usize::from(index)][usize::from(part)],
            };
            step.arguments[position] = match slot {
                Some(Slot::Row(row)) => row,
                Some(Slot::Scalar(scalar)) if takes_scalar => scalar,
                _ if carried.is_some_and(|carried| carried != term) => self.copy_to_temporary(term, takes_scalar)?,
                _ => {
                    carried = Some(term);
                    carry(&mut step, term, slot, takes_scalar)
                }
            };
        }
        Ok(step)
    }

    fn copy_to_temporary(&mut self, term: Term, is_uniform: bool) -> Fallible<u16> {
        let mut step = self.step_with_arguments(&copy(term, is_uniform))?;
        // It is free again after the step that it is for.
        step.results[0] = number(self.temporary(Term::Constant(0), is_uniform)?);
        self.steps.push(step);
        Ok(step.results[0])
    }

    /// Makes the writes that had to wait. Those of rows go first, since one of a scalar may change EXEC.
    fn finish(mut self) -> Fallible {
        let mut writes = std::mem::take(&mut self.writes);
        writes.sort_by_key(|write| matches!(write.slot, Slot::Scalar(_)));
        for write in writes {
            let mut step = self.step_with_arguments(&copy(write.term, matches!(write.slot, Slot::Scalar(_))))?;
            step.results[0] = number(write.slot);
            step.is_masked = write.is_masked;
            self.steps.push(step);
        }
        Ok(())
    }
}

/// Makes a step bring a constant or a scalar along, and gives the place where it then is.
fn carry(step: &mut Step, term: Term, slot: Option<Slot>, takes_scalar: bool) -> u16 {
    if let Term::Constant(bits) = term {
        step.immediate = bits;
    }
    let scalar = slot.map_or(IMMEDIATE as u16, number);
    if takes_scalar {
        return scalar;
    }
    step.broadcast = Some(scalar as u8);
    BROADCAST_ROW as u16
}

fn number(slot: Slot) -> u16 {
    let (Slot::Scalar(number) | Slot::Row(number)) = slot;
    number
}
