//! What can be known of the 32 bits in a register.

use super::places::Places;
use gcn_semantics::{Operator, Transform, Word};
use std::hash::BuildHasher;

/// The part of a value that is not a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// There is none.
    Constant,
    /// What this place held when the function started.
    Entry(u16),
    /// A digest of how it was computed. Values with one digest are equal.
    Derived(u64),
    /// It need not equal any other.
    Unnamed,
}

/// `origin + offset`, which in every lane is from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub origin: Origin,
    pub offset: u32,
    pub low: u32,
    pub high: u32,
    /// The bounds hold, but may be far too wide, as with a workgroup whose size is not stated.
    pub is_loose: bool,
    /// How many of its lowest bits are sure to be 0. Without that, `address ^ 512` would reach into the next buffer.
    pub zeros: u32,
}

impl Origin {
    pub(crate) fn derived(recipe: impl std::hash::Hash) -> Origin {
        Origin::Derived(foldhash::quality::FixedState::default().hash_one(recipe))
    }
}

impl Value {
    pub const UNKNOWN: Value = Value::from(Origin::Unnamed);

    pub const fn from(origin: Origin) -> Value {
        Value { origin, offset: 0, low: 0, high: u32::MAX, is_loose: true, zeros: 0 }
    }

    pub const fn constant(value: u32) -> Value {
        Value {
            origin: Origin::Constant,
            offset: value,
            low: value,
            high: value,
            is_loose: false,
            zeros: value.trailing_zeros(),
        }
    }

    pub fn as_constant(self) -> Option<u32> {
        (self.origin == Origin::Constant).then_some(self.offset)
    }

    pub fn plus(self, other: Value) -> Value {
        self.apply(Operator::Add, other)
    }

    /// What is known of one that is either.
    pub fn or(self, other: Value) -> Value {
        if self == other { self } else { Value::UNKNOWN }
    }

    /// For two that are not both constants.
    fn simplify(self, operator: Operator, other: Value) -> Value {
        use Operator::*;
        // No bit of the first reaches the lowest of a constant.
        let is_below = |a: Value, b: Value| b.as_constant().is_some_and(|b| a.high < 1 << b.trailing_zeros().min(31));
        let zero = Value::constant(0);
        match (operator, self.as_constant(), other.as_constant()) {
            // Small factors have no sign.
            (MultiplySigned24, ..) if self.high.max(other.high) >> 23 == 0 => self.apply(Multiply24, other),
            (And | Multiply | Multiply24, Some(0), _) | (And | Multiply | Multiply24, _, Some(0)) => zero,
            (AndNot, Some(0), _) | (AndNot, _, Some(u32::MAX)) => zero,
            (Add | And | Or | Xor, Some(_), None) => other.apply(operator, self),
            (And, _, Some(mask)) if mask & ones_up_to(self.high) == ones_up_to(self.high) => self,
            (Or | Xor, ..) if is_below(self, other) => self.plus(other),
            (ShiftLeft | ShiftRight, _, Some(count @ 32..)) => self.apply(operator, Value::constant(count % 32)),
            (Subtract, _, Some(amount)) => self.plus(Value::constant(amount.wrapping_neg())),
            (Add, _, Some(amount)) => {
                let bounds = [self.low, self.high].map(|bound| i64::from(bound) + i64::from(amount as i32));
                let zeros = self.zeros.min(other.zeros);
                Value { offset: self.offset.wrapping_add(amount), zeros, ..self }.within(bounds[0], bounds[1])
            }
            _ => self.combine(operator, other),
        }
    }

