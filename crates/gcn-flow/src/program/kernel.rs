//! Finds the kernels of a code object.

use super::{Address, KernelBlock, Label, Program};
use gcn_hsa::{Descriptor, KernelCode, LaunchRecord, RecordForm};
use gcn_isa::Target;
use gcn_object::{SymbolId, SymbolKind};
use std::ops::Range;

pub struct Kernel {
    pub name: Vec<u8>,
    pub launch: LaunchRecord,
    /// The symbol on the launch record, and its place.
    pub symbol: SymbolId,
    pub place: Address,
    /// The first instruction, unless the record points outside the file's bytes.
    pub entry: Option<Address>,
    pub code_size: u64,
    /// The assembler fills this in.
    pub block: Option<KernelBlock>,
    /// Its source shows that no launch adds LDS.
    pub has_fixed_lds: bool,
}

impl Kernel {
    pub fn has_code_at(&self, place: Address) -> bool {
        self.entry.is_some_and(|entry| (entry..entry.plus(self.code_size as i64)).contains(&place))
    }

    /// The bytes of the entry's section, and the kernel's part of them.
    pub fn code<'c>(&self, owner: &'c Program) -> (&'c [u8], Range<usize>) {
        let Some(entry) = self.entry else { return (&[], 0..0) };
        (owner.object.section(entry.section).bytes(), entry.offset as usize..(entry.offset + self.code_size) as usize)
    }
}

/// The kernels, ordered by entry point.
pub(super) fn find_all(owner: &Program) -> Vec<Kernel> {
    let Some(target) = owner.target else { return Vec::new() };
    let mut kernels: Vec<_> = owner.labels().iter().filter_map(|label| read(owner, target, label)).collect();
    kernels.sort_by_key(|kernel| kernel.entry);

    let typed = owner.labels().iter().filter(|label| owner.symbol(label).kind != SymbolKind::NONE);
    let mut limits: Vec<_> = typed.map(|label| label.place).chain(kernels.iter().filter_map(|it| it.entry)).collect();
    limits.sort_unstable();
    for sharing in kernels.chunk_by_mut(|a, b| a.entry == b.entry) {
        let Some(entry) = sharing[0].entry else { continue };
        // Hand-written kernels often have no size. They reach to the next function or variable.
        let next = limits.get(limits.partition_point(|&limit| limit <= entry));
        let to_next = next.filter(|next| next.section == entry.section).map(|next| next.offset - entry.offset);
        let function_size = owner.labels_at(entry).iter().map(|label| owner.symbol(label).size).max();
        for kernel in sharing {
            let stated = match &kernel.launch.form {
                RecordForm::Descriptor(_) => function_size,
                RecordForm::Header(it) => owner.object.symbol(kernel.symbol).size.checked_sub(it.entry_offset() as u64),
            };
            let size = stated.filter(|&size| size > 0).or(to_next).unwrap_or(u64::MAX);
            kernel.code_size = size.min(owner.bytes_from(entry).len() as u64);
        }
    }
    kernels
}

fn read(owner: &Program, target: Target, label: &Label) -> Option<Kernel> {
    let (symbol, place) = (owner.symbol(label), label.place);
    let bytes = owner.bytes_from(place);
    let (name, entry, launch) = if symbol.kind == SymbolKind::HSA_KERNEL {
        let header = KernelCode::read(bytes, target, owner.legacy_version())?;
        (&*symbol.name, Some(place.plus(header.entry_offset())), header.into())
    } else if symbol.is_kernel_descriptor() {
        let descriptor = Descriptor::read(bytes, target.processor())?;
        (symbol.name.strip_suffix(b".kd")?, entry_of(owner, &descriptor, place), descriptor.into())
    } else {
        return None;
    };
    let entry = entry.filter(|&entry| !owner.bytes_from(entry).is_empty());
    Some(Kernel {
        name: name.to_vec(),
        launch,
        symbol: label.symbol,
        place,
        entry,
        code_size: 0,
        block: None,
        has_fixed_lds: false,
    })
}

fn entry_of(owner: &Program, descriptor: &Descriptor, place: Address) -> Option<Address> {
    let field = place.plus(Descriptor::ENTRY_FIELD_OFFSET as i64);
    match owner.relocations_from(field).first().filter(|relocation| relocation.offset == field.offset) {
        Some(relocation) => {
            let symbol = owner.place_of(owner.object.symbol(relocation.symbol?))?;
            Some(symbol.plus(relocation.addend).plus(-(Descriptor::ENTRY_FIELD_OFFSET as i64)))
        }
        None => owner.reach(place.section, (place.offset as i64).wrapping_add(descriptor.entry_offset())),
    }
}
