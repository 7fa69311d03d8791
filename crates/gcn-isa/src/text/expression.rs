//! The way out to the assembler's expression language.

use super::problem::Problem;

/// The caller's handle on an expression whose value is not known yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExprId(pub u32);

/// What an operand's expression comes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    /// Stands as a float written in place does: it is rounded once, to the operand's type.
    Real(f64),
    Deferred(ExprId),
}

/// How much of the text an expression may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// One term with its unary operators: inside `|...|`, a bar ends the operand.
    Primary,
}

/// The assembler's expression language. Plain integers and floats do not come here.
pub trait Expressions {
    /// Reads the expression that starts at `line[start]`, and returns it with the offset of its end.
    /// It may be asked for the same expression once for each form of the instruction.
    fn evaluate(&mut self, line: &[u8], start: usize, extent: Extent) -> Result<(Number, usize), Problem>;

    /// What [`Expressions::evaluate`] would give for the whole expression, if that is an integer that is quick to find.
    fn quick_integer(&mut self, _line: &[u8], _start: usize) -> Option<(i64, usize)> {
        None
    }
}

/// For text that has plain numbers only, such as a listing.
pub struct NoExpressions;

impl Expressions for NoExpressions {
    fn evaluate(&mut self, line: &[u8], start: usize, _: Extent) -> Result<(Number, usize), Problem> {
        Err(Problem::new(start..line.len(), "expected a number"))
    }
}
