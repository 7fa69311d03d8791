//! Code as a sequence of instructions.

use gcn_isa::{Decoder, Flow, Instruction};
use std::ops::Range;

/// An instruction, or bytes that are none, and its place in the code.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub offset: usize,
    pub size: usize,
    pub instruction: Option<Instruction>,
}

impl Placed {
    /// What starts at `offset`, which is inside `code`.
    #[inline]
    pub fn at(decoder: &Decoder, code: &[u8], offset: usize) -> Placed {
        match decoder.decode(&code[offset..]) {
            Ok(instruction) => Placed { offset, size: instruction.size(), instruction: Some(instruction) },
            Err(undecodable) => Placed { offset, size: undecodable.size, instruction: None },
        }
    }

    pub fn end(&self) -> usize {
        self.offset + self.size
    }

    /// Undecodable bytes count as an instruction that execution passes through.
    pub fn flow(&self) -> Flow {
        self.instruction.as_ref().map_or(Flow::Next, Instruction::flow)
    }

    /// As a listing has it.
    pub fn text(&self) -> Option<String> {
        let mut text = Vec::new();
        self.instruction?.print(&mut text);
        Some(String::from_utf8_lossy(&text).trim().to_owned())
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self.flow(), Flow::Jump(_) | Flow::IndirectJump | Flow::End)
    }

    /// The offset that a branch or a direct call goes to. It may lie outside the code.
    pub fn branch_target(&self) -> Option<i64> {
        match self.flow() {
            Flow::Jump(distance) | Flow::ConditionalJump(distance) | Flow::Call(distance) => {
                Some(self.offset as i64 + i64::from(distance))
            }
            _ => None,
        }
    }
}

/// The instructions in `range`, with offsets from the start of `code`. None reaches past the range.
pub fn decode_range(decoder: Decoder, code: &[u8], range: Range<usize>) -> impl Iterator<Item = Placed> + '_ {
    let (code, mut offset) = (&code[..range.end], range.start);
    std::iter::from_fn(move || {
        let placed = (offset < code.len()).then(|| Placed::at(&decoder, code, offset))?;
        offset = placed.end();
        Some(placed)
    })
}
