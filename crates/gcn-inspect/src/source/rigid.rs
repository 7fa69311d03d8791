//! The code of an object that must keep its length: where recovered source has a pin, or an addend that would change.

use super::computed::{self, Computed};
use super::{jump_tables, pins};
use crate::code_object::CodeObject;
use gcn_flow::{Function, Kinds, PRELOAD_PROLOGUE, PcUse, Placed, Reader, Stretches, pc_use};
use gcn_isa::Decoder;

/// Much quicker than making its body. Only SOP1 instructions read the program counter.
fn may_read_pc(function: &Function) -> bool {
    let decoder = Decoder::new(function.target);
    let mut words = function.range.clone().step_by(4).filter(|at| function.code.get(at + 3) == Some(&0xbe));
    words.any(|at| pc_use(decoder, function.code, &Placed::at(&decoder, function.code, at)).is_some())
}

impl CodeObject<'_> {
    /// The instructions that nothing may go in front of.
    pub(crate) fn rigid_code(&self) -> Stretches {
        let functions = self.functions();
        let mut reader = Reader::new(self, &functions);
        let mut computed = Computed::default();
        let mut ranges = Vec::new();
        for function in functions.iter().filter(|function| may_read_pc(function)) {
            let body = reader.rough_body(function);
            if body.has(Kinds::READS_PC) {
                computed::trace(self, &body, &mut computed);
            }
            for reference in &body.references {
                let start = body.placed(reference.steps.start);
                if let Some(PcUse::Address(sum)) = pc_use(Decoder::new(function.target), function.code, start) {
                    ranges.push(function.address(start.end())..function.address(sum.end));
                }
            }
        }
        jump_tables::read(self, &mut computed);
        ranges.extend(pins::frozen_ranges(self, &computed));
        for base in &computed.numbers {
            let origin = base.origin.plus(base.is_anchor.into());
            ranges.push(origin.min(base.place())..origin.max(base.place()));
        }
        for kernel in &self.kernels {
            if let Some(entry) = kernel.entry
                && kernel.launch.has_preload_prologue()
            {
                ranges.push(entry..entry.plus(PRELOAD_PROLOGUE));
            }
        }
        Stretches::new(ranges)
    }
}
