//! What a kernel must ask for, and do, to have scratch memory.

use crate::text::Registers;
use gcn_hsa::{InputKind, Inputs};
use gcn_isa::{Feature, Generation, Processor, Target};

/// Where the calling convention keeps the stack pointer.
pub(crate) const STACK_POINTER: Registers = Registers { file: crate::text::File::Scalar, first: 32, count: 1 };

pub(crate) const WAVE_OFFSET_FIELD: &str = ".amdhsa_system_sgpr_private_segment_wavefront_offset";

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
pub(crate) fn set_up(processor: Processor, inputs: &Inputs, sees_offset: bool) -> Vec<String> {
    let Some(offset) = inputs.sgpr(InputKind::WavefrontOffset) else { return Vec::new() };
    let add_offset = |low: u16| {
        let high = low + 1;
        [format!("s_add_u32 s{low}, s{low}, s{offset}"), format!("s_addc_u32 s{high}, s{high}, 0")]
    };
    let mut code = Vec::new();
    if let Some(low) = inputs.sgpr(InputKind::FlatScratchInit) {
        let high = low + 1;
        match processor.generation() {
            // The pair is an offset and a size.
            Generation::Gfx7 | Generation::Gfx8 => {
                code.push(format!("s_mov_b32 flat_scratch_lo, s{high}"));
                code.push(format!("s_add_i32 s{low}, s{low}, s{offset}"));
                code.push(format!("s_lshr_b32 flat_scratch_hi, s{low}, 8"));
            }
            Generation::Gfx9 if sees_offset => {
                code.extend(add_offset(low));
                code.push(format!("s_mov_b64 flat_scratch, s[{low}:{high}]"));
            }
            Generation::Gfx9 => {
                code.push(format!("s_add_u32 flat_scratch_lo, s{low}, s{offset}"));
                code.push(format!("s_addc_u32 flat_scratch_hi, s{high}, 0"));
            }
            Generation::Gfx10 => {
                code.extend(add_offset(low));
                code.push(format!("s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s{low}"));
                code.push(format!("s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s{high}"));
            }
            _ => {}
        }
    }
    if let Some(buffer) = inputs.sgpr(InputKind::PrivateSegmentBuffer) {
        code.extend(add_offset(buffer));
    }
    if sees_offset {
        code.push(format!("s_mov_b32 s{offset}, 0"));
    }
    code
}

/// Starts the stack at a work-item's byte `start`. Through a buffer, the pointer counts the bytes of the whole wave.
pub(crate) fn set_stack_pointer(target: Target, start: u64) -> String {
    let is_by_buffer = !target.processor().has(Feature::ArchitectedFlatScratch);
    let scale = if is_by_buffer { target.wave_size.lanes() } else { 1 };
    format!("s_mov_b32 {STACK_POINTER}, {:#x}", start * u64::from(scale))
}
