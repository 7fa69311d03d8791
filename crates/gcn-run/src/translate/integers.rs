//! The operations on integers. `gcn-semantics` has those that the analyses follow; here are the rest, and `clamp`.

use super::graph::{Pair, Value, ZERO, narrow, pair, wide};
use super::results::{Computed, write_flag, write_scalars};
use super::sources::Sources;
use crate::compute::primitive::{Narrow, Wide};
use crate::machine::wave::EXEC;
use gcn_isa::{DataType, Family, Feature, Generation, Name, Op, Side, Unit};
use gcn_semantics::{Operator, Word, evaluate_on_prepared};

/// It writes the flags itself.
pub fn compute<'g>(sources: Sources<'_, 'g>) -> Option<Computed<'g>> {
    let site = sources.site;
    if let Some(computed) = beyond_the_analyses(sources) {
        return Some(computed);
    }
    let outcome = evaluate_on_prepared(site.operands.instruction, &sources)?;
    if let Some(flag) = outcome.flag.or_else(|| chose_first_as_max(sources)) {
        write_flag(site, flag);
    }
    if let Some(exec) = outcome.exec {
        write_scalars(site, EXEC, &exec.iter().collect::<Vec<_>>());
    }
    let Some(result) = outcome.result else { return Some(Computed::Nothing) };
    let ty = site.op.result_type()?;
    let mut words = [result.low, result.high.unwrap_or(ZERO)];
    if site.clamps() {
        words = clamped(sources, ty, words, outcome.flag);
    }
    Some(Computed::of(ty.bits(), words))
}

/// The sources, each extended to 32 bits if it has 16.
fn integers<'g>(sources: Sources<'_, 'g>) -> Vec<Value<'g>> {
    let located = sources.names().into_iter().filter_map(|name| sources.site.find(name));
    located.map(|located| sources.integer(&located.operand, 0)).collect()
}

/// SCC of a scalar maximum. For equal sources, each processor's own manual is followed.
fn chose_first_as_max<'g>(sources: Sources<'_, 'g>) -> Option<Value<'g>> {
    let operands = &sources.site.operands;
    if sources.site.op.family() != Family::Max || operands.instruction.unit() != Unit::Salu {
        return None;
    }
    let less = if sources.site.op.result_type()?.is_signed_integer() { Operator::LessSigned } else { Operator::Less };
    let (a, b) = (sources.word(Name::Src0), sources.word(Name::Src1));
    let first_wins_ties = operands.generation() >= Generation::Gfx12 || operands.processor().has(Feature::Cdna3);
    Some(if first_wins_ties { a.apply(less, b).equals(0) } else { b.apply(less, a) })
}

/// A word as 64 bits.
pub fn widen<'g>(word: Value<'g>, is_signed: bool) -> Pair<'g> {
    [word, if is_signed { word.apply(Operator::ShiftRightSigned, 31.into()) } else { ZERO }]
}

/// With `clamp`, a sum or a product stays within its type. Other operations ignore it.
fn clamped<'g>(sources: Sources<'_, 'g>, ty: DataType, result: Pair<'g>, carry: Option<Value<'g>>) -> Pair<'g> {
    let op = sources.site.op;
    let is_signed = ty.is_signed_integer();
    let source_bits = op.source_type().map_or(32, DataType::bits);
    let numbers = integers(sources);
    let factor = |index: usize| match source_bits {
        64 => sources.all()[index],
        _ => widen(numbers[index].extend(source_bits, is_signed), is_signed),
    };
    let addend = || if ty.bits() == 64 { sources.get(Name::Src2) } else { widen(numbers[2], is_signed) };
    let saturated = |a, b, c| wide(Wide::SaturatedMultiplyAdd(ty), &[a, b, c]);
    let all_ones = Value::from(u32::MAX);
    match (op.family(), carry) {
        (Family::AddCarry, Some(carry)) => [carry.select(all_ones, result[0]), ZERO],
        (Family::SubtractBorrow, Some(borrow)) => [borrow.select(ZERO, result[0]), ZERO],
        (Family::Add, _) if numbers.len() == 3 => result,
        (Family::Add, _) if ty == DataType::U32 => [result[0].is_below(numbers[0]).select(all_ones, result[0]), ZERO],
        (Family::Subtract, _) if ty == DataType::U32 => [numbers[0].is_below(numbers[1]).select(ZERO, result[0]), ZERO],
        (Family::Add, _) => saturated(factor(1), pair(1), factor(0)),
        (Family::Subtract, _) => saturated(factor(1), pair(u64::MAX), factor(0)),
        (Family::Multiply, _) if source_bits == 24 => saturated(factor(0), factor(1), pair(0)),
        (Family::MultiplyAdd, _) => saturated(factor(0), factor(1), addend()),
        // gfx1250 makes a rectifier of it.
        (Family::Min | Family::Max, _) if matches!(op, Op::VPkMin3I16 | Op::VPkMax3I16) => [rectified(result[0]), ZERO],
        _ => result,
    }
}

fn rectified(number: Value) -> Value {
    number.is_less(0).select(ZERO, number)
}

