//! Missing waits, hazards and wrong declarations.

use crate::open::open_one;
use crate::{Audit, AuditSummary, Error, Finding};
use gcn_check::Policy;
use gcn_inspect::{Findings, Patterns};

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
    let reports = opened.finding_reports(&options.policy()?, &Patterns::default()).map_err(Error::one)?;
    Ok(Findings::judged(reports, options.audit.as_ref()).reported)
}
