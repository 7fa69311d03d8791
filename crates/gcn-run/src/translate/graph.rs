//! What an instruction computes, as a small graph of primitives.
//!
//! The semantics run once, on [`Value`]s that stand for whatever the registers will hold. What they do to them is recorded here.

use crate::compute::primitive::{Narrow, Wide};
use crate::machine::wave::{LANE_ROW, Row};
use gcn_semantics::{Operator, Transform, Word};
use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Narrow(Narrow),
    /// Its arguments are three pairs, each from its low word.
    Wide(Wide),
    /// Each lane's bit of a pair of scalars, as 1 or 0.
    Expand,
    /// The mask of the active lanes in which its argument is not 0.
    Collect,
    /// The first argument, in the lane that the second names for the whole wave.
    ReadLane,
    /// The number of the first active lane, or 0.
    FirstLane,
    /// The first argument, in the lane that the second names for each lane.
    Gather,
    /// Each active lane sends the first argument to the lane that the second names. The others get 0.
    Scatter,
    /// A row of constants, by its index.
    Table(u16),
}

/// A place in a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Scalar(u16),
    Row(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Constant(u32),
    /// What it held before the instruction.
    Old(Slot),
    /// A node's low or high word.
    Result(u16, u8),
}

pub const MOST_ARGUMENTS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub operation: Operation,
    pub arguments: [Term; MOST_ARGUMENTS],
    /// It is computed once for the wave, not for each lane.
    pub is_uniform: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub slot: Slot,
    pub term: Term,
    /// Only the lanes of EXEC are written.
    pub is_masked: bool,
}

/// All of an instruction's writes happen after all of its reads.
#[derive(Default)]
pub struct Graph {
    pub nodes: RefCell<Vec<Node>>,
    pub writes: RefCell<Vec<Write>>,
    pub tables: RefCell<Vec<Row>>,
}

/// A word in each lane.
#[derive(Clone, Copy)]
pub struct Value<'g> {
    /// Only a constant can do without one.
    graph: Option<&'g Graph>,
    pub term: Term,
}

/// The low and the high word of 64 bits.
pub type Pair<'g> = [Value<'g>; 2];

pub const ZERO: Value = Value { graph: None, term: Term::Constant(0) };

impl Graph {
    pub fn read(&self, slot: Slot) -> Value<'_> {
        Value { graph: Some(self), term: Term::Old(slot) }
    }

    pub fn scalar(&self, index: usize) -> Value<'_> {
        self.read(Slot::Scalar(index as u16))
    }

    pub fn write(&self, slot: Slot, value: Value, is_masked: bool) {
        self.writes.borrow_mut().push(Write { slot, term: value.term, is_masked });
    }

    pub fn write_scalar(&self, index: usize, value: Value) {
        self.write(Slot::Scalar(index as u16), value, false);
    }

    /// Each lane's own number.
    pub fn lane(&self) -> Value<'_> {
        self.read(Slot::Row(LANE_ROW as u16))
    }

    pub fn table(&self, row: Row) -> Value<'_> {
        let index = self.tables.borrow().len() as u16;
        self.tables.borrow_mut().push(row);
        self.node(Operation::Table(index), &[])[0]
    }

    pub fn is_uniform(&self, term: Term) -> bool {
        match term {
            Term::Constant(_) | Term::Old(Slot::Scalar(_)) => true,
            Term::Old(Slot::Row(_)) => false,
            Term::Result(node, _) => self.nodes.borrow()[usize::from(node)].is_uniform,
        }
    }

    pub fn node(&self, operation: Operation, values: &[Value]) -> Pair<'_> {
        let arguments = std::array::from_fn(|index| values.get(index).unwrap_or(&ZERO).term);
        let is_uniform = match operation {
            Operation::Narrow(_) => values.iter().all(|value| self.is_uniform(value.term)),
            Operation::Collect | Operation::ReadLane | Operation::FirstLane => true,
            _ => false,
        };
        let node = Node { operation, arguments, is_uniform };
        let mut nodes = self.nodes.borrow_mut();
        let index = nodes.iter().position(|known| *known == node).unwrap_or(nodes.len());
        if index == nodes.len() {
            nodes.push(node);
        }
        [0, 1].map(|part| Value { graph: Some(self), term: Term::Result(index as u16, part) })
    }
}

pub fn narrow<'g>(primitive: Narrow, values: &[Value<'g>]) -> Value<'g> {
    let constant = |index: usize| values.get(index).and_then(|value| value.known()).unwrap_or(0);
    match values.iter().find_map(|value| value.graph) {
        Some(graph) => graph.node(Operation::Narrow(primitive), values)[0],
        None => primitive.apply(constant(0), constant(1), constant(2)).into(),
    }
}

pub fn wide<'g>(primitive: Wide, pairs: &[Pair<'g>]) -> Pair<'g> {
    let values = pairs.as_flattened();
    let word = |index: usize| u64::from(values.get(index).and_then(|value| value.known()).unwrap_or(0));
    let constant = |index: usize| word(2 * index) | word(2 * index + 1) << 32;
    match values.iter().find_map(|value| value.graph) {
        Some(graph) => graph.node(Operation::Wide(primitive), values),
        None => pair(primitive.apply(constant(0), constant(1), constant(2))),
    }
}

