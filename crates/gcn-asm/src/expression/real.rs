//! Floats in expressions. They are computed as doubles, and rounded once more by whatever takes the result.

use crate::formula::{Binary, Builtin, Stage, Unary, Value};
use crate::place::Span;
use crate::problem::{Problem, Result};
use crate::program::Program;
use gcn_isa::Number;

const FOR_BITS: &str = "to work on a float's bits, write them as an integer, such as 0x3f800000 for 1.0";

fn meaningless(span: Span) -> Problem {
    Problem::new(span, "this operator has no meaning for a float").with_hint(FOR_BITS)
}

pub(super) fn not_an_integer(value: f64, span: Span) -> Problem {
    Problem::new(span, format!("expected an integer, but this is the float {value:?}")).with_hint(FOR_BITS)
}

pub(super) fn named(word: &[u8]) -> Option<f64> {
    match &word.to_ascii_lowercase()[..] {
        b"inf" | b"infinity" => Some(f64::INFINITY),
        b"nan" => Some(f64::NAN),
        _ => None,
    }
}

pub(super) fn unary(operator: Unary, value: f64, span: Span) -> Result<Number> {
    if operator == Unary::Negate { Ok(Number::Real(-value)) } else { Err(meaningless(span)) }
}

impl Program<'_> {
    /// An operand beside a float. No relocation can compute with one, so its value must be known by now.
    pub fn real(&mut self, number: Number, span: Span) -> Result<f64> {
        match number {
            Number::Real(value) => Ok(value),
            Number::Integer(value) => Ok(value as f64),
            Number::Deferred(id) => match self.value(Value::Deferred(id), Stage::Reading) {
                Ok(value) => Ok(value as f64),
                Err(fault) => Err(self.explain(fault, Stage::Reading, span)),
            },
        }
    }

    /// `whole` is the span of the operation, and `sign` that of its operator.
    #[cold]
    pub(super) fn real_operation(
        &mut self,
        operator: Binary,
        operands: [Number; 2],
        whole: Span,
        sign: Span,
    ) -> Result<Number> {
        let (left, right) = (self.real(operands[0], whole.clone())?, self.real(operands[1], whole.clone())?);
        let truth = |holds: bool| Ok(Number::Integer(-i64::from(holds)));
        let result = match operator {
            Binary::Add => left + right,
            Binary::Subtract => left - right,
            Binary::Multiply => left * right,
            Binary::Divide if right == 0.0 => return Err(Problem::new(whole, "division by zero")),
            Binary::Divide => left / right,
            Binary::Equal => return truth(left == right),
            Binary::NotEqual => return truth(left != right),
            Binary::Less => return truth(left < right),
            Binary::LessOrEqual => return truth(left <= right),
            Binary::Greater => return truth(left > right),
            Binary::GreaterOrEqual => return truth(left >= right),
            _ => return Err(meaningless(sign)),
        };
        self.has_made_float = true;
        if left.is_finite() && right.is_finite() { finite(result, whole) } else { Ok(Number::Real(result)) }
    }

    #[cold]
    pub(super) fn real_call(&mut self, function: Builtin, arguments: &[Number], span: Span) -> Result<Number> {
        let choose = match function {
            Builtin::Max => f64::max,
            Builtin::Min => f64::min,
            _ => return Err(Problem::new(span, "this function takes only integers")),
        };
        self.has_made_float = true;
        let first = self.real(arguments[0], span.clone())?;
        let chosen =
            arguments.iter().try_fold(first, |best, &next| self.real(next, span.clone()).map(|it| choose(best, it)));
        chosen.map(Number::Real)
    }
}

pub(super) fn finite(value: f64, span: Span) -> Result<Number> {
    if value.is_finite() { Ok(Number::Real(value)) } else { Err(Problem::new(span, "this is too large for a double")) }
}
