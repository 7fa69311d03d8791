//! The most that a launch record can ask of a processor.

use crate::{Error, Excess};
use gcn_isa::{Feature, Generation, Processor};

pub(crate) fn most_user_sgprs(processor: Processor) -> u32 {
    if processor.generation() >= Generation::Gfx12_5 { 32 } else { 16 }
}

/// The vector registers that one wave can name, with the AGPRs where they share the file.
fn most_vgprs(processor: Processor) -> u32 {
    match processor {
        _ if processor.has(Feature::VgprBanks) => 1024,
        _ if processor.has(Feature::UnifiedRegisters) => 512,
        _ => 256,
    }
}

/// Takes the VGPRs, the user SGPRs and the bytes of LDS, each with the field that asks for them.
pub(crate) fn excesses(processor: Processor, asked: [(&'static str, u32); 3]) -> Vec<Excess> {
    let limits = [
        (most_vgprs(processor), "VGPRs"),
        (most_user_sgprs(processor), "user SGPRs"),
        (processor.lds_bytes_per_workgroup(), "bytes of LDS"),
    ];
    let excess = |((field, asked), (most, unit))| {
        Error::excess(u32::into(asked), most, unit, processor).map(|error| Excess { field, error })
    };
    asked.into_iter().zip(limits).filter_map(excess).collect()
}

/// `instprefsize(bytes)`: the cache lines that hold so much code, up to the most that a descriptor can ask for.
pub fn instruction_prefetch_size(processor: Processor, bytes: u64) -> u32 {
    let line = if processor.generation() >= Generation::Gfx11 { 128 } else { 64 };
    let most = if processor.generation() >= Generation::Gfx12 { 255 } else { 63 };
    bytes.div_ceil(line).min(most) as u32
}
