//! Running the checker, and choosing which of its findings count.

use super::blocks;
use crate::draft::{SourceFacts, SourceMap};
use crate::options::Options;
use crate::reader::Flag;
use crate::recovered::{Provenance, Recovery};
use gcn_check::{Finding, Level, Policy, RuleName, Site};
use gcn_flow::{Address, Function};

/// The rules that the assembler applies itself, at the very field.
const OWN: [RuleName; 4] =
    [RuleName::HARDWARE_LIMIT, RuleName::CODE_SECTION, RuleName::METADATA_TARGET, RuleName::DUPLICATE_KEY];

/// The rules that the assembler and the checker can both find broken. The assembler's word is the one reported.
const ALSO_FLAGGED: [RuleName; 3] = [RuleName::WAVE_SIZE, RuleName::ACCUM_OFFSET, RuleName::RUNS_OFF_END];

/// The code that the checker looks at.
#[derive(PartialEq, Eq)]
pub(super) enum Coverage {
    All,
    /// The kernel blocks, and the kernels that may not work, whose launch records are these in order.
    Blocks {
        suspects: Vec<Address>,
    },
}

impl Coverage {
    pub fn has_suspects(&self) -> bool {
        matches!(self, Coverage::Blocks { suspects } if !suspects.is_empty())
    }
}

/// The rules for which a finding would only repeat one of the flags.
pub(super) fn rules_flagged(flags: &[Flag]) -> Vec<RuleName> {
    ALSO_FLAGGED.into_iter().filter(|&rule| flags.iter().any(|flag| flag.rule == rule)).collect()
}

/// Tells the checker what only the source shows.
pub(super) fn add_source_facts(map: SourceMap, recovery: &Recovery, code: &mut gcn_flow::Program) {
    code.knows_wave_size |= code.kernels.is_empty() && recovery.provenance == Provenance::Written;
    for kernel in &mut code.kernels {
        let block = kernel.entry.and_then(|entry| map.block_at(entry));
        let start = map.launch_index_at(kernel.place).and_then(|index| recovery.starts.get(&index));
        kernel.has_fixed_lds = start.is_some_and(|(start, _)| start.has_no_lds());
        kernel.block = block.map(|block| blocks::describe(&map.program.sections, block));
    }
}

pub(super) fn check(map: SourceMap, code: &gcn_flow::Program, coverage: &Coverage, options: &Options) -> Vec<Finding> {
    let is_wanted = |function: &Function| match coverage {
        Coverage::All => true,
        Coverage::Blocks { suspects } => {
            let is_suspect = function.kernel.is_some_and(|kernel| suspects.binary_search(&kernel.place).is_ok());
            is_suspect || map.block_at(function.start()).is_some()
        }
    };
    gcn_check::check_only(code, &options.policy, &is_wanted, options.most_threads())
}

/// What means something else now, if an edit has given recovered source another processor.
pub(super) fn of_new_target(
    source: &SourceFacts,
    map: SourceMap,
    code: &gcn_flow::Program,
    policy: &Policy,
) -> Vec<Finding> {
    let Some(origin) = source.recovery.origin else { return Vec::new() };
    if !source.is_edited() {
        return Vec::new();
    }
    let mut changed = gcn_check::changed_meanings(code, origin, &|at| !map.has_instruction_at(at));
    changed.retain(|finding| policy.level_of(finding) != Level::Allowed);
    changed
}

/// Takes out what nobody has asked for, and what the assembler has said itself. `flagged` is from [`rules_flagged`].
pub(super) fn keep_wanted(findings: &mut Vec<Finding>, coverage: &Coverage, flagged: &[RuleName], has_errors: bool) {
    // A block whose descriptor has another wave size than its code is not read as it was meant.
    let are_blocks_misread = has_errors && flagged.contains(&RuleName::WAVE_SIZE);
    findings.retain(|finding| {
        if OWN.contains(&finding.rule) || flagged.contains(&finding.rule) {
            false
        } else if finding.is_in_block {
            !are_blocks_misread
        } else {
            *coverage == Coverage::All || finding.rule.is_error_in_any_source()
        }
    });
}

/// Whether a finding has to do with code outside the kernel blocks, whose lines are always recorded.
pub(super) fn leaves_blocks(map: SourceMap, finding: &Finding) -> bool {
    let is_elsewhere = |site: &Site| site.instruction.is_some() && map.block_at(site.address).is_none();
    !finding.is_in_block || sites(finding).any(is_elsewhere)
}

/// Its own, and that of its cause.
pub(super) fn sites(finding: &Finding) -> impl Iterator<Item = &Site> {
    finding.site.iter().chain(finding.cause.iter().map(|(cause, _)| cause))
}
