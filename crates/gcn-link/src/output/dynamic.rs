//! Phase 6: the tables for the loader. They are sized before addresses are known, and filled in afterwards.

use crate::layout::Layout;
use crate::output::symtab;
use crate::program::{Program, SymbolRef};
use crate::sections::Table;
use crate::sections::gather::OutputSection;
use crate::selection::scan::{Needs, Treatment, address_treatment};
use crate::{HashStyle, LinkOptions, OutputKind, Symbolic};
use gcn_object::*;

const SYMBOL_SIZE: u64 = 24;
const RELOCATION_SIZE: u64 = 24;
const TAG_SIZE: u64 = 16;
const GOT_SLOT_SIZE: u64 = 8;

/// `DT_*`.
#[derive(Clone, Copy)]
enum Tag {
    Null = 0,
    Hash = 4,
    StrTab = 5,
    SymTab = 6,
    Rela = 7,
    RelaSize = 8,
    RelaEntry = 9,
    StrSize = 10,
    SymEntry = 11,
    Init = 12,
    Fini = 13,
    SoName = 14,
    Debug = 21,
    TextRel = 22,
    InitArray = 25,
    FiniArray = 26,
    InitArraySize = 27,
    FiniArraySize = 28,
    Flags = 30,
    PreinitArray = 32,
    PreinitArraySize = 33,
    GnuHash = 0x6fff_fef5,
    RelaCount = 0x6fff_fff9,
    Flags1 = 0x6fff_fffb,
}

const DF_SYMBOLIC: u64 = 2;
const DF_TEXTREL: u64 = 4;
const DF_BIND_NOW: u64 = 8;
const DF_1_NOW: u64 = 1;
const DF_1_PIE: u64 = 0x800_0000;

enum TagValue {
    Number(u64),
    Table(Table),
    Section(&'static str),
    Symbol(SymbolRef),
}

pub struct DynamicTables<'a> {
    program: &'a Program<'a>,
    options: &'a LinkOptions,
    needs: Needs,
    /// The entries of `.dynsym` after the null one, each with the offset of its name.
    symbols: Vec<(SymbolId, u32)>,
    tags: Vec<(Tag, TagValue)>,
}

impl<'a> DynamicTables<'a> {
    /// Appends the tables to `sections`.
    pub fn new(
        program: &'a Program<'a>,
        options: &'a LinkOptions,
        needs: Needs,
        sections: &mut Vec<OutputSection<'a>>,
    ) -> DynamicTables<'a> {
        let mut tables = DynamicTables { program, options, needs, symbols: Vec::new(), tags: Vec::new() };
        let mut names = tables.collect_symbols();
        if let Some(soname) = &options.soname {
            tables.tags.push((Tag::SoName, TagValue::Number(names.len() as u64)));
            names.extend(soname.bytes().chain([0]));
        }
        let gnu_hash = (options.hash_style != HashStyle::Sysv).then(|| tables.sort_and_hash());
        let hash = (options.hash_style != HashStyle::Gnu).then(|| {
            let name = |&(id, _): &(SymbolId, u32)| &*program.globals[id].symbol.name;
            hash_table::sysv(&tables.symbols.iter().map(name).collect::<Vec<_>>())
        });
        let relocation_count = tables.plan_tags(sections, names.len() as u64);

