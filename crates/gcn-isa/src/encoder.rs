//! Text to bytes.

use crate::memo::{Memo, Recalled};
use crate::search::Search;
use crate::{ExprId, Expressions, Extent, Problem, Target, Value};
use std::ops::Range;

/// Decides the spellings that mean one thing in an older LLVM and another now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Current,
    /// As `Current`, with a warning where LLVM 3.8 read a line differently. For code object v1 sources.
    CurrentWithWarnings,
    Llvm38,
    /// A float for a 16-bit integer operand is an f16.
    Llvm16,
}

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
#[derive(Clone)]
pub struct Encoder {
    target: Target,
    dialect: Dialect,
    memo: Memo,
}

/// Notes whether a line's meaning depends on symbols.
struct Watched<'a> {
    expressions: &'a mut dyn Expressions,
    was_asked: bool,
}

impl Expressions for Watched<'_> {
    fn parse(&mut self, line: &[u8], start: usize, extent: Extent) -> Result<(Value, usize), Problem> {
        self.was_asked = true;
        self.expressions.parse(line, start, extent)
    }
}

impl Encoder {
    pub fn new(target: Target, dialect: Dialect) -> Encoder {
        Encoder { target, dialect, memo: Memo::default() }
    }

    /// `line` is one instruction from its mnemonic on, with no label, comment or line end.
    #[inline]
    pub fn encode(&mut self, line: &[u8], expressions: &mut dyn Expressions) -> Result<Encoded, Problem> {
        let search = Search { target: self.target, dialect: self.dialect };
        let Some((key, place)) = self.memo.place(line) else { return search.encode(line, expressions) };
        if let (known, Recalled { bytes: code, size, registers }) = *place
            && known == key
        {
            let mut bytes = [0; 28];
            bytes[..code.len()].copy_from_slice(&code);
            return Ok(Encoded { bytes, size, fixup: None, registers, warning: None });
        }
        let mut watched = Watched { expressions, was_asked: false };
        let outcome = search.encode(line, &mut watched);
        if let Ok(Encoded { bytes, size: size @ ..=8, registers, warning: None, .. }) = outcome
            && !watched.was_asked
        {
            *place = (key, Recalled { bytes: bytes.first_chunk().copied().unwrap_or_default(), size, registers });
        }
        outcome
    }
}
