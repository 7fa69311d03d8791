//! A decoded instruction, and what analyses can ask of it.

use crate::operands::constant::inline_value;
use crate::operands::kinds;
use crate::operands::operation::Operation;
use crate::operands::register::{OperandValue, Register};
use crate::operands::source::Source;
use crate::table::schema::{Access, Kind, Slot, Traits, Unit};
use crate::table::{Form, Name};
use crate::target::Dialect;

/// Where execution goes after an instruction. Distances are bytes from the start of the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Jump(i32),
    ConditionalJump(i32),
    Call(i32),
    IndirectCall,
    /// `s_setpc_b64` and its kin: a return, a tail call or a long jump.
    IndirectJump,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// Its name in the table, such as `vdst`, `src0` or `saddr`; for an implicit operand, the register's.
    pub name: Name,
    pub value: OperandValue,
    pub access: Access,
    pub implicit: bool,
}

/// The constant that follows an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal {
    /// From the start of the instruction.
    pub offset: u8,
    /// 4 or 8.
    pub size: u8,
    pub value: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub(crate) operation: Operation,
    pub(crate) form: Form,
    pub(crate) second: Option<Form>,
}

impl Instruction {
    #[inline]
    pub fn size(&self) -> usize {
        self.operation.size()
    }

    /// Its name on this processor, without `_e32`, `_e64`, `_dpp` or `_sdwa`. For a dual instruction, the first.
    pub fn mnemonic(&self) -> &'static str {
        self.form.mnemonic().text()
    }

    /// The name of a dual instruction's second half.
    pub fn second_mnemonic(&self) -> Option<&'static str> {
        self.second.map(|form| form.mnemonic().text())
    }

    #[inline]
    pub fn unit(&self) -> Unit {
        self.operation.shape.unit
    }

    #[inline]
    pub fn flow(&self) -> Flow {
        let shape = self.operation.shape;
        let distance = || 4 + 4 * i32::from(self.operation.value(Name::Simm16) as i16);
        match Traits(shape.traits.0 & Traits::FLOW.0) {
            Traits::JUMP => Flow::Jump(distance()),
            Traits::CONDITIONAL_JUMP => Flow::ConditionalJump(distance()),
            Traits::CALL => Flow::Call(distance()),
            Traits::INDIRECT_CALL => Flow::IndirectCall,
            Traits::INDIRECT_JUMP => Flow::IndirectJump,
            Traits::END => Flow::End,
            _ => Flow::Next,
        }
    }

    #[inline]
    pub fn literal(&self) -> Option<Literal> {
        let Operation { shape, trailer_size: size, .. } = self.operation;
        (size != 0 && shape.unit != Unit::Image).then(|| Literal {
            offset: shape.words * 4,
            size,
            value: self.operation.literal(),
        })
    }

    /// The operands in the order of the text, without modifiers; then the implicit ones.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + '_ {
        let shapes = [Some(self.form), self.second].into_iter().flatten().map(Form::shape);
        let explicit = shapes.clone().flat_map(|shape| shape.operands().map(move |slot| (shape, slot)));
        let implicit = shapes.flat_map(|shape| shape.implicit().map(move |slot| (shape, slot)));
        explicit.chain(implicit).flat_map(|(shape, slot)| {
            let operation = Operation { shape, ..self.operation };
            let (access, implicit) = match slot.kind {
                Kind::Register(register) => (register.access, false),
                Kind::Implicit(_, access) => (access, true),
                _ => (Access::Read, false),
            };
            let values = (0..).map_while(move |part| operation.part(slot, part));
            values.map(move |value| Operand { name: slot.name, value, access, implicit })
        })
    }

    /// The release that wrote it, if its unused fields show that: `Llvm24`, or `Llvm22` for all before it.
    /// The decoder's own dialect makes no difference.
    #[inline]
    pub fn convention(&self) -> Option<Dialect> {
        let Operation { shape, bits, .. } = self.operation;
        match (bits ^ shape.base) as u64 & shape.llvm24_flips {
            _ if shape.llvm24_flips == 0 => None,
            0 => Some(Dialect::Llvm22),
            flipped => (flipped == shape.llvm24_flips).then_some(Dialect::Llvm24),
        }
    }

    /// The counters of `s_waitcnt` or `s_wait_alu` that it waits for, such as (`vmcnt`, 1) or (`va_vdst`, 0).
    pub fn counters(&self) -> impl Iterator<Item = (&'static str, u64)> + '_ {
        kinds::control::counters(&self.operation)
    }
}

impl Operation {
    /// The value of a slot. Only an image address has more than one part.
    fn part(&self, slot: &Slot, part: usize) -> Option<OperandValue> {
        Some(match slot.kind {
            Kind::ImageAddress(..) => kinds::image::address_part(self, slot, part)?.value(),
            Kind::Side => return None,
            _ if part > 0 => return None,
            Kind::Register(register) => match self.source(slot, &register) {
                Source::Register(register) => register.value(),
                Source::Inline(code) => OperandValue::Immediate(inline_value(register.ty, code)),
                Source::Literal(_) => OperandValue::Literal(self.literal()),
                Source::Off | Source::Reserved => OperandValue::Other,
            },
            Kind::Implicit(register, _) => OperandValue::Registers(self.implicit(register)),
            Kind::ExportSource(index) => {
                kinds::export::source(self, index).map_or(OperandValue::Other, Register::value)
            }
            Kind::Constant(_) | Kind::RegisterValue | Kind::WideOffset => OperandValue::Literal(self.literal()),
            Kind::Keyword => OperandValue::Other,
            _ => OperandValue::Immediate(kinds::number::value(self, slot)),
        })
    }
}
