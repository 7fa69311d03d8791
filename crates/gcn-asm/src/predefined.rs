//! The symbols that the assembler keeps up itself.

use crate::capabilities::CAPABILITIES;
use crate::problem::Problem;
use crate::text::Name;
use gcn_isa::{RegisterUse, Target, WaveSize};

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
    WavefrontSize,
    Fixed(i32),
    /// By its index in [`CAPABILITIES`].
    Capability(u8),
}

impl Quantity {
    pub fn counts_registers(self) -> bool {
        use Quantity::*;
        matches!(self, NextFreeVgpr | NextFreeSgpr | KernelVgprs | KernelSgprs | KernelAgprs)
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

/// The start of the names that LLVM lacks.
pub(crate) const OWN_PREFIX: &str = ".gcn.";
pub(crate) const WAVEFRONT_SIZE: &str = ".gcn.wavefront_size";

/// Every name, with those of the capabilities.
pub(crate) fn all() -> impl Iterator<Item = (&'static str, Predefined)> {
    let listed = PREDEFINED.into_iter().map(|(name, quantity, era)| (name, Predefined { quantity, era }));
    let capabilities = (0..).zip(&CAPABILITIES).map(|(index, capability)| {
        (capability.name, Predefined { quantity: Quantity::Capability(index), era: Era::Both })
    });
    listed.chain(capabilities)
}

/// The symbols whose value changes with the wave size, and their values for `target`.
pub(crate) fn of_wave_size(target: Target) -> impl Iterator<Item = (&'static str, i64)> {
    all().filter_map(move |(name, symbol)| {
        let value =
            |wave_size| RegisterCounts::default().quantity(symbol.quantity, Some(Target { wave_size, ..target }));
        if value(WaveSize::Wave32) == value(WaveSize::Wave64) { None } else { Some((name, value(target.wave_size)?)) }
    })
}

/// The name of our own that `name` may be a misspelling of, if it starts as those do.
pub(crate) fn closest_own(name: &str) -> Option<String> {
    let known = all().filter_map(|(name, _)| name.strip_prefix(OWN_PREFIX));
    let close = gcn_isa::closest(name.strip_prefix(OWN_PREFIX)?, known)?;
    Some(format!("{OWN_PREFIX}{close}"))
}

/// The problem with a name that starts as our own do, and is none of them.
#[cold]
pub(crate) fn unknown_symbol(name: &Name) -> Problem {
    let text = name.to_string();
    let names: Vec<_> = all().map(|(name, _)| name).filter(|name| name.starts_with(OWN_PREFIX)).collect();
    let stem = &text[OWN_PREFIX.len()..];
    let longer = names.iter().find(|known| stem.len() > 2 && known.contains(stem)).map(|known| known.to_string());
    let hint = match closest_own(&text).or(longer) {
        Some(close) => gcn_isa::Hint::did_you_mean(&text, &close),
        None => format!("those that start so are {}", names.join(", ")).into(),
    };
    name.problem(format!("unknown symbol `{name}`")).with_hint(hint)
}

const PREDEFINED: [(&str, Quantity, Era); 22] = [
    (".gcn.assembler", Quantity::Fixed(1), Era::Both),
    (WAVEFRONT_SIZE, Quantity::WavefrontSize, Era::Both),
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
    pub fn quantity(&self, quantity: Quantity, target: Option<Target>) -> Option<i64> {
        let processor = target.map(|target| target.processor());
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
            Quantity::WavefrontSize => target?.wave_size.lanes().into(),
            Quantity::Fixed(value) => value.into(),
            Quantity::Capability(index) => CAPABILITIES[usize::from(index)].value(target?),
        })
    }
}
