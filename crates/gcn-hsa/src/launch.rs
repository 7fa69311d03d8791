//! How a kernel is launched, whether a descriptor or a header says it.

use crate::bits::Bits;
use crate::descriptor::fields;
use crate::metadata::{self, Figure};
use crate::resources::{Demand, SGPR_GRANULE};
use crate::{Descriptor, Excess, Inputs, KernelCode};
use gcn_isa::{Feature, Generation, Processor, WaveSize};
use std::ops::Range;

/// The two forms that a launch record has in a file.
#[derive(Clone, Debug)]
pub enum RecordForm {
    /// From code object v3 on.
    Descriptor(Descriptor),
    /// `amd_kernel_code_t`, in front of the code.
    Header(Box<KernelCode>),
}

/// What the hardware gives a kernel, and sets up before its first instruction.
#[derive(Clone, Debug)]
pub struct LaunchRecord {
    /// For those who print or rewrite the record's own fields.
    pub form: RecordForm,
    pub processor: Processor,
    pub wave_size: WaveSize,
    /// As the hardware allocates them, with the AGPRs where they share the file.
    pub vgprs: u32,
    /// As the hardware allocates them, with VCC and its kin. From GFX10 on, that is all of them.
    pub sgprs: u32,
    /// The first AGPR's place in the register file, on processors that have one file.
    pub accum_offset: Option<u32>,
    /// For a workgroup, without what the launch adds.
    pub lds_bytes: u32,
    /// For a work-item.
    pub scratch_bytes: u32,
    pub uses_dynamic_stack: bool,
    /// A descriptor before code object v4 leaves this 0.
    pub kernarg_bytes: u64,
    /// A workgroup may spread over both compute units of a workgroup processor.
    pub wgp_mode: bool,
    /// The waves of a workgroup may run on any compute units.
    pub splits_workgroups: bool,
    pub inputs: Inputs,
    /// Which of the arguments' dwords are in SGPRs from the start.
    pub preloaded_dwords: Range<u32>,
    /// What it asks for beyond what the processor has.
    pub excesses: Vec<Excess>,
}

/// The registers that a kernel is said to use, which can be fewer than it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterCounts {
    pub vgprs: u32,
    pub agprs: u32,
    /// With VCC and its kin.
    pub sgprs: u32,
}

impl LaunchRecord {
    pub fn bytes(&self) -> &[u8] {
        match &self.form {
            RecordForm::Descriptor(descriptor) => descriptor.bytes(),
            RecordForm::Header(header) => header.bytes(),
        }
    }

    pub fn is_descriptor(&self) -> bool {
        matches!(self.form, RecordForm::Descriptor(_))
    }

    /// What the MODE register starts with: its fields for rounding, denormals, NaNs and overflow.
    pub fn initial_mode(&self) -> u32 {
        let field = |low, width| Bits::rsrc1(low, width).get(self.bytes()) as u32;
        let overflow = if self.processor.generation() >= Generation::Gfx9 { field(26, 1) } else { 0 };
        let nans = if self.processor.has(Feature::IeeeMode) { field(21, 1) | field(23, 1) << 1 } else { 0 };
        field(12, 8) | nans << 8 | overflow << 23
    }

    /// Whether the hardware gives each wave its place in scratch.
    pub fn enables_scratch(&self) -> bool {
        Bits::rsrc2(0, 1).get(self.bytes()) != 0
    }

    /// How many barriers a workgroup has beside its own.
    pub fn named_barriers(&self) -> u32 {
        let has_them = self.is_descriptor() && self.processor.generation() >= Generation::Gfx12_5;
        if has_them { 4 * fields::NAMED_BARRIER_BLOCKS.get(self.bytes()) as u32 } else { 0 }
    }

    pub fn preloads_arguments(&self) -> bool {
        !self.preloaded_dwords.is_empty()
    }

    /// Whether the kernel's first 256 bytes are only for firmware that cannot preload arguments.
    pub fn has_preload_prologue(&self) -> bool {
        self.processor.generation() < Generation::Gfx12_5 && self.preloads_arguments()
    }

    /// The field and the value that give the kernel so many VGPRs.
    pub fn vgpr_setting(&self, vgprs: u32) -> (&'static str, u32) {
        match &self.form {
            RecordForm::Descriptor(_) => (fields::NEXT_FREE_VGPR, vgprs),
            RecordForm::Header(header) => header.vgpr_setting(vgprs),
        }
    }

    /// The same for SGPRs. A descriptor's other directives add the `extra` ones, for VCC and its kin.
    pub fn sgpr_setting(&self, numbered: u32, extra: u32) -> (&'static str, u32) {
        match &self.form {
            RecordForm::Descriptor(_) => (fields::NEXT_FREE_SGPR, numbered),
            RecordForm::Header(header) => header.sgpr_setting(numbered + extra),
        }
    }

