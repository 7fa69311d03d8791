//! The loop of layout, analysis and edits. A source that asks for none of it passes straight through.

use super::described::{Described, with_addends};
use super::{Stop, build, counts, delays, edited, purposes, stack};
use crate::block::{Closed, Waits};
use crate::draft::{Draft, SourceFacts};
use crate::edit::{Change, Detours, Distances, Editor, FarBranch, Rewrite, Room, Sums};
use crate::layout::lay_out;
use crate::options::Options;
use crate::place::Place;
use crate::point::Point;
use crate::problem::Problem;
use crate::purpose::{Purpose, Purposes};
use crate::reader::Reader;
use crate::review::{self, BufferComments};
use foldhash::HashMap;
use gcn_check::{Edit, Finding, InsertionError, RuleName};
use gcn_diagnostic::Diagnostic;
use gcn_flow::{Address, Function};
use std::collections::VecDeque;

/// Each round but the last finds what the one before has brought about, which real code does once at most.
const MAX_ROUNDS: usize = 20;

/// What the later phases need to know of the edits.
pub(super) struct Edits {
    pub rewrites: Vec<Rewrite>,
    pub detours: Detours,
    pub sums: Sums,
    /// Where each branch that cannot reach its target goes first.
    pub first_stops: HashMap<Point, u64>,
    /// See [`super::Assembly::insertions`].
    pub described: Vec<Diagnostic>,
}

/// The work of one round, on the code as the earlier ones have left it.
#[derive(Clone, Copy)]
enum Task {
    /// For the callees of kernel blocks.
    SetUpStacks,
    /// Of edited kernels.
    CheckEntries,
    MendSequences,
    /// The counts of registers can share the round, since a wait names none.
    InsertWaits {
        derives_counts: bool,
    },
    DeriveCounts,
    /// These come last, so that no rule counts on them as wait states.
    InsertDelays,
}

/// What a source asks for, in order.
fn tasks(source: &SourceFacts, options: &Options) -> VecDeque<Task> {
    let blocks = &source.blocks.closed;
    let mut tasks = VecDeque::new();
    if blocks.iter().any(|block| block.may_call || block.header.stack.is_some()) {
        tasks.push_back(Task::SetUpStacks);
    }
    if source.is_edited() {
        tasks.push_back(Task::CheckEntries);
    }
    if source.is_edited() && options.insert_waits {
        tasks.push_back(Task::MendSequences);
    }
    let derives_counts = !blocks.is_empty() || source.is_edited();
    if options.insert_waits || blocks.iter().any(gets_waits) {
        tasks.push_back(Task::InsertWaits { derives_counts });
    } else if derives_counts {
        tasks.push_back(Task::DeriveCounts);
    }
    if blocks.iter().any(delays::are_wanted) {
        tasks.push_back(Task::InsertDelays);
    }
    tasks
}

fn gets_waits(block: &Closed) -> bool {
    block.header.waits == Waits::Inserted
}

/// Leaves the draft laid out. After errors, it edits nothing.
pub(super) fn run<'a>(
    draft: &mut Draft<'a>,
    source: &SourceFacts,
    reader: &mut Reader<'a>,
    options: &Options,
) -> Result<Edits, Stop> {
    let target = draft.program.target.for_instructions().ok_or(Stop::Errors)?;
    let mut editing = Editing {
        draft,
        source,
        reader,
        options,
        tasks: tasks(source, options),
        editor: Editor::new(target),
        detours: Detours::default(),
        distances: None,
        sums: Sums::default(),
        described: Vec::new(),
    };
    let stranded = editing.detours.far_branches(&mut editing.draft.program);
    if editing.reader.has_errors() {
        return Ok(editing.into_edits(&stranded));
    }
    if !source.has_all_lines && !stranded.is_empty() {
        return Err(Stop::NeedsLines(None));
    }
    editing.run_rounds(stranded)?;
    Ok(editing.into_edits(&[]))
}

struct Editing<'e, 'a> {
    draft: &'e mut Draft<'a>,
    source: &'e SourceFacts,
    reader: &'e mut Reader<'a>,
    options: &'e Options,
    tasks: VecDeque<Task>,
    editor: Editor,
    detours: Detours,
    /// Found before the first edit.
    distances: Option<Distances>,
    /// Likewise.
    sums: Sums,
    described: Vec<Described>,
}

