//! Choosing the symbols of the object, and numbering them for relocations, groups and `.addrsig`.

use crate::formula::{Fault, Stage, Term, Value};
use crate::image::{Image, Referent, Relocation};
use crate::point::EntryId;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::Reader;
use crate::symbols::{Meaning, more_specific};
use crate::text::leb128;
use foldhash::HashMap;
use gcn_object::{
    Binding, Contents, Definition, Group, Object, RelocationFormat, Section, SectionFlags, SectionId, SectionKind,
    Symbol, SymbolId, SymbolKind,
};

/// The numbers that entries and sections have been given in the object's symbol table.
struct Numbering {
    entries: Vec<Option<SymbolId>>,
    sections: Vec<Option<SymbolId>>,
}

impl Numbering {
    fn section(&mut self, id: SectionId, object: &mut Object) -> SymbolId {
        *self.sections[id.index()].get_or_insert_with(|| object.add_symbol(Symbol::for_section(id)))
    }
}

pub(super) fn add<'a>(program: &mut Program<'a>, reader: &mut Reader, object: &mut Object<'a>, image: &mut Image) {
    settle_attributes(program, reader, image);
    let ids = program.symbols.ids();
    object.symbols.reserve(ids.len());
    let entries = ids.map(|id| listed_symbol(program, reader, id).map(|symbol| object.add_symbol(symbol))).collect();
    let mut numbering = Numbering { entries, sections: vec![None; object.sections.len()] };
    for relocation in std::mem::take(&mut image.relocations) {
        let symbol = match relocation.referent {
            Referent::Nothing => None,
            Referent::Symbol(id) => numbering.entries[id.index()],
            Referent::Section(id) => Some(numbering.section(id, object)),
        };
        let Relocation { section, offset, kind, mut addend, .. } = relocation;
        if object.relocation_format == RelocationFormat::Rel {
            let bits = kind.field_for(std::mem::take(&mut addend)).expect("`relocate` has checked it");
            image.write(section, offset, &bits.to_le_bytes()[..kind.width().unwrap_or(0)]);
        }
        object.sections[section.index()].relocations.push(gcn_object::Relocation { offset, kind, symbol, addend });
    }
    add_groups(program, object, &numbering);
    if program.symbols.attributes.has_addrsig {
        add_significant_addresses(program, object, &mut numbering);
    }
}

/// Carries out what had to wait for the end of the source.
fn settle_attributes(program: &mut Program, reader: &mut Reader, image: &Image) {
    for relocation in &image.relocations {
        if let Referent::Symbol(id) = relocation.referent {
            program.symbols[id].listed = true;
        }
    }
    for id in program.symbols.attributes.weak_targets.clone() {
        let entry = &mut program.symbols[id];
        if !entry.is_defined() && !entry.is_named_directly {
            entry.binding.get_or_insert(Binding::Weak);
        }
    }
    for (name, formula, place) in program.symbols.attributes.sizes.clone() {
        // A size alone does not put a symbol in the table.
        let Some(id) = program.symbols.find(name) else { continue };
        match program.final_value(Value::Deferred(formula)) {
            Ok(size) => program.symbols[id].size = Some(size as u64),
            Err(problem) => reader.report_at(place, problem),
        }
    }
}

