//! From the program that has been read to the object. `run_phases` lists the phases, each of which gives the later ones
//! a value. All report to the `Reader`, and go on after errors as far as they can, so that one run shows them all.

mod addresses;
mod build;
mod counts;
mod delays;
mod described;
mod edited;
mod editing;
mod fixups;
mod landmarks;
mod listed;
mod plain;
mod purposes;
mod stack;
mod symbol_table;

use crate::anchors::Anchors;
use crate::assembler::ParsedSource;
use crate::block::Blocks;
use crate::draft::{Draft, SourceFacts};
use crate::dwarf::DebugInfo;
use crate::input::Library;
use crate::options::Options;
use crate::problem::Problem;
use crate::reader::Reader;
use crate::recovered::{Landmark, Provenance, Recovery};
use crate::review::{self, NeedsLines, UndefinedSymbol};
use crate::survey::{Finished, Survey};
use gcn_check::Finding;
use gcn_diagnostic::Diagnostic;
use gcn_object::Object;

#[derive(Clone, Debug, Default)]
pub struct Assembled {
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
    Done(Assembled),
    /// Something has come up that needs the line of every instruction.
    NeedsLines(Library<'a>, Option<Vec<Finding>>),
}

/// Why the phases have not all run.
enum Stop {
    /// The errors that were reported leave nothing to go on with.
    Errors,
    /// The work needs the line of every instruction. It has the checker's findings, if it came so far.
    NeedsLines(Option<Vec<Finding>>),
}

/// What the phases give. The fields are those of [`Assembled`].
#[derive(Default)]
struct Products<'a> {
    object: Option<Object<'a>>,
    insertions: Vec<Diagnostic>,
    undefined: Vec<UndefinedSymbol>,
    survey: Option<Box<Survey>>,
    landmarks: Vec<(u32, Landmark)>,
}

/// `findings` are those of an earlier pass.
pub(crate) fn finish<'a>(parsed: ParsedSource<'a>, options: &Options, findings: Option<Vec<Finding>>) -> Outcome<'a> {
    let ParsedSource {
        mut reader,
        program,
        kernels,
        blocks,
        recovery,
        debug,
        mut records,
        has_all_lines,
        printed,
        helped_runs,
    } = parsed;
    let mut draft = Draft { program, kernels };
    let products = close(&mut draft, &blocks, &recovery, &mut reader).and_then(|()| {
        let anchors = Anchors::new(std::mem::take(&mut records), &draft.program.sections);
        let source = SourceFacts { blocks, recovery, anchors, has_all_lines };
        run_phases(&mut draft, &source, debug, &mut reader, options, findings)
    });
    let Products { object, insertions, undefined, survey, landmarks } = match products {
        Ok(products) => products,
        Err(Stop::NeedsLines(findings)) => return Outcome::NeedsLines(reader.into_parts().0.into_library(), findings),
        Err(Stop::Errors) if options.survey => {
            let survey = Survey::take(&mut draft.program, &mut reader.input, options, &records, None);
            Products { survey: Some(survey), ..Products::default() }
        }
        Err(Stop::Errors) => Products::default(),
    };
    // The file can have its memory.
    drop(draft);
    let object = object.and_then(|object| write(object, &mut reader));
    let (_, listing, diagnostics) = reader.into_parts();
    let listing = listing.map(|listing| listing.into_text()).unwrap_or_default();
    Outcome::Done(Assembled {
        object,
        diagnostics,
        printed,
        listing,
        insertions,
        undefined,
        survey,
        landmarks,
        helped_runs,
    })
}

/// Adds what the whole source adds up to, and lays it out.
fn close(draft: &mut Draft, blocks: &Blocks, recovery: &Recovery, reader: &mut Reader) -> Result<(), Stop> {
    let Draft { program, kernels } = draft;
    if reader.is_stopped() {
        return Err(Stop::Errors);
    }
    if program.target.get().is_none() {
        reader.report_unplaced(Problem::no_target(0..0));
        return Err(Stop::Errors);
    }
    recovery.close(program, &reader.input);
    let added = counts::add_block_notes(program, reader, &mut kernels.notes, blocks);
    if let Err(problem) = added.and_then(|()| kernels.notes.close(program)).and_then(|()| kernels.info.close(program)) {
        reader.report_unplaced(problem);
        return Err(Stop::Errors);
    }
    build::define_section_names(program);
    kernels.notes.write(&mut program.sections);
    crate::layout::lay_out(program, reader).ok_or(Stop::Errors)
}

fn run_phases<'a>(
    draft: &mut Draft<'a>,
    source: &SourceFacts,
    debug: DebugInfo<'a>,
    reader: &mut Reader<'a>,
    options: &Options,
    findings: Option<Vec<Finding>>,
) -> Result<Products<'a>, Stop> {
    review::report_stray_branches(&mut draft.program, &source.blocks, reader);
    // A word that stands for nothing would give findings of its own.
    if source.recovery.provenance != Provenance::Unedited {
        review::report_unknown_words(&mut draft.program, &source.blocks, reader);
    }
    if lacks_lines(draft, source, reader, options) {
        return Err(Stop::NeedsLines(None));
    }

    let edits = editing::run(draft, source, reader, options)?;
    source.recovery.check_distances(&mut draft.program, reader);
    let is_sound = !reader.has_errors();
    let built = build::whole(draft, source, debug, &edits.first_stops, reader).ok_or(Stop::Errors)?;
    let excused = review::run(draft, source, &built, reader, options, findings)
        .map_err(|NeedsLines(findings)| Stop::NeedsLines(Some(findings)))?;

    let landmarks =
        if is_sound { landmarks::run(draft, source, &built.object, excused, reader, options) } else { Vec::new() };
    let undefined = review::undefined_symbols(&mut draft.program, &reader.input, &built.object);
    listed::complete(draft, source, &edits, &built, reader, options);
    let mut survey = None;
    if options.survey {
        let finished =
            Finished { object: &built.object, rewrites: &edits.rewrites, data: source.anchors.data(), is_sound };
        let records = source.anchors.records();
        survey = Some(Survey::take(&mut draft.program, &mut reader.input, options, records, Some(finished)));
    }
    Ok(Products { object: Some(built.object), insertions: edits.described, undefined, survey, landmarks })
}

/// Whether it is plain already that the lines of the instructions will be needed, and they were not recorded.
fn lacks_lines(draft: &mut Draft, source: &SourceFacts, reader: &Reader, options: &Options) -> bool {
    if source.has_all_lines {
        return false;
    }
    let is_analysed = options.check || !source.blocks.closed.is_empty();
    if is_analysed && !review::BufferComments::find(reader.input.files()).is_empty() {
        return true;
    }
    options.finds_landmarks && landmarks::need_lines(draft)
}

/// The ELF file, unless there is an error.
fn write(object: Object, reader: &mut Reader) -> Option<Vec<u8>> {
    if reader.has_errors() {
        return None;
    }
    object.write().map_err(|error| reader.report_unplaced(Problem::whole(error.to_string()))).ok()
}
