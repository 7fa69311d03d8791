//! Debug information: line tables, call frames, and a description of the source itself for `-g`.

mod frames;
mod lines;
mod unit;

pub(crate) use frames::CfiRule;

use crate::assembler::Assembler;
use crate::finish::{Image, Referent, Relocation};
use crate::sections::Point;
use gcn_isa::Problem;
use gcn_object::{RelocationKind, SectionId};
use gimli::write::{self, Address, EndianVec, RelocateWriter, RelocationTarget};
use gimli::{Encoding, Format, LittleEndian};

#[derive(Default)]
pub(crate) struct DebugInfo {
    pub lines: lines::Lines,
    frames: frames::Frames,
}

/// One section's bytes. In its addresses, gimli's "symbol" is the index of a section of ours.
#[derive(Clone)]
struct Output {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl Output {
    fn new() -> Output {
        Output { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Output {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

fn address(section: SectionId, offset: u64) -> Address {
    Address::Symbol { symbol: section.index(), addend: offset as i64 }
}

impl Assembler<'_> {
    fn encoding(&self) -> Encoding {
        let version = if self.options.dwarf5 || self.debug.lines.needs_dwarf5() { 5 } else { 4 };
        Encoding { format: Format::Dwarf32, version, address_size: 8 }
    }

    fn address(&self, point: Point) -> Address {
        address(point.section, self.program.sections.offset(point))
    }

    pub fn write_debug_sections(&mut self, image: &mut Image) {
        let mut sections = write::Sections::new(Output::new());
        let written = self.write_lines(&mut sections).and_then(|()| self.write_frames(&mut sections));
        if let Err(error) = written {
            return self.report_unplaced(Problem::new(0..0, format!("cannot write debug information: {error}")));
        }
        // The source may have begun a section, usually just to put a label at its start.
        let mut placed = Vec::new();
        let Ok(()) = sections.for_each(|name, output| {
            if !output.bytes.slice().is_empty() {
                let id = self.program.sections.standard(name.name().as_bytes());
                image.contents.resize(image.contents.len().max(id.index() + 1), Vec::new());
                placed.push((name, id, image.contents[id.index()].len() as u64, output.relocations.clone()));
                image.contents[id.index()].extend(output.bytes.slice());
                if matches!(name, gimli::SectionId::DebugFrame | gimli::SectionId::EhFrame) {
                    self.program.sections[id].alignment = self.program.sections[id].alignment.max(8);
                }
            }
            Ok::<_, std::convert::Infallible>(())
        });
        for &(_, section, start, ref relocations) in &placed {
            for &write::Relocation { offset, size, target, addend, eh_pe } in relocations {
                let (referent, base) = match target {
                    RelocationTarget::Symbol(index) => (Referent::Section(SectionId(index as u32)), 0),
                    RelocationTarget::Section(name) => {
                        let found = placed.iter().find(|other| other.0 == name);
                        found.map_or((Referent::Nothing, 0), |&(_, id, base, _)| (Referent::Section(id), base as i64))
                    }
                };
                let kind = match (eh_pe, size) {
                    (Some(_), _) => RelocationKind::REL32,
                    (None, 4) => RelocationKind::ABS32,
                    (None, _) => RelocationKind::ABS64,
                };
                let offset = start + offset as u64;
                image.relocations.push(Relocation { section, offset, kind, referent, addend: base + addend });
            }
        }
    }
}
