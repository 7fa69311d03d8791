//! The names of a block, and their scopes.

use super::allocation::LifetimeId;
use super::marks::{Marks, push_mark};
use crate::grammar::HALF_SUFFIXES;
use crate::input::{CallSerial, Input};
use crate::place::Place;
use crate::problem::{InputSite, Problem, Remedy, Result};
use crate::program::Program;
use crate::symbols;
use crate::text::{Cursor, Name, Registers, show};
use foldhash::HashMap;

#[derive(Clone, Copy)]
pub(super) enum NameMeaning {
    /// With its lifetime, unless it is a second name for the registers.
    Registers(Registers, Option<LifetimeId>),
    /// A register outside the numbered files.
    Special(&'static str),
    Constant(u64),
    /// A packed ID whose register has been written under this other name.
    Overwritten(&'static str),
    /// Its definition had an error, so errors in its uses would be noise.
    Poisoned,
}

#[derive(Clone, Copy)]
pub(super) struct NameBinding {
    pub meaning: NameMeaning,
    pub place: Place,
    /// The macro call that made it.
    call: Option<CallSerial>,
    /// A macro has declared it for its caller, through an argument.
    is_callers: bool,
}

/// All that one word has stood for.
struct Spelling {
    /// The last one hides the others.
    bindings: Vec<NameBinding>,
    /// Of the latest binding, even if its scope has ended.
    place: Place,
}

struct Scope {
    place: Place,
    /// The macro call that opened it.
    call: Option<CallSerial>,
    /// How many scoped names came before it.
    first: usize,
    /// How many scopes were opened before it.
    number: usize,
}

/// What a word of a statement is.
pub(super) enum Lookup {
    /// With the suffix that selects a half of a register, which may be empty.
    Bound(NameBinding, &'static str),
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
    /// How many scopes there have been.
    pub opened: usize,
    /// The names that hide another, innermost last.
    hiding: Vec<NameBinding>,
    /// Of the current line.
    pub marks: Marks,
    pub input_site: Option<InputSite>,
}

/// A word without the suffix that selects a half of a register, and that suffix.
fn split_half(word: &[u8]) -> (&[u8], &'static str) {
    for suffix in HALF_SUFFIXES {
        if let Some(stem) = word.strip_suffix(suffix.as_bytes()) {
            return (stem, suffix);
        }
    }
    (word, "")
}

impl Names {
    /// For the block whose first line is at `header`.
    pub fn of_block(header: Place) -> Names {
        Names { input_site: Some(InputSite::BelowHeader(header.position)), ..Names::default() }
    }

    /// The remedy for an input that the block lacks.
    pub fn declaration_of(&self, input: &str) -> Option<Remedy> {
        Some(Remedy::DeclareInput(input.to_owned(), self.input_site?))
    }

    fn binding(&self, key: &[u8]) -> Option<&NameBinding> {
        self.spellings.get(key)?.bindings.last()
    }

    pub fn meaning(&self, name: &[u8]) -> Option<NameMeaning> {
        self.binding(name).map(|binding| binding.meaning)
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
    fn may_hide(&self, earlier: &NameBinding, input: &Input, name: &Name) -> bool {
        let Some(call) = input.innermost_call() else { return false };
        let is_own_scope = self.scopes.last().is_some_and(|scope| scope.call == Some(call));
        let is_in_arguments = input
            .arguments_of_call()
            .any(|argument| Cursor::new(argument).words().any(|word| split_half(word.text).0 == name.text));
        is_own_scope && (earlier.call != Some(call) || earlier.is_callers) && !is_in_arguments && !self.is_marked(name)
    }

    pub fn define(&mut self, input: &Input, key: &[u8], meaning: NameMeaning, place: Place) {
        let binding = NameBinding { meaning, place, call: input.innermost_call(), is_callers: false };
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
    pub fn settle(&mut self, key: &[u8], meaning: NameMeaning) {
        if let Some(binding) = self.spellings.get_mut(key).and_then(|it| it.bindings.last_mut()) {
            binding.meaning = meaning;
        }
    }

    /// Takes note of whose word the name is that has just been defined.
    pub fn note_author(&mut self, name: &Name) {
        let is_callers = self.is_marked(name);
        if let Some(binding) = self.spellings.get_mut(name.text).and_then(|it| it.bindings.last_mut()) {
            binding.is_callers = is_callers;
        }
    }

    /// Whether a word has come through an argument, to a macro that declares the same word.
    pub fn is_marked(&self, word: &Name) -> bool {
        self.marks.bindings(word.span.clone()).is_some()
    }

    /// Fails for a word that a macro has joined from pieces, if both it and its caller have that name.
    pub fn require_clear_owners(&self, input: &Input, line: &Cursor) -> Result {
        if self.hiding.is_empty() || input.origin.verbatim {
            return Ok(());
        }
        let written = input.files().line_text(input.origin.position);
        let is_parameter = |word: &Name| written[..word.span.start].ends_with(b"\\");
        let literal = Cursor::new(written).words().filter(|word| !is_parameter(word));
        let mut literal: Vec<_> = literal.map(|word| split_half(word.text).0).collect();
        for word in line.clone().words() {
            let stem = split_half(word.text).0;
            if !self.is_repeated(stem) || self.marks.bindings(word.span.start..word.span.start + stem.len()).is_some() {
                continue;
            }
            let Some(position) = literal.iter().position(|&it| it == stem) else {
                let problem = word.problem(format!(
                    "`{word}` is joined from pieces, and both the macro and its caller have that name"
                ));
                return Err(problem.with_hint("rename the macro's"));
            };
            literal.swap_remove(position);
        }
        Ok(())
    }

    fn is_repeated(&self, name: &[u8]) -> bool {
        self.spellings.get(name).is_some_and(|it| it.bindings.len() > 1)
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
        self.scopes.push(Scope { place, call, first: self.scoped.len(), number: self.opened });
        self.opened += 1;
    }

    /// How many scopes are open.
    pub fn depth(&self) -> usize {
        self.scopes.len()
    }

    /// Whether a line is in the innermost scope, if so many scopes had been opened by then.
    pub fn is_in_scope(&self, opened: usize) -> bool {
        self.scopes.last().is_none_or(|scope| scope.number < opened)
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
            if let Some(NameBinding { meaning: NameMeaning::Registers(_, Some(lifetime)), .. }) =
                spelling.bindings.pop()
            {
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
        let is_visible =
            |(index, binding): &(usize, &NameBinding)| visible.is_none_or(|count| *index < count) || binding.is_callers;
        match all.iter().enumerate().rfind(is_visible) {
            Some((_, &binding)) => Lookup::Bound(binding, half),
            None if all.is_empty() => Lookup::Ended(spelling.place),
            None => Lookup::Hidden(spelling.place),
        }
    }

    /// The line with marks on the words from the cursor on that are among `own_names`, that hide a name, or that came with one. `None` if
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
                None if self.is_repeated(stem) || own_names.binary_search_by(|name| name[..].cmp(stem)).is_ok() => {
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
                matches!(self.binding(name.as_bytes()), Some(NameBinding { meaning: NameMeaning::Constant(_), .. }));
            let symbol = program.symbols.find(name.as_bytes());
            if is_offset && symbol.is_some_and(|id| matches!(program.symbols[id].meaning, symbols::Meaning::Label(_))) {
                taken.push((name, place));
            }
        }
        taken
    }
}
