//! The loop of layout, analysis and edits. A source that asks for none of it passes straight through.

use super::build::{self, Detail};
use super::described::{Described, with_addends};
use super::{NeedsLines, counts, delays, edited, purposes, stack};
use crate::anchors::Anchors;
use crate::assembler::Reading;
use crate::block::Waits;
use crate::edit::{Change, Detours, Distances, Editor, FarBranch, Room, Sums};
use crate::layout::lay_out;
use crate::options::Options;
use crate::place::Place;
use crate::point::Point;
use crate::problem::Problem;
use crate::program::Program;
use crate::purpose::{Purpose, Purposes};
use crate::recovered::Provenance;
use crate::review::{self, Review};
use foldhash::HashMap;
use gcn_check::{Edit, Finding, RuleName};
use gcn_diagnostic::Diagnostic;
use gcn_flow::{Address, Function};
use gcn_isa::Encoder;

/// Each round but the last finds what the one before has brought about, which real code does once at most.
const MAX_ROUNDS: usize = 20;

pub(super) struct Editing<'e> {
    anchors: &'e Anchors,
    pub editor: Editor,
    pub detours: Detours,
    /// Whether every branch is known to reach its target or its chain.
    is_routed: bool,
    /// Found before the first edit.
    distances: Option<Distances>,
    /// Likewise.
    pub sums: Sums,
    described: Vec<Described>,
    /// Something must go into code that a block calls, and whose lines may not have been recorded.
    needs_lines: bool,
}

