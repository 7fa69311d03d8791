//! DPP: which lane each lane takes its first source from.

use crate::operands::matcher::Matcher;
use crate::operands::modifier::{PATTERNS, Pattern, QUAD_PERMUTE, ROW_BROADCAST};
use crate::operands::printer::Printer;
use crate::table::schema::{Kind, Slot};
use crate::target::Generation;
use crate::text::problem::{Mismatch, Parse, Reason};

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
