//! One float type under the wave's MODE: how its numbers are read, rounded and flushed.

use super::graph::{Pair, Value, ZERO, narrow, pair, wide};
use super::site::Site;
use crate::compute::float::FloatOperator;
use crate::compute::mode::Rounding;
use crate::compute::primitive::{Narrow, Wide};
use gcn_isa::{DataType, Flags, Generation, Name};
use gcn_semantics::Word;

/// An `f64`, or in its low word an `f32`. A 16-bit float is held as an `f32`.
pub type Number<'g> = Pair<'g>;

#[derive(Clone, Copy)]
pub struct Precision {
    pub ty: DataType,
    pub rounding: Rounding,
    pub flushes_sources: bool,
    pub flushes_results: bool,
    saturates: bool,
}

impl Precision {
    pub fn new(site: &Site, ty: DataType) -> Precision {
        let mode = site.operands.mode;
        let follows_mode = ty != DataType::Bf16;
        Precision {
            ty,
            rounding: if follows_mode { mode.rounding(ty) } else { Rounding::NearestEven },
            flushes_sources: follows_mode && !mode.keeps_denormal_sources(ty),
            flushes_results: follows_mode && !mode.keeps_denormal_results(ty),
            saturates: mode.saturates() && (follows_mode || site.operands.generation() >= Generation::Gfx12_5),
        }
    }

    /// For the operations that have no denormals, whatever the mode.
    pub fn flushing(self) -> Precision {
        Precision { flushes_sources: true, flushes_results: true, ..self }
    }

    pub fn keeping_denormal_sources(self) -> Precision {
        Precision { flushes_sources: false, ..self }
    }

    pub fn keeping_denormals(self) -> Precision {
        Precision { flushes_sources: false, flushes_results: false, ..self }
    }

    pub fn rounding(self, rounding: Rounding) -> Precision {
        Precision { rounding, ..self }
    }

    fn is_half(self) -> bool {
        self.ty.bits() == 16
    }

    pub fn constant<'g>(self, value: f64) -> Number<'g> {
        pair(if self.ty == DataType::F64 { value.to_bits() } else { (value as f32).to_bits().into() })
    }

