//! The address of an image instruction: one range of VGPRs, or from GFX10 on a list such as `[v4, v9, v[1:2]]`.

use super::register;
use crate::operands::matcher::Matcher;
use crate::operands::operation::{MOST_ADDRESSES, Operation};
use crate::operands::printer::Printer;
use crate::operands::register::Register;
use crate::table::Name;
use crate::table::schema::{AddressParts, Class, Kind, Slot};
use crate::target::Generation;
use crate::text::problem::{Mismatch, Parse};

/// How many registers each element of an address has; 0 after the last.
type Groups = [u8; MOST_ADDRESSES];

/// Coordinates and gradients of each dimension, in the order of `dim`.
const DIMENSIONS: [(u8, u8); 8] = [(1, 2), (2, 4), (3, 6), (3, 4), (2, 2), (3, 4), (3, 4), (4, 4)];

struct Address {
    /// Offset, bias and compare values.
    extra: u8,
    parts: AddressParts,
}

impl Address {
    fn of(slot: &Slot) -> Address {
        match slot.kind {
            Kind::ImageAddress(extra, parts) => Address { extra, parts },
            _ => Address { extra: 0, parts: AddressParts::Position },
        }
    }

    fn has_level(&self) -> bool {
        use AddressParts::*;
        matches!(self.parts, Level | PositionAndLevel | GradientsAndLevel | HalfGradientsAndLevel)
    }

    fn has_half_gradients(&self) -> bool {
        matches!(self.parts, AddressParts::HalfGradients | AddressParts::HalfGradientsAndLevel)
    }

    fn has_gradients(&self) -> bool {
        self.has_half_gradients() || matches!(self.parts, AddressParts::Gradients | AddressParts::GradientsAndLevel)
    }

    /// Node, extent, origin, direction and inverse direction, as far as the instruction has them.
    fn ray(&self, operation: &Operation) -> Option<&'static [u8]> {
        Some(match (self.parts, operation.is_set(Name::A16)) {
            (AddressParts::Ray, false) => &[1, 1, 3, 3, 3],
            (AddressParts::Ray, true) => &[1, 1, 3, 3],
            (AddressParts::Ray64, false) => &[2, 1, 3, 3, 3],
            (AddressParts::Ray64, true) => &[2, 1, 3, 3],
            (AddressParts::Ray8, _) => &[2, 2, 3, 3, 1],
            (AddressParts::DualRay, _) => &[2, 2, 3, 3, 2],
            _ => return None,
        })
    }

    /// Before GFX10 the image's descriptor has the dimension, so the instruction gives only bounds.
    fn bounds_without_dimension(&self) -> (u8, u8) {
        let (least, most) = if self.has_gradients() { (2, 9) } else { (1, 3) };
        (self.extra + least, (self.extra + most + u8::from(self.has_level())).max(4))
    }

    fn words(&self, operation: &Operation) -> u8 {
        if let Some(groups) = self.ray(operation) {
            return groups.iter().sum();
        } else if operation.generation() < Generation::Gfx10 {
            return self.bounds_without_dimension().0;
        }
        let (coordinates, gradients) = DIMENSIONS[operation.value(Name::Dim) as usize];
        let position = if self.parts == AddressParts::Level { 0 } else { coordinates } + u8::from(self.has_level());
        // 16-bit gradients are packed by direction.
        let gradients = if self.has_half_gradients() { (gradients / 2).next_multiple_of(2) } else { gradients };
        self.extra
            + position.div_ceil(1 + u8::from(operation.is_set(Name::A16)))
            + gradients * u8::from(self.has_gradients())
    }

    /// Where the encoding has too few places for single registers, the last takes a range.
    fn groups(&self, operation: &Operation, slot: &Slot) -> Groups {
        let mut groups = Groups::default();
        match self.ray(operation) {
            Some(ray) if operation.generation() >= Generation::Gfx11 => groups[..ray.len()].copy_from_slice(ray),
            _ => {
                let words = self.words(operation);
                let count = usize::from(words).min(places(operation, slot));
                groups[..count].fill(1);
                groups[count - 1] += words - count as u8;
            }
        }
        groups
    }
}

/// How many register numbers the encoding has room for.
fn places(operation: &Operation, slot: &Slot) -> usize {
    let following_words = operation.shape.slot(Name::Nsa).map_or(0, |nsa| nsa.field.max());
    slot.field.width() as usize / 8 + 4 * following_words as usize
}

pub fn trailer_size(operation: &Operation) -> u8 {
    4 * operation.value(Name::Nsa) as u8
}

fn is_list(operation: &Operation) -> bool {
    operation.generation() >= Generation::Gfx12 || operation.is_set(Name::Nsa)
}

fn number_at(operation: &Operation, slot: &Slot, index: usize) -> u8 {
    match index.checked_sub(slot.field.width() as usize / 8) {
        None => (operation.get(slot) >> (8 * index)) as u8,
        Some(index) => operation.trailer[index],
    }
}

