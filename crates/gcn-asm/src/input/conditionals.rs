//! Which branches of the open conditionals are read.

use crate::place::Position;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Branch {
    /// None has been selected yet.
    Searching,
    Active,
    /// One has been taken, or none will be.
    Done,
}

pub(crate) struct Conditional {
    pub branch: Branch,
    pub had_else: bool,
    pub position: Position,
}

#[derive(Default)]
pub(crate) struct Conditionals(Vec<Conditional>);

impl Conditionals {
    #[inline]
    pub fn is_skipping(&self) -> bool {
        self.0.last().is_some_and(|innermost| innermost.branch != Branch::Active)
    }

    /// Opens one that has no branch selected, and will have none unless its test is read.
    pub fn open(&mut self, position: Position) {
        self.0.push(Conditional { branch: Branch::Done, had_else: false, position });
    }

    pub fn innermost(&mut self) -> Option<&mut Conditional> {
        self.0.last_mut()
    }

    pub fn close(&mut self) -> Option<Conditional> {
        self.0.pop()
    }

    pub(super) fn depth(&self) -> usize {
        self.0.len()
    }

    pub(super) fn truncate(&mut self, depth: usize) {
        self.0.truncate(depth);
    }
}
