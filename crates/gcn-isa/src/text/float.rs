//! Floating-point numbers in hexadecimal, for operands and for data. The standard library reads only decimal ones.

use rustc_apfloat::ieee::{Double, Single};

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

    /// The bits for what follows `0x` in `0x1.8p3`, in lower case.
    pub fn hexadecimal(self, text: &str) -> Option<u64> {
        fn bits<F: rustc_apfloat::Float>(text: &str) -> Option<u64> {
            text.parse::<F>().ok().map(|value| value.to_bits() as u64)
        }
        let text = format!("0x{text}{}", if text.contains(['p', '.']) { "" } else { "p0" });
        match self {
            Float::Single => bits::<Single>(&text),
            Float::Double => bits::<Double>(&text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_to_the_nearest_even() {
        assert_eq!(Float::Single.hexadecimal("1.000001p0"), Some(0x3f80_0000));
        assert_eq!(Float::Single.hexadecimal("1.0000010000000000000000000000000000001p0"), Some(0x3f80_0001));
        assert_eq!(Float::Double.hexadecimal("10"), Some(16f64.to_bits()));
        assert_eq!(Float::Double.hexadecimal("1p-1074"), Some(1));
        assert_eq!(Float::Double.hexadecimal("1p99999999999999999999"), Some(f64::INFINITY.to_bits()));
    }

    #[test]
    fn refuses_what_is_no_number() {
        for text in ["", ".p0", "p1", "1.8", "1p", "1p+", "1.2.3p0", "gp0", "1p1x"] {
            assert_eq!(Float::Double.hexadecimal(text), None, "{text}");
        }
    }
}
