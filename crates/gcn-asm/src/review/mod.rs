//! Judging a finished object: the checker's findings and the assembler's own, as diagnostics at source lines.

mod banks;
mod blocks;
mod buffers;
mod comments;
mod diagnose;
mod edits;
mod findings;
mod flags;
mod jumps;
mod kernels;
mod known;
mod names;
mod symbols;

pub(crate) use buffers::BufferComments;
pub use comments::ALLOW;
pub(crate) use comments::{allowed_names, comment_withholds_insertion, is_allowed};
pub(crate) use edits::describe_edit;
pub(crate) use jumps::report_stray_branches;
pub(crate) use known::KNOWN;
pub use symbols::UndefinedSymbol;
pub(crate) use symbols::{report_unknown_words, undefined_symbols};

use crate::draft::{Built, Draft, SourceFacts};
use crate::options::Options;
use crate::place::Place;
use crate::reader::Reader;
use crate::recovered::{Landmark, Provenance};
use findings::Coverage;
use gcn_check::Finding;
use gcn_diagnostic::{BaselineState, Diagnostic};
use gcn_isa::Feature;

/// The lines of the instructions were not recorded, and a finding needs one. The next pass can use these findings.
pub(crate) struct NeedsLines(pub Vec<Finding>);

/// Reports the flags and the findings. With [`Options::finds_landmarks`], it gives the findings as landmarks instead.
/// `known` are those of an earlier pass.
pub(crate) fn run(
    draft: &mut Draft,
    source: &SourceFacts,
    built: &Built,
    reader: &mut Reader,
    options: &Options,
    known: Option<Vec<Finding>>,
) -> Result<Vec<(Place, Landmark)>, NeedsLines> {
    kernels::flag_kernels(draft, &source.blocks, &built.records, reader);
    let is_sound = !reader.has_errors();
    let is_judged = source.recovery.provenance != Provenance::Unedited;
    let flags = reader.take_flags();
    let flagged = findings::rules_flagged(&flags);
    let warnings = if is_judged { flags::report_faults(flags, source, reader, options) } else { Vec::new() };

    let coverage = if options.check || source.is_edited() {
        Coverage::All
    } else if is_judged && is_sound {
        Coverage::Blocks { suspects: kernels::suspects(draft, &built.records) }
    } else {
        Coverage::Blocks { suspects: Vec::new() }
    };
    let heeds_comments = coverage == Coverage::All || !source.blocks.closed.is_empty() || options.insert_waits;
    let needs_checker = heeds_comments || coverage.has_suspects();
    if !is_sound || !needs_checker {
        report(flags::diagnose(warnings, &draft.program, &reader.input, options), reader, options);
        return Ok(Vec::new());
    }

    // The analysis sorts relocations, and the object must not depend on whether it was checked.
    let mut code = draft.analysed(built.object.clone());
    let buffer_comments = BufferComments::find(reader.input.files());
    buffer_comments.attach(source.map(draft), &reader.input, &mut code);
    findings::add_source_facts(source.map(draft), &source.recovery, &mut code);
    let mut findings = known.unwrap_or_else(|| findings::check(source.map(draft), &code, &coverage, options));
    findings.extend(findings::of_new_target(source, source.map(draft), &code, &options.policy));
    findings::keep_wanted(&mut findings, &coverage, &flagged, reader.has_errors());
    let checks_banks =
        source.is_edited() && draft.program.target.processor().is_some_and(|it| it.has(Feature::VgprBanks));
    if !source.has_all_lines
        && (checks_banks || findings.iter().any(|it| findings::leaves_blocks(source.map(draft), it)))
    {
        return Err(NeedsLines(findings));
    }

    // Only the last pass gets here, so an audit counts nothing twice.
    let Draft { program, kernels } = &mut *draft;
    crate::edit::withhold_edits(&mut findings, program, &kernels.launches, &source.recovery, &source.anchors, &code);
    report(flags::diagnose(warnings, program, &reader.input, options), reader, options);
    if heeds_comments {
        buffer_comments.report(&code, reader);
    }
    let map = source.map(draft);
    let mut landmarks = Vec::new();
    let mut reported = Vec::new();
    for finding in findings {
        if options.finds_landmarks
            && let Some(landmark) = comments::landmark(map, &code, &finding)
        {
            landmarks.push(landmark);
        } else if !comments::excuse(map, &reader.input, &code, &finding) {
            reported.push(finding);
        }
    }
    report(diagnose::diagnose(reported, source, map, &reader.input, options), reader, options);
    if checks_banks {
        banks::check(map, &code, reader);
    }
    Ok(landmarks)
}

/// What the baseline knows goes to the audit, where no option makes an error of it.
fn report(diagnostics: Vec<Diagnostic>, reader: &mut Reader, options: &Options) {
    for diagnostic in diagnostics {
        match &options.audit {
            Some(audit) if diagnostic.baseline == Some(BaselineState::Known) => audit.keep_known(diagnostic),
            _ => reader.add_diagnostic(diagnostic),
        }
    }
}
