//! All the views of one code object as text.

pub mod control_flow;
pub mod headers;
pub mod listing;
pub mod machine_code;
mod notes;
pub mod report;
mod tables;

use crate::Options;
use crate::code_object::CodeObject;
use crate::code_object::lines::LineTable;
use crate::code_object::resources::Mix;
use crate::error::Result;
use crate::text::printable;
use std::io::Write;
use tables::SymbolTable;

/// The line table, if the options need one and the object has one.
pub(crate) fn line_table(owner: &CodeObject, options: &Options, warnings: &mut Vec<String>) -> Option<LineTable> {
    let listing = &options.listing;
    if !(options.views.disassembly || options.views.liveness) || !(listing.line_numbers || listing.source) {
        return None;
    }
    let table = LineTable::read(owner, options.unpack_limit, listing.source.then_some(options.read_source))
        .map_err(|problem| warnings.push(problem))
        .ok()?;
    if listing.source {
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
    if views.file_header {
        headers::file_header(owner, &mut text);
    }
    if views.summary {
        report::summary(owner, &mut text);
    }
    if views.kernels {
        owner.require_target()?;
        let mix = if views.disassembly && views.summary { Mix::Never } else { Mix::ForOneKernel };
        report::kernels(&owner.kernel_reports(&options.kernels, mix), options.demangle, &mut text);
    }
    if views.program_headers {
        headers::program_headers(owner, &mut text);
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
        for it in control_flow::functions(owner, options)?.iter() {
            control_flow::write_graphviz(it, &mut text);
        }
    }
    Ok(out.write_all(&text)?)
}

/// Warns of each section, symbol and range that the options name and the object lacks.
pub(crate) fn check_names(owner: &CodeObject, options: &Options, warnings: &mut Vec<String>) {
    for name in options.sections.iter().filter(|name| owner.object.section_named(name).is_none()) {
        warnings.push(format!("no section is named `{name}`"));
    }
    let (start, stop) = (options.addresses.start, options.addresses.end);
    let overlaps = |it: &gcn_object::Section| it.address < stop && start < it.address + it.size() && it.is_loaded();
    if (start, stop) != (0, u64::MAX) && !owner.object.sections.iter().any(overlaps) {
        warnings.push("no section has an address from --start-address up to --stop-address".into());
    }
    if !options.symbols.is_empty() {
        let found: Vec<_> = owner.labels().iter().filter_map(|label| listing::names(owner, label, options)).collect();
        let missing = options.symbols.iter().filter(|name| !found.contains(name));
        warnings.extend(missing.map(|name| format!("no symbol is named `{name}`")));
    }
}
