//! The names of a block, and their scopes.

use super::allocation::LifetimeId;
use super::marks::{Marks, push_mark};
use crate::input::{CallId, Input};
use crate::place::Place;
use crate::problem::{Problem, Result};
use crate::program::Program;
use crate::symbols;
use crate::text::{Cursor, Name, Registers, show};
use foldhash::HashMap;

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    /// With its lifetime, unless it is a second name for the registers.
    Registers(Registers, Option<LifetimeId>),
    /// A register outside the numbered files.
    Special(&'static str),
    Constant(u64),
    /// Its definition had an error, so errors in its uses would be noise.
    Poisoned,
}

#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub meaning: Meaning,
    pub place: Place,
    /// The macro call that made it.
    call: Option<CallId>,
}

/// All that one word has stood for.
struct Spelling {
    /// The last one hides the others.
    bindings: Vec<Binding>,
    /// Of the latest binding, even if its scope has ended.
    place: Place,
}

struct Scope {
    place: Place,
    /// The macro call that opened it.
    call: Option<CallId>,
    /// How many scoped names came before it.
    first: usize,
}

/// What a word of a statement is.
pub(super) enum Lookup {
    /// With the suffix that selects a half of a register, which may be empty.
    Bound(Binding, &'static str),
    /// It was a name, but is none here.
    Ended(Place),
    /// It is an argument's word, and only the macro has a name like it.
    Hidden(Place),
    Unknown,
}

#[derive(Default)]
pub(super) struct Names {
    spellings: HashMap<Vec<u8>, Spelling>,
    /// The names of the open scopes.
    scoped: Vec<Vec<u8>>,
    scopes: Vec<Scope>,
    /// The names that hide another, innermost last.
    hiding: Vec<Binding>,
    /// Of the current line.
    pub marks: Marks,
}

/// A word without the suffix that selects a half of a register, and that suffix.
fn split_half(word: &[u8]) -> (&[u8], &'static str) {
    match word {
        [stem @ .., b'.', b'l'] => (stem, ".l"),
        [stem @ .., b'.', b'h'] => (stem, ".h"),
        _ => (word, ""),
    }
}

impl Names {
    fn binding(&self, key: &[u8]) -> Option<&Binding> {
        self.spellings.get(key)?.bindings.last()
    }

    pub fn has(&self, name: &[u8]) -> bool {
        self.binding(name).is_some()
    }

    /// `name` is how the source writes `key`.
    pub fn require_free(&self, program: &Program, input: &Input, key: &[u8], name: &Name) -> Result {
        if let Some(earlier) = self.binding(key)
            && !self.may_hide(earlier, input, name)
        {
            return Err(name.problem(format!("the name `{}` is taken", show(key))).with_earlier(Some(earlier.place)));
        }
        let Some(symbol) = program.symbols.find(key).map(|id| &program.symbols[id]) else { return Ok(()) };
        if matches!(
            symbol.meaning,
            symbols::Meaning::Constant(_) | symbols::Meaning::Real(_) | symbols::Meaning::Formula(_)
        ) {
            let problem = name.problem(format!("the name `{}` would hide the symbol of that name", show(key)));
            return Err(problem.with_hint("rename one of them").with_note(symbol.place, "the symbol is defined here"));
        }
        Ok(())
    }

    /// A macro may repeat its caller's name in a scope of its own, if its arguments can be told from it.
    fn may_hide(&self, earlier: &Binding, input: &Input, name: &Name) -> bool {
        let Some(call) = input.innermost_call() else { return false };
        let is_own_scope = self.scopes.last().is_some_and(|scope| scope.call == Some(call));
        let is_in_arguments = input
            .arguments_of_call()
            .any(|argument| Cursor::new(argument).words().any(|word| split_half(word.text).0 == name.text));
        let is_marked = self.marks.bindings(name.span.clone()).is_some();
        is_own_scope && earlier.call != Some(call) && !is_in_arguments && !is_marked
    }

    pub fn define(&mut self, input: &Input, key: &[u8], meaning: Meaning, place: Place) {
        let binding = Binding { meaning, place, call: input.innermost_call() };
        let spelling = self.spellings.entry(key.to_vec()).or_insert(Spelling { bindings: Vec::new(), place });
        if !spelling.bindings.is_empty() {
            self.hiding.push(binding);
        }
        spelling.bindings.push(binding);
        spelling.place = place;
        if !self.scopes.is_empty() {
            self.scoped.push(key.to_vec());
        }
    }

    /// Gives a name that has been defined its real meaning.
    pub fn settle(&mut self, key: &[u8], meaning: Meaning) {
        if let Some(binding) = self.spellings.get_mut(key).and_then(|it| it.bindings.last_mut()) {
            binding.meaning = meaning;
        }
    }

