//! The state of reading a line against one form, and the steps that every kind of operand needs.

use super::modifier::answers_to;
use super::operation::{MOST_ADDRESSES, MOST_WORDS, Operation, TRAILER_SIZE};
use super::register::is_at_register;
use crate::table::schema::{Bit, Field, RegisterSlot, Slot};
use crate::table::{Form, SymbolSet};
use crate::target::Target;
use crate::text::cursor::Cursor;
use crate::text::expression::{ExprId, Expressions, Extent, Number};
use crate::text::problem::{Mismatch, Parse, Problem, Reason};
use std::ops::{Range, RangeInclusive};

/// No shape has more.
const MOST_OPERANDS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    /// The 16-bit distance of a branch, in words from the next instruction.
    Branch,
    Literal32,
    Literal64,
}

/// A field that was left zero for an expression with no value yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// From the start of the instruction.
    pub offset: u8,
    pub kind: FixupKind,
    pub expression: ExprId,
    pub span: Range<usize>,
}

/// One more than the highest register of each file that the text names; 0 for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterUse {
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
}

impl RegisterUse {
    #[inline]
    pub fn add(&mut self, other: RegisterUse) {
        self.sgprs = self.sgprs.max(other.sgprs);
        self.vgprs = self.vgprs.max(other.vgprs);
        self.agprs = self.agprs.max(other.agprs);
    }
}

/// The distinct scalar registers and literals that the sources name, as (operand number, count).
#[derive(Default)]
pub struct ScalarReads {
    pub registers: [(u16, u8); 8],
    pub count: usize,
    /// The operand that named the last of them.
    pub last_operand: usize,
}

impl ScalarReads {
    #[inline]
    pub fn add(&mut self, number: u16, words: u8, operand: usize) {
        if !self.registers[..self.count].contains(&(number, words)) && self.count < self.registers.len() {
            self.registers[self.count] = (number, words);
            self.count += 1;
            self.last_operand = operand;
        }
    }
}

/// What one part of the text leaves for a later part, or for the last checks.
#[derive(Default)]
pub struct Notes {
    /// Whether `th` was spelled as a bypass, if its value is the one that bypasses at system scope.
    pub bypass: Option<bool>,
    /// The bits of a buffer format that are given.
    pub format_bits: u8,
    /// How many registers each element of an image address named, if they were written as a list.
    pub address_list: Option<[u8; MOST_ADDRESSES]>,
    /// The operand that is an inline float for a `bf16`, and the bit that would choose its high half.
    pub inline_bf16: Option<(u8, Bit)>,
    /// One bit for each source of a mixed-precision instruction that is a float in a literal's low half.
    pub mixed_literals: u8,
}

/// What the text of one operand was, for the checks that wait until the modifiers are read.
#[derive(Clone, Copy, Default)]
pub struct Written {
    pub start: u32,
    pub end: u32,
    /// How many registers it named.
    pub words: u8,
}

pub struct Matcher<'a> {
    pub cursor: Cursor<'a>,
    pub expressions: &'a mut dyn Expressions,
    pub operation: Operation,
    /// The bits that more than one part of the text can set, once one has.
    agreed: u128,
    pub written: [Written; MOST_OPERANDS],
    /// The operand that is being read.
    pub index: usize,
    /// One bit for each modifier of the shape that the text has given.
    pub given: u32,
    pub scalar_reads: ScalarReads,
    pub notes: Notes,
    pub stray_bits: Option<[u32; MOST_WORDS]>,
    pub fixup: Option<Fixup>,
    pub registers: RegisterUse,
    /// A warning or a fault.
    pub problem: Option<Problem>,
}

