//! From the directives of a block to the descriptor's bytes.

use super::Descriptor;
use super::fields::*;
use crate::resources::{SGPR_GRANULE, SGPRS_WITH_INIT_BUG, extra_sgprs, vgpr_encoding_granule};
use crate::{Error, Excess};
use gcn_isa::{Feature, Generation, Processor, Setting, Target, TargetId, WaveSize};
use gcn_object::CodeObjectVersion;

/// LLVM 22 no longer writes code object v3, so that version keeps the rules of its own time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorRules {
    V3,
    V4AndLater,
}

impl From<CodeObjectVersion> for DescriptorRules {
    fn from(version: CodeObjectVersion) -> DescriptorRules {
        if version <= CodeObjectVersion::V3 { DescriptorRules::V3 } else { DescriptorRules::V4AndLater }
    }
}

/// What is wrong with a block, and the directive to point at if the block has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DescriptorError {
    pub directive: &'static str,
    pub error: Error,
}

fn blame(directive: &'static str, message: String) -> DescriptorError {
    DescriptorError { directive, error: Error::new(message) }
}

/// Collects the directives of one `.amdhsa_kernel` block.
#[derive(Clone, Debug)]
pub struct DescriptorBuilder {
    target: Target,
    rules: DescriptorRules,
    given: Vec<(&'static DescriptorField, u32)>,
}

impl DescriptorBuilder {
    pub fn new(target: Target, rules: DescriptorRules) -> DescriptorBuilder {
        DescriptorBuilder { target, rules, given: Vec::with_capacity(FIELDS.len()) }
    }

    /// Takes one directive. After an error, the block is not worth finishing.
    pub fn set(&mut self, field: &'static DescriptorField, value: i64) -> Result<(), Error> {
        if self.given(field.name).is_some() {
            return Err(Error::new(format!("`{}` is given twice", field.name)));
        }
        if value < 0 || value as u64 > field.max() {
            return Err(Error::out_of_range(field.name, value, 0, field.max()));
        }
        if field.fallback == Fallback::Xnack && self.rules != DescriptorRules::V3 {
            check_xnack(self.target.id, value != 0)?;
        }
        self.given.push((field, value as u32));
        Ok(())
    }

    /// The descriptor, with an entry offset of 0 for a relocation to fill in.
    pub fn finish(&self) -> Result<Descriptor, DescriptorError> {
        let mut bytes = [0; Descriptor::SIZE];
        for field in DescriptorField::all(self.processor()) {
            let value = self.value_of(field).ok_or_else(|| {
                blame(field.name, format!("a kernel descriptor for {} needs `{}`", self.processor(), field.name))
            })?;
            match field.storage {
                Storage::Direct(bits) | Storage::UserSgprs(bits, _) | Storage::Overlay(bits) => {
                    bits.or(&mut bytes, value.into());
                }
                Storage::Counted(_) => {}
            }
        }
        self.check_user_sgprs()?;
        let vgpr_blocks = self.vgpr_blocks()?;
        self.check_shared_vgprs(vgpr_blocks)?;
        VGPR_BLOCKS.or(&mut bytes, vgpr_blocks.into());
        SGPR_BLOCKS.or(&mut bytes, self.sgpr_blocks()?.into());
        if let Some(offset) = self.given(ACCUM_OFFSET) {
            ACCUM_BLOCKS.or(&mut bytes, self.accum_blocks(offset)?.into());
        }
        Ok(Descriptor { bytes, processor: self.processor() })
    }

    /// An SGPR count beyond the processor's. From GFX10 on, it leaves no trace in the descriptor.
    pub fn excess_of_sgprs(&self) -> Option<Excess> {
        let processor = self.processor();
        let sgprs = self.given(NEXT_FREE_SGPR)?;
        let error = Error::excess(sgprs.into(), processor.sgpr_count(), "SGPRs", processor)?;
        Some(Excess { field: NEXT_FREE_SGPR, error })
    }

    /// The VGPRs and the SGPRs, with VCC and its kin, that the block states.
    pub fn register_counts(&self) -> (u32, u32) {
        (
            self.given(NEXT_FREE_VGPR).unwrap_or(0),
            self.given(NEXT_FREE_SGPR).unwrap_or(0).saturating_add(self.extra_sgprs()),
        )
    }

