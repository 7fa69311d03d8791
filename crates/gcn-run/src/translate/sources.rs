//! An operation's sources after their modifiers: DPP, then the choice of a part, then the signs.

use super::graph::{Operation, Pair, Value, ZERO, pair};
use super::site::{Located, Site};
use crate::compute::format::{widen_bf16, widen_f16};
use crate::machine::wave::Row;
use gcn_isa::{DataType, Family, Flags, Generation, Name, Op, Operand, OperandType, OperandValue, Portion, Side};
use gcn_semantics::{LaneQuery, Transform, Wave, Word};

const SOURCE_NAMES: [Name; 3] = [Name::Src0, Name::Src1, Name::Src2];

/// SDWA's choices of a part: four bytes, two halves, and the whole.
pub const FIRST_HALF: u32 = 4;
pub const WHOLE: u32 = 6;

#[derive(Clone, Copy)]
pub struct Sources<'s, 'g> {
    pub site: &'s Site<'g>,
    /// For a packed operation, the element of the result that they are for.
    pub element: Option<Side>,
}

impl<'g> Sources<'_, 'g> {
    /// In the order in which the operation takes them: a lane mask is none, and a tied destination is the last.
    pub fn names(&self) -> Vec<Name> {
        let instruction = self.site.operands.instruction;
        let mut names: Vec<_> = instruction.sources().map(|source| source.name).collect();
        names.retain(|&name| name != Name::Carry);
        if matches!(names.first(), Some(Name::Vdst | Name::Sdst)) {
            let destination = names.remove(0);
            names.extend(self.site.op.has(Flags::TIED).then_some(destination));
        }
        if self.site.op.has(Flags::REVERSED) {
            names.swap(0, 1);
        }
        names
    }

    pub fn all(&self) -> Vec<Pair<'g>> {
        self.names().into_iter().map(|name| self.get(name)).collect()
    }

    pub fn word(&self, name: Name) -> Value<'g> {
        self.get(name)[0]
    }

    /// A number of 16 bits is in the low half of its word, and what is above it means nothing.
    pub fn get(&self, name: Name) -> Pair<'g> {
        let Some(located) = self.site.find(name) else { return [ZERO; 2] };
        let words = self.constant_words(located).unwrap_or(located.words).map(|word| self.site.moved(name, word));
        match self.element {
            Some(side) => self.packed_element(name, words, side),
            None => self.with_signs(&located.operand, [self.part(located, words[0]), words[1]]),
        }
    }

    /// A whole word of an operand that has a 16-bit type in the table, before its signs.
    pub fn as_f32(&self, located: &Located<'g>, ty: DataType) -> Value<'g> {
        let word = match located.operand.value {
            OperandValue::Literal(literal) => (literal as u32).into(),
            OperandValue::Immediate(number @ ..=64) => (number as u32).into(),
            OperandValue::Immediate(bits) => inline_as_f32(bits as u32, ty).into(),
            _ => located.words[0],
        };
        self.site.moved(located.operand.name, word)
    }

    /// A constant's bits where they are more than its operand's type takes, since `op_sel` can reach them.
    fn constant_words(&self, located: &Located<'g>) -> Option<[Value<'g>; 4]> {
        let Operand { value, ty, .. } = located.operand;
        let bits = located.operand.constant?;
        let op = self.site.op;
        let generation = self.site.operands.generation();
        let is_inline = matches!(value, OperandValue::Immediate(_));
        let is_inline_float = matches!(value, OperandValue::Immediate(number) if number > 64);
        let is_bf16 = matches!(ty, OperandType::Bf16 | OperandType::Bf16x2);
        let is_pair_in_dot = op.family() == Family::Dot(2) && matches!(ty, OperandType::F16x2 | OperandType::Bf16x2);
        let fills_both_halves = is_pair_in_dot && generation >= Generation::Gfx11 && op != Op::VDot2F32F16;
        let words = match value {
            OperandValue::Literal(literal) if ty.bits() == 16 => pair(literal),
            _ if is_inline && fills_both_halves => pair((bits & 0xffff) * 0x1_0001),
            // There it is the `f32` constant, whose high half `op_sel` must choose.
            _ if is_inline_float && is_bf16 && generation >= Generation::Gfx12_5 => pair(bits << 16),
            _ if op.has(Flags::PACKED) && op.source_type().is_some_and(|ty| ty.bits() == 32) => {
                pair(if is_inline_float { bits } else { bits as i32 as u64 })
            }
            _ => return None,
        };
        Some([words[0], words[1], words[0], words[1]])
    }

    fn part(&self, located: &Located<'g>, word: Value<'g>) -> Value<'g> {
        let Operand { name, signs, .. } = located.operand;
        let selector = match name {
            Name::Src0 => self.site.operands.instruction.field(Name::Src0Sel),
            Name::Src1 => self.site.operands.instruction.field(Name::Src1Sel),
            _ => None,
        };
        match selector.map(|selector| selector as u32) {
            Some(byte @ ..FIRST_HALF) => word.element(byte, 8, signs.sext),
            Some(half @ ..WHOLE) => word.element(half - FIRST_HALF, 16, signs.sext),
            _ if located.operand.ty.bits() == 16 && takes_high_half(self.site, &located.operand) => word >> 16,
            _ => word,
        }
    }

    fn with_signs(&self, operand: &Operand, mut words: Pair<'g>) -> Pair<'g> {
        let (word, sign) = match operand.ty {
            OperandType::F16x2 | OperandType::Bf16x2 | OperandType::F16Pair => (0, 0x8000_8000),
            ty => (ty.bits() as usize / 64, 1 << ((ty.bits() - 1) % 32)),
        };
        // CDNA 4 gives this one's `abs` the meaning of `neg_hi`.
        if self.site.op == Op::VDot2cF32Bf16 && !self.site.operands.instruction.is_dual() {
            words[0] = words[0] ^ (u32::from(operand.signs.neg) << 15 | u32::from(operand.signs.abs) << 31);
            return words;
        }
        if operand.signs.abs {
            words[word] = words[word] & !sign;
        }
        if operand.signs.neg {
            words[word] = words[word] ^ sign;
        }
        words
    }

    /// The bit of a list such as `neg_lo` that is for this source.
    pub fn list_bit(&self, list: Name, source: Name) -> Option<bool> {
        let position = SOURCE_NAMES.iter().position(|&name| name == source)?;
        Some(self.site.operands.instruction.field(list)? >> position & 1 != 0)
    }

    fn packed_element(&self, name: Name, words: [Value<'g>; 4], side: Side) -> Pair<'g> {
        let (select, negate) =
            if side == Side::Low { (Name::OpSel, Name::NegLo) } else { (Name::OpSelHi, Name::NegHi) };
        let index = usize::from(self.list_bit(select, name).unwrap_or(side == Side::High));
        let is_signed_choice = matches!(self.site.op.family(), Family::Dot(_)) && !self.is_float();
        let sign = u32::from(self.list_bit(negate, name) == Some(true) && !is_signed_choice);
        let is_count = self.site.op.family() == Family::ShiftAdd && name == Name::Src1;
        let Some(located) = self.site.find(name) else { return [ZERO; 2] };
        match self.source_bits() {
            16 => {
                let half = self.with_signs(&located.operand, [words[0], ZERO])[0] >> (16 * index as u32);
                [half ^ sign << 15, ZERO]
            }
            64 if !is_count => [words[2 * index], words[2 * index + 1] ^ sign << 31],
            // gfx1250 reads one word of a scalar, for both elements.
            _ if self.site.operands.generation() >= Generation::Gfx12_5
                && self.site.graph.is_uniform(words[0].term) =>
            {
                [words[0] ^ sign << 31, ZERO]
            }
            _ => [words[index] ^ sign << 31, ZERO],
        }
    }

    fn source_bits(&self) -> u16 {
        self.site.op.source_type().map_or(32, DataType::bits)
    }

    fn is_float(&self) -> bool {
        self.site.op.source_type().is_some_and(DataType::is_float)
    }

    /// A word of an integer source, extended if it has 16 bits.
    pub fn integer(&self, operand: &Operand, index: u8) -> Value<'g> {
        if operand.implicit || operand.name == Name::Carry {
            return self.site.words(operand.name)[usize::from(index)];
        }
        let op = self.site.op;
        let word = self.get(operand.name)[usize::from(index)];
        let is_half = operand.ty.bits() == 16 || self.element.is_some();
        if !is_half || self.source_bits() != 16 {
            return word;
        }
        match op.family() {
            Family::ShiftLeft | Family::ShiftRight if operand.name == Name::Src0 => word & 15,
            _ => word.extend(16, op.source_type().is_some_and(DataType::is_signed_integer)),
        }
    }
}

/// The `f32` form of the inline float that has these 16 bits. Only 1/(2π) has more digits there.
fn inline_as_f32(bits: u32, ty: DataType) -> u32 {
    let value = if ty == DataType::Bf16 { widen_bf16(bits) } else { widen_f16(bits) };
    if value.abs() < 0.5 { (0.5 * std::f32::consts::FRAC_1_PI).to_bits() } else { value.to_bits() }
}

/// Whether `v0.h` or `op_sel` chooses the high half of a 16-bit source or destination.
pub fn takes_high_half(site: &Site, operand: &Operand) -> bool {
    let sources = SOURCE_NAMES.iter().filter(|&&name| site.find(name).is_some()).count();
    let position = SOURCE_NAMES.iter().position(|&name| name == operand.name).unwrap_or(sources);
    let op_sel = site.modifier(Name::OpSel);
    let is_selected = match site.op.family() {
        // Its list starts at the addend.
        Family::Dot(_) => op_sel << 2 >> position & 1 != 0,
        _ if site.op.has(Flags::MIXED) => site.modifier(Name::OpSelHi) >> position & op_sel >> position & 1 != 0,
        _ => op_sel >> position & 1 != 0,
    };
    is_selected || operand.portion == Portion::HighHalf
}

impl<'g> Wave for Sources<'_, 'g> {
    type Word = Value<'g>;

    fn register(&self, operand: &Operand, index: u8) -> Value<'g> {
        self.integer(operand, index)
    }

    fn constant(&self, operand: &Operand, index: u8, _: u32) -> Value<'g> {
        self.integer(operand, index)
    }

    fn ask(&self, query: LaneQuery<Value<'g>>) -> Value<'g> {
        let graph = self.site.graph;
        match query {
            LaneQuery::OwnBit(mask) => self.site.own_bit([mask.low, mask.high.unwrap_or(ZERO)]),
            LaneQuery::CountBelow { mask, side } => {
                let first = if side == Side::Low { 0 } else { 32 };
                let below = std::array::from_fn(|lane| (((1u64 << lane) - 1) >> first) as u32);
                (mask & graph.table(Row(below))).transform(Transform::CountOnes)
            }
            LaneQuery::Read { value, lane } => {
                let lane = lane.unwrap_or_else(|| graph.node(Operation::FirstLane, &[])[0]);
                graph.node(Operation::ReadLane, &[value, lane])[0]
            }
        }
    }
}
