//! The names of the rules.

use std::fmt;

/// The stable name of a kind of finding, or of a group of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleName(pub(crate) &'static str);

impl RuleName {
    pub const ALL: RuleName = RuleName("all");
    pub const STRICT: RuleName = RuleName("strict");
    pub const PERFORMANCE: RuleName = RuleName("performance");

    pub const ACCUM_OFFSET: RuleName = RuleName("accum-offset");
    pub const CLAUSE_CONTENTS: RuleName = RuleName("clause-contents");
    pub const CODE_SECTION: RuleName = RuleName("code-section");
    pub const DELAY_TARGET: RuleName = RuleName("delay-target");
    pub const DUPLICATE_KEY: RuleName = RuleName("duplicate-key");
    pub const ENTRY_PROLOGUE: RuleName = RuleName("entry-prologue");
    pub const FOREIGN_VALUE: RuleName = RuleName("foreign-value");
    pub const HARDWARE_LIMIT: RuleName = RuleName("hardware-limit");
    pub const LDS_SIZE: RuleName = RuleName("lds-size");
    pub const SCRATCH_SIZE: RuleName = RuleName("scratch-size");
    pub const CONSTANT_VALUE: RuleName = RuleName("constant-value");
    pub const LITERAL_TYPE: RuleName = RuleName("literal-type");
    pub const METADATA_TARGET: RuleName = RuleName("metadata-target");
    pub const MISSPELLED_KEY: RuleName = RuleName("misspelled-key");
    pub const RUNS_OFF_END: RuleName = RuleName("runs-off-end");
    pub const SGPR_COUNT: RuleName = RuleName("sgpr-count");
    pub const UNCHECKED: RuleName = RuleName("unchecked");
    pub const VGPR_COUNT: RuleName = RuleName("vgpr-count");
    pub const WAVE_SIZE: RuleName = RuleName("wave-size");
    pub const WORKGROUP_FIT: RuleName = RuleName("workgroup-fit");

    pub fn as_str(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for RuleName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}
