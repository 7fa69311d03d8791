//! Constants that have an encoding, and that the hardware would read as another value.

use crate::operands::constant::{Constant, FIRST_FLOAT};
use crate::operands::matcher::Matcher;
use crate::suggest::Hint;
use crate::table::Name;
use crate::table::schema::{Class, NO, RegisterSlot, Suffix, Traits, Type};
use crate::target::Generation;
use crate::text::expression::Number;
use crate::text::problem::{Fault, Problem};
use std::ops::Range;

/// A fault or a warning for `number`, which is written at `span` and encoded as `constant`.
#[inline]
pub fn check(
    matcher: &mut Matcher,
    register: &RegisterSlot,
    number: Number,
    constant: Constant,
    span: &Range<usize>,
) -> Option<Problem> {
    let operation = &matcher.operation;
    match (constant, register.ty, number) {
        (Constant::Word(word), Type::B64, Number::Integer(..0)) => Some(zero_extended(word, register, span)),
        (Constant::Word(word), Type::I64, Number::Integer(0x8000_0000..)) => {
            sign_extended(word, &matcher.cursor.line[span.clone()], span)
        }
        (Constant::Word(word), ty, Number::Real(_)) if ty == Type::B16 || operation.shape.is(Traits::F16_SOURCE) => {
            Some(low_half(word, number, span))
        }
        // Only the mixed-precision instructions have `op_sel_hi` for a source of one half. It is still to come.
        (Constant::Word(1..), Type::F16 | Type::Bf16, Number::Real(_))
            if operation.shape.slot(Name::OpSelHi).is_some() =>
        {
            matcher.notes.mixed_literals |= 1 << (matcher.index - 1);
            None
        }
        (Constant::Truncated(word), ..) => Some(high_word(word, register, span)),
        (Constant::Inline(_), ..) if operation.shape.is(Traits::NO_INLINE) => {
            let message = "LLVM 24 avoids an inline constant for this instruction, as the hardware may misread it";
            Some(
                Problem::new(span.clone(), message).with_hint("write `lit(...)`, or `inline(...)` to keep these bytes"),
            )
        }
        (Constant::Inline(FIRST_FLOAT..), Type::Bf16, _)
            if operation.generation() >= Generation::Gfx12_5 && register.half.exists() =>
        {
            // One word has no bit to choose a constant's half. In the longer form, `op_sel` is still to come.
            let high_half = if operation.shape.suffix == Suffix::E32 { NO } else { register.half };
            matcher.notes.inline_bf16 = Some((matcher.index as u8, high_half));
            None
        }
        _ => None,
    }
}

fn fault(span: &Range<usize>, message: impl Into<String>, hint: impl Into<Hint>) -> Problem {
    Problem::new(span.clone(), message).with_hint(hint).with_fault(Fault::ConstantValue)
}

/// How the operand gets all 64 bits of a value.
fn way_to_whole_value(register: &RegisterSlot) -> &'static str {
    match register.class.meets(Class::LITERAL64) {
        true => "leave out `lit`",
        false => "put its two words in a pair of registers",
    }
}

#[cold]
fn high_word(word: u32, register: &RegisterSlot, span: &Range<usize>) -> Problem {
    let kept = f64::from_bits(u64::from(word) << 32);
    let whole = way_to_whole_value(register);
    fault(
        span,
        format!("a literal holds only the high 32 bits of a double, so this is {kept:?}"),
        format!("for the whole value, {whole}; if the high word is enough, write `{kept:?}`"),
    )
}

#[cold]
fn zero_extended(word: u32, register: &RegisterSlot, span: &Range<usize>) -> Problem {
    let whole = way_to_whole_value(register);
    fault(
        span,
        format!("a literal has 32 bits, and the hardware extends it with zeros here, which gives {word:#x}"),
        format!("for the 64-bit value, {whole}; if zeros are meant, write `{word:#x}`"),
    )
}

#[cold]
fn sign_extended(word: u32, text: &[u8], span: &Range<usize>) -> Option<Problem> {
    let negative = format!("-{:#x}", word.wrapping_neg());
    let message =
        format!("a literal has 32 bits, and the hardware extends it with its sign here, which gives {negative}");
    let hint = format!("for the positive value, put its two words in a pair of registers; else write `{negative}`");
    // A listing spells the literal's own bits so, where a negative number would get another encoding.
    if text == format!("lit({word:#x})").as_bytes() { None } else { Some(fault(span, message, hint)) }
}

#[cold]
fn low_half(word: u32, number: Number, span: &Range<usize>) -> Problem {
    let example = Type::F16.convert(number).map(|bits| format!(": as an f16, this is {bits:#x}")).unwrap_or_default();
    fault(
        span,
        format!("this becomes an f32, of which the operand takes the low half: {:#x}", word as u16),
        format!("write the 16 bits as an integer{example}"),
    )
}

/// `op_sel_hi` makes a source one of 16 bits and not an f32, and `op_sel` then chooses the high half.
#[cold]
pub fn check_mixed_literals(matcher: &mut Matcher) {
    let reads_low_half = matcher.operation.value(Name::OpSelHi) & !matcher.operation.value(Name::OpSel);
    let misread = u64::from(matcher.notes.mixed_literals) & !reads_low_half;
    if misread != 0 {
        let operand = 1 + misread.trailing_zeros() as usize;
        let message = "this becomes a float of 16 bits in the literal's low half, but the source is not read as one";
        let hint =
            "put the value in a register; if 16 bits are enough, give this source 1 in `op_sel_hi` and 0 in `op_sel`";
        matcher.flag(fault(&matcher.span_of(operand), message, hint));
    }
}

/// An inline float reaches a `bf16` operand as an f32, so only the high half has its value.
#[cold]
pub fn check_inline_bf16(matcher: &mut Matcher) {
    if let Some((operand, high_half)) = matcher.notes.inline_bf16
        && !high_half.get(matcher.operation.bits)
    {
        let message = "an inline float reaches this instruction as an f32, and it reads the low half, which is 0";
        let hint = "use the `_e64` form with `op_sel:[1,0]`, or write `lit(...)`";
        matcher.flag(fault(&matcher.span_of(operand.into()), message, hint));
    }
}
