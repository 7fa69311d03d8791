//! `.gcn_inputs`: what a kernel's code counts on at its first instruction.

use crate::block::input_places;
use crate::problem::Result;
use crate::program::Program;
use crate::text::{Cursor, File, Registers};
use gcn_flow::{Kernel, Launch};
use gcn_isa::Processor;
use std::fmt;

const PRELOADED: &str = "preloaded_arguments";
const PRELOAD_OFFSET: &str = "preload_offset";
const WAVEFRONT_SIZE: &str = "wavefront_size";
const USES_LDS: &str = "uses_lds";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Given {
    Registers(Registers),
    Number(i64),
}

impl fmt::Display for Given {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Given::Registers(registers) => registers.fmt(f),
            Given::Number(number) => number.fmt(f),
        }
    }
}

/// Each fact with its name.
#[derive(Default)]
pub(crate) struct Start(Vec<(String, Given)>);

/// A fact that no longer holds.
pub(crate) struct Change<'s> {
    pub name: &'s str,
    pub before: Given,
    /// `None` for an input that is off.
    pub now: Option<Given>,
}

impl Start {
    pub fn of(kernel: &Kernel, processor: Processor) -> Start {
        let inputs = kernel.inputs(processor);
        let mut start = Start::default();
        for (name, registers) in input_places(&inputs) {
            start.add(name, Given::Registers(registers));
        }
        if let Launch::Descriptor(descriptor) = &kernel.launch
            && descriptor.preloads_arguments()
        {
            let dwords = descriptor.preloaded_dwords();
            let first = inputs.first_preloaded_sgpr();
            start.add(PRELOADED, Given::Registers(Registers { file: File::Scalar, first, count: dwords.len() as u16 }));
            start.add(PRELOAD_OFFSET, Given::Number(dwords.start.into()));
        }
        start.add(WAVEFRONT_SIZE, Given::Number(kernel.wave_size().lanes().into()));
        start
    }

    fn add(&mut self, name: &str, given: Given) {
        self.0.push((name.to_owned(), given));
    }

    fn get(&self, name: &str) -> Option<Given> {
        self.0.iter().find(|(known, _)| known == name).map(|&(_, given)| given)
    }

    /// Says that the code has no access to LDS, so that no launch has reason to add any.
    pub fn note_no_lds(&mut self) {
        self.add(USES_LDS, Given::Number(0));
    }

    pub fn has_no_lds(&self) -> bool {
        self.get(USES_LDS) == Some(Given::Number(0))
    }

    /// `NAME=s[0:1], NAME=64, ...`
    pub fn read(program: &mut Program, line: &mut Cursor) -> Result<Start> {
        let mut start = Start::default();
        line.list(|line| {
            let name = line.name("an input such as `kernarg_ptr`")?;
            line.expect(b'=')?;
            let given = match Registers::read(line, |index| program.constant(index).ok()) {
                Some(registers) => Given::Registers(registers),
                None => Given::Number(program.constant(line)?),
            };
            start.add(&name.to_string(), given);
            Ok(())
        })?;
        Ok(start)
    }

    /// What `now` has otherwise. Without preloading, a kernel's first instructions load the arguments.
    pub fn changes<'s>(&'s self, now: &Start) -> Vec<Change<'s>> {
        let mut changes = Vec::new();
        for (name, before) in &self.0 {
            let change = Change { name, before: *before, now: now.get(name) };
            let is_void = change.now.is_none() && matches!(before, Given::Number(_));
            if change.now != Some(*before) && !is_void {
                changes.push(change);
            }
        }
        changes
    }
}

impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let facts: Vec<_> = self.0.iter().map(|(name, given)| format!("{name}={given}")).collect();
        write!(f, ".gcn_inputs {}", facts.join(", "))
    }
}
