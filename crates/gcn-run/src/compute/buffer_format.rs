//! The formats of a buffer's elements, and their conversions to and from registers.

use super::format::{narrow_f16, widen_f16};
use super::mode::Rounding;
use gcn_isa::Generation;

/// The bits of each component from the lowest, by the code of a data format less 1.
const LAYOUTS: [&[u32]; 14] = [
    &[8],
    &[16],
    &[8, 8],
    &[32],
    &[16, 16],
    &[11, 11, 10],
    &[10, 11, 11],
    &[2, 10, 10, 10],
    &[10, 10, 10, 2],
    &[8, 8, 8, 8],
    &[32, 32],
    &[16, 16, 16, 16],
    &[32, 32, 32],
    &[32, 32, 32, 32],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Number {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Float,
}

use Number::*;

/// What a register has for one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Word,
    Half,
}

#[derive(Clone, Copy, Debug)]
pub struct BufferFormat {
    widths: &'static [u32],
    number: Number,
}

impl BufferFormat {
    /// `code` is as an instruction has it: before GFX10, the number format above the four bits of the data format.
    pub fn decode(generation: Generation, code: u32) -> Option<BufferFormat> {
        let code = code as usize;
        if generation >= Generation::Gfx10 {
            let formats =
                |widths| numbers(generation, widths).iter().map(move |&number| BufferFormat { widths, number });
            return LAYOUTS.into_iter().flat_map(formats).nth(code.checked_sub(1)?);
        }
        let widths = *LAYOUTS.get((code & 15).checked_sub(1)?)?;
        let number = match code >> 4 {
            7 => Float,
            index => *[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint].get(index)?,
        };
        numbers(generation, widths).contains(&number).then_some(BufferFormat { widths, number })
    }

    pub fn components(self) -> usize {
        self.widths.len()
    }

    pub fn bytes(self) -> usize {
        self.widths.iter().sum::<u32>() as usize / 8
    }

    pub fn one(self, precision: Precision) -> u32 {
        match (self.number, precision) {
            (Uint | Sint, _) => 1,
            (_, Precision::Word) => 1f32.to_bits(),
            (_, Precision::Half) => truncate_to_half(1.0),
        }
    }

    /// The components that the format lacks are 0.
    pub fn unpack(self, mut element: u128, precision: Precision) -> [u32; 4] {
        let mut components = [0; 4];
        for (component, &width) in components.iter_mut().zip(self.widths) {
            *component = self.widen(element as u32 & ones(width), width, precision);
            element >>= width;
        }
        components
    }

    pub fn pack(self, components: [u32; 4], precision: Precision) -> u128 {
        let mut element = 0;
        for (&component, &width) in components.iter().zip(self.widths).rev() {
            element = element << width | u128::from(self.narrow(component, width, precision) & ones(width));
        }
        element
    }

    fn widen(self, bits: u32, width: u32, precision: Precision) -> u32 {
        let signed = (bits << (32 - width)) as i32 >> (32 - width);
        let value = match (self.number, precision) {
            (Uint, _) | (Float, Precision::Word) if width == 32 => return bits,
            (Float, Precision::Half) if width == 32 => return truncate_to_half(f32::from_bits(bits)),
            (Uint, _) => return bits,
            (Sint, _) => return signed as u32,
            // The floats of 10 and 11 bits are those of 16 without the sign and the last digits.
            (Float, _) => widen_f16(bits << 15u32.saturating_sub(width)),
            (Unorm, _) => bits as f32 / ones(width) as f32,
            (Snorm, _) => (signed as f32 / ones(width - 1) as f32).max(-1.0),
            (Uscaled, _) => bits as f32,
            (Sscaled, _) => signed as f32,
        };
        match precision {
            Precision::Word => value.to_bits(),
            Precision::Half => narrow_f16(value, Rounding::NearestEven, false),
        }
    }

    /// A value beyond the format's range becomes the nearest within it.
    fn narrow(self, bits: u32, width: u32, precision: Precision) -> u32 {
        let (unsigned, signed, float) = match precision {
            Precision::Word => (bits, bits as i32, f32::from_bits(bits)),
            Precision::Half => (bits & 0xffff, (bits as i16).into(), widen_f16(bits)),
        };
        let most = ones(width - 1) as i32;
        let scaled = |least: f64, one: u32| (f64::from(float).clamp(least, 1.0) * f64::from(one)).round_ties_even();
        match self.number {
            Uint => unsigned.min(ones(width)),
            Sint => signed.clamp(!most, most) as u32,
            Uscaled => (float as u32).min(ones(width)),
            Sscaled => (float as i32).clamp(!most, most) as u32,
            Unorm => scaled(0.0, ones(width)) as u32,
            Snorm => scaled(-1.0, most as u32) as i32 as u32,
            Float if width == 32 => float.to_bits(),
            Float if width == 16 => truncate_to_half(float),
            Float if float < 0.0 => 0,
            Float => truncate_to_half(float) >> (15 - width),
        }
    }
}

/// The kinds of number that a layout can have, in the order of the unified formats.
fn numbers(generation: Generation, widths: &[u32]) -> &'static [Number] {
    match widths {
        [32, ..] => &[Uint, Sint, Float],
        [_, 11, _] if generation >= Generation::Gfx11 => &[Float],
        [2, ..] if generation >= Generation::Gfx11 => &[Unorm, Snorm, Uint, Sint],
        [16, ..] | [_, 11, _] => &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float],
        _ => &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint],
    }
}

fn ones(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

fn truncate_to_half(value: f32) -> u32 {
    narrow_f16(value, Rounding::TowardZero, false)
}
