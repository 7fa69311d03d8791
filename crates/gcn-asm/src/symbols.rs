//! The symbols of the source, while it is being read.

use crate::formula::Quotient;
use crate::place::Place;
use crate::point::{EntryId, Point};
use crate::predefined::Predefined;
use crate::problem::{MOST_SEARCHED, Problem, Result};
use crate::text::{Name, show};
use bumpalo::Bump;
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use gcn_isa::ExprId;
use gcn_object::{Binding, SymbolKind, Visibility};
use hashbrown::HashTable;
use std::hash::{BuildHasher, Hasher};
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Meaning {
    #[default]
    Undefined,
    Label(Point),
    Constant(i64),
    /// The bits of a double.
    Real(u64),
    /// Assigned an expression that was not a constant at the time.
    Formula(ExprId),
    Common {
        alignment: u64,
    },
    Lds {
        alignment: u64,
    },
    Predefined(Predefined),
    /// Its definition had an error, so errors in its uses would be noise.
    Poisoned,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Entry<'a> {
    /// Empty for `.` and for numeric labels.
    pub name: &'a [u8],
    pub meaning: Meaning,
    /// Of the value that it was last assigned.
    pub quotient: Quotient,
    /// `None` until a directive sets it.
    pub binding: Option<Binding>,
    pub visibility: Visibility,
    pub kind: SymbolKind,
    pub size: Option<u64>,
    /// Where it was defined.
    pub place: Option<Place>,
    /// Whether it belongs in the symbol table even if no relocation names it.
    pub listed: bool,
    /// Whether an expression is waiting for its value, which a later assignment must then leave alone.
    pub awaited: bool,
    /// Whether an error has already said that it is not defined.
    pub blamed: bool,
    /// Whether the source names it other than as the target of a `.weakref`.
    pub is_named_directly: bool,
    /// Whether it is a `.` among an instruction's operands, or the label that a sum counts from. Either moves with its
    /// instruction.
    pub is_in_operand: bool,
}

impl Entry<'_> {
    pub fn is_defined(&self) -> bool {
        !matches!(self.meaning, Meaning::Undefined)
    }

    pub fn is_temporary(&self) -> bool {
        self.name.is_empty() || self.name.starts_with(b".L")
    }

    /// What the linker will see. Only what is defined here is local unless declared so.
    pub fn effective_binding(&self) -> Binding {
        self.binding.unwrap_or(match self.meaning {
            Meaning::Undefined | Meaning::Common { .. } | Meaning::Lds { .. } => Binding::Global,
            _ => Binding::Local,
        })
    }
}

/// Of two types given to one symbol, the one that says more.
pub(crate) fn more_specific(earlier: SymbolKind, later: SymbolKind) -> SymbolKind {
    let rising = [SymbolKind::NONE, SymbolKind::OBJECT, SymbolKind::FUNCTION, SymbolKind::HSA_KERNEL, SymbolKind::TLS];
    let rank = |kind| rising.iter().position(|&known| known == kind);
    if rank(earlier) > rank(later) { earlier } else { later }
}

/// The nearest definitions of a label such as `1:`.
#[derive(Clone, Copy, Default)]
struct NumericLabel {
    backward: Option<EntryId>,
    forward: Option<EntryId>,
}

pub(crate) struct Symbols<'a> {
    arena: &'a Bump,
    /// Names that are written out in the main file need no copy.
    source: &'a [u8],
    /// In order of first mention, which is LLVM's order and so decides the linked file's.
    entries: Vec<Entry<'a>>,
    /// The latest entry of each name.
    by_name: HashTable<(NameHash, EntryId)>,
    hasher: RandomState,
    numeric: HashMap<u64, NumericLabel>,
    /// Those for which a similar name was wanted.
    searched: HashSet<EntryId>,
    pub attributes: LateAttributes<'a>,
}

