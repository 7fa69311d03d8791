//! Kernels against their launch records and metadata.

pub(crate) mod code;
pub(crate) mod records;
pub(crate) mod registers;

use crate::RuleName;

const VGPR_COUNT: RuleName = RuleName("vgpr-count");
const SGPR_COUNT: RuleName = RuleName("sgpr-count");
const ACCUM_OFFSET: RuleName = RuleName("accum-offset");
const SHIFT_LAST_VGPR: RuleName = RuleName("shift-last-vgpr");
const WAVE_SIZE: RuleName = RuleName("wave-size");
const METADATA_MISMATCH: RuleName = RuleName("metadata-mismatch");
const ARGUMENT_OVERLAP: RuleName = RuleName("argument-overlap");
const ARGUMENT_RANGE: RuleName = RuleName("argument-range");
const ENTRY_ALIGNMENT: RuleName = RuleName("entry-alignment");
const DESCRIPTOR_ALIGNMENT: RuleName = RuleName("descriptor-alignment");
const RUNS_OFF_END: RuleName = RuleName("runs-off-end");
const BRANCH_TARGET: RuleName = RuleName("branch-target");
const BRANCH_OFFSET_3F: RuleName = RuleName("branch-offset-3f");

pub(crate) const NAMES: [RuleName; 13] = [
    VGPR_COUNT,
    SGPR_COUNT,
    ACCUM_OFFSET,
    SHIFT_LAST_VGPR,
    WAVE_SIZE,
    METADATA_MISMATCH,
    ARGUMENT_OVERLAP,
    ARGUMENT_RANGE,
    ENTRY_ALIGNMENT,
    DESCRIPTOR_ALIGNMENT,
    RUNS_OFF_END,
    BRANCH_TARGET,
    BRANCH_OFFSET_3F,
];

const DECLARED_HERE: &str = "the kernel is declared here";
