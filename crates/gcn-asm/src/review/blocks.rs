//! Tells the checker the names of each kernel block.

use crate::assembler::Reading;
use crate::block::Closed;
use crate::point::Point;
use crate::sections::Sections;
use crate::text::{File, Registers};
use gcn_flow::{Address, KernelBlock, NamedRegisters, Placement, Places};
use std::ops::Range;

fn addresses(sections: &Sections, code: &Range<Point>) -> Range<Address> {
    let address = |point: Point| Address { section: point.section, offset: sections.offset(point) };
    address(code.start)..address(code.end)
}

fn places(registers: Registers) -> Places {
    let file = match registers.file {
        File::Scalar => Places::SGPR,
        File::Vector => Places::VGPR,
        File::Accumulator => Places::AGPR,
    };
    Places::new(file.start + registers.first, registers.count)
}

fn describe(sections: &Sections, block: &Closed) -> KernelBlock {
    let mut names = Vec::new();
    for lifetime in &block.lifetimes {
        names.push(NamedRegisters {
            name: lifetime.name.clone(),
            places: places(lifetime.registers),
            placement: lifetime.placement,
            code: addresses(sections, &lifetime.code),
        });
    }
    // Such a call has SCC for itself, as a name has its registers.
    for (call, code) in &block.scc_writes {
        let code = addresses(sections, code);
        names.push(NamedRegisters { name: call.clone(), places: Places::SCC, placement: Placement::Allocated, code });
    }
    KernelBlock { code: addresses(sections, &block.code), names }
}

impl super::Review<'_> {
    pub(super) fn attach_blocks(&self, reading: &Reading, code: &mut gcn_flow::Program) {
        for entry in code.kernels.iter().filter_map(|kernel| kernel.entry) {
            if let Some(block) = self.block_at(reading, entry) {
                code.blocks.insert(entry, describe(&reading.program.sections, block));
            }
        }
    }
}