impl Editing<'_, '_> {
    /// `far` are the branches that reach neither their target nor a chain. They go before any task.
    fn run_rounds(&mut self, mut far: Vec<FarBranch>) -> Result<(), Stop> {
        let anchors = &self.source.anchors;
        let mut buffer_comments = None;
        for _ in 0..MAX_ROUNDS {
            if far.is_empty() && self.tasks.is_empty() {
                if let Some(distances) = &self.distances {
                    distances.verify(&mut self.draft.program, anchors, self.reader);
                }
                return Ok(());
            }
            let first_stops = self.first_stops(&far);
            let object = build::for_analysis(self.draft, &first_stops, self.reader).ok_or(Stop::Errors)?;
            if self.reader.has_errors() {
                return Err(Stop::Errors);
            }
            let mut code = self.draft.analysed(object);
            let input = &self.reader.input;
            let comments = buffer_comments.get_or_insert_with(|| BufferComments::find(input.files()));
            comments.attach(self.source.map(self.draft), input, &mut code);
            if !far.is_empty() {
                self.route(&far, &code)?;
            } else if let Some(task) = self.tasks.pop_front() {
                self.carry_out(task, &code)?;
            }
            self.lay_out_again()?;
            far = self.detours.far_branches(&mut self.draft.program);
        }
        self.reader.report_unplaced(Problem::whole("what is inserted keeps calling for more insertions"));
        Err(Stop::Errors)
    }

    fn carry_out(&mut self, task: Task, code: &gcn_flow::Program) -> Result<(), Stop> {
        match task {
            Task::SetUpStacks => {
                let edits = stack::derive(self.draft, self.source, code, self.reader);
                self.set_up(code, &edits, "the stack of the callees")
            }
            Task::CheckEntries => {
                let edits = edited::review(self.draft, self.source, code, self.reader);
                self.set_up(code, &edits, "scratch memory")
            }
            Task::MendSequences => self.mend_sequences(code),
            Task::InsertWaits { derives_counts } => {
                let inserted = self.insert_waits(code);
                if derives_counts {
                    self.carry_out(Task::DeriveCounts, code)?;
                }
                inserted
            }
            Task::DeriveCounts => {
                counts::derive(self.draft, self.source, code, self.reader, &self.options.policy);
                Ok(())
            }
            Task::InsertDelays => self.insert_delays(code),
        }
    }

    fn lay_out_again(&mut self) -> Result<(), Stop> {
        let Draft { program, kernels } = &mut *self.draft;
        for id in program.sections.ids() {
            program.sections[id].insertions.place();
        }
        counts::derive_sizes(program, kernels, &self.source.blocks);
        kernels.notes.write(&mut program.sections);
        lay_out(program, self.reader).ok_or(Stop::Errors)?;
        self.sums.follow(program);
        self.detours.aim(program).map_err(|(place, problem)| self.fail(place, problem))
    }

    /// `stranded` are the branches that have no chain.
    fn into_edits(self, stranded: &[FarBranch]) -> Edits {
        let first_stops = self.first_stops(stranded);
        let described = match &self.distances {
            Some(distances) if !self.described.is_empty() => {
                with_addends(self.described, &self.sums, distances, &self.draft.program, &self.reader.input)
            }
            _ => Vec::new(),
        };
        Edits { rewrites: self.editor.rewrites, detours: self.detours, sums: self.sums, first_stops, described }
    }

    /// A branch that has no chain, which is so only for analysis or after errors, goes to the next instruction.
    fn first_stops(&self, stranded: &[FarBranch]) -> HashMap<Point, u64> {
        let sections = &self.draft.program.sections;
        let mut stops = self.detours.first_stops(sections);
        stops.extend(stranded.iter().map(|(fixup, _)| (fixup.point, sections.byte_offset(fixup.point) + 4)));
        stops
    }

    fn fail(&mut self, place: Place, problem: Problem) -> Stop {
        self.reader.report_at(place, problem);
        Stop::Errors
    }

    fn fail_at(&mut self, at: Address, problem: Problem) -> Stop {
        self.fail(self.source.map(self.draft).place(at).unwrap_or_default(), problem)
    }

    /// Before the first edit, finds what edits must keep right.
    fn prepare(&mut self, code: &gcn_flow::Program) {
        if self.distances.is_none() {
            let Draft { program, kernels } = &mut *self.draft;
            let anchors = &self.source.anchors;
            self.sums = Sums::find(program, anchors, code);
            self.distances = Some(Distances::find(program, anchors, &kernels.launches, code, &self.sums));
        }
    }

    /// Keeps the edit of the source's text that does the same.
    fn describe(&mut self, code: &gcn_flow::Program, edit: &Edit) {
        self.prepare(code);
        let Some(diagnostic) = review::describe_edit(self.source.map(self.draft), &self.reader.input, edit) else {
            return;
        };
        let change = Change::of(edit, &self.draft.program, &self.source.anchors);
        let precedes_inserted = change.as_ref().is_some_and(|change| change.precedes_inserted);
        // Edits of one line are made in their order here.
        let position = if precedes_inserted { 0 } else { self.described.len() };
        self.described.insert(position, Described { diagnostic, change });
    }

