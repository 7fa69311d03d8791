//! Runs the checker over a code object, and gives its findings as data.

mod edits;
mod text;

pub(crate) use text::write;

use crate::Patterns;
use crate::code_object::CodeObject;
use crate::error::Result;
use gcn_check::{Finding, Level, Policy, RuleName, Site};
use gcn_diagnostic::{Audit, BaselineState, Distance, Identity};
use gcn_flow::{Address, Program};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

/// `docs/json.md` describes each field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FindingReport {
    pub name: &'static str,
    pub group: &'static str,
    pub denied: bool,
    pub message: String,
    pub fix: String,
    pub edits: Vec<Edit>,
    pub function: Option<String>,
    pub at: Option<SiteReport>,
    pub cause: Option<SiteReport>,
    #[serde(flatten, serialize_with = "distance_keys")]
    pub distance: Option<Distance>,
    #[serde(flatten, serialize_with = "baseline_keys")]
    pub baseline: Option<BaselineState>,
    #[serde(skip)]
    pub identity: Identity,
    /// What the cause has to do with it.
    #[serde(skip)]
    pub cause_note: Option<String>,
    #[serde(skip)]
    rule: RuleName,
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
    pub reported: Vec<FindingReport>,
    /// Those that the baseline has, if there is one.
    #[serde(rename = "known_findings", skip_serializing_if = "Option::is_none")]
    pub known: Option<Vec<FindingReport>>,
}

impl Findings {
    /// An audit's verdicts depend on what it has seen before, so code objects must come here in a fixed order.
    pub fn judged(mut findings: Vec<FindingReport>, audit: Option<&Audit>) -> Findings {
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SiteReport {
    pub section: String,
    pub address: u64,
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
    pub fn finding_reports(&self, policy: &Policy, kernels: &Patterns) -> Result<Vec<FindingReport>> {
        self.require_target()?;
        let program: &Program = self;
        let section = |at: Address| program.object.section(at.section).display_name().into_owned();
        let site = |Site { address: at, instruction }| SiteReport {
            section: section(at),
            address: program.address_of(at),
            instruction,
        };
        let edit = |edit| match edit {
            gcn_check::Edit::Insert { before: at, instructions } => {
                Edit::Insert { section: section(at), address: program.address_of(at), instructions }
            }
            gcn_check::Edit::Replace { at, instructions } => {
                Edit::Replace { section: section(at), address: program.address_of(at), instructions }
            }
            gcn_check::Edit::SetField { kernel, field, value } => Edit::SetField { kernel, name: field, value },
            gcn_check::Edit::SetMetadata { kernel, key, value } => Edit::SetMetadata { kernel, name: key, value },
        };
        let report = |finding: Finding| FindingReport {
            name: finding.rule.as_str(),
            group: finding.class.group().as_str(),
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
