//! What each family of operations computes.

use crate::arithmetic::{abs, compare, overflow, product, wide_multiply_add};
use crate::bits::{self, bit_table, blend, extract_field, extract_scalar_field, found, low_ones, one_bit, unlike_sign};
use crate::domain::{LaneQuery, Operator, Outcome, Transform, Wave, Word};
use crate::double::Double;
use crate::inputs::Inputs;
use crate::integer::{Integer, Single};
use gcn_isa::{DataType, Family, Flags, Instruction, Name, Operand, Portion, Signs};

/// What one operation writes: see [`Instruction::operations`] for a dual instruction.
///
/// `None` for an operation that is not covered, and for one with DPP, SDWA or a modifier that changes its result.
pub fn evaluate<S: Wave>(operation: &Instruction, wave: &S) -> Option<Outcome<S::Word>> {
    let inputs = inputs(operation, wave)?;
    let is_plain = |operand: &Operand| operand.signs == Signs::default() && operand.portion != Portion::HighHalf;
    if operation.modifiers().any(|(name, _)| name != Name::Bitop3) || !inputs.operands().all(is_plain) {
        return None;
    }
    outcome(&inputs)
}

/// For a wave that has applied the modifiers to the sources, and has extended those of 16 bits or taken one element of
/// packed ones. The caller does the reverse with the result.
pub fn evaluate_on_prepared<S: Wave>(operation: &Instruction, wave: &S) -> Option<Outcome<S::Word>> {
    outcome(&Inputs::new(operation, wave, operation.op().source_type()?))
}

/// Whether [`evaluate`] covers the operations of this form, when they have no modifiers.
pub fn has_semantics(operation: &Instruction) -> bool {
    inputs(operation, &Blank).and_then(|inputs| outcome(&inputs)).is_some()
}

fn inputs<'i, S: Wave>(operation: &'i Instruction, wave: &'i S) -> Option<Inputs<'i, S>> {
    let op = operation.op();
    let source_type = op.source_type()?;
    let is_whole = matches!(op.result_type()?, DataType::B32 | DataType::U32 | DataType::I32) || is_wide(operation);
    if !is_whole || source_type.is_float() || op.has(Flags::PACKED | Flags::INDEXED) {
        return None;
    }
    if operation.is_dpp() || operation.is_sdwa() {
        return None;
    }
    Some(Inputs::new(operation, wave, source_type))
}

fn is_wide(operation: &Instruction) -> bool {
    matches!(operation.op().result_type(), Some(DataType::B64 | DataType::U64 | DataType::I64))
}

fn outcome<S: Wave>(inputs: &Inputs<S>) -> Option<Outcome<S::Word>> {
    let family = inputs.instruction.op().family();
    if inputs.source_bits() == 64 {
        return at_width::<S, Double<_>>(family, inputs);
    }
    if family == Family::MultiplyAdd && is_wide(inputs.instruction) {
        let (sum, carry) = wide_multiply_add(inputs);
        return Some(Outcome { result: Some(sum.words()), flag: inputs.writes_flag().then_some(carry.0), exec: None });
    }
    match word_result(family, inputs) {
        Some(result) => Some(with_flag(family, inputs, result)),
        None => at_width::<S, Single<_>>(family, inputs),
    }
}

/// For the operations that exist in both widths. `I` is that of the sources.
fn at_width<S: Wave, I: Integer<S::Word>>(family: Family, inputs: &Inputs<S>) -> Option<Outcome<S::Word>> {
    if let Some(result) = same_width_result::<S, I>(family, inputs) {
        return Some(with_flag(family, inputs, result));
    }
    if let Some(count) = count::<S, I>(family, inputs) {
        return Some(with_flag(family, inputs, count));
    }
    let source = |position| inputs.source::<I>(position);
    let is_clear = || (source(0) >> inputs.single(1) & I::constant(1)).is_zero();
    let test = |flag: Single<S::Word>| Outcome { result: None, flag: Some(flag.0), exec: None };
    let to_exec = |result: I, exec: I| Outcome {
        result: Some(result.words()),
        flag: Some(is_nonzero(exec).0),
        exec: Some(exec.words()),
    };
    Some(match family {
        Family::Compare(relation) => test(compare(relation, source(0), source(1), inputs.sign())?),
        Family::TestClear => test(is_clear()),
        Family::TestSet => test(is_clear().is_zero()),
        Family::SaveExec(logic) => {
            let before = inputs.exec()?;
            to_exec(before, bits::logic(logic, source(0), before))
        }
        Family::WriteExec(logic) => {
            let after = bits::logic(logic, source(0), inputs.exec()?);
            to_exec(after, after)
        }
        _ => return None,
    })
}

