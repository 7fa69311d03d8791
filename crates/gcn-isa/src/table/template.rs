//! Every form of the table as bits with holes, for tests that must reach them all.

use super::schema::{Kind, Shape, Traits};
use super::{Form, Mnemonic};
use crate::target::Processor;

/// One form of one instruction, or a pair of forms for a dual instruction.
pub struct Template {
    /// Without a literal.
    pub words: u8,
    /// The instruction with each operand 0 and each modifier at its default.
    pub bits: u128,
    /// The bits of each operand.
    pub operands: Vec<u128>,
    /// The bits of each modifier, and each sign or selector of an operand.
    pub modifiers: Vec<u128>,
}

impl Template {
    fn add(&mut self, form: Form) {
        let shape = form.shape();
        self.bits |= shape.base | shape.pattern | shape.op.place(form.opcode());
        self.modifiers.extend(shape.modifiers().chain(shape.implicit()).map(|slot| slot.field.mask()));
        for slot in shape.operands() {
            self.operands.push(slot.field.mask());
            if let Kind::Register(it) = slot.kind {
                self.modifiers.extend([it.neg, it.abs, it.sext, it.scalar, it.half, it.acc].map(|bit| bit.mask()));
            }
        }
        for masks in [&mut self.operands, &mut self.modifiers] {
            masks.iter_mut().for_each(|mask| *mask &= !shape.select);
            masks.retain(|&mask| mask != 0);
        }
    }
}

pub fn templates(processor: Processor) -> Vec<Template> {
    let is_listed = |shape: &Shape| !shape.is(Traits::SPELLING) && !shape.is(Traits::LLVM38);
    let own_forms = |name: Mnemonic| name.forms(processor).filter(move |form| form.mnemonic() == name);
    let forms = Mnemonic::all().flat_map(own_forms).filter(|form| is_listed(form.shape()));
    let (seconds, firsts): (Vec<_>, Vec<_>) = forms.partition(|form| form.shape().is(Traits::SECOND));
    let template = |forms: &[Form]| {
        let mut template =
            Template { words: forms[0].shape().words, bits: 0, operands: Vec::new(), modifiers: Vec::new() };
        forms.iter().for_each(|&form| template.add(form));
        template
    };
    let mut templates = Vec::new();
    for first in firsts {
        if first.shape().is(Traits::PARTNER) {
            let partners = seconds.iter().filter(|second| second.shape().words == first.shape().words);
            templates.extend(partners.map(|&second| template(&[first, second])));
        } else {
            templates.push(template(&[first]));
        }
    }
    templates
}

/// Each other name of an instruction, with the name that a listing has.
pub fn aliases(processor: Processor) -> Vec<(&'static str, &'static str)> {
    let pairs = Mnemonic::all().filter_map(|name| Some((name, name.forms(processor).next()?.mnemonic())));
    pairs.filter(|(name, own)| name != own).map(|(name, own)| (name.text(), own.text())).collect()
}
