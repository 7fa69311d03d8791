//! Sums, products and comparisons, with the flags that they leave.

use crate::domain::{Operator, Wave, Word};
use crate::double::Double;
use crate::inputs::Inputs;
use crate::integer::{Integer, Sign, Single};
use gcn_isa::{Family, Relation};

/// `None` for the relations that only floats have.
pub fn compare<W: Word, I: Integer<W>>(relation: Relation, a: I, b: I, sign: Sign) -> Option<Single<W>> {
    Some(match relation {
        Relation::Never => Single::constant(0),
        Relation::Always => Single::constant(1),
        Relation::Equal => a.equals(b),
        Relation::Unequal => a.equals(b).is_zero(),
        Relation::Less => a.is_less(b, sign),
        Relation::AtLeast => a.is_less(b, sign).is_zero(),
        Relation::Greater => b.is_less(a, sign),
        Relation::AtMost => b.is_less(a, sign).is_zero(),
        _ => return None,
    })
}

pub fn abs<W: Word, I: Integer<W>>(value: I) -> I {
    let zero = I::constant(0);
    I::choose(value.is_less(zero, Sign::Signed), zero - value, value)
}

/// The low word of the product of the first two sources, which have 32 bits or fewer.
pub fn product<S: Wave>(inputs: &Inputs<S>) -> Single<S::Word> {
    match (inputs.source_bits(), inputs.sign()) {
        (24, Sign::Unsigned) => inputs.single(0).apply(Operator::Multiply24, inputs.single(1)),
        (24, Sign::Signed) => inputs.single(0).apply(Operator::MultiplySigned24, inputs.single(1)),
        _ => inputs.narrow(0) * inputs.narrow(1),
    }
}

/// A 64-bit product of two words plus a 64-bit addend, and bit 64 of the exact sum.
pub fn wide_multiply_add<S: Wave>(inputs: &Inputs<S>) -> (Double<S::Word>, Single<S::Word>) {
    let product = Double::product(inputs.single(0), inputs.single(1), inputs.sign());
    let addend: Double<_> = inputs.source(2);
    let sum = product + addend;
    let carry = sum.is_less(addend, Sign::Unsigned);
    match inputs.sign() {
        Sign::Unsigned => (sum, carry),
        Sign::Signed => (sum, carry ^ ((product.high ^ addend.high) >> Single::constant(31))),
    }
}

/// The carry, the borrow or the overflow of an operation on words.
pub fn overflow<S: Wave>(family: Family, inputs: &Inputs<S>) -> Option<Single<S::Word>> {
    let (a, b) = (inputs.single(0), inputs.single(1));
    Some(match (family, inputs.sign()) {
        (Family::Add, Sign::Unsigned) => a.carry(b),
        (Family::Add, Sign::Signed) => a.apply(Operator::AddOverflow, b),
        (Family::Subtract, Sign::Unsigned) => a.borrow(b),
        (Family::Subtract, Sign::Signed) => a.apply(Operator::SubtractOverflow, b),
        (Family::AddCarry, _) => a.carry(b) | (a + b).carry(inputs.flag()?),
        (Family::SubtractBorrow, _) => a.borrow(b) | (a - b).borrow(inputs.flag()?),
        (Family::ScaledAdd(count), _) => {
            let scaled = a << Single::constant(count.into());
            let is_too_large = Single::constant((u32::MAX >> count).into()).is_less(a, Sign::Unsigned);
            is_too_large | scaled.carry(b)
        }
        _ => return None,
    })
}
