//! The edits that make code keep every rule on waits and hazards.

use crate::cache::ObjectCache;
use crate::repair::changes::Changes;
use crate::repair::delays::Delay;
use crate::repair::reasons::{Reasons, explain};
use crate::repair::runs::{Runs, merged};
use crate::report::finding::Edit;
use crate::rules::name::RuleName;
use crate::rules::policy::Policy;
use crate::setting::context::{Context, Purpose};
use crate::{hazards, waits};
use gcn_flow::{Address, Body, Function, Kinds, Program, Reader, callees_of};
use gcn_isa::{Processor, Unbuildable};
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Insertions {
    /// Of code, by address. An insertion comes before a replacement at its address.
    pub edits: Vec<Edit>,
    /// With these the code is sure to need no more. Otherwise, apply them and ask again.
    pub is_final: bool,
    /// What each wait and no-op is for. Only [`explained_insertions`] fills it in.
    pub reasons: Reasons,
}

/// Why the function at `at` cannot be given its waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InsertionError {
    pub obstacle: Obstacle,
    pub at: Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    UnknownHazards(Processor),
    /// The processor lacks an instruction that the code needs.
    Unbuildable(Unbuildable),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Obstacle::UnknownHazards(processor) => write!(formatter, "the hazards of {processor} are not known"),
            Obstacle::Unbuildable(error) => error.fmt(formatter),
        }
    }
}

/// The weakest waits and the shortest padding for the functions that are wanted, and for those that they call and that
/// lack one by the default rules. `is_allowed` says whether an instruction may break a rule: `lds-race` for a barrier
/// that is not to wait, and `unchecked` where nothing is to be done about code that is not known.
pub fn insertions(
    program: &Program,
    is_wanted: &dyn Fn(&Function) -> bool,
    is_allowed: &dyn Fn(Address, RuleName) -> bool,
) -> Result<Insertions, InsertionError> {
    find(program, is_wanted, is_allowed, false)
}

/// The same edits as [`insertions`], with their reasons.
pub fn explained_insertions(
    program: &Program,
    is_wanted: &dyn Fn(&Function) -> bool,
    is_allowed: &dyn Fn(Address, RuleName) -> bool,
) -> Result<Insertions, InsertionError> {
    find(program, is_wanted, is_allowed, true)
}

fn find(
    program: &Program,
    is_wanted: &dyn Fn(&Function) -> bool,
    is_allowed: &dyn Fn(Address, RuleName) -> bool,
    explains: bool,
) -> Result<Insertions, InsertionError> {
    let functions = program.functions();
    let documents = program.metadata();
    let cache = ObjectCache::new(program, &documents);
    let mut reader = Reader::new(program, &functions);
    reader.assumes_worst = true;
    let mut insertions = Insertions { edits: Vec::new(), is_final: true, reasons: Reasons::default() };
    // In one round, a subroutine gets the edits of only one of the functions that run it.
    let mut editors = HashMap::new();
    let is_called = callees_of(program, &functions, is_wanted);
    for (function, is_called) in functions.iter().zip(is_called) {
        if !is_wanted(function) && !is_called {
            continue;
        }
        let processor = function.target.processor();
        if !hazards::are_known(processor) {
            return Err(InsertionError { obstacle: Obstacle::UnknownHazards(processor), at: function.start() });
        }
        let unbuildable = |error| InsertionError { obstacle: Obstacle::Unbuildable(error), at: function.start() };
        let body = reader.body(function);
        let kernel = cache.kernel_of(function);
        if !is_wanted(function) && keeps_default_rules(&body, &cache, program) {
            continue;
        }
        let mut context = Context::new(&body, Purpose::Insert(is_allowed), kernel.as_ref(), program);
        context.explains = explains;
        let mut needs = Vec::new();
        let waits = waits::needed(&context, &cache.traffic, &mut needs);
        let paddings = hazards::needed(&context, &cache.hazards(function.target, None, true), &waits, &mut needs);
        if explains {
            explain(&body, &context.runs, &paddings, needs, &mut insertions.reasons).map_err(unbuildable)?;
        }
        // An instruction that is inserted can start a hazard of its own.
        insertions.is_final &= paddings.iter().all(|(_, it)| body.losses.is_empty() && !it.can_start_hazard());
        let mut last = None;
        for (index, edit) in Changes::padding(&body, &context.runs, &paddings).map_err(unbuildable)?.into_edits() {
            let owner = body.owner(index).start();
            if last == Some(owner) || *editors.entry(owner).or_insert(function.start()) == function.start() {
                insertions.edits.push(edit);
                last = Some(owner);
            } else {
                insertions.is_final = false;
            }
        }
    }
    // An instruction that goes may have kept two others apart.
    let is_removal = |edit: &Edit| matches!(edit, Edit::Replace { instructions, .. } if instructions.is_empty());
    insertions.is_final &= !insertions.edits.iter().any(is_removal);
    insertions.edits.sort_by_key(Edit::address);
    Ok(insertions)
}

/// A compiled function does, and must not get the precautions of an insertion.
fn keeps_default_rules(body: &Body, cache: &ObjectCache, program: &Program) -> bool {
    let policy = Policy { allowed: vec![RuleName::UNCHECKED], ..Policy::default() };
    let context = Context::new(body, Purpose::Check(&policy), None, program);
    let rules = cache.hazards(body.function.target, Some(&policy), context.replays);
    let mut findings = waits::check(&context, &cache.traffic).into_iter().chain(hazards::check(&context, &rules));
    findings.all(|finding| !policy.wants(finding.rule, finding.class))
}

/// The runs of code that nothing may come between, in order: clauses, the reach of each `s_delay_alu`, and sums that
/// start at the program counter.
pub fn unbroken_runs(program: &Program) -> Vec<Range<Address>> {
    let functions = program.functions();
    let mut reader = Reader::new(program, &functions);
    let mut all = Vec::new();
    for function in &functions {
        let body = reader.rough_body(function);
        let reach = |step| Delay::reach(step, &body);
        let delays = body.steps(0..body.len()).filter(|step| step.is(Kinds::DELAY)).map(reach);
        let runs = Runs::of(&body);
        all.extend(
            runs.iter()
                .chain(delays)
                .map(|run| body.address(run.start)..function.address(body.placed(run.end - 1).end())),
        );
    }
    merged(all)
}