/// What can be settled only at the end of the source.
#[derive(Default)]
pub(crate) struct LateAttributes<'a> {
    pub has_addrsig: bool,
    pub significant_addresses: Vec<&'a [u8]>,
    pub weak_targets: Vec<EntryId>,
    /// Every `.size`: the symbol's name, and the value.
    pub sizes: Vec<(&'a [u8], ExprId, Place)>,
}

/// Kept in the table, so that growing it need not visit every entry and its name.
#[derive(Clone, Copy, PartialEq, Eq)]
struct NameHash(u32);

impl NameHash {
    #[inline]
    fn of(state: &RandomState, name: &[u8]) -> NameHash {
        let mut hasher = state.build_hasher();
        hasher.write(name);
        NameHash(hasher.finish() as u32)
    }

    /// The table reads the lowest bits and the highest.
    #[inline]
    fn spread(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

impl<'a> Symbols<'a> {
    pub fn new(arena: &'a Bump, source: &'a [u8]) -> Symbols<'a> {
        let (entries, by_name, hasher, numeric, searched, attributes) = Default::default();
        Symbols { arena, source, entries, by_name, hasher, numeric, searched, attributes }
    }

    pub fn reserve(&mut self, count: usize) {
        self.entries.reserve(count);
        self.by_name.reserve(count, |(hash, _)| hash.spread());
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<EntryId> {
        self.find_hashed(NameHash::of(&self.hasher, name), name)
    }

    #[inline]
    fn find_hashed(&self, hash: NameHash, name: &[u8]) -> Option<EntryId> {
        self.by_name.find(hash.spread(), |&(known, id)| known == hash && self[id].name == name).map(|&(_, id)| id)
    }

    /// Whether a name is a label's, or has no meaning yet.
    #[inline]
    pub fn may_be_label(&self, name: &[u8]) -> bool {
        self.find(name).is_none_or(|id| matches!(self[id].meaning, Meaning::Undefined | Meaning::Label(_)))
    }

    /// Finds or makes the entry for a name that the source mentions.
    #[inline]
    pub fn intern(&mut self, name: &[u8]) -> EntryId {
        let hash = NameHash::of(&self.hasher, name);
        self.find_hashed(hash, name).unwrap_or_else(|| self.add_new_name(hash, name))
    }

    /// As [`Symbols::intern`], for a mention that does not by itself put a new name in the symbol table.
    pub fn intern_unlisted(&mut self, name: &[u8]) -> EntryId {
        let known = self.entries.len();
        let id = self.intern(name);
        self[id].listed &= id.index() < known;
        id
    }

    /// `name`, for as long as the assembly lasts.
    pub fn keep(&self, name: &[u8]) -> &'a [u8] {
        let offset = name.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        let in_source = self.source.get(offset..).and_then(|rest| rest.get(..name.len()));
        in_source.unwrap_or_else(|| self.arena.alloc_slice_copy(name))
    }

    #[inline(never)]
    fn add_new_name(&mut self, hash: NameHash, name: &[u8]) -> EntryId {
        let id = EntryId(self.entries.len() as u32);
        let name = self.keep(name);
        self.entries.push(Entry { name, listed: !name.starts_with(b".L"), ..Entry::default() });
        self.by_name.insert_unique(hash.spread(), (hash, id), |(hash, _)| hash.spread());
        id
    }

    pub fn add(&mut self, entry: Entry<'a>) -> EntryId {
        let id = EntryId(self.entries.len() as u32);
        if !entry.name.is_empty() {
            let hash = NameHash::of(&self.hasher, entry.name);
            let is_same = |(_, id): &(_, EntryId)| self.entries[id.index()].name == entry.name;
            self.by_name.entry(hash.spread(), is_same, |(hash, _)| hash.spread()).insert((hash, id));
        }
        self.entries.push(entry);
        id
    }

    /// The entries after the first `count`.
    #[inline]
    pub fn entries_from(&mut self, count: usize) -> &mut [Entry<'a>] {
        &mut self.entries[count..]
    }

    /// Gives a symbol that has no meaning yet its one and only. `place` is that of `name`.
    #[inline]
    pub fn define(&mut self, id: EntryId, name: &Name, meaning: Meaning, place: Place) -> Result {
        self.require_undefined(id, name, place)?;
        let entry = &mut self[id];
        (entry.meaning, entry.place) = (meaning, Some(place));
        entry.listed |= !entry.is_temporary();
        Ok(())
    }

    /// As [`Symbols::define`], for data of a known size. Declaring the same storage again is harmless.
    pub fn define_storage(
        &mut self,
        id: EntryId,
        name: &Name,
        (meaning, size): (Meaning, u64),
        place: Place,
    ) -> Result {
        if matches!(meaning, Meaning::Label(_)) || (self[id].meaning, self[id].size) != (meaning, Some(size)) {
            self.define(id, name, meaning, place)?;
        }
        (self[id].kind, self[id].size) = (SymbolKind::OBJECT, Some(size));
        Ok(())
    }

    #[inline]
    pub fn require_undefined(&self, id: EntryId, name: &Name, place: Place) -> Result {
        if self[id].is_defined() { Err(self.redefinition(id, name, place)) } else { Ok(()) }
    }

    #[cold]
    fn redefinition(&self, id: EntryId, name: &Name, place: Place) -> Problem {
        let problem = name.problem(format!("`{}` is already defined", show(self[id].name)));
        match self[id].place {
            Some(earlier) if earlier.position == place.position => problem
                .with_hint("a label that is expanded more than once needs `\\@` in its name, or a number as its name"),
            earlier => problem.with_earlier(earlier),
        }
    }

    /// A label without a name.
    pub fn mark(&mut self, point: Point) -> EntryId {
        self.add(Entry { meaning: Meaning::Label(point), ..Entry::default() })
    }

    /// Gives a variable its next value. Expressions that are waiting for the old one keep it, in the old entry.
    pub fn assign(&mut self, id: EntryId, meaning: Meaning) -> EntryId {
        let entry = &mut self[id];
        if entry.awaited && entry.is_defined() {
            let successor = Entry { meaning, awaited: false, ..entry.clone() };
            (entry.listed, entry.binding) = (false, None);
            return self.add(successor);
        }
        entry.meaning = meaning;
        id
    }

    pub fn define_numeric(&mut self, number: u64, point: Point) {
        let id = self.forward_numeric(number);
        self[id].meaning = Meaning::Label(point);
        self.numeric.insert(number, NumericLabel { backward: Some(id), forward: None });
    }

    pub fn backward_numeric(&self, number: u64) -> Option<EntryId> {
        self.numeric.get(&number)?.backward
    }

    pub fn forward_numeric(&mut self, number: u64) -> EntryId {
        let label = self.numeric.get(&number).copied().unwrap_or_default();
        let id = label.forward.unwrap_or_else(|| self.add(Entry::default()));
        self.numeric.insert(number, NumericLabel { forward: Some(id), ..label });
        id
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = EntryId> + use<> {
        (0..self.entries.len() as u32).map(EntryId)
    }

    /// A defined name that `id`'s may be a misspelling of.
    pub fn similar(&mut self, id: EntryId) -> Option<&'a str> {
        self.searched.insert(id);
        if self.searched.len() > MOST_SEARCHED {
            return None;
        }
        // Near neighbours are the likely ones, and a file of errors must not take quadratic time.
        const REACH: usize = 2000;
        let near = self.entries.iter().skip(id.index().saturating_sub(REACH)).take(2 * REACH);
        let names = near.filter(|entry| entry.is_defined()).filter_map(|entry| str::from_utf8(entry.name).ok());
        gcn_isa::closest(&show(self[id].name), names.filter(|name| name.len() > 1))
    }
}

impl<'a> Index<EntryId> for Symbols<'a> {
    type Output = Entry<'a>;

    fn index(&self, id: EntryId) -> &Entry<'a> {
        &self.entries[id.index()]
    }
}

impl IndexMut<EntryId> for Symbols<'_> {
    fn index_mut(&mut self, id: EntryId) -> &mut Self::Output {
        &mut self.entries[id.index()]
    }
}
