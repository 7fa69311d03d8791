//! The directives of an `.amdhsa_kernel` block.

use crate::Error;
use crate::bits::Bits;
use gcn_isa::{Feature, Generation, Processor};

/// The processors that have a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum On {
    All,
    Generations(Generation, Generation),
    With(Feature),
    /// From this generation on, unless the hardware sets up flat scratch itself.
    SoftwareScratch(Generation),
}

impl On {
    const fn from(first: Generation) -> On {
        On::Generations(first, Generation::Gfx13)
    }

    pub fn includes(self, processor: Processor) -> bool {
        match self {
            On::All => true,
            On::Generations(first, last) => (first..=last).contains(&processor.generation()),
            On::With(feature) => processor.has(feature),
            On::SoftwareScratch(first) => {
                processor.generation() >= first && !processor.has(Feature::ArchitectedFlatScratch)
            }
        }
    }

    /// The processors in words, as runs of the processor table.
    pub fn describe(self) -> String {
        let includes = |processor| self.includes(processor);
        if Processor::all().all(includes) { "all".to_owned() } else { gcn_isa::describe_processors(includes) }
    }
}

/// What a field is when the block does not give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fallback {
    Value(u32),
    Required,
    /// 1 with 32-lane waves.
    Wave32,
    /// 1 unless `cumode` is on.
    WgpMode,
    TgSplit,
    /// 1 unless the target rules xnack out.
    Xnack,
    /// 1, but 0 in code object v3.
    ForwardProgress,
    /// The user SGPRs that the block enables.
    EnabledUserSgprs,
}

/// How a field's value reaches the descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Direct(Bits),
    /// Direct, and each unit of the value takes this many user SGPRs.
    UserSgprs(Bits, u32),
    /// Enters a granulated register count; the number is the largest value.
    Counted(u32),
    /// ORed over the other fields, for the bits that LLVM has no directive for.
    Overlay(Bits),
}

/// One directive of an `.amdhsa_kernel` block.
#[derive(Debug, PartialEq, Eq)]
pub struct DescriptorField {
    pub(crate) name: &'static str,
    pub(crate) storage: Storage,
    pub(crate) fallback: Fallback,
    pub(crate) on: On,
}

impl DescriptorField {
    const fn new(name: &'static str, storage: Storage) -> DescriptorField {
        DescriptorField { name, storage, fallback: Fallback::Value(0), on: On::All }
    }

    const fn or(self, fallback: Fallback) -> DescriptorField {
        DescriptorField { fallback, ..self }
    }

    const fn only(self, on: On) -> DescriptorField {
        DescriptorField { on, ..self }
    }

    /// The field of a directive such as `.amdhsa_next_free_vgpr`.
    pub fn find(name: &str, processor: Processor) -> Result<&'static DescriptorField, Error> {
        let named = FIELDS.iter().filter(|field| field.name == name);
        named.clone().find(|field| field.on.includes(processor)).ok_or_else(|| {
            let elsewhere: Vec<_> = named.map(|field| field.on.describe()).collect();
            if elsewhere.is_empty() {
                let known = FIELDS.iter().map(|field| field.name);
                return Error::new(format!("`{name}` is not a field of a kernel descriptor")).suggesting(name, known);
            }
            Error::new(format!("{processor} has no `{name}`")).with_hint(format!("it is on {}", elsewhere.join(", ")))
        })
    }

    /// As [`DescriptorField::find`], without the cost of explaining a failure.
    pub fn on(name: &str, processor: Processor) -> Option<&'static DescriptorField> {
        DescriptorField::all(processor).find(|field| field.name == name)
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn all(processor: Processor) -> impl Iterator<Item = &'static DescriptorField> {
        FIELDS.iter().filter(move |field| field.on.includes(processor))
    }

    pub(crate) fn max(&self) -> u64 {
        match self.storage {
            Storage::Direct(bits) | Storage::UserSgprs(bits, _) | Storage::Overlay(bits) => bits.max(),
            Storage::Counted(max) => max.into(),
        }
    }
}

