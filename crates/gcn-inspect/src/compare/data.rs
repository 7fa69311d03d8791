//! The data of a code object, without its addresses.

use super::places::{Places, unplaced_value};
use super::regions::Region;
use crate::text::hex_bytes;
use gcn_hsa::Descriptor;
use gcn_hsa::metadata::Metadata;
use gcn_object::{Binding, SymbolKind, Visibility};
use std::collections::BTreeMap;

/// One of the things that are compared under a name.
#[derive(PartialEq, Eq)]
pub(super) enum Datum {
    /// Without the zeros at the end, since padding changes with the addresses. Pointers go by their offsets.
    Bytes {
        bytes: Vec<u8>,
        pointers: Vec<(usize, String)>,
        is_writable: bool,
    },
    Variable {
        place: String,
        size: u64,
        is_exported: bool,
    },
    Note(Vec<u8>),
    /// An absolute, common or LDS symbol that other objects can see.
    Unplaced(String),
}

pub(super) type Data = BTreeMap<Vec<u8>, Vec<Datum>>;

fn bytes(places: &Places, region: &Region) -> Option<Datum> {
    let start = places.start_of(region)?;
    let mut bytes = places.bytes(start, region.end).to_vec();
    let mut pointers = Vec::new();
    for (place, pointer) in places.pointers.range(start..region.end) {
        let offset = (place.offset - start.offset) as usize;
        for byte in bytes.iter_mut().skip(offset).take(pointer.kind.width().unwrap_or(0)) {
            *byte = 0;
        }
        pointers.push((offset, places.pointer_name(pointer)));
    }
    bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
    Some(Datum::Bytes { bytes, pointers, is_writable: places.is_writable(start) })
}

/// Each variable, and under a section's name the bytes that belong to none.
pub(super) fn contents(places: &Places) -> Data {
    let owner = places.owner;
    let mut all = Data::new();
    for region in &places.regions {
        if let Some(datum) = bytes(places, region) {
            all.entry(places.key(region).to_vec()).or_default().push(datum);
        }
    }
    for label in owner.labels() {
        let symbol = owner.symbol(label);
        if symbol.kind == SymbolKind::OBJECT && !symbol.is_kernel_descriptor() {
            let is_visible = matches!(symbol.visibility, Visibility::Default | Visibility::Protected);
            let is_exported = is_visible && symbol.binding != Binding::Local;
            let variable = Datum::Variable { place: places.name(label.place), size: symbol.size, is_exported };
            all.entry(symbol.name.to_vec()).or_default().push(variable);
        }
    }
    for symbol in owner.object.symbols.iter().filter(|symbol| !symbol.is_local()) {
        if let Some(value) = unplaced_value(symbol) {
            all.entry(symbol.name.to_vec()).or_default().push(Datum::Unplaced(value));
        }
    }
    // Metadata is compared key by key, and GNU's notes only tell one build from another.
    for note in owner.object.notes().flatten() {
        if note.name != b"GNU" && !matches!(Metadata::from_note(&note), Some(Ok(_))) {
            let name = format!("note {} {}", String::from_utf8_lossy(note.name), note.kind);
            all.entry(name.into_bytes()).or_default().push(Datum::Note(note.descriptor.to_vec()));
        }
    }
    // clang names a marker after each compilation.
    all.retain(|name, _| !name.starts_with(b"__hip_cuid_"));
    all
}

/// One that no block of directives gives, without its entry point.
pub(super) fn descriptor(descriptor: &Descriptor) -> String {
    let (before, rest) = descriptor.bytes().split_at(Descriptor::ENTRY_FIELD_OFFSET);
    format!("{}..{}", hex_bytes(before), hex_bytes(&rest[8..]))
}
