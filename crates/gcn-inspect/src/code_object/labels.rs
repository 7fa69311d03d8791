//! Names for the places that branches lead to and that have no label of their own.

use super::CodeObject;
use crate::text::{shown, signed_hex};
use gcn_flow::{Address, Cutter, Placed, decode_range};
use gcn_isa::{Decoder, Target};
use gcn_object::{Relocation, SectionId};
use std::borrow::Cow;
use std::ops::Range;

struct Destination {
    address: u64,
    /// A listing has an instruction there, and the branch does not wait for a relocation.
    is_instruction: bool,
}

/// Those of one section: `L0`, `L1` and so on, by address, as llvm-objdump numbers them. All views use these names.
pub(crate) struct BranchLabels {
    base: u64,
    destinations: Vec<Destination>,
}

impl BranchLabels {
    pub fn of(owner: &CodeObject, cutter: &Cutter, target: Target, id: SectionId) -> BranchLabels {
        let section = owner.object.section(id);
        let mut found = Vec::new();
        let mut starts = vec![false; section.bytes().len()];
        for piece in cutter.cut(id, !section.is_code()) {
            // LLVM takes variables for code here, and the numbers must agree.
            let decoder = piece.decoder().unwrap_or(Decoder::new(target));
            let is_code = piece.decoder().is_some();
            for placed in decode_range(decoder, section.bytes(), piece.range) {
                starts[placed.offset] = is_code;
                if let Some(offset) = placed.branch_target()
                    && owner.untyped_label_at(Address { section: id, offset: offset as u64 }).is_none()
                {
                    found.push((offset as u64, is_code && owner.branch_relocation(id, &placed).is_none()));
                }
            }
        }
        let destination = |(offset, is_real): (u64, bool)| Destination {
            address: section.address.wrapping_add(offset),
            is_instruction: is_real && usize::try_from(offset).is_ok_and(|it| starts.get(it) == Some(&true)),
        };
        let mut destinations: Vec<_> = found.into_iter().map(destination).collect();
        destinations.sort_unstable_by_key(|it| (it.address, !it.is_instruction));
        destinations.dedup_by_key(|it| it.address);
        BranchLabels { base: section.address, destinations }
    }

    fn number(&self, offset: u64) -> Option<usize> {
        self.destinations.binary_search_by_key(&self.base.wrapping_add(offset), |it| it.address).ok()
    }

    /// Whatever is there, as in llvm-objdump.
    pub fn at(&self, offset: u64) -> Option<String> {
        self.number(offset).map(|number| format!("L{number}"))
    }

    pub fn at_instruction(&self, offset: u64) -> Option<String> {
        self.number(offset).filter(|&it| self.destinations[it].is_instruction).and_then(|_| self.at(offset))
    }

    /// The offsets in `range` that have a name.
    pub fn within(&self, range: Range<usize>, only_instructions: bool) -> impl Iterator<Item = usize> {
        let before = |offset: usize| {
            self.destinations.partition_point(|it| it.address < self.base.saturating_add(offset as u64))
        };
        let inside = &self.destinations[before(range.start)..before(range.end.max(range.start))];
        inside
            .iter()
            .filter(move |it| it.is_instruction || !only_instructions)
            .map(|it| (it.address - self.base) as usize)
    }

    /// What people would call the place that a branch leads to: a symbol, or else one of these labels.
    pub fn operand<'c>(
        &self,
        owner: &'c CodeObject,
        section: SectionId,
        branch: &Placed,
        demangle: bool,
    ) -> Option<Cow<'c, str>> {
        let offset = branch.branch_target()?;
        if let Some(relocation) = owner.branch_relocation(section, branch) {
            let symbol = owner.object.symbol(relocation.symbol?);
            let name = match symbol.section() {
                Some(id) if symbol.name.is_empty() => &owner.object.section(id).name,
                _ => &symbol.name,
            };
            return Some(format!("{}{}", shown(name, demangle), signed_hex(relocation.addend)).into());
        }
        let place = owner.reach(section, offset)?;
        match owner.untyped_label_at(place).or(owner.labels_at(place).last()) {
            Some(label) => Some(shown(&owner.symbol(label).name, demangle)),
            None => self.at_instruction(offset as u64).map(Cow::Owned),
        }
    }
}

impl CodeObject<'_> {
    fn branch_relocation(&self, section: SectionId, branch: &Placed) -> Option<&Relocation> {
        let next = self.relocations_from(Address::new(section, branch.offset)).first();
        next.filter(|it| it.offset < branch.end() as u64 && !self.is_linked())
    }
}