// The fields that the rules refer to.
pub(crate) const GROUP_SEGMENT_SIZE: &str = ".amdhsa_group_segment_fixed_size";
pub(crate) const PRIVATE_SEGMENT_SIZE: &str = ".amdhsa_private_segment_fixed_size";
pub(crate) const KERNARG_SIZE: &str = ".amdhsa_kernarg_size";
pub(super) const USER_SGPR_COUNT: &str = ".amdhsa_user_sgpr_count";
pub(super) const PRELOAD_LENGTH: &str = ".amdhsa_user_sgpr_kernarg_preload_length";
pub(super) const PRELOAD_OFFSET: &str = ".amdhsa_user_sgpr_kernarg_preload_offset";
pub(super) const WAVEFRONT_SIZE32: &str = ".amdhsa_wavefront_size32";
pub(super) const USES_DYNAMIC_STACK: &str = ".amdhsa_uses_dynamic_stack";
pub(crate) const NEXT_FREE_VGPR: &str = ".amdhsa_next_free_vgpr";
pub(crate) const NEXT_FREE_SGPR: &str = ".amdhsa_next_free_sgpr";
pub(super) const ACCUM_OFFSET: &str = ".amdhsa_accum_offset";
pub(super) const RESERVE_VCC: &str = ".amdhsa_reserve_vcc";
pub(super) const RESERVE_FLAT_SCRATCH: &str = ".amdhsa_reserve_flat_scratch";
pub(super) const RESERVE_XNACK_MASK: &str = ".amdhsa_reserve_xnack_mask";
pub(super) const WGP_MODE: &str = ".amdhsa_workgroup_processor_mode";
pub(super) const SHARED_VGPR_COUNT: &str = ".amdhsa_shared_vgpr_count";

pub(super) const ENTRY_OFFSET: Bits = Bits::bytes(16, 8);
pub(super) const VGPR_BLOCKS: Bits = Bits::rsrc1(0, 6);
pub(super) const SGPR_BLOCKS: Bits = Bits::rsrc1(6, 4);
pub(crate) const NAMED_BARRIER_BLOCKS: Bits = rsrc3(14, 3);
pub(super) const ACCUM_BLOCKS: Bits = rsrc3(0, 6);

const fn rsrc3(low: u32, width: u32) -> Bits {
    Bits::new(44, low, width)
}

const fn direct(name: &'static str, bits: Bits) -> DescriptorField {
    DescriptorField::new(name, Storage::Direct(bits))
}

const fn user_sgprs(name: &'static str, bit: u32, sgprs: u32) -> DescriptorField {
    DescriptorField::new(name, Storage::UserSgprs(Bits::properties(bit, 1), sgprs))
}

const fn counted(name: &'static str, max: u32) -> DescriptorField {
    DescriptorField::new(name, Storage::Counted(max))
}

const fn overlay(name: &'static str, bits: Bits) -> DescriptorField {
    DescriptorField::new(name, Storage::Overlay(bits))
}

