//! Processors, and the options that change how instructions read.

mod dialect;
mod id;
mod processor;

pub use dialect::{Cues, Dialect, FormatAge, Syntax};
pub use id::{Setting, TargetError, TargetId};
pub use processor::{Feature, Generation, IsaVersion, Processor, TripleVersion, WaveSize};

/// A target ID and LLVM's `-mattr` features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub id: TargetId,
    pub dialect: Dialect,
    /// Whether lines that LLVM encoded wrongly before release 24 get those bytes: unsigned inputs for `v_dot4_i32_i8`,
    /// and an inline constant for `v_s_exp_f16`. Their kin go with them.
    pub keeps_old_faults: bool,
    pub wave_size: WaveSize,
    /// Whether listings name 16-bit halves as `v5.l` and `v5.h`. The assembler takes both spellings.
    pub real_true16: bool,
    /// Workgroups run on one compute unit, not on a workgroup processor.
    pub cu_mode: bool,
    pub tg_split: bool,
}

impl Target {
    pub fn new(id: TargetId) -> Target {
        Target::in_dialect(id, Dialect::usual(id.processor))
    }

    /// With the features that this release of LLVM has by default.
    pub fn in_dialect(id: TargetId, dialect: Dialect) -> Target {
        let wave_size = id.processor.default_wave_size();
        let real_true16 = match id.processor.generation() {
            Generation::Gfx11 => true,
            Generation::Gfx12 | Generation::Gfx12_5 => dialect == Dialect::Llvm24,
            _ => false,
        };
        Target { id, dialect, keeps_old_faults: false, wave_size, real_true16, cu_mode: false, tg_split: false }
    }

    /// The target as that release itself has it, faults included.
    pub fn as_in_llvm(self) -> Target {
        Target { keeps_old_faults: self.dialect != Dialect::Llvm24, ..self }
    }

    pub fn processor(&self) -> Processor {
        self.id.processor
    }

    /// Applies a list such as `+wavefrontsize64,-xnack`.
    pub fn apply_features(&mut self, list: &str) -> Result<(), TargetError> {
        list.split(',').map(str::trim).filter(|item| !item.is_empty()).try_for_each(|item| self.apply_feature(item))
    }

    fn apply_feature(&mut self, item: &str) -> Result<(), TargetError> {
        let on = !item.starts_with('-');
        match item.trim_start_matches(['+', '-']).to_ascii_lowercase().as_str() {
            name @ ("xnack" | "sramecc" | "sram-ecc") => self.id.set(name, on)?,
            name @ ("wavefrontsize32" | "wavefrontsize64") => {
                let wave_size = if name.ends_with("32") == on { WaveSize::Wave32 } else { WaveSize::Wave64 };
                if self.processor().supports(wave_size) {
                    self.wave_size = wave_size;
                } else if on {
                    return Err(TargetError(format!("{} has no {}-lane waves", self.processor(), wave_size.lanes())));
                }
            }
            "real-true16" => self.real_true16 = on,
            "cumode" => self.cu_mode = on,
            "tgsplit" => self.tg_split = on,
            _ => {
                return Err(TargetError(format!(
                    "unsupported feature `{item}`; the features are xnack, sramecc, wavefrontsize32, \
                     wavefrontsize64, real-true16, cumode and tgsplit"
                )));
            }
        }
        Ok(())
    }
}
