//! Branches that leave a kernel block's own code.

use crate::block::Blocks;
use crate::formula::Stage;
use crate::problem::Problem;
use crate::program::Program;
use crate::reader::{Flag, Reader};
use crate::sections::Field;
use gcn_check::RuleName;

/// Names mean nothing in another block, a function needs its return address, and the entry's code must run only once.
pub(crate) fn report_stray_branches(program: &mut Program, blocks: &Blocks, reader: &mut Reader) {
    if blocks.closed.is_empty() {
        return;
    }
    for index in 0..program.sections.fixups().len() {
        let fixup = program.sections.fixups()[index].clone();
        if fixup.field != Field::Branch {
            continue;
        }
        let Some(own) = blocks.at(fixup.point) else { continue };
        let term = program.evaluate(fixup.value, Stage::LaidOut).ok();
        let Some(label) = term.and_then(|term| term.plus) else { continue };
        let Some(target) = program.point_of(label) else { continue };
        if target == own.code.end && own.ends_with_label {
            let problem = Problem::whole(format!("this leads past the end of `{}`", own.header.name));
            let problem = problem.with_hint("end the kernel's code with `s_endpgm`");
            reader.add_flag(Flag { rule: RuleName::RUNS_OFF_END, place: fixup.place, problem, is_in_block: true });
            continue;
        }
        let Some(other) = blocks.at(target) else { continue };
        let started = &own.functions[..own.functions.partition_point(|it| it.code.start <= target)];
        let entered = started.last().filter(|it| it.code.contains(&target) && !it.code.contains(&fixup.point));
        if !std::ptr::eq(own, other) {
            let message = format!("this leads from `{}` into the kernel `{}`", own.header.name, other.header.name);
            let hint = "labels belong to the whole file, so give each block its own; share code by a macro";
            let problem = Problem::whole(message).with_note(Some(other.header.place), "that kernel starts here");
            reader.report_at(fixup.place, problem.with_hint(hint));
        } else if let Some(function) = entered.filter(|it| it.label.as_bytes() != program.symbols[label].name) {
            let problem = Problem::whole(format!("this leads into the function `{}`", function.name));
            reader.report_at(fixup.place, problem.with_hint("only `.call` enters a function"));
        } else if target.bytes < own.body_start.bytes && fixup.point.bytes >= own.body_start.bytes {
            let problem = Problem::whole(format!("this would run the code again that sets up `{}`", own.header.name));
            reader.report_at(fixup.place, problem.with_hint("branch to a label in front of the first instruction"));
        }
    }
}