    fn extra_sgprs(&self) -> u32 {
        let reserved = |name, fallback| self.given(name).map_or(fallback, |value| value != 0);
        let xnack = reserved(RESERVE_XNACK_MASK, may_use_xnack(self.target.id));
        extra_sgprs(self.processor(), reserved(RESERVE_VCC, true), reserved(RESERVE_FLAT_SCRATCH, true), xnack)
    }

    fn processor(&self) -> Processor {
        self.target.processor()
    }

    fn given(&self, name: &str) -> Option<u32> {
        self.given.iter().find(|(field, _)| field.name == name).map(|&(_, value)| value)
    }

    fn value_of(&self, field: &DescriptorField) -> Option<u32> {
        let given = self.given.iter().find(|(given, _)| std::ptr::eq(*given, field));
        given.map(|&(_, value)| value).or_else(|| match field.fallback {
            Fallback::Required => None,
            Fallback::Value(value) => Some(value),
            Fallback::Wave32 => Some((self.target.wave_size == WaveSize::Wave32).into()),
            Fallback::WgpMode => Some((!self.target.cu_mode).into()),
            Fallback::TgSplit => Some(self.target.tg_split.into()),
            Fallback::Xnack => Some(may_use_xnack(self.target.id).into()),
            Fallback::ForwardProgress => Some((self.rules != DescriptorRules::V3).into()),
            Fallback::EnabledUserSgprs => Some(self.enabled_user_sgprs()),
        })
    }

    fn enabled_user_sgprs(&self) -> u32 {
        let sgprs = self.given.iter().map(|&(field, value)| match field.storage {
            Storage::UserSgprs(_, each) => each * value,
            _ => 0,
        });
        sgprs.sum()
    }

    fn check_user_sgprs(&self) -> Result<(), DescriptorError> {
        let most = crate::limits::most_user_sgprs(self.processor());
        let length = self.given(PRELOAD_LENGTH).unwrap_or(0);
        if length > most {
            return Err(blame(PRELOAD_LENGTH, format!("at most {most} words can be preloaded, not {length}")));
        }
        let end = (length + self.given(PRELOAD_OFFSET).unwrap_or(0)) * 4;
        if let Some(size @ 1..) = self.given(KERNARG_SIZE)
            && length != 0
            && end > size
        {
            let message = format!("the preloaded arguments end at byte {end}, but `{KERNARG_SIZE}` is {size}");
            return Err(blame(PRELOAD_LENGTH, message));
        }
        let enabled = self.enabled_user_sgprs();
        let room = self.given(USER_SGPR_COUNT).unwrap_or(most * 2 - 1);
        if enabled > room {
            let message = format!("the block enables {enabled} user SGPRs, but `{USER_SGPR_COUNT}` allows {room}");
            return Err(blame(USER_SGPR_COUNT, message));
        }
        Ok(())
    }

    fn vgpr_blocks(&self) -> Result<u32, DescriptorError> {
        let wave_size = match self.given(WAVEFRONT_SIZE32) {
            Some(0) => WaveSize::Wave64,
            Some(_) => WaveSize::Wave32,
            None => self.target.wave_size,
        };
        let granule = vgpr_encoding_granule(self.processor(), wave_size);
        let vgprs = self.given(NEXT_FREE_VGPR).unwrap_or(0);
        let most = granule * (VGPR_BLOCKS.max() as u32 + 1);
        if vgprs > most {
            return Err(too_many(NEXT_FREE_VGPR, vgprs, most));
        }
        Ok(blocks(vgprs, granule))
    }

    fn check_shared_vgprs(&self, vgpr_blocks: u32) -> Result<(), DescriptorError> {
        let shared = self.given(SHARED_VGPR_COUNT).unwrap_or(0);
        if shared != 0 && self.given(WAVEFRONT_SIZE32) == Some(1) {
            return Err(blame(SHARED_VGPR_COUNT, "only 64-lane waves can have shared VGPRs".to_owned()));
        }
        if u64::from(shared * 2 + vgpr_blocks) > VGPR_BLOCKS.max() {
            let message = format!("{} shared VGPRs do not fit beside those of `{NEXT_FREE_VGPR}`", shared * 8);
            return Err(blame(SHARED_VGPR_COUNT, message));
        }
        Ok(())
    }

