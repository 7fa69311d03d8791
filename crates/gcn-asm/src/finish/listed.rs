//! Brings the listing up to what was settled at the end.

use super::editing::Edits;
use super::plain;
use crate::draft::{Built, Draft, SourceFacts};
use crate::edit::list_edits;
use crate::listing::{ListedInstruction, ListingText, encoding};
use crate::options::{Listing, Options};
use crate::problem::Problem;
use crate::reader::Reader;
use crate::sections::Sections;
use gcn_isa::Target;
use gcn_object::Object;

pub(super) fn complete(
    draft: &mut Draft,
    source: &SourceFacts,
    edits: &Edits,
    built: &Built,
    reader: &mut Reader,
    options: &Options,
) {
    let Some(listing) = &mut reader.listing else { return };
    let llvm = plain::target_of_llvm(listing, draft);
    if let Some(llvm) = llvm {
        plain::state_options(listing, &draft.program, &source.blocks, options, llvm);
    }
    list_kernels(listing, draft, built, llvm);
    let program = &mut draft.program;
    if let Some(llvm) = llvm {
        plain::list_statements(listing, program);
        plain::list_instructions(listing, program, &built.object, llvm);
    }
    let is_listed = list_edits(listing, &reader.input, program, &edits.rewrites, &edits.sums.literals, &edits.detours);
    if listing.kind == Listing::Encodings {
        list_encodings(listing, &program.sections, &built.object);
    }
    if program.foreign.is_kept() {
        plain::keep_allow_comments(listing, &reader.input, source.anchors.records());
    }
    if is_listed.is_err() {
        reader.report_unplaced(Problem::whole(
            "a long branch passes through padding that is written as data, which a listing cannot show",
        ));
    }
}

/// Their launch records and their metadata.
fn list_kernels(listing: &mut ListingText, draft: &mut Draft, built: &Built, llvm: Option<Target>) {
    let Draft { program, kernels } = draft;
    for (launch, record) in kernels.launches.all.iter_mut().zip(&built.records) {
        let Some(record) = record else { continue };
        if llvm.is_some_and(|llvm| plain::must_state_wave_size(launch, llvm)) {
            launch.state_wave_size();
        }
        if let Some(text) = launch.listing(program, record) {
            listing.change(launch.listed.clone(), text);
        }
        if let Some(llvm) = llvm {
            plain::list_launch(listing, program, launch, record, llvm);
        }
    }
    for document in &kernels.notes.documents {
        if let Some(text) = document.listing() {
            listing.change(document.listed.clone(), text);
        }
    }
}

fn list_encodings(listing: &mut ListingText, sections: &Sections, object: &Object) {
    for index in 0..listing.instructions.len() {
        let ListedInstruction { point, size, ref line, .. } = listing.instructions[index];
        let start = sections.byte_offset(point) as usize;
        if size != 0
            && let Some(bytes) = object.section(point.section).bytes().get(start..start + size)
        {
            listing.remark(line.clone(), &encoding(bytes));
        }
    }
}