impl<'e> Editing<'e> {
    pub fn new(reading: &Reading, anchors: &'e Anchors) -> Option<Editing<'e>> {
        let editor = Editor::new(Encoder::new(reading.program.target.for_instructions()?));
        Some(Editing {
            anchors,
            editor,
            detours: Detours::default(),
            is_routed: false,
            distances: None,
            sums: Sums::default(),
            described: Vec::new(),
            needs_lines: false,
        })
    }

    /// Where each branch that cannot reach its target goes first. One that has no chain, which is so only in a draft
    /// or after errors, goes to the next instruction.
    pub fn first_stops(&self, program: &mut Program) -> HashMap<Point, u64> {
        let mut stops = self.detours.first_stops(&program.sections);
        let stranded = if self.is_routed { Vec::new() } else { self.detours.far_branches(program) };
        stops.extend(stranded.iter().map(|(fixup, _)| (fixup.point, program.sections.byte_offset(fixup.point) + 4)));
        stops
    }

    /// See [`super::Assembly::insertions`].
    pub fn describe(&mut self, reading: &Reading) -> Vec<Diagnostic> {
        match &self.distances {
            Some(distances) if !self.described.is_empty() => {
                with_addends(std::mem::take(&mut self.described), &self.sums, distances, reading)
            }
            _ => Vec::new(),
        }
    }

    fn note(&mut self, reading: &mut Reading, review: &Review, code: &gcn_flow::Program, edit: &Edit) {
        self.prepare(reading, code);
        let Some(diagnostic) = review.describe(reading, edit) else { return };
        let change = Change::of(edit, &reading.program, self.anchors);
        let precedes_inserted = change.as_ref().is_some_and(|change| change.precedes_inserted);
        // Edits of one line are made in their order here.
        let position = if precedes_inserted { 0 } else { self.described.len() };
        self.described.insert(position, Described { diagnostic, change });
    }

    /// Before the first edit, finds what edits must keep right.
    fn prepare(&mut self, reading: &mut Reading, code: &gcn_flow::Program) {
        if self.distances.is_none() {
            let Reading { program, kernels, .. } = reading;
            self.sums = Sums::find(program, self.anchors, code);
            self.distances = Some(Distances::find(program, self.anchors, &kernels.launches, code, &self.sums));
        }
    }

    /// An error has the place of its edit.
    fn apply(
        &mut self,
        reading: &mut Reading,
        review: &Review,
        code: &gcn_flow::Program,
        edits: &[Edit],
        purposes: &Purposes,
    ) -> Result<(), (Place, Problem)> {
        if !edits.is_empty() {
            self.prepare(reading, code);
        }
        let applied = self.editor.apply(&mut reading.program.sections, self.anchors, edits, purposes);
        applied.map_err(|(at, problem)| (review.place(reading, at).unwrap_or_default(), problem))
    }

    /// `None` after errors that leave no layout.
    pub fn run(&mut self, reading: &mut Reading, options: &Options) -> Result<Option<()>, NeedsLines> {
        if reading.reader.has_errors() {
            return Ok(Some(()));
        }
        let far = self.detours.far_branches(&mut reading.program);
        if !reading.has_all_lines && !far.is_empty() {
            return Err(NeedsLines(None));
        }
        let outcome = self.edit(reading, options, far);
        if self.needs_lines { Err(NeedsLines(None)) } else { Ok(outcome) }
    }

    fn edit(&mut self, reading: &mut Reading, options: &Options, mut far: Vec<FarBranch>) -> Option<()> {
        let mut wants_counts = !reading.blocks.closed.is_empty() || reading.recovery.provenance == Provenance::Edited;
        let mut wants_waits =
            options.insert_waits || reading.blocks.closed.iter().any(|block| block.header.waits == Waits::Inserted);
        let mut wants_mending = options.insert_waits && reading.recovery.provenance == Provenance::Edited;
        let mut wants_stacks = reading.blocks.closed.iter().any(|block| block.may_call || block.header.stack.is_some());
        let mut wants_entries = reading.recovery.provenance == Provenance::Edited;
        let mut wants_delays = reading.blocks.closed.iter().any(delays::are_wanted);
        let mut buffer_comments = None;
        for _ in 0..MAX_ROUNDS {
            if far.is_empty() && !wants_counts && !wants_waits && !wants_delays {
                self.is_routed = true;
                self.distances.iter().for_each(|it| it.verify(&mut reading.program, self.anchors, &mut reading.reader));
                return Some(());
            }
            let first_stops = self.first_stops(&mut reading.program);
            let (draft, _) =
                build::object(reading, &first_stops, Detail::Code).filter(|_| !reading.reader.has_errors())?;
            let mut code = review::analysed(&reading.program, draft);
            buffer_comments.get_or_insert_with(|| review::BufferComments::find(reading)).attach(
                reading,
                self.anchors,
                &mut code,
            );
            let outcome = if !far.is_empty() {
                self.prepare(reading, &code);
                let distances = self.distances.get_or_insert_default();
                self.detours.route(
                    &far,
                    &mut reading.program,
                    &self.editor,
                    self.anchors,
                    (distances, gcn_check::unbroken_runs(&code)),
                )
            } else if std::mem::take(&mut wants_stacks) {
                let edits = stack::derive(reading, self.anchors, &code, Review::new(reading, self.anchors, options));
                self.set_up(reading, options, &code, &edits, "the stack of the callees")
            } else if std::mem::take(&mut wants_entries) {
                let edits = edited::review(reading, &code, Review::new(reading, self.anchors, options));
                self.set_up(reading, options, &code, &edits, "scratch memory")
            } else if std::mem::take(&mut wants_mending) {
                self.mend_sequences(reading, options, &code)
            } else if !wants_waits && !wants_counts {
                wants_delays = false;
                self.insert_delays(reading, options, &code)
            } else {
                let inserted = if wants_waits { self.insert_waits(reading, options, &code) } else { Ok(true) };
                wants_waits = inserted.as_ref().is_ok_and(|is_final| !is_final);
                if std::mem::take(&mut wants_counts) {
                    counts::derive(reading, &code, Review::new(reading, self.anchors, options));
                }
                inserted.map(drop)
            };
            let Reading { program, reader, kernels, .. } = reading;
            outcome.map_err(|(place, problem)| reader.report_at(place, problem)).ok()?;
            program.sections.ids().for_each(|id| program.sections[id].insertions.place());
            counts::derive_sizes(program, kernels, &reading.blocks);
            kernels.notes.write(&mut program.sections);
            lay_out(program, reader)?;
            self.sums.follow(program);
            self.detours.aim(program).map_err(|(place, problem)| reader.report_at(place, problem)).ok()?;
            far = self.detours.far_branches(program);
        }
        reading.reader.report_unplaced(Problem::whole("what is inserted keeps calling for more insertions"));
        None
    }

    /// Inserts code at the start of kernels, for what `purpose` says.
    fn set_up(
        &mut self,
        reading: &mut Reading,
        options: &Options,
        code: &gcn_flow::Program,
        edits: &[Edit],
        purpose: &str,
    ) -> Result<(), (Place, Problem)> {
        let review = Review::new(reading, self.anchors, options);
        let mut purposes = Purposes::default();
        for edit in edits {
            if let Edit::Insert { before, instructions } = edit {
                purposes.extend(instructions.iter().map(|text| ((*before, text.clone()), Purpose::in_words(purpose))));
            }
        }
        self.apply(reading, &review, code, edits, &purposes)
    }

    /// Mends the clauses and delays that count across an edit of recovered source.
    fn mend_sequences(
        &mut self,
        reading: &mut Reading,
        options: &Options,
        code: &gcn_flow::Program,
    ) -> Result<(), (Place, Problem)> {
        let review = Review::new(reading, self.anchors, options);
        let is_new = |finding: &Finding| {
            let place = finding.site.as_ref().and_then(|site| review.place(reading, site.address));
            [RuleName::CLAUSE_CONTENTS, RuleName::DELAY_TARGET].contains(&finding.rule)
                && !review.allows(reading, place, finding.rule)
        };
        let findings = gcn_check::check_only(code, &options.policy, &|_| true, options.most_threads());
        let mut edits: Vec<_> = findings.into_iter().filter(is_new).flat_map(|finding| finding.edits).collect();
        edits.dedup();
        if options.describe_insertions {
            for edit in &edits {
                self.note(reading, &review, code, edit);
            }
        }
        self.apply(reading, &review, code, &edits, &Purposes::default())
    }

    /// These come last, so that no rule counts on them as wait states.
    fn insert_delays(
        &mut self,
        reading: &mut Reading,
        options: &Options,
        code: &gcn_flow::Program,
    ) -> Result<(), (Place, Problem)> {
        let review = Review::new(reading, self.anchors, options);
        self.prepare(reading, code);
        let room = Room::find(&mut reading.program, self.distances.get_or_insert_default(), &self.detours);
        let (edits, purposes) = delays::choose(reading, options, &review, self.anchors, code, room);
        self.apply(reading, &review, code, &edits, &purposes)
    }

    /// Returns whether that was all.
    fn insert_waits(
        &mut self,
        reading: &mut Reading,
        options: &Options,
        code: &gcn_flow::Program,
    ) -> Result<bool, (Place, Problem)> {
        let review = Review::new(reading, self.anchors, options);
        let place = |reading: &Reading, at| review.place(reading, at).unwrap_or_default();
        let is_automatic = |reading: &Reading, at| {
            review.block_at(reading, at).is_some_and(|block| block.header.waits == Waits::Inserted)
        };
        let is_wanted = |function: &Function| options.insert_waits || is_automatic(reading, function.start());
        let is_allowed = |at: Address, rule: RuleName| {
            let places = [review.place(reading, at), Review::launch_that_allows(reading, code, rule, at)];
            places.into_iter().any(|place| Review::comment_allows(reading, place, rule))
        };
        let is_shown = options.listing.is_some() || options.survey;
        let find = if is_shown { gcn_check::explained_insertions } else { gcn_check::insertions };
        let insertions = find(code, &is_wanted, &is_allowed).map_err(|unknown| {
            let problem = Problem::whole(format!(
                "the hazards of {} are not known, so no waits can be inserted here",
                unknown.processor
            ));
            (
                place(reading, unknown.at),
                problem.with_hint("write the waits yourself; in a kernel block, add `waits=manual`"),
            )
        })?;
        let is_outside = |edit: &Edit| edit.address().is_some_and(|at| review.block_at(reading, at).is_none());
        if !reading.has_all_lines && insertions.edits.iter().any(is_outside) {
            self.needs_lines = true;
            return Ok(true);
        }
        if options.insert_waits && options.describe_insertions {
            let is_own = |edit: &&Edit| matches!(edit, Edit::Insert { before: at, .. } | Edit::Replace { at, .. } if !is_automatic(reading, *at));
            let own: Vec<_> = insertions.edits.iter().filter(is_own).collect();
            for edit in own {
                self.note(reading, &review, code, edit);
            }
        }
        let purposes = purposes::locate(insertions.reasons, reading, self.anchors);
        self.apply(reading, &review, code, &insertions.edits, &purposes)?;
        Ok(insertions.is_final)
    }
}
