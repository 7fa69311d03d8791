//! The sections of host files that hold device code.

mod elf;
mod pe;
mod pointers;
mod segments;

use crate::formats::sequence::{self, Resized};
use crate::formats::{Format, bundle, kpack};
use crate::rope::{Edits, Rope, overlap};
use gcn_object::{Error, sections_of_any_elf};
use std::ops::Range;

pub struct DeviceSection {
    /// Its position in the table of sections.
    index: usize,
    /// Its bytes in the file.
    pub range: Range<usize>,
    pub holding: Holding,
}

pub enum Holding {
    Sequence,
    /// Bundled relocatable objects keep each entry in a section that is named after it.
    Payload {
        id: String,
        format: Format,
    },
}

pub fn device_sections(file: &[u8]) -> Result<Vec<DeviceSection>, Error> {
    if Format::of(file) == Some(Format::HostPe) {
        return pe::device_sections(file);
    }
    let mut found = Vec::new();
    for (index, section) in sections_of_any_elf(file)?.iter().enumerate().filter(|(_, it)| !it.bytes().is_empty()) {
        let holding = match (&*section.name, Format::of(section.bytes())) {
            (b".rocm_kpack_ref", _) => return Err(kpack::redirection(section.bytes())),
            (b".hip_fatbin" | b".llvm.offloading", _) => Holding::Sequence,
            (name, Some(format @ (Format::CodeObject | Format::Bitcode)))
                if let Some(id) = name.strip_prefix(bundle::MAGIC) =>
            {
                Holding::Payload { id: String::from_utf8_lossy(id).into(), format }
            }
            _ => continue,
        };
        let start = section.offset.unwrap_or(0) as usize;
        found.push(DeviceSection { index, range: start..start + section.bytes().len(), holding });
    }
    Ok(found)
}

/// The host file with `new` in place of the part at `old`.
pub fn replace<'a>(file: &'a [u8], old: Range<usize>, new: Rope<'a>, limit: u64) -> Result<Rope<'a>, Error> {
    let mut extents = if Format::of(file) == Some(Format::HostPe) { pe::extents(file)? } else { elf::extents(file)? };
    extents.retain(|extent| !extent.is_empty());
    extents.sort_by_key(|extent| extent.start);
    if extents.array_windows().any(|[first, second]| first.end > second.start) {
        return Err(overlap());
    }
    let holds_it = |it: &DeviceSection| it.range.start <= old.start && old.end <= it.range.end;
    let section = device_sections(file)?.into_iter().find(holds_it).expect("a part of a host file lies in a section");
    let old = old.start - section.range.start..old.end - section.range.start;
    let resized = match section.holding {
        Holding::Sequence => sequence::replace(&file[section.range.clone()], old, new)?,
        Holding::Payload { .. } => Resized { growth: new.size().saturating_sub(old.len()), contents: new, old },
    };
    match Format::of(file) {
        Some(Format::HostPe) => pe::replace(file, &section, resized),
        _ if resized.contents.size() == section.range.len() => {
            let mut edits = Edits::of(file);
            edits.replace(section.range, resized.contents);
            edits.finish()
        }
        _ => {
            let host = elf::Host::parse(file)?;
            if !host.is_linked() || !host.sections[section.index].is_alloc() {
                let file = pointers::in_object(&host, section.index, &resized)?;
                return host.resize(file, section.index, resized.contents);
            }
            let bundles =
                sequence::split(&file[section.range], limit)?.into_iter().map(|(_, range)| range.start as u64);
            let plan = segments::Plan::new(&host, section.index)?;
            let file = pointers::in_image(&host, section.index, &resized, &plan, bundles)?;
            plan.carry_out(host, file, resized.contents)
        }
    }
}
