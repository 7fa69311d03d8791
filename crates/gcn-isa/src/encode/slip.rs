//! An integer written for a float operand, or the reverse. Both assemble, and seldom do what was meant.

use super::Encoder;
use super::search::{Closest, first_fit};
use crate::operands::matcher::Matcher;
use crate::suggest::Hint;
use crate::table::schema::{Kind, RegisterSlot, Type, Unit};
use crate::table::{Form, Name};
use crate::text::cursor::Cursor;
use crate::text::expression::Expressions;
use crate::text::problem::Problem;
use std::ops::Range;

/// A number in decimal. Hexadecimal is how bits are written, and 0 is the same either way.
#[derive(Clone, Copy)]
enum Decimal {
    Integer(i64),
    Float(f64),
}

impl Decimal {
    #[inline]
    fn read(text: &[u8]) -> Option<Decimal> {
        if !matches!(text.strip_prefix(b"-").unwrap_or(text), [b'1'..=b'9', ..] | [b'0', b'.', ..]) {
            return None;
        }
        let mut cursor = Cursor::new(text);
        let number = cursor.plain_integer(false).map(Decimal::Integer);
        number.or_else(|| cursor.plain_float(false).filter(|&value| value != 0.0).map(Decimal::Float))
    }
}

/// `matcher` has read a line as `form`.
pub fn find(matcher: &Matcher, form: Form) -> Option<Problem> {
    let operation = &matcher.operation;
    if !matches!(operation.shape.unit, Unit::Valu | Unit::Salu) {
        return None;
    }
    let name = form.mnemonic().text();
    if name.starts_with("v_dual_") {
        return find_in_dual(matcher.cursor.line);
    }
    let spans = (0..operation.shape.operands.into()).map(|index| matcher.span_of(index));
    spans.enumerate().find_map(|(index, span)| {
        let number = Decimal::read(&matcher.cursor.line[span.clone()])?;
        let slot = operation.shape.operands().nth(index)?;
        let (Kind::Register(RegisterSlot { ty, .. }) | Kind::Constant(ty)) = slot.kind else { return None };
        let (message, hint) = match number {
            Decimal::Integer(value) if takes_float(name, slot.name, ty) => return Some(integer_for_float(value, span)),
            Decimal::Float(value) if is_bits(ty) && is_slip_in(name, operation.trailer_size != 0) => (
                format!("this operand is an integer, so it gets the bits of the float {value:?}"),
                "write an integer, or use the instruction for floats".to_owned(),
            ),
            _ => return None,
        };
        Some(Problem::new(span, message).with_hint(hint))
    })
}

fn integer_for_float(value: i64, span: Range<usize>) -> Problem {
    let float = format!("{value}.0");
    let hint = Hint::respell(format!("write `{float}`, or the bits in hexadecimal"), &value.to_string(), &[&float]);
    Problem::new(span, format!("this operand is a float, so {value} gives its bits and not its value")).with_hint(hint)
}

/// The matcher keeps only one half of a dual instruction, so this goes by the text.
fn find_in_dual(line: &[u8]) -> Option<Problem> {
    let joint = line.windows(2).position(|pair| pair == b"::")?;
    for half in [0..joint, joint + 2..line.len()] {
        if !is_float_half(&line[half.clone()]) {
            continue;
        }
        let mut start = half.start;
        for operand in line[half].split(|&byte| byte == b',') {
            let text = operand.trim_ascii();
            if let (Some(Decimal::Integer(value)), true) =
                (Decimal::read(text), text.iter().skip(1).all(u8::is_ascii_digit))
            {
                let at = start + operand.len() - operand.trim_ascii_start().len();
                return Some(integer_for_float(value, at..at + text.len()));
            }
            start += operand.len() + 1;
        }
    }
    None
}

/// The sources of each half of a dual instruction are of one kind.
fn is_float_half(half: &[u8]) -> bool {
    let name = String::from_utf8_lossy(Cursor::new(half.trim_ascii_start()).word()).to_lowercase();
    name.contains("_f32") || name.contains("_f64")
}

