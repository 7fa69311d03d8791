//! Instructions that are yet to be inserted, as steps.

use crate::repair::padding::Padding;
use foldhash::HashMap;
use gcn_flow::{Step, Steps};
use gcn_isa::{Instruction, Target};
use std::cell::RefCell;

pub(crate) struct Fillers {
    target: Target,
    known: RefCell<HashMap<Padding, (Vec<Instruction>, Steps)>>,
}

impl Fillers {
    pub fn new(target: Target) -> Fillers {
        Fillers { target, known: RefCell::default() }
    }

    pub fn for_each(&self, padding: Padding, mut visit: impl FnMut(Step)) {
        let mut known = self.known.borrow_mut();
        let (instructions, steps) = known.entry(padding).or_insert_with(|| {
            // Padding that cannot be built is refused where it would be inserted.
            let instructions = padding.instructions(self.target).unwrap_or_default();
            let mut steps = Steps::new(self.target.processor());
            for instruction in &instructions {
                steps.push(instruction);
            }
            (instructions, steps)
        });
        for (index, instruction) in instructions.iter().enumerate() {
            visit(steps.get(index, instruction));
        }
    }
}
