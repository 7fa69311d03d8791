//! The processors that have a flaw, where rules on both waits and hazards, or several of them, ask.

use gcn_isa::{Feature, Generation, Processor};

/// gfx1150 and its kin, and the generic target whose code must run on them.
pub(crate) fn runs_on_gfx11_5(processor: Processor) -> bool {
    let is_generic = processor.generation() == Generation::Gfx11 && processor.generic_version().is_some();
    (processor.has(Feature::Rdna35) || is_generic) && !processor.has(Feature::Gfx117)
}

/// The instructions that work only on GDS, and that need a wait on each side.
pub(crate) const WAVE_SYNC_NAMES: &[&str] = &["ds_gws_*", "ds_ordered_count", "ds_*_gs_reg_rtn"];
