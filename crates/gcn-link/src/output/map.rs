//! The link map, in lld's columns: each output section, the inputs in it, and their symbols.

use crate::Shape;
use crate::layout::Layout;
use crate::program::Program;
use crate::sections::gather::Chunk;
use gcn_object::{Object, SectionId, SymbolKind};
use std::fmt::Write;

pub fn describe(program: &Program, layout: &Layout, object: &Object) -> String {
    let named = object.symbols.iter().filter(|symbol| symbol.kind != SymbolKind::SECTION);
    let mut symbols: Vec<_> = named
        .filter_map(|symbol| {
            let section = symbol.section().filter(|id| layout.sections[id.index()].table.is_none())?;
            let base = if layout.shape == Shape::Dynamic { 0 } else { layout.header(section).address };
            Some((section, base.wrapping_add(symbol.value), symbol))
        })
        .collect();
    symbols.sort_by_key(|&(section, address, _)| (section, address));
    let mut symbols = symbols.into_iter().peekable();

    let mut map = String::from("             VMA              LMA     Size Align Out     In      Symbol\n");
    let mut row = |address: u64, size: u64, alignment: u64, depth: usize, text: &str| {
        let indent = depth * 8;
        let text = text.escape_debug();
        // Writing to a string cannot fail.
        let _ = writeln!(map, "{address:16x} {address:16x} {size:8x} {alignment:5} {:indent$}{text}", "");
    };
    for (id, output) in (0..).map(SectionId).zip(&layout.sections) {
        let header = &output.header;
        row(header.address, header.size(), header.alignment, 0, &header.display_name());
        for (index, (offset, chunk)) in output.chunks.iter().enumerate() {
            let Some(input) = chunk.inputs().next() else { continue };
            let section = program.section(input);
            let (file, size) = match chunk {
                Chunk::Whole(_) => (program.file(input.file).name.as_str(), section.size()),
                Chunk::Pool(pool) => ("<merged>", pool.bytes.len() as u64),
            };
            row(header.address + offset, size, section.alignment, 1, &format!("{file}:({})", section.display_name()));
            let end = output.chunks.get(index + 1).map(|(next, _)| header.address + next);
            while let Some((_, address, symbol)) =
                symbols.next_if(|&(section, address, _)| section == id && end.is_none_or(|end| address < end))
            {
                row(address, symbol.size, 1, 2, &symbol.display_name());
            }
        }
    }
    map
}
