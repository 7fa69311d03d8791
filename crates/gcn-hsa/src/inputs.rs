//! The registers that the hardware sets before a kernel's first instruction.

use crate::bits::Bits;
use gcn_isa::{Feature, Generation, Processor};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    PrivateSegmentBuffer,
    DispatchPtr,
    QueuePtr,
    KernargPtr,
    DispatchId,
    FlatScratchInit,
    PrivateSegmentSize,
    WorkgroupIdX,
    WorkgroupIdY,
    WorkgroupIdZ,
    WorkgroupInfo,
    WavefrontOffset,
}

impl InputKind {
    pub fn is_workgroup_id(self) -> bool {
        matches!(self, InputKind::WorkgroupIdX | InputKind::WorkgroupIdY | InputKind::WorkgroupIdZ)
    }
}

/// A value that a launch record can ask for in SGPRs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub kind: InputKind,
    /// The directive or the header's key that enables it.
    pub field: &'static str,
    pub is_enabled: bool,
    /// Where it is, or would be if it were enabled. Empty for one that comes in other registers.
    pub sgprs: Range<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inputs {
    /// In the order of their registers.
    pub scalars: Vec<Input>,
    /// How many SGPRs, from `s0` on, have a value. Preloaded arguments count.
    pub sgprs: u16,
    /// How many dimensions of the work-item's ID are given, and the field that says so.
    pub dimensions: (u16, &'static str),
    /// They are all in `v0`, ten bits each.
    pub is_packed: bool,
}

/// Each with its bit, its SGPRs, and its name in a descriptor and in a header.
#[rustfmt::skip]
const SCALARS: [(InputKind, Bits, u16, [&str; 2]); 12] = {
    use InputKind::*;
    [
        (PrivateSegmentBuffer, Bits::properties(0, 1), 4,
         [".amdhsa_user_sgpr_private_segment_buffer", "enable_sgpr_private_segment_buffer"]),
        (DispatchPtr, Bits::properties(1, 1), 2, [".amdhsa_user_sgpr_dispatch_ptr", "enable_sgpr_dispatch_ptr"]),
        (QueuePtr, Bits::properties(2, 1), 2, [".amdhsa_user_sgpr_queue_ptr", "enable_sgpr_queue_ptr"]),
        (KernargPtr, Bits::properties(3, 1), 2,
         [".amdhsa_user_sgpr_kernarg_segment_ptr", "enable_sgpr_kernarg_segment_ptr"]),
        (DispatchId, Bits::properties(4, 1), 2, [".amdhsa_user_sgpr_dispatch_id", "enable_sgpr_dispatch_id"]),
        (FlatScratchInit, Bits::properties(5, 1), 2,
         [".amdhsa_user_sgpr_flat_scratch_init", "enable_sgpr_flat_scratch_init"]),
        (PrivateSegmentSize, Bits::properties(6, 1), 1,
         [".amdhsa_user_sgpr_private_segment_size", "enable_sgpr_private_segment_size"]),
        (WorkgroupIdX, Bits::rsrc2(7, 1), 1, [".amdhsa_system_sgpr_workgroup_id_x", "enable_sgpr_workgroup_id_x"]),
        (WorkgroupIdY, Bits::rsrc2(8, 1), 1, [".amdhsa_system_sgpr_workgroup_id_y", "enable_sgpr_workgroup_id_y"]),
        (WorkgroupIdZ, Bits::rsrc2(9, 1), 1, [".amdhsa_system_sgpr_workgroup_id_z", "enable_sgpr_workgroup_id_z"]),
        (WorkgroupInfo, Bits::rsrc2(10, 1), 1, [".amdhsa_system_sgpr_workgroup_info", "enable_sgpr_workgroup_info"]),
        (WavefrontOffset, Bits::rsrc2(0, 1), 1,
         [".amdhsa_system_sgpr_private_segment_wavefront_offset", "enable_sgpr_private_segment_wave_byte_offset"]),
    ]
};

impl Inputs {
    pub(crate) fn of_descriptor(bytes: &[u8], processor: Processor) -> Inputs {
        Inputs::read(bytes, processor, false)
    }

    pub(crate) fn of_header(bytes: &[u8], processor: Processor) -> Inputs {
        Inputs::read(bytes, processor, true)
    }

    fn read(record: &[u8], processor: Processor, is_header: bool) -> Inputs {
        let width = if processor.generation() >= Generation::Gfx12_5 { 6 } else { 5 };
        let user_sgprs = Bits::rsrc2(1, width).get(record) as u16;
        let mut scalars = Vec::with_capacity(SCALARS.len());
        let mut next = 0;
        for (kind, bit, count, names) in SCALARS {
            if kind == InputKind::WavefrontOffset && processor.has(Feature::ArchitectedFlatScratch) {
                continue;
            }
            if kind == InputKind::WorkgroupIdX {
                next = user_sgprs;
            }
            // From GFX12 on, the workgroup's ID is in trap temporaries.
            let count = if kind.is_workgroup_id() && processor.generation() >= Generation::Gfx12 { 0 } else { count };
            let is_enabled = bit.get(record) != 0;
            scalars.push(Input { kind, field: names[usize::from(is_header)], is_enabled, sgprs: next..next + count });
            next += count * u16::from(is_enabled);
        }
        let field = if is_header { "enable_vgpr_workitem_id" } else { ".amdhsa_system_vgpr_workitem_id" };
        let dimensions = (1 + Bits::rsrc2(11, 2).get(record).min(2) as u16, field);
        Inputs { scalars, sgprs: next, dimensions, is_packed: processor.has(Feature::PackedWorkitemIds) }
    }

    /// The first SGPR of an input that is enabled.
    pub fn sgpr(&self, kind: InputKind) -> Option<u16> {
        self.scalars.iter().find(|input| input.kind == kind && input.is_enabled).map(|input| input.sgprs.start)
    }

    fn start_of(&self, kind: InputKind) -> u16 {
        self.scalars.iter().find(|input| input.kind == kind).map_or(0, |input| input.sgprs.start)
    }

    /// How many SGPRs come before the system's, with any preloaded arguments and padding.
    pub fn user_sgprs(&self) -> u16 {
        self.start_of(InputKind::WorkgroupIdX)
    }

    /// Preloaded arguments follow the other user SGPRs.
    pub fn first_preloaded_sgpr(&self) -> u16 {
        let last = InputKind::PrivateSegmentSize;
        self.start_of(last) + u16::from(self.sgpr(last).is_some())
    }

    /// How many VGPRs, from `v0` on, have a value.
    pub fn vgprs(&self) -> u16 {
        if self.is_packed { 1 } else { self.dimensions.0 }
    }
}