#[rustfmt::skip]
pub(crate) static FIELDS: &[DescriptorField] = {
    use Fallback::*;
    use Generation::*;
    const WITH_IEEE_MODE: On = On::With(Feature::IeeeMode);
    &[
        direct(GROUP_SEGMENT_SIZE, Bits::bytes(0, 4)),
        direct(PRIVATE_SEGMENT_SIZE, Bits::bytes(4, 4)),
        direct(KERNARG_SIZE, Bits::bytes(8, 4)),
        direct(USER_SGPR_COUNT, Bits::rsrc2(1, 5)).or(EnabledUserSgprs).only(On::Generations(Gfx6, Gfx12)),
        direct(USER_SGPR_COUNT, Bits::rsrc2(1, 6)).or(EnabledUserSgprs).only(On::from(Gfx12_5)),
        user_sgprs(".amdhsa_user_sgpr_private_segment_buffer", 0, 4).only(On::SoftwareScratch(Gfx6)),
        user_sgprs(".amdhsa_user_sgpr_dispatch_ptr", 1, 2),
        user_sgprs(".amdhsa_user_sgpr_queue_ptr", 2, 2),
        user_sgprs(".amdhsa_user_sgpr_kernarg_segment_ptr", 3, 2),
        user_sgprs(".amdhsa_user_sgpr_dispatch_id", 4, 2),
        user_sgprs(".amdhsa_user_sgpr_flat_scratch_init", 5, 2).only(On::SoftwareScratch(Gfx6)),
        DescriptorField::new(PRELOAD_LENGTH, Storage::UserSgprs(Bits::properties(16, 7), 1))
            .only(On::With(Feature::KernargPreload)),
        direct(PRELOAD_OFFSET, Bits::properties(23, 9)).only(On::With(Feature::KernargPreload)),
        user_sgprs(".amdhsa_user_sgpr_private_segment_size", 6, 1),
        direct(WAVEFRONT_SIZE32, Bits::properties(10, 1)).or(Wave32).only(On::from(Gfx10)),
        direct(USES_DYNAMIC_STACK, Bits::properties(11, 1)),
        direct(".amdhsa_system_sgpr_private_segment_wavefront_offset", Bits::rsrc2(0, 1)).only(On::SoftwareScratch(Gfx6)),
        direct(".amdhsa_enable_private_segment", Bits::rsrc2(0, 1)).only(On::With(Feature::ArchitectedFlatScratch)),
        direct(".amdhsa_system_sgpr_workgroup_id_x", Bits::rsrc2(7, 1)).or(Value(1)),
        direct(".amdhsa_system_sgpr_workgroup_id_y", Bits::rsrc2(8, 1)),
        direct(".amdhsa_system_sgpr_workgroup_id_z", Bits::rsrc2(9, 1)),
        direct(".amdhsa_system_sgpr_workgroup_info", Bits::rsrc2(10, 1)),
        direct(".amdhsa_system_vgpr_workitem_id", Bits::rsrc2(11, 2)),
        counted(NEXT_FREE_VGPR, u32::MAX).or(Required),
        counted(NEXT_FREE_SGPR, u32::MAX).or(Required),
        counted(ACCUM_OFFSET, u32::MAX).or(Required).only(On::With(Feature::UnifiedRegisters)),
        direct(".amdhsa_named_barrier_count", NAMED_BARRIER_BLOCKS).only(On::from(Gfx12_5)),
        counted(RESERVE_VCC, 1).or(Value(1)),
        counted(RESERVE_FLAT_SCRATCH, 1).or(Value(1)).only(On::SoftwareScratch(Gfx7)),
        counted(RESERVE_XNACK_MASK, 1).or(Xnack).only(On::from(Gfx8)),
        direct(".amdhsa_float_round_mode_32", Bits::rsrc1(12, 2)),
        direct(".amdhsa_float_round_mode_16_64", Bits::rsrc1(14, 2)),
        direct(".amdhsa_float_denorm_mode_32", Bits::rsrc1(16, 2)),
        direct(".amdhsa_float_denorm_mode_16_64", Bits::rsrc1(18, 2)).or(Value(3)),
        direct(".amdhsa_dx10_clamp", Bits::rsrc1(21, 1)).or(Value(1)).only(WITH_IEEE_MODE),
        direct(".amdhsa_ieee_mode", Bits::rsrc1(23, 1)).or(Value(1)).only(WITH_IEEE_MODE),
        direct(".amdhsa_fp16_overflow", Bits::rsrc1(26, 1)).only(On::from(Gfx9)),
        direct(".amdhsa_tg_split", rsrc3(16, 1)).or(TgSplit).only(On::With(Feature::SplitWorkgroups)),
        direct(WGP_MODE, Bits::rsrc1(29, 1)).or(WgpMode).only(On::With(Feature::WorkgroupProcessors)),
        direct(".amdhsa_memory_ordered", Bits::rsrc1(30, 1)).or(Value(1)).only(On::from(Gfx10)),
        direct(".amdhsa_forward_progress", Bits::rsrc1(31, 1)).or(ForwardProgress).only(On::from(Gfx10)),
        direct(SHARED_VGPR_COUNT, rsrc3(0, 4)).only(On::Generations(Gfx10, Gfx11)),
        direct(".amdhsa_inst_pref_size", rsrc3(4, 6)).only(On::Generations(Gfx11, Gfx11)),
        direct(".amdhsa_inst_pref_size", rsrc3(4, 8)).only(On::from(Gfx12)),
        direct(".amdhsa_round_robin_scheduling", Bits::rsrc1(21, 1)).only(On::from(Gfx12)),
        direct(".amdhsa_exception_fp_ieee_invalid_op", Bits::rsrc2(24, 1)),
        direct(".amdhsa_exception_fp_denorm_src", Bits::rsrc2(25, 1)),
        direct(".amdhsa_exception_fp_ieee_div_zero", Bits::rsrc2(26, 1)),
        direct(".amdhsa_exception_fp_ieee_overflow", Bits::rsrc2(27, 1)),
        direct(".amdhsa_exception_fp_ieee_underflow", Bits::rsrc2(28, 1)),
        direct(".amdhsa_exception_fp_ieee_inexact", Bits::rsrc2(29, 1)),
        direct(".amdhsa_exception_int_div_zero", Bits::rsrc2(30, 1)),
        overlay(".gcn_rsrc1_bits", Bits::rsrc1(0, 32)),
        overlay(".gcn_rsrc2_bits", Bits::rsrc2(0, 32)),
        overlay(".gcn_rsrc3_bits", rsrc3(0, 32)),
        overlay(".gcn_properties_bits", Bits::properties(0, 32)),
    ]
};
