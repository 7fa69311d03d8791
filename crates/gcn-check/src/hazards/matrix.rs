//! How long a matrix instruction of gfx908 to gfx950 runs.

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
    pub fn missing(&self, producer: Step, elapsed: Elapsed, processor: Processor) -> u8 {
        let passes = passes(producer, processor);
        let column = passes.ilog2() as usize - 1;
        let needed = match Pipeline::of(producer) {
            Pipeline::Xdl => self.xdl[column],
            Pipeline::Sgemm => self.sgemm[column],
            Pipeline::Dgemm => self.dgemm[usize::from(passes > 2)],
        };
        // A matrix instruction in between has to wait for the pipeline. Tuned kernels count on that, so it excuses
        // them; a fix does not count on it.
        let stalled = elapsed.matrices.saturating_mul(passes - 1);
        if elapsed.wait_states.saturating_add(stalled) >= needed { 0 } else { needed - elapsed.wait_states }
    }
}

fn passes(step: Step, processor: Processor) -> u8 {
    let name = step.instruction.mnemonic();
    let full = if name.contains("_32x32x") {
        16
    } else if name.contains("_16x16x") {
        8
    } else {
        return 2;
    };
    let has_blocks = name.contains("_2b_") || name.contains("_4b_");
    let is_full_length = !processor.has(Feature::Cdna3) || has_blocks || Pipeline::of(step) != Pipeline::Xdl;
    if is_full_length || has_8_bit_mixed_input(step, 8) { full } else { full / 2 }
}

/// Whether it is an `f8f6f4` instruction with an input of `registers` registers, which is the size of 8-bit ones.
pub(super) fn has_8_bit_mixed_input(step: Step, registers: u16) -> bool {
    step.instruction.mnemonic().ends_with("f8f6f4")
        && [Name::Src0, Name::Src1].into_iter().any(|name| step.operand(name).is_some_and(|it| it.count() == registers))
}
