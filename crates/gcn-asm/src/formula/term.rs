//! What a formula comes to: a constant, or what a relocation can express.

use crate::point::EntryId;
use gcn_object::RelocationKind;

/// How much is known about the distances between labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Nothing. This is how LLVM reads operands, so it decides between an inline constant and a literal.
    Operand,
    /// The distance between labels with no gap between them.
    Reading,
    /// Every distance within a section.
    LaidOut,
}

/// `plus - minus + constant`
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Term {
    pub plus: Option<EntryId>,
    pub minus: Option<EntryId>,
    pub constant: i64,
    pub specifier: Option<RelocationKind>,
    /// The variable through which `plus` was reached, which is the symbol that a relocation should name.
    pub alias: Option<EntryId>,
}

impl Term {
    pub fn constant(constant: i64) -> Term {
        Term { constant, ..Term::default() }
    }

    pub fn to_constant(self) -> Result<i64, Fault> {
        self.plus.or(self.minus).map_or(Ok(self.constant), |symbol| Err(Fault::NotConstant(symbol)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    NotConstant(EntryId),
    /// The symbol became a float after its use.
    Real(EntryId),
    Cycle,
    DivisionByZero,
    NoTarget,
    Reported,
}

pub(crate) type Evaluation = Result<Term, Fault>;
