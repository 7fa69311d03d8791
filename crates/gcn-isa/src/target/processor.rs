//! The processors of `table/processors.txt`.

use std::fmt;

include!(concat!(env!("OUT_DIR"), "/processors.rs"));

struct Facts {
    name: &'static str,
    old_names: &'static str,
    number: u8,
    generic_version: u8,
    features: u128,
    set: u8,
    version: IsaVersion,
    generation: Generation,
    vgprs: u16,
    vgpr_granule: u8,
    waves: u8,
    lds_kib: u16,
    lds_granule: u16,
    triple_version: &'static str,
    family: &'static str,
}

/// A family of encodings. The CDNA processors are `Gfx9`; ask for a [`Feature`] to tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
    Gfx12_5,
    /// Has most of what gfx1250 added, but graphics and wave64 as GFX12 has them.
    Gfx13,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IsaVersion {
    pub major: u32,
    pub minor: u32,
    pub stepping: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaveSize {
    Wave32,
    Wave64,
}

impl WaveSize {
    pub fn lanes(self) -> u32 {
        match self {
            WaveSize::Wave32 => 32,
            WaveSize::Wave64 => 64,
        }
    }
}

/// One GPU, or one generic target.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Processor(u8);

impl Processor {
    pub fn all() -> impl Iterator<Item = Processor> + Clone {
        (0..PROCESSORS.len() as u8).map(Processor)
    }

    /// Takes `gfx803` and its older names, such as `fiji`.
    pub fn from_name(name: &str) -> Option<Processor> {
        Self::all().find(|processor| processor.name() == name || processor.old_names().any(|old| old == name))
    }

    /// The processor with this `EF_AMDGPU_MACH` number.
    pub fn from_number(number: u8) -> Option<Processor> {
        Self::all().find(|processor| processor.number() == number)
    }

    /// The real (not generic) processor with this version.
    pub fn from_version(version: IsaVersion) -> Option<Processor> {
        Self::all().find(|processor| processor.version() == version && processor.generic_version().is_none())
    }

    fn facts(self) -> &'static Facts {
        &PROCESSORS[usize::from(self.0)]
    }

    pub fn name(self) -> &'static str {
        self.facts().name
    }

    pub fn old_names(self) -> impl Iterator<Item = &'static str> {
        self.facts().old_names.split_terminator(',')
    }

    /// The `EF_AMDGPU_MACH` number.
    pub fn number(self) -> u8 {
        self.facts().number
    }

    pub fn version(self) -> IsaVersion {
        self.facts().version
    }

    pub fn generic_version(self) -> Option<u8> {
        Some(self.facts().generic_version).filter(|&version| version != 0)
    }

    pub fn generation(self) -> Generation {
        self.facts().generation
    }

    /// Its place among the distinct instruction sets of the table.
    pub(crate) fn instruction_set(self) -> u8 {
        self.facts().set
    }

    pub fn has(self, feature: Feature) -> bool {
        self.facts().features >> feature as u32 & 1 != 0
    }

    pub fn supports(self, wave_size: WaveSize) -> bool {
        self.has(match wave_size {
            WaveSize::Wave32 => Feature::Wave32,
            WaveSize::Wave64 => Feature::Wave64,
        })
    }

    pub fn default_wave_size(self) -> WaveSize {
        if self.has(Feature::Wave32) { WaveSize::Wave32 } else { WaveSize::Wave64 }
    }

    /// The SGPRs that have a name: `s0` up to, but not including, this number.
    pub fn sgpr_count(self) -> u32 {
        match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 => 104,
            Generation::Gfx8 | Generation::Gfx9 => 102,
            _ => 106,
        }
    }

    /// The VGPRs per lane that the waves of one SIMD share.
    pub fn vgpr_file_size(self, wave_size: WaveSize) -> u32 {
        u32::from(self.facts().vgprs) * self.half_width_factor(wave_size)
    }

    /// The unit in which the hardware allocates VGPRs. The descriptor's unit can be smaller.
    pub fn vgpr_allocation_granule(self, wave_size: WaveSize) -> u32 {
        u32::from(self.facts().vgpr_granule) * self.half_width_factor(wave_size)
    }

    fn half_width_factor(self, wave_size: WaveSize) -> u32 {
        if wave_size == WaveSize::Wave32 && self.has(Feature::Wave64) { 2 } else { 1 }
    }

    pub fn max_waves_per_simd(self) -> u32 {
        self.facts().waves.into()
    }

    pub fn lds_bytes_per_workgroup(self) -> u32 {
        u32::from(self.facts().lds_kib) * 1024
    }

    /// The bytes in which the hardware allocates a workgroup's LDS.
    pub fn lds_allocation_granule(self) -> u32 {
        self.facts().lds_granule.into()
    }

    /// What follows `amdgpu` in the triple that LLVM 24 writes for it.
    pub fn triple_version(self) -> TripleVersion {
        TripleVersion(self.facts().triple_version)
    }

    fn family(self) -> TripleVersion {
        TripleVersion(self.facts().family)
    }
}

/// What follows `amdgpu` in a triple: a processor's own version such as `9.0a`, or a family's such as `9.4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TripleVersion(&'static str);

impl TripleVersion {
    pub fn from_name(name: &str) -> Option<TripleVersion> {
        let mut all = Processor::all().flat_map(|processor| [processor.triple_version(), processor.family()]);
        all.find(|version| version.0 == name)
    }

    pub fn name(self) -> &'static str {
        self.0
    }

    /// The processor that it means when nothing names one. A family without a generic target means its first member.
    pub fn processor(self) -> Processor {
        let own = Processor::all().find(|processor| processor.triple_version() == self);
        let member = || Processor::all().find(|processor| processor.family() == self);
        own.or_else(member).expect("each version comes from a processor")
    }

    /// A family's version admits its members, and a member's version admits the family's generic target.
    pub fn admits(self, processor: Processor) -> bool {
        [self, self.processor().family()].contains(&processor.triple_version()) || processor.family() == self
    }
}

impl fmt::Display for TripleVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.0)
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Processor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
