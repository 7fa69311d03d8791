//! Target triples, alone and with a target ID behind them.

use crate::OsAbi;
use gcn_isa::{Dialect, Target, TargetId, TripleVersion};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Architecture {
    #[default]
    Amdgcn,
    /// LLVM 24's name, with the processor or the family that follows it.
    Amdgpu(Option<TripleVersion>),
}

/// Such as `amdgcn-amd-amdhsa` or `amdgpu9.42-amd-amdhsa`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Triple {
    pub architecture: Architecture,
    pub os_abi: OsAbi,
}

impl Triple {
    /// The one that the target's release of LLVM writes.
    pub fn for_target(os_abi: OsAbi, target: Target) -> Triple {
        let architecture = match target.dialect {
            Dialect::Llvm24 => Architecture::Amdgpu(Some(target.processor().triple_version())),
            _ => Architecture::Amdgcn,
        };
        Triple { architecture, os_abi }
    }

    pub fn is_amdgpu(self) -> bool {
        self.architecture != Architecture::Amdgcn
    }

    pub fn version(self) -> Option<TripleVersion> {
        if let Architecture::Amdgpu(version) = self.architecture { version } else { None }
    }

    /// Fails if the triple is for other processors.
    pub fn check(self, id: TargetId) -> Result<TargetId, String> {
        match self.version().filter(|version| !version.admits(id.processor)) {
            Some(version) => {
                let (processor, own) = (id.processor, id.processor.triple_version());
                Err(format!("the architecture `amdgpu{version}` does not include {processor}, which is `amdgpu{own}`"))
            }
            None => Ok(id),
        }
    }

    /// Cuts `TRIPLE-ENVIRONMENT-TARGET_ID` in two. The target ID may leave its processor to the triple.
    pub fn split(text: &str) -> Result<(Triple, String), String> {
        let expected = "expected a triple and a target ID, such as \"amdgcn-amd-amdhsa--gfx90a\"";
        let id = text.splitn(5, '-').nth(4).ok_or(expected)?;
        let triple: Triple = text[..text.len() - id.len()].parse()?;
        let implied = triple.version().filter(|_| id.is_empty() || id.starts_with(':'));
        Ok((triple, format!("{}{id}", implied.map_or("", |version| version.processor().name()))))
    }

    /// Reads what [`Triple::name_with`] writes.
    pub fn with_target(text: &str) -> Result<(Triple, TargetId), String> {
        let (triple, id) = Triple::split(text)?;
        Ok((triple, triple.check(id.parse().map_err(|error| format!("{error}"))?)?))
    }

    /// As `.amdgcn_target`, the metadata and a bundle's entries have it.
    pub fn name_with(self, id: TargetId) -> String {
        format!("{self}-{}-{id}", if self.is_amdgpu() { "unknown" } else { "" })
    }
}

impl FromStr for Triple {
    type Err = String;

    fn from_str(text: &str) -> Result<Triple, String> {
        let mut fields = text.split('-');
        let architecture = match fields.next().unwrap_or_default() {
            "amdgcn" => Architecture::Amdgcn,
            "amdgpu" => Architecture::Amdgpu(None),
            name => match name.strip_prefix("amdgpu").map(TripleVersion::from_name) {
                Some(Some(version)) => Architecture::Amdgpu(Some(version)),
                Some(None) => return Err(format!("unknown architecture `{name}`; gfx942, for one, has `amdgpu9.42`")),
                None => return Err(format!("the triple `{text}` is not for `amdgcn` or `amdgpu`")),
            },
        };
        let os_abi = fields.try_fold(OsAbi::None, |so_far, field| match field {
            "amdhsa" => Ok(OsAbi::Hsa),
            "amdpal" => Ok(OsAbi::Pal),
            "mesa3d" => Ok(OsAbi::Mesa3d),
            "" | "amd" | "mesa" | "unknown" | "none" | "opencl" | "amdgiz" | "hcc" | "llvm" | "elf" => Ok(so_far),
            _ => Err(format!("unknown field `{field}` in the triple; the systems are amdhsa, amdpal and mesa3d")),
        })?;
        Ok(Triple { architecture, os_abi })
    }
}

/// Without the environment.
impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rest = self.os_abi.triple().trim_start_matches("amdgcn");
        match self.architecture {
            Architecture::Amdgcn => write!(f, "amdgcn{rest}"),
            Architecture::Amdgpu(version) => write!(f, "amdgpu{}{rest}", version.map_or("", TripleVersion::name)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_architectures_name_a_target() {
        for (text, written) in [
            ("amdgcn-amd-amdhsa--gfx90a:xnack-", "amdgcn-amd-amdhsa--gfx90a:xnack-"),
            ("amdgpu9.4-amd-amdhsa--gfx942", "amdgpu9.4-amd-amdhsa-unknown-gfx942"),
            ("amdgpu9.42-amd-amdhsa--:xnack+", "amdgpu9.42-amd-amdhsa-unknown-gfx942:xnack+"),
            ("amdgpu12.50s-amd-amdpal-unknown-gfx1250-strict", "amdgpu12.50s-amd-amdpal-unknown-gfx1250-strict"),
        ] {
            let (triple, id) = Triple::with_target(text).unwrap();
            assert_eq!(triple.name_with(id), written);
        }
        assert!(Triple::with_target("amdgpu9.50-amd-amdhsa--gfx942").unwrap_err().contains("`amdgpu9.42`"));
        assert!(Triple::with_target("amdgpu9.43-amd-amdhsa--gfx942").unwrap_err().contains("unknown architecture"));
    }
}
