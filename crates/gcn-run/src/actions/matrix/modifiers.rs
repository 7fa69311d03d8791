//! What a matrix instruction's signs and the wave's MODE ask of it.

use crate::machine::operands::Operands;
use gcn_isa::{DataType, Feature, Generation, Name};

#[derive(Default)]
pub struct Negation {
    /// For A and for B: whether the elements at even and at odd K are negated.
    pub factors: [[bool; 2]; 2],
    pub negates_addend: bool,
    /// The addend's sign is cleared first.
    pub clears_addend_sign: bool,
}

impl Negation {
    pub fn of(operands: &Operands) -> Negation {
        let low = operands.modifier(Name::NegLo) | operands.modifier(Name::Neg);
        let high = operands.modifier(Name::NegHi);
        // A modifier that can reach only C has only that bit.
        let (low, high) = match operands.instruction.op().source_type() {
            Some(DataType::F16 | DataType::Bf16) => (low, high),
            Some(DataType::F32 | DataType::F64) => (low, low & 3 | high << 2),
            Some(ty) if ty.is_float() => (low << 2, high << 2),
            _ => return Negation::default(),
        };
        Negation {
            factors: [1, 2].map(|bit| [low & bit != 0, high & bit != 0]),
            negates_addend: low & 4 != 0,
            clears_addend_sign: high & 4 != 0,
        }
    }

    /// For the word that has the sign of an element of C.
    #[inline(always)]
    pub fn addend(&self, word: u32) -> u32 {
        word & !(u32::from(self.clears_addend_sign) << 31) ^ u32::from(self.negates_addend) << 31
    }
}

/// Which denormals count as 0.
#[derive(Default)]
pub struct Flushing {
    pub factors: bool,
    pub addend: bool,
    pub result: bool,
}

impl Flushing {
    pub fn of(operands: &Operands) -> Flushing {
        let processor = operands.processor();
        let is_gfx90a = processor.has(Feature::Cdna2) && !processor.has(Feature::Cdna3);
        match operands.instruction.op().source_type() {
            Some(DataType::F16 | DataType::Bf16) if is_gfx90a => Flushing { factors: true, addend: true, result: true },
            Some(DataType::F32) if processor.has(Feature::Mai) => {
                let sources = !operands.mode.keeps_denormal_sources(DataType::F32);
                let results = !operands.mode.keeps_denormal_results(DataType::F32);
                Flushing { factors: sources, addend: sources && is_gfx90a, result: results && is_gfx90a }
            }
            _ => Flushing::default(),
        }
    }
}

/// Whether a sum of 32 bits that overflows becomes the largest number.
pub fn saturates(operands: &Operands) -> bool {
    let source = operands.instruction.op().source_type();
    if operands.modifier(Name::Clamp) != 0 && !source.is_some_and(DataType::is_float) {
        return true;
    }
    let follows_mode = match operands.generation() {
        Generation::Gfx9 => operands.processor().has(Feature::Cdna3),
        Generation::Gfx11 | Generation::Gfx12 => false,
        _ => source != Some(DataType::F32),
    };
    follows_mode && operands.mode.saturates()
}
