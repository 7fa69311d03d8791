//! What the runtime knows of one kernel, from its launch record and its metadata.

use super::arguments::Signature;
use super::{Refusal, refusal};
use gcn_flow::Program;
use gcn_hsa::LaunchRecord;
use gcn_hsa::metadata::{self, Figure};
use gcn_isa::Target;

pub struct Kernel {
    pub record: LaunchRecord,
    pub target: Target,
    /// The addresses of the record and of the code.
    pub object: u64,
    pub entry: u64,
    pub signature: Signature,
    /// HIP takes these two from the metadata, whatever the record says.
    pub lds_bytes: u64,
    pub scratch_bytes: u64,
    pub has_dynamic_stack: bool,
    pub required_workgroup: Option<[u64; 3]>,
    pub most_workitems: Option<u64>,
    pub has_uniform_workgroups: bool,
    pub cluster: Option<[u64; 3]>,
}

impl Kernel {
    /// `base` is where the image is loaded.
    pub fn new(
        program: &Program,
        target: Target,
        found: &gcn_flow::Kernel,
        described: Option<metadata::Kernel>,
        base: u64,
    ) -> Result<Kernel, Refusal> {
        let name = String::from_utf8_lossy(&found.name);
        let record = found.launch.clone();
        if let Some(excess) = record.excesses.first() {
            return Err(refusal(format!("`{name}` cannot be launched: {}", excess.error)));
        }
        let entry = found.entry.ok_or_else(|| refusal(format!("the entry point of `{name}` is outside the code")))?;
        let figure = |figure| described?.figure(figure);
        let most_workitems = figure(Figure::MaxWorkgroupSize);
        if most_workitems == Some(0) {
            return Err(refusal(format!("HIP does not load `{name}`, since its `.max_flat_workgroup_size` is 0")));
        }
        let kernarg_bytes = figure(Figure::KernargBytes).unwrap_or(record.kernarg_bytes);
        Ok(Kernel {
            target: Target { wave_size: record.wave_size, ..target },
            object: base.wrapping_add(program.address_of(found.place)),
            entry: base.wrapping_add(program.address_of(entry)),
            signature: Signature::new(&name, described, kernarg_bytes)?,
            lds_bytes: figure(Figure::LdsBytes).unwrap_or(record.lds_bytes.into()),
            scratch_bytes: figure(Figure::ScratchBytes).unwrap_or(record.scratch_bytes.into()),
            has_dynamic_stack: record.uses_dynamic_stack || described.is_some_and(|it| it.uses_dynamic_stack()),
            required_workgroup: described.and_then(|it| it.required_workgroup_size()).filter(|it| !it.contains(&0)),
            most_workitems,
            has_uniform_workgroups: described.is_some_and(|it| it.has_uniform_workgroups()),
            cluster: described.and_then(|it| it.cluster_size()).filter(|it| it.iter().any(|&size| size > 1)),
            record,
        })
    }

    /// What a run that stops should mention: a size of which the record has more than the metadata.
    pub fn understated_size(&self) -> Option<String> {
        let sizes = [
            ("LDS", self.lds_bytes, self.record.lds_bytes),
            ("scratch", self.scratch_bytes, self.record.scratch_bytes),
        ];
        let (memory, given, recorded) = sizes.into_iter().find(|&(_, given, recorded)| given < recorded.into())?;
        Some(format!("HIP gives the metadata's {given} bytes of {memory}, and not the descriptor's {recorded}"))
    }
}
