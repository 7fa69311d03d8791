//! What recovered source records of each kernel, for its edits to be held to.

use crate::draft::{Draft, SourceFacts, SourceMap};
use crate::options::Options;
use crate::place::Place;
use crate::reader::Reader;
use crate::recovered::{Landmark, Start, body_statement};
use gcn_flow::Needs;
use gcn_isa::Generation;
use gcn_object::Object;

/// Holds the bodies of the kernels to their marks, and gives the landmarks by line if they are asked for. `excused`
/// are those of the findings.
pub(super) fn run(
    draft: &Draft,
    source: &SourceFacts,
    object: &Object,
    excused: Vec<(Place, Landmark)>,
    reader: &mut Reader,
    options: &Options,
) -> Vec<(u32, Landmark)> {
    if !options.finds_landmarks && !source.recovery.marks_bodies() {
        return Vec::new();
    }
    let code = draft.analysed(object.clone());
    source.recovery.check_bodies(&draft.program, reader, &code);
    let mut landmarks = excused;
    if options.finds_landmarks {
        landmarks.extend(of_kernels(source.map(draft), &code));
    }
    landmarks.into_iter().map(|(place, landmark)| (reader.input.location(place).line, landmark)).collect()
}

/// Whether a kernel may have code in front of its body, whose line must then be known.
pub(super) fn need_lines(draft: &mut Draft) -> bool {
    let Draft { program, kernels } = draft;
    kernels.launches.all.iter().any(|launch| {
        let preloads = launch.value_of(program, ".amdhsa_user_sgpr_kernarg_preload_length").is_some_and(|it| it != 0);
        preloads || launch.target.processor().generation() == Generation::Gfx12_5
    })
}

fn of_kernels(map: SourceMap, code: &gcn_flow::Program) -> Vec<(Place, Landmark)> {
    let Some(target) = code.target else { return Vec::new() };
    let mut landmarks = vec![(Place::default(), Landmark::Target(target.id))];
    let functions = code.functions();
    let needs = Needs::through_pointers(code, &functions);
    let mut reader = gcn_flow::Reader::new(code, &functions);
    for (function, needs) in functions.iter().zip(needs) {
        let Some(kernel) = function.kernel else { continue };
        if let Some(launch) = map.launch_at(kernel.place) {
            let mut start = Start::of(kernel, target.processor());
            start.note_unused_memory(&needs);
            landmarks.push((launch.opening, Landmark::Start(start.to_string())));
        }
        if let Some(body) = gcn_check::body_start(function, &mut reader)
            && let Some(anchor) = map.anchors.opening_at(&map.program.sections, body)
        {
            let before = &function.code[function.range.start..body.offset as usize];
            landmarks.push((anchor.record.place, Landmark::Body(body_statement(before))));
        }
    }
    landmarks
}
