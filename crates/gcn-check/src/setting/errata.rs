//! What the rules on both waits and hazards need to know of flaws.

/// The instructions that work only on GDS, and that need a wait on each side.
pub(crate) const WAVE_SYNC_NAMES: &[&str] = &["ds_gws_*", "ds_ordered_count", "ds_*_gs_reg_rtn"];