pub fn pair<'g>(bits: u64) -> Pair<'g> {
    [(bits as u32).into(), ((bits >> 32) as u32).into()]
}

impl<'g> From<u32> for Value<'g> {
    fn from(bits: u32) -> Value<'g> {
        Value { graph: None, term: Term::Constant(bits) }
    }
}

impl<'g> Value<'g> {
    pub fn known(self) -> Option<u32> {
        if let Term::Constant(bits) = self.term { Some(bits) } else { None }
    }

    /// If this is another value after a shift to the right by a constant, that value and the count.
    fn as_shifted(self) -> Option<(Value<'g>, u32)> {
        let Term::Result(index, _) = self.term else { return None };
        let node = self.graph?.nodes.borrow()[usize::from(index)];
        let Term::Constant(count) = node.arguments[1] else { return None };
        let is_shift = node.operation == Operation::Narrow(Narrow::Integer(Operator::ShiftRight));
        is_shift.then_some((Value { term: node.arguments[0], ..self }, count & 31))
    }

    /// The semantics are general, and most instructions use a part of them. These rules leave only that part.
    fn simplified(self, operator: Operator, other: Value<'g>) -> Option<Value<'g>> {
        use Operator::*;
        let is_symmetric = matches!(operator, Add | Multiply | And | Or | Xor | Carry);
        if is_symmetric && self.known().is_some() && other.known().is_none() {
            return other.simplified(operator, self);
        }
        Some(match (operator, other.known()?) {
            (Add | Subtract | Or | Xor | AndNot, 0) | (And, u32::MAX) | (Multiply, 1) => self,
            (And | Multiply | Carry, 0) => ZERO,
            (ShiftLeft | ShiftRight | ShiftRightSigned, count) if count & 31 == 0 => self,
            (ShiftRight, count) => match self.as_shifted()? {
                (_, earlier) if earlier + (count & 31) >= 32 => ZERO,
                (value, earlier) => value >> (earlier + (count & 31)),
            },
            (And, mask) if self.as_shifted().is_some_and(|(_, count)| u32::MAX >> count & !mask == 0) => self,
            _ => return None,
        })
    }

    pub fn equals(self, other: impl Into<Value<'g>>) -> Value<'g> {
        self.apply(Operator::Equal, other.into())
    }

    pub fn is_below(self, other: impl Into<Value<'g>>) -> Value<'g> {
        self.apply(Operator::Less, other.into())
    }

    /// Of signed numbers.
    pub fn is_less(self, other: impl Into<Value<'g>>) -> Value<'g> {
        self.apply(Operator::LessSigned, other.into())
    }

    /// As a signed number, within these bounds.
    pub fn clamp(self, least: i32, most: i32) -> Value<'g> {
        let [least, most] = [least, most].map(|bound| Value::from(bound as u32));
        self.is_less(least).select(least, most.is_less(self).select(most, self))
    }

    /// As an unsigned number.
    pub fn at_most(self, most: u32) -> Value<'g> {
        self.is_below(most).select(self, most.into())
    }

    /// Its lowest `bits`, as a signed number or not.
    pub fn extend(self, bits: u16, is_signed: bool) -> Value<'g> {
        match bits {
            32.. => self,
            _ if is_signed => {
                (self << u32::from(32 - bits)).apply(Operator::ShiftRightSigned, u32::from(32 - bits).into())
            }
            _ => self & ((1 << bits) - 1),
        }
    }

    /// Element `index` of those of `bits` each.
    pub fn element(self, index: u32, bits: u16, is_signed: bool) -> Value<'g> {
        (self >> (index * u32::from(bits))).extend(bits, is_signed)
    }
}

impl<'g> Word for Value<'g> {
    fn constant(bits: u32) -> Value<'g> {
        bits.into()
    }

    fn apply(self, operator: Operator, other: Value<'g>) -> Value<'g> {
        self.simplified(operator, other).unwrap_or_else(|| narrow(Narrow::Integer(operator), &[self, other]))
    }

    fn transform(self, transform: Transform) -> Value<'g> {
        narrow(Narrow::Transform(transform), &[self])
    }

    fn select(self, if_set: Value<'g>, if_zero: Value<'g>) -> Value<'g> {
        match self.known() {
            Some(0) => if_zero,
            Some(_) => if_set,
            None if if_set.term == if_zero.term => if_set,
            None => narrow(Narrow::Select, &[self, if_set, if_zero]),
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident,)*) => {$(
        impl<'g, Other: Into<Value<'g>>> $name<Other> for Value<'g> {
            type Output = Value<'g>;

            fn $method(self, other: Other) -> Value<'g> {
                self.apply(Operator::$operator, other.into())
            }
        }
    )*};
}

operators! {
    Add add Add,
    Sub sub Subtract,
    Mul mul Multiply,
    BitAnd bitand And,
    BitOr bitor Or,
    BitXor bitxor Xor,
    Shl shl ShiftLeft,
    Shr shr ShiftRight,
}

impl<'g> Not for Value<'g> {
    type Output = Value<'g>;

    fn not(self) -> Value<'g> {
        self.transform(Transform::Not)
    }
}
