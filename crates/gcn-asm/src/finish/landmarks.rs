//! What recovered source records of each kernel, for its edits to be held to.

use crate::anchors::Anchors;
use crate::assembler::Reading;
use crate::recovered::{Landmark, Start, body_statement};
use gcn_flow::{Needs, Reader};
use gcn_isa::Generation;

/// Whether a kernel may have code in front of its body, whose line must then be known.
pub(super) fn need_lines(reading: &mut Reading) -> bool {
    let Reading { program, kernels, .. } = reading;
    kernels.launches.all.iter().any(|launch| {
        let preloads = launch.value_of(program, ".amdhsa_user_sgpr_kernarg_preload_length").is_some_and(|it| it != 0);
        preloads || launch.target.processor().generation() == Generation::Gfx12_5
    })
}

pub(super) fn find(reading: &mut Reading, anchors: &Anchors, code: &gcn_flow::Program) {
    let Reading { program, kernels, recovery, .. } = reading;
    let Some(target) = code.target else { return };
    recovery.landmarks.push((Default::default(), Landmark::Target(target.id)));
    let functions = code.functions();
    let needs = Needs::through_pointers(code, &functions);
    let mut reader = Reader::new(code, &functions);
    for (function, needs) in functions.iter().zip(needs) {
        let Some(kernel) = function.kernel else { continue };
        if let Some(launch) = kernels.launches.at(&program.sections, kernel.place) {
            let mut start = Start::of(kernel, target.processor());
            start.note_unused_memory(&needs);
            recovery.landmarks.push((launch.opening, Landmark::Start(start.to_string())));
        }
        if let Some(body) = gcn_check::body_start(function, &mut reader)
            && let Some(anchor) = anchors.opening_at(&program.sections, body)
        {
            let before = &function.code[function.range.start..body.offset as usize];
            recovery.landmarks.push((anchor.record.place, Landmark::Body(body_statement(before))));
        }
    }
}
