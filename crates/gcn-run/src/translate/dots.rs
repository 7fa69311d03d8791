//! Dot products, but for those of 8-bit floats.

use super::graph::{Value, ZERO, pair, wide};
use super::integers::widen;
use super::precision::Precision;
use super::results::Computed;
use super::sources::Sources;
use crate::compute::float::FloatOperator;
use crate::compute::mode::Rounding;
use crate::compute::primitive::Wide;
use gcn_isa::{DataType, Feature, Flags, Generation, Name, Op, Side};

pub fn compute<'g>(sources: Sources<'_, 'g>, count: u8) -> Option<Computed<'g>> {
    let op = sources.site.op;
    let addend = if op.has(Flags::TIED) { sources.site.word(Name::Vdst) } else { sources.word(Name::Src2) };
    match op.source_type()? {
        ty @ (DataType::F16 | DataType::Bf16) => float_dot(sources, ty, addend),
        ty if ty.is_float() => None,
        ty => Some(Computed::word(integer_dot(sources, ty, count, addend))),
    }
}

/// A half of a source, as `op_sel` and the signs have it.
fn half<'g>(sources: Sources<'_, 'g>, name: Name, side: Side) -> Value<'g> {
    // Where the result has 16 bits, `op_sel` is for that and for the addend.
    if sources.site.op.result_type().is_some_and(|ty| ty.bits() == 16) {
        return sources.word(name) >> if side == Side::Low { 0 } else { 16 };
    }
    Sources { element: Some(side), ..sources }.word(name)
}

/// The products are exact, and their sum with the addend is rounded as an `f64` and then to the result's type.
fn float_dot<'g>(sources: Sources<'_, 'g>, ty: DataType, addend: Value<'g>) -> Option<Computed<'g>> {
    let site = sources.site;
    let processor = site.operands.processor();
    let result_type = site.op.result_type()?;
    let flushes = site.op == Op::VDot2Bf16Bf16 || (processor.has(Feature::Mai) && !processor.has(Feature::Cdna3));
    let precision = |ty| {
        let precision = Precision::new(site, ty).rounding(Rounding::NearestEven).keeping_denormals();
        if flushes { precision.flushing() } else { precision }
    };
    let (factors, result) = (precision(ty), precision(result_type));
    let exact = |precision: Precision, bits| wide(Wide::FromF32, &[precision.source(precision.load([bits, ZERO]))]);
    let list_bit = |list| u32::from(sources.list_bit(list, Name::Src2) == Some(true));
    let mut sum = exact(result, (addend & !(list_bit(Name::NegHi) << 31)) ^ list_bit(Name::NegLo) << 31);
    for side in [Side::Low, Side::High] {
        let [a, b] = [Name::Src0, Name::Src1].map(|name| exact(factors, half(sources, name, side)));
        sum = wide(Wide::Float(FloatOperator::Fma), &[a, b, sum]);
    }
    let rounded = result.result(wide(Wide::ToF32(Rounding::NearestEven), &[sum]));
    let has_modifiers = site.operands.generation() < Generation::Gfx11;
    Some(Computed::of(
        result_type.bits(),
        if has_modifiers { result.finish(site, rounded) } else { result.store(rounded) },
    ))
}

fn integer_dot<'g>(sources: Sources<'_, 'g>, ty: DataType, count: u8, addend: Value<'g>) -> Value<'g> {
    let is_signed = |name| match ty {
        DataType::Any4 | DataType::Any8 => sources.list_bit(Name::NegLo, name) == Some(true),
        _ => ty.is_signed_integer(),
    };
    let element = |name, index: u32| match count {
        2 => half(sources, name, [Side::Low, Side::High][index as usize]).extend(16, is_signed(name)),
        _ => sources.word(name).element(index, ty.bits(), is_signed(name)),
    };
    let products = (0..count.into()).map(|index| element(Name::Src0, index) * element(Name::Src1, index));
    if !sources.site.clamps() {
        return products.fold(addend, |sum, product| sum + product);
    }
    let result_type = sources.site.op.result_type().unwrap_or(DataType::I32);
    let widen = |word| widen(word, result_type.is_signed_integer());
    let add = |ty, sum, term| wide(Wide::SaturatedMultiplyAdd(ty), &[term, pair(1), sum]);
    let sum = products.fold(pair(0), |sum, product| add(DataType::I64, sum, widen(product)));
    add(result_type, sum, widen(addend))[0]
}
