//! The code that loads preloaded arguments where the firmware does not.

use crate::text::{File, Registers};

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
