//! How a kernel is launched.

use super::watch::Watch;
use crate::CheckOptions;
use gcn_options::{OptionError, Options};
use gcn_run::Rule;
use gcn_run::runtime::Request;
use std::num::NonZeroUsize;

/// The rules that a run's findings are named by, beside those of [`Rule`] and of the checker.
const OTHER_RULES: [&str; 3] = ["uninitialised", "lds-race", "global-race"];

/// How to run a kernel.
#[derive(Clone, Debug, Options)]
#[option(of = Run)]
#[non_exhaustive]
pub struct RunOptions {
    /// A processor or a target ID, which chooses among the code objects of a container.
    #[option(c = 1)]
    pub target: Option<String>,
    /// The number of workgroups, in up to three dimensions. Without it, one.
    #[option(no_c)]
    pub grid: Vec<u32>,
    /// The work-items of a workgroup, in up to three dimensions. Without it, the size that the kernel requires.
    #[option(no_c)]
    pub workgroup: Vec<u32>,
    /// The bytes of dynamic LDS.
    #[option(no_c)]
    pub lds: u32,
    /// Whether to make the checks that can be left out. There are none so far: whatever stops a run stops it always.
    #[option(c = 104)]
    pub check: bool,
    /// The rules whose findings are left out. So far, every finding stops a run whether it is allowed or not.
    #[option(c = 7)]
    pub allow: Vec<String>,
    /// The most instructions that one wave may run. Without it, 100 million.
    #[option(c = 145)]
    pub max_steps: u64,
    /// The most threads. Without it, one for each processor. With one, a run repeats exactly.
    #[option(c = 111)]
    pub threads: Option<NonZeroUsize>,
    /// What `gcn-run --trace` and `--show` ask for.
    #[doc(hidden)]
    #[option(skip)]
    pub watch: Watch,
    /// For `gcn-run --against`.
    #[doc(hidden)]
    #[option(skip)]
    pub keeps_variables: bool,
}

impl Default for RunOptions {
    fn default() -> RunOptions {
        RunOptions {
            target: None,
            grid: Vec::new(),
            workgroup: Vec::new(),
            lds: 0,
            check: true,
            allow: Vec::new(),
            max_steps: 100_000_000,
            threads: None,
            keeps_variables: false,
            watch: Watch::default(),
        }
    }
}

impl RunOptions {
    /// Fails for more than three dimensions, and for a name in `allow` that is not known.
    pub fn validate(&self) -> Result<(), OptionError> {
        self.request().map(drop)
    }

    /// The names in `allow` that are not a run's own. So one list can serve the assembler too.
    #[doc(hidden)]
    pub fn allowed_by_checker(&self) -> Vec<String> {
        let stops = [Rule::OutOfBounds, Rule::Deadlock, Rule::StepLimit, Rule::Trap, Rule::Unsupported].map(Rule::name);
        let mut names = self.allow.clone();
        names.retain(|name| !stops.contains(&name.as_str()) && !OTHER_RULES.contains(&name.as_str()));
        names
    }

    pub(super) fn request(&self) -> Result<Request, OptionError> {
        let mut others = CheckOptions::default();
        others.allow = self.allowed_by_checker();
        others.policy()?;
        Ok(Request {
            grid: dimensions("grid", &self.grid)?,
            workgroup: if self.workgroup.is_empty() { None } else { Some(dimensions("workgroup", &self.workgroup)?) },
            dynamic_lds_bytes: self.lds,
        })
    }
}

fn dimensions(noun: &str, sizes: &[u32]) -> Result<[u32; 3], OptionError> {
    if sizes.len() > 3 {
        return Err(OptionError::new(format_args!("a {noun} has up to three dimensions, not {}", sizes.len())));
    }
    Ok(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))
}
