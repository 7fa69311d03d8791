//! Phase 9: copy the sections into the file and apply the relocations there.

use crate::layout::{Layout, Location};
use crate::output::build_id;
use crate::output::dynamic::DynamicTables;
use crate::program::intake;
use crate::program::{InputSection, Program};
use crate::sections::Table;
use crate::sections::gather::Chunk;
use crate::selection::scan::{self, Treatment};
use crate::{Errors, LinkOptions, OutputKind, Shape, fail_if_any};
use gcn_diagnostic::Diagnostic;
use gcn_object::{Contents, Object, Relocation, RelocationKind, Section, SectionId};

/// The output, all but the bytes that come from the inputs.
pub struct Image<'a> {
    pub program: &'a Program<'a>,
    pub options: &'a LinkOptions,
    pub layout: &'a Layout<'a>,
    pub tables: Option<&'a DynamicTables<'a>>,
    pub object: Object<'a>,
    /// Values to store, by output section, where relocations are kept rather than applied.
    pub patches: Vec<Vec<Patch>>,
}

/// A value that has been cut down to a field.
#[derive(Clone, Copy)]
pub struct Patch {
    offset: usize,
    width: usize,
    bits: u64,
}

impl Patch {
    /// `value` is the full S + A, or S + A - P. The error says why it does not fit.
    pub fn new(offset: u64, kind: RelocationKind, value: u64) -> Result<Patch, String> {
        let signed = value as i64;
        let bits = match kind {
            RelocationKind::REL16 => {
                // A branch counts words from the end of its instruction.
                let words = signed.wrapping_sub(4) >> 2;
                if signed % 4 != 0 || i16::try_from(words).is_err() {
                    return Err(format!("it is {signed} bytes away, and a branch reaches whole words within 128 KiB"));
                }
                words as u64
            }
            RelocationKind::REL32 | RelocationKind::GOTPCREL if i32::try_from(signed).is_err() => {
                return Err(format!("its distance {signed} does not fit in 32 bits"));
            }
            RelocationKind::ABS32 if i32::try_from(signed).is_err() && u32::try_from(value).is_err() => {
                return Err(format!("its value {value:#x} does not fit in 32 bits; use `@abs32@lo` for the low half"));
            }
            _ if kind.is_high_half() => value >> 32,
            _ => value,
        };
        Ok(Patch::raw(offset, kind, bits))
    }

    pub fn raw(offset: u64, kind: RelocationKind, bits: u64) -> Patch {
        Patch { offset: offset as usize, width: kind.width().unwrap_or(0), bits }
    }

    /// A field that straddles the end of a frame table's last record has nowhere to go.
    fn store(self, section: &mut [u8]) {
        if let Some(field) = section.get_mut(self.offset..self.offset + self.width) {
            field.copy_from_slice(&self.bits.to_le_bytes()[..self.width]);
        }
    }
}

