//! Conversions among integers and the floats of 16 bits or more.

use super::graph::{Pair, Value, ZERO, narrow, pair, wide};
use super::precision::{Number, Precision};
use super::results::Computed;
use super::site::Site;
use super::sources::Sources;
use crate::compute::float::{FloatOperator, NanRule};
use crate::compute::mode::Rounding;
use crate::compute::primitive::{Narrow, Wide};
use gcn_isa::{DataType, Flags, Generation, Name, Op};
use gcn_semantics::{Operator, Word};

pub fn compute<'g>(sources: Sources<'_, 'g>) -> Option<Computed<'g>> {
    let op = sources.site.op;
    let conversion = Conversion { site: sources.site, from: op.source_type()?, to: op.result_type()? };
    let is_small_float = |ty: DataType| ty.is_float() && ty.bits() < 16;
    if is_small_float(conversion.from) || is_small_float(conversion.to) || op.has(Flags::STOCHASTIC) {
        return None;
    }
    let [a, b, c] = [Name::Src0, Name::Src1, Name::Src2].map(|name| sources.get(name));
    let byte = |index| conversion.convert([a[0].element(index, 8, false), ZERO]);
    let into_byte = |old: Value<'g>| {
        let shift = (b[0] & 3) << 3;
        Computed::word(old.apply(Operator::AndNot, Value::from(0xff) << shift) | conversion.convert(a)[0] << shift)
    };
    let shifted = |bits: Pair<'g>| bits[0].apply(Operator::ShiftRightSigned, c[0]);
    Some(match op {
        Op::VCvtF32Ubyte0 => Computed::of(32, byte(0)),
        Op::VCvtF32Ubyte1 => Computed::of(32, byte(1)),
        Op::VCvtF32Ubyte2 => Computed::of(32, byte(2)),
        Op::VCvtF32Ubyte3 => Computed::of(32, byte(3)),
        Op::SCvtHiF32F16 => Computed::of(32, conversion.convert([a[0] >> 16, ZERO])),
        Op::VCvtPkU8F32 => into_byte(c[0]),
        Op::VCvtPkaccumU8F32 => into_byte(sources.site.word(Name::Vdst)),
        Op::VAshrPkI8I32 | Op::VAshrPkU8I32 => Computed::Half(conversion.pack(&[shifted(a), shifted(b)])),
        Op::VSatPkU8I16 | Op::VSatPk4I4I8 | Op::VSatPk4U4U8 => {
            let bits = conversion.from.bits();
            let elements: Vec<_> = (0..32 / bits).map(|index| a[0] >> u32::from(index * bits)).collect();
            let packed = conversion.pack(&elements);
            Computed::of(sources.site.find(Name::Vdst)?.operand.ty.bits() as u16, [packed, ZERO])
        }
        _ if op.has(Flags::PACKED) => Computed::word(conversion.pack(&[a[0], b[0]])),
        _ => Computed::of(conversion.to.bits(), conversion.convert(a)),
    })
}

#[derive(Clone, Copy)]
struct Conversion<'s, 'g> {
    site: &'s Site<'g>,
    from: DataType,
    to: DataType,
}

