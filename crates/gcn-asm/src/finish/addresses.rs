//! Holds the addresses of edited source to the code that they stand for.

use crate::edit::labels_in;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::Reader;
use crate::sections::Field;
use foldhash::HashSet;
use gcn_flow::{Address, Function, PcUse, Placed, pc_use};
use gcn_isa::Decoder;

/// Recovered source puts a label such as `.L_pc_1a04` on each `s_getpc_b64`, and its sum counts from there.
pub(super) fn check_sums(program: &Program, code: &gcn_flow::Program, reader: &mut Reader) {
    let Some(decoder) = code.target.map(Decoder::new) else { return };
    let sections = &program.sections;
    let mut reported = HashSet::default();
    for fixup in sections.fixups().iter().filter(|fixup| matches!(fixup.field, Field::Literal(_))) {
        for label in labels_in(program, fixup.value) {
            let name = String::from_utf8_lossy(program.symbols[label].name);
            let is_made_up = name.starts_with(".L_") && name.contains("_pc_");
            if !is_made_up {
                continue;
            }
            let Some(point) = program.point_of(label) else { continue };
            let bytes = code.object.section(point.section).bytes();
            let offset = sections.byte_offset(point) as usize;
            let instruction = sections.byte_offset(fixup.point).saturating_sub(4) as usize;
            let start = bytes.get(offset).map(|_| Placed::at(&decoder, bytes, offset));
            let (message, hint) = match start.and_then(|start| pc_use(decoder, bytes, &start)) {
                None => (
                    format!(
                        "this counts from `{name}`, which is not on the instruction that reads the program counter"
                    ),
                    "put new code in front of that label",
                ),
                Some(PcUse::Address(sum))
                    if point.section != fixup.point.section
                        || !sum.carriers.iter().any(|it| it.offset == instruction) =>
                {
                    (
                        format!("this counts from `{name}`, but is not added to what is read there"),
                        "give each `s_getpc_b64` a label of its own, and count from that",
                    )
                }
                Some(_) => continue,
            };
            if reported.insert(label) {
                reader.report_at(fixup.place, Problem::whole(message).with_hint(hint));
            }
        }
    }
}

/// Code that only a pointer in data leads to must be a function, or it is neither counted nor checked.
pub(super) fn check_pointers<'p>(code: &'p gcn_flow::Program<'p>, functions: &'p [Function<'p>], reader: &mut Reader) {
    let mut targets = Vec::new();
    for (_, section) in code.object.sections_with_ids().filter(|(_, it)| it.is_loaded() && !it.is_code()) {
        for relocation in section.relocations.iter().filter(|it| !it.kind.is_pc_relative()) {
            let symbol = relocation.symbol.and_then(|id| code.place_of(code.object.symbol(id)));
            targets.extend(symbol.map(|place| place.plus(relocation.addend)));
        }
    }
    targets.sort();
    let mut bodies = gcn_flow::Reader::new(code, functions);
    for function in functions {
        let later = &targets[targets.partition_point(|&target| target <= function.start())..];
        let within = &later[..later.partition_point(|&target| function.contains(target))];
        if within.is_empty() {
            continue;
        }
        let body = bodies.body(function);
        let covered: HashSet<Address> = body.covered_steps().map(|step| body.address(step.index)).collect();
        for target in within.iter().filter(|target| !covered.contains(target)) {
            for label in code.labels_at(*target) {
                let name = code.symbol(label).display_name();
                let problem = Problem::whole(format!("data points to the code at `{name}`, which is no function"));
                let hint = format!("add `.type {name}, @function`, or `@object` if it is data");
                reader.report_unplaced(problem.with_hint(hint));
            }
        }
    }
}
