//! Missing waits, hazards and wrong declarations.

use crate::open::open_one;
use crate::{Audit, AuditSummary, BaselineState, Distance, Error, Identity};
use gcn_check::Policy;
pub use gcn_inspect::Edit;
use gcn_inspect::{FindingReport, Findings, Patterns, SiteReport};

/// What to do about each kind of finding. The names are those of `docs/checking.md`, `all`, `strict` and
/// `performance`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The findings to leave out.
    pub allow: Vec<String>,
    /// The findings to report though they are left out by default, or by a group in `allow`.
    pub warn: Vec<String>,
    /// The findings that are errors.
    pub deny: Vec<String>,
    /// Records the findings, and leaves out those that its baseline knows: `--write-baseline` and `--baseline`.
    ///
    /// ```
    /// # use gcn_toolchain::{AssembleOptions, Audit, Baseline, CheckOptions, assemble, check};
    /// let source = "global_load_dword v1, v[2:3], off \n v_mov_b32 v0, v1";
    /// let object = assemble(source, &AssembleOptions::for_target("gfx90a"))?.bytes;
    /// let first = Audit::accepting_all();
    /// let mut options = CheckOptions::default();
    /// options.audit = Some(first.clone());
    /// check(&object, &options)?;
    /// let file = first.found().to_json();
    ///
    /// let moved = assemble(format!("s_nop 0 \n {source}"), &AssembleOptions::for_target("gfx90a"))?.bytes;
    /// options.audit = Some(Audit::against(Baseline::from_json(file)?));
    /// assert!(check(&moved, &options)?.is_empty());
    /// assert_eq!(options.audit_summary().unwrap().known, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub audit: Option<Audit>,
}

impl CheckOptions {
    /// What `audit` has counted so far. `None` without one, or if the options are not valid.
    pub fn audit_summary(&self) -> Option<AuditSummary> {
        let policy = self.policy().ok()?;
        Some(self.audit.as_ref()?.summary(|identity| policy.looks_for(identity)))
    }

    pub(crate) fn policy(&self) -> Result<Policy, Error> {
        let parse =
            |names: &[String]| names.iter().map(|name| name.parse().map_err(Error::one)).collect::<Result<_, _>>();
        Ok(Policy { allowed: parse(&self.allow)?, warned: parse(&self.warn)?, denied: parse(&self.deny)? })
    }
}

/// A likely bug in a code object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    pub distance: Option<Distance>,
    /// What a baseline knows it by.
    pub identity: Identity,
    /// Why the baseline of [`CheckOptions::audit`] does not excuse it.
    pub baseline: Option<BaselineState>,
}

/// A place in a code object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The name of its section.
    pub section: String,
    /// As a listing shows it: in an object that is not linked, from the start of the section.
    pub address: u64,
    /// The text of the instruction there, if it is one.
    pub instruction: Option<String>,
}

/// The text of `gcn-as --explain` for a rule of the checker: its reason, a bad and a good example, and its source.
pub fn explain_rule(name: &str) -> Result<String, Error> {
    name.parse().map(gcn_check::explain).map_err(Error::one)
}

/// The findings of `gcn-objdump --check` in one code object. [`inspect`](crate::inspect) gives those of a container,
/// and [`AssembleOptions::check`](crate::AssembleOptions::check) reports at source lines instead.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, CheckOptions, assemble, check};
/// let source = "global_load_dword v1, v[2:3], off \n v_mov_b32 v0, v1";
/// let object = assemble(source, &AssembleOptions::for_target("gfx90a"))?.bytes;
/// let findings = check(&object, &CheckOptions::default())?;
/// assert_eq!(findings[0].name, "missing-wait");
/// assert_eq!(findings[0].fix, "insert `s_waitcnt vmcnt(0)`");
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
pub fn check(code_object: &[u8], options: &CheckOptions) -> Result<Vec<Finding>, Error> {
    let opened = open_one(code_object)?;
    let site = |SiteReport { section, address, instruction }| Site { section, address, instruction };
    let finding = |report: FindingReport| Finding {
        name: report.name.to_owned(),
        group: report.group.to_owned(),
        denied: report.denied,
        message: report.message,
        fix: report.fix,
        edits: report.edits,
        function: report.function,
        at: report.at.map(site),
        cause: report.cause.map(site),
        distance: report.distance,
        identity: report.identity,
        baseline: report.baseline,
    };
    let reports = opened.finding_reports(&options.policy()?, &Patterns::default()).map_err(Error::one)?;
    Ok(Findings::judged(reports, options.audit.as_ref()).reported.into_iter().map(finding).collect())
}
