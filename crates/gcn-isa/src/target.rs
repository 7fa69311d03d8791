//! Target IDs such as `gfx90a:xnack-`, and the options that change how instructions read.

use crate::{Dialect, Feature, Generation, Processor, WaveSize};
use std::fmt;
use std::str::FromStr;

/// What code assumes about xnack or sramecc.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    Unsupported,
    Any,
    Off,
    On,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetId {
    pub processor: Processor,
    pub xnack: Setting,
    pub sramecc: Setting,
}

/// Why a target ID or a feature was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetError(String);

impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for TargetError {}

impl TargetId {
    /// The ID that runs with any setting.
    pub fn new(processor: Processor) -> TargetId {
        let any = |feature| if processor.has(feature) { Setting::Any } else { Setting::Unsupported };
        TargetId { processor, xnack: any(Feature::Xnack), sramecc: any(Feature::Sramecc) }
    }

    /// Turning off what the processor lacks is harmless, and builds do it for every processor.
    fn set(&mut self, name: &str, on: bool) -> Result<(), TargetError> {
        let setting = match name {
            "xnack" => &mut self.xnack,
            "sramecc" | "sram-ecc" => &mut self.sramecc,
            _ => return Err(TargetError(format!("unknown target feature `{name}`; expected `xnack` or `sramecc`"))),
        };
        match (*setting, on) {
            (Setting::Unsupported, true) => return Err(TargetError(format!("{} has no {name}", self.processor))),
            (Setting::Unsupported, false) => {}
            (_, true) => *setting = Setting::On,
            (_, false) => *setting = Setting::Off,
        }
        Ok(())
    }
}

/// Takes `gfx90a:sramecc+:xnack-`, and code object v3's `gfx908+xnack+sram-ecc`.
/// A feature that is not named stays `Any` in both spellings.
impl FromStr for TargetId {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<TargetId, TargetError> {
        let old_spelling = !text.contains(':');
        let mut parts = text.split(if old_spelling { '+' } else { ':' });
        let name = parts.next().unwrap_or_default();
        let processor = Processor::from_name(name).ok_or_else(|| {
            let names = Processor::all().map(Processor::name);
            let hint = crate::closest(name, names).map(|close| format!("; did you mean `{close}`?"));
            TargetError(format!("unknown processor `{name}`{}", hint.unwrap_or_default()))
        })?;
        let mut id = TargetId::new(processor);
        for part in parts {
            match (part.strip_suffix('+'), part.strip_suffix('-')) {
                _ if old_spelling => id.set(part, true)?,
                (Some(name), _) => id.set(name, true)?,
                (_, Some(name)) => id.set(name, false)?,
                _ => return Err(TargetError(format!("`{part}` in a target ID must end in `+` or `-`"))),
            }
        }
        Ok(id)
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.processor)?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            match setting {
                Setting::On => write!(f, ":{name}+")?,
                Setting::Off => write!(f, ":{name}-")?,
                Setting::Any | Setting::Unsupported => {}
            }
        }
        Ok(())
    }
}

/// A target ID and LLVM's `-mattr` features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub id: TargetId,
    pub dialect: Dialect,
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
        Target { id, dialect, wave_size, real_true16, cu_mode: false, tg_split: false }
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
