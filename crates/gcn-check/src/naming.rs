//! Mistakes in the comments that name buffers in LDS. A name can take a wait away, so a doubtful one is refused.

use crate::cache::ObjectCache;
use crate::rules::policy::Policy;
use crate::setting::addresses::{LdsUse, Overlap};
use crate::setting::buffers::Buffers;
use crate::setting::context::{Context, Purpose};
use gcn_flow::{CommentId, Program, Reader};
use std::collections::{BTreeSet, HashSet};

/// How many pairs of accesses in a function have their names held against their bounds. Waits heed the bounds of all.
const MOST_PAIRS: usize = 1 << 22;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NamingProblem {
    pub comment: CommentId,
    pub message: String,
    pub hint: &'static str,
}

fn error(comment: CommentId, message: String, hint: &'static str) -> NamingProblem {
    NamingProblem { comment, message, hint }
}

/// In the order of their comments.
pub fn naming_problems(program: &Program) -> Vec<NamingProblem> {
    if program.buffer_comments.is_empty() {
        return Vec::new();
    }
    let (functions, documents, policy) = (program.functions(), program.metadata(), Policy::default());
    let cache = ObjectCache::new(program, &documents);
    let mut reader = Reader::new(program, &functions);
    let mut placed = HashSet::new();
    let mut subroutines = HashSet::new();
    let mut by_function = Vec::new();
    for function in &functions {
        let (body, kernel) = (reader.body(function), cache.kernel_of(function));
        let context = Context::new(&body, Purpose::Check(&policy), kernel.as_ref(), program);
        let buffers = &context.buffers;
        placed.extend(buffers.placed.iter().copied());
        let owners = buffers.accesses.keys().chain(buffers.rotations.keys()).map(|&index| body.owner(index).start());
        subroutines.extend(owners.filter(|&owner| owner != function.start()));
        by_function.push((function.start(), [lone_names(buffers), wrong_stages(buffers), overlaps(&context)].concat()));
    }
    // A subroutine has only a part of the accesses, and is judged with its callers.
    by_function.retain(|(start, _)| !subroutines.contains(start));
    let mut problems: BTreeSet<_> = by_function.into_iter().flat_map(|(_, found)| found).collect();
    for comment in program.buffer_comments.values().flatten().filter(|it| !placed.contains(&it.id)) {
        let message = format!("the comment names buffer `{}`, but its line has no access to LDS", comment.name);
        problems.insert(error(comment.id, message, "put it on the DS instruction, or on the load to LDS"));
    }
    problems.into_iter().collect()
}

/// A name that is only read, or only written, is most likely another one misspelt.
fn lone_names(buffers: &Buffers) -> Vec<NamingProblem> {
    let mut by_buffer = vec![Vec::new(); buffers.all.len()];
    for access in buffers.accesses.values() {
        by_buffer[access.buffer.0].push(access);
    }
    let mut problems = Vec::new();
    for (buffer, accesses) in buffers.all.iter().zip(by_buffer) {
        let Some(first) = accesses.first() else { continue };
        let lack = if accesses.iter().all(|it| it.comment == first.comment) {
            "no other line of this function names"
        } else if accesses.iter().all(|it| matches!(it.kind, LdsUse::Read | LdsUse::CopyOut)) {
            "nothing in this function writes"
        } else if accesses.iter().all(|it| matches!(it.kind, LdsUse::Write | LdsUse::CopyIn)) {
            "nothing in this function reads"
        } else {
            continue;
        };
        let hint = "check its spelling; name both the accesses that fill a buffer and those that read it";
        problems.push(error(first.comment, format!("{lack} buffer `{}`", buffer.name), hint));
    }
    problems
}

fn wrong_stages(buffers: &Buffers) -> Vec<NamingProblem> {
    let mut problems = Vec::new();
    let mut staged = HashSet::new();
    for access in buffers.accesses.values().filter(|it| it.stage.is_some()) {
        let buffer = &buffers.all[access.buffer.0];
        if staged.insert(access.buffer) && buffer.stages.is_none() {
            let message = format!("buffer `{}` has stages, but nothing in this function rotates it", buffer.name);
            let hint = "put `gcn-check: rotate(NAME, STAGES)` on the instruction after which `i` is one more";
            problems.push(error(access.comment, message, hint));
        }
    }
    for rotation in buffers.rotations.values().flatten() {
        let buffer = &buffers.all[rotation.buffer.0];
        if !staged.contains(&rotation.buffer) {
            let message = format!("no access in this function names a stage of buffer `{}`", buffer.name);
            problems.push(error(rotation.comment, message, "check its spelling; a stage is `buffer(NAME[i+1])`"));
        } else if let Some(stages) = buffer.stages.filter(|&stages| stages != rotation.stages) {
            let message = format!("buffer `{}` has {} stages here, and {stages} earlier", buffer.name, rotation.stages);
            problems.push(error(rotation.comment, message, "give the same number each time"));
        }
    }
    problems
}

/// Buffers that their addresses show to be one.
fn overlaps(context: &Context) -> Vec<NamingProblem> {
    let buffers = &context.buffers;
    let accesses = &buffers.accesses;
    let pairs = accesses.iter().flat_map(|later| accesses.range(..later.0).map(move |earlier| (earlier, later)));
    let mut reported = HashSet::new();
    let mut problems = Vec::new();
    for ((&first, earlier), (&second, later)) in pairs.take(MOST_PAIRS) {
        if earlier.buffer != later.buffer
            && context.overlap_in_any_waves(first, second) == Overlap::Yes
            && reported.insert((earlier.buffer.min(later.buffer), earlier.buffer.max(later.buffer)))
        {
            let [ours, theirs] = [later, earlier].map(|it| buffers.all[it.buffer.0].name);
            let message = format!("by their addresses, buffers `{ours}` and `{theirs}` overlap");
            problems.push(error(later.comment, message, "correct the address, or give both one name"));
        }
    }
    problems
}
