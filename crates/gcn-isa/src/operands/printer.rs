//! The state of writing one line, and the steps that every kind of operand needs.

use super::operation::Operation;
use crate::table::schema::Slot;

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
    pub out: &'a mut Vec<u8>,
    /// Stands in for the branch distance or the literal.
    pub expression: Option<&'a [u8]>,
    pub names_halves: bool,
    /// The bits that the text so far would not give back.
    pub stray: u128,
    pub stray_trailer: [u32; 3],
}

impl Printer<'_> {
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
