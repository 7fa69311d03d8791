//! The code that a processor, or its firmware, needs in front of everything else.

use crate::text::{File, Registers};
use gcn_isa::{Generation, Processor};

/// What LLVM 24 starts each kernel for gfx1250 and its family with. It turns on the replay of memory accesses after a
/// page fault, and makes the wave's first access a harmless one.
const GFX12_5: [&str; 4] = [
    "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1",
    "s_mov_b64 s[64:65], 0",
    "v_nop",
    "global_prefetch_b8 v0, s[64:65] scope:SCOPE_SE",
];

pub(super) fn of(processor: Processor) -> Vec<String> {
    let needed: &[&str] = if processor.generation() == Generation::Gfx12_5 { &GFX12_5 } else { &[] };
    needed.iter().map(|&text| text.to_owned()).collect()
}

/// The arguments that the launch puts in SGPRs.
#[derive(Clone, Copy)]
pub(super) struct Preload {
    pub registers: Registers,
    pub first_dword: u16,
}

impl Preload {
    /// Firmware that preloads enters 256 bytes into the kernel, at `label`. This loads the same for older firmware.
    pub fn fallback(self, kernarg_ptr: Registers, label: &str) -> Vec<String> {
        let mut code = Vec::new();
        let mut next = self.registers.first;
        while next < self.registers.end() {
            let fits = |&count: &u16| next + count <= self.registers.end() && next.is_multiple_of(count.min(4));
            let count = [8, 4, 2].into_iter().find(fits).unwrap_or(1);
            let suffix = if count == 1 { String::new() } else { format!("x{count}") };
            let registers = Registers { file: File::Scalar, first: next, count };
            let offset = 4 * (self.first_dword + next - self.registers.first);
            code.push(format!("s_load_dword{suffix} {registers}, {kernarg_ptr}, {offset:#x}"));
            next += count;
        }
        code.push("s_waitcnt lgkmcnt(0)".to_owned());
        code.push(format!("s_branch {label}"));
        code.push(".p2align 8".to_owned());
        code.push(format!("{label}:"));
        code
    }
}
