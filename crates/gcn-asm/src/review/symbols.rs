//! Symbols that the source uses and does not define.

use crate::assembler::Reading;
use crate::formula::{Fault, Stage};
use crate::point::EntryId;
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
fn uses(reading: &mut Reading, wanted: impl Fn(&Reading, &Fixup) -> bool) -> Vec<(Fixup, EntryId, bool)> {
    let fixups: Vec<_> =
        reading.program.sections.fixups().iter().filter(|fixup| wanted(reading, fixup)).cloned().collect();
    let undefined = |fixup: Fixup| {
        let term = reading.program.evaluate(fixup.value, Stage::LaidOut).ok()?;
        let id = term.plus.filter(|&id| !reading.program.symbols[id].is_defined())?;
        Some((fixup, id, term.specifier.is_some()))
    };
    fixups.into_iter().filter_map(undefined).collect()
}

/// In a block, a bare word that nothing defines or declares is a misspelled name, not the address of something elsewhere.
pub(crate) fn report_strangers(reading: &mut Reading) {
    if reading.blocks.closed.is_empty() {
        return;
    }
    let in_block = |reading: &Reading, fixup: &Fixup| {
        matches!(fixup.field, Field::Literal(_)) && reading.blocks.at(fixup.point).is_some()
    };
    for (fixup, id, _) in uses(reading, in_block).into_iter().filter(|&(_, _, is_specified)| !is_specified) {
        let Reading { program, reader, blocks, .. } = reading;
        if let Some(block) = blocks.at(fixup.point)
            && program.symbols[id].binding.is_none()
        {
            let problem = program.explain(Fault::NotConstant(id), Stage::LaidOut, 0..0);
            reader.report_at(fixup.place, block.glossary.explain(&show(program.symbols[id].name), problem));
        }
    }
}

pub(crate) fn undefined_symbols(reading: &mut Reading, object: &Object) -> Vec<UndefinedSymbol> {
    if !object.symbols.iter().any(|symbol| symbol.definition == Definition::Undefined && !symbol.name.is_empty()) {
        return Vec::new();
    }
    let (all, mut seen) = (uses(reading, |_, _| true), HashSet::default());
    let (input, symbols) = (&reading.reader.input, &reading.program.symbols);
    let describe = |(fixup, id, _): (Fixup, EntryId, bool)| UndefinedSymbol {
        name: String::from_utf8_lossy(symbols[id].name).into_owned(),
        location: input.location(fixup.place),
        trail: input.trail(fixup.place),
    };
    all.into_iter().filter(|&(_, id, _)| seen.insert(id)).map(describe).collect()
}
