//! Which instructions can be written as text.

use gcn_flow::Placed;
use gcn_isa::{Encoder, Instruction, NoExpressions, Target};

/// Assembles the text of instructions again, so that the source never relies on the printer being right.
pub(super) struct Verifier {
    encoder: Encoder,
    text: Vec<u8>,
}

impl Verifier {
    pub fn new(target: Target) -> Verifier {
        Verifier { encoder: Encoder::new(target), text: Vec::new() }
    }

    /// The instruction, if its text gives its bytes in `code`.
    pub fn exact(&mut self, placed: &Placed, code: &[u8]) -> Option<Instruction> {
        placed.instruction.filter(|instruction| {
            self.text.clear();
            instruction.print(&mut self.text);
            let encoded = self.encoder.try_encode_anyway(&self.text, &mut NoExpressions);
            encoded.is_some_and(|encoded| *encoded.bytes() == code[placed.offset..placed.end()])
        })
    }
}
