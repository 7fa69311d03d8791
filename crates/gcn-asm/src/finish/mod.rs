//! From the program that has been read to the object: lay out, analyse, edit, and lay out again.

mod addresses;
mod build;
mod counts;
mod delays;
mod described;
mod edited;
mod editing;
mod fixups;
mod landmarks;
mod plain;
mod purposes;
mod stack;
mod symbol_table;

use crate::anchors::Anchors;
use crate::assembler::Reading;
use crate::edit::list_edits;
use crate::input::Library;
use crate::kernels::LaunchRecord;
use crate::listing::encoding;
use crate::options::{Listing, Options};
use crate::problem::Problem;
use crate::recovered::{Landmark, Provenance};
use crate::review::{self, Review, UndefinedSymbol};
use crate::survey::{Finished, Survey};
use build::Detail;
use editing::Editing;
use gcn_check::Finding;
use gcn_diagnostic::Diagnostic;
use gcn_object::Object;

#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// The ELF file, unless there was an error.
    pub object: Option<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
    /// What `.print` printed.
    pub printed: Vec<u8>,
    /// What [`Options::listing`] asked for.
    pub listing: Vec<u8>,
    /// With [`Options::insert_waits`], what was inserted outside the blocks that ask for it, each with its edit if its
    /// line is the source's own.
    pub insertions: Vec<Diagnostic>,
    pub undefined: Vec<UndefinedSymbol>,
    /// What [`Options::survey`] asked for.
    pub survey: Option<Box<Survey>>,
    /// What [`Options::finds_landmarks`] asked for, by line.
    pub(crate) landmarks: Vec<(u32, Landmark)>,
    /// How many runs of lines the helper threads encoded.
    pub helped_runs: usize,
}

pub(crate) enum Outcome<'a> {
    Done(Assembly),
    /// Something has come up that needs the line of every instruction.
    NeedsLines(Library<'a>, Option<Vec<Finding>>),
}

/// The work cannot go on without the line of every instruction. It has the checker's findings, if it came so far.
struct NeedsLines(Option<Vec<Finding>>);

/// `findings` are those of an earlier pass.
pub(crate) fn finish<'a>(mut reading: Reading<'a>, options: &Options, findings: Option<Vec<Finding>>) -> Outcome<'a> {
    let mut assembly = Assembly::default();
    let object = match make_object(&mut reading, options, findings, &mut assembly) {
        Ok(object) => object.filter(|_| !reading.reader.has_errors()),
        Err(NeedsLines(findings)) => {
            return Outcome::NeedsLines(reading.reader.into_parts().0.into_library(), findings);
        }
    };
    if options.survey && assembly.survey.is_none() {
        let records = std::mem::take(&mut reading.records);
        assembly.survey = Some(Survey::take(&mut reading, options, &records, None));
    }
    let Reading { mut reader, program, printed, helped_runs, .. } = reading;
    // The file can have its memory.
    drop(program);
    let write =
        |object: Object| object.write().map_err(|error| reader.report_unplaced(Problem::whole(error.to_string()))).ok();
    let object = object.and_then(write);
    let (_, listing, diagnostics) = reader.into_parts();
    let listing = listing.map(|listing| listing.into_text()).unwrap_or_default();
    Outcome::Done(Assembly { object, diagnostics, printed, listing, helped_runs, ..assembly })
}

