//! What the operations on floats compute.

use super::graph::{Pair, Value, ZERO, narrow, pair, wide};
use super::precision::{Number, Precision, choose};
use super::results::{Computed, write_flag};
use super::site::Site;
use super::sources::Sources;
use crate::compute::float::FloatOperator::{self, *};
use crate::compute::float::NanRule;
use crate::compute::mode::Rounding;
use crate::compute::primitive::{Narrow, Wide};
use crate::machine::wave::VCC;
use gcn_isa::{DataType, Family, Feature, Flags, Generation, Name, Op, Relation};
use gcn_semantics::Word;

const SIGN: u32 = 1 << 31;

/// For the operations that give a flag and nothing else.
pub fn test<'g>(sources: Sources<'_, 'g>) -> Option<Value<'g>> {
    let precision = Precision::new(sources.site, sources.site.op.source_type()?);
    let [a, b] = [Name::Src0, Name::Src1].map(|name| sources.get(name));
    match sources.site.op.family() {
        Family::Compare(relation) => Some(compare(precision, relation, precision.load(a), precision.load(b))),
        Family::Classify => Some(b[0] >> class(precision.ty, a) & 1),
        _ => None,
    }
}

fn compare<'g>(precision: Precision, relation: Relation, a: Number<'g>, b: Number<'g>) -> Value<'g> {
    let opposite = |relation| compare(precision, relation, a, b).equals(0);
    match relation {
        Relation::Never => ZERO,
        Relation::Equal => precision.test(Equal, a, b),
        Relation::Less => precision.test(Less, a, b),
        Relation::AtMost => precision.test(AtMost, a, b),
        Relation::Greater => precision.test(Less, b, a),
        Relation::AtLeast => precision.test(AtMost, b, a),
        Relation::Apart => precision.test(Apart, a, b),
        Relation::Unordered => precision.raw(Unordered, &[a, b])[0],
        Relation::Always => opposite(Relation::Never),
        Relation::Unequal => opposite(Relation::Equal),
        Relation::NotLess => opposite(Relation::Less),
        Relation::NotAtMost => opposite(Relation::AtMost),
        Relation::NotGreater => opposite(Relation::Greater),
        Relation::NotAtLeast => opposite(Relation::AtLeast),
        Relation::NotApart => opposite(Relation::Apart),
        Relation::Ordered => opposite(Relation::Unordered),
    }
}

/// 0 and 1 are the signalling and the quiet NaNs. From 2 to 9, the classes go from minus infinity to infinity.
fn class<'g>(ty: DataType, bits: Pair<'g>) -> Value<'g> {
    // One word that has the sign on top, and a mantissa that is 0 only if the number's is.
    let (word, mantissa_bits) = match ty {
        DataType::F16 => (bits[0] << 16, 26),
        DataType::F64 => (bits[1] | bits[0].select(1.into(), ZERO), 20),
        _ => (bits[0], 23),
    };
    let smallest_normal = 1 << mantissa_bits;
    let infinity = SIGN - smallest_normal;
    let magnitude = word & !SIGN;
    let rank =
        Value::from(3) - magnitude.is_below(1) - magnitude.is_below(smallest_normal) - magnitude.is_below(infinity);
    let number = (word >> 31).select(Value::from(5) - rank, rank + 6);
    magnitude.is_below(infinity + 1).select(number, magnitude >> (mantissa_bits - 1) & 1)
}

pub fn compute<'g>(sources: Sources<'_, 'g>) -> Option<Computed<'g>> {
    let site = sources.site;
    let op = site.op;
    let precision = Precision::new(site, op.source_type()?);
    let result_type = op.result_type()?;
    if op.has(Flags::MIXED) {
        let sum = mixed_multiply_add(sources, precision);
        return Some(Computed::of(result_type.bits(), Precision::new(site, result_type).finish(site, sum)));
    }
    let bits = sources.all();
    let numbers: Vec<_> = bits.iter().map(|&bits| precision.load(bits)).collect();
    let second_word = bits.get(1).map_or(ZERO, |bits| bits[0]);
    let number = match op.family() {
        Family::Exponent => return Some(Computed::of(result_type.bits(), precision.on_sources(Exponent, &numbers))),
        Family::Pack(..) if precision.flushes_sources => {
            let half = |index: usize| Computed::Half(precision.store(numbers[index])[0]);
            return Some(Computed::packed(half(0), half(1)));
        }
        Family::Pack(..) => return Some(Computed::packed(Computed::Half(bits[0][0]), Computed::Half(second_word))),
        Family::Scale => scale(precision, numbers[0], second_word),
        Family::ReduceAngle => wide(Wide::SegmentOfTwoOverPi, &[numbers[0], [second_word, ZERO]]),
        family => arithmetic(site, family, precision, &numbers)?,
    };
    Some(Computed::of(result_type.bits(), precision.finish(site, number)))
}

