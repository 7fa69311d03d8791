//! What a client provides, and what it gets back.

use gcn_isa::{Operand, Side};

/// The steps on two words that all operations are made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    /// The product of the low 24 bits of each.
    Multiply24,
    MultiplySigned24,
    MultiplyHigh,
    MultiplyHighSigned,
    And,
    /// The first without the bits of the second.
    AndNot,
    Or,
    Xor,
    // A shift takes the low 5 bits of its count.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    // The rest give 1 or 0.
    Equal,
    Less,
    LessSigned,
    /// Whether the sum has a 33rd bit.
    Carry,
    /// Whether the signed sum, or the signed difference, does not fit.
    AddOverflow,
    SubtractOverflow,
}

/// The steps on one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transform {
    Not,
    ReverseBits,
    CountOnes,
    /// 32 for 0.
    LeadingZeros,
    TrailingZeros,
    /// From this many bits.
    SignExtend(u8),
}

/// What a client knows of 32 bits in one lane.
pub trait Word: Copy {
    fn constant(bits: u32) -> Self;

    fn apply(self, operator: Operator, other: Self) -> Self;

    fn transform(self, transform: Transform) -> Self;

    /// The first unless this is 0.
    fn select(self, if_set: Self, if_zero: Self) -> Self;
}

/// A number of 32 or 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words<W> {
    pub low: W,
    pub high: Option<W>,
}

impl<W> Words<W> {
    /// From the lowest.
    pub fn iter(self) -> impl Iterator<Item = W> {
        std::iter::once(self.low).chain(self.high)
    }
}

/// What depends on which lane runs an operation.
#[derive(Clone, Copy, Debug)]
pub enum LaneQuery<W> {
    /// This lane's bit of a mask, as 1 or 0.
    OwnBit(Words<W>),
    /// How many bits of `mask` stand for lower lanes than this one. The mask is for one side of a wave of 64.
    CountBelow { mask: W, side: Side },
    /// What `value` is in another lane. With none named, in the first that runs.
    Read { value: W, lane: Option<W> },
}

/// The state before an instruction.
pub trait Wave {
    type Word: Word;

    /// A word of an operand that is no constant: a register, or a source such as `src_shared_base`.
    fn register(&self, operand: &Operand, index: u8) -> Self::Word;

    /// A word of an operand that is a constant, whose bits are these.
    fn constant(&self, _operand: &Operand, _index: u8, bits: u32) -> Self::Word {
        Word::constant(bits)
    }

    fn ask(&self, query: LaneQuery<Self::Word>) -> Self::Word;
}

/// What an operation writes, in a lane that runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome<W> {
    /// For the destination, unless that is a lane mask.
    pub result: Option<Words<W>>,
    /// 1 or 0: SCC for a scalar operation, and this lane's bit of the mask for a vector one.
    pub flag: Option<W>,
    /// For a scalar operation that writes EXEC beside its destination.
    pub exec: Option<Words<W>>,
}

impl Word for u32 {
    #[inline]
    fn constant(bits: u32) -> u32 {
        bits
    }

    #[inline]
    fn apply(self, operator: Operator, other: u32) -> u32 {
        let (a, b) = (self, other);
        let signed_24 = |word: u32| word.transform(Transform::SignExtend(24));
        match operator {
            Operator::Add => a.wrapping_add(b),
            Operator::Subtract => a.wrapping_sub(b),
            Operator::Multiply => a.wrapping_mul(b),
            Operator::Multiply24 => (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff),
            Operator::MultiplySigned24 => signed_24(a).wrapping_mul(signed_24(b)),
            Operator::MultiplyHigh => ((u64::from(a) * u64::from(b)) >> 32) as u32,
            Operator::MultiplyHighSigned => ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32,
            Operator::And => a & b,
            Operator::AndNot => a & !b,
            Operator::Or => a | b,
            Operator::Xor => a ^ b,
            Operator::ShiftLeft => a.wrapping_shl(b),
            Operator::ShiftRight => a.wrapping_shr(b),
            Operator::ShiftRightSigned => (a as i32).wrapping_shr(b) as u32,
            Operator::Equal => (a == b).into(),
            Operator::Less => (a < b).into(),
            Operator::LessSigned => ((a as i32) < b as i32).into(),
            Operator::Carry => a.checked_add(b).is_none().into(),
            Operator::AddOverflow => (a as i32).checked_add(b as i32).is_none().into(),
            Operator::SubtractOverflow => (a as i32).checked_sub(b as i32).is_none().into(),
        }
    }

    #[inline]
    fn transform(self, transform: Transform) -> u32 {
        match transform {
            Transform::Not => !self,
            Transform::ReverseBits => self.reverse_bits(),
            Transform::CountOnes => self.count_ones(),
            Transform::LeadingZeros => self.leading_zeros(),
            Transform::TrailingZeros => self.trailing_zeros(),
            Transform::SignExtend(bits) => ((self as i32) << (32 - bits) >> (32 - bits)) as u32,
        }
    }

    #[inline]
    fn select(self, if_set: u32, if_zero: u32) -> u32 {
        if self != 0 { if_set } else { if_zero }
    }
}
