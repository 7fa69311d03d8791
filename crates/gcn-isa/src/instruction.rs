//! A decoded instruction, and what analyses can ask of it.

use crate::operand::source::Source;
use crate::operand::{self, register::Register};
use crate::operation::Operation;
use crate::schema::{Access, Class, ImplicitRegister, Kind, Slot, Traits, Unit, Width};
use crate::table::{Form, Name, SymbolSet};
use crate::{Dialect, printer};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterFile {
    /// By operand number: SGPRs, then VCC, trap temporaries, M0 and EXEC.
    Scalar,
    Vector,
    Accumulator,
    /// The scalar condition code.
    Scc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Registers {
    pub file: RegisterFile,
    pub first: u16,
    pub count: u8,
}

impl Registers {
    pub fn overlaps(self, other: Registers) -> bool {
        let end = |registers: Registers| registers.first + u16::from(registers.count);
        self.file == other.file && self.first < end(other) && other.first < end(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandValue {
    Registers(Registers),
    /// An inline constant, or an immediate field.
    Immediate(i64),
    /// The constant that follows the instruction.
    Literal(u64),
    /// `off`, `null`, and sources such as `src_shared_base`.
    Other,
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
        operand::control::counters(&self.operation)
    }

    /// Appends llvm-objdump's text, or other text where that would assemble to different bytes.
    #[inline]
    pub fn print(&self, out: &mut Vec<u8>) {
        printer::print(self, out, None);
    }

    /// As `print`, with `expression` in the place of the branch distance or the literal.
    pub fn print_symbolic(&self, out: &mut Vec<u8>, expression: &[u8]) {
        printer::print(self, out, Some(expression));
    }
}

impl Operation {
    /// The value of a slot. Only an image address has more than one part.
    fn part(&self, slot: &Slot, part: usize) -> Option<OperandValue> {
        Some(match slot.kind {
            Kind::ImageAddress(..) => operand::image::address_part(self, slot, part)?.value(),
            Kind::Side => return None,
            _ if part > 0 => return None,
            Kind::Register(register) => match self.source(slot, &register) {
                Source::Register(register) => register.value(),
                Source::Inline(code) => OperandValue::Immediate(operand::constant::inline_value(register.ty, code)),
                Source::Literal(_) => OperandValue::Literal(self.literal()),
                Source::Off | Source::Reserved => OperandValue::Other,
            },
            Kind::Implicit(register, _) => OperandValue::Registers(self.implicit(register)),
            Kind::ExportSource(index) => {
                operand::export::source(self, index).map_or(OperandValue::Other, Register::value)
            }
            Kind::Constant(_) | Kind::RegisterValue | Kind::WideOffset => OperandValue::Literal(self.literal()),
            Kind::Keyword => OperandValue::Other,
            _ => OperandValue::Immediate(operand::number::value(self, slot)),
        })
    }

    pub(crate) fn implicit(&self, register: ImplicitRegister) -> Registers {
        let scalar = |first, count| Registers { file: RegisterFile::Scalar, first, count };
        let mask_words = self.words(Width::Words(1, 2));
        match register {
            ImplicitRegister::Vcc => scalar(operand::register::VCC, mask_words),
            ImplicitRegister::Exec => scalar(operand::register::EXEC, mask_words),
            ImplicitRegister::M0 => {
                scalar(SymbolSet::ScalarRegister.value(self.processor(), b"m0").unwrap_or(0) as u16, 1)
            }
            ImplicitRegister::Scc => Registers { file: RegisterFile::Scc, first: 0, count: 1 },
        }
    }
}

impl Register {
    pub(crate) fn value(self) -> OperandValue {
        let file = match self.class {
            Class::VGPR => RegisterFile::Vector,
            Class::AGPR => RegisterFile::Accumulator,
            Class::STATE if self.number == operand::register::SCC => {
                return OperandValue::Registers(Registers { file: RegisterFile::Scc, first: 0, count: 1 });
            }
            Class::STATE | Class::NULL | Class::LDS_DIRECT => return OperandValue::Other,
            _ => RegisterFile::Scalar,
        };
        OperandValue::Registers(Registers { file, first: self.number, count: self.count })
    }
}