fn is_bits(ty: Type) -> bool {
    matches!(ty, Type::B16 | Type::B32 | Type::B64 | Type::I64)
}

fn takes_float(mnemonic: &str, operand: Name, ty: Type) -> bool {
    (!is_bits(ty) || is_scalar_float(mnemonic)) && !takes_bits(mnemonic, operand)
}

/// The table has some of their operands as bits, since LLVM converts constants so.
fn is_scalar_float(mnemonic: &str) -> bool {
    mnemonic.starts_with("s_") && (mnemonic.ends_with("_f32") || mnemonic.ends_with("_f16"))
}

/// Whether the operand has a float's type only for the sake of `neg`, `abs` or its halves.
fn takes_bits(mnemonic: &str, operand: Name) -> bool {
    let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
    has(&["_cndmask_", "_pack_", "_fp8", "_bf8", "_scale"]) || operand == Name::Src1 && has(&["_class_", "_ldexp_"])
}

/// Compilers write an inline float for any integer that has its bits, as in the sums and comparisons of math libraries.
fn is_slip_in(mnemonic: &str, is_literal: bool) -> bool {
    let operation = mnemonic.split('_').nth(1).unwrap_or_default();
    let is_arithmetic =
        ["add", "sub", "min", "max", "med", "cmp", "cvt", "mul", "mad"].iter().any(|it| operation.starts_with(it));
    is_on_integers(mnemonic) && is_arithmetic && (is_literal || operation == "mul")
}

impl Encoder {
    /// Whether the operand that has the byte at `offset` is a number to count or compute with as an integer, and not
    /// bits that may as well be a float's.
    #[cold]
    pub fn takes_integer_at(&self, offset: usize, line: &[u8], expressions: &mut dyn Expressions) -> bool {
        let is_integer = |matcher: &mut Matcher, form: Form| {
            let name = form.mnemonic().text();
            let mut slots = form.shape().operands().enumerate();
            let found = slots.find(|(index, _)| matcher.span_of(*index).contains(&offset));
            let Some((_, slot)) = found else { return false };
            let (Kind::Register(RegisterSlot { ty, .. }) | Kind::Constant(ty)) = slot.kind else { return false };
            let is_shift = ["lshl", "lshr", "ashr"].iter().any(|shift| name.contains(shift));
            let is_exponent = name.contains("_ldexp_") && slot.name == Name::Src1;
            !name.starts_with("v_dual_") && (is_exponent || is_bits(ty) && (is_shift || is_on_integers(name)))
        };
        first_fit(self.target, line, expressions, |_| true, &mut Closest::default(), is_integer) == Some(true)
    }

    /// Whether the instruction computes with the operand that has the byte at `offset` as a float.
    #[cold]
    pub fn takes_float_at(&self, offset: usize, line: &[u8], expressions: &mut dyn Expressions) -> bool {
        if let Some(joint) = line.windows(2).position(|pair| pair == b"::") {
            return is_float_half(if offset < joint { line } else { &line[joint + 2..] });
        }
        let is_float = |matcher: &mut Matcher, form: Form| {
            let mut slots = form.shape().operands().enumerate();
            let found = slots.find(|(index, _)| matcher.span_of(*index).contains(&offset));
            let Some((_, slot)) = found else { return false };
            let (Kind::Register(RegisterSlot { ty, .. }) | Kind::Constant(ty)) = slot.kind else { return false };
            takes_float(form.mnemonic().text(), slot.name, ty)
        };
        let mut closest = Closest::letting_faults_pass();
        first_fit(self.target, line, expressions, |_| true, &mut closest, is_float) == Some(true)
    }
}

fn is_on_integers(mnemonic: &str) -> bool {
    mnemonic.rsplit('_').next().is_some_and(|ty| ty.starts_with(['i', 'u']))
}