    /// Fails if a macro has ended while a name of its own hides its caller's.
    pub fn require_no_leak(&self, input: &Input) -> Result {
        match self.hiding.last() {
            Some(binding) if !binding.call.is_some_and(|call| input.is_in_call(call)) => {
                let problem = Problem::whole("a macro that repeats its caller's name must close the scope itself");
                Err(problem.with_note(Some(binding.place), "this name is still in its scope").fatal())
            }
            _ => Ok(()),
        }
    }

    pub fn open_scope(&mut self, input: &Input, place: Place) {
        let call = input.innermost_call();
        self.scopes.push(Scope { place, call, first: self.scoped.len() });
    }

    /// How many scopes are open.
    pub fn depth(&self) -> usize {
        self.scopes.len()
    }

    /// The innermost scope that is open.
    pub fn scope(&self) -> Option<Place> {
        self.scopes.last().map(|scope| scope.place)
    }

    /// Returns the lifetimes that end.
    pub fn close_scope(&mut self) -> Vec<LifetimeId> {
        let Some(scope) = self.scopes.pop() else { return Vec::new() };
        let mut ended = Vec::new();
        for key in self.scoped.split_off(scope.first) {
            let Some(spelling) = self.spellings.get_mut(&key) else { continue };
            if let Some(Binding { meaning: Meaning::Registers(_, Some(lifetime)), .. }) = spelling.bindings.pop() {
                ended.push(lifetime);
            }
            if !spelling.bindings.is_empty() {
                self.hiding.pop();
            }
        }
        ended
    }

    pub fn look_up(&self, word: &Name) -> Lookup {
        let (key, half, spelling) = match self.spellings.get(word.text) {
            Some(spelling) => (word.text, "", spelling),
            None => {
                let (stem, half) = split_half(word.text);
                let found = if half.is_empty() { None } else { self.spellings.get(stem) };
                let Some(spelling) = found else { return Lookup::Unknown };
                (stem, half, spelling)
            }
        };
        let all = &spelling.bindings[..];
        let visible = self.marks.bindings(word.span.start..word.span.start + key.len());
        match visible.and_then(|count| all.get(..count)).unwrap_or(all).last() {
            Some(&binding) => Lookup::Bound(binding, half),
            None if all.is_empty() => Lookup::Ended(spelling.place),
            None => Lookup::Hidden(spelling.place),
        }
    }

    /// The line with marks on the words from the cursor on that are among `own_names`, or that came with one. `None` if
    /// there are no such words.
    pub fn mark_arguments(&self, line: &Cursor, own_names: &[Vec<u8>]) -> Option<Vec<u8>> {
        let mut marked = Vec::new();
        let mut copied = 0;
        for word in line.clone().words() {
            let stem = split_half(word.text).0;
            let end = word.span.start + stem.len();
            let is_keyword = Cursor { text: line.text, at: word.span.end }.eat_equals();
            let bindings = match self.marks.bindings(word.span.start..end) {
                _ if is_keyword => continue,
                Some(bindings) => bindings,
                None if own_names.binary_search_by(|name| name[..].cmp(stem)).is_ok() => {
                    self.spellings.get(stem).map_or(0, |it| it.bindings.len())
                }
                None => continue,
            };
            marked.extend(&line.text[copied..end]);
            push_mark(&mut marked, stem.len(), bindings);
            copied = end;
        }
        if copied == 0 {
            return None;
        }
        marked.extend(&line.text[copied..]);
        Some(marked)
    }

    /// Each name with its latest place, in alphabetical order, and whether it holds here.
    pub fn all(&self) -> Vec<(&str, Place, bool)> {
        let spellings = self.spellings.iter();
        let mut all: Vec<_> = spellings
            .filter_map(|(key, it)| Some((str::from_utf8(key).ok()?, it.place, !it.bindings.is_empty())))
            .collect();
        all.sort_unstable_by_key(|&(name, ..)| name);
        all
    }

    /// The offsets whose name a label has too. A branch to the label would get the offset.
    pub fn taken_by_labels(&self, program: &Program) -> Vec<(&str, Place)> {
        let mut taken = Vec::new();
        for (name, place, _) in self.all() {
            let is_offset =
                matches!(self.binding(name.as_bytes()), Some(Binding { meaning: Meaning::Constant(_), .. }));
            let symbol = program.symbols.find(name.as_bytes());
            if is_offset && symbol.is_some_and(|id| matches!(program.symbols[id].meaning, symbols::Meaning::Label(_))) {
                taken.push((name, place));
            }
        }
        taken
    }
}