        let mut add = |table, name: &'static str, kind, alignment, entry_size, contents: Option<Contents<'a>>| {
            let is_writable = matches!(table, Table::Dynamic | Table::Got | Table::RelroPadding);
            let flags = if is_writable { SectionFlags::ALLOC | SectionFlags::WRITE } else { SectionFlags::ALLOC };
            // For a symbol table, `info` is the number of its first global.
            let info = u32::from(table == Table::Symbols);
            let header = Section { alignment, entry_size, info, ..Section::new(name.as_bytes(), kind, flags) };
            sections.extend(contents.map(|contents| OutputSection::made(table, Section { contents, ..header })));
        };
        let room = |count: usize, size: u64| (count != 0).then_some(Contents::Zeros(count as u64 * size));
        let bytes = |bytes: Vec<u8>| Contents::Bytes(bytes.into());
        use SectionKind as Kind;
        add(Table::Symbols, ".dynsym", Kind::DYNSYM, 8, SYMBOL_SIZE, room(tables.symbols.len() + 1, SYMBOL_SIZE));
        add(Table::GnuHash, ".gnu.hash", Kind::GNU_HASH, 8, 0, gnu_hash.map(bytes));
        add(Table::Hash, ".hash", Kind::HASH, 4, 4, hash.map(bytes));
        add(Table::Dynamic, ".dynamic", Kind::DYNAMIC, 8, TAG_SIZE, room(tables.tags.len(), TAG_SIZE));
        add(Table::Names, ".dynstr", Kind::STRTAB, 1, 0, Some(bytes(names)));
        add(Table::Relocations, ".rela.dyn", Kind::RELA, 8, RELOCATION_SIZE, room(relocation_count, RELOCATION_SIZE));
        add(Table::Got, ".got", Kind::PROGBITS, 8, 0, room(tables.needs.got.len(), GOT_SLOT_SIZE));
        let padding = (!options.no_relro).then_some(Contents::Zeros(0));
        add(Table::RelroPadding, ".relro_padding", Kind::NOBITS, 1, 0, padding);
        tables
    }

    /// Returns their string table.
    fn collect_symbols(&mut self) -> Vec<u8> {
        let mut names = vec![0];
        for (id, global) in self.program.globals.iter().filter(|(_, global)| global.is_dynamic(self.options)) {
            if symtab::is_present(self.program, SymbolRef::Global(id)) {
                self.symbols.push((id, names.len() as u32));
                names.extend_from_slice(&global.symbol.name);
                names.push(0);
            }
        }
        names
    }

    /// `.gnu.hash` wants undefined symbols first and the others in the order of their buckets.
    fn sort_and_hash(&mut self) -> Vec<u8> {
        let symbol = |id: SymbolId| &self.program.globals[id].symbol;
        let (defined, undefined): (Vec<_>, Vec<_>) = self.symbols.iter().partition(|&&(id, _)| symbol(id).is_defined());
        let buckets = hash_table::gnu_bucket_count(defined.len());
        let mut hashed: Vec<_> =
            defined.into_iter().map(|(id, name)| (hash_table::gnu_hash(&symbol(id).name), id, name)).collect();
        hashed.sort_by_key(|&(hash, ..)| hash % buckets);
        let hashes: Vec<_> = hashed.iter().map(|&(hash, ..)| hash).collect();
        let table = hash_table::gnu(undefined.len() as u32 + 1, &hashes);
        self.symbols = undefined.into_iter().chain(hashed.into_iter().map(|(_, id, name)| (id, name))).collect();
        table
    }

    fn slot_treatments(&self) -> impl Iterator<Item = (SymbolRef, Treatment)> {
        self.needs.got.iter().map(|&symbol| (symbol, address_treatment(self.program, self.options, symbol)))
    }

    /// Lists the entries of `.dynamic`, and returns the number of dynamic relocations.
    fn plan_tags(&mut self, sections: &[OutputSection], names_size: u64) -> usize {
        use TagValue::Number;
        let count = |wanted: Treatment| {
            let deferred = self.needs.deferred.iter().map(|&(.., treatment)| treatment);
            deferred.chain(self.slot_treatments().map(|(_, treatment)| treatment)).filter(|&t| t == wanted).count()
        };
        let relative = count(Treatment::Relative);
        let total = count(Treatment::Relative) + count(Treatment::Symbolic);
        let options = self.options;
        let is_pie = options.kind == OutputKind::Pie;
        let bit = |condition: bool, bit: u64| if condition { bit } else { 0 };
        let flags = bit(options.symbolic == Symbolic::All, DF_SYMBOLIC)
            | bit(options.text_relocations, DF_TEXTREL)
            | bit(options.bind_now, DF_BIND_NOW);
        let more_flags = bit(is_pie, DF_1_PIE) | bit(options.bind_now, DF_1_NOW);
        let candidates = [
            (flags != 0, Tag::Flags, Number(flags)),
            (more_flags != 0, Tag::Flags1, Number(more_flags)),
            (is_pie, Tag::Debug, Number(0)),
            (total != 0, Tag::Rela, TagValue::Table(Table::Relocations)),
            (total != 0, Tag::RelaSize, Number(total as u64 * RELOCATION_SIZE)),
            (total != 0, Tag::RelaEntry, Number(RELOCATION_SIZE)),
            (relative != 0, Tag::RelaCount, Number(relative as u64)),
            (true, Tag::SymTab, TagValue::Table(Table::Symbols)),
            (true, Tag::SymEntry, Number(SYMBOL_SIZE)),
            (true, Tag::StrTab, TagValue::Table(Table::Names)),
            (true, Tag::StrSize, Number(names_size)),
            (options.text_relocations, Tag::TextRel, Number(0)),
            (options.hash_style != HashStyle::Sysv, Tag::GnuHash, TagValue::Table(Table::GnuHash)),
            (options.hash_style != HashStyle::Gnu, Tag::Hash, TagValue::Table(Table::Hash)),
        ];
        self.tags.extend(candidates.into_iter().filter(|(wanted, ..)| *wanted).map(|(_, tag, value)| (tag, value)));
        for (name, address_tag, size_tag) in [
            (".preinit_array", Tag::PreinitArray, Tag::PreinitArraySize),
            (".init_array", Tag::InitArray, Tag::InitArraySize),
            (".fini_array", Tag::FiniArray, Tag::FiniArraySize),
        ] {
            if let Some(array) = sections.iter().find(|section| *section.header.name == *name.as_bytes()) {
                self.tags.extend([(address_tag, TagValue::Section(name)), (size_tag, Number(array.header.size()))]);
            }
        }
        for (name, tag) in [("_init", Tag::Init), ("_fini", Tag::Fini)] {
            self.tags.extend(self.program.defined(name).map(|symbol| (tag, TagValue::Symbol(symbol))));
        }
        self.tags.push((Tag::Null, Number(0)));
        total
    }

    /// The symbol's offset in the GOT.
    pub fn slot(&self, symbol: SymbolRef) -> Option<u64> {
        self.needs.got.binary_search(&symbol).ok().map(|index| index as u64 * GOT_SLOT_SIZE)
    }

    /// The symbols that dynamic relocations name.
    pub fn looked_up(&self) -> impl Iterator<Item = SymbolRef> {
        let deferred =
            self.needs.deferred.iter().map(|(input, r, how)| (self.program.reference(input.file, r.symbol), *how));
        deferred.chain(self.slot_treatments()).filter(|&(_, how)| how == Treatment::Symbolic).map(|(symbol, _)| symbol)
    }

    /// The bytes of a table that depends on addresses.
    pub fn contents(&self, table: Table, layout: &Layout) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        match table {
            Table::Symbols => {
                bytes.reserve((self.symbols.len() + 1) * SYMBOL_SIZE as usize);
                bytes.extend([0; SYMBOL_SIZE as usize]);
                for &(id, name) in &self.symbols {
                    let symbol = symtab::placed(self.program, layout, SymbolRef::Global(id)).unwrap_or_default();
                    encode_symbol(&mut bytes, &symbol, name, symbol.section().map(|section| section.0 + 1));
                }
            }
            Table::Relocations => {
                for relocation in self.relocations(layout) {
                    encode_relocation(&mut bytes, &relocation, RelocationFormat::Rela, |id| id.0 + 1);
                }
            }
            Table::Got => {
                for (symbol, treatment) in self.slot_treatments() {
                    let value = if treatment == Treatment::Static { layout.value(symbol, 0) } else { None };
                    bytes.extend(value.unwrap_or(0).to_le_bytes());
                }
            }
            Table::Dynamic => {
                for (tag, value) in &self.tags {
                    let value = match *value {
                        TagValue::Number(number) => Some(number),
                        TagValue::Table(table) => layout.table(table).map(|id| layout.header(id).address),
                        TagValue::Section(name) => layout.named(name.as_bytes()).map(|id| layout.header(id).address),
                        TagValue::Symbol(symbol) => layout.value(symbol, 0),
                    };
                    bytes.extend([*tag as u64, value.unwrap_or(0)].map(u64::to_le_bytes).as_flattened());
                }
            }
            _ => return None,
        }
        Some(bytes)
    }

    /// Those without a symbol come first, then the others by symbol.
    fn relocations(&self, layout: &Layout) -> Vec<Relocation> {
        let mut numbers = vec![None; self.program.globals.ids().len()];
        for (number, (id, _)) in (0..).map(SymbolId).zip(&self.symbols) {
            numbers[id.index()] = Some(number);
        }
        let for_loader = |offset, kind, symbol, addend, treatment| match (treatment, symbol) {
            (Treatment::Static, _) => None,
            (Treatment::Symbolic, SymbolRef::Global(id)) => {
                Some(Relocation { offset, kind, symbol: numbers[id.index()], addend })
            }
            _ => {
                let addend = layout.value(symbol, addend)? as i64;
                Some(Relocation { offset, kind: RelocationKind::RELATIVE64, symbol: None, addend })
            }
        };
        let in_sections = self.needs.deferred.iter().filter_map(|&(input, relocation, treatment)| {
            let address = layout.address(layout.locate(input, relocation.offset)?);
            let symbol = self.program.reference(input.file, relocation.symbol);
            for_loader(address, relocation.kind, symbol, relocation.addend, treatment)
        });
        let got = layout.table(Table::Got).map_or(0, |id| layout.header(id).address);
        let in_got = (got..).step_by(GOT_SLOT_SIZE as usize).zip(self.slot_treatments());
        let in_got = in_got.filter_map(|(slot, (symbol, how))| for_loader(slot, RelocationKind::ABS64, symbol, 0, how));
        let mut all: Vec<_> = in_sections.chain(in_got).collect();
        all.sort_by_key(|relocation| (relocation.symbol, relocation.offset));
        all
    }
}
