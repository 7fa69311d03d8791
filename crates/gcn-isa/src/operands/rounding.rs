//! Rounds a double to the narrower float formats, once and to nearest even.

#[derive(Clone, Copy)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

pub const F16: Format = Format { exponent_bits: 5, fraction_bits: 10 };
pub const BF16: Format = Format { exponent_bits: 8, fraction_bits: 7 };
pub const F32: Format = Format { exponent_bits: 8, fraction_bits: 23 };

impl Format {
    /// The bits of the nearest value, unless it overflows, or is too small to keep its precision.
    pub fn round(self, value: f64) -> Option<u32> {
        let sign = u32::from(value.is_sign_negative()) << (self.exponent_bits + self.fraction_bits);
        let bias = (1 << (self.exponent_bits - 1)) - 1;
        let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(1 - bias);
        if exponent > bias {
            return None;
        }
        // Scaling by a power of two is exact, so this is the only rounding.
        let scaled = value.abs() * f64::from_bits(((1023 + self.fraction_bits as i32 - exponent) as u64) << 52);
        let significand = scaled.round_ties_even();
        // The leading one, or a carry out of the fraction, adds to the exponent.
        let magnitude = (((exponent + bias - 1) as u32) << self.fraction_bits) + significand as u32;
        let overflows = magnitude >> self.fraction_bits == (1 << self.exponent_bits) - 1;
        let underflows = magnitude >> self.fraction_bits == 0 && significand != scaled;
        (!overflows && !underflows).then_some(sign | magnitude)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_once() {
        assert_eq!(F16.round(1.0 + 2f64.powi(-11) + 2f64.powi(-40)), Some(0x3c01));
        assert_eq!(F16.round(1.0 + 2f64.powi(-11)), Some(0x3c00));
        assert_eq!(BF16.round(-0.1), Some(0xbdcd));
        assert_eq!(F32.round(0.1), Some(0.1f32.to_bits()));
    }

    #[test]
    fn refuses_what_the_format_cannot_hold() {
        assert_eq!(F16.round(65519.0), Some(0x7bff));
        assert_eq!(F16.round(65520.0), None);
        assert_eq!(F16.round(2f64.powi(-24)), Some(1));
        assert_eq!(F16.round(1e-6), None);
        assert_eq!(F32.round(f64::INFINITY), None);
        assert_eq!(F32.round(-0.0), Some(0x8000_0000));
    }
}
