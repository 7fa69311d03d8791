//! On gfx1250, `s_set_vgpr_msb` makes `v5` stand for `v261`, `v517` or `v773`. A comment then says which.

use gcn_flow::Banks;
use gcn_isa::{Feature, Flow, Instruction, Location, Name, RegisterFile, Registers, Target};

/// The selection in force in a listing. As in llvm-objdump, it is known up to the next branch or symbol.
pub(crate) struct Selection(Banks);

impl Selection {
    /// `None` where there is only one bank.
    pub fn of(target: Target) -> Option<Selection> {
        target.processor().has(Feature::VgprBanks).then(|| Selection(Banks::default()))
    }

    /// Takes the next instruction, whose text is the end of `out` from `start` on.
    pub fn annotate(&mut self, instruction: &Instruction, out: &mut Vec<u8>, start: usize) {
        if !matches!(instruction.flow(), Flow::Next | Flow::Call(_) | Flow::IndirectCall) {
            self.0 = Banks::default();
        } else if let Some(banks) = Banks::selected_by(instruction) {
            self.0 = banks;
        } else if self.0 != Banks::default() {
            annotate(instruction, |operand| self.0.offset(instruction, operand), out, start);
        }
    }
}

/// Adds the comments to an instruction's text. `offset_of` says what is added to an operand's number.
pub(crate) fn annotate(instruction: &Instruction, offset_of: impl Fn(Name) -> u16, out: &mut Vec<u8>, start: usize) {
    let mut position = start;
    instruction.for_each_effect(|effect| {
        let Location::Registers(Registers { file: RegisterFile::Vector, first, count }) = effect.location else {
            return;
        };
        let Some(end) = end_of_vgpr(out, position) else { return };
        let offset = offset_of(effect.operand);
        let comment = match (first + offset, u16::from(count)) {
            _ if offset == 0 => String::new(),
            (real, 1) => format!(" /*v{real}*/"),
            (real, count) => format!(" /*v[{real}:{}]*/", real + count - 1),
        };
        position = end + comment.len();
        out.splice(end..end, comment.into_bytes());
    });
}

/// Where the first `v5`, `v5.l` or `v[4:7]` after `start` ends.
fn end_of_vgpr(text: &[u8], start: usize) -> Option<usize> {
    let opens = |window: &[u8]| matches!(window, [b' ' | b'-' | b'|' | b'(', b'v', b'[' | b'0'..=b'9']);
    let number = start + text[start..].windows(3).position(opens)? + 2;
    Some(number + text[number..].iter().take_while(|byte| !b" ,|)".contains(byte)).count())
}
