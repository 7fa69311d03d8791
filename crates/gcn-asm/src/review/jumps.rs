//! Branches that leave a kernel block's own code.

use crate::assembler::Reading;
use crate::formula::Stage;
use crate::problem::Problem;
use crate::sections::Field;

/// Names mean nothing in another block, and the entry's code must run only once.
pub(crate) fn report_stray_branches(reading: &mut Reading) {
    let Reading { program, reader, blocks, .. } = reading;
    if blocks.closed.is_empty() {
        return;
    }
    for index in 0..program.sections.fixups().len() {
        let fixup = program.sections.fixups()[index].clone();
        let Some(own) = blocks.at(fixup.point).filter(|_| fixup.field == Field::Branch) else { continue };
        let term = program.evaluate(fixup.value, Stage::LaidOut).ok();
        let Some(target) = term.and_then(|term| program.point_of(term.plus?)) else { continue };
        let Some(other) = blocks.at(target) else { continue };
        if !std::ptr::eq(own, other) {
            let message = format!("this leads from `{}` into the kernel `{}`", own.header.name, other.header.name);
            let hint = "labels belong to the whole file, so give each block its own; share code by a macro";
            let problem = Problem::whole(message).with_note(Some(other.header.place), "that kernel starts here");
            reader.report_at(fixup.place, problem.with_hint(hint));
        } else if target.bytes < own.body_start.bytes && fixup.point.bytes >= own.body_start.bytes {
            let problem = Problem::whole(format!("this would run the code again that sets up `{}`", own.header.name));
            reader.report_at(fixup.place, problem.with_hint("branch to a label in front of the first instruction"));
        }
    }
}
