//! The formats of C's `printf`, with OpenCL's vectors.

use super::numbers::{self, Style};
use crate::runtime::arguments::NumberType;
use gcn_object::little_endian;

/// The most for a width or a precision.
const WIDEST: usize = 4096;

/// The most that one call prints, but for its last conversion.
const LONGEST: usize = 1 << 20;

pub enum Item<'m> {
    Number { bits: u64, size: usize },
    Text(&'m [u8]),
}

/// The arguments of one call.
pub trait Items<'m> {
    /// One item, or the elements of a vector. `None` if there are no more.
    fn next(&mut self, conversion: &Conversion) -> Option<Vec<Item<'m>>>;
}

/// HIP's arguments: 8 bytes for each, and each string in its place, padded likewise.
pub struct Words<'m>(pub &'m [u8]);

impl<'m> Words<'m> {
    pub fn word(&mut self) -> Option<u64> {
        self.0.split_off(..8).map(little_endian)
    }

    pub fn string(&mut self) -> &'m [u8] {
        let text = until_zero(self.0);
        self.0 = self.0.get((text.len() + 1).next_multiple_of(8)..).unwrap_or_default();
        text
    }
}

impl<'m> Items<'m> for Words<'m> {
    fn next(&mut self, conversion: &Conversion) -> Option<Vec<Item<'m>>> {
        if conversion.is_string() && !self.0.is_empty() {
            return Some(vec![Item::Text(self.string())]);
        }
        Some(vec![Item::Number { bits: self.word()?, size: 8 }])
    }
}

pub fn until_zero(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// What stands between a `%` and its letter.
#[derive(Default)]
pub struct Conversion {
    style: Style,
    is_left_aligned: bool,
    pads_with_zeros: bool,
    width: usize,
    /// 1 for a scalar.
    pub elements: usize,
    /// Of an integer.
    bytes: usize,
}

impl Conversion {
    pub fn is_string(&self) -> bool {
        self.style.letter == b's'
    }

    /// Takes one from behind a `%`. A `*` takes an argument.
    fn read<'m>(rest: &mut &[u8], items: &mut impl Items<'m>) -> Option<Conversion> {
        let mut this = Conversion { elements: 1, bytes: 4, ..Conversion::default() };
        loop {
            match rest.first()? {
                b'-' => this.is_left_aligned = true,
                b'0' => this.pads_with_zeros = true,
                b'#' => this.style.is_alternative = true,
                b'+' => this.style.positive_sign = "+",
                b' ' if this.style.positive_sign.is_empty() => this.style.positive_sign = " ",
                b' ' => {}
                _ => break,
            }
            *rest = &rest[1..];
        }
        let width = count(rest, items)?;
        this.is_left_aligned |= width < 0;
        this.width = (width.unsigned_abs() as usize).min(WIDEST);
        if eat(rest, b".") {
            this.style.precision = usize::try_from(count(rest, items)?).ok().map(|digits| digits.min(WIDEST));
        }
        if eat(rest, b"v") {
            this.elements = count(rest, items)?.clamp(1, 16) as usize;
        }
        let lengths = [("hh", 1), ("hl", 4), ("h", 2), ("ll", 8), ("l", 8), ("j", 8), ("z", 8), ("t", 8), ("L", 8)];
        if let Some((_, bytes)) = lengths.into_iter().find(|(length, _)| eat(rest, length.as_bytes())) {
            this.bytes = bytes;
        }
        this.style.letter = *rest.split_off_first()?;
        b"diouxXcspfFeEgGaA".contains(&this.style.letter).then_some(this)
    }

    fn write(&self, item: &Item, out: &mut Vec<u8>) {
        let style = &self.style;
        let (bits, size) = match *item {
            Item::Text(text) => {
                return self.pad("", &text[..text.len().min(style.precision.unwrap_or(usize::MAX))], false, out);
            }
            Item::Number { bits, size } => (bits, size),
        };
        let unused_bits = 64 - 8 * self.bytes.min(size);
        let has_zeros = style.precision.is_none();
        let ((prefix, digits), takes_zeros) = match style.letter {
            b'c' => return self.pad("", &[bits as u8], false, out),
            b'p' if bits == 0 => return self.pad("", b"(nil)", false, out),
            b'p' => (("0x".to_owned(), format!("{bits:x}")), false),
            b'd' | b'i' => (numbers::integer(((bits as i64) << unused_bits >> unused_bits).into(), style), has_zeros),
            b'o' | b'u' | b'x' | b'X' => {
                (numbers::integer((bits << unused_bits >> unused_bits).into(), style), has_zeros)
            }
            _ => {
                let ty = match size {
                    2 => NumberType::F16,
                    4 => NumberType::F32,
                    _ => NumberType::F64,
                };
                let value = ty.float_of(bits);
                (numbers::float(value, style), value.is_finite())
            }
        };
        self.pad(&prefix, digits.as_bytes(), takes_zeros, out);
    }

    /// Zeros go between the prefix and the body.
    fn pad(&self, prefix: &str, body: &[u8], takes_zeros: bool, out: &mut Vec<u8>) {
        let gap = self.width.saturating_sub(prefix.len() + body.len());
        let prefix = prefix.as_bytes();
        let spaces = b" ".repeat(gap);
        let zeros = b"0".repeat(gap);
        let parts = if self.is_left_aligned {
            [prefix, body, &spaces]
        } else if self.pads_with_zeros && takes_zeros {
            [prefix, &zeros, body]
        } else {
            [&spaces, prefix, body]
        };
        out.extend(parts.concat());
    }
}

fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

/// Digits, of which there may be none, or a `*`.
fn count<'m>(rest: &mut &[u8], items: &mut impl Items<'m>) -> Option<i32> {
    if eat(rest, b"*") {
        let given = items.next(&Conversion { elements: 1, ..Conversion::default() })?;
        let &Item::Number { bits, .. } = given.first()? else { return None };
        return Some(bits as i32);
    }
    let digits = rest.split_off(..rest.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    Some(digits.iter().fold(0, |number: i32, digit| number.saturating_mul(10).saturating_add((digit - b'0').into())))
}

/// A conversion that is not known, or that has no argument, is left as it is written.
pub fn format<'m>(pattern: &[u8], items: &mut impl Items<'m>) -> Vec<u8> {
    let mut out = Vec::new();
    let mut rest = pattern;
    while out.len() < LONGEST {
        let start = rest;
        let Some(&byte) = rest.split_off_first() else { break };
        if byte != b'%' || eat(&mut rest, b"%") {
            out.push(byte);
            continue;
        }
        let conversion = Conversion::read(&mut rest, items);
        let Some((elements, conversion)) = conversion.and_then(|it| Some((items.next(&it)?, it))) else {
            out.extend(&start[..start.len() - rest.len()]);
            continue;
        };
        for (index, element) in elements.iter().enumerate() {
            if index != 0 {
                out.push(b',');
            }
            conversion.write(element, &mut out);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(pattern: &str, words: &[u64]) -> String {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        String::from_utf8(format(pattern.as_bytes(), &mut Words(&bytes))).unwrap()
    }

    #[test]
    fn integers_are_printed_as_in_c() {
        let minus_five = u64::from(-5_i32 as u32);
        for (pattern, word, text) in [
            ("%d", minus_five, "-5"),
            ("%u", minus_five, "4294967291"),
            ("%ld", minus_five, "4294967291"),
            ("%lli", u64::MAX, "-1"),
            ("%hhd", 0x1ff, "-1"),
            ("%hx", 0x12345, "2345"),
            ("%05d", minus_five, "-0005"),
            ("%-5d|", 7, "7    |"),
            ("%+06.3d", 7, "  +007"),
            ("% d", 7, " 7"),
            ("%+u", 7, "7"),
            ("%.0d", 0, ""),
            ("%#010X", 0xbeef, "0X0000BEEF"),
            ("%#x", 0, "0"),
            ("%#o", 8, "010"),
            ("%3c", 65, "  A"),
            ("%p", 0x7000, "0x7000"),
            ("100%% %q", 1, "100% %q"),
        ] {
            assert_eq!(printed(pattern, &[word]), text, "{pattern}");
        }
    }

    #[test]
    fn floats_are_printed_as_in_c() {
        for (pattern, value, text) in [
            ("%f", 1.5, "1.500000"),
            ("%.0f", 2.5, "2"),
            ("%#.0f", 2.5, "2."),
            ("%08.2f", -1.005, "-0001.00"),
            ("%e", 12345.678, "1.234568e+04"),
            ("%.1E", 1e-100, "1.0E-100"),
            ("%g", 0.0001, "0.0001"),
            ("%g", 0.00001, "1e-05"),
            ("%g", 999999.5, "1e+06"),
            ("%g", 100000.0, "100000"),
            ("%#g", 1.5, "1.50000"),
            ("%g", -0.0, "-0"),
            ("%05f", f64::NEG_INFINITY, " -inf"),
            ("%F", f64::NAN, "NAN"),
            ("%a", 1.5, "0x1.8p+0"),
            ("%.1A", 0.1, "0X1.AP-4"),
            ("%a", 0.0, "0x0p+0"),
            ("%a", 5e-324, "0x0.0000000000001p-1022"),
        ] {
            assert_eq!(printed(pattern, &[f64::to_bits(value)]), text, "{pattern}");
        }
    }

    #[test]
    fn strings_stand_in_place_and_a_star_takes_an_argument() {
        let [eight, two] = [*b"eight ch", *b"ab\0\0\0\0\0\0"].map(u64::from_le_bytes);
        assert_eq!(printed("%s|%*.1s|%d|%d", &[eight, 0, 3, two, 9]), "eight ch|  a|9|%d");
        assert_eq!(printed("%999999999999d", &[1]).len(), WIDEST);
    }
}