impl<'a> Matcher<'a> {
    #[inline(always)]
    pub fn new(cursor: Cursor<'a>, expressions: &'a mut dyn Expressions, target: Target, form: Form) -> Matcher<'a> {
        let shape = form.shape();
        let bits = shape.base_in(target.dialect) | shape.op.place(form.opcode());
        Matcher {
            cursor,
            expressions,
            operation: Operation { target, shape, bits, trailer: [0; TRAILER_SIZE], trailer_size: 0 },
            agreed: 0,
            written: Default::default(),
            index: 0,
            given: 0,
            scalar_reads: ScalarReads::default(),
            notes: Notes::default(),
            stray_bits: None,
            fixup: None,
            registers: RegisterUse::default(),
            problem: None,
        }
    }

    /// Goes on with the second half of a dual instruction.
    pub fn start_second(&mut self, form: Form) {
        let shape = form.shape();
        self.operation.shape = shape;
        self.operation.bits |= shape.base | shape.op.place(form.opcode());
        self.given = 0;
    }

    pub fn find_modifier(&self) -> Option<(usize, &'static Slot)> {
        let word = self.cursor.word();
        let has_value = self.cursor.after(word.len()).peek() == b':';
        self.operation.shape.modifiers().enumerate().find(|(_, slot)| answers_to(slot, word, has_value))
    }

    pub fn was_given(&self, modifier_index: usize) -> bool {
        self.given >> modifier_index & 1 != 0
    }

    pub fn span_of(&self, operand_index: usize) -> Range<usize> {
        self.written[operand_index].start as usize..self.written[operand_index].end as usize
    }

    #[inline]
    pub fn set(&mut self, field: Field, value: u64) {
        self.operation.bits = self.operation.bits & !field.mask() | field.place(value);
    }

    #[inline(always)]
    pub fn set_scalar(&mut self, slot: &Slot, register: &RegisterSlot, value: u16) {
        self.operation.bits |= slot.field.place_narrow(value);
        if register.scalar.exists() {
            self.operation.bits |= register.scalar.mask();
        }
    }

    /// Keeps the graver of two problems.
    #[cold]
    pub fn flag(&mut self, problem: Problem) {
        if self.problem.as_ref().is_none_or(|earlier| earlier.fault().is_none()) {
            self.problem = Some(problem);
        }
    }

    /// Sets bits that another part of the text may have set. Returns whether the two agree.
    #[must_use]
    pub fn agree(&mut self, mask: u128, bits: u128) -> bool {
        let agrees = (self.operation.bits ^ bits) & mask & self.agreed == 0;
        self.operation.bits = self.operation.bits & !mask | bits;
        self.agreed |= mask;
        agrees
    }

    #[cold]
    pub fn expected(&self, slot: &'static Slot, start: usize) -> Mismatch {
        let mut cursor = self.cursor;
        cursor.at = start;
        Mismatch { span: cursor.operand(), reason: Reason::Expected(slot) }
    }

    /// Whether an expression can start here. Reading a register or a modifier as one would invent a symbol.
    pub fn is_at_expression(&self) -> bool {
        let first = self.cursor.peek();
        if !(first.is_ascii_alphabetic() || first == b'_') {
            return !self.cursor.is_done() && !matches!(first, b',' | b'[' | b':' | b'|');
        }
        let after = self.cursor.after(self.cursor.word().len());
        let names_a_value = after.peek() == b':' && after.ahead(1) != b':';
        !(names_a_value || is_at_register(self.cursor) || self.find_modifier().is_some())
    }

    #[inline]
    pub fn number(&mut self, extent: Extent) -> Parse<Number> {
        if !self.cursor.peek().is_ascii_alphabetic() {
            if let Some(value) = self.cursor.plain_integer(extent == Extent::Primary) {
                return Ok(Number::Integer(value));
            } else if let Some(value) = self.cursor.plain_float(extent == Extent::Primary) {
                return Ok(Number::Real(value));
            }
        }
        let (number, end) = self.expressions.evaluate(self.cursor.line, self.cursor.at, extent)?;
        self.cursor.advance(end.saturating_sub(self.cursor.at));
        Ok(number)
    }

    /// An expression whose value is known now.
    #[inline]
    pub fn integer(&mut self) -> Parse<i64> {
        let start = self.cursor.at;
        match self.number(Extent::Whole)? {
            Number::Integer(value) => Ok(value),
            Number::Real(_) => Err(self.unexpected_float(start)),
            Number::Deferred(_) => Err(self.unknown_value(start)),
        }
    }

    #[cold]
    pub fn unexpected_float(&self, start: usize) -> Mismatch {
        Mismatch::new(self.cursor.since(start), "expected an integer, not a float")
    }

    #[cold]
    pub fn unknown_value(&self, start: usize) -> Mismatch {
        let problem = Problem::new(self.cursor.since(start), "expected an expression whose value is known here");
        problem.with_hint("define its symbols, with `.set` or `--defsym`, before this line").into()
    }

    #[inline]
    pub fn integer_in(&mut self, range: RangeInclusive<i64>) -> Parse<i64> {
        let start = self.cursor.at;
        let value = self.integer()?;
        if range.contains(&value) { Ok(value) } else { Err(self.out_of_range(start, value, range)) }
    }

    #[cold]
    pub fn out_of_range(&self, start: usize, value: i64, range: RangeInclusive<i64>) -> Mismatch {
        let expected = match range.into_inner() {
            (low, high) if low == high => format!("{low}"),
            (low, high) => format!("{low} to {high}"),
        };
        Mismatch::formatted(self.cursor.since(start), format!("{value} is out of range; expected {expected}"))
    }

    /// The value of the name that stands here.
    pub fn symbol(&mut self, set: SymbolSet) -> Parse<u64> {
        let span = self.cursor.token();
        let name = self.cursor.take_word();
        set.value(self.operation.processor(), name).ok_or(Mismatch { span, reason: Reason::UnknownSymbol(set) })
    }

    /// A name of the set, or else an expression up to `max`. Says too whether it was a name.
    pub fn symbol_or_integer(&mut self, set: SymbolSet, max: u64) -> Parse<(u64, bool)> {
        let word = self.cursor.word();
        if set.is_on_any_processor(word) {
            return Ok((self.symbol(set)?, true));
        }
        // Sources define such names themselves where LLVM lacked them, so only an undefined one is misspelled.
        let (looks_like_a_name, span) = (word.starts_with(set.prefix().as_bytes()), self.cursor.token());
        match self.integer_in(0..=max as i64) {
            Err(_) if looks_like_a_name => Err(Mismatch { span, reason: Reason::UnknownSymbol(set) }),
            value => Ok((value? as u64, false)),
        }
    }

    /// Sets the constant that follows the instruction. Operands may share it only if they have the same value.
    pub fn set_literal(&mut self, value: u64, size: u8, span: Range<usize>) -> Parse<()> {
        let operation = &mut self.operation;
        let differs = operation.trailer_size != size || operation.literal() != value || self.fixup.is_some();
        if operation.trailer_size != 0 && differs {
            return Err(Mismatch::new(span, "an instruction has room for one literal, and this is a second"));
        }
        operation.trailer[..8].copy_from_slice(&value.to_le_bytes());
        operation.trailer_size = size;
        Ok(())
    }

    pub fn defer_literal(&mut self, expression: ExprId, size: u8, span: Range<usize>) -> Parse<()> {
        if let Some(fixup) = &self.fixup
            && self.cursor.line[fixup.span.clone()] == self.cursor.line[span.clone()]
        {
            return Ok(());
        }
        if self.operation.trailer_size != 0 {
            return Err(Mismatch::new(span, "an instruction has room for one literal, and this is a second"));
        }
        self.operation.trailer_size = size;
        let kind = if size == 8 { FixupKind::Literal64 } else { FixupKind::Literal32 };
        self.fixup = Some(Fixup { offset: self.operation.shape.words * 4, kind, expression, span });
        Ok(())
    }
}
