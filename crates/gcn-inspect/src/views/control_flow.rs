//! Control-flow graphs, as data and as Graphviz.

use crate::Options;
use crate::code_object::CodeObject;
use crate::error::Result;
use crate::text::{put, shown};
use crate::views::listing::{self, text_of};
use gcn_flow::{Address, BlockId, EdgeKind, Exit, Graph};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Function {
    name: String,
    blocks: Vec<GraphBlock>,
}

#[derive(Serialize)]
struct GraphBlock {
    address: u64,
    instructions: Vec<String>,
    taken: Option<u64>,
    fall_through: Option<u64>,
    calls: Vec<u64>,
    exits: Vec<&'static str>,
}

/// The graph of each selected function, without the blocks that nothing reaches, such as padding.
pub(crate) fn functions(owner: &CodeObject, options: &Options) -> Result<Vec<Function>> {
    let mut pieces = listing::select(owner, options)?;
    owner.settle_conventions(&mut pieces);
    let runs = pieces.chunk_by(|before, piece| {
        piece.continues && before.section == piece.section && before.range.end == piece.range.start
    });
    let function = |run: &[gcn_flow::Piece]| {
        let (first, last) = (run.first()?, run.last()?);
        let section = owner.object.section(first.section);
        let name = owner.label_before(first.start()).map_or(&section.name, |label| &owner.symbol(label).name);
        let graph = Graph::build(first.decoder()?, section.bytes(), first.range.start..last.range.end);
        let address = |id: BlockId| owner.address_of(Address::new(first.section, graph.instructions_of(id)[0].offset));
        let block = |id: BlockId| {
            let block = &graph.blocks[id.index()];
            let edge = |kind| block.successors.iter().find(|edge| edge.kind == kind).map(|edge| address(edge.to));
            GraphBlock {
                address: address(id),
                instructions: graph.instructions_of(id).iter().map(|placed| text_of(placed, section.bytes())).collect(),
                taken: edge(EdgeKind::Taken),
                fall_through: edge(EdgeKind::FallThrough),
                calls: graph.callees(id).map(address).collect(),
                exits: block.exits.iter().map(exit_name).collect(),
            }
        };
        let mut reached = graph.reverse_postorder();
        reached.sort_unstable();
        Some(Function {
            name: shown(name, options.demangle).into_owned(),
            blocks: reached.into_iter().map(block).collect(),
        })
    };
    Ok(runs.filter_map(function).collect())
}

fn exit_name(exit: &Exit) -> &'static str {
    match exit {
        Exit::End => "end",
        Exit::Indirect => "indirect",
        Exit::Outside(_) => "outside",
        Exit::RunsOff => "runs_off",
    }
}

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}

pub(crate) fn write_graphviz(function: &Function, out: &mut Vec<u8>) {
    let name = escaped(&function.name);
    put!(out, "digraph \"{name}\" {{\n  label=\"{name}\";\n  labelloc=t;\n  node [shape=box, fontname=monospace];\n");
    for GraphBlock { address, instructions, taken, fall_through, calls, exits } in &function.blocks {
        put!(out, "  b{address:x} [label=\"{address:x}:\\l");
        for text in instructions {
            put!(out, "  {}\\l", escaped(text));
        }
        put!(out, "\"{}];\n", if exits.is_empty() { "" } else { ", peripheries=2" });
        let taken_style = if fall_through.is_some() { " [label=taken]" } else { "" };
        if let Some(to) = taken {
            put!(out, "  b{address:x} -> b{to:x}{taken_style};\n");
        }
        if let Some(to) = fall_through {
            put!(out, "  b{address:x} -> b{to:x};\n");
        }
        for to in calls {
            put!(out, "  b{address:x} -> b{to:x} [label=call, style=dashed];\n");
        }
    }
    out.extend(b"}\n");
}