fn arithmetic<'g>(site: &Site<'g>, family: Family, precision: Precision, numbers: &[Number<'g>]) -> Option<Number<'g>> {
    let apply = |operator| precision.apply(operator, numbers);
    Some(match family {
        Family::Add => apply(Add),
        Family::Subtract => apply(Subtract),
        Family::Multiply if site.op == Op::VMulLegacyF32 => legacy_product(precision, numbers[0], numbers[1]),
        Family::Multiply => apply(Multiply),
        Family::MultiplyAdd => multiply_add(site.op, precision, numbers),
        Family::Min | Family::Max | Family::Median | Family::MinMax | Family::MaxMin => order(site, precision, numbers),
        Family::Ceil => precision.on_sources(Ceil, numbers),
        Family::Floor => precision.on_sources(Floor, numbers),
        Family::Truncate => precision.raw(Truncate, numbers),
        Family::RoundEven => precision.raw(RoundEven, numbers),
        Family::Mantissa => precision.on_sources(Mantissa, numbers),
        Family::Fraction => fraction(precision, numbers[0]),
        Family::Sin | Family::Cos => sine(site, precision, numbers[0]),
        Family::Tanh => apply(Tanh),
        Family::Exp | Family::Log | Family::Root | Family::Reciprocal | Family::ReciprocalRoot => {
            approximation(site.op, precision, numbers[0])
        }
        Family::DivideScale => {
            write_flag(site, precision.on_sources(NeedsRescaling, numbers)[0]);
            precision.on_sources(DivideScale, numbers)
        }
        Family::DivideFma => {
            let unflushed = precision.keeping_denormal_sources();
            let is_scaled = site.own_bit(site.mask(VCC));
            choose(is_scaled, unflushed.apply(RescaledFma(precision.rounding), numbers), unflushed.apply(Fma, numbers))
        }
        Family::DivideFixup => apply(DivideFixup),
        Family::Graphics if site.op == Op::VMullitF32 => lighting_product(precision, numbers),
        Family::Graphics => [cube_map(site.op, precision.flushing(), numbers)?, ZERO],
        _ => return None,
    })
}

/// As in DirectX 9, zero times anything is zero.
fn legacy_product<'g>(precision: Precision, a: Number<'g>, b: Number<'g>) -> Number<'g> {
    choose(has_zero_factor(precision, a, b), [ZERO; 2], precision.apply(Multiply, &[a, b]))
}

fn has_zero_factor<'g>(precision: Precision, a: Number<'g>, b: Number<'g>) -> Value<'g> {
    precision.test(Equal, a, [ZERO; 2]) | precision.test(Equal, b, [ZERO; 2])
}

fn multiply_add<'g>(op: Op, precision: Precision, numbers: &[Number<'g>]) -> Number<'g> {
    use Op::*;
    let (a, b, c) = (numbers[0], numbers[1], numbers[2]);
    let flushing = precision.flushing();
    // A 16-bit number is rounded and flushed by its way through a register.
    let settled = |number| flushing.load(flushing.store(number));
    match op {
        VMadLegacyF32 | VMacLegacyF32 => flushing.apply(Add, &[legacy_product(flushing, a, b), c]),
        VFmaLegacyF32 | VFmacLegacyF32 => choose(has_zero_factor(flushing, a, b), c, flushing.apply(Fma, numbers)),
        VMadF32 | VMacF32 | VMadakF32 | VMadmkF32 | VMadMixF32 | VMadMixloF16 | VMadMixhiF16 => {
            flushing.apply(Add, &[flushing.apply(Multiply, &[a, b]), c])
        }
        VMadF16 | VMadLegacyF16 | VMacF16 | VMadakF16 | VMadmkF16 => {
            let product = settled(flushing.apply(Multiply, &[settled(a), settled(b)]));
            settled(flushing.apply(Add, &[product, settled(c)]))
        }
        _ => precision.apply(Fma, numbers),
    }
}

