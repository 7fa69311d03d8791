//! An instruction to text.

use super::instruction::Instruction;
use crate::operands::kinds;
use crate::operands::modifier::is_required;
use crate::operands::operation::MOST_WORDS;
use crate::operands::printer::Printer;
use crate::table::schema::{Kind, Slot, Traits};
use crate::table::{Form, Name};
use crate::target::Generation;

/// What a stretch of an instruction's text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextPart {
    Operand,
    Modifier,
}

/// Appends the text, and lets `amend` change it before any `stray_bits` follow. Returns their words, or all 0.
/// `visit` gets each operand and modifier.
#[inline]
pub fn print(
    instruction: &Instruction,
    out: &mut Vec<u8>,
    expression: Option<&[u8]>,
    amend: impl FnOnce(&mut Vec<u8>),
    mut visit: impl FnMut(TextPart, &[u8]),
) -> [u32; MOST_WORDS] {
    let operation = instruction.operation;
    let mut printer = Printer { operation, out, expression, names_halves: false, stray: 0, stray_trailer: [0; 3] };
    let (mut base, mut covered) = (operation.shape.base_in(operation.target.dialect), operation.shape.covered);
    printer.half(instruction.form, &mut visit);
    if let Some(second) = instruction.second {
        printer.text(" :: ");
        printer.half(second, &mut visit);
        base |= second.shape().base;
        covered |= second.shape().covered;
    }
    amend(printer.out);
    printer.stray |= (operation.bits ^ base) & !covered;
    if printer.stray == 0 && printer.stray_trailer == [0; 3] {
        return [0; MOST_WORDS];
    }
    printer.byte(b' ');
    printer.part(TextPart::Modifier, &mut visit, Printer::stray_bits)
}

impl Printer<'_> {
    #[inline(always)]
    fn part<T>(
        &mut self,
        part: TextPart,
        visit: &mut impl FnMut(TextPart, &[u8]),
        print: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let start = self.out.len();
        let result = print(self);
        visit(part, self.out.get(start..).unwrap_or_default());
        result
    }

    #[inline]
    fn half(&mut self, form: Form, visit: &mut impl FnMut(TextPart, &[u8])) {
        let shape = form.shape();
        self.operation.shape = shape;
        if shape.is(Traits::ONE_SCALAR_WORD) {
            // The hardware ignores these, and the assembler takes them only as stray.
            let ignored = self.operation.scalar_word_selects();
            self.operation.bits ^= ignored;
            self.stray |= ignored;
        }
        self.names_halves = self.operation.generation() >= Generation::Gfx11
            && (self.operation.target.real_true16 || self.operation.needs_half_names());
        self.bytes(form.mnemonic().bytes());
        if shape.is(Traits::SHOWS_SUFFIX) {
            self.text(shape.suffix.text());
        }
        let mut needs_comma = false;
        for slot in shape.operands() {
            if needs_comma {
                self.text(", ")
            } else {
                self.byte(b' ')
            }
            self.part(TextPart::Operand, visit, |printer| kinds::print(printer, slot));
            needs_comma = slot.name != Name::Target;
        }
        for slot in shape.modifiers() {
            if self.lists(slot) {
                self.byte(b' ');
                self.part(TextPart::Modifier, visit, |printer| kinds::print_modifier(printer, slot));
            }
        }
    }

    #[inline]
    fn lists(&self, modifier: &Slot) -> bool {
        let operation = &self.operation;
        match modifier.kind {
            Kind::Implied | Kind::Always(..) | Kind::AlwaysChoice(_) | Kind::AlwaysList(_) => true,
            Kind::QuietList => operation.bits & modifier.field.mask() & !operation.high_halves() != 0,
            kind => operation.get(modifier) != modifier.default.into() || is_required(kind),
        }
    }

    #[cold]
    fn stray_bits(&mut self) -> [u32; MOST_WORDS] {
        let own_words = usize::from(self.operation.shape.words);
        let words: [u32; MOST_WORDS] = std::array::from_fn(|index| match index.checked_sub(own_words) {
            None => (self.stray >> (32 * index)) as u32,
            Some(index) => self.stray_trailer.get(index).copied().unwrap_or_default(),
        });
        self.text("stray_bits:");
        let count = self.operation.size() / 4;
        self.list(&words[..count], |printer, &word| printer.hex(word.into()));
        words
    }
}
