//! Instructions that are yet to be inserted, as steps.

use crate::repair::padding::Padding;
use foldhash::HashMap;
use gcn_flow::{Step, Steps};
use gcn_isa::{Decoder, Encoder, Instruction, NoExpressions, Target};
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
            let read = |line: String| {
                let encoded = Encoder::new(self.target).try_encode(line.as_bytes(), &mut NoExpressions)?;
                Decoder::new(self.target).decode(encoded.bytes()).ok()
            };
            let instructions: Vec<_> =
                padding.instructions(self.target.processor()).into_iter().filter_map(read).collect();
            let mut steps = Steps::new(self.target.processor());
            instructions.iter().for_each(|instruction| steps.push(instruction));
            (instructions, steps)
        });
        instructions.iter().enumerate().for_each(|(index, instruction)| visit(steps.get(index, instruction)));
    }
}
