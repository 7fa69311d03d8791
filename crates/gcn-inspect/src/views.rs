//! All the views of one code object as text.

use crate::code_object::CodeObject;
use crate::error::Result;
use crate::listing::lines::LineTable;
use crate::resources::Mix;
use crate::tables::{self, SymbolTable};
use crate::text::printable;
use crate::{Options, control_flow, listing, notes, report};
use std::io::Write;

/// The line table, if the options need one and the object has one.
pub(crate) fn line_table(owner: &CodeObject, options: &Options, warnings: &mut Vec<String>) -> Option<LineTable> {
    let listing = &options.listing;
    if !options.views.disassembly || !(listing.line_numbers || listing.source.is_some()) {
        return None;
    }
    let table = LineTable::read(owner, options).map_err(|problem| warnings.push(problem)).ok()?;
    if listing.source.is_some() {
        warnings.extend(table.files_without_text().map(|path| format!("cannot read {}", printable(path.as_bytes()))));
    }
    Some(table)
}

pub(crate) fn write(
    owner: &CodeObject,
    options: &Options,
    lines: Option<&LineTable>,
    out: &mut dyn Write,
) -> Result<()> {
    let views = options.views;
    let mut text = Vec::new();
    if views.summary {
        report::summary(owner, &mut text);
    }
    if views.kernels {
        owner.require_target()?;
        let mix = if views.disassembly && views.summary { Mix::Never } else { Mix::ForOneKernel };
        report::kernels(&owner.kernel_reports(&options.kernels, mix), options.demangle, &mut text);
    }
    if views.sections {
        tables::sections(owner, options, &mut text);
    }
    if views.symbols {
        tables::symbols(owner, SymbolTable::Static, options, &mut text)?;
    }
    if views.dynamic_symbols {
        tables::symbols(owner, SymbolTable::Dynamic, options, &mut text)?;
    }
    if views.relocations && !views.disassembly {
        tables::relocations(owner, options, &mut text);
    }
    if views.dynamic_relocations {
        tables::dynamic_relocations(owner, options, &mut text)?;
    }
    if views.notes {
        notes::write(owner, &mut text)?;
    }
    for section in owner.object.sections.iter().filter(|it| views.contents && options.shows(it) && it.size() > 0) {
        tables::contents(section, &mut text);
    }
    out.write_all(&std::mem::take(&mut text))?;
    if views.disassembly {
        listing::write(owner, options, lines, out)?;
    }
    if views.control_flow {
        control_flow::functions(owner, options)?.iter().for_each(|it| control_flow::write_graphviz(it, &mut text));
    }
    Ok(out.write_all(&text)?)
}

/// Warns of each section and symbol that the options name and the object lacks.
pub(crate) fn check_names(owner: &CodeObject, options: &Options, warnings: &mut Vec<String>) {
    for name in options.sections.iter().filter(|name| owner.object.section_named(name).is_none()) {
        warnings.push(format!("no section is named `{name}`"));
    }
    if !options.symbols.is_empty() {
        let found: Vec<_> = owner.labels().iter().filter_map(|label| listing::names(owner, label, options)).collect();
        let missing = options.symbols.iter().filter(|name| !found.contains(name));
        warnings.extend(missing.map(|name| format!("no symbol is named `{name}`")));
    }
}
