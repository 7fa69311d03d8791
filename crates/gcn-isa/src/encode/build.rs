//! An operation and its operands to an instruction, with no text between.

use super::form;
use crate::decode::Instruction;
use crate::operands::constant::{Constant, Demand, Signs, choose, literal_value};
use crate::operands::kinds::{constant, number, source};
use crate::operands::matcher::Matcher;
use crate::operands::operation::Operation;
use crate::operands::register::{Register, RegisterFile, Registers, SCC, VECTOR_COUNT};
use crate::table::schema::{Class, Kind, Range, RegisterSlot, Slot, Type};
use crate::table::{Form, Name, Op, SymbolSet};
use crate::target::{Dialect, Processor, Target};
use crate::text::cursor::Cursor;
use crate::text::expression::{NoExpressions, Number};
use std::fmt;

/// An operand of an instruction that is being built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Registers(Registers),
    Null,
    Off,
    /// A field's value, or a constant. That is inline if it can be.
    Integer(i64),
    /// A constant that follows the instruction as 32 bits, whatever its value.
    Literal(i64),
    /// The same, as 64 bits.
    Literal64(i64),
}

impl Argument {
    /// By operand number, so also for VCC, M0 and EXEC.
    pub const fn scalars(first: u16, count: u8) -> Argument {
        Argument::Registers(Registers { file: RegisterFile::Scalar, first, count })
    }

    pub const fn vgprs(first: u16, count: u8) -> Argument {
        Argument::Registers(Registers { file: RegisterFile::Vector, first, count })
    }

    /// These bits of the hardware register with this number.
    pub const fn hardware_register(number: u16, bits: std::ops::Range<u16>) -> Argument {
        Argument::Integer((number | bits.start << 6 | (bits.end - bits.start - 1) << 11) as i64)
    }
}

/// The processor lacks the operation, or has no form of it that takes the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unbuildable {
    pub op: Op,
    pub processor: Processor,
}

impl fmt::Display for Unbuildable {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Unbuildable { op, processor } = *self;
        if let Some(name) = op.mnemonic(processor) {
            return write!(formatter, "on {processor}, `{name}` does not take the operands that are needed");
        }
        let name = Processor::all().find_map(|other| op.mnemonic(other)).unwrap_or_default();
        write!(formatter, "{processor} has no `{name}`")
    }
}

impl std::error::Error for Unbuildable {}

impl Instruction {
    /// In the shortest form that takes the operands. They are in the order of a listing.
    pub fn build(target: Target, op: Op, operands: &[Argument]) -> Result<Instruction, Unbuildable> {
        Instruction::build_with(target, op, operands, &[])
    }

    /// As [`Instruction::build`], with the bits of some modifiers.
    pub fn build_with(
        target: Target,
        op: Op,
        operands: &[Argument],
        modifiers: &[(Name, u64)],
    ) -> Result<Instruction, Unbuildable> {
        let processor = target.processor();
        let built = op.forms(processor).find_map(|form| build_in(target, form, operands, modifiers));
        built.ok_or(Unbuildable { op, processor })
    }

    /// With another number in an operand or a modifier. `None` if it has no such field, or the number does not fit.
    pub fn with_field(mut self, name: Name, value: u64) -> Option<Instruction> {
        let Operation { shape, bits, .. } = self.operation;
        let slot = shape.slot(name)?;
        if matches!(slot.kind, Kind::Register(_)) || value > slot.field.max() {
            return None;
        }
        self.operation.bits = bits & !slot.field.mask() | slot.field.place(value);
        (self.operation.bits & shape.select == shape.pattern).then_some(self)
    }

