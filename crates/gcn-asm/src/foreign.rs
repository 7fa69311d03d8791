//! The parts of a statement that llvm-mc lacks, or reads otherwise. They are kept only for `-E`, which puts plain text in
//! their place.

use crate::place::Span;
use gcn_isa::Number;

/// What is to stand for a part.
#[derive(Clone, Debug)]
pub(crate) enum Substitute {
    /// The part's value, if it comes to a constant. A float gives its bits, which is what LLVM makes of one.
    Value(Number),
    Text(String),
    /// Nothing: the whole statement is hidden from llvm-mc, whose options say the same.
    Hidden,
}

#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub span: Span,
    pub substitute: Substitute,
}

#[derive(Default)]
pub(crate) struct ForeignParts {
    is_kept: bool,
    /// A part comes after those that lie within it.
    parts: Vec<Part>,
    /// Whether an instruction may be listed as data, whose registers no assembler counts.
    pub may_hide_registers: bool,
}

impl ForeignParts {
    pub fn new(is_kept: bool) -> ForeignParts {
        ForeignParts { is_kept, ..ForeignParts::default() }
    }

    #[inline]
    pub fn is_kept(&self) -> bool {
        self.is_kept
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.parts.len()
    }

    #[cold]
    pub fn add(&mut self, span: Span, substitute: Substitute) {
        if self.is_kept {
            self.parts.push(Part { span, substitute });
        }
    }

    /// Notes that the expression at `span` is to be listed as its value, and returns that.
    #[cold]
    pub fn add_value(&mut self, span: Span, value: Number) -> Number {
        self.add(span, Substitute::Value(value));
        value
    }

    #[inline]
    pub fn clear(&mut self) {
        self.parts.clear();
    }

    /// Those that were found since the last call, or the last clearing.
    #[inline]
    pub fn take(&mut self) -> Vec<Part> {
        std::mem::take(&mut self.parts)
    }
}
