//! What a kernel's launch record and metadata say.

use crate::report::finding::{Edit, Finding, Site};
use gcn_flow::Kernel;
use gcn_hsa::metadata::{self, Figure};
use gcn_hsa::resources::Demand;
use gcn_hsa::{DescriptorField, Inputs, LaunchRecord};
use gcn_isa::{Generation, Processor};

/// Whether the launch adds to a kernel's own LDS.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DynamicLds {
    None,
    /// The kernel may be a compiled one, and compilers need not say.
    Possible,
    Stated,
}

pub(crate) struct Declared<'p> {
    pub kernel: &'p Kernel,
    pub name: String,
    pub processor: Processor,
    pub metadata: Option<metadata::Kernel<'p>>,
    pub launch: &'p LaunchRecord,
    pub inputs: &'p Inputs,
}

impl<'p> Declared<'p> {
    pub fn new(kernel: &'p Kernel, metadata: Option<metadata::Kernel<'p>>) -> Declared<'p> {
        let launch = &kernel.launch;
        let name = String::from_utf8_lossy(&kernel.name).into_owned();
        Declared { kernel, name, processor: launch.processor, metadata, launch, inputs: &launch.inputs }
    }

    /// From GFX10 on, every wave has all SGPRs, so there is no count to hold the code to.
    pub fn counted_sgprs(&self) -> Option<u32> {
        (self.processor.generation() < Generation::Gfx10).then_some(self.launch.sgprs)
    }

    /// A record with a size of 0 leaves it to the metadata.
    pub fn kernarg_bytes(&self) -> Option<u64> {
        (self.launch.kernarg_bytes != 0).then_some(self.launch.kernarg_bytes)
    }

    pub fn has_dynamic_stack(&self) -> bool {
        self.launch.uses_dynamic_stack || self.metadata.is_some_and(metadata::Kernel::uses_dynamic_stack)
    }

    pub fn demand(&self) -> Demand {
        self.launch.demand(self.metadata)
    }

    pub fn is_block(&self) -> bool {
        self.kernel.block.is_some()
    }

    pub fn dynamic_lds(&self) -> DynamicLds {
        match (&self.kernel.block, self.metadata) {
            (Some(block), _) if block.has_dynamic_lds => DynamicLds::Stated,
            (_, Some(metadata)) if metadata.uses_dynamic_lds() => DynamicLds::Stated,
            (None, Some(_)) if !self.kernel.has_fixed_lds => DynamicLds::Possible,
            _ => DynamicLds::None,
        }
    }

    pub fn has_field(&self, directive: &str) -> bool {
        self.launch.is_descriptor() && DescriptorField::find(directive, self.processor).is_ok()
    }

    pub fn figure(&self, figure: Figure) -> Option<u64> {
        self.metadata?.figure(figure)
    }

    /// The most work-items in a workgroup, if the metadata says.
    pub fn workgroup_size(&self) -> Option<u32> {
        self.metadata?.most_workitems()
    }

    /// The size that every launch has, if the metadata requires one that a workgroup can have.
    pub fn required_size(&self) -> Option<[u32; 3]> {
        let metadata = self.metadata?;
        if metadata.required_workitems()? > Demand::MAX_WORKGROUP_SIZE {
            return None;
        }
        Some(metadata.required_workgroup_size()?.map(|it| it as u32))
    }

    /// The most work-items along one dimension of a workgroup, if the metadata says.
    pub fn size_in(&self, dimension: usize) -> Option<u32> {
        self.required_size().map(|size| size[dimension]).or(self.workgroup_size())
    }

    pub fn site(&self) -> Site {
        Site { address: self.kernel.place, instruction: None }
    }

    /// `finding` with the launch record for its cause.
    pub fn blame(&self, finding: Finding) -> Finding {
        finding.because(self.site(), "the kernel is declared here")
    }

    pub fn set(&self, field: &'static str, value: impl Into<u64>) -> Edit {
        Edit::SetField { kernel: self.name.clone(), field, value: value.into() }
    }

    /// `None` without metadata.
    pub fn set_figure(&self, figure: Figure, value: u64) -> Option<Edit> {
        Some(Edit::SetMetadata { kernel: self.name.clone(), key: figure.name(self.metadata?.format())?, value })
    }

    /// Sets a size in the launch record and in the metadata.
    pub fn resize(&self, finding: Finding, figure: Figure, bytes: u64) -> Finding {
        let in_record = self.launch.size_field(figure).map(|field| self.set(field, bytes));
        finding.setting(in_record.into_iter().chain(self.set_figure(figure, bytes)))
    }
}