impl<'a> Image<'a> {
    pub fn new(
        program: &'a Program<'a>,
        options: &'a LinkOptions,
        layout: &'a Layout<'a>,
        tables: Option<&'a DynamicTables<'a>>,
    ) -> Image<'a> {
        let mut object = Object { segments: layout.segments.clone(), ..Object::default() };
        for output in &layout.sections {
            let described = output.chunks.first().and_then(|(_, chunk)| chunk.inputs().next()).and_then(|input| {
                layout.output_of(InputSection { id: intake::described_section(program.section(input))?, ..input })
            });
            let link = described.or_else(|| layout.table(output.table?.link()?));
            let made = tables.zip(output.table).and_then(|(tables, table)| tables.contents(table, layout));
            let mut section = Section { link, ..output.header.clone() };
            if let Some(mut bytes) = made {
                bytes.resize(section.size() as usize, 0);
                section.contents = Contents::Bytes(bytes.into());
            }
            object.add_section(section);
        }
        Image { program, options, layout, tables, patches: vec![Vec::new(); object.sections.len()], object }
    }

    pub fn entry(&self, warnings: &mut Vec<Diagnostic>) -> u64 {
        if self.layout.shape == Shape::Relocatable {
            return 0;
        }
        let Some(name) = self.options.entry_name() else { return 0 };
        let number = || name.strip_prefix("0x").map_or(name.parse(), |hex| u64::from_str_radix(hex, 16)).ok();
        let entry = self.program.defined(name).and_then(|symbol| self.layout.value(symbol, 0)).or_else(number);
        if entry.is_none() && (self.options.entry.is_some() || self.options.kind == OutputKind::Pie) {
            warnings.push(Diagnostic::warning(format!("cannot find the entry symbol `{name}`; the entry point is 0")));
        }
        entry.unwrap_or(0)
    }

    pub fn write(self) -> Result<Vec<u8>, Errors> {
        let mut errors = Vec::new();
        let got = self.layout.table(Table::Got).map_or(0, |id| self.layout.header(id).address);
        let file = self.object.write_with(|id, bytes| self.fill(id, got, bytes, &mut errors));
        fail_if_any(errors)?;
        let mut file = file.map_err(|error| error.to_string())?;
        build_id::fill(&mut file, self.options, self.layout);
        Ok(file)
    }

    fn fill(&self, id: SectionId, got: u64, bytes: &mut [u8], errors: &mut Vec<Diagnostic>) {
        for (offset, chunk) in &self.layout.sections[id.index()].chunks {
            let source = match chunk {
                Chunk::Whole(input) => self.program.section(*input).bytes(),
                Chunk::Pool(pool) => &pool.bytes,
            };
            bytes[*offset as usize..][..source.len()].copy_from_slice(source);
            for input in chunk.inputs().filter(|&input| !self.keeps_relocations_of(input)) {
                for relocation in &self.program.section(input).relocations {
                    match self.resolve(input, relocation, got) {
                        Ok(Some(patch)) => patch.store(bytes),
                        Ok(None) => {}
                        Err(reason) => errors.push(scan::refusal(self.program, input, relocation, &reason)),
                    }
                }
            }
        }
        for patch in &self.patches[id.index()] {
            patch.store(bytes);
        }
    }

    pub fn keeps_relocations_of(&self, input: InputSection) -> bool {
        match self.layout.shape {
            Shape::Relocatable => true,
            Shape::Segmented => self.program.section(input).is_loaded(),
            Shape::Dynamic => false,
        }
    }

    /// `None` if there is nothing for the linker to write.
    fn resolve(&self, input: InputSection, relocation: &Relocation, got: u64) -> Result<Option<Patch>, String> {
        let Relocation { kind, addend, .. } = *relocation;
        let section = self.program.section(input);
        let symbol = self.program.reference(input.file, relocation.symbol);
        let Some(site) = self.layout.locate(input, relocation.offset) else { return Ok(None) };
        let is_ours = || scan::treatment(self.program, self.options, section, kind, symbol) == Ok(Treatment::Static);
        if kind == RelocationKind::NONE || section.is_loaded() && !is_ours() {
            return Ok(None);
        }
        let target = if kind.uses_got() {
            let slot = self.tables.and_then(|tables| tables.slot(symbol)).ok_or("only loaded code can use the GOT")?;
            (got + slot).wrapping_add_signed(addend)
        } else {
            match self.layout.value(symbol, addend) {
                Some(value) => value,
                None if section.is_loaded() => return Err("it lies outside its mergeable section".into()),
                None => return Ok(Some(Patch::raw(site.offset, kind, tombstone(section)))),
            }
        };
        self.patch(site, kind, target).map(Some)
    }

    /// The patch that makes the field at `site` reach the address `target`.
    pub fn patch(&self, site: Location, kind: RelocationKind, target: u64) -> Result<Patch, String> {
        let origin = if kind.is_pc_relative() || kind.uses_got() { self.layout.address(site) } else { 0 };
        Patch::new(site.offset, kind, target.wrapping_sub(origin))
    }
}

/// What debug information holds for an address that is gone. In the older range lists, 0 would end the list.
fn tombstone(section: &Section) -> u64 {
    match &*section.name {
        b".debug_loc" | b".debug_ranges" => 1,
        b".debug_names" => u64::MAX,
        _ => 0,
    }
}
