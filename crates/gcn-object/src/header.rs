//! The ELF header, and the target and code object version that it encodes.

use gcn_isa::{Dialect, Feature, Processor, Setting, Target, TargetId};
use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileKind {
    #[default]
    Relocatable = 1,
    Executable = 2,
    Shared = 3,
}

/// The operating system of the target triple.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OsAbi {
    None = 0,
    #[default]
    Hsa = 64,
    Pal = 65,
    Mesa3d = 66,
}

impl OsAbi {
    pub(crate) fn from_number(number: u8) -> Option<OsAbi> {
        [OsAbi::None, OsAbi::Hsa, OsAbi::Pal, OsAbi::Mesa3d].into_iter().find(|&abi| abi as u8 == number)
    }

    /// The usual triple, without the empty environment field.
    pub fn triple(self) -> &'static str {
        match self {
            OsAbi::None => "amdgcn-unknown-unknown",
            OsAbi::Hsa => "amdgcn-amd-amdhsa",
            OsAbi::Pal => "amdgcn-amd-amdpal",
            OsAbi::Mesa3d => "amdgcn-mesa-mesa3d",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CodeObjectVersion {
    V1 = 1,
    V2,
    V3,
    V4,
    V5,
    #[default]
    V6,
}

impl CodeObjectVersion {
    pub fn from_number(number: u64) -> Option<CodeObjectVersion> {
        use CodeObjectVersion::*;
        [V1, V2, V3, V4, V5, V6].into_iter().find(|&version| version as u64 == number)
    }

    pub fn number(self) -> u8 {
        self as u8
    }

    /// Whether kernels start with an `amd_kernel_code_t`.
    pub fn is_legacy(self) -> bool {
        self <= CodeObjectVersion::V2
    }
}

impl fmt::Display for CodeObjectVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "v{}", self.number())
    }
}

// Up to v3 a feature is one bit of `e_flags`. From v4 on it is two bits that index `SETTINGS`.
const XNACK_BIT: u32 = 0x100;
const SRAMECC_BIT: u32 = 0x200;
const XNACK_SHIFT: u32 = 8;
const SRAMECC_SHIFT: u32 = 10;
const GENERIC_VERSION_SHIFT: u32 = 24;
const SETTINGS: [Setting; 4] = [Setting::Unsupported, Setting::Any, Setting::Off, Setting::On];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub kind: FileKind,
    pub os_abi: OsAbi,
    pub abi_version: u8,
    pub flags: u32,
    pub entry: u64,
}

impl Header {
    /// The header of a relocatable object. `version` matters only with [`OsAbi::Hsa`].
    pub fn new(os_abi: OsAbi, version: CodeObjectVersion, target: TargetId) -> Header {
        let version = if os_abi == OsAbi::Hsa { version } else { CodeObjectVersion::V2 };
        let mut header = Header { os_abi, abi_version: version.number().saturating_sub(2), ..Header::default() };
        if version != CodeObjectVersion::V1 {
            header.flags = target.processor.number().into();
            header.set_features(target);
        }
        if version == CodeObjectVersion::V6 {
            header.flags |= u32::from(target.processor.generic_version().unwrap_or(0)) << GENERIC_VERSION_SHIFT;
        }
        header
    }

    /// As [`Header::new`], in the target's dialect: LLVM 24 has no xnack setting for a processor that always replays.
    pub fn in_dialect(os_abi: OsAbi, version: CodeObjectVersion, Target { mut id, dialect, .. }: Target) -> Header {
        if dialect == Dialect::Llvm24 && id.processor.has(Feature::FixedXnack) {
            id.xnack = Setting::Unsupported;
        }
        Header::new(os_abi, version, id)
    }

    /// Version 3 or later. Only a note tells version 1 from 2: see [`crate::Object::version`].
    pub fn version(&self) -> Option<CodeObjectVersion> {
        let stated = self.os_abi == OsAbi::Hsa && self.abi_version > 0;
        CodeObjectVersion::from_number(u64::from(self.abi_version) + 2).filter(|_| stated)
    }

    /// Whether xnack and sramecc can each be "any", as from version 4 on.
    pub fn has_any_setting(&self) -> bool {
        self.os_abi == OsAbi::Hsa && self.abi_version >= 2
    }

    /// The version of a generic target, or 0.
    pub fn generic_version(&self) -> u8 {
        (self.flags >> GENERIC_VERSION_SHIFT) as u8
    }

    /// `None` for an unknown processor, and in old files that name theirs in a note: see [`crate::Object::target`].
    pub fn target(&self) -> Option<TargetId> {
        let mut id = TargetId::new(Processor::from_number(self.flags as u8)?);
        let features = [(&mut id.xnack, XNACK_BIT, XNACK_SHIFT), (&mut id.sramecc, SRAMECC_BIT, SRAMECC_SHIFT)];
        for (setting, bit, shift) in features {
            if self.has_any_setting() {
                *setting = SETTINGS[(self.flags >> shift & 3) as usize];
            } else if *setting != Setting::Unsupported {
                *setting = if self.flags & bit != 0 { Setting::On } else { Setting::Off };
            }
        }
        // The old formats cannot say "no setting", which is all that these processors have ever had.
        if !self.has_any_setting() && id.processor.has(Feature::FixedXnack) && id.processor.has(Feature::AfterLlvm22) {
            id.xnack = Setting::Unsupported;
        }
        Some(id)
    }

    /// Replaces the xnack and sramecc bits.
    pub fn set_features(&mut self, target: TargetId) {
        let features = [(target.xnack, XNACK_BIT, XNACK_SHIFT), (target.sramecc, SRAMECC_BIT, SRAMECC_SHIFT)];
        self.flags &= !(3 << XNACK_SHIFT | 3 << SRAMECC_SHIFT);
        for (setting, bit, shift) in features {
            if self.has_any_setting() {
                self.flags |= (SETTINGS.iter().position(|&known| known == setting).unwrap_or(0) as u32) << shift;
            } else if matches!(setting, Setting::On | Setting::Any) {
                self.flags |= bit;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::CodeObjectVersion::*;
    use super::*;

    #[test]
    fn flags_follow_the_version() {
        for (version, target, abi_version, flags) in [
            (V1, "gfx803", 0, 0),
            (V2, "gfx803", 0, 0x2a),
            (V3, "gfx906:sramecc+:xnack-", 1, 0x22f),
            (V4, "gfx90a:xnack-", 2, 0x63f),
            (V6, "gfx11-generic", 4, 0x0100_0054),
        ] {
            let target = target.parse().unwrap();
            let header = Header::new(OsAbi::Hsa, version, target);
            assert_eq!((header.abi_version, header.flags), (abi_version, flags));
            assert_eq!(header.target(), Some(target).filter(|_| version != V1));
        }
    }
}
