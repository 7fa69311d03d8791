//! What a kernel is given, what it leaves unused, and what it would have to give up for one more wave.

use super::registers::{FILES, PerFile, Registers};
use crate::code_object::resources::{KernelReport, limiter_name};
use gcn_flow::{Kernel, PlaceSet, Places};
use gcn_hsa::resources::{Demand, Limiter, extra_sgprs, total_vgprs};
use gcn_isa::{Feature, Generation, Processor};
use serde::{Serialize, Serializer};

/// No wave can name more.
const MOST_REGISTERS: u32 = 1024;

/// `docs/json.md` describes each field.
#[derive(Serialize)]
pub(crate) struct Budget {
    pub allocated: PerFile<u32>,
    pub never_used: Option<Registers>,
    pub occupancy: u32,
    pub max_occupancy: u32,
    pub occupancy_steps: Vec<OccupancyStep>,
    pub next_wave: Option<NextWave>,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct OccupancyStep {
    pub waves: u32,
    pub vgprs: u32,
}

#[derive(Serialize)]
pub(crate) struct NextWave {
    pub waves: Option<u32>,
    pub limits: Vec<Limit>,
}

#[derive(Serialize)]
pub(crate) struct Limit {
    #[serde(serialize_with = "by_name")]
    pub resource: Limiter,
    pub takes: u32,
    pub at_most: Option<u32>,
    pub must_go: Option<u32>,
}

fn by_name<S: Serializer>(limiter: &Limiter, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(limiter_name(*limiter))
}

/// What so many VGPRs and AGPRs take of the register file, which decides the occupancy.
fn vector_total(processor: Processor, counts: PerFile<u32>) -> u32 {
    total_vgprs(processor, counts.agprs.into(), counts.vgprs.into()) as u32
}

/// The same for values that could be put anywhere, so that none is lost to alignment.
pub(crate) fn live_total(processor: Processor, PerFile { vgprs, agprs, .. }: PerFile<u32>) -> u32 {
    if processor.has(Feature::UnifiedRegisters) { vgprs + agprs } else { vgprs.max(agprs) }
}

fn with(demand: &Demand, resource: Limiter, amount: u32) -> Demand {
    match resource {
        Limiter::Vgprs => Demand { vgprs: amount, ..demand.clone() },
        Limiter::Sgprs => Demand { sgprs: amount, ..demand.clone() },
        Limiter::Lds => Demand { lds_bytes: amount, ..demand.clone() },
        Limiter::WorkgroupSize => demand.clone(),
    }
}

/// The most of a resource that would let so many waves run, if nothing else were in the way.
fn most_for(demand: &Demand, resource: Limiter, waves: u32) -> Option<u32> {
    let mut alone = Demand { vgprs: 0, sgprs: 0, lds_bytes: 0, ..demand.clone() };
    let mut too_much = demand.lds_bytes;
    if matches!(resource, Limiter::Vgprs | Limiter::Sgprs) {
        alone.workgroup_sizes = 1..=1;
        too_much = MOST_REGISTERS + 1;
    }
    let fits = |amount| with(&alone, resource, amount).occupancy().waves_per_simd >= waves;
    if !fits(0) {
        return None;
    }
    let mut enough = 0;
    while enough + 1 < too_much {
        let middle = enough.midpoint(too_much);
        if fits(middle) {
            enough = middle;
        } else {
            too_much = middle;
        }
    }
    Some(enough)
}

impl Budget {
    /// `named` has the registers of the kernel and of what it calls. If `is_complete`, no others are touched.
    pub fn new(kernel: &Kernel, report: &KernelReport, demand: &Demand, named: PlaceSet, is_complete: bool) -> Budget {
        let processor = demand.processor;
        let extents = FILES.map(|file| u32::from(named.extent(file)));
        // A kernel that names no AGPR has no use for them, and can name its whole share as VGPRs.
        let (vgprs, agprs) = match kernel.launch.accum_offset {
            _ if extents.agprs == 0 => (demand.vgprs, 0),
            Some(offset) => (offset.min(demand.vgprs), demand.vgprs.saturating_sub(offset)),
            None => (demand.vgprs, if processor.has(Feature::Mai) { demand.vgprs } else { 0 }),
        };
        // From GFX10 on every wave has all SGPRs. Before, those that VCC and its kin may take are not counted.
        let stated = report.sgprs.saturating_sub(extra_sgprs(processor, true, true, true));
        let sgprs = if processor.generation() >= Generation::Gfx10 { extents.sgprs } else { stated.max(extents.sgprs) };
        let allocated = PerFile { vgprs, agprs, sgprs };
        let held = FILES.zip(allocated).into_array();
        let held = held.map(|(file, count)| Places::new(file.start, count.min(file.count().into()) as u16));

        let step = |waves| Some(OccupancyStep { waves, vgprs: most_for(demand, Limiter::Vgprs, waves)? });
        let mut occupancy_steps: Vec<_> = (2..=report.max_occupancy).rev().filter_map(step).collect();
        occupancy_steps.dedup_by_key(|step| step.vgprs);
        let stated = PerFile { vgprs: report.vgprs, agprs: report.agprs, sgprs: report.sgprs };
        let taken = vector_total(processor, if is_complete { extents } else { stated });
        Budget {
            allocated,
            never_used: is_complete.then(|| Registers::of(&(PlaceSet::from_iter(held) & !named))),
            occupancy: report.occupancy,
            max_occupancy: report.max_occupancy,
            occupancy_steps,
            next_wave: (report.occupancy < report.max_occupancy).then(|| NextWave::new(demand, taken, report.sgprs)),
        }
    }

    /// That of the VGPRs with the AGPRs, if they are one.
    pub fn vector_limit(&self) -> Option<&Limit> {
        self.next_wave.as_ref()?.limits.iter().find(|limit| limit.resource == Limiter::Vgprs)
    }
}

impl NextWave {
    fn new(demand: &Demand, vgprs: u32, sgprs: u32) -> NextWave {
        let now = demand.occupancy();
        let limit = |&resource: &Limiter| {
            let takes = match resource {
                Limiter::Vgprs => vgprs,
                Limiter::Sgprs => sgprs,
                Limiter::Lds => demand.lds_bytes,
                Limiter::WorkgroupSize => *demand.workgroup_sizes.end(),
            };
            let at_most = most_for(demand, resource, now.waves_per_simd + 1);
            Limit { resource, takes, at_most, must_go: at_most.map(|most| takes.saturating_sub(most)) }
        };
        let limits: Vec<_> = now.limiters.iter().map(limit).collect();
        let lowered =
            limits.iter().try_fold(demand.clone(), |it, limit| Some(with(&it, limit.resource, limit.at_most?)));
        NextWave { waves: lowered.map(|it| it.occupancy().waves_per_simd), limits }
    }
}
