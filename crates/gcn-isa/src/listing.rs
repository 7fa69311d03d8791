//! The text of an instruction, made sure to assemble to the same encoding.

use crate::decode::{Instruction, line};
use crate::encode::Encoder;
use crate::table::facts::Family;
use crate::table::schema::Traits;
use crate::table::{Name, Op};
use crate::text::expression::NoExpressions;
use std::fmt;

impl Instruction {
    /// Appends llvm-objdump's text, or other text where that would assemble to different bytes.
    #[inline]
    pub fn print(&self, out: &mut Vec<u8>) {
        self.list(out, None);
    }

    /// As `print`, with `expression` in the place of the branch distance or the literal.
    pub fn print_symbolic(&self, out: &mut Vec<u8>, expression: &[u8]) {
        self.list(out, Some(expression));
    }

    /// Gives `visit` the text of each operand and modifier, in the order in which `print` has them.
    pub fn for_each_text_part(&self, visit: impl FnMut(line::TextPart, &[u8])) {
        line::print(self, &mut Vec::new(), None, |_| {}, visit);
    }

    fn list(&self, out: &mut Vec<u8>, expression: Option<&[u8]>) {
        let start = out.len();
        let amend = |out: &mut Vec<u8>| {
            if self.operation.shape.is(Traits::SHADOWED) {
                self.pin_encoding(out, start);
            }
        };
        line::print(self, out, expression, amend, |_, _| {});
    }

    /// Adds the form's suffix to the text at `start`, if that would otherwise assemble to another encoding.
    #[cold]
    fn pin_encoding(&self, out: &mut Vec<u8>, start: usize) {
        let encoded = Encoder::new(self.operation.target).try_encode_anyway(&out[start..], &mut NoExpressions);
        if encoded.is_some_and(|encoded| encoded.bytes()[3] != self.operation.bits.to_le_bytes()[3]) {
            let end = start + self.mnemonic().len();
            out.splice(end..end, self.operation.shape.suffix.text().bytes());
        }
    }
}

/// The text that goes into a source. It is the listing's, but for counts, which people write in decimal.
impl fmt::Display for Instruction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let count = self.operation.value(Name::Simm16);
        if self.op() == Op::SWaitcntDepctr && count == 0 {
            return write!(formatter, "{} 0", self.mnemonic());
        }
        let mut listed = Vec::new();
        self.print(&mut listed);
        let listed = String::from_utf8_lossy(&listed);
        let is_counting = matches!(self.op().family(), Family::WaitFor(_) | Family::Nop);
        match listed.rsplit_once(" 0x") {
            Some((start, _)) if is_counting => write!(formatter, "{start} {count}"),
            _ => formatter.write_str(&listed),
        }
    }
}
