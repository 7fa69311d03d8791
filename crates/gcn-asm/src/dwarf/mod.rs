//! Debug information: line tables, call frames, and a description of the source itself for `-g`.

mod frames;
mod lines;
mod names;
mod output;
mod registers;
mod rules;
mod table;
mod unit;

pub use registers::dwarf_register;
pub(crate) use rules::CfiRule;

use crate::block::Closed;
use crate::image::{Image, Referent, Relocation};
use crate::input::Input;
use crate::options::Options;
use crate::point::Point;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::Reader;
use gcn_object::{RelocationKind, SectionId};
use gimli::write::{self, RelocationTarget};
use output::Output;

pub(crate) struct DebugInfo<'a> {
    pub lines: lines::Lines,
    pub frames: frames::Frames,
    options: &'a Options,
}

impl<'a> DebugInfo<'a> {
    pub fn new(options: &'a Options) -> DebugInfo<'a> {
        DebugInfo { lines: Default::default(), frames: Default::default(), options }
    }

    #[inline]
    pub fn item_count(&self) -> usize {
        self.frames.rule_count()
    }

    /// Gives the last `.loc` to the bytes that start at `point`.
    #[inline]
    pub fn describe_bytes(&mut self, point: Point) {
        self.lines.place_pending(point);
    }

    #[inline]
    pub fn describe_instruction(&mut self, point: Point, input: &Input) {
        self.describe_bytes(point);
        if self.options.debug_info {
            self.lines.instructions.push((point, input.outermost_call()));
        }
    }

    pub fn write(&mut self, program: &mut Program, blocks: &[Closed], reader: &mut Reader, image: &mut Image) {
        if let Some(place) = self.frames.unclosed() {
            reader.report_at(place, Problem::whole("this frame has no `.cfi_endproc`"));
        }
        let mut sections = write::Sections::new(Output::new());
        let written =
            table::write(std::mem::take(&mut self.lines), program, blocks, reader, self.options, &mut sections);
        if let Err(error) = written.and_then(|()| self.frames.write(&program.sections, &mut sections)) {
            return reader.report_unplaced(Problem::whole(format!("cannot write debug information: {error}")));
        }
        // The source may have begun a section, usually just to put a label at its start.
        let mut placed = Vec::new();
        let Ok(()) = sections.for_each(|name, output| {
            if !output.bytes.slice().is_empty() {
                let id = program.sections.standard(name.name().as_bytes());
                image.contents.resize(image.contents.len().max(id.index() + 1), Vec::new());
                placed.push((name, id, image.contents[id.index()].len() as u64, output.relocations.clone()));
                image.contents[id.index()].extend(output.bytes.slice());
                if matches!(name, gimli::SectionId::DebugFrame | gimli::SectionId::EhFrame) {
                    program.sections[id].alignment = program.sections[id].alignment.max(8);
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
