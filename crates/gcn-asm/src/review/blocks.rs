//! Tells the checker what only the source of a kernel block shows.

use crate::block::Closed;
use crate::point::Point;
use crate::sections::Sections;
use crate::text::Registers;
use gcn_flow::{Address, KernelBlock, NamedRegisters, Placement, Places};
use std::ops::Range;

fn addresses(sections: &Sections, code: &Range<Point>) -> Range<Address> {
    let address = |point: Point| Address { section: point.section, offset: sections.offset(point) };
    address(code.start)..address(code.end)
}

pub(super) fn describe(sections: &Sections, block: &Closed) -> KernelBlock {
    let mut names = Vec::new();
    for lifetime in &block.lifetimes {
        names.push(NamedRegisters {
            name: lifetime.name.clone(),
            places: lifetime.registers.places(),
            placement: lifetime.placement,
            code: addresses(sections, &lifetime.code),
        });
    }
    // Such a call has SCC for itself, as a name has its registers.
    for (call, code) in &block.scc_writes {
        let code = addresses(sections, code);
        names.push(NamedRegisters { name: call.clone(), places: Places::SCC, placement: Placement::Allocated, code });
    }
    KernelBlock {
        code: addresses(sections, &block.code),
        body: addresses(sections, &(block.body_start..block.code.end)).start,
        names,
        has_dynamic_lds: block.header.has_dynamic_lds,
        packed_workgroup_ids: block.packed_workgroup_ids.map(Registers::places),
    }
}
