//! Phase 8: the output's symbol table.

use crate::layout::Layout;
use crate::program::{Anchor, Place, Program, SymbolRef};
use crate::{Discard, LinkOptions, Shape};
use foldhash::{HashMap, HashSet};
use gcn_object::{Binding, Definition, SectionFlags, SectionId, Symbol, SymbolId, SymbolKind};
use std::collections::hash_map::Entry;

#[derive(Default)]
pub struct SymbolTable<'a> {
    /// Where relocations are kept, it starts with a section symbol for each output section.
    pub list: Vec<Symbol<'a>>,
    /// Filled only where relocations are kept.
    pub ids: HashMap<SymbolRef, SymbolId>,
    /// Those of the list that a loader would look at, each with what it stands for.
    pub for_loader: Vec<(SymbolId, SymbolRef)>,
}

pub fn is_present(program: &Program, symbol: SymbolRef) -> bool {
    !matches!(program.place(symbol), Place::Discarded)
}

/// The symbol as the output has it. `None` if what it named was dropped.
pub fn placed<'a>(program: &Program<'a>, layout: &Layout, reference: SymbolRef) -> Option<Symbol<'a>> {
    let mut symbol = program.symbol(reference).clone();
    match program.place(reference) {
        Place::Anchor(Anchor::ImageBase) => {}
        Place::Input(..) | Place::Anchor(_) | Place::Discarded => {
            let location = layout.locate_symbol(reference, 0)?;
            symbol.definition = Definition::Section(location.section);
            symbol.value = if layout.shape == Shape::Dynamic { layout.address(location) } else { location.offset };
        }
        Place::Lds if layout.shape != Shape::Relocatable => symbol.definition = Definition::Absolute,
        // The v1 loader imports what has this type.
        Place::Undefined if layout.shape == Shape::Segmented && symbol.binding != Binding::Weak => {
            symbol.kind = SymbolKind::COMMON;
        }
        _ => {}
    }
    if layout.shape != Shape::Relocatable && !symbol.visibility.is_exported() {
        symbol.binding = Binding::Local;
    }
    Some(symbol)
}

pub fn build<'a>(program: &Program<'a>, options: &LinkOptions, layout: &Layout) -> SymbolTable<'a> {
    let mut table = SymbolTable::default();
    let keeps_relocations = layout.shape != Shape::Dynamic;
    table.list.reserve(program.files.iter().map(|file| file.object.symbols.len()).sum::<usize>() + 1);
    if keeps_relocations {
        table.list.extend((0..layout.sections.len() as u32).map(|index| Symbol::for_section(SectionId(index))));
    }
    let locals = program.files_with_ids().flat_map(|(file_id, file)| {
        let is_listed = |symbol: &Symbol| {
            let is_merged =
                symbol.section().is_some_and(|id| file.object.section(id).flags.contains(SectionFlags::MERGE));
            let is_discarded = match options.discard {
                _ if layout.shape == Shape::Relocatable || symbol.kind == SymbolKind::HSA_METADATA => false,
                Discard::Nothing => false,
                Discard::MergedLabels => is_merged && symbol.name.starts_with(b".L"),
                Discard::Labels => symbol.name.starts_with(b".L"),
                Discard::All => true,
            };
            symbol.is_local() && symbol.is_defined() && symbol.kind != SymbolKind::SECTION && !is_discarded
        };
        let listed = (0..).map(SymbolId).zip(&file.object.symbols).filter(move |(_, symbol)| is_listed(symbol));
        listed.map(move |(id, _)| SymbolRef::Local(file_id, id))
    });
    let globals = program.globals.iter().filter(|(_, global)| global.is_linked).map(|(id, _)| SymbolRef::Global(id));
    for reference in locals.chain(globals) {
        let Some(symbol) = placed(program, layout, reference) else { continue };
        if keeps_relocations {
            table.ids.insert(reference, SymbolId(table.list.len() as u32));
        }
        if matches!(symbol.kind, SymbolKind::OBJECT | SymbolKind::HSA_KERNEL) {
            table.for_loader.push((SymbolId(table.list.len() as u32), reference));
        }
        table.list.push(symbol);
    }
    if layout.shape == Shape::Segmented {
        table.set_local_variables_apart();
    }
    if layout.shape == Shape::Relocatable {
        table.name_got_targets(program, layout);
        table.name_groups(program);
    }
    table
}

impl<'a> SymbolTable<'a> {
    /// The v1 loader registers local variables too. It fails on a name that it has seen, and on one with no section.
    fn set_local_variables_apart(&mut self) {
        let is_renamable = |symbol: &Symbol| symbol.is_local() && symbol.kind == SymbolKind::OBJECT;
        let mut all: HashSet<_> = self.list.iter().map(|symbol| symbol.name.clone()).collect();
        let mut suffixes: HashMap<_, u32> = self
            .list
            .iter()
            .filter(|it| !it.is_local() || it.kind == SymbolKind::HSA_KERNEL)
            .map(|it| (it.name.clone(), 1))
            .collect();
        for symbol in self.list.iter_mut().filter(|symbol| is_renamable(symbol)) {
            if symbol.section().is_none() {
                symbol.kind = SymbolKind::NONE;
                continue;
            }
            let original = symbol.name.clone();
            let suffix = suffixes.entry(original.clone()).or_default();
            while *suffix > 0 && !all.insert(symbol.name.clone()) {
                symbol.name = [&original, format!(".{suffix}").as_bytes()].concat().into();
                *suffix += 1;
            }
            *suffix = (*suffix).max(1);
        }
    }

    /// Keeps the signatures that name nothing but their groups.
    fn name_groups(&mut self, program: &Program<'a>) {
        for (id, file) in program.files_with_ids() {
            for signature in file.object.groups.iter().map(|group| program.reference(id, Some(group.signature))) {
                if let Entry::Vacant(entry) = self.ids.entry(signature)
                    && program.symbol(signature).kind != SymbolKind::SECTION
                {
                    entry.insert(SymbolId(self.list.len() as u32));
                    self.list.push(Symbol { name: program.symbol(signature).name.clone(), ..Symbol::default() });
                }
            }
        }
    }

    /// A GOT slot holds its symbol's address without the addend. So where an input's section symbol asks for one,
    /// the output's section symbol cannot stand in for it.
    fn name_got_targets(&mut self, program: &Program<'a>, layout: &Layout) {
        for (input, section) in program.kept_sections() {
            for relocation in section.relocations.iter().filter(|relocation| relocation.kind.uses_got()) {
                let target = program.reference(input.file, relocation.symbol);
                if let Entry::Vacant(id) = self.ids.entry(target)
                    && let Some(symbol) = placed(program, layout, target)
                {
                    id.insert(SymbolId(self.list.len() as u32));
                    self.list.push(Symbol { kind: SymbolKind::NONE, ..symbol });
                }
            }
        }
    }
}