/// `op_sel_hi` makes each source a 16-bit float or an `f32`. The sum is an `f32`.
fn mixed_multiply_add<'g>(sources: Sources<'_, 'g>, half: Precision) -> Number<'g> {
    let site = sources.site;
    let number = |name| {
        let Some(located) = site.find(name) else { return [ZERO; 2] };
        if sources.list_bit(Name::OpSelHi, name) == Some(true) {
            return half.load(sources.get(name));
        }
        let word = sources.as_f32(located, half.ty);
        let magnitude = if located.operand.signs.abs { word & !SIGN } else { word };
        [magnitude ^ u32::from(located.operand.signs.neg) << 31, ZERO]
    };
    multiply_add(site.op, Precision::new(site, DataType::F32), &[Name::Src0, Name::Src1, Name::Src2].map(number))
}

fn nan_rule(site: &Site) -> NanRule {
    use Op::*;
    match site.op {
        VMinimumF16 | VMinimumF32 | VMinimumF64 | VMinimum3F16 | VMinimum3F32 | VMaximumF16 | VMaximumF32
        | VMaximumF64 | VMaximum3F16 | VMaximum3F32 | VMinimummaximumF16 | VMinimummaximumF32 | VMaximumminimumF16
        | VMaximumminimumF32 | VPkMinimumF16 | VPkMaximumF16 | VPkMinimum3F16 | VPkMaximum3F16 | SMinimumF16
        | SMinimumF32 | SMaximumF16 | SMaximumF32 => NanRule::Propagate,
        _ if site.operands.processor().has(Feature::IeeeMode) && site.operands.mode.is_ieee() => NanRule::IgnoreQuiet,
        _ => NanRule::Ignore,
    }
}

/// Minima, maxima and medians.
fn order<'g>(site: &Site<'g>, precision: Precision, numbers: &[Number<'g>]) -> Number<'g> {
    let rule = nan_rule(site);
    let flushes = site.operands.generation() >= Generation::Gfx9;
    let source = |index: usize| if flushes { precision.source(numbers[index]) } else { numbers[index] };
    let min = |a, b| precision.raw(Min(rule), &[a, b]);
    let max = |a, b| precision.raw(Max(rule), &[a, b]);
    let (a, b) = (source(0), source(1));
    match (site.op.family(), numbers.len()) {
        _ if site.op == Op::VMinLegacyF32 => choose(precision.test(Less, a, b), a, b),
        _ if site.op == Op::VMaxLegacyF32 => choose(precision.test(AtMost, b, a), a, b),
        (Family::Min, 2) => min(a, b),
        (Family::Max, 2) => max(a, b),
        (Family::Min, _) => min(min(a, b), source(2)),
        (Family::Max, _) => max(max(a, b), source(2)),
        (Family::MinMax, _) => max(min(a, b), source(2)),
        (Family::MaxMin, _) => min(max(a, b), source(2)),
        _ => {
            let c = source(2);
            let has_nan = precision.raw(Unordered, &[a, b])[0] | precision.raw(Unordered, &[c, c])[0];
            choose(has_nan, min(min(a, b), c), max(min(a, b), min(max(a, b), c)))
        }
    }
}

fn scale<'g>(precision: Precision, number: Number<'g>, exponent: Value<'g>) -> Number<'g> {
    let mut exponent = exponent;
    if precision.ty == DataType::F16 {
        // Within these bounds the `f32` is exact, and beyond them the `f16` is the same.
        exponent = exponent.extend(16, true).clamp(-64, 64);
    }
    let number = precision.source(number);
    if precision.rounding == Rounding::NearestEven && precision.ty != DataType::F64 {
        return precision.result([narrow(Narrow::Scale, &[number[0], exponent]), ZERO]);
    }
    precision.result(precision.raw(Scale(precision.rounding), &[number, [exponent, ZERO]]))
}

fn fraction<'g>(precision: Precision, number: Number<'g>) -> Number<'g> {
    let below_one = match precision.ty {
        DataType::F16 => precision.constant(1.0 - 1.0 / 2048.0),
        DataType::F64 => pair(1f64.next_down().to_bits()),
        _ => precision.constant(1f32.next_down().into()),
    };
    let part = precision.apply(Subtract, &[number, precision.on_sources(Floor, &[number])]);
    precision.raw(Min(NanRule::Propagate), &[part, below_one])
}

