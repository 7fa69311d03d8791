//! A decoded instruction, and what analyses can ask of it.

use crate::operands::operation::Operation;
use crate::table::facts::{DataType, Family, Pipeline};
use crate::table::schema::{Traits, Unit};
use crate::table::{Form, Name, Op};
use crate::target::{Dialect, Feature, Target};
use std::hash::{Hash, Hasher};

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

    /// For a dual instruction, that of its first half: see [`Instruction::operations`].
    #[inline]
    pub fn op(&self) -> Op {
        self.form.op()
    }

    /// Whether it is a dual instruction, or one half of one.
    pub fn is_dual(&self) -> bool {
        self.operation.shape.is(Traits::PARTNER | Traits::SECOND)
    }

    /// The instruction itself, or each half of a dual one. Both halves read their sources before either writes.
    #[inline]
    pub fn operations(&self) -> impl Iterator<Item = Instruction> + Clone + use<> {
        let whole = *self;
        std::iter::once(self.form).chain(self.second).map(move |form| whole.alone(form))
    }

    fn alone(mut self, form: Form) -> Instruction {
        self.operation.shape = form.shape();
        Instruction { form, second: None, ..self }
    }

    pub fn target(&self) -> Target {
        self.operation.target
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

    /// The part of a matrix unit that runs it, if it multiplies matrices.
    pub fn pipeline(&self) -> Option<Pipeline> {
        let op = self.op();
        let Family::Matrix(..) = op.family() else { return None };
        Some(match op.source_type() {
            Some(DataType::F64) => Pipeline::Dgemm,
            Some(DataType::F32) if !self.runs_f32_as_xdl() => Pipeline::Sgemm,
            _ => Pipeline::Xdl,
        })
    }

    fn runs_f32_as_xdl(&self) -> bool {
        let processor = self.operation.processor();
        processor.has(Feature::Mai) && !processor.has(Feature::Cdna3)
    }

    fn identity(&self) -> impl Eq + Hash {
        (self.form.index(), self.operation.bits, self.operation.trailer)
    }
}

impl PartialEq for Instruction {
    fn eq(&self, other: &Instruction) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Instruction {}

impl Hash for Instruction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
