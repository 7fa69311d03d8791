//! The AMDGPU relocations.

use crate::{OsAbi, SymbolId};
use std::fmt;

/// `R_AMDGPU_*`. Code object v1 shares numbers 0 to 3, and gives 4 and 5 to samplers and images.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RelocationKind(pub u32);

/// Name and width in bytes, by number.
const KINDS: [Option<(&str, usize)>; 15] = [
    Some(("R_AMDGPU_NONE", 0)),
    Some(("R_AMDGPU_ABS32_LO", 4)),
    Some(("R_AMDGPU_ABS32_HI", 4)),
    Some(("R_AMDGPU_ABS64", 8)),
    Some(("R_AMDGPU_REL32", 4)),
    Some(("R_AMDGPU_REL64", 8)),
    Some(("R_AMDGPU_ABS32", 4)),
    Some(("R_AMDGPU_GOTPCREL", 4)),
    Some(("R_AMDGPU_GOTPCREL32_LO", 4)),
    Some(("R_AMDGPU_GOTPCREL32_HI", 4)),
    Some(("R_AMDGPU_REL32_LO", 4)),
    Some(("R_AMDGPU_REL32_HI", 4)),
    None,
    Some(("R_AMDGPU_RELATIVE64", 8)),
    Some(("R_AMDGPU_REL16", 2)),
];

const V1_NAMES: [&str; 6] = [
    "R_AMDGPU_NONE",
    "R_AMDGPU_32_LOW",
    "R_AMDGPU_32_HIGH",
    "R_AMDGPU_64",
    "R_AMDGPU_INIT_SAMPLER",
    "R_AMDGPU_INIT_IMAGE",
];

impl RelocationKind {
    pub const NONE: Self = Self(0);
    pub const ABS32_LO: Self = Self(1);
    pub const ABS32_HI: Self = Self(2);
    pub const ABS64: Self = Self(3);
    pub const REL32: Self = Self(4);
    pub const REL64: Self = Self(5);
    pub const ABS32: Self = Self(6);
    pub const GOTPCREL: Self = Self(7);
    pub const GOTPCREL32_LO: Self = Self(8);
    pub const GOTPCREL32_HI: Self = Self(9);
    pub const REL32_LO: Self = Self(10);
    pub const REL32_HI: Self = Self(11);
    pub const RELATIVE64: Self = Self(13);
    pub const REL16: Self = Self(14);
    pub const V1_INIT_SAMPLER: Self = Self(4);
    pub const V1_INIT_IMAGE: Self = Self(5);

    /// Takes a name such as `R_AMDGPU_ABS64`, or its name in code object v1.
    pub fn from_name(name: &str) -> Option<RelocationKind> {
        (0..KINDS.len() as u32).map(Self).find(|kind| kind.name() == Some(name) || kind.v1_name() == Some(name))
    }

    fn facts(self) -> Option<(&'static str, usize)> {
        *KINDS.get(self.0 as usize)?
    }

    pub fn name(self) -> Option<&'static str> {
        self.facts().map(|(name, _)| name)
    }

    pub fn v1_name(self) -> Option<&'static str> {
        V1_NAMES.get(self.0 as usize).copied()
    }

    /// The bytes that it patches, or `None` for an unknown number.
    pub fn width(self) -> Option<usize> {
        self.facts().map(|(_, width)| width)
    }

    /// Whether it reaches its symbol through the global offset table.
    pub fn uses_got(self) -> bool {
        matches!(self, Self::GOTPCREL | Self::GOTPCREL32_LO | Self::GOTPCREL32_HI)
    }

    /// Whether the value is the symbol's distance from the patched field.
    pub fn is_pc_relative(self) -> bool {
        matches!(self, Self::REL16 | Self::REL32 | Self::REL32_LO | Self::REL32_HI | Self::REL64)
    }

    /// The addend that a field stands for in [`RelocationFormat::Rel`]. The ABI extends half of an address with zeros.
    pub fn addend_in(self, field: &[u8]) -> i64 {
        let bits = crate::little_endian(field);
        match self {
            Self::REL16 => i64::from(bits as i16) * 4 + 4,
            Self::REL32 | Self::GOTPCREL | Self::ABS32 => (bits as i32).into(),
            _ => bits as i64,
        }
    }

    /// The inverse of [`RelocationKind::addend_in`], if the field can hold all of the addend that counts.
    pub fn field_for(self, addend: i64) -> Option<u64> {
        match self {
            // A branch counts words from the end of its instruction.
            Self::REL16 => i16::try_from((addend >> 2) - 1).ok().filter(|_| addend % 4 == 0).map(|words| words as u64),
            Self::ABS32_LO | Self::REL32_LO | Self::GOTPCREL32_LO => Some(addend as u64),
            _ => (self.width() != Some(4) || (i32::MIN.into()..=u32::MAX.into()).contains(&addend))
                .then_some(addend as u64),
        }
    }

    /// Whether it keeps bits 63 to 32 of its value.
    pub fn is_high_half(self) -> bool {
        matches!(self, Self::ABS32_HI | Self::REL32_HI | Self::GOTPCREL32_HI)
    }
}

impl fmt::Display for RelocationKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => write!(f, "relocation type {}", self.0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// From the start of the section; an address in a dynamic relocation.
    pub offset: u64,
    pub kind: RelocationKind,
    pub symbol: Option<SymbolId>,
    /// Always 0 in [`RelocationFormat::Rel`], where the patched field holds the addend.
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RelocationFormat {
    #[default]
    Rela,
    Rel,
}

impl RelocationFormat {
    pub fn of(os_abi: OsAbi) -> RelocationFormat {
        if os_abi == OsAbi::Hsa { RelocationFormat::Rela } else { RelocationFormat::Rel }
    }

    pub fn entry_size(self) -> u64 {
        match self {
            RelocationFormat::Rela => 24,
            RelocationFormat::Rel => 16,
        }
    }
}
