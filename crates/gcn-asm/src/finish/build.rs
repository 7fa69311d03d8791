//! The object, from the program as it is laid out now. This changes nothing that a later layout depends on.

use super::{fixups, symbol_table};
use crate::draft::{Built, Draft, SourceFacts};
use crate::dwarf::DebugInfo;
use crate::image::Image;
use crate::layout::join;
use crate::point::Point;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Section, Sections};
use crate::symbols::Meaning;
use foldhash::HashMap;
use gcn_hsa::LaunchRecord;
use gcn_object::{CodeObjectVersion, Contents, Object, SectionFlags, SectionId, SectionKind, SymbolKind};

/// Enough to analyse the code. `None` if there is no target.
pub(super) fn for_analysis<'a>(
    draft: &mut Draft<'a>,
    first_stops: &HashMap<Point, u64>,
    reader: &mut Reader<'a>,
) -> Option<Object<'a>> {
    let (image, _) = fill_sections(draft, first_stops, reader);
    into_object(image, &mut draft.program, reader)
}

/// `None` if there is no target.
pub(super) fn whole<'a>(
    draft: &mut Draft<'a>,
    source: &SourceFacts,
    mut debug: DebugInfo<'a>,
    first_stops: &HashMap<Point, u64>,
    reader: &mut Reader<'a>,
) -> Option<Built<'a>> {
    let (mut image, records) = fill_sections(draft, first_stops, reader);
    let program = &mut draft.program;
    if source.recovery.has_own_line_table(program) {
        debug.lines = Default::default();
    }
    debug.write(program, &source.blocks.closed, reader, &mut image);
    Some(Built { object: into_object(image, program, reader)?, records })
}

/// Also returns the record of each launch that has no error.
fn fill_sections(
    draft: &mut Draft,
    first_stops: &HashMap<Point, u64>,
    reader: &mut Reader,
) -> (Image, Vec<Option<LaunchRecord>>) {
    let Draft { program, kernels } = draft;
    program.forget_results();
    let mut image =
        Image { contents: program.sections.ids().map(|id| join(program, id)).collect(), relocations: Vec::new() };
    let records: Vec<_> = kernels.launches.all.iter().map(|launch| launch.build(program, reader)).collect();
    for (launch, record) in kernels.launches.all.iter().zip(&records) {
        if let Some(record) = record {
            image.write(launch.point.section, program.sections.offset(launch.point), record.bytes());
        }
    }
    fixups::apply(program, reader, &mut image, first_stops);
    (image, records)
}

fn into_object<'a>(mut image: Image, program: &mut Program<'a>, reader: &mut Reader<'a>) -> Option<Object<'a>> {
    let mut object = Object::new(program.target.header()?);
    object.sections = program.sections.ids().map(|id| section_header(program, reader, id)).collect();
    symbol_table::add(program, reader, &mut object, &mut image);
    for (section, bytes) in object.sections.iter_mut().zip(image.contents) {
        if section.kind != SectionKind::NOBITS {
            section.contents = Contents::Bytes(bytes.into());
        }
    }
    Some(object)
}

/// A section's name that is no symbol's stands for the start of the section.
pub(super) fn define_section_names(program: &mut Program) {
    for section in program.sections.ids() {
        let Some(id) = program.symbols.find(program.sections[section].key.name) else { continue };
        let entry = &mut program.symbols[id];
        if !entry.is_defined() && entry.binding.is_none() {
            entry.meaning = Meaning::Label(Point::start(section));
            (entry.kind, entry.listed) = (SymbolKind::SECTION, false);
        }
    }
}

fn section_header<'a>(program: &Program<'a>, reader: &mut Reader, id: SectionId) -> gcn_object::Section<'a> {
    let &Section { key, kind, flags, entry_size, alignment, linked_to, .. } = &program.sections[id];
    let mut header = gcn_object::Section::new(key.name, kind, flags);
    if program.target.version() == CodeObjectVersion::V1 {
        if id == Sections::TEXT {
            header = gcn_object::Section::hsa(b".hsatext").unwrap_or(header);
        } else if kind == SectionKind::NOTE {
            header.flags -= SectionFlags::ALLOC;
        }
    }
    (header.entry_size, header.alignment) = (entry_size, alignment);
    header.contents = Contents::Zeros(program.sections[id].size());
    if let Some((symbol, place)) = linked_to {
        header.link = program.point_of(symbol).map(|point| point.section);
        if header.link.is_none() {
            reader.report_at(place, Problem::whole("a section can be linked only to a label"));
        }
    }
    header
}
