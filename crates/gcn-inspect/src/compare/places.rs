//! Names for places that stay the same when the places move.

use crate::code_object::CodeObject;
use crate::error::Result;
use crate::text::{hex_bytes, printable, signed_hex};
use gcn_flow::Address;
use gcn_object::{Relocation, RelocationFormat, SymbolKind};
use std::collections::BTreeMap;

/// How many bytes stand for data that has no name.
const FINGERPRINT: usize = 4;

pub(super) struct Places<'c> {
    owner: &'c CodeObject<'c>,
    /// What the linker or the loader writes at a place, and in how many bytes.
    pub pointers: BTreeMap<Address, (String, usize)>,
}

impl<'c> Places<'c> {
    pub fn of(owner: &'c CodeObject<'c>) -> Result<Places<'c>> {
        let mut places = Places { owner, pointers: BTreeMap::new() };
        let (symbols, mut pointers) = (owner.object.dynamic_symbols()?, BTreeMap::new());
        for Relocation { offset, kind, symbol, addend } in owner.object.dynamic_relocations()? {
            let name = match (symbol, owner.place_at(addend as u64)) {
                (Some(id), _) => format!("{}{}", printable(&symbols[id.index()].name), signed_hex(addend)),
                (None, target) => target.map_or(format!("{addend:#x}"), |target| places.name(target)),
            };
            pointers.extend(owner.place_at(offset).map(|place| (place, (name, kind.width().unwrap_or(0)))));
        }
        for (section, it) in owner.object.sections_with_ids().filter(|(_, it)| it.is_loaded()) {
            for relocation in &it.relocations {
                let place = Address { section, offset: relocation.offset };
                pointers.insert(place, (places.relocated(place, relocation), relocation.kind.width().unwrap_or(0)));
            }
        }
        places.pointers = pointers;
        Ok(places)
    }

    fn relocated(&self, place: Address, &Relocation { kind, symbol, addend, .. }: &Relocation) -> String {
        let addend = match self.owner.object.relocation_format {
            RelocationFormat::Rela => addend,
            RelocationFormat::Rel => {
                kind.addend_in(self.owner.bytes_from(place).get(..kind.width().unwrap_or(0)).unwrap_or_default())
            }
        };
        match symbol.map(|id| self.owner.object.symbol(id)) {
            Some(symbol)
                if let Some(home) = self.owner.place_of(symbol).filter(|_| symbol.kind == SymbolKind::SECTION) =>
            {
                self.name(home.plus(addend))
            }
            symbol => format!("{}{}", printable(symbol.map_or(b"0", |it| &it.name)), signed_hex(addend)),
        }
    }

    /// A symbol and a distance, a slot of the global offset table by its symbol, or else the bytes that are there.
    pub fn name(&self, place: Address) -> String {
        let (owner, section) = (self.owner, self.owner.object.section(place.section));
        let holds_it = |label: &&gcn_flow::Label| {
            let size = owner.symbol(label).size;
            place.offset - label.place.offset < size || size == 0
        };
        match (owner.label_before(place).filter(holds_it), self.pointers.get(&place)) {
            (_, Some((pointer, _))) if *section.name == *b".got" => format!("{pointer}@got"),
            (Some(label), _) => {
                format!(
                    "{}{}",
                    printable(&owner.symbol(label).name),
                    signed_hex((place.offset - label.place.offset) as i64)
                )
            }
            (None, _) => {
                let bytes = owner.bytes_from(place);
                format!("<{} {}>", printable(&section.name), hex_bytes(&bytes[..bytes.len().min(FINGERPRINT)]))
            }
        }
    }
}
