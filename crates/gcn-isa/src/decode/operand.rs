//! The operands of an instruction, as the hardware takes them.

use super::effects::Portion;
use super::instruction::Instruction;
use crate::operands::constant::{Signs, inline_value};
use crate::operands::kinds::{export, image, number};
use crate::operands::operation::Operation;
use crate::operands::register::OperandValue;
use crate::operands::source::Source;
use crate::table::schema::{Access, Class, Kind, Range, RegisterSlot, Slot, Type};
use crate::table::{Form, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// Its name in the table, such as `vdst`, `src0` or `saddr`; for an implicit operand, the register's.
    pub name: Name,
    /// As the instruction has it.
    pub value: OperandValue,
    /// The bits that a constant stands for, extended as the hardware extends it, before any `signs`.
    pub constant: Option<u64>,
    /// How it takes a constant.
    pub ty: Type,
    pub signs: Signs,
    pub portion: Portion,
    pub access: Access,
    pub implicit: bool,
}

impl Instruction {
    /// The operands in the order of the text, without modifiers; then the implicit ones.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + '_ {
        let shapes = [Some(self.form), self.second].into_iter().flatten().map(Form::shape);
        let explicit = shapes.clone().flat_map(|shape| shape.operands().map(move |slot| (shape, slot)));
        let implicit = shapes.flat_map(|shape| shape.implicit().map(move |slot| (shape, slot)));
        explicit.chain(implicit).flat_map(|(shape, slot)| {
            let operation = Operation { shape, ..self.operation };
            (0..).map_while(move |part| operation.operand(slot, part))
        })
    }

    /// For a dual instruction, of its first half.
    pub fn operand(&self, name: Name) -> Option<Operand> {
        let shape = self.operation.shape;
        let slot = shape.operands().chain(shape.implicit()).find(|slot| slot.name == name)?;
        self.operation.operand(slot, 0)
    }

    /// The modifiers that differ from their defaults, with their bits. For a dual instruction, of its first half.
    pub fn modifiers(&self) -> impl Iterator<Item = (Name, u64)> + '_ {
        let is_given = |slot: &&Slot| self.operation.get(slot) != slot.default.into();
        self.operation.shape.modifiers().filter(is_given).map(|slot| (slot.name, self.operation.get(slot)))
    }

    /// What the text shows it to read, in order. For a dual instruction, of its first half.
    #[inline]
    pub fn sources(&self) -> impl Iterator<Item = Operand> + '_ {
        let is_read = |slot: &&Slot| !matches!(slot.kind, Kind::Register(RegisterSlot { access: Access::Write, .. }));
        self.operation.shape.operands().filter(is_read).filter_map(|slot| self.operation.operand(slot, 0))
    }
}

impl Operation {
    /// Only an image address has more than one part.
    #[inline]
    fn operand(&self, slot: &Slot, part: usize) -> Option<Operand> {
        let mut operand = Operand {
            name: slot.name,
            value: OperandValue::Other,
            constant: None,
            ty: Type::B32,
            signs: Signs::default(),
            portion: Portion::Whole,
            access: Access::Read,
            implicit: false,
        };
        match slot.kind {
            Kind::ImageAddress(..) => operand.value = image::address_part(self, slot, part)?.value(),
            Kind::Side => return None,
            _ if part > 0 => return None,
            Kind::Register(register) => self.resolve_register(slot, &register, &mut operand),
            Kind::Implicit(register, access) => {
                operand.value = OperandValue::Registers(self.implicit(register));
                operand.access = access;
                operand.implicit = true;
            }
            Kind::ExportSource(index) => {
                if let Some(register) = export::source(self, index) {
                    operand.value = register.value();
                }
            }
            Kind::Constant(ty) => {
                operand.ty = ty;
                self.resolve_literal(&mut operand);
            }
            Kind::RegisterValue | Kind::WideOffset => self.resolve_literal(&mut operand),
            Kind::Keyword => {}
            _ => {
                let value = number::value(self, slot);
                // A 16-bit number that may be written either way is extended with its sign.
                let extended =
                    if matches!(slot.kind, Kind::Number(Range::Either, _)) { (value as i16).into() } else { value };
                operand.value = OperandValue::Immediate(value);
                operand.constant = Some((extended as u32).into());
            }
        }
        Some(operand)
    }

    #[inline]
    fn resolve_register(&self, slot: &Slot, register: &RegisterSlot, operand: &mut Operand) {
        operand.ty = register.ty;
        operand.access = register.access;
        if self.bits & register.marks != 0 {
            let [neg, abs, sext] = [register.neg, register.abs, register.sext].map(|bit| bit.get(self.bits));
            operand.signs = Signs { neg, abs, sext };
        }
        match self.source(slot, register) {
            Source::Register(found) => {
                operand.value = found.value();
                operand.portion = self.portion(slot, found);
                if found.class == Class::NULL && register.access == Access::Read {
                    operand.constant = Some(0);
                }
            }
            Source::Inline(code) => {
                operand.value = OperandValue::Immediate(inline_value(register.ty, code));
                operand.constant = Some(register.ty.extend_inline(code));
            }
            Source::Literal(_) => self.resolve_literal(operand),
            Source::Off | Source::Reserved => {}
        }
    }

    fn resolve_literal(&self, operand: &mut Operand) {
        operand.value = OperandValue::Literal(self.literal());
        operand.constant = Some(operand.ty.extend_literal(self.literal(), self.trailer_size));
    }
}
