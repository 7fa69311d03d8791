//! The names of symbols and labels in recovered source.

use super::is_kept;
use crate::code_object::CodeObject;
use foldhash::{HashMap, HashSet};
use gcn_flow::{Address, Label};
use gcn_isa::starts_with_register;
use gcn_object::{Symbol, SymbolId, SymbolKind, Visibility};
use std::collections::BTreeSet;

/// Any bytes as a string in double quotes.
pub(super) fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => text.extend(['\\', byte.into()]),
            b' '..=b'~' => text.push(byte.into()),
            _ => text.push_str(&format!("\\{byte:03o}")),
        }
    }
    text + "\""
}

/// A name as an identifier, or in quotes if it would read as something else.
pub(super) fn spelled(name: &[u8]) -> String {
    let is_identifier = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte))
        && !matches!(name, [] | [b'.'] | [b'0'..=b'9' | b'$', ..] | [b'.', b'0'..=b'9', ..]);
    if is_identifier && !starts_with_register(name) { String::from_utf8_lossy(name).into_owned() } else { quoted(name) }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resolver {
    Assembler,
    Linker,
}

pub(super) struct Names<'c> {
    owner: &'c CodeObject<'c>,
    /// For each symbol that the source has.
    symbols: Vec<Option<String>>,
    /// The start of the labels that are made up here. No symbol has it.
    prefix: String,
    labels: BTreeSet<Address>,
    /// The symbol that each slot of the global offset table points to.
    slots: HashMap<Address, String>,
    /// The symbols found for places so far, which keeps the time linear where a place has very many.
    chosen: HashMap<(Address, Resolver), Option<SymbolId>>,
}

impl<'c> Names<'c> {
    pub fn new(owner: &'c CodeObject<'c>) -> Names<'c> {
        let all = &owner.object.symbols;
        let is_written = |symbol: &Symbol| {
            !symbol.name.is_empty()
                && !matches!(symbol.kind, SymbolKind::SECTION | SymbolKind::FILE)
                && symbol.section().is_none_or(|id| is_kept(owner, owner.object.section(id)))
        };
        // Objects that were linked together can each have a local symbol of one name. Later ones get a number.
        let taken: HashSet<&[u8]> = all.iter().map(|symbol| &*symbol.name).collect();
        let mut suffixes = HashMap::<&[u8], u32>::default();
        let mut symbols = vec![None; all.len()];
        let mut order: Vec<_> = (0..all.len()).filter(|&index| is_written(&all[index])).collect();
        order.sort_by_key(|&index| all[index].is_local());
        for index in order {
            let original = &*all[index].name;
            let mut name = original.to_vec();
            let suffix = suffixes.entry(original).or_default();
            while *suffix > 0 && taken.contains(&*name) {
                name = [original, format!(".{suffix}").as_bytes()].concat();
                *suffix += 1;
            }
            *suffix = (*suffix).max(1);
            symbols[index] = Some(spelled(&name));
        }

        let underscores = |name: &&[u8]| Some(name.strip_prefix(b".L")?.iter().take_while(|&&it| it == b'_').count());
        let prefix = format!(".L{}", "_".repeat(taken.iter().filter_map(underscores).max().unwrap_or(0) + 1));
        Names { owner, symbols, prefix, labels: BTreeSet::new(), slots: HashMap::default(), chosen: HashMap::default() }
    }

    pub fn symbol(&self, id: SymbolId) -> Option<&str> {
        self.symbols[id.index()].as_deref()
    }

    /// The symbols that the source has, in the order of the table.
    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &'c Symbol<'c>, &str)> {
        let all = (0..).map(SymbolId).zip(&self.owner.object.symbols);
        all.filter_map(|(id, symbol)| Some((id, symbol, self.symbol(id)?)))
    }

    fn position(&self, place: Address) -> String {
        let owner = self.owner;
        match owner.place_at(owner.address_of(place)) == Some(place) {
            true => format!("{:x}", owner.address_of(place)),
            false => format!("{}_{:x}", place.section.0, place.offset),
        }
    }

    pub fn label(&self, place: Address) -> String {
        match self.slots.get(&place) {
            Some(symbol) => format!("{}{}_got.{symbol}", self.prefix, self.position(place)),
            None => format!("{}{}", self.prefix, self.position(place)),
        }
    }

    /// Makes the label of a slot say what it points to, unless the label is in use already.
    pub fn name_slot(&mut self, place: Address, symbol: &str) {
        if !symbol.starts_with('"') && !self.labels.contains(&place) {
            self.slots.insert(place, symbol.to_owned());
        }
    }

    /// The label of an instruction that reads the program counter.
    pub fn anchor(&self, place: Address) -> String {
        self.own(&format!("pc_{}", self.position(place)))
    }

    /// The label behind a kernel's last instruction, before any padding.
    pub fn kernel_end(&self, place: Address) -> String {
        self.own(&format!("end_{}", self.position(place)))
    }

    /// A label that no symbol and no place has.
    pub fn own(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    pub fn labels(&self) -> impl Iterator<Item = Address> {
        self.labels.iter().copied()
    }

    /// A made-up label at `place`, which leaves no trace in the object.
    pub fn temporary(&mut self, place: Address) -> String {
        self.labels.insert(place);
        self.label(place)
    }

    fn at(&mut self, place: Address, resolver: Resolver) -> String {
        let owner = self.owner;
        let symbols = &self.symbols;
        let suits = |label: &&Label| {
            let symbol = owner.symbol(label);
            let is_bound = resolver == Resolver::Linker && symbol.visibility != Visibility::Default;
            symbols[label.symbol.index()].is_some() && (symbol.is_local() || is_bound)
        };
        let search = || owner.labels_at(place).iter().find(suits).map(|label| label.symbol);
        let chosen = *self.chosen.entry((place, resolver)).or_insert_with(search);
        chosen.and_then(|id| self.symbol(id)).map(str::to_owned).unwrap_or_else(|| self.temporary(place))
    }

    /// A name for `place` that the assembler resolves by itself.
    pub fn local(&mut self, place: Address) -> String {
        self.at(place, Resolver::Assembler)
    }

    /// A name for `place` that the linker resolves, because no other code object can define it.
    pub fn bound(&mut self, place: Address) -> String {
        self.at(place, Resolver::Linker)
    }
}
