//! On gfx1250, `s_set_vgpr_msb` makes `v5` stand for `v261`, `v517` or `v773`.

use gcn_isa::{Instruction, Name, Op};

/// Two more bits for the register number of each operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Banks(u8);

impl Banks {
    /// What an instruction selects, if it does. Only processors with `Feature::VgprBanks` should ask.
    pub fn selected_by(instruction: &Instruction) -> Option<Banks> {
        const MODE: u64 = 1;
        match instruction.op() {
            Op::SSetVgprMsb => Some(Banks(instruction.field(Name::Simm16)? as u8)),
            // A constant for MODE always sets the banks too, whichever field it names. There the destination's is first.
            Op::SSetregImm32B32 if instruction.field(Name::Simm16)? & 0x3f == MODE => {
                Some(Banks(((instruction.literal()?.value >> 12) as u8).rotate_right(2)))
            }
            _ => None,
        }
    }

    /// What it adds to the number of an operand's VGPR.
    pub fn offset(self, instruction: &Instruction, operand: Name) -> u16 {
        instruction.vgpr_offset(operand, self.0.into())
    }
}