fn listed_symbol<'a>(program: &mut Program<'a>, reader: &mut Reader, id: EntryId) -> Option<Symbol<'a>> {
    let entry = Some(&program.symbols[id]).filter(|entry| entry.listed)?;
    let mut kind = entry.kind;
    let mut size = entry.size;
    let place = entry.place;
    let name = entry.name.into();
    let binding = entry.effective_binding();
    let visibility = entry.visibility;
    let (definition, value) = match entry.meaning {
        Meaning::Undefined | Meaning::Poisoned => (Definition::Undefined, 0),
        Meaning::Label(point) => (Definition::Section(point.section), program.sections.offset(point)),
        Meaning::Constant(value) => (Definition::Absolute, value as u64),
        Meaning::Real(bits) => (Definition::Absolute, bits),
        Meaning::Predefined(symbol) => (Definition::Absolute, program.quantity(symbol.quantity)? as u64),
        Meaning::Common { alignment } => (Definition::Common, alignment),
        Meaning::Lds { alignment } => (Definition::Lds, alignment),
        Meaning::Formula(_) => {
            let term =
                variable(program, id).map_err(|problem| reader.report_at(place.unwrap_or_default(), problem)).ok()?;
            match term.plus {
                None => (Definition::Absolute, term.constant as u64),
                Some(base) => {
                    // Another name for something undefined lives on only in relocations against that.
                    let (section, offset) = program.address_of(term)?;
                    let base = &program.symbols[base];
                    if base.kind != SymbolKind::SECTION {
                        kind = more_specific(base.kind, kind);
                    }
                    size = size.or(base.size);
                    (Definition::Section(section), offset as u64)
                }
            }
        }
    };
    if let Definition::Section(section) = definition
        && program.sections[section].flags.contains(SectionFlags::TLS)
    {
        kind = SymbolKind::TLS;
    }
    Some(Symbol { name, kind, binding, visibility, other: 0, definition, value, size: size.unwrap_or(0) })
}

/// The value of a variable, if a symbol table can express it.
fn variable(program: &mut Program, id: EntryId) -> Result<Term, Problem> {
    let term = program.term_of(id).and_then(|term| match (term.plus, term.minus) {
        (Some(plus), Some(_)) if !program.symbols[plus].is_defined() => Err(Fault::NotConstant(plus)),
        (_, Some(minus)) => Err(Fault::NotConstant(minus)),
        (_, None) => Ok(term),
    });
    term.map_err(|fault| program.explain(fault, Stage::LaidOut, 0..0))
}

fn add_groups<'a>(program: &Program<'a>, object: &mut Object<'a>, numbering: &Numbering) {
    let mut by_name = HashMap::default();
    for id in program.sections.ids() {
        let section = &program.sections[id];
        let Some(name) = section.key.group else { continue };
        let index = *by_name.entry(name).or_insert_with(|| {
            let listed = program.symbols.find(name).and_then(|entry| numbering.entries[entry.index()]);
            let own = Symbol { name: name.into(), ..Symbol::default() };
            let signature = listed.unwrap_or_else(|| object.add_symbol(own));
            object.groups.push(Group { signature, comdat: section.comdat, members: Vec::new() });
            object.groups.len() - 1
        });
        object.groups[index].members.push(id);
    }
}

fn add_significant_addresses<'a>(program: &Program<'a>, object: &mut Object<'a>, numbering: &mut Numbering) {
    let named = program.symbols.attributes.significant_addresses.iter().filter_map(|name| program.symbols.find(name));
    let symbols: Vec<_> = named
        .filter_map(|id| {
            let section = program.point_of(id).map(|point| point.section);
            numbering.entries[id.index()].or_else(|| Some(numbering.section(section?, object)))
        })
        .collect();
    // The section holds indices of the written table, which starts with a null entry and then the locals.
    let mut next = [1 + object.symbols.iter().filter(|symbol| symbol.is_local()).count() as i64, 1];
    let take_index = |symbol: &Symbol| {
        let next = &mut next[usize::from(symbol.is_local())];
        std::mem::replace(next, *next + 1)
    };
    let indices: Vec<_> = object.symbols.iter().map(take_index).collect();
    let bytes: Vec<_> = symbols.iter().flat_map(|id| leb128(indices[id.index()], false, 0)).collect();
    let section = Section::new(&b".llvm_addrsig"[..], SectionKind::LLVM_ADDRSIG, SectionFlags::EXCLUDE);
    object.add_section(Section { contents: Contents::Bytes(bytes.into()), ..section });
}
