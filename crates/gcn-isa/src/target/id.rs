//! Target IDs such as `gfx90a:xnack-`.

use super::processor::{Feature, Processor};
use crate::suggest::Hint;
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
pub struct TargetError(pub(super) String);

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
    pub(super) fn set(&mut self, name: &str, on: bool) -> Result<(), TargetError> {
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

impl TargetId {
    /// For a target ID whose processor is misspelled.
    pub fn hint_for(text: &str) -> Option<Hint> {
        let name = text.split([':', '+']).next()?;
        if Processor::from_name(name).is_some() {
            return None;
        }
        Hint::closest(name, Processor::all().map(Processor::name))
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
            let hint = TargetId::hint_for(text).map(|hint| format!("; {}", hint.text));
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
