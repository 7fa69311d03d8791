//! Phase 1: read the inputs, take the archive members that are needed, and choose a definition for each name.
//!
//! As in lld, an archive stays open to later inputs, so their order matters only when two offer the same name.

use crate::program::intake;
use crate::program::{File, FileId, Program, quoted};
use crate::{Errors, LinkInput, LinkOptions, fail_if_any};
use foldhash::{HashMap, HashSet};
use gcn_container::{Format, archive};
use gcn_diagnostic::Diagnostic;
use gcn_object::{Binding, Object, Symbol, SymbolId};
use gcn_symbols::{Precedence, precedence};
use std::borrow::Cow;

pub fn load<'a>(inputs: &[LinkInput<'a>], options: &'a LinkOptions) -> Result<Program<'a>, Errors> {
    let mut resolver = Resolver {
        options,
        program: Program::default(),
        members: Vec::new(),
        offers: HashMap::default(),
        signatures: HashSet::default(),
        errors: Vec::new(),
    };
    for name in &options.required {
        let id = resolver.program.intern(name.as_bytes().into());
        resolver.program.globals[id].symbol.binding = Binding::Global;
    }
    for input in inputs {
        resolver.add_input(input)?;
    }
    let entry = options.entry_name().and_then(|name| resolver.program.globals.find(name.as_bytes()));
    if let Some(member) = entry.and_then(|id| resolver.take_offer(id)) {
        resolver.link(member)?;
    }
    fail_if_any(resolver.errors)?;
    Ok(resolver.program)
}

/// An object that has not been read yet.
struct Member<'a> {
    name: String,
    bytes: &'a [u8],
}

struct Resolver<'a> {
    options: &'a LinkOptions,
    program: Program<'a>,
    /// Objects on offer. `None` once taken.
    members: Vec<Option<Member<'a>>>,
    /// For a name with no definition yet, the first of `members` that has one.
    offers: HashMap<SymbolId, usize>,
    /// The COMDAT groups seen so far.
    signatures: HashSet<Cow<'a, [u8]>>,
    errors: Vec<Diagnostic>,
}

impl<'a> Resolver<'a> {
    fn add_input(&mut self, input: &LinkInput<'a>) -> Result<(), Errors> {
        let mut add = |member| if input.on_demand { self.offer(member) } else { self.link(member) };
        if Format::of(input.bytes) != Some(Format::Archive) {
            return add(Member { name: input.name.into(), bytes: input.bytes });
        }
        for member in archive::members(input.bytes).map_err(|error| Errors::in_file(input.name, error))? {
            // Archives may carry other things, such as a list of their dependencies.
            if Format::of(member.bytes).is_some() {
                add(Member { name: format!("{}({})", input.name, member.name), bytes: member.bytes })?;
            }
        }
        Ok(())
    }

    /// Links the member at once if it defines a name that is wanted, and otherwise notes what it has.
    fn offer(&mut self, member: Member<'a>) -> Result<(), Errors> {
        let object =
            intake::parse(member.bytes, Object::parse_outline).map_err(|error| Errors::in_file(&member.name, error))?;
        let index = self.members.len();
        self.members.push(Some(member));
        for symbol in object.symbols.into_iter().filter(|symbol| !symbol.is_local() && symbol.is_defined()) {
            let id = self.program.intern(symbol.name);
            let known = &self.program.globals[id].symbol;
            if known.is_defined() {
                continue;
            }
            let is_wanted = known.binding != Binding::Weak;
            self.offers.entry(id).or_insert(index);
            if is_wanted {
                return self.members[index].take().map_or(Ok(()), |member| self.link(member));
            }
        }
        Ok(())
    }

    fn take_offer(&mut self, id: SymbolId) -> Option<Member<'a>> {
        if self.program.globals[id].symbol.is_defined() {
            return None;
        }
        self.members[*self.offers.get(&id)?].take()
    }

    /// Adds an object and, depth first, the members that its references call for.
    fn link(&mut self, member: Member<'a>) -> Result<(), Errors> {
        let mut unfinished = vec![self.add_definitions(member)?];
        while let Some((file, references)) = unfinished.last_mut() {
            let Some(symbol) = references.next() else {
                unfinished.pop();
                continue;
            };
            if let Some(member) = self.add_reference(*file, symbol) {
                unfinished.push(self.add_definitions(member)?);
            }
        }
        Ok(())
    }

    /// Returns the new file and those of its symbols that it leaves to others.
    fn add_definitions(&mut self, member: Member<'a>) -> Result<(FileId, std::vec::IntoIter<SymbolId>), Errors> {
        let is_first = |signature| self.signatures.insert(signature);
        let (object, kept) =
            intake::read(member.bytes, self.options, is_first).map_err(|error| Errors::in_file(&member.name, error))?;
        let file_id = FileId(self.program.files.len() as u32);
        let mut file = File::new(member.name, object, kept);
        let mut references = Vec::new();
        self.program.globals.reserve(file.object.symbols.iter().filter(|symbol| !symbol.is_local()).count());
        for (index, symbol) in file.object.symbols.iter().enumerate().filter(|(_, symbol)| !symbol.is_local()) {
            let id = self.program.intern(symbol.name.clone());
            file.globals[index] = Some(id);
            let global = &mut self.program.globals[id];
            let visibility = global.symbol.visibility.stricter(symbol.visibility);
            if symbol.is_defined() && symbol.section().is_none_or(|section| file.kept[section.index()]) {
                self.define(id, symbol, file_id, &file);
            } else {
                references.push(SymbolId(index as u32));
            }
            let global = &mut self.program.globals[id];
            (global.symbol.visibility, global.is_linked) = (visibility, true);
        }
        self.program.files.push(file);
        Ok((file_id, references.into_iter()))
    }

    fn define(&mut self, id: SymbolId, symbol: &Symbol<'a>, file_id: FileId, file: &File) {
        let global = &mut self.program.globals[id];
        match precedence(&global.symbol, symbol) {
            Precedence::Later => (global.symbol, global.file) = (symbol.clone(), Some(file_id)),
            Precedence::Merge => {
                global.symbol.size = global.symbol.size.max(symbol.size);
                global.symbol.value = global.symbol.value.max(symbol.value);
            }
            Precedence::Conflict if !self.options.allow_multiple_definition => {
                let earlier = global.file.and_then(|id| self.program.files.get(id.0 as usize)).unwrap_or(file);
                let name = quoted(&symbol.name);
                let earlier = earlier.definition(&global.symbol);
                let message = format!("duplicate symbol {name}, which is also defined in {earlier}");
                self.errors.push(Diagnostic::error(message).in_object(file.definition(symbol)));
            }
            Precedence::Earlier | Precedence::Conflict => {}
        }
    }

    /// Returns the member that must be linked to satisfy the reference. A weak one calls for none.
    fn add_reference(&mut self, file_id: FileId, symbol: SymbolId) -> Option<Member<'a>> {
        let file = &self.program.files[file_id.0 as usize];
        let id = file.globals[symbol.index()]?;
        let symbol = file.object.symbol(symbol);
        let global = &mut self.program.globals[id];
        if global.symbol.is_defined() {
            return None;
        }
        let is_discarded_definition = symbol.is_defined() && symbol.binding != Binding::Weak;
        if global.file.is_none() || is_discarded_definition {
            (global.file, global.symbol.kind, global.symbol.other) = (Some(file_id), symbol.kind, symbol.other);
        }
        if symbol.binding == Binding::Weak {
            return None;
        }
        global.symbol.binding = symbol.binding;
        self.take_offer(id)
    }
}