fn same_width_result<S: Wave, I: Integer<S::Word>>(family: Family, inputs: &Inputs<S>) -> Option<I> {
    let [a, b, c] = [0, 1, 2].map(|position| move || inputs.source::<I>(position));
    let sign = inputs.sign();
    let fold = |combine: &dyn Fn(I, I) -> I| {
        let two = combine(a(), b());
        if inputs.has(2) { combine(two, c()) } else { two }
    };
    Some(match family {
        Family::Move => a(),
        // The first source is the old destination here, and in `ClearBit` and `SetBit`.
        Family::MoveIf => I::choose(inputs.flag()?, b(), a()),
        Family::Select if inputs.is_scalar() => I::choose(inputs.flag()?, a(), b()),
        Family::Select => I::choose(inputs.flag()?, b(), a()),

        Family::Not => !a(),
        Family::Logic(logic) => fold(&|a, b| bits::logic(logic, a, b)),
        Family::ShiftLeft => a() << inputs.single(1),
        Family::ShiftRight => a().shift_right(inputs.single(1), sign),
        Family::ExtractField if inputs.is_scalar() => extract_scalar_field(a(), inputs.single(1), sign),
        Family::ExtractField => extract_field(a(), inputs.single(1), low_ones(inputs.single(2)), sign),
        Family::FieldMask => low_ones::<_, I>(inputs.single(0)) << inputs.single(1),
        Family::ClearBit => a().and_not(one_bit(inputs.single(1))),
        Family::SetBit => a() | one_bit(inputs.single(1)),
        Family::ReverseBits => a().reverse_bits(),

        Family::Add => fold(&|a, b| a + b),
        Family::Subtract => a() - b(),
        Family::Multiply => a() * b(),
        Family::ShiftAdd if I::BITS == 64 => (a() << (inputs.single(1) & Single::constant(7))) + c(),
        Family::ShiftAdd => (a() << inputs.single(1)) + c(),
        Family::Min => fold(&|a, b| a.min(b, sign)),
        Family::Max => fold(&|a, b| a.max(b, sign)),
        _ => return None,
    })
}

/// For the operations that count the bits of a source.
fn count<S: Wave, I: Integer<S::Word>>(family: Family, inputs: &Inputs<S>) -> Option<Single<S::Word>> {
    let value = || inputs.source::<I>(0);
    Some(match family {
        Family::CountOnes => value().count_ones() + inputs.single(1),
        Family::CountZeros => (!value()).count_ones(),
        Family::FirstOne => found(value(), I::trailing_zeros),
        Family::FirstZero => found(!value(), I::trailing_zeros),
        Family::LeadingZeros => found(value(), I::leading_zeros),
        Family::LeadingSigns => found(unlike_sign(value()), I::leading_zeros),
        _ => return None,
    })
}

/// For the operations that exist only on words.
fn word_result<S: Wave>(family: Family, inputs: &Inputs<S>) -> Option<Single<S::Word>> {
    let [a, b, c] = [0, 1, 2].map(|position| move || inputs.single(position));
    let sign = inputs.sign();
    Some(match family {
        Family::Extend => inputs.narrow(0),
        Family::Pack(side_of_a, side_of_b) => bits::pack(a(), side_of_a, b(), side_of_b),
        Family::BitTable => bit_table(inputs.instruction.field(Name::Bitop3)? as u8, &[a(), b(), c()]),
        Family::AndOr => (a() & b()) | c(),
        Family::ShiftOr => (a() << b()) | c(),
        Family::InsertField => blend(a(), b(), c()),
        Family::AlignBits => (Double { high: a(), low: b() } >> (c() & Single::constant(31))).low,

        Family::AddCarry => a() + b() + inputs.flag()?,
        Family::SubtractBorrow => a() - b() - inputs.flag()?,
        Family::Multiply => product(inputs),
        Family::MultiplyAdd => product(inputs) + c(),
        Family::MultiplyHigh => inputs.narrow(0).multiply_high(inputs.narrow(1), sign),
        Family::AddShift => (a() + b()) << c(),
        Family::ScaledAdd(count) => (a() << Single::constant(count.into())) + b(),
        Family::XorAdd => (a() ^ b()) + c(),
        Family::Abs => abs(a()),
        Family::AbsDifference => abs(a() - b()),
        Family::Median => a().min(b(), sign).max(a().max(b(), sign).min(c(), sign), sign),
        Family::MinMax => a().min(b(), sign).max(c(), sign),
        Family::MaxMin => a().max(b(), sign).min(c(), sign),

        Family::CountLanes(side) => inputs.ask(LaneQuery::CountBelow { mask: a().0, side }) + b(),
        Family::ReadFirstLane => inputs.ask(LaneQuery::Read { value: a().0, lane: None }),
        Family::ReadLane => inputs.ask(LaneQuery::Read { value: a().0, lane: Some(b().0) }),
        _ => return None,
    })
}

fn with_flag<S: Wave, I: Integer<S::Word>>(family: Family, inputs: &Inputs<S>, result: I) -> Outcome<S::Word> {
    let flag = match family {
        _ if !inputs.writes_flag() => None,
        Family::Add | Family::AddCarry | Family::ScaledAdd(_) | Family::Subtract | Family::SubtractBorrow => {
            overflow(family, inputs)
        }
        Family::Min => Some(inputs.single(0).is_less(inputs.single(1), inputs.sign())),
        // AMD's manuals disagree on SCC for equal sources, so nothing is said of it.
        Family::Max => None,
        _ => Some(is_nonzero(result)),
    };
    Outcome { result: Some(result.words()), flag: flag.map(|flag| flag.0), exec: None }
}

fn is_nonzero<W: Word, I: Integer<W>>(value: I) -> Single<W> {
    value.is_zero().is_zero()
}

/// The domain that knows nothing, and a wave in it.
#[derive(Clone, Copy)]
struct Blank;

impl Word for Blank {
    fn constant(_: u32) -> Blank {
        Blank
    }

    fn apply(self, _: Operator, _: Blank) -> Blank {
        Blank
    }

    fn transform(self, _: Transform) -> Blank {
        Blank
    }

    fn select(self, _: Blank, _: Blank) -> Blank {
        Blank
    }
}

impl Wave for Blank {
    type Word = Blank;

    fn register(&self, _: &Operand, _: u8) -> Blank {
        Blank
    }

    fn ask(&self, _: LaneQuery<Blank>) -> Blank {
        Blank
    }
}
