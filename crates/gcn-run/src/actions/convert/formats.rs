//! The formats on the two sides of a conversion.

use crate::compute::format::{widen_bf16, widen_f16};
use crate::compute::small_float::SmallFloat;
use crate::machine::fault::{Fallible, Fault};
use crate::machine::operands::Operands;
use gcn_isa::{DataType, Generation, Name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wide {
    F32,
    F16,
    Bf16,
}

impl Wide {
    pub fn of(ty: Option<DataType>) -> Fallible<Wide> {
        match ty {
            Some(DataType::F32) => Ok(Wide::F32),
            Some(DataType::F16) => Ok(Wide::F16),
            Some(DataType::Bf16) => Ok(Wide::Bf16),
            _ => Err(Fault::no_semantics()),
        }
    }

    #[inline(always)]
    pub fn bits(self) -> usize {
        if self == Wide::F32 { 32 } else { 16 }
    }

    #[inline(always)]
    pub fn value(self, word: u32) -> f32 {
        match self {
            Wide::F32 => f32::from_bits(word),
            Wide::F16 => widen_f16(word),
            Wide::Bf16 => widen_bf16(word),
        }
    }
}

/// The format of the narrow side. It refuses the modifiers that no manual gives a meaning.
pub fn narrow_format(operands: &Operands, ty: Option<DataType>) -> Fallible<SmallFloat> {
    let format = ty.and_then(|ty| SmallFloat::of(ty, operands.processor())).ok_or_else(Fault::no_semantics)?;
    let clamps = operands.modifier(Name::Clamp) != 0;
    let is_gfx1250 = operands.generation() > Generation::Gfx12;
    if clamps && is_gfx1250 && format == SmallFloat::FP8 && operands.instruction.op().involves(DataType::F32) {
        return Ok(SmallFloat::E5M3);
    }
    // With SDWA, all but the choice of the source's part is ignored.
    let is_sdwa = operands.instruction.field(Name::Src0Sel).is_some();
    if !is_sdwa && (clamps || operands.modifier(Name::Omod) != 0) {
        return Err(Fault::unsupported("has a `clamp` or an output scale, which is not defined for this conversion"));
    }
    Ok(format)
}