fn beyond_the_analyses<'g>(sources: Sources<'_, 'g>) -> Option<Computed<'g>> {
    let site = sources.site;
    let ty = site.op.result_type()?;
    let word = |name| sources.word(name);
    let (a, b, c) = (|| word(Name::Src0), || word(Name::Src1), || word(Name::Src2));
    let setting_scc = |words: Pair<'g>| {
        let high = if ty.bits() == 64 { words[1] } else { ZERO };
        write_flag(site, (words[0] | high).equals(0).equals(0));
        Computed::of(ty.bits(), words)
    };
    Some(match site.op.family() {
        Family::Move if site.op == Op::VPkMovB32 => {
            let name = if sources.element == Some(Side::Low) { Name::Src0 } else { Name::Src1 };
            Computed::word(Sources { element: Some(Side::Low), ..sources }.word(name))
        }
        Family::PermuteBytes if site.op == Op::VPermB32 => {
            Computed::word(narrow(Narrow::PermuteBytes, &[a(), b(), c()]))
        }
        Family::AlignBytes => Computed::word(funnel([b(), a()], (c() & 3) << 3)),
        Family::Average => {
            let byte = |value: Value<'g>, index| value.element(index, 8, false);
            let mean = |index| (byte(a(), index) + byte(b(), index) + (byte(c(), index) & 1)) >> 1 << (8 * index);
            Computed::word(mean(0) | mean(1) | mean(2) | mean(3))
        }
        Family::SumDifferences => sums_of_differences(sources)?,
        Family::AddMin | Family::AddMax => Computed::of(ty.bits(), [add_then_order(sources, ty), ZERO]),
        Family::WholeQuads => setting_scc(sources.get(Name::Src0).map(|word| nonzero_quads(word) * 15)),
        Family::QuadMask => {
            let [low, high] = sources
                .get(Name::Src0)
                .map(|word| (0..8).fold(ZERO, |mask, quad| mask | (nonzero_quads(word) >> (3 * quad) & 1 << quad)));
            setting_scc([if ty.bits() == 64 { low | high << 8 } else { low }, ZERO])
        }
        Family::ReplicateBits => Computed::of(64, [0, 1].map(|half| spread(a().element(half, 16, false)) * 3)),
        _ => return None,
    })
}

/// The low word of a pair after a shift to the right by less than 32.
fn funnel<'g>(words: Pair<'g>, count: Value<'g>) -> Value<'g> {
    words[0] >> count | words[1] << 1 << !count
}

/// The lowest bit of each group of four says whether any is set.
fn nonzero_quads(word: Value) -> Value {
    let pairs = word | word >> 1;
    (pairs | pairs >> 2) & 0x1111_1111
}

/// Moves each of 16 bits to twice its position.
fn spread(mut bits: Value) -> Value {
    for (shift, mask) in [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)] {
        bits = (bits | bits << shift) & mask;
    }
    bits
}

/// The sum always saturates, and `clamp` makes a negative result 0.
fn add_then_order<'g>(sources: Sources<'_, 'g>, ty: DataType) -> Value<'g> {
    let is_signed = ty.is_signed_integer();
    let numbers = integers(sources);
    let terms = [widen(numbers[0], is_signed), pair(1), widen(numbers[1], is_signed)];
    let sum = wide(Wide::SaturatedMultiplyAdd(ty), &terms)[0];
    let is_less = if is_signed { sum.is_less(numbers[2]) } else { sum.is_below(numbers[2]) };
    let chosen = match sources.site.op.family() {
        Family::AddMin => is_less.select(sum, numbers[2]),
        _ => is_less.select(numbers[2], sum),
    };
    if is_signed && sources.site.clamps() { rectified(chosen) } else { chosen }
}

fn sums_of_differences<'g>(sources: Sources<'_, 'g>) -> Option<Computed<'g>> {
    let site = sources.site;
    let bits = site.op.source_type()?.bits();
    let is_masked = matches!(site.op, Op::VMsadU8 | Op::VMqsadPkU16U8 | Op::VMqsadU32U8);
    let window = sources.get(Name::Src0);
    let reference = sources.word(Name::Src1);
    // `start` is the byte of the first source that is compared with the first of the reference.
    let sum_from = |start: u32| {
        let samples = if start == 0 { window[0] } else { funnel(window, (8 * start).into()) };
        (0..u32::from(32 / bits)).fold(ZERO, |sum, index| {
            let [a, b] = [samples, reference].map(|word| word.element(index, bits, false));
            let difference = a.is_below(b).select(b - a, a - b);
            sum + if is_masked { b.select(difference, ZERO) } else { difference }
        })
    };
    let add = |sum: Value<'g>, addend: Value<'g>| match site.clamps() {
        true => sum.apply(Operator::Carry, addend).select(u32::MAX.into(), sum + addend),
        false => sum + addend,
    };
    let addends = site.words(Name::Src2);
    let half = |start: u32| {
        let total = sum_from(start) + addends[start as usize / 2].element(start % 2, 16, false);
        Computed::Half(if site.clamps() { total.at_most(0xffff) } else { total })
    };
    Some(match site.op {
        Op::VSadHiU8 => Computed::word(add(sum_from(0) << 16, addends[0])),
        Op::VMqsadU32U8 => Computed::Words((0..4).map(|start| add(sum_from(start), addends[start as usize])).collect()),
        Op::VQsadPkU16U8 | Op::VMqsadPkU16U8 => {
            Computed::packed(Computed::packed(half(0), half(1)), Computed::packed(half(2), half(3)))
        }
        _ => Computed::word(add(sum_from(0), addends[0])),
    })
}
