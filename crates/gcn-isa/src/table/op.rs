//! Look-ups by operation.

use super::facts::{DataType, Facts, Family, Flags};
use super::schema::Traits;
use super::{Form, Name, Op, generated};
use crate::target::{Processor, Target, WaveSize};

impl Op {
    pub fn all() -> impl Iterator<Item = Op> {
        generated::OPS.iter().copied()
    }

    #[inline]
    pub fn facts(self) -> &'static Facts {
        &generated::FACTS[self as usize]
    }

    #[inline]
    pub fn family(self) -> Family {
        self.facts().family
    }

    pub fn result_type(self) -> Option<DataType> {
        self.facts().result
    }

    pub fn source_type(self) -> Option<DataType> {
        self.facts().source
    }

    /// Whether its result or one of its sources has this type.
    pub fn involves(self, ty: DataType) -> bool {
        let Facts { result, source, second_source, .. } = *self.facts();
        [result, source, second_source].contains(&Some(ty))
    }

    /// Whether it has any of these flags.
    #[inline]
    pub fn has(self, flags: Flags) -> bool {
        self.facts().flags.intersects(flags)
    }

    #[inline]
    pub fn is_atomic(self) -> bool {
        matches!(self.family(), Family::Atomic(_))
    }

    /// For counters or for an event, but not for other waves.
    #[inline]
    pub fn is_wait(self) -> bool {
        matches!(self.family(), Family::Wait | Family::WaitFor(_) | Family::WaitWithLds(_))
    }

    /// Whether the processor has it in the target's wave size.
    pub fn runs_on(self, target: Target) -> bool {
        let is_wave32 = target.wave_size == WaveSize::Wave32;
        self.forms(target.processor()).any(|form| is_wave32 || !form.shape().is(Traits::WAVE32))
    }

    /// Whether one of its forms has this operand or modifier.
    pub fn takes(self, processor: Processor, name: Name) -> bool {
        self.forms(processor).any(|form| form.shape().slot(name).is_some())
    }

    /// What this processor calls it, if it has it.
    pub fn mnemonic(self, processor: Processor) -> Option<&'static str> {
        self.forms(processor).next().map(|form| form.mnemonic().text())
    }

    /// The shortest first, without the halves of dual instructions.
    pub(crate) fn forms(self, processor: Processor) -> impl Iterator<Item = Form> {
        let [start, end] = [0, 1].map(|next| usize::from(generated::FIRST_OP_FORMS[self as usize + next]));
        generated::OP_FORMS[start..end].iter().map(|&index| Form(index)).filter(move |form| form.is_on(processor))
    }
}
