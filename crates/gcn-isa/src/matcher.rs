//! Reads an instruction's operands and modifiers against one form, setting its bits on the way.

use crate::cursor::Cursor;
use crate::encoder::{Fixup, FixupKind, RegisterUse};
use crate::operation::{Operation, TRAILER_SIZE};
use crate::problem::{Mismatch, Parse, Reason};
use crate::rules::ScalarReads;
use crate::schema::{Field, Kind, Slot, Unit};
use crate::table::{Form, SymbolSet};
use crate::{Encoder, ExprId, Expressions, Extent, Generation, Number, Problem, Value, operand};
use std::ops::{Range, RangeInclusive};

/// No shape has more.
const MOST_OPERANDS: usize = 6;
/// The longest instruction: an image operation with 13 addresses.
pub const MOST_WORDS: usize = 5;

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
    expressions: &'a mut dyn Expressions,
    pub operation: Operation,
    /// The bits that more than one part of the text can set, once one has.
    agreed: u128,
    pub written: [Written; MOST_OPERANDS],
    /// The operand that is being read.
    pub index: usize,
    /// One bit for each modifier of the shape that the text has given.
    given: u32,
    pub scalar_reads: ScalarReads,
    pub notes: operand::Notes,
    pub stray_bits: Option<[u32; MOST_WORDS]>,
    pub fixup: Option<Fixup>,
    pub registers: RegisterUse,
    pub warning: Option<Problem>,
}

impl<'a> Matcher<'a> {
    #[inline]
    pub fn new(cursor: Cursor<'a>, expressions: &'a mut dyn Expressions, encoder: &Encoder, form: Form) -> Matcher<'a> {
        let shape = form.shape();
        let bits = shape.base_in(encoder.target.dialect) | shape.op.place(form.opcode());
        Matcher {
            cursor,
            expressions,
            operation: Operation { target: encoder.target, shape, bits, trailer: [0; TRAILER_SIZE], trailer_size: 0 },
            agreed: 0,
            written: Default::default(),
            index: 0,
            given: 0,
            scalar_reads: ScalarReads::default(),
            notes: operand::Notes::default(),
            stray_bits: None,
            fixup: None,
            registers: RegisterUse::default(),
            warning: None,
        }
    }

    /// Goes on with the second half of a dual instruction.
    pub fn start_second(&mut self, form: Form) {
        let shape = form.shape();
        self.operation.shape = shape;
        self.operation.bits |= shape.base | shape.op.place(form.opcode());
        self.given = 0;
    }

    /// Reads up to the end of the line or to `::`. Commas are optional, as they are to LLVM.
    #[inline]
    pub fn read(&mut self) -> Parse<()> {
        let shape = self.operation.shape;
        for (index, slot) in shape.operands().enumerate() {
            if shape.unit == Unit::Buffer {
                self.formats_between_operands()?;
            }
            self.index = index;
            let start = self.cursor.at;
            operand::parse(self, slot)?;
            (self.written[index].start, self.written[index].end) = (start as u32, self.cursor.since(start).end as u32);
            self.cursor.eat(b',');
        }
        while !self.cursor.is_done() && self.cursor.peek() != b':' {
            self.modifier()?;
            self.cursor.eat(b',');
        }
        self.check()
    }

    /// Before LLVM 12, a typed buffer's format stood before its scalar offset.
    fn formats_between_operands(&mut self) -> Parse<()> {
        let is_unified = self.operation.generation() >= Generation::Gfx10;
        while self.cursor.is_at_word("format") == is_unified
            && self.find_modifier().is_some_and(|(_, slot)| slot.kind == Kind::BufferFormat)
        {
            self.modifier()?;
            self.cursor.eat(b',');
        }
        Ok(())
    }

    fn find_modifier(&self) -> Option<(usize, &'static Slot)> {
        let word = self.cursor.word();
        let has_value = self.cursor.after(word.len()).peek() == b':';
        self.operation.shape.modifiers().enumerate().find(|(_, slot)| operand::answers_to(slot, word, has_value))
    }

    fn modifier(&mut self) -> Parse<()> {
        let Some((index, slot)) = self.find_modifier() else {
            return match self.cursor.eat_pair("stray_bits", b':') {
                true => self.read_stray_bits(),
                false => Err(Mismatch { span: self.cursor.operand(), reason: Reason::Surplus }),
            };
        };
        // `dfmt` and `nfmt` share a slot, and watch for repeats themselves.
        if self.given >> index & 1 != 0 && slot.kind != Kind::BufferFormat {
            return Err(Mismatch::new(self.cursor.operand(), "this modifier is given twice"));
        }
        self.given |= 1 << index;
        operand::parse_modifier(self, slot)
    }

    fn read_stray_bits(&mut self) -> Parse<()> {
        let mut words = [0; MOST_WORDS];
        self.cursor.expect(b'[')?;
        for word in &mut words {
            *word = self.integer_in(0..=u32::MAX.into())? as u32;
            if !self.cursor.eat(b',') {
                break;
            }
        }
        self.stray_bits = Some(words);
        self.cursor.expect(b']')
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
        !(names_a_value || operand::is_at_register(self.cursor) || self.find_modifier().is_some())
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

    /// An expression where no float can stand.
    #[inline]
    pub fn expression(&mut self, extent: Extent) -> Parse<Value> {
        let start = self.cursor.at;
        match self.number(extent)? {
            Number::Integer(value) => Ok(Value::Known(value)),
            Number::Deferred(expression) => Ok(Value::Deferred(expression)),
            Number::Real(_) => Err(Mismatch::new(self.cursor.since(start), "expected an integer, not a float")),
        }
    }

    /// An expression whose value is known now.
    #[inline]
    pub fn integer(&mut self) -> Parse<i64> {
        let start = self.cursor.at;
        match self.expression(Extent::Whole)? {
            Value::Known(value) => Ok(value),
            Value::Deferred(_) => Err(self.unknown_value(start)),
        }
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