impl<'g> Conversion<'_, 'g> {
    /// Converts each, and puts them side by side.
    fn pack(self, elements: &[Value<'g>]) -> Value<'g> {
        let bits = self.to.bits();
        let mut packed = ZERO;
        for (index, &element) in (0..).zip(elements) {
            let converted = self.convert([element, ZERO])[0];
            let unsigned = if self.to.is_signed_integer() { converted.extend(bits, false) } else { converted };
            packed = packed | unsigned << (index * u32::from(bits));
        }
        packed
    }

    fn convert(self, bits: Pair<'g>) -> Pair<'g> {
        let integer = bits[0].extend(self.from.bits(), self.from.is_signed_integer());
        let source = Precision::new(self.site, self.from);
        match (self.from.is_float(), self.to.is_float()) {
            (true, true) => self.result_precision().finish(self.site, self.float_to_float(source, source.load(bits))),
            (true, false) => [self.float_to_integer(source, source.load(bits)), ZERO],
            (false, true) => self.result_precision().finish(self.site, self.integer_to_float(integer)),
            (false, false) => [self.saturate(integer, self.from.is_signed_integer()), ZERO],
        }
    }

    fn result_precision(self) -> Precision {
        let precision = Precision::new(self.site, self.to);
        match self.site.op {
            Op::VCvtPkrtzF16F32 | Op::SCvtPkRtzF16F32 => precision.rounding(Rounding::TowardZero),
            Op::VCvtPkF16F32 if self.site.operands.generation() >= Generation::Gfx12_5 => {
                precision.rounding(Rounding::NearestEven)
            }
            _ => precision,
        }
    }

    fn float_to_float(self, source: Precision, number: Number<'g>) -> Number<'g> {
        let result = self.result_precision();
        match (self.from, self.to) {
            (DataType::F64, _) => result.result(wide(Wide::ToF32(result.rounding), &[source.source(number)])),
            (_, DataType::F64) => wide(Wide::FromF32, &[source.source(number)]),
            // The product quiets a signalling NaN.
            (DataType::F16, _) => source.raw(FloatOperator::Multiply, &[number, source.constant(1.0)]),
            // To the nearest, a denormal `f32` is 0 as an `f16` anyway.
            (_, DataType::F16) if result.rounding == Rounding::NearestEven => number,
            _ => source.source(number),
        }
    }

    fn integer_to_float(self, integer: Value<'g>) -> Number<'g> {
        let result = self.result_precision();
        let is_signed = self.from != DataType::U32;
        let exact = wide(if is_signed { Wide::FromI32 } else { Wide::FromU32 }, &[[integer, ZERO]]);
        let nearest = [narrow(if is_signed { Narrow::FromI32 } else { Narrow::FromU32 }, &[integer]), ZERO];
        match self.to {
            DataType::F64 => exact,
            _ if self.from == DataType::I4 => {
                result.raw(FloatOperator::Multiply, &[nearest, result.constant(1.0 / 16.0)])
            }
            _ if result.rounding == Rounding::NearestEven || self.from.bits() < 24 => nearest,
            _ => wide(Wide::ToF32(result.rounding), &[exact]),
        }
    }

    fn float_to_integer(self, source: Precision, number: Number<'g>) -> Value<'g> {
        use Op::*;
        let is_signed = self.to.is_signed_integer();
        let floor = |number| source.on_sources(FloatOperator::Floor, &[number]);
        let whole = match self.site.op {
            VCvtFlrI32F32 => floor(number),
            VCvtRpiI32F32 => floor(source.raw(FloatOperator::Add, &[number, source.constant(0.5)])),
            VCvtPkU8F32 | VCvtPkaccumU8F32 => source.round(number),
            VCvtNormI16F16 | VCvtNormU16F16 | VCvtPknormI16F16 | VCvtPknormU16F16 | VCvtPknormI16F32
            | VCvtPknormU16F32 => return normalise(number, is_signed),
            _ => number,
        };
        let integer = match self.from {
            DataType::F64 => wide(if is_signed { Wide::ToI32 } else { Wide::ToU32 }, &[whole])[0],
            _ => narrow(if is_signed { Narrow::ToI32 } else { Narrow::ToU32 }, &[whole[0]]),
        };
        self.saturate(integer, is_signed)
    }

    /// A word, within the range of the result's type.
    fn saturate(self, integer: Value<'g>, is_signed: bool) -> Value<'g> {
        match self.to.bits() {
            32.. => integer,
            bits if self.to.is_signed_integer() => integer.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1),
            bits if is_signed => integer.clamp(0, (1 << bits) - 1),
            bits => integer.at_most((1 << bits) - 1),
        }
    }
}

/// The range from 0 or -1 to 1, as that of a 16-bit integer.
fn normalise<'g>(number: Number<'g>, is_signed: bool) -> Value<'g> {
    let (least, factor) = if is_signed { (-1f64, 32767f64) } else { (0.0, 65535.0) };
    let step = |operator, value, constant: f64| wide(Wide::Float(operator), &[value, pair(constant.to_bits())]);
    let mut value = wide(Wide::FromF32, &[number]);
    value = step(FloatOperator::Max(NanRule::Propagate), value, least);
    value = step(FloatOperator::Min(NanRule::Propagate), value, 1.0);
    value = step(FloatOperator::Multiply, value, factor);
    wide(Wide::ToI32, &[wide(Wide::Float(FloatOperator::RoundEven), &[value])])[0]
}
