//! Which `s_delay_alu` go into the kernel blocks. A delay is only a hint, so one that cannot go in is left out.

use super::purposes;
use crate::block::{Closed, Waits};
use crate::draft::SourceMap;
use crate::edit::Room;
use crate::input::Input;
use crate::options::Options;
use crate::purpose::Purposes;
use gcn_check::{DelayHint, Edit, Reasons};
use gcn_isa::Generation;

/// The size of an `s_delay_alu`.
const BYTES: u64 = 4;

pub(super) fn are_wanted(block: &Closed) -> bool {
    block.header.waits == Waits::Inserted && block.header.target.processor().generation() >= Generation::Gfx11
}

/// `code` is the program as it is laid out now, with all its waits.
pub(super) fn choose(
    map: SourceMap,
    input: &Input,
    options: &Options,
    code: &gcn_flow::Program,
    mut room: Room,
) -> (Vec<Edit>, Purposes) {
    let is_wanted = |at| map.block_at(at).is_some_and(are_wanted);
    let is_shown = options.listing.is_some() || options.survey;
    let mut make_room = |at| {
        // What is written as data may be a table, or a part of an instruction.
        let is_text = map.has_instruction_at(at);
        is_text && is_wanted(at) && room.take(at, BYTES)
    };
    let hints = gcn_check::delay_hints(code, &|function| is_wanted(function.start()), &mut make_room);
    let mut edits = Vec::new();
    let mut shown_reasons = Reasons::default();
    for DelayHint { before, instruction, reasons } in hints {
        if is_shown {
            shown_reasons.insert((before, instruction), reasons);
        }
        edits.push(Edit::Insert { before, instructions: vec![instruction] });
    }
    (edits, purposes::locate(shown_reasons, map, input))
}
