//! The rules on waits.

use crate::rules::name::RuleName;

pub(super) const MISSING_WAIT: RuleName = RuleName("missing-wait");
pub(super) const FLAT_WAIT: RuleName = RuleName("flat-wait");
pub(super) const SOURCE_WAIT: RuleName = RuleName("source-wait");
pub(super) const XNACK_WAIT: RuleName = RuleName("xnack-wait");
pub(super) const EXPERT_WAIT: RuleName = RuleName("expert-wait");
pub(super) const CALL_WAIT: RuleName = RuleName("call-wait");
pub(super) const LDS_COPY_WAIT: RuleName = RuleName("lds-copy-wait");
pub(super) const LDS_RACE: RuleName = RuleName("lds-race");
