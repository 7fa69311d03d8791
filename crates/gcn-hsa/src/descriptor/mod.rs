//! The kernel descriptor of code objects v3 and later.

mod build;
pub(crate) mod fields;

pub use build::{DescriptorBuilder, DescriptorError, DescriptorRules, may_use_xnack};
pub use fields::DescriptorField;

use crate::resources::{allocated_sgprs, extra_sgprs, vgpr_encoding_granule};
use crate::{Error, Excess, limits};
use fields::*;
use gcn_isa::{Generation, Processor, Target, TargetId, WaveSize};
use std::fmt;

/// The 64 bytes that a kernel's `.kd` symbol names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor {
    bytes: [u8; Descriptor::SIZE],
    processor: Processor,
}

/// One line of an `.amdhsa_kernel` block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Directive {
    pub field: &'static DescriptorField,
    pub value: u32,
}

impl fmt::Display for Directive {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.field.storage {
            Storage::Overlay(_) => write!(f, "{} {:#x}", self.field.name, self.value),
            _ => write!(f, "{} {}", self.field.name, self.value),
        }
    }
}

/// One of the ways to divide a granulated SGPR count.
struct SgprSplit {
    next_free: u32,
    vcc: bool,
    flat_scratch: bool,
}

impl Descriptor {
    pub const SIZE: usize = 64;
    /// Where the signed 64-bit distance from the descriptor to the kernel's first instruction is kept.
    pub const ENTRY_FIELD_OFFSET: usize = 16;

    /// The descriptor at the start of `bytes`, if they are long enough.
    pub fn read(bytes: &[u8], processor: Processor) -> Option<Descriptor> {
        Some(Descriptor { bytes: *bytes.first_chunk()?, processor })
    }

    pub fn bytes(&self) -> &[u8; Descriptor::SIZE] {
        &self.bytes
    }

    pub(crate) fn processor(&self) -> Processor {
        self.processor
    }

    /// A field that is stored as it is written; 0 if the processor lacks it.
    fn get(&self, name: &str) -> u32 {
        match DescriptorField::all(self.processor).find(|field| field.name == name).map(|field| field.storage) {
            Some(Storage::Direct(bits) | Storage::UserSgprs(bits, _)) => bits.get(&self.bytes) as u32,
            _ => 0,
        }
    }

    pub fn entry_offset(&self) -> i64 {
        ENTRY_OFFSET.get_signed(&self.bytes)
    }

    /// The size that the bit selects, even on a processor that has only the other.
    fn stated_wave_size(&self) -> WaveSize {
        if self.get(WAVEFRONT_SIZE32) != 0 { WaveSize::Wave32 } else { WaveSize::Wave64 }
    }

    pub(crate) fn wave_size(&self) -> WaveSize {
        if self.processor.supports(WaveSize::Wave64) { self.stated_wave_size() } else { WaveSize::Wave32 }
    }

    /// The vector registers that a wave is given, with the AGPRs where they share the file.
    pub(crate) fn vgprs(&self) -> u32 {
        (VGPR_BLOCKS.get(&self.bytes) as u32 + 1) * vgpr_encoding_granule(self.processor, self.stated_wave_size())
    }

    /// The SGPRs that a wave is given, with VCC and its kin. From GFX10 on, that is all of them.
    pub(crate) fn sgprs(&self) -> u32 {
        allocated_sgprs(self.processor, SGPR_BLOCKS.get(&self.bytes) as u32)
    }

    /// The first AGPR's place in the register file, on processors that have one file.
    pub(crate) fn accum_offset(&self) -> Option<u32> {
        let unified = self.processor.has(gcn_isa::Feature::UnifiedRegisters);
        unified.then(|| (ACCUM_BLOCKS.get(&self.bytes) as u32 + 1) * 4)
    }

    pub(crate) fn lds_bytes(&self) -> u32 {
        self.get(GROUP_SEGMENT_SIZE)
    }

    pub(crate) fn scratch_bytes(&self) -> u32 {
        self.get(PRIVATE_SEGMENT_SIZE)
    }

    pub(crate) fn kernarg_bytes(&self) -> u32 {
        self.get(KERNARG_SIZE)
    }

    pub(crate) fn uses_dynamic_stack(&self) -> bool {
        self.get(USES_DYNAMIC_STACK) != 0
    }

