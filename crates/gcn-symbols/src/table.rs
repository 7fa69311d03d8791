//! Finding symbols by name, and choosing between two of the same name.

use crate::{Binding, Definition, Symbol, SymbolId};
use indexmap::IndexMap;
use std::borrow::Cow;
use std::ops::{Index, IndexMut};

/// Entries by name, numbered in the order in which the names first appeared.
#[derive(Debug)]
pub struct NameTable<'a, T>(IndexMap<Cow<'a, [u8]>, T, foldhash::fast::RandomState>);

impl<T> Default for NameTable<'_, T> {
    fn default() -> Self {
        NameTable(IndexMap::default())
    }
}

impl<'a, T> NameTable<'a, T> {
    pub fn reserve(&mut self, additional: usize) {
        self.0.reserve(additional);
    }

    /// The number of `name`, which `new` makes an entry for if it has none.
    pub fn intern(&mut self, name: Cow<'a, [u8]>, new: impl FnOnce() -> T) -> SymbolId {
        let entry = self.0.entry(name);
        let id = SymbolId(entry.index() as u32);
        entry.or_insert_with(new);
        id
    }

    pub fn find(&self, name: &[u8]) -> Option<SymbolId> {
        self.0.get_index_of(name).map(|index| SymbolId(index as u32))
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = SymbolId> + use<T> {
        (0..self.0.len() as u32).map(SymbolId)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (SymbolId, &T)> {
        self.0.values().enumerate().map(|(index, entry)| (SymbolId(index as u32), entry))
    }
}

impl<T> Index<SymbolId> for NameTable<'_, T> {
    type Output = T;

    fn index(&self, id: SymbolId) -> &T {
        &self.0[id.index()]
    }
}

impl<T> IndexMut<SymbolId> for NameTable<'_, T> {
    fn index_mut(&mut self, id: SymbolId) -> &mut T {
        &mut self.0[id.index()]
    }
}

/// What becomes of two non-local symbols with one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precedence {
    Earlier,
    Later,
    /// Both only ask for storage: one piece serves, with the larger size and alignment.
    Merge,
    Conflict,
}

pub fn precedence(earlier: &Symbol, later: &Symbol) -> Precedence {
    use Definition::{Absolute, Common, Lds, Undefined};
    let strong = |symbol: &Symbol| symbol.binding == Binding::Global;
    match (earlier.definition, later.definition) {
        (_, Undefined) => Precedence::Earlier,
        (Undefined, _) => Precedence::Later,
        (Common, Common) | (Lds, Lds) => Precedence::Merge,
        (Common, _) if later.binding == Binding::Weak => Precedence::Earlier,
        (Common, _) => Precedence::Later,
        (_, Common) if earlier.binding == Binding::Weak => Precedence::Later,
        (_, Common) => Precedence::Earlier,
        _ if !strong(later) => Precedence::Earlier,
        _ if !strong(earlier) => Precedence::Later,
        (Absolute, Absolute) if earlier.value == later.value => Precedence::Earlier,
        _ => Precedence::Conflict,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{SectionId, Visibility};

    #[test]
    fn strong_beats_common_beats_weak_beats_undefined() {
        let symbol = |binding, definition| Symbol { binding, definition, ..Symbol::default() };
        let section = Definition::Section(SectionId(1));
        let rising = [
            symbol(Binding::Global, Definition::Undefined),
            symbol(Binding::Weak, section),
            symbol(Binding::Global, Definition::Common),
            symbol(Binding::Global, section),
        ];
        for (rank, low) in rising.iter().enumerate() {
            for high in &rising[rank + 1..] {
                assert_eq!(precedence(low, high), Precedence::Later);
                assert_eq!(precedence(high, low), Precedence::Earlier);
            }
        }
        let ties = rising.each_ref().map(|symbol| precedence(symbol, symbol));
        assert_eq!(ties, [Precedence::Earlier, Precedence::Earlier, Precedence::Merge, Precedence::Conflict]);
    }

    #[test]
    fn the_stricter_visibility_wins() {
        assert_eq!(Visibility::Default.stricter(Visibility::Protected), Visibility::Protected);
        assert_eq!(Visibility::Protected.stricter(Visibility::Hidden), Visibility::Hidden);
    }
}
