//! Floating-point numbers in hexadecimal, for operands and for data. The standard library reads only decimal ones.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    Single,
    Double,
}

impl Float {
    /// In bytes.
    pub fn size(self) -> u8 {
        match self {
            Float::Single => 4,
            Float::Double => 8,
        }
    }

    /// The bits of the fraction and of the exponent.
    fn widths(self) -> (u32, u32) {
        match self {
            Float::Single => (23, 8),
            Float::Double => (52, 11),
        }
    }

    fn infinity(self) -> u64 {
        let (fraction, exponent) = self.widths();
        ((1 << exponent) - 1) << fraction
    }

    /// The nearest number to `mantissa * 2^exponent`.
    fn round(self, mantissa: u128, exponent: i64) -> u64 {
        let (fraction, exponent_bits) = self.widths();
        let least_exponent = 2 - (1 << (exponent_bits - 1)) - i64::from(fraction);
        let Some(top_bit) = mantissa.checked_ilog2() else { return 0 };
        let unit = (exponent + i64::from(top_bit) - i64::from(fraction)).max(least_exponent);
        let units = match unit - exponent {
            shift @ ..=0 => mantissa << -shift,
            shift @ ..127 => (mantissa + (1 << (shift - 1)) - 1 + (mantissa >> shift & 1)) >> shift,
            _ => 0,
        };
        // The hidden bit of `units` carries into the exponent field.
        ((((unit - least_exponent) as u128) << fraction) + units).min(self.infinity().into()) as u64
    }

    /// The bits for what follows `0x` in `0x1.8p3`, in lower case.
    pub fn hexadecimal(self, text: &str) -> Option<u64> {
        let (digits, exponent) = text.split_once('p').or((!text.contains('.')).then_some((text, "0")))?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
        let mut mantissa = 0u128;
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = u128::from(digit.to_digit(16)?);
            if mantissa >> 100 == 0 {
                mantissa = mantissa << 4 | digit;
            } else {
                // Past the precision of any format, a digit only breaks ties.
                (mantissa, exponent) = (mantissa | u128::from(digit != 0), exponent + 4);
            }
        }
        (whole.len() + fraction.len() > 0).then(|| self.round(mantissa, exponent))
    }
}