    fn sgpr_blocks(&self) -> Result<u32, DescriptorError> {
        let processor = self.processor();
        if processor.generation() >= Generation::Gfx10 {
            return Ok(0);
        }
        let extra = self.extra_sgprs();
        let mut sgprs = self.given(NEXT_FREE_SGPR).unwrap_or(0);
        // Preloaded arguments need their registers even if the code never names them. LLVM dropped gfx940 and
        // gfx941 before it had this rule.
        if self.given(PRELOAD_LENGTH).is_some_and(|length| length > 0) && !processor.has(Feature::Withdrawn) {
            sgprs = sgprs.max(self.given(USER_SGPR_COUNT).unwrap_or(self.enabled_user_sgprs()));
        }
        // GFX6 has no flat scratch. LLVM counts it anyway, and so refuses what its own compiler writes near the limit.
        let needed = if processor.generation() == Generation::Gfx6 {
            extra_sgprs(processor, self.given(RESERVE_VCC) != Some(0), false, false)
        } else {
            extra
        };
        let most = most_numbered_sgprs(processor, needed);
        if sgprs > most {
            return Err(too_many(NEXT_FREE_SGPR, sgprs, most));
        }
        Ok(blocks(
            if processor.has(Feature::SgprInitBug) { SGPRS_WITH_INIT_BUG } else { (sgprs + extra).min(most + needed) },
            SGPR_GRANULE,
        ))
    }

    fn accum_blocks(&self, offset: u32) -> Result<u32, DescriptorError> {
        if !(4..=256).contains(&offset) || !offset.is_multiple_of(4) {
            let message = format!("`{ACCUM_OFFSET}` is {offset}, but must be a multiple of 4 from 4 to 256");
            return Err(blame(ACCUM_OFFSET, message));
        }
        let vgprs = self.given(NEXT_FREE_VGPR).unwrap_or(0);
        if offset > vgprs.max(1).next_multiple_of(4) {
            let message = format!("`{ACCUM_OFFSET}` is {offset}, beyond the {vgprs} registers of `{NEXT_FREE_VGPR}`");
            return Err(blame(ACCUM_OFFSET, message));
        }
        Ok(blocks(offset, 4))
    }
}

/// Counts are stored in granules, less one.
fn blocks(count: u32, granule: u32) -> u32 {
    count.saturating_sub(1) / granule
}

fn too_many(directive: &'static str, count: u32, most: u32) -> DescriptorError {
    DescriptorError { directive, error: Error::out_of_range(directive, count.into(), 0, most.into()) }
}

/// The largest `.amdhsa_next_free_sgpr` beside `extra` reserved SGPRs.
pub(super) fn most_numbered_sgprs(processor: Processor, extra: u32) -> u32 {
    match processor.generation() {
        _ if processor.has(Feature::SgprInitBug) => SGPRS_WITH_INIT_BUG - extra,
        Generation::Gfx6 | Generation::Gfx7 => processor.sgpr_count() - extra,
        _ => processor.sgpr_count(),
    }
}

/// Whether code for the target must leave room for replay.
pub fn may_use_xnack(id: TargetId) -> bool {
    matches!(id.xnack, Setting::Any | Setting::On)
}

fn check_xnack(id: TargetId, reserved: bool) -> Result<(), Error> {
    if reserved == may_use_xnack(id) {
        return Ok(());
    }
    let error = Error::new(format!("`{RESERVE_XNACK_MASK} {}` contradicts the target {id}", u8::from(reserved)));
    Err(match id.xnack {
        Setting::Unsupported => error.with_hint(format!("{} has no xnack; remove the line", id.processor)),
        _ => {
            let wanted = TargetId { xnack: if reserved { Setting::On } else { Setting::Off }, ..id };
            error.with_hint(format!("use the target `{wanted}`, or remove the line"))
        }
    })
}