/// Each step is taken even after errors, as far as it can be, so that one run shows them all.
fn make_object<'a>(
    reading: &mut Reading<'a>,
    options: &Options,
    findings: Option<Vec<Finding>>,
    assembly: &mut Assembly,
) -> Result<Option<Object<'a>>, NeedsLines> {
    if close(reading).is_none() {
        return Ok(None);
    }
    review::report_stray_branches(reading);
    // A word that stands for nothing would give findings of its own.
    if reading.recovery.provenance != Provenance::Unedited {
        review::report_strangers(reading);
    }
    let is_analysed = options.check || !reading.blocks.closed.is_empty();
    if is_analysed && !reading.has_all_lines && !review::BufferComments::find(reading).is_empty() {
        return Err(NeedsLines(None));
    }
    if options.finds_landmarks && !reading.has_all_lines && landmarks::need_lines(reading) {
        return Err(NeedsLines(None));
    }
    let anchors = Anchors::new(std::mem::take(&mut reading.records), &reading.program.sections);
    let Some(mut editing) = Editing::new(reading, &anchors) else { return Ok(None) };
    let is_edited = editing.run(reading, options)?;
    if is_edited.is_none() {
        return Ok(None);
    }
    reading.recovery.check_distances(&mut reading.program, &mut reading.reader);
    let is_sound = !reading.reader.has_errors();
    let first_stops = editing.first_stops(&mut reading.program);
    let Some((object, records)) = build::object(reading, &first_stops, Detail::Whole) else { return Ok(None) };
    review::flag_kernels(reading, &records);
    let review = Review::new(reading, &anchors, options);
    let object = review.run(reading, object, &records, findings).map_err(|found| NeedsLines(Some(found)))?;
    if is_sound && (options.finds_landmarks || reading.recovery.marks_bodies()) {
        let code = review::analysed(&reading.program, object.clone());
        if options.finds_landmarks {
            landmarks::find(reading, &anchors, &code);
        }
        let Reading { program, reader, recovery, .. } = reading;
        recovery.check_bodies(program, reader, &code);
        let found = std::mem::take(&mut recovery.landmarks).into_iter();
        assembly.landmarks = found.map(|(place, landmark)| (reader.input.location(place).line, landmark)).collect();
    }
    assembly.undefined = review::undefined_symbols(reading, &object);
    assembly.insertions = editing.describe(reading);
    list(reading, options, &editing, &object, &records);
    plain::keep_allow_comments(reading, anchors.records());
    if options.survey {
        let finished = Finished { object: &object, rewrites: &editing.editor.rewrites, data: anchors.data(), is_sound };
        assembly.survey = Some(Survey::take(reading, options, anchors.records(), Some(finished)));
    }
    Ok(Some(object))
}

/// Adds what the whole source adds up to, and lays it out. `None` after reporting errors.
fn close(reading: &mut Reading) -> Option<()> {
    let Reading { reader, program, kernels, blocks, recovery, .. } = reading;
    if reader.is_stopped() {
        return None;
    } else if program.target.get().is_none() {
        reader.report_unplaced(Problem::no_target(0..0));
        return None;
    }
    blocks.close();
    recovery.close(program, &reader.input);
    let added = counts::add_block_notes(program, reader, &mut kernels.notes, blocks);
    let closed = added.and_then(|()| kernels.notes.close(program)).and_then(|()| kernels.info.close(program));
    closed.map_err(|problem| reader.report_unplaced(problem)).ok()?;
    build::define_section_names(program);
    kernels.notes.write(&mut program.sections);
    crate::layout::lay_out(program, reader)
}

/// Brings the listing up to what was settled at the end.
fn list(
    reading: &mut Reading,
    options: &Options,
    editing: &Editing,
    object: &Object,
    records: &[Option<LaunchRecord>],
) {
    let llvm = plain::target_of_llvm(reading);
    if let Some(llvm) = llvm {
        plain::state_options(reading, options, llvm);
    }
    let Reading { reader, program, kernels, .. } = reading;
    let Some(listing) = &mut reader.listing else { return };
    for (launch, record) in kernels.launches.all.iter_mut().zip(records) {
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
        document.listing().into_iter().for_each(|text| listing.change(document.listed.clone(), text));
    }
    if let Some(llvm) = llvm {
        plain::list_statements(listing, program);
        plain::list_instructions(listing, program, object, llvm);
    }
    let is_listed =
        list_edits(listing, &reader.input, program, &editing.editor.rewrites, &editing.sums.literals, &editing.detours);
    for index in 0..if listing.kind == Listing::Encodings { listing.instructions.len() } else { 0 } {
        let (point, size, line) = (
            listing.instructions[index].point,
            listing.instructions[index].size,
            listing.instructions[index].line.clone(),
        );
        let bytes = object
            .section(point.section)
            .bytes()
            .get(program.sections.byte_offset(point) as usize..)
            .and_then(|rest| rest.get(..size).filter(|_| size != 0));
        bytes.into_iter().for_each(|bytes| listing.remark(line.clone(), &encoding(bytes)));
    }
    if is_listed.is_err() {
        reader.report_unplaced(Problem::whole(
            "a long branch passes through padding that is written as data, which a listing cannot show",
        ));
    }
}
