//! Phase 3, with `--gc-sections`: drop the sections that nothing reachable refers to.

use crate::LinkOptions;
use crate::program::intake;
use crate::program::{InputSection, Place, Program, SymbolRef};
use crate::sections::{frames, pool};
use crate::selection::provided;
use foldhash::{HashMap, HashSet};
use gcn_object::{Relocation, Section, SectionFlags, SectionKind, SymbolId, SymbolKind};

/// Returns the globals that the remaining sections need from elsewhere.
pub fn collect_garbage(program: &mut Program, options: &LinkOptions) -> HashSet<SymbolId> {
    let mut search = LiveSearch::new(program);
    // Frame descriptions follow their functions; they do not keep them.
    search.live.extend(program.kept_sections().filter(|(_, it)| frames::is_frame_table(it)).map(|(input, _)| input));
    for (input, _) in program.kept_sections().filter(|(_, section)| is_root(section)) {
        search.keep(input);
    }
    let named = options.required.iter().map(String::as_str).chain(options.entry_name()).chain(["_init", "_fini"]);
    for symbol in named.filter_map(|name| program.defined(name)) {
        search.reach(symbol, 0);
    }
    for (id, global) in program.globals.iter() {
        if global.symbol.is_defined() && global.is_dynamic(options) {
            search.reach(SymbolRef::Global(id), 0);
        }
    }
    for (input, section) in program.kept_sections() {
        if !section.is_loaded() && !search.dependent.contains(&input) && !search.live.contains(&input) {
            search.passive.insert(input);
            search.keep(input);
        }
    }
    search.finish();

    let LiveSearch { live, used_globals, mut used_offsets, .. } = search;
    let dead: Vec<_> = program.kept_sections().map(|(input, _)| input).filter(|input| !live.contains(input)).collect();
    for input in dead {
        program.files[input.file.0 as usize].kept[input.id.index()] = false;
    }
    for offsets in used_offsets.values_mut() {
        offsets.sort_unstable();
    }
    program.used_offsets = Some(used_offsets);
    used_globals
}

/// Forgets the other undefined ones.
pub fn keep_only_imports(program: &mut Program, used: &HashSet<SymbolId>) {
    for id in program.globals.ids() {
        let global = &mut program.globals[id];
        global.is_linked &= global.symbol.is_defined() || used.contains(&id);
    }
}

/// For an executable, which imports only what its loaded sections use.
pub fn mark_idle_imports(program: &mut Program) {
    let imports = program.globals.iter().filter(|(_, global)| global.is_linked && !global.symbol.is_defined());
    let mut idle: HashSet<_> = imports.map(|(id, _)| SymbolRef::Global(id)).collect();
    for (input, section) in program.kept_sections().filter(|(_, section)| section.is_loaded()) {
        if idle.is_empty() {
            return;
        }
        for relocation in &section.relocations {
            idle.remove(&program.reference(input.file, relocation.symbol));
        }
    }
    for id in program.globals.ids() {
        program.globals[id].is_idle = idle.contains(&SymbolRef::Global(id));
    }
}

/// Sections that the loader or the start-up code uses without naming them.
fn is_root(section: &Section) -> bool {
    use SectionKind as Kind;
    section.flags.contains(SectionFlags::RETAIN)
        || matches!(section.kind, Kind::INIT_ARRAY | Kind::FINI_ARRAY | Kind::PREINIT_ARRAY)
        || section.kind == Kind::NOTE && !section.flags.contains(SectionFlags::GROUP)
        || matches!(&*section.name, b".init" | b".fini")
        || [&b".init_array"[..], b".ctors", b".dtors"].iter().any(|prefix| section.name.starts_with(prefix))
}

struct LiveSearch<'p> {
    program: &'p Program<'p>,
    /// Sections that live if the key does: the next member of its group, and those that describe it.
    companions: HashMap<InputSection, Vec<InputSection>>,
    /// The sections that appear among `companions`.
    dependent: HashSet<InputSection>,
    /// Debug information describes code; it is no reason to keep it, unless it is a root or came with its group.
    passive: HashSet<InputSection>,
    /// For `__start_NAME` and `__stop_NAME`.
    by_name: HashMap<&'p [u8], Vec<InputSection>>,
    live: HashSet<InputSection>,
    unvisited: Vec<InputSection>,
    used_globals: HashSet<SymbolId>,
    used_offsets: HashMap<InputSection, Vec<u64>>,
}

impl<'p> LiveSearch<'p> {
    fn new(program: &'p Program) -> LiveSearch<'p> {
        let mut companions = HashMap::<_, Vec<_>>::default();
        let mut by_name = HashMap::<_, Vec<_>>::default();
        for (input, section) in program.kept_sections() {
            if let Some(id) = intake::described_section(section) {
                companions.entry(InputSection { id, ..input }).or_default().push(input);
            } else if !section.name.starts_with(b".") {
                by_name.entry(&*section.name).or_default().push(input);
            }
        }
        for (file_id, file) in program.files_with_ids() {
            let groups = file.object.groups.iter().map(|group| &group.members);
            for members in groups.filter(|members| members.iter().any(|&id| file.object.section(id).is_loaded())) {
                let ring = members.iter().map(|&id| InputSection { file: file_id, id });
                for (member, next) in ring.clone().zip(ring.cycle().skip(1)) {
                    companions.entry(member).or_default().push(next);
                }
            }
        }
        LiveSearch {
            program,
            dependent: companions.values().flatten().copied().collect(),
            companions,
            passive: HashSet::default(),
            by_name,
            live: HashSet::default(),
            unvisited: Vec::new(),
            used_globals: HashSet::default(),
            used_offsets: HashMap::default(),
        }
    }

    /// Of a mergeable section that is kept for its own sake, lld keeps the first piece.
    fn keep(&mut self, input: InputSection) {
        self.keep_at(input, 0);
    }

    fn keep_at(&mut self, input: InputSection, offset: u64) {
        if pool::is_mergeable(self.program.section(input)) {
            // It refers to nothing, and lld does not let it keep its group.
            self.used_offsets.entry(input).or_default().push(offset);
            self.live.insert(input);
        } else if self.live.insert(input) {
            self.unvisited.push(input);
        }
    }

    fn reach(&mut self, reference: SymbolRef, addend: i64) {
        let symbol = self.program.symbol(reference);
        match (self.program.place(reference), reference) {
            (Place::Input(input, offset), _) => {
                let addend = if symbol.kind == SymbolKind::SECTION { addend } else { 0 };
                self.keep_at(input, offset.wrapping_add_signed(addend));
            }
            (Place::Undefined, SymbolRef::Global(id)) => {
                self.used_globals.insert(id);
                let bounded = provided::bounded_section(&symbol.name).and_then(|name| self.by_name.remove(name));
                for input in bounded.into_iter().flatten() {
                    self.keep(input);
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self) {
        while let Some(input) = self.unvisited.pop() {
            let section = self.program.section(input);
            if !self.passive.contains(&input) {
                for &Relocation { symbol, addend, .. } in &section.relocations {
                    self.reach(self.program.reference(input.file, symbol), addend);
                }
            }
            for companion in self.companions.remove(&input).into_iter().flatten() {
                self.keep(companion);
            }
        }
    }
}
