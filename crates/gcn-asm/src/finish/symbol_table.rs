//! Choosing the symbols of the object, and numbering them for relocations, groups and `.addrsig`.

use super::{Image, Referent, leb128};
use crate::assembler::Assembler;
use crate::expression::{Fault, Stage, Term};
use crate::symbols::{EntryId, Meaning, more_specific};
use foldhash::HashMap;
use gcn_isa::{Problem, Value};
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

impl<'a> Assembler<'a> {
    pub(super) fn add_symbols_and_relocations(&mut self, object: &mut Object<'a>, image: &mut Image) {
        self.settle_attributes(image);
        let ids = self.program.symbols.ids();
        object.symbols.reserve(ids.len());
        let entries = ids.map(|id| self.listed_symbol(id).map(|symbol| object.add_symbol(symbol))).collect();
        let mut numbering = Numbering { entries, sections: vec![None; object.sections.len()] };
        for relocation in std::mem::take(&mut image.relocations) {
            let symbol = match relocation.referent {
                Referent::Nothing => None,
                Referent::Symbol(id) => numbering.entries[id.index()],
                Referent::Section(id) => Some(numbering.section(id, object)),
            };
            let super::Relocation { section, offset, kind, mut addend, .. } = relocation;
            if object.relocation_format == RelocationFormat::Rel {
                let bits = kind.field_for(std::mem::take(&mut addend)).expect("`relocate` has checked it");
                let width = kind.width().unwrap_or(0);
                image.contents[section.index()][offset as usize..][..width]
                    .copy_from_slice(&bits.to_le_bytes()[..width]);
            }
            object.sections[section.index()].relocations.push(gcn_object::Relocation { offset, kind, symbol, addend });
        }
        self.add_groups(object, &numbering);
        if self.facts.has_addrsig {
            self.add_significant_addresses(object, &mut numbering);
        }
    }

    /// Carries out what had to wait for the end of the source.
    fn settle_attributes(&mut self, image: &Image) {
        for relocation in &image.relocations {
            if let Referent::Symbol(id) = relocation.referent {
                self.program.symbols[id].listed = true;
            }
        }
        for &id in &self.facts.weak_targets {
            let entry = &mut self.program.symbols[id];
            if !entry.is_defined() {
                entry.binding.get_or_insert(Binding::Weak);
            }
        }
        for (name, formula, place) in std::mem::take(&mut self.facts.sizes) {
            // A size alone does not put a symbol in the table.
            let Some(id) = self.program.symbols.find(name) else { continue };
            match self.program.value(Value::Deferred(formula), Stage::LaidOut) {
                Ok(size) => self.program.symbols[id].size = Some(size as u64),
                Err(fault) => {
                    let problem = self.program.explain(fault, Stage::LaidOut, 0..0);
                    self.report_at(place, problem);
                }
            }
        }
    }

    pub(super) fn term_of(&mut self, id: EntryId) -> Result<Term, Fault> {
        match self.program.symbols[id].meaning {
            Meaning::Formula(formula) => self.program.evaluate(formula, Stage::LaidOut),
            _ => Ok(Term { plus: Some(id), ..Term::default() }),
        }
    }

    fn listed_symbol(&mut self, id: EntryId) -> Option<Symbol<'a>> {
        let entry = Some(&self.program.symbols[id]).filter(|entry| entry.listed)?;
        let (mut kind, mut size, place) = (entry.kind, entry.size, entry.place);
        let (name, binding, visibility) = (entry.name.into(), entry.effective_binding(), entry.visibility);
        let (definition, value) = match entry.meaning {
            Meaning::Undefined | Meaning::Poisoned => (Definition::Undefined, 0),
            Meaning::Label(point) => (Definition::Section(point.section), self.program.sections.offset(point)),
            Meaning::Constant(value) => (Definition::Absolute, value as u64),
            Meaning::Predefined(symbol) => (Definition::Absolute, self.program.quantity(symbol.quantity)? as u64),
            Meaning::Common { alignment } => (Definition::Common, alignment),
            Meaning::Lds { alignment } => (Definition::Lds, alignment),
            Meaning::Formula(_) => {
                let term =
                    self.variable(id).map_err(|problem| self.report_at(place.unwrap_or_default(), problem)).ok()?;
                match term.plus {
                    None => (Definition::Absolute, term.constant as u64),
                    Some(base) => {
                        // Another name for something undefined lives on only in relocations against that.
                        let (section, offset) = self.address_of(term)?;
                        let base = &self.program.symbols[base];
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
            && self.program.sections[section].flags.contains(SectionFlags::TLS)
        {
            kind = SymbolKind::TLS;
        }
        Some(Symbol { name, kind, binding, visibility, other: 0, definition, value, size: size.unwrap_or(0) })
    }

    /// The value of a variable, if a symbol table can express it.
    fn variable(&mut self, id: EntryId) -> Result<Term, Problem> {
        let term = self.term_of(id).and_then(|term| match (term.plus, term.minus) {
            (Some(plus), Some(_)) if !self.program.symbols[plus].is_defined() => Err(Fault::NotConstant(plus)),
            (_, Some(minus)) => Err(Fault::NotConstant(minus)),
            (_, None) => Ok(term),
        });
        term.map_err(|fault| self.program.explain(fault, Stage::LaidOut, 0..0))
    }

    fn add_groups(&self, object: &mut Object<'a>, numbering: &Numbering) {
        let mut by_name = HashMap::default();
        for id in self.program.sections.ids() {
            let section = &self.program.sections[id];
            let Some(name) = section.key.group else { continue };
            let index = *by_name.entry(name).or_insert_with(|| {
                let listed = self.program.symbols.find(name).and_then(|entry| numbering.entries[entry.index()]);
                let own = Symbol { name: name.into(), ..Symbol::default() };
                let signature = listed.unwrap_or_else(|| object.add_symbol(own));
                object.groups.push(Group { signature, comdat: section.comdat, members: Vec::new() });
                object.groups.len() - 1
            });
            object.groups[index].members.push(id);
        }
    }

    fn add_significant_addresses(&self, object: &mut Object<'a>, numbering: &mut Numbering) {
        let named = self.facts.significant_addresses.iter().filter_map(|name| self.program.symbols.find(name));
        let symbols: Vec<_> = named
            .filter_map(|id| {
                let section = self.program.point_of(id).map(|point| point.section);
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
}
