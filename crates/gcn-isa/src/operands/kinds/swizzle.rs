//! The lane pattern of `ds_swizzle_b32`: `offset:swizzle(SWAP,4)`.

use crate::operands::matcher::Matcher;
use crate::operands::printer::Printer;
use crate::target::Generation;
use crate::text::problem::{Mismatch, Parse};

const QUAD_MODE: u64 = 0x8000;
const ROTATE_MODE: u64 = 0xc000;
const FFT_MODE: u64 = 0xe000;
const LANE_MASK: u64 = 31;

/// A lane reads from lane `(own & and | or) ^ xor`.
fn bitmask(and: u64, or: u64, xor: u64) -> u64 {
    and | or << 5 | xor << 10
}

fn argument(matcher: &mut Matcher, max: u64) -> Parse<u64> {
    matcher.cursor.expect(b',')?;
    Ok(matcher.integer_in(0..=max as i64)? as u64)
}

fn group_size(matcher: &mut Matcher, low: i64, high: i64) -> Parse<u64> {
    matcher.cursor.expect(b',')?;
    let start = matcher.cursor.at;
    let size = matcher.integer_in(low..=high)? as u64;
    if size.is_power_of_two() {
        Ok(size)
    } else {
        Err(Mismatch::new(matcher.cursor.since(start), "a group's size is a power of two"))
    }
}

pub fn parse(matcher: &mut Matcher) -> Parse<u64> {
    if !matcher.cursor.eat_pair("swizzle", b'(') {
        return Ok(matcher.integer_in(0..=0xffff)? as u64);
    }
    let span = matcher.cursor.token();
    let value = match matcher.cursor.take_word() {
        b"QUAD_PERM" => {
            (0..4).try_fold(QUAD_MODE, |value, lane| Parse::Ok(value | argument(matcher, 3)? << (2 * lane)))?
        }
        b"BITMASK_PERM" => parse_bitmask(matcher)?,
        b"BROADCAST" => {
            let size = group_size(matcher, 2, 32)?;
            bitmask(32 - size, argument(matcher, size - 1)?, 0)
        }
        b"SWAP" => bitmask(LANE_MASK, 0, group_size(matcher, 1, 16)?),
        b"REVERSE" => bitmask(LANE_MASK, 0, group_size(matcher, 2, 32)? - 1),
        b"FFT" | b"ROTATE" if matcher.operation.generation() < Generation::Gfx9 => {
            return Err(Mismatch::new(span, "this mode needs GFX9 or later"));
        }
        b"FFT" => FFT_MODE | argument(matcher, LANE_MASK)?,
        b"ROTATE" => ROTATE_MODE | argument(matcher, 1)? << 10 | argument(matcher, LANE_MASK)? << 5,
        _ => {
            return Err(Mismatch::new(
                span,
                "expected QUAD_PERM, BITMASK_PERM, BROADCAST, SWAP, REVERSE, FFT or ROTATE",
            ));
        }
    };
    matcher.cursor.expect(b')').map(|()| value)
}

/// What each letter of `"01pi0"` does to one bit of the lane number.
const LETTERS: [(u8, u64); 4] = [(b'0', 0), (b'1', 1 << 5), (b'p', 1), (b'i', 1 | 1 << 10)];

fn parse_bitmask(matcher: &mut Matcher) -> Parse<u64> {
    matcher.cursor.expect(b',')?;
    let value = match matcher.cursor.rest().first_chunk::<7>() {
        Some([b'"', letters @ .., b'"']) => letters
            .iter()
            .try_fold(0, |value, letter| Some(value << 1 | LETTERS.iter().find(|(known, _)| known == letter)?.1)),
        _ => None,
    };
    let value = value
        .ok_or_else(|| Mismatch::new(matcher.cursor.operand(), "expected five of `0`, `1`, `p` and `i`, in quotes"))?;
    matcher.cursor.advance(7);
    Ok(value)
}

pub fn print(printer: &mut Printer, value: u64) {
    let has_new_modes = printer.operation.generation() >= Generation::Gfx9;
    let [and, or, xor] = [0, 5, 10].map(|shift| value >> shift & LANE_MASK);
    let mut call = |mode: &str, arguments: &[u64]| {
        printer.text("swizzle(");
        printer.text(mode);
        for &argument in arguments {
            printer.byte(b',');
            printer.decimal(argument);
        }
        printer.byte(b')');
    };
    let size = 32 - and;
    match value {
        _ if has_new_modes && value == FFT_MODE | and => call("FFT", &[and]),
        _ if has_new_modes && value & !0x7e0 == ROTATE_MODE => call("ROTATE", &[xor & 1, or]),
        _ if value & !0xff == QUAD_MODE => call("QUAD_PERM", &[0, 2, 4, 6].map(|shift| value >> shift & 3)),
        QUAD_MODE.. => printer.decimal(value),
        _ if (and, or) == (LANE_MASK, 0) && xor.is_power_of_two() => call("SWAP", &[xor]),
        _ if (and, or) == (LANE_MASK, 0) && xor > 0 && (xor + 1).is_power_of_two() => call("REVERSE", &[xor + 1]),
        _ if size > 1 && size.is_power_of_two() && or < size && xor == 0 => call("BROADCAST", &[size, or]),
        _ => print_bitmask(printer, value),
    }
}

fn print_bitmask(printer: &mut Printer, value: u64) {
    let letter =
        |bit: u32| LETTERS.iter().find(|(_, bits)| *bits == value >> bit & bitmask(1, 1, 1)).map(|(letter, _)| *letter);
    match [4, 3, 2, 1, 0].map(letter) {
        [Some(a), Some(b), Some(c), Some(d), Some(e)] => {
            printer.text("swizzle(BITMASK_PERM,\"");
            printer.bytes(&[a, b, c, d, e]);
            printer.text("\")");
        }
        _ => printer.decimal(value),
    }
}
