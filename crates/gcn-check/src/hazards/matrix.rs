//! How long a matrix instruction runs.

use super::elapsed::Elapsed;
use gcn_flow::Step;
use gcn_isa::{DataType, Family, Feature, Flags, Name, Op, Pipeline, Processor};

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
        let needed = match producer.instruction.pipeline().unwrap_or(Pipeline::Xdl) {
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

/// K, the length of the rows and columns that are multiplied.
fn depth(op: Op) -> u8 {
    if let Family::Matrix(.., depth) = op.family() { depth } else { 0 }
}

fn has_wide_inputs(op: Op) -> bool {
    matches!(op.source_type(), Some(DataType::F32 | DataType::F64))
}

/// For gfx1250 and its kin: a WMMA that LLVM has distances for. It has none for the shapes that GFX12.0 had.
pub(super) fn is_xdl_wmma(step: Step) -> bool {
    let op = step.op();
    let older_depth = if op.has(Flags::SPARSE) { 32 } else { 16 };
    let is_older = depth(op) == older_depth || op.involves(DataType::Any4);
    !is_older && !has_wide_inputs(op)
}

/// For gfx1250 and its kin: how many VALU instructions a matrix instruction runs beside, as LLVM 24 has it.
pub(super) fn shadow(step: Step, processor: Processor) -> u8 {
    let op = step.op();
    if has_wide_inputs(op) {
        return 0;
    }
    let has_4_bits = |name| step.operand(name).is_none_or(|it| it.count() == 8);
    let is_short = match op.source_type() {
        Some(DataType::AnySmallFloat) => has_4_bits(Name::Src0) && has_4_bits(Name::Src1),
        Some(DataType::Fp8 | DataType::Bf8) => depth(op) == 64,
        _ => false,
    };
    if processor.has(Feature::LowRateWmma) {
        let has_16_bits = matches!(op.source_type(), Some(DataType::F16 | DataType::Bf16));
        return if is_short || has_16_bits { 8 } else { 16 };
    }
    let dense = match op.source_type() {
        _ if is_short => 1,
        Some(DataType::Any4 | DataType::Any8) => 8,
        _ => 4,
    };
    if op.has(Flags::SPARSE) { dense / 2 } else { dense }
}
