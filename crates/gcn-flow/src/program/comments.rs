//! What the comments of a source say about buffers in LDS. An object alone has none.

/// Tells one comment from the others. A comment in a macro, or on a call of one, is on many instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommentId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferClaim {
    /// The instruction reaches this buffer only. `name[i+2]` has the stage 2.
    Access { stage: Option<i8> },
    /// The buffer has so many stages, and `i` is one more after the instruction.
    Rotation { stages: u8 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferComment {
    pub id: CommentId,
    pub name: String,
    pub claim: BufferClaim,
}