    fn combine(self, operator: Operator, other: Value) -> Value {
        use Operator::*;
        let [a, most_a, b, most_b] = [self.low, self.high, other.low, other.high].map(i64::from);
        let (low, high) = match operator {
            Add => (a + b, most_a + most_b),
            Subtract => (a - most_b, most_a - b),
            Multiply24 if most_a.max(most_b) >> 24 != 0 => (0, i64::MAX),
            Multiply | Multiply24 => (a.saturating_mul(b), most_a.saturating_mul(most_b)),
            // The bits above the highest that varies stay as they are.
            And | Or | Xor if let Some(constant) = other.as_constant() => {
                let varying = ones_up_to(self.low ^ self.high);
                let fixed = self.low.apply(operator, constant) & !varying;
                let (least, most) = match operator {
                    And => (0, (constant & varying).min(self.high & varying)),
                    Or => (constant & varying, varying),
                    _ => (0, varying),
                };
                ((fixed | least).into(), (fixed | most).into())
            }
            And => (0, most_a.min(most_b)),
            AndNot => (0, most_a),
            Or | Xor => {
                let high = (most_a + most_b).min(ones_up_to(self.high.max(other.high)).into());
                (if operator == Or { a.max(b) } else { 0 }, high)
            }
            ShiftLeft if most_b < 32 => (a << b, most_a << most_b),
            ShiftRight if most_b < 32 => (a >> most_b, most_a >> b),
            ShiftLeft | ShiftRight => (0, i64::MAX),
            _ => return Value::UNKNOWN,
        };
        // Neither changes a bit above the highest of the smaller operand.
        let (low, high) = if matches!(operator, Or | Xor) {
            let (larger, smaller) = if self.high >= other.high { (self, other) } else { (other, self) };
            let changed = ones_up_to(smaller.high);
            (low.max((larger.low & !changed).into()), high.min((larger.high | changed).into()))
        } else {
            (low, high)
        };
        let (origin, offset) = match operator {
            _ if [self.origin, other.origin].contains(&Origin::Unnamed) => (Origin::Unnamed, 0),
            Add => (Origin::derived((operator, self.origin, other.origin)), self.offset.wrapping_add(other.offset)),
            _ => (Origin::derived((operator, self.origin, self.offset, other.origin, other.offset)), 0),
        };
        // A narrow mask picks lanes or a few waves, and a wider one only takes a field out of its word.
        let picks = operator == And && other.high < 256 && !self.starts_with_wave_number();
        let has_loose_source = self.is_loose || other.is_loose;
        let is_loose = has_loose_source && !picks;
        let zeros = match operator {
            Add | Subtract | Or | Xor => self.zeros.min(other.zeros),
            Multiply | Multiply24 => self.zeros + other.zeros,
            And => self.zeros.max(other.zeros),
            ShiftLeft if most_b < 32 => self.zeros + other.low,
            ShiftLeft | AndNot => self.zeros,
            ShiftRight => self.zeros.saturating_sub(other.high),
            _ => 0,
        };
        let zeros = zeros.min(u32::BITS);
        Value { origin, offset, low: 0, high: 0, is_loose, zeros }.within(low, high >> zeros << zeros)
    }

    /// That field is narrow, but has room for the waves of the largest workgroup.
    fn starts_with_wave_number(self) -> bool {
        const POSITION: u32 = 25;
        let word = Value::from(Origin::Entry(Places::WAVE_NUMBER.start));
        self.high == u32::MAX >> POSITION && self == word.combine(Operator::ShiftRight, Value::constant(POSITION))
    }

    fn within(self, low: i64, high: i64) -> Value {
        match (u32::try_from(low), u32::try_from(high)) {
            (Ok(low), Ok(high)) if low == high => Value::constant(low),
            (Ok(low), Ok(high)) => Value { low, high, ..self },
            _ => Value { low: 0, high: u32::MAX, is_loose: true, ..self },
        }
    }
}

fn ones_up_to(value: u32) -> u32 {
    u32::MAX.checked_shr(value.leading_zeros()).unwrap_or(0)
}

impl Word for Value {
    #[inline]
    fn constant(bits: u32) -> Value {
        Value::constant(bits)
    }

    fn apply(self, operator: Operator, other: Value) -> Value {
        match (self.as_constant(), other.as_constant()) {
            (Some(a), Some(b)) => Value::constant(a.apply(operator, b)),
            _ => self.simplify(operator, other),
        }
    }

    fn transform(self, transform: Transform) -> Value {
        self.as_constant().map_or(Value::UNKNOWN, |bits| Value::constant(bits.transform(transform)))
    }

    fn select(self, if_set: Value, if_zero: Value) -> Value {
        match self.as_constant() {
            Some(0) => if_zero,
            Some(_) => if_set,
            None => if_set.or(if_zero),
        }
    }
}
