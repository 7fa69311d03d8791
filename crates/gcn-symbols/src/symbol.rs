//! One symbol and its attributes.

use std::borrow::Cow;

/// A position in an object's list of sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionId(pub u32);

impl SectionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A position in a list of symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub u32);

impl SymbolId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// `STT_*`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SymbolKind(pub u8);

impl SymbolKind {
    pub const NONE: Self = Self(0);
    pub const OBJECT: Self = Self(1);
    pub const FUNCTION: Self = Self(2);
    pub const SECTION: Self = Self(3);
    pub const FILE: Self = Self(4);
    pub const COMMON: Self = Self(5);
    pub const TLS: Self = Self(6);
    /// `STT_AMDGPU_HSA_KERNEL`: an `amd_kernel_code_t` and the code behind it.
    pub const HSA_KERNEL: Self = Self(10);
    pub const HSA_INDIRECT_FUNCTION: Self = Self(11);
    /// A sampler or image descriptor of code object v1.
    pub const HSA_METADATA: Self = Self(12);
}

/// `STB_*`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Binding {
    #[default]
    Local,
    Global,
    Weak,
    /// Number 10: `STB_GNU_UNIQUE`, which code object v1 calls `STB_AMDGPU_HSA_EXTERNAL`.
    Unique,
}

impl Binding {
    pub fn from_number(number: u8) -> Option<Binding> {
        [Binding::Local, Binding::Global, Binding::Weak, Binding::Unique].into_iter().find(|b| b.number() == number)
    }

    pub fn number(self) -> u8 {
        match self {
            Binding::Local => 0,
            Binding::Global => 1,
            Binding::Weak => 2,
            Binding::Unique => 10,
        }
    }
}

/// `STV_*`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Visibility {
    #[default]
    Default = 0,
    Internal = 1,
    Hidden = 2,
    Protected = 3,
}

impl Visibility {
    /// Reads the low two bits of `st_other`.
    pub fn from_other(other: u8) -> Visibility {
        [Visibility::Default, Visibility::Internal, Visibility::Hidden, Visibility::Protected][usize::from(other & 3)]
    }

    /// The visibility of a symbol that two files declare differently.
    pub fn stricter(self, other: Visibility) -> Visibility {
        match (self, other) {
            (Visibility::Default, any) | (any, Visibility::Default) => any,
            _ => Visibility::from_other((self as u8).min(other as u8)),
        }
    }

    /// Whether the name can be seen from outside the linked file.
    pub fn is_exported(self) -> bool {
        matches!(self, Visibility::Default | Visibility::Protected)
    }
}

/// Who can name a variable of code object v1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// `.amdgpu_hsa_module_global`
    Module,
    /// `.amdgpu_hsa_program_global`
    Program,
}

impl Scope {
    pub fn binding(self) -> Binding {
        match self {
            Scope::Module => Binding::Local,
            Scope::Program => Binding::Global,
        }
    }
}

/// Where a symbol lives, and so what its value means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Definition {
    #[default]
    Undefined,
    Absolute,
    /// Storage that the linker allocates. The value is the alignment.
    Common,
    /// `SHN_AMDGPU_LDS`: local data share. The value is the alignment.
    Lds,
    /// The value is an offset in the section, or an address in a linked file of version 2 or later.
    Section(SectionId),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// Empty for a section symbol.
    pub name: Cow<'a, [u8]>,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
    /// The bits of `st_other` above the visibility, in place. Code object v1 keeps allocation flags there.
    pub other: u8,
    pub definition: Definition,
    pub value: u64,
    pub size: u64,
}

impl Symbol<'_> {
    /// The symbol through which relocations name a section.
    pub fn for_section(section: SectionId) -> Symbol<'static> {
        Symbol { kind: SymbolKind::SECTION, definition: Definition::Section(section), ..Symbol::default() }
    }

    pub fn section(&self) -> Option<SectionId> {
        match self.definition {
            Definition::Section(section) => Some(section),
            _ => None,
        }
    }

    pub fn is_local(&self) -> bool {
        self.binding == Binding::Local
    }

    pub fn is_defined(&self) -> bool {
        self.definition != Definition::Undefined
    }

    /// Whether the loader takes this for the descriptor of a kernel of version 3 or later.
    pub fn is_kernel_descriptor(&self) -> bool {
        self.kind == SymbolKind::OBJECT && self.name.ends_with(b".kd")
    }

    pub fn display_name(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.name)
    }
}
