//! What a register holds of an address that code computes from its own, and what arithmetic makes of that.

use gcn_flow::Address;
use gcn_semantics::{Operator, Transform, Word};

/// A place that moves with the code, and a distance from it that does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Base {
    pub origin: Address,
    /// The origin is an `s_getpc_b64`, and not what an expression leads to.
    pub is_anchor: bool,
    pub offset: i64,
}

impl Base {
    pub fn place(self) -> Address {
        self.origin.plus(self.offset)
    }

    pub fn plus(self, distance: i64) -> Base {
        Base { offset: self.offset.wrapping_add(distance), ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Held {
    Exact(Base),
    /// With an unknown number added, which is not negative.
    Indexed(Base),
    /// What was loaded from an address, and in how many bytes.
    Entry(Base, u8),
    /// An entry of a table, added to a base.
    Case(Base, u8, Option<Base>),
    /// Anything else that comes from this place.
    Lost(Base),
}

impl Held {
    pub fn source(self) -> Base {
        match self {
            Held::Exact(base) | Held::Indexed(base) | Held::Entry(base, _) | Held::Lost(base) => base,
            Held::Case(table, _, base) => base.unwrap_or(table),
        }
    }
}

/// The low word of an operand or a result.
#[derive(Clone, Copy)]
pub(super) enum Traced {
    Held(Held),
    Constant(i64),
    /// A register with no address in it. `is_index` if it cannot be negative.
    Number {
        is_index: bool,
    },
    Unexplained,
}

impl Traced {
    fn plus(self, other: Traced) -> Option<Held> {
        use Held::*;
        let Traced::Held(held) = self else { return None };
        Some(match (held, other) {
            (Entry(table, width), Traced::Held(Exact(base))) => Case(table, width, Some(base)),
            (Entry(table, width), Traced::Held(Indexed(base))) if base == table => Case(table, width, None),
            (Entry(..), _) | (_, Traced::Held(_) | Traced::Unexplained) => return None,
            (Exact(base), Traced::Constant(distance)) => Exact(base.plus(distance)),
            (Indexed(base), Traced::Constant(distance)) => Indexed(base.plus(distance)),
            (Exact(base) | Indexed(base), Traced::Number { is_index: true }) => Indexed(base),
            _ => Lost(held.source()),
        })
    }
}

impl Word for Traced {
    fn constant(bits: u32) -> Traced {
        Traced::Constant((bits as i32).into())
    }

    fn apply(self, operator: Operator, other: Traced) -> Traced {
        let held = match (operator, self, other) {
            (Operator::Add, ..) => self.plus(other).or_else(|| other.plus(self)),
            (Operator::Subtract, Traced::Held(Held::Exact(base)), Traced::Constant(distance)) => {
                Some(Held::Exact(base.plus(distance.wrapping_neg())))
            }
            _ => None,
        };
        held.map_or(Traced::Unexplained, Traced::Held)
    }

    fn transform(self, _: Transform) -> Traced {
        Traced::Unexplained
    }

    fn select(self, _: Traced, _: Traced) -> Traced {
        Traced::Unexplained
    }
}
