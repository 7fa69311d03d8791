//! What the integer instructions compute, for those that addresses and branches mostly come of.

use super::places::{Places, Use};
use super::value::{Operator, Origin, Value};
use gcn_isa::{Instruction, Name, OperandValue};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Relation {
    Equal,
    Less,
    Greater,
    LessSigned,
    GreaterSigned,
    BitSet,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Operation {
    #[default]
    Other,
    Move,
    /// One lane's value, for all lanes.
    Broadcast,
    /// The first source if SCC is set, and else the second.
    Select,
    Binary(Operator),
    Reversed(Operator),
    /// `(first ∘ second) ∘ third`.
    Ternary(Operator, Operator),
    /// `(first << count) + second`.
    ScaledAdd(u8),
    BitField,
    /// The second source plus a number of lanes.
    CountLanes {
        is_low: bool,
    },
    /// The result is the old EXEC.
    SaveExec,
    /// SCC is set if the relation is as the flag says.
    Compare(Relation, bool),
}

impl Operation {
    pub fn of(instruction: &Instruction) -> Operation {
        use {Operation::*, Operator::*};
        let mnemonic = instruction.mnemonic();
        if instruction.is_dpp() || instruction.field(Name::DstSel).is_some() {
            return Other;
        }
        if let Some(test) = mnemonic.strip_prefix("s_cmp_").or(mnemonic.strip_prefix("s_cmpk_")) {
            let (less, greater) = match test.split_once('_') {
                Some((_, "u32")) => (Relation::Less, Relation::Greater),
                Some((_, "i32")) => (Relation::LessSigned, Relation::GreaterSigned),
                _ => return Other,
            };
            let relation = match &test[..2] {
                "lt" | "ge" => less,
                "gt" | "le" => greater,
                _ => Relation::Equal,
            };
            return Compare(relation, matches!(&test[..2], "eq" | "lt" | "gt"));
        }
        match mnemonic {
            "s_mov_b32" | "s_mov_b64" | "s_movk_i32" | "v_mov_b32" => Move,
            "v_readfirstlane_b32" | "v_readlane_b32" => Broadcast,
            "s_cselect_b32" | "s_cselect_b64" => Select,
            "s_bitcmp0_b32" | "s_bitcmp1_b32" => Compare(Relation::BitSet, mnemonic.contains('1')),
            "s_add_u32" | "s_add_i32" | "s_add_co_u32" | "s_add_co_i32" | "s_addk_i32" | "s_addk_co_i32"
            | "s_add_nc_u64" | "v_add_u32" | "v_add_i32" | "v_add_co_u32" | "v_add_nc_u32" => Binary(Add),
            "s_sub_u32" | "s_sub_i32" | "s_sub_co_u32" | "s_sub_co_i32" | "v_sub_u32" | "v_sub_i32"
            | "v_sub_co_u32" | "v_sub_nc_u32" => Binary(Subtract),
            "v_subrev_u32" | "v_subrev_i32" | "v_subrev_co_u32" | "v_subrev_nc_u32" => Reversed(Subtract),
            "s_mul_i32" | "s_mulk_i32" | "v_mul_lo_u32" => Binary(Multiply),
            "v_mul_u32_u24" => Binary(Multiply24),
            "v_mul_i32_i24" => Ternary(Multiply24, Multiply24),
            "s_and_b32" | "s_and_b64" | "v_and_b32" => Binary(And),
            "s_andn2_b32" | "s_andn2_b64" | "s_and_not1_b32" | "s_and_not1_b64" => Binary(AndNot),
            "s_or_b32" | "s_or_b64" | "v_or_b32" => Binary(Or),
            "s_xor_b32" | "s_xor_b64" | "v_xor_b32" => Binary(Xor),
            "s_lshl_b32" | "v_lshl_b32" => Binary(ShiftLeft),
            "s_lshr_b32" | "v_lshr_b32" => Binary(ShiftRight),
            "v_lshlrev_b32" => Reversed(ShiftLeft),
            "v_lshrrev_b32" => Reversed(ShiftRight),
            "v_mad_u32_u24" => Ternary(Multiply24, Add),
            "v_mad_u32" => Ternary(Multiply, Add),
            "v_lshl_add_u32" => Ternary(ShiftLeft, Add),
            "v_add_lshl_u32" => Ternary(Add, ShiftLeft),
            "v_add3_u32" => Ternary(Add, Add),
            "v_lshl_or_b32" => Ternary(ShiftLeft, Or),
            "v_and_or_b32" => Ternary(And, Or),
            "v_or3_b32" => Ternary(Or, Or),
            "s_lshl1_add_u32" | "s_lshl2_add_u32" | "s_lshl3_add_u32" | "s_lshl4_add_u32" => {
                ScaledAdd(mnemonic.as_bytes()[6] - b'0')
            }
            "v_bfe_u32" => BitField,
            "v_mbcnt_lo_u32_b32" | "v_mbcnt_hi_u32_b32" => CountLanes { is_low: mnemonic.contains("_lo_") },
            _ if mnemonic.contains("_saveexec_") => SaveExec,
            _ => Other,
        }
    }

    /// Calls `give` with each place of which something is known after the instruction. Its other results are unknown.
    pub fn evaluate(
        self,
        instruction: &Instruction,
        uses: &[Use],
        get: impl Fn(u16) -> Value,
        mut give: impl FnMut(u16, Value),
    ) {
        use Operator::*;
        if self == Operation::Other || instruction.field(Name::Clamp).is_some_and(|clamp| clamp != 0) {
            return;
        }
        let sources = sources(instruction, uses);
        let word = |source: usize, word: u16| sources[source].word(word, &get);
        if let Operation::Compare(relation, wanted) = self {
            let holds = word(0, 0).as_constant().zip(word(1, 0).as_constant()).map(|(a, b)| relation.holds(a, b));
            return holds.into_iter().for_each(|it| give(Places::SCC.start, Value::constant((it == wanted).into())));
        }
        let Some(result) = uses.first().filter(|it| it.writes && !it.implicit).map(|it| it.places) else { return };
        let is_bitwise = matches!(self, Operation::Binary(And | AndNot | Or | Xor));
        let is_by_word = is_bitwise || matches!(self, Operation::Move | Operation::Select | Operation::SaveExec);
        let mut bits = Some(0);
        for index in 0..if is_by_word { result.count() } else { 1 } {
            let [a, b, c] = [0, 1, 2].map(|source| word(source, index));
            let value = match self {
                Operation::Move => a,
                Operation::Broadcast if a.origin == Origin::Constant => a,
                Operation::Broadcast => Value { origin: Origin::Unnamed, offset: 0, ..a },
                Operation::Select => {
                    get(Places::SCC.start).as_constant().map_or(a.or(b), |it| if it != 0 { a } else { b })
                }
                Operation::Binary(operator) => a.apply(operator, b),
                Operation::Reversed(operator) => b.apply(operator, a),
                // With no third source, it is the signed product, which small factors make the unsigned one.
                Operation::Ternary(_, Multiply24) if a.high.max(b.high) >> 23 == 0 => a.apply(Multiply24, b),
                Operation::Ternary(first, second) if second != Multiply24 => a.apply(first, b).apply(second, c),
                Operation::ScaledAdd(count) => a.apply(ShiftLeft, Value::constant(count.into())).plus(b),
                Operation::BitField if let Some(width) = c.as_constant() => {
                    a.apply(ShiftRight, b).apply(And, Value::constant((1 << (width & 31)) - 1))
                }
                Operation::CountLanes { is_low } if a.origin == Origin::Constant => {
                    let high = 31 + u32::from(is_low);
                    Value { high, is_loose: false, ..Value::from(Origin::derived((is_low, a.offset))) }.plus(b)
                }
                Operation::SaveExec => get(Places::EXEC.start + index),
                _ => Value::UNKNOWN,
            };
            bits = bits.zip(value.as_constant()).map(|(bits, word)| bits | word);
            give(result.start + index, value);
        }
        if let Some(bits) = bits.filter(|_| is_bitwise && Places::SCALAR.contains(result)) {
            give(Places::SCC.start, Value::constant((bits != 0).into()));
        }
    }
}

impl Relation {
    fn holds(self, a: u32, b: u32) -> bool {
        match self {
            Relation::Equal => a == b,
            Relation::Less => a < b,
            Relation::Greater => a > b,
            Relation::LessSigned => (a as i32) < b as i32,
            Relation::GreaterSigned => a as i32 > b as i32,
            Relation::BitSet => a.wrapping_shr(b) & 1 != 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Source {
    Registers(u16),
    Inline(i64),
    /// How it extends to 64 bits depends on the instruction.
    Literal(u64),
    Other,
}

impl Source {
    pub fn word(self, index: u16, get: impl Fn(u16) -> Value) -> Value {
        match self {
            Source::Registers(first) => get(first + index),
            Source::Inline(value) => Value::constant((value >> (32 * index.min(1))) as u32),
            Source::Literal(value) if index == 0 => Value::constant(value as u32),
            Source::Literal(_) | Source::Other => Value::UNKNOWN,
        }
    }
}

/// The operands that the text shows it to read.
pub(crate) fn sources(instruction: &Instruction, uses: &[Use]) -> [Source; 3] {
    let read = instruction.operands().take_while(|it| !it.implicit).filter(|it| it.access != gcn_isa::Access::Write);
    let is_modified = |name| instruction.field(name).is_some_and(|bits| bits != 0);
    let mut sources = read.map(|operand| match operand.value {
        _ if is_modified(Name::OpSel) => Source::Other,
        OperandValue::Registers(_) => uses
            .iter()
            .find(|it| it.operand == operand.name)
            .map_or(Source::Other, |it| Source::Registers(it.places.start)),
        OperandValue::Immediate(value) if operand.name == Name::Simm16 => {
            Source::Inline(if instruction.mnemonic().ends_with("_u32") {
                value & 0xffff
            } else {
                (value as i16).into()
            })
        }
        OperandValue::Immediate(value) => Source::Inline(value),
        OperandValue::Literal(value) => Source::Literal(value),
        OperandValue::Other => Source::Other,
    });
    std::array::from_fn(|_| sources.next().unwrap_or(Source::Other))
}
