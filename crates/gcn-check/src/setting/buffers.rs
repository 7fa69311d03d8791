//! The buffers in LDS that the author has named in one function.

use super::addresses::LdsUse;
use foldhash::HashMap;
use gcn_flow::{Address, Body, BufferClaim, BufferComment, CommentId};
use gcn_isa::Name;
use std::collections::BTreeMap;

/// A position in [`Buffers::all`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BufferId(pub usize);

pub(crate) struct Buffer<'c> {
    pub name: &'c str,
    /// If it rotates.
    pub stages: Option<u8>,
}

#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub comment: CommentId,
    pub buffer: BufferId,
    pub stage: Option<i8>,
    pub kind: LdsUse,
}

#[derive(Clone, Copy)]
pub(crate) struct Rotation {
    pub comment: CommentId,
    pub buffer: BufferId,
    pub stages: u8,
}

/// What their names say of two accesses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Naming {
    Same,
    OtherStage,
    OtherBuffer,
}

#[derive(Default)]
pub(crate) struct Buffers<'c> {
    pub all: Vec<Buffer<'c>>,
    /// By step.
    pub accesses: BTreeMap<usize, Access>,
    /// By step.
    pub rotations: BTreeMap<usize, Vec<Rotation>>,
    /// Each comment that is on an access, even if a nearer one overrules it.
    pub placed: Vec<CommentId>,
    /// The calls of a shared subroutine are not told apart, so turns cannot be counted across it.
    counts_turns: bool,
}

impl<'c> Buffers<'c> {
    pub fn find(body: &Body, comments: &'c BTreeMap<Address, Vec<BufferComment>>) -> Buffers<'c> {
        let mut found = Buffers { counts_turns: body.paths.subroutines.is_empty(), ..Buffers::default() };
        if comments.is_empty() {
            return found;
        }
        let mut ids = HashMap::default();
        for step in body.steps(0..body.len()) {
            for comment in comments.get(&body.address(step.index)).into_iter().flatten() {
                let buffer = *ids.entry(&comment.name).or_insert(BufferId(found.all.len()));
                if buffer.0 == found.all.len() {
                    found.all.push(Buffer { name: &comment.name, stages: None });
                }
                match comment.claim {
                    BufferClaim::Access { stage } => {
                        let Some(kind) = LdsUse::of(step).filter(|_| !step.is_set(Name::Gds)) else { continue };
                        found.placed.push(comment.id);
                        found.accesses.entry(step.index).or_insert(Access { comment: comment.id, buffer, stage, kind });
                    }
                    BufferClaim::Rotation { stages } => {
                        found.placed.push(comment.id);
                        found.all[buffer.0].stages.get_or_insert(stages);
                        let rotation = Rotation { comment: comment.id, buffer, stages };
                        found.rotations.entry(step.index).or_default().push(rotation);
                    }
                }
            }
        }
        found
    }

    /// The buffer of a step that names one of its stages.
    pub fn ring_of(&self, index: usize) -> Option<BufferId> {
        let access = self.accesses.get(&index)?;
        let is_followed = self.counts_turns && access.stage.is_some() && self.all[access.buffer.0].stages.is_some();
        is_followed.then_some(access.buffer)
    }

    /// How far a buffer has turned after step `index`, if it had turned `turns` times before.
    pub fn turned(&self, ring: BufferId, turns: u8, index: usize) -> u8 {
        let mut rotations = self.rotations.get(&index).into_iter().flatten();
        match self.all[ring.0].stages {
            Some(stages) if rotations.any(|it| it.buffer == ring) => (turns + 1) % stages,
            _ => turns,
        }
    }

    /// Of two steps, between which the buffer of the first has turned `turns` times. `None` if names do not tell.
    pub fn compare(&self, first: usize, second: usize, turns: u8) -> Option<Naming> {
        let ours = self.accesses.get(&first)?;
        let theirs = self.accesses.get(&second)?;
        if ours.buffer != theirs.buffer {
            return Some(Naming::OtherBuffer);
        }
        let (Some(our_stage), Some(their_stage)) = (ours.stage, theirs.stage) else { return Some(Naming::Same) };
        let stages = self.all[self.ring_of(first)?.0].stages?;
        let distance = i32::from(their_stage) + i32::from(turns) - i32::from(our_stage);
        Some(if distance % i32::from(stages) == 0 { Naming::Same } else { Naming::OtherStage })
    }
}
