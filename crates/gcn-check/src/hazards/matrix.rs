//! How long a matrix instruction runs.

use super::elapsed::Elapsed;
use gcn_flow::Step;
use gcn_isa::{Feature, Name, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pipeline {
    Xdl,
    /// From gfx940 on, `f32` inputs take another way.
    Sgemm,
    Dgemm,
}

impl Pipeline {
    pub fn of(step: Step) -> Pipeline {
        // The older processors have no `_` in front of the input type, so all their `f32` inputs count as XDL.
        match step.instruction.mnemonic() {
            name if name.ends_with("f64") => Pipeline::Dgemm,
            name if name.ends_with("_f32") => Pipeline::Sgemm,
            _ => Pipeline::Xdl,
        }
    }
}

/// Wait states for each kind of producer. The lists are for 2, 4, 8 and 16 passes.
#[derive(Clone, Copy)]
pub(super) struct ByProducer {
    pub xdl: [u8; 4],
    pub sgemm: [u8; 4],
    /// For 4x4 and 16x16.
    pub dgemm: [u8; 2],
}

impl ByProducer {
    pub const fn longest(self) -> u8 {
        let all = [self.xdl[0], self.xdl[3], self.sgemm[0], self.sgemm[3], self.dgemm[0], self.dgemm[1]];
        let (mut longest, mut index) = (0, 0);
        while index < all.len() {
            longest = if all[index] > longest { all[index] } else { longest };
            index += 1;
        }
        longest
    }

    /// The wait states that are still needed.
    pub fn missing(&self, producer: Step, elapsed: Elapsed) -> u8 {
        let passes = producer.instruction.passes().unwrap_or(16);
        let column = passes.ilog2() as usize - 1;
        let needed = match Pipeline::of(producer) {
            Pipeline::Xdl => self.xdl[column],
            Pipeline::Sgemm => self.sgemm[column],
            Pipeline::Dgemm => self.dgemm[usize::from(passes > 4)],
        };
        // A matrix instruction in between has to wait for the pipeline. Tuned kernels count on that, so it excuses
        // them; a fix does not count on it.
        let stalled = elapsed.matrices.saturating_mul(passes - 1);
        if elapsed.wait_states.saturating_add(stalled) >= needed { 0 } else { needed - elapsed.wait_states }
    }
}

/// For gfx1250 and its kin: a WMMA that LLVM has distances for. It has none for the shapes that GFX12.0 had.
pub(super) fn is_xdl_wmma(step: Step) -> bool {
    let name = step.mnemonic();
    let is_sparse = name.starts_with("v_swmmac");
    let is_older = name.contains("x16x16_") || name.ends_with("_iu4") || is_sparse && name.contains("x16x32_");
    !is_older && !name.ends_with("_f32") && !name.ends_with("_f64")
}

/// For gfx1250 and its kin: how many VALU instructions a matrix instruction runs beside, as LLVM 24 has it.
pub(super) fn shadow(step: Step, processor: Processor) -> u8 {
    let name = step.mnemonic();
    let has_4_bit_inputs =
        || [Name::Src0, Name::Src1].iter().all(|&it| step.operand(it).is_none_or(|it| it.count() == 8));
    let is_short =
        name.ends_with("f8f6f4") && has_4_bit_inputs() || name.contains("x64_fp8") || name.contains("x64_bf8");
    let full = match name {
        _ if name.ends_with("_f32") || name.ends_with("_f64") => 0,
        _ if processor.has(Feature::LowRateWmma) => return if is_short || name.ends_with("f16") { 8 } else { 16 },
        _ if is_short => 1,
        _ if name.contains("_iu") => 8,
        _ => 4,
    };
    if name.starts_with("v_swmmac") { full / 2 } else { full }
}
