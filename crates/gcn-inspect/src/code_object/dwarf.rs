//! An object's DWARF sections, ready to be read.

use crate::code_object::CodeObject;
use gcn_flow::Address;
use gcn_object::{RelocationFormat, Section, SectionId};
use gimli::{DwarfSections, EndianSlice, LittleEndian};

pub(crate) type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// The sections of a relocatable object all start at 0, so each gets its own range of addresses here.
pub(super) fn unique_address(owner: &CodeObject, place: Address) -> u64 {
    match owner.is_linked() || !owner.object.section(place.section).is_loaded() {
        true => owner.address_of(place),
        false => (u64::from(place.section.0) << 32).wrapping_add(place.offset),
    }
}

/// The inverse of [`unique_address`].
pub(crate) fn place_in_dwarf(owner: &CodeObject, address: u64) -> Option<Address> {
    let section = SectionId((address >> 32) as u32);
    let in_object = || owner.reach(section, address as u32 as i64);
    if owner.is_linked() {
        owner.place_at(address)
    } else if section.index() < owner.object.sections.len() {
        in_object()
    } else {
        None
    }
}

fn relocated(owner: &CodeObject, section: &Section) -> Vec<u8> {
    let mut bytes = section.bytes().to_vec();
    for relocation in &section.relocations {
        let place = relocation.symbol.and_then(|symbol| owner.place_of(owner.object.symbol(symbol)));
        let width = relocation.kind.width().unwrap_or(0);
        let field = bytes.get_mut(relocation.offset as usize..).and_then(|rest| rest.get_mut(..width));
        let (Some(place), Some(field)) = (place, field) else { continue };
        let addend = match owner.object.relocation_format {
            RelocationFormat::Rela => relocation.addend,
            RelocationFormat::Rel => relocation.kind.addend_in(field),
        };
        field.copy_from_slice(&unique_address(owner, place.plus(addend)).to_le_bytes()[..width]);
    }
    bytes
}

/// Unpacked and relocated. Those that the object lacks are empty.
pub(super) fn load_sections(owner: &CodeObject, unpack_limit: u64) -> Result<DwarfSections<Vec<u8>>, String> {
    let load = |id: gimli::SectionId| {
        let Some(mut section) = owner.object.section_named(id.name()).cloned() else { return Ok(Vec::new()) };
        section.decompress(unpack_limit).map(|()| relocated(owner, &section))
    };
    DwarfSections::load(load).map_err(|error| error.to_string())
}
