//! Phase 7: the finished arrangement of the output, and where each input byte and symbol lies in it.

pub mod segments;

use crate::program::Anchor;
use crate::program::pins::Pins;
use crate::program::{InputSection, Place, Program, SymbolRef};
use crate::sections::gather::{Chunk, OutputSection};
use crate::sections::pool;
use crate::sections::{MAX_PADDING, Table, too_much_padding};
use crate::{LinkOptions, Shape};
use foldhash::HashMap;
use gcn_object::{Section, SectionFlags, SectionId, SectionKind, Segment, SymbolKind};
use std::borrow::Cow;

pub struct Layout<'a> {
    program: &'a Program<'a>,
    pub shape: Shape,
    pub sections: Vec<OutputSection<'a>>,
    pub segments: Vec<Segment>,
    /// By file and section.
    placements: Vec<Vec<Option<Placement>>>,
    by_name: HashMap<Cow<'a, [u8]>, SectionId>,
    last: LastLoaded,
}

/// The loaded sections whose ends have conventional symbols.
struct LastLoaded {
    read_only: Option<SectionId>,
    with_bytes: Option<SectionId>,
    of_all: Option<SectionId>,
}

impl LastLoaded {
    fn among(sections: &[OutputSection]) -> LastLoaded {
        let last = |wanted: fn(&Section) -> bool| {
            let index = sections.iter().rposition(|section| section.header.is_loaded() && wanted(&section.header));
            index.map(|index| SectionId(index as u32))
        };
        LastLoaded {
            read_only: last(|section| !section.flags.contains(SectionFlags::WRITE)),
            with_bytes: last(|section| section.kind != SectionKind::NOBITS),
            of_all: last(|_| true),
        }
    }
}

/// Indices of an input's output section, of its chunk there and, in a pool, of the input among the members.
#[derive(Clone, Copy)]
struct Placement {
    section: SectionId,
    chunk: u32,
    member: u32,
}

#[derive(Clone, Copy)]
pub struct Location {
    pub section: SectionId,
    /// It may lie outside the section, or wrap below it.
    pub offset: u64,
}

impl<'a> Layout<'a> {
    pub fn new(
        program: &'a Program<'a>,
        options: &LinkOptions,
        shape: Shape,
        mut sections: Vec<OutputSection<'a>>,
    ) -> Result<Layout<'a>, String> {
        let segments = match shape {
            Shape::Relocatable => Vec::new(),
            Shape::Segmented => segments::arrange(&mut sections, options, shape, Pins::default())?,
            Shape::Dynamic => segments::arrange(&mut sections, options, shape, Pins::of(program))?,
        };
        check_padding(program, &sections)?;
        let mut placements: Vec<_> = program.files.iter().map(|file| vec![None; file.kept.len()]).collect();
        let mut by_name = HashMap::default();
        for (section, output) in (0..).map(SectionId).zip(&sections) {
            by_name.insert(output.header.name.clone(), section);
            for (chunk, (_, contents)) in (0..).zip(&output.chunks) {
                for (member, input) in (0..).zip(contents.inputs()) {
                    placements[input.file.0 as usize][input.id.index()] = Some(Placement { section, chunk, member });
                }
            }
        }
        Ok(Layout { program, shape, last: LastLoaded::among(&sections), sections, segments, placements, by_name })
    }

    pub fn header(&self, id: SectionId) -> &Section<'a> {
        &self.sections[id.index()].header
    }

    pub fn named(&self, name: &[u8]) -> Option<SectionId> {
        self.by_name.get(name).copied()
    }

    pub fn table(&self, table: Table) -> Option<SectionId> {
        self.sections.iter().position(|section| section.table == Some(table)).map(|index| SectionId(index as u32))
    }

    fn placement(&self, input: InputSection) -> Option<Placement> {
        self.placements[input.file.0 as usize][input.id.index()]
    }

    pub fn output_of(&self, input: InputSection) -> Option<SectionId> {
        self.placement(input).map(|placement| placement.section)
    }

    /// `None` if the section, or that piece of it, was dropped.
    pub fn locate(&self, input: InputSection, offset: u64) -> Option<Location> {
        let Placement { section, chunk, member } = self.placement(input)?;
        let (start, chunk) = &self.sections[section.index()].chunks[chunk as usize];
        let offset = match chunk {
            Chunk::Whole(_) => offset,
            Chunk::Pool(pool) => pool::translate(&pool.members[member as usize].1, offset)?,
        };
        Some(Location { section, offset: start.wrapping_add(offset) })
    }

    /// Where a symbol plus an addend lies, if that is in a section.
    pub fn locate_symbol(&self, symbol: SymbolRef, addend: i64) -> Option<Location> {
        let base = match self.program.place(symbol) {
            // With a section symbol, the addend is what chooses a piece of a pool.
            Place::Input(input, offset) if self.program.symbol(symbol).kind == SymbolKind::SECTION => {
                return self.locate(input, offset.wrapping_add_signed(addend));
            }
            Place::Input(input, offset) => self.locate(input, offset)?,
            Place::Anchor(anchor) => self.locate_anchor(anchor),
            _ => return None,
        };
        Some(Location { offset: base.offset.wrapping_add_signed(addend), ..base })
    }

    fn locate_anchor(&self, anchor: &Anchor) -> Location {
        let section = match anchor {
            Anchor::FileHeader | Anchor::ImageBase => None,
            Anchor::Start(name) | Anchor::End(name) => self.named(name),
            Anchor::EndOfText => self.last.read_only,
            Anchor::EndOfData => self.last.with_bytes,
            Anchor::EndOfImage => self.last.of_all,
        };
        match section {
            Some(section) if matches!(anchor, Anchor::Start(_)) => Location { section, offset: 0 },
            Some(section) => Location { section, offset: self.header(section).size() },
            None => Location { section: SectionId(0), offset: self.header(SectionId(0)).address.wrapping_neg() },
        }
    }

    pub fn address(&self, location: Location) -> u64 {
        self.header(location.section).address.wrapping_add(location.offset)
    }

    /// The ABI's S + A. An undefined symbol counts as zero. `None` if what it named was dropped.
    pub fn value(&self, symbol: SymbolRef, addend: i64) -> Option<u64> {
        match self.program.place(symbol) {
            Place::Absolute(value) => Some(value.wrapping_add_signed(addend)),
            Place::Undefined | Place::Lds => Some(addend as u64),
            _ => self.locate_symbol(symbol, addend).map(|location| self.address(location)),
        }
    }
}

/// A huge alignment, or zeros that follow data in one section, would let a tiny input ask for gigabytes.
fn check_padding(program: &Program, sections: &[OutputSection]) -> Result<(), String> {
    let inputs = program.files.iter().flat_map(|file| &file.object.sections);
    let allowance = MAX_PADDING + inputs.map(|section| section.bytes().len() as u64).sum::<u64>();
    let mut end = 0;
    for OutputSection { header, table, .. } in sections {
        let is_free = header.kind == SectionKind::NOBITS || table.is_some();
        end = header.offset.unwrap_or(0).max(end) + if is_free { 0 } else { header.size() };
        if end > allowance {
            return Err(too_much_padding(header));
        }
    }
    Ok(())
}
