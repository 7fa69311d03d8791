//! Phase 5: put input sections together into output sections.

use crate::program::intake::MAX_SIZE;
use crate::program::{InputSection, Program, quoted};
use crate::sections::frames;
use crate::sections::pool::{self, Pool};
use crate::sections::{MAX_PADDING, Table, too_much_padding};
use crate::{Errors, Shape};
use foldhash::HashMap;
use gcn_object::{Contents, Section, SectionFlags, SectionKind};
use std::borrow::Cow;

/// A section named after one of these, a dot and anything more goes into it. Longer names come first.
const FAMILIES: [&str; 11] = [
    ".text",
    ".data.rel.ro",
    ".data",
    ".rodata",
    ".bss.rel.ro",
    ".bss",
    ".gcc_except_table",
    ".init_array",
    ".fini_array",
    ".ctors",
    ".dtors",
];

/// The priority of a constructor that states none: after all that do.
const DEFAULT_PRIORITY: u32 = 65536;

pub struct OutputSection<'a> {
    /// Its contents give only the size, unless the linker has made them and they do not depend on addresses.
    pub header: Section<'a>,
    /// Each with its offset in the section.
    pub chunks: Vec<(u64, Chunk)>,
    pub table: Option<Table>,
}

pub enum Chunk {
    Whole(InputSection),
    Pool(Pool),
}

impl Chunk {
    pub fn inputs(&self) -> impl Iterator<Item = InputSection> {
        let (whole, members) = match self {
            Chunk::Whole(input) => (Some(*input), &[][..]),
            Chunk::Pool(pool) => (None, &pool.members[..]),
        };
        whole.into_iter().chain(members.iter().map(|&(input, _)| input))
    }
}

impl<'a> OutputSection<'a> {
    /// A section of the linker's own making.
    pub fn made(table: Table, header: Section<'a>) -> OutputSection<'a> {
        OutputSection { header, chunks: Vec::new(), table: Some(table) }
    }

    fn push(&mut self, chunk: Chunk, size: u64, alignment: u64) -> Result<(), String> {
        let offset = self.header.size().next_multiple_of(alignment);
        if offset + size > MAX_SIZE {
            return Err(format!("output section {} is larger than 16 TiB", quoted(&self.header.name)));
        }
        self.header.contents = Contents::Zeros(offset + size);
        self.header.alignment = self.header.alignment.max(alignment);
        self.chunks.push((offset, chunk));
        Ok(())
    }
}

pub fn output_name<'a>(section: &Section<'a>) -> Cow<'a, [u8]> {
    let is_member =
        |family: &&[u8]| section.name.strip_prefix(*family).is_some_and(|rest| matches!(rest, [] | [b'.', ..]));
    FAMILIES.map(str::as_bytes).into_iter().find(is_member).map_or_else(|| section.name.clone(), Cow::from)
}

/// The output sections, in the order in which their first inputs appear.
pub fn gather<'a>(program: &Program<'a>, shape: Shape) -> Result<Vec<OutputSection<'a>>, Errors> {
    let mut lists: Vec<(Cow<[u8]>, Vec<InputSection>)> = Vec::new();
    let mut by_name = HashMap::default();
    let mut frame_tables = Vec::new();
    // The linker's own file is the last, but the common symbols in it come first.
    let is_common = |(input, section): &(InputSection, &Section)| {
        input.file.0 as usize + 1 == program.files.len() && section.is_loaded()
    };
    let others = program.kept_sections().filter(|item| !is_common(item));
    for (input, section) in program.kept_sections().filter(is_common).chain(others) {
        let name = if shape == Shape::Relocatable { section.name.clone() } else { output_name(section) };
        if shape == Shape::Relocatable && section.flags.intersects(SectionFlags::GROUP | SectionFlags::LINK_ORDER) {
            // A later link must still be able to drop it alone.
            lists.push((name, vec![input]));
        } else if shape == Shape::Dynamic && frames::is_frame_table(section) {
            frame_tables.push(input);
        } else {
            let index = *by_name.entry(name.clone()).or_insert(lists.len());
            if index == lists.len() {
                lists.push((name, Vec::new()));
            }
            lists[index].1.push(input);
        }
    }
    let mut spare_padding = MAX_PADDING;
    let combined = lists.into_iter().map(|(name, inputs)| combine(program, shape, name, inputs, &mut spare_padding));
    let mut sections = combined.collect::<Result<Vec<_>, _>>()?;
    if let Some(alignment) = frame_tables.iter().map(|&input| program.section(input).alignment).max() {
        let header = Section::new(b".eh_frame", SectionKind::PROGBITS, SectionFlags::ALLOC);
        let mut section = OutputSection { header, chunks: Vec::new(), table: None };
        let pool = frames::merge(program, &frame_tables)?;
        let size = pool.bytes.len() as u64;
        section.push(Chunk::Pool(pool), size, alignment)?;
        sections.push(section);
    }
    Ok(sections)
}