fn sine<'g>(site: &Site<'g>, precision: Precision, turns: Number<'g>) -> Number<'g> {
    let operator = if site.op.family() == Family::Sin { Sin } else { Cos };
    if site.operands.generation() >= Generation::Gfx9 {
        return precision.apply(operator, &[turns]);
    }
    // Earlier processors take a finite angle beyond 256 turns for 0.
    let magnitude = turns[0] & !SIGN;
    let is_beyond = (magnitude - (256f32.to_bits() + 1)).is_below(f32::MAX.to_bits() - 256f32.to_bits());
    precision.apply(operator, &[choose(is_beyond, [ZERO; 2], turns)])
}

/// What the unit for transcendentals gives. It has no denormals of `f32`.
fn approximation<'g>(op: Op, precision: Precision, number: Number<'g>) -> Number<'g> {
    let precision = if precision.ty == DataType::F32 { precision.flushing() } else { precision };
    let apply = |operator: FloatOperator| precision.apply(operator, &[number]);
    let result = match op.family() {
        Family::Exp => precision.result([narrow(Narrow::Exp, &[number[0]]), ZERO]),
        Family::Log => [narrow(Narrow::Log, &[precision.source(number)[0]]), ZERO],
        Family::Root => apply(Root),
        Family::Reciprocal => apply(Reciprocal),
        _ if precision.ty == DataType::F64 => precision.raw(Reciprocal, &[apply(Root)]),
        _ => [narrow(Narrow::ReciprocalRoot, &[precision.source(number)[0]]), ZERO],
    };
    let largest = if precision.ty == DataType::F64 { f64::MAX } else { f32::MAX.into() };
    let at_least = |number| precision.raw(Max(NanRule::Propagate), &[number, precision.constant(-largest)]);
    match op {
        Op::VLogClampF32 => at_least(result),
        Op::VRcpClampF32 | Op::VRcpClampF64 | Op::VRsqClampF32 | Op::VRsqClampF64 => {
            at_least(precision.raw(Min(NanRule::Propagate), &[result, precision.constant(largest)]))
        }
        Op::VRcpLegacyF32 | Op::VRsqLegacyF32 => {
            [(result[0] & !SIGN).equals(f32::INFINITY.to_bits()).select(result[0] & SIGN, result[0]), ZERO]
        }
        _ => result,
    }
}

/// The most negative number, unless the second source is above that and the third is positive.
fn lighting_product<'g>(precision: Precision, numbers: &[Number<'g>]) -> Number<'g> {
    let lowest = precision.constant(f32::MIN.into());
    let is_lit = precision.test(Less, lowest, numbers[1]) & precision.test(Less, [ZERO; 2], numbers[2]);
    choose(is_lit, legacy_product(precision, numbers[0], numbers[1]), lowest)
}

/// A direction's face of a cube, its two coordinates there, and twice its major axis.
fn cube_map<'g>(op: Op, precision: Precision, numbers: &[Number<'g>]) -> Option<Value<'g>> {
    let &[x, y, z] = numbers else { return None };
    let [x, y, z] = [x, y, z].map(|number| precision.source(number)[0]);
    let reaches = |a: Value<'g>, b: Value<'g>| precision.raw(AtMost, &[[b & !SIGN, ZERO], [a & !SIGN, ZERO]])[0];
    let by_axis = |on_x, on_y, on_z| (reaches(z, x) & reaches(z, y)).select(on_z, reaches(y, x).select(on_y, on_x));
    let major = by_axis(x, y, z);
    let is_negative = precision.raw(Less, &[[major, ZERO], [ZERO; 2]])[0];
    let facing = |value: Value<'g>| value ^ is_negative << 31;
    Some(match op {
        Op::VCubeidF32 => narrow(Narrow::FromU32, &[by_axis(ZERO, 2.into(), 4.into()) + is_negative]),
        Op::VCubescF32 => by_axis(facing(z) ^ SIGN, x, facing(x)),
        Op::VCubetcF32 => by_axis(y ^ SIGN, facing(z), y ^ SIGN),
        Op::VCubemaF32 => precision.apply(Add, &[[major, ZERO]; 2])[0],
        _ => return None,
    })
}