    /// The field that holds the same size as a figure of the metadata.
    pub fn size_field(&self, figure: Figure) -> Option<&'static str> {
        let (directive, key) = match figure {
            Figure::LdsBytes => (fields::GROUP_SEGMENT_SIZE, "workgroup_group_segment_byte_size"),
            Figure::ScratchBytes => (fields::PRIVATE_SEGMENT_SIZE, "workitem_private_segment_byte_size"),
            Figure::KernargBytes => (fields::KERNARG_SIZE, "kernarg_segment_byte_size"),
            _ => return None,
        };
        Some(if self.is_descriptor() { directive } else { key })
    }

    /// A header has exact counts of its own. A descriptor has only granules, so the metadata counts where it fits them.
    pub fn register_counts(&self, entry: Option<metadata::Kernel>) -> RegisterCounts {
        if let RecordForm::Header(header) = &self.form {
            let vgprs = header.stated_vgprs().unwrap_or(self.vgprs);
            let sgprs = header.stated_sgprs().unwrap_or(self.sgprs);
            return RegisterCounts { vgprs, agprs: 0, sgprs };
        }
        let stated_within = |figure, most: u32| {
            let count = u32::try_from(entry?.figure(figure)?).ok()?;
            (count <= most).then_some(count)
        };
        let sgprs = stated_within(Figure::Sgprs, self.sgprs).unwrap_or(self.sgprs);
        let stated_total = stated_within(Figure::Vgprs, self.vgprs);
        let stated_agprs = match stated_total {
            Some(total) if self.processor.has(Feature::Mai) => stated_within(Figure::Agprs, total),
            _ => None,
        };
        let total = stated_total.unwrap_or(self.vgprs);
        match (self.accum_offset, stated_agprs) {
            (Some(_), Some(agprs)) => RegisterCounts { vgprs: total - agprs, agprs, sgprs },
            (Some(offset), None) => {
                RegisterCounts { vgprs: total.min(offset), agprs: total.saturating_sub(offset), sgprs }
            }
            (None, agprs) => RegisterCounts { vgprs: total, agprs: agprs.unwrap_or(0), sgprs },
        }
    }

    /// What the kernel takes of a compute unit. Every figure of occupancy comes from this.
    pub fn demand(&self, entry: Option<metadata::Kernel>) -> Demand {
        // Compilers' limit on waves changes within a granule: 100 SGPRs allow 8, and 101 allow 7. So the stated count
        // decides, but only within the last granule that is allocated.
        let fewest_sgprs = self.sgprs - SGPR_GRANULE + 1;
        let sgprs = self.register_counts(entry).sgprs.clamp(fewest_sgprs, self.sgprs);
        let workgroup_sizes = match entry.and_then(metadata::Kernel::required_workitems) {
            Some(items) => items..=items,
            None => 1..=entry.and_then(metadata::Kernel::most_workitems).unwrap_or(Demand::MAX_WORKGROUP_SIZE),
        };
        Demand {
            processor: self.processor,
            wave_size: self.wave_size,
            wgp_mode: self.wgp_mode,
            vgprs: self.vgprs,
            sgprs,
            lds_bytes: self.lds_bytes,
            workgroup_sizes,
        }
    }
}

impl From<Descriptor> for LaunchRecord {
    fn from(descriptor: Descriptor) -> LaunchRecord {
        let processor = descriptor.processor();
        LaunchRecord {
            processor,
            wave_size: descriptor.wave_size(),
            vgprs: descriptor.vgprs(),
            sgprs: descriptor.sgprs(),
            accum_offset: descriptor.accum_offset(),
            lds_bytes: descriptor.lds_bytes(),
            scratch_bytes: descriptor.scratch_bytes(),
            uses_dynamic_stack: descriptor.uses_dynamic_stack(),
            kernarg_bytes: descriptor.kernarg_bytes().into(),
            wgp_mode: descriptor.wgp_mode(),
            splits_workgroups: descriptor.splits_workgroups(),
            inputs: Inputs::of_descriptor(descriptor.bytes(), processor),
            preloaded_dwords: descriptor.preloaded_dwords(),
            excesses: descriptor.excesses(),
            form: RecordForm::Descriptor(descriptor),
        }
    }
}

impl From<KernelCode> for LaunchRecord {
    fn from(header: KernelCode) -> LaunchRecord {
        let processor = header.processor();
        LaunchRecord {
            processor,
            wave_size: header.wave_size(),
            vgprs: header.vgprs(),
            sgprs: header.sgprs(),
            accum_offset: None,
            lds_bytes: header.lds_bytes(),
            scratch_bytes: header.scratch_bytes(),
            uses_dynamic_stack: header.uses_dynamic_stack(),
            kernarg_bytes: header.kernarg_bytes(),
            wgp_mode: header.wgp_mode(),
            splits_workgroups: false,
            inputs: Inputs::of_header(header.bytes(), processor),
            preloaded_dwords: 0..0,
            excesses: header.excesses(),
            form: RecordForm::Header(Box::new(header)),
        }
    }
}
