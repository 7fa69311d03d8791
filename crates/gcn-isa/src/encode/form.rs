//! Reads a line's operands and modifiers against one form, setting its bits on the way.

use super::mnemonic::Spelled;
use super::rules;
use crate::decode::{Decoder, line};
use crate::operands::kinds;
use crate::operands::matcher::Matcher;
use crate::operands::operation::{MOST_WORDS, Operation};
use crate::table::schema::{Kind, Traits, Unit};
use crate::target::Generation;
use crate::text::problem::{Mismatch, Parse, Problem, Reason};

#[inline(always)]
pub fn read_whole(matcher: &mut Matcher) -> Parse<()> {
    matcher.read()?;
    if matcher.operation.shape.is(Traits::PARTNER) {
        read_second_half(matcher)?;
    }
    if !matcher.cursor.is_done() {
        return Err(Mismatch { span: matcher.cursor.operand(), reason: Reason::Surplus });
    }
    match matcher.stray_bits {
        Some(stray) if !are_stray(&matcher.operation, stray) => {
            let problem = Problem::new(matcher.cursor.since(0), "these `stray_bits` would change the instruction");
            Err(problem.with_hint("they belong to the line as it was listed; remove them if you have edited it").into())
        }
        _ => Ok(()),
    }
}

/// Whether a listing would give just these bits as stray, so that the rest of the text stays true.
#[cold]
fn are_stray(operation: &Operation, stray: [u32; MOST_WORDS]) -> bool {
    let late = operation.shape.modifiers().filter(|_| operation.shape.is(Traits::LATE_MODIFIERS));
    let unset = late.filter(|slot| operation.get(slot) == 0).fold(0, |bits, slot| bits | slot.field.mask());
    let stray = std::array::from_fn(|word| stray[word] & !unset.unbounded_shr(32 * word as u32) as u32);
    let decoded = Decoder::new(operation.target).decode(&bytes(operation, Some(stray))[..operation.size()]);
    decoded.is_ok_and(|decoded| {
        let listed = line::print(&decoded, &mut Vec::new(), None, |_| {}, |_, _| {});
        // A float can give a literal more bits than a listing would write.
        (0..MOST_WORDS)
            .all(|word| listed[word] == stray[word] || stray[word] == 0 && word >= operation.shape.words.into())
    })
}

fn read_second_half(matcher: &mut Matcher) -> Parse<()> {
    if !matcher.cursor.rest().starts_with(b"::") {
        return Err(Mismatch::new(matcher.cursor.token(), "expected `::` and the second half of the dual instruction"));
    }
    matcher.cursor.advance(2);
    let (first, span) = (matcher.operation.shape, matcher.cursor.token());
    let mut forms = Spelled::find(matcher.cursor.take_word())
        .into_iter()
        .flat_map(|spelled| spelled.forms(matcher.operation.processor()));
    let Some(form) = forms.find(|form| form.shape().is(Traits::SECOND) && form.shape().words == first.words) else {
        matcher.cursor.at = span.start;
        return Err(Mismatch::new(span, "this cannot be the second half of this dual instruction"));
    };
    matcher.start_second(form);
    matcher.read()?;
    rules::dual_registers(matcher, first)
}

#[inline]
pub fn bytes(operation: &Operation, stray_bits: Option<[u32; MOST_WORDS]>) -> [u8; 28] {
    let mut bytes = [0; 28];
    bytes[..16].copy_from_slice(&operation.bits.to_le_bytes());
    bytes[usize::from(operation.shape.words.min(4)) * 4..][..operation.trailer.len()]
        .copy_from_slice(&operation.trailer);
    if let Some(stray) = stray_bits {
        let stray: [[u8; 4]; MOST_WORDS] = stray.map(u32::to_le_bytes);
        bytes.iter_mut().zip(stray.as_flattened()).for_each(|(byte, stray)| *byte ^= stray);
    }
    bytes
}

impl Matcher<'_> {
    /// Reads up to the end of the line or to `::`. Commas are optional, as they are to LLVM.
    #[inline]
    fn read(&mut self) -> Parse<()> {
        let shape = self.operation.shape;
        for (index, slot) in shape.operands().enumerate() {
            if shape.unit == Unit::Buffer {
                self.formats_between_operands()?;
            }
            self.index = index;
            let start = self.cursor.at;
            kinds::parse(self, slot)?;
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
        kinds::parse_modifier(self, slot)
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
}
