//! How registers are counted, and how many waves fit on a SIMD.

use crate::Error;
use gcn_isa::{Feature, Generation, Processor, WaveSize};

/// The unit of a header's SGPR count.
pub const SGPR_GRANULE: u32 = 8;

/// What every wave gets on processors with [`Feature::SgprInitBug`].
pub(crate) const SGPRS_WITH_INIT_BUG: u32 = 96;

/// The SGPRs that a wave is given for a record's count of granules, less one. From GFX10 on, that is all, with VCC.
pub(crate) fn allocated_sgprs(processor: Processor, blocks: u32) -> u32 {
    if processor.generation() >= Generation::Gfx10 { processor.sgpr_count() + 2 } else { (blocks + 1) * SGPR_GRANULE }
}

/// The unit of a header's VGPR count.
pub fn vgpr_encoding_granule(processor: Processor, wave_size: WaveSize) -> u32 {
    let per_64_lanes = if processor.generation() == Generation::Gfx12_5 { 8 } else { 4 };
    match wave_size {
        _ if processor.has(Feature::UnifiedRegisters) => 8,
        WaveSize::Wave32 => per_64_lanes * 2,
        WaveSize::Wave64 => per_64_lanes,
    }
}

/// `extrasgprs(vcc, flat_scratch, xnack)`: the SGPRs after the numbered ones. VCC comes first, then XNACK_MASK, then
/// FLAT_SCRATCH, so using a later one pays for the earlier ones.
pub fn extra_sgprs(processor: Processor, vcc: bool, flat_scratch: bool, xnack: bool) -> u32 {
    match processor.generation() {
        Generation::Gfx6 | Generation::Gfx7 if flat_scratch => 4,
        Generation::Gfx8 | Generation::Gfx9 if flat_scratch || processor.has(Feature::ArchitectedFlatScratch) => 6,
        Generation::Gfx8 | Generation::Gfx9 if xnack => 4,
        _ if vcc => 2,
        _ => 0,
    }
}

/// `totalnumvgprs(agprs, vgprs)`: what a wave takes of the vector register file.
pub fn total_vgprs(processor: Processor, agprs: u64, vgprs: u64) -> u64 {
    if processor.has(Feature::UnifiedRegisters) && agprs != 0 {
        vgprs.div_ceil(4).saturating_mul(4).saturating_add(agprs)
    } else {
        vgprs.max(agprs)
    }
}

/// `occupancy(max_waves, granule, file_size, generation, limit, sgprs, vgprs)`, in which a count of 0 sets no limit.
pub fn occupancy_function(arguments: [u64; 7]) -> u64 {
    let [max_waves, granule, file_size, generation, limit, sgprs, vgprs] = arguments;
    // The argument is the number of LLVM's own enumerator.
    let generation = match generation {
        ..=6 => Generation::Gfx7,
        7..=8 => Generation::Gfx9,
        _ => Generation::Gfx10,
    };
    let by_sgprs = if sgprs == 0 { limit } else { waves_by_sgprs(generation, sgprs).unwrap_or(max_waves) };
    let by_vgprs = if vgprs == 0 { limit } else { waves_by_vgprs(file_size, granule, vgprs).min(max_waves) };
    limit.min(by_sgprs).min(by_vgprs)
}

/// From GFX10 on, every wave has its own SGPRs.
fn waves_by_sgprs(generation: Generation, sgprs: u64) -> Option<u64> {
    let steps: &[u64] = match generation {
        Generation::Gfx6 | Generation::Gfx7 => &[48, 56, 64, 72, 80],
        Generation::Gfx8 | Generation::Gfx9 => &[80, 88, 100],
        _ => return None,
    };
    Some(10 - steps.iter().filter(|&&step| sgprs > step).count() as u64)
}

fn waves_by_vgprs(file_size: u64, granule: u64, vgprs: u64) -> u64 {
    let granule = granule.max(1);
    (file_size / granule / vgprs.max(1).div_ceil(granule)).max(1)
}

/// What a kernel asks of the hardware.
#[derive(Clone, Debug)]
pub struct Demand {
    pub processor: Processor,
    pub wave_size: WaveSize,
    /// A workgroup may spread over both compute units of a workgroup processor.
    pub wgp_mode: bool,
    /// With the AGPRs, as [`total_vgprs`] counts.
    pub vgprs: u32,
    /// With the [`extra_sgprs`].
    pub sgprs: u32,
    pub lds_bytes: u32,
    /// The work-items in a workgroup that the kernel may be launched with.
    pub workgroup_sizes: std::ops::RangeInclusive<u32>,
}

/// A resource that keeps more waves from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limiter {
    Vgprs,
    Sgprs,
    Lds,
    WorkgroupSize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occupancy {
    pub waves_per_simd: u32,
    /// Each that alone would allow no more. Empty if the SIMD is full.
    pub limiters: Vec<Limiter>,
}

