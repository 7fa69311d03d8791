//! DPP: which lane each lane takes its first source from.

use crate::matcher::Matcher;
use crate::printer::Printer;
use crate::problem::{Mismatch, Parse, Reason};
use crate::schema::{Kind, Slot};
use crate::{Feature, Generation, Processor};

struct Pattern {
    name: &'static str,
    /// The control value for the lowest argument.
    first_control: u64,
    /// The lowest and the highest, if it takes one.
    arguments: Option<(i64, i64)>,
    is_on: fn(Processor) -> bool,
}

const fn pattern(
    name: &'static str,
    first_control: u64,
    arguments: Option<(i64, i64)>,
    is_on: fn(Processor) -> bool,
) -> Pattern {
    Pattern { name, first_control, arguments, is_on }
}

fn on_gcn(processor: Processor) -> bool {
    processor.generation() < Generation::Gfx10
}

const QUAD_PERMUTE: &str = "quad_perm";
/// The only pattern for 64-bit operands.
const ROW_BROADCAST: u64 = 0x150;

const PATTERNS: [Pattern; 14] = [
    pattern("row_shl", 0x101, Some((1, 15)), |_| true),
    pattern("row_shr", 0x111, Some((1, 15)), |_| true),
    pattern("row_ror", 0x121, Some((1, 15)), |_| true),
    pattern("wave_shl", 0x130, Some((1, 1)), on_gcn),
    pattern("wave_rol", 0x134, Some((1, 1)), on_gcn),
    pattern("wave_shr", 0x138, Some((1, 1)), on_gcn),
    pattern("wave_ror", 0x13c, Some((1, 1)), on_gcn),
    pattern("row_mirror", 0x140, None, |_| true),
    pattern("row_half_mirror", 0x141, None, |_| true),
    pattern("row_bcast", 0x142, Some((15, 15)), on_gcn),
    pattern("row_bcast", 0x143, Some((31, 31)), on_gcn),
    pattern("row_newbcast", ROW_BROADCAST, Some((0, 15)), |processor| processor.has(Feature::Cdna2)),
    pattern("row_share", ROW_BROADCAST, Some((0, 15)), |processor| !on_gcn(processor)),
    pattern("row_xmask", 0x160, Some((0, 15)), |processor| !on_gcn(processor)),
];

pub fn is_pattern(word: &[u8]) -> bool {
    word == QUAD_PERMUTE.as_bytes() || PATTERNS.iter().any(|pattern| pattern.name.as_bytes() == word)
}

fn suits_operands(slot: &Slot, control: u64) -> bool {
    slot.kind == Kind::LanePattern || control & !15 == ROW_BROADCAST
}

pub fn parse_pattern(matcher: &mut Matcher, slot: &Slot, word: &[u8], start: usize) -> Parse<u64> {
    let processor = matcher.operation.processor();
    let mut named = PATTERNS.iter().filter(|pattern| pattern.name.as_bytes() == word && (pattern.is_on)(processor));
    let control = match named.clone().next() {
        None if word == QUAD_PERMUTE.as_bytes() => {
            matcher.cursor.expect(b':')?;
            parse_lane_list(matcher, 4)?
        }
        None => return Err(Mismatch { span: matcher.cursor.since(start), reason: Reason::Surplus }),
        Some(Pattern { arguments: None, first_control, .. }) => *first_control,
        Some(&Pattern { arguments: Some((low, high)), .. }) => {
            matcher.cursor.expect(b':')?;
            let (argument_start, argument) = (matcher.cursor.at, matcher.integer()?);
            let control = named.find_map(|pattern| {
                let (low, high) = pattern.arguments?;
                (low..=high).contains(&argument).then(|| pattern.first_control + (argument - low) as u64)
            });
            control.ok_or_else(|| match word {
                b"row_bcast" => Mismatch::new(matcher.cursor.since(argument_start), "expected 15 or 31"),
                _ => matcher.out_of_range(argument_start, argument, low..=high),
            })?
        }
    };
    if !suits_operands(slot, control) {
        let why = "with 64-bit operands, the only pattern is `row_newbcast`, or `row_share` from GFX10 on";
        return Err(Mismatch::new(matcher.cursor.since(start), why));
    }
    Ok(control)
}

pub fn print_pattern(printer: &mut Printer, slot: &Slot, control: u64) {
    let processor = printer.operation.processor();
    let found = PATTERNS.iter().find(|pattern| {
        let count = pattern.arguments.map_or(1, |(low, high)| high - low + 1) as u64;
        (pattern.is_on)(processor) && (pattern.first_control..pattern.first_control + count).contains(&control)
    });
    let is_valid = suits_operands(slot, control) && (found.is_some() || control <= 0xff);
    printer.marked(is_valid, |printer| match found {
        Some(pattern) => {
            printer.text(pattern.name);
            if let Some((low, _)) = pattern.arguments {
                printer.byte(b':');
                printer.decimal(control - pattern.first_control + low as u64);
            }
        }
        None if control <= 0xff => {
            printer.text("quad_perm:");
            print_lane_list(printer, 4, control);
        }
        None => {
            printer.key(slot);
            printer.hex(control);
        }
    });
}

/// `[3,2,1,0]`: a lane of the group for each of its `lanes` lanes.
pub fn parse_lane_list(matcher: &mut Matcher, lanes: u32) -> Parse<u64> {
    let mut value = 0;
    for lane in 0..lanes {
        matcher.cursor.expect(if lane == 0 { b'[' } else { b',' })?;
        value |= (matcher.integer_in(0..=i64::from(lanes) - 1)? as u64) << (lane * lanes.ilog2());
    }
    matcher.cursor.expect(b']').map(|()| value)
}

pub fn print_lane_list(printer: &mut Printer, lanes: u32, value: u64) {
    printer.list(0..lanes, |printer, lane| printer.decimal((value >> (lane * lanes.ilog2())) % u64::from(lanes)));
}

/// Before GFX11, `bound_ctrl:0` is an old spelling of `bound_ctrl:1`: it named the value that a lane gets.
pub fn parse_bound_control(matcher: &mut Matcher) -> Parse<u64> {
    let value = matcher.integer_in(0..=1)? as u64;
    Ok(if matcher.operation.generation() < Generation::Gfx11 { 1 } else { value })
}
