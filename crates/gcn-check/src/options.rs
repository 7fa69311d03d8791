//! What a user chooses. `gcn-toolchain` exports it as it is.

#![warn(missing_docs)]

use crate::rules::name::RuleName;
use crate::rules::policy::Policy;
use gcn_diagnostic::{Audit, AuditSummary};
use gcn_options::{OptionError, Options};

/// What to do about each kind of finding. The names are those of `docs/checking.md`, `all`, `strict` and
/// `performance`.
#[derive(Clone, Debug, Default, Options)]
#[option(of = Rule)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The rules whose findings are left out, or `all`.
    #[option(c = 7)]
    pub allow: Vec<String>,
    /// The rules whose findings are reported though they are left out by default or by a group, or `strict` or
    /// `performance`.
    #[option(c = 8)]
    pub warn: Vec<String>,
    /// The rules whose findings are errors, or `all`.
    #[option(c = 9)]
    pub deny: Vec<String>,
    /// Leave out the findings that a baseline knows: `--baseline`.
    ///
    /// The audit also records the findings, as `--write-baseline` does.
    #[option(of = Check, name = "baseline", no_c)]
    pub audit: Option<Audit>,
}

impl CheckOptions {
    /// What `audit` has counted so far. `None` without one, or if the options are not valid.
    pub fn audit_summary(&self) -> Option<AuditSummary> {
        let policy = self.policy().ok()?;
        Some(self.audit.as_ref()?.summary(|identity| policy.looks_for(identity)))
    }

    /// Whether they ask for what only a check can give. `allow` also lifts the errors that need none.
    #[doc(hidden)]
    pub fn imply_check(&self) -> bool {
        !self.warn.is_empty() || !self.deny.is_empty() || self.audit.is_some()
    }

    #[doc(hidden)]
    pub fn policy(&self) -> Result<Policy, OptionError> {
        Ok(Policy { allowed: rules(&self.allow)?, warned: rules(&self.warn)?, denied: rules(&self.deny)? })
    }
}

fn rules(names: &[String]) -> Result<Vec<RuleName>, OptionError> {
    names.iter().map(|name| name.parse().map_err(OptionError::new)).collect()
}
