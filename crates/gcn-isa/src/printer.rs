//! An instruction to text.

use crate::matcher::MOST_WORDS;
use crate::operation::Operation;
use crate::schema::{Kind, Slot, Traits};
use crate::search::Closest;
use crate::table::{Form, Name};
use crate::{Encoder, Generation, Instruction, NoExpressions, operand};

/// The decimal digits of each number below 1000, then how many there are.
static DIGITS: [[u8; 4]; 1024] = {
    let mut table = [[0; 4]; 1024];
    let mut number = 0;
    while number < 1000 {
        let (hundreds, tens, ones) =
            (b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8);
        table[number] = match number {
            0..10 => [ones, 0, 0, 1],
            10..100 => [tens, ones, 0, 2],
            _ => [hundreds, tens, ones, 3],
        };
        number += 1;
    }
    table
};

pub struct Printer<'a> {
    pub operation: Operation,
    out: &'a mut Vec<u8>,
    /// Stands in for the branch distance or the literal.
    pub expression: Option<&'a [u8]>,
    pub names_halves: bool,
    /// The bits that the text so far would not give back.
    stray: u128,
    pub stray_trailer: [u32; 3],
}

/// Returns the words of `stray_bits`, which are all 0 if the text has none.
pub fn print(instruction: &Instruction, out: &mut Vec<u8>, expression: Option<&[u8]>) -> [u32; MOST_WORDS] {
    let operation = instruction.operation;
    let mut printer = Printer { operation, out, expression, names_halves: false, stray: 0, stray_trailer: [0; 3] };
    let (mut base, mut covered) = (operation.shape.base_in(operation.target.dialect), operation.shape.covered);
    let start = printer.out.len();
    printer.half(instruction.form);
    if let Some(second) = instruction.second {
        printer.text(" :: ");
        printer.half(second);
        base |= second.shape().base;
        covered |= second.shape().covered;
    }
    if operation.shape.is(Traits::SHADOWED) {
        printer.pin_encoding(start, instruction.form);
    }
    printer.stray |= (operation.bits ^ base) & !covered;
    if printer.stray != 0 || printer.stray_trailer != [0; 3] { printer.stray_bits() } else { [0; MOST_WORDS] }
}

impl Printer<'_> {
    #[inline]
    fn half(&mut self, form: Form) {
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
            operand::print(self, slot);
            needs_comma = slot.name != Name::Target;
        }
        for slot in shape.modifiers() {
            if self.lists(slot) {
                self.byte(b' ');
                operand::print_modifier(self, slot);
            }
        }
    }

    /// Adds the form's suffix to the text at `start`, if that would otherwise assemble to another encoding.
    #[cold]
    fn pin_encoding(&mut self, start: usize, form: Form) {
        let encoder = Encoder::new(self.operation.target);
        let encoded = encoder.first_fit(&self.out[start..], &mut NoExpressions, |_| true, &mut Closest::default());
        if encoded.is_some_and(|encoded| encoded.bytes()[3] != self.operation.bits.to_le_bytes()[3]) {
            let end = start + form.mnemonic().text().len();
            self.out.splice(end..end, form.shape().suffix.text().bytes());
        }
    }

    #[inline]
    fn lists(&self, modifier: &Slot) -> bool {
        let operation = &self.operation;
        match modifier.kind {
            Kind::Implied | Kind::Always(..) | Kind::AlwaysChoice(_) | Kind::AlwaysList(_) => true,
            Kind::QuietList => operation.bits & modifier.field.mask() & !operation.high_halves() != 0,
            kind => operation.get(modifier) != modifier.default.into() || operand::is_required(kind),
        }
    }

    #[cold]
    fn stray_bits(&mut self) -> [u32; MOST_WORDS] {
        let own_words = usize::from(self.operation.shape.words);
        let words: [u32; MOST_WORDS] = std::array::from_fn(|index| match index.checked_sub(own_words) {
            None => (self.stray >> (32 * index)) as u32,
            Some(index) => self.stray_trailer.get(index).copied().unwrap_or_default(),
        });
        self.text(" stray_bits:");
        let count = self.operation.size() / 4;
        self.list(&words[..count], |printer, &word| printer.hex(word.into()));
        words
    }

    /// Notes bits of a slot that the text leaves out. `value` is in the field's own terms.
    pub fn leave_out(&mut self, slot: &Slot, value: u64) {
        self.stray |= slot.field.place(value);
    }

    pub fn leave_out_bits(&mut self, bits: u128) {
        self.stray |= bits;
    }

    /// Marks a value that the hardware does not define, so that the text cannot assemble to anything else.
    pub fn marked(&mut self, is_valid: bool, print: impl FnOnce(&mut Self)) {
        if is_valid {
            return print(self);
        }
        self.text("invalid(");
        print(self);
        self.byte(b')');
    }

    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        let mut separator = b'[';
        for item in items {
            self.byte(std::mem::replace(&mut separator, b','));
            print(self, item);
        }
        self.byte(b']');
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.out.push(byte);
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// The slot's name and a colon.
    pub fn key(&mut self, slot: &Slot) {
        self.bytes(slot.name.bytes());
        self.byte(b':');
    }

    /// A number below 1000 after its prefix. Copying a fixed size and cutting it back avoids a call.
    #[inline(always)]
    pub fn small_number<const LENGTH: usize>(&mut self, prefix: [u8; LENGTH], value: u16) {
        let digits = DIGITS[usize::from(value) % DIGITS.len()];
        let mut bytes = [0; 8];
        bytes[..LENGTH].copy_from_slice(&prefix);
        bytes[LENGTH..][..digits.len()].copy_from_slice(&digits);
        let end = self.out.len() + LENGTH + usize::from(digits[3]);
        self.out.extend_from_slice(&bytes);
        self.out.truncate(end);
    }

    #[inline]
    pub fn decimal(&mut self, value: u64) {
        match value {
            0..1000 => self.small_number([], value as u16),
            _ => self.text(itoa::Buffer::new().format(value)),
        }
    }

    pub fn signed(&mut self, value: i64, print: impl FnOnce(&mut Self, u64)) {
        if value < 0 {
            self.byte(b'-');
        }
        print(self, value.unsigned_abs());
    }

    pub fn hex(&mut self, value: u64) {
        self.text("0x");
        let digits = (64 - (value | 1).leading_zeros()).div_ceil(4);
        self.out.extend((0..digits).rev().map(|digit| b"0123456789abcdef"[(value >> (4 * digit)) as usize & 15]));
    }
}
