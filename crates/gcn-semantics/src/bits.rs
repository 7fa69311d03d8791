//! The operations that work on bits.

use crate::domain::Word;
use crate::integer::{Integer, Sign, Single};
use gcn_isa::{Logic, Side};

pub fn logic<W: Word, I: Integer<W>>(logic: Logic, a: I, b: I) -> I {
    match logic {
        Logic::And => a & b,
        Logic::Or => a | b,
        Logic::Xor => a ^ b,
        Logic::Nand => !(a & b),
        Logic::Nor => !(a | b),
        Logic::Xnor => !(a ^ b),
        Logic::AndNot0 => b.and_not(a),
        Logic::AndNot1 => a.and_not(b),
        Logic::OrNot0 => !a | b,
        Logic::OrNot1 => a | !b,
    }
}

/// The function whose truth table is `table`, with the first source as the highest bit of the index.
///
/// A domain loses something at each step, so this takes as few as it can find.
pub fn bit_table<W: Word>(table: u8, sources: &[Single<W>]) -> Single<W> {
    let [first, rest @ ..] = sources else { return Single::constant(-i64::from(table & 1)) };
    let entries = 1 << rest.len();
    let always = (1 << entries) - 1;
    let (if_set, if_clear) = (table >> entries & always, table & always);
    let part = |table| bit_table(table, rest);
    match (if_set, if_clear) {
        _ if if_set == if_clear => part(if_set),
        (_, 0) if if_set == always => *first,
        (_, 0) => *first & part(if_set),
        (0, _) => part(if_clear).and_not(*first),
        _ if if_set == always => *first | part(if_clear),
        _ if if_set ^ if_clear == always => *first ^ part(if_clear),
        _ => blend(*first, part(if_set), part(if_clear)),
    }
}

/// The bits of the first where `mask` has ones, and elsewhere those of the second.
pub fn blend<W: Word, I: Integer<W>>(mask: I, first: I, second: I) -> I {
    (mask & first) | second.and_not(mask)
}

pub fn one_bit<W: Word, I: Integer<W>>(position: Single<W>) -> I {
    I::constant(1) << position
}

/// This many ones, modulo the width.
pub fn low_ones<W: Word, I: Integer<W>>(count: Single<W>) -> I {
    one_bit::<W, I>(count) - I::constant(1)
}

/// The bits that are under `mask` after a shift.
pub fn extract_field<W: Word, I: Integer<W>>(value: I, offset: Single<W>, mask: I, sign: Sign) -> I {
    let field = value.shift_right(offset, sign) & mask;
    if sign == Sign::Unsigned {
        return field;
    }
    let sign_bit = (mask >> Single::constant(1)) + I::constant(1);
    (field ^ sign_bit) - sign_bit
}

/// The scalar unit has the offset and the width in one source, and its field may be the whole number.
pub fn extract_scalar_field<W: Word, I: Integer<W>>(value: I, control: Single<W>, sign: Sign) -> I {
    let width = (control >> Single::constant(16)) & Single::constant(0x7f);
    let is_part = width.is_less(Single::constant(I::BITS.into()), Sign::Unsigned);
    extract_field(value, control, I::choose(is_part, low_ones(width), I::constant(-1)), sign)
}

/// `position`, or -1 if `value` has no bit set.
pub fn found<W: Word, I: Integer<W>>(value: I, position: impl Fn(I) -> Single<W>) -> Single<W> {
    Single::choose(value.is_zero(), Single::constant(-1), position(value))
}

/// With ones where `value` differs from its sign.
pub fn unlike_sign<W: Word, I: Integer<W>>(value: I) -> I {
    value ^ value.shift_right_signed(Single::constant((I::BITS - 1).into()))
}

/// A half of `a` below a half of `b`.
pub fn pack<W: Word>(a: Single<W>, side_of_a: Side, b: Single<W>, side_of_b: Side) -> Single<W> {
    let low = match side_of_a {
        Side::Low => a & Single::constant(0xffff),
        Side::High => a >> Single::constant(16),
    };
    let high = match side_of_b {
        Side::Low => b << Single::constant(16),
        Side::High => b & Single::constant(0xffff_0000),
    };
    low | high
}