    /// From the bits of a register.
    pub fn load<'g>(self, bits: Pair<'g>) -> Number<'g> {
        let half = || self.flush_half(bits[0], self.flushes_sources);
        match self.ty {
            DataType::F16 => [narrow(Narrow::WidenF16, &[half()]), ZERO],
            DataType::Bf16 => [half() << 16, ZERO],
            DataType::F64 => bits,
            _ => [bits[0], ZERO],
        }
    }

    /// To the bits of a register.
    pub fn store<'g>(self, number: Number<'g>) -> Pair<'g> {
        let Precision { rounding, saturates, .. } = self;
        let primitive = match self.ty {
            DataType::F16 => Narrow::ToF16 { rounding, saturates },
            DataType::Bf16 => Narrow::ToBf16 { saturates },
            _ => return number,
        };
        [self.flush_half(narrow(primitive, &[number[0]]), self.flushes_results), ZERO]
    }

    fn flush_half<'g>(self, bits: Value<'g>, flushes: bool) -> Value<'g> {
        let exponent = if self.ty == DataType::F16 { 0x7c00 } else { 0x7f80 };
        if flushes { (bits & exponent).select(bits, bits & 0x8000) } else { bits }
    }

    /// With no flushing.
    pub fn raw<'g>(self, operator: FloatOperator, numbers: &[Number<'g>]) -> Number<'g> {
        if self.ty == DataType::F64 {
            return wide(Wide::Float(operator), numbers);
        }
        [narrow(Narrow::Float(operator), &low_words(numbers)), ZERO]
    }

    /// As an operation sees it. [`Precision::load`] has flushed a 16-bit number.
    pub fn source<'g>(self, number: Number<'g>) -> Number<'g> {
        if self.flushes_sources && !self.is_half() { self.raw(FloatOperator::Flush, &[number]) } else { number }
    }

    pub fn result<'g>(self, number: Number<'g>) -> Number<'g> {
        if self.flushes_results && !self.is_half() { self.raw(FloatOperator::Flush, &[number]) } else { number }
    }

    /// With only the sources flushed.
    pub fn on_sources<'g>(self, operator: FloatOperator, numbers: &[Number<'g>]) -> Number<'g> {
        self.raw(operator, &numbers.iter().map(|&number| self.source(number)).collect::<Vec<_>>())
    }

    pub fn test<'g>(self, operator: FloatOperator, a: Number<'g>, b: Number<'g>) -> Value<'g> {
        self.on_sources(operator, &[a, b])[0]
    }

    /// With flushing, and in the rounding mode.
    pub fn apply<'g>(self, operator: FloatOperator, numbers: &[Number<'g>]) -> Number<'g> {
        use FloatOperator::*;
        if self.rounding != Rounding::NearestEven && matches!(operator, Add | Subtract | Multiply | Fma) {
            return self.apply(RoundedFma(self.rounding), &self.as_fma(operator, numbers));
        }
        let is_fused = matches!(operator, Add | Subtract | Multiply | Fma | Reciprocal | Root);
        if is_fused && self.ty == DataType::F32 && self.flushes_sources && self.flushes_results {
            return [narrow(Narrow::Flushed(operator), &low_words(numbers)), ZERO];
        }
        // The other operations have so few bits that to round them twice changes nothing.
        if operator == Fma && self.is_half() {
            return [narrow(Narrow::FmaToOdd, &low_words(numbers)), ZERO];
        }
        self.result(self.on_sources(operator, numbers))
    }

    fn as_fma<'g>(self, operator: FloatOperator, numbers: &[Number<'g>]) -> [Number<'g>; 3] {
        // To add this zero leaves the sign of any other as it is.
        let neutral = if self.rounding == Rounding::Down { 0.0 } else { -0.0 };
        match operator {
            FloatOperator::Add => [numbers[1], self.constant(1.0), numbers[0]],
            FloatOperator::Subtract => [numbers[1], self.constant(-1.0), numbers[0]],
            FloatOperator::Multiply => [numbers[0], numbers[1], self.constant(neutral)],
            _ => [numbers[0], numbers[1], numbers[2]],
        }
    }

    /// To a whole number, in the rounding mode.
    pub fn round<'g>(self, number: Number<'g>) -> Number<'g> {
        let operator = match self.rounding {
            Rounding::NearestEven => FloatOperator::RoundEven,
            Rounding::Up => FloatOperator::Ceil,
            Rounding::Down => FloatOperator::Floor,
            Rounding::TowardZero => FloatOperator::Truncate,
        };
        self.on_sources(operator, &[number])
    }

    /// Applies `mul:2`, `div:2` and `clamp`, and gives the bits for a register.
    pub fn finish<'g>(self, site: &Site<'g>, mut number: Number<'g>) -> Pair<'g> {
        let mut precision = self;
        let mode = site.operands.mode;
        let can_scale = site.operands.generation() >= Generation::Gfx12 || (self.flushes_results && !mode.is_ieee());
        let scale = site.modifier(Name::Omod);
        if scale != 0 && can_scale && !site.op.has(Flags::PACKED) {
            precision = Precision { flushes_sources: false, flushes_results: true, ..self };
            let scaled =
                precision.apply(FloatOperator::Multiply, &[number, self.constant([2.0, 4.0, 0.5][scale as usize - 1])]);
            // It leaves no negative zero.
            number = self.raw(FloatOperator::Add, &[scaled, self.constant(0.0)]);
        }
        if site.clamps() {
            number = self.raw(FloatOperator::Clamp { keeps_nan: !mode.clamps_nan_to_zero() }, &[number]);
        }
        precision.store(number)
    }
}

fn low_words<'g>(numbers: &[Number<'g>]) -> Vec<Value<'g>> {
    numbers.iter().map(|number| number[0]).collect()
}

/// The first unless `condition` is 0.
pub fn choose<'g>(condition: Value<'g>, if_set: Pair<'g>, if_zero: Pair<'g>) -> Pair<'g> {
    [0, 1].map(|word| condition.select(if_set[word], if_zero[word]))
}