    /// With its unused fields as that release of LLVM fills them.
    pub fn in_dialect(mut self, dialect: Dialect) -> Instruction {
        let Operation { shape, target, .. } = self.operation;
        self.operation.bits ^= shape.base_in(target.dialect) ^ shape.base_in(dialect);
        self.operation.target.dialect = dialect;
        self
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> + use<> {
        form::bytes(&self.operation, None).into_iter().take(self.size())
    }
}

fn build_in(target: Target, form: Form, operands: &[Argument], modifiers: &[(Name, u64)]) -> Option<Instruction> {
    let shape = form.shape();
    if shape.operands().len() != operands.len() {
        return None;
    }
    let mut expressions = NoExpressions;
    let mut matcher = Matcher::new(Cursor::new(b""), &mut expressions, target, form);
    for (index, (slot, &argument)) in shape.operands().zip(operands).enumerate() {
        matcher.index = index;
        match &slot.kind {
            Kind::Register(register) => place_source(&mut matcher, slot, register, argument)?,
            _ => place_other(&mut matcher, slot, argument)?,
        }
    }
    for &(name, value) in modifiers {
        let (index, slot) = shape.modifiers().enumerate().find(|(_, slot)| slot.name == name)?;
        if value > slot.field.max() {
            return None;
        }
        matcher.given |= 1 << index;
        matcher.set(slot.field, value);
    }
    matcher.check().ok()?;
    if matcher.problem.is_some() {
        return None;
    }
    Some(Instruction { operation: matcher.operation, form, second: None })
}

fn place_source(matcher: &mut Matcher, slot: &'static Slot, register: &RegisterSlot, argument: Argument) -> Option<()> {
    let processor = matcher.operation.processor();
    let found = match argument {
        Argument::Registers(registers) => find_register(processor, registers)?,
        Argument::Null => Register::named(SymbolSet::ScalarSource.value(processor, b"null")? as u16, 0),
        Argument::Off => return register.class.meets(Class::OFF).then_some(()),
        Argument::Integer(_) | Argument::Literal(_) | Argument::Literal64(_) => {
            let (number, mut demand) = as_number(argument)?;
            if demand == Demand::None && matcher.operation.refuses_inline() {
                demand = Demand::Literal;
            }
            let chosen = choose(processor, register, number, demand, Signs::default()).ok()?;
            constant::encode(matcher, slot, register, chosen, 0..0).ok()?;
            return keeps_value(&matcher.operation, register.ty, chosen, argument).then_some(());
        }
    };
    source::encode_register(matcher, slot, register, found, 0).ok()
}

/// A 32-bit literal fits a 64-bit integer only if the hardware extends it to the same number.
fn keeps_value(operation: &Operation, ty: Type, chosen: Constant, argument: Argument) -> bool {
    match (ty, chosen, argument) {
        (Type::B64 | Type::I64, Constant::Word(_), Argument::Integer(value) | Argument::Literal(value)) => {
            ty.extend_literal(operation.literal(), 4) == value as u64
        }
        _ => true,
    }
}

fn find_register(processor: Processor, Registers { file, first, count }: Registers) -> Option<Register> {
    let class = match file {
        RegisterFile::Scalar => return Register::scalar(processor, first, count).filter(|found| found.count == count),
        RegisterFile::Scc => return Register::scalar(processor, SCC, count),
        RegisterFile::Vector => Class::VGPR,
        RegisterFile::Accumulator => Class::AGPR,
    };
    (first < VECTOR_COUNT && count > 0).then(|| Register::vector(class, first, count))
}

fn place_other(matcher: &mut Matcher, slot: &Slot, argument: Argument) -> Option<()> {
    let range = match slot.kind {
        Kind::Keyword => return (argument == Argument::Off).then_some(()),
        Kind::Constant(_) | Kind::RegisterValue | Kind::WideOffset => {
            let (number, demand) = as_number(argument)?;
            let value = literal_value(slot.kind, number, demand).ok()?;
            return constant::encode_literal(matcher, slot, value, 0..0).ok();
        }
        Kind::ExportSource(_) | Kind::ImageAddress(..) => return None,
        Kind::Number(range, _) => range,
        _ => Range::Either,
    };
    let Argument::Integer(value) = argument else { return None };
    number::bounds(slot, range).contains(&value).then(|| matcher.set(slot.field, value as u64))
}

fn as_number(argument: Argument) -> Option<(Number, Demand)> {
    match argument {
        Argument::Integer(value) => Some((Number::Integer(value), Demand::None)),
        Argument::Literal(value) => Some((Number::Integer(value), Demand::Literal)),
        Argument::Literal64(value) => Some((Number::Integer(value), Demand::Literal64)),
        Argument::Registers(_) | Argument::Null | Argument::Off => None,
    }
}
