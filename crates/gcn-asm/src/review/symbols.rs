//! Symbols that the source uses and does not define.

use crate::block::Blocks;
use crate::formula::{Fault, Stage};
use crate::input::Input;
use crate::point::EntryId;
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::{Field, Fixup};
use crate::text::show;
use foldhash::HashSet;
use gcn_diagnostic::{Location, Note};
use gcn_object::{Definition, Object};

/// A symbol that the object leaves to the linker, and the first line that uses it.
#[derive(Clone, Debug)]
pub struct UndefinedSymbol {
    pub name: String,
    pub location: Location,
    /// The calls and includes that led there.
    pub trail: Vec<Note>,
}

/// The uses of undefined symbols among the fixups that are `wanted`, and whether each has a relocation specifier.
fn uses(program: &mut Program, wanted: impl Fn(&Fixup) -> bool) -> Vec<(Fixup, EntryId, bool)> {
    let fixups: Vec<_> = program.sections.fixups().iter().filter(|fixup| wanted(fixup)).cloned().collect();
    let undefined = |fixup: Fixup| {
        let term = program.evaluate(fixup.value, Stage::LaidOut).ok()?;
        let id = term.plus.filter(|&id| !program.symbols[id].is_defined())?;
        Some((fixup, id, term.specifier.is_some()))
    };
    fixups.into_iter().filter_map(undefined).collect()
}

/// In a block, a bare word that nothing defines or declares is a misspelled name, not the address of something elsewhere.
pub(crate) fn report_unknown_words(program: &mut Program, blocks: &Blocks, reader: &mut Reader) {
    if blocks.closed.is_empty() {
        return;
    }
    let in_block = |fixup: &Fixup| matches!(fixup.field, Field::Literal(_)) && blocks.at(fixup.point).is_some();
    for (fixup, id, _) in uses(program, in_block).into_iter().filter(|&(_, _, is_specified)| !is_specified) {
        if let Some(block) = blocks.at(fixup.point)
            && program.symbols[id].binding.is_none()
        {
            let problem = program.explain(Fault::NotConstant(id), Stage::LaidOut, 0..0);
            reader.report_at(fixup.place, block.glossary.explain(&show(program.symbols[id].name), problem));
        }
    }
}

pub(crate) fn undefined_symbols(program: &mut Program, input: &Input, object: &Object) -> Vec<UndefinedSymbol> {
    if !object.symbols.iter().any(|symbol| symbol.definition == Definition::Undefined && !symbol.name.is_empty()) {
        return Vec::new();
    }
    let all = uses(program, |_| true);
    let mut seen = HashSet::default();
    let symbols = &program.symbols;
    let describe = |(fixup, id, _): (Fixup, EntryId, bool)| UndefinedSymbol {
        name: String::from_utf8_lossy(symbols[id].name).into_owned(),
        location: input.location(fixup.place),
        trail: input.trail(fixup.place),
    };
    all.into_iter().filter(|&(_, id, _)| seen.insert(id)).map(describe).collect()
}
