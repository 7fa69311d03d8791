//! llvm-objdump's `--offloading`.

use super::{FileSink, Inspector};
use crate::error::Result;
use crate::jobs::members::{Member, visit_groups};
use crate::text::printable;
use gcn_container::Format;
use std::io::Write;

impl Inspector<'_> {
    /// Describes each offload binary, and stores each entry of each bundle. `store` gets the suffix that goes after
    /// the input's own path.
    pub fn offloading(&self, store: FileSink, out: &mut dyn Write) -> Result<()> {
        if Format::of(self.file) != Some(Format::OffloadBinary) {
            writeln!(out, "\n{}:\tfile format {}", printable(self.name.as_bytes()), self.format_name())?;
        }
        let mut images = 0;
        let mut bundles = 0;
        let mut last_part = None;
        visit_groups(self.file, self.options, |members, _| {
            for member in members {
                let (position, format) = member.part;
                let is_bundle = matches!(format, Format::Bundle | Format::CompressedBundle | Format::Kpack);
                bundles += usize::from(is_bundle && last_part.replace(position) != Some(position));
                images += usize::from(format == Format::OffloadBinary);
                if !member.is_wanted(self.options) {
                    continue;
                }
                if is_bundle {
                    let id = printable(member.id.unwrap_or_default().as_bytes()).replace(['/', '\\'], "_");
                    let path = store(&format!(".{}.{id}", bundles - 1), member.bytes)?;
                    writeln!(out, "Extracting offload bundle: {path}")?;
                } else if format == Format::OffloadBinary {
                    describe_image(images - 1, member, out)?;
                }
            }
            Ok(())
        })
    }

    fn format_name(&self) -> &'static str {
        match (Format::of(self.file), self.file.get(18..20)) {
            (Some(Format::CodeObject), _) => "elf64-amdgpu",
            (Some(Format::HostElf), Some([62, 0])) => "elf64-x86-64",
            (Some(Format::HostElf), Some([183, 0])) => "elf64-littleaarch64",
            (format, _) => format.map_or("unknown", Format::description),
        }
    }
}

/// An image's ID is its producer, its triple and its target, joined by dashes.
fn describe_image(number: usize, member: &Member, out: &mut dyn Write) -> Result<()> {
    let id = printable(member.id.unwrap_or_default().as_bytes());
    let (producer, rest) = id.split_once('-').unwrap_or((&id, ""));
    let (triple, arch) = rest.split_at(rest.find("-gfx").or(rest.rfind('-')).unwrap_or(rest.len()));
    let triple = triple.trim_end_matches('-');
    let arch = arch.trim_start_matches('-');
    let kind = if member.format_name() == "bitcode" { "llvm ir" } else { member.format_name() };
    writeln!(out, "\nOFFLOADING IMAGE [{number}]:")?;
    for (key, value) in [("kind", kind), ("arch", arch), ("triple", triple), ("producer", producer)] {
        writeln!(out, "{key:16}{value}")?;
    }
    Ok(())
}
