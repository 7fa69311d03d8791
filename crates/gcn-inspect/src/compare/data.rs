//! The data of a code object, without its addresses.

use super::places::Places;
use crate::code_object::CodeObject;
use crate::text::hex_bytes;
use gcn_flow::{Address, Content, Cutter};
use gcn_hsa::Descriptor;
use gcn_object::{Section, SectionKind as Kind};
use std::collections::BTreeMap;

/// Not what a linker derives from the rest.
fn is_compared(section: &Section) -> bool {
    section.is_loaded()
        && matches!(section.kind, Kind::PROGBITS | Kind::INIT_ARRAY | Kind::FINI_ARRAY | Kind::PREINIT_ARRAY)
        && !matches!(&*section.name, b".got" | b".eh_frame")
}

/// The bytes of each variable, and under a section's name those that belong to none. A pointer is its target's name.
pub(super) fn contents(owner: &CodeObject, places: &Places) -> BTreeMap<Vec<u8>, Vec<u8>> {
    let mut all = BTreeMap::<_, Vec<u8>>::new();
    let Some(cutter) = owner.target.map(|target| Cutter::new(owner, target)) else { return all };
    // clang names a marker after each compilation.
    let is_marker = |name: &[u8]| name.starts_with(b"__hip_cuid_");
    for (id, section) in owner.object.sections_with_ids().filter(|(_, section)| is_compared(section)) {
        for piece in cutter.cut(id, false).iter().filter(|piece| matches!(piece.content, Content::Data)) {
            let mut bytes = section.bytes()[piece.range.clone()].to_vec();
            let mut names = Vec::new();
            for (place, (name, size)) in places.pointers.range(piece.start()..Address::new(id, piece.range.end)) {
                let offset = place.offset as usize - piece.range.start;
                bytes[offset..].iter_mut().take(*size).for_each(|byte| *byte = 0);
                names.extend(format!("{offset}:{name}").bytes());
            }
            // Padding changes with the addresses.
            bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
            bytes.extend(names);
            let name = piece.labels.last().map_or(&section.name, |label| &owner.symbol(label).name);
            if !bytes.is_empty() && !is_marker(name) {
                all.entry(name.to_vec()).or_default().extend(bytes);
            }
        }
    }
    for label in owner.labels() {
        let symbol = owner.symbol(label);
        if symbol.kind == gcn_object::SymbolKind::OBJECT && !symbol.is_kernel_descriptor() && !is_marker(&symbol.name) {
            all.entry(symbol.name.to_vec()).or_default().extend(symbol.size.to_le_bytes());
        }
    }
    all
}

/// One that no block of directives gives, without its entry point.
pub(super) fn descriptor(descriptor: &Descriptor) -> String {
    let (before, rest) = descriptor.bytes().split_at(Descriptor::ENTRY_FIELD_OFFSET);
    format!("{}..{}", hex_bytes(before), hex_bytes(&rest[8..]))
}