pub fn address_part(operation: &Operation, slot: &Slot, index: usize) -> Option<Register> {
    let address = Address::of(slot);
    let count = match is_list(operation) {
        true => *address.groups(operation, slot).get(index)?,
        false if index == 0 => address.words(operation),
        false => 0,
    };
    (count != 0).then(|| Register::vector(Class::VGPR, number_at(operation, slot, index).into(), count))
}

fn parse_part(matcher: &mut Matcher, slot: &'static Slot) -> Parse<Register> {
    let start = matcher.cursor.at;
    let Some(register @ Register { class: Class::VGPR, half: None, .. }) = register::parse(matcher)? else {
        return Err(matcher.expected(slot, start));
    };
    match register.fault(matcher.operation.processor(), false) {
        Some(fault) => Err(Mismatch::new(matcher.cursor.since(start), fault)),
        None => Ok(register),
    }
}

pub fn parse_address(matcher: &mut Matcher, slot: &'static Slot) -> Parse<()> {
    let (mut numbers, mut groups, mut count) = ([0; MOST_ADDRESSES], Groups::default(), 0);
    let is_bracketed = matcher.operation.generation() >= Generation::Gfx10 && matcher.cursor.eat(b'[');
    let places = places(&matcher.operation, slot);
    while count == 0 || is_bracketed && matcher.cursor.eat(b',') {
        if count == places {
            let message = format!("a list of addresses has at most {places} elements here; the last may be a range");
            return Err(Mismatch::formatted(matcher.cursor.operand(), message));
        }
        let register = parse_part(matcher, slot)?;
        (numbers[count], groups[count]) = (register.number as u8, register.count);
        count += 1;
    }
    if is_bracketed {
        matcher.cursor.expect(b']')?;
    }
    matcher.notes.address_list = Some(groups);
    matcher.set(slot.field, u64::from_le_bytes(numbers.first_chunk().copied().unwrap_or_default()));
    if let Some(nsa) = matcher.operation.shape.slot(Name::Nsa) {
        let words = (count - 1).div_ceil(4);
        matcher.set(nsa.field, words as u64);
        matcher.operation.trailer.copy_from_slice(&numbers[1..]);
        matcher.operation.trailer_size = 4 * words as u8;
    }
    Ok(())
}

/// Checks the address against `dim` and `a16`.
pub fn check_address(matcher: &Matcher, slot: &Slot) -> Result<(), String> {
    let (operation, address) = (&matcher.operation, Address::of(slot));
    let written = matcher.notes.address_list.unwrap_or_default();
    if is_list(operation) {
        let groups = address.groups(operation, slot);
        let has_range = operation.generation() == Generation::Gfx10 && written.iter().any(|&count| count > 1);
        let sizes = || groups.iter().take_while(|&&count| count != 0).map(u8::to_string).collect::<Vec<_>>().join(", ");
        return if written == groups && !has_range {
            Ok(())
        } else {
            Err(format!("expected a list of addresses with these numbers of registers: [{}]", sizes()))
        };
    }
    let words = address.words(operation);
    let (least, most) =
        if operation.generation() < Generation::Gfx10 { address.bounds_without_dimension() } else { (words, words) };
    // LLVM once had no ranges of 5 to 7 or of 9 to 15 registers.
    let is_padded = matches!((most, written[0]), (5..=7, 8) | (9.., 16));
    match written[0] {
        count if (least..=most).contains(&count) || is_padded => Ok(()),
        count if least == most => Err(format!("this address needs {words} registers, not {count}")),
        count => Err(format!("this address needs {least} to {most} registers, not {count}")),
    }
}

pub fn print_address(printer: &mut Printer, slot: &Slot) {
    let operation = printer.operation;
    let parts = (0..).map_while(|index| address_part(&operation, slot, index));
    let count = parts.clone().count();
    let has_right_size = usize::from(operation.trailer_size) == (count - 1).next_multiple_of(4)
        || operation.shape.slot(Name::Nsa).is_none();
    let is_valid = has_right_size && parts.clone().all(|part| part.fault(operation.processor(), false).is_none());
    printer.marked(is_valid, |printer| {
        for (index, part) in parts.enumerate() {
            printer.text(if index > 0 {
                ", "
            } else if count > 1 {
                "["
            } else {
                ""
            });
            register::print(printer, part);
        }
        printer.text(if count > 1 { "]" } else { "" });
    });
    printer.leave_out(slot, operation.get(slot) >> (8 * count.min(7)) << (8 * count.min(7)));
    let mut unused = operation.trailer;
    unused[..count - 1].fill(0);
    printer.stray_trailer = std::array::from_fn(|word| u32::from_le_bytes(unused.as_chunks().0[word]));
}
