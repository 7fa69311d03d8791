//! The data of a code object, cut into variables and the runs of bytes between them.

use crate::code_object::CodeObject;
use gcn_flow::{Address, Content, Cutter, Label};
use gcn_object::{Section, SectionId, SectionKind as Kind};
use std::ops::Range;

pub(super) struct Region {
    pub start: Address,
    pub end: Address,
    /// `None` for data without a name.
    pub label: Option<Label>,
    /// No symbol says where it ends, so an address in it may be meant for what follows too.
    pub is_open: bool,
}

/// Not what a linker derives from the rest.
fn is_compared(section: &Section) -> bool {
    let kinds = [Kind::PROGBITS, Kind::NOBITS, Kind::INIT_ARRAY, Kind::FINI_ARRAY, Kind::PREINIT_ARRAY];
    section.is_loaded() && kinds.contains(&section.kind) && !matches!(&*section.name, b".got" | b".eh_frame")
}

/// In order.
pub(super) fn find(owner: &CodeObject) -> Vec<Region> {
    let mut regions = Vec::new();
    let Some(target) = owner.target else { return regions };
    let cutter = Cutter::new(owner, target);
    for (id, section) in owner.object.sections_with_ids().filter(|(_, section)| is_compared(section)) {
        if section.kind == Kind::NOBITS {
            cut(owner, id, 0..section.size(), &mut regions);
            continue;
        }
        let is_data = |piece: &gcn_flow::Piece| matches!(piece.content, Content::Data);
        for run in cutter.cut(id, false).chunk_by(|a, b| is_data(a) && is_data(b)).filter(|run| is_data(&run[0])) {
            cut(owner, id, run[0].range.start as u64..run[run.len() - 1].range.end as u64, &mut regions);
        }
    }
    regions
}

/// A label within a variable starts no region.
fn cut(owner: &CodeObject, section: SectionId, range: Range<u64>, regions: &mut Vec<Region>) {
    let last = Address { section, offset: range.end };
    let mut start = Address { section, offset: range.start };
    while start < last {
        let label = owner.labels_at(start).iter().max_by_key(|label| owner.symbol(label).size).copied();
        let size = label.map_or(0, |label| owner.symbol(&label).size);
        let end = match size {
            0 => owner.labels_between(start.plus(1), last).first().map_or(last, |label| label.place),
            _ => last.min(Address { section, offset: start.offset.saturating_add(size) }),
        };
        regions.push(Region { start, end, label, is_open: size == 0 });
        start = end;
    }
}