fn combine<'a>(
    program: &Program<'a>,
    shape: Shape,
    name: Cow<'a, [u8]>,
    mut inputs: Vec<InputSection>,
    spare_padding: &mut u64,
) -> Result<OutputSection<'a>, String> {
    let first = program.section(inputs[0]);
    let mut header = Section { entry_size: first.entry_size, ..Section::new(name, first.kind, SectionFlags::empty()) };
    for section in inputs.iter().map(|&input| program.section(input)) {
        header.flags |= section.flags - SectionFlags::INFO_LINK;
        if section.kind != header.kind {
            header.kind = SectionKind::PROGBITS;
        }
        if section.entry_size != header.entry_size {
            header.entry_size = 0;
        }
    }
    if shape != Shape::Relocatable {
        header.flags.remove(SectionFlags::GROUP);
        let priority = |input: &InputSection| priority(&program.section(*input).name);
        match &*header.name {
            b".init_array" | b".fini_array" => inputs.sort_by_key(|input| priority(input).unwrap_or(DEFAULT_PRIORITY)),
            b".ctors" | b".dtors" => inputs.sort_by_key(priority),
            _ => {}
        }
    } else if !inputs.iter().all(|&input| is_pooled_like(program.section(input), first)) {
        // The next link must not take the plain bytes of one input for the mergeable entries of another.
        header.entry_size = 0;
    }

    // Mergeable inputs of one kind share a pool, which takes the place of the first of them.
    let mut runs: Vec<Vec<InputSection>> = Vec::new();
    let mut by_kind = HashMap::default();
    for input in inputs {
        match pool_kind(program.section(input)).map(|kind| *by_kind.entry(kind).or_insert(runs.len())) {
            Some(index) if index < runs.len() => runs[index].push(input),
            _ => runs.push(vec![input]),
        }
    }
    let mut output = OutputSection { header, chunks: Vec::new(), table: None };
    for run in runs {
        let section = program.section(run[0]);
        let alignment = run.iter().map(|&input| program.section(input).alignment).fold(1, u64::max);
        if pool::is_mergeable(section) {
            let pool =
                pool::merge(program, &run, alignment, spare_padding).ok_or_else(|| too_much_padding(&output.header))?;
            let size = pool.bytes.len() as u64;
            output.push(Chunk::Pool(pool), size, alignment)?;
        } else {
            output.push(Chunk::Whole(run[0]), section.size(), alignment)?;
        }
    }
    Ok(output)
}

/// Sections can share a pool if this is equal. Strings of different alignment stay apart to save padding.
fn pool_kind(section: &Section) -> Option<(SectionFlags, u64, Option<u64>)> {
    let alignment = section.flags.contains(SectionFlags::STRINGS).then_some(section.alignment);
    pool::is_mergeable(section).then_some((section.flags - SectionFlags::GROUP, section.entry_size, alignment))
}

fn is_pooled_like(section: &Section, other: &Section) -> bool {
    !(section.flags ^ other.flags).intersects(SectionFlags::MERGE | SectionFlags::STRINGS)
}

/// The number at the end of a name such as `.init_array.101`.
fn priority(name: &[u8]) -> Option<u32> {
    let digits = name.rsplit(|&byte| byte == b'.').next().and_then(|digits| str::from_utf8(digits).ok());
    digits?.parse().ok()
}
