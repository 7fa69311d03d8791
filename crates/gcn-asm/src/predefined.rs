//! The symbols that the assembler keeps up itself.

use gcn_isa::{Processor, RegisterUse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantity {
    Major,
    Minor,
    Stepping,
    NextFreeVgpr,
    NextFreeSgpr,
    KernelVgprs,
    KernelSgprs,
    KernelAgprs,
    Fixed(i32),
}

impl Quantity {
    pub fn counts_registers(self) -> bool {
        !matches!(self, Quantity::Major | Quantity::Minor | Quantity::Stepping | Quantity::Fixed(_))
    }
}

/// The objects in which LLVM defines a symbol. We read all of them everywhere, but `.ifdef` must answer as LLVM's
/// does, because sources use it to find out what they are being assembled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Era {
    /// HSA code objects from v3 on.
    Modern,
    Legacy,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Predefined {
    pub quantity: Quantity,
    pub era: Era,
}

pub(crate) const PREDEFINED: [(&str, Quantity, Era); 21] = [
    (".gcn.assembler", Quantity::Fixed(1), Era::Both),
    (".amdgcn.gfx_generation_number", Quantity::Major, Era::Modern),
    (".amdgcn.gfx_generation_minor", Quantity::Minor, Era::Modern),
    (".amdgcn.gfx_generation_stepping", Quantity::Stepping, Era::Modern),
    (".amdgcn.next_free_vgpr", Quantity::NextFreeVgpr, Era::Modern),
    (".amdgcn.next_free_sgpr", Quantity::NextFreeSgpr, Era::Modern),
    (".option.machine_version_major", Quantity::Major, Era::Legacy),
    (".option.machine_version_minor", Quantity::Minor, Era::Legacy),
    (".option.machine_version_stepping", Quantity::Stepping, Era::Legacy),
    (".kernel.vgpr_count", Quantity::KernelVgprs, Era::Legacy),
    (".kernel.sgpr_count", Quantity::KernelSgprs, Era::Legacy),
    (".kernel.agpr_count", Quantity::KernelAgprs, Era::Legacy),
    ("UC_VERSION_GFX7", Quantity::Fixed(0), Era::Both),
    ("UC_VERSION_GFX8", Quantity::Fixed(1), Era::Both),
    ("UC_VERSION_GFX9", Quantity::Fixed(2), Era::Both),
    ("UC_VERSION_GFX10", Quantity::Fixed(4), Era::Both),
    ("UC_VERSION_GFX11", Quantity::Fixed(6), Era::Both),
    ("UC_VERSION_GFX12", Quantity::Fixed(9), Era::Both),
    ("UC_VERSION_W64_BIT", Quantity::Fixed(0x2000), Era::Both),
    ("UC_VERSION_W32_BIT", Quantity::Fixed(0x4000), Era::Both),
    ("UC_VERSION_MDP_BIT", Quantity::Fixed(0x8000), Era::Both),
];

/// One more than the highest registers that instructions have named.
#[derive(Clone, Copy, Default)]
pub(crate) struct RegisterCounts {
    pub next_free_vgpr: i64,
    pub next_free_sgpr: i64,
    /// Since the last `.amdgpu_hsa_kernel`.
    pub kernel: RegisterUse,
    /// Whether an expression has read a count since this was last cleared.
    pub were_read: bool,
}

impl RegisterCounts {
    pub fn add(&mut self, used: RegisterUse) {
        self.next_free_vgpr = self.next_free_vgpr.max(used.vgprs.into());
        self.next_free_sgpr = self.next_free_sgpr.max(used.sgprs.into());
        self.kernel.add(used);
    }

    /// The count behind a symbol that keeps counting after the source has set it.
    pub fn resettable(&mut self, quantity: Quantity) -> Option<&mut i64> {
        match quantity {
            Quantity::NextFreeVgpr => Some(&mut self.next_free_vgpr),
            Quantity::NextFreeSgpr => Some(&mut self.next_free_sgpr),
            _ => None,
        }
    }

    /// `None` if it depends on a target that is not known yet.
    pub fn quantity(&self, quantity: Quantity, processor: Option<Processor>) -> Option<i64> {
        let RegisterUse { sgprs, vgprs, agprs } = self.kernel;
        Some(match quantity {
            Quantity::Major => processor?.version().major.into(),
            Quantity::Minor => processor?.version().minor.into(),
            Quantity::Stepping => processor?.version().stepping.into(),
            Quantity::NextFreeVgpr => self.next_free_vgpr,
            Quantity::NextFreeSgpr => self.next_free_sgpr,
            Quantity::KernelVgprs => gcn_hsa::resources::total_vgprs(processor?, agprs.into(), vgprs.into()) as i64,
            Quantity::KernelSgprs => sgprs.into(),
            Quantity::KernelAgprs => agprs.into(),
            Quantity::Fixed(value) => value.into(),
        })
    }
}
