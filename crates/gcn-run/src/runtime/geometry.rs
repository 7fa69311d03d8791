//! The sizes of a launch, checked as HIP checks them.

use super::kernel::Kernel;
use super::{Refusal, refusal, refusal_with_hint, unsupported};
use gcn_diagnostic::Diagnostic;
use gcn_hsa::resources::Demand;
use gcn_isa::Generation;

const MOST_CLUSTER_WORKGROUPS: u64 = 16;

/// The largest stack that HIP can be told to give a work-item.
const DYNAMIC_STACK_BYTES: u64 = 16 << 10;

/// For a work-item. Only GFX12 has more.
const MOST_SCRATCH_BYTES: u64 = 256 << 10;

/// What a user asks for.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// In workgroups.
    pub grid: [u32; 3],
    /// `None` for the size that the kernel requires.
    pub workgroup: Option<[u32; 3]>,
    pub dynamic_lds_bytes: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// In work-items.
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub cluster: Option<[u32; 3]>,
    pub dynamic_lds_bytes: u32,
    pub scratch_bytes: u32,
}

impl Geometry {
    pub fn new(kernel: &Kernel, request: Request, warnings: &mut Vec<Diagnostic>) -> Result<Geometry, Refusal> {
        let name = kernel.signature.name();
        let Some(asked) = request.workgroup.map(|size| size.map(u64::from)).or(kernel.required_workgroup) else {
            let message = format!("`{name}` requires no size of workgroup, so the launch must give one");
            let hint = match kernel.most_workitems {
                Some(most) => {
                    format!("pass the size that it was written for, as in `--workgroup {most}`, which is its most")
                }
                None => "pass the size that it was written for, as in `--workgroup 64`".to_owned(),
            };
            return Err(refusal_with_hint(message, hint));
        };
        if request.grid.contains(&0) || asked.contains(&0) {
            return Err(refusal("no dimension of the grid or of the workgroup can be 0"));
        }
        check_workgroup(kernel, asked)?;
        let mut grid = [0; 3];
        for axis in 0..3 {
            let workitems = u64::from(request.grid[axis]) * asked[axis];
            let too_many =
                |_| refusal(format!("the grid has {workitems} work-items in one dimension; 2^32 is too many"));
            grid[axis] = u32::try_from(workitems).map_err(too_many)?;
        }
        let workgroup = kernel.required_workgroup.unwrap_or(asked);
        if workgroup != asked {
            check_workgroup(kernel, workgroup)?;
            let message = format!("`{name}` requires workgroups of {}, not {}", shown(workgroup), shown(asked));
            if kernel.has_uniform_workgroups && (0..3).any(|axis| u64::from(grid[axis]) % workgroup[axis] != 0) {
                return Err(refusal(format!("{message}, and they do not divide the grid's work-items")));
            }
            let hint = "as in HIP, they take the place of the launch's, and the grid keeps its number of work-items";
            warnings.push(Diagnostic::warning(message).with_hint(hint.to_owned()));
        }
        let mut geometry = Geometry {
            grid,
            workgroup: workgroup.map(|size| size as u32),
            cluster: None,
            dynamic_lds_bytes: request.dynamic_lds_bytes,
            scratch_bytes: scratch_bytes(kernel)?,
        };
        if let Some(cluster) = kernel.cluster {
            geometry.cluster = Some(check_cluster(kernel, cluster, geometry.workgroups())?);
        }
        Ok(geometry)
    }

    pub fn workgroups(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.grid[axis].div_ceil(self.workgroup[axis]))
    }

    pub fn all_workgroups(&self) -> u64 {
        product(self.workgroups().map(u64::from))
    }

    pub fn waves_in_workgroup(&self, lanes: u32) -> u32 {
        self.workgroup.iter().product::<u32>().div_ceil(lanes)
    }
}

fn product(sizes: [u64; 3]) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}

fn shown([x, y, z]: [u64; 3]) -> String {
    if [y, z] == [1, 1] { x.to_string() } else { format!("{x},{y},{z}") }
}

fn check_workgroup(kernel: &Kernel, size: [u64; 3]) -> Result<(), Refusal> {
    let workitems = product(size);
    let too_large = |limit: String| Err(refusal(format!("a workgroup has {workitems} work-items, but {limit}")));
    if workitems > Demand::MAX_WORKGROUP_SIZE.into() {
        return too_large(format!("a GPU takes at most {}", Demand::MAX_WORKGROUP_SIZE));
    }
    match kernel.most_workitems {
        Some(most) if workitems > most => too_large(format!("`{}` takes at most {most}", kernel.signature.name())),
        _ => Ok(()),
    }
}

fn check_cluster(kernel: &Kernel, cluster: [u64; 3], workgroups: [u32; 3]) -> Result<[u32; 3], Refusal> {
    let processor = kernel.target.processor();
    let problem = if processor.generation() < Generation::Gfx12_5 {
        format!("{processor} has none")
    } else if !(1..=MOST_CLUSTER_WORKGROUPS).contains(&product(cluster)) {
        format!("a cluster has from 1 to {MOST_CLUSTER_WORKGROUPS}")
    } else if (0..3).any(|axis| u64::from(workgroups[axis]) % cluster[axis] != 0) {
        format!("they do not divide a grid of {}", shown(workgroups.map(u64::from)))
    } else {
        return Ok(cluster.map(|size| size as u32));
    };
    let name = kernel.signature.name();
    Err(refusal(format!("`{name}` runs in clusters of {} workgroups, but {problem}", shown(cluster))))
}

fn scratch_bytes(kernel: &Kernel) -> Result<u32, Refusal> {
    let least = if kernel.has_dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 };
    let bytes = kernel.scratch_bytes.max(least);
    if bytes > MOST_SCRATCH_BYTES {
        let name = kernel.signature.name();
        return Err(unsupported(format!(
            "`{name}` asks for {bytes} bytes of scratch for a work-item, and can have at most {MOST_SCRATCH_BYTES}"
        )));
    }
    Ok(bytes as u32)
}

/// `fixed` has the kernel's own LDS, and that of its `local` arguments.
pub fn lds_bytes(kernel: &Kernel, geometry: &Geometry, fixed: u64) -> Result<u32, Refusal> {
    let processor = kernel.target.processor();
    let most = processor.lds_bytes_per_workgroup();
    let all = fixed.saturating_add(geometry.dynamic_lds_bytes.into());
    if all > most.into() {
        return Err(refusal(format!("a workgroup asks for {all} bytes of LDS, but {processor} has at most {most}")));
    }
    Ok(all as u32)
}
