//! Bytes to an instruction.

mod effects;
mod instruction;
pub mod line;
pub mod memory;
mod operand;

use crate::operands::constant::{LITERAL, LITERAL64};
use crate::operands::kinds::image;
use crate::operands::operation::{Operation, TRAILER_SIZE};
use crate::operands::source::Source;
use crate::table::Form;
use crate::table::schema::{Access, Coding, Kind, RegisterSlot, Traits, Type};
use crate::target::Target;
pub use effects::{Effect, Location, Portion};
pub use instruction::{Flow, Instruction, Literal};
pub use operand::Operand;

/// Turns bytes into instructions.
#[derive(Clone, Copy, Debug)]
pub struct Decoder {
    target: Target,
}

/// Bytes that are no instruction: a multiple of 4, or all that is left of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undecodable {
    pub size: usize,
}

impl Decoder {
    pub fn new(target: Target) -> Decoder {
        Decoder { target }
    }

    /// The instruction at the start of `code`.
    pub fn decode(&self, code: &[u8]) -> Result<Instruction, Undecodable> {
        let one_word = Undecodable { size: code.len().min(4) };
        let bits = u128::from_le_bytes(code.first_chunk().copied().unwrap_or_else(|| padded(code)));
        let (form, second) = Form::decode(self.target.processor(), bits).ok_or(one_word)?;
        let shape = form.shape();
        let size = usize::from(shape.words) * 4;
        let rest = code.get(size..).ok_or(one_word)?;
        let bits = bits & u128::MAX >> (128 - 8 * size);
        let mut operation = Operation { target: self.target, shape, bits, trailer: [0; TRAILER_SIZE], trailer_size: 0 };
        let whole = || Undecodable { size: code.len().min(size + announced_literal(bits, [Some(form), second])) };
        let mut trailer_size = trailer_size(&operation).ok_or_else(whole)?;
        if let Some(second) = second {
            let second = Operation { shape: second.shape(), ..operation };
            trailer_size = trailer_size.max(self::trailer_size(&second).ok_or_else(whole)?);
        }
        if trailer_size != 0 {
            operation.trailer = padded(rest.get(..trailer_size.into()).ok_or(one_word)?);
            operation.trailer_size = trailer_size;
        }
        Ok(Instruction { operation, form, second })
    }
}

/// The bytes that the hardware would fetch for a literal, although the instruction is not valid.
#[cold]
fn announced_literal(bits: u128, halves: [Option<Form>; 2]) -> usize {
    let shapes = halves.into_iter().flatten().map(Form::shape);
    let sizes = shapes.flat_map(|shape| {
        shape.operands().map(move |slot| match slot.kind {
            Kind::Register(RegisterSlot { coding: Coding::Code, access: Access::Read, .. }) => {
                match u8::try_from(slot.field.get(bits)) {
                    Ok(LITERAL) if shape.is(Traits::LITERAL) => 4,
                    Ok(LITERAL64) if shape.is(Traits::LITERAL64) => 8,
                    _ => 0,
                }
            }
            Kind::Constant(Type::F64) => 8,
            Kind::Constant(_) | Kind::RegisterValue => 4,
            _ => 0,
        })
    });
    sizes.max().unwrap_or(0)
}

fn padded<const SIZE: usize>(bytes: &[u8]) -> [u8; SIZE] {
    let mut padded = [0; SIZE];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}

/// How many bytes follow the shape's own words, unless an operand has a number that means nothing.
#[inline(always)]
fn trailer_size(operation: &Operation) -> Option<u8> {
    let mut size = 0;
    for slot in operation.shape.operands() {
        let needed = match &slot.kind {
            Kind::Register(register) if operation.is_surely_valid(slot, register) => continue,
            Kind::Register(register) => match operation.source(slot, register) {
                Source::Reserved => return None,
                Source::Literal(size) => size,
                _ => 0,
            },
            Kind::Constant(Type::F64) => 8,
            Kind::Constant(_) | Kind::RegisterValue | Kind::WideOffset => 4,
            Kind::ImageAddress(..) => image::trailer_size(operation),
            _ => 0,
        };
        // A literal has one size, whichever operands use it.
        size = (size == 0 || needed == 0 || size == needed).then_some(size.max(needed))?;
    }
    Some(size)
}
