//! Varied operands for the forms of the table.

use super::{Ours, with_literal};
use fastrand::Rng;
use gcn_isa::Template;

/// How often a field is drawn again to find a valid operand.
const DRAWS: usize = 12;

/// Spreads the low bits of `value` over the bits of `mask`.
fn deposit(mut value: u64, mask: u128) -> u128 {
    (0..u128::BITS).filter(|bit| mask >> bit & 1 != 0).fold(0, |bits, bit| {
        let next = u128::from(value & 1);
        value >>= 1;
        bits | next << bit
    })
}

/// Uniform numbers would seldom be an aligned range, a special register or a literal.
fn draw(random: &mut Rng) -> u64 {
    match random.u8(0..8) {
        0 => random.u64(100..128),
        1 => random.u64(229..256),
        2 => random.u64(254..256),
        3 | 4 => random.u64(..) & !3,
        5 => random.u64(..) & !1 | 0x100,
        _ => random.u64(..),
    }
}

/// Code for the template that is valid or nearly so.
pub fn vary(ours: &Ours, template: &Template, random: &mut Rng) -> Vec<u8> {
    let mut bits = template.bits;
    let literal = random.u64(..);
    let faults = |bits| {
        ours.list(&with_literal(bits, template.words, literal))
            .map_or(usize::MAX, |(text, _)| text.matches("invalid(").count())
    };
    let share_of_modifiers = random.u8(0..4);
    let modifiers = template.modifiers.iter().filter(|_| random.u8(0..6) < share_of_modifiers).collect::<Vec<_>>();
    for &mask in modifiers.into_iter().chain(&template.operands) {
        let (before, mut fewest) = (faults(bits), usize::MAX);
        for _ in 0..DRAWS {
            let drawn = bits & !mask | deposit(draw(random), mask);
            let after = faults(drawn);
            if after <= before && after < fewest {
                (bits, fewest) = (drawn, after);
            }
            if fewest == 0 || fewest < before {
                break;
            }
        }
    }
    // One fault, or one bit that may be no field's, finds what LLVM allows and the table does not.
    match (random.u8(0..4), random.choice(&template.operands)) {
        (0, Some(&mask)) => bits = bits & !mask | deposit(draw(random), mask),
        (1, _) => bits ^= 1 << random.u32(0..32 * u32::from(template.words)),
        _ => {}
    }
    with_literal(bits, template.words, literal)
}
