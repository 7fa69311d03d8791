//! Runs the checker over a code object, and gives its findings as data.

mod edits;
mod text;

pub(crate) use text::write;

use crate::Patterns;
use crate::code_object::CodeObject;
use crate::error::Result;
use gcn_check::{Level, Policy, RuleName};
use gcn_diagnostic::{Audit, BaselineState, Distance, Identity};
use gcn_flow::{Address, Program};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

/// A likely bug in a code object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[warn(missing_docs)]
pub struct Finding {
    /// Such as `missing-wait`. Names are stable.
    pub name: String,
    /// `all`, `strict` or `performance`: the name that turns it on or off with its kin.
    pub group: String,
    /// Whether the options make it an error.
    pub denied: bool,
    /// What is wrong. Its wording may change between releases.
    pub message: String,
    /// What to change.
    pub fix: String,
    /// The same for a program to apply, all together. There are none where only the author can choose.
    pub edits: Vec<Edit>,
    /// The kernel or function that it is in.
    pub function: Option<String>,
    /// The instruction that goes wrong, or the kernel's descriptor. `None` if only the metadata is concerned.
    pub at: Option<Site>,
    /// The earlier instruction or the descriptor that it conflicts with.
    pub cause: Option<Site>,
    /// From the cause, if that is an instruction.
    #[serde(flatten, serialize_with = "distance_keys")]
    pub distance: Option<Distance>,
    /// Why the baseline of the options does not excuse it.
    #[serde(flatten, serialize_with = "baseline_keys")]
    pub baseline: Option<BaselineState>,
    /// What a baseline knows it by.
    #[serde(skip)]
    pub identity: Identity,
    /// What the cause has to do with it.
    #[serde(skip)]
    pub cause_note: Option<String>,
    #[serde(skip)]
    pub(crate) rule: RuleName,
}

fn distance_keys<S: Serializer>(distance: &Option<Distance>, serializer: S) -> Result<S::Ok, S::Error> {
    let mut keys = serializer.serialize_map(None)?;
    keys.serialize_entry("distance", &distance.map(|it| it.instructions))?;
    keys.serialize_entry("distance_is_exact", &distance.map(|it| it.is_exact))?;
    keys.end()
}

fn baseline_keys<S: Serializer>(state: &Option<BaselineState>, serializer: S) -> Result<S::Ok, S::Error> {
    let mut keys = serializer.serialize_map(None)?;
    if let Some(state) = state {
        keys.serialize_entry("baseline", state.name())?;
    }
    if let Some(BaselineState::Closer { was }) = state {
        keys.serialize_entry("baseline_distance", was)?;
    }
    keys.end()
}

/// The findings of one code object.
#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    #[serde(rename = "findings")]
    pub reported: Vec<Finding>,
    /// Those that the baseline has, if there is one.
    #[serde(rename = "known_findings", skip_serializing_if = "Option::is_none")]
    pub known: Option<Vec<Finding>>,
}

impl Findings {
    /// An audit's verdicts depend on what it has seen before, so code objects must come here in a fixed order.
    pub fn judged(mut findings: Vec<Finding>, audit: Option<&Audit>) -> Findings {
        let Some(audit) = audit else { return Findings { reported: findings, known: None } };
        let states = audit.judge(&findings.iter().map(|it| (&it.identity, it.distance)).collect::<Vec<_>>());
        for (finding, state) in findings.iter_mut().zip(states) {
            finding.baseline = Some(state);
            finding.denied &= state != BaselineState::Known;
        }
        let (known, reported) = findings.into_iter().partition(|it| it.baseline == Some(BaselineState::Known));
        Findings { reported, known: Some(known) }
    }
}

/// A place in a code object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[warn(missing_docs)]
pub struct Site {
    /// The name of its section.
    pub section: String,
    /// As a listing shows it: in an object that is not linked, from the start of the section.
    pub address: u64,
    /// The text of the instruction there, if it is one.
    pub instruction: Option<String>,
}

/// One step of a fix. Addresses are as a listing shows them, before any of the steps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Edit {
    /// Puts instructions in front of one, after any label there.
    Insert {
        /// The name of its section.
        section: String,
        /// Its address.
        address: u64,
        /// The text of each new one.
        instructions: Vec<String>,
    },
    /// Puts instructions in the place of one.
    Replace {
        /// The name of its section.
        section: String,
        /// Its address.
        address: u64,
        /// The text of each new one. With none, it is deleted.
        instructions: Vec<String>,
    },
    /// Sets a field of a kernel's descriptor or header.
    SetField {
        /// The kernel's name.
        kernel: String,
        /// Such as `.amdhsa_next_free_vgpr`.
        name: &'static str,
        /// The new value.
        value: u64,
    },
    /// Sets a key of a kernel's metadata.
    SetMetadata {
        /// The kernel's name.
        kernel: String,
        /// Such as `.kernarg_segment_size`.
        name: &'static str,
        /// The new value.
        value: u64,
    },
}

impl CodeObject<'_> {
    /// The findings that the policy does not allow. With patterns, only those in the kernels that match.
    pub fn finding_reports(&self, policy: &Policy, kernels: &Patterns) -> Result<Vec<Finding>> {
        self.require_target()?;
        let program: &Program = self;
        let section = |at: Address| program.object.section(at.section).display_name().into_owned();
        let site = |gcn_check::Site { address: at, instruction }| Site {
            section: section(at),
            address: program.address_of(at),
            instruction,
        };
        let lines = |instructions: Vec<gcn_isa::Instruction>| instructions.iter().map(ToString::to_string).collect();
        let edit = |edit| match edit {
            gcn_check::Edit::Insert { before: at, instructions } => Edit::Insert {
                section: section(at),
                address: program.address_of(at),
                instructions: lines(instructions),
            },
            gcn_check::Edit::Replace { at, instructions } => Edit::Replace {
                section: section(at),
                address: program.address_of(at),
                instructions: lines(instructions),
            },
            gcn_check::Edit::SetField { kernel, field, value } => Edit::SetField { kernel, name: field, value },
            gcn_check::Edit::SetMetadata { kernel, key, value } => Edit::SetMetadata { kernel, name: key, value },
        };
        let report = |finding: gcn_check::Finding| Finding {
            name: finding.rule.to_string(),
            group: finding.class.group().to_string(),
            denied: policy.level_of(&finding) == Level::Error,
            cause_note: finding.cause_note(),
            distance: finding.distance,
            baseline: None,
            identity: finding.identity,
            rule: finding.rule,
            message: finding.message,
            fix: finding.fix,
            edits: finding.edits.into_iter().map(edit).collect(),
            function: finding.function,
            at: finding.site.map(site),
            cause: finding.cause.map(|cause| site(cause.0)),
        };
        let is_wanted = |name: &[u8]| kernels.is_empty() || kernels.match_kernel(name);
        let mut findings = gcn_check::check_only(program, policy, &|function| is_wanted(function.name), self.threads);
        findings.retain(|it| is_wanted(it.function.as_deref().unwrap_or_default().as_bytes()));
        edits::withhold(self, &mut findings);
        Ok(findings.into_iter().map(report).collect())
    }
}
