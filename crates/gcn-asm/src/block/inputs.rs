//! What the hardware sets before the first instruction.

use crate::text::{File, Registers};
use gcn_hsa::{DescriptorField, InputKind, Inputs};
use gcn_isa::Processor;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum KernelInput {
    Scalar(InputKind),
    /// The work-item's ID in this dimension.
    Dimension(u16),
}

/// Each with the descriptor's field that enables it.
#[rustfmt::skip]
pub(super) const INPUTS: [(&str, (KernelInput, &str)); 15] = {
    use KernelInput::*;
    use InputKind::*;
    [
        ("private_segment_buffer", (Scalar(PrivateSegmentBuffer), ".amdhsa_user_sgpr_private_segment_buffer")),
        ("dispatch_ptr", (Scalar(DispatchPtr), ".amdhsa_user_sgpr_dispatch_ptr")),
        ("queue_ptr", (Scalar(QueuePtr), ".amdhsa_user_sgpr_queue_ptr")),
        ("kernarg_ptr", (Scalar(KernargPtr), ".amdhsa_user_sgpr_kernarg_segment_ptr")),
        ("dispatch_id", (Scalar(DispatchId), ".amdhsa_user_sgpr_dispatch_id")),
        ("flat_scratch_init", (Scalar(FlatScratchInit), ".amdhsa_user_sgpr_flat_scratch_init")),
        ("private_segment_size", (Scalar(PrivateSegmentSize), ".amdhsa_user_sgpr_private_segment_size")),
        ("workgroup_id_x", (Scalar(WorkgroupIdX), ".amdhsa_system_sgpr_workgroup_id_x")),
        ("workgroup_id_y", (Scalar(WorkgroupIdY), ".amdhsa_system_sgpr_workgroup_id_y")),
        ("workgroup_id_z", (Scalar(WorkgroupIdZ), ".amdhsa_system_sgpr_workgroup_id_z")),
        ("workgroup_info", (Scalar(WorkgroupInfo), ".amdhsa_system_sgpr_workgroup_info")),
        ("private_segment_wavefront_offset", (Scalar(WavefrontOffset), ".amdhsa_system_sgpr_private_segment_wavefront_offset")),
        ("workitem_id_x", (Dimension(0), ".amdhsa_system_vgpr_workitem_id")),
        ("workitem_id_y", (Dimension(1), ".amdhsa_system_vgpr_workitem_id")),
        ("workitem_id_z", (Dimension(2), ".amdhsa_system_vgpr_workitem_id")),
    ]
};

impl KernelInput {
    /// What its field must be at least.
    pub fn value(self) -> i64 {
        if let KernelInput::Dimension(dimension) = self { dimension.into() } else { 1 }
    }

    pub fn workgroup_dimension(self) -> Option<u16> {
        match self {
            KernelInput::Scalar(InputKind::WorkgroupIdX) => Some(0),
            KernelInput::Scalar(InputKind::WorkgroupIdY) => Some(1),
            KernelInput::Scalar(InputKind::WorkgroupIdZ) => Some(2),
            _ => None,
        }
    }

    /// Whether it is a work-item's ID that shares its register with others.
    pub fn is_packed(self, inputs: &Inputs) -> bool {
        matches!(self, KernelInput::Dimension(_)) && inputs.is_packed && inputs.dimensions.0 > 1
    }

    /// `None` if it is off, or in trap temporaries, as a workgroup's ID is from GFX12 on.
    pub fn registers(self, inputs: &Inputs) -> Option<Registers> {
        match self {
            KernelInput::Dimension(dimension) => {
                Some(Registers { file: File::Vector, first: dimension.min(inputs.vgprs() - 1), count: 1 })
            }
            KernelInput::Scalar(kind) => {
                let sgprs = &inputs.scalars.iter().find(|input| input.kind == kind && input.is_enabled)?.sgprs;
                Some(Registers { file: File::Scalar, first: sgprs.start, count: sgprs.len() as u16 })
                    .filter(|it| it.count != 0)
            }
        }
    }
}

/// The inputs that are on, and in numbered registers.
pub(crate) fn input_places(inputs: &Inputs) -> impl Iterator<Item = (&'static str, Registers)> {
    let is_on =
        |input: &KernelInput| !matches!(*input, KernelInput::Dimension(dimension) if dimension >= inputs.dimensions.0);
    INPUTS.iter().filter(move |row| is_on(&row.1.0)).filter_map(|row| Some((row.0, row.1.0.registers(inputs)?)))
}

pub(crate) fn inputs_on(processor: Processor) -> impl Iterator<Item = &'static str> {
    INPUTS.into_iter().filter(move |(_, (_, field))| DescriptorField::on(field, processor).is_some()).map(|row| row.0)
}

/// Whether a field decides which registers the inputs get.
pub(crate) fn places_inputs(field: &str) -> bool {
    [".amdhsa_user_sgpr_", ".amdhsa_system_"].iter().any(|stem| field.starts_with(stem))
}