    fn apply(&mut self, code: &gcn_flow::Program, edits: &[Edit], purposes: &Purposes) -> Result<(), Stop> {
        if !edits.is_empty() {
            self.prepare(code);
        }
        let applied = self.editor.apply(&mut self.draft.program.sections, &self.source.anchors, edits, purposes);
        applied.map_err(|(at, problem)| self.fail_at(at, problem))
    }

    fn route(&mut self, far: &[FarBranch], code: &gcn_flow::Program) -> Result<(), Stop> {
        self.prepare(code);
        let distances = self.distances.get_or_insert_default();
        let runs = gcn_check::unbroken_runs(code);
        let routed =
            self.detours.route(far, &mut self.draft.program, &self.editor, &self.source.anchors, (distances, runs));
        routed.map_err(|(place, problem)| self.fail(place, problem))
    }

    /// Inserts code at the start of kernels, for what `purpose` says.
    fn set_up(&mut self, code: &gcn_flow::Program, edits: &[Edit], purpose: &str) -> Result<(), Stop> {
        let mut purposes = Purposes::default();
        for edit in edits {
            if let Edit::Insert { before, instructions } = edit {
                purposes.extend(instructions.iter().map(|&it| ((*before, it), Purpose::in_words(purpose))));
            }
        }
        self.apply(code, edits, &purposes)
    }

    /// Mends the clauses and delays that count across an edit of recovered source.
    fn mend_sequences(&mut self, code: &gcn_flow::Program) -> Result<(), Stop> {
        let map = self.source.map(self.draft);
        let policy = &self.options.policy;
        let is_new = |finding: &Finding| {
            let place = finding.site.as_ref().and_then(|site| map.place(site.address));
            [RuleName::CLAUSE_CONTENTS, RuleName::DELAY_TARGET].contains(&finding.rule)
                && !review::is_allowed(policy, &self.reader.input, place, finding.rule)
        };
        let findings = gcn_check::check_only(code, policy, &|_| true, self.options.most_threads());
        let mut edits: Vec<_> = findings.into_iter().filter(is_new).flat_map(|finding| finding.edits).collect();
        edits.dedup();
        if self.options.describe_insertions {
            for edit in &edits {
                self.describe(code, edit);
            }
        }
        self.apply(code, &edits, &Purposes::default())
    }

    fn insert_delays(&mut self, code: &gcn_flow::Program) -> Result<(), Stop> {
        self.prepare(code);
        let room = Room::find(&mut self.draft.program, self.distances.get_or_insert_default(), &self.detours);
        let (edits, purposes) =
            delays::choose(self.source.map(self.draft), &self.reader.input, self.options, code, room);
        self.apply(code, &edits, &purposes)
    }

    /// Asks for another round, if these may call for more.
    fn insert_waits(&mut self, code: &gcn_flow::Program) -> Result<(), Stop> {
        let options = self.options;
        let map = self.source.map(self.draft);
        let input = &self.reader.input;
        let is_automatic = |at| map.block_at(at).is_some_and(gets_waits);
        let is_wanted = |function: &Function| options.insert_waits || is_automatic(function.start());
        let is_allowed = |at, rule| review::comment_withholds_insertion(map, input, code, at, rule);
        let is_shown = options.listing.is_some() || options.survey;
        let find = if is_shown { gcn_check::explained_insertions } else { gcn_check::insertions };
        let insertions = match find(code, &is_wanted, &is_allowed) {
            Ok(insertions) => insertions,
            Err(InsertionError { obstacle, at }) => {
                let message = format!("{obstacle}, so no waits can be inserted here");
                let hint = "write the waits yourself; in a kernel block, add `waits=manual`";
                return Err(self.fail_at(at, Problem::whole(message).with_hint(hint)));
            }
        };
        // Code that a block calls may not have its lines recorded.
        let is_outside = |edit: &Edit| edit.address().is_some_and(|at| map.block_at(at).is_none());
        if !self.source.has_all_lines && insertions.edits.iter().any(is_outside) {
            return Err(Stop::NeedsLines(None));
        }
        let purposes = purposes::locate(insertions.reasons, map, input);
        if options.insert_waits && options.describe_insertions {
            let is_own = |edit: &&Edit| edit.address().is_some_and(|at| !is_automatic(at));
            let own: Vec<_> = insertions.edits.iter().filter(is_own).collect();
            for edit in own {
                self.describe(code, edit);
            }
        }
        if !insertions.is_final {
            self.tasks.push_front(Task::InsertWaits { derives_counts: false });
        }
        self.apply(code, &insertions.edits, &purposes)
    }
}
