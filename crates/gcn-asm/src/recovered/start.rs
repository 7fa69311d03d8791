//! `.gcn_inputs`: what a kernel's code counts on at its first instruction.

use crate::block::input_places;
use crate::problem::Result;
use crate::program::Program;
use crate::text::{Cursor, File, Registers};
use gcn_flow::{Kernel, Needs};
use gcn_hsa::{DescriptorField, InputKind};
use gcn_isa::{Generation, Processor};
use std::fmt;

const PRELOADED: &str = "preloaded_arguments";
const PRELOAD_OFFSET: &str = "preload_offset";
const WAVEFRONT_SIZE: &str = "wavefront_size";
const USES_LDS: &str = "uses_lds";
const USES_SCRATCH: &str = "uses_scratch";
const WAVE_OFFSET: &str = "private_segment_wavefront_offset";

/// From GFX12 on these IDs are in trap temporaries, which have a value only if the descriptor asks for it.
const WORKGROUP_IDS: [(&str, InputKind); 3] = [
    ("has_workgroup_id_x", InputKind::WorkgroupIdX),
    ("has_workgroup_id_y", InputKind::WorkgroupIdY),
    ("has_workgroup_id_z", InputKind::WorkgroupIdZ),
];

/// Whether code that was written for one number works with another.
fn still_works(name: &str, before: i64, now: i64) -> bool {
    match name {
        "lds_bytes" | "scratch_bytes" => now >= before,
        _ if name.starts_with("has_") => now >= before,
        // With these on, the code needs another entry, or must keep more caches in step.
        "preloads" | "tg_split" | "wgp_mode" => now <= before,
        _ => now == before,
    }
}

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
pub(crate) struct StartChange<'s> {
    pub name: &'s str,
    pub before: Given,
    /// `None` for an input that is off.
    pub now: Option<Given>,
}

impl Start {
    pub fn of(kernel: &Kernel, processor: Processor) -> Start {
        let inputs = &kernel.launch.inputs;
        let mut start = Start::default();
        for (name, registers) in input_places(inputs) {
            start.add(name, Given::Registers(registers));
        }
        if kernel.launch.preloads_arguments() {
            let dwords = &kernel.launch.preloaded_dwords;
            let first = inputs.first_preloaded_sgpr();
            start.add(PRELOADED, Given::Registers(Registers { file: File::Scalar, first, count: dwords.len() as u16 }));
            start.add(PRELOAD_OFFSET, Given::Number(dwords.start.into()));
        }
        if processor.generation() >= Generation::Gfx12 {
            for (name, kind) in WORKGROUP_IDS {
                let is_on = inputs.scalars.iter().any(|input| input.kind == kind && input.is_enabled);
                start.add(name, Given::Number(is_on.into()));
            }
        }
        start.add(WAVEFRONT_SIZE, Given::Number(kernel.launch.wave_size.lanes().into()));
        start.add("lds_bytes", Given::Number(kernel.launch.lds_bytes.into()));
        start.add("scratch_bytes", Given::Number(kernel.launch.scratch_bytes.into()));
        if kernel.launch.is_descriptor() {
            for (name, field, is_on) in [
                ("preloads", ".amdhsa_user_sgpr_kernarg_preload_length", kernel.launch.has_preload_prologue()),
                ("tg_split", ".amdhsa_tg_split", kernel.launch.splits_workgroups),
                ("wgp_mode", ".amdhsa_workgroup_processor_mode", kernel.launch.wgp_mode),
            ] {
                if DescriptorField::on(field, processor).is_some() {
                    start.add(name, Given::Number(is_on.into()));
                }
            }
        }
        start
    }

    fn add(&mut self, name: &str, given: Given) {
        self.0.push((name.to_owned(), given));
    }

    fn get(&self, name: &str) -> Option<Given> {
        self.0.iter().find(|(known, _)| known == name).map(|&(_, given)| given)
    }

    /// Says which memory the code has no access to, so that no launch has reason to give it any.
    pub fn note_unused_memory(&mut self, needs: &Needs) {
        if needs.lds.count == 0 {
            self.add(USES_LDS, Given::Number(0));
        }
        if needs.scratch.count + needs.stack_buffer.count == 0 {
            self.add(USES_SCRATCH, Given::Number(0));
        }
    }

    pub fn has_no_scratch(&self) -> bool {
        self.get(USES_SCRATCH) == Some(Given::Number(0))
    }

    pub fn has_wave_offset(&self) -> bool {
        self.get(WAVE_OFFSET).is_some()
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
    pub fn changes<'s>(&'s self, now: &Start) -> Vec<StartChange<'s>> {
        let mut changes = Vec::new();
        for (name, before) in &self.0 {
            let change = StartChange { name, before: *before, now: now.get(name) };
            let holds = match (*before, change.now) {
                (Given::Number(before), Some(Given::Number(now))) => still_works(name, before, now),
                (Given::Number(_), None) => true,
                (before, now) => now == Some(before),
            };
            if !holds {
                changes.push(change);
            }
        }
        changes
    }
}

impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let can_break = |(name, given): &&(String, Given)| match *given {
            Given::Number(number @ (0 | 1)) => !still_works(name, number, 1 - number),
            _ => true,
        };
        let facts: Vec<_> = self.0.iter().filter(can_break).map(|(name, given)| format!("{name}={given}")).collect();
        write!(f, ".gcn_inputs {}", facts.join(", "))
    }
}
