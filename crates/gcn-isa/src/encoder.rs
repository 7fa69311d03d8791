//! What the encoder takes and gives. `search` does its work.

use crate::{ExprId, Problem, Target};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    /// The 16-bit distance of a branch, in words from the next instruction.
    Branch,
    Literal32,
    Literal64,
}

/// A field that was left zero for an expression with no value yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// From the start of the instruction.
    pub offset: u8,
    pub kind: FixupKind,
    pub expression: ExprId,
    pub span: Range<usize>,
}

/// One more than the highest register of each file that the text names; 0 for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterUse {
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
}

impl RegisterUse {
    #[inline]
    pub fn add(&mut self, other: RegisterUse) {
        self.sgprs = self.sgprs.max(other.sgprs);
        self.vgprs = self.vgprs.max(other.vgprs);
        self.agprs = self.agprs.max(other.agprs);
    }
}

#[derive(Clone, Debug)]
pub struct Encoded {
    pub(crate) bytes: [u8; 28],
    pub(crate) size: u8,
    pub fixup: Option<Fixup>,
    pub registers: RegisterUse,
    pub warning: Option<Problem>,
}

impl Encoded {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.size)]
    }
}

/// Turns the text of instructions into bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoder {
    pub(crate) target: Target,
}

impl Encoder {
    pub fn new(target: Target) -> Encoder {
        Encoder { target }
    }
}