    /// Whether the waves of a workgroup may run on several compute units.
    pub(crate) fn splits_workgroups(&self) -> bool {
        self.get(".amdhsa_tg_split") != 0
    }

    /// Which of the arguments' dwords are preloaded.
    pub(crate) fn preloaded_dwords(&self) -> std::ops::Range<u32> {
        let first = self.get(fields::PRELOAD_OFFSET);
        first..first + self.get(PRELOAD_LENGTH)
    }

    pub(crate) fn wgp_mode(&self) -> bool {
        self.get(WGP_MODE) != 0
    }

    fn user_sgprs(&self) -> u32 {
        self.get(USER_SGPR_COUNT)
    }

    /// What it asks for beyond what the processor has.
    pub(crate) fn excesses(&self) -> Vec<Excess> {
        let asked = [
            (NEXT_FREE_VGPR, self.vgprs()),
            (USER_SGPR_COUNT, self.user_sgprs()),
            (GROUP_SEGMENT_SIZE, self.lds_bytes()),
        ];
        let mut excesses = limits::excesses(self.processor, asked);
        if self.wave_size() == WaveSize::Wave32 && self.get(SHARED_VGPR_COUNT) != 0 {
            let error = Error::new("only 64-lane waves can have shared VGPRs").with_hint("set it to 0");
            excesses.push(Excess { field: SHARED_VGPR_COUNT, error });
        }
        excesses
    }

    /// The block that gives these bytes, entry offset aside, if one does. `sgprs_used` is one more than the highest
    /// SGPR that the code names; it only chooses among blocks with the same bytes.
    pub fn directives(&self, id: TargetId, rules: DescriptorRules, sgprs_used: u32) -> Option<Vec<Directive>> {
        let mut wanted = self.bytes;
        ENTRY_OFFSET.set(&mut wanted, 0);
        let split = self.split_sgprs(id, sgprs_used);
        let mut directives: Vec<_> = DescriptorField::all(self.processor)
            .filter_map(|field| Some(Directive { field, value: self.recover(field, &split)? }))
            .collect();

        let mut builder = DescriptorBuilder::new(Target::new(id), rules);
        directives.iter().try_for_each(|line| builder.set(line.field, line.value.into())).ok()?;
        let mut built = builder.finish().ok()?.bytes;
        for field in DescriptorField::all(self.processor) {
            if let Storage::Overlay(bits) = field.storage
                && let missing @ 1.. = bits.get(&wanted) & !bits.get(&built)
            {
                bits.or(&mut built, missing);
                directives.push(Directive { field, value: missing as u32 });
            }
        }
        (built == wanted).then_some(directives)
    }

    fn recover(&self, field: &DescriptorField, split: &SgprSplit) -> Option<u32> {
        match (field.storage, field.name) {
            (Storage::Direct(bits) | Storage::UserSgprs(bits, _), _) => Some(bits.get(&self.bytes) as u32),
            (_, NEXT_FREE_VGPR) => Some(self.vgprs()),
            (_, NEXT_FREE_SGPR) => Some(split.next_free),
            (_, ACCUM_OFFSET) => self.accum_offset(),
            (_, RESERVE_VCC) => Some(split.vcc.into()),
            (_, RESERVE_FLAT_SCRATCH) => Some(split.flat_scratch.into()),
            (_, RESERVE_XNACK_MASK) | (Storage::Overlay(_) | Storage::Counted(_), _) => None,
        }
    }

    /// Reserves as much as the code leaves room for, which is the safe reading for someone who adds registers.
    fn split_sgprs(&self, id: TargetId, sgprs_used: u32) -> SgprSplit {
        let split = |vcc, flat_scratch: bool| {
            let flat_scratch = flat_scratch || self.processor.generation() == Generation::Gfx6;
            let extra = extra_sgprs(self.processor, vcc, flat_scratch, may_use_xnack(id));
            let next_free = (self.sgprs() - extra).min(build::most_numbered_sgprs(self.processor, extra));
            SgprSplit { next_free, vcc, flat_scratch }
        };
        let choices = [split(true, true), split(true, false), split(false, false)];
        choices.into_iter().find(|choice| choice.next_free >= sgprs_used).unwrap_or_else(|| split(true, true))
    }
}
