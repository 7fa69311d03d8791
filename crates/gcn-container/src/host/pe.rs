//! Windows libraries and executables. Their sections cannot move, so what goes into one must fit.

use super::{DeviceSection, Holding};
use crate::formats::kpack;
use crate::formats::sequence::Resized;
use crate::rope::{Edits, Rope};
use gcn_object::Error;
use gcn_object::bounds::slice;
use goblin::pe::header::{CoffHeader, DosHeader, SIZEOF_PE_MAGIC};
use goblin::pe::section_table::{SIZEOF_SECTION_TABLE, SectionTable};
use std::ops::Range;

const VIRTUAL_SIZE_FIELD: usize = 8;

/// The offset of the table of sections, and its entries.
fn sections(file: &[u8]) -> Result<(usize, Vec<SectionTable>), Error> {
    let mut cursor = DosHeader::parse(file)?.pe_pointer as usize + SIZEOF_PE_MAGIC;
    let header = CoffHeader::parse(file, &mut cursor)?;
    let table = cursor + usize::from(header.size_of_optional_header);
    Ok((table, header.sections(file, &mut { table })?))
}

/// Where the headers and the sections lie.
pub fn extents(file: &[u8]) -> Result<Vec<Range<u64>>, Error> {
    let (table, sections) = sections(file)?;
    let contents = sections.iter().map(|it| (u64::from(it.pointer_to_raw_data), u64::from(it.size_of_raw_data)));
    let headers = (0, (table + sections.len() * SIZEOF_SECTION_TABLE) as u64);
    Ok(contents.chain([headers]).map(|(start, size)| start..start + size).collect())
}

pub fn device_sections(file: &[u8]) -> Result<Vec<DeviceSection>, Error> {
    let mut found = Vec::new();
    for (index, section) in sections(file)?.1.iter().enumerate() {
        let start = section.pointer_to_raw_data as usize;
        let contents = || slice(file, start as u64, section.size_of_raw_data.into(), "a PE section");
        // Linkers cut section names to eight bytes.
        let name = section.name().unwrap_or_default();
        if name == ".kpackrf" {
            return Err(kpack::redirection(contents()?));
        } else if name.starts_with(".hip_fat") || name.starts_with(".llvm.of") {
            found.push(DeviceSection { index, range: start..start + contents()?.len(), holding: Holding::Sequence });
        }
    }
    Ok(found)
}

pub fn replace<'a>(file: &'a [u8], section: &DeviceSection, resized: Resized<'a>) -> Result<Rope<'a>, Error> {
    if resized.growth > 0 {
        return Err(Error::new(format!(
            "the new code object does not fit: its bundle needs up to {} bytes more than it has, and cannot grow in a \
             PE file",
            resized.growth
        )));
    }
    let (table, sections) = sections(file)?;
    let mut edits = Edits::of(file);
    // The bundle may have grown into the section's padding, which is loaded only if the section's size covers it.
    let loaded = (sections[section.index].virtual_size as usize).min(section.range.len());
    if resized.contents.slice(loaded..section.range.len()).to_vec().iter().any(|&byte| byte != 0) {
        let field = table + section.index * SIZEOF_SECTION_TABLE + VIRTUAL_SIZE_FIELD;
        edits.overwrite(field, &sections[section.index].size_of_raw_data.to_le_bytes());
    }
    edits.replace(section.range.clone(), resized.contents);
    edits.finish()
}