impl Demand {
    /// The most work-items that a workgroup can have.
    pub const MAX_WORKGROUP_SIZE: u32 = 1024;

    /// The occupancy at a favourable workgroup size, as compilers report it, but for the granule of LDS.
    pub fn occupancy(&self) -> Occupancy {
        let processor = self.processor;
        let max_waves = processor.max_waves_per_simd();
        let sgprs = if processor.has(Feature::SgprInitBug) { SGPRS_WITH_INIT_BUG } else { self.sgprs };
        let file_size = processor.vgpr_file_size(self.wave_size);
        let granule = processor.vgpr_allocation_granule(self.wave_size);
        let (by_size, by_lds) = (self.waves_by_workgroups(u32::MAX), self.waves_by_lds());
        let by_both = self.waves_by_workgroups(self.workgroups_by_lds());
        let limits = [
            (by_size, Limiter::WorkgroupSize),
            (if by_both < by_size { by_both } else { by_lds }, Limiter::Lds),
            (waves_by_vgprs(file_size.into(), granule.into(), self.vgprs.into()) as u32, Limiter::Vgprs),
            (waves_by_sgprs(processor.generation(), sgprs.into()).map_or(max_waves, |n| n as u32), Limiter::Sgprs),
        ];
        let waves_per_simd = limits.iter().map(|limit| limit.0).fold(max_waves, u32::min);
        let binding = limits.into_iter().filter(|limit| limit.0 == waves_per_simd && limit.0 < max_waves);
        Occupancy { waves_per_simd, limiters: binding.map(|limit| limit.1).collect() }
    }

    /// Why not even one workgroup of the smallest size can start. All its waves must be on one compute unit at once.
    pub fn misfit(&self) -> Option<Error> {
        let (simds, _, lds) = self.shared();
        if self.workgroups_by_lds() == 0 {
            let message = format!("a workgroup needs {} bytes of LDS, and its compute unit has {lds}", self.lds_bytes);
            return Some(Error::new(message).with_hint(format!("use at most {lds} bytes")));
        }
        let items = *self.workgroup_sizes.start();
        let needed = self.waves_in(items).div_ceil(simds);
        let file_size = self.processor.vgpr_file_size(self.wave_size);
        let granule = self.processor.vgpr_allocation_granule(self.wave_size);
        // SGPRs always leave room for the waves of the largest workgroup.
        let fitting = waves_by_vgprs(file_size.into(), granule.into(), self.vgprs.into()) as u32;
        if needed <= fitting {
            return None;
        }
        let message = format!(
            "a workgroup of {items} work-items needs {needed} waves on a SIMD, which has room for {fitting} with {} VGPRs",
            self.vgprs
        );
        let most_vgprs = file_size / granule / needed * granule;
        let most_items = fitting * simds * self.wave_size.lanes();
        Some(
            Error::new(message)
                .with_hint(format!("use at most {most_vgprs} VGPRs, or at most {most_items} work-items")),
        )
    }

    /// A workgroup stays within one group of SIMDs, which shares barriers and LDS. These are their numbers.
    fn shared(&self) -> (u32, u32, u32) {
        let lds = self.processor.lds_bytes_per_workgroup();
        match (self.processor.generation(), self.wgp_mode) {
            (Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12, true) => (4, 32, lds * 2),
            (Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12, false) => (2, 16, lds),
            (Generation::Gfx13, true) => (4, 32, lds),
            (Generation::Gfx13, false) => (2, 16, lds / 2),
            _ => (4, 16, lds),
        }
    }

    fn workgroups_by_lds(&self) -> u32 {
        let ((.., lds), granule) = (self.shared(), self.processor.lds_allocation_granule());
        (lds / granule).checked_div(self.lds_bytes.div_ceil(granule)).unwrap_or(u32::MAX)
    }

    fn waves_in(&self, workgroup_size: u32) -> u32 {
        workgroup_size.clamp(1, Self::MAX_WORKGROUP_SIZE).div_ceil(self.wave_size.lanes())
    }

    fn waves_by_lds(&self) -> u32 {
        let waves = self.workgroups_by_lds().saturating_mul(self.waves_in(*self.workgroup_sizes.end()));
        waves.div_ceil(self.shared().0).max(1)
    }

    fn waves_by_workgroups(&self, most_workgroups: u32) -> u32 {
        let (simds, barriers, _) = self.shared();
        let slots = self.processor.max_waves_per_simd() * simds;
        let groups = |waves: u32| (if waves == 1 { slots } else { (slots / waves).min(barriers) }).min(most_workgroups);
        let [smallest, largest] =
            [self.workgroup_sizes.start(), self.workgroup_sizes.end()].map(|&size| self.waves_in(size));
        // As clang does, try the two ends. If small groups are better, let as many of them grow while they fit.
        let resident = match groups(smallest) {
            count if count * smallest <= groups(largest) * largest => groups(largest) * largest,
            count => count * largest.min(slots / count),
        };
        resident.div_ceil(simds).max(1)
    }
}
