//! Divisions of integers, which are seldom meant where a float belongs.

use super::Binary;
use crate::place::Span;
use crate::problem::Problem;
use crate::text::show;
use gcn_isa::Number;

/// What a value owes to a division of integers, from the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Quotient {
    #[default]
    None,
    /// No remainder is known to be lost.
    Whole,
    /// A remainder was lost in a symbol that may be a count, such as `TILES = (N+63)/64`. Beside a float it is one.
    CutEarlier,
    /// A remainder is lost.
    Cut,
}

impl Quotient {
    pub fn of(dividend: i64, divisor: i64) -> Quotient {
        if dividend.checked_rem(divisor).unwrap_or(0) == 0 { Quotient::Whole } else { Quotient::Cut }
    }

    pub fn is_cut(self) -> bool {
        self >= Quotient::CutEarlier
    }

    /// Whether an operand that takes `bits` for a float gets another value than the division has.
    pub fn spoils(self, bits: i64) -> bool {
        self.is_cut() || self == Quotient::Whole && bits != 0
    }

    /// After an operation, if `self` has that of its operands. `None` if the operator shows that integers are meant.
    pub fn after(self, operator: Binary, left: Number, right: Number) -> Option<Quotient> {
        if !matches!(operator, Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide) {
            return None;
        }
        Some(match (left, right) {
            (Number::Real(_), _) | (_, Number::Real(_)) if self == Quotient::Cut => self,
            (Number::Real(_), _) | (_, Number::Real(_)) => Quotient::None,
            _ if operator != Binary::Divide => self,
            (Number::Integer(dividend), Number::Integer(divisor)) => self.max(Quotient::of(dividend, divisor)),
            _ => self.max(Quotient::Whole),
        })
    }

    /// What a symbol keeps that is assigned `value`.
    pub fn in_symbol(self, value: Number) -> Quotient {
        match value {
            Number::Integer(count) if count != 0 => self.min(Quotient::CutEarlier),
            _ => self,
        }
    }

    /// For the expression at `span` of `line`, which stands where a float belongs. Its text only sharpens the hint.
    #[cold]
    pub fn problem(self, line: &[u8], span: Span) -> Problem {
        let message = match self {
            Quotient::Cut | Quotient::CutEarlier => {
                "a float belongs here, but this divides integers and loses the remainder"
            }
            _ => "a float belongs here, but this divides integers, which gives the float's bits and not its value",
        };
        let written = show(&line[span.clone()]);
        let hint = match written.split_once('/') {
            Some((dividend, divisor)) if dividend.trim().parse::<i64>().is_ok() && !divisor.contains('/') => {
                gcn_isa::Hint::write(written.trim(), &format!("{}.0/{}", dividend.trim(), divisor.trim()))
            }
            _ => "make one side of the division a float, as in `1.0/3` or `1.0*N/3`, also where a symbol is assigned"
                .into(),
        };
        Problem::new(span, message).with_hint(hint)
    }
}
