//! What a kernel must ask for, and do, to have scratch memory.

use crate::text::Registers;
use gcn_hsa::{InputKind, Inputs};
use gcn_isa::Argument::Integer;
use gcn_isa::{Argument, Feature, Generation, Instruction, Op, Processor, Target, Unbuildable};

/// Where the calling convention keeps the stack pointer.
pub(crate) const STACK_POINTER: Registers = Registers { file: crate::text::File::Scalar, first: 32, count: 1 };

pub(crate) const WAVE_OFFSET_FIELD: &str = ".amdhsa_system_sgpr_private_segment_wavefront_offset";

/// The hardware registers that hold the base of flat scratch on GFX10.
pub(crate) const FLAT_SCRATCH_REGISTERS: [u16; 2] = [20, 21];

/// The fields that give a kernel scratch memory. GFX6 has no flat instructions.
pub(super) fn fields(processor: Processor) -> &'static [&'static str] {
    const BY_SOFTWARE: &[&str] =
        &[".amdhsa_user_sgpr_private_segment_buffer", WAVE_OFFSET_FIELD, ".amdhsa_user_sgpr_flat_scratch_init"];
    match processor.generation() {
        _ if processor.has(Feature::ArchitectedFlatScratch) => &[".amdhsa_enable_private_segment"],
        Generation::Gfx6 => &BY_SOFTWARE[..2],
        _ => BY_SOFTWARE,
    }
}

/// Adds the wave's offset to the buffer and to the base of flat scratch, where the hardware does not.
///
/// An author who `sees_offset` may add it too. So it is then added to each input itself, and becomes 0.
pub(crate) fn set_up(target: Target, inputs: &Inputs, sees_offset: bool) -> Result<Vec<Instruction>, Unbuildable> {
    let Some(offset) = inputs.sgpr(InputKind::WavefrontOffset).map(sgpr) else { return Ok(Vec::new()) };
    let build = |op, operands: &[Argument]| Instruction::build(target, op, operands);
    let add_offset = |sum: u16, pair: u16| {
        [
            build(Op::SAddU32, &[sgpr(sum), sgpr(pair), offset]),
            build(Op::SAddcU32, &[sgpr(sum + 1), sgpr(pair + 1), Integer(0)]),
        ]
    };
    let mut code = Vec::new();
    if let Some(pair) = inputs.sgpr(InputKind::FlatScratchInit) {
        // Before GFX10 it follows the last SGPR.
        let flat_scratch = target.processor().sgpr_count() as u16;
        match target.processor().generation() {
            // The pair is an offset and a size.
            Generation::Gfx7 | Generation::Gfx8 => {
                code.push(build(Op::SMovB32, &[sgpr(flat_scratch), sgpr(pair + 1)]));
                code.push(build(Op::SAddI32, &[sgpr(pair), sgpr(pair), offset]));
                code.push(build(Op::SLshrB32, &[sgpr(flat_scratch + 1), sgpr(pair), Integer(8)]));
            }
            Generation::Gfx9 if sees_offset => {
                code.extend(add_offset(pair, pair));
                code.push(build(Op::SMovB64, &[Argument::scalars(flat_scratch, 2), Argument::scalars(pair, 2)]));
            }
            Generation::Gfx9 => code.extend(add_offset(flat_scratch, pair)),
            Generation::Gfx10 => {
                code.extend(add_offset(pair, pair));
                for (register, half) in FLAT_SCRATCH_REGISTERS.into_iter().zip(pair..) {
                    code.push(build(Op::SSetregB32, &[Argument::hardware_register(register, 0..32), sgpr(half)]));
                }
            }
            _ => {}
        }
    }
    if let Some(buffer) = inputs.sgpr(InputKind::PrivateSegmentBuffer) {
        code.extend(add_offset(buffer, buffer));
    }
    if sees_offset {
        code.push(build(Op::SMovB32, &[offset, Integer(0)]));
    }
    code.into_iter().collect()
}

/// Starts the stack at a work-item's byte `start`. Through a buffer, the pointer counts the bytes of the whole wave.
pub(crate) fn set_stack_pointer(target: Target, start: u64) -> Result<Instruction, Unbuildable> {
    let is_by_buffer = !target.processor().has(Feature::ArchitectedFlatScratch);
    let scale = if is_by_buffer { target.wave_size.lanes() } else { 1 };
    let pointer = Integer((start * u64::from(scale)) as i64);
    Instruction::build(target, Op::SMovB32, &[sgpr(STACK_POINTER.first), pointer])
}

fn sgpr(number: u16) -> Argument {
    Argument::scalars(number, 1)
}
