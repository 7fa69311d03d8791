//! Whether a function shows that it follows the calling convention, so that its callers may count on that.

use crate::instruction::stream::decode_range;
use crate::program::Function;
use gcn_isa::{Counter, Decoder, Flow, Instruction, Location, RegisterFile};

/// Where the calling convention keeps the return address.
pub(super) const RETURN_ADDRESS: u16 = 30;

fn returns(instruction: &Instruction) -> bool {
    let mut reads_address = false;
    if instruction.flow() == Flow::IndirectJump {
        instruction.for_each_effect(|effect| {
            let Location::Registers(registers) = effect.location else { return };
            reads_address |= registers.file == RegisterFile::Scalar && registers.first == RETURN_ADDRESS;
        });
    }
    reads_address
}

/// It starts by waiting for its caller, as all compiled functions do, or it returns through `s[30:31]`.
pub(super) fn is_followed_by(function: &Function) -> bool {
    let code = decode_range(Decoder::new(function.target), function.code, function.range.clone());
    let mut instructions = code.filter_map(|placed| placed.instruction);
    let Some(first) = instructions.next() else { return true };
    let waits = first.waits();
    let awaits_caller = waits.get(Counter::Load) == 0 && waits.get(Counter::Lds) == 0;
    awaits_caller || returns(&first) || instructions.any(|it| returns(&it))
}
