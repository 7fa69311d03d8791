//! Runs one instruction on vector registers that a test fills, an element at a time.

use crate::harness::Kernel;

/// `v0` to `v63`, by register and then by lane.
#[derive(Clone, Debug, PartialEq)]
pub struct Vectors(pub Vec<Vec<u32>>);

const COUNT: usize = 64;

impl Vectors {
    pub fn zeros() -> Vectors {
        Vectors(vec![vec![0; 64]; COUNT])
    }

    /// Every lane has these words, from each first register on.
    pub fn uniform(operands: &[(usize, &[u32])]) -> Vectors {
        let mut vectors = Vectors::zeros();
        for (first, words) in operands {
            for (row, &word) in vectors.0[*first..].iter_mut().zip(*words) {
                row.fill(word);
            }
        }
        vectors
    }

    /// The elements of a lane are packed from the lowest bit of register `first`.
    pub fn set(&mut self, first: usize, lane: usize, index: usize, bits: usize, value: u64) {
        for bit in 0..bits {
            let at = index * bits + bit;
            let word = &mut self.0[first + at / 32][lane];
            *word = *word & !(1 << (at % 32)) | ((value >> bit) as u32 & 1) << (at % 32);
        }
    }

    pub fn get(&self, first: usize, lane: usize, index: usize, bits: usize) -> u64 {
        let bit = |at: usize| u64::from(self.0[first + at / 32][lane] >> (at % 32) & 1);
        (0..bits).map(|at| bit(index * bits + at) << at).sum()
    }

    /// `data` has the registers. The kernel keeps denormals, unless the lines change MODE.
    pub fn kernel(&self, processor: &str, lines: &str) -> Kernel {
        let mut body = "v_lshlrev_b32 v100, 2, v0\n".to_owned();
        for register in 0..COUNT {
            body += &format!("global_load_dword v{register}, v100, s[0:1]\nv_add_u32 v100, 256, v100\n");
        }
        let mut kernel = Kernel::new(processor, &(body + lines));
        kernel.directives = ".amdhsa_float_denorm_mode_32 3".to_owned();
        kernel.data = self.0.concat();
        kernel
    }

    pub fn run(&self, processor: &str, lines: &str) -> Vectors {
        Vectors(self.kernel(processor, lines).run().v)
    }

    /// What lane 0 has in some registers.
    pub fn words(&self, first: usize, count: usize) -> Vec<u32> {
        self.0[first..][..count].iter().map(|row| row[0]).collect()
    }
}

/// Sets MODE's bit that makes results saturate.
pub const SATURATE: &str = "s_setreg_imm32_b32 hwreg(1, 23, 1), 1\n";
/// Makes MODE flush the denormals of `f32`.
pub const FLUSH: &str = "s_setreg_imm32_b32 hwreg(1, 4, 2), 0\n";
