//! Numbers as C prints them. Each comes as a prefix and digits, since padding can go between the two.

const FRACTION_BITS: usize = 52;

#[derive(Default)]
pub struct Style {
    pub letter: u8,
    pub precision: Option<usize>,
    pub positive_sign: &'static str,
    /// `#`
    pub is_alternative: bool,
}

impl Style {
    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { self.positive_sign }
    }

    fn in_its_case(&self, prefix: &str, digits: String) -> (String, String) {
        match self.letter.is_ascii_uppercase() {
            true => (prefix.to_ascii_uppercase(), digits.to_ascii_uppercase()),
            false => (prefix.to_owned(), digits),
        }
    }
}

pub fn integer(value: i128, style: &Style) -> (String, String) {
    let magnitude = value.unsigned_abs();
    let least = style.precision.unwrap_or(1);
    let digits = match style.letter {
        _ if value == 0 => "0".repeat(least),
        b'o' => format!("{magnitude:0least$o}"),
        b'x' | b'X' => format!("{magnitude:0least$x}"),
        _ => format!("{magnitude:0least$}"),
    };
    let prefix = match style.letter {
        b'd' | b'i' => style.sign(value < 0),
        b'o' if style.is_alternative && !digits.starts_with('0') => "0",
        b'x' | b'X' if style.is_alternative && value != 0 => "0x",
        _ => "",
    };
    style.in_its_case(prefix, digits)
}

pub fn float(value: f64, style: &Style) -> (String, String) {
    let mut prefix = style.sign(value.is_sign_negative()).to_owned();
    let magnitude = value.abs();
    if !value.is_finite() {
        return style.in_its_case(&prefix, if value.is_nan() { "nan" } else { "inf" }.to_owned());
    }
    let precision = style.precision.unwrap_or(6);
    let (mut digits, exponent) = match style.letter.to_ascii_lowercase() {
        b'f' => (format!("{magnitude:.precision$}"), String::new()),
        b'e' => {
            let (digits, exponent) = scientific(magnitude, precision);
            (digits, format!("e{exponent:+03}"))
        }
        b'g' => general(magnitude, precision.max(1), style.is_alternative),
        _ => {
            prefix += "0x";
            hexadecimal(magnitude, style.precision)
        }
    };
    if style.is_alternative && !digits.contains('.') {
        digits.push('.');
    }
    style.in_its_case(&prefix, digits + &exponent)
}

fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("Rust writes an exponent");
    (digits.to_owned(), exponent.parse().expect("an exponent is a number"))
}

fn general(magnitude: f64, significant: usize, keeps_zeros: bool) -> (String, String) {
    let (digits, exponent) = scientific(magnitude, significant - 1);
    let (digits, exponent) = match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(decimals) if exponent >= -4 => (format!("{magnitude:.decimals$}"), String::new()),
        _ => (digits, format!("e{exponent:+03}")),
    };
    (if keeps_zeros { digits } else { without_last_zeros(&digits) }, exponent)
}

fn without_last_zeros(digits: &str) -> String {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.to_owned()
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    let bits = magnitude.to_bits();
    let fraction = bits & ((1 << FRACTION_BITS) - 1);
    let (mut significand, exponent) = match (bits >> FRACTION_BITS) as i32 {
        0 if fraction == 0 => (0, 0),
        0 => (fraction, -1022),
        biased => (fraction | 1 << FRACTION_BITS, biased - 1023),
    };
    let wanted = precision.unwrap_or(FRACTION_BITS / 4);
    let kept = wanted.min(FRACTION_BITS / 4);
    let dropped_bits = FRACTION_BITS - 4 * kept;
    if dropped_bits != 0 {
        // To the nearest, and from a tie to even.
        significand += (1 << (dropped_bits - 1)) - 1 + (significand >> dropped_bits & 1);
    }
    let mut digits = format!("{:01$x}{2}", significand >> dropped_bits, kept + 1, "0".repeat(wanted - kept));
    if wanted != 0 {
        digits.insert(1, '.');
    }
    (if precision.is_some() { digits } else { without_last_zeros(&digits) }, format!("p{exponent:+}"))
}
